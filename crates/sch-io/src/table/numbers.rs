//! Taking checked numbers out of a table. Errors name the place of the cell in the file.

use sch_base::{Error, Matrix, Result, invalid_data};

use super::cell::{Cell, Decimal};
use super::column::{Column, Mark};
use super::store::Table;
use crate::settings;

/// A message shows no more of a cell than this.
const SHOWN_CHARACTERS: usize = 40;

/// Where a decimal mark is first met, and whether it is ever met where it cannot be grouping thousands.
struct Survey {
    place: String,
    certain: bool,
}

impl Table {
    /// The number in a cell.
    ///
    /// # Errors
    /// If it holds no finite number.
    pub fn require_number(&self, row: usize, column: usize) -> Result<f64> {
        self.number(row, column).ok_or_else(|| self.bad_cell(row, column))
    }

    /// The number in a cell, or NaN if the cell is empty or says that its value is missing.
    ///
    /// # Errors
    /// If it holds anything else.
    pub fn number_or_gap(&self, row: usize, column: usize) -> Result<f64> {
        match self.number(row, column) {
            None if Cell::of(&self.text(row, column)).is_gap() => Ok(f64::NAN),
            _ => self.require_number(row, column),
        }
    }

    /// The first of these cells that holds no number, by its position among them, and its error.
    pub fn first_bad_cell(
        &self,
        rows: &[usize],
        columns: &[usize],
        allows_gaps: bool,
    ) -> Option<(usize, usize, Error)> {
        if self.are_full(columns) {
            return None;
        }
        rows.iter().enumerate().find_map(|(i, &row)| {
            let values = self.values.row(row);
            let is_allowed = |column| allows_gaps && self.number_or_gap(row, column).is_ok();
            let j = columns.iter().position(|&k| values[k].is_nan() && !is_allowed(k))?;
            Some((i, j, self.bad_cell(row, columns[j])))
        })
    }

    /// These rows, which must be in order, and these columns, in the table's own memory. A cell without a
    /// number gives NaN.
    ///
    /// # Errors
    /// If there is no such row or column.
    pub fn into_matrix(self, rows: &[usize], columns: &[usize]) -> Result<Matrix> {
        let mut values = self.values.into_vec();
        let mut kept = Vec::new();
        let width = self.columns.len();
        let are_adjacent = columns.is_sorted_by(|left, right| *left + 1 == *right);
        let first_column = columns.first().copied().unwrap_or(0);
        for (i, row) in rows.iter().enumerate() {
            if are_adjacent {
                let start = row * width + first_column;
                values.copy_within(start..start + columns.len(), i * columns.len());
                continue;
            }
            kept.clear();
            kept.extend(columns.iter().map(|k| values[row * width + k]));
            values[i * kept.len()..][..kept.len()].copy_from_slice(&kept);
        }
        values.truncate(rows.len() * columns.len());
        values.shrink_to_fit();
        Matrix::from_vec(rows.len(), columns.len(), values)
    }

    /// Gives each empty cell of a square matrix the value of its mirror cell, so that one triangle is
    /// enough. An empty cell on the diagonal takes `diagonal`, if there is one.
    ///
    /// # Errors
    /// If the mirror cell of an empty one holds no number.
    pub fn mirror(
        &mut self,
        rows: &[usize],
        columns: &[usize],
        diagonal: Option<f64>,
    ) -> Result<()> {
        if self.are_full(columns) {
            return Ok(());
        }
        for (i, (&row, &diagonal_column)) in rows.iter().zip(columns).enumerate() {
            for (j, (&other, &column)) in rows.iter().zip(columns).enumerate() {
                let is_empty =
                    self.values[(row, column)].is_nan() && self.text(row, column).is_empty();
                if !is_empty {
                    continue;
                }
                self.values[(row, column)] = match diagonal {
                    Some(value) if i == j => value,
                    _ => self
                        .require_number(other, diagonal_column)
                        .map_err(|error| error.at_pair(j, i))?,
                };
            }
        }
        Ok(())
    }

