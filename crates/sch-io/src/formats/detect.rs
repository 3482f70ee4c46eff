//! Telling a format from the start of a file.

use sch_base::way_out::Setting;
use sch_base::{Result, invalid_data};

use super::format::{Expected, Format, Hints};
use super::{biom, npy, phylip, unread};
use crate::table::Cell;

const SEPARATORS: [char; 3] = ['\t', ',', ';'];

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
        _ => unread::refuse_binary(head).map(|()| None),
    }
}

/// The format of text that starts with these lines.
pub(super) fn of_text(head: &str, hints: Hints<'_>) -> Result<Format> {
    if head.contains('\0') {
        let error = invalid_data!("this is not plain text").or("save it as text in UTF-8");
        return Err(error.or(Setting::Encoding.to("utf-16le").then("if it is that")));
    }
    if let Some(format) = hints.format {
        return Ok(format);
    }
    if unread::is_json_object(head) {
        return Ok(Format::Biom);
    }
    unread::refuse_text(head)?;
    let lines: Vec<&str> = head.lines().map(str::trim).collect();
    let is_filled = |line: &&str| !line.is_empty() && !line.starts_with(['#', '%']);
    let lines: Vec<&str> = lines.into_iter().filter(is_filled).collect();
    let first = lines.iter().find(|line| !line.starts_with(';')).copied().unwrap_or_default();
    let (is_table, sample) = (has_empty_corner(head), &lines[..lines.len().min(200)]);
    let may_be_matrix = matches!(hints.expected, Expected::Anything | Expected::Numbers);
    let is_word = |line: &&str| {
        !line.contains(SEPARATORS) && !line.split([' ', '|']).any(|cell| Cell::of(cell).is_number())
    };
    let is_tree = first.starts_with('{')
        || first.starts_with(['(', '[']) && lines.iter().any(|line| ends_a_tree(line));
    Ok(match hints.expected {
        _ if first.is_empty() => Format::Table(None),
        _ if may_be_matrix && hints.header.is_none() && phylip::is_announced(head) => {
            Format::Phylip
        }
        _ if first.starts_with('@') && lines.iter().any(|l| l.eq_ignore_ascii_case("@data")) => {
            Format::Ts
        }
        _ if first.starts_with('@')
            && sample.iter().any(|line| line.starts_with('+'))
            && is_word(&lines[1]) =>
        {
            Format::Fastq
        }
        _ if first.starts_with('>') && !is_table => Format::Fasta,
        Expected::Strings if !has_column(sample, "sequence") => {
            let separators = |line: &str| line.matches(SEPARATORS).count();
            let is_even = sample.iter().all(|line| separators(line) == separators(first));
            if hints.header != Some(false) && separators(first) > 0 && is_even {
                return Err(invalid_data!(
                    "this looks like a table, but no column is called sequence"
                )
                .or("rename it")
                .or(Setting::Format.to("lines").then("to compare whole lines")));
            }
            Format::Lines
        }
        Expected::Trees if !has_column(sample, "tree") => Format::Trees,
        Expected::Anything if is_tree && !is_table => Format::Trees,
        Expected::Anything
            if !has_column(sample, "sequence")
                && !has_column(sample, "tree")
                && sample.iter().all(is_word) =>
        {
            Format::Lines
        }
        _ => Format::Table(None),
    })
}

/// Whether a line ends with Newick's semicolon, or with that and a comment.
fn ends_a_tree(line: &str) -> bool {
    line.ends_with(';') || line.ends_with(']') && line.contains(';')
}

/// Whether one of the first lines is a header with this name in it.
fn has_column(lines: &[&str], name: &str) -> bool {
    let headers = lines.iter().take(5).enumerate();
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
