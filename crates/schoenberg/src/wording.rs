//! The settings that errors and notices suggest, as the methods of this crate.

use sch_base::suggestions::Setting;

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
        Setting::Input => call("Reader::input", value),
        Setting::Format => call("Reader::format", value),
        Setting::Encoding => call("Reader::encoding", value),
        Setting::Sheet => call("Reader::sheet", value),
        Setting::Header if value.is_empty() => "Reader::header".to_owned(),
        Setting::Header => format!("Reader::header({})", value == "yes"),
        Setting::Decimal => call("Reader::decimal", value),
        Setting::Transpose => "Reader::transpose".to_owned(),
        Setting::Ids => call("Reader::ids", value),
        Setting::Labels => call("Reader::labels", value),
        Setting::Group => call("Reader::group", value),
        Setting::Long => call_with_list("Reader::long", value),
        Setting::Repeats => call("Reader::repeats", value),
        Setting::Missing => call("Reader::missing", value),
        Setting::Features => call_with_list("Reader::features", value),
        Setting::Drop => call_with_list("Reader::drop", value),
        Setting::Where => call("Reader::filter", value),
        Setting::Metadata => call("Reader::metadata", value),
        Setting::MetadataSheet => call("Reader::metadata_sheet", value),
        Setting::Join => call("Reader::join", value),
        Setting::Strata => call("Reader::strata", value),
        Setting::Units => call("Reader::units", value),
        Setting::Target => call("Reader::target", value),
        _ => return None,
    })
}

fn of_dataset(setting: Setting, value: &str) -> Option<String> {
    let method = match (setting, value) {
        (Setting::Input, "points") => "from_points",
        (Setting::Input, "distances") => "from_distances",
        (Setting::Input, "squared") => "from_squared",
        (Setting::Input, "kernel") => "from_kernel",
        (Setting::Group, _) => "from_sets",
        (Setting::Ids, "") => "with_ids",
        (Setting::Labels, _) => "with_labels",
        (Setting::Target, _) => "with_targets",
        (Setting::Metadata, _) => "with_column",
        (Setting::Strata, _) => "with_strata",
        (Setting::Units, "none") => "with_independent_objects",
        (Setting::Units, _) => "with_units",
        _ => return None,
    };
    Some(format!("Dataset::{method}"))
}

fn of_analysis(setting: Setting, value: &str) -> Option<String> {
    Some(match setting {
        Setting::Absent => "Dataset::with_absent_as_zero".to_owned(),
        Setting::Prepare => call("Params::prepare", value),
        Setting::OtherPrepare => call("the other space Params::prepare", value),
        Setting::Measure => call("Params::measure", value),
        Setting::Geometry => call("Params::geometry", value),
        Setting::Repair => call("Params::repair", value),
        Setting::Transform => call("Params::transform", value),
        Setting::Solver => call("Params::solver", value),
        Setting::Axes => "Params::axes".to_owned(),
        Setting::Save => "Model::save".to_owned(),
        Setting::Check => "Space::check".to_owned(),
        Setting::Classify => "Classifier".to_owned(),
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
