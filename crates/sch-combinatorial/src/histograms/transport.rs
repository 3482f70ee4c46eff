//! Optimal transport between histograms, and the generating function of the integer tables.
//!
//! At temperature 0 the cost is the least `⟨P, ground⟩` over the plans `P` whose margins are the two
//! histograms. What is known of the ground, its [`Kind`], decides how much of that must be solved.
//! Above 0 it is the soft-min over all integer plans, from [`tables`].

use std::collections::BTreeSet;

use sch_base::resources::budget::{afford, heap, reserve};
use sch_base::simd::Isa;
use sch_base::symmetry::{require_square, symmetrise};
use sch_base::text::counted;
use sch_base::{Context, Cost, Error, ErrorKind, Matrix, Result, Tile, invalid_data};

use super::line::{self, Areas};
use super::metric::has_no_shortcut;
use super::plans::{
    best_plan, cheapest_plan, cost_of, costs_in_use, on_all_bins, ordered_plan, simplex_work,
};
use super::tables::{self, states};
use super::{HALF_A_BILLIONTH, Histogram, RESCALING_ERROR};
use crate::checks::{non_negative, positive};
use crate::definiteness::ground_is_definite;
use crate::fast::Tier;
use crate::fast::weight::{Linear, Wide};
use crate::mapping::{ExpectedMapping, Mappings};
use crate::semiring::Soft;

/// The most partial fillings of a histogram that are enumerated.
const MOST_STATES: f64 = (1 << 24) as f64;
/// Totals that differ by more than this share are rescaled to their mean before solving.
const UNEQUAL_TOTALS: f64 = 1e-9;

/// Exact optimal transport (the earth mover's distance) between histograms of real masses.
///
/// Above temperature 0 the masses are counts, and the kernel sums over all integer tables with those
/// margins. It is positive definite if `exp(−ground/T)` is on the bins in use, which is tested. That
/// takes time `Π(count + 1)`, which may be at most 2²⁴; beyond, see [`Northwest`](crate::Northwest).
///
/// ```
/// use sch_combinatorial::{Context, Cost, Transport};
///
/// let (x, y) = (vec![0.5, 0.0, 0.5], vec![0.0, 0.0, 1.0]);
/// assert_eq!(Transport::line(3)?.between(&x, &y, &Context::new())?, 1.0);
/// # Ok::<(), sch_combinatorial::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Transport {
    pub(crate) ground: Matrix,
    kind: Kind,
    pub(crate) is_squared: bool,
    pub(crate) total: Option<f64>,
    pub(crate) temperature: f64,
}

/// What is known of the ground costs. Each kind is also all those before it.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Kind {
    Any,
    /// Staying costs nothing, and no move costs less, so equal histograms are at 0.
    FreeToStay,
    /// Mass that two histograms share can stay where it is.
    Metric,
    /// The kernel is definite at every temperature.
    Euclidean,
    /// The least cost is the area between the two cumulative sums.
    Line,
}

impl Kind {
    /// The test of a metric takes the cube of the bins, so larger grounds go without.
    const MOST_TESTED_BINS: usize = 1600;

    fn of(ground: &Matrix) -> Self {
        if !is_free_to_stay(ground) {
            Self::Any
        } else if ground.rows() <= Self::MOST_TESTED_BINS && has_no_shortcut(Isa::detect(), ground)
        {
            Self::Metric
        } else {
            Self::FreeToStay
        }
    }
}

fn is_free_to_stay(ground: &Matrix) -> bool {
    let has_zero_diagonal = (0..ground.rows()).all(|i| ground[(i, i)] == 0.0);
    has_zero_diagonal && ground.as_slice().iter().all(|cost| *cost >= 0.0)
}

impl Transport {
    /// Transport at these costs of moving a unit between two bins, at temperature 0.
    ///
    /// # Errors
    /// If the matrix is not square, finite and symmetric.
    pub fn new(ground: Matrix) -> Result<Self> {
        let transport = Self::of_any_kind(ground)?;
        Ok(Self { kind: Kind::of(&transport.ground), ..transport })
    }

