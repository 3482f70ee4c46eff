//! The first basis of the simplex method, by the row minimum rule.

use sch_base::Result;
use sch_base::simd::Simd;

use super::costs::Costs;
use super::stride::Stride;
use crate::fast::Pace;
use crate::histograms::Histogram;

/// A node, and the arc to its parent.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub node: usize,
    pub parent: usize,
    pub flow: f64,
}

/// A strongly feasible spanning tree.
pub(super) struct Start {
    pub root: usize,
    /// Every other node, each before its parent.
    pub links: Vec<Link>,
}

impl Start {
    /// Each row in turn fills the cheapest columns that have room. Whichever end of an arc is used
    /// up becomes a child of the other. In a tie that is the column, so every column but the root
    /// hangs on an arc with flow.
    #[inline(always)]
    pub fn greedy(
        simd: impl Simd,
        costs: &Costs,
        x: &Histogram,
        y: &Histogram,
        pace: &mut Pace<'_>,
    ) -> Result<Self> {
        let rows = costs.rows();
        let total = x.total.min(y.total);
        // Scaling rounds every mass, so it is skipped if summing them explains the difference.
        let balanced = (x.total - y.total).abs() <= costs.nodes() as f64 * f64::EPSILON * total;
        let [x_scale, y_scale] =
            [x, y].map(|histogram| if balanced { 1.0 } else { total / histogram.total });
        let mut room = Vec::from_iter(y.masses.iter().map(|mass| mass * y_scale));
        let mut penalties = vec![0.0; costs.width()];
        let mut open = room.len();
        let mut links = Vec::with_capacity(costs.nodes());
        let mut root = 0;
        for (turn, row) in Stride::new(rows).indices().enumerate() {
            let mut supply = x.masses[row] * x_scale;
            loop {
                pace.spend(costs.width())?;
                let column = costs.least_reduced(simd, row, &[0.0], &penalties).column;
                // The last row and the last column take up what rounding leaves over.
                if open == 1 || (supply < room[column] && turn + 1 < rows) {
                    root = rows + column;
                    links.push(Link { node: row, parent: root, flow: supply });
                    room[column] -= supply;
                    break;
                }
                links.push(Link { node: rows + column, parent: row, flow: room[column] });
                supply = (supply - room[column]).max(0.0);
                penalties[column] = f64::INFINITY;
                open -= 1;
            }
        }
        Ok(Self { root, links })
    }
}
