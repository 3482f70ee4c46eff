//! Telling a header from a first row of data.

use sch_base::notice::Notice;
use sch_base::way_out::Setting;
use sch_base::{Result, invalid_data};
use sch_io::table::{Cell, Row, first_repeat};

use super::words::{announces_ids, names_the_rows};

/// Why a row is a header, from the strongest evidence to the weakest.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sign {
    /// It is one cell short, as R writes it.
    Short,
    /// It starts with an empty cell or with a word for ids.
    Corner,
    /// It has text above a column of numbers.
    TextAboveNumbers,
    /// It has no number.
    AllText,
}

/// The sign that `first` is a header, if it has one.
pub(super) fn sign(first: &Row, below: &[Row], is_ragged: bool) -> Option<Sign> {
    let half_of = |test: &dyn Fn(&Row) -> bool| {
        2 * below.iter().filter(|row| test(row)).count() >= below.len()
    };
    let is_wider = |row: &Row| row.width() > first.width() && row.extent() > first.extent();
    let is_short = below.iter().map(Row::extent).max() == Some(first.extent() + 1)
        && below.last().is_some_and(is_wider)
        && !(is_ragged && first.has_number())
        && (half_of(&is_wider) || below[0].text(0) == first.text(0));
    let is_used = |&k: &usize| below.iter().chain([first]).any(|row| !row.text(k).is_empty());
    let corner = first.text((0..first.width()).find(is_used)?);
    let signs = [
        (Sign::Short, is_short),
        (Sign::Corner, corner.is_empty() || announces_ids(corner)),
        (Sign::TextAboveNumbers, above_numbers(first, below).any(|k| first.cell(k) == Cell::Text)),
        (
            Sign::AllText,
            (0..first.width()).all(|k| matches!(first.cell(k), Cell::Text | Cell::Empty)),
        ),
    ];
    signs.into_iter().find_map(|(sign, holds)| holds.then_some(sign))
}

/// The positions of the columns that are mostly numbers below the first row.
fn above_numbers(first: &Row, below: &[Row]) -> impl Iterator<Item = usize> {
    let numbers = |k: usize| below.iter().filter(|row| row.cell(k).is_number()).count();
    (0..first.width()).filter(move |&k| !below.is_empty() && 2 * numbers(k) >= below.len())
}

/// A warning if the header could be a row of data with a mistyped number.
pub(super) fn mistyped(first: &Row, below: &[Row]) -> Option<Notice> {
    let (texts, others): (Vec<usize>, Vec<usize>) =
        above_numbers(first, below).partition(|&k| first.cell(k) == Cell::Text);
    let numbers: Vec<f64> = others.iter().filter_map(|&k| first.cell(k).number()).collect();
    let is_like_data = match texts[..] {
        [only] => !numbers.is_empty() || first.text(only).starts_with(char::is_numeric),
        // Names that are numbers are whole, or run in order.
        _ => {
            numbers.iter().any(|x| x.fract() != 0.0)
                && !(texts.is_empty() && numbers.len() > 2 && is_steady(&numbers))
        }
    };
    let text = texts.first().map_or("", |&k| first.text(k));
    let is_announced = names_the_rows(first.text(0))
        || announces_ids(first.text(0))
        || texts.is_empty() && !below.iter().any(|row| row.cell(0).has_fraction());
    (is_like_data && !is_announced).then(|| {
        Notice::warning(format!(
            "line {} is taken for a header, only because {text:?} is no number",
            first.line
        ))
        .or("correct that if it is a row of data")
        .or(Setting::Header.to("yes"))
    })
}

