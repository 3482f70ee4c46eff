//! What a caller knows about how the distances were made, which the distances themselves do not show.

use sch_base::{Cross, Matrix, Result};

/// Gives the squared distances from new rows of features to the objects of a [`Table`].
pub type Query<'a> = &'a dyn Fn(Matrix) -> Result<Box<dyn Cross + 'a>>;

/// Where the distances came from. It changes only the test.
#[derive(Clone, Copy)]
pub enum Origin<'a> {
    /// Nothing is known.
    Unknown,
    /// They are `2 − 2k`, for a kernel with `0 ≤ k ≤ 1`.
    NormalisedKernel,
    /// A measure made them of rows of features.
    Table(Table<'a>),
}

/// The features of the objects that are to be tested.
#[derive(Clone, Copy)]
pub struct Table<'a> {
    /// Those of [`ValleyTest::sample`](crate::ValleyTest::sample).
    pub objects: &'a [usize],
    /// A row for each of them, before any preparation.
    pub values: &'a Matrix,
    /// The preparation and the measure.
    pub query: Query<'a>,
}
