//! Probabilities from scores, by the least log loss of leave-one-out.
//!
//! A class with the score `s` and the share `π` has a probability in proportion to `exp(βs)·pᵞ`, with `β > 0` and
//! `0 ≤ γ ≤ 1`. With `γ = 0` that is temperature scaling. Ridge's score estimates the probability itself, shares
//! included, so for ridge `p` is `s`. Either way the highest score stays the likeliest.
//!
//! The scores of the other methods, and of ridge with an unsuited penalty, can be blind to the shares or mere
//! noise. Then `p` is `π`, and the scores are shifted by `(γ/β)·ln π`, so that the highest is again the likeliest.

use sch_base::vectors::{dot, largest_magnitude};

use crate::training::Training;

/// Two numbers are fitted, so a sample with this many scores is enough.
const MOST_SCORES: usize = 100_000;
/// Half of χ²'s 95th percentile on one degree of freedom: a lesser gain in log likelihood may be chance.
const SIGNIFICANT_GAIN: f64 = 1.92;
/// The range of `β`, times the widest gap between two scores. It is above 0 to keep the order of the scores.
const SHARPNESS: (f64, f64) = (1e-3, 1e11);

/// What a method's scores are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ScoreKind {
    Arbitrary,
    /// Estimates of the probabilities, which the penalty has shrunk to the shares as far as they are noise.
    Ridge,
}

/// A factor `max(s, floor)^exponent` in each probability.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub(crate) struct Power {
    pub exponent: f64,
    pub floor: f64,
}

#[derive(Clone, Debug)]
pub(crate) struct Calibration {
    /// `β`.
    pub sharpness: f64,
    pub power: Option<Power>,
    /// What is added to the score of each class.
    pub shifts: Option<Vec<f64>>,
}

impl Calibration {
    /// `left_out` writes an object's scores by leave-one-out.
    pub fn fit(
        left_out: &dyn Fn(usize, &mut [f64]),
        kind: ScoreKind,
        groups: &[usize],
        count: usize,
        training: &Training,
    ) -> Self {
        let sample = Sample::new(left_out, groups, count, training);
        match kind {
            ScoreKind::Ridge => sample.for_ridge(),
            ScoreKind::Arbitrary => sample.for_any(SIGNIFICANT_GAIN / training.effective_size()),
        }
    }

    /// Replaces scores, which have been shifted, by probabilities.
    pub fn to_probabilities(&self, scores: &mut [f64]) {
        let top = highest(scores);
        for score in scores.iter_mut() {
            let factor =
                self.power.map_or(1.0, |power| score.max(power.floor).powf(power.exponent));
            *score = factor * (self.sharpness * (*score - top)).exp();
        }
        let total: f64 = scores.iter().sum();
        scores.iter_mut().for_each(|score| *score /= total);
    }
}

pub(crate) fn highest(scores: &[f64]) -> f64 {
    scores.iter().copied().fold(f64::NEG_INFINITY, f64::max)
}

struct Observation {
    class: usize,
    weight: f64,
    scores: Vec<f64>,
    /// Each score less the highest.
    gaps: Vec<f64>,
}

/// The scores of some of the objects by leave-one-out.
struct Sample {
    observations: Vec<Observation>,
    shares: Vec<f64>,
    log_shares: Vec<f64>,
    widest_gap: f64,
    /// As in Platt's scaling, each label is doubted a little, which keeps `β` finite if there is no mistake.
    doubt: f64,
}

/// `β` times the widest gap, and `γ`, with the mean log loss that they give and its derivatives in the two.
#[derive(Clone, Copy, Default)]
struct Point {
    sharpness: f64,
    exponent: f64,
    loss: f64,
    gradient: [f64; 2],
    hessian: [[f64; 2]; 2],
}

