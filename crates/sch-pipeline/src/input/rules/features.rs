//! Columns of numbers that describe the objects, and measure nothing: ids, the codes of a design, classes, and
//! the covariates of a table of counts.
//!
//! People put such columns at the edges of a table. So the search starts at each edge, and goes inwards until
//! it meets a column that shows no sign.

use sch_base::way_out::Setting;
use sch_base::{Result, invalid_data};

use super::view::{View, as_it_is, is_whole, rises};
use crate::dataset::listed;
use crate::input::reading::Reading;

/// The columns that are looked at, at each edge.
const EDGE: usize = 12;
/// Below so many rows, measurements rise or keep to a pattern by chance too often.
const ROWS_FOR_A_PATTERN: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum Sign {
    Ids,
    Codes,
    Classes,
    Covariate,
}

impl Sign {
    fn evidence(self) -> &'static str {
        match self {
            Self::Ids => "has a different whole number in each row, as ids do",
            Self::Codes => "repeats a few whole numbers in a pattern, as the codes of a design do",
            Self::Classes => "has a few whole numbers among decimals, as classes do",
            Self::Covariate => "is unlike the counts beside it, as a date or a coordinate is",
        }
    }
}

pub(super) fn require_measurements(view: &View<'_>, reading: &Reading) -> Result<()> {
    let table = Edges::of(view, reading);
    let suspects = table.suspects();
    // In a grid of points or a table of ranks, the signs are in the data itself.
    let varying = table.columns.iter().filter(|column| column.levels.len() > 1);
    let others = varying.filter(|column| suspects.iter().all(|(k, _)| *k != column.position));
    let needed = if view.about.has_row_numbers() { 1 } else { 2 };
    let Some(&(first, sign)) = suspects.first().filter(|_| others.count() >= needed) else {
        return Ok(());
    };
    let names = Vec::from_iter(suspects.iter().map(|(k, _)| view.about.name_of_feature(*k)));
    let name = view.about.name_of_feature(first);
    let cause = match &names[1..] {
        [] => format!("the column {name:?} {}", sign.evidence()),
        more => format!(
            "the column {name:?} {}, and {} may be no features either",
            sign.evidence(),
            listed(more)
        ),
    };
    let error = invalid_data!("{cause}").or(Setting::Drop.to(names.join(",")));
    let error = match sign {
        Sign::Ids => error.or(Setting::Ids.to(name).after("")),
        Sign::Classes | Sign::Codes => error.or(Setting::Labels.to(name).after("")),
        Sign::Covariate => error,
    };
    Err(error.or(as_it_is()))
}

/// The columns near the edges of a table.
struct Edges<'a> {
    view: &'a View<'a>,
    columns: Vec<Profile>,
    may_hold_ids: bool,
    /// The share of the columns that are counts with zeros.
    share_of_counts: f64,
}

impl<'a> Edges<'a> {
    fn of(view: &'a View<'a>, reading: &Reading) -> Self {
        let is_near_an_edge = |k: &usize| *k < EDGE || *k + EDGE >= view.columns;
        let positions = (0..view.columns).filter(is_near_an_edge).filter(|&k| !view.is_category(k));
        let columns = Vec::from_iter(positions.map(|k| Profile::of(view, k)));
        let counts = columns.iter().filter(|column| column.holds_counts()).count();
        let is_of_counts = counts >= 3 && !view.are_series && view.about.levels.is_empty();
        Self {
            view,
            may_hold_ids: reading.ids.as_deref() != Some("none"),
            share_of_counts: if is_of_counts { counts as f64 / columns.len() as f64 } else { 0.0 },
            columns,
        }
    }

