//! An `F` with its degrees of freedom and its `p`.

use statrs::function::beta::beta_reg;

use crate::sampling::Significance;

/// A ratio of the variance between groups to that within them, and its test.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FTest {
    pub(crate) f: f64,
    pub(crate) freedom: (usize, usize),
    pub(crate) parametric_p: f64,
    pub(crate) significance: Significance,
}

impl FTest {
    pub(crate) fn new(f: f64, freedom: (usize, usize), significance: Significance) -> Self {
        Self { f, freedom, parametric_p: upper_tail(f, freedom), significance }
    }

    /// `F`, which is infinite if nothing varies within the groups.
    pub fn f(&self) -> f64 {
        self.f
    }

    /// The degrees of freedom between the groups, and within them.
    pub fn freedom(&self) -> (usize, usize) {
        self.freedom
    }

    /// The `p` by permutation, which holds for groups of any sizes and spreads.
    pub fn permutation_p(&self) -> f64 {
        self.significance.p()
    }

    /// That `p` with the classical one, and how many shuffles there are.
    pub fn significance(&self) -> &Significance {
        &self.significance
    }

    /// The tail of the `F` distribution. That suits the dispersions, where it allows for small groups, but
    /// PERMANOVA only on a line.
    pub fn parametric_p(&self) -> f64 {
        self.parametric_p
    }
}

/// The ratio of two sums of squares, each over its degrees of freedom.
pub(crate) fn f_ratio(between: f64, within: f64, freedom: (usize, usize)) -> f64 {
    (between / freedom.0 as f64) / (within / freedom.1 as f64)
}

/// The chance of at least this `F`.
pub(crate) fn upper_tail(f: f64, freedom: (usize, usize)) -> f64 {
    let between = freedom.0 as f64;
    let within = freedom.1 as f64;
    beta_reg(within / 2.0, between / 2.0, within / (within + between * f.max(0.0)))
}