    fn of_any_kind(mut ground: Matrix) -> Result<Self> {
        symmetrise(&mut ground, "ground cost", &Context::new().with_threads(1))
            .map_err(|error| error.among("bins").within("the ground costs"))?;
        Ok(Self::of_kind(ground, Kind::Any))
    }

    fn of_kind(ground: Matrix, kind: Kind) -> Self {
        Self { ground, kind, is_squared: false, total: None, temperature: 0.0 }
    }

    /// Bins on a line, at the costs `|i − j|`.
    ///
    /// # Errors
    /// If there are no bins, or the system refuses the memory.
    pub fn line(bins: usize) -> Result<Self> {
        Self::grid(1, bins)
    }

    /// The pixels of an image, row after row, at their Euclidean distances.
    ///
    /// # Errors
    /// If there are no bins, or the system refuses the memory.
    pub fn grid(height: usize, width: usize) -> Result<Self> {
        let bins = height.saturating_mul(width);
        let mut ground = Matrix::zeros(bins, bins)?;
        require_square(&ground, "ground costs")
            .map_err(|error| error.within("the ground costs"))?;
        let lengths =
            Matrix::from_fn(height, width, |down, across| (down as f64).hypot(across as f64));
        for i in 0..bins {
            let (row, column) = (i / width, i % width);
            for (other_row, costs) in ground.row_mut(i).chunks_exact_mut(width).enumerate() {
                let lengths = lengths.row(row.abs_diff(other_row));
                let (to_the_left, to_the_right) = costs.split_at_mut(column);
                to_the_left.copy_from_slice(&lengths[1..=column]);
                to_the_left.reverse();
                to_the_right.copy_from_slice(&lengths[..width - column]);
            }
        }
        Ok(Self::of_kind(ground, if height.min(width) == 1 { Kind::Line } else { Kind::Euclidean }))
    }

    /// Squares the ground costs. The least cost is then a squared distance, as Wasserstein's of order 2.
    pub fn with_squared_ground(mut self) -> Self {
        for cost in self.ground.as_mut_slice() {
            *cost *= *cost;
        }
        let kind = if self.kind >= Kind::FreeToStay { Kind::FreeToStay } else { Kind::Any };
        Self { kind, is_squared: true, ..self }
    }

    /// From costs that [`Transport::with_squared_ground`] has already squared.
    #[cfg(feature = "serde")]
    pub(crate) fn from_squared_ground(ground: Matrix) -> Result<Self> {
        let transport = Self::of_any_kind(ground)?;
        if transport.ground.as_slice().iter().any(|cost| *cost < 0.0) {
            return Err(invalid_data!("a squared ground cost is negative"));
        }
        let kind = if is_free_to_stay(&transport.ground) { Kind::FreeToStay } else { Kind::Any };
        Ok(Self { kind, is_squared: true, ..transport })
    }

    /// The height and the width, if the costs are those of [`Transport::grid`].
    #[cfg(feature = "serde")]
    pub(crate) fn grid_shape(&self) -> Option<(usize, usize)> {
        if self.kind < Kind::Euclidean {
            return None;
        }
        // Only along the first row of pixels is a bin's number its distance from the first.
        let bins = self.ground.rows();
        let width = (0..bins).take_while(|&bin| self.ground[(0, bin)] == bin as f64).count();
        Some((bins / width, width))
    }

    /// Rescales each histogram to this total, which otherwise must be the same for all, to 10⁻⁶.
    /// Above temperature 0 they are then rounded to counts, by largest remainder.
    ///
    /// # Errors
    /// Unless it is positive and finite.
    pub fn with_total(self, total: f64) -> Result<Self> {
        Ok(Self { total: Some(positive("the total", total)?), ..self })
    }

    /// Sets the temperature.
    ///
    /// # Errors
    /// If it is negative or not finite.
    pub fn with_temperature(self, temperature: f64) -> Result<Self> {
        Ok(Self { temperature: non_negative("the temperature", temperature)?, ..self })
    }

