//! Probabilities from scores, by the least log loss of leave-one-out.
//!
//! A class with the score `s` and the share `π` has a probability in proportion to `exp(βs)·pᵞ`, with `β > 0` and
//! `0 ≤ γ ≤ 1`. With `γ = 0` that is temperature scaling. Ridge's score estimates the probability itself, shares
//! included, so for ridge `p` is `s`. Either way the highest score stays the likeliest.
//!
//! The scores of the other methods, and of ridge with an unsuited penalty, can be blind to the shares or mere
//! noise. Then `p` is `π`, and the scores are shifted by `(γ/β)·ln π`, so that the highest is again the likeliest.

use std::array::from_fn;
use std::ops::RangeInclusive;

use sch_base::vectors::dot;

use crate::training::{Training, draw};

/// Two numbers are fitted, so a sample with this many scores is enough.
const MOST_SCORES: usize = 100_000;
/// With very many classes, the sample still has this many objects.
const FEWEST_OBJECTS: usize = 200;
/// Half of χ²'s 95th percentile on one degree of freedom: a lesser gain in log likelihood may be chance.
const SIGNIFICANT_GAIN: f64 = 1.92;
/// The range of `β`, times the widest gap between two scores. It is above 0 to keep the order of the scores.
const SHARPNESS: RangeInclusive<f64> = 1e-3..=1e11;
/// The range of `γ`.
const EXPONENT: RangeInclusive<f64> = 0.0..=1.0;
/// A class with less of the weight than this has none. Its logarithm is taken of this instead.
const LEAST_SHARE: f64 = 1e-100;
/// Logarithms of shares that differ by less are equal but for rounding.
const EQUAL_LOG_SHARES: f64 = 1e-9;
/// Ridge's scores can be negative, so they count as no less than this part of the least share.
const FLOOR_OF_LEAST_SHARE: f64 = 0.25;
/// Dividing by a smaller gap between scores could overflow.
const LEAST_GAP: f64 = 1e-290;
const MOST_NEWTON_STEPS: usize = 100;
const MOST_HALVINGS: i32 = 30;
/// Newton's method ends when a step promises to lower the loss by less than this.
const LEAST_DECREASE: f64 = 1e-14;
/// The Hessian counts as singular if its determinant is below this share of the product of its diagonal.
const SINGULAR: f64 = 1e-10;

/// What a method's scores are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ScoreKind {
    /// Any numbers of which the highest wins.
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

/// What turns a classifier's scores into probabilities.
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
        left_out: impl Fn(usize, &mut [f64]),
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
        for score in scores {
            *score /= total;
        }
    }
}

pub(crate) fn highest(scores: &[f64]) -> f64 {
    scores.iter().fold(f64::NEG_INFINITY, |top, &score| if score > top { score } else { top })
}

/// One object's true class, and its part of the sample's weight.
struct Observation {
    class: usize,
    weight: f64,
}

/// The scores of some of the objects by leave-one-out.
struct Sample {
    observations: Vec<Observation>,
    /// Those of one observation after those of another.
    scores: Vec<f64>,
    shares: Vec<f64>,
    log_shares: Vec<f64>,
    widest_gap: f64,
    /// Label smoothing, as in Platt's scaling: this part of each label goes to the classes by their shares, which
    /// keeps `β` finite if there is no mistake.
    smoothing: f64,
}

