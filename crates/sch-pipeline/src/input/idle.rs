//! Options that have no meaning for a kind of file.

use sch_base::suggestions::Setting;
use sch_io::formats::{Content, Format, Opened};

use super::reading::{Log, Reading};
use crate::dataset::InputKind;

/// Records each option that cannot act on this file.
pub(super) fn note_for_file(opened: &Opened, reading: &Reading, log: &mut Log) {
    let Opened { format, content } = opened;
    let is_table = matches!(content, Content::Cells(_));
    let is_workbook = matches!(content, Content::Cells(cells) if cells.separator.is_none());
    let is_array = matches!(content, Content::Array(_));
    let has_columns = is_table && !reading.lists_pairs(*format);
    let has_features = has_columns || matches!(content, Content::Counts(_));
    let has_metadata = reading.metadata.is_some();
    let is_new = reading.fitted.is_some();
    let names_ids = reading.ids.as_deref().is_some_and(|name| name != "none");
    let wants_points = reading.kind == Some(InputKind::Points);
    let wants_a_matrix = reading.kind.is_some() && !wants_points;
    let is_long = !reading.long.is_empty();

    let mut refuse_if = |is_idle: bool, setting: Setting, cause: &str| {
        if is_idle {
            log.cannot_act(setting, cause);
        }
    };
    refuse_if(
        reading.encoding.is_some() && !opened.is_text() && !has_metadata,
        Setting::Encoding,
        "only a file of text has an encoding",
    );
    refuse_if(
        reading.sheet.is_some() && !is_workbook,
        Setting::Sheet,
        "only a workbook has sheets",
    );
    refuse_if(
        reading.header.is_some() && !is_table && *format != Format::Lines,
        Setting::Header,
        "only a table has a header",
    );
    refuse_if(
        reading.decimal.is_some() && !is_table && !has_metadata,
        Setting::Decimal,
        "only a table has a decimal mark",
    );
    refuse_if(
        reading.transpose && !is_array && !has_features,
        Setting::Transpose,
        "only a table or an array can be transposed",
    );
    refuse_if(
        wants_points && *format == Format::Pairs && !is_new,
        Setting::Input,
        "a list of pairs gives a matrix",
    );
    refuse_if(
        wants_a_matrix && !is_table && !is_array,
        Setting::Input,
        "it holds objects, and no matrix",
    );
    refuse_if(
        names_ids && !has_metadata && (!has_columns || is_long),
        Setting::Ids,
        "its ids come from no column that can be chosen",
    );
    refuse_if(
        !reading.picked.is_empty() && !has_features,
        Setting::Features,
        "it has no columns to pick features from",
    );
    refuse_if(
        reading.group.is_some() && !has_columns && !is_new,
        Setting::Group,
        "it is no table with a row for each point",
    );
    let holds_no_values = wants_a_matrix && !reading.fills_identities()
        || matches!(content, Content::Strings(_) | Content::Trees(_));
    refuse_if(
        reading.missing.is_some() && holds_no_values,
        Setting::Missing,
        "only features and series may have missing values",
    );
    refuse_if(is_long && !has_columns, Setting::Long, "it is no long table");
    refuse_if(
        reading.repeats.is_some() && !is_long,
        Setting::Repeats,
        "only a long table has repeated pairs",
    );
}
