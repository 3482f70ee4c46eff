//! Tests of whether groups differ, in [`location`] and in [`dispersion`].

mod comparison;
mod dispersion;
mod distances;
mod location;
mod medians;
mod member_lists;
mod pair_sums;
mod pairs;
mod partition;
mod shuffling;
mod subset_sums;
mod weights;

use std::borrow::Cow;

pub use comparison::Comparison;
use distances::GroupedDistances;
pub use pairs::PairTest;
pub use partition::Partition;
use sch_base::buffers::Buffers;
use sch_base::resources::budget::{afford, holding};
use sch_base::tiles::evaluate::{square_size, symmetric};
use sch_base::{
    Context, Error, ErrorKind, Guarantee, Matrix, Pairwise, Result, SquaredDistances, invalid_data,
};
use sch_bernstein::Transform;
use sch_core::Weights;
use shuffling::Shuffling;

use crate::cells::members;
use crate::design::Design;
use crate::groups::several_sizes;
use crate::sampling::{Sampling, Scheme};
use crate::terms::{Anova, Order, Request};

/// Anderson's permutational analysis of variance, with his test of equal dispersions. It stores the
/// matrix. [`Permanova::test`] compares groups, [`Permanova::pairs`] each two of them, and
/// [`Permanova::terms`] tests a [`Design`].
///
/// Each `p` comes from a statistic that gives every object the spread of its own residual, so it holds for groups
/// of unequal sizes and spreads. For one factor that is the `F₂` of Anderson and others (2017). If there are no
/// more distinct shuffles than permutations, all are taken, and `p` is exact.
///
/// ```
/// use sch_classify::{Context, Matrix, Permanova, PointSpace, VectorMeasure};
///
/// let cx = Context::new();
/// let line = Matrix::from_rows(&[[1.0], [2.0], [3.0], [5.0], [6.0], [7.0]])?;
/// let space = PointSpace::new(line, &VectorMeasure::Euclidean, &cx)?;
/// let comparison = Permanova::new().test(&space, &[0, 0, 0, 1, 1, 1], &cx)?;
/// assert!((comparison.location().f() - 24.0).abs() < 1e-12);
/// // One of the ten ways to split six objects in halves does this well.
/// assert_eq!(comparison.location().permutation_p(), 0.1);
/// # Ok::<(), sch_classify::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Permanova {
    shuffling: Shuffling,
    transform: Transform,
    about_medians: bool,
}

impl Permanova {
    /// The test with 999 permutations, and the seed 0.
    pub fn new() -> Self {
        let shuffling = Shuffling {
            permutations: 999,
            seed: 0,
            sampling: Sampling::new(),
            name_of_groups: "the grouping".to_owned(),
        };
        Self { shuffling, transform: Transform::identity(), about_medians: false }
    }

    /// Sets the number of permutations. No `p` is below `1/(permutations + 1)`.
    pub fn permutations(mut self, permutations: usize) -> Self {
        self.shuffling.permutations = permutations;
        self
    }

    /// Seeds the permutations, which do not depend on the number of threads.
    pub fn seed(mut self, seed: u64) -> Self {
        self.shuffling.seed = seed;
        self
    }

    /// Transforms the squared distances.
    pub fn transform(self, transform: Transform) -> Self {
        Self { transform, ..self }
    }

    /// Sets both the [units](Permanova::units) and the [strata](Permanova::strata).
    pub fn sampling(mut self, sampling: Sampling) -> Self {
        self.shuffling.sampling = sampling;
        self
    }

    /// Shuffles objects only within blocks, as a paired design needs. Objects with the same number are in
    /// the same block.
    pub fn strata(mut self, blocks: &[usize]) -> Self {
        self.shuffling.sampling = self.shuffling.sampling.with_strata(blocks);
        self
    }

    /// Takes objects with the same number for samples of one unit, such as a subject. A term whose variance lies
    /// mostly between the units is shuffled among them, and has the `F` of their stratum. Any other is shuffled
    /// within them, and an interaction of the two kinds among them.
    pub fn units(mut self, units: &[usize]) -> Self {
        self.shuffling.sampling = self.shuffling.sampling.with_units(units);
        self
    }

    /// Measures dispersion about each group's spatial median, and not about its centroid.
    pub fn about_medians(self) -> Self {
        Self { about_medians: true, ..self }
    }

