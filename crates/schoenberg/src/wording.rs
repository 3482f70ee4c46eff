//! The settings that errors and notices suggest, as the methods of this crate.

use sch_base::suggestions::Setting;
use sch_pipeline::settings;

/// Where the objects came from, which decides the methods that a message can suggest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    File,
    Memory,
}

impl Origin {
    /// The method for a setting with its value, or `None` if there is none for such objects.
    pub fn spell(self, setting: Setting, value: &str) -> Option<String> {
        let of_objects = match self {
            Self::File => of_reader(setting, value),
            Self::Memory => of_dataset(setting, value),
        };
        of_objects.or_else(|| of_analysis(setting, value))
    }
}

fn of_reader(setting: Setting, value: &str) -> Option<String> {
    Some(match setting {
        settings::INPUT => call("Reader::input", value),
        settings::FORMAT => call("Reader::format", value),
        settings::ENCODING => call("Reader::encoding", value),
        settings::SHEET => call("Reader::sheet", value),
        settings::HEADER if value.is_empty() => "Reader::header".to_owned(),
        settings::HEADER => format!("Reader::header({})", value == "yes"),
        settings::DECIMAL => call("Reader::decimal", value),
        settings::TRANSPOSE => "Reader::transpose".to_owned(),
        settings::IDS => call("Reader::ids", value),
        settings::LABELS => call("Reader::labels", value),
        settings::GROUP => call("Reader::group", value),
        settings::LONG => call_with_list("Reader::long", value),
        settings::REPEATS => call("Reader::repeats", value),
        settings::MISSING => call("Reader::missing", value),
        settings::FEATURES => call_with_list("Reader::features", value),
        settings::DROP => call_with_list("Reader::drop", value),
        settings::WHERE => call("Reader::filter", value),
        settings::METADATA => call("Reader::metadata", value),
        settings::METADATA_SHEET => call("Reader::metadata_sheet", value),
        settings::JOIN => call("Reader::join", value),
        settings::STRATA => call("Reader::strata", value),
        settings::UNITS => call("Reader::units", value),
        settings::TARGET => call("Reader::target", value),
        _ => return None,
    })
}

fn of_dataset(setting: Setting, value: &str) -> Option<String> {
    let method = match (setting, value) {
        (settings::INPUT, "points") => "from_points",
        (settings::INPUT, "distances") => "from_distances",
        (settings::INPUT, "squared") => "from_squared",
        (settings::INPUT, "kernel") => "from_kernel",
        (settings::GROUP, _) => "from_sets",
        (settings::IDS, "") => "with_ids",
        (settings::LABELS, _) => "with_labels",
        (settings::TARGET, _) => "with_targets",
        (settings::METADATA, _) => "with_column",
        (settings::STRATA, _) => "with_strata",
        (settings::UNITS, "none") => "with_independent_objects",
        (settings::UNITS, _) => "with_units",
        _ => return None,
    };
    Some(format!("Dataset::{method}"))
}

fn of_analysis(setting: Setting, value: &str) -> Option<String> {
    Some(match setting {
        settings::ABSENT => "Dataset::with_absent_as_zero".to_owned(),
        settings::PREPARE => call("Params::prepare", value),
        settings::OTHER_PREPARE => call("the other space Params::prepare", value),
        settings::MEASURE => call("Params::measure", value),
        settings::GEOMETRY => call("Params::geometry", value),
        settings::REPAIR => call("Params::repair", value),
        settings::TRANSFORM => call("Params::transform", value),
        settings::SOLVER => call("Params::solver", value),
        settings::AXES => "Params::axes".to_owned(),
        settings::SAVE => "Model::save".to_owned(),
        settings::CHECK => "Space::check".to_owned(),
        settings::CLASSIFY => "Classifier".to_owned(),
        _ => return None,
    })
}

/// `method("value")`, or the bare method if there is no value.
fn call(method: &str, value: &str) -> String {
    if value.is_empty() { method.to_owned() } else { format!("{method}({value:?})") }
}

/// `method(["a", "b"])` for the value `a,b`.
fn call_with_list(method: &str, value: &str) -> String {
    let items: Vec<&str> = value.split(',').collect();
    if value.is_empty() { method.to_owned() } else { format!("{method}({items:?})") }
}
