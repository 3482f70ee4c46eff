//! Tracing a path back through a table that is never held, as FastLSA does (Driga and others 2003).
//!
//! The table is cut into a grid of tiles. A forward pass keeps only their upper and left edges, and the
//! tiles of an antidiagonal go to different threads. The few tiles that the path crosses are then
//! treated in the same way, down to a size that can be recorded whole.

use std::ops::{Range, RangeInclusive};

use sch_base::resources::budget::{reserve, room, sharing};
use sch_base::resources::parallel;
use sch_base::{Context, Result};

/// Each cut lies at a multiple of this, so that only the table's last tiles have ragged registers.
pub(super) const GRAIN: usize = 256;
/// A tile of this side spends little on its edges, and its row stays in the nearest cache.
const USUAL_SIDE: usize = 1024;
/// A side is cut into at least so many parts, or the path would cross most of the tiles.
const FEWEST_PARTS: usize = 8;
/// The most parts along a side. With more, less is computed twice and the antidiagonals keep more threads
/// busy, but the edges take more memory. So their number grows with the threads, within this range.
const PARTS_PER_THREAD: usize = 8;
const MOST_PARTS: RangeInclusive<usize> = 32..=128;
/// Threads must save this many operations of an antidiagonal to be worth waking.
const LEAST_SHARED_WORK: f64 = 5e5;

/// Some cells of the table. Cell `(i, j)` is that of the letters `x[i]` and `y[j]`.
#[derive(Clone)]
pub(super) struct Tile {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

impl Tile {
    pub fn cells(&self) -> f64 {
        self.rows.len() as f64 * self.columns.len() as f64
    }
}

/// What a tile gets from above for each column, and from the left for each row.
#[derive(Clone, Default)]
pub(super) struct Edges<E> {
    pub top: Vec<E>,
    pub left: Vec<E>,
}

/// A cell at which a local alignment may end.
#[derive(Clone, Copy)]
pub(super) struct End {
    pub cost: f64,
    pub cell: (usize, usize),
}

impl End {
    /// The one of less cost or, if they are within `slack`, the earlier.
    pub fn better(one: Option<Self>, other: Option<Self>, slack: f64) -> Option<Self> {
        let Some((one, other)) = one.zip(other) else { return one.or(other) };
        let (earlier, later) = if one.cell < other.cell { (one, other) } else { (other, one) };
        Some(if earlier.cost <= later.cost + slack { earlier } else { later })
    }
}

/// The part of an alignment that has been traced.
pub(super) struct Path<State> {
    /// The letters of each string that lie before it. Once it is whole, one is 0.
    pub before: (usize, usize),
    /// Whether it is a local alignment whose end is still unknown.
    pub seeks_end: bool,
    pub state: State,
    /// The last first.
    pub pairs: Vec<(usize, usize)>,
}

impl<State> Path<State> {
    /// Goes to the best end of the whole table, unless it has set out already.
    pub fn set_out(&mut self, best: Option<End>) {
        if std::mem::take(&mut self.seeks_end) {
            self.before = best.map_or((0, 0), |End { cell: (i, j), .. }| (i + 1, j + 1));
        }
    }

    /// Its next cell, counted from the tile's first, if that is in the tile.
    pub fn cell_in(&self, tile: &Tile) -> Option<(usize, usize)> {
        let (rows, columns) = self.before;
        rows.checked_sub(tile.rows.start + 1).zip(columns.checked_sub(tile.columns.start + 1))
    }
}

/// A recursion over two strings.
pub(super) trait Table: Sync {
    type Edge: Copy + Default + Send + Sync;
    /// What a path must know of its steps so far.
    type State: Default;

