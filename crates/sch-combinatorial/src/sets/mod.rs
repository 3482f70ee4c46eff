//! Sets of points, as matrices with a row for each point.
//!
//! A matching pairs points of one set with distinct points of the other. The best one is found by the
//! Hungarian method, in [`flow`](crate::flow). The sum of `exp(−cost/T)` over all bijections is the
//! permanent of the matrix `exp(−ground/T)` (Cuturi 2007), which [`subsets`] computes.

mod lanes;
mod subsets;

use sch_base::resources::budget::{afford, allocation, reserve};
use sch_base::simd::{Isa, Plain, Several, Simd};
use sch_base::{Context, Cost, Error, ErrorKind, Matrix, Result, invalid_data};
use subsets::Subsets;

use crate::checks::{self, non_negative, same_dimension};
use crate::fast::weight::{Linear, Wide};
use crate::fast::{Family, Group, Outcome, Tier, Workload, apart, costs_on_lanes};
use crate::flow::cheapest_plan;
use crate::gradient::{Gradient, Gradients};
use crate::ground::Ground;
use crate::mapping::{ExpectedMapping, Mapping, Mappings};
use crate::semiring::step_work;
use crate::ties::{is_clearly_less, perturb};

/// Roughly the operations that any pair takes, however small.
const WORK_OF_A_PAIR: f64 = 300.0;
/// The expected mapping takes about this many times the work of the cost.
const WORK_OF_MAPPING: f64 = 30.0;
/// The largest set whose subsets are enumerated.
const MOST_ITEMS: usize = 24;
/// The largest that shares lanes with others, which takes eight times the memory.
const MOST_ITEMS_ON_LANES: usize = 15;

/// The optimal assignment of one set to another, and above temperature 0 the permanent kernel, which
/// sums over all assignments. That is positive definite for both built-in ground costs, and takes
/// time `2ⁿ`, so the smaller set may have at most 24 points.
///
/// ```
/// use sch_combinatorial::{Assignment, Context, Ground, Matrix};
///
/// let (x, y) = (Matrix::from_rows(&[[0.0], [9.0]])?, Matrix::from_rows(&[[8.0]])?);
/// let best = Assignment::new(Ground::euclidean()).with_unmatched(2.0)?.mapping(&x, &y, &Context::new())?;
/// assert_eq!((best.cost(), best.pairs()), (3.0, &[(1, 0)][..]));
/// # Ok::<(), sch_combinatorial::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Assignment {
    pub(crate) ground: Ground,
    pub(crate) unmatched: Option<f64>,
    pub(crate) temperature: f64,
}

/// Whether it matters which of several best matchings is found. For the cost alone it does not.
#[derive(Clone, Copy, PartialEq)]
enum Ties {
    Reproducible,
    Arbitrary,
}

impl Assignment {
    /// Bijections between sets of one size, at temperature 0.
    pub fn new(ground: Ground) -> Self {
        Self { ground, unmatched: None, temperature: 0.0 }
    }

    /// Allows partial matchings, and so sets of any size. Each point left out pays this price.
    ///
    /// # Errors
    /// If it is negative or not finite.
    pub fn with_unmatched(self, price: f64) -> Result<Self> {
        Ok(Self { unmatched: Some(non_negative("the price unmatched", price)?), ..self })
    }

    /// Sets the temperature.
    ///
    /// # Errors
    /// If it is negative or not finite.
    pub fn with_temperature(self, temperature: f64) -> Result<Self> {
        Ok(Self { temperature: non_negative("the temperature", temperature)?, ..self })
    }

    /// A matching of least cost. Of several, it is the same one on every machine and in every unit.
    ///
    /// # Errors
    /// If a value is not finite, the sets do not match, or the work is beyond a budget.
    pub fn mapping(&self, x: &Matrix, y: &Matrix, cx: &Context) -> Result<Mapping> {
        let hard = Self { temperature: 0.0, ..self.clone() };
        let (x, y) = (self.prepare(x)?, self.prepare(y)?);
        afford(cx, hard.admit(&x, &y, cx)?, "the assignment", "")?;
        self.require_scale(&[&x, &y], false)?;
        self.best(&x.0, &y.0, Ties::Reproducible, cx)
    }

    /// The ground costs, with the smaller set as the rows.
    fn costs_by_smaller(&self, x: &Matrix, y: &Matrix, cx: &Context) -> Result<Matrix> {
        self.require_match(x, y)?;
        self.ground.table_by_smaller(x, y, cx)
    }

