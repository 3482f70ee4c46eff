//! Tests of whether groups differ, in place and in spread.

mod dispersion;
mod medians;
mod member_lists;
mod pairs;
mod shuffles;
mod subset_sums;
mod within;

use dispersion::Residuals;
pub use pairs::PairTest;
use sch_base::resources::budget::{afford, holding, reserve, sharing};
use sch_base::resources::parallel;
use sch_base::tiles::evaluate::{square_size, symmetric};
use sch_base::{
    Context, Guarantee, Matrix, Pairwise, Result, SquaredDistances, invalid_data, invalid_parameter,
};
use sch_bernstein::Transform;
use sch_core::{PointSpace, VectorMeasure, Weights};
use shuffles::Shuffles;
use within::Plan;

use crate::design::{self, Design, members, numbered};
use crate::f_test::FTest;
use crate::groups::several_sizes;
use crate::sampling::Sampling;
use crate::terms::{Anova, Order, Request};

/// A shuffle that does as well as the groups themselves to within this share of the total is a tie.
const TIE: f64 = 1e-11;
/// Roughly the operations for each object to draw a permutation, and test the dispersions with it.
const SHUFFLE_WORK: f64 = 100.0;

/// Anderson's permutational analysis of variance, with his test of equal dispersions. It stores the
/// matrix. [`Permanova::test`] compares groups, [`Permanova::pairs`] each two of them, and
/// [`Permanova::terms`] tests a [`Design`].
///
/// ```
/// use sch_classify::{Context, Matrix, Permanova, PointSpace, VectorMeasure};
///
/// let cx = Context::new();
/// let line = Matrix::from_rows(&[[1.0], [2.0], [3.0], [5.0], [6.0], [7.0]])?;
/// let space = PointSpace::new(line, &VectorMeasure::Euclidean, &cx)?;
/// let comparison = Permanova::new().test(&space, &[0, 0, 0, 1, 1, 1], &cx)?;
/// assert!((comparison.location().f() - 24.0).abs() < 1e-12);
/// // Two of the twenty ways to split six objects do this well.
/// assert!((comparison.location().permutation_p() - 0.1).abs() < 0.03);
/// # Ok::<(), sch_classify::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Permanova {
    permutations: usize,
    seed: u64,
    transform: Transform,
    limits: Sampling,
    about_medians: bool,
}

impl Permanova {
    /// The test with 999 permutations, and the seed 0.
    pub fn new() -> Self {
        let (transform, limits) = (Transform::identity(), Sampling::default());
        Self { permutations: 999, seed: 0, transform, limits, about_medians: false }
    }

    /// Sets the number of permutations. No `p` is below `1/(permutations + 1)`.
    pub fn permutations(self, permutations: usize) -> Self {
        Self { permutations, ..self }
    }

    /// Seeds the permutations, which do not depend on the number of threads.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Transforms the squared distances.
    pub fn transform(self, transform: Transform) -> Self {
        Self { transform, ..self }
    }

    /// Shuffles objects only within blocks, as a paired design needs. Objects with the same number are in
    /// the same block.
    pub fn strata(mut self, blocks: &[usize]) -> Self {
        self.limits.strata = Some(numbered(blocks));
        self
    }

    /// Shuffles a term among whole units of any sizes, such as subjects, if it is constant in each. A term
    /// that varies within the units needs [`Permanova::strata`] too, and is shuffled within both. An
    /// interaction of the two kinds is shuffled among the units.
    pub fn units(mut self, units: &[usize]) -> Self {
        self.limits.units = Some(numbered(units));
        self
    }

    /// Measures dispersion about each group's spatial median, and not about its centroid.
    pub fn about_medians(self) -> Self {
        Self { about_medians: true, ..self }
    }

