//! Formulas that were never calculated.
//!
//! A workbook stores each formula with its last result. A library that writes formulas cannot calculate
//! them. It stores either no result, or 0 in a workbook that says that its results are out of date.

use std::collections::HashSet;

use calamine::DataRef;
use sch_base::{Result, invalid_data};

use super::values::{cell_name, header_above};
use crate::formats::format::ColumnChoice;
use crate::settings;
use crate::table::Row;

/// The text of a formula without a result, in a column that no option uses. Like `#DIV/0!`, it can never
/// pass for a number.
pub const UNCALCULATED: &str = "#UNCALCULATED!";

pub(super) struct Formulas<'a> {
    are_out_of_date: bool,
    choice: Option<&'a ColumnChoice>,
    unused_columns: HashSet<usize>,
}

impl<'a> Formulas<'a> {
    pub fn new(are_out_of_date: bool, choice: Option<&'a ColumnChoice>) -> Self {
        Self { are_out_of_date, choice, unused_columns: HashSet::new() }
    }

    /// Whether what is stored for a formula is no true result.
    pub fn is_placeholder(&self, result: &DataRef<'_>) -> bool {
        match result {
            DataRef::Empty => true,
            DataRef::Float(number) => self.are_out_of_date && *number == 0.0,
            DataRef::DateTime(time) => self.are_out_of_date && time.as_f64() == 0.0,
            _ => false,
        }
    }

    /// Refuses a placeholder, unless the options show that its column is not used.
    pub fn require_unused(&mut self, above: &[Row], line: u64, column: usize) -> Result<()> {
        if self.unused_columns.contains(&column) || self.is_unused(above, column) {
            self.unused_columns.insert(column);
            return Ok(());
        }
        let cell = cell_name(line, column);
        let error = invalid_data!("the formula in {cell} has never been calculated").or(
            "open the workbook in a spreadsheet program, calculate it automatically and save it",
        );
        let can_drop = self.choice.is_some_and(|choice| choice.used.is_none());
        Err(match header_above(above, column) {
            Some(name) if can_drop => error.or(settings::DROP.to(name)),
            _ => error,
        })
    }

    /// The header is not known yet, so any cell above may be the name of the column.
    fn is_unused(&self, above: &[Row], column: usize) -> bool {
        let Some(choice) = self.choice else { return false };
        let names = || above.iter().map(|row| row.text(column));
        // The first column may hold the ids, which no option has to name.
        let may_be_used =
            column == 0 || above.is_empty() || names().any(|name| choice.may_use(name));
        !may_be_used || names().any(|name| choice.drops(name))
    }
}
