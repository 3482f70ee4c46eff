//! The settings that a classifier and a regression share.

use crate::params::{HasOptions, Params};

/// A classifier or a regression. No other crate can name this trait.
pub trait Supervised: HasOptions<Options = SupervisedOptions> {}

#[derive(Clone, Debug, Default)]
pub struct SupervisedOptions {
    pub(super) method: Option<String>,
    pub(super) solver: Option<String>,
    pub(super) auto: bool,
    pub(super) is_calibrated: bool,
    pub(super) is_balanced: bool,
}

/// # For a classifier or a regression
impl<M: Supervised> Params<M> {
    /// `"ridge"`, `"knn"` or, for a classifier, `"centroid"`. `"ridge:P"` sets the penalty, which is otherwise
    /// tuned, and `"knn:K"` the number of neighbours, which is otherwise 1.
    ///
    /// Without a method it is ridge, and a measure and a transformation that suit the objects are picked and
    /// tuned, unless they are given.
    pub fn method(mut self, spec: impl Into<String>) -> Self {
        self.options.method = Some(spec.into());
        self
    }

    /// Compares the measures that suit the objects, unless one is given, and keeps the best.
    pub fn auto(mut self) -> Self {
        self.options.auto = true;
        self
    }

    /// How ridge is solved: `"dense"` is exact, in time n³, and `"landmark:M"` works on the span of M random
    /// objects, in time nM². The default, `"auto"`, takes landmarks for many objects if no method is named.
    pub fn solver(mut self, spec: impl Into<String>) -> Self {
        self.options.solver = Some(spec.into());
        self
    }
}
