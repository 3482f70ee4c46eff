//! What a model holds, and what can be asked of it without new objects.

use std::sync::OnceLock;

use sch_base::number::Number;
use sch_base::{Context, Matrix, Result};
use sch_bernstein::Transform;
use sch_classify::{Accuracy, Classifier, Errors, Regressor};
use sch_cluster::Clustering;
use sch_core::Repair;
use sch_io::formats::Expected;
use sch_mds::Map;
use serde::{Deserialize, Serialize};

use super::reference::{BoundRows, Kept, Reference, lent};
use crate::dataset::{Conventions, Dataset, Description, InputKind, Objects};
use crate::input::Reading;
use crate::measures::Embedded;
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
        Some(Accuracy::of(classifier.groups().iter().zip(classifier.leave_one_out())))
    }

    /// The errors by leave-one-out, if it is a regression.
    pub fn leave_one_out_errors(&self) -> Option<Errors> {
        let Self::Regressor(regressor, _) = self else { return None };
        let targets = regressor.targets().iter().copied();
        Some(Errors::of(targets.zip(regressor.leave_one_out().iter().copied())))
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
    pub(crate) fn new(reference: Reference, space: &Space, learned: Learned) -> Result<Self> {
        let description =
            Description { notices: Vec::new(), columns: Vec::new(), ..space.description.clone() };
        let recipe = Recipe {
            steps: reference.steps,
            measure: space.measure.clone(),
            geometry: space.geometry,
            seed: reference.seed,
            repair: None,
            transforms: space.of_each_draw.iter().map(TransformSpec::of).collect::<Result<_>>()?,
        };
        let repair = match &space.repaired {
            Some((repair, repaired)) => repaired.parameter().map(|parameter| (*repair, parameter)),
            None => None,
        };
        Ok(Self {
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
        })
    }

    /// The reference objects, unless it was fitted on a matrix.
    pub(crate) fn objects(&self) -> Option<&Objects> {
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
    }
}
