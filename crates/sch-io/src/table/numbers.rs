//! Taking checked numbers out of a table. Errors name the place of the cell in the file.

use sch_base::notice::Notice;
use sch_base::way_out::Setting;
use sch_base::{Error, Matrix, Result, invalid_data};

use super::cell::{Cell, Decimal};
use super::column::{Column, Mark};
use super::store::Table;

impl Table {
    /// The number in a cell.
    ///
    /// # Errors
    /// If it holds no finite number.
    pub fn require_number(&self, row: usize, column: usize) -> Result<f64> {
        self.number(row, column).ok_or_else(|| self.bad_cell(row, column))
    }

    /// These rows, which must be in order, and these columns, in the table's own memory. `blame` can
    /// add to the error about a cell, given its position among them.
    ///
    /// # Errors
    /// If one of the cells holds no finite number.
    pub fn into_matrix(
        self,
        rows: &[usize],
        columns: &[usize],
        blame: &dyn Fn(Error, usize, usize) -> Error,
    ) -> Result<Matrix> {
        for (i, &row) in rows.iter().enumerate() {
            let values = self.values.row(row);
            if let Some(j) = columns.iter().position(|&column| values[column].is_nan()) {
                return Err(blame(self.bad_cell(row, columns[j]), i, j));
            }
        }
        let (mut values, mut kept, width) =
            (self.values.into_vec(), Vec::new(), self.columns.len());
        for (i, row) in rows.iter().enumerate() {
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
        for (i, (&row, &own)) in rows.iter().zip(columns).enumerate() {
            for (j, (&other, &column)) in rows.iter().zip(columns).enumerate() {
                if self.values[(row, column)].is_nan() && self.text(row, column).is_empty() {
                    let mirror =
                        || self.require_number(other, own).map_err(|error| error.at_pair(j, i));
                    self.values[(row, column)] =
                        diagonal.filter(|_| i == j).map_or_else(mirror, Ok)?;
                }
            }
        }
        Ok(())
    }

    /// These cells of a row as a series, without the empty or `NaN` cells that pad its end.
    ///
    /// # Errors
    /// If a cell holds text or an infinity, or a gap comes before a number.
    pub fn series(&self, row: usize, columns: &[usize]) -> Result<Matrix> {
        let is_padding = |text: &str| {
            matches!(Cell::of(text), Cell::Empty | Cell::Missing) && !text.contains(['f', 'F', '!'])
        };
        let value = |&k: &usize| match self.number(row, k) {
            None if is_padding(&self.text(row, k)) => Ok(f64::NAN),
            _ => self.require_number(row, k),
        };
        let values: Vec<f64> = columns.iter().map(value).collect::<Result<_>>()?;
        without_padding(&values, 1).map_err(|error| error.within(self.place(row)))
    }

    /// Checks the decimal marks of these columns. Returns a warning if a mark may be grouping
    /// thousands, though it is the usual decimal mark of such a file.
    ///
    /// # Errors
    /// If the marks are mixed, or an unusual one may be grouping thousands.
    pub fn check_marks(&self, columns: &[usize]) -> Result<Option<Notice>> {
        let survey = |pick: fn(&Column) -> Option<Mark>| {
            let marks = columns.iter().filter_map(|&k| Some((pick(&self.columns[k])?, k)));
            let (first, k) = marks.clone().min_by_key(|(mark, _)| mark.row)?;
            let certain = marks.clone().any(|(mark, _)| mark.certain);
            Some((self.place_of_cell(first.row, k), certain))
        };
        let (point, comma) = (survey(|column| column.point), survey(|column| column.comma));
        let semicolons = self.notation.separator == Some(b';');
        let (place, [mark, other], is_usual, certain) = match (self.notation.decimal, point, comma)
        {
            (Some(Decimal::Point), _, Some((place, _)))
            | (Some(Decimal::Comma), Some((place, _)), _) => {
                let error = invalid_data!("{place}: the number has the other decimal mark");
                return Err(error.or("correct it"));
            }
            (None, Some((other, _)), Some((place, _))) => {
                let cause = format!("the number has a comma, but {other} has a decimal point");
                let grouping = Setting::Decimal.after("name the decimal mark with");
                return Err(invalid_data!("{place}: {cause}")
                    .or("use one mark")
                    .or(grouping.then("if the other groups thousands")));
            }
            (None, Some((place, certain)), None) => {
                (place, ["point", "comma"], !semicolons, certain)
            }
            (None, None, Some((place, certain))) => {
                (place, ["comma", "point"], semicolons, certain)
            }
            _ => return Ok(None),
        };
        let cause = format!("the {mark} could mark decimals or thousands");
        let decimals = Setting::Decimal.to(mark).then("for decimals");
        let thousands = Setting::Decimal.to(other).after("").then("for thousands");
        if !is_usual && !certain {
            return Err(invalid_data!("{place}: {cause}").or(decimals).or(thousands));
        }
        // A program that writes 1.200 for a decimal would write 950.000, and not 950. Beside 1.234, a
        // whole number is no surprise if the mark is known from elsewhere.
        let is_known = certain || self.notation.separator.is_none();
        let uneven = columns.iter().find_map(|&k| {
            let (column, own) =
                (&self.columns[k], self.columns[k].point.or(self.columns[k].comma)?);
            (!own.certain && column.has_unmarked && (own.is_padded || !is_known))
                .then(|| self.place_of_cell(own.row, k))
        });
        Ok(uneven.map(|place| {
            Notice::warning(format!("{place}: {cause}, and is read as decimals"))
                .or(decimals)
                .or(thousands)
        }))
    }

    fn place_of_cell(&self, row: usize, column: usize) -> String {
        let name = self.name(column);
        match self.notation.transposed {
            true if self.name(0) == "id" => format!("row {name:?}, column {:?}", self.text(row, 0)),
            true => format!("row {name:?}, {}", self.place(row)),
            false => format!("{}, column {name:?}", self.place(row)),
        }
    }

    fn bad_cell(&self, row: usize, column: usize) -> Error {
        let error = match self.text(row, column).chars().take(40).collect::<String>().as_str() {
            "" => invalid_data!("the cell is empty").or("fill it in"),
            cell => invalid_data!("{cell:?} is not a plain, finite number").or("correct it"),
        };
        error.within(self.place_of_cell(row, column))
    }
}

/// A series or a set of points with so many channels, without the rows of NaN at its end.
///
/// # Errors
/// If a value before those is not finite, or nothing is left.
pub fn without_padding(values: &[f64], channels: usize) -> Result<Matrix> {
    let length =
        values.iter().rposition(|value| !value.is_nan()).map_or(0, |last| last / channels + 1);
    let values = &values[..length * channels];
    match values.iter().position(|value| !value.is_finite()) {
        Some(k) => Err(invalid_data!(
            "point number {} is missing or infinite, and only the end may be padded",
            k / channels + 1
        )
        .or("fill it in")),
        None if length == 0 => Err(invalid_data!("it has no values").or("remove it")),
        None => Matrix::from_vec(length, channels, values.to_vec()),
    }
}
