//! Taking checked numbers out of a table.

use std::collections::{HashMap, HashSet};

use sch_base::{Error, Matrix, Result, invalid_data};

use super::{Decimal, Mark, Marks, Table};

impl Table {
    /// The numbers of one column, in these rows.
    ///
    /// # Errors
    /// If one of the cells is no finite number. The error names its line and column.
    pub fn numbers(&self, column: usize, rows: impl Iterator<Item = usize>) -> Result<Vec<f64>> {
        self.check_marks(&[column])?;
        let number = |row: usize| match self.numbers[(row, column)] {
            value if value.is_nan() => Err(self.bad_cell(row, column)),
            value => Ok(value),
        };
        rows.map(number).collect()
    }

    /// These columns as a matrix, in the table's own memory.
    ///
    /// # Errors
    /// If one of the cells is no finite number. The error names its line and column.
    pub fn into_matrix(self, columns: &[usize]) -> Result<Matrix> {
        self.check_marks(columns)?;
        for (row, values) in self.numbers.iter_rows().enumerate() {
            if let Some(&column) = columns.iter().find(|&&column| values[column].is_nan()) {
                return Err(self.bad_cell(row, column));
            }
        }
        gather(self.numbers, columns)
    }

    /// Each row of these columns as a series, less the gaps or NaN that pad its end.
    ///
    /// # Errors
    /// If a cell holds text, or a gap comes before a number. The error names the line.
    pub fn padded_rows(&self, columns: &[usize]) -> Result<Vec<Matrix>> {
        self.check_marks(columns)?;
        if let Some(((row, cell), k)) =
            columns.iter().filter_map(|&k| Some((self.columns[k].junk.as_ref()?, k))).min()
        {
            return Err(invalid_data!(
                "{}: {cell:?} is not a plain, finite number; correct it",
                self.place_of_cell(*row, k)
            ));
        }
        let series = |(position, row): (usize, &[f64])| {
            let values: Vec<f64> = columns.iter().map(|&k| row[k]).collect();
            crate::without_padding(&values, 1).map_err(|error| error.within(self.place(position)))
        };
        self.numbers.iter_rows().enumerate().map(series).collect()
    }

    /// The position of each id's column, if every id names one, in its own case or else in any.
    pub fn columns_of_ids(&self) -> Option<Vec<usize>> {
        let ids = self.ids().filter(|_| self.has_header)?;
        [str::to_owned, str::to_lowercase].into_iter().find_map(|key| {
            let by_name: HashMap<String, usize> =
                self.data_columns().map(|(k, c)| (key(c.name()), k)).collect();
            let columns: Vec<usize> =
                ids.iter().map(|id| by_name.get(&key(id)).copied()).collect::<Option<_>>()?;
            (columns.iter().collect::<HashSet<_>>().len() == columns.len()).then_some(columns)
        })
    }

    /// These columns, one for each row, as a square matrix. A gap takes the value of its mirror
    /// cell, so one triangle is enough. A gap on the diagonal takes `diagonal`, if there is one.
    ///
    /// # Errors
    /// If a cell holds text, or both it and its mirror are gaps. The error names both objects.
    pub fn into_square(mut self, columns: &[usize], diagonal: Option<f64>) -> Result<Matrix> {
        self.check_marks(columns)?;
        let faults = columns
            .iter()
            .enumerate()
            .filter_map(|(j, &k)| Some((self.columns[k].fault.as_ref()?.0, j)));
        if let Some((i, j)) = faults.min() {
            return Err(self.bad_cell(i, columns[j]).at_pair(i, j));
        }
        for (i, &own) in columns.iter().enumerate() {
            for (j, &other) in columns.iter().enumerate() {
                if self.numbers[(i, other)].is_nan() {
                    let mirror = if i == j { diagonal } else { Some(self.numbers[(j, own)]) };
                    let mirror = mirror.filter(|value| !value.is_nan());
                    self.numbers[(i, other)] =
                        mirror.ok_or_else(|| self.bad_cell(i, other).at_pair(i, j))?;
                }
            }
        }
        gather(self.numbers, columns)
    }

    fn place_of_cell(&self, row: usize, column: usize) -> String {
        let name = &self.columns[column].name;
        match self.ids() {
            Some(ids) if self.transposed => format!("row {name:?}, column {:?}", ids[row]),
            None if self.transposed => format!("row {name:?}, {}", self.place(row)),
            _ => format!("{}, column {name:?}", self.place(row)),
        }
    }

    fn bad_cell(&self, row: usize, position: usize) -> Error {
        let column = &self.columns[position];
        let fault = column.fault.as_ref().filter(|(at, _)| *at == row).map(|(_, cell)| cell);
        let error = match fault.or(column.cells.as_ref().map(|cells| &cells[row])) {
            Some(cell) if !cell.is_empty() => {
                let cell: String = cell.chars().take(40).collect();
                invalid_data!(
                    "{cell:?} is not a plain, finite number; correct it, or leave the row or column out"
                )
            }
            _ => invalid_data!("the cell is empty; fill it in, or leave the row or column out"),
        };
        error.within(self.place_of_cell(row, position))
    }

    /// Refuses a mixture of decimal marks, and a mark that may be grouping thousands.
    fn check_marks(&self, columns: &[usize]) -> Result<()> {
        let survey = |pick: fn(&Marks) -> Option<Mark>| {
            let marks = columns.iter().filter_map(|&k| Some((pick(&self.columns[k].marks)?, k)));
            let certain = marks.clone().any(|(mark, _)| mark.certain);
            marks
                .min_by_key(|(mark, _)| mark.row)
                .map(|(mark, k)| (self.place_of_cell(mark.row, k), certain))
        };
        let (point, comma) = (survey(|marks| marks.point), survey(|marks| marks.comma));
        let semicolons = self.separator == b';';
        let (place, fault) = match (self.decimal, point, comma) {
            (Some(Decimal::Point), _, Some((place, _)))
            | (Some(Decimal::Comma), Some((place, _)), _) => (
                place,
                "the number has the other decimal mark; remove any thousands separators".to_owned(),
            ),
            (None, Some((other, _)), Some((place, _))) => (
                place,
                format!("the number has a comma, but {other} has a decimal point; use one mark"),
            ),
            (None, None, Some((place, false))) if !semicolons => (place, ambiguous("comma")),
            (None, Some((place, false)), None) if semicolons => (place, ambiguous("point")),
            _ => return Ok(()),
        };
        Err(invalid_data!("{place}: {fault}"))
    }
}

fn ambiguous(mark: &str) -> String {
    format!(
        "the {mark} could mark decimals or thousands; give --decimal {mark}, or remove the thousands separators"
    )
}

/// Moves the chosen columns to the front of the matrix's own buffer.
fn gather(matrix: Matrix, columns: &[usize]) -> Result<Matrix> {
    let (rows, width) = matrix.shape();
    let (mut values, mut row) = (matrix.into_vec(), Vec::new());
    for i in 0..rows {
        row.clear();
        row.extend(columns.iter().map(|k| values[i * width + k]));
        values[i * row.len()..][..row.len()].copy_from_slice(&row);
    }
    values.truncate(rows * columns.len());
    values.shrink_to_fit();
    Matrix::from_vec(rows, columns.len(), values)
}
