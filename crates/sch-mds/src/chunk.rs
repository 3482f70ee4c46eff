//! Some centred points in the cache, and their products.
//!
//! A product of few columns spends as long on waiting for the next points as on multiplying these. So those products
//! have routines of their own, which fetch the next chunk meanwhile. The others are left to `faer`.

use std::ops::Range;

use sch_base::resources::parallel::blocks;
use sch_base::simd::{Isa, Lanes, MOST_LANES, Routine, Simd};
use sch_base::vectors::{add_scaled, dot, scale};
use sch_base::{Matrix, Numbers};
use sch_core::internal::linalg::{View, add_moments, write_product};

use crate::shares::Shares;

/// With more features, a chunk outgrows the cache, and `faer` makes the moments as fast.
const MOST_NARROW_FEATURES: usize = 256;
/// Up to so many features, the widest registers would mostly multiply what lies beyond the triangle of moments.
const MOST_FOR_HALF_REGISTERS: usize = 12;
/// The registers across a tile of moments, which is as high as one is long.
const TILE_WIDTH: usize = 3;
/// The points that are projected side by side, so that no addition waits for the last.
const TOGETHER: usize = 4;
/// A shorter loop of vector instructions spends much of its time on starting and ending.
const SHORTEST_LOOP: usize = 256;

/// Consecutive points less a centre.
pub(crate) struct Chunk<'a> {
    /// Their numbers in the table.
    pub rows: Range<usize>,
    pub features: usize,
    /// One point after another, and then a [margin](Chunk::margin).
    pub buffer: &'a mut [f64],
    /// The points that come next, as they were given.
    pub next: Numbers<'a>,
    pub isa: Isa,
}

/// Directions to project on, in the layout of the product that will read them.
pub(crate) struct Directions {
    count: usize,
    /// A row for each feature, which is padded with zeros to the widest register.
    by_feature: Matrix,
}

impl Directions {
    /// From a row for each.
    pub fn new(directions: &Matrix) -> Self {
        let (count, features) = directions.shape();
        let entry = |k: usize, axis: usize| if axis < count { directions[(axis, k)] } else { 0.0 };
        Self { count, by_feature: Matrix::from_fn(features, count.max(MOST_LANES), entry) }
    }
}

impl Chunk<'_> {
    /// The values after the last point that a register may read. Nothing comes of them.
    pub fn margin(features: usize) -> usize {
        (TOGETHER * features).max(MOST_LANES)
    }

    fn values(&self) -> &[f64] {
        &self.buffer[..self.rows.len() * self.features]
    }

    pub fn view(&self) -> View<'_> {
        View::new(self.values(), self.rows.len(), self.features)
    }

    /// Adds each point times its mass to the sum.
    pub fn add_weighted(&self, sum: &mut [f64], masses: &Shares<'_>) {
        if let Some(masses) = masses.given() {
            let points = self.values().chunks(self.features).zip(&masses[self.rows.clone()]);
            return points.for_each(|(point, mass)| add_scaled(sum, *mass, point));
        }
        let mut totals = vec![0.0; rows_of_a_loop(self.features) * self.features];
        self.isa.apart(
            #[inline(always)]
            || {
                for points in self.values().chunks(totals.len()) {
                    totals.iter_mut().zip(points).for_each(|(total, x)| *total += x);
                }
            },
        );
        totals.chunks(self.features).for_each(|total| add_scaled(sum, masses.mean(), total));
    }

    /// Adds `Σ f·xx′` to the lower half of a square. That may leave each point multiplied by `√f`.
    pub fn add_moments(&mut self, square: &mut [f64], weights: &Shares<'_>) {
        let mut factor = weights.mean();
        if let Some(weights) = weights.given() {
            let points = self.buffer.chunks_mut(self.features).zip(&weights[self.rows.clone()]);
            points.for_each(|(point, weight)| scale(point, weight.sqrt()));
            factor = 1.0;
        }
        if self.features > MOST_NARROW_FEATURES {
            return add_moments(square, factor, self.view());
        }
        let lanes = if self.features <= MOST_FOR_HALF_REGISTERS { 4 } else { MOST_LANES };
        self.isa.narrowed_to(lanes).run(Moments { chunk: self, square, factor });
    }

    /// Writes each point's scalar products with the directions and, unless that list is empty, its squared length.
    pub fn project(&self, directions: &Directions, products: &mut [f64], lengths: &mut [f64]) {
        if directions.count <= MOST_LANES {
            let routine = Products { chunk: self, directions, products, lengths };
            return self.isa.narrowed_to(directions.count).run(routine);
        }
        write_product(products, self.view(), View::of(&directions.by_feature));
        for (length, point) in lengths.iter_mut().zip(self.values().chunks(self.features)) {
            *length = dot(point, point);
        }
    }
}

