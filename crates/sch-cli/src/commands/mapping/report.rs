//! The report of `sch mapping`: an alignment as text, or else the pairs of items.

use sch_base::text::{Rounded, counted};
use sch_pipeline::analyses::mapping::MappingOutcome;
use sch_pipeline::dataset::Objects;

use crate::report::{Report, percent};
use crate::wording::printable;

/// The pairs that the report lists.
const MOST_LISTED: usize = 20;
/// The columns of a block of an alignment, and the blocks that are shown.
const BLOCKS: (usize, usize) = (60, 40);

pub fn of(outcome: &MappingOutcome) -> Report {
    let (mapping, ids, item) = (&outcome.mapping, &outcome.pair.description.ids, outcome.item());
    let (mut report, (n, m)) = (Report::default(), mapping.shape());
    report.input("Input", &outcome.description);
    report.fact("Measure", &outcome.steps);
    let items = |count: usize| counted(count, item, &format!("{item}s"));
    report.fact("Pair", &format!("{:?} of {}, and {:?} of {}", ids[0], items(n), ids[1], items(m)));
    let kind = if outcome.is_expected { "the expected mapping" } else { "the best mapping" };
    report.fact("Mapping", &format!("{kind}, at the cost {}", Rounded(mapping.cost())));
    match &outcome.pair.objects {
        Objects::Strings(_) => alignment(&mut report, outcome),
        _ => pairs(&mut report, outcome),
    }
    report
}

/// The first pairs of a best mapping, or the heaviest of an expected one.
fn pairs(report: &mut Report, outcome: &MappingOutcome) {
    let (ids, names, item) =
        (&outcome.pair.description.ids, [0, 1].map(|side| outcome.names(side)), outcome.item());
    let (mut shown, mut count) = (Vec::<(usize, usize, f64)>::new(), 0);
    for pair in outcome.mapping.pairs() {
        // Weights that only rounding tells apart keep their order, on every machine.
        let is_before =
            |own: &(usize, usize, f64)| !outcome.is_expected || own.2 >= pair.2 * (1.0 - 1e-9);
        if !shown.get(MOST_LISTED - 1).is_some_and(is_before) {
            shown.insert(shown.partition_point(is_before), pair);
            shown.truncate(MOST_LISTED);
        }
        count += 1;
    }
    let name = |side: usize, k: usize| {
        names[side].get(k).map_or(k.to_string(), |name| format!("{k} {name}"))
    };
    let header =
        [0, 1].map(|side| format!("{}{} of {}", item[..1].to_uppercase(), &item[1..], ids[side]));
    shown.sort_by_key(|pair| (pair.0, pair.1));
    report.table(
        &[&header[0], &header[1], "Weight"],
        2,
        shown
            .iter()
            .map(|&(i, j, weight)| vec![name(0, i), name(1, j), Rounded(weight).to_string()]),
    );
    let order = if item == "node" { ", in postorder" } else { "" };
    let rest = match (count > MOST_LISTED, outcome.is_expected) {
        (false, _) => String::new(),
        (_, true) => " These are the heaviest pairs. Give -o FILE or --json for all.".to_owned(),
        _ => format!(" These are the first of {count} pairs. Give -o FILE or --json for all."),
    };
    report.paragraph(&format!("Positions count from 0{order}.{rest}"));
}

/// Pairs of a weight above a half never cross, so they are an alignment.
fn alignment(report: &mut Report, outcome: &MappingOutcome) {
    let (ids, letters) = (&outcome.pair.description.ids, [0, 1].map(|side| outcome.names(side)));
    let pairs = Vec::from_iter(
        outcome.mapping.pairs().filter(|pair| pair.2 > 0.5 + 1e-9).map(|(i, j, _)| [i, j]),
    );
    let (Some(first), Some(last)) = (pairs.first(), pairs.last()) else {
        return report.paragraph(if outcome.is_expected {
            "No pair of letters is more likely than not."
        } else {
            "No letters are aligned."
        });
    };
    let (mut next, end) = match outcome.measure.is_local() {
        true => (*first, last.map(|k| k + 1)),
        false => ([0, 0], [letters[0].len(), letters[1].len()]),
    };
    let mut columns = Vec::new();
    for pair in pairs.iter().chain([&end]) {
        columns.extend(
            (next[0]..pair[0])
                .map(|i| [Some(i), None])
                .chain((next[1]..pair[1]).map(|j| [None, Some(j)])),
        );
        columns.extend((*pair != end).then_some(pair.map(Some)));
        next = pair.map(|k| k + 1);
    }
    let sign = |column: &[Option<usize>; 2]| match *column {
        [Some(i), Some(j)] if letters[0][i] == letters[1][j] => '|',
        [Some(_), Some(_)] => '.',
        _ => ' ',
    };
    let (same, length) = (columns.iter().filter(|own| sign(own) == '|').count(), columns.len());
    report.fact(
        "Alignment",
        &format!(
            "{same} of {length} columns identical ({}), {} with a gap",
            percent(same as f64 / length as f64),
            length - pairs.len()
        ),
    );

    let names = [0, 1].map(|side| printable(&ids[side], 24));
    let (width, digits) = (
        names.iter().map(|name| name.chars().count()).fold(0, usize::max),
        end[0].max(end[1]).to_string().len(),
    );
    for block in columns.chunks(BLOCKS.0).take(BLOCKS.1) {
        let line = |side: usize| {
            let text = String::from_iter(
                block.iter().map(|own| own[side].map_or("-", |k| &letters[side][k])),
            );
            let number =
                |found: Option<usize>| found.map_or(String::new(), |k| (k + 1).to_string());
            let (from, to) = (
                number(block.iter().find_map(|own| own[side])),
                number(block.iter().rev().find_map(|own| own[side])),
            );
            format!("{:<width$} {from:>digits$} {text} {to}", names[side])
        };
        let signs = " ".repeat(width + digits + 2) + &String::from_iter(block.iter().map(sign));
        report
            .paragraph(&[line(0), signs, line(1)].map(|own| own.trim_end().to_owned()).join("\n"));
    }
    let likely = outcome
        .is_expected
        .then_some("These are the pairs of letters that are more likely than not.");
    let rest = (length > BLOCKS.0 * BLOCKS.1)
        .then_some("The alignment goes on. Give -o FILE or --json for all of it.");
    let remarks = Vec::from_iter(likely.into_iter().chain(rest));
    if !remarks.is_empty() {
        report.paragraph(&remarks.join(" "));
    }
}
