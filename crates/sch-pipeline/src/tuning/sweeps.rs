//! Running the search, and reporting what each slot's values scored.

use sch_base::notice::Notice;
use sch_base::number::Number;
use sch_base::suggestions::Cause;
use sch_base::text::counted;
use sch_base::{Context, Result};
use sch_classify::{RegressionTrial, Trial, Validation};

use super::candidates::{Candidate, Candidates};
use super::descent::{Descended, Descent};
use super::fitter::{Attempt, Score};
use super::plan::{Plan, Slot};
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
    /// The number of folds, if they have taken the place of leave-one-out.
    pub folds: Option<usize>,
}

/// Fits the plan with the best values in its slots.
pub(crate) fn tune(
    plan: Plan,
    dataset: Dataset,
    supervision: Supervision<'_>,
    cx: &Context,
) -> Result<Tuned> {
    let mut candidates = Candidates::new(plan, dataset, supervision, cx)?;
    match Descent::suited_to(&mut candidates)? {
        Some(descent) => by_descent(descent),
        None => by_lines(candidates),
    }
}

/// Tries whole grids.
fn by_lines(mut candidates: Candidates<'_>) -> Result<Tuned> {
    let sizes: Vec<usize> = candidates.grids.iter().map(|grid| grid.values.len()).collect();
    let mut validations = Vec::new();
    // Keeping the best so far saves fitting it again, but must not keep the distances of another measure.
    let may_keep = !candidates.tunes_measure();
    let mut best_so_far: Option<(Choice, Candidate)> = None;
    let (choice, tried) = search(&sizes, |choices| {
        let attempts = Vec::from_iter(choices.iter().map(Attempt::of));
        candidates.fit_each(&attempts, |attempt, candidate| {
            validations.extend(candidate.fitted.validation().cloned());
            let score = candidate.score.clone();
            let is_best =
                best_so_far.as_ref().is_none_or(|(_, best)| score.loss() < best.score.loss());
            if may_keep && is_best {
                best_so_far = Some((attempt.choice.clone(), candidate));
            }
            score
        })
    })?;
    let best = match best_so_far.filter(|(kept, _)| *kept == choice) {
        Some((_, candidate)) => candidate,
        None => candidates.fit(&Attempt::of(&choice))?,
    };
    if tried.is_empty() {
        validations.extend(best.fitted.validation().cloned());
    }

    let mut tuned =
        Tuned { best, sweeps: Vec::new(), notices: Vec::new(), validations, folds: None };
    for (k, grid) in candidates.grids.iter().enumerate() {
        let outcomes = Vec::from_iter(line(&choice, k, sizes[k]).map(|other| &tried[&other]));
        tuned.add_sweep(k, grid.slot, &outcomes);
    }
    if !candidates.uses_labels() {
        tuned.sweeps.extend(sweep_of_penalties(&tuned.best.fitted));
    }
    Ok(tuned)
}

/// Tries only those bandwidths and penalties that promise something.
fn by_descent(descent: Descent<'_, '_>) -> Result<Tuned> {
    let Descended { best, slot, bandwidths, penalties, validations } = descent.run()?;
    let mut tuned =
        Tuned { best, sweeps: Vec::new(), notices: Vec::new(), validations, folds: None };
    tuned.add_sweep(0, slot, &Vec::from_iter(&bandwidths));
    let point = |(penalty, score): &(f64, Score)| {
        SweepPoint::of_penalty(*penalty, score.leave_one_out, score.resubstitution)
    };
    let probed = Sweep::of_penalties(penalties.iter().map(point).collect(), &tuned.best.fitted);
    tuned.sweeps.extend(probed.or_else(|| sweep_of_penalties(&tuned.best.fitted)));
    Ok(tuned)
}

impl Tuned {
    /// Reports the `outcomes` of the values that the slot at this position took.
    fn add_sweep(&mut self, position: usize, slot: Slot, outcomes: &[&Result<Score>]) {
        let point = |score: &Score| SweepPoint {
            value: score.values[position],
            spec: score.plan.spec(slot.place),
            leave_one_out: score.leave_one_out,
            resubstitution: score.resubstitution,
        };
        let title = format!("{} of {}", slot.key, slot.owner);
        let points = outcomes.iter().copied().flatten().map(point).collect();
        self.notices.extend(note_on_failures(&title, outcomes));
        self.sweeps.push(Sweep { title, points, chosen: self.best.score.values[position] });
    }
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

/// The penalties that ridge has tried by itself.
fn sweep_of_penalties(fitted: &Fitted) -> Option<Sweep> {
    let points: Vec<SweepPoint> = match fitted {
        Fitted::Classifier(classifier) => {
            classifier.trials().iter().map(SweepPoint::of_classes).collect()
        }
        Fitted::Regressor(regressor) => {
            regressor.trials().iter().map(SweepPoint::of_numbers).collect()
        }
    };
    Sweep::of_penalties(points, fitted)
}

impl Sweep {
    /// They make a sweep if there were several.
    fn of_penalties(points: Vec<SweepPoint>, fitted: &Fitted) -> Option<Self> {
        let chosen = fitted.penalty()?;
        (points.len() > 1).then(|| Self { title: "penalty of ridge".to_owned(), points, chosen })
    }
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
