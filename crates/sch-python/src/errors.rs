//! Errors as Python's exceptions.

use pyo3::PyErr;
use pyo3::exceptions::{PyMemoryError, PyOSError, PyRuntimeError, PyValueError};
use sch_core::{Error, ErrorKind};

/// The pipeline's words, and what they are in Python. Most name a flag or a command. The last three
/// take the words by which scikit-learn knows these faults.
const REWORDINGS: [(&str, &str); 10] = [
    (" with --drop", ""),
    (", or a table with --group", ", or a list of arrays"),
    ("name their column with --labels", "only an estimator that is given y can use it"),
    ("; choose another column with --labels", ""),
    ("the --save of mds or classify", "save(), or with the --save of sch"),
    ("only classify tunes", "only DistanceClassifier tunes"),
    ("give them as a kernel", "give measure=\"precomputed:kernel\""),
    ("two objects, but there is only 1", "two objects, but there is only 1 sample"),
    ("the weights sum to 0", "the weights sum to zero"),
    ("distance is -", "distance is below 0 (Negative values in data): it is -"),
];

pub fn exception(error: Error) -> PyErr {
    let message = REWORDINGS
        .iter()
        .fold(error.to_string(), |message, (theirs, ours)| message.replace(theirs, ours));
    match error.kind() {
        ErrorKind::InvalidData | ErrorKind::InvalidParameter => PyValueError::new_err(message),
        ErrorKind::OverBudget if message.contains("work budget") => {
            PyRuntimeError::new_err(message + " (the budget is set by max_work)")
        }
        ErrorKind::OverBudget => {
            PyMemoryError::new_err(message + " (the budget is set by max_memory)")
        }
        ErrorKind::Io => PyOSError::new_err(message),
        _ => PyRuntimeError::new_err(message),
    }
}
