//! The table of an alignment with affine gaps, and the way back through one of its tiles.
//!
//! A tile records only two costs for each cell. The step into a cell is found again by comparing the
//! alternatives, so rounding can choose only among alignments that are equally good.

use sch_base::resources::parallel::blocks;
use sch_base::simd::Isa;
use sch_base::{Context, Result};

use super::striped::{Edge, Numbers, PROFILE_ROWS, Panel, REGISTER, Reader, Recorded};
use super::tiles::{Edges, End, GRAIN, Path, Table, Tile};
use crate::strings::Alignment;

/// The most columns that are swept at once. Their row and its costs stay in the nearest cache.
const PANEL_COLUMNS: usize = 4 * GRAIN;
/// The most cells that are recorded, which stay in the second-level cache. Of shorts, twice as many do.
const RECORDED_CELLS: usize = 2 * GRAIN * GRAIN;
/// The slack, as a share of the least price. It covers the rounding of sums of a million such prices.
const SLACK: f64 = 1e-9;

/// The step that follows a path's next cell.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Next {
    /// The end of the alignment.
    #[default]
    End,
    Match,
    /// A gap that skips a letter of `x`.
    SkipX,
    /// One that skips a letter of `y`, and may have been opened earlier.
    SkipY,
    /// One that skips a letter of `y`, and is opened here.
    OpenY,
}

pub(super) struct Affine<'a> {
    isa: Isa,
    alignment: &'a Alignment,
    x: &'a [u32],
    y: &'a [u32],
    numbers: Numbers,
    /// It is no share of the costs, as scores and gaps cancel.
    slack: f64,
}

impl<'a> Affine<'a> {
    pub fn new(isa: Isa, alignment: &'a Alignment, x: &'a [u32], y: &'a [u32]) -> Self {
        let prices = [alignment.open, alignment.extend, alignment.scoring.largest()];
        let least = prices.into_iter().filter(|price| *price > 0.0).reduce(f64::min);
        let numbers = Numbers::of(alignment, x, y);
        Self { isa, alignment, x, y, numbers, slack: SLACK * least.unwrap_or(0.0) }
    }

    /// Neither string may be empty.
    pub fn least_cost(&self, cx: &Context) -> Result<f64> {
        let whole = Tile { rows: 0..self.x.len(), columns: 0..self.y.len() };
        Ok(self.sweep(&whole, &mut self.edges(), cx)?.map_or(0.0, |end| end.cost))
    }

    fn sweep_panel(
        &self,
        tile: Tile,
        [top, left]: [&mut [Edge]; 2],
        reader: Option<Reader<'_>>,
        cx: &Context,
    ) -> Result<Option<End>> {
        let Self { isa, alignment, x, y, numbers, slack } = *self;
        let reader = reader.map(|reader| reader as Reader<'_>);
        isa.run(Panel { alignment, strings: [x, y], numbers, slack, tile, top, left, reader, cx })
    }
}

impl Table for Affine<'_> {
    type Edge = Edge;
    type State = Next;

    fn is_local(&self) -> bool {
        self.alignment.local
    }

    fn slack(&self) -> f64 {
        self.slack
    }

    /// A gap in `x` comes before one in `y`, so none leaves the row above the table.
    fn edges(&self) -> Edges<Edge> {
        let Alignment { local, open, extend, .. } = *self.alignment;
        let skipping = |letters: usize| match letters {
            _ if local => f64::INFINITY,
            0 => 0.0,
            _ => open + (letters - 1) as f64 * extend,
        };
        let top = (0..self.y.len()).map(|j| Edge { any: skipping(j), gap: f64::INFINITY });
        let left = (1..=self.x.len()).map(|i| Edge { any: skipping(i), gap: skipping(i) + open });
        Edges { top: top.collect(), left: left.collect() }
    }

    fn work(&self, tile: &Tile) -> f64 {
        tile.cells()
    }

    fn scratch(&self) -> f64 {
        let columns = self.y.len().next_multiple_of(REGISTER);
        let recorded = self.x.len().saturating_mul(columns).min(RECORDED_CELLS);
        let profile = self.x.len().min(PROFILE_ROWS) * columns.min(PANEL_COLUMNS);
        (3 * recorded + profile) as f64
    }

    fn can_record(&self, tile: &Tile) -> bool {
        let columns = tile.columns.len().next_multiple_of(REGISTER);
        let cells = RECORDED_CELLS * if self.numbers == Numbers::Short { 2 } else { 1 };
        columns <= PANEL_COLUMNS && tile.rows.len() <= cells / columns
    }

    /// For a global alignment, the end is the tile's last cell.
    fn sweep(&self, tile: &Tile, edges: &mut Edges<Edge>, cx: &Context) -> Result<Option<End>> {
        let first = tile.columns.start;
        let mut best = None;
        for part in blocks(tile.columns.len(), PANEL_COLUMNS) {
            let panel =
                Tile { rows: tile.rows.clone(), columns: first + part.start..first + part.end };
            let end = self.sweep_panel(panel, [&mut edges.top[part], &mut edges.left], None, cx)?;
            best = if self.is_local() { End::better(best, end, self.slack) } else { end };
        }
        Ok(best)
    }