    fn subsets<'a>(&self, costs: &'a Matrix) -> Subsets<'a> {
        Subsets { costs, unmatched: self.unmatched, temperature: self.temperature }
    }

    /// The numbers that a thread holds for sets of these sizes: the ground costs, and the subsets.
    fn scratch_for(&self, x_size: usize, y_size: usize) -> f64 {
        let pairs = x_size as f64 * y_size as f64;
        let n = x_size.min(y_size);
        if self.temperature == 0.0 {
            return 3.0 * pairs + 24.0 * (x_size + y_size) as f64;
        }
        let subsets = (2usize << n.min(MOST_ITEMS))
            .max((2 * Isa::detect().lanes()) << n.min(MOST_ITEMS_ON_LANES));
        16.0 * pairs + subsets as f64
    }

    fn require_match(&self, x: &Matrix, y: &Matrix) -> Result<()> {
        let (n, m) = (x.rows(), y.rows());
        if n != m && self.unmatched.is_none() {
            return Err(invalid_data!(
                "the sets have {n} and {m} points; set unmatched, the price of leaving one out"
            ));
        }
        if self.temperature > 0.0 && n.min(m) > MOST_ITEMS {
            let message = format!(
                "the sum over the matchings of {} points takes 2^{0} steps, and the limit is {MOST_ITEMS} points; \
                 use temperature=0, or generalised-variance",
                n.min(m)
            );
            return Err(Error::new(ErrorKind::OverBudget, message));
        }
        same_dimension(x, y)
    }

    fn best(&self, x: &Matrix, y: &Matrix, ties: Ties, cx: &Context) -> Result<Mapping> {
        let costs = Self { temperature: 0.0, ..self.clone() }.costs_by_smaller(x, y, cx)?;
        // A pair that costs more than leaving both out stands for doing just that.
        let (n, m) = costs.shape();
        let cap = self.unmatched.map_or(f64::INFINITY, |price| 2.0 * price);
        let capped = costs.as_slice().iter().map(|&cost| if cost < cap { cost } else { cap });
        let mut capped = Matrix::from_vec(n, m, capped.collect())?;
        if ties == Ties::Reproducible {
            perturb(&mut capped, |i, j| i == j);
        }
        let plan = cheapest_plan(&capped, &vec![1.0; n], &vec![1.0; m], cx)?;
        let pairs = plan.into_iter().map(|shipment| (shipment.from, shipment.to));
        let mut pairs = Vec::from_iter(pairs.filter(|pair| !is_clearly_less(cap, costs[*pair])));
        pairs.sort_unstable();
        let left_out = self.unmatched.unwrap_or(0.0) * (n + m - 2 * pairs.len()) as f64;
        let cost = pairs.iter().map(|pair| costs[*pair]).sum::<f64>() + left_out;
        if x.rows() > y.rows() {
            pairs = pairs.into_iter().map(|(i, j)| (j, i)).collect();
        }
        Mapping::new(cost, pairs)
    }
}

impl Mappings for Assignment {
    fn expected_mapping(&self, x: &Matrix, y: &Matrix, cx: &Context) -> Result<ExpectedMapping> {
        if self.temperature == 0.0 {
            return Ok(ExpectedMapping::of_best(self.mapping(x, y, cx)?, (x.rows(), y.rows())));
        }
        let both = [&self.prepare(x)?, &self.prepare(y)?];
        let work = WORK_OF_MAPPING * self.admit(both[0], both[1], cx)?;
        afford(cx, work, "the mapping", "compare smaller sets")?;
        self.require_scale(&both, false)?;
        let (cost, weights) = self.subsets(&self.costs_by_smaller(x, y, cx)?).weights(cx)?;
        let weights = if x.rows() <= y.rows() { weights } else { weights.transposed() };
        ExpectedMapping::of_table(cost, weights)
    }
}

impl Gradients for Assignment {
    fn cost_gradient(&self, x: &Matrix, y: &Matrix, cx: &Context) -> Result<Gradient> {
        Gradient::of_mapping(&self.expected_mapping(x, y, cx)?, &self.ground, x, y)
    }
}

/// A set whose points have been checked.
#[derive(Debug, PartialEq)]
pub struct Points(Matrix);

impl Cost for Assignment {
    type Object = Matrix;
    type Prepared = Points;

    fn temperature(&self) -> f64 {
        self.temperature
    }

    fn prepare(&self, set: &Matrix) -> Result<Points> {
        checks::points(set).map(Points)
    }

