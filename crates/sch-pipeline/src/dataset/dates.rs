//! Dates as numbers.

use jiff::civil::{DateTime, date};

const SECONDS_OF_A_DAY: f64 = 86_400.0;

/// The days since 1970 of a date such as `2024-03-01`, which may have a time.
pub(crate) fn days_of(text: &str) -> Option<f64> {
    let moment: DateTime = text.parse().ok().filter(|_| text.contains('-'))?;
    Some(moment.duration_since(date(1970, 1, 1).into()).as_secs_f64() / SECONDS_OF_A_DAY)
}
