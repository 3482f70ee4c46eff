//! The text of each type of value.

use std::collections::HashMap;

use calamine::{DataRef, ExcelDateTime};
use sch_base::text::Exact;
use sch_base::{Result, invalid_data};

use crate::formats::format::{ColumnChoice, Hints};
use crate::settings;
use crate::table::{Cell, Decimal, Row};

/// Dates count the days since 1900. A value within that first year is a time without a date.
const FIRST_DATE: f64 = 367.0;
const SECONDS_PER_DAY: f64 = 86_400.0;
/// Whole numbers from here on are written with an exponent.
const LEAST_LONG_NUMBER: f64 = 1e16;

pub(super) struct Values<'a> {
    decimal: Option<Decimal>,
    choice: Option<&'a ColumnChoice>,
    /// For each column with times but no dates, whether they are durations.
    are_durations: HashMap<usize, bool>,
}

impl<'a> Values<'a> {
    pub fn new(hints: Hints<'a>) -> Self {
        Self { decimal: hints.decimal, choice: hints.columns, are_durations: HashMap::new() }
    }

    /// A date is text, as in ISO 8601. A duration is its number of days, as it is stored.
    pub fn text(&mut self, value: &DataRef<'_>, above: &[Row], column: usize) -> Result<String> {
        Ok(match value {
            DataRef::Empty => String::new(),
            DataRef::Int(number) => number.to_string(),
            DataRef::Float(number) => self.number(*number),
            DataRef::Bool(value) => value.to_string().to_uppercase(),
            DataRef::SharedString(text) => (*text).to_owned(),
            DataRef::String(text) | DataRef::DurationIso(text) => text.clone(),
            DataRef::DateTimeIso(text) => match days_of_clock(text) {
                Some(days) => self.time(days, above, column)?,
                None => text.clone(),
            },
            DataRef::DateTime(time) if time.is_duration() => self.number(time.as_f64()),
            DataRef::DateTime(time) if time.as_f64() >= FIRST_DATE => date(time),
            DataRef::DateTime(time) => self.time(time.as_f64(), above, column)?,
            DataRef::Error(error) => error.to_string(),
        })
    }

    /// The shortest text that reads back as the number.
    fn number(&self, number: f64) -> String {
        if number.fract() == 0.0 && number.abs() < LEAST_LONG_NUMBER {
            number.to_string()
        } else if self.decimal == Some(Decimal::Comma) {
            Exact(number).to_string().replace('.', ",")
        } else {
            Exact(number).to_string()
        }
    }

    /// A time without a date, as a number of days in a column of durations, and else as on a clock.
    fn time(&mut self, days: f64, above: &[Row], column: usize) -> Result<String> {
        Ok(if self.holds_durations(above, column)? { self.number(days) } else { clock(days) })
    }

    fn holds_durations(&mut self, above: &[Row], column: usize) -> Result<bool> {
        if let Some(known) = self.are_durations.get(&column) {
            return Ok(*known);
        }
        let names_the_rows = column == 0;
        let decided = match (header_above(above, column), self.choice) {
            (Some(name), Some(choice)) if !names_the_rows => are_durations(name, choice)?,
            _ => false,
        };
        self.are_durations.insert(column, decided);
        Ok(decided)
    }
}

/// `1:30` is stored alike as a time of day, which is no feature, and as a duration, which is one. So
/// among features only an option can tell.
fn are_durations(name: &str, choice: &ColumnChoice) -> Result<bool> {
    if choice.picks(name) {
        return Ok(true);
    }
    if choice.sets_aside(name) {
        return Ok(false);
    }
    Err(invalid_data!("the column {name:?} could hold times of day or durations")
        .or(settings::DROP.to(name).then("for times of day"))
        .or(settings::FEATURES.after("for durations name it among the"))
        .or("give it the format [h]:mm:ss"))
}

fn date(time: &ExcelDateTime) -> String {
    let (year, month, day, ..) = time.to_ymd_hms_milli();
    let day = format!("{year}-{month:02}-{day:02}");
    match clock(time.as_f64().fract()).as_str() {
        // The second is the rounding of a time just before midnight, which the day includes.
        "00:00:00" | "24:00:00" => day,
        clock => format!("{day} {clock}"),
    }
}

/// The share of a day that a time of ISO 8601 without a date is, such as `13:30:00`.
fn days_of_clock(text: &str) -> Option<f64> {
    let parts = text.trim_matches(['T', 'Z']).split(':').map(|part| part.parse::<f64>().ok());
    let seconds = match parts.collect::<Option<Vec<_>>>()?[..] {
        [hours, minutes] => 3600.0 * hours + 60.0 * minutes,
        [hours, minutes, seconds] => 3600.0 * hours + 60.0 * minutes + seconds,
        _ => return None,
    };
    Some(seconds / SECONDS_PER_DAY)
}

fn clock(days: f64) -> String {
    let sign = if days < 0.0 { "-" } else { "" };
    let milliseconds = (days.abs() * (1000.0 * SECONDS_PER_DAY)).round() as u64;
    let seconds = milliseconds / 1000;
    let clock = format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    match milliseconds % 1000 {
        0 => clock,
        fraction => format!("{clock}.{fraction:03}"),
    }
}

/// The nearest text above a cell.
pub(super) fn header_above(above: &[Row], column: usize) -> Option<&str> {
    above.iter().rev().map(|row| row.text(column)).find(|text| Cell::of(text) == Cell::Text)
}

/// The name of a cell, such as `AB7`.
pub(super) fn cell_name(line: u64, column: usize) -> String {
    let digits = std::iter::successors(Some(column), |rest| (rest / 26).checked_sub(1));
    let letters = Vec::from_iter(digits.map(|rest| char::from(b'A' + (rest % 26) as u8)));
    format!("{}{line}", String::from_iter(letters.iter().rev()))
}