    /// Tests each term of a design, by shuffling the residuals of the model without it.
    ///
    /// ```
    /// use sch_classify::{Context, Design, Matrix, Order, Permanova, PointSpace, Variable, VectorMeasure};
    ///
    /// let cx = Context::new();
    /// let yields = Matrix::from_rows(&[[1.0], [3.0], [2.0], [6.0], [7.0], [8.0]])?;
    /// let (soil, dose) = (Variable::Factor(vec![0, 0, 0, 1, 1, 1]), Variable::Covariate(vec![0.0, 1.0, 2.0, 0.0, 1.0, 2.0]));
    /// let design = Design::new(&"soil + dose".parse()?, &[("soil", soil), ("dose", dose)])?;
    /// let space = PointSpace::new(yields, &VectorMeasure::Euclidean, &cx)?;
    /// let anova = Permanova::new().terms(&space, &design, Order::Others, &cx)?;
    /// assert!((anova.terms()[1].squares() - 2.25).abs() < 1e-12);
    /// # Ok::<(), sch_classify::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the design does not match the objects or leaves no residual degrees of freedom, the shuffles
    /// cannot move a term, all objects coincide, or the work is beyond a budget.
    pub fn terms(
        &self,
        source: &dyn Pairwise,
        design: &Design,
        order: Order,
        cx: &Context,
    ) -> Result<Anova> {
        Request { order: Some(order), ..self.request(design) }.run(&self.transform.of(source), cx)
    }

    /// Tests a design as a whole, after the terms of a condition: the test of a constrained map. Weighted
    /// objects keep their places, and the design's residuals from the condition are shuffled.
    ///
    /// # Errors
    /// As for [`Permanova::terms`].
    pub fn model(
        &self,
        source: &dyn Pairwise,
        design: &Design,
        condition: Option<&Design>,
        weights: Option<&Weights>,
        cx: &Context,
    ) -> Result<Anova> {
        Request { condition, weights, ..self.request(design) }.run(&self.transform.of(source), cx)
    }

    fn request<'a>(&'a self, design: &'a Design) -> Request<'a> {
        let (limits, permutations, seed) = (&self.limits, self.permutations, self.seed);
        Request { design, condition: None, weights: None, order: None, limits, permutations, seed }
    }

    /// The number of shuffles of these groups that can give different values of `F`.
    ///
    /// # Errors
    /// If the shuffles cannot move them. The error calls them by this name.
    #[doc(hidden)]
    pub fn distinct_shuffles(&self, name: &str, groups: &[usize]) -> Result<f64> {
        self.limits.require_objects(groups.len())?;
        Ok(self.limits.scheme(name, groups)?.distinct(groups, true))
    }

    /// Tests each pair of groups on their own objects, in the order (0, 1), (0, 2) and so on.
    ///
    /// # Errors
    /// As for [`Permanova::test`].
    pub fn pairs(
        &self,
        source: &dyn Pairwise,
        groups: &[usize],
        cx: &Context,
    ) -> Result<Vec<PairTest>> {
        let n = square_size(source)?;
        let count = several_sizes(groups, n)?.len();
        self.limits.require_objects(n)?;
        let each = 2.0 * (n as f64).powi(2) + SHUFFLE_WORK * (n * count) as f64;
        afford(
            cx,
            self.permutations as f64 * each,
            format_args!("testing the pairs of {count} groups"),
            "merge groups",
        )?;
        let (squared, members) = (symmetric(&self.transform.of(source), cx)?, members(groups));
        let (cx, mut pairs) = (&holding(cx, (n * n) as f64), Vec::new());
        for (a, b) in (0..count).flat_map(|a| (a + 1..count).map(move |b| (a, b))) {
            let mut chosen = [&members[a][..], &members[b]].concat();
            chosen.sort_unstable();
            let own = Vec::from_iter(chosen.iter().map(|&i| usize::from(groups[i] == b)));
            reserve(
                cx,
                (chosen.len() as f64).powi(2),
                "the distances of a pair of groups",
                "take a sample",
            )?;
            let part =
                Matrix::from_fn(chosen.len(), chosen.len(), |i, j| squared[(chosen[i], chosen[j])]);
            let limits = self.limits.select(&chosen);
            let shuffles =
                limits.scheme("", &own).map_or(1.0, |scheme| scheme.distinct(&own, true));
            let has_test = limits.units.as_ref().map_or(chosen.len(), |own| design::count(own)) > 2
                && part.as_slice().iter().any(|x| *x > 0.0)
                && shuffles > 1.0;
            let test =
                Self { limits, permutations: self.permutations, seed: self.seed, ..Self::new() };
            let (cx, part) = (
                &holding(cx, part.as_slice().len() as f64),
                SquaredDistances::trusted(part, Guarantee::Unknown),
            );
            let found = has_test.then(|| test.test(&part, &own, cx)).transpose()?;
            pairs.push(PairTest {
                groups: (a, b),
                test: found.map(|own| (own.location.at_least(shuffles.recip()), own.explained)),
                shuffles,
                adjusted: None,
            });
        }
        pairs::adjust(&mut pairs);
        Ok(pairs)
    }

