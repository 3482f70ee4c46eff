//! Bounds on the squared distances between points that move, such as centroids, from scalar products.
//!
//! `|x|² + |y|² − 2x·y` takes half the operations of `|x − y|²`, but loses digits where the points are close. Its
//! error is below a share `ε` of `|x|² + |y|²`. So it is a lower bound once those two terms are shrunk by `ε`, and
//! only the pairs that the bound leaves in doubt need be subtracted.
//!
//! One side is packed in [`Panels`], with a point in each lane. The other is in [`Bands`] of a few points, each of
//! which meets a whole panel at a time.

use sch_base::buffers::Footprint;
use sch_base::simd::{Aligned, Arithmetic, Isa, Lanes, MOST_LANES, Several, Simd};
use sch_base::{Result, unrolled};

/// The points of a band. Their sums with a panel take eight registers.
pub(crate) const BAND: usize = 4;
/// The registers that hold one feature of a panel.
const REGISTERS: usize = 2;
/// The most points of a panel, on any instruction set.
pub(crate) const WIDEST_PANEL: usize = REGISTERS * MOST_LANES;

/// The lanes of a panel.
pub(crate) type Wide<S> = Several<S, REGISTERS>;

/// The share `ε` for points with so many features. It is twice the worst that their sums can lose.
fn error_share(features: usize) -> f64 {
    4.0 * (features + 4) as f64 * f64::EPSILON
}

/// Points in numbered slots. A panel holds consecutive slots, one feature after another.
pub(crate) struct Panels {
    features: usize,
    width: usize,
    values: Aligned,
    /// Each point's `(1 − ε)|x|²`. It is infinite for an empty slot.
    lengths: Vec<f64>,
}

impl Panels {
    /// Empty slots, for the instruction set that is in use.
    pub fn new(slots: usize, features: usize) -> Result<Self> {
        let width = Self::width();
        let slots = slots.next_multiple_of(width);
        let values = Aligned::try_zeros(slots * features)?;
        Ok(Self { features, width, values, lengths: vec![f64::INFINITY; slots] })
    }

    /// The slots of a panel.
    pub fn width() -> usize {
        REGISTERS * Isa::detect().lanes()
    }

    /// Puts a point in a slot.
    #[inline]
    pub fn set(&mut self, slot: usize, point: impl Iterator<Item = f64>) {
        let size = self.width * self.features;
        let panel = &mut self.values[slot / self.width * size..][..size];
        let lane = slot % self.width;
        let mut length = 0.0;
        for (feature, x) in panel.chunks_exact_mut(self.width).zip(point) {
            feature[lane] = x;
            length += x * x;
        }
        self.lengths[slot] = length * (1.0 - error_share(self.features));
    }

    /// Empties a slot.
    pub fn clear(&mut self, slot: usize) {
        self.lengths[slot] = f64::INFINITY;
    }

    /// Fills the first panel with some points less an `origin`. Lanes beyond them repeat the last.
    #[inline(always)]
    pub fn fill_first<S: Simd>(&mut self, simd: S, points: &[&[f64]], origin: &[f64]) {
        let features = self.features;
        let origin = &origin[..features];
        for register in 0..REGISTERS {
            let first = register * S::LANES;
            let mut rows = [origin; MOST_LANES];
            for (lane, row) in rows[..S::LANES].iter_mut().enumerate() {
                *row = &points[(first + lane).min(points.len() - 1)][..features];
            }
            let places = self.values.chunks_exact_mut(REGISTERS * S::LANES);
            let mut lengths = simd.splat(0.0);
            for (feature, place) in (0..features).zip(places) {
                let mut values = [0.0; MOST_LANES];
                unrolled!(lane in 0..S::LANES => values[lane] = rows[lane][feature]);
                let centred = simd.load(&values) - origin[feature];
                centred.store(&mut place[first..]);
                lengths = centred.mul_add(centred, lengths);
            }
            (lengths * (1.0 - error_share(features))).store(&mut self.lengths[first..]);
        }
    }

    /// For each point of a band, lower bounds on its squared distances to those of a panel. None is negative.
    #[inline(always)]
    pub fn lower_bounds<A: Arithmetic>(
        &self,
        wide: A,
        panel: usize,
        bands: &Bands,
        band: usize,
    ) -> [Lanes<A>; BAND] {
        let size = A::LANES * self.features;
        let panel_values = self.values[panel * size..][..size].chunks_exact(A::LANES);
        let band_values = &bands.values[band * self.features..][..self.features];
        let zero = wide.splat(0.0);
        let mut sums = [zero; BAND];
        for (xs, ys) in band_values.iter().zip(panel_values) {
            let y = wide.load(ys);
            for (sum, x) in sums.iter_mut().zip(xs) {
                *sum = wide.splat(*x).mul_add(y, *sum);
            }
        }
        let lengths = wide.load(&self.lengths[panel * A::LANES..]);
        for (sum, length) in sums.iter_mut().zip(bands.lengths[band]) {
            *sum = (*sum + (lengths + length)).max(zero);
        }
        sums
    }

    /// How far the squared distances from the points of the first panel to any of the `bands` may lie above their
    /// lower bounds, given those.
    #[inline(always)]
    pub fn errors<A: Arithmetic>(&self, wide: A, lower_bounds: Lanes<A>) -> Lanes<A> {
        // As |y|² ≤ 2|x|² + 2|x − y|², the other point's length need not be looked up.
        (wide.load(&self.lengths) + lower_bounds) * (8.0 * error_share(self.features))
    }
}

impl Footprint for Panels {
    fn footprint(&self) -> f64 {
        self.values.len() as f64 + self.lengths.footprint()
    }
}

/// Points in bands, within which they lie side by side, one feature after another.
pub(crate) struct Bands {
    /// The coordinates times −2.
    values: Vec<[f64; BAND]>,
    /// Each point's `(1 − ε)|y|²`. It is infinite beyond the last point.
    lengths: Vec<[f64; BAND]>,
}

impl Bands {
    pub fn new(
        features: usize,
        points: impl ExactSizeIterator<Item = impl Iterator<Item = f64>>,
    ) -> Self {
        let count = points.len().div_ceil(BAND);
        let mut values = vec![[0.0; BAND]; count * features];
        let mut lengths = vec![[f64::INFINITY; BAND]; count];
        for (position, point) in points.enumerate() {
            let (band, place) = (position / BAND, position % BAND);
            let mut length = 0.0;
            for (feature, y) in values[band * features..][..features].iter_mut().zip(point) {
                feature[place] = -2.0 * y;
                length += y * y;
            }
            lengths[band][place] = length * (1.0 - error_share(features));
        }
        Self { values, lengths }
    }

    /// The number of bands.
    pub fn count(&self) -> usize {
        self.lengths.len()
    }
}
