//! Formulas that were never calculated.
//!
//! A workbook stores each formula with its last result. A library that writes formulas cannot calculate
//! them, and stores either no result, or 0 and a request to calculate on loading.

use std::collections::BTreeMap;

use calamine::DataRef;
use sch_base::way_out::Setting;
use sch_base::{Result, invalid_data};

use super::values::{cell_name, header_above};
use crate::formats::format::ColumnChoice;
use crate::table::Row;

/// The formulas of one column. Rows are given by their position among those that were read.
#[derive(Default)]
struct Results {
    first_without_result: Option<usize>,
    first_zero: Option<usize>,
    has_other_result: bool,
}

pub(super) struct Formulas {
    asks_for_calculation: bool,
    by_column: BTreeMap<usize, Results>,
}

impl Formulas {
    pub fn new(asks_for_calculation: bool) -> Self {
        Self { asks_for_calculation, by_column: BTreeMap::new() }
    }

    pub fn record(&mut self, row: usize, column: usize, result: &DataRef<'_>) {
        let results = self.by_column.entry(column).or_default();
        let is_zero = match result {
            DataRef::Float(number) => *number == 0.0,
            DataRef::DateTime(time) => time.as_f64() == 0.0,
            _ => false,
        };
        if *result == DataRef::Empty {
            results.first_without_result.get_or_insert(row);
        } else if is_zero {
            results.first_zero.get_or_insert(row);
        } else {
            results.has_other_result = true;
        }
    }

    /// Refuses a column with a formula that has no true result, unless the column is dropped.
    pub fn require_calculated(&self, rows: &[Row], choice: Option<&ColumnChoice>) -> Result<()> {
        for (&column, results) in &self.by_column {
            let zeros_are_placeholders = self.asks_for_calculation && !results.has_other_result;
            let placeholder = results.first_zero.filter(|_| zeros_are_placeholders);
            let Some(row) = results.first_without_result.or(placeholder) else { continue };
            let header = header_above(&rows[..row], column);
            if header.zip(choice).is_some_and(|(name, choice)| choice.drops(name)) {
                continue;
            }
            let cell = cell_name(rows[row].line, column);
            let error = invalid_data!("the formula in {cell} has never been calculated")
                .or("open the workbook in a spreadsheet program, recalculate it and save it");
            let starts_column = |name: &&str| rows[row - 1].text(column) == *name;
            return Err(match header.filter(|name| choice.is_some() && starts_column(name)) {
                Some(name) => error.or(Setting::Drop.to(name)),
                None => error,
            });
        }
        Ok(())
    }
}
