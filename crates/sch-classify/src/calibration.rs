//! Probabilities from scores, as `softmax(sharpness·scores)`. This is temperature scaling.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use sch_base::random::Random;
use sch_base::vectors::{dot, largest_magnitude};

use crate::weighing::Weighing;

/// One number is fitted, so a sample with this many scores is enough.
const MOST_SCORES: usize = 100_000;

/// Gathers the leave-one-out scores of a sample of the objects.
pub(crate) struct Calibration {
    sample: Vec<usize>,
    scores: Mutex<BTreeMap<usize, Vec<f64>>>,
}

impl Calibration {
    pub fn new(objects: usize, groups: usize) -> Self {
        let sample = Random::new(0).sample(objects, (MOST_SCORES / groups).max(200));
        Self { sample, scores: Mutex::default() }
    }

    pub fn observe(&self, object: usize, scores: &[f64]) {
        if self.sample.binary_search(&object).is_ok()
            && scores.iter().all(|score| score.is_finite())
        {
            let gaps = gaps(scores).collect();
            self.scores.lock().unwrap_or_else(PoisonError::into_inner).insert(object, gaps);
        }
    }

    /// The sharpness with the least log loss. As in Platt's scaling, the labels are doubted a little, which
    /// keeps it finite when leave-one-out makes no mistake.
    pub fn sharpness(self, groups: &[usize], weighing: &Weighing) -> f64 {
        let all = self.scores.into_inner().unwrap_or_else(PoisonError::into_inner);
        let counted = || all.iter().filter(|(object, _)| weighing.weights[**object] > 0.0);
        let widest = counted().map(|(_, gaps)| largest_magnitude(gaps)).fold(0.0, f64::max);
        if widest < 1e-290 {
            return 1.0;
        }
        let doubt = 2.0 / (weighing.all_copies() + 2.0);
        let slope = |sharpness: f64| {
            let term = |(&object, gaps): (&usize, &Vec<f64>)| {
                let mut chances = gaps.clone();
                soft_max(&mut chances, sharpness);
                let mean = gaps.iter().sum::<f64>() / gaps.len() as f64;
                let wanted = (1.0 - doubt) * gaps[groups[object]] + doubt * mean;
                weighing.weights[object] * (dot(&chances, gaps) - wanted) / widest
            };
            counted().map(term).sum::<f64>()
        };
        // The loss is convex. The lower end is above 0 so that the highest score stays the likeliest.
        let halve = |(low, high): (f64, f64), _| match 0.5 * (low + high) {
            middle if slope(middle.exp() / widest) < 0.0 => (middle, high),
            middle => (low, middle),
        };
        (0..42).fold((-7.0, 25.0), halve).0.exp() / widest
    }
}

/// Each score less the highest.
fn gaps(scores: &[f64]) -> impl Iterator<Item = f64> {
    let highest = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    scores.iter().map(move |score| score - highest)
}

/// Replaces scores by probabilities.
pub(crate) fn soft_max(scores: &mut [f64], sharpness: f64) {
    let highest = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    scores.iter_mut().for_each(|score| *score = (sharpness * (*score - highest)).exp());
    let total: f64 = scores.iter().sum();
    scores.iter_mut().for_each(|score| *score /= total);
}
