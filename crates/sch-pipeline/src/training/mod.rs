//! Fitting a classifier, and tuning its specs by leave-one-out.

mod candidates;
mod method;
mod ranges;
mod refit;
mod search;
mod slots;

use std::collections::HashMap;

use candidates::{Axis, Candidate, Candidates, Score};
use sch_base::text::{Exact, counted};
use sch_classify::{Accuracy, Classifier};
use sch_core::{Context, Result};
use search::{Choice, line, search};
use slots::Slot;

use crate::{
    Analysis, Dataset, Description, Groups, Measure, Model, Recipe, Reference, parse_transform,
};

/// How to fit a classifier. A number in the measure, a transformation or the method may be `auto` or
/// `LOW..HIGH`.
#[derive(Clone, Debug)]
pub struct Training {
    /// The steps before the transformations.
    pub recipe: Recipe,
    /// The specs of the transformations.
    pub transforms: Vec<String>,
    /// `centroid`, `ridge[:P]` or `knn[:K]`.
    pub method: String,
    /// The column of weights.
    pub weights: Option<String>,
    /// Whether the result is to be applied to new objects.
    pub wants_model: bool,
}

/// A fitted classifier, and how it came about.
#[derive(Debug)]
pub struct Trained {
    /// The objects that have a label.
    pub description: Description,
    /// Their groups.
    pub groups: Groups,
    /// The classifier.
    pub classifier: Classifier,
    /// Each object's group by leave-one-out, with a measure that uses the labels refitted too.
    pub leave_one_out: Vec<usize>,
    /// The measure as it was finally used.
    pub measure: Option<String>,
    /// The same of the transformations.
    pub transforms: Vec<String>,
    /// The same of the method.
    pub method: String,
    /// The steps to the distances, in words.
    pub steps: String,
    /// Whether the distances are Euclidean by construction.
    pub guaranteed: bool,
    /// One for each number that was tuned.
    pub sweeps: Vec<Sweep>,
    /// What the user should know.
    pub warnings: Vec<String>,
    /// The model, if it was asked for.
    pub model: Option<Model>,
}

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
    /// The accuracy by leave-one-out.
    pub leave_one_out: Accuracy,
    /// The accuracy on the fitted objects themselves.
    pub resubstitution: Accuracy,
}

impl Training {
    /// Checks the specs as far as is possible without data.
    ///
    /// # Errors
    /// If one is wrong.
    pub fn check(&self, cx: &Context) -> Result<()> {
        let (specs, slots) = self.slots()?;
        for end in [|(low, _)| low, |(_, high)| high] {
            let filled = |(position, spec): (usize, &String)| {
                let own = slots.iter().filter(|slot| slot.spec == position);
                slots::fill(spec, own.map(|slot| (slot, slot.range.map_or(1.0, end))))
            };
            let specs: Vec<String> = specs.iter().enumerate().map(filled).collect();
            parse_transform(&specs[1..specs.len() - 1], cx)?;
            let _ = method::parse(&specs[specs.len() - 1])?;
        }
        Ok(())
    }

