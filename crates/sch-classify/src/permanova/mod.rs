//! Tests of whether groups differ, in place and in spread.

mod dispersion;
mod member_lists;
mod shuffles;
mod subset_sums;
mod within;

use dispersion::Residuals;
use sch_base::resources::budget::{afford, holding, sharing};
use sch_base::resources::parallel;
use sch_base::tiles::evaluate::{square_size, symmetric};
use sch_base::{Context, Matrix, Pairwise, Result, invalid_data, invalid_parameter};
use sch_bernstein::Transform;
use shuffles::Shuffles;
use statrs::function::beta::beta_reg;
use within::Plan;

use crate::groups::several_sizes;

/// A shuffle that does as well as the groups themselves to within this share of the total is a tie.
const TIE: f64 = 1e-11;
/// Roughly the operations for each object to draw a permutation, and test the dispersions with it.
const SHUFFLE_WORK: f64 = 100.0;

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
        let radii: Vec<f64> = means
            .iter()
            .zip(groups)
            .map(|(mean, &group)| (mean - dispersions[group]).max(0.0).sqrt())
            .collect();
        let (radii, residuals) = Residuals::new(&radii, groups, &sizes, TIE);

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
            explained: 1.0 - within / total,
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
