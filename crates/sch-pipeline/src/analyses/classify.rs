//! Fitting a classifier, with its open numbers tuned by leave-one-out.

use sch_base::notice::Notice;
use sch_base::number::Number;
use sch_base::text::counted;
use sch_base::way_out::Setting;
use sch_base::{Context, Result};
use sch_classify::Accuracy;
use sch_mds::Solver;

use super::confusion::Confusion;
use crate::dataset::{Dataset, Description, Groups, select};
use crate::model::{Learned, Model, Reference, Wanted};
use crate::space::{Provenance, Recipe};
use crate::spec::MethodSpec;
use crate::tuning::{
    Fitted, Goal, Lesson, Plan, Sweep, Tuned, Weighted, landmarks_of, suited_plan, tune,
    without_weightless,
};

/// How to fit a classifier. A number in the recipe or the method may be `auto` or `LOW..HIGH`.
#[derive(Clone, Debug)]
pub struct ClassifyRequest {
    /// The steps to the distances.
    pub recipe: Recipe,
    /// The classifier, if not the centroid or the one that `auto` picks.
    pub method: Option<MethodSpec>,
    /// Whether a measure, a transformation and a method that are not named are to suit the objects.
    pub auto: bool,
    /// The solver of ridge. With landmarks, ridge is the default method.
    pub solver: Solver,
    /// The weights.
    pub weights: Option<Weighted>,
    /// Whether the model is to give probabilities.
    pub is_calibrated: bool,
    /// Whether the outcome is to have a model.
    pub wants_model: bool,
}

/// What a [`ClassifyRequest`] gives.
#[derive(Debug)]
pub struct ClassifyOutcome {
    /// Where the distances came from. Its objects are those that have a label.
    pub provenance: Provenance,
    /// The transformations as they were finally used.
    pub transforms: Vec<String>,
    /// The method as it was finally used.
    pub method: MethodSpec,
    /// The result of leave-one-out.
    pub leave_one_out: Confusion,
    /// The accuracy on the fitted objects themselves.
    pub resubstitution: Accuracy,
    /// The objects of the test, and its result.
    pub test: Option<(Description, Confusion)>,
    /// One for each number that was tuned.
    pub sweeps: Vec<Sweep>,
    /// The model, if it was asked for or there was a test.
    pub model: Option<Model>,
}

impl ClassifyRequest {
    /// Checks the specs as far as is possible without data.
    ///
    /// # Errors
    /// If a transformation does not exist at an end of a range.
    pub fn check(&self) -> Result<()> {
        self.plan().check(landmarks_of(self.solver)?)
    }

    fn plan(&self) -> Plan {
        let usual = if let Solver::Landmark(_) = self.solver {
            MethodSpec::Ridge(Number::Auto)
        } else {
            MethodSpec::Centroid
        };
        Plan { recipe: self.recipe.clone(), method: self.method.unwrap_or(usual) }
    }

    /// Fits the objects that have a label, and classifies those of the test.
    ///
    /// # Errors
    /// If there are fewer than two groups, a spec does not apply, a model is needed of a recipe that
    /// cannot extend to new objects, or the work is beyond a budget.
    pub fn run(
        &self,
        dataset: Dataset,
        test: Option<Dataset>,
        cx: &Context,
    ) -> Result<ClassifyOutcome> {
        let dataset = without_weightless(dataset, self.weights.as_ref(), cx)?;
        let dataset = self.recipe.steps.deep_enough(dataset, None, cx)?;
        let (groups, mut dataset) = Groups::take_from(dataset, cx)?;
        let wanted = if self.wants_model || test.is_some() { Wanted::Required } else { Wanted::No };
        let (reference, cx) = Reference::if_wanted(wanted, &dataset, &self.recipe, cx)?;
        let (goal, landmarks) = (Goal::Groups(&groups.members), landmarks_of(self.solver)?);
        let lesson = Lesson {
            goal,
            weights: self.weights.as_ref(),
            landmarks,
            is_calibrated: self.is_calibrated,
        };
        let plan = match self.auto {
            true => {
                let keeps_default = matches!(self.weights, Some(Weighted::Whole(_)));
                let method = self.method.or(keeps_default.then(|| self.plan().method));
                suited_plan(self.recipe.clone(), method, &mut dataset, lesson, &cx)?
            }
            false => self.plan(),
        };
        let Tuned { best, sweeps, notices } = tune(plan, dataset, lesson, &cx)?;
        let Fitted::Classifier(classifier, left_out) = &best.fitted else {
            unreachable!("groups give a classifier")
        };
        let (space, names) = (&best.stage.space, &groups.names);
        let mut provenance = space.provenance(&best.transform);
        provenance.notices.extend(lone_members(&groups).into_iter().chain(notices));
        let learned = || Learned::Classifier(classifier.clone(), names.clone());
        let model = reference.map(|own| Model::new(own?, space, learned())).transpose()?;

        let mut tested = None;
        if let Some((test, model)) = test.zip(model.as_ref()) {
            let prediction = model.predict(test, &cx)?;
            let truths =
                prediction.description.labels.as_ref().map_or(&[][..], |labels| &labels.values);
            let confusion = Confusion::new(names, truths, prediction.classes.unwrap_or_default());
            let fresh: Vec<Notice> = prediction
                .notices
                .into_iter()
                .filter(|own| !provenance.notices.contains(own))
                .collect();
            provenance.notices.extend(fresh.into_iter().chain(unseen_labels(&confusion)));
            tested = Some((prediction.description, confusion));
        }
        Ok(ClassifyOutcome {
            provenance,
            transforms: best.score.plan.transform_specs(),
            method: best.score.plan.method,
            leave_one_out: Confusion::new(
                names,
                &select(names, &groups.members),
                select(names, left_out),
            ),
            resubstitution: Accuracy::of(groups.members.iter().zip(classifier.resubstitution())),
            test: tested,
            sweeps,
            model,
        })
    }
}

fn lone_members(groups: &Groups) -> Option<Notice> {
    let lone: Vec<&String> = groups
        .names
        .iter()
        .zip(groups.sizes())
        .filter(|(_, size)| *size == 1)
        .map(|(name, _)| name)
        .collect();
    let (first, classes) = (lone.first()?, counted(lone.len(), "class has", "classes have"));
    if lone.len() == groups.names.len() {
        let cause =
            "each class has only one member, so leave-one-out can neither score nor tune anything";
        return Some(
            Notice::warning(cause)
                .or(Setting::Labels.after("if the labels are ids, give others with")),
        );
    }
    Some(Notice::warning(format!(
        "{classes} only one member, starting with {first:?}; leave-one-out cannot score such an object, and counts it as wrong"
    )))
}

fn unseen_labels(test: &Confusion) -> Option<Notice> {
    let unseen = &test.names[test.classes..];
    let (first, labels) = (
        unseen.first()?,
        counted(unseen.len(), "label of the test was", "labels of the test were"),
    );
    Some(Notice::warning(format!(
        "{labels} never seen in training, starting with {first:?}; those objects count as wrong"
    )))
}
