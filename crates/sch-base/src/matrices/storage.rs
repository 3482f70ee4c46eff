//! The numbers of a matrix, which a front end may lend in place of copying them.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::{Arc, OnceLock};

use super::numbers::Numbers;

/// Numbers that something else keeps, such as a NumPy array. They are only ever read.
pub type Loan = Box<dyn Lender>;

/// What a [`Loan`] must be for a matrix to stay plain data.
pub trait Lender: Send + Sync + UnwindSafe + RefUnwindSafe {
    fn doubles(&self) -> &[f64];

    /// The same in their own type.
    fn numbers(&self) -> Numbers<'_> {
        Numbers::Doubles(self.doubles())
    }
}

impl<T: AsRef<[f64]> + Send + Sync + UnwindSafe + RefUnwindSafe> Lender for T {
    fn doubles(&self) -> &[f64] {
        self.as_ref()
    }
}

/// Something that keeps numbers of a narrower type than `f64`.
pub trait NarrowLender: Send + Sync + UnwindSafe + RefUnwindSafe {
    /// The numbers, which are the same each time.
    fn numbers(&self) -> Numbers<'_>;
}

/// A narrow loan, which is widened only if all of it is asked for as `f64`.
pub(super) struct Widening<T> {
    narrow: T,
    wide: OnceLock<Vec<f64>>,
}

impl<T> Widening<T> {
    pub fn new(narrow: T) -> Self {
        Self { narrow, wide: OnceLock::new() }
    }
}

impl<T: NarrowLender> Lender for Widening<T> {
    fn doubles(&self) -> &[f64] {
        self.wide.get_or_init(|| self.numbers().to_vec())
    }

    fn numbers(&self) -> Numbers<'_> {
        self.narrow.numbers()
    }
}

/// Changing or cloning lent numbers copies them, so nothing that is kept depends on the lender. The exception is
/// a loan that nothing can change, which clones share.
#[derive(Default)]
pub(crate) struct Storage {
    owned: Vec<f64>,
    loan: Option<Arc<dyn Lender>>,
    is_shared: bool,
}

impl Storage {
    pub fn owning(owned: Vec<f64>) -> Self {
        Self { owned, loan: None, is_shared: false }
    }

    pub fn borrowing(loan: Loan) -> Self {
        Self { owned: Vec::new(), loan: Some(loan.into()), is_shared: false }
    }

    pub fn into_shared(self) -> Self {
        Self { is_shared: self.is_lent(), ..self }
    }

    pub fn is_shared(&self) -> bool {
        self.is_shared
    }

    pub fn is_lent(&self) -> bool {
        self.loan.is_some()
    }

    pub fn into_vec(self) -> Vec<f64> {
        if self.is_lent() { self.numbers().to_vec() } else { self.owned }
    }

    #[inline]
    pub fn numbers(&self) -> Numbers<'_> {
        self.loan.as_deref().map_or(Numbers::Doubles(&self.owned), Lender::numbers)
    }

    #[cold]
    fn copy_loan(&mut self) {
        *self = Self::owning(self.numbers().to_vec());
    }
}

impl Deref for Storage {
    type Target = [f64];

    #[inline]
    fn deref(&self) -> &[f64] {
        self.loan.as_deref().map_or(&self.owned, Lender::doubles)
    }
}

impl DerefMut for Storage {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f64] {
        if self.is_lent() {
            self.copy_loan();
        }
        &mut self.owned
    }
}

impl Clone for Storage {
    fn clone(&self) -> Self {
        if self.is_shared {
            return Self { owned: Vec::new(), loan: self.loan.clone(), is_shared: true };
        }
        Self::owning(self.numbers().to_vec())
    }
}

impl PartialEq for Storage {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl fmt::Debug for Storage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}
