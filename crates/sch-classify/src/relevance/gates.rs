//! From the numbers that are searched to the shares, and the prior on them.
//!
//! Each component has a gate `gₖ = 1/(1 + e^−uₖ)`, and its share is in proportion to that. An open gate has a price, which
//! shuts those of useless components. A gate opens no further than 1, so useful ones end up about equal, and that
//! overfits far less than free weights do.

use sch_base::minimise::{Stop, minimise};
use sch_base::vectors::{add_scaled, total};
use sch_base::{Context, Result};

use super::block::{Block, Covariance};
use super::part::Part;

/// The log likelihood that a component must earn to keep its gate open.
const PRICE_OF_A_GATE: f64 = 2.0;
/// The precision of a normal prior on each `u`, which keeps a gate from shutting for good.
const PRECISION: f64 = 0.05;
/// More steps fit the training objects better, and new ones no better.
const STOP: Stop = Stop { steps: 17, gain: 1e-5, value: f64::NEG_INFINITY };
/// Before those, only the gates move. Among many useless components, the likeliest first step would be to take
/// everything for noise, and from there no gate has a slope.
const STEPS_OF_GATES: usize = 8;
/// About how often a search computes the likelihood.
pub(super) const EVALUATIONS: f64 = 35.0;
/// No searched number goes beyond this, so no exponential overflows.
const LIMIT: f64 = 15.0;
/// It keeps the covariance definite, where objects are equal.
const LEAST_NOISE: f64 = 1e-6;

/// Each `u`, and then the logarithms of the inertia, of the noise and of the variance among units.
pub(super) struct Parameters(Vec<f64>);

/// Those last three at the start.
const START: [f64; 3] = [-2.5, -3.0, -3.0];

/// The components of some parts: first all their features, and then their sources.
pub(super) struct Gates {
    /// Each component's share while all gates are equal.
    bases: Vec<f64>,
    /// The positions of each part's components.
    of_parts: Vec<std::ops::Range<usize>>,
}

