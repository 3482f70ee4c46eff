//! The result of a fit.

use sch_base::tiles::evaluate::reduce_rows;
use sch_base::vectors::add_scaled;
use sch_base::{Context, Cross, Matrix, Result, invalid_data};
use sch_bernstein::Transform;
use sch_core::internal::linalg::row_products;

use crate::fit::{Fit, Rule, Trial};
use crate::groups::best;
use crate::{centroid, neighbours};

/// A fitted rule, and how it does on the objects that it was fitted on.
#[derive(Clone, Debug)]
pub struct Classifier {
    pub(crate) transform: Transform,
    pub(crate) groups: Vec<usize>,
    /// The number of groups.
    pub(crate) count: usize,
    pub(crate) fit: Fit,
}

impl Classifier {
    /// The transformation that it was fitted with, and applies to new distances.
    pub fn transform(&self) -> &Transform {
        &self.transform
    }

    /// The number of neighbours that vote, if that is its method.
    pub fn neighbours(&self) -> Option<usize> {
        if let Rule::Neighbours(count) = self.fit.rule { Some(count) } else { None }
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
        let ((rows, columns), fitted) = (new.shape(), self.groups.len());
        if columns != fitted {
            return Err(invalid_data!(
                "the new objects have distances to {columns} objects, but the classifier has {fitted}"
            ));
        }
        let (rows, transformed) = (Vec::from_iter(0..rows), &self.transform.of(new));
        let (mut scores, sign, offsets) = match &self.fit.rule {
            Rule::Centroid { shares, dispersions } => (
                centroid::mean_distances(transformed, &self.groups, shares, self.count, cx)?,
                -1.0,
                dispersions,
            ),
            Rule::Ridge { loadings, offsets, .. } => {
                (row_products(transformed, &rows, loadings, cx)?, 1.0, offsets)
            }
            Rule::Neighbours(voters) => {
                return reduce_rows(new, &rows, self.count, cx, |_, strip, scores| {
                    for (distances, scores) in strip.iter_rows().zip(scores.chunks_mut(self.count))
                    {
                        neighbours::vote(
                            &neighbours::nearest(distances, *voters),
                            &self.groups,
                            scores,
                        );
                    }
                    Ok(())
                });
            }
        };
        for i in rows {
            let row = scores.row_mut(i);
            row.iter_mut().for_each(|score| *score *= sign);
            add_scaled(row, 1.0, offsets);
            if row.iter().any(|score| !score.is_finite()) {
                return Err(invalid_data!(
                    "it lies too far from the fitted objects to be classified"
                )
                .at_object(i));
            }
        }
        Ok(scores)
    }
}
