//! Read counts and shares as centred logarithms, and the effect that all their features share (Zhou and others 2022).
//!
//! If there are zeros, each count `y` gets half a read. A rare feature's logarithm then follows the depth of its
//! sample only in part. For Poisson counts of any means, the slope of `E ln(y + ½)` on the logarithm of the depth is
//! `s = E y·ln((y + ½)/(y − ½))`, by Chen's (1975) identity. So a feature is centred by `s` times the sample's level,
//! and loses `s` times the shared effect. A common feature has `s = 1`, as all have in LinDA.
//!
//! The shared effect is the mode over the common features that both sides of a contrast have. If most are on one side
//! only, none can be taken to have stayed the same, and the total of the reads serves in their place.

use sch_base::text::Exact;
use sch_base::vectors::{add_scaled, dot};
use sch_base::{Result, SparseMatrix, invalid_data};

use super::estimator::Estimate;

const PSEUDOCOUNT: f64 = 0.5;
/// Of two features, either may have changed.
const FEWEST_FEATURES: usize = 3;
/// The shared effect is found among the features whose slope is at least half that of the one at this rank.
const RANK_OF_COMMON: usize = 20;
/// A feature is on both sides if neither has it in less than this multiple of the other's share of samples.
const LEAST_RATIO_OF_SIDES: f64 = 1.0 / 3.0;
/// The search for the mode starts at the best of so many quantiles.
const STARTS: usize = 32;
const MOST_STEPS: usize = 200;
/// It ends with a step below this share of the bandwidth.
const SHORTEST_STEP: f64 = 1e-6;

pub(super) struct Composition {
    /// A row for each feature, with its log₂. That of a zero is 0.
    logarithms: SparseMatrix,
    has_zeros: bool,
    /// The `s` of each feature.
    slopes: Vec<f64>,
    /// For each sample, the sum of its logarithms over that of the slopes.
    levels: Vec<f64>,
    /// For each sample, the log₂ of its reads.
    depths: Vec<f64>,
    /// The features that may give the shared effect.
    common: Vec<usize>,
}

impl Composition {
    pub fn new(table: &SparseMatrix) -> Result<Self> {
        let (objects, features) = table.shape();
        let is_present = require_abundances(table)?;
        let present = is_present.iter().filter(|is_present| **is_present).count();
        let has_zeros = table.values().len() < objects * present;
        let are_counts = table.values().iter().all(|value| value.fract() == 0.0);

        let mut slopes = Vec::from_iter(is_present.iter().map(|&is| f64::from(is && !has_zeros)));
        let mut logarithms = SparseMatrix::without_rows(features)?;
        let mut depths = table.totals();
        for (i, depth) in depths.iter_mut().enumerate() {
            if !has_zeros {
                logarithms.push_row(table.cells(i).map(|(k, value)| (k, value.log2())))?;
                *depth = depth.log2();
                continue;
            }
            // The least share of a sample stands for one read.
            let least = table.row(i).1.iter().copied().fold(f64::INFINITY, f64::min);
            let read = if are_counts { 1.0 } else { least };
            *depth = depth.log2() - read.log2();
            let counts = table.cells(i).map(|(k, value)| (k, (value / read).min(f64::MAX.sqrt())));
            for (k, count) in counts.clone() {
                slopes[k as usize] +=
                    count * (count - PSEUDOCOUNT).recip().ln_1p() / objects as f64;
            }
            logarithms
                .push_row(counts.map(|(k, count)| (k, (1.0 + count / PSEUDOCOUNT).log2())))?;
        }
        let all_slopes: f64 = slopes.iter().sum();
        let levels = logarithms.totals().iter().map(|total| total / all_slopes).collect();

        let mut ranked = slopes.clone();
        ranked.sort_by(|a, b| b.total_cmp(a));
        let least_common = 0.5 * ranked[RANK_OF_COMMON.min(present.div_ceil(2)) - 1];
        let common = (0..features).filter(|&k| slopes[k] >= least_common).collect();
        Ok(Self { logarithms: logarithms.transposed()?, has_zeros, slopes, levels, depths, common })
    }

    /// Writes a feature's centred logarithm in each sample, over zeros.
    pub fn write(&self, feature: usize, values: &mut [f64]) {
        for (i, logarithm) in self.logarithms.cells(feature) {
            values[i as usize] = logarithm;
        }
        add_scaled(values, -self.slopes[feature], &self.levels);
    }

