//! The table of Levenshtein's distance, and the way back through one of its tiles.
//!
//! A bound on the distance tells a band in which all the best paths lie. Within it the cells
//! are computed in [bits](crate::strings::edits::bits), a strip of [`GRAIN`] rows at a time. Every pass
//! gives a strip the same columns, so that all agree on the cells that no best path visits too.

use std::ops::Range;

use sch_base::resources::budget::room;
use sch_base::simd::Isa;
use sch_base::{Context, Result};

use super::tiles::{Edges, End, GRAIN, Path, Table, Tile};
use crate::fast::{Corridor, Pace};
use crate::strings::alphabet::Alphabet;
use crate::strings::codes::{BITS, Codes};
use crate::strings::edits::bits::advance;
use crate::strings::edits::long::{band, bound_edits, columns_of, sure_margin};

/// The words of a strip.
const WORDS: usize = GRAIN / BITS;
/// The band of shorter strings would hardly be narrower than their table.
const SHORTEST_BOUNDED: usize = 2 * GRAIN;
/// The most columns of strips that are recorded, which take 4 MiB. Beyond that a second pass is faster.
const RECORDED_COLUMNS: usize = 1 << 16;
/// The numbers that one of them takes.
const SIZE_OF_A_COLUMN: usize = size_of::<Choices>() / size_of::<f64>();
/// Roughly the operations of a column of a strip.
const WORK_OF_A_COLUMN: f64 = 60.0;

/// For each word of a strip in one column, the rows that a best path enters diagonally, and from above.
type Choices = [[u64; 2]; WORDS];

pub(super) struct UnitCosts {
    /// The letters of each string, as places in the alphabet of `y`.
    x: Vec<u32>,
    y: Vec<u32>,
    letters: usize,
    band: Corridor,
    recorded_columns: usize,
}

impl UnitCosts {
    /// `x` must have its bits.
    pub fn new(isa: Isa, x: &Codes, y: &Codes, cx: &Context) -> Result<Self> {
        let lengths = (x.len(), y.len());
        let is_long = x.len().min(y.len()) > SHORTEST_BOUNDED;
        let edits = if is_long { bound_edits(isa, y, x, cx)? } else { x.len().max(y.len()) };
        let alphabet = Alphabet::of([&y.codes[..]]);
        Ok(Self {
            x: alphabet.places(&x.codes).collect(),
            y: alphabet.places(&y.codes).collect(),
            letters: alphabet.len(),
            band: band(lengths, sure_margin(lengths, edits)),
            recorded_columns: (room(cx) as usize / (4 * SIZE_OF_A_COLUMN))
                .clamp(GRAIN, RECORDED_COLUMNS),
        })
    }

    /// The tile's columns that are in the band, for the strip from this row on.
    fn columns(&self, tile: &Tile, first_row: usize) -> Range<usize> {
        let Range { start, end } = columns_of(self.band, first_row..first_row + GRAIN);
        let within = |column: usize| column.clamp(tile.columns.start, tile.columns.end);
        within(start)..within(end)
    }

    /// The columns of all the tile's strips.
    fn count_columns(&self, tile: &Tile) -> usize {
        tile.rows.clone().step_by(GRAIN).map(|row| self.columns(tile, row).len()).sum()
    }

