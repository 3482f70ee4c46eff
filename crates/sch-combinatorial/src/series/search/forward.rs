//! The cost of the best match that ends at each time, with a *piece* of a recording in each lane.
//!
//! A piece needs the last column of the table of the piece before it. It guesses that by starting a little
//! earlier, since the paths from long before soon lose to newer ones. A piece whose guess is not that
//! very column is computed again. So the costs do not depend on where the cuts are.

use sch_base::resources::budget::sharing;
use sch_base::resources::parallel;
use sch_base::simd::{Isa, Routine, Simd};
use sch_base::{Context, Matrix, Result, unrolled};

use crate::fast::{Pace, apart};
use crate::ground::Ground;
use crate::ties::is_clearly_less;

/// The most times that are computed at once. A piece that another follows has a multiple of them.
const STRIP: usize = 8;
/// How much earlier a piece starts, in lengths of the pattern. Few best paths are longer.
const LEAD: usize = 4;
/// The least such lead in times, as a short pattern may stretch by more.
const LEAST_LEAD: usize = 256;
/// Pieces that are this many times their lead waste little on it.
const LONG_PIECE: usize = 32;
/// The most groups of pieces that a thread gets, so that the threads finish at about the same time.
const GROUPS_PER_THREAD: usize = 8;

/// The least cost of a match, and the number of times up to its end.
pub(super) type Best = (f64, usize);

/// The search for a pattern.
#[derive(Clone, Copy)]
pub(super) struct Forward<'a> {
    pub isa: Isa,
    pub ground: &'a Ground,
    pub pattern: &'a Matrix,
}

#[derive(Default)]
struct Piece<'a> {
    /// Its stretch, and its first time in that.
    place: (usize, usize),
    points: &'a [f64],
    /// The points before it, from which its first column is guessed.
    lead: &'a [f64],
    /// The column before its first time. It is empty at the start of a stretch.
    entry: Vec<f64>,
    /// The column of its last time. It is empty unless another piece follows.
    exit: Vec<f64>,
    /// The cost of each time, if they are wanted.
    costs: &'a mut [f64],
    best: Best,
}

impl Forward<'_> {
    /// The best match in each stretch of points. Unless `costs` is empty, it gets those of all their times.
    pub fn run(self, stretches: &[&[f64]], costs: &mut [f64], cx: &Context) -> Result<Vec<Best>> {
        let m = self.pattern.rows();
        let lanes = self.isa.lanes();
        let cx = &sharing(cx, 0.0, ((2 + 2 * GROUPS_PER_THREAD) * lanes * m) as f64);
        let mut pieces = self.cut(stretches, costs, cx.threads());
        self.compute(pieces.iter_mut().collect(), cx)?;
        loop {
            // The first of these gets its true column. The others cost no further time, and mostly do too.
            let is_wrong = |&k: &usize| !have_same_bits(&pieces[k].entry, &pieces[k - 1].exit);
            let wrong =
                Vec::from_iter((1..pieces.len()).filter(is_wrong).take(lanes * cx.threads()));
            if wrong.is_empty() {
                break;
            }
            for &k in &wrong {
                pieces[k].entry = pieces[k - 1].exit.clone();
            }
            let again =
                pieces.iter_mut().enumerate().filter(|(k, _)| wrong.binary_search(k).is_ok());
            self.compute(again.map(|(_, piece)| piece).collect(), cx)?;
        }

        let mut bests = vec![(f64::INFINITY, 0); stretches.len()];
        for Piece { place: (stretch, start), best: (cost, end), .. } in pieces {
            if is_clearly_less(cost, bests[stretch].0) {
                bests[stretch] = (cost, start + end);
            }
        }
        Ok(bests)
    }

    /// Pieces of about equal length, as many as fill the lanes of all threads a few times.
    fn cut<'a>(
        self,
        stretches: &[&'a [f64]],
        mut costs: &'a mut [f64],
        threads: usize,
    ) -> Vec<Piece<'a>> {
        let (m, channels) = self.pattern.shape();
        let times = stretches.iter().map(|points| points.len()).sum::<usize>() / channels;
        let lead = (LEAD * m).max(LEAST_LEAD).next_multiple_of(STRIP);
        let at_once = self.isa.lanes() * threads;
        let groups = (times / (at_once * LONG_PIECE * lead)).clamp(1, GROUPS_PER_THREAD);
        let length = times.div_ceil(groups * at_once).max(lead).next_multiple_of(STRIP);

        let mut pieces = Vec::new();
        for (stretch, all) in stretches.iter().enumerate() {
            for (start, points) in (0..).step_by(length).zip(all.chunks(length * channels)) {
                let is_last = start * channels + points.len() == all.len();
                pieces.push(Piece {
                    place: (stretch, start),
                    points,
                    lead: &all[start.saturating_sub(lead) * channels..start * channels],
                    exit: vec![0.0; if is_last { 0 } else { m }],
                    costs: costs.split_off_mut(..points.len() / channels).unwrap_or_default(),
                    ..Piece::default()
                });
            }
        }
        pieces
    }

    /// Computes pieces, after guessing the entry of those that still have their lead.
    fn compute(self, mut pieces: Vec<&mut Piece<'_>>, cx: &Context) -> Result<()> {
        let m = self.pattern.rows();
        pieces.sort_by_key(|piece| std::cmp::Reverse(piece.points.len()));
        parallel::for_each(cx, pieces.chunks_mut(self.isa.lanes()), |pieces| {
            let isa = self.isa.narrowed_to(pieces.len());
            let mut leads = Vec::new();
            for piece in pieces.iter().filter(|piece| !piece.lead.is_empty()) {
                leads.push(Piece { points: piece.lead, exit: vec![0.0; m], ..Piece::default() });
            }
            if !leads.is_empty() {
                isa.run(Group { search: self, pieces: &mut Vec::from_iter(&mut leads), cx })?;
            }
            for (piece, lead) in pieces.iter_mut().filter(|piece| !piece.lead.is_empty()).zip(leads)
            {
                (piece.entry, piece.lead) = (lead.exit, &[]);
            }
            isa.run(Group { search: self, pieces, cx })
        })
    }
}

