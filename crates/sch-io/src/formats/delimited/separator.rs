//! Telling the separator of a table from its first lines.

use crate::table::Cell;

/// The separators, from the rarest inside a cell to the commonest.
pub(super) const SEPARATORS: [(u8, &str); 5] =
    [(b'\t', "tab"), (b';', "semicolon"), (b',', "comma"), (b'|', "bar"), (b' ', "space")];

/// The separator that splits every line or, failing that, the first that splits most of them.
pub(super) fn separator_of(head: &str) -> u8 {
    let lines = head.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#'));
    let lines: Vec<&str> = lines.take(200).collect();
    let last = lines.last().copied().unwrap_or_default();
    let last_cells =
        |separator: u8| last.split(char::from(separator)).map(|cell| Cell::of(cell.trim()));
    let holds_two_numbers =
        |cell: &str| cell.split_whitespace().filter(|part| Cell::of(part).is_number()).count() > 1;
    // Split at its commas, `1,5 2,5` would have the cell `5 2`.
    if !last.contains(['\t', ';', '|'])
        && last.split(',').any(holds_two_numbers)
        && last_cells(b' ').filter(|cell| matches!(cell, Cell::CommaNumber(_))).count() > 1
    {
        return b' ';
    }
    let lines_split_by = |separator: u8| {
        let splits = |line: &&&str| {
            let line = if separator == b' ' { line.trim() } else { line };
            line.split('"').step_by(2).any(|unquoted| unquoted.contains(char::from(separator)))
        };
        lines.iter().filter(splits).count()
    };
    let usual = SEPARATORS.iter().map(|(separator, _)| *separator);
    let usual: Vec<u8> =
        usual.filter(|&separator| 2 * lines_split_by(separator) > lines.len()).collect();
    let first = usual.first().copied().unwrap_or(b',');
    let in_every_line = usual
        .into_iter()
        .find(|&separator| separator != b' ' && lines_split_by(separator) == lines.len());
    // Commas in every line may be decimal marks, if another separator already yields numbers.
    in_every_line
        .filter(|&separator| separator != b',' || !last_cells(first).any(Cell::is_number))
        .unwrap_or(first)
}
