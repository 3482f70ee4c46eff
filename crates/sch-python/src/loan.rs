//! A NumPy array's memory, read in place from any thread.
#![allow(unsafe_code)]

use std::ops::Range;
use std::panic::AssertUnwindSafe;
use std::ptr::NonNull;
use std::sync::Arc;

use numpy::{PyArrayDyn, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::prelude::*;

/// Some consecutive numbers of an array, which it keeps alive.
#[derive(Clone)]
pub struct Loan {
    numbers: NonNull<[f64]>,
    _owner: Arc<AssertUnwindSafe<Py<PyArrayDyn<f64>>>>,
}

// SAFETY: the pointer is only read through, and `Py` may be sent to and dropped on any thread.
unsafe impl Send for Loan {}
// SAFETY: as for `Send`.
unsafe impl Sync for Loan {}

impl Loan {
    /// An array in another order is copied, as is an unaligned one, such as Dask takes off the network.
    pub fn of(array: &Bound<'_, PyArrayDyn<f64>>) -> PyResult<Self> {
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

impl AsRef<[f64]> for Loan {
    fn as_ref(&self) -> &[f64] {
        // SAFETY: this was a valid slice of the owner, and NumPy neither frees nor moves the memory of an
        // array that is referenced. As with NumPy's own functions that release the GIL, the caller must
        // not write to the array from another thread during the call.
        unsafe { self.numbers.as_ref() }
    }
}