/// How many rows of this width a loop had better take as one.
pub(crate) fn rows_of_a_loop(width: usize) -> usize {
    if width >= SHORTEST_LOOP {
        1
    } else {
        SHORTEST_LOOP.div_ceil(width.max(1)).next_multiple_of(MOST_LANES)
    }
}

/// Brings some numbers into the cache, a little at each step of a loop.
#[derive(Clone, Copy)]
struct Prefetch {
    address: *const f64,
    bytes_of_step: usize,
}

impl Prefetch {
    fn new(numbers: Numbers<'_>, steps: usize) -> Self {
        let bytes = numbers.as_bytes();
        Self { address: bytes.as_ptr().cast(), bytes_of_step: bytes.len().div_ceil(steps.max(1)) }
    }

    #[inline(always)]
    fn step(&mut self, simd: impl Simd) {
        simd.prefetch(self.address);
        self.address = self.address.wrapping_byte_add(self.bytes_of_step);
    }
}

struct Moments<'a> {
    chunk: &'a Chunk<'a>,
    square: &'a mut [f64],
    factor: f64,
}

impl Routine for Moments<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(mut self, simd: S) {
        let bands = self.chunk.features.div_ceil(S::LANES);
        let tiles: usize = (1..=bands).map(|registers| registers.div_ceil(TILE_WIDTH)).sum();
        let mut next = Prefetch::new(self.chunk.next, tiles * self.chunk.rows.len());
        for band in 0..bands {
            for registers in blocks(band + 1, TILE_WIDTH) {
                let corner = [band * S::LANES, registers.start * S::LANES];
                next = match registers.len() {
                    1 => self.add_tile::<S, 1>(simd, corner, next),
                    2 => self.add_tile::<S, 2>(simd, corner, next),
                    _ => self.add_tile::<S, TILE_WIDTH>(simd, corner, next),
                };
            }
        }
    }
}

impl Moments<'_> {
    #[inline(always)]
    fn add_tile<S: Simd, const WIDTH: usize>(
        &mut self,
        simd: S,
        [top, left]: [usize; 2],
        mut next: Prefetch,
    ) -> Prefetch {
        let p = self.chunk.features;
        let values = &*self.chunk.buffer;
        let mut sums = [[simd.splat(0.0); WIDTH]; MOST_LANES];
        for i in 0..self.chunk.rows.len() {
            next.step(simd);
            let down = &values[i * p + top..][..S::LANES];
            let across = &values[i * p + left..][..WIDTH * S::LANES];
            for row in 0..S::LANES {
                let x = simd.splat(down[row]);
                for (register, sum) in sums[row].iter_mut().enumerate() {
                    *sum = x.mul_add(simd.load(&across[register * S::LANES..]), *sum);
                }
            }
        }
        // Only this copy is indexed at run time, so the loop above keeps its sums in registers.
        let sums = std::hint::black_box(sums);
        for (a, sums) in (top..p).zip(&sums[..S::LANES]) {
            let entries = self.square[a * p..][left..=a].chunks_mut(S::LANES);
            for (entries, sum) in entries.zip(sums) {
                add_scaled(entries, self.factor, sum.view());
            }
        }
        next
    }
}

