//! Supervised learning: training on labelled objects, and assessing the fit by leave-one-out and on a test set.
//!
//! The steps are the same for both kinds of [`Target`], which are [`Classes`](super::classify::Classes) and
//! [`Numbers`](super::regress::Numbers).

use std::borrow::Cow;
use std::fmt::Debug;

use sch_base::notice::Notice;
use sch_base::{Context, Result};
use sch_classify::Estimate;
use sch_mds::Solver;

use super::supervised_summary::{
    Assessment, Estimated, Score, Specs, Subject, SupervisedSummary, Tried,
};
use crate::dataset::{Dataset, Description, warning_of_fitted_objects};
use crate::measures::Shares;
use crate::model::{Learned, Model, Prediction};
use crate::space::Provenance;
use crate::spec::MethodSpec;
use crate::tuning::{Fitted, Sweep, SweepPoint, Targets, Training, Wishes};

/// What to predict, and how to train for it.
#[derive(Clone, Debug, Default)]
pub struct SupervisedRequest<T> {
    /// The kind of target, with the settings that only it has.
    pub target: T,
    /// The settings that both kinds have.
    pub training: Training,
}

/// What a [`SupervisedRequest`] gives.
#[derive(Debug)]
pub struct SupervisedOutcome<P: Predictions> {
    /// Where the distances came from. Its objects are those that were fitted.
    pub provenance: Provenance,
    /// The name of the column that is predicted.
    pub target: String,
    /// The transformations as they were finally used.
    pub transforms: Vec<String>,
    /// The method as it was finally used.
    pub method: MethodSpec,
    /// The number of landmarks, if ridge was not exact.
    pub landmarks: Option<usize>,
    /// The measures that were compared, if there were several to try.
    pub compared: Vec<String>,
    /// The accuracy or R² on new objects, allowing for the tuning. There is none if each class has one object,
    /// or all the weight is on one value.
    pub estimate: Option<Estimate>,
    /// The number of folds, if weights were learned anew without each. They then stand for leave-one-out.
    pub folds: Option<usize>,
    /// The result of leave-one-out.
    pub leave_one_out: P,
    /// The score on the fitted objects themselves.
    pub resubstitution: P::Score,
    /// The objects of the test, and its result.
    pub test: Option<(Description, P)>,
    /// One for each number that was tuned.
    pub sweeps: Vec<Sweep>,
    /// The model, if it was asked for or there was a test.
    pub model: Option<Model>,
}

/// The true targets of the training objects.
#[derive(Debug)]
pub struct Truths<V> {
    pub(super) column: String,
    pub(super) values: V,
}

/// All that differs between training for classes and for numbers.
pub trait Target {
    /// The targets of all the training objects.
    type Values: Send + Sync + 'static;
    /// Predictions beside the true targets.
    type Predictions: Predictions;

    /// Checks the settings, before any data is read.
    ///
    /// # Errors
    /// If one is only for the other kind of target.
    fn check(&self, _training: &Training) -> Result<()> {
        Ok(())
    }

    /// Whether the model is to give probabilities.
    fn is_calibrated(&self) -> bool {
        false
    }

    /// Whether each class is to weigh the same.
    fn is_balanced(&self) -> bool {
        false
    }

    /// The targets, and the objects that have one.
    ///
    /// # Errors
    /// If they are missing, or nothing could be learned from them.
    fn truths(
        &self,
        dataset: Dataset,
        training: &Training,
        cx: &Context,
    ) -> Result<(Truths<Self::Values>, Dataset)>;

    /// What the user should know of the targets.
    fn warning(_truths: &Truths<Self::Values>) -> Option<Notice> {
        None
    }

    /// The targets as tuning takes them.
    fn targets(truths: &Truths<Self::Values>) -> Targets<'_>;

    /// What a model keeps of the fit.
    fn learned(truths: &Truths<Self::Values>, fitted: &Fitted) -> Learned;

    /// The predictions by leave-one-out, and the score by resubstitution.
    fn assess_fit(
        truths: &Truths<Self::Values>,
        fitted: &Fitted,
    ) -> (Self::Predictions, <Self::Predictions as Predictions>::Score);

    /// The test objects, with their predictions beside any targets that they have.
    ///
    /// # Errors
    /// If their targets cannot be read.
    fn assess_test(
        truths: &Truths<Self::Values>,
        prediction: Prediction,
        notices: &mut Vec<Notice>,
    ) -> Result<(Description, Self::Predictions)>;
}

/// Predictions beside the true targets, and how they appear in a summary.
pub trait Predictions {
    /// How well the two agree.
    type Score: Copy + Debug + Into<Score>;

