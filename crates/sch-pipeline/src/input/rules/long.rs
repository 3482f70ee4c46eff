//! Long tables, which have a row for each pair of an object and a key.
//!
//! Two columns each repeat, but hardly ever together, and few other columns of numbers vary within both.

use std::collections::{HashMap, HashSet};

use sch_base::{Error, Result, invalid_data};

use super::view::{MOST_ROWS, View, as_it_is, is_whole};
use crate::dataset::Levels;
use crate::settings;

/// A table with more columns of numbers is not looked at.
const MOST_COLUMNS: usize = 12;
/// Steps of this prime visit the rows in no order that a file is sorted by.
const STRIDE: u64 = 2_654_435_761;
/// With more columns than this, rows that have ids of their own are more likely samples than records.
const MOST_COLUMNS_BESIDE_IDS: usize = 3;
/// With more columns of values than this, it is more likely an experiment with a row for each treatment.
const MOST_VALUES: usize = 3;
/// Times that rise within each object are a sign from this many steps in all.
const FEWEST_TIME_STEPS: usize = 8;
/// Two columns identify the rows if their pairs repeat this many times less often than by chance.
const RARER_THAN_CHANCE: f64 = 10.0;

/// What a column holds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Text,
    /// Whole numbers or times, which may be keys.
    Discrete,
    Continuous,
}

/// A column in some of the rows.
struct Sample {
    name: String,
    /// A code for each cell, which is equal for equal cells.
    cells: Vec<u64>,
    distinct: usize,
    /// How often the value changes from one of the first rows to the next.
    changes: usize,
    is_feature: bool,
    may_be_key: bool,
}

impl Sample {
    /// `cell` gives the code of the column's cell in a row.
    fn new(name: String, kind: Kind, rows: &[usize], cell: impl Fn(usize) -> u64) -> Self {
        let cells = Vec::from_iter(rows.iter().map(|&row| cell(row)));
        let distinct = match kind {
            Kind::Continuous => rows.len(),
            Kind::Text | Kind::Discrete => HashSet::<_>::from_iter(&cells).len(),
        };
        let changes = (1..rows.len()).filter(|&row| cell(row) != cell(row - 1)).count();
        let is_feature = kind != Kind::Text;
        let most_levels = if is_feature { rows.len() / 2 } else { rows.len() - 1 };
        let may_be_key = (2..=most_levels).contains(&distinct);
        Self { name, cells, distinct, changes, is_feature, may_be_key }
    }
}

/// Refuses a long table, such as one with the columns `site`, `species` and `count`.
pub(super) fn require_wide(view: &View<'_>) -> Result<()> {
    if view.columns > MOST_COLUMNS || !view.about.levels.is_empty() {
        return Ok(());
    }
    let columns = sampled_columns(view);
    if !view.about.has_row_numbers() && columns.len() > MOST_COLUMNS_BESIDE_IDS {
        return Ok(());
    }
    let mut keys =
        Vec::from_iter(columns.iter().filter(|column| column.may_be_key).take(MOST_COLUMNS));
    // The rows of one object usually stand together.
    keys.sort_by_key(|column| column.changes);
    for (place, object) in keys.iter().enumerate() {
        for key in keys[place + 1..].iter().filter(|key| identify_the_rows(object, key)) {
            let varies = |column: &&Sample| {
                !is_determined_by(column, object) && !is_determined_by(column, key)
            };
            let values =
                Vec::from_iter(columns.iter().filter(|column| column.is_feature).filter(varies));
            if (1..=most_values(view, object, key)).contains(&values.len()) {
                return Err(refusal(&object.name, &key.name, &values[0].name));
            }
        }
    }
    require_no_times_of_objects(view)
}

/// The most columns of values that a long table with these two keys is taken to have.
fn most_values(view: &View<'_>, object: &Sample, key: &Sample) -> usize {
    if view.are_series {
        return MOST_COLUMNS;
    }
    let fewest_levels = object.distinct.min(key.distinct);
    (fewest_levels - 1).clamp(1, MOST_VALUES)
}

