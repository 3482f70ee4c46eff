//! Deciding what a file's numbers are, and taking them out.

use std::collections::{BTreeSet, HashSet};

use sch_base::resources::budget::reserve;
use sch_base::text::{counted, suggestion};
use sch_base::vectors::largest_magnitude;
use sch_base::{invalid_data, invalid_parameter};
use sch_core::{Context, Gram, Matrix, Result};
use sch_io::{Array, Column, Content, Table};

use crate::lookalikes::{counter, looks_like_distances, refuse_near_matrix, refuse_pairs};
use crate::objects::Objects;
use crate::stored::Stored;
use crate::totals::{refuse_totals, summary_rows};
use crate::{InputKind, Labels, Reading};

/// Where in a file the objects are.
pub(crate) struct Shape {
    pub kind: InputKind,
    rows: usize,
    /// The rows of each set, if the objects are sets.
    pub sets: Option<Vec<Vec<usize>>>,
    /// Whether the kind was assumed for want of any sign.
    assumed: bool,
    pub ids: Vec<String>,
    numbered: bool,
    /// The positions of the features, or of a matrix's columns in the order of its rows.
    pub columns: Vec<usize>,
    pub features: Option<Vec<String>>,
    /// An empty column between features.
    pub gap: Option<String>,
    ignored: Vec<String>,
    /// The columns that were not picked.
    pub passed_over: Vec<String>,
    lists_features: bool,
    /// A feature that is 1, 2, 3 and so on.
    counter: Option<String>,
    /// The rows that are called `Total` or the like, with their names.
    summary_rows: Vec<(usize, String)>,
}

impl Shape {
    pub fn of(content: &Content, reading: &Reading) -> Result<Self> {
        let mut shape = match content {
            Content::Table(table) => Self::of_table(table, reading)?,
            Content::Array(array) => Self::of_array(array, reading.kind)?,
            _ => return Err(not_numbers()),
        };
        let (rows, columns) = (shape.ids.len(), shape.columns.len());
        if shape.kind != InputKind::Points && rows != columns {
            return Err(invalid_data!(
                "a matrix must be square, but this has {rows} rows and {columns} columns of numbers; \
                 for rows of features, give --input points"
            ));
        }
        if let Some(column) = &reading.group {
            shape.gather_sets(content, column)?;
        }
        Ok(shape)
    }

    fn gather_sets(&mut self, content: &Content, column: &str) -> Result<()> {
        let (Content::Table(table), InputKind::Points) = (content, self.kind) else {
            return Err(invalid_parameter!("--group needs a table with a row for each point"));
        };
        let position = table.find(column)?.ok_or_else(|| {
            let names: Vec<&str> = table.data_columns().map(|(_, column)| column.name()).collect();
            invalid_parameter!("there is no column {column:?}; {}", suggestion(column, &names))
        })?;
        let names = Labels { column: column.to_owned(), values: table.text(position)?.to_vec() };
        if let Some(row) = names.values.iter().position(String::is_empty) {
            return Err(invalid_data!(
                "{}: the row belongs to no set; fill in {column:?}",
                table.place(row)
            ));
        }
        let (ids, set_of_row) = names.groups();
        let mut sets = vec![Vec::new(); ids.len()];
        set_of_row.iter().enumerate().for_each(|(row, &set)| sets[set].push(row));
        (self.ids, self.sets, self.numbered) =
            (ids.into_iter().map(str::to_owned).collect(), Some(sets), false);
        Ok(())
    }

    fn numbered(kind: Option<InputKind>, rows: usize, columns: Vec<usize>) -> Self {
        Self {
            kind: kind.unwrap_or(InputKind::Points),
            assumed: kind.is_none(),
            rows,
            sets: None,
            ids: row_numbers(rows),
            numbered: true,
            columns,
            features: None,
            gap: None,
            ignored: Vec::new(),
            passed_over: Vec::new(),
            lists_features: false,
            counter: None,
            summary_rows: Vec::new(),
        }
    }

