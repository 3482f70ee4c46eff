//! A search that leaves out the pairs that a lower bound rules out.
//!
//! The columns are compared in the order of their bounds, in batches that fill the vector lanes. The
//! search of a row ends at the first bound above its cutoff, whose margin covers the bound's rounding.

use std::ops::Range;

use crate::messages::error::Result;
use crate::resources::context::Context;
use crate::source::search::{Effort, Found, Margin, Search, Shortlist, Wanted};
use crate::source::{Bounded, Cross};

/// The pairs that are compared at once. They fill the vector lanes of any instruction set.
const BATCH: usize = 32;
/// The rows that share one pass over the columns' objects.
const ROWS: usize = 8;

pub(super) struct Pruned<'a> {
    source: &'a dyn Bounded,
    wanted: Wanted,
    effort: Effort,
}

impl<'a> Pruned<'a> {
    /// The search, if the source has bounds, and enough columns for them to rule some out.
    pub fn of(source: &'a dyn Cross, wanted: Wanted) -> Option<Box<dyn Search + 'a>> {
        let columns = source.shape().1;
        let effort = Effort {
            rows: ROWS,
            band: ROWS.min(source.shape().0 / ROWS).max(1),
            work_per_row: columns as f64 * source.work_per_entry(),
            // The bounds of the rows, and for one row a shortlist and two lists of columns.
            workspace: ((ROWS + 3) * columns) as f64,
        };
        let source = source.bounded().filter(|_| columns > 2 * wanted.count.max(BATCH))?;
        Some(Box::new(Self { source, wanted, effort }))
    }

    fn compare_by_bounds(
        &self,
        row: usize,
        bounds: &[f64],
        shortlist: &mut Shortlist,
        cx: &Context,
    ) -> Result<()> {
        // Computes some distances, and returns the new cutoff.
        let mut compare = |columns: &[usize]| -> Result<f64> {
            for (&column, squared) in columns.iter().zip(self.source.entries(row, columns, cx)?) {
                shortlist.offer(column, squared);
            }
            Ok(shortlist.tighten())
        };
        let by_bound = |a: &usize, b: &usize| bounds[*a].total_cmp(&bounds[*b]);
        let mut order = Vec::from_iter(0..bounds.len());
        let first = self.wanted.count.next_multiple_of(BATCH);
        order.select_nth_unstable_by(first - 1, by_bound);
        let mut cutoff = compare(&order[..first])?;
        let mut rest =
            Vec::from_iter(order[first..].iter().copied().filter(|&j| bounds[j] <= cutoff));
        rest.sort_unstable_by(by_bound);
        for batch in rest.chunks(BATCH) {
            if bounds[batch[0]] > cutoff {
                break;
            }
            cutoff = compare(batch)?;
        }
        Ok(())
    }
}

impl Search for Pruned<'_> {
    fn effort(&self) -> Effort {
        self.effort
    }

    fn find(&self, rows: Range<usize>, found: &mut Found<'_>, cx: &Context) -> Result<()> {
        let bounds = self.source.lower_bounds(rows.clone())?;
        let mut shortlist = Shortlist::new(self.wanted, Margin::LEAST);
        for (row, bounds) in rows.zip(bounds.iter_rows()) {
            cx.checkpoint()?;
            shortlist.clear();
            self.compare_by_bounds(row, bounds, &mut shortlist, cx)?;
            // Whole rows tell which entries were not finite.
            found(row, Some(shortlist.finish()).filter(|list| list.len() >= self.wanted.count))?;
        }
        Ok(())
    }
}
