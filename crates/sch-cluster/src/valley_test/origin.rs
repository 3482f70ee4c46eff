//! What a caller knows about how the distances were made, which the distances themselves do not show.

use sch_base::{Cross, Matrix, Result, invalid_data};

/// Gives the squared distances from new rows of features (rows) to the objects of a [`Table`] (columns).
pub type Query<'a> = &'a dyn Fn(Matrix) -> Result<Box<dyn Cross + 'a>>;

/// How the distances were made, for [`Method::fit_knowing`](crate::Method::fit_knowing). It changes only the
/// [`ValleyTest`](crate::ValleyTest).
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Origin<'a> {
    /// Nothing is known.
    Unknown,
    /// They are `2 − 2k`, for a kernel with `0 ≤ k ≤ 1`. The test takes `−2 ln k`, which does not level off.
    NormalisedKernel,
    /// A measure made them of rows of features. The test spreads counts and scores over their steps.
    Table(Table<'a>),
}

/// The features of the objects that are to be tested.
#[derive(Clone, Copy)]
pub struct Table<'a> {
    /// Their positions in the source, in increasing order, as [`ValleyTest::sample`](crate::ValleyTest::sample) gives them.
    pub objects: &'a [usize],
    /// A row of features for each of them, before any preparation.
    pub values: &'a Matrix,
    /// Prepares other rows in the same way, and measures them against these objects.
    pub query: Query<'a>,
}

impl Table<'_> {
    /// Checks that it has a row for each of two or more of a source's `n` objects.
    pub(super) fn check(&self, n: usize) -> Result<()> {
        let are_increasing = self.objects.is_sorted_by(|earlier, later| earlier < later);
        let are_in_source = self.objects.iter().all(|object| *object < n);
        let are_listed = self.objects.len() >= 2 && are_increasing && are_in_source;
        if !are_listed {
            return Err(invalid_data!(
                "the table must list two or more of the {n} objects, in increasing order"
            ));
        }
        if self.values.rows() != self.objects.len() {
            return Err(invalid_data!(
                "the table has {} rows for {} objects",
                self.values.rows(),
                self.objects.len()
            ));
        }
        Ok(())
    }
}
