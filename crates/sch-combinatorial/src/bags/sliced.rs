//! Sliced transport between sets of points (Rabin and others 2011).
//!
//! With `q_x(θ, b)` the mean of the `b`-th quantile bin of a set's projection on the direction `θ`,
//! `D(x, y)` is the mean of `(q_x(θ, b) − q_y(θ, b))²` over all `θ` and `b`.

use sch_base::buffers::{Buffers, Counted, Footprint};
use sch_base::resources::brief::anticipate;
use sch_base::resources::budget::reserve;
use sch_base::resources::parallel::blocks;
use sch_base::simd::{Aligned, Isa, MOST_LANES, Routine, Simd};
use sch_base::{Context, Matrix, Result, invalid_data};

use super::collection::Collection;
use super::directions::{Draws, checked_count, in_frames};
use super::embedding::{Effort, Embedding, Table};
use super::network;
use super::space::EmbeddedSpace;
use crate::checks;

/// The numbers of a vector that are compared at a time.
const SEGMENT: usize = 512;
/// A set with more values takes long enough for a chance to cancel after each register of directions.
const LARGE_SET: usize = 10_000;

/// The sliced Wasserstein distance between sets of any sizes (Rabin and others 2011).
///
/// Each set is projected on seeded unit directions. Along each, its mass is cut into `quantiles` equal
/// bins, and a point that straddles two is shared between them. `D` is the mean, over the directions and
/// the bins, of the squared difference between the two sets' means in that bin. So every point counts.
///
/// ```
/// use sch_combinatorial::{Context, Matrix, Sliced, SquaredDistances};
///
/// // A set has a row for each point. In the plane, a shift by 2 gives D = 2²/2.
/// let sets = [0.0, 2.0].map(|shift| Matrix::from_fn(5, 2, |i, k| [shift, i as f64][k]));
/// let cx = Context::new();
/// let distances = SquaredDistances::from_source(&Sliced::new().fit(&sets, &cx)?, &cx)?;
/// assert!((distances.squared()[(0, 1)] - 2.0).abs() < 1e-12);
/// # Ok::<(), sch_combinatorial::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Sliced {
    pub(crate) directions: usize,
    pub(crate) quantiles: usize,
    pub(crate) seed: u64,
    pub(crate) takes_midpoints: bool,
}

impl Sliced {
    /// With 64 directions, 64 quantiles and the seed 0.
    pub fn new() -> Self {
        Self { directions: 64, quantiles: 64, seed: 0, takes_midpoints: false }
    }

    /// With so many directions. Fewer are the first of more.
    ///
    /// # Errors
    /// Unless the count is from 1 to 2²⁰.
    pub fn with_directions(self, count: usize) -> Result<Self> {
        Ok(Self { directions: checked_count("directions", count)?, ..self })
    }

    /// With so many quantiles along each direction.
    ///
    /// # Errors
    /// Unless the count is from 1 to 2²⁰.
    pub fn with_quantiles(self, count: usize) -> Result<Self> {
        Ok(Self { quantiles: checked_count("quantiles", count)?, ..self })
    }

    /// With the directions of this seed, which are the same in every release.
    #[must_use]
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// With the middle point of each bin in place of its mean, which is the plain quantile. In a set
    /// with more points than bins, the other points then count only through their order.
    #[must_use]
    pub fn with_midpoints(self) -> Self {
        Self { takes_midpoints: true, ..self }
    }

    /// Embeds the sets, each with a row for each point.
    ///
    /// # Errors
    /// If there are no sets, one is empty or has a missing value, their dimensions differ, they differ
    /// by too little to square, or the work is beyond a budget.
    pub fn fit(&self, sets: &[Matrix], cx: &Context) -> Result<EmbeddedSpace> {
        self.fit_on(Isa::detect(), sets, cx)
    }

    pub(super) fn fit_on(&self, isa: Isa, sets: &[Matrix], cx: &Context) -> Result<EmbeddedSpace> {
        let dimensions = sets.first().map_or(1, Matrix::columns).max(1);
        let width = self.directions.next_multiple_of(MOST_LANES);
        let size = width as f64 * dimensions as f64;
        let what = format_args!("drawing {} directions", self.directions);
        reserve(cx, 2.0 * size + 8.0 * width as f64, what, "take fewer")?;
        anticipate(cx, 500.0 * size)?;
        let mut coordinates = Aligned::try_zeros(width * dimensions)?;
        let directions = in_frames(Draws { seed: self.seed }, self.directions, dimensions);
        for (number, direction) in directions.into_iter().enumerate() {
            let places = coordinates[number..].iter_mut().step_by(width);
            for (place, value) in places.zip(direction) {
                *place = value;
            }
        }
        let coordinates = cx.count(Coordinates(coordinates));
        let embedding = Quantiles { isa, settings: *self, width, coordinates };
        let objects = Collection::new(&embedding, sets, cx)?;
        checks::scale(&Vec::from_iter(sets), 0.0, "")?;
        Ok(EmbeddedSpace { embedding: Box::new(embedding), objects })
    }
}

