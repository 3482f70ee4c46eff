//! Objects of the type that a cost takes, and their medoids.
//!
//! The medoid of m members is the member x of least mean loss to all the members y. The loss is
//! the cost c(x, y), or else the divergence c(x, y) − ½c(x, x) − ½c(y, y).

use std::sync::Arc;

use sch_base::resources::budget::sharing;
use sch_base::resources::parallel;
use sch_base::{Context, Cost, Quantity, Result};
use sch_combinatorial::Loss;
use sch_core::tabulate;

use crate::dataset::evenly;
use crate::dataset::{Objects, select};

/// The table of costs is made in chunks of at most so many entries, which take 32 MB.
const MOST_ENTRIES_AT_ONCE: usize = 2000 * 2000;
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
        let chunk_size = (MOST_ENTRIES_AT_ONCE / objects.len()).max(1);
        let mut best = (members[0], f64::INFINITY);
        for chunk in candidates.chunks(chunk_size) {
            let subset = (chunk.len() < objects.len()).then(|| select(&objects, chunk));
            let rows = subset.as_ref().unwrap_or(&objects);
            let costs = tabulate(&self.cost, Quantity::Cost, rows, &objects, cx)?;
            for (&candidate, row) in chunk.iter().zip(costs.iter_rows()) {
                let total_cost: f64 = row.iter().sum();
                let loss = (total_cost - total_offset) / objects.len() as f64 - offsets[candidate];
                best = lesser(best, (members[candidate], loss));
            }
        }
        Ok(best)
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
