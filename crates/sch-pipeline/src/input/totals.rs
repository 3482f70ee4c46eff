//! Totals, means and nested ranks, which count the same things twice.

use std::collections::HashMap;

use sch_base::notice::Notice;
use sch_base::way_out::Setting;
use sch_base::{Result, invalid_data};

use crate::dataset::Description;

/// The entry of an object and a feature.
type Entry<'a> = &'a dyn Fn(usize, usize) -> f64;

/// How many rows or columns at each end may be something else, and how many summaries are tested.
const FEW: usize = 8;
/// Room for the rounding of the parts, as in 33 + 33 = 67.
const TOLERANCE: f64 = 0.02;

#[derive(Clone, Copy)]
enum Summary {
    Sum,
    Mean,
}

impl Summary {
    /// The summary that a word of this name suggests, as in `Total reads` or `rowSums`.
    fn called(name: &str) -> Option<Self> {
        let lower = name.trim_end_matches(':').to_lowercase();
        let is_sum = |word: &str| {
            let word =
                word.trim_start_matches("row").trim_start_matches("col").trim_end_matches('s');
            word.starts_with("total")
                || word.ends_with("total")
                || ["sum", "summe", "suma"].contains(&word)
        };
        match lower.as_str() {
            "mean" | "average" => Some(Self::Mean),
            _ => (lower == "all" || lower.split(|c: char| !c.is_alphabetic()).any(is_sum))
                .then_some(Self::Sum),
        }
    }

    fn word(self) -> &'static str {
        match self {
            Self::Sum => "sum",
            Self::Mean => "mean",
        }
    }

    /// Whether, in most of the `lines`, entry `own` summarises one and the same run of the others.
    fn holds(self, own: usize, lines: impl Iterator<Item = Vec<f64>>) -> bool {
        let (mut agreeing, mut filled) = ([[0; FEW + 1]; FEW], 0);
        for mut line in lines.filter(|line| line[own] != 0.0) {
            let value = line.remove(own);
            let mut before = vec![0.0];
            line.iter().for_each(|entry| before.push(before[before.len() - 1] + entry));
            for (start, counts) in agreeing.iter_mut().enumerate() {
                let ends = (0..FEW).map(|spare| line.len().saturating_sub(spare)).chain([own]);
                for (end, count) in ends.zip(counts).filter(|(end, _)| *end >= start + 2) {
                    let parts = if let Self::Mean = self { (end - start) as f64 } else { 1.0 };
                    let expected = (before[end] - before[start]) / parts;
                    *count += usize::from((expected - value).abs() <= TOLERANCE * value.abs());
                }
            }
            filled += 1;
        }
        agreeing.as_flattened().iter().any(|count| 2 * count > filled)
    }
}

/// Refuses an object or a feature that is a summary both by its name and by its numbers, and warns of
/// one that is a sum by its numbers alone.
pub(super) fn check(
    (height, width): (usize, usize),
    entry: Entry<'_>,
    about: &Description,
    notices: &mut Vec<Notice>,
) -> Result<()> {
    let labels = about.labels.as_ref().map_or(&[][..], |labels| &labels.values);
    let features = about.features.as_deref().unwrap_or_default();
    let turned = |k: usize, i: usize| entry(i, k);
    let keep = || Setting::Input.to("points").after("").then("to keep it");
    let by_id = |i: usize| Setting::Where.to(format!("id!={}", about.ids[i]));
    let by_name =
        |k: usize| Setting::Drop.to(features.get(k).cloned().unwrap_or((k + 1).to_string()));
    let directions = [
        (
            "objects",
            [&about.ids[..], labels],
            (height, width),
            entry,
            &by_id as &dyn Fn(usize) -> _,
        ),
        ("features", [features, &[]], (width, height), &turned as Entry<'_>, &by_name as _),
    ];
    for (what, names, (count, length), entry, leave_out) in directions {
        let lines = || (0..length).map(|k| (0..count).map(|i| entry(i, k)).collect());
        let named = names.iter().flat_map(|all| all.iter().enumerate().rev());
        let named = named.filter(|(_, name)| name.len() > 2 && name.contains(char::is_alphabetic));
        for (own, name, summary) in
            named.filter_map(|(k, name)| Some((k, name, Summary::called(name)?))).take(FEW)
        {
            if summary.holds(own, lines()) {
                let error = invalid_data!("{name:?} is the {} of other {what}", summary.word());
                return Err(error.or(leave_out(own)).or(keep()));
            }
        }
        let nested = || {
            nested_rank(names[0])
                .filter(|&(parent, child)| (0..length).all(|k| entry(parent, k) >= entry(child, k)))
        };
        if let Some(own) =
            nested().map(|(parent, _)| parent).or_else(|| sum_of_a_run(count, length, entry))
        {
            let name = names[0].get(own).cloned().unwrap_or((own + 1).to_string());
            let warning = Notice::warning(format!(
                "{name:?} adds up other {what}, as a total or a higher rank does, so those count twice"
            ));
            notices.push(warning.or("keep one rank").or(leave_out(own)).or(keep()));
        }
    }
    Ok(())
}

/// A lineage such as `k__A` that starts another, such as `k__A|p__B`, and that other one.
fn nested_rank(names: &[String]) -> Option<(usize, usize)> {
    let children = || {
        names.iter().enumerate().filter_map(|(k, name)| Some((k, name.rsplit_once(['|', ';'])?.0)))
    };
    children().next()?;
    let places: HashMap<&str, usize> = names.iter().map(String::as_str).zip(0..).collect();
    children().find_map(|(child, parent)| Some((*places.get(parent)?, child)))
}

/// A line near either end that equals the sum of the lines just before or just after it, in so many
/// entries that this is no accident.
fn sum_of_a_run(count: usize, length: usize, entry: Entry<'_>) -> Option<usize> {
    let (length, needed) = (length.min(50), 3 + count.ilog10() as usize);
    let total = |i: usize| (0..length).map(|k| entry(i, k)).sum::<f64>();
    let is_close = |one: f64, other: f64| (one - other).abs() <= 1e-4 * other;
    let sums_up = |own: usize, others: &mut dyn Iterator<Item = usize>| {
        let (wanted, mut sum, mut run) = (total(own), 0.0, Vec::new());
        for (other, part) in others.take(5000).map(|other| (other, total(other))) {
            sum += part;
            run.extend((part > 0.0).then_some(other));
            if part < 0.0 || sum > wanted * (1.0 - 1e-4) {
                break;
            }
        }
        let agrees = |k: usize| is_close(run.iter().map(|&i| entry(i, k)).sum(), entry(own, k));
        let telling = (0..length).filter(|&k| entry(own, k) > 0.0 && entry(own, k) != 1.0);
        run.len() > 1
            && is_close(sum, wanted)
            && telling.count() >= needed
            && (0..length).all(agrees)
    };
    let mut near_ends = (0..count.min(100)).chain(count.saturating_sub(100).max(100)..count);
    near_ends.find(|&own| sums_up(own, &mut (own + 1..count)) || sums_up(own, &mut (0..own).rev()))
}
