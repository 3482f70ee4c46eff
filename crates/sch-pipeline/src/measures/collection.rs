//! Objects of the type that a cost takes, and their medoids.
//!
//! The medoid of m members is the member x of least mean loss to all the members y. The loss is
//! the cost c(x, y), or else the divergence c(x, y) − ½c(x, x) − ½c(y, y).

use std::sync::Arc;

use sch_base::resources::budget::sharing;
use sch_base::resources::parallel::{self, blocks};
use sch_base::vectors::{add_scaled, total};
use sch_base::{Context, Cost, Quantity, Result};
use sch_combinatorial::Loss;
use sch_core::tabulate;

use crate::dataset::evenly;
use crate::dataset::{Objects, select};

/// The table of costs is made in square blocks of at most this side, which take 32 MB.
const BLOCK_SIDE: usize = 2000;
/// Losses that differ by less than this share are taken to differ by rounding alone.
const RELATIVE_ROUNDING: f64 = 1e-12;

/// Takes a cost's type of object out of what was read.
pub(super) type Extract<C> = fn(Objects) -> Result<Vec<<C as Cost>::Object>>;

/// A cost with the objects that it was fitted on.
pub(super) struct Collection<C: Cost> {
    pub cost: Arc<C>,
    pub objects: Vec<C::Object>,
    pub extract: Extract<C>,
    /// What a centre minimises.
    pub loss: Loss,
}

impl<C: Cost<Object: Clone + Sync>> Collection<C> {
    /// The position of the medoid of these members among all the objects, and its mean loss. At
    /// most `most_candidates` evenly spaced members are tried.
    pub fn medoid(
        &self,
        members: &[usize],
        most_candidates: usize,
        cx: &Context,
    ) -> Result<(usize, f64)> {
        let objects = select(&self.objects, members);
        let offsets = self.loss_offsets(&objects, cx)?;
        let total_offset: f64 = offsets.iter().sum();

        let candidates = evenly(members.len(), most_candidates);
        let subset = (candidates.len() < objects.len()).then(|| select(&objects, &candidates));
        let totals = self.total_costs(subset.as_deref(), &objects, cx)?;
        let losses = candidates.iter().zip(totals).map(|(&candidate, sum)| {
            (members[candidate], (sum - total_offset) / objects.len() as f64 - offsets[candidate])
        });
        Ok(losses.fold((members[0], f64::INFINITY), lesser))
    }

    /// The sum of the costs to all the objects, for each candidate or else for each of them.
    fn total_costs(
        &self,
        candidates: Option<&[C::Object]>,
        objects: &[C::Object],
        cx: &Context,
    ) -> Result<Vec<f64>> {
        let all_rows = candidates.unwrap_or(objects);
        let mut totals = vec![0.0; all_rows.len()];
        for rows in blocks(all_rows.len(), BLOCK_SIDE) {
            // Among themselves, a block right of the diagonal also stands for its mirror image.
            let skipped = if candidates.is_none() { rows.start / BLOCK_SIDE } else { 0 };
            for columns in blocks(objects.len(), BLOCK_SIDE).skip(skipped) {
                let [x, y] = [&all_rows[rows.clone()], &objects[columns.clone()]];
                let costs = tabulate(&self.cost, Quantity::Cost, x, y, cx)?;
                let has_mirror = candidates.is_none() && rows != columns;
                for (i, costs) in rows.clone().zip(costs.iter_rows()) {
                    totals[i] += total(costs);
                    if has_mirror {
                        add_scaled(&mut totals[columns.clone()], 1.0, costs);
                    }
                }
            }
        }
        Ok(totals)
    }

    /// What the loss subtracts from the cost for each object x: ½c(x, x) in a divergence, or else 0.
    fn loss_offsets(&self, objects: &[C::Object], cx: &Context) -> Result<Vec<f64>> {
        if !matches!(self.loss, Loss::Divergence) {
            return Ok(vec![0.0; objects.len()]);
        }
        let cost = &*self.cost;
        let scratch = |x| cost.prepare(x).map_or(0.0, |x| cost.scratch(&x, &x));
        let cx = &sharing(cx, 0.0, objects.iter().map(scratch).fold(0.0, f64::max));
        parallel::map(cx, objects, |x| Ok(0.5 * cost.between(x, x, cx)?))
    }
}

/// Of two objects with their losses, the one whose loss is less. Where only rounding tells them
/// apart it is the earlier, so that every machine picks the same.
pub(crate) fn lesser(earlier: (usize, f64), later: (usize, f64)) -> (usize, f64) {
    let (_, earlier_loss) = earlier;
    let (_, later_loss) = later;
    if later_loss + RELATIVE_ROUNDING * later_loss.abs() < earlier_loss { later } else { earlier }
}
