//! Delimited text, with its ids and its columns of numbers and of text.

mod dialect;
mod header;
mod ids;
mod numbers;
mod precision;
mod scan;
mod transpose;

use std::io::Read;

pub(crate) use ids::first_repeat;
pub(crate) use scan::Source;
use sch_base::{Context, Matrix, Result, invalid_data};

/// Names of a column that holds the groups.
const LABEL_WORDS: [&str; 2] = ["label", "class"];

/// What the reader of a table has to be told.
#[derive(Clone, Debug, Default)]
pub struct TableOptions {
    /// Columns that an option names. Their text is kept, and they are not ids.
    pub named: Vec<String>,
    /// Keeps the text of every column.
    pub keep_all_text: bool,
    /// Whether the first row is a header, if the table should not be left to tell.
    pub header: Option<bool>,
    /// Takes no column for ids.
    pub anonymous: bool,
    /// Takes the columns for the objects.
    pub transpose: bool,
    /// Columns of the file that are then no objects.
    pub dropped: Vec<String>,
    /// The kind of object wanted.
    pub expected: crate::Expected,
    /// The decimal mark, for a file in which it is ambiguous.
    pub decimal: Option<Decimal>,
}

/// A decimal mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decimal {
    /// `1.5`.
    Point,
    /// `1,5`.
    Comma,
}

/// A table as it was read.
#[derive(Debug)]
pub struct Table {
    columns: Vec<Column>,
    /// NaN where a cell is no finite number.
    numbers: Matrix,
    /// The line of each row or, in a turned table, its column.
    places: Vec<u64>,
    has_header: bool,
    id_column: Option<usize>,
    decimal: Option<Decimal>,
    separator: u8,
    dialect: String,
    transposed: bool,
    /// Those of the options' `dropped` that were left out while it was read.
    dropped: Vec<String>,
}

/// One column of a [`Table`].
#[derive(Debug)]
pub struct Column {
    name: String,
    cells: Option<Vec<String>>,
    empty: bool,
    numeric: bool,
    /// The first filled cell that is no finite number, and its row.
    fault: Option<(usize, String)>,
    /// The same, leaving aside `NaN` and its like, which can be padding.
    junk: Option<(usize, String)>,
    marks: Marks,
    digits: precision::Digits,
}

/// The decimal marks met in a column.
#[derive(Clone, Copy, Debug, Default)]
struct Marks {
    point: Option<Mark>,
    comma: Option<Mark>,
}

#[derive(Clone, Copy, Debug)]
struct Mark {
    /// Where it first appears.
    row: usize,
    /// Whether it appears somewhere where it cannot be grouping thousands.
    certain: bool,
}

impl Column {
    /// Its header, or its position from 1 if the table has none.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether no cell is filled.
    pub fn is_empty(&self) -> bool {
        self.empty
    }

    /// Whether it is filled, and at least half of its filled cells are numbers.
    pub fn is_numeric(&self) -> bool {
        self.numeric && !self.empty
    }

    /// Whether it is called `label` or `class`.
    pub fn is_called_label(&self) -> bool {
        LABEL_WORDS.iter().any(|word| word.eq_ignore_ascii_case(&self.name))
    }
}

pub(crate) fn read(
    source: Source<impl Read>,
    options: &TableOptions,
    cx: &Context,
) -> Result<Table> {
    if options.transpose {
        transpose::read_transposed(source, options, cx)
    } else {
        let layout = dialect::Layout::detect(&source.head, options, cx)?;
        scan::read(source, &layout, None, options, cx)
    }
}

impl Table {
    pub(crate) fn in_dialect(self, dialect: &str) -> Self {
        Self { dialect: dialect.to_owned(), ..self }
    }

    /// Whether the header of the ids says that the rows are OTUs or features, as in QIIME's tables.
    pub fn lists_features(&self) -> bool {
        let name = self
            .id_column
            .map(|k| self.columns[k].name.to_lowercase().replace(['#', ' ', '-', '_'], ""));
        matches!(name.as_deref(), Some("otuid" | "featureid"))
    }

    /// Whether its rows are the columns of the file.
    pub fn is_transposed(&self) -> bool {
        self.transposed
    }

    /// Whether this was the name of a column that was left out while the file was read.
    pub fn has_dropped(&self, name: &str) -> bool {
        self.dropped.iter().any(|own| own == name)
    }

    /// How the file was read, such as `"tab-separated, UTF-16, with a header"`.
    pub fn dialect(&self) -> &str {
        &self.dialect
    }

    /// The number of rows of data.
    pub fn rows(&self) -> usize {
        self.places.len()
    }

    /// Where a row is in the file: `line 7` or, if the table was turned, `column 7`.
    pub fn place(&self, row: usize) -> String {
        format!("{} {}", if self.transposed { "column" } else { "line" }, self.places[row])
    }

    /// Whether the columns have names of their own.
    pub fn has_header(&self) -> bool {
        self.has_header
    }

    /// A column by its position.
    pub fn column(&self, position: usize) -> &Column {
        &self.columns[position]
    }

    /// The columns and their positions, but for the ids and those with neither name nor content.
    pub fn data_columns(&self) -> impl Iterator<Item = (usize, &Column)> + Clone {
        let is_blank =
            |column: &Column| column.empty && (column.name.is_empty() || !self.has_header);
        self.columns
            .iter()
            .enumerate()
            .filter(move |(k, c)| Some(*k) != self.id_column && !is_blank(c))
    }

    /// The position of the column with this name or, failing that, with it in another case.
    ///
    /// # Errors
    /// If several columns have it.
    pub fn find(&self, name: &str) -> Result<Option<usize>> {
        for same in [str::eq, str::eq_ignore_ascii_case] {
            let mut found = (0..self.columns.len()).filter(|&k| same(&self.columns[k].name, name));
            match (found.next(), found.next()) {
                (_, Some(_)) => {
                    return Err(invalid_data!("two columns are called {name:?}; rename one"));
                }
                (Some(position), None) => return Ok(Some(position)),
                (None, None) => {}
            }
        }
        Ok(None)
    }

    /// The cells of a column, as they were written.
    ///
    /// # Errors
    /// If the column began as numbers and was not named in the options.
    pub fn text(&self, position: usize) -> Result<&[String]> {
        let Column { name, cells, .. } = &self.columns[position];
        cells.as_deref().ok_or_else(|| {
            invalid_data!(
                "column {name:?} turns from numbers to text; name it with --labels or --drop"
            )
        })
    }

    /// The ids, if the table has a column of them.
    pub fn ids(&self) -> Option<&[String]> {
        self.columns[self.id_column?].cells.as_deref()
    }
}
