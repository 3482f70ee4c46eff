//! Tests of whether groups differ, in place and in spread.

mod comparison;
mod dispersion;
mod distances;
mod location;
mod medians;
mod member_lists;
mod pairs;
mod subset_sums;
mod weights;
mod within;

use std::borrow::Cow;

pub use comparison::Comparison;
use distances::GroupedDistances;
pub use pairs::PairTest;
use sch_base::resources::budget::{afford, holding, reserve};
use sch_base::tiles::evaluate::{square_size, symmetric};
use sch_base::{
    Context, Error, ErrorKind, Guarantee, Matrix, Pairwise, Result, SquaredDistances, invalid_data,
};
use sch_bernstein::Transform;
use sch_core::Weights;

use crate::design::{Design, members};
use crate::groups::several_sizes;
use crate::sampling::{Sampling, Scheme, Shuffles, Ties};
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
    permutations: usize,
    seed: u64,
    transform: Transform,
    sampling: Sampling,
    about_medians: bool,
    name: String,
}

impl Permanova {
    /// The test with 999 permutations, and the seed 0.
    pub fn new() -> Self {
        Self {
            permutations: 999,
            seed: 0,
            transform: Transform::identity(),
            sampling: Sampling::new(),
            about_medians: false,
            name: "the grouping".to_owned(),
        }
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

    /// Sets both the [units](Permanova::units) and the [strata](Permanova::strata).
    pub fn sampling(self, sampling: Sampling) -> Self {
        Self { sampling, ..self }
    }

    /// Shuffles objects only within blocks, as a paired design needs. Objects with the same number are in
    /// the same block.
    pub fn strata(self, blocks: &[usize]) -> Self {
        Self { sampling: self.sampling.with_strata(blocks), ..self }
    }

    /// Takes objects with the same number for samples of one unit, such as a subject. A term whose variance lies
    /// mostly between the units is shuffled among them, and has the `F` of their stratum. Any other is shuffled
    /// within them, and an interaction of the two kinds among them.
    pub fn units(self, units: &[usize]) -> Self {
        Self { sampling: self.sampling.with_units(units), ..self }
    }

    /// Measures dispersion about each group's spatial median, and not about its centroid.
    pub fn about_medians(self) -> Self {
        Self { about_medians: true, ..self }
    }

    /// Sets what errors and [`Comparison::anova`] call the groups.
    #[doc(hidden)]
    pub fn name_of_groups(self, name: &str) -> Self {
        Self { name: name.to_owned(), ..self }
    }

    /// Tests each term of a design.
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
        Request {
            design,
            condition: None,
            weights: None,
            order: None,
            sampling: &self.sampling,
            permutations: self.permutations,
            seed: self.seed,
            follows_vegan: true,
        }
    }

    /// The same test for some of the objects, whose distances are already transformed.
    fn among(&self, chosen: &[usize]) -> Self {
        Self {
            sampling: self.sampling.select(chosen),
            transform: Transform::identity(),
            ..self.clone()
        }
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
        self.sampling.require_objects(n)?;
        if sizes.len() == n {
            return Err(invalid_data!(
                "each object is alone in its group, so there is no spread to compare with; choose other groups"
            ));
        }
        location::require_work(&sizes, self.permutations, cx)?;
        let transformed = self.transform.of(source);
        let held = 8 * n + if transformed.stored().is_some() { 0 } else { n * n };
        if self.about_medians && !transformed.guarantee().is_euclidean() {
            medians::admit_spectrum(n, &holding(cx, held as f64))?;
        }
        let stored = match transformed.stored() {
            Some(_) => None,
            None => {
                Some(SquaredDistances::trusted(symmetric(&transformed, cx)?, Guarantee::Unknown))
            }
        };
        let cx = &holding(cx, held as f64);
        let in_memory = stored.as_ref().map_or(&transformed as &dyn Pairwise, |stored| stored);
        let squared = in_memory.stored().expect("the matrix is in memory");

        let distances = GroupedDistances::new(squared, groups, cx)?;
        let anova = self.locations(in_memory, &distances, cx)?;
        let radii = match self.about_medians {
            true => medians::radii(squared, transformed.guarantee().is_euclidean(), groups, cx)?,
            false => distances.to_centroids(),
        };
        let dispersion =
            dispersion::test(self, &distances, &radii, anova.model().moves_units(), cx)?;
        Comparison::new(anova, dispersion, &radii, groups)
    }

    /// The test of the centroids. `source` gives the same distances.
    fn locations(
        &self,
        source: &dyn Pairwise,
        distances: &GroupedDistances<'_>,
        cx: &Context,
    ) -> Result<Anova> {
        let groups = distances.groups;
        if !self.sampling.is_free() {
            let design = Design::of_groups(&self.name, groups)?;
            return Request { order: Some(Order::Others), ..self.request(&design) }.run(source, cx);
        }
        let ties = Ties { cells: groups, are_names: true };
        let scheme = Scheme::free(groups.len());
        let shuffles = Shuffles::new(&scheme, ties, self.permutations, self.seed, cx)?;
        location::test(&self.name, distances, &shuffles, cx)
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
        self.sampling.require_objects(n)?;
        let each_shuffle = 2.0 * (n as f64).powi(2) + location::SHUFFLE_WORK * (n * count) as f64;
        let what = format_args!("testing the pairs of {count} groups");
        afford(cx, self.permutations as f64 * each_shuffle, what, "merge groups")?;
        let transformed = self.transform.of(source);
        let squared = match transformed.stored() {
            Some(stored) => Cow::Borrowed(stored),
            None => Cow::Owned(symmetric(&transformed, cx)?),
        };
        let held = if transformed.stored().is_some() { 0 } else { n * n };
        let cx = &holding(cx, held as f64);
        let members = members(groups);
        let mut pairs = Vec::new();
        for first in 0..count {
            for second in first + 1..count {
                let mut chosen = [&members[first][..], &members[second]].concat();
                chosen.sort_unstable();
                let sides =
                    Vec::from_iter(chosen.iter().map(|&i| usize::from(groups[i] == second)));
                let anova = self.among(&chosen).of_pair(&squared, &chosen, &sides, cx)?;
                pairs.push(PairTest::new((first, second), anova.as_ref()));
            }
        }
        pairs::adjust(&mut pairs);
        Ok(pairs)
    }

    /// The test of the `chosen` rows and columns of a matrix, unless the data or the shuffles allow none.
    fn of_pair(
        &self,
        squared: &Matrix,
        chosen: &[usize],
        sides: &[usize],
        cx: &Context,
    ) -> Result<Option<Anova>> {
        let size = chosen.len();
        reserve(cx, (size * size) as f64, "the distances of a pair of groups", "take a sample")?;
        let cx = &holding(cx, (size * size) as f64);
        let part = Matrix::from_fn(size, size, |i, j| squared[(chosen[i], chosen[j])]);
        if size == 2 || part.as_slice().iter().all(|entry| *entry == 0.0) {
            return Ok(None);
        }
        let part = SquaredDistances::trusted(part, Guarantee::Unknown);
        let distances = GroupedDistances::new(part.squared(), sides, cx)?;
        match self.locations(&part, &distances, cx) {
            Ok(anova) => Ok(Some(anova).filter(|anova| anova.model().distinct_shuffles() > 1.0)),
            // Among these objects the strata or the units may leave nothing to shuffle.
            Err(error) if !self.sampling.is_free() && is_about_design(&error) => Ok(None),
            Err(error) => Err(error),
        }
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
