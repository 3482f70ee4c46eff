//! Long tables, which have a row for each pair of an object and a key.
//!
//! Two columns each repeat, but hardly ever together, and few other columns of numbers vary within both.

use std::collections::{HashMap, HashSet};

use sch_base::way_out::Setting;
use sch_base::{Result, invalid_data};

use super::view::{MOST_ROWS, View, as_it_is, is_whole};

/// A table with more columns of numbers is not looked at.
const MOST_COLUMNS: usize = 12;
/// Steps of this prime visit the rows in no order that a file is sorted by.
const STRIDE: u64 = 2_654_435_761;

/// A column in some of the rows.
struct Sample {
    name: String,
    cells: Vec<u64>,
    distinct: usize,
    is_feature: bool,
    may_be_key: bool,
}

pub(super) fn require_wide(view: &View<'_>) -> Result<()> {
    if view.columns > MOST_COLUMNS || !view.about.has_row_numbers() || !view.about.levels.is_empty()
    {
        return Ok(());
    }
    let columns = sampled_columns(view);
    let keys = Vec::from_iter(columns.iter().filter(|column| column.may_be_key).take(MOST_COLUMNS));
    // Under a measure of series each channel has a column.
    let most_values = if view.are_series { 8 } else { 2 };
    for (place, object) in keys.iter().enumerate() {
        for key in keys[place + 1..].iter().filter(|key| identify_the_rows(object, key)) {
            let varies = |column: &&Sample| {
                !is_determined_by(column, object) && !is_determined_by(column, key)
            };
            let values =
                Vec::from_iter(columns.iter().filter(|column| column.is_feature).filter(varies));
            let Some(value) = values.last().filter(|_| values.len() <= most_values) else {
                continue;
            };
            let error = invalid_data!(
                "this looks like a long table, with a row for each {:?} and {:?}",
                object.name,
                key.name
            );
            let columns = [&object.name, &key.name, &value.name].map(String::as_str).join(",");
            return Err(error
                .or(Setting::Long.to(columns).then("with the objects' column first"))
                .or(as_it_is()));
        }
    }
    Ok(())
}

/// The columns that no option has named: those of text in which values repeat, and then the features.
fn sampled_columns(view: &View<'_>) -> Vec<Sample> {
    let steps = 0..view.rows.min(MOST_ROWS) as u64;
    let rows = Vec::from_iter(steps.map(|step| (step * STRIDE % view.rows as u64) as usize));
    let sample = |name: String, cells: Vec<u64>, is_feature: bool, is_discrete: bool| {
        let distinct = if is_discrete { HashSet::<_>::from_iter(&cells).len() } else { rows.len() };
        let most_levels = if is_feature { rows.len() / 2 } else { rows.len() - 1 };
        Sample {
            name,
            cells,
            distinct,
            is_feature,
            may_be_key: (2..=most_levels).contains(&distinct),
        }
    };
    let is_unexplained =
        |name: &String| !view.about.named.iter().any(|named| named.eq_ignore_ascii_case(name));
    let texts =
        view.about.columns_at_hand.iter().filter(|column| is_unexplained(&column.name)).map(
            |column| {
                let cells = rows.iter().map(|&row| column.of_each[row] as u64).collect();
                sample(column.name.clone(), cells, false, true)
            },
        );
    let features = (0..view.columns).map(|k| {
        let cells = rows.iter().map(|&row| (view.entry)(row, k).to_bits()).collect();
        // Times may have decimals.
        let is_discrete = view.are_series || view.column(k).all(is_whole);
        sample(view.about.name_of_feature(k), cells, true, is_discrete)
    });
    texts.chain(features).collect()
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