/// Refuses long series that each have times of their own, as in `patient`, `hour`, `pulse`. The first column of
/// numbers then rises within each block of rows.
fn require_no_times_of_objects(view: &View<'_>) -> Result<()> {
    let about = view.about;
    if !view.are_series || !about.has_row_numbers() {
        return Ok(());
    }
    let times = Vec::from_iter(view.column(0));
    match about.columns_at_hand.iter().find(|object| rise_within_blocks(&times, object)) {
        Some(object) => {
            Err(refusal(&object.name, &about.name_of_feature(0), &about.name_of_feature(1)))
        }
        None => Ok(()),
    }
}

/// Whether the times rise wherever two successive rows belong to one object.
fn rise_within_blocks(times: &[f64], object: &Levels) -> bool {
    let mut steps = (1..times.len()).filter(|&row| object.of_each[row] == object.of_each[row - 1]);
    steps.clone().count() >= FEWEST_TIME_STEPS && steps.all(|row| times[row] > times[row - 1])
}

fn refusal(object: &str, key: &str, value: &str) -> Error {
    invalid_data!("this looks like a long table, with a row for each {object:?} and {key:?}")
        .or(settings::LONG
            .to(format!("{object},{key},{value}"))
            .then("with the objects' column first"))
        .or(as_it_is())
}

/// The columns that no option has named: those of text in which values repeat, and then the features.
fn sampled_columns(view: &View<'_>) -> Vec<Sample> {
    let steps = 0..view.rows.min(MOST_ROWS) as u64;
    let rows = Vec::from_iter(steps.map(|step| (step * STRIDE % view.rows as u64) as usize));
    let mut columns = Vec::new();
    for text in &view.about.columns_at_hand {
        if !view.about.named.iter().any(|named| named.eq_ignore_ascii_case(&text.name)) {
            columns.push(Sample::new(text.name.clone(), Kind::Text, &rows, |row| {
                text.of_each[row] as u64
            }));
        }
    }
    for k in 0..view.columns {
        // Times may have decimals.
        let is_discrete = view.are_series || view.column(k).all(is_whole);
        let kind = if is_discrete { Kind::Discrete } else { Kind::Continuous };
        let name = view.about.name_of_feature(k);
        columns.push(Sample::new(name, kind, &rows, |row| view.get(row, k).to_bits()));
    }
    columns
}

/// Whether far fewer rows agree in both columns than would if those were unrelated.
fn identify_the_rows(object: &Sample, key: &Sample) -> bool {
    let rows = object.cells.len();
    let combinations = object.distinct * key.distinct;
    let repeats_by_chance = (rows * (rows - 1)) as f64 / (2 * combinations) as f64;
    // Two columns of text beside so few numbers are a sign in themselves. Numbers need more evidence.
    let fewest_repeats_by_chance = match (object.is_feature, key.is_feature) {
        (false, false) => 1.0,
        (true, true) => 6.0,
        _ => 2.0,
    };
    let has_a_combination_for_most_rows = 10 * combinations >= 9 * rows;
    if repeats_by_chance < fewest_repeats_by_chance || !has_a_combination_for_most_rows {
        return false;
    }
    let distinct_pairs = HashSet::<_>::from_iter(object.cells.iter().zip(&key.cells)).len();
    let repeats = rows - distinct_pairs;
    repeats as f64 <= repeats_by_chance.min(rows as f64) / RARER_THAN_CHANCE
}

/// Whether rows with equal keys are equal in the column too.
fn is_determined_by(column: &Sample, key: &Sample) -> bool {
    let mut seen = HashMap::new();
    key.cells.iter().zip(&column.cells).all(|(key, cell)| *seen.entry(key).or_insert(cell) == cell)
}
