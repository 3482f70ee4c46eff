//! The result of testing a design.

use crate::f_test::FTest;

/// What a term is tested after.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Order {
    /// All the terms that do not contain it, so that their order does not matter.
    #[default]
    Others,
    /// The terms before it.
    Sequence,
}

/// The analysis of variance of a [`Design`](crate::Design). Sums of squares are vegan's: `n` times the
/// inertia.
#[derive(Clone, Debug, PartialEq)]
pub struct Anova {
    pub(super) terms: Vec<TermTest>,
    pub(super) model: TermTest,
    pub(super) residual: (usize, f64),
    pub(super) total: f64,
    pub(super) adjusted: f64,
}

impl Anova {
    /// The test of each term.
    pub fn terms(&self) -> &[TermTest] {
        &self.terms
    }

    /// The test of all the terms together.
    pub fn model(&self) -> &TermTest {
        &self.model
    }

    /// The degrees of freedom and the sum of squares that the design leaves.
    pub fn residual(&self) -> (usize, f64) {
        self.residual
    }

    /// The sum of squares about the centroid.
    pub fn total(&self) -> f64 {
        self.total
    }

    /// The model's `R²`, corrected for what as many columns explain by chance: by Ezekiel's formula or, for
    /// weighted objects, by the mean over the shuffles (Peres-Neto and others 2006).
    pub fn adjusted(&self) -> f64 {
        self.adjusted
    }
}

/// One row of an [`Anova`].
#[derive(Clone, Debug, PartialEq)]
pub struct TermTest {
    pub(crate) name: String,
    pub(crate) freedom: usize,
    pub(crate) squares: f64,
    pub(crate) explained: f64,
    pub(crate) f: f64,
    pub(crate) test: Option<FTest>,
    pub(crate) shuffles: f64,
}

impl TermTest {
    /// The term, as in `soil:dose`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its degrees of freedom: the rank that it adds.
    pub fn freedom(&self) -> usize {
        self.freedom
    }

    /// Its sum of squares.
    pub fn squares(&self) -> f64 {
        self.squares
    }

    /// `R²`: its share of the total sum of squares.
    pub fn explained(&self) -> f64 {
        self.explained
    }

    /// Its mean square over that of the residuals. Nothing if it has no degrees of freedom.
    pub fn f(&self) -> Option<f64> {
        (self.freedom > 0).then_some(self.f)
    }

    /// Its `p` by permutation. Nothing if it has no degrees of freedom, or if it is a model whose terms
    /// need different shuffles.
    pub fn p(&self) -> Option<f64> {
        self.test.as_ref().map(FTest::permutation_p)
    }

    /// The number of shuffles that can give different values of `F`. No exact `p` is below its inverse.
    pub fn distinct_shuffles(&self) -> f64 {
        self.shuffles
    }
}