impl Sample {
    fn new(
        left_out: &dyn Fn(usize, &mut [f64]),
        groups: &[usize],
        count: usize,
        training: &Training,
    ) -> Self {
        let weights = training.shares();
        let shares = training.class_shares(groups, count);
        // Leave-one-out can say nothing of a class that lies within one unit.
        let is_repeated = training.holdout.units.spanned_by(groups, count, &weights);
        let mut observations = Vec::new();
        for object in training.draw((MOST_SCORES / count).max(200), 0) {
            let mut scores = vec![0.0; count];
            left_out(object, &mut scores);
            if is_repeated[groups[object]] && scores.iter().all(|score| score.is_finite()) {
                let top = highest(&scores);
                let gaps = scores.iter().map(|score| score - top).collect();
                let weight = weights[object];
                observations.push(Observation { class: groups[object], weight, scores, gaps });
            }
        }
        let total: f64 = observations.iter().map(|one| one.weight).sum();
        observations.iter_mut().for_each(|one| one.weight /= total);
        Self {
            widest_gap: observations
                .iter()
                .map(|one| largest_magnitude(&one.gaps))
                .fold(0.0, f64::max),
            observations,
            log_shares: shares.iter().map(|share| share.max(1e-100).ln()).collect(),
            shares,
            doubt: 2.0 / (training.effective_size() + 2.0),
        }
    }

    fn is_balanced(&self) -> bool {
        self.log_shares.iter().all(|share| (share - self.log_shares[0]).abs() < 1e-9)
    }

    /// Ridge's scores can be negative, so they count as no less than a part of the least share.
    fn floor(&self) -> f64 {
        0.25 * self.shares.iter().copied().filter(|share| *share > 1e-100).fold(1.0, f64::min)
    }

    fn has_gaps(&self) -> bool {
        self.widest_gap > 1e-290
    }

    /// If no fit beats the shares, the probabilities are ridge's own estimates of them.
    fn for_ridge(&self) -> Calibration {
        let floor = self.floor();
        let fit = self.has_gaps().then(|| self.minimise(&|_, score| score.max(floor).ln()));
        let (sharpness, exponent) = match fit.filter(|fit| fit.loss <= self.loss_of_shares()) {
            Some(fit) => (fit.sharpness / self.widest_gap, fit.exponent),
            None => (SHARPNESS.0, 1.0),
        };
        Calibration { sharpness, power: Some(Power { exponent, floor }), shifts: None }
    }

    /// The scores are shifted, unless they beat the shares as they are, and shifting gains less than the `margin`.
    fn for_any(&self, margin: f64) -> Calibration {
        let unshifted = |sharpness: f64| Calibration { sharpness, power: None, shifts: None };
        if self.observations.is_empty() {
            return unshifted(1.0);
        }
        if !self.has_gaps() {
            return self.shifting(1.0, 1.0);
        }
        let plain = self.minimise(&|_, _| 0.0);
        if !self.is_balanced() {
            let shifted = self.minimise(&|class, _| self.log_shares[class]);
            let is_noise = plain.loss > self.loss_of_shares() - margin;
            if is_noise || shifted.loss < plain.loss - margin {
                return self.shifting(shifted.sharpness / self.widest_gap, shifted.exponent);
            }
        }
        unshifted(plain.sharpness / self.widest_gap)
    }

    fn shifting(&self, sharpness: f64, exponent: f64) -> Calibration {
        let largest = highest(&self.log_shares);
        let shifts = self.log_shares.iter().map(|share| exponent * (share - largest) / sharpness);
        let shifts = (!self.is_balanced()).then(|| shifts.collect());
        Calibration { sharpness, power: None, shifts }
    }

    /// The mean of some values for each class, under an observation's doubted label.
    fn expected(&self, observation: &Observation, values: &[f64]) -> f64 {
        (1.0 - self.doubt) * values[observation.class] + self.doubt * dot(&self.shares, values)
    }

    fn loss_of_shares(&self) -> f64 {
        self.observations.iter().map(|one| -one.weight * self.expected(one, &self.log_shares)).sum()
    }

