//! The report of `sch mapping`: an alignment as text, or else the pairs of items.

use sch_base::text::{Rounded, counted};
use sch_pipeline::analyses::mapping::MappingOutcome;
use sch_pipeline::dataset::Objects;
use unicode_width::UnicodeWidthStr;

use crate::report::{Report, padding, percent};
use crate::wording::printable;

/// The pairs that the report lists.
const MOST_LISTED: usize = 20;
/// The columns of one block of an alignment.
const BLOCK_WIDTH: usize = 60;
/// The blocks that are shown.
const MOST_BLOCKS: usize = 40;
/// The characters of an id beside a block.
const LONGEST_ID: usize = 24;
/// Weights that differ by less are equal, so that the report is the same on every machine.
const TIE: f64 = 1e-9;

/// The positions of two items, and the weight with which they are mapped to each other.
type Pair = (usize, usize, f64);
/// A column of an alignment: a position in each string, or a gap.
type Column = [Option<usize>; 2];

pub fn of(outcome: &MappingOutcome) -> Report {
    let mapping = &outcome.mapping;
    let ids = &outcome.pair.description.ids;
    let item = outcome.item();
    let (n, m) = mapping.shape();
    let mut report = Report::default();
    report.input("Input", &outcome.description);
    report.fact("Measure", &outcome.steps);
    let items = |count: usize| counted(count, item, &format!("{item}s"));
    report.fact("Pair", &format!("{:?} of {}, and {:?} of {}", ids[0], items(n), ids[1], items(m)));
    let kind = if outcome.is_expected { "the expected mapping" } else { "the best mapping" };
    report.fact("Mapping", &format!("{kind}, at the cost {}", Rounded(mapping.cost())));
    match &outcome.pair.objects {
        Objects::Strings(_) => report_alignment(&mut report, outcome),
        _ => report_pairs(&mut report, outcome),
    }
    report
}

/// The first pairs of a best mapping or the heaviest of an expected one, in order, and the number of all.
fn listed_pairs(outcome: &MappingOutcome) -> (Vec<Pair>, usize) {
    let mut listed = Vec::<Pair>::new();
    let mut count = 0;
    for (i, j, weight) in outcome.mapping.pairs() {
        let comes_first =
            |&(_, _, earlier): &Pair| !outcome.is_expected || earlier >= weight * (1.0 - TIE);
        if !listed.get(MOST_LISTED - 1).is_some_and(comes_first) {
            listed.insert(listed.partition_point(comes_first), (i, j, weight));
            listed.truncate(MOST_LISTED);
        }
        count += 1;
    }
    listed.sort_by_key(|&(i, j, _)| (i, j));
    (listed, count)
}

fn report_pairs(report: &mut Report, outcome: &MappingOutcome) {
    let ids = &outcome.pair.description.ids;
    let names = [0, 1].map(|side| outcome.names(side));
    let item = outcome.item();
    let (listed, count) = listed_pairs(outcome);
    let name = |side: usize, k: usize| {
        names[side].get(k).map_or(k.to_string(), |name| format!("{k} {name}"))
    };
    let header =
        [0, 1].map(|side| format!("{}{} of {}", item[..1].to_uppercase(), &item[1..], ids[side]));
    let row = |&(i, j, weight): &Pair| vec![name(0, i), name(1, j), Rounded(weight).to_string()];
    report.table(&[&header[0], &header[1], "Weight"], 2, listed.iter().map(row));
    let order = if item == "node" { ", in postorder" } else { "" };
    let rest = if count <= MOST_LISTED {
        String::new()
    } else if outcome.is_expected {
        " These are the heaviest pairs. Give -o FILE or --json for all.".to_owned()
    } else {
        format!(" These are the first of {count} pairs. Give -o FILE or --json for all.")
    };
    report.paragraph(&format!("Positions count from 0{order}.{rest}"));
}

fn report_alignment(report: &mut Report, outcome: &MappingOutcome) {
    let letters = [0, 1].map(|side| outcome.names(side));
    // Pairs of a weight above a half never cross, so they are an alignment.
    let likely = outcome.mapping.pairs().filter(|&(_, _, weight)| weight > 0.5 + TIE);
    let pairs = Vec::from_iter(likely.map(|(i, j, _)| [i, j]));
    let (Some(first), Some(last)) = (pairs.first(), pairs.last()) else {
        return report.paragraph(if outcome.is_expected {
            "No pair of letters is more likely than not."
        } else {
            "No letters are aligned."
        });
    };
    let is_local = outcome.measure.is_local();
    let start = if is_local { *first } else { [0, 0] };
    let end = if is_local { last.map(|k| k + 1) } else { [letters[0].len(), letters[1].len()] };
    let columns = columns_of(&pairs, start, end);
    let length = columns.len();
    let same = columns.iter().filter(|column| sign(column, &letters) == '|').count();
    let share = percent(same as f64 / length as f64);
    let gaps = length - pairs.len();
    report.fact(
        "Alignment",
        &format!("{same} of {length} columns identical ({share}), {gaps} with a gap"),
    );

    let ids = [0, 1].map(|side| printable(&outcome.pair.description.ids[side], LONGEST_ID));
    let digits = end[0].max(end[1]).to_string().len();
    for block in columns.chunks(BLOCK_WIDTH).take(MOST_BLOCKS) {
        report.paragraph(&block_as_text(block, &letters, &ids, digits));
    }
    let mut remarks = Vec::new();
    if outcome.is_expected {
        remarks.push("These are the pairs of letters that are more likely than not.");
    }
    if length > BLOCK_WIDTH * MOST_BLOCKS {
        remarks.push("The alignment goes on. Give -o FILE or --json for all of it.");
    }
    if !remarks.is_empty() {
        report.paragraph(&remarks.join(" "));
    }
}

/// The pairs, with a column for each letter from `start` to `end` that is in none.
fn columns_of(pairs: &[[usize; 2]], start: [usize; 2], end: [usize; 2]) -> Vec<Column> {
    let mut columns = Vec::new();
    let mut next = start;
    for pair in pairs.iter().chain([&end]) {
        columns.extend((next[0]..pair[0]).map(|i| [Some(i), None]));
        columns.extend((next[1]..pair[1]).map(|j| [None, Some(j)]));
        if *pair != end {
            columns.push(pair.map(Some));
        }
        next = pair.map(|k| k + 1);
    }
    columns
}

/// The mark between the two letters of a column.
fn sign(column: &Column, letters: &[Vec<String>; 2]) -> char {
    match *column {
        [Some(i), Some(j)] if letters[0][i] == letters[1][j] => '|',
        [Some(_), Some(_)] => '.',
        _ => ' ',
    }
}

/// A line for each string, between its first and last positions from 1, and the signs between the two.
fn block_as_text(
    block: &[Column],
    letters: &[Vec<String>; 2],
    ids: &[String; 2],
    digits: usize,
) -> String {
    let width = ids[0].width().max(ids[1].width());
    let number = |position: Option<usize>| position.map_or(String::new(), |k| (k + 1).to_string());
    let [first, second] = [0, 1].map(|side| {
        let positions = || block.iter().map(|column| column[side]);
        let text = String::from_iter(positions().map(|at| at.map_or("-", |k| &letters[side][k])));
        let from = number(positions().flatten().next());
        let to = number(positions().flatten().next_back());
        format!("{}{} {from:>digits$} {text} {to}", ids[side], padding(&ids[side], width))
    });
    let mut signs = " ".repeat(width + digits + 2);
    signs.extend(block.iter().map(|column| sign(column, letters)));
    [first.trim_end(), signs.trim_end(), second.trim_end()].join("\n")
}