    /// The share of a histogram's mass that moves when it is rounded to the counts of the total. It is
    /// 0 if nothing is rounded, or if the histogram is refused.
    ///
    /// ```
    /// use sch_combinatorial::Transport;
    ///
    /// // The masses become 1.5 and 0.5, which are rounded to 2 and 0.
    /// let kernel = Transport::line(2)?.with_total(2.0)?.with_temperature(1.0)?;
    /// assert_eq!(kernel.rounding_loss(&[3.0, 1.0]), 0.25);
    /// # Ok::<(), sch_combinatorial::Error>(())
    /// ```
    pub fn rounding_loss(&self, masses: &[f64]) -> f64 {
        let Some(total) = self.total.filter(|_| self.temperature > 0.0) else { return 0.0 };
        let [Ok(real), Ok(whole)] =
            [false, true].map(|whole| Histogram::new(masses, self.total, whole))
        else {
            return 0.0;
        };
        let moved = real
            .surpluses(&whole)
            .map(|(_, surplus)| surplus)
            .filter(|surplus| *surplus > HALF_A_BILLIONTH);
        moved.fold(0.0, |sum, surplus| sum + surplus) / total
    }

    /// A plan of least cost: the mass that goes from each bin of `x` (rows) to each of `y` (columns). Of
    /// several, it is the same one on every machine and in every unit.
    ///
    /// # Errors
    /// If a mass is negative or not finite, the bins or totals differ, or the work is beyond the budget.
    pub fn plan(&self, x: &[f64], y: &[f64], cx: &Context) -> Result<Matrix> {
        let (x, y) = (self.histogram(x, false)?, self.histogram(y, false)?);
        x.require_same_total(&y)?;
        self.best_plan(&x, &y, cx)?.into_weights(cx)
    }

    fn best_plan(&self, x: &Histogram, y: &Histogram, cx: &Context) -> Result<ExpectedMapping> {
        match self.kind {
            Kind::Line => ordered_plan(&self.ground, x, y),
            _ => best_plan(&self.ground, x, y, cx),
        }
    }

    /// Whether the ground costs are known to be the distances of points, which makes each kernel definite.
    pub(super) fn has_euclidean_ground(&self) -> bool {
        self.kind >= Kind::Euclidean
    }

    /// The median cost from a bin to its nearest other.
    pub(super) fn usual_gap(&self) -> f64 {
        let nearest = |row: &[f64]| row.iter().copied().filter(|cost| *cost > 0.0).reduce(f64::min);
        let mut gaps = Vec::from_iter(self.ground.iter_rows().filter_map(nearest));
        gaps.sort_by(f64::total_cmp);
        gaps.get(gaps.len() / 2).copied().unwrap_or(1.0)
    }

