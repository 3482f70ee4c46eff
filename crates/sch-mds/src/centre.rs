//! Passes over points less a centre, without a centred copy of them all.
//!
//! The points are centred a chunk at a time, before anything is multiplied, so that data far from the origin
//! lose no digits.

use std::ops::Range;

use sch_base::resources::parallel::{self, blocks};
use sch_base::simd::{Aligned, Isa};
use sch_base::vectors::add_scaled;
use sch_base::{Context, Matrix, Numbers, Result};
use sch_core::internal::strip_height;

use crate::chunk::{Chunk, Directions, rows_of_a_loop};
use crate::shares::Shares;

/// A chunk has about so many values, which stay in the cache, and enough rows for a product to be fast.
const CHUNK_VALUES: usize = 1 << 12;
const FEWEST_CHUNK_ROWS: usize = 128;

/// Adds to a sum what a chunk contributes. It may change the chunk.
pub(crate) type Adder<'a> = &'a (dyn Fn(&mut Chunk<'_>, &mut Matrix) -> Result<()> + Sync);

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
    pub fn heaviest(points: &Matrix, masses: &Shares<'_>) -> Self {
        Self::new(points.numbers_of_row(masses.heaviest()).to_vec(), vec![0.0; points.columns()])
    }

    /// The barycentre.
    pub fn of(points: &Matrix, masses: &Shares<'_>, cx: &Context) -> Result<Self> {
        let mut centre = Self::heaviest(points, masses);
        let mean = centre.sum_over(points, (1, points.columns()), cx, &|chunk, mean| {
            chunk.add_weighted(mean.as_mut_slice(), masses);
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
        chunk_rows(features).min(objects) * features + Chunk::margin(features)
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
            self.in_chunks(points, rows, cx, |chunk| add(chunk, &mut sum))?;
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
        let directions = Directions::new(directions);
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
            self.in_chunks(points, rows, cx, |chunk| {
                let size = chunk.rows.len();
                chunk.project(
                    &directions,
                    products.split_off_mut(..size * count).unwrap_or_default(),
                    lengths.split_off_mut(..size).unwrap_or_default(),
                );
                Ok(())
            })
        })?;
        Ok(products)
    }

    fn in_chunks(
        &self,
        points: &Matrix,
        rows: Range<usize>,
        cx: &Context,
        mut visit: impl FnMut(&mut Chunk<'_>) -> Result<()>,
    ) -> Result<()> {
        let isa = Isa::detect();
        let features = points.columns();
        let height = chunk_rows(features);
        let mut buffer = Aligned::zeros(Self::chunk_size((rows.len(), features)));
        // Repeated, the centre is subtracted from several narrow rows in one loop.
        let [anchors, offsets] = [&self.anchor, &self.offset].map(|part| {
            let mut repeated = Aligned::zeros(rows_of_a_loop(features) * features);
            repeated.chunks_mut(features).for_each(|row| row.copy_from_slice(part));
            repeated
        });
        let rows_from = |first: usize| first..rows.end.min(first + height);
        let numbers_of =
            |rows: &Range<usize>| points.numbers().part(rows.start * features..rows.end * features);
        // The threads share a lock at each checkpoint.
        let between_checkpoints = strip_height(features).div_ceil(height);
        for (number, rows) in rows.clone().step_by(height).map(rows_from).enumerate() {
            if number % between_checkpoints == 0 {
                cx.checkpoint()?;
            }
            isa.apart(
                #[inline(always)]
                || match numbers_of(&rows) {
                    Numbers::Doubles(given) => subtract(given, [&anchors, &offsets], &mut buffer),
                    Numbers::Singles(given) => subtract(given, [&anchors, &offsets], &mut buffer),
                    Numbers::Bytes(given) => subtract(given, [&anchors, &offsets], &mut buffer),
                },
            );
            let next = numbers_of(&rows_from(rows.end));
            visit(&mut Chunk { rows, features, buffer: &mut buffer, next, isa })?;
        }
        Ok(())
    }
}

/// Subtracts a centre that is repeated for several rows.
#[inline(always)]
fn subtract<T: Copy + Into<f64>>(
    given: &[T],
    [anchors, offsets]: [&[f64]; 2],
    centred: &mut [f64],
) {
    for (centred, given) in centred.chunks_mut(anchors.len()).zip(given.chunks(anchors.len())) {
        let centre = anchors.iter().zip(offsets);
        for ((centred, &x), (anchor, offset)) in centred.iter_mut().zip(given).zip(centre) {
            *centred = (x.into() - anchor) - offset;
        }
    }
}

fn chunk_rows(features: usize) -> usize {
    (CHUNK_VALUES / features).max(FEWEST_CHUNK_ROWS)
}
