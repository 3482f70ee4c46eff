//! Fitting a regression, with its open numbers tuned by leave-one-out.

use sch_base::way_out::Setting;
use sch_base::{Context, Result, invalid_parameter};
use sch_classify::{Errors, Estimate, Regressor};
use sch_mds::Solver;

use crate::dataset::{Dataset, Description, SamplingColumns, warning_of_fitted_objects};
use crate::model::{Learned, Model};
use crate::space::{Provenance, Recipe};
use crate::spec::MethodSpec;
use crate::tuning::{Fitted, Goal, Supervised, Sweep, add_fresh};

/// How to fit a regression. A number in the recipe or the method may be `auto` or `LOW..HIGH`.
#[derive(Clone, Debug)]
pub struct RegressRequest {
    /// The steps to the distances.
    pub recipe: Recipe,
    /// The column to predict, unless the file declares its targets.
    pub target: Option<String>,
    /// The method. Without one it is ridge, with the measure and the transformation that suit the objects
    /// where the recipe names none.
    pub method: Option<MethodSpec>,
    /// Whether to compare the measures that suit the objects, unless the recipe names one, and keep the best.
    pub auto: bool,
    /// The solver of ridge. If neither it nor the method is named, many objects get landmarks.
    pub solver: Solver,
    /// The column of weights.
    pub weights: Option<String>,
    /// The units that are held out whole. There can be no strata.
    pub sampling: SamplingColumns,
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
    /// The number of landmarks, if ridge was not exact.
    pub landmarks: Option<usize>,
    /// The measures that were compared, if there were several to try.
    pub compared: Vec<String>,
    /// R² on new objects, allowing for the tuning. There is none if all the weight is on one value.
    pub estimate: Option<Estimate>,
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
        self.supervised().check()
    }

    fn supervised(&self) -> Supervised<'_> {
        Supervised {
            recipe: &self.recipe,
            method: self.method,
            auto: self.auto,
            solver: self.solver,
            weights: self.weights.as_deref(),
            sampling: &self.sampling,
            is_calibrated: false,
            wants_model: self.wants_model,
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
        let wants_model = self.wants_model || test.is_some();
        let repeated = test.as_ref().and_then(|test| warning_of_fitted_objects(test, &dataset));
        let supervised = Supervised { wants_model, ..self.supervised() };
        let dataset = supervised.usable(dataset, cx)?;
        let about = &dataset.description;
        let target =
            about.target_name(self.target.as_deref()).map_err(|error| about.explain(error))?;
        let targets = about.complete_targets(&target).map_err(|error| about.explain(error))?;
        sch_classify::check_targets(&targets, targets.len())
            .map_err(|error| about.explain(error))?;
        let learned =
            |fitted: &Fitted| Learned::Regressor(regressor_of(fitted).clone(), target.clone());
        let trained = supervised.train(dataset, &target, Goal::Values(&targets), &learned, cx)?;
        let mut provenance = trained.provenance;
        provenance.notices.extend(repeated);

        let mut tested = None;
        if let Some((test, model)) = test.zip(trained.model.as_ref()) {
            let found = model.predict(test, &trained.cx)?;
            add_fresh(&mut provenance, found.notices);
            let about = found.description;
            let truths = match about.described(&target) {
                Ok(_) => about.targets(&target).map_err(|error| about.explain(error))?,
                Err(_) => vec![f64::NAN; about.ids.len()],
            };
            tested = Some((about, Predicted { truths, predictions: found.values.into_vec() }));
        }
        let regressor = regressor_of(&trained.fitted);
        Ok(RegressOutcome {
            provenance,
            target,
            transforms: trained.transforms,
            method: trained.method,
            landmarks: trained.landmarks,
            compared: trained.compared,
            estimate: trained.estimate,
            resubstitution: Errors::of(
                targets.iter().copied().zip(regressor.resubstitution().iter().copied()),
            ),
            leave_one_out: Predicted {
                truths: targets.clone(),
                predictions: regressor.leave_one_out().to_vec(),
            },
            test: tested,
            sweeps: trained.sweeps,
            model: trained.model,
        })
    }
}

fn regressor_of(fitted: &Fitted) -> &Regressor {
    let Fitted::Regressor(regressor) = fitted else { unreachable!("values give a regressor") };
    regressor
}
