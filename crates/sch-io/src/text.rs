//! Telling which kind of text a file is.

use std::io::{BufRead, BufReader, Read};

use encoding_rs::WINDOWS_1252;
use sch_base::resources::budget::reserve;
use sch_base::{Context, Result, invalid_data, invalid_parameter};

use crate::cell::Cell;
use crate::phylip::Opening;
use crate::stream::{Stream, unreadable};
use crate::table::{self, Source};
use crate::{Content, Expected, TableOptions, records};

/// The bytes from which the format and the layout are guessed, rounded up to whole lines.
const SAMPLE_BYTES: usize = 1 << 20;
const SAMPLE_LINES: usize = 10_000;
/// The longest line, enough for millions of columns.
const LONGEST_LINE: u64 = 1 << 28;

pub(crate) fn read(stream: Stream, options: &TableOptions, cx: &Context) -> Result<Content> {
    let (gzip, utf16) = (stream.gzip, stream.is_utf16());
    let length = stream.file.as_ref().filter(|_| !utf16).map_or(0, |(_, length)| *length);
    let (mut text, mut head) = (BufReader::new(stream.into_text()?), Vec::new());
    // Series may be ragged, so that the widest row can come last.
    let sample = if options.expected == Expected::Series { usize::MAX } else { SAMPLE_BYTES };
    read_lines(&mut text, &mut head, sample, cx)?;
    if head.contains(&0) {
        return Err(invalid_data!("this is not text or .npy; save it as text in UTF-8"));
    }
    let first_lines = String::from_utf8_lossy(&head);
    let parser = record_parser(&first_lines, options);
    let may_be_matrix = matches!(options.expected, Expected::Anything | Expected::Numbers);
    let opening = Opening::of(&first_lines).filter(|_| may_be_matrix && options.header.is_none());
    if let Some(opening) = opening {
        read_lines(&mut text, &mut head, usize::MAX, cx)?;
        match opening.as_table(&decode(head.clone())) {
            Err(_) if opening.is_doubtful() => {}
            parsed => {
                let (head, form) = parsed?;
                let options =
                    TableOptions { header: Some(true), transpose: false, ..options.clone() };
                let source = Source { head, text: std::io::empty(), length: 0, gzip, utf16 };
                let table = table::read(source, &options, cx)?;
                return Ok(Content::Table(Box::new(table.in_dialect(form))));
            }
        }
    }
    let Some(parse) = parser else {
        return table::read(Source { head, text, length, gzip, utf16 }, options, cx)
            .map(|table| Content::Table(Box::new(table)));
    };
    if options.transpose {
        return Err(invalid_parameter!(
            "only a table or an array can be transposed, but this has one object after another"
        ));
    }
    read_lines(&mut text, &mut head, usize::MAX, cx)?;
    parse(&decode(head))
}

/// A model is one line, so only the memory budget limits the length of a line here.
pub(crate) fn read_whole(stream: Stream, cx: &Context) -> Result<String> {
    let (mut text, mut bytes) = (stream.into_text()?, Vec::new());
    while text.by_ref().take(1 << 20).read_to_end(&mut bytes).map_err(unreadable)? > 0 {
        reserve(cx, bytes.len() as f64 / 2.0, "reading the file", "")?;
    }
    Ok(decode(bytes))
}

fn decode(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|fault| {
        WINDOWS_1252.decode_without_bom_handling(fault.as_bytes()).0.into_owned()
    })
}

/// Reads whole lines until there are `enough` bytes, and at least eight lines.
fn read_lines(
    text: &mut impl BufRead,
    bytes: &mut Vec<u8>,
    enough: usize,
    cx: &Context,
) -> Result<()> {
    for lines in 0usize.. {
        if (bytes.len() >= enough || lines >= SAMPLE_LINES && enough == SAMPLE_BYTES)
            && lines >= 8
            && bytes.ends_with(b"\n")
        {
            break;
        }
        // The text is held about four times over, and each line may become an object with an id.
        let room = reserve(
            cx,
            bytes.len() as f64 / 2.0 + 16.0 * lines as f64,
            "reading the file",
            "take a part of it",
        )?;
        let most = LONGEST_LINE.min(2 * room as u64 + 2);
        match text.take(most).read_until(b'\n', bytes).map_err(unreadable)? as u64 {
            0 => break,
            LONGEST_LINE => return Err(invalid_data!("a line is over 256 MiB long; use .npy")),
            _ => {}
        }
    }
    Ok(())
}

type Parser = fn(&str) -> Result<Content>;

/// Whether it starts as a table whose ids have no header. Then `;a;b` is no comment, and `>2mm` no record.
fn has_empty_corner(head: &str) -> bool {
    let mut lines = head.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#'));
    let (Some(header), Some(row)) = (lines.next(), lines.next()) else { return false };
    ['\t', ';'].into_iter().any(|separator| {
        header.starts_with(separator)
            && !row.starts_with(separator)
            && row.split(separator).skip(1).any(|cell| Cell::of(cell.trim().as_bytes()).is_number())
    })
}

/// The parser for these first lines, unless they are those of a table.
fn record_parser(head: &str, options: &TableOptions) -> Option<Parser> {
    const SEPARATORS: [char; 3] = ['\t', ',', ';'];
    let lines = || {
        head.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with(['#', '%']))
    };
    let first = lines()
        .find(|line| !line.starts_with(';'))
        .filter(|_| options.expected != Expected::Edges)?;
    let has_column = |name: &str| {
        let mut headers =
            lines().take(5).enumerate().filter(|(k, line)| *k == 0 || line.contains(SEPARATORS));
        headers.any(|(_, line)| {
            line.split(SEPARATORS)
                .any(|cell| cell.trim().trim_matches('"').eq_ignore_ascii_case(name))
        })
    };
    let is_word = |line: &str| {
        !line.contains(SEPARATORS)
            && !line.split_whitespace().any(|cell| Cell::of(cell.as_bytes()).is_number())
    };
    let is_tree = first.starts_with('{')
        || first.starts_with(['(', '[']) && lines().any(|line| line.ends_with(';'));
    let trees: Parser = |text| records::trees(text).map(Content::Trees);
    let separators = |line: &str| line.matches(SEPARATORS).count();
    let is_table = options.header != Some(false)
        && separators(first) > 0
        && lines().take(200).all(|line| separators(line) == separators(first));
    let misnamed: Parser = |_| {
        Err(invalid_data!(
            "this looks like a table, but no column is called sequence; rename it, or give --header no to compare whole lines"
        ))
    };
    let strings: Parser = |text| records::strings(text).map(Content::Strings);
    match options.expected {
        _ if first.starts_with('@') && lines().any(|line| line.eq_ignore_ascii_case("@data")) => {
            Some(|text| records::series(text).map(Content::Series))
        }
        _ if first.starts_with('>') && !has_empty_corner(head) => {
            Some(|text| records::fasta(text).map(Content::Strings))
        }
        Expected::Strings => {
            (!has_column("sequence")).then_some(if is_table { misnamed } else { strings })
        }
        Expected::Trees => (!has_column("tree")).then_some(trees),
        Expected::Anything if is_tree && !has_empty_corner(head) => Some(trees),
        Expected::Anything
            if !has_column("sequence") && !has_column("tree") && lines().take(200).all(is_word) =>
        {
            Some(strings)
        }
        _ => None,
    }
}
