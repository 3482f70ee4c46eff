//! The objects on which starts and numbers of clusters are tried, and reading a source by rows.

use sch_base::random::Random;
use sch_base::resources::budget::{reserve, room};
use sch_base::resources::parallel::blocks;
use sch_base::tiles::evaluate::{listed_rows, reduce_rows, symmetric};
use sch_base::{Context, Cross, Guarantee, Matrix, Pairwise, Result, Tile};
use sch_core::{PointSpace, VectorMeasure};

use crate::ties::{TIE, first_least, is_clearly_less};

/// Up to this many objects, the sample is all of them.
const MOST_SAMPLED: usize = 4000;
/// With a small memory budget, the sample shrinks as far as this.
const FEWEST_SAMPLED: usize = 200;
/// Beyond this many features, a row of distances is less to read than the centroids.
const MOST_FEATURES: usize = 100;

/// Calls `visit` with the position in `objects` and the squared distances of each of them.
pub(crate) fn for_rows(
    source: &dyn Pairwise,
    objects: &[usize],
    cx: &Context,
    visit: &mut dyn FnMut(usize, &[f64]),
) -> Result<()> {
    let entries = (room(cx) / 8.0).min(2e6) as usize;
    for part in blocks(objects.len(), (entries / source.objects()).max(1)) {
        cx.checkpoint()?;
        match source.stored() {
            Some(all) => part.for_each(|k| visit(k, all.row(objects[k]))),
            None => {
                let strip = listed_rows(source, &objects[part.clone()], cx)?;
                part.zip(strip.iter_rows()).for_each(|(k, row)| visit(k, row));
            }
        }
    }
    Ok(())
}

/// Objects that are each the farthest from those before it. They are fewer than `most` only if every
/// object coincides with one of them.
pub(crate) fn far_apart(source: &dyn Pairwise, most: usize, cx: &Context) -> Result<Vec<usize>> {
    let (mut chosen, mut gaps) = (vec![0], vec![f64::INFINITY; source.objects()]);
    while chosen.len() < most {
        for_rows(source, &chosen[chosen.len() - 1..], cx, &mut |_, row| {
            gaps.iter_mut().zip(row).for_each(|(gap, own)| *gap = gap.min(*own));
        })?;
        let widest = gaps.iter().copied().fold(0.0, f64::max);
        if widest == 0.0 {
            break;
        }
        chosen.extend(gaps.iter().position(|gap| *gap >= widest * (1.0 - TIE)));
    }
    Ok(chosen)
}

/// The size of a sample whose matrices fit in the memory budget.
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
        out.iter_mut().zip(picked).for_each(|(entry, value)| *entry = value);
        Ok(())
    })
}

pub(crate) struct Sample {
    /// Their positions in the whole source, in order.
    pub objects: Vec<usize>,
    squared: Matrix,
    /// The roots of the squared distances.
    pub distances: Matrix,
    points: Option<Matrix>,
}

impl Sample {
    /// Random objects, and these. That keeps outliers in it, and enough objects that differ.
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
        let points = points_among(source, &objects);
        let squared = squared_among(source, &objects, cx)?;
        let distances =
            Matrix::from_vec(m, m, squared.as_slice().iter().map(|own| own.sqrt()).collect())?;
        Ok(Self {
            objects,
            squared,
            distances,
            points: points.filter(|own| own.columns() <= MOST_FEATURES),
        })
    }

    /// The memory that it takes, in numbers.
    pub fn size(&self) -> f64 {
        2.0 * self.squared.as_slice().len() as f64
    }

    /// Greedy k-means++ (Arthur and Vassilvitskii): each seed is the best of a few objects, drawn in
    /// proportion to their squared distances to the seeds so far. Also returns each object's seed.
    pub fn seeds(&self, count: usize, random: &mut Random) -> (Vec<usize>, Vec<usize>) {
        let n = self.objects.len();
        let mut seeds = vec![random.index(n)];
        let (mut gaps, mut clusters) = (self.squared.row(seeds[0]).to_vec(), vec![0; n]);
        while seeds.len() < count {
            let total: f64 = gaps.iter().sum();
            let mut draw = || {
                let mut left = total * random.uniform();
                let drawn = gaps.iter().position(|gap| {
                    left -= gap;
                    left < 0.0
                });
                drawn.or_else(|| (0..n).find(|i| !seeds.contains(i))).unwrap_or(0)
            };
            let drawn = Vec::from_iter((0..2 + count.ilog2()).map(|_| draw()));
            let total_with = |&candidate: &usize| {
                self.squared.row(candidate).iter().zip(&gaps).map(|(a, b)| a.min(*b)).sum()
            };
            let seed = drawn[first_least(&Vec::from_iter(drawn.iter().map(total_with)))];
            for (i, &distance) in self.squared.row(seed).iter().enumerate() {
                if is_clearly_less(distance, gaps[i]) || i == seed {
                    gaps[i] = distance;
                    clusters[i] = seeds.len();
                }
            }
            seeds.push(seed);
        }
        (seeds, clusters)
    }
}

impl Cross for Sample {
    fn shape(&self) -> (usize, usize) {
        self.squared.shape()
    }

    fn fill(&self, tile: &mut Tile<'_>, _: &Context) -> Result<()> {
        let columns = tile.columns();
        tile.rows_mut().for_each(|(i, entries)| {
            entries.copy_from_slice(&self.squared.row(i)[columns.clone()])
        });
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