/// What `β` and `γ` multiply in the logits.
struct Covariates {
    /// For each observation and class.
    of_classes: Vec<[f64; 2]>,
    /// Their means under each observation's smoothed label.
    of_labels: Vec<[f64; 2]>,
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
        left_out: impl Fn(usize, &mut [f64]),
        groups: &[usize],
        count: usize,
        training: &Training,
    ) -> Self {
        let weights = training.shares();
        let shares = training.class_shares(groups, count);
        // Leave-one-out can say nothing of a class that lies within one unit.
        let is_repeated = training.holdout.units.spanned_by(groups, count, &weights);
        let mut observations = Vec::new();
        let mut scores = Vec::new();
        let mut of_object = vec![0.0; count];
        let mut widest_gap = 0.0f64;
        let size = (MOST_SCORES / count).max(FEWEST_OBJECTS);
        for object in draw(size, &training.weights, &training.order, 0) {
            left_out(object, &mut of_object);
            if is_repeated[groups[object]] && of_object.iter().all(|score| score.is_finite()) {
                let top = highest(&of_object);
                widest_gap = of_object.iter().fold(widest_gap, |gap, score| gap.max(top - score));
                scores.extend_from_slice(&of_object);
                observations.push(Observation { class: groups[object], weight: weights[object] });
            }
        }
        let total: f64 = observations.iter().map(|observation| observation.weight).sum();
        for observation in &mut observations {
            observation.weight /= total;
        }
        Self {
            observations,
            scores,
            log_shares: shares.iter().map(|share| share.max(LEAST_SHARE).ln()).collect(),
            shares,
            widest_gap,
            smoothing: 2.0 / (training.effective_size() + 2.0),
        }
    }

    fn is_balanced(&self) -> bool {
        self.log_shares.iter().all(|share| (share - self.log_shares[0]).abs() < EQUAL_LOG_SHARES)
    }

    /// The least that a score of ridge counts as.
    fn floor(&self) -> f64 {
        let with_weight = self.shares.iter().copied().filter(|share| *share > LEAST_SHARE);
        FLOOR_OF_LEAST_SHARE * with_weight.fold(1.0, f64::min)
    }

    fn has_gaps(&self) -> bool {
        self.widest_gap > LEAST_GAP
    }

    /// If no fit beats the shares, the probabilities are ridge's own estimates of them.
    fn for_ridge(&self) -> Calibration {
        let floor = self.floor();
        let calibration = |sharpness: f64, exponent: f64| Calibration {
            sharpness,
            power: Some(Power { exponent, floor }),
            shifts: None,
        };
        if self.has_gaps() {
            let fit = self.minimise(|_, score| score.max(floor).ln());
            if fit.loss <= self.loss_of_shares() {
                return calibration(fit.sharpness / self.widest_gap, fit.exponent);
            }
        }
        calibration(*SHARPNESS.start(), 1.0)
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
        let plain = self.minimise(|_, _| 0.0);
        if !self.is_balanced() {
            let shifted = self.minimise(|class, _| self.log_shares[class]);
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

    /// The mean of a value for each class, under an observation's smoothed label.
    fn expected(&self, observation: &Observation, values: &[f64]) -> f64 {
        (1.0 - self.smoothing) * values[observation.class]
            + self.smoothing * dot(&self.shares, values)
    }

    /// The log loss of giving every object the classes' shares.
    fn loss_of_shares(&self) -> f64 {
        let loss = |observation: &Observation| {
            -observation.weight * self.expected(observation, &self.log_shares)
        };
        self.observations.iter().map(loss).sum()
    }

    /// Newton's method on the convex loss, within the bounds. `log_p` takes a class and its score.
    fn minimise(&self, log_p: impl Fn(usize, f64) -> f64) -> Point {
        let covariates = self.covariates(log_p);
        let mut point = self.evaluate(&covariates, 1.0, 0.5);
        for _ in 0..MOST_NEWTON_STEPS {
            let step = point.newton_step();
            if -dot(&step, &point.gradient) < LEAST_DECREASE {
                break;
            }
            let Some(better) = self.line_search(&covariates, &point, step) else { break };
            point = better;
        }
        point
    }

    fn covariates(&self, log_p: impl Fn(usize, f64) -> f64) -> Covariates {
        let mut of_classes = Vec::with_capacity(self.scores.len());
        let mut of_labels = Vec::with_capacity(self.observations.len());
        let mut gaps = vec![0.0; self.shares.len()];
        let mut logs = gaps.clone();
        for (observation, scores) in self.observations.iter().zip(self.scores.chunks(gaps.len())) {
            let top = highest(scores);
            for (class, &score) in scores.iter().enumerate() {
                gaps[class] = (score - top) / self.widest_gap;
                logs[class] = log_p(class, score);
                of_classes.push([gaps[class], logs[class]]);
            }
            of_labels.push([&gaps, &logs].map(|values| self.expected(observation, values)));
        }
        Covariates { of_classes, of_labels }
    }

    /// The first point that lowers the loss, as the step is halved again and again.
    fn line_search(&self, covariates: &Covariates, from: &Point, step: [f64; 2]) -> Option<Point> {
        for halvings in 0..MOST_HALVINGS {
            let length = 0.5f64.powi(halvings);
            let sharpness =
                (from.sharpness + length * step[0]).clamp(*SHARPNESS.start(), *SHARPNESS.end());
            let exponent =
                (from.exponent + length * step[1]).clamp(*EXPONENT.start(), *EXPONENT.end());
            let next = self.evaluate(covariates, sharpness, exponent);
            if next.loss < from.loss {
                return Some(next);
            }
        }
        None
    }

    /// The loss of a softmax of two covariates. Its gradient is their mean under the probabilities less that under
    /// the label, and its Hessian is their covariance under the probabilities.
    fn evaluate(&self, covariates: &Covariates, sharpness: f64, exponent: f64) -> Point {
        let mut point = Point { sharpness, exponent, ..Point::default() };
        let logit = |[gap, log]: [f64; 2]| sharpness * gap + exponent * log;
        let mut chances = vec![0.0; self.shares.len()];
        let terms = covariates.of_classes.chunks(chances.len()).zip(&covariates.of_labels);
        for (observation, (of_classes, of_label)) in self.observations.iter().zip(terms) {
            let top = of_classes.iter().copied().map(logit).fold(f64::NEG_INFINITY, f64::max);
            for (chance, terms) in chances.iter_mut().zip(of_classes) {
                *chance = (logit(*terms) - top).exp();
            }
            let total: f64 = chances.iter().sum();
            let mut means = [0.0; 2];
            for (chance, terms) in chances.iter().zip(of_classes) {
                means = from_fn(|k| means[k] + chance * terms[k]);
            }
            means = means.map(|sum| sum / total);
            let mut moments = [[0.0; 2]; 2];
            for (chance, terms) in chances.iter().zip(of_classes) {
                let centred: [f64; 2] = from_fn(|k| terms[k] - means[k]);
                moments =
                    from_fn(|k| from_fn(|l| moments[k][l] + chance * centred[k] * centred[l]));
            }

            let weight = observation.weight;
            point.loss += weight * (top + total.ln() - logit(*of_label));
            point.gradient = from_fn(|k| point.gradient[k] + weight * (means[k] - of_label[k]));
            let per_total = weight / total;
            point.hessian =
                from_fn(|k| from_fn(|l| point.hessian[k][l] + per_total * moments[k][l]));
        }
        point
    }
}

impl Point {
    /// Whether parameter `k` is at the bound that lies in this direction.
    fn is_blocked(&self, k: usize, direction: f64) -> bool {
        let value = [self.sharpness, self.exponent][k];
        let range = &[SHARPNESS, EXPONENT][k];
        let leaves_below = value <= *range.start() && direction < 0.0;
        let leaves_above = value >= *range.end() && direction > 0.0;
        leaves_below || leaves_above
    }

    /// Newton's step in both parameters. If the Hessian is singular or a bound is in the way, it is the step in the
    /// one parameter that gains more.
    fn newton_step(&self) -> [f64; 2] {
        let Self { gradient, hessian, .. } = *self;
        let determinant = hessian[0][0] * hessian[1][1] - hessian[0][1] * hessian[1][0];
        if determinant > SINGULAR * hessian[0][0] * hessian[1][1] {
            let both = [
                (hessian[0][1] * gradient[1] - hessian[1][1] * gradient[0]) / determinant,
                (hessian[1][0] * gradient[0] - hessian[0][0] * gradient[1]) / determinant,
            ];
            if !self.is_blocked(0, both[0]) && !self.is_blocked(1, both[1]) {
                return both;
            }
        }
        let alone = |k: usize| {
            let is_free = hessian[k][k] > 0.0 && !self.is_blocked(k, -gradient[k]);
            if is_free { -gradient[k] / hessian[k][k] } else { 0.0 }
        };
        let steps = [alone(0), alone(1)];
        let gains = [0, 1].map(|k| -steps[k] * gradient[k]);
        if gains[0] >= gains[1] { [steps[0], 0.0] } else { [0.0, steps[1]] }
    }
}
