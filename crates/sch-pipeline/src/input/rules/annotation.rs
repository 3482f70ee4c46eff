//! Columns of a transposed table that describe its rows, and are no samples, such as the lengths of genes.
//!
//! Real samples agree on which rows are abundant: their logarithms correlate. A column that does not correlate
//! with samples that correlate with each other is no sample, unless it has many zeros, as a blank sample does.
//! If the samples do not correlate, a column is judged by other signs, such as being the only one with decimals.
//!
//! The table has been transposed by now, so each column of the file is a row of the view.

use sch_base::{Result, invalid_data};

use super::view::{View, as_it_is, is_whole, rises};
use crate::dataset::{listed, select};
use crate::settings;

/// The most objects that are tested at each end, and the most samples that they are compared with.
const EDGE: usize = 8;
/// With fewer numbers in a column, a rise or a correlation is no evidence.
const FEWEST_NUMBERS: usize = 6;
/// A correlation counts if it is this many standard errors above 0.
const STANDARD_ERRORS: f64 = 3.0;
/// The correlation that samples need among themselves stays in this range, however long the columns are.
const LEAST_AGREEMENT: f64 = 0.7;
const MOST_AGREEMENT: f64 = 0.93;
/// A column that correlates more than this with a sample agrees with it, however short it is.
const CLEAR_AGREEMENT: f64 = 0.85;
/// An annotation correlates with the samples by at least this much less than they do with each other.
const CORRELATION_GAP: f64 = 0.25;
/// Its correlation is also below this, plus two standard errors.
const WEAK_CORRELATION: f64 = 0.2;
/// A column with more zeros than this may be a blank sample, however long it is.
const MOST_ZEROS: usize = 33;
/// A column lies far above the samples if its median is more than this many times their largest count.
const FAR_ABOVE: f64 = 5.0;
/// A sign counts if a sample would show it by chance less often than this.
const CHANCE: f64 = 0.001;

/// Refuses a table whose first or last objects are unlike the others, as `Length` is beside counts of reads.
pub(super) fn require_samples(view: &View<'_>) -> Result<()> {
    if view.rows < 3 || view.columns < 3 {
        return Ok(());
    }
    let suspects = suspects(view);
    if suspects.is_empty() {
        return Ok(());
    }
    let names = select(&view.about.ids, &suspects);
    let error = invalid_data!(
        "the numbers under {} are unlike the other samples, and seem to describe the rows",
        listed(&names)
    );
    let as_names = settings::IDS.to(&names[0]).after("").then("if they name them");
    Err(error.or(settings::DROP.to(names.join(","))).or(as_names).or(as_it_is()))
}

/// The objects at each end that differ from the samples at the other end.
fn suspects(view: &View<'_>) -> Vec<usize> {
    let count = view.rows;
    let half_of = |objects: usize| (objects / 2).clamp(2, EDGE);

    let last_samples = Samples::of(view, (0..count).rev().take(half_of(count)));
    let front = (0..count - 2).take(EDGE);
    let mut suspects = Vec::from_iter(front.take_while(|&i| last_samples.differ_from(view, i)));

    let start = suspects.len();
    let first_samples = Samples::of(view, (start..count).take(half_of(count - start)));
    let back = (start + 2..count).rev().take(EDGE);
    suspects.extend(back.take_while(|&i| first_samples.differ_from(view, i)));
    suspects
}

/// The numbers of some objects that are taken to be real samples.
struct Samples(Vec<Vec<f64>>);

impl Samples {
    fn of(view: &View<'_>, objects: impl Iterator<Item = usize>) -> Self {
        Self(objects.map(|i| view.row(i).collect()).collect())
    }

    fn numbers(&self) -> impl Iterator<Item = f64> {
        self.0.iter().flatten().copied()
    }

    /// Whether an object is so unlike these samples that it seems to be none.
    fn differ_from(&self, view: &View<'_>, object: usize) -> bool {
        let column = Vec::from_iter(view.row(object));
        // The sensors of a table of series, or of measurements with signs, may differ in any other way.
        if view.are_series || self.numbers().any(|number| number < 0.0) {
            return self.rises_alone(&column);
        }
        let is_long_enough = column.len() >= FEWEST_NUMBERS;
        let among_samples = self.least_correlation_of_neighbours();
        let with_samples = self.best_correlation_with(&column);
        let standard_error = 1.0 / (column.len() as f64).sqrt();
        let significant = STANDARD_ERRORS * standard_error;

        if is_long_enough && among_samples >= significant.clamp(LEAST_AGREEMENT, MOST_AGREEMENT) {
            let zeros = column.iter().filter(|number| **number == 0.0).count();
            let may_be_blank = 3 * zeros > column.len() || zeros > MOST_ZEROS;
            let weak = WEAK_CORRELATION + 2.0 * standard_error;
            return !may_be_blank && with_samples < weak.min(among_samples - CORRELATION_GAP);
        }
        let are_counts = self.numbers().all(is_whole);
        if are_counts && !column.iter().copied().all(is_whole) {
            return true;
        }
        if is_long_enough && with_samples > significant.min(CLEAR_AGREEMENT) {
            return false;
        }
        let largest = self.numbers().fold(0.0, f64::max);
        let lies_far_above = are_counts && median(&column) > FAR_ABOVE * largest;
        lies_far_above || self.rises_alone(&column) || self.alone_lacks_zeros(&column)
    }

    fn least_correlation_of_neighbours(&self) -> f64 {
        self.0.windows(2).map(|pair| log_correlation(&pair[0], &pair[1])).fold(1.0, f64::min)
    }

    fn best_correlation_with(&self, column: &[f64]) -> f64 {
        self.0.iter().map(|sample| log_correlation(sample, column)).fold(-1.0, f64::max)
    }

    /// Whether the column rises from row to row, and no sample does.
    fn rises_alone(&self, column: &[f64]) -> bool {
        let a_sample_rises = self.0.iter().any(|sample| rises(sample.iter().copied()));
        column.len() >= FEWEST_NUMBERS && rises(column.iter().copied()) && !a_sample_rises
    }

    /// Whether the column has no zero, though a sample of its length would almost surely have one.
    fn alone_lacks_zeros(&self, column: &[f64]) -> bool {
        let zeros = self.numbers().filter(|number| *number == 0.0).count();
        let share_of_zeros = zeros as f64 / self.numbers().count() as f64;
        let chance_of_none = (1.0 - share_of_zeros).powi(column.len() as i32);
        !column.contains(&0.0) && chance_of_none < CHANCE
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
