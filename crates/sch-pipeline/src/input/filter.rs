//! Tests that pick objects by the value of a column, such as `soil=clay,sand` or `depth<10`.

use std::str::FromStr;

use sch_base::text::composed;
use sch_base::{Error, Result, invalid_data, invalid_parameter};
use sch_io::table::Cell;

/// A test on one column, or on the ids.
#[derive(Clone, Debug)]
pub struct Test {
    /// The column. `id` stands for the ids.
    pub(super) column: String,
    operator: &'static str,
    pub(super) values: Vec<String>,
}

impl FromStr for Test {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let found = |operator| Some((text.find(operator)?, operator));
        let operators = ["!=", "<=", ">=", "==", "=", "<", ">"].into_iter().filter_map(found);
        let Some((start @ 1.., operator)) = operators.min_by_key(|(start, _)| *start) else {
            return Err(invalid_parameter!("{text:?} is no test")
                .or("write it as COL=A,B, COL!=A,B or COL<5"));
        };
        let values = text[start + operator.len()..]
            .split(',')
            .map(|value| composed(value.trim()).into_owned());
        let test =
            Self { column: text[..start].trim().to_owned(), operator, values: values.collect() };
        match &test.values[..] {
            _ if !test.compares() => Ok(test),
            [bound] if Cell::of(bound).is_number() => Ok(test),
            _ => Err(invalid_parameter!("{text:?} is no test")
                .or(format!("give one number after {operator}"))),
        }
    }
}

impl Test {
    /// Whether it compares numbers by size.
    pub(super) fn compares(&self) -> bool {
        self.operator.starts_with(['<', '>'])
    }

    /// The same test with one value, if its commas are part of a text such as `Paris, Texas` or `1,5`.
    pub(super) fn for_values(&self, texts: &[String]) -> Self {
        for comma in [",", ", "] {
            let whole = self.values.join(comma);
            if texts.contains(&whole) {
                return Self { values: vec![whole], ..self.clone() };
            }
        }
        self.clone()
    }

    /// Whether a cell passes, given its text and any value. `met` records which of the test's values it equals.
    pub(super) fn passes(&self, text: &str, number: Option<f64>, met: &mut [bool]) -> Result<bool> {
        if self.compares() {
            met[0] = true;
            return self.is_within_bound(text, number);
        }
        let equals = |value: &String| {
            value == text || (number.is_some() && Cell::of(value).number() == number)
        };
        let position = self.values.iter().position(equals);
        if let Some(k) = position {
            met[k] = true;
        }
        Ok(if self.operator == "!=" { position.is_none() } else { position.is_some() })
    }

    /// A missing value passes no comparison.
    fn is_within_bound(&self, text: &str, number: Option<f64>) -> Result<bool> {
        let Some(value) = number else {
            if Cell::of(text).is_gap() {
                return Ok(false);
            }
            return Err(invalid_data!(
                "its {:?} is {text:?}, which is no number to compare",
                self.column
            ));
        };
        let bound = Cell::of(&self.values[0]).number().unwrap_or(f64::NAN);
        Ok(match self.operator {
            "<" => value < bound,
            "<=" => value <= bound,
            ">" => value > bound,
            _ => value >= bound,
        })
    }
}
