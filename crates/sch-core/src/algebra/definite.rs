//! The Cholesky factor `L` of a positive definite matrix `A = LL′`, and its inverse.
//!
//! The factorisation is blocked and left-looking, and overwrites a [`Triangle`]. A row `a` of `A` becomes the row
//! `aL⁻ᵀ` of `L`, and a row of the identity becomes one of `L⁻ᵀ` in the same way. So both take the same two steps for
//! each *block* of columns: subtract what the earlier columns explain, and solve within the block.
//!
//! Nearly all the work is in [`subtract`]. Panels are the layout that a matrix product packs its operands into, so it
//! reads them in place.

use sch_base::buffers::Footprint;
use sch_base::resources::budget::sharing;
use sch_base::resources::parallel::{self, blocks};
use sch_base::resources::task::{Task, silent};
use sch_base::simd::{Aligned, Arithmetic, Isa, Lanes, Routine, Several, Simd};
use sch_base::vectors::dot;
use sch_base::{Context, Matrix, Result, unrolled};

use super::triangle::{
    HEIGHT, Line, Triangle, last_first, line_of, one_array_at_a_time, threads_for, write_rows,
};

/// The panels whose rows are the columns of a block.
const BLOCK: usize = 8;
/// The earlier columns that are subtracted at a time. That part of a block stays in the second-level cache.
const DEPTH: usize = 8 * HEIGHT;
/// The most panels of a job, which share the fetching of a block.
const MOST_IN_A_STRIP: usize = 4;
/// The strips that each thread gets, so that the threads finish at about the same time.
const STRIPS_PER_THREAD: usize = 8;

/// The factor `L`.
#[derive(Debug)]
pub struct Cholesky(Triangle);

impl Cholesky {
    /// Factors a symmetric matrix, if it is strictly positive definite. It shows no progress.
    pub fn new(matrix: Matrix, cx: Option<&Context>) -> Result<Option<Self>> {
        let triangle = Triangle::of_matrix(&matrix, cx)?;
        drop(matrix);
        Self::of_triangle(triangle, cx.map(silent).as_ref())
    }

    /// The same in place, with progress.
    pub fn of_triangle(mut triangle: Triangle, cx: Option<&Context>) -> Result<Option<Self>> {
        let n = triangle.size();
        let task = cx.map(|cx| Task::start(cx, "factoring", n as u64)).transpose()?;
        let cx = threads_for(n, cx);
        for columns in blocks(n, BLOCK * HEIGHT) {
            let panels = triangle.panels_mut().into_iter().skip(columns.start / HEIGHT);
            let (earlier, mut rest): (Vec<_>, Vec<_>) =
                panels.map(|(_, lines)| lines.split_at_mut(columns.start)).unzip();
            let earlier = Vec::from_iter(earlier.iter().map(|lines| &**lines));
            let count = columns.len().div_ceil(HEIGHT);
            let strip = strip_size(rest.len(), cx);
            if columns.start > 0 {
                let jobs = Vec::from_iter(rest.chunks_mut(strip).zip(earlier.chunks(strip)));
                last_first(cx, jobs, |(targets, own)| {
                    subtract_earlier(targets, own, &earlier[..count]);
                    Ok(())
                })?;
            }
            let (block, below) = rest.split_at_mut(count);
            if !factor_block(block) {
                return Ok(None);
            }
            let block = Vec::from_iter(block.iter().map(|lines| &**lines));
            last_first(cx, Vec::from_iter(below.chunks_mut(strip)), |panels| {
                panels.iter_mut().for_each(|lines| solve_within(lines, &block));
                Ok(())
            })?;
            if let Some(task) = &task {
                task.advance(columns.len() as u64)?;
            }
        }
        Ok(Some(Self(triangle)))
    }

    /// Replaces each row `v` by `L⁻¹v`.
    pub fn solve(&self, vectors: &mut Matrix) {
        for (rows, lines) in self.0.panels() {
            for vector in vectors.as_mut_slice().chunks_mut(self.0.size()) {
                let (solved, rest) = vector[..rows.end].split_at_mut(rows.start);
                Isa::detect().apart(
                    #[inline(always)]
                    || {
                        let mut remainder = line_of(rest);
                        for (line, value) in lines.iter().zip(&*solved) {
                            subtract_times(&mut remainder, line, *value);
                        }
                        for (lane, (line, value)) in
                            lines[rows.start..].iter().zip(rest).enumerate()
                        {
                            *value = remainder[lane] / line[lane];
                            subtract_times(&mut remainder, line, *value);
                        }
                    },
                );
            }
        }
    }

