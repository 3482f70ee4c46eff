//! Transformations, from specs or from a Python density.

use std::sync::{Arc, OnceLock};

use pyo3::prelude::*;
use sch_base::resources::memory::zeroed;
use sch_base::resources::parallel;
use sch_bernstein::SpectralMeasure;
use sch_core::Context;
use sch_pipeline::spec::{TransformSpec, compose};

use crate::arrays::{Lent, Returned};
use crate::errors::exception;
use crate::run::{Budget, run, run_small};

/// The values that a thread takes at a time, which fill a huge page.
const CHUNK: usize = 1 << 18;
/// The values that stay in the cache between being copied, checked and transformed.
const PIECE: usize = 1 << 11;

#[pyclass(frozen, module = "schoenberg._native")]
pub struct Transform(sch_bernstein::Transform);

#[pymethods]
impl Transform {
    #[new]
    fn new(py: Python<'_>, specs: Vec<String>) -> PyResult<Self> {
        run(py, &Budget::default(), move |cx| {
            compose(&TransformSpec::parse_all(&specs, cx)?).map(Self)
        })
    }

    /// The spec holds the density as the nodes of a quadrature rule, so Python is never called again.
    #[staticmethod]
    fn spec_of_density(density: Py<PyAny>, low: f64, high: f64) -> PyResult<String> {
        let failure = Arc::new(OnceLock::new());
        let first_failure = Arc::clone(&failure);
        let sample = move |rate: f64| {
            let call = |py: Python<'_>| density.bind(py).call1((rate,))?.extract::<f64>();
            if first_failure.get().is_some() {
                return f64::NAN;
            }
            Python::attach(call).unwrap_or_else(|error| {
                _ = first_failure.set(error);
                f64::NAN
            })
        };
        let measure = SpectralMeasure::new().density(sample, low..high);
        let spec =
            sch_bernstein::Transform::from_measure(&measure).map(|transform| transform.to_string());
        match failure.get() {
            Some(error) => Err(Python::attach(|py| PyErr::clone_ref(error, py))),
            None => spec.map_err(exception),
        }
    }

    fn spec(&self) -> String {
        self.0.to_string()
    }

    /// The spec, without the contents of a density.
    fn summary(&self) -> String {
        format!("{:#}", self.0)
    }

    fn keeps_euclidean(&self) -> bool {
        self.0.keeps_euclidean()
    }

    /// The supremum, the slope at 0 and the curvature.
    fn bending(&self) -> PyResult<(f64, f64, f64)> {
        let bending = self.0.bending().map_err(exception)?;
        Ok((bending.supremum(), bending.slope(), bending.curvature()))
    }

    /// Order 0 gives the values themselves.
    fn derivative(&self, py: Python<'_>, squared: Lent, order: u32) -> PyResult<Returned> {
        let transform = self.0.clone();
        let differentiate = move |values: &mut [f64], cx: &Context| match order {
            0 => transform.apply(values),
            _ => values.iter_mut().try_for_each(|value| {
                *value = transform.derivative(order, *value)?.value();
                cx.checkpoint()
            }),
        };
        let is_small = order == 0 && squared.numbers.as_ref().len() <= CHUNK;
        let work = move |cx: &Context| {
            let given = squared.numbers.as_ref();
            let mut numbers = zeroed(given.len())?;
            parallel::for_each(
                cx,
                numbers.chunks_mut(CHUNK).zip(given.chunks(CHUNK)),
                |(values, given)| {
                    for (values, given) in values.chunks_mut(PIECE).zip(given.chunks(PIECE)) {
                        values.copy_from_slice(given);
                        differentiate(values, cx)?;
                    }
                    Ok(())
                },
            )?;
            Ok(Returned { numbers, shape: squared.shape })
        };
        if is_small {
            run_small(py, &Budget::default(), work)
        } else {
            run(py, &Budget::default(), work)
        }
    }
}
