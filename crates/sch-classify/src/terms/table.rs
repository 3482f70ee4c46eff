//! The result of testing a design.

use crate::f_test::FTest;
use crate::sampling::Significance;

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
    pub(crate) terms: Vec<TermTest>,
    pub(crate) model: TermTest,
    pub(crate) residual: (usize, f64),
    pub(crate) residual_among_units: Option<(usize, f64)>,
    pub(crate) total: f64,
    pub(crate) adjusted: f64,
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

    /// If there are units, the part of that which lies between them.
    pub fn residual_among_units(&self) -> Option<(usize, f64)> {
        self.residual_among_units
    }

    /// The sum of squares about the centroid.
    pub fn total(&self) -> f64 {
        self.total
    }

    /// The model's `R²`, corrected for what as many columns explain by chance: by Ezekiel's formula or, for
    /// weighted objects and whole units, by the mean over the shuffles (Peres-Neto and others 2006).
    pub fn adjusted(&self) -> f64 {
        self.adjusted
    }
}

/// One row of an [`Anova`].
#[derive(Clone, Debug, PartialEq)]
pub struct TermTest {
    pub(crate) name: String,
    /// Its own, and those of the residual that it is compared with.
    pub(crate) freedom: (usize, usize),
    pub(crate) squares: f64,
    pub(crate) explained: f64,
    pub(crate) f: f64,
    pub(crate) significance: Option<Significance>,
    pub(crate) moves_units: bool,
}

impl TermTest {
    /// The term, as in `soil:dose`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its degrees of freedom: the rank that it adds.
    pub fn freedom(&self) -> usize {
        self.freedom.0
    }

    /// The degrees of freedom of the residual in its `F`. For a term among units they count units.
    pub fn residual_freedom(&self) -> usize {
        self.freedom.1
    }

    /// Its sum of squares.
    pub fn squares(&self) -> f64 {
        self.squares
    }

    /// `R²`: its share of the total sum of squares.
    pub fn explained(&self) -> f64 {
        self.explained
    }

    /// Its mean square over that of the residuals, or for a term among units, of the residuals between the
    /// units. Nothing if it has no degrees of freedom.
    pub fn f(&self) -> Option<f64> {
        (self.freedom() > 0).then_some(self.f)
    }

    /// Its `p` by permutation, which holds for any sizes and spreads. Nothing if it has no degrees of freedom.
    pub fn p(&self) -> Option<f64> {
        self.significance.as_ref().map(Significance::p)
    }

    /// That `p` with the classical one, and how many shuffles there are.
    pub fn significance(&self) -> Option<&Significance> {
        self.significance.as_ref()
    }

    pub(crate) fn f_test(&self) -> Option<FTest> {
        Some(FTest::new(self.f, self.freedom, self.significance?))
    }

    /// Whether it was shuffled among whole units.
    pub fn moves_units(&self) -> bool {
        self.moves_units
    }

    /// The number of shuffles that can give different statistics. No `p` is below its inverse.
    pub fn distinct_shuffles(&self) -> f64 {
        self.significance.as_ref().map_or(f64::INFINITY, Significance::distinct_shuffles)
    }
}