    /// Compares the groups of a source's objects. The distances must not have been fitted to the groups.
    ///
    /// # Errors
    /// If the groups are fewer than two, are not numbered from 0 without gaps, or have one object each;
    /// if all objects coincide; if there is no permutation, or none that moves the groups; or if the work is beyond a budget.
    pub fn test(
        &self,
        source: &dyn Pairwise,
        groups: &[usize],
        cx: &Context,
    ) -> Result<Comparison> {
        let n = square_size(source)?;
        let sizes = several_sizes(groups, n)?;
        if sizes.len() == n {
            return Err(invalid_data!(
                "each object is alone in its group, so there is no spread to compare with; choose other groups"
            ));
        }
        if self.permutations == 0 {
            return Err(invalid_parameter!("the test needs at least one permutation"));
        }
        let plan = Plan::new(&sizes);
        let work = self.permutations as f64 * (plan.work() + SHUFFLE_WORK * n as f64);
        afford(
            cx,
            work,
            format_args!("{} permutations of {n} objects", self.permutations),
            "take fewer",
        )?;
        let (transformed, computed);
        transformed = self.transform.of(source);
        let squared = match transformed.stored() {
            Some(stored) => stored,
            None => {
                computed = symmetric(&transformed, cx)?;
                &computed
            }
        };

        let own_matrix = if transformed.stored().is_some() { 0 } else { n * n };
        let cx = &holding(cx, (own_matrix + 8 * n) as f64);
        // Each object's mean squared distance to its group, and each group's dispersion.
        let (mut means, mut dispersions, mut total) = (Vec::new(), vec![0.0; sizes.len()], 0.0);
        for ([to_group, to_all], &own) in row_sums(squared, groups, cx)?.into_iter().zip(groups) {
            means.push(to_group / sizes[own] as f64);
            dispersions[own] += 0.5 * means[means.len() - 1] / sizes[own] as f64;
            total += to_all / (2 * n) as f64;
        }
        if !(total > 0.0 && total.is_finite()) {
            let cause = if total == 0.0 {
                "all the objects coincide"
            } else {
                "the distances overflow; rescale them"
            };
            return Err(invalid_data!("the groups cannot be compared, because {cause}"));
        }
        let within = 0.5 * means.iter().sum::<f64>();
        let to_centroid =
            |(mean, &group): (&f64, &usize)| f64::max(mean - dispersions[group], 0.0).sqrt();
        let each_radius = match self.about_medians {
            true => medians::radii(squared, transformed.guarantee().is_euclidean(), groups, cx)?,
            false => means.iter().zip(groups).map(to_centroid).collect(),
        };
        let (radii, residuals) = Residuals::new(&each_radius, groups, &sizes, TIE);
        let explained = 1.0 - within / total;
        if !self.limits.is_free() {
            let design = Design::of_groups("the grouping", groups)?;
            let test = |source: &dyn Pairwise| {
                let model = self.request(&design).run(source, cx)?.model().test;
                model.ok_or_else(|| invalid_data!("the groups have no test"))
            };
            let line = PointSpace::new(
                Matrix::from_vec(n, 1, each_radius)?,
                &VectorMeasure::Euclidean,
                cx,
            );
            let dispersion = residuals.map(|_| test(&line?)).transpose()?;
            return Ok(Comparison {
                location: test(&transformed)?,
                dispersion,
                radii,
                explained,
                total,
            });
        }

        let shuffles = Shuffles {
            seed: self.seed,
            squared,
            groups,
            plan: &plan,
            most_within: within + TIE * total,
            residuals: residuals.as_ref(),
        };
        let [location_hits, dispersion_hits] = shuffles.count_hits(self.permutations, cx)?;
        let freedom = (sizes.len() - 1, n - sizes.len());
        let test = |squares, hits| FTest::new(squares, freedom, hits, self.permutations);
        Ok(Comparison {
            location: test((total - within, within), location_hits),
            dispersion: residuals.map(|residuals| test(residuals.squares, dispersion_hits)),
            radii,
            explained,
            total,
        })
    }
}

