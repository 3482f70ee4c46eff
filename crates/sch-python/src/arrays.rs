//! Numbers on their way to and from NumPy.

use numpy::{
    IntoPyArray, PyArray1, PyArray2, PyArrayDyn, PyArrayMethods, PyUntypedArray,
    PyUntypedArrayMethods,
};
use pyo3::prelude::*;
use sch_base::invalid_data;
use sch_core::{Matrix, Result, SparseMatrix};
use sch_io::table::without_padding;
use sch_pipeline::dataset::Dataset;

use crate::loan::{Loan, NarrowLoan};

/// An array of `float64`, in C order.
#[derive(Clone)]
pub struct Lent {
    pub numbers: Loan,
    pub shape: Vec<usize>,
    /// Whether it is a `Private` of `_conversions.py`, which a model may keep without a copy.
    is_private: bool,
}

impl<'py> FromPyObject<'_, 'py> for Lent {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let array = object.cast::<PyArrayDyn<f64>>()?;
        let is_subclass = !object.is_exact_instance_of::<PyUntypedArray>();
        let is_private = is_subclass && object.hasattr("is_private_to_schoenberg")?;
        Ok(Self { numbers: Loan::of(&array)?, shape: array.shape().to_vec(), is_private })
    }
}

impl Lent {
    pub fn into_matrix(self) -> Result<Matrix> {
        match self.shape[..] {
            [rows, columns] => {
                let matrix = Matrix::from_loan(rows, columns, Box::new(self.numbers))?;
                Ok(if self.is_private { matrix.into_shared() } else { matrix })
            }
            _ => Err(invalid_data!("the array has shape {:?}; give it two axes", self.shape)),
        }
    }

    /// Adds the numbers to a dataset as a column that is no feature, and returns its name.
    pub fn add_as_column(&self, name: &str, dataset: &mut Dataset) -> String {
        dataset.description.numbers.push((name.to_owned(), self.numbers.as_ref().to_vec()));
        name.to_owned()
    }

    /// Each entry along the first axis.
    pub fn split(&self) -> Vec<Self> {
        let Some((&count, shape)) = self.shape.split_first() else { return Vec::new() };
        let size: usize = shape.iter().product();
        let part = |k: usize| self.numbers.part(k * size..(k + 1) * size);
        (0..count)
            .map(|k| Self { numbers: part(k), shape: shape.to_vec(), is_private: false })
            .collect()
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
        let is_unpadded = length > 0 && self.numbers.as_ref().iter().all(|value| value.is_finite());
        if is_unpadded {
            Matrix::from_loan(length, channels, Box::new(self.numbers))
        } else {
            without_padding(self.numbers.as_ref(), channels)
        }
    }
}

/// A table of `float32` or `uint8`, in C order, which is read without a copy in `float64`.
#[derive(Clone)]
pub struct NarrowTable {
    numbers: NarrowLoan,
    pub shape: (usize, usize),
}

impl NarrowTable {
    /// Nothing if the object is no such table.
    pub fn of(object: Borrowed<'_, '_, PyAny>) -> PyResult<Option<Self>> {
        let numbers = if let Ok(array) = object.cast::<PyArrayDyn<f32>>() {
            NarrowLoan::Singles(Loan::of(&array)?)
        } else if let Ok(array) = object.cast::<PyArrayDyn<u8>>() {
            NarrowLoan::Bytes(Loan::of(&array)?)
        } else {
            return Ok(None);
        };
        Ok(Some(Self { numbers, shape: object.getattr("shape")?.extract()? }))
    }

    pub fn into_matrix(self) -> Result<Matrix> {
        Matrix::from_narrow_loan(self.shape.0, self.shape.1, self.numbers)
    }
}

/// The parts of SciPy's `csr_array`.
#[derive(Clone, IntoPyObject)]
pub struct Compressed {
    shape: (usize, usize),
    indptr: Vec<usize>,
    indices: Vec<u32>,
    data: Returned,
}

impl<'py> FromPyObject<'_, 'py> for Compressed {
    type Error = PyErr;

    fn extract(matrix: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let part = |name: &str, dtype: &str| matrix.getattr(name)?.call_method1("astype", (dtype,));
        Ok(Self {
            shape: matrix.getattr("shape")?.extract()?,
            indptr: part("indptr", "uintp")?.cast::<PyArray1<usize>>()?.to_vec()?,
            indices: part("indices", "uint32")?.cast::<PyArray1<u32>>()?.to_vec()?,
            data: part("data", "float64")?.cast::<PyArray1<f64>>()?.to_vec()?.as_slice().into(),
        })
    }
}

impl Compressed {
    pub fn of(table: &SparseMatrix) -> Self {
        let mut indptr = vec![0];
        let mut indices = Vec::new();
        for i in 0..table.shape().0 {
            indices.extend_from_slice(table.row(i).0);
            indptr.push(indices.len());
        }
        Self { shape: table.shape(), indptr, indices, data: table.values().into() }
    }

    pub fn rows(&self) -> usize {
        self.shape.0
    }

    /// The numbers that take as long to read. Its zeros count too, since they may be written out.
    pub fn size(&self) -> usize {
        /// So many zeros take as long as a number does.
        const ZEROS_PER_NUMBER: usize = 32;
        let (rows, columns) = self.shape;
        self.indices.len() + columns + rows.saturating_mul(columns) / ZEROS_PER_NUMBER
    }

    pub fn into_table(self) -> Result<SparseMatrix> {
        let mut table = SparseMatrix::without_rows(self.shape.1)?;
        for ends in self.indptr.windows(2) {
            let cells =
                self.indices.get(ends[0]..ends[1]).zip(self.data.numbers.get(ends[0]..ends[1]));
            let (indices, values) =
                cells.ok_or_else(|| invalid_data!("its indptr does not fit its data"))?;
            table.push_row(indices.iter().copied().zip(values.iter().copied()))?;
        }
        Ok(table)
    }
}

/// A table of positions, which NumPy takes over as `int64`.
pub struct ReturnedPositions {
    pub positions: Vec<usize>,
    pub shape: (usize, usize),
}

impl<'py> IntoPyObject<'py> for ReturnedPositions {
    type Target = PyArray2<i64>;
    type Output = Bound<'py, Self::Target>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        let positions = Vec::from_iter(self.positions.into_iter().map(|position| position as i64));
        positions.into_pyarray(py).reshape(self.shape)
    }
}

/// Numbers that NumPy takes over without copying them.
#[derive(Clone)]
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
