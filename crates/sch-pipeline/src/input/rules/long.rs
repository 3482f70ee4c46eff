//! Long tables, which have a row for each pair of an object and a key.
//!
//! Two columns each repeat, but hardly ever together, and few other columns of numbers vary within both.

use std::collections::{HashMap, HashSet};

use sch_base::suggestions::Setting;
use sch_base::{Error, Result, invalid_data};

use super::view::{MOST_ROWS, View, as_it_is, is_whole};
use crate::dataset::Levels;

/// A table with more columns of numbers is not looked at.
const MOST_COLUMNS: usize = 12;
/// Steps of this prime visit the rows in no order that a file is sorted by.
const STRIDE: u64 = 2_654_435_761;

/// A column in some of the rows.
struct Sample {
    name: String,
    cells: Vec<u64>,
    distinct: usize,
    /// How often the value changes from one of the first rows to the next.
    changes: usize,
    is_feature: bool,
    may_be_key: bool,
}

pub(super) fn require_wide(view: &View<'_>) -> Result<()> {
    if view.columns > MOST_COLUMNS || !view.about.levels.is_empty() {
        return Ok(());
    }
    let columns = sampled_columns(view);
    // Rows with ids of their own and further columns are more likely samples than records.
    if !view.about.has_row_numbers() && columns.len() > 3 {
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
                return Err(refusal([&object.name, &key.name, &values[0].name]));
            }
        }
    }
    require_no_times_of_objects(view)
}

/// The more columns of values there are, the likelier it is an experiment with a row for each treatment.
fn most_values(view: &View<'_>, object: &Sample, key: &Sample) -> usize {
    if view.are_series { MOST_COLUMNS } else { (object.distinct.min(key.distinct) - 1).clamp(1, 3) }
}

/// Series may each have times of their own. Their first column then rises within each block of rows.
fn require_no_times_of_objects(view: &View<'_>) -> Result<()> {
    let times = Vec::from_iter(view.column(0));
    let is_long = |object: &&Levels| {
        let steps =
            || (1..times.len()).filter(|&row| object.of_each[row] == object.of_each[row - 1]);
        steps().count() >= 8 && steps().all(|row| times[row] > times[row - 1])
    };
    match view
        .about
        .columns_at_hand
        .iter()
        .filter(|_| view.are_series && view.about.has_row_numbers())
        .find(is_long)
    {
        Some(object) => Err(refusal([
            &object.name,
            &view.about.name_of_feature(0),
            &view.about.name_of_feature(1),
        ])),
        None => Ok(()),
    }
}

fn refusal([object, key, value]: [&String; 3]) -> Error {
    invalid_data!("this looks like a long table, with a row for each {object:?} and {key:?}")
        .or(Setting::Long
            .to(format!("{object},{key},{value}"))
            .then("with the objects' column first"))
        .or(as_it_is())
}

/// The columns that no option has named: those of text in which values repeat, and then the features.
fn sampled_columns(view: &View<'_>) -> Vec<Sample> {
    let steps = 0..view.rows.min(MOST_ROWS) as u64;
    let rows = Vec::from_iter(steps.map(|step| (step * STRIDE % view.rows as u64) as usize));
    let sample =
        |name: String, cell: &dyn Fn(usize) -> u64, is_feature: bool, is_discrete: bool| {
            let cells = Vec::from_iter(rows.iter().map(|&row| cell(row)));
            let distinct =
                if is_discrete { HashSet::<_>::from_iter(&cells).len() } else { rows.len() };
            let most_levels = if is_feature { rows.len() / 2 } else { rows.len() - 1 };
            let changes = (1..rows.len()).filter(|&row| cell(row) != cell(row - 1)).count();
            Sample {
                name,
                cells,
                distinct,
                changes,
                is_feature,
                may_be_key: (2..=most_levels).contains(&distinct),
            }
        };
    let mut columns = Vec::new();
    for text in &view.about.columns_at_hand {
        if !view.about.named.iter().any(|named| named.eq_ignore_ascii_case(&text.name)) {
            columns.push(sample(text.name.clone(), &|row| text.of_each[row] as u64, false, true));
        }
    }
    for k in 0..view.columns {
        // Times may have decimals.
        let is_discrete = view.are_series || view.column(k).all(is_whole);
        columns.push(sample(
            view.about.name_of_feature(k),
            &|row| (view.entry)(row, k).to_bits(),
            true,
            is_discrete,
        ));
    }
    columns
}

/// Whether far fewer rows agree in both columns than would if those were unrelated.
fn identify_the_rows(object: &Sample, key: &Sample) -> bool {
    let rows = object.cells.len();
    let combinations = object.distinct * key.distinct;
    let repeats_by_chance = (rows * (rows - 1)) as f64 / (2 * combinations) as f64;
    // Two columns of text beside so few numbers are a sign in themselves.
    let needed = match (object.is_feature, key.is_feature) {
        (false, false) => 1.0,
        (true, true) => 6.0,
        _ => 2.0,
    };
    if repeats_by_chance < needed || 10 * combinations < 9 * rows {
        return false;
    }
    let repeats = rows - HashSet::<_>::from_iter(object.cells.iter().zip(&key.cells)).len();
    repeats as f64 <= (repeats_by_chance.min(rows as f64) / 10.0)
}

fn is_determined_by(column: &Sample, key: &Sample) -> bool {
    let mut seen = HashMap::new();
    key.cells.iter().zip(&column.cells).all(|(key, cell)| *seen.entry(key).or_insert(cell) == cell)
}
