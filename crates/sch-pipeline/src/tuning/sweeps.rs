//! Running the search, and reporting what each slot's values scored.

use sch_base::notice::Notice;
use sch_base::number::Number;
use sch_base::suggestions::Cause;
use sch_base::text::counted;
use sch_base::{Context, Result};
use sch_classify::{RegressionTrial, Trial, Validation};

use super::candidates::{Candidate, Candidates, Score};
use super::plan::Plan;
use super::search::{Choice, Scored, line, search};
use super::supervision::{Fitted, Supervision};
use crate::dataset::Dataset;
use crate::spec::MethodSpec;

/// The values that one number took, with the others at their chosen values.
#[derive(Clone, Debug)]
pub struct Sweep {
    /// Such as `"sigma of gak"`.
    pub title: String,
    /// In increasing order of value.
    pub points: Vec<SweepPoint>,
    /// The value that was chosen.
    pub chosen: f64,
}

/// One value of a [`Sweep`].
#[derive(Clone, Debug)]
pub struct SweepPoint {
    /// The value.
    pub value: f64,
    /// The spec that has it.
    pub spec: String,
    /// By leave-one-out, the number of objects that are classified rightly, or the root of a regression's
    /// mean squared error.
    pub leave_one_out: f64,
    /// The same on the fitted objects themselves.
    pub resubstitution: f64,
}

pub(crate) struct Tuned {
    pub best: Candidate,
    pub sweeps: Vec<Sweep>,
    pub notices: Vec<Notice>,
    /// Those of every choice that was tried.
    pub validations: Vec<Validation>,
}

/// Fits the plan with the best values in its slots.
pub(crate) fn tune(
    plan: Plan,
    dataset: Dataset,
    supervision: Supervision<'_>,
    cx: &Context,
) -> Result<Tuned> {
    let mut candidates = Candidates::new(plan, dataset, supervision, cx)?;
    let sizes: Vec<usize> = candidates.grids.iter().map(|grid| grid.values.len()).collect();
    let mut validations = Vec::new();
    // Keeping the best so far saves fitting it again, but must not keep the distances of another measure.
    let may_keep = !candidates.tunes_measure();
    let mut best_so_far: Option<(Choice, Candidate)> = None;
    let (choice, tried) = search(&sizes, |choice| {
        let candidate = candidates.fit(choice)?;
        validations.extend(candidate.fitted.validation().cloned());
        let score = candidate.score.clone();
        if may_keep && best_so_far.as_ref().is_none_or(|(_, best)| score.loss() < best.score.loss())
        {
            best_so_far = Some((choice.clone(), candidate));
        }
        Ok(score)
    })?;
    let best = match best_so_far.filter(|(kept, _)| *kept == choice) {
        Some((_, candidate)) => candidate,
        None => candidates.fit(&choice)?,
    };
    if tried.is_empty() {
        validations.extend(best.fitted.validation().cloned());
    }

    let mut sweeps = Vec::new();
    let mut notices = Vec::new();
    for (k, grid) in candidates.grids.iter().enumerate() {
        let outcomes: Vec<&Result<Score>> =
            line(&choice, k, sizes[k]).map(|other| &tried[&other]).collect();
        let point = |score: &Score| SweepPoint {
            value: score.values[k],
            spec: score.plan.spec(grid.slot.place),
            leave_one_out: score.leave_one_out,
            resubstitution: score.resubstitution,
        };
        let title = format!("{} of {}", grid.slot.key, grid.slot.owner);
        let points = outcomes.iter().copied().flatten().map(point).collect();
        notices.extend(note_on_failures(&title, &outcomes));
        sweeps.push(Sweep { title, points, chosen: best.score.values[k] });
    }
    if !candidates.uses_labels() {
        sweeps.extend(sweep_of_penalties(&best.fitted));
    }
    Ok(Tuned { best, sweeps, notices, validations })
}

/// Says how many values of a sweep could not be tried, and why the first could not.
fn note_on_failures(title: &str, outcomes: &[&Result<Score>]) -> Option<Notice> {
    let mut errors = Vec::from_iter(outcomes.iter().filter_map(|outcome| outcome.as_ref().err()));
    // A wide range is expected to reach values at which the kernel is saturated.
    errors.retain(|error| error.typed_cause() != Some(Cause::Saturated));
    let first = errors.first()?;
    let failed = counted(errors.len(), "value", "values");
    Some(Notice::of_error(&format!("{failed} of the {title} could not be tried"), first))
}

/// Ridge tries its penalties itself. They make a sweep if there were several.
fn sweep_of_penalties(fitted: &Fitted) -> Option<Sweep> {
    let chosen = fitted.penalty()?;
    let points: Vec<SweepPoint> = match fitted {
        Fitted::Classifier(classifier) => {
            classifier.trials().iter().map(SweepPoint::of_classes).collect()
        }
        Fitted::Regressor(regressor) => {
            regressor.trials().iter().map(SweepPoint::of_numbers).collect()
        }
    };
    (points.len() > 1).then(|| Sweep { title: "penalty of ridge".to_owned(), points, chosen })
}

impl SweepPoint {
    fn of_classes(trial: &Trial) -> Self {
        let left_out = trial.leave_one_out().correct() as f64;
        Self::of_penalty(trial.penalty(), left_out, trial.resubstitution().correct() as f64)
    }

    fn of_numbers(trial: &RegressionTrial) -> Self {
        Self::of_penalty(trial.penalty(), trial.leave_one_out(), trial.resubstitution())
    }

    fn of_penalty(value: f64, leave_one_out: f64, resubstitution: f64) -> Self {
        let spec = MethodSpec::Ridge(Number::Fixed(value)).to_string();
        Self { value, spec, leave_one_out, resubstitution }
    }
}
