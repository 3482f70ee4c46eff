//! Lists of pairs: the edges of a graph, or the entries of a matrix.

use std::collections::HashMap;

use sch_base::resources::buffers::Buffers;
use sch_base::suggestions::Setting;
use sch_base::text::counted;
use sch_base::{Matrix, Result, SquaredDistances, invalid_data};
use sch_io::formats::Format;
use sch_io::table::{Cell, Cells};

use super::arrays::{finish_matrix, no_likeness};
use super::loader::Loader;
use super::reading::Reading;
use super::roles::{Frame, Purpose, tabulate};
use super::rules;
use crate::dataset::{InputKind, Objects};

pub(super) fn read(cells: Cells, format: Format, loader: &mut Loader<'_>) -> Result<Objects> {
    // A pair can look like a header, so every row is read as data at first.
    let reading = loader.reading;
    let cx = loader.cx;
    let purpose = Purpose { keeps_all_text: true, ..Purpose::default() };
    let bare = Reading {
        header: Some(false),
        decimal: reading.decimal,
        ids: reading.ids.clone(),
        ..Reading::default()
    };
    let frame =
        Frame::new(&loader.about.name, tabulate(cells, &bare, &purpose, &mut loader.log, cx)?);
    let table = &frame.table;
    let kind =
        reading.kind.filter(|kind| *kind != InputKind::Points).unwrap_or(InputKind::Distances);
    let columns: Vec<usize> = frame.data_columns().collect();
    // R and pandas put row numbers in front, under an empty header.
    let is_numbered = columns.len() > 2 && table.text(0, columns[0]).is_empty();
    let (ends, lengths) = match (&columns[usize::from(is_numbered)..], format) {
        (&[from, to], _) if kind == InputKind::Graph => ([from, to], None),
        (&[from, to, lengths], _) | (&[from, to, lengths, ..], Format::Pairs) => {
            ([from, to], Some(lengths))
        }
        (found, _) => {
            let found = counted(found.len(), "column", "columns");
            let error = invalid_data!(
                "a list of pairs has the columns from, to and length, but this has {found}"
            );
            return Err(error
                .or("correct that")
                .or(Setting::Format.to("pairs").then("to ignore further columns")));
        }
    };
    let has_header =
        reading.header.unwrap_or_else(|| is_numbered || starts_with_header(&frame, ends, lengths));
    loader.about.format = frame.format(has_header);
    table.check_marks(lengths.as_slice())?;

    let mut nodes = Vec::new();
    let mut positions = HashMap::new();
    let mut edges = Vec::new();
    for row in usize::from(has_header)..table.rows() {
        let names = ends.map(|k| table.text(row, k));
        if names.iter().any(|name| name.is_empty()) {
            return Err(
                invalid_data!("{}: the pair lacks an object", table.place(row)).or("fill it in")
            );
        }
        let [from, to] = names.map(|name| {
            *positions.entry(name).or_insert_with_key(|name| {
                nodes.push(name.to_string());
                nodes.len() - 1
            })
        });
        edges.push((from, to, lengths.map_or(Ok(1.0), |k| table.require_number(row, k))?));
    }
    if edges.is_empty() {
        return Err(invalid_data!("the file has a header but no pairs"));
    }
    let n = nodes.len();
    let count = counted(edges.len(), "edge", "edges");
    loader.name_objects(Some(nodes), n);
    if kind == InputKind::Graph {
        // Paths may lead through nodes that are left out.
        let all = Objects::Distances(SquaredDistances::from_graph(n, &edges, cx)?.into());
        let chosen = loader.choose(None, &[])?;
        loader.about.kind = kind;
        loader.summarise(
            format!(
                "shortest paths between {}, along {count}",
                counted(chosen.len(), "node", "nodes")
            ),
            "",
        );
        return if chosen.len() < n { all.select(&chosen, cx) } else { Ok(all) };
    }
    let chosen = loader.choose(None, &[])?;
    loader.about.precision = table.precision(lengths.as_slice());
    let matrix = square(&edges, &chosen, (kind != InputKind::Kernel).then_some(0.0), loader)?;
    if reading.kind.is_none() {
        rules::require_no_identities(&matrix)?;
    }
    finish_matrix(matrix, kind, loader)
}

/// Whether the first row has a word for a length, or two words that occur in no other row.
fn starts_with_header(frame: &Frame, ends: [usize; 2], lengths: Option<usize>) -> bool {
    let table = &frame.table;
    let is_word = |k: usize| !Cell::of(&table.text(0, k)).is_number();
    let recurs = |k: usize| {
        ends.iter().any(|&end| table.texts(end).skip(1).any(|text| text == table.text(0, k)))
    };
    let stands_apart = table.rows() > 1 && ends.iter().all(|&k| is_word(k) && !recurs(k));
    let is_title = |k: usize| {
        Cell::of(&table.text(0, k)) == Cell::Text
            && table.text(0, k).chars().all(char::is_alphabetic)
    };
    lengths.map_or(stands_apart, |k| is_word(k) && (stands_apart || is_title(k)))
}

/// The matrix of the chosen objects. A pair may be listed in one order or in both.
fn square(
    pairs: &[(usize, usize, f64)],
    chosen: &[usize],
    diagonal: Option<f64>,
    loader: &Loader<'_>,
) -> Result<Matrix> {
    let n = chosen.len();
    let what = format_args!("a {n} × {n} matrix");
    let mut matrix = loader.cx.matrix((n, n), what, "take a part of it")?.into_inner();
    matrix.as_mut_slice().fill(f64::NAN);
    for (from, to, value) in pairs {
        let (Ok(i), Ok(j)) = (chosen.binary_search(from), chosen.binary_search(to)) else {
            continue;
        };
        let earlier = std::mem::replace(&mut matrix[(i, j)], *value);
        if !earlier.is_nan() && earlier != *value {
            return Err(invalid_data!("the pair is listed with both {earlier} and {value}")
                .or("remove one")
                .at_pair(i, j));
        }
    }
    for (i, j) in (0..n).flat_map(|i| (0..n).map(move |j| (i, j))) {
        if matrix[(i, j)].is_nan() {
            let mirror = if i == j {
                diagonal
            } else {
                Some(matrix[(j, i)]).filter(|value| !value.is_nan())
            };
            let mirror = mirror.or(loader.reading.fills_identities().then_some(0.0));
            let paths = Setting::Input.to("graph").then("for the shortest paths");
            matrix[(i, j)] = mirror.ok_or_else(|| {
                invalid_data!("the pair is not listed")
                    .or("add it")
                    .or(paths)
                    .or(no_likeness())
                    .at_pair(i, j)
            })?;
        }
    }
    Ok(matrix)
}
