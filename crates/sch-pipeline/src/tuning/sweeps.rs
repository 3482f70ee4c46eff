//! Running the search, and reporting what each slot's values scored.

use sch_base::notice::Notice;
use sch_base::number::Number;
use sch_base::text::counted;
use sch_base::way_out::Cause;
use sch_base::{Context, Result};
use sch_classify::{RegressionTrial, Trial, Validation};

use super::candidates::{Candidate, Candidates, Score};
use super::lesson::{Fitted, Lesson};
use super::plan::Plan;
use super::search::{Choice, Scored, line, search};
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
    lesson: Lesson<'_>,
    cx: &Context,
) -> Result<Tuned> {
    let mut candidates = Candidates::new(plan, dataset, lesson, cx)?;
    let sizes: Vec<usize> = candidates.axes.iter().map(|axis| axis.values.len()).collect();
    let mut validations = Vec::new();
    // Keeping the leader saves fitting it again, but must not keep the distances of another measure.
    let may_keep = !candidates.tunes_measure();
    let mut leader: Option<(Choice, Candidate)> = None;
    let (choice, tried) = search(&sizes, |choice| {
        let candidate = candidates.fit(choice)?;
        validations.extend(candidate.fitted.validation().cloned());
        let score = candidate.score.clone();
        if may_keep && leader.as_ref().is_none_or(|(_, best)| score.loss() < best.score.loss()) {
            leader = Some((choice.clone(), candidate));
        }
        Ok(score)
    })?;
    let best = match leader.filter(|(leading, _)| *leading == choice) {
        Some((_, candidate)) => candidate,
        None => candidates.fit(&choice)?,
    };
    if tried.is_empty() {
        validations.extend(best.fitted.validation().cloned());
    }

    let mut sweeps = Vec::new();
    let mut notices = Vec::new();
    for (k, axis) in candidates.axes.iter().enumerate() {
        let outcomes: Vec<&Result<Score>> =
            line(&choice, k, sizes[k]).map(|other| &tried[&other]).collect();
        let point = |score: &Score| SweepPoint {
            value: score.values[k],
            spec: score.plan.spec(axis.slot.place),
            leave_one_out: score.leave_one_out,
            resubstitution: score.resubstitution,
        };
        let (title, points): (_, Vec<_>) = (
            format!("{} of {}", axis.slot.key, axis.slot.owner),
            outcomes.iter().copied().flatten().map(point).collect(),
        );
        let mut errors =
            Vec::from_iter(outcomes.iter().filter_map(|outcome| outcome.as_ref().err()));
        // A wide range is expected to reach values at which the kernel is saturated.
        errors.retain(|error| error.typed_cause() != Some(Cause::Saturated));
        if let Some(error) = errors.first() {
            let failed = counted(errors.len(), "value", "values");
            notices.push(Notice::of_error(
                &format!("{failed} of the {title} could not be tried"),
                error,
            ));
        }
        sweeps.push(Sweep { title, points, chosen: best.score.values[k] });
    }
    sweeps.extend(penalties(&best.fitted).filter(|_| !candidates.uses_labels()));
    Ok(Tuned { best, sweeps, notices, validations })
}

fn penalties(fitted: &Fitted) -> Option<Sweep> {
    let point = |value: f64, leave_one_out: f64, resubstitution: f64| SweepPoint {
        value,
        spec: MethodSpec::Ridge(Number::Fixed(value)).to_string(),
        leave_one_out,
        resubstitution,
    };
    let (points, chosen): (Vec<SweepPoint>, f64) = match fitted {
        Fitted::Classifier(own) => {
            let of = |trial: &Trial| {
                point(
                    trial.penalty(),
                    trial.leave_one_out().correct() as f64,
                    trial.resubstitution().correct() as f64,
                )
            };
            (own.trials().iter().map(of).collect(), own.chosen_trial()?.penalty())
        }
        Fitted::Regressor(own) => {
            let of = |trial: &RegressionTrial| {
                point(trial.penalty(), trial.leave_one_out(), trial.resubstitution())
            };
            (own.trials().iter().map(of).collect(), own.chosen_trial()?.penalty())
        }
    };
    (points.len() > 1).then(|| Sweep { title: "penalty of ridge".to_owned(), points, chosen })
}
