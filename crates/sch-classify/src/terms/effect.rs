//! A term as directions among the objects, and what its shuffles are compared with.

use sch_base::Matrix;

/// A shuffle that does as well as the design itself to within this share of the total is a tie.
const TIE: f64 = 1e-11;

/// One hypothesis.
pub(super) struct Effect<'a> {
    /// Orthonormal rows that span the model without the term: the intercept, and what it is tested after.
    pub reduced: &'a Matrix,
    /// Orthonormal rows that span what the term adds to those.
    pub directions: &'a Matrix,
    /// The sums of squares of the term, of the residuals that it is compared with, and in all.
    pub squares: f64,
    pub residual: f64,
    pub total: f64,
}

/// What the shuffles of an [`Effect`] gave.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    pub hits: usize,
    /// The sum, over the shuffles, of the term's share in its own and the residual sum of squares.
    pub shares: f64,
}

impl Effect<'_> {
    /// Counts a shuffle that has these sums of squares, each scaled to the effect's degrees of freedom.
    pub fn count(&self, tally: &mut Tally, squares: f64, residual: f64) {
        let (both, own) = (squares + residual, self.squares + self.residual);
        let slack = TIE * self.total * (both.abs() + own.abs());
        tally.hits += usize::from(squares * own - self.squares * both >= -slack);
        tally.shares += if both > 0.0 { squares / both } else { 0.0 };
    }
}
