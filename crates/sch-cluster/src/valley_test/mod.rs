//! A test of whether there is more than one cluster.
//!
//! Any cloud can be split, and a skewed, heavy-tailed or uniform one splits with a far better silhouette than
//! a Gaussian does. What one cloud lacks is a valley in the density between the parts. So the test goes thus:
//!
//! 1. A sample of the objects is placed on its leading principal coordinates.
//! 2. k-means splits it into 2 to 10 parts, and the silhouette picks one [`Partition`].
//! 3. The evidence for a valley in it ([`evidence`]) is compared with that in [`reference`](mod@reference) clouds, split into as many
//!    parts. They are uniform, which is the flattest that one mode can be (as in Hartigan and Hartigan's dip
//!    test, 1985), and they have the spectrum of the sample.

mod evidence;
pub(crate) mod origin;
mod partition;
mod placement;
mod reference;
mod spreading;
mod steps;

use origin::Origin;
use partition::{MOST_PARTS, Partition};
use sch_base::random::Random;
use sch_base::resources::parallel;
use sch_base::resources::task::Task;
use sch_base::{Context, Matrix, Pairwise, Result};

/// The level of the test.
const LEVEL: f64 = 0.05;
/// Less evidence than this is no valley. A few stray points in the tail of a large cloud can give as much,
/// which the reference clouds, having no tails, would not allow for.
const LEAST_EVIDENCE: f64 = 3.0;
/// One cloud hardly ever gives so much in any of its partitions, so it need not be in the best of them.
const STRONG_EVIDENCE: f64 = 9.0;
/// So much evidence is a likelihood ratio of 5 × 10⁸, which no reference cloud would match, so none is drawn.
const OVERWHELMING_EVIDENCE: f64 = 20.0;
/// The number of reference clouds.
const CLOUDS: usize = 99;
/// Their number for a sample of more than [`LARGE_SAMPLE`] objects, where they take longer.
const CLOUDS_IF_LARGE: usize = 39;
const LARGE_SAMPLE: usize = 300;
/// The test takes the random streams from this one on. Those below are for the restarts of a method.
const FIRST_STREAM: u64 = 1 << 40;

/// Whether a valley in the density divides the objects, beyond what one cloud shows by chance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ValleyTest {
    pub(crate) p: f64,
    pub(crate) objects: usize,
    pub(crate) clouds: usize,
}

/// A test, and what it tells the search for the number of clusters.
pub(crate) struct Verdict {
    pub test: ValleyTest,
    /// A size that the clusters on both sides of a valley reach. It is 1 if only a few objects lie apart.
    pub least_size: usize,
}

impl ValleyTest {
    /// The chance of so clear a valley in one uniform cloud with the same spectrum. It is 1 if there is no
    /// valley worth testing, and is never given as less than 0.01.
    pub fn p(&self) -> f64 {
        self.p
    }

    /// Whether [`p`](ValleyTest::p) is at most 0.05.
    pub fn finds_clusters(&self) -> bool {
        self.p <= LEVEL
    }

    /// The number of objects that were tested: all, or a random sample of up to 2,000.
    pub fn objects(&self) -> usize {
        self.objects
    }

    /// The number of reference clouds that were drawn, which is 0 if the case was plain either way.
    pub fn clouds(&self) -> usize {
        self.clouds
    }

    /// Which of `count` objects a method with this seed tests, in increasing order. A [`Table`](crate::Table) needs
    /// the features of these alone.
    pub fn sample(count: usize, seed: u64, cx: &Context) -> Vec<usize> {
        placement::sample(count, &mut Random::stream(seed, FIRST_STREAM), cx)
    }

    /// Tests a source of two or more objects.
    pub(crate) fn of(
        source: &dyn Pairwise,
        origin: Origin<'_>,
        seed: u64,
        cx: &Context,
    ) -> Result<Verdict> {
        let mut random = Random::stream(seed, FIRST_STREAM);
        let axes = placement::principal_axes(source, origin, &mut random, cx)?;
        let objects = axes.columns();
        let split = best_split(&axes, &mut random);
        let Some(split) = split.filter(|split| split.evidence >= LEAST_EVIDENCE) else {
            return Ok(Verdict { test: Self { p: 1.0, objects, clouds: 0 }, least_size: 1 });
        };
        Ok(Verdict {
            test: Self::against_clouds(&axes, &split, seed, cx)?,
            least_size: if split.has_valley_between_clusters { least_size(objects) } else { 1 },
        })
    }

    /// The Monte Carlo test: how many reference clouds show as much evidence as the `split`.
    fn against_clouds(axes: &Matrix, split: &Split, seed: u64, cx: &Context) -> Result<Self> {
        let objects = axes.columns();
        if split.evidence >= OVERWHELMING_EVIDENCE {
            return Ok(Self { p: 1.0 / (CLOUDS + 1) as f64, objects, clouds: 0 });
        }

        let clouds = if objects > LARGE_SAMPLE { CLOUDS_IF_LARGE } else { CLOUDS };
        let task = Task::start(cx, "reference clouds", clouds as u64)?;
        let by_chance = parallel::map(cx, 1..=clouds as u64, |number| {
            let mut random = Random::stream(seed, FIRST_STREAM + number);
            let cloud = reference::uniform_cloud_like(axes, &mut random);
            let mut partition = Partition::whole(&cloud);
            while partition.count() < split.parts && partition.grow(&mut random) {}
            task.advance(1)?;
            Ok(evidence::of_valley(&partition, 1))
        })?;
        let as_clear = by_chance.iter().filter(|evidence| **evidence >= split.evidence).count();
        Ok(Self { p: (as_clear + 1) as f64 / (clouds + 1) as f64, objects, clouds })
    }
}

/// What is kept of a partition of the sample.
struct Split {
    parts: usize,
    silhouette: f64,
    evidence: f64,
    /// Whether it does more than cut off outliers, which has a fine silhouette but shows no valley.
    has_two_clusters: bool,
    /// Whether a valley remains when the outliers are left aside.
    has_valley_between_clusters: bool,
}

impl Split {
    /// The best split has the highest of these, compared in order.
    fn rank(&self) -> (bool, bool, f64) {
        (self.evidence >= STRONG_EVIDENCE, self.has_two_clusters, self.silhouette)
    }
}

/// Fewer of so many points than this are outliers, and no cluster.
fn least_size(points: usize) -> usize {
    (points / 8).clamp(2, 5)
}

/// The partition to test, unless the points are too few or all coincide.
fn best_split(axes: &Matrix, random: &mut Random) -> Option<Split> {
    let points = axes.columns();
    let least_size = least_size(points);
    let mut partition = Partition::whole(axes);
    let mut best: Option<Split> = None;
    while partition.count() < MOST_PARTS.min(points - 1) && partition.grow(random) {
        let clusters = partition.sizes.iter().filter(|size| **size >= least_size).count();
        let split = Split {
            parts: partition.count(),
            silhouette: partition.silhouette(),
            evidence: evidence::of_valley(&partition, 1),
            has_two_clusters: clusters >= 2,
            has_valley_between_clusters: evidence::of_valley(&partition, least_size)
                >= LEAST_EVIDENCE,
        };
        if best.as_ref().is_none_or(|best| split.rank() > best.rank()) {
            best = Some(split);
        }
    }
    best
}