    fn of_array(array: &Array, kind: Option<InputKind>) -> Result<Self> {
        let (kind, rows, columns) = match array.shape[..] {
            _ if array.values.is_empty() => return Err(invalid_data!("the array is empty")),
            [rows, columns] => (kind, rows, columns),
            [rows] if kind == Some(InputKind::Points) => (kind, rows, 1),
            [pairs] if kind != Some(InputKind::Kernel) => {
                let n = (2 * pairs).isqrt() + 1;
                if n * (n - 1) != 2 * pairs {
                    return Err(invalid_data!(
                        "{pairs} values are not the n(n − 1)/2 of a condensed distance matrix; \
                         for points on a line, give --input points"
                    ));
                }
                (kind.or(Some(InputKind::Distances)), n, n)
            }
            _ => {
                return Err(invalid_data!(
                    "the array has shape {:?}; reshape it to two axes, or three for series",
                    array.shape
                ));
            }
        };
        Ok(Self::numbered(kind, rows, (0..columns).collect()))
    }

    fn of_table(table: &Table, reading: &Reading) -> Result<Self> {
        let kind = reading.kind.or(reading.group.as_ref().map(|_| InputKind::Points));
        let free = free_columns(table, reading)?.into_iter().map(|k| (k, table.column(k)));
        let numeric: Vec<usize> = free
            .clone()
            .filter(|(_, c)| c.is_numeric() && may_be_feature(c, reading))
            .map(|(k, _)| k)
            .collect();
        let matrix = table.columns_of_ids().filter(|columns| {
            let columns: HashSet<&usize> = columns.iter().collect();
            kind != Some(InputKind::Points) && numeric.iter().all(|k| columns.contains(k))
        });
        let kind = kind.or(matrix.is_some().then_some(InputKind::Distances));
        let mut shape = Self::numbered(kind, table.rows(), matrix.unwrap_or(numeric));
        if shape.columns.is_empty() {
            return Err(invalid_data!(
                "there is no column of numbers when it is read as {}; check the separator",
                table.dialect()
            ));
        }
        if shape.assumed && shape.columns.len() == 1 {
            refuse_pairs(table)?;
        }
        shape.passed_over = passed_over(table, reading)?;
        shape.counter = counter(table, shape.columns[0])
            .filter(|_| shape.columns.len() > 1 && shape.kind == InputKind::Points);
        shape.summary_rows = summary_rows(table);
        shape.lists_features = table.lists_features() && shape.kind == InputKind::Points;
        let between = shape.columns[0]..shape.columns[shape.columns.len() - 1];
        shape.gap = free
            .clone()
            .find(|(k, column)| between.contains(k) && column.is_empty())
            .map(|(_, column)| column.name().to_owned());
        let used: HashSet<&usize> = shape.columns.iter().collect();
        shape.ignored =
            free.filter(|(k, _)| !used.contains(k)).map(|(_, c)| c.name().to_owned()).collect();
        let names: Vec<String> =
            shape.columns.iter().map(|&k| table.column(k).name().to_owned()).collect();

        if let Some(k) = names.iter().position(String::is_empty) {
            return Err(invalid_data!(
                "column {} has numbers but no name; name it, or put it first if it holds the ids",
                shape.columns[k] + 1
            ));
        }
        if let Some(ids) = table.ids().filter(|_| shape.assumed && table.has_header()) {
            refuse_near_matrix(ids, &names)?;
        }

        let is_matrix = shape.kind != InputKind::Points;
        match table.ids() {
            Some(ids) => (shape.ids, shape.numbered) = (ids.to_vec(), false),
            None if is_matrix
                && table.has_header()
                && names.len() == table.rows()
                && all_differ(&names) =>
            {
                (shape.ids, shape.numbered) = (names.clone(), false);
            }
            None => {}
        }
        if is_matrix && table.has_header() && !shape.numbered {
            require_same_order(&shape.ids, &names)?;
        }
        shape.features = (table.has_header() && !is_matrix).then_some(names);
        Ok(shape)
    }