    /// Whether the pairs of these histograms are areas that are best computed in tiles.
    fn suit_tiles<'a>(&self, histograms: impl Iterator<Item = &'a Histogram> + Clone) -> bool {
        if self.kind != Kind::Line || self.temperature > 0.0 {
            return false;
        }
        let masses = histograms.clone().map(|histogram| histogram.bins.len()).sum::<usize>();
        line::suits_tiles(2.0 * masses as f64 / histograms.count() as f64, self.ground.rows())
    }

    /// The work of each pair, if all are admitted and computed in tiles.
    fn admit_tiles<'a>(
        &self,
        histograms: impl Iterator<Item = &'a Histogram> + Clone,
        cx: &Context,
    ) -> Option<f64> {
        let first = histograms.clone().next()?;
        let are_alike =
            self.suit_tiles(histograms.clone()) && Histogram::have_one_total(histograms);
        let bins = self.ground.rows();
        (are_alike && self.admit(first, first, cx).is_ok()).then(|| line::work(bins, bins))
    }

    fn histogram(&self, masses: &[f64], whole: bool) -> Result<Histogram> {
        self.require_bins(masses)?;
        Histogram::new(masses, self.total, whole)
    }

    pub(super) fn require_bins(&self, masses: &[f64]) -> Result<()> {
        if masses.len() != self.ground.rows() {
            return Err(invalid_data!(
                "it has {} bins, but the ground costs are for {}",
                masses.len(),
                self.ground.rows()
            ));
        }
        Ok(())
    }

    fn least_cost(&self, x: &Histogram, y: &Histogram, cx: &Context) -> Result<f64> {
        let solve = |x: &Histogram, y: &Histogram| {
            Ok(cost_of(&cheapest_plan(&self.ground, x, y, cx)?, &self.ground, x, y))
        };
        if self.kind >= Kind::FreeToStay && x == y {
            return Ok(0.0);
        }
        let is_squared_distance = self.is_squared && self.kind >= Kind::FreeToStay;
        let is_distance = self.kind >= Kind::Metric || is_squared_distance;
        if is_distance && self.total.is_some() && x.equals_but_for_rounding(y) {
            return Ok(0.0);
        }
        // Augmenting paths drop what is left over, which would depend on the order of the two.
        let rescaled;
        let [x, y] =
            if self.kind != Kind::Line && (x.total - y.total).abs() > UNEQUAL_TOTALS * x.total {
                rescaled = [x, y].map(|histogram| histogram.rescaled(0.5 * (x.total + y.total)));
                rescaled.each_ref()
            } else {
                [x, y]
            };
        match self.kind {
            Kind::Any | Kind::FreeToStay => solve(x, y),
            Kind::Line => Ok(line::cost(x, y)),
            _ => {
                let [x, y] = x.without_common_mass(y);
                solve(&x, &y)
            }
        }
    }

    fn soft_cost(&self, x: &Histogram, y: &Histogram, cx: &Context) -> Result<f64> {
        let (x, y) = if fewest_states(x, y)? == states(y) { (x, y) } else { (y, x) };
        let costs = costs_in_use(&self.ground, x, y);
        let temperature = self.temperature;
        // With one bin on a side there is one table, whose cost a logarithm would blur.
        for tier in Tier::at(temperature).iter().filter(|_| x.bins.len().min(y.bins.len()) > 1) {
            let tried = match tier {
                Tier::Linear => tables::fast::<Linear<_>>(temperature, &costs, x, y, cx)?,
                _ => tables::fast::<Wide<_>>(temperature, &costs, x, y, cx)?,
            };
            if let Some(cost) = tried {
                return Ok(cost);
            }
        }
        tables::plain(&Soft(temperature), &costs, x, y, cx)
    }
}

/// The states of the histogram that has fewer, if that is within the limit.
fn fewest_states(x: &Histogram, y: &Histogram) -> Result<f64> {
    match states(x).min(states(y)) {
        states if states <= MOST_STATES => Ok(states),
        states => {
            let size =
                if states.is_finite() { format!("{states:.0e}") } else { "over 1e308".to_owned() };
            let message = format!(
                "the sum over all tables of {} units in {} has {size} states, and the limit is {MOST_STATES:.1e}; \
                 use sinkhorn, northwest, a lower total, or temperature=0",
                x.total,
                counted(x.bins.len(), "bin", "bins")
            );
            Err(Error::new(ErrorKind::OverBudget, message))
        }
    }
}

impl Mappings for Transport {
    fn expected_mapping(
        &self,
        x: &Vec<f64>,
        y: &Vec<f64>,
        cx: &Context,
    ) -> Result<ExpectedMapping> {
        let (x, y) = (&self.prepare(x)?, &self.prepare(y)?);
        let work = self.admit(x, y, cx)?;
        if self.temperature == 0.0 {
            return self.best_plan(x, y, cx);
        }
        afford(cx, 10.0 * work, "the mapping", "use sinkhorn")?;
        let is_transposed = fewest_states(x, y)? != states(y);
        let (rows, columns) = if is_transposed { (y, x) } else { (x, y) };
        let costs = costs_in_use(&self.ground, rows, columns);
        let (cost, units) = tables::expected(self.temperature, &costs, rows, columns, cx)?;
        let units = if is_transposed { units.transposed() } else { units };
        on_all_bins(cost, &units, x, y, self.ground.shape(), cx)
    }
}

impl Cost for Transport {
    type Object = Vec<f64>;
    type Prepared = Histogram;

    fn temperature(&self) -> f64 {
        self.temperature
    }

    fn prepare(&self, masses: &Vec<f64>) -> Result<Histogram> {
        self.histogram(masses, self.temperature > 0.0)
    }

