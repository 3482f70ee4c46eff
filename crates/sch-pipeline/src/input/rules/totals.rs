//! Totals, means and nested ranks, which count the same things twice.

use std::collections::HashMap;

use sch_base::{Error, Result, invalid_data};

use super::view::{View, as_it_is};
use crate::settings;

/// The entries of each row or column that are compared.
const ENTRIES: usize = 50;
/// The rows or columns at each end that are tested.
const EDGE: usize = 100;
/// Up to this many rows or columns at each end may be left out of a summary.
const SPARE: usize = 8;
/// The most rows or columns with a name such as `Total` that are tested.
const MOST_NAMED: usize = 8;
/// The relative error that rounding may cause in a line with such a name.
const NAMED_TOLERANCE: f64 = 0.02;
/// The relative error that is allowed in a sum without such a name.
const EXACT_TOLERANCE: f64 = 1e-4;
/// The most neighbours that are added up in search of a sum.
const MOST_PARTS: usize = 5000;
/// A sum needs this many entries other than 0 and 1, and one more for each power of ten of the lines.
const FEWEST_ENTRIES: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Summary {
    Sum,
    Mean,
}

/// The rows or the columns of a table, which are called lines here.
#[derive(Clone, Copy)]
struct Lines<'a> {
    view: &'a View<'a>,
    are_objects: bool,
}

impl<'a> Lines<'a> {
    fn both(view: &'a View<'a>) -> [Self; 2] {
        [true, false].map(|are_objects| Self { view, are_objects })
    }

    fn count(self) -> usize {
        if self.are_objects { self.view.rows } else { self.view.columns }
    }

    /// How many entries of each line are compared.
    fn length(self) -> usize {
        ENTRIES.min(if self.are_objects { self.view.columns } else { self.view.rows })
    }

    fn entries(self, line: usize) -> impl Iterator<Item = f64> {
        (0..self.length()).map(move |place| self.entry(line, place))
    }

    fn entry(self, line: usize, place: usize) -> f64 {
        if self.are_objects { self.view.get(line, place) } else { self.view.get(place, line) }
    }

    /// Nothing if the lines are only numbered.
    fn names(self) -> &'a [String] {
        let about = self.view.about;
        match (self.are_objects, about.is_numbered) {
            (true, true) => &[],
            (true, false) => &about.ids,
            (false, _) => about.features.as_deref().unwrap_or_default(),
        }
    }

    fn refusal(self, line: usize, summary: Summary) -> Error {
        let about = self.view.about;
        let summary = match summary {
            Summary::Sum => "sum",
            Summary::Mean => "mean",
        };
        let error = if self.are_objects {
            let id = &about.ids[line];
            invalid_data!("{id:?} is the {summary} of other objects")
                .or(settings::WHERE.to(format!("id!={id}")))
        } else {
            let name = about.name_of_feature(line);
            invalid_data!("{name:?} is the {summary} of other features").or(settings::DROP.to(name))
        };
        error.or(as_it_is())
    }

    /// The lines near the ends whose label or name suggests a summary.
    fn named_summaries(self) -> Vec<(usize, Summary)> {
        let labels: &[String] = match &self.view.about.labels {
            Some(labels) if self.are_objects => &labels.values,
            _ => &[],
        };
        let mut found = Vec::new();
        for names in [labels, self.names()] {
            for line in near_the_ends(names.len()) {
                if let Some(summary) = summary_called(&names[line]) {
                    found.push((line, summary));
                }
            }
        }
        found
    }

    /// Whether no entry of the line `part` exceeds that of the line `whole`.
    fn contains(self, whole: usize, part: usize) -> bool {
        (0..self.length()).all(|place| self.entry(whole, place) >= self.entry(part, place))
    }

    /// The running sums of the entries at one place, from 0, over all lines but one.
    fn running_sums(self, place: usize, skipped: usize) -> Vec<f64> {
        let mut sums = vec![0.0];
        for line in (0..self.count()).filter(|&line| line != skipped) {
            sums.push(sums[sums.len() - 1] + self.entry(line, place));
        }
        sums
    }
}

/// Refuses a row or a column that is the sum or the mean of others, such as a last row `Total`.
pub(super) fn require_no_summaries(view: &View<'_>) -> Result<()> {
    for lines in Lines::both(view) {
        for (line, summary) in lines.named_summaries().into_iter().take(MOST_NAMED) {
            if is_roughly_a_summary(lines, line, summary) {
                return Err(lines.refusal(line, summary));
            }
        }
        let mut totals = Totals { lines, known: vec![0.0; lines.count()] };
        if let Some(line) = near_the_ends(lines.count()).find(|&line| totals.is_exactly_a_sum(line))
        {
            return Err(lines.refusal(line, Summary::Sum));
        }
    }
    Ok(())
}

