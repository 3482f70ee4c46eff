//! From scores to classes, for new objects and for the fitted ones alike.

use sch_base::Matrix;
use sch_base::vectors::add_scaled;

use crate::calibration::{Calibration, ScoreKind, highest};
use crate::estimate::Validation;
use crate::groups::best;
use crate::training::{FitTo, PerFit, Training};

/// Scores within this share of the highest differ from it only by rounding.
pub(crate) const TIE: f64 = 1e-11;
/// How far rounding can move the scores of ridge, which are about 1.
pub(crate) const RIDGE_ROUNDING: f64 = 1e-9;

/// Writes the scores that a fitted object gets from one of the fits.
pub(crate) type FittedScores<'a> = dyn Fn(FitTo, usize, &mut [f64]) + 'a;

/// What a classifier is fitted to.
#[derive(Clone, Copy)]
pub(crate) struct Classes<'a> {
    pub groups: &'a [usize],
    pub count: usize,
    pub training: &'a Training,
    /// What the scores are, if they are to be calibrated.
    pub calibrated_as: Option<ScoreKind>,
}

/// How a classifier does on the objects that it was fitted on.
#[derive(Clone, Debug, Default)]
pub(crate) struct Assessed {
    pub calibration: Option<Calibration>,
    pub resubstitution: Vec<usize>,
    pub leave_one_out: Vec<usize>,
    pub validation: Option<Validation>,
}

/// The least score that ties with the highest, if the method's scores can be off by `rounding`.
#[inline(always)]
pub(crate) fn least_tied(top: f64, rounding: f64) -> f64 {
    top - TIE * top.abs() - rounding
}

/// Applies any shifts, and makes the scores that tie with the highest equal to it. The first of them then
/// wins, and not the one that rounding favours. `rounding` is how far the method's scores can be off.
pub(crate) fn shift_and_level(
    scores: &mut [f64],
    calibration: Option<&Calibration>,
    rounding: f64,
) {
    if let Some(shifts) = calibration.and_then(|calibration| calibration.shifts.as_ref()) {
        add_scaled(scores, 1.0, shifts);
    }
    let top = highest(scores);
    let least_tied = least_tied(top, rounding);
    for score in scores {
        *score = if *score >= least_tied { top } else { *score };
    }
}

impl Classes<'_> {
    /// Calibrates the scores if that is wanted, and then classifies the fitted objects by them.
    pub fn assess(&self, fitted_scores: &FittedScores<'_>, rounding: f64) -> Assessed {
        let Self { groups, count, training, calibrated_as } = *self;
        let left_out = |i: usize, scores: &mut [f64]| fitted_scores(FitTo::OtherUnits, i, scores);
        let calibration =
            calibrated_as.map(|kind| Calibration::fit(left_out, kind, groups, count, training));
        let mut scores = vec![0.0; count];
        let classes = PerFit::from_fn(|fit| {
            let mut predicted = Vec::with_capacity(groups.len());
            for object in 0..groups.len() {
                fitted_scores(fit, object, &mut scores);
                shift_and_level(&mut scores, calibration.as_ref(), rounding);
                predicted.push(best(&scores));
            }
            predicted
        });
        let mistakes = training.pools.sums(|i| f64::from(classes.other_folds[i] != groups[i]));
        Assessed {
            calibration,
            resubstitution: classes.all,
            leave_one_out: classes.other_units,
            validation: Validation::of_classes(&mistakes, training),
        }
    }

    /// The same from tables with a row of scores for each object.
    pub fn assess_tables(&self, tables: &PerFit<Matrix>, rounding: f64) -> Assessed {
        self.assess(&|fit, i, scores| scores.copy_from_slice(tables.get(fit).row(i)), rounding)
    }
}