    fn admit(&self, x: &Histogram, y: &Histogram, cx: &Context) -> Result<f64> {
        x.require_same_total(y)?;
        if self.temperature == 0.0 {
            reserve(cx, self.scratch(x, y), "the transport plan", "use fewer bins")?;
            let line = line::work(x.bins.len() + y.bins.len(), self.ground.rows());
            return Ok(if self.kind == Kind::Line { line } else { simplex_work(x, y) });
        }
        let states = fewest_states(x, y)?;
        reserve(cx, self.scratch(x, y), "the sum over all tables", "use northwest")?;
        Ok(states * x.bins.len().max(y.bins.len()) as f64 * 20.0)
    }

    fn cost(&self, x: &Histogram, y: &Histogram, cx: &Context) -> Result<f64> {
        x.require_same_total(y)?;
        if self.temperature == 0.0 { self.least_cost(x, y, cx) } else { self.soft_cost(x, y, cx) }
    }

    fn fill_tile(
        &self,
        rows: &[Histogram],
        columns: &[Histogram],
        tile: &mut Tile<'_>,
        cx: &Context,
    ) -> Result<bool> {
        let rows = tile.rows().iter().map(|&i| &rows[i]);
        let columns = &columns[tile.columns()];
        if self.admit_tiles(rows.clone().chain(columns), cx).is_none() {
            return Ok(false);
        }
        let bins = self.ground.rows();
        let rows = &Vec::from_iter(rows)[..];
        let columns = &Vec::from_iter(columns)[..];

        let (costs, stride) = tile.rows_from(0);
        let (few, many, strides) = if rows.len() <= columns.len() {
            (rows, columns, [stride, 1])
        } else {
            (columns, rows, [1, stride])
        };
        Isa::detect().run(Areas { few, many, bins, costs, strides, cx })?;
        // Rescaling leaves proportional histograms a little apart, which counts as no distance.
        if let Some(total) = self.total {
            let rounding = 4.0 * RESCALING_ERROR * total * bins as f64;
            for (x, (_, costs)) in rows.iter().zip(tile.rows_mut()) {
                for (y, cost) in columns.iter().zip(costs).filter(|(_, cost)| **cost <= rounding) {
                    *cost = self.least_cost(x, y, cx)?;
                }
            }
        }
        Ok(true)
    }

    fn fills_tiles(&self, columns: &[Histogram]) -> bool {
        self.suit_tiles(columns.iter())
    }

    fn admit_lists(&self, rows: &[Histogram], columns: &[Histogram], cx: &Context) -> Option<f64> {
        self.admit_tiles(rows.iter().chain(columns), cx)
    }

    fn footprint(&self, histogram: &Histogram) -> usize {
        heap(&histogram.bins) + heap(&histogram.masses)
    }

    fn scratch(&self, x: &Histogram, y: &Histogram) -> f64 {
        if self.temperature > 0.0 {
            return 4.5 * states(x).min(states(y));
        }
        match self.kind {
            Kind::Line => line::scratch(self.ground.rows()),
            // Augmenting paths hold the costs twice. Padding, trees and lists grow with the bins.
            _ => {
                let (n, m) = (x.bins.len() as f64, y.bins.len() as f64);
                2.0 * n * m + 32.0 * (n + m)
            }
        }
    }

    fn is_squared(&self) -> bool {
        self.is_squared
    }

    fn own_cost(&self, _: &Histogram) -> Option<f64> {
        (self.temperature == 0.0 && self.kind >= Kind::FreeToStay).then_some(0.0)
    }

    fn is_positive_definite(&self, histograms: &[&Histogram]) -> bool {
        if self.temperature == 0.0 {
            return false;
        }
        if self.has_euclidean_ground() {
            return true;
        }
        let in_use = BTreeSet::from_iter(histograms.iter().flat_map(|histogram| &histogram.bins));
        let bins = Vec::from_iter(in_use.into_iter().copied());
        ground_is_definite(bins.len(), self.temperature, |i, j| self.ground[(bins[i], bins[j])])
    }
}