/// Each row's sum over its own group, and over all objects.
fn row_sums(squared: &Matrix, groups: &[usize], cx: &Context) -> Result<Vec<[f64; 2]>> {
    const ROWS_OF_A_JOB: usize = 256;
    // Labels as wide as the entries, and eight chains of sums, let the compiler use vectors.
    let labels: Vec<f64> = groups.iter().map(|&group| group as f64).collect();
    let mut sums = vec![[0.0; 2]; groups.len()];
    let jobs = sums.chunks_mut(ROWS_OF_A_JOB).zip((0..).step_by(ROWS_OF_A_JOB));
    parallel::for_each(&sharing(cx, 0.0, 0.0), jobs, |(sums, first)| {
        for (sums, i) in sums.iter_mut().zip(first..) {
            let mut chains = [[0.0; 8]; 2];
            let mut add = |entries: &[f64], others: &[f64]| {
                for (k, (entry, other)) in entries.iter().zip(others).enumerate() {
                    chains[0][k] += if *other == labels[i] { *entry } else { 0.0 };
                    chains[1][k] += entry;
                }
            };
            let (entries, others) = (squared.row(i).as_chunks::<8>(), labels.as_chunks::<8>());
            entries.0.iter().zip(others.0).for_each(|(entries, others)| add(entries, others));
            add(entries.1, others.1);
            *sums = chains.map(|chains| chains.iter().sum());
        }
        Ok(())
    })?;
    Ok(sums)
}

impl Default for Permanova {
    fn default() -> Self {
        Self::new()
    }
}

/// How groups differ.
#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    location: FTest,
    dispersion: Option<FTest>,
    radii: Vec<f64>,
    explained: f64,
    total: f64,
}

impl Comparison {
    /// PERMANOVA itself: whether the centroids differ. Read its [`FTest::permutation_p`].
    pub fn location(&self) -> &FTest {
        &self.location
    }

    /// `R²`: the share of the inertia that lies between the groups.
    pub fn explained(&self) -> f64 {
        self.explained
    }

    /// The sum of squares about the centroid: `n` times the inertia.
    pub fn total(&self) -> f64 {
        self.total
    }

    /// Whether the [radii](Comparison::radii) differ, which can also make PERMANOVA significant. Nothing
    /// if the members of each group are all equally far from its centroid, as those of a pair are.
    pub fn dispersion(&self) -> Option<&FTest> {
        self.dispersion.as_ref()
    }

    /// For each group, the mean distance `√max(D_ig, 0)` of its members to its centroid or median.
    pub fn radii(&self) -> &[f64] {
        &self.radii
    }
}