impl Gates {
    pub fn new(parts: &[Part<'_>], blocks: &[Block]) -> Self {
        let varies = |k: usize| blocks.iter().any(|block| block.varies_in(k));
        let mut next_feature = 0;
        let mut next_source = blocks[0].width();
        let mut bases = vec![0.0; blocks[0].components()];
        let mut of_parts = Vec::new();
        for part in parts {
            let (next, count) = match part {
                Part::Features(points) => (&mut next_feature, points.columns()),
                Part::Source(_) => (&mut next_source, 1),
            };
            let components = *next..*next + count;
            *next += count;
            let varying = Vec::from_iter(components.clone().filter(|&k| varies(k)));
            for &k in &varying {
                bases[k] = (varying.len() as f64).recip();
            }
            of_parts.push(components);
        }
        if total(&bases) == 0.0 {
            bases.fill(1.0);
        }
        Self { bases, of_parts }
    }

    pub fn start(&self) -> Parameters {
        Parameters([&vec![0.0; self.bases.len()][..], &START].concat())
    }

    /// The shares, part by part.
    pub fn by_part(&self, parameters: &Parameters) -> Vec<Vec<f64>> {
        let shares = self.shares(&parameters.0);
        self.of_parts.iter().map(|components| shares[components.clone()].to_vec()).collect()
    }

    fn shares(&self, point: &[f64]) -> Vec<f64> {
        let opened = Vec::from_iter(self.bases.iter().zip(point).map(|(base, u)| base * gate(*u)));
        let sum = total(&opened);
        opened.iter().map(|part| part / sum).collect()
    }

    fn covariance(&self, point: &[f64]) -> Covariance {
        let [inertia, noise, among_units] =
            [0, 1, 2].map(|k| bounded(point[self.bases.len() + k]).exp());
        let weights = self.shares(point).iter().map(|share| inertia * share).collect();
        Covariance { signal: 1.0, weights, noise: noise + LEAST_NOISE, among_units }
    }

    /// The likeliest parameters, with the prior.
    pub fn learn(&self, blocks: &[Block], cx: &Context) -> Result<Parameters> {
        let Parameters(mut point) = self.start();
        let inertia_and_noise = self.bases.len()..self.bases.len() + 2;
        minimise(&mut point, Stop { steps: STEPS_OF_GATES, ..STOP }, &mut |point, gradient| {
            let loss = self.loss(point, gradient, blocks, cx);
            gradient[inertia_and_noise.clone()].fill(0.0);
            loss
        })?;
        minimise(&mut point, STOP, &mut |point, gradient| self.loss(point, gradient, blocks, cx))?;
        Ok(Parameters(point))
    }

    /// Minus the logarithm of the posterior, with its gradient.
    pub fn loss(
        &self,
        point: &[f64],
        gradient: &mut [f64],
        blocks: &[Block],
        cx: &Context,
    ) -> Result<f64> {
        let covariance = self.covariance(point);
        let count = self.bases.len();
        let mut loss = 0.0;
        // By the logarithm of each weight, and then of the two variances.
        let mut slopes = vec![0.0; count + 2];
        for block in blocks {
            let Some(fit) = block.fit(&covariance, cx)? else { return Ok(f64::INFINITY) };
            loss += fit.loss;
            add_scaled(&mut slopes, 1.0, &fit.slopes(cx)?);
        }
        let of_inertia = total(&slopes[..count]);
        for (k, share) in self.shares(point).into_iter().enumerate() {
            let u = point[k];
            let open = gate(u);
            loss += PRICE_OF_A_GATE * open + 0.5 * PRECISION * u * u;
            let by_log_gate = slopes[k] - of_inertia * share + PRICE_OF_A_GATE * open;
            gradient[k] = by_log_gate * (1.0 - open) + PRECISION * u;
        }
        let of_noise = slopes[count] * (1.0 - LEAST_NOISE / covariance.noise);
        gradient[count..].copy_from_slice(&[of_inertia, of_noise, slopes[count + 1]]);
        for (slope, number) in gradient.iter_mut().zip(point).skip(count) {
            *slope *= f64::from(number.abs() < LIMIT);
        }
        Ok(loss)
    }

    /// The logarithm of how much likelier these parameters make the targets than they do without the distances.
    pub fn gain_over_noise(
        &self,
        parameters: &Parameters,
        added_noise: f64,
        blocks: &[Block],
        cx: &Context,
    ) -> Result<f64> {
        let mut covariance = self.covariance(&parameters.0);
        covariance.noise += added_noise;
        // Without distances, what they explain of a unit's targets may be put down to the unit.
        let of_noise = |among_units| Covariance { signal: 0.0, among_units, ..covariance.clone() };
        let loss = |covariance: &Covariance| {
            let of_block =
                |block: &Block| Ok(block.fit(covariance, cx)?.map_or(f64::MAX, |fit| fit.loss));
            blocks.iter().map(of_block).sum::<Result<f64>>()
        };
        let mut least = loss(&of_noise(covariance.among_units))?;
        if blocks.iter().any(Block::has_units) {
            least = least.min(loss(&of_noise(covariance.among_units + 1.0))?);
        }
        Ok(least - loss(&covariance)?)
    }
}

fn bounded(number: f64) -> f64 {
    number.clamp(-LIMIT, LIMIT)
}

fn gate(u: f64) -> f64 {
    (1.0 + (-bounded(u)).exp()).recip()
}

#[cfg(test)]
mod tests {
    use sch_base::Matrix;
    use sch_base::random::Random;
    use sch_core::{PointSpace, VectorMeasure};

    use super::*;
    use crate::sampling::Sampling;

    #[test]
    fn the_gradient_is_that_of_finite_differences() -> Result<()> {
        let cx = &Context::new();
        let random = &mut Random::new(5);
        let points = Matrix::from_fn(150, 3, |_, _| random.normal());
        let other = Matrix::from_fn(150, 2, |_, _| random.normal());
        let source = PointSpace::new(other, &VectorMeasure::Euclidean, cx)?;
        let parts = [Part::Source(&source), Part::Features(&points)];
        let weights = Vec::from_iter((0..150).map(|_| 0.5 + random.uniform()));
        let sampling = Sampling::new().with_units(&Vec::from_iter((0..150).map(|i| i / 3)));
        let members = [Vec::from_iter(0..140), Vec::from_iter(140..150)];
        let blocks = Block::all(&members, &parts, &|i| (i % 3, 1.0), &weights, &sampling, cx)?;
        let gates = Gates::new(&parts, &blocks);

        let point = Vec::from_iter((0..7).map(|_| random.normal()));
        let mut gradient = vec![0.0; 7];
        gates.loss(&point, &mut gradient, &blocks, cx)?;
        for (k, slope) in gradient.iter().enumerate() {
            let moved_by = |step: f64| {
                let mut moved = point.clone();
                moved[k] += step;
                gates.loss(&moved, &mut [0.0; 7], &blocks, cx)
            };
            let difference = (moved_by(1e-5)? - moved_by(-1e-5)?) / 2e-5;
            assert!((difference - slope).abs() < 1e-5, "{k}: {slope} against {difference}");
        }
        Ok(())
    }
}
