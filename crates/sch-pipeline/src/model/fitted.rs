//! What a model holds, and what can be asked of it without new objects.

use std::sync::{Arc, OnceLock};

use sch_base::number::Number;
use sch_base::{Context, Matrix, Pairwise, Result, SquaredDistances};
use sch_bernstein::Transform;
use sch_classify::{Accuracy, Classifier, Errors, Regressor};
use sch_cluster::Clustering;
use sch_core::Repair;
use sch_io::formats::Expected;
use sch_mds::Map;
use serde::{Deserialize, Serialize};

use super::reference::{BoundRows, Kept, Reference, lent};
use super::spacing::Spacing;
use crate::dataset::{Conventions, Dataset, Description, Foreign, InputKind, Objects};
use crate::input::Reading;
use crate::measures::{Embedded, Measure, Shares};
use crate::space::{Recipe, Space};
use crate::spec::{ClusterMethod, MethodSpec, TransformSpec, compose};

/// A fitted map, classifier, regression or clustering.
#[derive(Clone, Debug)]
pub struct Model {
    /// The fitted objects' names and annotations.
    pub description: Description,
    /// The reference set, which new objects are compared with.
    pub(super) kept: Kept,
    /// The steps, the fitted measure, the geometry and the seed. It has a transformation only if that acts
    /// within each draw of `rarefy`. Otherwise the transformation is part of `learned`.
    pub recipe: Recipe,
    /// The repair, with its constant or power.
    pub repair: Option<(Repair, f64)>,
    /// What it does with the distances.
    pub learned: Learned,
    /// What makes new rows coordinates, from the first prediction.
    pub(super) scaling: OnceLock<Option<sch_core::internal::Scaling>>,
    /// What the names of the classes stand for, if the front end had more than text.
    pub class_type: Option<ClassType>,
    /// The axes of the arrays that it was fitted on, if the front end was told them.
    pub layout: Option<Layout>,
    /// The vectors of the fitted objects, from the fit or from the first prediction.
    pub(super) embedded: OnceLock<Embedded>,
    /// The fitted rows under the measure, from the first prediction.
    pub(super) rows: OnceLock<BoundRows>,
    /// The unit of each object, for a spacing that is still to be measured.
    pub(super) units: Option<Arc<[usize]>>,
    /// What typicality is judged by.
    pub(super) spacing: OnceLock<Spacing>,
    /// The objects that it is judged among, if those are not all.
    pub(super) sample: OnceLock<Box<Model>>,
}

/// What a fit has that a model would otherwise lack, or have to compute again.
#[derive(Clone, Copy, Default)]
pub(crate) struct AtHand<'a> {
    pub units: Option<&'a [usize]>,
    /// The squared distances of the measure.
    pub stored: Option<&'a SquaredDistances>,
}

/// A type of label other than text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ClassType {
    /// Whole numbers.
    Integer,
    /// Numbers with a decimal point.
    Real,
    /// `True` and `False`.
    Boolean,
}

/// The order of the axes in an array of series or sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Layout {
    /// Object × channel × time.
    Aeon,
    /// Object × time × channel.
    Tslearn,
}

/// What a [`Model`] does with the distances.
#[derive(Clone, Debug)]
pub enum Learned {
    /// A map, which gives new objects coordinates.
    Map(Map),
    /// A classifier, and the name of each of its classes.
    Classifier(Classifier, Vec<String>),
    /// A regression, and the name of its target.
    Regressor(Regressor, String),
    /// Clusters, which new objects join by their distances to the members.
    Clusters(Clustering),
    /// Clusters and their barycentres. A new object joins the one to which it has the least loss.
    Barycentres(Clustering, Objects),
}