/// A NaN from a custom ground must equal itself.
fn have_same_bits(a: &[f64], b: &[f64]) -> bool {
    a.iter().map(|value| value.to_bits()).eq(b.iter().map(|value| value.to_bits()))
}

/// A piece for each lane, or fewer.
struct Group<'a, 'b, 'c> {
    search: Forward<'a>,
    pieces: &'a mut [&'b mut Piece<'c>],
    cx: &'a Context,
}

impl Routine for Group<'_, '_, '_> {
    type Output = Result<()>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Result<()> {
        if self.search.pattern.columns() > 1 || !self.search.ground.is_squared() {
            apart!(simd, self.sweep::<S, { STRIP / 2 }, false>(simd))
        } else if const { S::WIDE } {
            apart!(simd, self.sweep::<S, STRIP, true>(simd))
        } else {
            apart!(simd, self.sweep::<S, { STRIP / 2 }, true>(simd))
        }
    }
}

impl Group<'_, '_, '_> {
    /// A strip of `TIMES` moves down the pattern. `PLAIN` series have one channel and the squared ground cost.
    /// No multiply-add is fused, so that every processor finds the same matches.
    #[inline(always)]
    fn sweep<S: Simd, const TIMES: usize, const PLAIN: bool>(self, simd: S) -> Result<()> {
        let Self { search: Forward { ground, pattern, .. }, pieces, cx } = self;
        let m = pattern.rows();
        let channels = if PLAIN { 1 } else { pattern.columns() };
        let is_root = ground.is_root();
        let zero = simd.splat(0.0);
        let mut column = vec![simd.splat(f64::INFINITY); m];
        for (lane, piece) in pieces.iter_mut().enumerate() {
            piece.best = (f64::INFINITY, 0);
            for (cell, &cost) in column.iter_mut().zip(&piece.entry) {
                cell.view_mut()[lane] = cost;
            }
        }
        let longest = pieces.iter().map(|piece| piece.points.len() / channels).fold(0, usize::max);
        let mut strip = vec![[zero; TIMES]; channels];
        let mut pace = Pace::new(cx);

        for first in (0..longest).step_by(TIMES) {
            for (lane, piece) in pieces.iter().enumerate() {
                let points = piece.points.get(first * channels..).unwrap_or_default();
                for (time, point) in points.chunks_exact(channels).take(TIMES).enumerate() {
                    for (values, &value) in strip.iter_mut().zip(point) {
                        values[time].view_mut()[lane] = value;
                    }
                }
            }
            // The row above the pattern is 0, so a path may start at any time.
            let mut row = [zero; TIMES];
            let mut corner = zero;
            let first_channel = strip[0];
            for (cell, point) in column.iter_mut().zip(pattern.as_slice().chunks_exact(channels)) {
                let mut costs = first_channel;
                unrolled!(t in 0..TIMES => costs[t] = (costs[t] - point[0]) * (costs[t] - point[0]));
                if !PLAIN {
                    for (values, &value) in strip.iter().zip(point).skip(1) {
                        unrolled!(t in 0..TIMES => costs[t] = (values[t] - value) * (values[t] - value) + costs[t]);
                    }
                    match is_root {
                        Some(false) => {}
                        Some(true) => unrolled!(t in 0..TIMES => costs[t] = costs[t].sqrt()),
                        None => unrolled!(t in 0..TIMES => {
                            custom_costs(ground, point, pieces, first + t, costs[t].view_mut());
                        }),
                    }
                }
                let mut left = *cell;
                let mut diagonal = std::mem::replace(&mut corner, left);
                unrolled!(t in 0..TIMES => {
                    left = costs[t] + std::mem::replace(&mut diagonal, row[t]).min(left).min(row[t]);
                    row[t] = left;
                });
                *cell = left;
            }

            let last_row = row;
            for (lane, piece) in pieces.iter_mut().enumerate() {
                let length = piece.points.len() / channels;
                for (time, costs) in (first..length).zip(&last_row) {
                    let cost = costs.view()[lane];
                    if let Some(kept) = piece.costs.get_mut(time) {
                        *kept = cost;
                    }
                    if cost < piece.best.0 && is_clearly_less(cost, piece.best.0) {
                        piece.best = (cost, time + 1);
                    }
                }
                if first + TIMES == length {
                    for (cost, cell) in piece.exit.iter_mut().zip(&column) {
                        *cost = cell.view()[lane];
                    }
                }
            }
            pace.spend(TIMES * m * channels)?;
        }
        Ok(())
    }
}

/// Writes the cost of a point of the pattern with that of each piece at some time, if the piece has one.
#[inline(never)]
fn custom_costs(
    ground: &Ground,
    point: &[f64],
    pieces: &[&mut Piece<'_>],
    time: usize,
    costs: &mut [f64],
) {
    for (cost, piece) in costs.iter_mut().zip(pieces) {
        if let Some(other) = piece.points.chunks_exact(point.len()).nth(time) {
            *cost = ground.cost(point, other);
        }
    }
}
