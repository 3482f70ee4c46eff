//! Delimited text, with its ids and its columns of numbers and of text.

mod dialect;
mod numbers;
mod precision;
mod scan;
mod transpose;

use std::collections::{HashMap, HashSet};
use std::io::Read;

pub(crate) use scan::Source;
use sch_core::{Context, Matrix, Result, invalid_data};

use crate::cell::is_id_word;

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
    lines: Vec<u64>,
    has_header: bool,
    id_column: Option<usize>,
    decimal: Option<Decimal>,
    separator: u8,
    dialect: String,
    transposed: bool,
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
        scan::read(source, options, cx)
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

    /// In mothur's shared file, the ids stand between two columns that say nothing of the samples.
    fn take_as_shared(&mut self) -> Result<bool> {
        let mut names = self.columns.iter().zip(["label", "group", "numotus"]);
        if self.columns.len() < 4
            || !names.all(|(column, name)| column.name.eq_ignore_ascii_case(name))
        {
            return Ok(false);
        }
        for k in [0, 2] {
            (self.columns[k].name, self.columns[k].empty) = (String::new(), true);
        }
        self.id_column = Some(1);
        self.check_ids()
            .map(|()| true)
            .map_err(|error| error.within("a shared file must have one label"))
    }

    /// How the file was read, such as `"tab-separated, UTF-16, with a header"`.
    pub fn dialect(&self) -> &str {
        &self.dialect
    }

    /// The number of rows of data.
    pub fn rows(&self) -> usize {
        self.lines.len()
    }

    /// The line of the file on which a row starts.
    pub fn line(&self, row: usize) -> u64 {
        self.lines[row]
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

    /// Takes the column called `id` for the ids or, failing that, the first, whatever it looks like.
    ///
    /// # Errors
    /// If an id is empty or repeated.
    pub fn insist_on_ids(&mut self, options: &TableOptions) -> Result<()> {
        self.id_column = self.column_called_id(options).or(self.id_candidate(options));
        self.check_ids()
    }

    fn id_candidate(&self, options: &TableOptions) -> Option<usize> {
        let position = self.columns.iter().position(|column| !column.empty)?;
        let column = &self.columns[position];
        let mut reserved = options.named.iter().map(String::as_str).chain(["sequence", "tree"]);
        (!reserved.any(|name| name.eq_ignore_ascii_case(&column.name))).then_some(position)
    }

    /// A column such as `id` or `SampleID`, wherever it stands, unless the first one announces ids too.
    fn column_called_id(&self, options: &TableOptions) -> Option<usize> {
        let announces =
            |column: &Column| column.name.is_empty() || is_id_word(column.name.as_bytes());
        let is_free = |column: &Column| {
            !options.named.iter().any(|name| name.eq_ignore_ascii_case(&column.name))
        };
        if self.id_candidate(options).is_some_and(|first| announces(&self.columns[first])) {
            return None;
        }
        self.columns.iter().position(|column| {
            let differ =
                || column.cells.as_ref().is_some_and(|cells| first_repeat(cells).is_none());
            announces(column)
                && column.name.to_lowercase().ends_with("id")
                && is_free(column)
                && differ()
        })
    }

    fn find_ids(&mut self, options: &TableOptions) -> Result<()> {
        self.id_column = self.id_candidate(options).filter(|&position| {
            let column = &self.columns[position];
            let Some(cells) = &column.cells else { return false };
            let names = &self.columns[position + 1..];
            let heads_a_matrix = self.has_header && names.iter().map(|c| &c.name).eq(cells);
            let announced = column.name.is_empty() || is_id_word(column.name.as_bytes());
            announced || heads_a_matrix || !column.numeric && first_repeat(cells).is_none()
        });
        self.id_column = self.id_column.or(self.column_called_id(options));
        if self.id_column.is_none() && self.has_header {
            // The ids of a matrix give themselves away wherever they stand.
            let names: HashSet<&String> = self.columns.iter().map(|column| &column.name).collect();
            self.id_column = self.columns.iter().position(|column| {
                let cells = column.cells.as_ref().filter(|_| !column.numeric);
                cells.is_some_and(|cells| {
                    cells.iter().all(|cell| names.contains(cell)) && first_repeat(cells).is_none()
                })
            });
        }
        self.check_ids()
    }

    fn check_ids(&self) -> Result<()> {
        let ids = self.ids().unwrap_or_default();
        if let Some(row) = ids.iter().position(String::is_empty) {
            return Err(invalid_data!(
                "line {}: the id is empty; give the object one",
                self.lines[row]
            ));
        }
        match first_repeat(ids) {
            None => Ok(()),
            Some((first, again)) => Err(invalid_data!(
                "the id {:?} is on both line {} and line {}; rename or remove one",
                ids[again],
                self.lines[first],
                self.lines[again]
            )),
        }
    }
}

pub(crate) fn first_repeat(cells: &[String]) -> Option<(usize, usize)> {
    let mut seen = HashMap::new();
    cells.iter().enumerate().find_map(|(row, cell)| Some((seen.insert(cell, row)?, row)))
}
