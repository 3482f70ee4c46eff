//! The rules that need the text of a table.

use std::collections::HashSet;

use sch_base::{Result, invalid_data};
use sch_io::table::Cell;

use super::view::as_it_is;
use crate::dataset::days_of;
use crate::input::roles::{Frame, Role, names_taxa};
use crate::settings;

/// The rows that are looked at.
const SAMPLE: usize = 500;
/// Text with this many semicolons is a lineage, even without prefixes such as `k__`.
const SEMICOLONS_OF_A_LINEAGE: usize = 3;
/// The fewest names that the rows and the columns of a matrix with a wrong name have in common.
const FEWEST_SHARED_NAMES: usize = 3;
/// In fewer rows, distinct text after numbers is not taken for ids.
const ROWS_FOR_IDS: usize = 4;
/// The fewest objects in a list of pairs that names them by numbers.
const FEWEST_NUMBERED_OBJECTS: usize = 4;
/// A column of text holds scores, wherever it stands, if this share of its cells are numbers.
const SHARE_OF_NUMBERS: f64 = 0.2;
/// A column holds quantities if more than this share of its cells have one and the same unit.
const SHARE_WITH_THE_UNIT: f64 = 0.9;

/// Refuses a table whose rows are taxa, pairs of objects, or the rows of a matrix with a wrong name.
pub(in crate::input) fn require_rows_of_objects(frame: &Frame) -> Result<()> {
    if lists_taxa(frame) {
        let error =
            invalid_data!("the rows are taxa or features, so the samples seem to be the columns");
        return Err(error.or(settings::TRANSPOSE.to("")).or(as_it_is()));
    }
    if let Some(name) = odd_name_of_a_matrix(frame) {
        let error = invalid_data!(
            "this looks like a matrix, but {name:?} does not name one row and one column"
        );
        return Err(error.or("correct that").or(as_it_is().after("give")));
    }
    if let Some((ids, before)) = ids_after_numbers(frame) {
        let error = invalid_data!(
            "the column {ids:?} seems to hold the ids, so the numbers before it may be no features"
        );
        return Err(error.or(settings::DROP.to(before.join(","))).or(as_it_is()));
    }
    if lists_pairs(frame) {
        return Err(invalid_data!(
            "this looks like a list of pairs with their distances or similarities"
        )
        .or(settings::FORMAT.to("pairs"))
        .or(settings::INPUT.to("graph").after("").then("for the shortest paths"))
        .or(as_it_is()));
    }
    Ok(())
}

/// Whether the rows are taxa: the ids have a header such as `#OTU ID`, they are `ASV1`, `ASV2` and so on, or the
/// rows have lineages.
fn lists_taxa(frame: &Frame) -> bool {
    if frame.table.notation.transposed {
        return false;
    }
    // Without ids, a column of taxa is more likely the key of a long table.
    let Some(ids) = frame.id_column() else { return false };
    let holds_taxa = |&k: &usize| share_of_cells(frame, k, is_taxon) > 0.5;
    names_taxa(frame.table.name(ids))
        || frame.with_role(&[Role::Ids, Role::Text]).iter().any(holds_taxa)
}

/// As in `k__Bacteria`, `Bacteria;Firmicutes;Bacilli;Bacillales` and `OTU12`.
fn is_taxon(text: &str) -> bool {
    let has_rank_prefix = text.get(1..3) == Some("__");
    let has_ranks = text.matches(';').count() >= SEMICOLONS_OF_A_LINEAGE;
    let without_number = text.trim_end_matches(|c: char| c.is_ascii_digit());
    has_rank_prefix || has_ranks || names_taxa(without_number)
}

/// A name that only a row or only a column has, if three quarters of them are shared.
fn odd_name_of_a_matrix(frame: &Frame) -> Option<String> {
    if !frame.table.notation.has_header {
        return None;
    }
    let id_column = frame.id_column()?;
    let names = frame.names(frame.with_role(&[Role::Feature]));
    if 4 * names.len() < 3 * frame.table.rows() {
        return None;
    }
    let ids = frame.texts(id_column);
    let known: HashSet<&String> = names.iter().collect();
    let shared = ids.iter().filter(|id| known.contains(id)).count();
    let most_are_shared = 4 * shared >= 3 * ids.len().max(names.len());
    if shared < FEWEST_SHARED_NAMES || !most_are_shared {
        return None;
    }
    let odd_row = ids.iter().find(|id| !known.contains(id));
    let odd = odd_row.or_else(|| names.iter().find(|name| !ids.contains(name)));
    Some(odd.map_or("a repeated header", String::as_str).to_owned())
}

/// In a table without ids, a column of distinct text that has a few columns of whole numbers before it and more
/// features after it, as `code` has in `year, code, a, b, c`. Returns its name and the names of those before it.
fn ids_after_numbers(frame: &Frame) -> Option<(&str, Vec<String>)> {
    if frame.id_column().is_some() || frame.table.rows() < ROWS_FOR_IDS {
        return None;
    }
    let ids = frame.with_role(&[Role::Text]).into_iter().find(|&k| frame.is_distinct(k))?;
    let (before, after): (Vec<usize>, Vec<usize>) =
        frame.with_role(&[Role::Feature]).into_iter().partition(|&k| k < ids);
    let are_few = (1..after.len()).contains(&before.len());
    if !are_few || before.iter().any(|&k| frame.has_fractions(k)) {
        return None;
    }
    Some((frame.table.name(ids), frame.names(before)))
}

