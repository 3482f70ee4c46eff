//! Numbers on their way to and from NumPy.

use numpy::{IntoPyArray, PyArrayDyn, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::prelude::*;
use sch_base::invalid_data;
use sch_core::{Matrix, Result};
use sch_io::table::without_padding;

use crate::loan::Loan;

/// An array of `float64`, in C order.
#[derive(Clone)]
pub struct Lent {
    pub numbers: Loan,
    pub shape: Vec<usize>,
}

impl<'py> FromPyObject<'_, 'py> for Lent {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let array = object.cast::<PyArrayDyn<f64>>()?;
        Ok(Self { numbers: Loan::of(&array)?, shape: array.shape().to_vec() })
    }
}

impl Lent {
    pub fn into_matrix(self) -> Result<Matrix> {
        match self.shape[..] {
            [rows, columns] => Matrix::from_loan(rows, columns, Box::new(self.numbers)),
            _ => Err(invalid_data!("the array has shape {:?}; give it two axes", self.shape)),
        }
    }

    /// Each entry along the first axis.
    pub fn split(&self) -> Vec<Self> {
        let Some((&count, shape)) = self.shape.split_first() else { return Vec::new() };
        let size: usize = shape.iter().product();
        let part = |k: usize| self.numbers.part(k * size..(k + 1) * size);
        (0..count).map(|k| Self { numbers: part(k), shape: shape.to_vec() }).collect()
    }

    /// A series or a set, with a row for each point, less the rows of NaN at its end.
    pub fn into_points(self) -> Result<Matrix> {
        let (length, channels) = match self.shape[..] {
            [length] => (length, 1),
            [length, channels] if channels > 0 => (length, channels),
            _ => {
                let shape = self.shape;
                return Err(invalid_data!("it has shape {shape:?}; give it a row for each point"));
            }
        };
        match length > 0 && self.numbers.as_ref().iter().all(|value| value.is_finite()) {
            true => Matrix::from_loan(length, channels, Box::new(self.numbers)),
            false => without_padding(self.numbers.as_ref(), channels),
        }
    }
}

/// Numbers that NumPy takes over without copying them.
pub struct Returned {
    pub numbers: Vec<f64>,
    pub shape: Vec<usize>,
}

impl From<Matrix> for Returned {
    fn from(matrix: Matrix) -> Self {
        Self { shape: vec![matrix.rows(), matrix.columns()], numbers: matrix.into_vec() }
    }
}

impl From<&[f64]> for Returned {
    fn from(numbers: &[f64]) -> Self {
        Self { shape: vec![numbers.len()], numbers: numbers.to_vec() }
    }
}

impl<'py> IntoPyObject<'py> for Returned {
    type Target = PyArrayDyn<f64>;
    type Output = Bound<'py, Self::Target>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        self.numbers.into_pyarray(py).reshape(self.shape)
    }
}
