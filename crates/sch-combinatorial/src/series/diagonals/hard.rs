//! The warping path of least cost, traced back through the choices of the forward pass.

use std::ops::Range;

use sch_base::resources::budget::reserve;
use sch_base::simd::{Isa, Routine, Simd};
use sch_base::{Context, Result};

use super::pair::{PADDING, Pair};
use super::{Pass, checkpoint_size, forward_and_backward, rows_on};
use crate::fast::{Corridor, Pace};
use crate::mapping::{Mapping, finite};
use crate::ties::TIE;

/// Of the steps into a cell that tie, it takes the diagonal one, and then that from the row above.
pub(in crate::series) fn best_path(isa: Isa, pair: &Pair<'_>, cx: &Context) -> Result<Mapping> {
    let (n, m) = pair.corridor.lengths;
    let lists = (8 + pair.x.columns()) as f64 * (n + m) as f64;
    let size =
        checkpoint_size(pair.corridor, 2) + lists + pair.corridor.cells().min(Hard::BLOCK) / 4.0;
    reserve(cx, size, "tracing the best path", "take a band")?;
    let mut pass = Hard {
        isa,
        pair,
        cx,
        negligible: pair.negligible_cost(),
        corridor: pair.corridor,
        sums: [(); 3].map(|()| vec![f64::INFINITY; n + PADDING]),
        costs: vec![0.0; n + PADDING],
        choices: Vec::new(),
        starts: Vec::new(),
        cost: None,
        path: Vec::with_capacity(n + m),
    };
    pass.sums[0][0] = 0.0;
    forward_and_backward(&mut pass, pair.diagonals(), cx)?;
    Mapping::new(pass.cost.unwrap_or(f64::NAN), pass.path)
}

struct Hard<'a> {
    isa: Isa,
    pair: &'a Pair<'a>,
    cx: &'a Context,
    /// Sums that differ by less than this tie, however small they are.
    negligible: f64,
    /// Its last cell is where the path has been traced back to.
    corridor: Corridor,
    /// The least costs on the last but one antidiagonal, on the last, and room for the next.
    sums: [Vec<f64>; 3],
    costs: Vec<f64>,
    /// For each register of cells, the lanes that come from above, and those that come from the left.
    choices: Vec<[u8; 2]>,
    /// For each antidiagonal of the block, its first row and where its choices start.
    starts: Vec<(usize, usize)>,
    cost: Option<f64>,
    path: Vec<(usize, usize)>,
}

impl Pass for Hard<'_> {
    const BLOCK: f64 = (1 << 20) as f64;

    fn corridor(&self) -> Corridor {
        self.corridor
    }

    fn state(&mut self) -> Vec<&mut Vec<f64>> {
        self.sums.iter_mut().take(2).collect()
    }

    fn forward(&mut self, diagonals: Range<usize>, records: bool) -> Result<()> {
        // The cost of the whole is known by now, and without a finite one there is no path to follow.
        self.cost.map(finite).transpose()?;
        self.choices.clear();
        self.starts.clear();
        self.isa.run(Forward { pass: self, diagonals, records })
    }

    fn backward(&mut self, diagonals: Range<usize>) {
        let lanes = self.isa.lanes();
        let (mut n, mut m) = self.corridor.lengths;
        let is_reached = self.cost.get_or_insert(self.sums[1][n]).is_finite();
        while is_reached && n > 0 && m > 0 && n + m - 2 >= diagonals.start {
            self.path.push((n - 1, m - 1));
            let (first, start) = self.starts[n + m - 2 - diagonals.start];
            let offset = n - 1 - first;
            let choices = self.choices[start + offset / lanes];
            (n, m) = match choices.map(|bits| bits >> (offset % lanes) & 1 == 1) {
                [_, true] => (n, m - 1),
                [true, _] => (n - 1, m),
                _ => (n - 1, m - 1),
            };
        }
        self.corridor.lengths = (n, m);
    }
}

struct Forward<'a, 'b> {
    pass: &'a mut Hard<'b>,
    diagonals: Range<usize>,
    records: bool,
}

impl Routine for Forward<'_, '_> {
    type Output = Result<()>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Result<()> {
        let Hard { pair, cx, negligible, corridor, sums, costs, choices, starts, .. } = self.pass;
        let mut pace = Pace::new(cx);
        let negligible = simd.splat(*negligible);
        let widening = simd.splat(1.0 + TIE);
        for diagonal in self.diagonals {
            let rows = rows_on(*corridor, diagonal);
            let costs = &mut costs[..rows.len().next_multiple_of(S::LANES)];
            pair.costs(simd, diagonal, rows.clone(), costs);
            pair.require_numbers(&costs[..rows.len()])?;
            let start = if self.records { choices.len() } else { 0 };
            choices.resize(start + costs.len() / S::LANES, [0; 2]);
            if self.records {
                starts.push((rows.start, start));
            }
            let [before, last, next] = &mut *sums;
            let earlier = before[rows.start..].chunks_exact(S::LANES);
            let earlier = earlier.zip(last[rows.start..].chunks_exact(S::LANES));
            let earlier = earlier.zip(last[rows.start + 1..].chunks_exact(S::LANES));
            let cells =
                costs.chunks_exact(S::LANES).zip(next[rows.start + 1..].chunks_exact_mut(S::LANES));
            for (((cost, sum), ((corner, up), left)), choice) in
                cells.zip(earlier).zip(&mut choices[start..])
            {
                let (corner, up, left) = (simd.load(corner), simd.load(up), simd.load(left));
                let least = corner.min(up);
                (least.min(left) + simd.load(cost)).store(sum);
                let from_above = up.mul_add(widening, negligible).lt(corner);
                let from_left = left.mul_add(widening, negligible).lt(least);
                *choice = [from_above.bits() as u8, from_left.bits() as u8];
            }
            next[rows.start] = f64::INFINITY;
            next[rows.end + 1] = f64::INFINITY;
            sums.swap(0, 1);
            sums.swap(1, 2);
            pace.spend(rows.len())?;
        }
        Ok(())
    }
}