    /// Checks the decimal marks of these columns.
    ///
    /// # Errors
    /// If the marks are mixed, or one may be grouping thousands.
    pub fn check_marks(&self, columns: &[usize]) -> Result<()> {
        let point = self.survey(columns, |column| column.point);
        let comma = self.survey(columns, |column| column.comma);
        match (self.notation.decimal, point, comma) {
            (Some(Decimal::Point), _, Some(other)) | (Some(Decimal::Comma), Some(other), _) => {
                Err(invalid_data!("{}: the number has the other decimal mark", other.place)
                    .or("correct it")
                    .or(settings::DECIMAL.after("name its mark with")))
            }
            (None, Some(point), Some(comma)) => Err(invalid_data!(
                "{}: the number has a comma, but {} has a decimal point",
                comma.place,
                point.place
            )
            .or("use one mark")
            .or(settings::DECIMAL
                .after("name the decimal mark with")
                .then("if the other groups thousands"))),
            (None, Some(point), None) => self.require_clear_mark(columns, Decimal::Point, point),
            (None, None, Some(comma)) => self.require_clear_mark(columns, Decimal::Comma, comma),
            _ => Ok(()),
        }
    }

    fn survey(&self, columns: &[usize], mark_of: fn(&Column) -> Option<Mark>) -> Option<Survey> {
        let marks = columns.iter().filter_map(|&k| Some((mark_of(&self.columns[k])?, k)));
        let (first, column) = marks.clone().min_by_key(|(mark, _)| mark.row)?;
        Some(Survey {
            place: self.place_of_cell(first.row, column),
            certain: marks.into_iter().any(|(mark, _)| mark.certain),
        })
    }

    /// Refuses the only mark of these columns, if it could as well be grouping thousands.
    fn require_clear_mark(&self, columns: &[usize], decimal: Decimal, found: Survey) -> Result<()> {
        let separator = self.notation.separator;
        // Semicolons usually go with decimal commas, and other separators with points.
        let is_usual = (decimal == Decimal::Comma) == (separator == Some(b';'));
        // Tabs and spaces go with either mark, but commas, semicolons and workbooks go with one.
        let is_known = found.certain || matches!(separator, None | Some(b',' | b';'));
        // A program that writes 1.200 for a decimal would write 950.000, and not 950.
        let doubtful_place = |&k: &usize| {
            let column = &self.columns[k];
            let mark = column.point.or(column.comma).filter(|mark| !mark.certain)?;
            let is_uneven = column.has_unmarked && (mark.is_padded || !is_known);
            is_uneven.then(|| self.place_of_cell(mark.row, k))
        };
        let place = if is_usual || found.certain {
            columns.iter().find_map(doubtful_place)
        } else {
            Some(found.place)
        };
        let Some(place) = place else { return Ok(()) };
        let [mark, other] = match decimal {
            Decimal::Point => ["point", "comma"],
            Decimal::Comma => ["comma", "point"],
        };
        Err(invalid_data!("{place}: the {mark} could mark decimals or thousands")
            .or(settings::DECIMAL.to(mark).then("for decimals"))
            .or(settings::DECIMAL.to(other).after("").then("for thousands")))
    }

    fn place_of_cell(&self, row: usize, column: usize) -> String {
        let name = self.name(column);
        if !self.notation.transposed {
            format!("{}, column {name:?}", self.place(row))
        } else if self.name(0) == "id" {
            format!("row {name:?}, column {:?}", self.text(row, 0))
        } else {
            format!("row {name:?}, {}", self.place(row))
        }
    }

    fn bad_cell(&self, row: usize, column: usize) -> Error {
        let shown: String = self.text(row, column).chars().take(SHOWN_CHARACTERS).collect();
        let error = match shown.as_str() {
            "" => invalid_data!("the cell is empty").or("fill it in"),
            cell => invalid_data!("{cell:?} is not a plain, finite number").or("correct it"),
        };
        error.within(self.place_of_cell(row, column))
    }
}

/// A series or a set of points with this many channels, without the rows of NaN at its end. A NaN before those
/// is a gap, and stays.
///
/// # Errors
/// If a value is infinite, or nothing is left.
pub fn without_padding(values: &[f64], channels: usize) -> Result<Matrix> {
    let Some(last) = values.iter().rposition(|value| !value.is_nan()) else {
        return Err(invalid_data!("it has no values").or("remove it"));
    };
    if let Some(k) = values.iter().position(|value| value.is_infinite()) {
        return Err(invalid_data!("point number {} is infinite", k / channels + 1).or("correct it"));
    }
    let length = last / channels + 1;
    Matrix::from_vec(length, channels, values[..length * channels].to_vec())
}