    /// Fits the objects that have a label.
    ///
    /// # Errors
    /// If there are fewer than two groups, a spec is wrong or does not apply, a model is wanted of a
    /// recipe that cannot extend to new objects, or the work is beyond a budget.
    pub fn fit(&self, dataset: Dataset, cx: &Context) -> Result<Trained> {
        let (groups, dataset) = Groups::take_from(dataset, cx)?;
        let reference =
            self.wants_model.then(|| Reference::new(&dataset, &self.recipe)).transpose()?;
        let mut candidates = Candidates::new(self, dataset, &groups.members, cx)?;
        let sizes: Vec<usize> = candidates.axes.iter().map(|axis| axis.values.len()).collect();
        let (best, tried) =
            search(&sizes, |choice| candidates.fit(choice).map(|candidate| candidate.score))?;
        let Candidate { stage, transform, classifier, leave_one_out, score } =
            candidates.fit(&best)?;

        let (space, mut specs) = (&stage.space, score.specs.clone());
        let mut warnings =
            [groups.warnings.clone(), space.warnings(), lone_members(&groups)].concat();
        let mut sweeps: Vec<Sweep> = (0..sizes.len())
            .map(|slot| sweep(&candidates.axes[slot], slot, &best, &tried, &mut warnings))
            .collect();
        let mut method = specs.pop().unwrap_or_default();
        if let Some(chosen) = classifier.chosen_trial() {
            method = format!("ridge:{}", Exact(chosen.penalty()));
            sweeps.extend(penalties(&classifier).filter(|_| !self.uses_labels()));
        }
        let analysis = || Analysis::Classifier(classifier.clone(), groups.names.clone());
        Ok(Trained {
            description: space.description().clone(),
            model: reference.map(|reference| Model::new(reference, space, analysis())),
            measure: space.measure().map(Measure::spec),
            transforms: specs.split_off(1),
            steps: space.steps_then(&transform),
            guaranteed: space.guarantee().is_euclidean() && transform.keeps_euclidean(),
            groups,
            classifier,
            leave_one_out,
            method,
            sweeps,
            warnings,
        })
    }

    /// The specs of the measure, of each transformation and of the method, and their slots.
    fn slots(&self) -> Result<(Vec<String>, Vec<Slot>)> {
        let measure = self.recipe.measure.as_ref().map(Measure::to_string).unwrap_or_default();
        let mut found = slots::of_parameters(0, &measure, "")?;
        for (position, spec) in (1..).zip(&self.transforms) {
            found.extend(slots::of_transformation(position, spec)?);
        }
        found.extend(method::slots(self.transforms.len() + 1, &self.method)?);
        Ok((
            [&[measure], self.transforms.as_slice(), std::slice::from_ref(&self.method)].concat(),
            found,
        ))
    }

    fn uses_labels(&self) -> bool {
        self.recipe.measure == Some(Measure::MahalanobisWithin)
    }
}

fn sweep(
    axis: &Axis,
    slot: usize,
    best: &Choice,
    tried: &HashMap<Choice, Result<Score>>,
    warnings: &mut Vec<String>,
) -> Sweep {
    let outcomes: Vec<&Result<Score>> =
        line(best, slot, axis.values.len()).map(|choice| &tried[&choice]).collect();
    let point = |score: &Score| SweepPoint {
        value: score.values[slot],
        spec: score.specs[axis.slot.spec].clone(),
        leave_one_out: score.leave_one_out,
        resubstitution: score.resubstitution,
    };
    let points: Vec<SweepPoint> = outcomes.iter().copied().flatten().map(point).collect();
    let title = axis.slot.title();
    if let Some(error) = outcomes.iter().find_map(|outcome| outcome.as_ref().err()) {
        warnings.push(format!(
            "{} of the {title} could not be tried: {error}",
            counted(outcomes.len() - points.len(), "value", "values")
        ));
    }
    Sweep {
        title,
        points,
        chosen: outcomes[best[slot]].as_ref().map_or(f64::NAN, |score| score.values[slot]),
    }
}

fn penalties(classifier: &Classifier) -> Option<Sweep> {
    let points = classifier.trials().iter().map(|trial| SweepPoint {
        value: trial.penalty(),
        spec: format!("ridge:{}", Exact(trial.penalty())),
        leave_one_out: trial.leave_one_out(),
        resubstitution: trial.resubstitution(),
    });
    let sweep = Sweep {
        title: "penalty of ridge".to_owned(),
        points: points.collect(),
        chosen: classifier.chosen_trial()?.penalty(),
    };
    (sweep.points.len() > 1).then_some(sweep)
}

fn lone_members(groups: &Groups) -> Vec<String> {
    let lone: Vec<&String> = groups
        .names
        .iter()
        .zip(groups.sizes())
        .filter(|(_, size)| *size == 1)
        .map(|(name, _)| name)
        .collect();
    let warn = |first: &&String| {
        format!(
            "{} only one member, which leave-one-out counts as wrong, starting with {first:?}",
            counted(lone.len(), "class has", "classes have")
        )
    };
    Vec::from_iter(lone.first().map(warn))
}
