//! Classifying by one-against-rest ridge regression.
//!
//! Each group has a column of targets, which is 1 for its members and 0 for the rest. An object's scores are its
//! fitted values, and the highest wins. The penalty is chosen by their squared error, and not by the mistakes.

use sch_base::resources::budget::reserve;
use sch_base::vectors::{dot, mean_row};
use sch_base::{Context, Matrix, Pairwise, Result};

use crate::accuracy::Accuracy;
use crate::calibration::ScoreKind;
use crate::decision::{Assessed, Classes, RIDGE_ROUNDING, shift_and_level};
use crate::estimate::Validation;
use crate::ridge::{Assessment, Chosen, Loss, Ridge, Solution};
use crate::rule::{Rule, Trial};
use crate::sampling::Sampling;

/// Scores with so many times the error of the classes' shares are no estimates of probabilities.
const OVERFITTED: f64 = 1.1;

/// About the squared error of predicting each unit by the shares among the other units.
fn error_of_shares(Classes { groups, count, training, .. }: Classes<'_>) -> f64 {
    let shares = training.class_shares(groups, count);
    (1.0 - dot(&shares, &shares)) / (1.0 - training.effective_size().recip()).powi(2)
}

/// A column of targets for each group.
fn indicators(groups: &[usize], count: usize, cx: &Context) -> Result<Matrix> {
    let total = groups.len();
    let what = format_args!("ridge on {total} objects in {count} groups");
    let suggestion = "take the centroid or the nearest neighbours";
    reserve(cx, 5.0 * total as f64 * count as f64, what, suggestion)?;
    Ok(Matrix::from_fn(total, count, |i, group| f64::from(groups[i] == group)))
}

/// The rule alone. Its one trial has no figures. There is none if it `may_be_shifted` by calibration, and its error
/// does not rule that out.
pub(crate) fn fit_unassessed(
    source: &dyn Pairwise,
    groups: &[usize],
    count: usize,
    ridge: &Ridge<'_>,
    sampling: &Sampling,
    may_be_shifted: bool,
    cx: &Context,
) -> Result<Option<Rule>> {
    let targets = indicators(groups, count, cx)?;
    let Chosen { rule, penalty, error } =
        ridge.rule(source, &targets, sampling, may_be_shifted, cx)?;
    if let Some(error) = error.filter(|_| may_be_shifted) {
        let whole = ridge.weights.iter().sum::<f64>();
        let shares = mean_row(&targets, |i| ridge.weights[i] / whole);
        // That is less than the error of the shares by leave-one-out.
        if error > OVERFITTED * (1.0 - dot(&shares, &shares)) {
            return Ok(None);
        }
    }
    let none = Accuracy { correct: 0, total: 0 };
    let trial = Trial { penalty, error: f64::NAN, leave_one_out: none, resubstitution: none };
    Ok(Some(Rule::Ridge { linear: rule, trials: vec![trial], chosen: 0 }))
}

pub(crate) fn fit(
    source: &dyn Pairwise,
    mut classes: Classes<'_>,
    ridge: Ridge<'_>,
    cx: &Context,
) -> Result<(Rule, Assessed)> {
    let Classes { groups, count, training, .. } = classes;
    let total = groups.len();
    let targets = indicators(groups, count, cx)?;
    let Solution { rule, assessments, chosen, mut fitted, pooled_losses, held_out_rounding } =
        ridge.solve(source, &targets, Loss::Mistakes(groups), training, cx)?;
    if held_out_rounding > RIDGE_ROUNDING {
        for table in [&mut fitted.other_units, &mut fitted.other_folds] {
            for object in 0..total {
                shift_and_level(table.row_mut(object), None, held_out_rounding);
            }
        }
    }

    let is_overfitted = assessments.len() == 1
        && assessments[0].errors.leave_one_out > OVERFITTED * error_of_shares(classes);
    if is_overfitted && classes.calibrated_as.is_some() {
        classes.calibrated_as = Some(ScoreKind::Arbitrary);
    }
    let mut assessed = classes.assess_tables(&fitted, RIDGE_ROUNDING);
    // With a choice of penalties no calibration shifts the scores, so these are the mistakes of each.
    if assessments.len() > 1 {
        assessed.validation = Validation::of_classes(&pooled_losses, training);
    }
    let accuracy = |mistakes: usize| Accuracy { correct: total - mistakes, total };
    let trial = |assessment: Assessment| Trial {
        penalty: assessment.penalty,
        error: assessment.errors.leave_one_out,
        leave_one_out: accuracy(assessment.mistakes.leave_one_out),
        resubstitution: accuracy(assessment.mistakes.resubstitution),
    };
    let trials = assessments.into_iter().map(trial).collect();
    Ok((Rule::Ridge { linear: rule, trials, chosen }, assessed))
}
