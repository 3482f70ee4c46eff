//! Assessing a fit to distances that have seen the targets, and so would give away those of held-out objects.

use sch_base::buffers::Buffers;
use sch_base::resources::budget::reserve;
use sch_base::resources::parallel;
use sch_base::resources::task::Task;
use sch_base::{Context, ErrorKind, Matrix, Pairwise, Result, invalid_parameter};

use super::Method;
use crate::classifier::Classifier;
use crate::decision::Classes;
use crate::regressor::Regressor;
use crate::sampling::folds::{Balance, Partition};
use crate::training::PerFit;

impl Method {
    /// Like [`Method::fit`], for distances that were themselves fitted to the groups, and so would give away those
    /// of held-out objects. The classifier is assessed and calibrated by refitting, once for each unit and each fold.
    ///
    /// `refit` takes the held-out objects, and fits both the distances and the method to the others. It returns
    /// uncalibrated [scores](Classifier::scores), with a row for each held-out object and a column for each group.
    ///
    /// # Errors
    /// As for [`Method::fit`], and if `refit` fails or returns another shape.
    pub fn fit_by_refitting(
        &self,
        source: &dyn Pairwise,
        groups: &[usize],
        refit: &(dyn Fn(&[usize]) -> Result<Matrix> + Sync),
        cx: &Context,
    ) -> Result<Classifier> {
        let method = self.clone().uncalibrated().assessed();
        let plain = method.fit(source, groups, cx)?;
        let n = groups.len();
        let count = plain.count;
        reserve(
            cx,
            4.0 * n as f64 * count as f64,
            "the scores of the refits",
            "take fewer groups",
        )?;
        let weights = self.checked_weights(n)?;
        let order = method.checked_order(&weights)?;
        let training = &self.training(Balance::Classes(groups), &weights, &order);
        let held_out = |partition| refitted_scores(partition, count, refit, cx);
        let other_units = held_out(&training.holdout.units)?;
        // Where a fold leaves too few objects for a fit, leave-one-out stands in.
        let other_folds = match held_out(&training.holdout.folds) {
            Err(error)
                if matches!(error.kind(), ErrorKind::InvalidData | ErrorKind::InvalidParameter) =>
            {
                other_units.clone()
            }
            outcome => outcome?,
        };
        let scores = PerFit { all: plain.scores(source, cx)?, other_units, other_folds };
        let classes = Classes { groups, count, training, calibrated_as: self.calibrated_as() };
        Ok(Classifier { assessed: classes.assess_tables(&scores, plain.rule.rounding()), ..plain })
    }

    /// Like [`Method::fit_by_refitting`], where the caller has done the refits, as in the folds of a
    /// [`Relevance`](crate::Relevance). `held_out` has a row of uncalibrated scores for each object, from a fit that has
    /// not seen it. They take the place of leave-one-out.
    ///
    /// # Errors
    /// As for [`Method::fit`], and if `held_out` has another shape.
    pub fn fit_with_held_out(
        &self,
        source: &dyn Pairwise,
        groups: &[usize],
        held_out: &Matrix,
        cx: &Context,
    ) -> Result<Classifier> {
        let plain = self.clone().uncalibrated().unassessed().fit(source, groups, cx)?;
        if held_out.shape() != (groups.len(), plain.count) {
            return Err(invalid_parameter!("each object needs a held-out score for each group"));
        }
        let weights = self.checked_weights(groups.len())?;
        let order = self.clone().assessed().checked_order(&weights)?.into_owned();
        let training = &self.training(Balance::Classes(groups), &weights, &order);
        let all = plain.scores(source, cx)?;
        let scores = PerFit { all, other_units: held_out.clone(), other_folds: held_out.clone() };
        let classes =
            Classes { groups, count: plain.count, training, calibrated_as: self.calibrated_as() };
        Ok(plain.with_scores(classes, &scores))
    }

    /// The same for [`Method::regress`], with a held-out prediction for each object.
    ///
    /// # Errors
    /// As for [`Method::regress`], and if there are not as many of those as objects.
    pub fn regress_with_held_out(
        &self,
        source: &dyn Pairwise,
        targets: &[f64],
        held_out: &[f64],
        cx: &Context,
    ) -> Result<Regressor> {
        let plain = self.clone().unassessed().regress(source, targets, cx)?;
        if held_out.len() != targets.len() {
            return Err(invalid_parameter!("each object needs one held-out prediction"));
        }
        let weights = self.checked_weights(targets.len())?;
        let order = self.clone().assessed().checked_order(&weights)?.into_owned();
        let training = &self.training(Balance::Targets(targets), &weights, &order);
        let fitted = plain.predict(source, cx)?;
        Ok(plain.with_predictions(fitted, held_out.to_vec(), training))
    }

    fn uncalibrated(self) -> Self {
        Self { is_calibrated: false, ..self }
    }

    fn assessed(self) -> Self {
        Self { is_assessed: true, ..self }
    }
}

/// Each object's score for each of `count` groups, from a refit without its set.
fn refitted_scores(
    partition: &Partition,
    count: usize,
    refit: &(dyn Fn(&[usize]) -> Result<Matrix> + Sync),
    cx: &Context,
) -> Result<Matrix> {
    let task = Task::start(cx, "leaving out", partition.sets().len() as u64)?;
    let of_sets = parallel::map(cx, partition.sets(), |set| {
        task.advance(1)?;
        refit(set)
    })?;
    let shape = (partition.set_of.len(), count);
    let mut scores = cx.matrix(shape, "the scores of the refits", "take fewer groups")?;
    for (set, of_set) in partition.sets().zip(&of_sets) {
        let (rows, columns) = of_set.shape();
        if rows != set.len() || columns != count {
            return Err(invalid_parameter!(
                "a refit gave {rows} × {columns} scores for {} objects in {count} groups",
                set.len()
            ));
        }
        for (&object, row) in set.iter().zip(of_set.iter_rows()) {
            scores.row_mut(object).copy_from_slice(row);
        }
    }
    Ok(scores.into_inner())
}
