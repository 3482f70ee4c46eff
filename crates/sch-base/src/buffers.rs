//! Buffers that count themselves against the memory budget.
//!
//! [`Buffers`] extends the [`Context`]. A buffer that it hands out is checked against the budget, and
//! counts until it is dropped or given up. No caller works out a size, or has to remember to release it.

use std::fmt::Display;
use std::ops::{Deref, DerefMut};

use crate::matrices::{Matrix, SparseMatrix};
use crate::messages::error::Result;
use crate::resources::budget::{Lease, VALUE_BYTES, holding, reserve};
use crate::resources::context::Context;

/// Something that knows how much memory it holds.
pub trait Footprint {
    /// The memory that it holds, in `f64` values.
    fn footprint(&self) -> f64;
}

impl Footprint for Matrix {
    fn footprint(&self) -> f64 {
        self.rows() as f64 * self.columns() as f64
    }
}

impl Footprint for SparseMatrix {
    fn footprint(&self) -> f64 {
        self.size()
    }
}

/// Only items that are `Copy` are sure to own no further memory.
impl<T: Copy> Footprint for Vec<T> {
    fn footprint(&self) -> f64 {
        values_of::<T>(self.capacity())
    }
}

impl Footprint for [Matrix] {
    fn footprint(&self) -> f64 {
        self.iter().map(Matrix::footprint).sum()
    }
}

impl<T: Footprint> Footprint for Option<T> {
    fn footprint(&self) -> f64 {
        self.as_ref().map_or(0.0, T::footprint)
    }
}

fn values_of<T>(count: usize) -> f64 {
    count as f64 * size_of::<T>() as f64 / VALUE_BYTES
}

/// A value whose memory counts against a context and all its clones, until this is dropped.
#[derive(Debug)]
pub struct Counted<T> {
    value: T,
    _lease: Lease,
}

impl<T> Counted<T> {
    /// Gives up the value, as to a caller outside the budget. It then no longer counts.
    pub fn into_inner(self) -> T {
        self.value
    }
}

impl<T> Deref for Counted<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for Counted<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}

/// Takes memory from a budget. In a refusal, `what` names the buffer, and `suggestion` says how to do
/// with less.
pub trait Buffers {
    /// A matrix of zeros.
    ///
    /// # Errors
    /// If it does not fit in the budget.
    fn matrix(
        &self,
        shape: (usize, usize),
        what: impl Display,
        suggestion: &str,
    ) -> Result<Counted<Matrix>>;

    /// `length` copies of an item.
    ///
    /// # Errors
    /// If they do not fit in the budget.
    fn buffer<T: Copy>(
        &self,
        item: T,
        length: usize,
        what: impl Display,
        suggestion: &str,
    ) -> Result<Counted<Vec<T>>>;

    /// Counts a value that has just been made, at the size that it has now.
    fn count<T: Footprint>(&self, value: T) -> Counted<T>;

    /// The context for work that is done while a borrowed value is in memory.
    #[must_use]
    fn beside(&self, value: &(impl Footprint + ?Sized)) -> Self;
}

impl Buffers for Context {
    fn matrix(
        &self,
        (rows, columns): (usize, usize),
        what: impl Display,
        suggestion: &str,
    ) -> Result<Counted<Matrix>> {
        reserve(self, rows as f64 * columns as f64, what, suggestion)?;
        Ok(self.count(Matrix::zeros(rows, columns)?))
    }

    fn buffer<T: Copy>(
        &self,
        item: T,
        length: usize,
        what: impl Display,
        suggestion: &str,
    ) -> Result<Counted<Vec<T>>> {
        reserve(self, values_of::<T>(length), what, suggestion)?;
        Ok(self.count(vec![item; length]))
    }

    fn count<T: Footprint>(&self, value: T) -> Counted<T> {
        Counted { _lease: Lease::new(self, value.footprint(), 0.0), value }
    }

    fn beside(&self, value: &(impl Footprint + ?Sized)) -> Self {
        holding(self, value.footprint())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ErrorKind;
    use crate::resources::budget::room;

    fn room_for(values: u64) -> Context {
        Context::new().with_memory(8 * values)
    }

    #[test]
    fn a_buffer_counts_against_every_clone_until_it_is_dropped() {
        let cx = room_for(100);
        let first = cx.clone().matrix((6, 10), "the first", "").unwrap();
        assert_eq!(room(&cx), 40.0);
        let refusal = cx.matrix((5, 10), "the second", "take fewer").unwrap_err();
        assert_eq!(refusal.kind(), ErrorKind::OverBudget);
        assert!(refusal.to_string().starts_with("the second needs"), "{refusal}");
        drop(first);
        assert_eq!(cx.matrix((5, 10), "the second", "").unwrap().shape(), (5, 10));
    }

    #[test]
    fn narrow_items_count_by_their_bytes() {
        let cx = room_for(100);
        let bytes = cx.buffer(7_u8, 80, "bytes", "").unwrap();
        assert_eq!(room(&cx), 90.0);
        assert_eq!(bytes.into_inner(), [7; 80]);
        assert_eq!(room(&cx), 100.0);
    }

    #[test]
    fn a_borrowed_value_counts_only_for_the_work_beside_it() {
        let cx = room_for(100);
        let beside = cx.beside(&Matrix::zeros(3, 10).unwrap());
        assert_eq!(room(&beside), 70.0);
        assert_eq!(room(&cx), 100.0);
    }
}
