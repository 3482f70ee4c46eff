//! Generalised UniFrac (Chen and others 2012): `Σ b(p + q)^α·|p − q|/(p + q)` over `Σ b(p + q)^α`.
//!
//! A branch of length `b` has the weights `x = bp` and `y = bq`, so its factor is `b^(1 − α)(x + y)^α`. A row is
//! written out in full, and each column then visits only its own branches.

use sch_base::{Context, Result, Tile};

use super::branches::Branches;
use super::samples::{BranchWeights, CHUNK, Samples};
use sch_base::resources::parallel::blocks;

/// The operations for a branch of a pair, if the power is a square root and if not.
const BRANCH_WORK: [f64; 2] = [16.0, 120.0];

#[derive(Debug)]
pub(super) struct Generalised {
    alpha: f64,
    /// `b^(1 − α)` of each branch.
    factors: Vec<f64>,
}

/// A row's weight on a branch, and the factor that the branch has if no other sample reaches it.
#[derive(Clone, Copy, Default)]
struct Cell {
    weight: f64,
    alone: f64,
}

impl Generalised {
    pub fn new(alpha: f64, tree: &Branches) -> Self {
        Self {
            alpha,
            factors: tree.lengths.iter().map(|length| length.powf(1.0 - alpha)).collect(),
        }
    }

    pub fn work_per_branch(&self) -> f64 {
        BRANCH_WORK[usize::from(self.alpha != 0.5)]
    }

    pub fn fill(
        &self,
        [rows, columns]: [&Samples; 2],
        tree: &Branches,
        tile: &mut Tile<'_>,
        cx: &Context,
    ) -> Result<()> {
        let all_columns = tile.columns();
        let mut cells = vec![Cell::default(); self.factors.len()];
        for chunk in blocks(all_columns.len(), CHUNK) {
            let of_column =
                |j: usize| reached(&columns.branch_weights(all_columns.start + j, tree));
            let others = Vec::from_iter(chunk.clone().map(of_column));
            for (i, entries) in tile.rows_mut() {
                cx.checkpoint()?;
                let own = reached(&rows.branch_weights(i, tree));
                let mut total = 0.0;
                for &(branch, weight) in &own {
                    let alone = self.factors[branch] * self.power(weight);
                    cells[branch] = Cell { weight, alone };
                    total += alone;
                }
                for (entry, other) in entries[chunk.clone()].iter_mut().zip(&others) {
                    *entry = self.distance(&cells, total, other).powi(2);
                }
                for &(branch, _) in &own {
                    cells[branch] = Cell::default();
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn power(&self, weight: f64) -> f64 {
        if self.alpha == 0.5 { weight.sqrt() } else { weight.powf(self.alpha) }
    }

    /// `total` is the sum of the row's own factors. For equal samples `shared` is the same sum, so they are at 0.
    fn distance(&self, cells: &[Cell], total: f64, other: &[(usize, f64)]) -> f64 {
        let mut apart = 0.0;
        let mut all = 0.0;
        let mut shared = 0.0;
        for &(branch, y) in other {
            let Cell { weight: x, alone } = cells[branch];
            let factor = self.factors[branch] * self.power(x + y);
            apart += factor * ((x - y).abs() / (x + y));
            all += factor;
            shared += alone;
        }
        let only_in_row = (total - shared).max(0.0);
        if all + only_in_row > 0.0 { (apart + only_in_row) / (all + only_in_row) } else { 0.0 }
    }
}

/// The branches on which a sample has weight, each with that.
fn reached(sample: &BranchWeights) -> Vec<(usize, f64)> {
    sample.by_branch().filter(|(_, weight)| *weight > 0.0).collect()
}
