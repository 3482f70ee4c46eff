//! Kernel ridge regression on the scalar products, with held-out predictions in closed form.
//!
//! It minimises the squared errors of the targets `Y`, weighted by `w`, plus the penalty `P` times the squared length
//! of the coefficients. The intercept is free. Let `(λ, u)` be the eigenpairs of the weighted scalar products that
//! are orthogonal to `√w`. Then the weighted residuals are `G√w·Y`, where `G = Σ uu′·P/(λ + P)`, so one decomposition
//! serves every penalty. Leaving object `i` out divides its residual by `G_ii`, and [`held_out`] does the like for a
//! set.

mod held_out;
mod linear;
mod problem;
mod spectrum;

use std::ops::RangeInclusive;

pub(crate) use linear::Linear;
pub(crate) use problem::{Assessment, Total};
use problem::{Loss, Problem};
use sch_base::text::Exact;
use sch_base::vectors::largest_magnitude;
use sch_base::{Context, Matrix, Pairwise, Result, invalid_parameter};
use spectrum::Spectrum;

use crate::training::{PerFit, Training};

/// Errors within this share of each other differ only by rounding.
const TIED_ERROR: f64 = 1e-9;
/// Beyond these, a penalty or its inverse is about to overflow.
const PENALTIES: RangeInclusive<f64> = 1e-300..=1e300;
/// An object of weight 0 gets this share of the largest weight, by which its fitted value is found like the others.
const LEAST_WEIGHT: f64 = 1e-16;

/// How many landmarks are drawn, and from which seed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Landmarks {
    pub count: usize,
    pub seed: u64,
}

/// The parameters of ridge.
#[derive(Clone, Copy)]
pub(crate) struct Ridge<'a> {
    pub penalties: Option<&'a [f64]>,
    pub landmarks: Option<Landmarks>,
    pub training: &'a Training,
}

/// The fit under the best penalty, and how each penalty did.
pub(crate) struct Solution {
    pub rule: Linear,
    pub assessments: Vec<Assessment>,
    pub chosen: usize,
    /// The fitted values under the chosen penalty, with a row for each object.
    pub fitted: PerFit<Matrix>,
    /// The loss of each object (rows) under each penalty (columns), when its fold is held out.
    pub fold_losses: Matrix,
    /// How far the held-out values under the chosen penalty can be off, for targets of size 1.
    pub held_out_rounding: f64,
}

impl Ridge<'_> {
    /// Fits each column of `targets`, with the largest of the penalties that have the least error.
    pub fn solve(
        &self,
        source: &dyn Pairwise,
        targets: &Matrix,
        loss: &Loss<'_>,
        cx: &Context,
    ) -> Result<Solution> {
        self.check_penalties()?;
        let weights = &self.training.weights;
        let least_weight = LEAST_WEIGHT * largest_magnitude(weights);
        let roots = Vec::from_iter(weights.iter().map(|weight| weight.max(least_weight).sqrt()));
        let landmarks = self.drawn_landmarks()?;
        let count = targets.columns();
        let spectrum = match &landmarks {
            Some(landmarks) => Spectrum::of_landmarks(source, landmarks, &roots, count, cx)?,
            None => Spectrum::exact(source, &roots, count, cx)?,
        };
        let problem = Problem::new(spectrum, targets, roots, &self.training.holdout, cx)?;
        let penalties = self.penalties.map_or_else(|| problem.usual_penalties(), <[f64]>::to_vec);
        let cx = &problem.require_budgets(penalties.len(), cx)?;

        let (assessments, fold_losses) = problem.assess(&penalties, loss, cx)?;
        let chosen = best_penalty(&assessments);
        Ok(Solution {
            fitted: problem.fitted(penalties[chosen], cx)?,
            rule: problem.rule(penalties[chosen], landmarks, cx)?,
            assessments,
            chosen,
            fold_losses,
            held_out_rounding: problem.spectrum.held_out_rounding(penalties[chosen]),
        })
    }

    fn check_penalties(&self) -> Result<()> {
        let Some(penalties) = self.penalties else { return Ok(()) };
        if let Some(&wrong) = penalties.iter().find(|penalty| !PENALTIES.contains(*penalty)) {
            return Err(invalid_parameter!(
                "the penalty of ridge must be positive and finite, not {}",
                Exact(wrong)
            ));
        }
        if penalties.is_empty() {
            return Err(invalid_parameter!("ridge needs a penalty to try"));
        }
        Ok(())
    }

    /// None if they would be all the objects.
    fn drawn_landmarks(&self) -> Result<Option<Vec<usize>>> {
        let Some(Landmarks { count, seed }) = self.landmarks else { return Ok(None) };
        if count >= self.training.weights.len() {
            return Ok(None);
        }
        if count < 2 {
            return Err(invalid_parameter!("ridge needs at least 2 landmarks, not {count}"));
        }
        Ok(Some(self.training.draw(count, seed)))
    }
}

/// The position of the largest of the penalties that have the least error.
fn best_penalty(assessments: &[Assessment]) -> usize {
    let least = assessments.iter().map(|assessment| assessment.error).fold(f64::MAX, f64::min);
    (0..assessments.len())
        .filter(|&k| assessments[k].error <= least * (1.0 + TIED_ERROR))
        .max_by(|&a, &b| assessments[a].penalty.total_cmp(&assessments[b].penalty))
        .unwrap_or(0)
}
