//! Telling a header from a first row of data.

use sch_base::{Result, invalid_data};

use super::TableOptions;
use crate::Expected;
use crate::cell::Cell;
use crate::words::{is_corner_word, is_id_word};

pub(super) type Row = Vec<Vec<u8>>;

/// The number of cells up to the last filled one.
pub(super) fn extent(row: &Row) -> usize {
    row.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
}

pub(super) fn has_number(row: &Row) -> bool {
    row.iter().any(|cell| Cell::of(cell).is_number())
}

/// The column names, with an empty one in front if the header is one field short.
pub(super) fn find(first: &Row, below: &[Row], options: &TableOptions) -> Result<Option<Row>> {
    if options.header == Some(false) {
        return Ok(None);
    }
    let ragged = options.expected == Expected::Series;
    let doubt = match evident(first, below, ragged) {
        Some(names) => return Ok(Some(names)),
        None if options.header.is_some() => return Ok(Some(first.clone())),
        None => match corner_above_numbered_columns(first) {
            Some(corner) if is_corner_word(corner) => return Ok(Some(first.clone())),
            Some(_) if options.transpose => "could be the objects' names, or a feature",
            _ if stands_apart(first, below) || counts_the_columns(first, below, ragged) => {
                "is a run of numbers unlike all the others, as a header of years or wavelengths is"
            }
            _ => return Ok(None),
        },
    };
    Err(invalid_data!(
        "the first row {doubt}; say whether it is a header with --header yes or --header no"
    ))
}

fn numbers(row: &Row) -> Vec<f64> {
    row.iter().filter_map(|cell| Cell::of(cell).number()).collect()
}

pub(super) fn is_evenly_stepped(numbers: &[f64]) -> bool {
    let is_even =
        |run: &[f64]| (run[2] - 2.0 * run[1] + run[0]).abs() <= 1e-6 * (run[1] - run[0]).abs();
    is_steady(numbers) && numbers.windows(3).all(is_even)
}

/// Whether it is a run of whole numbers of a kind that the rows below are not: years, the only even
/// steps, or the only numbers without fractions. A matrix of distances has its first row as a column too.
fn counts_the_columns(first: &Row, below: &[Row], ragged: bool) -> bool {
    let own = numbers(first);
    let cells =
        || below.iter().flatten().map(|cell| Cell::of(cell)).filter(|cell| cell.is_number());
    let are_years = own.iter().all(|value| Cell::Number(*value).is_year());
    let steps_alone = || {
        !ragged
            && own.len() >= 5
            && is_evenly_stepped(&own)
            && !below.iter().any(|row| is_evenly_stepped(&numbers(row)))
    };
    let whole_alone = || {
        (own.len() >= 4 || own == [0.0, 1.0, 2.0])
            && 4 * cells().filter(|cell| cell.has_fraction()).count() >= 3 * cells().count()
    };
    let is_mirrored =
        || below.iter().zip(&own[1..]).all(|(row, own)| numbers(row).first() == Some(own));
    own.len() >= 3
        && below.len() >= 2
        && is_steady(&own)
        && own.iter().all(|value| value.fract() == 0.0)
        && (are_years || steps_alone() || whole_alone())
        && !is_mirrored()
}

fn is_steady(numbers: &[f64]) -> bool {
    numbers.is_sorted_by(|a, b| a < b) || numbers.is_sorted_by(|a, b| a > b)
}

/// The text that starts a row whose numbers could be names: all different, and whole or in order.
fn corner_above_numbered_columns(row: &Row) -> Option<&[u8]> {
    let corner = row.iter().find(|cell| !cell.is_empty())?;
    let mut numbers: Vec<f64> = numbers(row);
    let (count, whole) = (numbers.len(), numbers.iter().all(|value| value.fract() == 0.0));
    let like_names = whole || count > 2 && is_steady(&numbers);
    numbers.sort_by(f64::total_cmp);
    numbers.dedup();
    (Cell::of(corner) == Cell::Text && like_names && count > 1 && numbers.len() == count)
        .then_some(corner)
}

/// The column names, if the rules of text and width make `first` a header.
fn evident(first: &Row, below: &[Row], ragged: bool) -> Option<Row> {
    let widest = |measure: fn(&Row) -> usize| below.iter().map(measure).max().unwrap_or(0);
    let half_of = |test: &dyn Fn(&Row) -> bool| {
        2 * below.iter().filter(|row| test(row)).count() >= below.len()
    };
    let is_wider = |row: &Row| row.len() > first.len() && extent(row) > extent(first);
    let short = extent(first) + 1 == widest(extent) && below.last().is_some_and(is_wider);
    if short
        && !(ragged && has_number(first))
        && (half_of(&is_wider) || below[0].first() == first.first())
    {
        return Some([&[Vec::new()], first.as_slice()].concat());
    }
    let cell = |row: &Row, k: usize| row.get(k).map_or(Cell::Empty, |cell| Cell::of(cell));
    let used = |&k: &usize| {
        cell(first, k) != Cell::Empty || below.iter().any(|row| cell(row, k) != Cell::Empty)
    };
    let start = (0..first.len()).find(used)?;
    let text_above_numbers = |k: usize| {
        cell(first, k) == Cell::Text
            && !below.is_empty()
            && half_of(&|row| cell(row, k).is_number())
    };
    let all_text = (0..first.len()).all(|k| matches!(cell(first, k), Cell::Text | Cell::Empty));
    let announced = first[start].is_empty() || is_id_word(&first[start]);
    (all_text || announced || (0..first.len()).any(text_above_numbers)).then(|| first.clone())
}

/// Whether the first row's numbers rise or fall steadily, and each lies far outside its column.
fn stands_apart(first: &Row, below: &[Row]) -> bool {
    let number = |row: &Row, k: usize| Cell::of(row.get(k)?).number();
    let own: Vec<(usize, f64)> =
        (0..first.len()).filter_map(|k| Some((k, number(first, k)?))).collect();
    let far = |&(k, value): &(usize, f64)| {
        let column = below.iter().filter_map(|row| number(row, k));
        let (low, high) = column
            .fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), x| (low.min(x), high.max(x)));
        low < high && (low - value).max(value - high) > 10.0 * (high - low)
    };
    let steady = is_steady(&Vec::from_iter(own.iter().map(|(_, value)| *value)));
    own.len() >= 3 && below.len() >= 3 && steady && own.iter().all(far)
}
