//! Edge lists.

use std::collections::HashMap;

use sch_base::invalid_data;
use sch_base::text::counted;
use sch_core::Result;
use sch_io::Table;

/// The nodes in order of appearance, and the edges `(from, to, length)` between them.
pub(crate) struct Graph {
    pub nodes: Vec<String>,
    pub edges: Vec<(usize, usize, f64)>,
    pub has_header: bool,
}

impl Graph {
    /// Takes a table that was read without a header or ids, since an edge can look like either.
    pub fn new(table: &Table) -> Result<Self> {
        let mut columns: Vec<usize> = table.data_columns().map(|(position, _)| position).collect();
        // R and pandas put row numbers in front, under an empty header.
        let numbered = columns.len() > 2 && table.text(columns[0])?[0].is_empty();
        columns.drain(..usize::from(numbered));
        let (from, to, lengths) = match columns[..] {
            [from, to] => (table.text(from)?, table.text(to)?, None),
            [from, to, lengths] => (table.text(from)?, table.text(to)?, Some(lengths)),
            _ => {
                let found = counted(columns.len(), "column", "columns");
                return Err(invalid_data!(
                    "an edge list has the columns from, to and perhaps length, but this has {found}"
                ));
            }
        };
        let is_word = |cell: &String| cell.replace(',', ".").parse::<f64>().is_err();
        let is_title = |cell: &String| {
            cell.chars().all(char::is_alphabetic)
                && !["", "NA", "NULL"].contains(&cell.to_uppercase().as_str())
        };
        // In a connected graph, one end of the first edge turns up again.
        let recurs = |name: &String| from[1..].contains(name) || to[1..].contains(name);
        let stands_apart = from.len() > 1
            && [&from[0], &to[0]].into_iter().all(|name| is_word(name) && !recurs(name));
        let has_header = numbered
            || lengths.map_or(Ok(stands_apart), |k| {
                table
                    .text(k)
                    .map(|cells| is_word(&cells[0]) && (stands_apart || is_title(&cells[0])))
            })?;
        let rows = usize::from(has_header)..from.len();
        let lengths = lengths
            .map_or(Ok(vec![1.0; rows.len()]), |column| table.numbers(column, rows.clone()))?;

        let (mut nodes, mut positions, mut edges) = (Vec::new(), HashMap::new(), Vec::new());
        for (row, length) in rows.zip(lengths) {
            if from[row].is_empty() || to[row].is_empty() {
                return Err(invalid_data!("{}: the edge lacks a node", table.place(row)));
            }
            let [from, to] = [&from[row], &to[row]].map(|name| {
                *positions.entry(name).or_insert_with(|| {
                    nodes.push(name.clone());
                    nodes.len() - 1
                })
            });
            edges.push((from, to, length));
        }
        Ok(Self { nodes, edges, has_header })
    }
}