    /// Replaces each row `v` by `L⁻ᵀv`.
    pub fn solve_transposed(&self, vectors: &mut Matrix) {
        for (rows, lines) in self.0.panels().into_iter().rev() {
            for vector in vectors.as_mut_slice().chunks_mut(self.0.size()) {
                let (earlier, own) = vector[..rows.end].split_at_mut(rows.start);
                Isa::detect().apart(
                    #[inline(always)]
                    || {
                        let mut solved = [0.0; HEIGHT];
                        for (lane, line) in lines[rows.start..].iter().enumerate().rev() {
                            solved[lane] = (own[lane] - dot(line, &solved)) / line[lane];
                        }
                        own.copy_from_slice(&solved[..rows.len()]);
                        for (value, line) in earlier.iter_mut().zip(lines) {
                            one_array_at_a_time();
                            *value -= dot(line, &solved);
                        }
                    },
                );
            }
        }
    }

    /// `ln det LL′`.
    pub fn ln_determinant(&self) -> f64 {
        let mut sum = 0.0;
        for (rows, lines) in self.0.panels() {
            for (lane, line) in lines[rows].iter().enumerate() {
                sum += 2.0 * line[lane].ln();
            }
        }
        sum
    }

    /// Writes `L⁻ᵀ` into the first columns of a matrix of zeros.
    pub fn invert_into(&self, inverse: &mut Matrix, cx: &Context) -> Result<()> {
        let n = self.0.size();
        let stride = inverse.columns();
        let panels = self.0.panels();
        // The zeros in the square that a strip has on the diagonal are not skipped, so it should be thin.
        let height = HEIGHT * strip_size(panels.len() / 2, Some(cx));
        let cx = &sharing(cx, 0.0, (height * n) as f64);
        let task = Task::start(cx, "inverting", n as u64)?;
        let jobs = blocks(n, height).zip(inverse.as_mut_slice().chunks_mut(height * stride));
        parallel::for_each(cx, jobs, |(rows, strip)| {
            let later = &panels[rows.start / HEIGHT..];
            let factor = Vec::from_iter(later.iter().map(|(_, lines)| &lines[rows.start..]));
            let width = n - rows.start;
            let mut values = Aligned::zeros(rows.len().next_multiple_of(HEIGHT) * width);
            let mut own = Vec::from_iter(values.as_chunks_mut::<HEIGHT>().0.chunks_mut(width));
            for i in 0..rows.len() {
                own[i / HEIGHT][i][i % HEIGHT] = 1.0;
            }
            solve_strip(&mut own, &factor, cx)?;
            for (lines, part) in own.iter().zip(strip.chunks_mut(HEIGHT * stride)) {
                write_rows(lines, &mut part[rows.start..], stride);
            }
            task.advance(rows.len() as u64)
        })
    }
}

impl Footprint for Cholesky {
    fn footprint(&self) -> f64 {
        self.0.footprint()
    }
}

/// The panels of a job, if there are so many in all.
fn strip_size(panels: usize, cx: Option<&Context>) -> usize {
    (panels / (STRIPS_PER_THREAD * cx.map_or(1, Context::threads))).clamp(1, MOST_IN_A_STRIP)
}

/// Multiplies some panels by `L⁻ᵀ`, given all the panels of `L`.
fn solve_strip(strip: &mut [&mut [Line]], factor: &[&[Line]], cx: &Context) -> Result<()> {
    for (number, block) in factor.chunks(BLOCK).enumerate() {
        cx.checkpoint()?;
        let start = number * BLOCK * HEIGHT;
        let (solved, mut targets): (Vec<_>, Vec<_>) =
            strip.iter_mut().map(|lines| lines.split_at_mut(start)).unzip();
        let solved = Vec::from_iter(solved.iter().map(|lines| &**lines));
        let (earlier, within): (Vec<_>, Vec<_>) =
            block.iter().map(|lines| lines.split_at(start)).unzip();
        subtract_earlier(&mut targets, &solved, &earlier);
        targets.iter_mut().for_each(|lines| solve_within(lines, &within));
    }
    Ok(())
}