/// Refuses a lineage such as `k__A` beside another that it contains, such as `k__A|p__B`.
pub(super) fn require_one_rank(view: &View<'_>) -> Result<()> {
    for lines in Lines::both(view) {
        let names = lines.names();
        let nested = parents_and_children(names);
        let Some(&(parent, child)) = nested.first() else { continue };
        if nested.iter().all(|&(parent, child)| lines.contains(parent, child)) {
            let error = invalid_data!(
                "{:?} contains {:?}, so the lower rank counts twice",
                names[parent],
                names[child]
            );
            return Err(error.or("keep one rank").or(as_it_is().after("give")));
        }
    }
    Ok(())
}

/// The positions of each pair of lineages of which the second is the first with one more rank.
fn parents_and_children(names: &[String]) -> Vec<(usize, usize)> {
    const BETWEEN_RANKS: [char; 2] = ['|', ';'];
    if !names.iter().any(|name| name.contains(BETWEEN_RANKS)) {
        return Vec::new();
    }
    let line_of: HashMap<&str, usize> = names.iter().map(String::as_str).zip(0..).collect();
    let mut pairs = Vec::new();
    for (child, name) in names.iter().enumerate() {
        if let Some((parent, _)) = name.rsplit_once(BETWEEN_RANKS)
            && let Some(&parent) = line_of.get(parent)
        {
            pairs.push((parent, child));
        }
    }
    pairs
}

fn near_the_ends(count: usize) -> impl Iterator<Item = usize> {
    (0..count.min(EDGE)).chain(count.saturating_sub(EDGE).max(EDGE)..count)
}

/// The summary that a name suggests, as `Total reads` and `rowSums` do. Such a name allows for rounding.
fn summary_called(name: &str) -> Option<Summary> {
    let name = name.trim_end_matches(':').to_lowercase();
    let is_sum = |word: &str| {
        let word = word.trim_start_matches("row").trim_start_matches("col");
        word.contains("total") || word.starts_with("sum") || word == "all"
    };
    if ["mean", "average"].contains(&name.as_str()) {
        return Some(Summary::Mean);
    }
    name.split(|c: char| !c.is_alphabetic()).any(is_sum).then_some(Summary::Sum)
}

/// Whether most entries of a line are, but for rounding, the sum or the mean of one and the same run of the other
/// lines. The run starts near the first line, and ends near the last or just before this one.
fn is_roughly_a_summary(lines: Lines<'_>, line: usize, summary: Summary) -> bool {
    let places =
        Vec::from_iter((0..lines.length()).filter(|&place| lines.entry(line, place) != 0.0));
    let running_sums = Vec::from_iter(places.iter().map(|&place| lines.running_sums(place, line)));
    let summarises = |start: usize, end: usize| {
        let divisor = if summary == Summary::Mean { (end - start) as f64 } else { 1.0 };
        let agreeing = places.iter().zip(&running_sums).filter(|&(&place, sums)| {
            let of_the_run = (sums[end] - sums[start]) / divisor;
            is_close(of_the_run, lines.entry(line, place), NAMED_TOLERANCE)
        });
        2 * agreeing.count() > places.len()
    };
    let others = lines.count() - 1;
    let mut ends = (others.saturating_sub(SPARE)..=others).chain([line]);
    ends.any(|end| (0..SPARE).any(|start| end >= start + 2 && summarises(start, end)))
}

/// The totals of the entries that are compared, each of which is needed for many lines.
struct Totals<'a> {
    lines: Lines<'a>,
    /// Each is 0 until it has been computed.
    known: Vec<f64>,
}

impl Totals<'_> {
    fn of(&mut self, line: usize) -> f64 {
        if self.known[line] == 0.0 {
            self.known[line] = self.lines.entries(line).sum();
        }
        self.known[line]
    }

    /// Whether a line is the sum of the next few or of the last few, in too many entries for an accident.
    fn is_exactly_a_sum(&mut self, line: usize) -> bool {
        let lines = self.lines;
        // Entries of 0 and 1 add up by chance.
        let informative = lines.entries(line).filter(|entry| *entry > 0.0 && *entry != 1.0);
        let fewest = FEWEST_ENTRIES + lines.count().ilog10() as usize;
        informative.take(fewest).count() == fewest
            && (self.adds_up(line, line + 1..lines.count()) || self.adds_up(line, (0..line).rev()))
    }

    /// Whether a line is the sum of as many of its `neighbours` as it takes to reach its total.
    fn adds_up(&mut self, line: usize, neighbours: impl Iterator<Item = usize>) -> bool {
        let mut remainder = self.of(line) * (1.0 - EXACT_TOLERANCE);
        let mut parts = Vec::new();
        for neighbour in neighbours.take(MOST_PARTS) {
            let total = self.of(neighbour);
            if remainder <= 0.0 || total < 0.0 {
                break;
            }
            remainder -= total;
            if total > 0.0 {
                parts.push(neighbour);
            }
        }
        let lines = self.lines;
        let agrees = |place: usize| {
            let sum = parts.iter().map(|&part| lines.entry(part, place)).sum();
            is_close(sum, lines.entry(line, place), EXACT_TOLERANCE)
        };
        parts.len() > 1 && (0..lines.length()).all(agrees)
    }
}

fn is_close(found: f64, wanted: f64, tolerance: f64) -> bool {
    (found - wanted).abs() <= tolerance * wanted.abs()
}
