//! A NumPy array's memory, read in place from any thread.
#![allow(unsafe_code)]

use std::ops::Range;
use std::panic::AssertUnwindSafe;
use std::ptr::NonNull;
use std::sync::Arc;

use numpy::{Element, PyArrayDyn, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::prelude::*;
use sch_base::{NarrowLender, Numbers};

/// Some consecutive numbers of an array, which it keeps alive.
#[derive(Clone)]
pub struct Loan<T = f64> {
    numbers: NonNull<[T]>,
    _owner: Arc<AssertUnwindSafe<Py<PyArrayDyn<T>>>>,
}

// SAFETY: the pointer is only read through, and `Py` may be sent to and dropped on any thread.
unsafe impl<T: Sync> Send for Loan<T> {}
// SAFETY: as for `Send`.
unsafe impl<T: Sync> Sync for Loan<T> {}

impl<T: Element + Copy> Loan<T> {
    /// An array in another order is copied, as is an unaligned one, such as Dask takes off the network.
    pub fn of(array: &Bound<'_, PyArrayDyn<T>>) -> PyResult<Self> {
        let array = if array.is_c_contiguous() && array.is_aligned() {
            array.clone()
        } else {
            array.call_method1("copy", ("C",))?.cast_into()?
        };
        let numbers = NonNull::from(array.try_readonly()?.as_slice()?);
        Ok(Self { numbers, _owner: Arc::new(AssertUnwindSafe(array.unbind())) })
    }

    pub fn part(&self, range: Range<usize>) -> Self {
        Self { numbers: NonNull::from(&self.as_ref()[range]), ..self.clone() }
    }
}

impl<T> AsRef<[T]> for Loan<T> {
    fn as_ref(&self) -> &[T] {
        // SAFETY: this was a valid slice of the owner, and NumPy neither frees nor moves the memory of an
        // array that is referenced. As with NumPy's own functions that release the GIL, the caller must
        // not write to the array from another thread during the call.
        unsafe { self.numbers.as_ref() }
    }
}

/// Numbers of a type that is narrower than `f64`.
#[derive(Clone)]
pub enum NarrowLoan {
    Singles(Loan<f32>),
    Bytes(Loan<u8>),
}

impl NarrowLender for NarrowLoan {
    fn numbers(&self) -> Numbers<'_> {
        match self {
            Self::Singles(loan) => Numbers::Singles(loan.as_ref()),
            Self::Bytes(loan) => Numbers::Bytes(loan.as_ref()),
        }
    }
}