    /// Takes the shared effect from each estimate of the contrast with these `weights`. Returns whether that had to
    /// be the effect on the total.
    pub fn remove_shared_effect(&self, weights: &[f64], estimates: &mut [Estimate]) -> bool {
        let references = self.on_both_sides(weights);
        let shared = match &references {
            Some(features) => self.mode_of_effects(features, estimates),
            None => dot(weights, &self.depths) - dot(weights, &self.levels),
        };
        for (estimate, slope) in estimates.iter_mut().zip(&self.slopes) {
            estimate.size -= slope * shared;
        }
        references.is_none()
    }

    /// The common features that the samples of positive and of negative weight both have, if those are the most.
    fn on_both_sides(&self, weights: &[f64]) -> Option<Vec<usize>> {
        let mut on_both = Vec::new();
        let mut on_one = 0;
        for &k in &self.common {
            // The weights of each side have the same sum.
            let mut sides = [0.0; 2];
            for &i in self.logarithms.row(k).0 {
                let weight = weights[i as usize];
                sides[usize::from(weight > 0.0)] += weight.abs();
            }
            let [less, more] = [sides[0].min(sides[1]), sides[0].max(sides[1])];
            if less > LEAST_RATIO_OF_SIDES * more || !self.has_zeros {
                on_both.push(k);
            } else {
                on_one += 1;
            }
        }
        (on_both.len() > on_one).then_some(on_both)
    }

    fn mode_of_effects(&self, features: &[usize], estimates: &[Estimate]) -> f64 {
        let sorted = |of: fn(&Estimate) -> f64| {
            let mut values =
                Vec::from_iter(features.iter().map(|&k| of(&estimates[k]) / self.slopes[k]));
            values.sort_unstable_by(f64::total_cmp);
            values
        };
        let sizes = sorted(|estimate| estimate.size);
        // A kernel that is narrower than the noise of the effects would find a mode in that noise.
        let noise = quantile(&sorted(|estimate| estimate.errors[0]), 0.5);
        mode(&sizes, silvermans_bandwidth(&sizes).max(noise))
    }
}

/// Also returns whether any sample has each feature.
fn require_abundances(table: &SparseMatrix) -> Result<Vec<bool>> {
    let (objects, features) = table.shape();
    let mut is_present = vec![false; features];
    for (i, k, value) in table.entries() {
        if value < 0.0 {
            let error = invalid_data!("{} is negative, and so no part of a whole", Exact(value));
            return Err(error.or("correct it").at_object(i).at_feature(k));
        }
        is_present[k] = true;
    }
    if let Some(i) = (0..objects).find(|&i| table.row(i).0.is_empty()) {
        let error = invalid_data!("all its values are 0, so it has no profile");
        return Err(error.or("remove it").at_object(i));
    }
    if is_present.iter().filter(|is_present| **is_present).count() < FEWEST_FEATURES {
        return Err(invalid_data!(
            "a composition of fewer than {FEWEST_FEATURES} parts cannot tell which of them has changed"
        )
        .or("take more features"));
    }
    Ok(is_present)
}

fn quantile(sorted: &[f64], share: f64) -> f64 {
    sorted[(share * (sorted.len() - 1) as f64).round() as usize]
}

/// Silverman's rule of thumb, with the deviation that the quartiles give.
fn silvermans_bandwidth(sorted: &[f64]) -> f64 {
    let deviation = (quantile(sorted, 0.75) - quantile(sorted, 0.25)) / 1.34;
    0.9 * deviation * (sorted.len() as f64).powf(-0.2)
}

/// The peak of the density under a normal kernel, by mean shift.
fn mode(sorted: &[f64], bandwidth: f64) -> f64 {
    if bandwidth == 0.0 {
        return quantile(sorted, 0.5);
    }
    // The density at a place, and the step to the mean of the values around it.
    let around = |place: f64| {
        let mut density = 0.0;
        let mut pull = 0.0;
        for value in sorted {
            let weight = (-0.5 * ((value - place) / bandwidth).powi(2)).exp();
            density += weight;
            pull += weight * (value - place);
        }
        (density, pull / density)
    };
    let starts = sorted.iter().step_by(sorted.len().div_ceil(STARTS));
    let densities = starts.map(|&start| (around(start).0, start));
    let (_, mut place) = densities.max_by(|a, b| a.0.total_cmp(&b.0)).expect("there are values");
    for _ in 0..MOST_STEPS {
        let (_, step) = around(place);
        place += step;
        if step.abs() <= SHORTEST_STEP * bandwidth {
            break;
        }
    }
    place
}