    fn trace(
        &self,
        tile: &Tile,
        edges: Edges<Edge>,
        path: &mut Path<Next>,
        cx: &Context,
    ) -> Result<()> {
        let Edges { mut top, mut left } = edges.clone();
        let mut follow = |best: Option<End>, recorded: Recorded<'_>| {
            path.set_out(best);
            let way = WayBack { table: self, tile, edges: &edges, recorded };
            while let Some(cell) = path.cell_in(tile) {
                way.step(cell, path);
            }
        };
        self.sweep_panel(tile.clone(), [&mut top, &mut left], Some(&mut follow), cx).map(drop)
    }
}

/// A recorded tile. Its cells are counted from its first.
struct WayBack<'a> {
    table: &'a Affine<'a>,
    tile: &'a Tile,
    edges: &'a Edges<Edge>,
    recorded: Recorded<'a>,
}

/// The least costs of the alignments that reach a cell from the row above.
struct FromAbove {
    /// Before its match.
    diagonal: f64,
    matched: f64,
    skip_x: f64,
}

impl WayBack<'_> {
    fn in_table(&self, (i, j): (usize, usize)) -> (usize, usize) {
        (self.tile.rows.start + i, self.tile.columns.start + j)
    }

    fn above(&self, (i, j): (usize, usize)) -> FromAbove {
        let Affine { alignment, x, y, .. } = self.table;
        let (diagonal, skip_x) = match (i, j) {
            (0, _) => (self.edges.top[j].any, self.edges.top[j].gap),
            (_, 0) => (self.edges.left[i - 1].any, (self.recorded)(i - 1, j).gap),
            _ => ((self.recorded)(i - 1, j - 1).any, (self.recorded)(i - 1, j).gap),
        };
        let (row, column) = self.in_table((i, j));
        let before = if alignment.local { diagonal.min(0.0) } else { diagonal };
        FromAbove {
            diagonal,
            matched: before - alignment.scoring.of_codes(x[row], y[column]),
            skip_x,
        }
    }

    /// The least cost of a gap in `y` that reaches this cell, and the column after which it is opened, if
    /// that is in the tile. The search stops at a gap that costs no more than the cell is `known` to.
    fn gap_into(&self, (i, j): (usize, usize), known: f64) -> (f64, Option<usize>) {
        let Affine { alignment, slack, .. } = *self.table;
        let mut best = (f64::INFINITY, None);
        for column in (0..j).rev() {
            let FromAbove { matched, skip_x, .. } = self.above((i, column));
            let cost =
                matched.min(skip_x) + alignment.open + (j - 1 - column) as f64 * alignment.extend;
            if cost + slack < best.0 {
                best = (cost, Some(column));
            }
            if best.0 <= known + slack {
                return best;
            }
        }
        let from_the_left = self.edges.left[i].gap + j as f64 * alignment.extend;
        if from_the_left + slack < best.0 { (from_the_left, None) } else { best }
    }

    /// Goes back over the step into a cell, or over a whole gap in `y`.
    fn step(&self, (i, j): (usize, usize), path: &mut Path<Next>) {
        let Affine { alignment, slack, .. } = *self.table;
        let FromAbove { diagonal, matched, skip_x } = self.above((i, j));
        let next = path.state;
        let ends_in_match = next == Next::End && alignment.local;
        let gap = match next {
            Next::SkipY => Some(self.gap_into((i, j + 1), f64::NEG_INFINITY)),
            Next::End | Next::Match if !ends_in_match => {
                let any = (self.recorded)(i, j).any;
                let is_beaten_by = |cost: f64| cost + slack < matched.min(skip_x);
                let gap = is_beaten_by(any).then(|| self.gap_into((i, j), any));
                gap.filter(|(cost, _)| is_beaten_by(*cost))
            }
            _ => None,
        };
        if let Some((_, opening)) = gap {
            path.before.1 = self.tile.columns.start + opening.map_or(0, |column| column + 1);
            path.state = if opening.is_some() { Next::OpenY } else { Next::SkipY };
            return;
        }

        let (row, column) = self.in_table((i, j));
        let is_match = match next {
            Next::SkipX => matched + alignment.open <= skip_x + alignment.extend + slack,
            _ => ends_in_match || matched <= skip_x + slack,
        };
        if !is_match {
            path.before.0 = row;
            path.state = Next::SkipX;
            return;
        }
        path.pairs.push((row, column));
        let starts_here = alignment.local && diagonal + slack >= 0.0;
        path.before = if starts_here { (0, 0) } else { (row, column) };
        path.state = Next::Match;
    }
}
