//! Passes over points less a centre, without a centred copy of them all.
//!
//! The points are centred a chunk at a time, before anything is multiplied, so that data far from the origin
//! lose no digits.

use std::ops::Range;

use sch_base::resources::parallel::{self, blocks};
use sch_base::simd::{Isa, MOST_LANES, Routine, Simd};
use sch_base::vectors::{add_scaled, dot};
use sch_base::{Context, Matrix, Result};
use sch_core::internal::linalg::{View, write_product};
use sch_core::internal::strip_height;

/// A chunk has about so many values, which stay in the cache, and enough rows for a product to be fast.
const CHUNK_VALUES: usize = 1 << 13;
const FEWEST_CHUNK_ROWS: usize = 128;
/// Narrower rows are too short for a loop of vector instructions.
const NARROW_ROW: usize = 32;
/// A shorter loop of vector instructions spends much of its time on starting and ending.
const SHORTEST_LOOP: usize = 256;

/// Adds to a sum what some centred rows contribute. It gets their numbers, and may change them.
pub(crate) type Adder<'a> =
    &'a (dyn Fn(Range<usize>, &mut [f64], &mut Matrix) -> Result<()> + Sync);

/// A barycentre, as one of the points and the way from there. Their sum would be rounded to the points' own size.
#[derive(Clone, Debug)]
pub(crate) struct Centre {
    anchor: Vec<f64>,
    offset: Vec<f64>,
}

impl Centre {
    pub fn new(anchor: Vec<f64>, offset: Vec<f64>) -> Self {
        Self { anchor, offset }
    }

    /// The heaviest point. From there, a feature that is constant among those with mass is centred exactly.
    pub fn heaviest(points: &Matrix, masses: &[f64]) -> Self {
        let mut heaviest = (0, masses[0]);
        for (i, &mass) in masses.iter().enumerate() {
            if mass > heaviest.1 {
                heaviest = (i, mass);
            }
        }
        Self { anchor: points.row(heaviest.0).to_vec(), offset: vec![0.0; points.columns()] }
    }

    /// The barycentre under masses that sum to 1.
    pub fn of(points: &Matrix, masses: &[f64], cx: &Context) -> Result<Self> {
        let mut centre = Self::heaviest(points, masses);
        let mean = centre.sum_over(points, (1, points.columns()), cx, &|rows, chunk, mean| {
            add_weighted_rows(mean.as_mut_slice(), chunk, &masses[rows]);
            Ok(())
        })?;
        centre.shift(mean.as_slice());
        Ok(centre)
    }

    pub fn shift(&mut self, step: &[f64]) {
        add_scaled(&mut self.offset, 1.0, step);
    }

    /// The numbers that a thread's chunk takes.
    pub fn chunk_size((objects, features): (usize, usize)) -> usize {
        chunk_rows(features).min(objects) * features
    }

    /// A sum of this shape over all the points. Each thread has a fixed share, so the result repeats.
    pub fn sum_over(
        &self,
        points: &Matrix,
        shape: (usize, usize),
        cx: &Context,
        add: Adder<'_>,
    ) -> Result<Matrix> {
        let (n, features) = points.shape();
        let share = n.div_ceil(cx.threads()).max(strip_height(features));
        let mut sums = parallel::map(cx, blocks(n, share), |rows| {
            let mut sum = Matrix::zeros(shape.0, shape.1)?;
            self.in_chunks(points, rows, |rows, chunk| {
                cx.checkpoint()?;
                add(rows, chunk, &mut sum)
            })?;
            Ok(sum)
        })?;
        let mut total = sums.pop().unwrap_or_default();
        for sum in sums {
            add_scaled(total.as_mut_slice(), 1.0, sum.as_slice());
        }
        Ok(total)
    }

    /// Each centred point's scalar products with the rows of `directions`. Unless `squared_lengths` is empty, it
    /// gets those of the centred points.
    pub fn project(
        &self,
        points: &Matrix,
        directions: &Matrix,
        squared_lengths: &mut [f64],
        cx: &Context,
    ) -> Result<Matrix> {
        let (n, features) = points.shape();
        let count = directions.rows();
        let directions = directions.transposed();
        let mut products = Matrix::zeros(n, count)?;
        // Two threads that shared a huge page of the result would both wait for it to be cleared.
        let height = n.div_ceil(2 * cx.threads()).max(strip_height(features));
        let mut product_strips = products.as_mut_slice().chunks_mut(height * count.max(1));
        let mut length_strips = squared_lengths.chunks_mut(height);
        let jobs = blocks(n, height).map(|rows| {
            (
                rows,
                product_strips.next().unwrap_or_default(),
                length_strips.next().unwrap_or_default(),
            )
        });
        parallel::for_each(cx, jobs, |(rows, mut products, mut lengths)| {
            self.in_chunks(points, rows, |rows, chunk| {
                let target = products.split_off_mut(..rows.len() * count).unwrap_or_default();
                write_product(
                    target,
                    View::new(chunk, rows.len(), features),
                    View::of(&directions),
                );
                if let Some(lengths) = lengths.split_off_mut(..rows.len()) {
                    write_squared_lengths(lengths, chunk, features);
                }
                cx.checkpoint()
            })
        })?;
        Ok(products)
    }

