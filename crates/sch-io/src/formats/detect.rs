//! Telling a format from the start of a file.

use sch_base::{Result, invalid_data};

use super::format::{Expected, Format, Hints};
use super::{biom, npy, phylip, unread};
use crate::settings;
use crate::table::Cell;

const SEPARATORS: [char; 3] = ['\t', ',', ';'];
/// The lines that are looked at to tell a table from a list of strings.
const SAMPLE_LINES: usize = 200;
/// A header may stand below a title, within this many lines.
const HEADER_LINES: usize = 5;

/// The format of a binary file, or `None` for text. A workbook may hold any layout of a table, and an
/// archive that is taken for one may turn out to be an artifact.
pub(super) fn of_bytes(head: &[u8], given: Option<Format>) -> Result<Option<Format>> {
    let is_zip = head.starts_with(b"PK\x03\x04");
    match given {
        None if head.starts_with(npy::MAGIC) => Ok(Some(Format::Npy)),
        None | Some(Format::Biom | Format::Table(None)) if head.starts_with(biom::hdf5::MAGIC) => {
            Ok(Some(Format::Biom))
        }
        Some(Format::Biom) if is_zip => Ok(Some(Format::Qza)),
        None | Some(Format::Table(None)) if is_zip => Ok(Some(Format::Xlsx)),
        Some(Format::Ucr | Format::Pairs) if is_zip => Ok(given),
        Some(Format::Npy | Format::Xlsx | Format::Qza) => Ok(given),
        _ => {
            unread::refuse_binary(head)?;
            Ok(None)
        }
    }
}

/// The format of text that starts with these lines.
pub(super) fn of_text(head: &str, hints: Hints<'_>) -> Result<Format> {
    if head.contains('\0') {
        let error = invalid_data!("this is not plain text").or("save it as text in UTF-8");
        return Err(error.or(settings::ENCODING.to("utf-16le").then("if it is that")));
    }
    if let Some(format) = hints.format {
        return Ok(format);
    }
    if unread::is_json_object(head) {
        return Ok(Format::Biom);
    }
    unread::refuse_text(head)?;
    let is_filled = |line: &&str| !line.is_empty() && !line.starts_with(['#', '%']);
    let lines: Vec<&str> = head.lines().map(str::trim).filter(is_filled).collect();
    // Old FASTA has comments that start with a semicolon.
    let Some(first) = lines.iter().copied().find(|line| !line.starts_with(';')) else {
        return Ok(Format::Table(None));
    };
    match announced_format(head, &lines, first, hints) {
        Some(format) => Ok(format),
        None => format_by_content(head, &lines, first, hints),
    }
}

/// A format that shows itself in its first lines, whatever the caller is looking for.
fn announced_format(head: &str, lines: &[&str], first: &str, hints: Hints<'_>) -> Option<Format> {
    let may_be_matrix = matches!(hints.expected, Expected::Anything | Expected::Numbers);
    if may_be_matrix && hints.header.is_none() && phylip::is_announced(head) {
        return Some(Format::Phylip);
    }
    if first.starts_with('@') {
        if lines.iter().any(|line| line.eq_ignore_ascii_case("@data")) {
            return Some(Format::Ts);
        }
        let has_qualities = lines.iter().take(SAMPLE_LINES).any(|line| line.starts_with('+'));
        if has_qualities && is_text_alone(lines[1]) {
            return Some(Format::Fastq);
        }
    }
    (first.starts_with('>') && !has_empty_corner(head)).then_some(Format::Fasta)
}

/// Tells a table from a file with a string or a tree on each line.
fn format_by_content(head: &str, lines: &[&str], first: &str, hints: Hints<'_>) -> Result<Format> {
    let sample = &lines[..lines.len().min(SAMPLE_LINES)];
    let has_sequences = has_column(sample, "sequence");
    let has_trees = has_column(sample, "tree");
    let holds_only_text =
        !has_sequences && !has_trees && sample.iter().all(|line| is_text_alone(line));
    let is_newick = first.starts_with(['(', '[']) && lines.iter().any(|line| ends_a_tree(line));
    let starts_with_tree = first.starts_with('{') || is_newick;
    Ok(match hints.expected {
        Expected::Strings if !has_sequences => {
            if hints.header != Some(false) {
                require_no_table(sample, first)?;
            }
            Format::Lines
        }
        Expected::Trees if !has_trees => Format::Trees,
        Expected::Anything if starts_with_tree && !has_empty_corner(head) => Format::Trees,
        Expected::Anything if holds_only_text => Format::Lines,
        _ => Format::Table(None),
    })
}

/// Refuses strings that all have the same number of separators.
fn require_no_table(lines: &[&str], first: &str) -> Result<()> {
    let separators = |line: &str| line.matches(SEPARATORS).count();
    let expected = separators(first);
    if expected > 0 && lines.iter().all(|line| separators(line) == expected) {
        return Err(invalid_data!("this looks like a table, but no column is called sequence")
            .or("rename it")
            .or(settings::FORMAT.to("lines").then("to compare whole lines")));
    }
    Ok(())
}

/// Whether a line has no separator and no number.
fn is_text_alone(line: &str) -> bool {
    !line.contains(SEPARATORS) && !line.split([' ', '|']).any(|cell| Cell::of(cell).is_number())
}

/// Whether a line ends with Newick's semicolon, or with that and a comment.
fn ends_a_tree(line: &str) -> bool {
    line.ends_with(';') || (line.ends_with(']') && line.contains(';'))
}

/// Whether one of the first lines is a header with this name in it.
fn has_column(lines: &[&str], name: &str) -> bool {
    let headers = lines.iter().take(HEADER_LINES).enumerate();
    let headers = headers.filter(|(k, line)| *k == 0 || line.contains(SEPARATORS));
    let mut cells = headers.flat_map(|(_, line)| line.split(SEPARATORS).chain(line.split("\" \"")));
    cells.any(|cell| cell.trim().trim_matches('"').eq_ignore_ascii_case(name))
}

/// Whether it starts as a table whose column of ids has no header. In such a table `;a;b` is no FASTA
/// comment, and the id `>2mm` starts no record.
fn has_empty_corner(head: &str) -> bool {
    let mut lines = head.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#'));
    let (Some(header), Some(row)) = (lines.next(), lines.next()) else { return false };
    ['\t', ';'].into_iter().any(|separator| {
        header.starts_with(separator)
            && !row.starts_with(separator)
            && row.split(separator).skip(1).any(|cell| Cell::of(cell.trim()).is_number())
    })
}