/// Whether a first row without any [`Sign`] is a header all the same, because its numbers are names.
///
/// # Errors
/// If it is as likely to be one as not.
pub(super) fn has_numbers_as_names(
    first: &Row,
    below: &[Row],
    (is_ragged, is_transposed): (bool, bool),
    notices: &mut Vec<Notice>,
) -> Result<bool> {
    let own: Vec<f64> = first.numbers().collect();
    let corner = first.texts().find(|text| !text.is_empty()).unwrap_or_default();
    let are_distinct = own.len() > 1 && first_repeat(own.iter().map(|x| x.to_bits())).is_none();
    let (is_whole, is_run) =
        (own.iter().all(|x| x.fract() == 0.0), own.len() >= 3 && is_steady(&own));
    let has_corner = Cell::of(corner) == Cell::Text && are_distinct;
    let stands_apart = are_distinct && below.len() >= 3 && lies_far_from(first, below);
    if has_corner && names_the_rows(corner) && (is_whole || is_run || stands_apart || is_transposed)
    {
        return Ok(true);
    }
    let doubt = "the first row could be a header whose names are numbers, such as years or ids";
    let way_out = Setting::Header.to("yes").then("if it is one");
    let other_way = Setting::Header.to("no").after("").then("if it is data");
    if has_corner && is_transposed && (is_whole || is_run || stands_apart)
        || is_run && (stands_apart || is_whole && counts_the_columns(&own, below, is_ragged))
    {
        return Err(invalid_data!("{doubt}").or(way_out).or(other_way));
    }
    let is_unlike = below.len() >= 2
        && !is_whole
        && below.iter().flat_map(Row::numbers).all(|x| x.fract() == 0.0);
    let counts_from_zero = own.len() > 1
        && own.len() == first.extent()
        && own.iter().zip(0..).all(|(x, k)| *x == f64::from(k));
    let tops_all = is_whole
        && own.len().min(below.len()) >= 3
        && own.iter().copied().reduce(f64::min)
            > below.iter().flat_map(Row::numbers).reduce(f64::max);
    let is_odd_corner = has_corner
        && (is_transposed
            || is_unlike
            || tops_all
            || corner.starts_with('#')
            || names_the_rows(corner));
    if stands_apart || is_odd_corner || counts_from_zero && !is_ragged {
        notices.push(
            Notice::warning(format!("{doubt}, but is read as data")).or(way_out).or(other_way),
        );
    }
    Ok(false)
}

/// Whether a run of whole numbers is of a kind that the rows below are not: years, the only even
/// steps, or the only numbers without fractions.
fn counts_the_columns(own: &[f64], below: &[Row], is_ragged: bool) -> bool {
    let numbers = || below.iter().flat_map(Row::numbers);
    let has_even_steps = |row: &Row| is_evenly_stepped(&Vec::from_iter(row.numbers()));
    let are_years = own.iter().all(|value| Cell::Number(*value).is_year());
    let steps_alone =
        !is_ragged && own.len() >= 5 && is_evenly_stepped(own) && !below.iter().any(has_even_steps);
    let whole_alone = (own.len() >= 4 || own == [0.0, 1.0, 2.0])
        && 4 * numbers().filter(|x| x.fract() != 0.0).count() >= 3 * numbers().count();
    // A matrix of distances has its first row as a column too.
    let is_mirrored =
        below.iter().zip(&own[1..]).all(|(row, own)| row.numbers().next() == Some(*own));
    below.len() >= 2 && (are_years || steps_alone || whole_alone) && !is_mirrored
}

/// Whether each number of the first row lies far outside its column.
fn lies_far_from(first: &Row, below: &[Row]) -> bool {
    (0..first.width()).filter_map(|k| Some((k, first.cell(k).number()?))).all(|(k, value)| {
        let column = below.iter().filter_map(|row| row.cell(k).number());
        let (low, high) =
            column.fold((f64::MAX, f64::MIN), |(low, high), x| (low.min(x), high.max(x)));
        low < high && (low - value).max(value - high) > 10.0 * (high - low)
    })
}

pub(super) fn is_evenly_stepped(numbers: &[f64]) -> bool {
    let is_even =
        |run: &[f64]| (run[2] - 2.0 * run[1] + run[0]).abs() <= 1e-6 * (run[1] - run[0]).abs();
    is_steady(numbers) && numbers.windows(3).all(is_even)
}

fn is_steady(numbers: &[f64]) -> bool {
    numbers.is_sorted_by(|a, b| a < b) || numbers.is_sorted_by(|a, b| a > b)
}
