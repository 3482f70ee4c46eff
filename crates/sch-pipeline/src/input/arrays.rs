//! NumPy arrays as objects, and the last step for any rows of numbers or matrix.

use sch_base::resources::budget::reserve;
use sch_base::suggestions::{Setting, Suggestion};
use sch_base::text::counted;
use sch_base::vectors::largest_magnitude;
use sch_base::{Matrix, Result, invalid_data};
use sch_io::formats::{Array, Expected};
use sch_io::table::without_padding;

use super::loader::Loader;
use super::{records, rules};
use crate::dataset::{InputKind, Objects};

pub(super) fn read(array: Array, loader: &mut Loader<'_>) -> Result<Objects> {
    let reading = loader.reading;
    let cx = loader.cx;
    let array = if reading.transpose { array.transposed(cx)? } else { array };
    let has_channels = array.shape.len() == 3;
    loader.about.conventions.transposes_arrays = reading.transpose && !has_channels;
    loader.about.conventions.has_channels_first = reading.transpose && has_channels;
    loader.about.format = format!("NumPy array of {}", array.dtype);
    let kind = reading.kind.unwrap_or_default();
    let points = Setting::Input.to("points");
    let (kind, rows, columns) = match array.shape[..] {
        _ if array.values.is_empty() => return Err(invalid_data!("the array is empty")),
        [_, _, _] if kind == InputKind::Points => return sequences(&array, loader),
        [_, _] if kind == InputKind::Points && reading.expected == Expected::Series => {
            return sequences(&array, loader);
        }
        [rows, columns] => (kind, rows, columns),
        [rows]
            if reading
                .kind
                .map_or(reading.rows_are_times, |stated| stated == InputKind::Points) =>
        {
            (kind, rows, 1)
        }
        [pairs] if kind != InputKind::Kernel => {
            let n = (2 * pairs).isqrt() + 1;
            if n * (n - 1) != 2 * pairs {
                let error = invalid_data!(
                    "{pairs} values are not the n(n − 1)/2 of a condensed distance matrix"
                );
                return Err(error.or(points.then("for points on a line")));
            }
            (reading.kind.unwrap_or(InputKind::Distances), n, n)
        }
        _ => {
            let error = invalid_data!("the array has shape {:?}", array.shape);
            return Err(error.or("reshape it to two axes, or three for series"));
        }
    };
    if kind != InputKind::Points {
        require_square(rows, columns)?;
    }
    reserve(
        cx,
        array.values.len() as f64 + 9.0 * rows as f64,
        format_args!("naming {rows} objects"),
        "take a sample",
    )?;
    loader.name_objects(None, rows);
    let chosen = loader.choose(None, &[])?;
    if kind != InputKind::Points && array.precision() > 0.0 {
        loader.about.precision = largest_magnitude(&array.values) * array.precision();
    }
    let mut matrix = match array.shape[..] {
        [_] if kind != InputKind::Points => {
            // SciPy's condensed form is the upper triangle, row after row.
            reserve(
                cx,
                1.5 * (rows as f64).powi(2),
                format_args!("a {rows} × {rows} matrix"),
                "take a part of it",
            )?;
            let mut matrix = Matrix::zeros(rows, rows)?;
            for ((i, j), value) in
                (0..rows).flat_map(|i| (i + 1..rows).map(move |j| (i, j))).zip(array.values)
            {
                matrix[(i, j)] = value;
                matrix[(j, i)] = value;
            }
            matrix
        }
        _ => Matrix::from_vec(rows, columns, array.values)?,
    };
    if chosen.len() < rows {
        let kept = if kind == InputKind::Points { &Vec::from_iter(0..columns) } else { &chosen };
        reserve(cx, 2.0 * (rows * columns) as f64, "picking the objects", "take a part of it")?;
        matrix = Matrix::from_fn(chosen.len(), kept.len(), |i, k| matrix[(chosen[i], kept[k])]);
    }
    if reading.kind.is_none() && kind == InputKind::Points && !reading.rows_are_times {
        rules::require_points(&matrix)?;
    }
    finish_matrix(matrix, kind, loader)
}

/// Series or sets, which run along the second axis. The third holds their channels.
fn sequences(array: &Array, loader: &mut Loader<'_>) -> Result<Objects> {
    let count = array.shape[0];
    let length = array.shape[1];
    let channels = array.shape.get(2).copied().unwrap_or(1);
    let reading = loader.reading;
    let size = 2.0 * array.values.len() as f64 + 24.0 * count as f64;
    reserve(
        loader.cx,
        size,
        format_args!("splitting the array into {count} objects"),
        "take a sample",
    )?;
    loader.name_objects(None, count);
    let one = |(k, i): (usize, usize)| {
        let values = &array.values[i * length * channels..][..length * channels];
        without_padding(values, channels).map_err(|error| error.at_object(k))
    };
    let all: Vec<Matrix> =
        loader.choose(None, &[])?.into_iter().enumerate().map(one).collect::<Result<_>>()?;
    if reading.expected == Expected::Sets {
        loader.summarise_sizes(
            all.iter().map(Matrix::rows).collect(),
            ["set", "sets"],
            "point",
            Some(channels),
        );
        return Ok(Objects::Sets(all));
    }
    if channels > length && !reading.transpose && reading.kind.is_none() {
        return Err(invalid_data!(
            "the array would give series of length {length} with {channels} channels"
        )
        .or(Setting::Transpose.to("").then("if its channels come before its times, as in aeon"))
        .or(Setting::Input.to("points").after("").then("if not")));
    }
    records::series(all, &|_| String::new(), loader)
}

pub(super) fn require_square(rows: usize, columns: usize) -> Result<()> {
    if rows == columns {
        return Ok(());
    }
    let error = invalid_data!(
        "a matrix must be square, but this has {rows} rows and {columns} columns of numbers"
    );
    Err(error.or(Setting::Input.to("points").then("for rows of features")))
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
        let is_empty =
            |&i: &usize| matrix.row(i).iter().all(|value| *value == 0.0 || value.is_nan());
        loader.about.empty = (0..rows).filter(is_empty).collect();
    }
    Objects::of_matrix(matrix, kind, loader.cx)
}

/// The way out for a pair that a program has not reported, since it found no likeness.
pub(super) fn no_likeness() -> Suggestion {
    Setting::Missing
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
    matrix.as_mut_slice().iter_mut().for_each(|value| *value = 100.0 - value.max(0.0));
    for i in (0..matrix.rows()).filter(|_| is_square) {
        matrix[(i, i)] = 0.0;
        for j in 0..i {
            matrix[(i, j)] = f64::midpoint(matrix[(i, j)], matrix[(j, i)]);
            matrix[(j, i)] = matrix[(i, j)];
        }
    }
    Ok(())
}
