//! Tables that cannot be read in place, such as the columns of a frame, as rows of `f64`.

use numpy::{Element, PyArrayDyn, PyUntypedArrayMethods};
use pyo3::prelude::*;
use sch_base::Matrix;
use sch_base::resources::parallel;

use crate::arrays::Returned;
use crate::loan::Loan;
use crate::run::{Budget, run};

/// The columns that are read side by side, which fill a cache line of each row.
const BAND: usize = 8;
/// About so many values go through all the bands together, and stay in the cache meanwhile.
const STRIP_VALUES: usize = 1 << 16;
const LOWEST_STRIP: usize = 64;

/// The rows of a table of `float64`, `float32` or `int64`. A value that equals `missing` becomes NaN.
#[pyfunction]
pub fn by_rows(table: &Bound<'_, PyAny>, missing: f64, budget: Budget) -> PyResult<Returned> {
    let widened = move |value: f64| if value == missing { f64::NAN } else { value };
    if let Ok(table) = table.cast::<PyArrayDyn<f32>>() {
        return converted(table, move |value| widened(value.into()), &budget);
    }
    if let Ok(table) = table.cast::<PyArrayDyn<i64>>() {
        return converted(table, move |value| widened(value as f64), &budget);
    }
    converted(table.cast::<PyArrayDyn<f64>>()?, widened, &budget)
}

fn converted<T: Element + Copy + Sync + 'static>(
    table: &Bound<'_, PyArrayDyn<T>>,
    widened: impl Fn(T) -> f64 + Copy + Send + Sync + 'static,
    budget: &Budget,
) -> PyResult<Returned> {
    let (rows, columns): (usize, usize) = table.getattr("shape")?.extract()?;
    let is_by_columns = table.is_fortran_contiguous();
    let in_order = if is_by_columns { &table.getattr("T")?.cast_into()? } else { table };
    let loan = Loan::<T>::of(in_order)?;
    run(table.py(), budget, move |cx| {
        let numbers = loan.as_ref();
        let mut matrix = Matrix::zeros(rows, columns)?;
        // The parts are long, since two threads that met in a huge page would both clear it.
        let height = rows.div_ceil(2 * cx.threads()).max(1);
        let parts = matrix.as_mut_slice().chunks_mut((height * columns).max(1));
        parallel::for_each(cx, (0..).step_by(height).zip(parts), |(first, part)| {
            if is_by_columns {
                transpose(|k| &numbers[k * rows + first..], part, columns, widened);
            } else {
                let given = &numbers[first * columns..];
                part.iter_mut().zip(given).for_each(|(value, number)| *value = widened(*number));
            }
            Ok(())
        })?;
        Ok(matrix.into())
    })
}

/// Fills some rows from the start of each column.
fn transpose<'a, T: Copy + 'a>(
    column: impl Fn(usize) -> &'a [T],
    rows: &mut [f64],
    width: usize,
    widened: impl Fn(T) -> f64,
) {
    let height = (STRIP_VALUES / width).max(LOWEST_STRIP);
    for (first, strip) in (0..).step_by(height).zip(rows.chunks_mut(height * width)) {
        let height = strip.len() / width;
        for start in (0..width).step_by(BAND) {
            // A short band repeats its last column.
            let places: [usize; BAND] = std::array::from_fn(|k| (start + k).min(width - 1));
            let band = places.map(|k| &column(k)[first..][..height]);
            for (i, row) in (0..height).zip(strip.chunks_exact_mut(width)) {
                for k in 0..BAND {
                    row[places[k]] = widened(band[k][i]);
                }
            }
        }
    }
}
