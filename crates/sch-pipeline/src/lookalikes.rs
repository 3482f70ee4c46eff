//! Tables that would pass for points, but are something else.

use std::collections::HashSet;

use sch_base::invalid_data;
use sch_base::vectors::largest_magnitude;
use sch_core::{Matrix, Result};
use sch_io::Table;

/// A list of pairs with their distances, as mothur writes one, must not pass for points on a line.
pub(crate) fn refuse_pairs(table: &Table) -> Result<()> {
    let columns: Vec<usize> = table.data_columns().map(|(k, _)| k).collect();
    if let [from, to, _] = columns[..]
        && !table.column(from).is_numeric()
        && !table.column(to).is_numeric()
    {
        let (known, to): (HashSet<&String>, _) =
            (table.text(from)?.iter().collect(), table.text(to)?);
        if 3 * to.iter().filter(|name| known.contains(name)).count() >= to.len() {
            return Err(invalid_data!(
                "this looks like a list of pairs with their distances; give --input graph for the shortest paths, \
                 a square or PHYLIP matrix for the distances as they are, or else --input points"
            ));
        }
    }
    Ok(())
}

/// A matrix with a row of totals or a misspelt name must not pass for points.
pub(crate) fn refuse_near_matrix(ids: &[String], names: &[String]) -> Result<()> {
    let known: HashSet<&String> = names.iter().collect();
    let shared = ids.iter().filter(|id| known.contains(id)).count();
    if shared < 3 || 4 * shared < 3 * ids.len().max(names.len()) {
        return Ok(());
    }
    let odd =
        ids.iter().find(|id| !known.contains(id)).or(names.iter().find(|name| !ids.contains(name)));
    Err(invalid_data!(
        "this looks like a matrix, but {:?} does not name one row and one column; correct that, \
         or give --input points",
        odd.map_or("a repeated header", String::as_str)
    ))
}

/// One wrong cell must not turn a distance matrix into points, so most pairs agreeing is enough.
pub(crate) fn looks_like_distances(matrix: &Matrix) -> bool {
    let n = matrix.rows();
    if n < 2 || matrix.columns() != n {
        return false;
    }
    let rounding = 1e-6 * largest_magnitude(matrix.as_slice());
    let pairs = (0..n).flat_map(|i| (0..i).map(move |j| (matrix[(i, j)], matrix[(j, i)])));
    let filled = pairs.filter(|pair| *pair != (0.0, 0.0));
    let agreeing = filled.clone().filter(|(lower, upper)| (lower - upper).abs() <= rounding);
    (0..n).all(|i| matrix[(i, i)].abs() <= rounding) && 2 * agreeing.count() >= filled.count()
}

/// The name of this column, if it counts enough rows from 0 or 1 for that to be no accident.
pub(crate) fn counter(table: &Table, column: usize) -> Option<String> {
    let values = table.numbers(column, 0..table.rows()).ok().filter(|values| values.len() >= 5)?;
    let counts = values.windows(2).all(|pair| pair[1] == pair[0] + 1.0);
    (counts && [0.0, 1.0].contains(&values[0])).then(|| table.column(column).name().to_owned())
}