    /// Shows the choices of each strip, column after column.
    #[inline(always)]
    fn sweep_showing(
        &self,
        tile: &Tile,
        edges: &mut Edges<i8>,
        mut show: impl FnMut(Choices),
        cx: &Context,
    ) -> Result<()> {
        let mut pace = Pace::new(cx);
        let mut profile = vec![[0_u64; WORDS]; self.letters + 1];
        for (first_row, left) in tile.rows.clone().step_by(GRAIN).zip(edges.left.chunks_mut(GRAIN))
        {
            let columns = self.columns(tile, first_row);
            if columns.is_empty() {
                continue;
            }
            let letters = &self.x[first_row..][..left.len()];
            let mut column = [[0_u64; 2]; WORDS];
            for (row, (&letter, &change)) in letters.iter().zip(&*left).enumerate() {
                profile[letter as usize][row / BITS] |= 1 << (row % BITS);
                column[row / BITS][0] |= u64::from(change > 0) << (row % BITS);
                column[row / BITS][1] |= u64::from(change < 0) << (row % BITS);
            }
            let top = &mut edges.top[columns.start - tile.columns.start..];
            column = cross(column, &profile, &self.y[columns.clone()], top, &mut show);
            for (row, (&letter, change)) in letters.iter().zip(left).enumerate() {
                profile[letter as usize] = [0; WORDS];
                let [rises, falls] =
                    column[row / BITS].map(|bits| (bits >> (row % BITS) & 1) as i8);
                *change = rises - falls;
            }
            pace.spend(WORDS * columns.len())?;
        }
        Ok(())
    }
}

/// The rises and falls of a strip after these letters. `top` becomes the changes along its last row.
#[inline(never)]
fn cross(
    mut column: [[u64; 2]; WORDS],
    profile: &[[u64; WORDS]],
    letters: &[u32],
    top: &mut [i8],
    show: &mut impl FnMut(Choices),
) -> [[u64; 2]; WORDS] {
    for (&letter, change) in letters.iter().zip(top) {
        let equal = &profile[letter as usize];
        let mut edge = [u64::from(*change <= 0), u64::from(*change < 0)];
        let mut choices = [[0; 2]; WORDS];
        for word in 0..WORDS {
            let as_diagonal = advance(&mut column[word], equal[word], &mut edge);
            choices[word] = [equal[word] | !as_diagonal, column[word][0]];
        }
        show(choices);
        *change = 1 - (edge[0] + edge[1]) as i8;
    }
    column
}

impl Table for UnitCosts {
    /// The change from the cell before.
    type Edge = i8;
    type State = ();

    fn is_local(&self) -> bool {
        false
    }

    fn slack(&self) -> f64 {
        0.0
    }

    fn edges(&self) -> Edges<i8> {
        Edges { top: vec![1; self.y.len()], left: vec![1; self.x.len()] }
    }

    fn work(&self, tile: &Tile) -> f64 {
        WORK_OF_A_COLUMN * self.count_columns(tile) as f64
    }

    fn scratch(&self) -> f64 {
        let columns = self.x.len().div_ceil(GRAIN).saturating_mul(self.y.len());
        (SIZE_OF_A_COLUMN * columns.min(self.recorded_columns) + WORDS * self.letters) as f64
    }

    fn can_record(&self, tile: &Tile) -> bool {
        self.count_columns(tile) <= self.recorded_columns
    }

    fn sweep(&self, tile: &Tile, edges: &mut Edges<i8>, cx: &Context) -> Result<Option<End>> {
        self.sweep_showing(tile, edges, |_| (), cx).map(|()| None)
    }

    fn trace(
        &self,
        tile: &Tile,
        mut edges: Edges<i8>,
        path: &mut Path<()>,
        cx: &Context,
    ) -> Result<()> {
        // For each strip, its first column and where its choices start.
        let mut starts = Vec::new();
        let mut count = 0;
        for first_row in tile.rows.clone().step_by(GRAIN) {
            let columns = self.columns(tile, first_row);
            starts.push((columns.start, count));
            count += columns.len();
        }
        let mut choices = Vec::with_capacity(count);
        self.sweep_showing(tile, &mut edges, |column| choices.push(column), cx)?;

        while let Some((i, _)) = path.cell_in(tile) {
            let (row, column) = (path.before.0 - 1, path.before.1 - 1);
            let (first_column, start) = starts[i / GRAIN];
            let word = choices[start + column - first_column][i % GRAIN / BITS];
            path.before = match word.map(|rows| rows >> (i % BITS) & 1 == 1) {
                [true, _] => {
                    path.pairs.push((row, column));
                    (row, column)
                }
                [_, true] => (row, column + 1),
                _ => (row + 1, column),
            };
        }
        Ok(())
    }
}
