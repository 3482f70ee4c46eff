//! The numbers of a matrix, which a front end may lend in place of copying them.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::panic::{RefUnwindSafe, UnwindSafe};

/// Numbers that something else keeps, such as a NumPy array. They are only ever read.
pub type Loan = Box<dyn Lender>;

/// What a [`Loan`] must be for a matrix to stay plain data.
pub trait Lender: AsRef<[f64]> + Send + Sync + UnwindSafe + RefUnwindSafe {}

impl<T: AsRef<[f64]> + Send + Sync + UnwindSafe + RefUnwindSafe> Lender for T {}

/// Changing or cloning lent numbers copies them, so nothing that is kept depends on the lender.
#[derive(Default)]
pub(crate) struct Storage {
    owned: Vec<f64>,
    loan: Option<Loan>,
}

impl Storage {
    pub fn owning(owned: Vec<f64>) -> Self {
        Self { owned, loan: None }
    }

    pub fn borrowing(loan: Loan) -> Self {
        Self { owned: Vec::new(), loan: Some(loan) }
    }

    pub fn is_lent(&self) -> bool {
        self.loan.is_some()
    }

    pub fn into_vec(self) -> Vec<f64> {
        if self.is_lent() { self.to_vec() } else { self.owned }
    }

    #[cold]
    fn copy_loan(&mut self) {
        *self = self.clone();
    }
}

impl Deref for Storage {
    type Target = [f64];

    #[inline]
    fn deref(&self) -> &[f64] {
        self.loan.as_deref().map_or(&self.owned, AsRef::as_ref)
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
        Self::owning(self.to_vec())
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