    /// The position and the sign of each column that has one, from left to right.
    fn suspects(&self) -> Vec<(usize, Sign)> {
        let mut found = self.along_an_edge(self.columns.iter(), true);
        found.extend(self.along_an_edge(self.columns.iter().rev(), false));
        let numberings = self.columns.iter().filter(|column| column.is_too_dense_to_be_distinct());
        found.extend(
            numberings.filter(|_| self.may_hold_ids).map(|column| (column.position, Sign::Ids)),
        );
        found.sort_by_key(|(position, _)| *position);
        found.dedup_by_key(|(position, _)| *position);
        found
    }

    fn along_an_edge(
        &self,
        columns: impl Iterator<Item = &'a Profile>,
        is_front: bool,
    ) -> Vec<(usize, Sign)> {
        let mut found = Vec::new();
        for column in columns {
            // Among counts, the species start with the first column that has a zero.
            let may_describe = self.share_of_counts > 0.5 && !column.holds_counts();
            match self.sign(column, is_front) {
                Some(sign) => found.push((column.position, sign)),
                None if may_describe || column.levels.len() == 1 => {}
                None => break,
            }
        }
        found
    }

    fn sign(&self, column: &Profile, is_front: bool) -> Option<Sign> {
        if self.may_hold_ids && is_front && self.holds_ids(column) {
            Some(Sign::Ids)
        } else if self.holds_classes(column) {
            Some(Sign::Classes)
        } else if self.holds_codes(column) {
            Some(Sign::Codes)
        } else {
            self.holds_a_covariate(column).then_some(Sign::Covariate)
        }
    }

    /// Distinct whole numbers that rise, or that are all equally long and above the other columns.
    fn holds_ids(&self, column: &Profile) -> bool {
        if !column.is_whole || !column.is_distinct() {
            return false;
        }
        // Less evidence is needed where the ids would usually stand.
        let is_in_their_place = self.view.about.has_row_numbers() && column.position == 0;
        let fewest_rows = if is_in_their_place { 4 } else { ROWS_FOR_A_PATTERN };
        let fewest_digits = if is_in_their_place { 3 } else { 6 };

        let digits = |number: f64| number.log10().floor() + 1.0;
        let are_equally_long = digits(column.least()) == digits(column.most());
        let are_round = column.levels.iter().all(|number| number % 10.0 == 0.0);
        let is_lower =
            |other: &Profile| other.most() < column.least() || other.levels == column.levels;
        let look_issued = are_equally_long
            && digits(column.least()) >= f64::from(fewest_digits)
            && !are_round
            && self.columns.len() > 2
            && self.columns.iter().all(is_lower);
        // If the last column rises too, the table is sorted by a measurement that the others follow.
        let rises_alone = column.rises() && !self.columns.last().is_some_and(Profile::rises);
        column.values.len() >= fewest_rows && (look_issued || rises_alone)
    }

    /// Whole numbers that repeat in an order which a measurement does not have.
    fn holds_codes(&self, column: &Profile) -> bool {
        let rows = column.values.len();
        let has_few_levels = column.is_whole && (2..=rows / 2).contains(&column.levels.len());
        if !has_few_levels
            || rows < ROWS_FOR_A_PATTERN
            || self.view.are_series
            || !self.view.about.levels.is_empty()
        {
            return false;
        }
        if self.share_of_counts > 0.5 {
            // A species that is never absent is rare already, so a weaker pattern is enough.
            return !column.holds_counts()
                && (column.is_in_blocks() || column.is_balanced() || column.counts_up());
        }
        let numbers_blocks = column.is_in_blocks() && (column.span() == column.levels.len() as f64);
        rows >= 12 && (column.is_periodic() || numbers_blocks || column.counts_up())
    }

    /// The only whole numbers of a table whose objects have no groups yet, few, and in its first or last column.
    fn holds_classes(&self, column: &Profile) -> bool {
        let about = self.view.about;
        let is_last = column.position + 1 == self.view.columns && !self.view.are_series;
        let is_first = column.position == 0 && about.features.is_none();
        let decimal_columns = self.columns.iter().filter(|other| !other.is_whole).count();
        let classes = column.levels.len();
        (is_first || is_last)
            && about.labels.is_none()
            && about.columns.is_empty()
            && column.is_whole
            && decimal_columns >= 3.max(self.columns.len() - 1)
            && (2..=column.values.len() / 2).contains(&classes)
            && column.span() <= 2.0 * classes as f64
    }

