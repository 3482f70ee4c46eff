//! The table of costs, and the search in it for the least reduced cost.

use sch_base::Matrix;
use sch_base::simd::{Aligned, Simd};

/// The costs between the bins in use, row-major, with each row padded to whole registers by infinity.
pub(super) struct Costs {
    cells: Aligned,
    rows: usize,
    columns: usize,
    width: usize,
}

/// An arc that may enter the tree.
pub(super) struct Candidate {
    pub row: usize,
    pub column: usize,
    pub reduced_cost: f64,
}

impl Costs {
    pub fn new(lanes: usize, ground: &Matrix, rows: &[usize], columns: &[usize]) -> Self {
        let width = columns.len().next_multiple_of(lanes);
        let mut cells = Aligned::zeros(rows.len() * width);
        for (cells, &row) in cells.chunks_exact_mut(width).zip(rows) {
            cells[width - lanes..].fill(f64::INFINITY);
            let ground = ground.row(row);
            for (cell, &column) in cells.iter_mut().zip(columns) {
                *cell = ground[column];
            }
        }
        Self { cells, rows: rows.len(), columns: columns.len(), width }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The rows and columns together.
    pub fn nodes(&self) -> usize {
        self.rows + self.columns
    }

    /// The length of a row with its padding.
    pub fn width(&self) -> usize {
        self.width
    }

    pub fn at(&self, row: usize, column: usize) -> f64 {
        self.cells[row * self.width + column]
    }

    /// How far the potential of a node is above that of its parent in a tree.
    pub fn rise(&self, node: usize, parent: usize) -> f64 {
        let cost = self.at(node.min(parent), node.max(parent) - self.rows);
        std::hint::select_unpredictable(node < parent, cost, -cost)
    }

    /// The arc of least `cost + of_columns[column] − of_rows[row − first]`, from the row `first` on.
    #[inline(always)]
    pub fn least_reduced<S: Simd>(
        &self,
        simd: S,
        first: usize,
        of_rows: &[f64],
        of_columns: &[f64],
    ) -> Candidate {
        // A place has the row in its upper 32 bits, and the register's first column in the lower.
        let step = simd.splat(f64::from_bits(S::LANES as u64));
        let mut least = simd.splat(f64::INFINITY);
        let mut places = simd.splat(0.0);
        let mut cells = &self.cells[first * self.width..];
        let of_columns = &of_columns[..self.width];
        for (row, &of_row) in (first..).zip(of_rows) {
            let costs;
            (costs, cells) = cells.split_at(self.width);
            let mut place = simd.splat(f64::from_bits((row as u64) << 32));
            let of_columns = of_columns.chunks_exact(S::LANES);
            for (costs, of_columns) in costs.chunks_exact(S::LANES).zip(of_columns) {
                let reduced = simd.load(costs) + simd.load(of_columns) - of_row;
                places = reduced.lt(least).select(place, places);
                least = reduced.min(least);
                place = place.add_bits(step);
            }
        }
        let mut reduced_cost = f64::INFINITY;
        for &value in least.view::<f64>() {
            reduced_cost = if value < reduced_cost { value } else { reduced_cost };
        }
        let lane = least.equals(simd.splat(reduced_cost)).bits().trailing_zeros() as usize;
        let place = places.view::<u64>()[lane];
        Candidate {
            row: (place >> 32) as usize,
            column: place as u32 as usize + lane,
            reduced_cost,
        }
    }
}
