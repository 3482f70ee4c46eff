//! Tables of costs or of kernel values, before any geometry.

use super::cost::{Cost, finite};
use super::pairs::{Pairs, prepare_all, self_costs, temperature};
use crate::matrices::Matrix;
use crate::messages::error::{Error, Result};
use crate::messages::suggestions::Cause;
use crate::resources::budget::{Lease, holding};
use crate::resources::context::Context;
use crate::source::Tile;
use crate::tiles::store::{Extent, store, store_symmetric};
use crate::{invalid_data, invalid_parameter};

/// A number that a [`Cost`] gives for a pair, before any geometry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Quantity {
    /// The cost itself.
    Cost,
    /// `ln K = −cost/T`.
    LogKernel,
    /// `k̂ = K_xy/√(K_xx·K_yy)`.
    NormalisedKernel,
}

/// A quantity for each of `rows` with each of `columns`. If both are the same slice, only half of
/// the table is computed.
///
/// # Errors
/// If the cost fails or is NaN, a kernel is asked for at temperature 0, or the work is
/// beyond a budget. An error about a single object of `columns` starts with "columns".
pub fn tabulate<C: Cost>(
    cost: &C,
    quantity: Quantity,
    rows: &[C::Object],
    columns: &[C::Object],
    cx: &Context,
) -> Result<Matrix> {
    let temperature = temperature(cost)?;
    if temperature == 0.0 && quantity != Quantity::Cost {
        return Err(invalid_parameter!(
            "there is no kernel at temperature 0; raise the temperature"
        ));
    }
    let is_symmetric = std::ptr::eq(rows, columns);
    let (left, _row_lease) = prepare_all(cost, rows, cx)?;
    let prepared_columns =
        if is_symmetric { None } else { Some(prepare_all(cost, columns, cx).map_err(in_columns)?) };
    let right = prepared_columns.as_ref().map_or(&left, |(prepared, _lease)| prepared);
    // The rows may be some of the columns.
    let shift = columns.iter().position(|column| std::ptr::eq(column, &rows[0]));
    let pairs = Pairs { cost, rows: &left, columns: right, shift, self_costs: &[] };
    let (work, refusal) = pairs.admit_all(cx)?;
    if let Some(refusal) = refusal {
        return Err(refusal);
    }
    let _scratch = Lease::new(cx, 0.0, pairs.scratch());
    cost.require_scale(&right.iter().chain(&left).collect::<Vec<_>>(), false)?;

    let fill = &|tile: &mut Tile<'_>, cx: &Context| pairs.fill(tile, cx);
    let tiling = pairs.tiling(work);
    let mut table = if is_symmetric {
        store_symmetric(left.len(), work, tiling, cx, fill)?
    } else {
        store(0..left.len(), right.len(), work, tiling, Extent::Whole, cx, fill)?
    };
    let cx = &holding(cx, table.as_slice().len() as f64);

    // The costs of the objects with themselves, by which the kernel is normalised.
    let (row_costs, column_costs) = match quantity {
        Quantity::Cost => return Ok(table),
        Quantity::LogKernel => (vec![0.0; left.len()], vec![0.0; right.len()]),
        Quantity::NormalisedKernel if is_symmetric => {
            let diagonal = finite_diagonal(&table)?;
            (diagonal.clone(), diagonal)
        }
        Quantity::NormalisedKernel => {
            (self_costs(cost, &left, cx)?, self_costs(cost, right, cx).map_err(in_columns)?)
        }
    };
    for (i, c_xx) in row_costs.iter().enumerate() {
        for (j, (entry, c_yy)) in table.row_mut(i).iter_mut().zip(&column_costs).enumerate() {
            let logarithm = (0.5 * c_xx + 0.5 * c_yy - *entry) / temperature;
            *entry = if quantity == Quantity::LogKernel { logarithm } else { logarithm.exp() };
            if *entry == f64::INFINITY {
                let error = invalid_data!("the kernel overflows; raise the temperature");
                return Err(error.at_pair(i, j));
            }
        }
    }
    Ok(table)
}

fn finite_diagonal(table: &Matrix) -> Result<Vec<f64>> {
    (0..table.rows()).map(|i| finite(table[(i, i)]).map_err(|error| error.at_object(i))).collect()
}

fn in_columns(error: Error) -> Error {
    error.within("columns").because(Cause::InColumns)
}