    fn in_chunks(
        &self,
        points: &Matrix,
        rows: Range<usize>,
        mut visit: impl FnMut(Range<usize>, &mut [f64]) -> Result<()>,
    ) -> Result<()> {
        let features = points.columns();
        let mut buffer = vec![0.0; Self::chunk_size((rows.len(), features))];
        // Repeated, the centre is subtracted from several narrow rows in one loop.
        let repeats = rows_of_a_loop(features);
        let [anchors, offsets] = [&self.anchor, &self.offset].map(|part| part.repeat(repeats));
        for within in blocks(rows.len(), chunk_rows(features)) {
            let rows = rows.start + within.start..rows.start + within.end;
            let given = &points.as_slice()[rows.start * features..rows.end * features];
            let chunk = &mut buffer[..given.len()];
            Isa::detect().run(Subtraction {
                given,
                anchors: &anchors,
                offsets: &offsets,
                centred: chunk,
            });
            visit(rows, chunk)?;
        }
        Ok(())
    }
}

/// Subtracts a centre that is repeated for several rows. Wide loads fetch more from memory at a time.
struct Subtraction<'a> {
    given: &'a [f64],
    anchors: &'a [f64],
    offsets: &'a [f64],
    centred: &'a mut [f64],
}

impl Routine for Subtraction<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, _: S) {
        let Self { given, anchors, offsets, centred } = self;
        for (centred, given) in centred.chunks_mut(anchors.len()).zip(given.chunks(anchors.len())) {
            for ((centred, x), (anchor, offset)) in
                centred.iter_mut().zip(given).zip(anchors.iter().zip(offsets))
            {
                *centred = (x - anchor) - offset;
            }
        }
    }
}

fn write_squared_lengths(lengths: &mut [f64], rows: &[f64], width: usize) {
    /// Narrow rows are summed side by side, so that no addition waits for the last.
    const TOGETHER: usize = 8;
    let together = if width < NARROW_ROW { lengths.len() / TOGETHER * TOGETHER } else { 0 };
    let (groups, others) = lengths.split_at_mut(together);
    for (lengths, rows) in
        groups.as_chunks_mut::<TOGETHER>().0.iter_mut().zip(rows.chunks_exact(TOGETHER * width))
    {
        let rows: [&[f64]; TOGETHER] = std::array::from_fn(|r| &rows[r * width..][..width]);
        let mut sums = [0.0; TOGETHER];
        for k in 0..width {
            sums.iter_mut().zip(rows).for_each(|(sum, row)| *sum += row[k] * row[k]);
        }
        *lengths = sums;
    }
    for (length, row) in others.iter_mut().zip(rows[together * width..].chunks_exact(width)) {
        *length = dot(row, row);
    }
}

fn chunk_rows(features: usize) -> usize {
    (CHUNK_VALUES / features).max(FEWEST_CHUNK_ROWS)
}

/// How many rows of this width a loop had better take as one.
pub(crate) fn rows_of_a_loop(width: usize) -> usize {
    if width >= SHORTEST_LOOP {
        1
    } else {
        SHORTEST_LOOP.div_ceil(width.max(1)).next_multiple_of(MOST_LANES)
    }
}

/// The value that all these have, if they are equal.
pub(crate) fn common_value(values: &[f64]) -> Option<f64> {
    // Counting, unlike searching, compiles to vectors.
    let first = *values.first()?;
    (values.iter().filter(|value| **value != first).count() == 0).then_some(first)
}

/// Adds each row times its weight to the sum.
pub(crate) fn add_weighted_rows(sum: &mut [f64], rows: &[f64], weights: &[f64]) {
    let width = sum.len();
    let Some(weight) = common_value(weights) else {
        rows.chunks(width).zip(weights).for_each(|(row, weight)| add_scaled(sum, *weight, row));
        return;
    };
    let mut totals = vec![0.0; rows_of_a_loop(width) * width];
    rows.chunks(totals.len()).for_each(|rows| add_scaled(&mut totals, 1.0, rows));
    totals.chunks(width).for_each(|total| add_scaled(sum, weight, total));
}
