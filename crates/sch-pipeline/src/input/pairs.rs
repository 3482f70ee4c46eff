//! Lists of pairs: the edges of a graph, or the entries of a matrix.

use std::collections::HashMap;

use sch_base::buffers::Buffers;
use sch_base::text::counted;
use sch_base::{Matrix, Result, SquaredDistances, invalid_data};
use sch_io::formats::Format;
use sch_io::table::{Cell, Cells, Table};

use super::arrays::{finish_matrix, no_likeness};
use super::loader::Loader;
use super::reading::Reading;
use super::roles::{Frame, Purpose, tabulate};
use super::rules;
use crate::dataset::{InputKind, Objects};
use crate::settings;

/// The positions of two objects, and the number that is listed for them.
type Edge = (usize, usize, f64);

/// The columns of a list of pairs.
#[derive(Clone, Copy)]
struct Layout {
    ends: [usize; 2],
    /// A graph may have none. Each edge then has the length 1.
    lengths: Option<usize>,
    /// R and pandas put row numbers in front, under an empty header.
    is_numbered: bool,
}

pub(super) fn read(cells: Cells, format: Format, loader: &mut Loader<'_>) -> Result<Objects> {
    let reading = loader.reading;
    let kind = match reading.kind {
        None | Some(InputKind::Points) => InputKind::Distances,
        Some(kind) => kind,
    };
    let frame = frame_of(cells, loader)?;
    let layout = layout_of(&frame, kind, format)?;
    let has_header =
        reading.header.unwrap_or_else(|| layout.is_numbered || starts_with_header(&frame, layout));
    loader.about.format = frame.format(has_header);
    frame.table.check_marks(layout.lengths.as_slice())?;

    let (nodes, edges) = nodes_and_edges(&frame.table, layout, has_header)?;
    let count = nodes.len();
    loader.name_objects(Some(nodes), count);
    if kind == InputKind::Graph {
        return shortest_paths(count, &edges, loader);
    }
    let chosen = loader.choose(None, &[])?;
    loader.about.precision = frame.table.precision(layout.lengths.as_slice());
    let diagonal = (kind != InputKind::Kernel).then_some(0.0);
    let matrix = square(&edges, &chosen, diagonal, loader)?;
    if reading.kind.is_none() {
        rules::require_no_identities(&matrix)?;
    }
    finish_matrix(matrix, kind, loader)
}

/// A pair can look like a header, so every row is read as data at first.
fn frame_of(cells: Cells, loader: &mut Loader<'_>) -> Result<Frame> {
    let purpose = Purpose { keeps_all_text: true, ..Purpose::default() };
    let without_header = Reading {
        header: Some(false),
        decimal: loader.reading.decimal,
        ids: loader.reading.ids.clone(),
        ..Reading::default()
    };
    let table = tabulate(cells, &without_header, &purpose, &mut loader.log, loader.cx)?;
    Ok(Frame::new(&loader.about.name, table))
}

fn layout_of(frame: &Frame, kind: InputKind, format: Format) -> Result<Layout> {
    let columns: Vec<usize> = frame.data_columns().collect();
    let is_numbered = columns.len() > 2 && frame.table.text(0, columns[0]).is_empty();
    let columns = &columns[usize::from(is_numbered)..];
    let lengths = match columns.len() {
        2 if kind == InputKind::Graph => None,
        3 => Some(columns[2]),
        4.. if format == Format::Pairs => Some(columns[2]),
        found => {
            let found = counted(found, "column", "columns");
            let error = invalid_data!(
                "a list of pairs has the columns from, to and length, but this has {found}"
            );
            return Err(error
                .or("correct that")
                .or(settings::FORMAT.to("pairs").then("to ignore further columns")));
        }
    };
    Ok(Layout { ends: [columns[0], columns[1]], lengths, is_numbered })
}

/// The names of the objects, in order of appearance, and an edge for each row.
fn nodes_and_edges(
    table: &Table,
    layout: Layout,
    has_header: bool,
) -> Result<(Vec<String>, Vec<Edge>)> {
    let mut nodes = Vec::new();
    let mut positions = HashMap::new();
    let mut edges = Vec::new();
    for row in usize::from(has_header)..table.rows() {
        let names = layout.ends.map(|k| table.text(row, k));
        if names.iter().any(|name| name.is_empty()) {
            let error = invalid_data!("{}: the pair lacks an object", table.place(row));
            return Err(error.or("fill it in"));
        }
        let [from, to] = names.map(|name| {
            *positions.entry(name).or_insert_with_key(|name| {
                nodes.push(name.to_string());
                nodes.len() - 1
            })
        });
        let length = match layout.lengths {
            Some(k) => table.require_number(row, k)?,
            None => 1.0,
        };
        edges.push((from, to, length));
    }
    if edges.is_empty() {
        return Err(invalid_data!("the file has a header but no pairs"));
    }
    Ok((nodes, edges))
}

/// The paths are found before any node is left out, since they may lead through it.
fn shortest_paths(nodes: usize, edges: &[Edge], loader: &mut Loader<'_>) -> Result<Objects> {
    let cx = loader.cx;
    let all = Objects::Distances(SquaredDistances::from_graph(nodes, edges, cx)?.into());
    let chosen = loader.choose(None, &[])?;
    loader.about.kind = InputKind::Graph;
    let between = counted(chosen.len(), "node", "nodes");
    let along = counted(edges.len(), "edge", "edges");
    loader.summarise(format!("shortest paths between {between}, along {along}"), "");
    if chosen.len() < nodes { all.select(&chosen, cx) } else { Ok(all) }
}

/// Whether the first row has a word for a length, or two words that occur in no other row.
fn starts_with_header(frame: &Frame, Layout { ends, lengths, .. }: Layout) -> bool {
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
    match lengths {
        Some(k) => is_word(k) && (stands_apart || is_title(k)),
        None => stands_apart,
    }
}

/// The matrix of the chosen objects. A pair may be listed in one order or in both.
fn square(
    pairs: &[Edge],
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
    let unlisted = loader.reading.fills_identities().then_some(0.0);
    fill_gaps(&mut matrix, diagonal, unlisted)?;
    Ok(matrix)
}

/// Fills each empty cell from its mirror image, or with `diagonal`, or else with the value of an `unlisted` pair.
fn fill_gaps(matrix: &mut Matrix, diagonal: Option<f64>, unlisted: Option<f64>) -> Result<()> {
    for i in 0..matrix.rows() {
        for j in 0..matrix.columns() {
            if !matrix[(i, j)].is_nan() {
                continue;
            }
            let mirrored = Some(matrix[(j, i)]).filter(|value| !value.is_nan());
            let known = if i == j { diagonal } else { mirrored };
            let Some(value) = known.or(unlisted) else {
                let as_graph = settings::INPUT.to("graph").then("for the shortest paths");
                let error = invalid_data!("the pair is not listed").or("add it");
                return Err(error.or(as_graph).or(no_likeness()).at_pair(i, j));
            };
            matrix[(i, j)] = value;
        }
    }
    Ok(())
}
