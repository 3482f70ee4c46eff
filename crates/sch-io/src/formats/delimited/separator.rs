//! Telling the separator of a table from its first lines.

use crate::table::Cell;

/// The separators, from the rarest inside a cell to the commonest.
pub(super) const SEPARATORS: [(u8, &str); 5] =
    [(b'\t', "tab"), (b';', "semicolon"), (b',', "comma"), (b'|', "bar"), (b' ', "space")];

/// The lines that are looked at.
const SAMPLE_LINES: usize = 200;

/// The separator that splits every line or, failing that, the first that splits most of them.
pub(super) fn separator_of(head: &str) -> u8 {
    let lines = head.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#'));
    let lines: Vec<&str> = lines.take(SAMPLE_LINES).collect();
    let last = lines.last().copied().unwrap_or_default();
    if has_spaces_between_decimal_commas(last) {
        return b' ';
    }
    let lines_split_by =
        |separator: u8| lines.iter().filter(|line| splits(separator, line)).count();
    let mut frequent = Vec::from_iter(SEPARATORS.map(|(separator, _)| separator));
    frequent.retain(|&separator| 2 * lines_split_by(separator) > lines.len());
    let first = frequent.first().copied().unwrap_or(b',');
    let splits_all =
        |&separator: &u8| separator != b' ' && lines_split_by(separator) == lines.len();
    match frequent.into_iter().find(splits_all) {
        // Commas in every line may be decimal marks, if another separator already yields numbers.
        Some(b',') if cells(last, first).any(Cell::is_number) => first,
        Some(in_every_line) => in_every_line,
        None => first,
    }
}

/// As in `1,5 2,5`, which would have the cell `5 2` if it were split at its commas.
fn has_spaces_between_decimal_commas(line: &str) -> bool {
    if line.contains(['\t', ';', '|']) {
        return false;
    }
    let holds_two_numbers =
        |cell: &str| cell.split_whitespace().filter(|part| Cell::of(part).is_number()).count() > 1;
    let comma_numbers = cells(line, b' ').filter(|cell| matches!(cell, Cell::CommaNumber(_)));
    line.split(',').any(holds_two_numbers) && comma_numbers.count() > 1
}

/// Whether the line has the separator outside quotes. Spaces at its ends do not count.
fn splits(separator: u8, line: &str) -> bool {
    let line = if separator == b' ' { line.trim() } else { line };
    let mut outside_quotes = line.split('"').step_by(2);
    outside_quotes.any(|part| part.contains(char::from(separator)))
}

fn cells(line: &str, separator: u8) -> impl Iterator<Item = Cell> {
    line.split(char::from(separator)).map(|cell| Cell::of(cell.trim()))
}
