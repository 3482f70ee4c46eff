//! The sample of the objects on which restarts and numbers of clusters are tried, and the seeds of a restart.
//!
//! Seeds come from greedy k-means++ (Arthur and Vassilvitskii 2007): each is the best of a few objects, which are
//! drawn in proportion to their squared distances to the nearest seed so far.

use sch_base::random::Random;
use sch_base::resources::budget::{reserve, room};
use sch_base::tiles::evaluate::{reduce_rows, symmetric};
use sch_base::{Context, Cross, Guarantee, Matrix, Pairwise, Result, Tile};
use sch_core::{PointSpace, VectorMeasure};

use crate::rows::for_rows;
use crate::ties::{TIE, first_least, is_clearly_less};

/// Up to this many objects, the sample is all of them.
const MOST_SAMPLED: usize = 4000;
/// With a small memory budget, the sample shrinks as far as this.
const FEWEST_SAMPLED: usize = 200;
/// Beyond this many features, a row of distances is less to read than the centroids.
const MOST_FEATURES: usize = 100;

/// A position that is drawn in proportion to its weight, unless the weights, which sum to `total`, are all 0.
pub(crate) fn draw_weighted(weights: &[f64], total: f64, random: &mut Random) -> Option<usize> {
    let mut left = total * random.uniform();
    for (position, weight) in weights.iter().enumerate() {
        left -= weight;
        if left < 0.0 {
            return Some(position);
        }
    }
    None
}

/// Farthest-first traversal: objects that are each the farthest from those before it. They are fewer than `most`
/// only if every object coincides with one of them.
pub(crate) fn far_apart(source: &dyn Pairwise, most: usize, cx: &Context) -> Result<Vec<usize>> {
    let mut chosen = vec![0];
    let mut to_chosen = vec![f64::INFINITY; source.objects()];
    while chosen.len() < most {
        let latest = chosen[chosen.len() - 1];
        for_rows(source, &[latest], cx, |_, row| {
            for (least, to_latest) in to_chosen.iter_mut().zip(row) {
                *least = least.min(*to_latest);
            }
        })?;
        let farthest = to_chosen.iter().copied().fold(0.0, f64::max);
        if farthest == 0.0 {
            break;
        }
        chosen.extend(to_chosen.iter().position(|squared| *squared >= farthest * (1.0 - TIE)));
    }
    Ok(chosen)
}

/// The size of a sample of which four matrices fit in the memory budget.
pub(crate) fn size_within_memory(most: usize, cx: &Context) -> usize {
    ((room(cx) / 4.0).sqrt() as usize).clamp(FEWEST_SAMPLED, most)
}

/// The coordinates of some objects, if the source has any.
pub(crate) fn points_among(source: &dyn Pairwise, objects: &[usize]) -> Option<Matrix> {
    let all = source.coordinates()?;
    Some(Matrix::from_fn(objects.len(), all.columns(), |i, k| all[(objects[i], k)]))
}

/// The squared distances among some objects, which are in increasing order.
pub(crate) fn squared_among(
    source: &dyn Pairwise,
    objects: &[usize],
    cx: &Context,
) -> Result<Matrix> {
    if objects.len() == source.objects() {
        return symmetric(source, cx);
    }
    if let Some(points) = points_among(source, objects) {
        return symmetric(&PointSpace::new(points, &VectorMeasure::Euclidean, cx)?, cx);
    }
    reduce_rows(source, objects, objects.len(), cx, |_, strip, out| {
        let picked = strip.iter_rows().flat_map(|row| objects.iter().map(|&j| row[j]));
        for (entry, value) in out.iter_mut().zip(picked) {
            *entry = value;
        }
        Ok(())
    })
}

/// Some of a source's objects, with their distances in memory.
pub(crate) struct Sample {
    /// Their positions in the whole source, in order.
    pub objects: Vec<usize>,
    squared: Matrix,
    /// The roots of the squared distances.
    pub distances: Matrix,
    points: Option<Matrix>,
}

impl Sample {
    /// Random objects, and the `included` ones, which keep outliers in it, and enough objects that differ.
    pub fn new(source: &dyn Pairwise, included: &[usize], seed: u64, cx: &Context) -> Result<Self> {
        let size = size_within_memory(MOST_SAMPLED, cx);
        let mut objects = Random::new(seed).sample(source.objects(), size);
        objects.extend(included);
        objects.sort_unstable();
        objects.dedup();
        let m = objects.len();
        reserve(
            cx,
            2.0 * (m * m) as f64,
            format_args!("trying the clusters on {m} of the objects"),
            "",
        )?;
        let points =
            points_among(source, &objects).filter(|points| points.columns() <= MOST_FEATURES);
        let squared = squared_among(source, &objects, cx)?;
        let roots = squared.as_slice().iter().map(|entry| entry.sqrt()).collect();
        let distances = Matrix::from_vec(m, m, roots)?;
        Ok(Self { objects, squared, distances, points })
    }

    /// The memory that it takes, in numbers.
    pub fn size(&self) -> f64 {
        2.0 * self.squared.as_slice().len() as f64
    }

    /// The seeds of `count` clusters, and the cluster of each object.
    pub fn seeds(&self, count: usize, random: &mut Random) -> (Vec<usize>, Vec<usize>) {
        let n = self.objects.len();
        let mut seeds = vec![random.index(n)];
        let mut to_seeds = self.squared.row(seeds[0]).to_vec();
        let mut clusters = vec![0; n];
        let draws = 2 + count.ilog2();
        while seeds.len() < count {
            let seed = self.next_seed(&seeds, &to_seeds, draws, random);
            for (object, &to_new) in self.squared.row(seed).iter().enumerate() {
                if is_clearly_less(to_new, to_seeds[object]) || object == seed {
                    to_seeds[object] = to_new;
                    clusters[object] = seeds.len();
                }
            }
            seeds.push(seed);
        }
        (seeds, clusters)
    }

    /// Of so many `draws`, the one that most lowers the sum of the squared distances `to_seeds`.
    fn next_seed(
        &self,
        seeds: &[usize],
        to_seeds: &[f64],
        draws: u32,
        random: &mut Random,
    ) -> usize {
        let total: f64 = to_seeds.iter().sum();
        let first_unused = || (0..to_seeds.len()).find(|object| !seeds.contains(object));
        let mut candidates = Vec::new();
        let mut new_totals = Vec::new();
        for _ in 0..draws {
            let candidate =
                draw_weighted(to_seeds, total, random).or_else(first_unused).unwrap_or(0);
            let pairs = self.squared.row(candidate).iter().zip(to_seeds);
            new_totals.push(pairs.map(|(new, old)| new.min(*old)).sum());
            candidates.push(candidate);
        }
        candidates[first_least(&new_totals)]
    }
}

impl Cross for Sample {
    fn shape(&self) -> (usize, usize) {
        self.squared.shape()
    }

    fn fill(&self, tile: &mut Tile<'_>, _: &Context) -> Result<()> {
        let columns = tile.columns();
        for (row, entries) in tile.rows_mut() {
            entries.copy_from_slice(&self.squared.row(row)[columns.clone()]);
        }
        Ok(())
    }
}

impl Pairwise for Sample {
    fn guarantee(&self) -> Guarantee {
        Guarantee::Unknown
    }

    fn stored(&self) -> Option<&Matrix> {
        Some(&self.squared)
    }

    fn coordinates(&self) -> Option<&Matrix> {
        self.points.as_ref()
    }
}
