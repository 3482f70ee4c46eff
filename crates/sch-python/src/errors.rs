//! Errors and notices in Python's words.

use pyo3::PyErr;
use pyo3::exceptions::{PyMemoryError, PyOSError, PyRuntimeError, PyValueError};
use sch_base::notice::Notice;
use sch_base::suggestions::{Cause, Setting, Spelling};
use sch_base::{Error, ErrorKind};
use sch_pipeline::settings;

/// A setting as the functions and the estimators have it. Most of those about files they do not have.
pub fn spell(setting: Setting, value: &str) -> Option<String> {
    Some(match (setting, value) {
        (settings::INPUT, "kernel") => "measure=\"precomputed:kernel\"".to_owned(),
        (settings::MEASURE, _) => format!("measure={value:?}"),
        (settings::ABSENT, _) => with_value("absent", value),
        (settings::PREPARE, _) => with_value("prepare", value),
        (settings::OTHER_PREPARE, _) => with_value("other_prepare", value),
        (settings::GEOMETRY, _) => with_value("geometry", value),
        (settings::TRANSFORM, _) => with_value("transformation", value),
        (settings::REPAIR, _) => with_value("repair", value),
        (settings::STRESS, _) => with_value("stress", value),
        (settings::SOLVER, _) => with_value("solver", value),
        (settings::STRATA, _) => with_value("strata", value),
        (settings::UNITS, _) => with_value("units", value),
        (settings::TAXONOMY, _) => with_value("taxonomy", value),
        (settings::TREE, _) => with_value("tree", value),
        (settings::BETWEEN, _) => with_value("between", value),
        (settings::COMPOSITIONAL, _) => "compositional".to_owned(),
        (settings::COLOUR, _) => "the colour of plot".to_owned(),
        (settings::LABELS, _) => "the argument groups, or an estimator that is given y".to_owned(),
        (settings::GROUP, _) => "a list of arrays".to_owned(),
        (settings::AXES, _) => "n_components".to_owned(),
        (settings::SAVE, _) => "save(), or with the --save of sch".to_owned(),
        (settings::CHECK, _) => "schoenberg.check".to_owned(),
        (settings::CLASSIFY, _) => "DistanceClassifier".to_owned(),
        _ => return None,
    })
}

/// A setting as an estimator's `fit` has it, where the units are scikit-learn's `groups`.
pub fn spell_for_fit(setting: Setting, value: &str) -> Option<String> {
    match setting {
        settings::UNITS => Some(with_value("groups", value)),
        _ => spell(setting, value),
    }
}

fn with_value(keyword: &str, value: &str) -> String {
    if value.is_empty() { format!("{keyword}=") } else { format!("{keyword}={value:?}") }
}

/// A setting as `schoenberg.read` has it.
pub fn spell_for_reading(setting: Setting, value: &str) -> Option<String> {
    let keyword = match setting {
        settings::INPUT => "input",
        settings::FORMAT => "format",
        settings::ENCODING => "encoding",
        settings::REPEATS => "repeats",
        settings::MISSING => "missing",
        settings::JOIN => "join",
        settings::ORDERED => "ordered",
        settings::SHEET => "sheet",
        settings::HEADER => "header",
        settings::DECIMAL => "decimal",
        settings::TRANSPOSE => return Some("transpose=True".to_owned()),
        settings::IDS => "ids",
        settings::LABELS => "labels",
        settings::GROUP => "group",
        settings::LONG => "long",
        settings::FEATURES => "features",
        settings::DROP => "drop",
        settings::WHERE => "where",
        settings::METADATA => "metadata",
        settings::METADATA_SHEET => "metadata_sheet",
        _ => return spell(setting, value),
    };
    Some(match (setting, value) {
        (_, "") => with_value(keyword, value),
        (settings::HEADER, _) => {
            format!("header={}", if value == "yes" { "True" } else { "False" })
        }
        (settings::LONG, _) => format!("long={:?}", Vec::from_iter(value.split(','))),
        (settings::DROP | settings::FEATURES, _) if value.contains(',') => {
            format!("{keyword}={:?}", Vec::from_iter(value.split(',')))
        }
        _ => with_value(keyword, value),
    })
}

/// A setting for a frame with columns of text that is the argument `name`. Only `read` has options for it.
pub fn spell_for_text(name: &str, setting: Setting, value: &str) -> Option<String> {
    match (setting, value) {
        (settings::INPUT, "distances") => Some("measure=\"precomputed\"".to_owned()),
        (settings::INPUT, "squared" | "kernel") => Some(format!("measure=\"precomputed:{value}\"")),
        // These are about the text of a file.
        (settings::HEADER | settings::ENCODING | settings::SHEET, _) => None,
        (settings::MEASURE | settings::ABSENT | settings::PREPARE, _) => spell(setting, value),
        _ => Some(format!("schoenberg.read({name}, {})", spell_for_reading(setting, value)?)),
    }
}

/// The same for a frame of numbers, whose bare array is taken at its word.
pub fn spell_for_numbers(name: &str, setting: Setting, value: &str) -> Option<String> {
    match (setting, value) {
        (settings::INPUT, "points") => Some(format!("{name}.to_numpy()")),
        _ => spell_for_text(name, setting, value),
    }
}

/// A setting for the frames of a list, each of which is one series or set.
pub fn spell_for_member(setting: Setting, value: &str) -> Option<String> {
    match (setting, value) {
        (settings::INPUT, "points") => Some("to_numpy() of each frame".to_owned()),
        (settings::DROP, _) => {
            Some(format!("drop({}) of each frame", with_value("columns", value)))
        }
        (settings::IDS, "none") => None,
        (settings::IDS, _) => Some(format!("set_index({value:?}) of each frame")),
        _ => None,
    }
}

pub fn warnings(notices: &[Notice]) -> Vec<String> {
    notices.iter().map(|notice| notice.worded(&spell)).collect()
}

pub fn warnings_of_fit(notices: &[Notice]) -> Vec<String> {
    notices.iter().map(|notice| notice.worded(&spell_for_fit)).collect()
}

pub fn exception(error: Error) -> PyErr {
    exception_in(&error, &spell)
}

pub fn exception_in(error: &Error, spelling: Spelling<'_>) -> PyErr {
    // scikit-learn's checks know the last two faults by these words.
    let message = error.worded(spelling)
        + match error.typed_cause() {
            Some(Cause::Memory) => " (the budget is set by max_memory)",
            Some(Cause::Work) => " (the budget is set by max_work)",
            Some(Cause::OneObject) => " (n_samples = 1)",
            Some(Cause::NegativeDistance) => " (Negative values in data)",
            _ => "",
        };
    match error.kind() {
        ErrorKind::InvalidData | ErrorKind::InvalidParameter => PyValueError::new_err(message),
        ErrorKind::OverBudget if error.typed_cause() != Some(Cause::Work) => {
            PyMemoryError::new_err(message)
        }
        ErrorKind::Io => PyOSError::new_err(message),
        _ => PyRuntimeError::new_err(message),
    }
}