    pub fn describe(&self, count: usize) -> String {
        let (objects, features) = (
            counted(count, "object", "objects"),
            counted(self.columns.len(), "feature", "features"),
        );
        match self.kind {
            _ if self.sets.is_some() => format!(
                "{} of {} points in all, with {features}",
                counted(count, "set", "sets"),
                self.rows
            ),
            InputKind::Points => format!("{objects} with {features}"),
            InputKind::Distances | InputKind::Graph => format!("distances between {objects}"),
            InputKind::Squared => format!("squared distances between {objects}"),
            InputKind::Kernel => format!("a kernel on {objects}"),
        }
    }

    pub fn remarks(&self, labels: Option<&Labels>) -> Vec<String> {
        let mut parts = Vec::from_iter(self.numbered.then(|| "ids are row numbers".to_owned()));
        if self.lists_features {
            parts.push(
                "the objects are the OTUs or features; for the samples, give --transpose"
                    .to_owned(),
            );
        }
        parts.extend(
            self.counter
                .iter()
                .map(|name| format!("the feature {name:?} only counts the rows; see --drop")),
        );
        let unused =
            self.ignored.iter().filter(|name| labels.is_none_or(|labels| labels.column != **name));
        let unused: Vec<String> = unused.map(|name| format!("{name:?}")).collect();
        match unused.len() {
            0 => {}
            1..=5 => parts.push(format!("not used: {}", unused.join(", "))),
            count => {
                parts.push(format!("not used: {} and {} more", unused[..3].join(", "), count - 3))
            }
        }
        parts
    }

    /// The objects, and the step to which a matrix was rounded.
    pub fn extract(&self, content: Content, cx: &Context) -> Result<(Objects, f64)> {
        let (n, width) = (self.rows, self.columns.len());
        let precision = match &content {
            _ if self.kind == InputKind::Points => 0.0,
            Content::Table(table) => table.precision(&self.columns),
            Content::Array(array) if array.dtype.ends_with("f4") => {
                largest_magnitude(&array.values) * f64::from(f32::EPSILON)
            }
            _ => 0.0,
        };
        let matrix = match (content, self.kind) {
            (Content::Table(table), InputKind::Points) => table.into_matrix(&self.columns)?,
            (Content::Table(table), InputKind::Kernel) => table.into_square(&self.columns, None)?,
            (Content::Table(table), _) => table.into_square(&self.columns, Some(0.0))?,
            (Content::Array(array), _) if array.values.len() != n * width => {
                expand(&array.values, n, cx)?
            }
            (Content::Array(array), _) => Matrix::from_vec(n, width, array.values)?,
            _ => return Err(not_numbers()),
        };
        if let Some(sets) = &self.sets {
            let gather =
                |rows: &Vec<usize>| Matrix::from_fn(rows.len(), width, |i, k| matrix[(rows[i], k)]);
            return Ok((Objects::Sets(sets.iter().map(gather).collect()), 0.0));
        }
        if self.assumed {
            refuse_totals(
                (n, width),
                |i, k| matrix[(i, k)],
                &self.summary_rows,
                self.features.as_deref().unwrap_or_default(),
            )?;
        }
        let objects = match self.kind {
            InputKind::Points if self.assumed && looks_like_distances(&matrix) => {
                return Err(invalid_data!(
                    "the table is square and symmetric with a zero diagonal, so it could be distances \
                     or points; say which with --input distances, squared or points"
                ));
            }
            InputKind::Points => Objects::Points(matrix),
            InputKind::Distances | InputKind::Graph => {
                Objects::Distances(Stored::new(matrix, false, cx)?)
            }
            InputKind::Squared => Objects::Distances(Stored::new(matrix, true, cx)?),
            InputKind::Kernel => Objects::Kernel(Gram::new(matrix, cx)?),
        };
        Ok((objects, precision))
    }
}

