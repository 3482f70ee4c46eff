//! A search that computes every entry, and looks through each tile while it is still in the cache.

use std::ops::Range;

use super::evaluate::fill;
use super::shape::{CHEAP_ENTRY, TILE_COLUMNS, TILE_ROWS, WORK_BETWEEN_REPORTS, band_rows};
use crate::messages::error::Result;
use crate::resources::budget::room;
use crate::resources::context::Context;
use crate::resources::parallel::blocks;
use crate::simd::Isa;
use crate::source::search::{Effort, Found, Margin, Search, Shortlist, Wanted};
use crate::source::{Cross, Tile, Tiling};

/// A row with more ties than this is given up, which bounds the memory of the shortlists.
const MOST_TIES: usize = 1024;

/// Its order is that of a list of rows.
pub(super) struct Scan<'a> {
    source: &'a dyn Cross,
    rows: &'a [usize],
    wanted: Wanted,
}

impl<'a> Scan<'a> {
    /// The search, if the source suits tiles of full size, and there is room for them.
    pub fn of(
        source: &'a dyn Cross,
        rows: &'a [usize],
        wanted: Wanted,
        cx: &Context,
    ) -> Option<Self> {
        let suits = match source.tiling() {
            Tiling::Blocks | Tiling::LargeBlocks => !rows.is_empty(),
            Tiling::Any => source.work_per_entry() < CHEAP_ENTRY && rows.len() >= TILE_ROWS,
            _ => false,
        };
        let scan = Self { source, rows, wanted };
        (suits && scan.effort().workspace <= room(cx)).then_some(scan)
    }

    fn longest_list(&self) -> usize {
        (2 * self.wanted.count + MOST_TIES).min(self.source.shape().1)
    }
}

impl Search for Scan<'_> {
    fn effort(&self) -> Effort {
        let each_row = TILE_COLUMNS as f64 + Shortlist::size(self.longest_list());
        Effort {
            rows: TILE_ROWS,
            band: band_rows(),
            work_per_row: self.source.shape().1 as f64 * (self.source.work_per_entry() + 1.0),
            workspace: TILE_ROWS as f64 * each_row,
        }
    }

    fn find(&self, places: Range<usize>, found: &mut Found<'_>, cx: &Context) -> Result<()> {
        let rows = &self.rows[places];
        let width = self.source.shape().1;
        let longest = self.longest_list();
        let work_of_tile = (rows.len() * TILE_COLUMNS) as f64 * self.source.work_per_entry();
        let tiles_between_reports = (WORK_BETWEEN_REPORTS / work_of_tile).max(1.0) as usize;
        let mut shortlists =
            Vec::from_iter(rows.iter().map(|_| Shortlist::new(self.wanted, Margin::LEAST)));
        let mut values = vec![0.0; rows.len() * TILE_COLUMNS.min(width)];
        for (done, columns) in (1..).zip(blocks(width, TILE_COLUMNS)) {
            let values = &mut values[..rows.len() * columns.len()];
            fill(self.source, &mut Tile::new(rows, columns.clone(), values)?, cx)?;
            Isa::detect().apart(
                #[inline(always)]
                || {
                    for (list, run) in shortlists.iter_mut().zip(values.chunks(columns.len())) {
                        if list.held() <= longest {
                            list.offer_run(columns.start, run);
                        }
                    }
                },
            );
            if done % tiles_between_reports == 0 {
                cx.checkpoint()?;
            }
        }
        for (&row, list) in rows.iter().zip(&mut shortlists) {
            found(row, (list.held() <= longest).then(|| list.finish()))?;
        }
        Ok(())
    }
}
