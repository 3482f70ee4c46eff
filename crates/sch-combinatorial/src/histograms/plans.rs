//! Transport plans between the bins that have mass.

use sch_base::resources::budget::{afford, reserve};
use sch_base::simd::Isa;
use sch_base::{Context, Matrix, Result};

use super::Histogram;
use super::simplex::{self, Shipment};
use crate::flow::{self, RESIDUE_OF_MASS};
use crate::mapping::{ExpectedMapping, finite, table_of_weights};
use crate::ties::perturb;

/// A shipment above this share of the total mass is never what rounding has left over.
const LEAST_SHARE_OF_TOTAL: f64 = 1e-13;

/// The ground costs from the bins of `x` that have mass to those of `y`.
pub(super) fn costs_in_use(ground: &Matrix, x: &Histogram, y: &Histogram) -> Matrix {
    let mut costs = Vec::with_capacity(x.bins.len() * y.bins.len());
    for row in x.bins.iter().map(|&i| ground.row(i)) {
        if y.bins.len() == row.len() {
            costs.extend_from_slice(row);
        } else {
            costs.extend(y.bins.iter().map(|&j| row[j]));
        }
    }
    Matrix::from_vec(x.bins.len(), y.bins.len(), costs).expect("there is a cost for each two bins")
}

/// By the simplex method or, if rounding leaves its answer in doubt, by augmenting paths. Those are
/// slower, but their prices grow only as far as they must, so they keep small costs apart beside
/// huge ones.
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

/// The operations that the simplex method takes, as fitted to timings of up to 1,000 bins. It has no
/// useful bound for the worst case.
pub(super) fn simplex_work(x: &Histogram, y: &Histogram) -> f64 {
    let (n, m) = (x.bins.len() as f64, y.bins.len() as f64);
    1000.0 + (n + m) * (500.0 + 0.5 * (n + m)) + 100.0 * n * m
}

/// The cost of the cheapest plan.
pub(super) fn least_cost(
    ground: &Matrix,
    x: &Histogram,
    y: &Histogram,
    cx: &Context,
) -> Result<f64> {
    afford(cx, simplex_work(x, y), "the transport plan", "")?;
    finite(cost_of(&cheapest_plan(ground, x, y, cx)?, ground, x, y))
}

pub(super) fn cost_of(plan: &[Shipment], ground: &Matrix, x: &Histogram, y: &Histogram) -> f64 {
    plan.iter().fold(0.0, |sum, shipment| {
        sum + shipment.mass * ground[(x.bins[shipment.row], y.bins[shipment.column])]
    })
}

/// The cheapest plan. Of several, it is the same one on every machine and in every unit.
pub(super) fn best_plan(
    ground: &Matrix,
    x: &Histogram,
    y: &Histogram,
    cx: &Context,
) -> Result<ExpectedMapping> {
    afford(cx, simplex_work(x, y), "the transport plan", "")?;
    let cells = x.bins.len() as f64 * y.bins.len() as f64;
    reserve(cx, 2.0 * cells, "the transport plan", "use fewer bins")?;
    let mut costs = costs_in_use(ground, x, y);
    perturb(&mut costs, |i, j| x.bins[i] == y.bins[j]);
    let [from, to] = [x, y].map(|histogram| Histogram {
        bins: Vec::from_iter(0..histogram.bins.len()),
        masses: histogram.masses.clone(),
        total: histogram.total,
    });
    into_mapping(cheapest_plan(&costs, &from, &to, cx)?, ground, x, y)
}

/// The plan in which no two shipments cross. On a line it is one of the cheapest, which are often very many.
pub(super) fn ordered_plan(
    ground: &Matrix,
    x: &Histogram,
    y: &Histogram,
) -> Result<ExpectedMapping> {
    let total = x.total.min(y.total);
    let mut supplies = x.rescaled(total).masses;
    let mut demands = y.rescaled(total).masses;
    let mut plan = Vec::new();
    let (mut row, mut column) = (0, 0);
    while row < supplies.len() && column < demands.len() {
        let mass = supplies[row].min(demands[column]);
        plan.push(Shipment { row, column, mass });
        supplies[row] -= mass;
        demands[column] -= mass;
        if supplies[row] == 0.0 {
            row += 1;
        } else {
            column += 1;
        }
    }
    into_mapping(plan, ground, x, y)
}

fn into_mapping(
    mut plan: Vec<Shipment>,
    ground: &Matrix,
    x: &Histogram,
    y: &Histogram,
) -> Result<ExpectedMapping> {
    // What is left over from masses that balance on paper is no pair.
    plan.retain(|&Shipment { row, column, mass }| {
        mass > LEAST_SHARE_OF_TOTAL * x.total
            || mass > RESIDUE_OF_MASS * x.masses[row].min(y.masses[column])
    });
    let pair = |&Shipment { row, column, mass }| (x.bins[row], y.bins[column], mass);
    let pairs = plan.iter().map(pair).collect();
    ExpectedMapping::of_pairs(cost_of(&plan, ground, x, y), ground.shape(), pairs)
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
        for (&j, mass) in y.bins.iter().zip(row) {
            weights[(i, j)] = *mass;
        }
    }
    ExpectedMapping::of_table(cost, weights)
}