/// Each lane has a direction.
struct Products<'a> {
    chunk: &'a Chunk<'a>,
    directions: &'a Directions,
    products: &'a mut [f64],
    lengths: &'a mut [f64],
}

impl Routine for Products<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let Self { chunk, directions, products, lengths } = self;
        let (n, p) = (chunk.rows.len(), chunk.features);
        let by_feature = &directions.by_feature.as_slice().as_chunks::<MOST_LANES>().0[..p];
        let registers = directions.count.div_ceil(S::LANES).max(1);
        let mut next = Prefetch::new(chunk.next, registers * n.div_ceil(TOGETHER) * p);
        // A register that is not full runs over into the next point's first places, which are written later.
        for axis in (0..registers).rev().map(|register| register * S::LANES) {
            for first in (0..n).step_by(TOGETHER) {
                let points: [&[f64]; TOGETHER] =
                    std::array::from_fn(|r| &chunk.buffer[(first + r) * p..][..p]);
                let mut sums = [simd.splat(0.0); TOGETHER];
                let mut squares = [simd.splat(0.0); TOGETHER];
                for k in 0..p {
                    next.step(simd);
                    let entries = simd.load(&by_feature[k][axis..]);
                    for r in 0..TOGETHER {
                        let x = simd.splat(points[r][k]);
                        sums[r] = x.mul_add(entries, sums[r]);
                        squares[r] = x.mul_add(x, squares[r]);
                    }
                }
                for r in 0..TOGETHER {
                    if let Some(places) = products.get_mut((first + r) * directions.count + axis..)
                    {
                        store_what_fits(sums[r], places);
                    }
                    if let Some(length) = lengths.get_mut(first + r) {
                        *length = squares[r].view()[0];
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn store_what_fits<S: Simd>(lanes: Lanes<S>, places: &mut [f64]) {
    if places.len() >= S::LANES {
        lanes.store(places);
    } else {
        places.copy_from_slice(&lanes.view()[..places.len()]);
    }
}

#[cfg(test)]
mod tests {
    use sch_base::random::Random;

    use super::*;

    #[test]
    fn products_of_whole_numbers_equal_the_plain_ones() {
        let mut random = Random::new(0);
        for (p, isa) in (1..60).flat_map(|p| Isa::all().into_iter().map(move |isa| (p, isa))) {
            let n = 1 + random.index(20);
            let count = p % 11;
            let mut whole = |_, _| random.index(19) as f64 - 9.0;
            let [points, directions] = [n, count].map(|rows| Matrix::from_fn(rows, p, &mut whole));
            let mut buffer = [points.as_slice(), &vec![f64::NAN; Chunk::margin(p)]].concat();
            let next = points.numbers();
            let mut chunk = Chunk { rows: 0..n, features: p, buffer: &mut buffer, next, isa };

            let mut square = vec![0.0; p * p];
            chunk.add_moments(&mut square, &Shares::equal(2));
            let moment = |a: usize, b: usize| points.iter_rows().map(|x| x[a] * x[b]).sum::<f64>();
            let want = Matrix::from_fn(p, p, |a, b| if b <= a { 0.5 * moment(a, b) } else { 0.0 });
            assert_eq!(square, want.as_slice());

            let mut products = vec![0.0; n * count];
            let mut lengths = vec![0.0; n];
            chunk.project(&Directions::new(&directions), &mut products, &mut lengths);
            let want = Matrix::from_fn(n, count, |i, k| dot(points.row(i), directions.row(k)));
            assert_eq!(products, want.as_slice());
            assert_eq!(lengths, Vec::from_iter(points.iter_rows().map(|x| dot(x, x))));
        }
    }
}