impl Learned {
    /// The kind of analysis, as a noun.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Map(_) => "map",
            Self::Classifier(..) => "classifier",
            Self::Regressor(..) => "regression",
            Self::Clusters(_) | Self::Barycentres(..) => "clustering",
        }
    }

    /// The number of landmarks that ridge was fitted on, if any.
    pub fn landmarks(&self) -> Option<usize> {
        let landmarks = match self {
            Self::Classifier(classifier, _) => classifier.landmarks(),
            Self::Regressor(regressor, _) => regressor.landmarks(),
            _ => None,
        };
        landmarks.map(<[usize]>::len)
    }

    /// The spec of its method, or of the map's solver.
    pub fn method(&self) -> String {
        match self {
            Self::Map(map) => map.diagnostics().solver().to_string(),
            Self::Classifier(classifier, _) => {
                let penalty = classifier.chosen_trial().map(|trial| trial.penalty());
                supervised_method(penalty, classifier.neighbours()).to_string()
            }
            Self::Regressor(regressor, _) => {
                let penalty = regressor.chosen_trial().map(|trial| trial.penalty());
                supervised_method(penalty, regressor.neighbours()).to_string()
            }
            Self::Clusters(clustering) => ClusterMethod::of(clustering).name().to_owned(),
            Self::Barycentres(..) => ClusterMethod::Barycentres.name().to_owned(),
        }
    }

    /// The accuracy by leave-one-out, if it is a classifier.
    pub fn leave_one_out_accuracy(&self) -> Option<Accuracy> {
        let Self::Classifier(classifier, _) = self else { return None };
        Some(classifier.accuracy())
    }

    /// The errors by leave-one-out, if it is a regression.
    pub fn leave_one_out_errors(&self) -> Option<Errors> {
        let Self::Regressor(regressor, _) = self else { return None };
        Some(regressor.errors())
    }

    /// If it is a regression, the interval about each of its predictions that holds this share of new targets.
    ///
    /// # Errors
    /// If the level is not between 0 and 1.
    pub fn intervals(&self, predictions: &[f64], level: f64) -> Result<Option<Vec<[f64; 2]>>> {
        let Self::Regressor(regressor, _) = self else { return Ok(None) };
        let margin = regressor.margin(level)?;
        Ok(Some(predictions.iter().map(|value| [value - margin, value + margin]).collect()))
    }

    /// The most objects among which typicality is judged. Barycentres are few, and their measures slow.
    pub(super) fn most_for_typicality(&self) -> usize {
        if matches!(self, Self::Barycentres(..)) { 200 } else { 3000 }
    }

    /// The clusters, if it has any.
    pub fn clustering(&self) -> Option<&Clustering> {
        match self {
            Self::Clusters(clustering) | Self::Barycentres(clustering, _) => Some(clustering),
            _ => None,
        }
    }

    /// The probability of each class for each row of scores, if it is a calibrated classifier.
    pub fn probabilities(&self, scores: &Matrix) -> Option<Matrix> {
        let Self::Classifier(classifier, _) = self else { return None };
        classifier.probabilities(scores)
    }

    fn transform(&self) -> &Transform {
        match self {
            Self::Map(map) => map.transform(),
            Self::Classifier(classifier, _) => classifier.transform(),
            Self::Regressor(regressor, _) => regressor.transform(),
            Self::Clusters(clustering) | Self::Barycentres(clustering, _) => clustering.transform(),
        }
    }
}

/// Only ridge has a penalty, and only `knn` has a number of neighbours.
fn supervised_method(penalty: Option<f64>, neighbours: Option<usize>) -> MethodSpec {
    match (penalty, neighbours) {
        (Some(penalty), _) => MethodSpec::Ridge(Number::Fixed(penalty)),
        (None, Some(count)) => MethodSpec::Neighbours(Some(Number::Fixed(count as f64))),
        (None, None) => MethodSpec::Centroid,
    }
}

impl Model {
    pub(crate) fn new(
        reference: Reference,
        space: &Space,
        learned: Learned,
        at_hand: AtHand<'_>,
    ) -> Result<Self> {
        let description =
            Description { notices: Vec::new(), columns: Vec::new(), ..space.description.clone() };
        let recipe = Recipe {
            steps: reference.steps,
            measure: space.measure.clone(),
            views: space.views.clone(),
            geometry: space.geometry,
            seed: reference.seed,
            repair: None,
            transforms: space.of_each_draw.iter().map(TransformSpec::of).collect::<Result<_>>()?,
        };
        let repair = match &space.repaired {
            Some((repair, repaired)) => repaired.parameter().map(|parameter| (*repair, parameter)),
            None => None,
        };
        let model = Self {
            description,
            kept: reference.kept,
            recipe,
            repair,
            learned,
            scaling: OnceLock::new(),
            class_type: None,
            layout: space.description.conventions.has_channels_first.then_some(Layout::Aeon),
            embedded: space.base.embedded().map_or_else(OnceLock::new, OnceLock::from),
            rows: OnceLock::new(),
            units: at_hand.units.map(Arc::from),
            spacing: OnceLock::new(),
            sample: OnceLock::new(),
        };
        let model = model.on_landmarks_alone(&space.cx)?;
        let distances: Option<&dyn Pairwise> = match model.objects() {
            // A matrix is not kept, so this is the last chance.
            None => reference.is_required.then(|| space.base.source()),
            Some(_) if model.is_sampled() => None,
            Some(kept) => at_hand
                .stored
                .filter(|stored| stored.objects() == kept.count())
                .map(|stored| stored as _),
        };
        if let Some(distances) = distances {
            _ = model.spacing.set(Spacing::of(distances, at_hand.units, &space.cx)?);
        }
        Ok(model)
    }

