//! The first numbers of one column, and the patterns that they may keep to.

use super::view::{View, is_whole, rises};

/// The rules ask little of a column with decimals, so only this many of its numbers are looked at.
const MOST_DECIMALS: usize = 500;
/// Where chance gives this many equal pairs on average, it gives none in less than 1 case of 100.
const EXPECTED_TIES: f64 = 5.0;
/// The steps above 1 that measurements may be rounded to, the coarsest first.
const ROUND_STEPS: [f64; 3] = [100.0, 10.0, 5.0];

/// What the rules know of one column.
pub(super) struct Profile {
    /// Its position among the features.
    pub position: usize,
    pub values: Vec<f64>,
    /// The distinct values, sorted, and how often each occurs.
    pub levels: Vec<f64>,
    frequencies: Vec<usize>,
    pub is_whole: bool,
}

impl Profile {
    pub fn of(view: &View<'_>, position: usize) -> Self {
        let is_whole = view.column(position).all(is_whole);
        let rows = if is_whole { usize::MAX } else { MOST_DECIMALS };
        let values = Vec::from_iter(view.column(position).take(rows));
        let mut sorted = values.clone();
        sorted.sort_unstable_by(f64::total_cmp);
        let (levels, frequencies) =
            sorted.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())).unzip();
        Self { position, values, levels, frequencies, is_whole }
    }

    pub fn least(&self) -> f64 {
        self.levels[0]
    }

    pub fn most(&self) -> f64 {
        self.levels[self.levels.len() - 1]
    }

    /// Whether it could hold the abundances of a species that some objects lack.
    pub fn has_absences(&self) -> bool {
        self.least() == 0.0
    }

    pub fn is_constant(&self) -> bool {
        self.levels.len() == 1
    }

    pub fn has_distinct_whole_numbers(&self) -> bool {
        self.is_whole && self.levels.len() == self.values.len()
    }

    /// Whole numbers that occur twice each, on average, or more often.
    pub fn has_few_levels(&self) -> bool {
        self.is_whole && 2 * self.levels.len() <= self.values.len()
    }

    pub fn rises(&self) -> bool {
        rises(self.values.iter().copied())
    }

    /// As in 7, 8, 9, in any order.
    pub fn is_consecutive(&self) -> bool {
        self.levels.windows(2).all(|pair| pair[1] == pair[0] + 1.0)
    }

    /// Whether the numbers are all distinct in so narrow a range that measurements would repeat, as 200 different
    /// numbers between 1 and 300 are.
    pub fn is_too_dense_to_be_distinct(&self) -> bool {
        let is_step = |step: &f64| self.levels.iter().all(|level| level % step == 0.0);
        let step = ROUND_STEPS.into_iter().find(is_step).unwrap_or(1.0);
        let possible_values = (self.most() - self.least()) / step + 1.0;
        let pairs = (self.values.len() * (self.values.len() - 1) / 2) as f64;
        self.has_distinct_whole_numbers() && pairs >= EXPECTED_TIES * possible_values
    }

    /// Whole numbers, some of them positive, that occur three times each on average, or more often.
    pub fn may_hold_codes(&self) -> bool {
        let repeat_often = 3 * self.levels.len() <= self.values.len();
        self.is_whole && repeat_often && self.most() > 0.0
    }

    /// Whether each value is as frequent as any other, give or take `tolerance` rows.
    pub fn is_balanced(&self, tolerance: usize) -> bool {
        let rarest = self.frequencies.iter().min().unwrap_or(&0);
        self.frequencies.iter().all(|frequency| *frequency <= rarest + tolerance)
    }

    fn runs(&self) -> impl Iterator<Item = &[f64]> {
        self.values.chunk_by(|a, b| a == b)
    }

    /// As in 4, 4, 4, 9, 9, 2, 2, 2.
    pub fn is_in_blocks(&self) -> bool {
        self.runs().count() == self.levels.len()
    }

    /// As in 5, 5, 8, 8, 5, 5, 8, 8: runs of one length go through the values, once or again and again.
    pub fn is_periodic(&self) -> bool {
        let run_length = self.runs().next().map_or(1, <[f64]>::len);
        let period = run_length * self.levels.len();
        let one_period_later = self.values.iter().skip(period);
        self.is_balanced(0) && self.values.iter().zip(one_period_later).all(|(a, b)| a == b)
    }

    /// As in 1, 2, 3, 1, 2, 1, 2, 3, 4: each value is one more than the last, or starts afresh.
    pub fn counts_up(&self) -> bool {
        let starts_afresh = |pair: &[f64]| pair[1] == self.least() && pair[0] > pair[1];
        self.levels.len() > 2
            && self.values.windows(2).all(|pair| pair[1] == pair[0] + 1.0 || starts_afresh(pair))
    }
}