impl Default for Sliced {
    fn default() -> Self {
        Self::new()
    }
}

/// What the point of one rank contributes to one bin.
struct Share {
    bin: usize,
    rank: usize,
    weight: f64,
}

impl Sliced {
    /// For a set of so many points, in the order of the bins and of the ranks.
    fn shares(&self, points: usize) -> Vec<Share> {
        let bins = self.quantiles;
        if self.takes_midpoints {
            let middle =
                |bin| Share { bin, rank: (2 * bin + 1) * points / (2 * bins), weight: 1.0 };
            return (0..bins).map(middle).collect();
        }
        // Of `points × bins` units of mass, a point has `bins` and a bin has `points`.
        let mut shares = Vec::with_capacity(points + bins);
        for bin in 0..bins {
            let start = bin * points;
            let end = start + points;
            for rank in start / bins..end.div_ceil(bins) {
                let overlap = end.min((rank + 1) * bins) - start.max(rank * bins);
                shares.push(Share { bin, rank, weight: overlap as f64 / points as f64 });
            }
        }
        shares
    }
}

/// A vector has a row for each quantile, and a column for each direction.
struct Quantiles {
    isa: Isa,
    settings: Sliced,
    /// The directions, with zero ones added to fill whole registers.
    width: usize,
    coordinates: Counted<Coordinates>,
}

/// A row for each dimension, and a column for each direction.
struct Coordinates(Aligned);

impl Footprint for Coordinates {
    fn footprint(&self) -> f64 {
        self.0.len() as f64
    }
}

impl Embedding for Quantiles {
    fn size(&self) -> usize {
        self.width * self.settings.quantiles
    }

    fn admit(&self, set: &Matrix) -> Result<Effort> {
        let (points, found) = set.shape();
        let dimensions = self.coordinates.0.len() / self.width;
        if set.as_slice().is_empty() {
            return Err(invalid_data!("the set is empty").or("remove it"));
        }
        if found != dimensions {
            let error = invalid_data!(
                "its points have {found} dimensions, but those of the first fitted set have {dimensions}"
            );
            return Err(error.or("give all sets the same features"));
        }
        checks::require_values(set)?;
        let each = network::operations(points) + 2.0 * (points * (found + 1)) as f64;
        let shares = 4 * (points + self.settings.quantiles);
        Ok(Effort {
            operations: self.width as f64 * each + self.size() as f64,
            scratch: (self.isa.lanes() * network::padded(points) + shares) as f64,
        })
    }

    fn embed(&self, set: &Matrix, vector: &mut [f64], cx: &Context) -> Result<()> {
        self.isa.run(Embed { quantiles: self, set, vector, cx })
    }

    fn add_distances(&self, table: Table<'_>) {
        self.isa.run(Compare { quantiles: self, table });
    }
}

struct Embed<'a> {
    quantiles: &'a Quantiles,
    set: &'a Matrix,
    vector: &'a mut [f64],
    cx: &'a Context,
}

impl Routine for Embed<'_> {
    type Output = Result<()>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Result<()> {
        let Self { quantiles: Quantiles { settings, width, coordinates, .. }, set, vector, cx } =
            self;
        let count = set.rows();
        let shares = settings.shares(count);
        let ranks = Vec::from_iter(shares.iter().map(|share| share.rank));
        let mut keys = vec![network::padding::<S, f64>(simd); network::padded(count)];
        for first in (0..*width).step_by(S::LANES) {
            for (key, point) in keys.iter_mut().zip(set.as_slice().chunks_exact(set.columns())) {
                let mut projection = simd.splat(0.0);
                for (value, row) in point.iter().zip(coordinates.0[first..].chunks(*width)) {
                    projection = simd.load(row).mul_add(simd.splat(*value), projection);
                }
                *key = projection;
            }
            network::select::<S, f64>(&mut keys, count, &ranks);
            let bins = shares.chunk_by(|share, next| share.bin == next.bin);
            for (row, bin) in vector[first..].chunks_mut(*width).zip(bins) {
                let mut mean = simd.splat(0.0);
                for share in bin {
                    mean = keys[share.rank].mul_add(simd.splat(share.weight), mean);
                }
                mean.store(row);
            }
            if set.as_slice().len() > LARGE_SET {
                cx.checkpoint()?;
            }
        }
        Ok(())
    }
}

struct Compare<'a> {
    quantiles: &'a Quantiles,
    table: Table<'a>,
}

impl Routine for Compare<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(mut self, simd: S) {
        let Sliced { directions, quantiles, .. } = self.quantiles.settings;
        let weight = (directions as f64 * quantiles as f64).recip();
        for segment in blocks(self.quantiles.size(), SEGMENT) {
            self.table.add_segment(
                simd,
                segment,
                #[inline(always)]
                |x, y, sums| (x - y).mul_add(x - y, sums),
                #[inline(always)]
                |sums, _, _| weight * sums.view::<f64>().iter().sum::<f64>(),
            );
        }
    }
}
