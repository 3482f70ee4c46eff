//! A number in a spec, which may be left for tuning.

use std::fmt;

use crate::invalid_parameter;
use crate::messages::error::Result;
use crate::messages::settings;
use crate::messages::text::Exact;

/// `0.5`, `auto` or `0.01..100`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// This value.
    Fixed(f64),
    /// One of a range that is scaled to the data.
    Auto,
    /// One of the log-spaced values from the first to the second.
    Range(f64, f64),
}

impl Number {
    /// Parses the value of a parameter, which errors call `owner` and `key`.
    ///
    /// # Errors
    /// If it is no number, is not whole though it must be, or is a range that cannot be spaced.
    pub fn parse(text: &str, is_whole: bool, owner: &str, key: &str) -> Result<Self> {
        let fixed = if is_whole {
            text.parse().ok().map(|count: u64| count as f64)
        } else {
            text.parse().ok()
        };
        if let Some(value) = fixed {
            return Ok(Self::Fixed(value));
        }
        if text.eq_ignore_ascii_case("auto") {
            return Ok(Self::Auto);
        }
        let Some((low, high)) = range_ends(text) else {
            let whole = if is_whole { "whole " } else { "" };
            return Err(invalid_parameter!("{owner}: {key} must be a {whole}number, not {text:?}"));
        };
        let rises = low < high && (high - low).is_finite();
        let avoids_zero = low > 0.0 || high < 0.0;
        let counts_from_zero = low == 0.0 && is_whole;
        if rises && (avoids_zero || counts_from_zero) {
            return Ok(Self::Range(low, high));
        }
        Err(invalid_parameter!("{owner}: {text} is no range of log-spaced values")
            .or("it must rise, and not reach 0, as in 0.01..100"))
    }

    /// Its value.
    ///
    /// # Errors
    /// If it is left for tuning.
    pub fn fixed(self, owner: &str, key: &str) -> Result<f64> {
        let Self::Fixed(value) = self else {
            let error = invalid_parameter!("{owner}: {key} must be a number, not \"{self}\"");
            return Err(
                error.or(settings::CLASSIFY.after("only").then("tunes, as does a regression"))
            );
        };
        Ok(value)
    }
}

/// The two numbers of `LOW..HIGH`.
fn range_ends(text: &str) -> Option<(f64, f64)> {
    let (low, high) = text.split_once("..")?;
    Some((low.parse().ok()?, high.parse().ok()?))
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Fixed(value) => Exact(value).fmt(f),
            Self::Auto => f.write_str("auto"),
            Self::Range(low, high) => write!(f, "{}..{}", Exact(low), Exact(high)),
        }
    }
}