/// Whether the first two columns name the same objects and more columns follow, as in `Paris, Rome, 1106`. If the
/// names are numbers, they must cover every pair.
fn lists_pairs(frame: &Frame) -> bool {
    let table = &frame.table;
    let mut columns = frame.with_role(&[Role::Ids, Role::Text, Role::Feature, Role::Names]);
    columns.retain(|&k| frame.roles[k] != Role::Ids || frame.is_text(k));
    let [from, to, _, ..] = columns[..] else { return false };
    let pairs = Vec::from_iter(table.texts(from).zip(table.texts(to)).take(SAMPLE));
    let (firsts, seconds): (HashSet<_>, HashSet<_>) = pairs.iter().cloned().unzip();
    let shared = firsts.intersection(&seconds).count();
    let share_their_names = 3 * shared >= firsts.len().min(seconds.len());
    let nearly_all_differ = 10 * HashSet::<_>::from_iter(&pairs).len() >= 9 * pairs.len();
    if !share_their_names || !nearly_all_differ {
        return false;
    }
    if frame.is_text(from) && frame.is_text(to) {
        return true;
    }
    let objects = firsts.union(&seconds).count();
    let is_complete =
        objects >= FEWEST_NUMBERED_OBJECTS && 2 * pairs.len() >= objects * (objects - 1);
    let are_whole = !frame.has_fractions(from) && !frame.has_fractions(to);
    columns.len() == 3 && is_complete && are_whole
}

/// Refuses a column of text that holds what was measured. It would be left out, or be a category.
pub(in crate::input) fn require_no_lost_columns(
    frame: &Frame,
    labels: &str,
    takes_text: bool,
) -> Result<()> {
    let features = frame.with_role(&[Role::Feature]);
    for k in frame.with_role(&[Role::Text]) {
        let column = &frame.table.columns()[k];
        if column.is_numeric() {
            continue;
        }
        let name = column.name();
        let is_among_features = features.first() < Some(&k) && Some(&k) < features.last();
        let error = if holds_scores(frame, k, is_among_features) {
            invalid_data!("the column {name:?} mixes numbers and symbols")
                .or("make its cells plain numbers")
        } else if holds_quantities(frame, k) {
            invalid_data!("the column {name:?} holds numbers with a unit").or("remove the unit")
        } else if takes_text && holds_unread_dates(frame, k) {
            invalid_data!(
                "the column {name:?} holds dates or times, which would be categories with no order"
            )
            .or("write them all as in 2024-03-01")
            .or("as numbers, such as days from the start")
        } else if column.is_logical() && !takes_text && labels != name {
            invalid_data!(
                "the column {name:?} holds TRUE and FALSE, which may be a feature or groups"
            )
            .or(settings::FEATURES.after("list it with the other features in"))
        } else {
            continue;
        };
        return Err(error
            .or(settings::DROP.to(name))
            .or(settings::LABELS.to(name).after(""))
            .or(as_it_is()));
    }
    Ok(())
}

/// As in Braun-Blanquet's `r`, `+`, `1`, `2`. Away from the features, a stray number is more likely a name.
fn holds_scores(frame: &Frame, column: usize, is_among_features: bool) -> bool {
    let share_of_numbers = frame.table.columns()[column].share_of_numbers();
    if share_of_numbers >= SHARE_OF_NUMBERS {
        return true;
    }
    let is_score = |text: &str| text.chars().count() <= 2 && !text.starts_with(char::is_alphabetic);
    is_among_features && (share_of_numbers > 0.0 || share_of_cells(frame, column, is_score) >= 0.5)
}

/// As in `5 cm`, `9.5 cm`. If they mostly repeat, as `24h` and `48h` do, they name groups.
fn holds_quantities(frame: &Frame, column: usize) -> bool {
    let first_cell = frame.table.text(0, column);
    let Some(unit) = unit_of(&first_cell) else { return false };
    let distinct: HashSet<_> = frame.table.texts(column).take(SAMPLE).collect();
    let mostly_differ = 2 * distinct.len() > frame.table.rows().min(SAMPLE);
    let has_the_unit = |text: &str| unit_of(text) == Some(unit);
    mostly_differ && share_of_cells(frame, column, has_the_unit) > SHARE_WITH_THE_UNIT
}

/// What follows the number, if the text starts with one.
fn unit_of(text: &str) -> Option<&str> {
    let number = text.trim_end_matches(|c: char| !c.is_ascii_digit());
    Cell::of(number).is_number().then_some(&text[number.len()..])
}

/// Whether it holds dates or times, and some are not written as ISO 8601 has it.
fn holds_unread_dates(frame: &Frame, column: usize) -> bool {
    let is_read = |text: &str| Cell::of(text).is_gap() || days_of(text).is_some();
    share_of_cells(frame, column, is_date_or_time) > 0.5
        && !frame.table.texts(column).all(|text| is_read(&text))
}

/// As in `1.5.23`, `May 3 2023`, `2023-05` and `9:30`: three numbers, or two with a year or a colon.
fn is_date_or_time(text: &str) -> bool {
    let numbers =
        Vec::from_iter(text.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty()));
    let has_year = numbers.iter().any(|number| Cell::of(number).is_year());
    let lacks_letters = !text.contains(char::is_alphabetic);
    let has_year_or_colon = has_year || text.contains(':');
    (numbers.len() >= 3 && lacks_letters) || (numbers.len() >= 2 && has_year_or_colon)
}

/// The share of the first filled cells that pass a test.
fn share_of_cells(frame: &Frame, column: usize, test: impl Fn(&str) -> bool) -> f64 {
    let filled =
        Vec::from_iter(frame.table.texts(column).take(SAMPLE).filter(|text| !text.is_empty()));
    filled.iter().filter(|text| test(text)).count() as f64 / filled.len() as f64
}
