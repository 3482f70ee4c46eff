//! Tests of whether groups differ, in place and in spread.

mod shuffles;

use sch_base::resources::budget::{afford, sharing};
use sch_base::tiles::evaluate::{square_size, symmetric};
use sch_base::vectors::dot;
use sch_base::{Context, Pairwise, Result, invalid_data, invalid_parameter};
use sch_bernstein::Transform;
use shuffles::{SHUFFLES, count_hits, shuffle, within_sums};
use statrs::function::beta::beta_reg;

use crate::groups::several_sizes;

/// A shuffle that does as well as the groups themselves to within this share of the total is a tie.
const TIE: f64 = 1e-11;

/// Anderson's permutational analysis of variance, with his test of equal dispersions. It stores the
/// matrix. [`Permanova::test`] makes a [`Comparison`].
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
}

impl Permanova {
    /// The test with 999 permutations, and the seed 0.
    pub fn new() -> Self {
        Self { permutations: 999, seed: 0, transform: Transform::identity() }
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

    /// Compares the groups of a source's objects. The distances must not have been fitted to the groups.
    ///
    /// # Errors
    /// If the groups are fewer than two, are not numbered from 0 without gaps, or have one object each;
    /// if all objects coincide; if there is no permutation; or if the work is beyond a budget.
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
        let work = self.permutations as f64 * n as f64 * (0.5 * n as f64 + 200.0);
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

        // A pass holds its shuffles twice, as lists and on lanes.
        let own_matrix = if transformed.stored().is_some() { 0 } else { n * n };
        let cx = &sharing(cx, (own_matrix + 4 * n) as f64, (2 * SHUFFLES * n) as f64);
        // Each object's mean squared distance to its group, and each group's dispersion.
        let (mut means, mut dispersions, mut total) = (Vec::new(), vec![0.0; sizes.len()], 0.0);
        for (row, &own) in squared.iter_rows().zip(groups) {
            let members = row
                .iter()
                .zip(groups)
                .map(|(distance, &group)| if group == own { *distance } else { 0.0 });
            means.push(members.sum::<f64>() / sizes[own] as f64);
            dispersions[own] += 0.5 * means[means.len() - 1] / sizes[own] as f64;
            total += row.iter().sum::<f64>() / (2 * n) as f64;
        }
        if !(total > 0.0 && total.is_finite()) {
            let cause = if total == 0.0 {
                "all the objects coincide"
            } else {
                "the distances overflow; rescale them"
            };
            return Err(invalid_data!("the groups cannot be compared, because {cause}"));
        }
        let (within, freedom) =
            (0.5 * means.iter().sum::<f64>(), (sizes.len() - 1, n - sizes.len()));
        let hits = count_hits(self.permutations, cx, |numbers| {
            let sums =
                within_sums(squared, groups, &sizes, numbers.map(|number| (self.seed, number)));
            sums.into_iter().filter(|sum| *sum <= within + TIE * total).count()
        })?;
        let location = FTest::new((total - within, within), freedom, hits, self.permutations);

        let radii: Vec<f64> = means
            .iter()
            .zip(groups)
            .map(|(mean, &group)| (mean - dispersions[group]).max(0.0).sqrt())
            .collect();
        let (radius_means, dispersion) = self.analyse_variance(&radii, groups, &sizes, cx)?;
        Ok(Comparison {
            location,
            dispersion,
            radii: radius_means,
            explained: 1.0 - within / total,
        })
    }

    /// The group means, and the one-way analysis. Its permutations are of the residuals.
    fn analyse_variance(
        &self,
        values: &[f64],
        groups: &[usize],
        sizes: &[usize],
        cx: &Context,
    ) -> Result<(Vec<f64>, Option<FTest>)> {
        let means = |values: &[f64]| {
            let mut means = vec![0.0; sizes.len()];
            values
                .iter()
                .zip(groups)
                .for_each(|(value, &group)| means[group] += value / sizes[group] as f64);
            means
        };
        let between = |values: &[f64]| {
            let mean = values.iter().sum::<f64>() / values.len() as f64;
            means(values)
                .iter()
                .zip(sizes)
                .map(|(own, &size)| size as f64 * (own - mean).powi(2))
                .sum::<f64>()
        };
        let own_means = means(values);
        let residuals: Vec<f64> =
            values.iter().zip(groups).map(|(value, &group)| value - own_means[group]).collect();
        let (explained, within) = (between(values), dot(&residuals, &residuals));
        if within <= 1e-20 * dot(values, values) {
            return Ok((own_means, None));
        }
        let share = explained / (explained + within);
        let hits = count_hits(self.permutations, cx, |numbers| {
            numbers
                .filter(|&number| {
                    between(&shuffle(&residuals, (self.seed, number))) >= (share - TIE) * within
                })
                .count()
        })?;
        let freedom = (sizes.len() - 1, values.len() - sizes.len());
        Ok((own_means, Some(FTest::new((explained, within), freedom, hits, self.permutations))))
    }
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

    /// Whether the [radii](Comparison::radii) differ, which can also make PERMANOVA significant. Nothing
    /// if the members of each group are all equally far from its centroid, as those of a pair are.
    pub fn dispersion(&self) -> Option<&FTest> {
        self.dispersion.as_ref()
    }

    /// For each group, the mean of `√max(D_ig, 0)` over its members.
    pub fn radii(&self) -> &[f64] {
        &self.radii
    }
}

/// A ratio of the variance between groups to that within them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FTest {
    f: f64,
    freedom: (usize, usize),
    permutation_p: f64,
}

impl FTest {
    fn new(
        (between, within): (f64, f64),
        freedom: (usize, usize),
        hits: usize,
        permutations: usize,
    ) -> Self {
        let f = (between / freedom.0 as f64) / (within / freedom.1 as f64);
        Self { f, freedom, permutation_p: (hits as f64 + 1.0) / (permutations as f64 + 1.0) }
    }

    /// `F`, which is infinite if nothing varies within the groups.
    pub fn f(&self) -> f64 {
        self.f
    }

    /// The degrees of freedom between the groups, and within them.
    pub fn freedom(&self) -> (usize, usize) {
        self.freedom
    }

    /// `(hits + 1)/(permutations + 1)`, where a hit is a permutation with at least this `F`.
    pub fn permutation_p(&self) -> f64 {
        self.permutation_p
    }

    /// The tail of the `F` distribution. That suits the dispersions, but PERMANOVA only on a line.
    pub fn parametric_p(&self) -> f64 {
        let (between, within) = (self.freedom.0 as f64, self.freedom.1 as f64);
        beta_reg(within / 2.0, between / 2.0, within / (within + between * self.f.max(0.0)))
    }
}
