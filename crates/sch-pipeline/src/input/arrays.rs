//! NumPy arrays as objects, and the last step for any rows of numbers or matrix.

use sch_base::resources::budget::reserve;
use sch_base::resources::parallel;
use sch_base::suggestions::Suggestion;
use sch_base::text::counted;
use sch_base::vectors::largest_magnitude;
use sch_base::{Context, Matrix, Result, invalid_data};
use sch_io::formats::{Array, Expected};
use sch_io::table::without_padding;

use super::loader::Loader;
use super::reading::Reading;
use super::{records, rules};
use crate::dataset::{InputKind, Objects};
use crate::settings;

pub(super) fn read(array: Array, loader: &mut Loader<'_>) -> Result<Objects> {
    let reading = loader.reading;
    let cx = loader.cx;
    let array = if reading.transpose { array.transposed(cx)? } else { array };
    let has_channels = array.shape.len() == 3;
    loader.about.conventions.transposes_arrays = reading.transpose && !has_channels;
    loader.about.conventions.has_channels_first = reading.transpose && has_channels;
    loader.about.format = format!("NumPy array of {}", array.dtype);
    if array.values.is_empty() {
        return Err(invalid_data!("the array is empty"));
    }
    let holds_points = reading.kind.unwrap_or_default() == InputKind::Points;
    let rows_are_series = array.shape.len() == 2 && reading.expected == Expected::Series;
    if holds_points && (has_channels || rows_are_series) {
        return sequences(&array, loader);
    }
    let (kind, rows, columns) = kind_and_shape(&array, reading)?;
    let is_matrix = kind != InputKind::Points;
    if is_matrix {
        require_square(rows, columns)?;
    }
    let size = array.values.len() as f64 + 9.0 * rows as f64;
    reserve(cx, size, format_args!("naming {rows} objects"), "take a sample")?;
    loader.name_objects(None, rows);
    let chosen = loader.choose_of_array()?;
    if is_matrix && array.precision() > 0.0 {
        loader.about.precision = largest_magnitude(&array.values) * array.precision();
    }
    let mut matrix = if is_matrix && array.shape.len() == 1 {
        from_condensed(array.values, rows, cx)?
    } else {
        Matrix::from_vec(rows, columns, array.values)?
    };
    if let Some(chosen) = chosen.filter(|chosen| chosen.len() < rows) {
        let kept = if is_matrix { &chosen } else { &Vec::from_iter(0..columns) };
        reserve(cx, 2.0 * (rows * columns) as f64, "picking the objects", "take a part of it")?;
        matrix = Matrix::from_fn(chosen.len(), kept.len(), |i, k| matrix[(chosen[i], kept[k])]);
    }
    if !is_matrix && reading.may_refuse_rows() {
        rules::require_points(&matrix)?;
    }
    finish_matrix(matrix, kind, loader)
}

/// What an array of one or two axes holds, and the rows and columns of that.
fn kind_and_shape(array: &Array, reading: &Reading) -> Result<(InputKind, usize, usize)> {
    let kind = reading.kind.unwrap_or_default();
    // One axis is a condensed matrix, unless the options say that it is one column.
    let is_one_column = match reading.kind {
        Some(stated) => stated == InputKind::Points,
        None => reading.rows_are_times,
    };
    match array.shape[..] {
        [rows, columns] => Ok((kind, rows, columns)),
        [rows] if is_one_column => Ok((kind, rows, 1)),
        [pairs] if kind != InputKind::Kernel => {
            let n = (2 * pairs).isqrt() + 1;
            if n * (n - 1) != 2 * pairs {
                let error = invalid_data!(
                    "{pairs} values are not the n(n − 1)/2 of a condensed distance matrix"
                );
                return Err(error.or(settings::INPUT.to("points").then("for points on a line")));
            }
            Ok((reading.kind.unwrap_or(InputKind::Distances), n, n))
        }
        _ => {
            let error = invalid_data!("the array has shape {:?}", array.shape);
            Err(error.or("reshape it to two axes, or three for series"))
        }
    }
}

/// The n × n matrix of SciPy's condensed form, which is the upper triangle, row after row.
fn from_condensed(values: Vec<f64>, n: usize, cx: &Context) -> Result<Matrix> {
    reserve(cx, 1.5 * (n as f64).powi(2), format_args!("a {n} × {n} matrix"), "take a part of it")?;
    let mut matrix = Matrix::zeros(n, n)?;
    let upper_triangle = (0..n).flat_map(|i| (i + 1..n).map(move |j| (i, j)));
    for ((i, j), value) in upper_triangle.zip(values) {
        matrix[(i, j)] = value;
        matrix[(j, i)] = value;
    }
    Ok(matrix)
}