    /// Sets what errors and [`Comparison::anova`] call the groups, such as the name of their column.
    pub fn name_of_groups(mut self, name: &str) -> Self {
        self.shuffling.name_of_groups = name.to_owned();
        self
    }

    /// Tests each term of a design.
    ///
    /// ```
    /// use sch_classify::{Context, Design, Matrix, Order, Permanova, PointSpace, Variable, VectorMeasure};
    ///
    /// let cx = Context::new();
    /// let yields = Matrix::from_rows(&[[1.0], [3.0], [2.0], [6.0], [7.0], [8.0]])?;
    /// let soil = Variable::Factor(vec![0, 0, 0, 1, 1, 1]);
    /// let dose = Variable::Covariate(vec![0.0, 1.0, 2.0, 0.0, 1.0, 2.0]);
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
        let request = Request { order: Some(order), ..self.shuffling.request(design) };
        request.run(&self.transform.of(source), cx)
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
        let request = Request { condition, weights, ..self.shuffling.request(design) };
        request.run(&self.transform.of(source), cx)
    }

    /// Splits what two to four sets of terms explain, as vegan's `varpart` does, and tests each set's own part.
    ///
    /// # Errors
    /// As for [`Permanova::terms`], and if there are fewer or more sets.
    pub fn partition(
        &self,
        source: &dyn Pairwise,
        sets: &[Design],
        cx: &Context,
    ) -> Result<Partition> {
        let transformed = self.transform.of(source);
        if transformed.stored().is_some() {
            return Partition::new(&self.shuffling, &transformed, sets, cx);
        }
        let stored = SquaredDistances::from_source(&transformed, cx)?;
        Partition::new(&self.shuffling, &stored, sets, &cx.beside(stored.squared()))
    }

    /// Compares the groups of a source's objects. The distances must not have been fitted to the groups.
    ///
    /// # Errors
    /// If the groups are fewer than two, are not numbered from 0 without gaps, or have one object each;
    /// if all objects coincide; if there is no permutation, or none that moves the groups; or if the work is
    /// beyond a budget.
    pub fn test(
        &self,
        source: &dyn Pairwise,
        groups: &[usize],
        cx: &Context,
    ) -> Result<Comparison> {
        let n = square_size(source)?;
        let sizes = several_sizes(groups, n)?;
        self.shuffling.sampling.require_objects(n)?;
        if sizes.len() == n {
            return Err(invalid_data!(
                "each object is alone in its group, so there is no spread to compare with; choose other groups"
            ));
        }
        location::require_work(&sizes, self.shuffling.permutations, cx)?;
        let transformed = self.transform.of(source);
        let is_euclidean = transformed.guarantee().is_euclidean();
        let is_stored = transformed.stored().is_some();
        // A few numbers for each object, and the matrix unless the source has it.
        let cx = &holding(cx, (8 * n) as f64);
        if self.about_medians && !is_euclidean {
            medians::admit_spectrum(n, &holding(cx, if is_stored { 0.0 } else { (n * n) as f64 }))?;
        }
        let computed;
        let in_memory: &dyn Pairwise = if is_stored {
            &transformed
        } else {
            computed = SquaredDistances::trusted(symmetric(&transformed, cx)?, Guarantee::Unknown);
            &computed
        };
        let squared = in_memory.stored().expect("the matrix is in memory");
        let cx = &if is_stored { cx.clone() } else { cx.beside(squared) };

        let distances = GroupedDistances::new(squared, groups, cx)?;
        let anova = test_locations(&self.shuffling, in_memory, &distances, cx)?;
        let radii = if self.about_medians {
            medians::radii(squared, is_euclidean, groups, cx)?
        } else {
            distances.to_centroids()
        };
        let moves_units = anova.model().moves_units();
        let dispersion = dispersion::test(&self.shuffling, &distances, &radii, moves_units, cx)?;
        Comparison::new(anova, dispersion, &radii, groups)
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
        self.pairs_after(source, groups, None, cx)
    }

    /// The same, after the terms of a condition, which are fitted to the objects of each pair.
    ///
    /// # Errors
    /// As for [`Permanova::test`], and if the condition does not match the objects.
    pub fn pairs_after(
        &self,
        source: &dyn Pairwise,
        groups: &[usize],
        condition: Option<&Design>,
        cx: &Context,
    ) -> Result<Vec<PairTest>> {
        let n = square_size(source)?;
        condition.map(|design| design.require_objects(n)).transpose()?;
        let count = several_sizes(groups, n)?.len();
        self.shuffling.sampling.require_objects(n)?;
        let each_shuffle = 2.0 * (n as f64).powi(2) + location::SHUFFLE_WORK * (n * count) as f64;
        let what = format_args!("testing the pairs of {count} groups");
        afford(cx, self.shuffling.permutations as f64 * each_shuffle, what, "merge groups")?;
        let transformed = self.transform.of(source);
        let squared = match transformed.stored() {
            Some(stored) => Cow::Borrowed(stored),
            None => Cow::Owned(symmetric(&transformed, cx)?),
        };
        let cx = &if transformed.stored().is_some() { cx.clone() } else { cx.beside(&*squared) };
        let members = members(groups);
        let mut pairs = Vec::new();
        for first in 0..count {
            for second in first + 1..count {
                let mut chosen = [&members[first][..], &members[second]].concat();
                chosen.sort_unstable();
                let sides =
                    Vec::from_iter(chosen.iter().map(|&i| usize::from(groups[i] == second)));
                let shuffling = self.shuffling.select(&chosen);
                let condition = condition.map(|design| design.select(&chosen));
                let anova =
                    test_pair(&shuffling, &squared, &chosen, &sides, condition.as_ref(), cx)?;
                pairs.push(PairTest::new((first, second), anova.as_ref()));
            }
        }
        pairs::adjust(&mut pairs);
        Ok(pairs)
    }
}

