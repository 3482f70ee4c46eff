//! What the shuffles of a term are compared with, and what they gave.

/// A shuffle that does as well as the design itself to within this share of the total is a tie.
const TIE: f64 = 1e-11;

/// The sums of squares of a term and of the residuals, whose ratio a test compares.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Squares {
    pub term: f64,
    pub residual: f64,
}

/// What some shuffles gave.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    pub hits: usize,
    /// The sum, over the shuffles, of the term's share in its own and the residual sum of squares.
    pub shares: f64,
}

impl Tally {
    pub fn count(&mut self, shuffled: Squares, observed: Squares, total: f64) {
        let [both, own] = [shuffled, observed].map(|squares| squares.term + squares.residual);
        let slack = TIE * total * (both.abs() + own.abs());
        self.hits += usize::from(shuffled.term * own - observed.term * both >= -slack);
        self.shares += if both > 0.0 { shuffled.term / both } else { 0.0 };
    }
}
