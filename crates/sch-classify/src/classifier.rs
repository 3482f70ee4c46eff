//! The result of a fit.

use sch_base::{Context, Cross, Matrix, Result, invalid_data};
use sch_bernstein::Transform;

use crate::calibration::soft_max;
use crate::centroid;
use crate::fit::{Fit, Rule, Trial};
use crate::groups::best;

/// A fitted rule, and how it does on the objects that it was fitted on.
#[derive(Clone, Debug)]
pub struct Classifier {
    pub(crate) transform: Transform,
    pub(crate) groups: Vec<usize>,
    /// The number of groups.
    pub(crate) count: usize,
    pub(crate) fit: Fit,
    /// What the scores are multiplied by, before their softmax gives the probabilities.
    pub(crate) sharpness: Option<f64>,
}

impl Classifier {
    /// The transformation that it was fitted with, and applies to new distances.
    pub fn transform(&self) -> &Transform {
        &self.transform
    }

    /// The number of neighbours that vote, if that is its method.
    pub fn neighbours(&self) -> Option<usize> {
        if let Rule::Neighbours(panel) = &self.fit.rule { Some(panel.seats) } else { None }
    }

    /// For ridge on landmarks, the objects that serve as such.
    pub fn landmarks(&self) -> Option<&[usize]> {
        if let Rule::Ridge { linear, .. } = &self.fit.rule {
            linear.landmarks.as_deref()
        } else {
            None
        }
    }

    /// The group of each fitted object.
    pub fn groups(&self) -> &[usize] {
        &self.groups
    }

    /// The group that each fitted object gets from a fit to all the others. One that is alone in its
    /// group never gets its own. For ridge the penalty stays the same, as do the axes that are dropped
    /// for their negative eigenvalues.
    pub fn leave_one_out(&self) -> &[usize] {
        &self.fit.leave_one_out
    }

    /// The group that each fitted object gets from this fit. That flatters it, so never tune by it.
    pub fn resubstitution(&self) -> &[usize] {
        &self.fit.resubstitution
    }

    /// For ridge, the penalty that was chosen.
    pub fn chosen_trial(&self) -> Option<&Trial> {
        if let Rule::Ridge { trials, chosen, .. } = &self.fit.rule {
            trials.get(*chosen)
        } else {
            None
        }
    }

    /// For ridge, all the penalties that were tried.
    pub fn trials(&self) -> &[Trial] {
        if let Rule::Ridge { trials, .. } = &self.fit.rule { trials } else { &[] }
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
    /// | neighbours | the votes, plus `1/(1 + r)` if the group's nearest voter has the rank `r` from 1 |
    ///
    /// # Errors
    /// If the number of columns is wrong, the source fails, or the work is beyond a budget.
    pub fn scores(&self, new: &dyn Cross, cx: &Context) -> Result<Matrix> {
        let (columns, fitted) = (new.shape().1, self.groups.len());
        if columns != fitted {
            return Err(invalid_data!(
                "the new objects have distances to {columns} objects, but the classifier has {fitted}"
            ));
        }
        let transformed = &self.transform.of(new);
        let scores = match &self.fit.rule {
            Rule::Centroid { shares, dispersions } => {
                let mut scores =
                    centroid::mean_distances(transformed, &self.groups, shares, self.count, cx)?;
                let all = scores.as_mut_slice().iter_mut().zip(dispersions.iter().cycle());
                all.for_each(|(score, dispersion)| *score = dispersion - *score);
                scores
            }
            Rule::Ridge { linear, .. } => linear.apply(transformed, cx)?,
            Rule::Neighbours(panel) => {
                panel.reduce(new, self.count, cx, &|_, nearest, scores| {
                    panel.vote(&panel.voters(nearest, None), &self.groups, scores);
                })?
            }
        };
        match scores.as_slice().iter().position(|score| !score.is_finite()) {
            Some(k) => {
                Err(invalid_data!("it lies too far from the fitted objects to be classified")
                    .at_object(k / self.count))
            }
            None => Ok(scores),
        }
    }

    /// Whether it was fitted by a [calibrated](crate::Method::calibrated) method.
    pub fn is_calibrated(&self) -> bool {
        self.sharpness.is_some()
    }

    /// Turns [scores](Classifier::scores) into the probability of each group, if it is calibrated. The group
    /// with the highest score is the likeliest.
    pub fn probabilities(&self, scores: &Matrix) -> Option<Matrix> {
        let (sharpness, mut scores) = (self.sharpness?, scores.clone());
        (0..scores.rows()).for_each(|i| soft_max(scores.row_mut(i), sharpness));
        Some(scores)
    }
}
