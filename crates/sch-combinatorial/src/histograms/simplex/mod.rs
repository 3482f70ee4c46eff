//! Exact optimal transport, by the network simplex method on a dense table of costs.
//!
//! A plan is kept as a [`Basis`]: a spanning tree of the rows and columns, on whose arcs alone mass
//! flows. Each pivot brings in an arc whose reduced cost is negative, and takes another out.
//!
//! Reduced costs are differences of potentials, so a few huge costs in the tree can round the
//! others away. The result is therefore checked by duality, and withheld if the check fails.

mod basis;
mod bit_tree;
mod costs;
mod preorder_tree;
mod start;
mod stride;
#[cfg(test)]
mod tests;

use basis::Basis;
pub(super) use basis::Shipment;
use bit_tree::BitTree;
use costs::Costs;
use preorder_tree::PreorderTree;
use sch_base::simd::{Isa, Routine, Simd};
use sch_base::{Context, Matrix, Result};
use start::Start;
use stride::Stride;

use super::Histogram;
use crate::fast::Pace;
use crate::flow::{RESIDUE_OF_MASS, RESIDUE_OF_TOTAL};

/// A search for the entering arc covers at least about this many cells, to be worth a pivot.
const LEAST_BLOCK: usize = 160;
/// The largest duality gap that is accepted, relative to the cost. It is reached only if all the
/// mass is hit by the worst rounding error, so actual errors are far smaller.
const LARGEST_GAP: f64 = 1e-12;
/// Potentials below this cannot make a reduced cost overflow.
const LARGEST_POTENTIAL: f64 = 1e290;
/// Flows carry rounding errors in proportion to the total, so at least this share of it counts as moved.
const LEAST_MOVED_SHARE: f64 = 1e-3;

/// The cheapest plan from the bins of `x` (rows) to those of `y` (columns), or `None` if rounding
/// leaves it in doubt. If the totals differ, the larger histogram is scaled down.
pub(super) fn cheapest_plan(
    isa: Isa,
    ground: &Matrix,
    x: &Histogram,
    y: &Histogram,
    cx: &Context,
) -> Result<Option<Vec<Shipment>>> {
    if x.bins.is_empty() || y.bins.is_empty() {
        return Ok(Some(Vec::new()));
    }
    let costs = Costs::new(isa.lanes(), ground, &x.bins, &y.bins);
    let optimum = isa.run(Problem { costs: &costs, x, y, cx })?;
    let Some(Optimum { mut plan, error_bound }) = optimum else { return Ok(None) };

    // Subtracting masses that are equal but for rounding leaves residues.
    let residue = RESIDUE_OF_TOTAL * x.total;
    plan.retain(|&Shipment { row, column, mass }| {
        mass > residue || mass > RESIDUE_OF_MASS * x.masses[row].min(y.masses[column])
    });
    Ok(gap_is_negligible(&plan, error_bound, &costs, x.total).then_some(plan))
}

struct Problem<'a> {
    costs: &'a Costs,
    x: &'a Histogram,
    y: &'a Histogram,
    cx: &'a Context,
}

impl Routine for Problem<'_> {
    type Output = Result<Option<Optimum>>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let costs = self.costs;
        let pace = &mut Pace::new(self.cx);
        let start = Start::greedy(simd, costs, self.x, self.y, pace)?;
        if costs.nodes() <= BitTree::MOST_NODES {
            optimise(simd, &mut BitTree::new(&start, costs), costs, pace)
        } else {
            optimise(simd, &mut PreorderTree::new(start, costs), costs, pace)
        }
    }
}

struct Optimum {
    plan: Vec<Shipment>,
    /// No reduced cost is below minus this, and none in the tree is above it.
    error_bound: f64,
}

impl Optimum {
    /// `error_bound` bounds the negative reduced costs. It is `None` if they may have overflowed.
    fn new(basis: &dyn Basis, costs: &Costs, error_bound: f64) -> Option<Self> {
        let plan = basis.shipments();
        let potentials = basis.potentials();
        let error_bound =
            plan.iter().fold(error_bound, |error_bound, &Shipment { row, column, .. }| {
                error_bound.max(
                    costs.at(row, column) + potentials[costs.rows() + column] - potentials[row],
                )
            });
        let in_range = potentials.iter().all(|potential| potential.abs() < LARGEST_POTENTIAL);
        in_range.then_some(Self { plan, error_bound })
    }
}

/// Sweeps over the rows in blocks, with a pivot on the best arc of each, until a sweep finds none.
#[inline(always)]
fn optimise(
    simd: impl Simd,
    basis: &mut impl Basis,
    costs: &Costs,
    pace: &mut Pace<'_>,
) -> Result<Option<Optimum>> {
    let rows = costs.rows();
    let nodes = costs.nodes();
    let height = (LEAST_BLOCK.max(nodes / 2) / costs.width()).max(1);
    let blocks = Stride::new(rows.div_ceil(height));
    // A few dozen sweeps are usual. The limit ensures an end, whatever rounding does.
    for sweep in 0..100 + 4 * nodes {
        basis.refresh_potentials(costs);
        let largest = largest_magnitude(simd, basis.potentials());
        // Rounding errors build up in the potentials, and must not look like a gain.
        let tolerance = (8 + sweep) as f64 * f64::EPSILON * largest;
        let mut least = 0.0f64;
        for first in blocks.indices().map(|block| block * height) {
            let (of_rows, of_columns) = basis.potentials().split_at(rows);
            let block = &of_rows[first..rows.min(first + height)];
            let best = costs.least_reduced(simd, first, block, of_columns);
            if best.reduced_cost < -tolerance {
                basis.pivot(best.row, rows + best.column, best.reduced_cost);
            }
            least = least.min(best.reduced_cost);
            pace.spend(height * costs.width() + nodes)?;
        }
        if least >= -tolerance {
            let error_bound = f64::EPSILON * largest - least;
            return Ok(Optimum::new(basis, costs, error_bound));
        }
    }
    Ok(None)
}

/// Of the potentials, whose padding makes up for a last register that is not full.
#[inline(always)]
fn largest_magnitude<S: Simd>(simd: S, potentials: &[f64]) -> f64 {
    let mut largest = simd.splat(0.0);
    for potentials in potentials.chunks_exact(S::LANES) {
        largest = simd.load(potentials).abs().max(largest);
    }
    largest.view().iter().copied().fold(0.0, f64::max)
}

/// By duality, another plan saves at most about `error_bound` for each unit that it sends differently.
///
/// Mass that stays where it is for free has nothing to save, so similar histograms are judged by
/// the mass that moves.
fn gap_is_negligible(plan: &[Shipment], error_bound: f64, costs: &Costs, total: f64) -> bool {
    let mut paid = 0.0;
    let mut moved = 0.0;
    for shipment in plan {
        let cost = costs.at(shipment.row, shipment.column).abs();
        paid += cost * shipment.mass;
        moved += if cost > 0.0 { shipment.mass } else { 0.0 };
    }
    paid.is_finite()
        && error_bound * f64::max(moved, LEAST_MOVED_SHARE * total) <= LARGEST_GAP * paid
}
