//! The part of a table that a dynamic program visits.

use std::ops::Range;

/// The cells `(i, j)` of a table with `−below ≤ j − i ≤ above`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Corridor {
    pub lengths: (usize, usize),
    pub below: usize,
    pub above: usize,
}

impl Corridor {
    pub fn whole(rows: usize, columns: usize) -> Self {
        Self { lengths: (rows, columns), below: usize::MAX, above: usize::MAX }
    }

    /// The first of the corridors, with each side as `pick` chooses among all.
    pub fn merged(corridors: &[Self], pick: impl Fn(usize, usize) -> usize) -> Self {
        corridors.iter().fold(corridors[0], |all, corridor| Self {
            below: pick(all.below, corridor.below),
            above: pick(all.above, corridor.above),
            ..all
        })
    }

    /// The most cells in a row.
    pub fn width(self) -> usize {
        self.below.saturating_add(self.above).saturating_add(1).min(self.lengths.1)
    }

    pub fn cells(self) -> f64 {
        self.lengths.0 as f64 * self.width() as f64
    }

    pub fn holds_last_cell(self) -> bool {
        let (n, m) = self.lengths;
        n <= m.saturating_add(self.below) && m <= n.saturating_add(self.above)
    }

    #[inline(always)]
    pub fn columns(self, row: usize) -> Range<usize> {
        let m = self.lengths.1;
        m.min(row.saturating_sub(self.below))..m.min((row + 1).saturating_add(self.above))
    }
}
