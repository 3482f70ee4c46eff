//! A fitted classifier, which scores and classifies new objects.

use std::sync::OnceLock;

use sch_base::resources::budget::sharing;
use sch_base::resources::parallel;
use sch_base::vectors::dot;
use sch_base::{Context, Cross, Matrix, Numbers, Result, invalid_data};
use sch_bernstein::Transform;

use crate::accuracy::Accuracy;
use crate::by_points::{FittedPoints, PointRule, cached};
use crate::centroid;
use crate::decision::{Assessed, Classes, shift_and_level};
use crate::estimate::Validation;
use crate::groups::best;
use crate::rule::{Rule, Ties, Trial};
use crate::strips::job_height;
use crate::training::PerFit;

/// A fitted rule, and how it does on the objects that it was fitted on.
#[derive(Clone, Debug)]
pub struct Classifier {
    pub(crate) transform: Transform,
    pub(crate) groups: Vec<usize>,
    /// The number of groups.
    pub(crate) count: usize,
    pub(crate) rule: Rule,
    pub(crate) ties: Ties,
    pub(crate) assessed: Assessed,
    pub(crate) by_points: OnceLock<PointRule>,
    /// If it keeps its landmarks alone, the accuracy of leave-one-out on all the objects.
    pub(crate) of_whole: Option<Accuracy>,
}

impl Classifier {
    /// The same classifier, with its landmarks for its only objects, if it has any. It takes the distances to those
    /// alone, in their order. Of the others it keeps nothing but [their accuracy](Classifier::accuracy).
    pub fn on_landmarks_alone(&self) -> Option<Self> {
        let landmarks = self.landmarks()?;
        let of_landmarks = |all: &[usize]| landmarks.iter().map(|&object| all[object]).collect();
        let mut rule = self.rule.clone();
        if let Rule::Ridge { linear, .. } = &mut rule {
            linear.landmarks = Some((0..landmarks.len()).collect());
        }
        self.is_assessed().then(|| Self {
            transform: self.transform.clone(),
            groups: of_landmarks(&self.groups),
            rule,
            assessed: Assessed {
                calibration: self.assessed.calibration.clone(),
                resubstitution: of_landmarks(self.resubstitution()),
                leave_one_out: of_landmarks(self.leave_one_out()),
                validation: None,
            },
            by_points: OnceLock::new(),
            of_whole: Some(self.accuracy()),
            ..*self
        })
    }

    /// The accuracy of [leave-one-out](Classifier::leave_one_out).
    pub fn accuracy(&self) -> Accuracy {
        self.of_whole.unwrap_or_else(|| Accuracy::of(self.groups.iter().zip(self.leave_one_out())))
    }

    /// The number of groups.
    pub fn group_count(&self) -> usize {
        self.count
    }

    /// The same, assessed by these scores of the fitted objects. Ridge has had one penalty.
    pub(crate) fn with_scores(mut self, classes: Classes<'_>, scores: &PerFit<Matrix>) -> Self {
        self.assessed = classes.assess_tables(scores, self.rule.rounding());
        let leave_one_out = self.accuracy();
        let resubstitution = Accuracy::of(self.groups.iter().zip(self.resubstitution()));
        if let Rule::Ridge { trials, chosen, .. } = &mut self.rule {
            let error_of =
                |(i, row): (usize, &[f64])| dot(row, row) - 2.0 * row[classes.groups[i]] + 1.0;
            let errors = Vec::from_iter(scores.other_units.iter_rows().enumerate().map(error_of));
            let error = dot(&errors, &classes.training.shares());
            *trials = vec![Trial { error, leave_one_out, resubstitution, ..trials[*chosen] }];
            *chosen = 0;
        }
        self
    }

    /// Whether it knows how it does on the fitted objects. See [`Method::unassessed`](crate::Method::unassessed).
    #[doc(hidden)]
    pub fn is_assessed(&self) -> bool {
        !self.assessed.leave_one_out.is_empty()
    }

    /// The transformation that it was fitted with, and applies to new distances.
    pub fn transform(&self) -> &Transform {
        &self.transform
    }

    /// The number of neighbours that vote, if that is its method.
    pub fn neighbours(&self) -> Option<usize> {
        if let Rule::Neighbours(rule) = &self.rule { Some(rule.k) } else { None }
    }

    /// For ridge on landmarks, the objects that serve as such.
    pub fn landmarks(&self) -> Option<&[usize]> {
        if let Rule::Ridge { linear, .. } = &self.rule { linear.landmarks.as_deref() } else { None }
    }

    /// The group of each fitted object.
    pub fn groups(&self) -> &[usize] {
        &self.groups
    }

    /// The group that each fitted object gets from a fit to all the other units. One whose group has no other
    /// unit never gets its own. Any calibration stays the same, as do ridge's penalty and the axes that it drops
    /// for their negative eigenvalues.
    pub fn leave_one_out(&self) -> &[usize] {
        &self.assessed.leave_one_out
    }

    /// The group that each fitted object gets from this fit. That flatters it, so never tune by it.
    pub fn resubstitution(&self) -> &[usize] {
        &self.assessed.resubstitution
    }

    /// What an [`Estimate`](crate::Estimate) of its accuracy is made from. There is none if no group has a
    /// second unit, or if the classifier was loaded.
    pub fn validation(&self) -> Option<&Validation> {
        self.assessed.validation.as_ref()
    }

