//! A file with the cost of each length of gap in an alignment.

use sch_base::text::{Exact, counted};
use sch_base::{Context, Matrix, Result, invalid_data};

use crate::dataset::InputKind;
use crate::input::{Reading, load};

/// The costs of gaps of 1, 2 and more letters. The table has a column of lengths and one of costs, or only the costs.
pub(super) fn read_gap_costs(file: &str, cx: &Context) -> Result<Vec<f64>> {
    let ids = Some("none".to_owned());
    let reading = Reading { kind: Some(InputKind::Points), ids, ..Reading::default() };
    let table = load(file, &reading, cx)?.objects.into_points();
    table.and_then(|table| costs_by_length(&table)).map_err(|error| error.within(file))
}

fn costs_by_length(table: &Matrix) -> Result<Vec<f64>> {
    let mut rows: Vec<(f64, f64)> = match table.columns() {
        1 => return Ok(table.as_slice().to_vec()),
        2 => table.iter_rows().map(|row| (row[0], row[1])).collect(),
        columns => {
            let columns = counted(columns, "column", "columns");
            let error = invalid_data!("it has {columns} of numbers, but gap costs have two");
            return Err(error.or("give each length, and then its cost"));
        }
    };
    // A gap of no letters is none, and costs nothing.
    rows.retain(|row| *row != (0.0, 0.0));
    rows.sort_by(|(a, _), (b, _)| a.total_cmp(b));
    for (expected, &(length, _)) in (1u32..).zip(&rows) {
        if length != f64::from(expected) {
            let found = Exact(length);
            let error = invalid_data!("it lists the length {found} where {expected} should come");
            return Err(error.or("list each length from 1 on once, before its cost"));
        }
    }
    Ok(rows.into_iter().map(|(_, cost)| cost).collect())
}
