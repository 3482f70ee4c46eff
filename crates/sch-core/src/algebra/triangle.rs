//! The lower half of a symmetric matrix, in the layout that its Cholesky factorisation works in.
//!
//! The rows are cut into *panels* of [`HEIGHT`]. A panel holds one [`Line`] for each column, as far as the square that
//! it has on the diagonal. Both halves of that square are kept, and the rows that the last panel lacks are 0.

use std::ops::Range;

use sch_base::buffers::{Buffers, Footprint};
use sch_base::resources::budget::{afford, reserve, sharing};
use sch_base::resources::parallel::{self, blocks};
use sch_base::resources::task::Task;
use sch_base::simd::{Aligned, Isa};
use sch_base::tiles::evaluate::{TILE_COLUMNS, fill, square_size, symmetric};
use sch_base::vectors::total;
use sch_base::{Context, Matrix, Pairwise, Result, Tile, Tiling};

/// The rows of a panel, which fill three registers of AVX-512.
pub const HEIGHT: usize = 24;
/// A pass over fewer rows is over before another thread would have started.
const FEWEST_SHARED_ROWS: usize = 400;
/// The same for the operations that its entries take.
const LEAST_SHARED_WORK: f64 = 5e5;
/// Entries of more operations than this are scheduled as their source prefers, which takes the whole matrix.
const COSTLY_ENTRY: f64 = 1000.0;

/// The entries that a panel has in one column.
pub type Line = [f64; HEIGHT];

/// The lower half of a symmetric matrix.
#[derive(Debug)]
pub struct Triangle {
    size: usize,
    values: Aligned,
}

impl Triangle {
    fn zeros(size: usize) -> Result<Self> {
        let lines: usize = blocks(size, HEIGHT).map(|rows| rows.end).sum();
        Ok(Self { size, values: Aligned::try_zeros(lines * HEIGHT)? })
    }

    /// Copies a symmetric matrix.
    pub fn of_matrix(matrix: &Matrix, cx: Option<&Context>) -> Result<Self> {
        let mut triangle = Self::zeros(matrix.rows())?;
        triangle.map_mut(cx, |rows, lines| {
            // By symmetry, a line is a part of a row.
            for (line, row) in lines.iter_mut().zip(matrix.iter_rows()) {
                line[..rows.len()].copy_from_slice(&row[rows.clone()]);
            }
            Ok(())
        })?;
        Ok(triangle)
    }

    /// The squared distances of a source.
    pub fn of_source(source: &dyn Pairwise, cx: &Context) -> Result<Self> {
        let n = square_size(source)?;
        let work = source.work_per_entry();
        let takes_blocks = match source.tiling() {
            Tiling::Blocks => true,
            Tiling::Any => work <= COSTLY_ENTRY,
            _ => false,
        };
        if !takes_blocks {
            let whole = cx.count(symmetric(source, cx)?);
            return Self::of_matrix(&whole, Some(&sharing(cx, 0.5 * whole.footprint(), 0.0)));
        }

        let entries: usize = blocks(n, HEIGHT).map(|rows| rows.len() * rows.end).sum();
        let what = format_args!("a {n} × {n} matrix");
        reserve(cx, entries as f64, what, "take fewer objects")?;
        afford(cx, entries as f64 * work, what, "take fewer objects")?;
        let cx = &sharing(cx, entries as f64, (HEIGHT * TILE_COLUMNS) as f64);
        let task = Task::start(cx, "distances", entries as u64)?;
        let mut triangle = Self::zeros(n)?;
        let is_long = entries as f64 * work >= LEAST_SHARED_WORK;
        last_first(is_long.then_some(cx), triangle.panels_mut(), |(rows, lines)| {
            let rows = Vec::from_iter(rows);
            let mut buffer = vec![0.0; rows.len() * TILE_COLUMNS.min(lines.len())];
            for columns in blocks(lines.len(), TILE_COLUMNS) {
                let tile = &mut buffer[..rows.len() * columns.len()];
                fill(source, &mut Tile::new(&rows, columns.clone(), tile)?, cx)?;
                for (lane, row) in tile.chunks(columns.len()).take(HEIGHT).enumerate() {
                    for (line, entry) in lines[columns.clone()].iter_mut().zip(row) {
                        line[lane] = *entry;
                    }
                }
            }
            task.advance((rows.len() * lines.len()) as u64)
        })?;
        Ok(triangle)
    }

    /// The number of rows.
    pub fn size(&self) -> usize {
        self.size
    }

    /// The rows and the lines of each panel.
    pub(super) fn panels(&self) -> Vec<(Range<usize>, &[Line])> {
        let mut rest = self.values.as_chunks().0;
        let panel = |rows: Range<usize>| Some((rows.clone(), rest.split_off(..rows.end)?));
        blocks(self.size, HEIGHT).filter_map(panel).collect()
    }

    pub(super) fn panels_mut(&mut self) -> Vec<(Range<usize>, &mut [Line])> {
        let mut rest = self.values.as_chunks_mut().0;
        let panel = |rows: Range<usize>| Some((rows.clone(), rest.split_off_mut(..rows.end)?));
        blocks(self.size, HEIGHT).filter_map(panel).collect()
    }