    /// Newton's method on the convex loss, within the bounds. `log_p` takes a class and its score.
    fn minimise(&self, log_p: &dyn Fn(usize, f64) -> f64) -> Point {
        let terms_of = |one: &Observation| -> [Vec<f64>; 2] {
            let gaps = one.gaps.iter().map(|gap| gap / self.widest_gap);
            let logs = one.scores.iter().enumerate().map(|(class, &score)| log_p(class, score));
            [gaps.collect(), logs.collect()]
        };
        let terms: Vec<[Vec<f64>; 2]> = self.observations.iter().map(terms_of).collect();
        let mut point = self.evaluate(&terms, 1.0, 0.5);
        for _ in 0..100 {
            let step = point.newton_step();
            if -dot(&step, &point.gradient) < 1e-14 {
                break;
            }
            let mut attempts = (0..30).map(|halvings| {
                let length = 0.5f64.powi(halvings);
                let sharpness =
                    (point.sharpness + length * step[0]).clamp(SHARPNESS.0, SHARPNESS.1);
                self.evaluate(
                    &terms,
                    sharpness,
                    (point.exponent + length * step[1]).clamp(0.0, 1.0),
                )
            });
            let Some(better) = attempts.find(|next| next.loss < point.loss) else { break };
            point = better;
        }
        point
    }

    fn evaluate(&self, terms: &[[Vec<f64>; 2]], sharpness: f64, exponent: f64) -> Point {
        let mut point = Point { sharpness, exponent, ..Point::default() };
        let mut chances = vec![0.0; self.shares.len()];
        for (observation, terms) in self.observations.iter().zip(terms) {
            for (class, logit) in chances.iter_mut().enumerate() {
                *logit = sharpness * terms[0][class] + exponent * terms[1][class];
            }
            let wanted = self.expected(observation, &chances);
            let top = highest(&chances);
            chances.iter_mut().for_each(|logit| *logit = (*logit - top).exp());
            let total: f64 = chances.iter().sum();
            chances.iter_mut().for_each(|chance| *chance /= total);

            let weight = observation.weight;
            let means = [0, 1].map(|k| dot(&chances, &terms[k]));
            point.loss += weight * (top + total.ln() - wanted);
            for k in 0..2 {
                point.gradient[k] += weight * (means[k] - self.expected(observation, &terms[k]));
                for l in 0..2 {
                    let product = |c: usize| (terms[k][c] - means[k]) * (terms[l][c] - means[l]);
                    let covariance: f64 = (0..chances.len()).map(|c| chances[c] * product(c)).sum();
                    point.hessian[k][l] += weight * covariance;
                }
            }
        }
        point
    }
}

impl Point {
    /// A number stays where it is if the loss ignores it, or if it would go beyond the bound that it is at.
    fn newton_step(&self) -> [f64; 2] {
        let Self { gradient, hessian, .. } = *self;
        let is_blocked = |k: usize, direction: f64| {
            let value = [self.sharpness, self.exponent][k];
            let (low, high) = [SHARPNESS, (0.0, 1.0)][k];
            value <= low && direction < 0.0 || value >= high && direction > 0.0
        };
        let determinant = hessian[0][0] * hessian[1][1] - hessian[0][1] * hessian[1][0];
        if determinant > 1e-10 * hessian[0][0] * hessian[1][1] {
            let both = [
                (hessian[0][1] * gradient[1] - hessian[1][1] * gradient[0]) / determinant,
                (hessian[1][0] * gradient[0] - hessian[0][0] * gradient[1]) / determinant,
            ];
            if !is_blocked(0, both[0]) && !is_blocked(1, both[1]) {
                return both;
            }
        }
        let alone = |k: usize| {
            let is_free = hessian[k][k] > 0.0 && !is_blocked(k, -gradient[k]);
            if is_free { -gradient[k] / hessian[k][k] } else { 0.0 }
        };
        let steps = [alone(0), alone(1)];
        let gains = [0, 1].map(|k| -steps[k] * gradient[k]);
        if gains[0] >= gains[1] { [steps[0], 0.0] } else { [0.0, steps[1]] }
    }
}
