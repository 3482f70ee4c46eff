//! Numbers as the target of supervised learning.

use sch_base::notice::Notice;
use sch_base::{Context, Result, invalid_parameter};
use sch_classify::{Errors, Regressor};

use super::supervised::{Predictions, SupervisedOutcome, SupervisedRequest, Target, Truths};
use super::supervised_summary::{Assessment, Column, Subject, TrialScores, Tried};
use crate::dataset::{Dataset, Description};
use crate::measures::Shares;
use crate::model::{Learned, Prediction};
use crate::settings;
use crate::spec::MethodSpec;
use crate::tuning::{Fitted, SweepPoint, Targets, Training};

/// How to fit a regression.
pub type RegressRequest = SupervisedRequest<Numbers>;
/// What a [`RegressRequest`] gives.
pub type RegressOutcome = SupervisedOutcome<Predicted>;

/// The target is a number, which every training object must have.
#[derive(Clone, Debug, Default)]
pub struct Numbers {
    /// The column to predict, unless the file declares its targets.
    pub column: Option<String>,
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

impl Target for Numbers {
    type Values = Vec<f64>;
    type Predictions = Predicted;

    fn check(&self, training: &Training) -> Result<()> {
        if matches!(training.method, Some(MethodSpec::Centroid)) {
            let error = invalid_parameter!(
                "the centroid method needs groups, so it cannot predict a number"
            );
            return Err(error.or("take ridge or knn"));
        }
        if let Some(measure) = &training.recipe.measure
            && measure.uses_labels()
        {
            let error =
                invalid_parameter!("{measure} needs groups, which a regression does not have");
            return Err(error.or(settings::MEASURE.to("mahalanobis")));
        }
        Ok(())
    }

    fn truths(
        &self,
        dataset: Dataset,
        _training: &Training,
        _cx: &Context,
    ) -> Result<(Truths<Vec<f64>>, Dataset)> {
        let about = &dataset.description;
        let explain = |error| about.explain(error);
        let column = about.target_name(self.column.as_deref()).map_err(explain)?;
        let values = about.complete_targets(&column).map_err(explain)?;
        sch_classify::check_targets(&values, values.len()).map_err(explain)?;
        Ok((Truths { column, values }, dataset))
    }

    fn targets(truths: &Truths<Vec<f64>>) -> Targets<'_> {
        Targets::Numbers(&truths.values)
    }

    fn learned(truths: &Truths<Vec<f64>>, fitted: &Fitted) -> Learned {
        Learned::Regressor(regressor_of(fitted).clone(), truths.column.clone())
    }

    fn assess_fit(truths: &Truths<Vec<f64>>, fitted: &Fitted) -> (Predicted, Errors) {
        let regressor = regressor_of(fitted);
        let leave_one_out = Predicted {
            truths: truths.values.clone(),
            predictions: regressor.leave_one_out().to_vec(),
        };
        let fitted_values = regressor.resubstitution().iter().copied();
        (leave_one_out, Errors::of(truths.values.iter().copied().zip(fitted_values)))
    }

    fn assess_test(
        truths: &Truths<Vec<f64>>,
        prediction: Prediction,
        _notices: &mut Vec<Notice>,
    ) -> Result<(Description, Predicted)> {
        let about = prediction.description;
        let true_values = match about.described(&truths.column) {
            Ok(_) => about.targets(&truths.column).map_err(|error| about.explain(error))?,
            Err(_) => vec![f64::NAN; about.ids.len()],
        };
        Ok((about, Predicted { truths: true_values, predictions: prediction.values.into_vec() }))
    }
}

impl Predictions for Predicted {
    type Score = Errors;

    fn subject<'a>(&'a self, column: &'a str) -> Subject<'a> {
        Subject::Target(column)
    }

    fn assessment<'a>(&'a self, ids: &'a [String]) -> Assessment<'a> {
        let predictions = Column::Numbers(&self.predictions);
        Assessment {
            score: self.errors().into(),
            interval: None,
            recall: Shares::default(),
            ids,
            predictions,
        }
    }

    fn tried(point: &SweepPoint) -> Tried<'_> {
        let scores =
            TrialScores::Errors { rmse: point.leave_one_out, resubstitution: point.resubstitution };
        Tried { spec: &point.spec, scores }
    }
}

fn regressor_of(fitted: &Fitted) -> &Regressor {
    let Fitted::Regressor(regressor) = fitted else { unreachable!("numbers give a regressor") };
    regressor
}
