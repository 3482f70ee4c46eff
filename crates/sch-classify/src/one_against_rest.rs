//! Classifying by ridge regression on a column of 0 and 1 for each group.

use sch_base::resources::budget::reserve;
use sch_base::{Context, Matrix, Pairwise, Result};

use crate::accuracy::Accuracy;
use crate::fit::{Fit, Observer, Rule, Trial};
use crate::groups::best;
use crate::ridge::{Assessment, Ridge, Solution};

pub(crate) fn fit(
    source: &dyn Pairwise,
    groups: &[usize],
    count: usize,
    ridge: Ridge<'_>,
    observe: &Observer<'_>,
    cx: &Context,
) -> Result<Fit> {
    let total = groups.len();
    let what = format_args!("ridge on {total} objects in {count} groups");
    reserve(
        cx,
        4.0 * total as f64 * count as f64,
        what,
        "take the centroid or the nearest neighbours",
    )?;
    let targets = Matrix::from_fn(total, count, |i, group| f64::from(groups[i] == group));
    let is_right = |i: usize, scores: &[f64]| f64::from(best(scores) == groups[i]);
    let Solution { rule, assessments, chosen, fitted } =
        ridge.solve(source, &targets, &is_right, cx)?;
    fitted[1].iter_rows().enumerate().for_each(|(i, scores)| observe(i, scores));
    let trial = |Assessment { penalty, error, figures }| {
        let [resubstitution, leave_one_out] =
            figures.map(|right| Accuracy { correct: right as usize, total });
        Trial { penalty, error, leave_one_out, resubstitution }
    };
    let [resubstitution, leave_one_out] =
        fitted.map(|scores| scores.iter_rows().map(best).collect());
    let trials = assessments.into_iter().map(trial).collect();
    Ok(Fit { rule: Rule::Ridge { linear: rule, trials, chosen }, resubstitution, leave_one_out })
}