    fn admit(&self, Points(x): &Points, Points(y): &Points, cx: &Context) -> Result<f64> {
        self.require_match(x, y)?;
        let (n, m) = (x.rows().min(y.rows()) as f64, x.rows().max(y.rows()) as f64);
        let subsets = if self.temperature > 0.0 { (1u32 << n as u32) as f64 } else { 0.0 };
        let what = format_args!("matching sets of {n} and {m} points");
        reserve(cx, self.scratch_for(x.rows(), y.rows()), what, "compare smaller sets")?;
        let rounds = if self.unmatched.is_some() { m } else { 1.0 };
        // A term is dearer in sets that are too large to share lanes.
        let term = if n > MOST_ITEMS_ON_LANES as f64 { 8.0 } else { 2.0 };
        let solving =
            if self.temperature > 0.0 { term * subsets * rounds * n } else { 3.0 * n * n * m };
        Ok(WORK_OF_A_PAIR + n * m * (x.columns() as f64 + step_work(self.temperature)) + solving)
    }

    costs_on_lanes!();

    fn footprint(&self, Points(set): &Points) -> usize {
        allocation::<f64>(set.as_slice().len())
    }

    fn scratch(&self, Points(x): &Points, Points(y): &Points) -> f64 {
        self.scratch_for(x.rows(), y.rows())
    }

    fn own_cost(&self, _: &Points) -> Option<f64> {
        (self.temperature == 0.0 && !self.ground.is_custom()).then_some(0.0)
    }

    fn require_scale(&self, sets: &[&Points], for_distances: bool) -> Result<()> {
        let points = Vec::from_iter(sets.iter().map(|set| &set.0));
        self.ground.require_scale(&points, if for_distances { self.temperature } else { 0.0 })
    }

    fn is_positive_definite(&self, _: &[&Points]) -> bool {
        self.temperature > 0.0 && self.ground.is_negative_definite()
    }

    fn is_squared(&self) -> bool {
        self.ground.is_squared()
    }
}

impl Family for Assignment {
    type Shared = ();

    fn tiers(&self) -> &'static [Tier] {
        match Tier::at(self.temperature) {
            [Tier::Least] => &[],
            // A cost of the user's own may be negative, which the linear tier does not allow for.
            [_, _] if self.ground.is_custom() => &[Tier::Wide],
            tiers => tiers,
        }
    }

    fn workload(&self, Points(x): &Points, Points(y): &Points) -> Workload {
        let small = x.rows().min(y.rows()) <= MOST_ITEMS_ON_LANES;
        Workload { class: small.then_some(y.rows()), size: 1.0, fills_lanes: false }
    }

    fn pairs_to_a_lane(tier: Tier) -> usize {
        if tier == Tier::Linear { 2 } else { 1 }
    }

    #[inline(always)]
    fn lanes<S: Simd>(
        &self,
        simd: S,
        tier: Tier,
        group: Group<'_, Points>,
        (): &mut (),
    ) -> Result<Outcome> {
        let others: Vec<&Matrix> = group.others.iter().map(|points| &points.0).collect();
        let group = Group { x: &group.x.0, others: &others, cx: group.cx };
        for y in group.others {
            self.require_match(group.x, y)?;
        }
        let costs = lanes::Costs {
            ground: &self.ground,
            unmatched: self.unmatched,
            temperature: self.temperature,
        };
        // With one point there is no sum to speed up, and the logarithm would cost digits.
        if group.x.rows().max(group.others[0].rows()) <= 1 {
            return Ok(Outcome::default());
        }
        match (tier, group.others.len()) {
            (Tier::Linear, 1) => {
                apart!(simd, lanes::sum_matchings::<_, Linear<_>>(Plain::<1>, costs, group))
            }
            (Tier::Linear, _) => {
                apart!(
                    simd,
                    lanes::sum_matchings::<_, Linear<_>>(Several::<S, 2>(simd), costs, group)
                )
            }
            (_, 1) => apart!(simd, lanes::sum_matchings::<_, Wide<_>>(Plain::<1>, costs, group)),
            _ => apart!(simd, lanes::sum_matchings::<_, Wide<_>>(simd, costs, group)),
        }
    }

    fn plain(&self, Points(x): &Points, Points(y): &Points, cx: &Context) -> Result<f64> {
        if self.temperature == 0.0 {
            return Ok(self.best(x, y, Ties::Arbitrary, cx)?.cost());
        }
        self.subsets(&self.costs_by_smaller(x, y, cx)?).cost(cx)
    }
}