    /// A result for each panel, from its rows and its lines.
    pub fn map<T: Send>(
        &self,
        cx: &Context,
        result: impl Fn(Range<usize>, &[Line]) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let cx = threads_for(self.size, Some(cx));
        last_first(cx, self.panels(), |(rows, lines)| result(rows, lines))
    }

    /// The same, with changes to the lines.
    pub fn map_mut<T: Send>(
        &mut self,
        cx: Option<&Context>,
        change: impl Fn(Range<usize>, &mut [Line]) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let cx = threads_for(self.size, cx);
        last_first(cx, self.panels_mut(), |(rows, lines)| change(rows, lines))
    }

    /// Adds a multiple of the identity.
    pub fn add_to_diagonal(&mut self, shift: f64) {
        for (rows, lines) in self.panels_mut() {
            for (lane, line) in lines[rows].iter_mut().enumerate() {
                line[lane] += shift;
            }
        }
    }

    /// A copy, whose page faults the threads share.
    pub fn copy(&self, cx: &Context) -> Result<Self> {
        let panels = self.panels();
        let mut copy = Self::zeros(self.size)?;
        copy.map_mut(Some(cx), |rows, lines| {
            lines.copy_from_slice(panels[rows.start / HEIGHT].1);
            Ok(())
        })?;
        Ok(copy)
    }

    /// The whole matrix times a vector.
    pub fn times(&self, vector: &[f64], cx: &Context) -> Result<Vec<f64>> {
        let panels = self.panels();
        let parts = self.map(cx, |rows, lines| {
            let mut sums = [0.0; HEIGHT];
            // The rest of these rows is their mirror image, in the panels below.
            let mut of_mirror = [[0.0; HEIGHT]; HEIGHT];
            Isa::detect().apart(
                #[inline(always)]
                || {
                    for (line, factor) in lines.iter().zip(vector) {
                        add_times(&mut sums, line, &[*factor; HEIGHT]);
                    }
                    for (below, lines) in &panels[rows.start / HEIGHT + 1..] {
                        let factors = line_of(&vector[below.clone()]);
                        for (sums, line) in of_mirror.iter_mut().zip(&lines[rows.clone()]) {
                            add_times(sums, line, &factors);
                        }
                    }
                },
            );
            Ok(Vec::from_iter((0..rows.len()).map(|lane| sums[lane] + total(&of_mirror[lane]))))
        })?;
        Ok(parts.concat())
    }

    /// The whole matrix.
    pub fn to_matrix(&self, cx: &Context) -> Result<Matrix> {
        let n = self.size;
        let panels = self.panels();
        let mut matrix = Matrix::zeros(n, n)?;
        let strips = matrix.as_mut_slice().chunks_mut(HEIGHT * n.max(1));
        let jobs = Vec::from_iter(strips.enumerate());
        last_first(threads_for(n, Some(cx)), jobs, |(number, strip)| {
            let (rows, lines) = &panels[number];
            write_rows(&lines[..rows.start], strip, n);
            for (below, lines) in &panels[number..] {
                for (row, line) in strip.chunks_mut(n).zip(&lines[rows.clone()]) {
                    row[below.clone()].copy_from_slice(&line[..below.len()]);
                }
            }
            Ok(())
        })?;
        Ok(matrix)
    }
}

impl Footprint for Triangle {
    fn footprint(&self) -> f64 {
        self.values.len() as f64
    }
}

/// The values, and then zeros.
#[inline(always)]
pub fn line_of(values: &[f64]) -> Line {
    let mut line = [0.0; HEIGHT];
    line[..values.len()].copy_from_slice(values);
    line
}

/// Keeps the compiler from vectorising the loop that calls this. In a loop over short arrays, it would otherwise gather
/// one entry from each of several, where each array fills vectors by itself.
#[inline(always)]
pub fn one_array_at_a_time() {
    std::hint::black_box(());
}

#[inline(always)]
fn add_times(sums: &mut Line, line: &Line, factors: &Line) {
    one_array_at_a_time();
    for lane in 0..HEIGHT {
        sums[lane] += line[lane] * factors[lane];
    }
}

/// Writes lines to the starts of some rows, which begin `stride` apart.
pub(super) fn write_rows(lines: &[Line], rows: &mut [f64], stride: usize) {
    /// So many lines stay in the first-level cache.
    const AT_A_TIME: usize = 64;
    for columns in blocks(lines.len(), AT_A_TIME) {
        for (lane, row) in rows.chunks_mut(stride).take(HEIGHT).enumerate() {
            for (entry, line) in row[columns.clone()].iter_mut().zip(&lines[columns.clone()]) {
                *entry = line[lane];
            }
        }
    }
}

/// No context, if a matrix of this size is too small to share out.
pub(super) fn threads_for(size: usize, cx: Option<&Context>) -> Option<&Context> {
    cx.filter(|_| size >= FEWEST_SHARED_ROWS)
}

/// A result for each job. The last ones are the longest and go first, so that the threads finish together.
pub(super) fn last_first<J: Send, T: Send>(
    cx: Option<&Context>,
    jobs: Vec<J>,
    work: impl Fn(J) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let Some(cx) = cx else { return jobs.into_iter().map(work).collect() };
    let mut results = parallel::map(cx, jobs.into_iter().rev(), work)?;
    results.reverse();
    Ok(results)
}
