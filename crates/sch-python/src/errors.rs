//! Errors and notices in Python's words.

use pyo3::PyErr;
use pyo3::exceptions::{PyMemoryError, PyOSError, PyRuntimeError, PyValueError};
use sch_base::notice::Notice;
use sch_base::suggestions::{Cause, Setting, Spelling};
use sch_base::{Error, ErrorKind};

/// A setting as the functions and the estimators have it. Most of those about files they do not have.
pub fn spell(setting: Setting, value: &str) -> Option<String> {
    Some(match (setting, value) {
        (Setting::Input, "kernel") => "measure=\"precomputed:kernel\"".to_owned(),
        (Setting::Measure, _) => format!("measure={value:?}"),
        (Setting::Absent, _) => with_value("absent", value),
        (Setting::Prepare, _) => with_value("prepare", value),
        (Setting::OtherPrepare, _) => with_value("other_prepare", value),
        (Setting::Geometry, _) => with_value("geometry", value),
        (Setting::Transform, _) => with_value("transformation", value),
        (Setting::Repair, _) => with_value("repair", value),
        (Setting::Stress, _) => with_value("stress", value),
        (Setting::Solver, _) => with_value("solver", value),
        (Setting::Strata, _) => with_value("strata", value),
        (Setting::Units, _) => with_value("units", value),
        (Setting::Taxonomy, _) => with_value("taxonomy", value),
        (Setting::Labels, _) => "permanova's groups, or an estimator that is given y".to_owned(),
        (Setting::Group, _) => "a list of arrays".to_owned(),
        (Setting::Axes, _) => "n_components".to_owned(),
        (Setting::Save, _) => "save(), or with the --save of sch".to_owned(),
        (Setting::Check, _) => "schoenberg.check".to_owned(),
        (Setting::Classify, _) => "DistanceClassifier".to_owned(),
        _ => return None,
    })
}

/// A setting as an estimator's `fit` has it, where the units are scikit-learn's `groups`.
pub fn spell_for_fit(setting: Setting, value: &str) -> Option<String> {
    match setting {
        Setting::Units => Some(with_value("groups", value)),
        _ => spell(setting, value),
    }
}

fn with_value(keyword: &str, value: &str) -> String {
    if value.is_empty() { format!("{keyword}=") } else { format!("{keyword}={value:?}") }
}

/// A setting as `schoenberg.read` has it.
pub fn spell_for_reading(setting: Setting, value: &str) -> Option<String> {
    let keyword = match setting {
        Setting::Input => "input",
        Setting::Format => "format",
        Setting::Encoding => "encoding",
        Setting::Repeats => "repeats",
        Setting::Missing => "missing",
        Setting::Join => "join",
        Setting::Sheet => "sheet",
        Setting::Header => "header",
        Setting::Decimal => "decimal",
        Setting::Transpose => return Some("transpose=True".to_owned()),
        Setting::Ids => "ids",
        Setting::Labels => "labels",
        Setting::Group => "group",
        Setting::Long => "long",
        Setting::Features => "features",
        Setting::Drop => "drop",
        Setting::Where => "where",
        Setting::Metadata => "metadata",
        Setting::MetadataSheet => "metadata_sheet",
        _ => return spell(setting, value),
    };
    Some(match (setting, value) {
        (_, "") => with_value(keyword, value),
        (Setting::Header, _) => format!("header={}", if value == "yes" { "True" } else { "False" }),
        (Setting::Long, _) => format!("long={:?}", Vec::from_iter(value.split(','))),
        (Setting::Drop | Setting::Features, _) if value.contains(',') => {
            format!("{keyword}={:?}", Vec::from_iter(value.split(',')))
        }
        _ => with_value(keyword, value),
    })
}

/// A setting for a frame with columns of text that is the argument `name`. Only `read` has options for it.
pub fn spell_for_text(name: &str, setting: Setting, value: &str) -> Option<String> {
    match (setting, value) {
        (Setting::Input, "distances") => Some("measure=\"precomputed\"".to_owned()),
        (Setting::Input, "squared" | "kernel") => Some(format!("measure=\"precomputed:{value}\"")),
        // These are about the text of a file.
        (Setting::Header | Setting::Encoding | Setting::Sheet, _) => None,
        (Setting::Measure | Setting::Absent | Setting::Prepare, _) => spell(setting, value),
        _ => Some(format!("schoenberg.read({name}, {})", spell_for_reading(setting, value)?)),
    }
}

/// The same for a frame of numbers, whose bare array is taken at its word.
pub fn spell_for_numbers(name: &str, setting: Setting, value: &str) -> Option<String> {
    match (setting, value) {
        (Setting::Input, "points") => Some(format!("{name}.to_numpy()")),
        _ => spell_for_text(name, setting, value),
    }
}

/// A setting for the frames of a list, each of which is one series or set.
pub fn spell_for_member(setting: Setting, value: &str) -> Option<String> {
    match (setting, value) {
        (Setting::Input, "points") => Some("to_numpy() of each frame".to_owned()),
        (Setting::Drop, _) => Some(format!("drop({}) of each frame", with_value("columns", value))),
        (Setting::Ids, "none") => None,
        (Setting::Ids, _) => Some(format!("set_index({value:?}) of each frame")),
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
