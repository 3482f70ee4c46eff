//! Options that have no meaning for a kind of file.

use sch_io::formats::{Content, Format, Opened};

use super::reading::{Log, Reading};
use crate::dataset::InputKind;
use crate::settings;

/// Records each option that cannot act on this file.
pub(super) fn note_for_file(opened: &Opened, reading: &Reading, log: &mut Log) {
    let Opened { format, content } = opened;
    let is_table = matches!(content, Content::Cells(_));
    let is_workbook = matches!(content, Content::Cells(cells) if cells.separator.is_none());
    let is_array = matches!(content, Content::Array(_));
    let has_columns = is_table && !reading.lists_pairs(*format);
    let has_features = has_columns || matches!(content, Content::Counts(_));
    let has_metadata = reading.metadata.is_some();
    let is_new = reading.is_for_new_objects();
    let names_ids = reading.ids.as_deref().is_some_and(|name| name != "none");
    let wants_points = reading.kind == Some(InputKind::Points);
    let wants_a_matrix = reading.kind.is_some() && !wants_points;
    let is_long = !reading.long.is_empty();

    if reading.encoding.is_some() && !opened.is_text() && !has_metadata {
        log.cannot_act(settings::ENCODING, "only a file of text has an encoding");
    }
    if reading.sheet.is_some() && !is_workbook {
        log.cannot_act(settings::SHEET, "only a workbook has sheets");
    }
    let may_have_header = is_table || *format == Format::Lines;
    if reading.header.is_some() && !may_have_header {
        log.cannot_act(settings::HEADER, "only a table has a header");
    }
    let reads_a_table = is_table || has_metadata;
    if reading.decimal.is_some() && !reads_a_table {
        log.cannot_act(settings::DECIMAL, "only a table has a decimal mark");
    }
    let can_be_transposed = is_array || has_features;
    if reading.transpose && !can_be_transposed {
        log.cannot_act(settings::TRANSPOSE, "only a table or an array can be transposed");
    }
    if wants_points && *format == Format::Pairs && !is_new {
        log.cannot_act(settings::INPUT, "a list of pairs gives a matrix");
    }
    let may_hold_a_matrix = is_table || is_array;
    if wants_a_matrix && !may_hold_a_matrix {
        log.cannot_act(settings::INPUT, "it holds objects, and no matrix");
    }
    let has_a_choice_of_ids = has_metadata || (has_columns && !is_long);
    if names_ids && !has_a_choice_of_ids {
        log.cannot_act(settings::IDS, "its ids come from no column that can be chosen");
    }
    if !reading.picked.is_empty() && !has_features {
        log.cannot_act(settings::FEATURES, "it has no columns to pick features from");
    }
    if reading.group.is_some() && !has_columns && !is_new {
        log.cannot_act(settings::GROUP, "it is no table with a row for each point");
    }
    let wants_a_full_matrix = wants_a_matrix && !reading.fills_identities();
    let has_no_numbers = matches!(content, Content::Strings(_) | Content::Trees(_));
    if reading.missing.is_some() && (wants_a_full_matrix || has_no_numbers) {
        log.cannot_act(settings::MISSING, "only features and series may have missing values");
    }
    if is_long && !has_columns {
        log.cannot_act(settings::LONG, "it is no long table");
    }
    if reading.repeats.is_some() && !is_long {
        log.cannot_act(settings::REPEATS, "only a long table has repeated pairs");
    }
}