/// The test of the centroids. `source` gives the same distances.
fn test_locations(
    shuffling: &Shuffling,
    source: &dyn Pairwise,
    distances: &GroupedDistances<'_>,
    cx: &Context,
) -> Result<Anova> {
    let groups = distances.groups;
    let name = &shuffling.name_of_groups;
    if shuffling.sampling.is_free() {
        let shuffles = shuffling.of_groups(&Scheme::free(groups.len()), groups, cx)?;
        return location::test(name, distances, &shuffles, cx);
    }
    let design = Design::of_groups(name, groups)?;
    Request { order: Some(Order::Others), ..shuffling.request(&design) }.run(source, cx)
}

/// The test of the `chosen` rows and columns of a matrix, unless the data or the shuffles allow none. `sides` gives
/// the group of each of them, 0 or 1.
fn test_pair(
    shuffling: &Shuffling,
    squared: &Matrix,
    chosen: &[usize],
    sides: &[usize],
    condition: Option<&Design>,
    cx: &Context,
) -> Result<Option<Anova>> {
    let size = chosen.len();
    let mut part = cx.matrix((size, size), "the distances of a pair of groups", "take a sample")?;
    for (row, &i) in part.as_mut_slice().chunks_mut(size).zip(chosen) {
        for (entry, &j) in row.iter_mut().zip(chosen) {
            *entry = squared[(i, j)];
        }
    }
    if size == 2 || part.as_slice().iter().all(|entry| *entry == 0.0) {
        return Ok(None);
    }
    let part = SquaredDistances::trusted(part.into_inner(), Guarantee::Unknown);
    let cx = &cx.beside(part.squared());
    let anova = if condition.is_some() {
        let design = Design::of_groups(&shuffling.name_of_groups, sides)?;
        Request { condition, ..shuffling.request(&design) }.run(&part, cx)
    } else {
        test_locations(shuffling, &part, &GroupedDistances::new(part.squared(), sides, cx)?, cx)
    };
    // Among these objects the strata, the units or the condition may leave nothing to test.
    let may_leave_nothing = !shuffling.sampling.is_free() || condition.is_some();
    match anova {
        Ok(anova) if anova.model().distinct_shuffles() > 1.0 => Ok(Some(anova)),
        Ok(_) => Ok(None),
        Err(error) if may_leave_nothing && is_about_design(&error) => Ok(None),
        Err(error) => Err(error),
    }
}

fn is_about_design(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::InvalidData | ErrorKind::InvalidParameter)
}

impl Default for Permanova {
    fn default() -> Self {
        Self::new()
    }
}