/// Subtracts `own·block′` from the first columns of some panels. Those two hold the columns before the targets.
fn subtract_earlier(targets: &mut [&mut [Line]], own: &[&[Line]], block: &[&[Line]]) {
    for depth in blocks(block[0].len(), DEPTH) {
        for (target, own) in targets.iter_mut().zip(own) {
            for (square, other) in target.chunks_mut(HEIGHT).zip(block) {
                subtract(square, &own[depth.clone()], &other[depth.clone()]);
            }
        }
    }
}

/// Multiplies the first columns of a panel by `L⁻ᵀ`, for a block on the diagonal of `L`.
fn solve_within(lines: &mut [Line], block: &[&[Line]]) {
    for (number, other) in block.iter().enumerate() {
        let (solved, square) = lines[..other.len()].split_at_mut(number * HEIGHT);
        let (earlier, diagonal) = other.split_at(solved.len());
        subtract(square, solved, earlier);
        Isa::detect().apart(
            #[inline(always)]
            || {
                for j in 0..square.len() {
                    let remainder = less_earlier(square, diagonal, j);
                    square[j] = scaled(remainder, diagonal[j][j].recip());
                }
            },
        );
    }
}

/// Factors a block on the diagonal, and tells whether it is positive definite.
fn factor_block(block: &mut [&mut [Line]]) -> bool {
    (0..block.len()).all(|number| {
        let (above, rest) = block.split_at_mut(number);
        solve_within(rest[0], &Vec::from_iter(above.iter().map(|lines| &**lines)));
        let (solved, square) = rest[0].split_at_mut(number * HEIGHT);
        subtract(square, solved, solved);
        Isa::detect().apart(
            #[inline(always)]
            || factor_square(square),
        )
    })
}

#[inline(always)]
fn factor_square(square: &mut [Line]) -> bool {
    for j in 0..square.len() {
        let remainder = less_earlier(square, square, j);
        let pivot = remainder[j];
        if !(pivot > 0.0 && pivot.is_finite()) {
            return false;
        }
        square[j] = scaled(remainder, pivot.sqrt().recip());
        square[j][..j].fill(0.0);
        square[j][j] = pivot.sqrt();
    }
    true
}

/// Column `j` of a square, less the earlier ones times row `j` of a square on the diagonal of `L`.
#[inline(always)]
fn less_earlier(square: &[Line], diagonal: &[Line], j: usize) -> Line {
    let mut remainder = square[j];
    for (line, of_factor) in square[..j].iter().zip(diagonal) {
        subtract_times(&mut remainder, line, of_factor[j]);
    }
    remainder
}

#[inline(always)]
fn subtract_times(target: &mut Line, line: &Line, factor: f64) {
    one_array_at_a_time();
    for lane in 0..HEIGHT {
        target[lane] -= factor * line[lane];
    }
}

#[inline(always)]
fn scaled(mut line: Line, factor: f64) -> Line {
    for entry in &mut line {
        *entry *= factor;
    }
    line
}

/// Subtracts `own·other′` from a square, which may lack its last columns.
fn subtract(square: &mut [Line], own: &[Line], other: &[Line]) {
    if !own.is_empty() {
        Isa::detect().run(Subtraction { square, own, other });
    }
}

struct Subtraction<'a> {
    square: &'a mut [Line],
    own: &'a [Line],
    other: &'a [Line],
}

impl Routine for Subtraction<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        if S::WIDE { self.in_tiles::<S, 8>(simd) } else { self.in_tiles::<S, 4>(simd) }
    }
}

impl Subtraction<'_> {
    /// The sums of a tile, which is three registers high, stay in registers.
    #[inline(always)]
    fn in_tiles<S: Simd, const COLUMNS: usize>(self, simd: S) {
        let three = Several::<S, 3>(simd);
        let height = 3 * S::LANES;
        for (tile, targets) in self.square.chunks_mut(COLUMNS).take(HEIGHT / COLUMNS).enumerate() {
            for part in 0..HEIGHT / height {
                let rows = part * height..(part + 1) * height;
                let mut sums = [three.splat(0.0); COLUMNS];
                for (own, other) in self.own.iter().zip(self.other) {
                    let own = three.load(&own[rows.clone()]);
                    let factors = &other.as_chunks::<COLUMNS>().0[tile];
                    unrolled!(k in 0..COLUMNS => {
                        sums[k] = own.mul_add(Lanes::repeat(simd.splat(factors[k])), sums[k]);
                    });
                }
                unrolled!(k in 0..COLUMNS => if let Some(target) = targets.get_mut(k) {
                    let target = &mut target[rows.clone()];
                    (three.load(target) - sums[k]).store(target);
                });
            }
        }
    }
}
