//! Columns of a transposed table that describe its rows, and are no samples, such as the lengths of genes.
//!
//! Real samples agree on which rows are abundant. A column that does not agree with them while they agree with
//! each other is no sample, unless it has zeros as a blank does. If they do not agree, other signs must tell.

use sch_base::suggestions::Setting;
use sch_base::{Result, invalid_data};

use super::view::{View, as_it_is, is_whole, rises};
use crate::dataset::{listed, select};

/// The objects that are looked at, at each end, and the samples that they are compared with.
const EDGE: usize = 8;
/// The least correlation of logarithms that counts as agreement.
const AGREEMENT: f64 = 0.7;
/// A sign counts if a sample would show it by chance less often than this.
const CHANCE: f64 = 0.001;

pub(super) fn require_samples(view: &View<'_>) -> Result<()> {
    let count = view.rows;
    if count < 3 || view.columns < 3 {
        return Ok(());
    }
    let later_half = Samples::of(view, (0..count).rev().take((count / 2).clamp(2, EDGE)));
    let mut suspects =
        Vec::from_iter((0..count - 2).take(EDGE).take_while(|&i| later_half.differ_from(view, i)));
    let first_sample = suspects.len();
    let earlier_half =
        Samples::of(view, (first_sample..count).take(((count - first_sample) / 2).clamp(2, EDGE)));
    suspects.extend(
        (first_sample + 2..count)
            .rev()
            .take(EDGE)
            .take_while(|&i| earlier_half.differ_from(view, i)),
    );
    if suspects.is_empty() {
        return Ok(());
    }
    let names = select(&view.about.ids, &suspects);
    let error = invalid_data!(
        "the numbers under {} are unlike the other samples, and seem to describe the rows",
        listed(&names)
    );
    let as_names = Setting::Ids.to(&names[0]).after("").then("if they name them");
    Err(error.or(Setting::Drop.to(names.join(","))).or(as_names).or(as_it_is()))
}

/// The numbers of some objects that lie away from an end.
struct Samples(Vec<Vec<f64>>);

impl Samples {
    fn of(view: &View<'_>, objects: impl Iterator<Item = usize>) -> Self {
        Self(objects.map(|i| view.row(i).collect()).collect())
    }

    fn differ_from(&self, view: &View<'_>, object: usize) -> bool {
        let column = Vec::from_iter(view.row(object));
        let numbers = || self.0.iter().flatten().copied();
        let rises_alone = column.len() >= 6
            && rises(column.iter().copied())
            && !self.0.iter().any(|sample| rises(sample.iter().copied()));
        // The sensors of a table of series, or of measurements with signs, may differ in any other way.
        if view.are_series || numbers().any(|number| number < 0.0) {
            return rises_alone;
        }
        let among_samples =
            self.0.windows(2).map(|pair| log_correlation(&pair[0], &pair[1])).fold(1.0, f64::min);
        let with_samples =
            self.0.iter().map(|sample| log_correlation(sample, &column)).fold(-1.0, f64::max);
        let zeros = column.iter().filter(|number| **number == 0.0).count();
        let has_few_zeros = 3 * zeros <= column.len().min(100);
        // A correlation of so many numbers has this standard error.
        let error = 1.0 / (column.len() as f64).sqrt();
        if column.len() >= 6 && among_samples >= (3.0 * error).clamp(AGREEMENT, 0.93) {
            return has_few_zeros && with_samples < (among_samples - 0.25).min(0.2 + 2.0 * error);
        }
        let are_counts = numbers().all(is_whole);
        let share_of_zeros =
            numbers().filter(|number| *number == 0.0).count() as f64 / numbers().count() as f64;
        let lacks_zeros = zeros == 0 && (1.0 - share_of_zeros).powi(column.len() as i32) < CHANCE;
        let lies_far_above = are_counts && median(&column) > 5.0 * numbers().fold(0.0, f64::max);
        let alone_has_decimals = are_counts && !column.iter().copied().all(is_whole);
        let agrees = column.len() >= 6 && with_samples > (3.0 * error).min(0.85);
        alone_has_decimals || !agrees && (rises_alone || lies_far_above || lacks_zeros)
    }
}

fn median(numbers: &[f64]) -> f64 {
    *numbers.to_vec().select_nth_unstable_by(numbers.len() / 2, f64::total_cmp).1
}

/// Pearson's correlation of ln(1 + |x|), or 0 if either side is constant.
fn log_correlation(one: &[f64], other: &[f64]) -> f64 {
    let centred = |numbers: &[f64]| {
        let logarithms = Vec::from_iter(numbers.iter().map(|number| number.abs().ln_1p()));
        let mean = logarithms.iter().sum::<f64>() / numbers.len() as f64;
        Vec::from_iter(logarithms.into_iter().map(|logarithm| logarithm - mean))
    };
    let [x, y] = [one, other].map(centred);
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    dot(&x, &y) / (dot(&x, &x) * dot(&y, &y)).sqrt().max(f64::MIN_POSITIVE)
}
