//! A quick look at a long list of strings, for which Python itself would take longer than comparing them does.

use pyo3::prelude::*;
use pyo3::types::{PyList, PyString};

/// Whether any of the items may start with a bracket, as a written tree does. It is `None` unless all are
/// of the very type `str`, and valid Unicode.
#[pyfunction]
pub fn may_be_trees(items: &Bound<'_, PyList>) -> Option<bool> {
    let mut has_bracket = false;
    for item in items {
        let text = item.cast_exact::<PyString>().ok()?.to_str().ok()?;
        let starts_plainly = text.as_bytes().first().is_some_and(u8::is_ascii_alphanumeric);
        has_bracket |= !starts_plainly && text.contains(['{', '(', '[']);
    }
    Some(has_bracket)
}
