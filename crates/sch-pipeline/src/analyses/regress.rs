//! Fitting a regression, with its open numbers tuned by leave-one-out.

use sch_base::notice::Notice;
use sch_base::number::Number;
use sch_base::way_out::Setting;
use sch_base::{Context, Result, invalid_parameter};
use sch_classify::Errors;
use sch_mds::Solver;

use crate::dataset::{Dataset, Description};
use crate::model::{Learned, Model, Reference, Wanted};
use crate::space::{Provenance, Recipe};
use crate::spec::MethodSpec;
use crate::tuning::{
    Fitted, Goal, Lesson, Plan, Sweep, Tuned, Weighted, landmarks_of, suited_plan, tune,
    without_weightless,
};

/// How to fit a regression. A number in the recipe or the method may be `auto` or `LOW..HIGH`.
#[derive(Clone, Debug)]
pub struct RegressRequest {
    /// The steps to the distances.
    pub recipe: Recipe,
    /// The column to predict, unless the file declares its targets.
    pub target: Option<String>,
    /// The method, if not ridge or the one that `auto` picks.
    pub method: Option<MethodSpec>,
    /// Whether a measure, a transformation and a method that are not named are to suit the objects.
    pub auto: bool,
    /// The solver of ridge.
    pub solver: Solver,
    /// The weights.
    pub weights: Option<Weighted>,
    /// Whether the outcome is to have a model.
    pub wants_model: bool,
}

/// Predictions beside the true values.
#[derive(Debug)]
pub struct Predicted {
    /// Each object's true value, which is NaN if it has none.
    pub truths: Vec<f64>,
    /// Each object's prediction.
    pub predictions: Vec<f64>,
}

impl Predicted {
    /// The true and the predicted value of each object that has both.
    pub fn pairs(&self) -> impl Iterator<Item = (f64, f64)> + Clone {
        self.truths
            .iter()
            .copied()
            .zip(self.predictions.iter().copied())
            .filter(|(truth, _)| !truth.is_nan())
    }

    /// How far apart they are.
    pub fn errors(&self) -> Errors {
        Errors::of(self.pairs())
    }
}

/// What a [`RegressRequest`] gives.
#[derive(Debug)]
pub struct RegressOutcome {
    /// Where the distances came from.
    pub provenance: Provenance,
    /// The name of the target.
    pub target: String,
    /// The transformations as they were finally used.
    pub transforms: Vec<String>,
    /// The method as it was finally used.
    pub method: MethodSpec,
    /// The result of leave-one-out.
    pub leave_one_out: Predicted,
    /// The errors on the fitted objects themselves.
    pub resubstitution: Errors,
    /// The objects of the test, and its result.
    pub test: Option<(Description, Predicted)>,
    /// One for each number that was tuned.
    pub sweeps: Vec<Sweep>,
    /// The model, if it was asked for or there was a test.
    pub model: Option<Model>,
}

impl RegressRequest {
    /// Checks the specs as far as is possible without data.
    ///
    /// # Errors
    /// If the method or the measure needs groups, or a transformation does not exist at an end of a range.
    pub fn check(&self) -> Result<()> {
        if matches!(self.method, Some(MethodSpec::Centroid)) {
            return Err(invalid_parameter!(
                "the centroid method needs groups, so it cannot predict a number"
            )
            .or("take ridge or knn"));
        }
        if let Some(measure) = self.recipe.measure.as_ref().filter(|own| own.uses_labels()) {
            return Err(invalid_parameter!(
                "{measure} needs groups, which a regression does not have"
            )
            .or(Setting::Measure.to("mahalanobis")));
        }
        self.plan().check(landmarks_of(self.solver)?)
    }

    fn plan(&self) -> Plan {
        Plan {
            recipe: self.recipe.clone(),
            method: self.method.unwrap_or(MethodSpec::Ridge(Number::Auto)),
        }
    }

    /// Fits the objects, and predicts those of the test.
    ///
    /// # Errors
    /// If the target is missing, constant or no number; if a spec does not apply; if a model is needed of a
    /// recipe that cannot extend to new objects; or if the work is beyond a budget.
    pub fn run(
        &self,
        dataset: Dataset,
        test: Option<Dataset>,
        cx: &Context,
    ) -> Result<RegressOutcome> {
        let dataset = without_weightless(dataset, self.weights.as_ref(), cx)?;
        let mut dataset = self.recipe.steps.deep_enough(dataset, None, cx)?;
        let about = &dataset.description;
        let target =
            about.target_name(self.target.as_deref()).map_err(|error| about.explain(error))?;
        let targets = about.complete_targets(&target).map_err(|error| about.explain(error))?;
        sch_classify::check_targets(&targets, targets.len())
            .map_err(|error| about.explain(error))?;
        let wanted = if self.wants_model || test.is_some() { Wanted::Required } else { Wanted::No };
        let (reference, cx) = Reference::if_wanted(wanted, &dataset, &self.recipe, cx)?;
        let (goal, landmarks) = (Goal::Values(&targets), landmarks_of(self.solver)?);
        let lesson =
            Lesson { goal, weights: self.weights.as_ref(), landmarks, is_calibrated: false };
        let plan = match self.auto {
            true => suited_plan(self.recipe.clone(), self.method, &mut dataset, lesson, &cx)?,
            false => self.plan(),
        };
        let Tuned { best, sweeps, notices } = tune(plan, dataset, lesson, &cx)?;
        let Fitted::Regressor(regressor) = &best.fitted else {
            unreachable!("values give a regressor")
        };
        let space = &best.stage.space;
        let mut provenance = space.provenance(&best.transform);
        provenance.notices.extend(notices);
        let learned = || Learned::Regressor(regressor.clone(), target.clone());
        let model = reference.map(|own| Model::new(own?, space, learned())).transpose()?;

        let mut tested = None;
        if let Some((test, model)) = test.zip(model.as_ref()) {
            let found = model.predict(test, &cx)?;
            let fresh: Vec<Notice> =
                found.notices.into_iter().filter(|own| !provenance.notices.contains(own)).collect();
            provenance.notices.extend(fresh);
            let about = found.description;
            let truths = match about.described(&target) {
                Ok(_) => about.targets(&target).map_err(|error| about.explain(error))?,
                Err(_) => vec![f64::NAN; about.ids.len()],
            };
            tested = Some((about, Predicted { truths, predictions: found.values.into_vec() }));
        }
        Ok(RegressOutcome {
            provenance,
            target,
            transforms: best.score.plan.transform_specs(),
            method: best.score.plan.method,
            resubstitution: Errors::of(
                targets.iter().copied().zip(regressor.resubstitution().iter().copied()),
            ),
            leave_one_out: Predicted {
                truths: targets.clone(),
                predictions: regressor.leave_one_out().to_vec(),
            },
            test: tested,
            sweeps,
            model,
        })
    }
}
