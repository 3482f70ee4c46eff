//! Transport plans between the bins that have mass.

use sch_base::resources::budget::afford;
use sch_base::simd::Isa;
use sch_base::{Context, Matrix, Result};

use super::Histogram;
use super::simplex::{self, Shipment};
use crate::flow;
use crate::mapping::{ExpectedMapping, table_of_weights};

pub(super) fn costs_in_use(ground: &Matrix, x: &Histogram, y: &Histogram) -> Matrix {
    Matrix::from_fn(x.bins.len(), y.bins.len(), |i, j| ground[(x.bins[i], y.bins[j])])
}

/// Augmenting paths are slower than the simplex method, but their prices grow only as far as
/// they must, so they keep small costs apart beside huge ones.
pub(super) fn cheapest_plan(
    ground: &Matrix,
    x: &Histogram,
    y: &Histogram,
    cx: &Context,
) -> Result<Vec<Shipment>> {
    if let Some(plan) = simplex::cheapest_plan(Isa::detect(), ground, x, y, cx)? {
        return Ok(plan);
    }
    let plan =
        flow::cheapest_plan(&costs_in_use(ground, x, y), &x.masses, &y.masses, cx)?.into_iter();
    Ok(plan.map(|arc| Shipment { row: arc.from, column: arc.to, mass: arc.mass }).collect())
}

/// A fit to timings of up to 1,000 bins. The method has no useful bound for the worst case.
pub(super) fn simplex_work(x: &Histogram, y: &Histogram) -> f64 {
    let (n, m) = (x.bins.len() as f64, y.bins.len() as f64);
    1000.0 + (n + m) * (500.0 + 0.5 * (n + m)) + 100.0 * n * m
}

pub(super) fn best_plan(
    ground: &Matrix,
    x: &Histogram,
    y: &Histogram,
    cx: &Context,
) -> Result<ExpectedMapping> {
    afford(cx, simplex_work(x, y), "the transport plan", "")?;
    let plan = cheapest_plan(ground, x, y, cx)?.into_iter();
    let pairs = Vec::from_iter(plan.map(|own| (x.bins[own.row], y.bins[own.column], own.mass)));
    let cost = pairs.iter().fold(0.0, |sum, &(i, j, mass)| sum + mass * ground[(i, j)]);
    ExpectedMapping::of_pairs(cost, ground.shape(), pairs)
}

/// A plan between the bins in use, with the empty bins put back.
pub(super) fn on_all_bins(
    cost: f64,
    plan: &Matrix,
    x: &Histogram,
    y: &Histogram,
    shape: (usize, usize),
    cx: &Context,
) -> Result<ExpectedMapping> {
    let mut weights = table_of_weights(shape, plan.as_slice().len() as f64, cx)?;
    for (&i, row) in x.bins.iter().zip(plan.iter_rows()) {
        y.bins.iter().zip(row).for_each(|(&j, mass)| weights[(i, j)] = *mass);
    }
    ExpectedMapping::of_table(cost, weights)
}
