//! The query profile: the weights of matching the letters of one string with the rows of a strip.

use sch_base::simd::{Simd, TABLE_WIDTH};
use sch_base::unrolled;

use super::codes::Codes;
use super::scoring::Scoring;
use crate::fast::grid::{Columns, Strip};
use crate::fast::weight::{Packed, Registers};
use crate::fast::{Corridor, Group};

/// The weights of matching each letter of `x` with the rows of a strip.
pub(super) struct Profiler<'a, S: Simd, W: Packed<S>, const ROWS: usize> {
    pub simd: S,
    x: &'a Codes,
    letters: &'a [u32],
    pub others: &'a [&'a Codes],
    /// For each letter of `x`, its weight with each code, and none in the last place.
    table: Option<Vec<&'a [W::Scalar]>>,
    /// Without a table, the weights of equal and of different letters.
    equality: [W::Scalar; 2],
    /// The last is for the mark that starts `x`.
    pub profile: Vec<[W; ROWS]>,
}

impl<'a, S: Simd, W: Packed<S>, const ROWS: usize> Profiler<'a, S, W, ROWS> {
    /// `table` is filled once, for all the groups of `x`.
    #[inline(always)]
    pub fn new(
        simd: S,
        scoring: &Scoring,
        temperature: f64,
        &Group { x, others, .. }: &Group<'a, Codes>,
        table: &'a mut Vec<W::Scalar>,
    ) -> Self {
        let weigh = |cost: f64| W::of_cost(cost, temperature);
        let width = scoring.letters().map(|letters| TABLE_WIDTH.max(letters + 1));
        if table.is_empty() {
            *table = weight_table(x, scoring, width.unwrap_or(0), W::NONE, weigh);
        }
        let equality = |b| if width.is_some() { W::NONE } else { weigh(-scoring.of_codes(0, b)) };
        Self {
            simd,
            x,
            letters: &x.index().marked_letters,
            others,
            table: width.map(|width| table.chunks_exact(width).collect()),
            equality: [equality(0), equality(1)],
            profile: vec![[W::splat(simd, W::NONE); ROWS]; x.index().alphabet.len() + 1],
        }
    }

    /// The tables of the pairs, with a row and a column for the marks.
    pub fn corridors(&self) -> Vec<Corridor> {
        self.others.iter().map(|y| Corridor::whole(y.len() + 1, self.x.len() + 1)).collect()
    }

    #[inline(always)]
    pub fn entries(&self, columns: Columns) -> [W; ROWS] {
        look_up(self.simd, columns, |column| &self.profile[self.letters[column] as usize])
    }

    /// Row 0 is the mark, and neither it nor a row past the end matches a letter.
    #[inline(always)]
    pub fn prepare(&mut self, strip: Strip<ROWS>) {
        let simd = self.simd;
        let (profile, _) = self.profile.split_at_mut(self.x.index().alphabet.len());
        let codes = |lane: usize| {
            let (object, first) = strip.place(lane);
            let codes = &self.others[object].codes[..];
            move |r: usize| codes.get((first + r).wrapping_sub(1))
        };
        let Some(table) = &self.table else {
            let mut different = [W::splat(simd, self.equality[1]); ROWS];
            for (lane, r) in strip.lanes().flat_map(|lane| (0..ROWS).map(move |r| (lane, r))) {
                if codes(lane)(r).is_none() {
                    different[r].set_lane(lane, W::NONE);
                }
            }
            profile.fill(different);
            for (lane, r) in strip.lanes().flat_map(|lane| (0..ROWS).map(move |r| (lane, r))) {
                if let Some(letter) =
                    codes(lane)(r).and_then(|code| self.x.index().alphabet.place(*code))
                {
                    profile[letter][r].set_lane(lane, self.equality[0]);
                }
            }
            return;
        };
        let none = table.first().map_or(0, |weights| weights.len() - 1);
        if none >= TABLE_WIDTH {
            for (entries, weights) in profile.iter_mut().zip(table) {
                for (r, entry) in entries.iter_mut().enumerate() {
                    *entry = W::gather(simd, |lane| {
                        weights[codes(lane)(r).map_or(none, |code| *code as usize)]
                    });
                }
            }
            return;
        }
        let mut places = [simd.splat(0.0); ROWS];
        let lowest_byte = if cfg!(target_endian = "big") { W::BYTES - 1 } else { 0 };
        for lane in strip.lanes().take(W::LANES) {
            let code = codes(lane);
            for (r, places) in places.iter_mut().enumerate() {
                let place = code(r).map_or(none as u8, |code| *code as u8);
                places.view_mut()[lane * W::BYTES + lowest_byte] = place;
            }
        }
        for (entries, weights) in profile.iter_mut().zip(table) {
            let weights = &weights.as_chunks().0[0];
            for (entry, places) in entries.iter_mut().zip(&places) {
                *entry = W::look_up(simd, weights, *places);
            }
        }
    }
}

/// A row of `width` weights for each letter of `x`: one for each code, and then `none`.
#[inline(never)]
fn weight_table<T: Copy>(
    x: &Codes,
    scoring: &Scoring,
    width: usize,
    none: T,
    weigh: impl Fn(f64) -> T,
) -> Vec<T> {
    let mut table = vec![none; x.index().alphabet.len() * width];
    for (row, &letter) in table.chunks_mut(width.max(1)).zip(x.index().alphabet.iter()) {
        for (code, weight) in (0..).zip(&mut row[..scoring.letters().unwrap_or(0)]) {
            *weight = weigh(-scoring.of_codes(letter, code));
        }
    }
    table
}

/// Each lane from the entries of its own column.
#[inline(always)]
pub(super) fn look_up<'a, S: Simd, T: Registers<S> + 'a>(
    simd: S,
    columns: Columns,
    entries: impl Fn(usize) -> &'a T,
) -> T {
    match columns {
        Columns::Same(column) => *entries(column),
        Columns::Stacked(columns) => {
            let mut merged = *entries(columns[0]);
            unrolled!(lane in 1..S::LANES => {
                merged = entries(columns[lane]).or_else(simd.mask(1 << lane), merged);
            });
            merged
        }
    }
}