    /// Whether typicality is judged among a sample of its objects.
    pub(super) fn is_sampled(&self) -> bool {
        self.objects().is_some_and(|objects| objects.count() > self.learned.most_for_typicality())
    }

    /// The number of objects that it was fitted on, of which it may keep only the landmarks.
    pub fn fitted_objects(&self) -> usize {
        let of_classifier = self.learned.leave_one_out_accuracy().map(|accuracy| accuracy.total());
        let of_regression = self.learned.leave_one_out_errors().map(|errors| errors.total());
        of_classifier.or(of_regression).unwrap_or(0).max(self.description.ids.len())
    }

    /// The share of the inertia that each weighted feature has.
    pub fn importances(&self) -> Shares {
        self.recipe.views.importances(self.recipe.measure.as_ref())
    }

    /// Its views of the reference set, if it has several.
    pub fn views(&self) -> &[Dataset] {
        if let Some(Objects::Views(views)) = self.objects() { views } else { &[] }
    }

    /// The objects that a function compares, view by view.
    pub fn foreign(&self) -> Vec<&Foreign> {
        let all = self.objects().into_iter().chain(self.views().iter().map(|view| &view.objects));
        all.filter_map(
            |objects| if let Objects::Foreign(foreign) = objects { Some(foreign) } else { None },
        )
        .collect()
    }

    /// The reference objects, unless it was fitted on a matrix.
    pub fn objects(&self) -> Option<&Objects> {
        self.kept.objects()
    }

    /// Its transformation, whether that acts on each draw of `rarefy` or on the final distances.
    ///
    /// # Errors
    /// If the transformation of the draws is damaged.
    pub fn transform(&self) -> Result<Transform> {
        if self.recipe.steps.repeats().is_some() {
            compose(&self.recipe.transforms)
        } else {
            Ok(self.learned.transform().clone())
        }
    }

    /// What it was fitted on: the kind of the numbers and of the objects, and how many numbers a new
    /// object needs, if that is fixed.
    pub fn input(&self) -> (InputKind, Expected, Option<usize>) {
        let of_matrix = |kind| (kind, Expected::Numbers, Some(self.description.ids.len()));
        match &self.kept {
            Kept::Objects(objects) => {
                let width = match &**objects {
                    Objects::Points(points) => Some(points.columns()),
                    Objects::Sparse(table) => Some(table.shape().1),
                    _ => None,
                };
                (InputKind::Points, objects.expected(), width)
            }
            Kept::Distances => of_matrix(InputKind::Distances),
            Kept::Squared => of_matrix(InputKind::Squared),
            Kept::Kernel(_) => of_matrix(InputKind::Kernel),
        }
    }

    /// How to read new objects, given the user's own options.
    pub fn reading(&self, options: &Reading) -> Reading {
        let (_, expected, _) = self.input();
        let mut reading = options.of_new(&self.description, expected);
        reading.takes_text = self.recipe.takes_text();
        let further_views = self.views().iter().skip(1).zip(&self.recipe.views.measures);
        for (also, (view, measure)) in reading.also.iter_mut().zip(further_views) {
            also.expected = view.objects.expected();
            also.takes_text = measure.as_ref().is_some_and(Measure::takes_text);
            reading.fitted_views.push(view.description.clone());
        }
        reading.inherited.has_channels_first = self.layout == Some(Layout::Aeon);
        reading
    }

    /// Whether [`Model::reading`] adds any of the options that the fitted objects were read with.
    pub fn has_conventions(&self) -> bool {
        !self.description.conventions.are_default() || self.layout.is_some()
    }

    /// The names of the features that its steps of preparation leave, if it has named features.
    ///
    /// # Errors
    /// If preparing its objects is beyond a budget.
    pub fn prepared_features(&self, cx: &Context) -> Result<Option<Vec<String>>> {
        let Kept::Objects(objects) = &self.kept else { return Ok(None) };
        let fitted = Dataset { description: self.description.clone(), objects: lent(objects)? };
        Ok(self.recipe.prepared(&fitted, cx)?.description.features.clone())
    }

    /// Makes [`Model::reading`] go by the user's options alone.
    pub fn forget_conventions(&mut self) {
        self.description.conventions = Conventions::default();
        self.layout = None;
        if let Kept::Objects(objects) = &mut self.kept
            && let Some(Objects::Views(views)) = Arc::get_mut(objects)
        {
            views.iter_mut().for_each(|view| view.description.conventions = Conventions::default());
        }
    }
}