/// Series or sets, which run along the second axis. The third holds their channels.
fn sequences(array: &Array, loader: &mut Loader<'_>) -> Result<Objects> {
    let count = array.shape[0];
    let length = array.shape[1];
    let channels = array.shape.get(2).copied().unwrap_or(1);
    let reading = loader.reading;
    let size = 2.0 * array.values.len() as f64 + 24.0 * count as f64;
    let what = format_args!("splitting the array into {count} objects");
    reserve(loader.cx, size, what, "take a sample")?;
    loader.name_objects(None, count);
    let chosen = loader.choose(None, &[])?;
    let mut all = Vec::with_capacity(chosen.len());
    for (position, i) in chosen.into_iter().enumerate() {
        let values = &array.values[i * length * channels..][..length * channels];
        all.push(without_padding(values, channels).map_err(|error| error.at_object(position))?);
    }
    if reading.expected == Expected::Sets {
        let sizes = all.iter().map(Matrix::rows).collect();
        loader.summarise_sizes(sizes, ["set", "sets"], "point", Some(channels));
        return Ok(Objects::Sets(all));
    }
    let are_axes_stated = reading.transpose || reading.kind.is_some();
    if channels > length && !are_axes_stated {
        return Err(invalid_data!(
            "the array would give series of length {length} with {channels} channels"
        )
        .or(settings::TRANSPOSE.to("").then("if its channels come before its times, as in aeon"))
        .or(settings::INPUT.to("points").after("").then("if not")));
    }
    records::series(all, loader)
}

pub(super) fn require_square(rows: usize, columns: usize) -> Result<()> {
    if rows == columns {
        return Ok(());
    }
    let error = invalid_data!(
        "a matrix must be square, but this has {rows} rows and {columns} columns of numbers"
    );
    Err(error.or(settings::INPUT.to("points").then("for rows of features")))
}

/// The objects of a matrix of this kind.
pub(super) fn finish_matrix(
    mut matrix: Matrix,
    mut kind: InputKind,
    loader: &mut Loader<'_>,
) -> Result<Objects> {
    let (rows, columns) = matrix.shape();
    let objects = counted(rows, "object", "objects");
    let words = match kind {
        InputKind::Points => format!("{objects} with {}", counted(columns, "feature", "features")),
        InputKind::Distances | InputKind::Graph => format!("distances between {objects}"),
        InputKind::Squared => format!("squared distances between {objects}"),
        InputKind::Kernel => format!("a kernel on {objects}"),
        InputKind::Identities => {
            format!("identities between {objects}, as the distances 100 − identity")
        }
    };
    loader.summarise(words, "ids are row numbers");
    if loader.about.conventions.holds_identities {
        from_identities(&mut matrix, kind == InputKind::Identities)?;
    }
    if kind == InputKind::Identities {
        kind = InputKind::Distances;
    }
    loader.about.kind = kind;
    loader.about.width = columns;
    if kind == InputKind::Points {
        loader.about.empty = empty_rows(&matrix, loader.cx)?;
    }
    Objects::of_matrix(matrix, kind, loader.cx)
}

/// The rows that have nothing but zeros and gaps.
fn empty_rows(table: &Matrix, cx: &Context) -> Result<Vec<usize>> {
    const ROWS_PER_JOB: usize = 1 << 14;
    let is_empty = |&i: &usize| table.row(i).iter().all(|value| *value == 0.0 || value.is_nan());
    let blocks = parallel::blocks(table.rows(), ROWS_PER_JOB);
    Ok(parallel::map(cx, blocks, |block| Ok(Vec::from_iter(block.filter(is_empty))))?.concat())
}

/// The suggestion for a pair that a program has not reported, since it found no likeness.
pub(super) fn no_likeness() -> Suggestion {
    settings::MISSING
        .to("zero")
        .after("if these are identities, and the pair has none, say so and give")
}

/// Turns percentages of identity into distances. In a square matrix the two directions of a pair are averaged.
/// A missing identity is 0.
fn from_identities(matrix: &mut Matrix, is_square: bool) -> Result<()> {
    let largest = largest_magnitude(matrix.as_slice());
    if largest > 100.0 || largest <= 1.0 {
        let error = invalid_data!("identities are percentages, but the largest is {largest}");
        return Err(error.or("scale them to lie between 0 and 100"));
    }
    for value in matrix.as_mut_slice() {
        *value = 100.0 - value.max(0.0);
    }
    if !is_square {
        return Ok(());
    }
    for i in 0..matrix.rows() {
        matrix[(i, i)] = 0.0;
        for j in 0..i {
            matrix[(i, j)] = f64::midpoint(matrix[(i, j)], matrix[(j, i)]);
            matrix[(j, i)] = matrix[(i, j)];
        }
    }
    Ok(())
}
