//! The two statistics of a term, and the count of the shuffles that reach them.
//!
//! Let `B` hold the scalar products, `G` project on the term, `H` on the whole model, and `R` be the scalar
//! products of that model's residuals. The classical statistic is `trace(GB)/trace(R)`. It takes the spread
//! to be the same everywhere, and so finds differences that are not there if a small group has a large
//! spread. The robust one is `trace(GB) / Σ Gᵢᵢ·Rᵢᵢ/(1 − Hᵢᵢ)`, where the sum estimates what the term's sum
//! of squares would be by chance, from each object's own residual. For one factor it is the `F₂` of Anderson
//! and others (2017). [`spreads`](super::spreads) corrects it in larger designs.

use crate::sampling::Shuffles;

/// A shuffle that does as well as the design itself to within this share of the total is a tie.
const TIE: f64 = 1e-11;

/// By what factors the observed statistic's mean and variance exceed those under shuffles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Correction {
    pub bias: f64,
    pub inflation: f64,
}

impl Correction {
    const NONE: Self = Self { bias: 1.0, inflation: 1.0 };
}

/// A term's sum of squares, over something that measures the noise.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Ratio {
    pub term: f64,
    pub noise: f64,
}

impl Ratio {
    /// Whether it is at least as large as another, where `total` is the sum of squares of all the data.
    fn reaches(self, observed: Self, total: f64) -> bool {
        // Distances that are not Euclidean can leave a negative estimate of the noise.
        let noise = self.noise.max(0.0);
        let observed_noise = observed.noise.max(0.0);
        let size = (self.term + noise).abs() + (observed.term + observed_noise).abs();
        // The ratios are compared by cross-multiplying, since a noise may be 0.
        self.term * observed_noise - observed.term * noise >= -TIE * total * size
    }
}

/// Both statistics under one order of the objects.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Statistics {
    pub robust: Ratio,
    pub classical: Ratio,
}

impl Statistics {
    /// The observed statistics as some shuffles are to be compared with them. A test that is small enough to be
    /// exact has too few objects to tell their spreads, and stays as it is.
    pub fn corrected(self, correction: Correction, shuffles: &Shuffles) -> Self {
        if correction == Correction::NONE || shuffles.is_exact() {
            return self;
        }
        let noise = correction.bias * self.robust.noise;
        let excess = self.robust.term - noise;
        let term = noise + excess.min(excess / correction.inflation.sqrt());
        Self { robust: Ratio { term, noise }, ..self }
    }
}

/// What some shuffles gave.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
    pub hits: usize,
    pub classical_hits: usize,
    /// The sum, over the shuffles, of the term's share in its own and the residual sum of squares.
    pub shares: f64,
}

impl Tally {
    /// Counts one shuffle.
    pub fn count(&mut self, shuffled: Statistics, observed: Statistics, total: f64) {
        self.hits += usize::from(shuffled.robust.reaches(observed.robust, total));
        self.classical_hits += usize::from(shuffled.classical.reaches(observed.classical, total));
        let both = shuffled.classical.term + shuffled.classical.noise;
        if both > 0.0 {
            self.shares += shuffled.classical.term / both;
        }
    }

    pub fn add(&mut self, part: Self) {
        self.hits += part.hits;
        self.classical_hits += part.classical_hits;
        self.shares += part.shares;
    }
}