    /// Among counts, decimals that are never 0, or numbers that lie far from 0 for their range and above every count.
    fn holds_a_covariate(&self, column: &Profile) -> bool {
        let counts = || self.columns.iter().filter(|other| other.holds_counts());
        // Columns of 0 and 1 may be the indicators of categories, beside which anything may stand.
        let are_abundances =
            2 * counts().filter(|other| other.most() > 1.0).count() > counts().count();
        if self.share_of_counts <= 0.5 || !are_abundances || column.levels.contains(&0.0) {
            return false;
        }
        if !column.is_whole {
            return self.share_of_counts >= 0.7;
        }
        column.least() > 10.0 * column.span() && counts().all(|other| other.most() < column.least())
    }
}

/// The first numbers of a column.
struct Profile {
    position: usize,
    values: Vec<f64>,
    /// The distinct values, sorted.
    levels: Vec<f64>,
    is_whole: bool,
}

impl Profile {
    fn of(view: &View<'_>, position: usize) -> Self {
        let is_whole = view.column(position).all(is_whole);
        // No rule asks much of decimals.
        let values =
            Vec::from_iter(view.column(position).take(if is_whole { usize::MAX } else { 500 }));
        let mut levels = values.clone();
        levels.sort_unstable_by(f64::total_cmp);
        levels.dedup();
        Self { position, values, levels, is_whole }
    }

    fn least(&self) -> f64 {
        self.levels[0]
    }

    fn most(&self) -> f64 {
        self.levels[self.levels.len() - 1]
    }

    /// How many whole numbers lie in its range.
    fn span(&self) -> f64 {
        self.most() - self.least() + 1.0
    }

    fn holds_counts(&self) -> bool {
        self.is_whole && self.least() == 0.0
    }

    fn rises(&self) -> bool {
        rises(self.values.iter().copied())
    }

    fn is_distinct(&self) -> bool {
        self.levels.len() == self.values.len()
    }

    /// Measurements in so narrow a range would have 5 equal pairs on average, and none in less than 1 case of 100.
    fn is_too_dense_to_be_distinct(&self) -> bool {
        let rows = self.values.len() as f64;
        self.is_whole && self.is_distinct() && rows * (rows - 1.0) / 2.0 >= 5.0 * self.span()
    }

    fn runs(&self) -> impl Iterator<Item = &[f64]> {
        self.values.chunk_by(|a, b| a == b)
    }

    /// As in 4, 4, 4, 9, 9, 2, 2, 2.
    fn is_in_blocks(&self) -> bool {
        self.runs().count() == self.levels.len()
    }

    /// Each value is as frequent as any other.
    fn is_balanced(&self) -> bool {
        let mut sorted = self.values.clone();
        sorted.sort_unstable_by(f64::total_cmp);
        sorted.chunk_by(|a, b| a == b).all(|run| run.len() * self.levels.len() == sorted.len())
    }

    /// As in 5, 5, 8, 8, 5, 5, 8, 8: runs of one length go through the values again and again.
    fn is_periodic(&self) -> bool {
        let period = self.runs().next().map_or(1, <[f64]>::len) * self.levels.len();
        let repeats = self.values.iter().zip(self.values.iter().skip(period)).all(|(a, b)| a == b);
        repeats && self.is_balanced()
    }

    /// As in 1, 2, 3, 1, 2, 1, 2, 3, 4: each value is one more than the last, or starts afresh.
    fn counts_up(&self) -> bool {
        let follows =
            |pair: &[f64]| pair[1] == pair[0] + 1.0 || pair[1] == self.least() && pair[0] > pair[1];
        self.levels.len() > 2 && self.values.windows(2).all(follows)
    }
}
