//! Time series, as matrices with a row for each time and a column for each channel.

mod dtw;
mod gak;

pub use dtw::Dtw;
pub use gak::Gak;
use sch_core::{Matrix, Result, invalid_data};

use crate::checks;
use crate::semiring::Semiring;

fn prepare(series: &Matrix) -> Result<Matrix> {
    if series.as_slice().is_empty() {
        return Err(invalid_data!("the series is empty; remove it"));
    }
    checks::points(series)
}

/// The cells `(i, j)` of two series with `−below ≤ j − i ≤ above`.
#[derive(Clone, Copy)]
struct Corridor {
    lengths: (usize, usize),
    below: usize,
    above: usize,
}

impl Corridor {
    fn cells(self) -> f64 {
        self.lengths.0 as f64
            * (self.below as f64 + self.above as f64 + 1.0).min(self.lengths.1 as f64)
    }

    /// Sums over the paths from the first cell to the last, in memory for one row.
    fn warp<S: Semiring>(self, s: &S, cost: impl Fn(usize, usize) -> f64) -> S::Weight {
        let (n, m) = self.lengths;
        if n > m.saturating_add(self.below) {
            return S::NONE;
        }
        let mut row = vec![S::NONE; m + 1];
        row[0] = S::FREE;
        for i in 0..n {
            let (first, end) =
                (i.saturating_sub(self.below), m.min((i + 1).saturating_add(self.above)));
            let (mut diagonal, mut left) = (std::mem::replace(&mut row[first], S::NONE), S::NONE);
            for (j, cell) in (first..end).zip(&mut row[first + 1..]) {
                left = s.pair(s.either(s.either(diagonal, *cell), left), cost(i, j), (i, j));
                diagonal = std::mem::replace(cell, left);
            }
        }
        row[m]
    }
}
