//! Data frames, which are read and judged by the rules of a file.

use numpy::{PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use sch_base::{Context, Result};
use sch_io::table::{Cells, Row};
use sch_pipeline::dataset::Dataset;
use sch_pipeline::input::{self, Reading, load_cells};

use crate::arrays::Lent;
use crate::errors::{exception_in, spell_for_member, spell_for_numbers};
use crate::objects::Given;

/// What R stores for a missing integer.
const MISSING_INTEGER: i64 = i32::MIN as i64;

/// The cells of one column. Numbers become text only as their row is read.
pub enum Values {
    Floats(Lent),
    Integers(Vec<i64>),
    Texts(Vec<String>),
}

impl<'py> FromPyObject<'_, 'py> for Values {
    type Error = PyErr;

    fn extract(values: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        if values.is_instance_of::<PyArray1<f64>>() {
            return values.extract().map(Self::Floats);
        }
        match values.cast::<PyArray1<i64>>() {
            Ok(integers) => Ok(Self::Integers(integers.to_vec()?)),
            Err(_) => values.extract().map(Self::Texts),
        }
    }
}

impl Values {
    fn count(&self) -> usize {
        match self {
            Self::Floats(floats) => floats.numbers.as_ref().len(),
            Self::Integers(integers) => integers.len(),
            Self::Texts(texts) => texts.len(),
        }
    }

    /// A cell as a CSV file has it.
    fn text(&self, row: usize) -> String {
        match self {
            Self::Floats(floats) => match floats.numbers.as_ref()[row] {
                value if value.is_nan() => String::new(),
                value => format!("{value:?}"),
            },
            Self::Integers(integers) if integers[row] == MISSING_INTEGER => String::new(),
            Self::Integers(integers) => integers[row].to_string(),
            Self::Texts(texts) => texts[row].clone(),
        }
    }
}

/// The name and the cells of each column.
#[derive(FromPyObject)]
pub struct Frame(Vec<(String, Values)>);

impl Frame {
    /// The names of the columns, as a file's header would give them.
    pub fn names(&self) -> Vec<String> {
        self.0.iter().map(|(name, _)| name.trim().to_owned()).collect()
    }

    pub fn load(self, name: &str, reading: &Reading, cx: &Context) -> Result<Dataset> {
        let (names, columns): (Vec<String>, Vec<Values>) = self.0.into_iter().unzip();
        let count = columns.iter().map(Values::count).min().unwrap_or(0);
        let header = quoted_row(1, names);
        let body = (0..count).map(move |row| {
            let line = row as u64 + 2;
            quoted_row(line, columns.iter().map(|column| column.text(row)))
        });
        let rows = std::iter::once(header).chain(body);
        let cells = Cells::new(Box::new(("data frame".to_owned(), rows)), None, cx)?;
        load_cells(name, cells, &Reading { header: Some(true), ..reading.clone() }, cx)
    }
}

/// A frame has no comments, so a leading `#` is part of the text, as it is within quotes.
fn quoted_row(line: u64, cells: impl IntoIterator<Item = String>) -> Row {
    let mut row = Row::new(line, cells);
    row.starts_quoted = true;
    row
}

/// Refuses a frame of numbers that is not what it would be taken for. It `is_member` if it is one series
/// or set of a list.
#[pyfunction]
pub fn judge(py: Python<'_>, table: Given, is_member: bool) -> PyResult<()> {
    let name = table.name.clone();
    let verdict = py.detach(move || {
        let dataset = table.into_dataset(&Context::new())?;
        input::judge(&dataset).map_err(|error| dataset.description.explain(error))
    });
    verdict.map_err(|error| {
        if is_member {
            exception_in(&error, &spell_for_member)
        } else {
            exception_in(&error, &|setting, value| spell_for_numbers(&name, setting, value))
        }
    })
}

/// Whether any of these names may give a column of numbers another role than that of a feature.
#[pyfunction]
pub fn may_name_no_feature(names: Vec<String>) -> bool {
    names.iter().any(|name| input::may_name_no_feature(name))
}

/// Whether an index of this name, such as `#OTU ID`, says that the rows are features and not objects.
#[pyfunction]
pub fn names_taxa(name: &str) -> bool {
    input::names_taxa(name)
}
