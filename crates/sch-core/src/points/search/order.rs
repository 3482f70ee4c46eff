//! The order of points in a k-d tree (Friedman, Bentley and Finkel 1977).
//!
//! The points are split along the feature in which they spread most, and each part again, down to single
//! leaves. The first part always gets a power of two of full leaves. So any aligned run of 2^j leaves is a
//! cell of the tree, and no nodes have to be kept.
//!
//! The tree takes its boxes from the points afterwards. So a split need not be exact, and is made on keys of
//! single precision.

use sch_base::resources::parallel;
use sch_base::{Context, Matrix, Result};

/// The points from which the spread of a part is estimated.
const SAMPLE: usize = 12;
/// Parts are split in step until there are so many for each thread.
const PARTS_PER_THREAD: usize = 8;
/// Fewer points than this are ordered sooner than another thread wakes.
const FEWEST_TO_SHARE: usize = 4096;

/// A point's key in the high half, and its row in the low half.
type Keyed = u64;

/// The rows in the order of a tree with leaves of this size. They must be fewer than 2³².
pub(super) fn in_tree_order(points: &Matrix, leaf: usize, cx: &Context) -> Result<Vec<u32>> {
    let mut all = Vec::from_iter(0..points.rows() as Keyed);
    let largest = (all.len() / (PARTS_PER_THREAD * cx.threads())).max(FEWEST_TO_SHARE);
    let (mut large, mut small): (Vec<_>, Vec<_>) =
        [all.as_mut_slice()].into_iter().partition(|part| part.len() > largest);
    while !large.is_empty() {
        let halves = parallel::map(cx, large, |part| Ok(Splitter::new(points, leaf).split(part)))?;
        let (still_large, now_small): (_, Vec<_>) =
            halves.into_iter().flatten().partition(|part| part.len() > largest);
        large = still_large;
        small.extend(now_small);
    }
    parallel::for_each(cx, small, |part| {
        Splitter::new(points, leaf).order(part);
        Ok(())
    })?;
    Ok(all.iter().map(|keyed| *keyed as u32).collect())
}

struct Splitter<'a> {
    points: &'a Matrix,
    leaf: usize,
    /// The least and the greatest value of each feature.
    extents: Vec<[f64; 2]>,
    row: Vec<f64>,
}

impl<'a> Splitter<'a> {
    fn new(points: &'a Matrix, leaf: usize) -> Self {
        Self { points, leaf, extents: vec![[0.0; 2]; points.columns()], row: Vec::new() }
    }

    fn order(&mut self, part: &mut [Keyed]) {
        if part.len() > self.leaf {
            self.split(part).into_iter().for_each(|half| self.order(half));
        }
    }

    /// Splits a part of more than one leaf.
    fn split<'p>(&mut self, part: &'p mut [Keyed]) -> [&'p mut [Keyed]; 2] {
        let sampled = self.widest_feature(part, part.len().div_ceil(SAMPLE));
        let (feature, spread) =
            if sampled.1 > 0.0 { sampled } else { self.widest_feature(part, 1) };
        let numbers = self.points.numbers();
        let value =
            |keyed: Keyed| numbers.get(keyed as u32 as usize * self.points.columns() + feature);
        // Counting from one of the points keeps the digits of a part that is far from 0.
        let origin = value(part[part.len() / 2]);
        let scale = if spread > 0.0 { spread.recip() } else { 1.0 };
        for keyed in part.iter_mut() {
            let key = in_order_of_value(((value(*keyed) - origin) * scale) as f32);
            *keyed = Keyed::from(key) << 32 | Keyed::from(*keyed as u32);
        }
        let middle = part.len().div_ceil(self.leaf).next_power_of_two() / 2 * self.leaf;
        part.select_nth_unstable(middle);
        part.split_at_mut(middle).into()
    }

    /// The feature with the widest range among every `step`-th point, and that range.
    fn widest_feature(&mut self, part: &[Keyed], step: usize) -> (usize, f64) {
        self.extents.fill([f64::INFINITY, f64::NEG_INFINITY]);
        for keyed in part.iter().step_by(step) {
            let row = self.points.numbers_of_row(*keyed as u32 as usize).read(&mut self.row);
            for ([least, greatest], x) in self.extents.iter_mut().zip(row) {
                *least = if x < least { *x } else { *least };
                *greatest = if x > greatest { *x } else { *greatest };
            }
        }
        let ranges = self.extents.iter().map(|[least, greatest]| greatest - least).enumerate();
        ranges.fold((0, 0.0), |widest, range| if range.1 > widest.1 { range } else { widest })
    }
}

/// Bits that compare as the numbers do.
fn in_order_of_value(value: f32) -> u32 {
    let bits = value.to_bits();
    bits ^ ((bits as i32 >> 31) as u32 | 1 << 31)
}
