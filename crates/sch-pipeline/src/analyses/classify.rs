//! Fitting a classifier, with its open numbers tuned by leave-one-out.

use sch_base::notice::Notice;
use sch_base::text::counted;
use sch_base::way_out::Setting;
use sch_base::{Context, Result, invalid_data};
use sch_classify::{Accuracy, Classifier, Estimate};
use sch_mds::Solver;

use super::confusion::Confusion;
use crate::dataset::{
    Dataset, Description, Groups, SamplingColumns, select, warning_of_fitted_objects,
};
use crate::model::{Learned, Model};
use crate::space::{Provenance, Recipe};
use crate::spec::MethodSpec;
use crate::tuning::{Fitted, Goal, Supervised, Sweep, add_fresh};

/// How to fit a classifier. A number in the recipe or the method may be `auto` or `LOW..HIGH`.
#[derive(Clone, Debug)]
pub struct ClassifyRequest {
    /// The steps to the distances.
    pub recipe: Recipe,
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
    /// The number of landmarks, if ridge was not exact.
    pub landmarks: Option<usize>,
    /// The measures that were compared, if there were several to try.
    pub compared: Vec<String>,
    /// The accuracy on new objects, allowing for the tuning. There is none if each class has one object.
    pub estimate: Option<Estimate>,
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
            is_calibrated: self.is_calibrated,
            wants_model: self.wants_model,
        }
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
        let wants_model = self.wants_model || test.is_some();
        let repeated = test.as_ref().and_then(|test| warning_of_fitted_objects(test, &dataset));
        let supervised = Supervised { wants_model, ..self.supervised() };
        let (groups, dataset) = Groups::take_from(supervised.usable(dataset, cx)?, cx)?;
        self.require_a_class_in_two_units(&groups, &dataset.description)?;
        let names = &groups.names;
        let learned =
            |fitted: &Fitted| Learned::Classifier(classifier_of(fitted).clone(), names.clone());
        let column = dataset.description.name_of_labels().to_owned();
        let trained =
            supervised.train(dataset, &column, Goal::Groups(&groups.members), &learned, cx)?;
        let mut provenance = trained.provenance;
        provenance.notices.extend(repeated);
        provenance.notices.extend(lone_members(&groups));

        let mut tested = None;
        if let Some((test, model)) = test.zip(trained.model.as_ref()) {
            let prediction = model.predict(test, &trained.cx)?;
            let labels = prediction.description.labels.as_ref();
            let truths = labels.map(|labels| labels.as_classes(names)).unwrap_or_default();
            let confusion = Confusion::new(names, &truths, prediction.classes.unwrap_or_default());
            add_fresh(&mut provenance, prediction.notices);
            provenance.notices.extend(unseen_labels(&confusion));
            tested = Some((prediction.description, confusion));
        }
        let classifier = classifier_of(&trained.fitted);
        let left_out = select(names, classifier.leave_one_out());
        Ok(ClassifyOutcome {
            provenance,
            transforms: trained.transforms,
            method: trained.method,
            landmarks: trained.landmarks,
            compared: trained.compared,
            estimate: trained.estimate,
            leave_one_out: Confusion::new(names, &select(names, &groups.members), left_out),
            resubstitution: Accuracy::of(groups.members.iter().zip(classifier.resubstitution())),
            test: tested,
            sweeps: trained.sweeps,
            model: trained.model,
        })
    }

    /// Otherwise holding out a unit takes its classes away, and nothing can be scored or tuned.
    fn require_a_class_in_two_units(&self, groups: &Groups, about: &Description) -> Result<()> {
        let sampling = self.sampling.of(about)?;
        let Some(units) = sampling.units() else { return Ok(()) };
        let mut first_units = vec![None; groups.names.len()];
        let mut pairs = groups.members.iter().zip(units);
        if pairs.any(|(&class, unit)| *first_units[class].get_or_insert(unit) != unit) {
            return Ok(());
        }
        let error = invalid_data!(
            "each class lies within one unit, so a class cannot be told from its unit"
        );
        Err(error.or("give two or more units of a class").within(&about.name))
    }
}

fn classifier_of(fitted: &Fitted) -> &Classifier {
    let Fitted::Classifier(classifier) = fitted else { unreachable!("groups give a classifier") };
    classifier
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