pub(crate) fn row_numbers(rows: usize) -> Vec<String> {
    (1..=rows).map(|k| k.to_string()).collect()
}

/// The columns that were picked or, if none was, those that are neither ids nor labels, and that no
/// option names.
pub(crate) fn free_columns(table: &Table, reading: &Reading) -> Result<Vec<usize>> {
    let free = unnamed_columns(table, reading)?;
    if reading.picked.is_empty() {
        return Ok(free);
    }
    let pick = |name: &String| match table.find(name)? {
        Some(k) if free.binary_search(&k).is_ok() && table.column(k).is_numeric() => Ok(k),
        Some(_) => Err(invalid_parameter!(
            "the column {name:?} holds text, or has another role, so it cannot be a feature"
        )),
        None => {
            let names: Vec<&str> = free.iter().map(|&k| table.column(k).name()).collect();
            Err(invalid_parameter!("there is no column {name:?}; {}", suggestion(name, &names)))
        }
    };
    Ok(reading.picked.iter().map(pick).collect::<Result<BTreeSet<usize>>>()?.into_iter().collect())
}

/// A column such as `plot_id` is no feature, unless it is picked.
pub(crate) fn may_be_feature(column: &Column, reading: &Reading) -> bool {
    !column.holds_names() || !reading.picked.is_empty()
}

fn unnamed_columns(table: &Table, reading: &Reading) -> Result<Vec<usize>> {
    let named: HashSet<Option<usize>> =
        reading.table_options().named.iter().map(|name| table.find(name)).collect::<Result<_>>()?;
    let free = table
        .data_columns()
        .filter(|(k, column)| !named.contains(&Some(*k)) && !column.is_called_label());
    Ok(free.map(|(position, _)| position).collect())
}

/// The names of the columns of numbers that were not picked.
pub(crate) fn passed_over(table: &Table, reading: &Reading) -> Result<Vec<String>> {
    let picked = free_columns(table, reading)?;
    let others = unnamed_columns(table, reading)?
        .into_iter()
        .filter(|k| picked.binary_search(k).is_err())
        .map(|k| table.column(k));
    Ok(others.filter(|column| column.is_numeric()).map(|column| column.name().to_owned()).collect())
}

fn not_numbers() -> sch_core::Error {
    invalid_data!("this is no table of numbers")
}

fn all_differ(names: &[String]) -> bool {
    names.iter().collect::<HashSet<_>>().len() == names.len()
}

/// Columns whose names are not the ids are taken in order, unless a name shows that to be wrong.
fn require_same_order(ids: &[String], names: &[String]) -> Result<()> {
    let known: HashSet<&String> = ids.iter().collect();
    let misplaced = ids.iter().zip(names).any(|(id, name)| id != name && known.contains(name));
    let numbered_from_zero = names.iter().zip(0..).all(|(name, k)| *name == k.to_string());
    match ids.iter().find(|id| misplaced && !numbered_from_zero && !names.contains(id)) {
        Some(id) => {
            Err(invalid_data!("the row {id:?} has no column of that name; correct the header"))
        }
        None => Ok(()),
    }
}

/// The square form of SciPy's condensed upper triangle.
fn expand(condensed: &[f64], n: usize, cx: &Context) -> Result<Matrix> {
    reserve(cx, 1.5 * (n as f64).powi(2), format_args!("a {n} × {n} matrix"), "take a part of it")?;
    let mut matrix = Matrix::zeros(n, n)?;
    for ((i, j), value) in (0..n).flat_map(|i| (i + 1..n).map(move |j| (i, j))).zip(condensed) {
        (matrix[(i, j)], matrix[(j, i)]) = (*value, *value);
    }
    Ok(matrix)
}