    /// What is predicted. `column` is the name of the targets.
    fn subject<'a>(&'a self, column: &'a str) -> Subject<'a>;

    /// The score, and the prediction for each of the objects.
    fn assessment<'a>(&'a self, ids: &'a [String]) -> Assessment<'a>;

    /// The scores of one value of a sweep.
    fn tried(point: &SweepPoint) -> Tried<'_>;
}

impl<T: Target> SupervisedRequest<T> {
    /// Checks the specs as far as is possible without data.
    ///
    /// # Errors
    /// If a setting does not suit the target, or a transformation does not exist at an end of a range.
    pub fn check(&self) -> Result<()> {
        self.target.check(&self.training)?;
        self.training.check()
    }

    /// Fits the objects that have a target, and predicts those of the test.
    ///
    /// # Errors
    /// If there are fewer than two classes, or the numbers are missing or constant; if a spec does not apply; if a
    /// model is needed of a recipe that cannot extend to new objects; or if the work is beyond a budget.
    pub fn run(
        &self,
        dataset: Dataset,
        test: Option<Dataset>,
        cx: &Context,
    ) -> Result<SupervisedOutcome<T::Predictions>> {
        let mut training = Cow::Borrowed(&self.training);
        let mut overlap = None;
        if let Some(test) = &test {
            training.to_mut().wants_model = true;
            overlap = warning_of_fitted_objects(test, &dataset);
        }
        let (truths, dataset) = self.target.truths(training.usable(dataset, cx)?, &training, cx)?;
        let trained = training.train(
            dataset,
            &truths.column,
            T::targets(&truths),
            Wishes {
                is_calibrated: self.target.is_calibrated(),
                is_balanced: self.target.is_balanced(),
                is_assessed: true,
            },
            |fitted| T::learned(&truths, fitted),
            cx,
        )?;

        let mut provenance = trained.provenance;
        let notices = &mut provenance.notices;
        notices.extend(overlap);
        notices.extend(T::warning(&truths));
        let (leave_one_out, resubstitution) = T::assess_fit(&truths, &trained.fitted);
        let mut tested = None;
        if let (Some(test), Some(model)) = (test, &trained.model) {
            let prediction = model.predict(test, &trained.cx)?;
            for notice in &prediction.notices {
                if !notices.contains(notice) {
                    notices.push(notice.clone());
                }
            }
            tested = Some(T::assess_test(&truths, prediction, notices)?);
        }
        Ok(SupervisedOutcome {
            provenance,
            target: truths.column,
            transforms: trained.transforms,
            method: trained.method,
            landmarks: trained.landmarks,
            compared: trained.compared,
            estimate: trained.evidence.estimate(&trained.cx)?,
            folds: trained.folds,
            leave_one_out,
            resubstitution,
            test: tested,
            sweeps: trained.sweeps,
            model: trained.model,
        })
    }
}

impl<P: Predictions> SupervisedOutcome<P> {
    /// The specs that were used, with every number filled in.
    pub fn specs(&self) -> Specs<'_> {
        Specs {
            measure: self.provenance.measure.as_ref().map(ToString::to_string),
            geometry: self.provenance.geometry.map(|geometry| geometry.to_string()),
            transforms: &self.transforms,
            method: self.method.to_string(),
            solver: self.landmarks.map(|count| Solver::Landmark(count).to_string()),
        }
    }

    /// What [`SupervisedOutcome::leave_one_out`] is called in a report or a figure.
    pub fn name_of_held_out(&self) -> &'static str {
        if self.folds.is_some() { "Folds" } else { "Leave-one-out" }
    }

    /// The share of the inertia that each weighted feature has.
    pub fn importances(&self) -> Shares {
        self.provenance.views.importances(self.provenance.measure.as_ref())
    }

    /// The results by name.
    pub fn summary(&self) -> SupervisedSummary<'_> {
        let test = self.test.as_ref();
        SupervisedSummary {
            subject: self.leave_one_out.subject(&self.target),
            specs: self.specs(),
            compared: &self.compared,
            importances: self.importances(),
            views: self.provenance.views.shares(),
            folds: self.folds,
            estimate: self.estimate.map(Estimated::from),
            resubstitution: self.resubstitution.into(),
            leave_one_out: self.leave_one_out.assessment(&self.provenance.description.ids),
            test: test.map(|(about, predictions)| predictions.assessment(&about.ids)),
            sweep: self.sweeps.iter().flat_map(|sweep| &sweep.points).map(P::tried).collect(),
            guaranteed: self.provenance.guaranteed,
        }
    }
}