    /// For ridge, the penalty that was chosen.
    pub fn chosen_trial(&self) -> Option<&Trial> {
        if let Rule::Ridge { trials, chosen, .. } = &self.rule { trials.get(*chosen) } else { None }
    }

    /// For ridge, all the penalties that were tried.
    pub fn trials(&self) -> &[Trial] {
        if let Rule::Ridge { trials, .. } = &self.rule { trials } else { &[] }
    }

    /// The groups of new objects, from their untransformed squared distances (rows) to the fitted
    /// objects (columns): those of the highest [scores](Classifier::scores), the first winning a tie.
    ///
    /// # Errors
    /// As for [`Classifier::scores`].
    pub fn predict(&self, new: &dyn Cross, cx: &Context) -> Result<Vec<usize>> {
        Ok(self.scores(new, cx)?.iter_rows().map(best).collect())
    }

    /// A score for each new object (rows) and each group (columns).
    ///
    /// | Method | Score |
    /// |---|---|
    /// | centroid | minus the squared distance to the group's centroid |
    /// | ridge | the fitted value of being in the group, where 1 is yes and 0 is no |
    /// | neighbours | the group's share of the vote, plus 10⁻⁶ if it ties for the lead and has the nearest voter |
    ///
    /// [Calibration](crate::Method::calibrated) may add a constant for each group. A score that differs from the
    /// highest only by rounding is made equal to it.
    ///
    /// # Errors
    /// If the number of columns is wrong, the source fails, or the work is beyond a budget.
    pub fn scores(&self, new: &dyn Cross, cx: &Context) -> Result<Matrix> {
        let (_, columns) = new.shape();
        let fitted = self.groups.len();
        if columns != fitted {
            return Err(invalid_data!(
                "the new objects have distances to {columns} objects, but the classifier has {fitted}"
            ));
        }
        let scores = match &self.rule {
            Rule::Centroid { shares, dispersions } => {
                centroid::scores(new, &self.transform, &self.groups, shares, dispersions, cx)?
            }
            Rule::Ridge { linear, .. } => linear.apply(new, &self.transform, cx)?,
            Rule::Neighbours(rule) => match self.ties {
                Ties::Shared => rule.scores(new, &self.groups, self.count, cx)?,
                Ties::ByPosition => rule.scores_by_position(new, &self.groups, self.count, cx)?,
            },
        };
        self.settled(scores, cx)
    }

    /// Whether it can score points by their coordinates, if the distances are those of points.
    #[doc(hidden)]
    pub fn takes_points(&self) -> bool {
        let is_linear = !matches!(self.rule, Rule::Neighbours(_)) && self.landmarks().is_none();
        is_linear && self.transform == Transform::identity()
    }

    /// Like [`Classifier::scores`], if it [takes points](Classifier::takes_points). It asks for the fitted ones only once.
    #[doc(hidden)]
    pub fn scores_of_points(
        &self,
        points: &Matrix,
        fitted: &FittedPoints<'_>,
        cx: &Context,
    ) -> Result<Matrix> {
        let make = |fitted: &Matrix| match &self.rule {
            Rule::Ridge { linear, .. } if self.takes_points() => linear.by_points(fitted, cx),
            Rule::Centroid { shares, .. } if self.takes_points() => {
                centroid::by_points(fitted, &self.groups, self.count, shares, cx)
            }
            _ => Err(invalid_data!("this classifier needs distances")),
        };
        let rule = cached(&self.by_points, fitted, self.groups.len(), make)?;
        self.settled(rule.scores(points, cx)?, cx)
    }

    /// Checks the scores of the rule, shifts them, and levels their ties.
    fn settled(&self, mut scores: Matrix, cx: &Context) -> Result<Matrix> {
        let calibration = self.assessed.calibration.as_ref();
        let rounding = self.rule.rounding();
        let height = job_height(scores.rows(), self.count, cx);
        let jobs = scores.as_mut_slice().chunks_mut(height * self.count).enumerate();
        parallel::for_each(&sharing(cx, 0.0, 0.0), jobs, |(job, part)| {
            if let Some(k) = Numbers::Doubles(part).find(|score| !score.is_finite()) {
                let error =
                    invalid_data!("it lies too far from the fitted objects to be classified");
                return Err(error.at_object(job * height + k / self.count));
            }
            if self.ties == Ties::Shared {
                for row in part.chunks_mut(self.count) {
                    shift_and_level(row, calibration, rounding);
                }
            }
            Ok(())
        })?;
        Ok(scores)
    }

    /// Whether it was fitted by a [calibrated](crate::Method::calibrated) method.
    pub fn is_calibrated(&self) -> bool {
        self.assessed.calibration.is_some()
    }

    /// Turns [scores](Classifier::scores) into the probability of each group, if it is calibrated. The group
    /// with the highest score is the likeliest.
    pub fn probabilities(&self, scores: &Matrix) -> Option<Matrix> {
        let calibration = self.assessed.calibration.as_ref()?;
        let mut probabilities = scores.clone();
        for object in 0..probabilities.rows() {
            calibration.to_probabilities(probabilities.row_mut(object));
        }
        Some(probabilities)
    }
}
