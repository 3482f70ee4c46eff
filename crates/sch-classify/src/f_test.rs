//! An `F` with its degrees of freedom and its `p`.

use statrs::function::beta::beta_reg;

/// A ratio of the variance between groups to that within them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FTest {
    f: f64,
    freedom: (usize, usize),
    permutation_p: f64,
}

impl FTest {
    pub(crate) fn new(
        (between, within): (f64, f64),
        freedom: (usize, usize),
        hits: usize,
        permutations: usize,
    ) -> Self {
        let f = (between / freedom.0 as f64) / (within / freedom.1 as f64);
        Self { f, freedom, permutation_p: (hits as f64 + 1.0) / (permutations as f64 + 1.0) }
    }

    /// The same test with a `p` of no less than this.
    pub(crate) fn at_least(self, p: f64) -> Self {
        Self { permutation_p: self.permutation_p.max(p), ..self }
    }

    /// `F`, which is infinite if nothing varies within the groups.
    pub fn f(&self) -> f64 {
        self.f
    }

    /// The degrees of freedom between the groups, and within them.
    pub fn freedom(&self) -> (usize, usize) {
        self.freedom
    }

    /// `(hits + 1)/(permutations + 1)`, where a hit is a permutation with at least this `F`.
    pub fn permutation_p(&self) -> f64 {
        self.permutation_p
    }

    /// The tail of the `F` distribution. That suits the dispersions, but PERMANOVA only on a line.
    pub fn parametric_p(&self) -> f64 {
        let (between, within) = (self.freedom.0 as f64, self.freedom.1 as f64);
        beta_reg(within / 2.0, between / 2.0, within / (within + between * self.f.max(0.0)))
    }
}
