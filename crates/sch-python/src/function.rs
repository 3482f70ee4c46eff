//! A Python function as a measure.

use std::any::Any;
use std::sync::{Arc, Mutex, PoisonError};

use pyo3::prelude::*;
use sch_base::{Result, invalid_data};
use sch_pipeline::dataset::{Foreign, Function, Item};

/// A function, and the objects that it compares.
pub type Parts = (Py<PyAny>, Vec<Py<PyAny>>);

#[derive(Debug)]
struct Callable {
    function: Py<PyAny>,
    /// One thread calls it at a time. It need not be thread-safe, and threads would only queue for the GIL.
    turn: Mutex<()>,
}

impl Function for Callable {
    fn compare(&self, one: &Item, others: &[Item], distances: &mut Vec<f64>) -> Result<()> {
        let _turn = self.turn.lock().unwrap_or_else(PoisonError::into_inner);
        Python::attach(|py| {
            for other in others {
                let result = self.function.bind(py).call1((object_of(one), object_of(other)));
                let result = result.map_err(|error| invalid_data!("the measure raised {error}"))?;
                let distance = result.extract().map_err(|_| {
                    invalid_data!("the measure gives {result:.60?}").or("return a number")
                })?;
                distances.push(distance);
            }
            Ok(())
        })
    }
}

fn object_of(item: &Item) -> &Py<PyAny> {
    item.downcast_ref().expect("Python's functions get Python's objects")
}

pub fn foreign_of((function, objects): Parts) -> Foreign {
    let items = objects.into_iter().map(|object| Arc::new(object) as Item).collect();
    Foreign { items, function: Arc::new(Callable { function, turn: Mutex::new(()) }) }
}

pub fn function_of(py: Python<'_>, foreign: &Foreign) -> Py<PyAny> {
    let function: &dyn Any = &*foreign.function;
    function.downcast_ref::<Callable>().expect("it came from Python").function.clone_ref(py)
}

pub fn parts_of(py: Python<'_>, foreign: &Foreign) -> Parts {
    (
        function_of(py, foreign),
        foreign.items.iter().map(|item| object_of(item).clone_ref(py)).collect(),
    )
}
