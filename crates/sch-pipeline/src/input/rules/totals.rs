//! Totals, means and nested ranks, which count the same things twice.

use std::collections::HashMap;

use sch_base::suggestions::Setting;
use sch_base::{Error, Result, invalid_data};

use super::view::{View, as_it_is};

/// The entries of each row or column that are compared.
const ENTRIES: usize = 50;
/// The rows or columns at each end that are tested.
const EDGE: usize = 100;
/// So many at each end may be something other than the parts of a summary.
const SPARE: usize = 8;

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

    fn length(self) -> usize {
        ENTRIES.min(if self.are_objects { self.view.columns } else { self.view.rows })
    }

    fn entry(self, line: usize, place: usize) -> f64 {
        if self.are_objects {
            (self.view.entry)(line, place)
        } else {
            (self.view.entry)(place, line)
        }
    }

    fn names(self) -> &'a [String] {
        let about = self.view.about;
        if self.are_objects { &about.ids } else { about.features.as_deref().unwrap_or_default() }
    }

    fn refusal(self, line: usize, summary: &str) -> Error {
        let about = self.view.about;
        let (name, others, leave_out) = if self.are_objects {
            let id = &about.ids[line];
            (id.clone(), "objects", Setting::Where.to(format!("id!={id}")))
        } else {
            (about.name_of_feature(line), "features", Setting::Drop.to(about.name_of_feature(line)))
        };
        invalid_data!("{name:?} is the {summary} of other {others}").or(leave_out).or(as_it_is())
    }
}

pub(super) fn require_no_summaries(view: &View<'_>) -> Result<()> {
    for lines in Lines::both(view) {
        let labels = view.about.labels.iter().filter(|_| lines.are_objects);
        let names = labels.map(|labels| &labels.values[..]).chain([lines.names()]);
        let named =
            names.flat_map(|names| near_the_ends(names.len()).map(|line| (line, &names[line])));
        for (line, summary) in
            named.filter_map(|(line, name)| Some((line, summary_called(name)?))).take(SPARE)
        {
            if is_roughly_a_summary(lines, line, summary == "mean") {
                return Err(lines.refusal(line, summary));
            }
        }
        let is_a_sum = |&line: &usize| {
            is_exactly_a_sum(lines, line, line + 1..lines.count())
                || is_exactly_a_sum(lines, line, (0..line).rev())
        };
        if let Some(line) = near_the_ends(lines.count()).find(is_a_sum) {
            return Err(lines.refusal(line, "sum"));
        }
    }
    Ok(())
}

/// Refuses a lineage such as `k__A` beside another that it contains, such as `k__A|p__B`.
pub(super) fn require_one_rank(view: &View<'_>) -> Result<()> {
    for lines in Lines::both(view) {
        let names = lines.names();
        let children = names
            .iter()
            .enumerate()
            .filter_map(|(line, name)| Some((line, name.rsplit_once(['|', ';'])?.0)));
        let Some(_) = children.clone().next() else { continue };
        let line_of: HashMap<&str, usize> = names.iter().map(String::as_str).zip(0..).collect();
        let nested = Vec::from_iter(
            children.filter_map(|(child, parent)| Some((*line_of.get(parent)?, child))),
        );
        let contains = |&(parent, child): &(usize, usize)| {
            (0..lines.length()).all(|place| lines.entry(parent, place) >= lines.entry(child, place))
        };
        if let Some(&(parent, child)) = nested.first().filter(|_| nested.iter().all(contains)) {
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

fn near_the_ends(count: usize) -> impl Iterator<Item = usize> {
    (0..count.min(EDGE)).chain(count.saturating_sub(EDGE).max(EDGE)..count)
}

/// The summary that a name suggests, as `Total reads` and `rowSums` do. Such a name allows for rounding.
fn summary_called(name: &str) -> Option<&'static str> {
    let name = name.trim_end_matches(':').to_lowercase();
    let is_sum = |word: &str| {
        let word = word.trim_start_matches("row").trim_start_matches("col");
        word.contains("total") || word.starts_with("sum") || word == "all"
    };
    if ["mean", "average"].contains(&name.as_str()) {
        return Some("mean");
    }
    name.split(|c: char| !c.is_alphabetic()).any(is_sum).then_some("sum")
}

/// Whether most entries of a line are the sum or the mean of one and the same run of the other lines, to 2%.
fn is_roughly_a_summary(lines: Lines<'_>, line: usize, is_mean: bool) -> bool {
    let others = lines.count() - 1;
    let places =
        Vec::from_iter((0..lines.length()).filter(|&place| lines.entry(line, place) != 0.0));
    let cumulated = |&place: &usize| {
        let mut sums = vec![0.0];
        for other in (0..lines.count()).filter(|&other| other != line) {
            sums.push(sums[sums.len() - 1] + lines.entry(other, place));
        }
        sums
    };
    let sums = Vec::from_iter(places.iter().map(cumulated));
    let summarises = |start: usize, end: usize| {
        let parts = if is_mean { (end - start) as f64 } else { 1.0 };
        let agrees = |&(&place, sums): &(&usize, &Vec<f64>)| {
            is_close((sums[end] - sums[start]) / parts, lines.entry(line, place), 0.02)
        };
        2 * places.iter().zip(&sums).filter(agrees).count() > places.len()
    };
    let mut ends = (others.saturating_sub(SPARE)..=others).chain([line]);
    ends.any(|end| (0..SPARE).any(|start| end >= start + 2 && summarises(start, end)))
}

/// Whether a line is the sum of the first few of its `neighbours`, in too many entries for an accident.
fn is_exactly_a_sum(
    lines: Lines<'_>,
    line: usize,
    neighbours: impl Iterator<Item = usize>,
) -> bool {
    const TOLERANCE: f64 = 1e-4;
    let places = 0..lines.length();
    let total = |line: usize| places.clone().map(|place| lines.entry(line, place)).sum::<f64>();
    // Entries of 0 and 1 add up by chance.
    let telling =
        places.clone().map(|place| lines.entry(line, place)).filter(|x| *x > 0.0 && *x != 1.0);
    if telling.count() < 3 + lines.count().ilog10() as usize {
        return false;
    }
    let mut lacking = total(line) * (1.0 - TOLERANCE);
    let mut parts = Vec::new();
    for neighbour in neighbours.take(5000) {
        let part = total(neighbour);
        if lacking <= 0.0 || part < 0.0 {
            break;
        }
        lacking -= part;
        parts.extend((part > 0.0).then_some(neighbour));
    }
    let sum_at = |place: usize| parts.iter().map(|&part| lines.entry(part, place)).sum::<f64>();
    parts.len() > 1
        && places.clone().all(|place| is_close(sum_at(place), lines.entry(line, place), TOLERANCE))
}

fn is_close(found: f64, wanted: f64, tolerance: f64) -> bool {
    (found - wanted).abs() <= tolerance * wanted.abs()
}