    fn is_local(&self) -> bool;
    /// Costs that differ by no more than this tie.
    fn slack(&self) -> f64;
    /// The edges of the whole table.
    fn edges(&self) -> Edges<Self::Edge>;
    /// Roughly the operations of sweeping a tile.
    fn work(&self, tile: &Tile) -> f64;
    /// The numbers that a thread holds while it sweeps a tile, or records one.
    fn scratch(&self) -> f64;
    /// Whether a tile is small enough to be recorded. It must be if both sides are within [`GRAIN`].
    fn can_record(&self, tile: &Tile) -> bool;
    /// Turns the edges into those of the tiles below and to the right. Returns the best local end.
    fn sweep(
        &self,
        tile: &Tile,
        edges: &mut Edges<Self::Edge>,
        cx: &Context,
    ) -> Result<Option<End>>;
    /// Records a small tile, and follows the path until it leaves it.
    fn trace(
        &self,
        tile: &Tile,
        edges: Edges<Self::Edge>,
        path: &mut Path<Self::State>,
        cx: &Context,
    ) -> Result<()>;
}

/// The pairs of the best alignment, the last first.
pub(super) fn trace<T: Table>(
    table: &T,
    (n, m): (usize, usize),
    cx: &Context,
) -> Result<Vec<(usize, usize)>> {
    if n.min(m) == 0 {
        return Ok(Vec::new());
    }
    // The grids within tiles take less than the outermost one, which so counts twice.
    let memory = |parts: usize| {
        let lines = |length: usize| length.div_ceil(side(length, parts)) as f64;
        let edges = 2.0 * (lines(n) * m as f64 + lines(m) * n as f64);
        edges * size_of::<T::Edge>() as f64 / size_of::<f64>() as f64 + 4.0 * n.min(m) as f64
    };
    let mut parts = (PARTS_PER_THREAD * cx.threads()).clamp(*MOST_PARTS.start(), *MOST_PARTS.end());
    while parts > 2 && memory(parts) > 0.5 * room(cx) {
        parts = parts.div_ceil(2);
    }
    let what = "tracing the best alignment";
    reserve(cx, memory(parts) + table.scratch(), what, "compare shorter strings")?;
    let cx = &sharing(cx, memory(parts), table.scratch());

    let mut path = Path {
        before: (n, m),
        seeks_end: table.is_local(),
        state: T::State::default(),
        pairs: Vec::with_capacity(n.min(m)),
    };
    Tracer { table, parts, cx }.follow(
        &Tile { rows: 0..n, columns: 0..m },
        table.edges(),
        &mut path,
    )?;
    Ok(path.pairs)
}

/// The side of the tiles along a length, which is cut into at most so many parts.
fn side(length: usize, most_parts: usize) -> usize {
    let usual = length.div_ceil(FEWEST_PARTS).min(USUAL_SIDE);
    usual.max(length.div_ceil(most_parts)).next_multiple_of(GRAIN)
}

/// The tiles of a part of the table, with the edges of each.
struct Grid<E> {
    whole: Tile,
    sides: (usize, usize),
    /// Row after row of tiles.
    edges: Vec<Vec<Edges<E>>>,
}

impl<E: Copy + Default> Grid<E> {
    /// At first only the outer tiles have an edge.
    fn new(whole: &Tile, Edges { top, left }: Edges<E>, most_parts: usize) -> Self {
        let sides = (side(left.len(), most_parts), side(top.len(), most_parts));
        let row = vec![Edges::default(); top.len().div_ceil(sides.1)];
        let mut edges = vec![row; left.len().div_ceil(sides.0)];
        for (edges, top) in edges[0].iter_mut().zip(top.chunks(sides.1)) {
            edges.top = top.to_vec();
        }
        for (row, left) in edges.iter_mut().zip(left.chunks(sides.0)) {
            row[0].left = left.to_vec();
        }
        Self { whole: whole.clone(), sides, edges }
    }

    fn tile(&self, (a, b): (usize, usize)) -> Tile {
        let part = |all: &Range<usize>, side: usize, k: usize| {
            all.start + k * side..all.end.min(all.start + (k + 1) * side)
        };
        Tile {
            rows: part(&self.whole.rows, self.sides.0, a),
            columns: part(&self.whole.columns, self.sides.1, b),
        }
    }
}

struct Tracer<'a, T> {
    table: &'a T,
    parts: usize,
    cx: &'a Context,
}

impl<T: Table> Tracer<'_, T> {
    /// Follows the path from the tile's last cell, or from the best end, until it leaves the tile.
    fn follow(&self, tile: &Tile, edges: Edges<T::Edge>, path: &mut Path<T::State>) -> Result<()> {
        if self.table.can_record(tile) {
            return self.table.trace(tile, edges, path, self.cx);
        }
        let mut grid = Grid::new(tile, edges, self.parts);
        let best = self.sweep(&mut grid, path.seeks_end)?;
        path.set_out(best);
        while let Some((row, column)) = path.cell_in(tile) {
            let (a, b) = (row / grid.sides.0, column / grid.sides.1);
            let Tile { rows, columns } = grid.tile((a, b));
            let part =
                Tile { rows: rows.start..path.before.0, columns: columns.start..path.before.1 };
            let mut edges = std::mem::take(&mut grid.edges[a][b]);
            edges.top.truncate(part.columns.len());
            edges.left.truncate(part.rows.len());
            self.follow(&part, edges, path)?;
        }
        Ok(())
    }

    /// Gives each tile its edges. The last tile has none to hand on, and is swept only if the end is sought.
    fn sweep(&self, grid: &mut Grid<T::Edge>, seeks_end: bool) -> Result<Option<End>> {
        let Self { table, cx, .. } = *self;
        let (height, width) = (grid.edges.len(), grid.edges[0].len());
        let mut best = None;
        for diagonal in 0..height + width - 2 + usize::from(seeks_end) {
            let rows = (diagonal + 1).saturating_sub(width)..height.min(diagonal + 1);
            let places = rows.map(|a| (a, diagonal - a));
            let sweep = |(a, b): (usize, usize)| {
                let mut edges = grid.edges[a][b].clone();
                let end = table.sweep(&grid.tile((a, b)), &mut edges, cx)?;
                Ok((edges, end))
            };
            let works = places.clone().map(|place| table.work(&grid.tile(place)));
            let shared_work = works.clone().sum::<f64>() - works.fold(0.0, f64::max);
            let swept = if shared_work >= LEAST_SHARED_WORK {
                parallel::map(cx, places.clone(), sweep)?
            } else {
                places.clone().map(sweep).collect::<Result<_>>()?
            };
            for ((a, b), (Edges { top, left }, end)) in places.zip(swept) {
                best = End::better(best, end, table.slack());
                if a + 1 < height {
                    grid.edges[a + 1][b].top = top;
                }
                if b + 1 < width {
                    grid.edges[a][b + 1].left = left;
                }
            }
        }
        Ok(best)
    }
}
