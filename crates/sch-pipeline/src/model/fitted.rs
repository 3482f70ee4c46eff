//! A model, and applying it.

use std::borrow::Cow;
use std::sync::OnceLock;

use sch_base::notice::Notice;
use sch_base::number::Number;
use sch_base::{Context, Cross, Matrix, Result, invalid_data};
use sch_bernstein::Transform;
use sch_classify::{Classifier, Regressor};
use sch_cluster::Clustering;
use sch_core::Repair;
use sch_io::formats::Expected;
use sch_mds::Map;
use serde::{Deserialize, Serialize};

use super::reference::{Kept, Reference};
use crate::dataset::{Conventions, Dataset, Description, InputKind, Objects};
use crate::input::Reading;
use crate::measures::{Bound, Embedded};
use crate::space::{Paired, Recipe, Space, pair_up};
use crate::spec::{ClusterMethod, MethodSpec, TransformSpec, compose};

/// A fitted map, classifier, regression or clustering.
#[derive(Clone, Debug)]
pub struct Model {
    /// The fitted objects' names and annotations.
    pub description: Description,
    pub(super) kept: Kept,
    /// The steps, the fitted measure, the geometry and the seed. What was learned has the transformation,
    /// unless that acts within each draw of `rarefy`.
    pub recipe: Recipe,
    /// The repair, with its constant or power.
    pub repair: Option<(Repair, f64)>,
    /// What it does with the distances.
    pub learned: Learned,
    /// What the names of the classes stand for, if the front end had more than text.
    pub class_type: Option<ClassType>,
    /// The axes of the arrays that it was fitted on, if the front end was told them.
    pub layout: Option<Layout>,
    /// The vectors of the fitted objects, from the fit or from the first prediction.
    pub(super) embedded: OnceLock<Embedded>,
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
    /// It places objects.
    Map(Map),
    /// It classifies them. The names are those of the groups, by number.
    Classifier(Classifier, Vec<String>),
    /// It predicts the number of this name.
    Regressor(Regressor, String),
    /// It puts them in clusters.
    Clusters(Clustering),
    /// It puts each with the one of these centres that it has the least loss to.
    Barycentres(Clustering, Objects),
}

impl Learned {
    /// The number of landmarks that ridge was fitted on, if any.
    pub fn landmarks(&self) -> Option<usize> {
        match self {
            Self::Classifier(own, _) => own.landmarks().map(<[usize]>::len),
            Self::Regressor(own, _) => own.landmarks().map(<[usize]>::len),
            _ => None,
        }
    }

    /// The spec of its method, or of the map's solver.
    pub fn method(&self) -> String {
        let penalty_and_neighbours = match self {
            Self::Map(map) => return map.diagnostics().solver().to_string(),
            Self::Clusters(clustering) => return ClusterMethod::of(clustering).name().to_owned(),
            Self::Barycentres(..) => return ClusterMethod::Barycentres.name().to_owned(),
            Self::Classifier(own, _) => {
                (own.chosen_trial().map(|trial| trial.penalty()), own.neighbours())
            }
            Self::Regressor(own, _) => {
                (own.chosen_trial().map(|trial| trial.penalty()), own.neighbours())
            }
        };
        match penalty_and_neighbours {
            (Some(penalty), _) => MethodSpec::Ridge(Number::Fixed(penalty)),
            (_, Some(count)) => MethodSpec::Neighbours(Some(Number::Fixed(count as f64))),
            _ => MethodSpec::Centroid,
        }
        .to_string()
    }
}

/// What a [`Model`] says of new objects.
#[derive(Debug)]
pub struct Prediction {
    /// The new objects, without any that cannot be rarefied.
    pub description: Description,
    /// A row for each: its coordinates, its score for each class, its predicted number, or its cluster from 0.
    pub values: Matrix,
    /// For a classifier, the class of each.
    pub classes: Option<Vec<String>>,
    /// Every note and warning.
    pub notices: Vec<Notice>,
}

impl Model {
    pub(crate) fn new(reference: Reference, space: &Space, learned: Learned) -> Result<Self> {
        Ok(Self {
            description: Description {
                notices: Vec::new(),
                columns: Vec::new(),
                ..space.description.clone()
            },
            kept: reference.kept,
            recipe: Recipe {
                steps: reference.steps,
                measure: space.measure.clone(),
                geometry: space.geometry,
                seed: reference.seed,
                repair: None,
                transforms: space
                    .of_each_draw
                    .iter()
                    .map(TransformSpec::of)
                    .collect::<Result<_>>()?,
            },
            repair: space
                .repaired
                .as_ref()
                .and_then(|(repair, result)| Some((*repair, result.parameter()?))),
            learned,
            class_type: None,
            layout: space.description.conventions.has_channels_first.then_some(Layout::Aeon),
            embedded: space.base.embedded().map_or_else(OnceLock::new, OnceLock::from),
        })
    }

    /// Its transformation, wherever that acts.
    ///
    /// # Errors
    /// If that of the draws is damaged.
    pub fn transform(&self) -> Result<Transform> {
        match &self.learned {
            _ if self.recipe.steps.repeats().is_some() => compose(&self.recipe.transforms),
            Learned::Map(map) => Ok(map.transform().clone()),
            Learned::Classifier(classifier, _) => Ok(classifier.transform().clone()),
            Learned::Regressor(regressor, _) => Ok(regressor.transform().clone()),
            Learned::Clusters(clustering) | Learned::Barycentres(clustering, _) => {
                Ok(clustering.transform().clone())
            }
        }
    }

    /// What it was fitted on: the kind of the numbers and of the objects, and how many numbers a new
    /// object needs, if that is fixed.
    pub fn input(&self) -> (InputKind, Expected, Option<usize>) {
        let of_matrix = |kind| (kind, Expected::Numbers, Some(self.description.ids.len()));
        match &self.kept {
            Kept::Objects(Objects::Points(points)) => {
                (InputKind::Points, Expected::Numbers, Some(points.columns()))
            }
            Kept::Objects(Objects::Sparse(table)) => {
                (InputKind::Points, Expected::Numbers, Some(table.shape().1))
            }
            Kept::Objects(objects) => (InputKind::Points, objects.expected(), None),
            Kept::Distances => of_matrix(InputKind::Distances),
            Kept::Squared => of_matrix(InputKind::Squared),
            Kept::Kernel(_) => of_matrix(InputKind::Kernel),
        }
    }

    /// How to read new objects, given the user's own options.
    pub fn reading(&self, options: &Reading) -> Reading {
        let mut reading = options.of_new(&self.description, self.input().1);
        reading.takes_text = self.recipe.takes_text();
        reading.inherited.has_channels_first = self.layout == Some(Layout::Aeon);
        reading
    }

    /// Makes [`Model::reading`] go by the user's options alone.
    pub fn forget_conventions(&mut self) {
        self.description.conventions = Conventions::default();
        self.layout = None;
    }

    /// Applies the model. For one that was fitted on a matrix, the new objects are the rows of a table
    /// with a column for each fitted object.
    ///
    /// # Errors
    /// If the new objects are of another kind or shape, the measure is undefined for one, or the work is
    /// beyond a budget.
    pub fn predict(&self, new: Dataset, cx: &Context) -> Result<Prediction> {
        if let (Learned::Barycentres(clustering, centres), Kept::Objects(fitted)) =
            (&self.learned, &self.kept)
        {
            return self.nearest_centres(clustering, fitted, centres, new, cx);
        }
        let apply = |source: &dyn Cross, cx: &Context| match &self.learned {
            Learned::Map(map) => map.project(source, cx),
            Learned::Classifier(classifier, _) => classifier.scores(source, cx),
            Learned::Regressor(regressor, _) => {
                Matrix::from_vec(source.shape().0, 1, regressor.predict(source, cx)?)
            }
            Learned::Clusters(clustering) | Learned::Barycentres(clustering, _) => clustering
                .predict(source, cx)
                .map(|found| Matrix::from_fn(found.len(), 1, |i, _| found[i] as f64)),
        };
        let repair_and_apply = |source: &dyn Cross, cx: &Context| {
            let Some((repair, parameter)) = self.repair else { return apply(source, cx) };
            let fault = || invalid_data!("{repair} with {parameter} is no repair of new objects");
            apply(&repair.extend_with(parameter, source).ok_or_else(fault)?, cx)
        };
        let (values, description) = self.kept.with_distances(
            &self.description,
            &self.recipe,
            &self.embedded,
            new,
            &repair_and_apply,
            cx,
        )?;
        let best = |scores: &[f64]| {
            (0..scores.len()).fold(0, |best, k| if scores[k] > scores[best] { k } else { best })
        };
        let classes = match &self.learned {
            Learned::Classifier(_, names) => {
                Some(values.iter_rows().map(|scores| names[best(scores)].clone()).collect())
            }
            _ => None,
        };
        Ok(Prediction { notices: description.notices.clone(), description, values, classes })
    }

    /// The centres are averages of prepared objects, so only the new ones are prepared.
    fn nearest_centres(
        &self,
        clustering: &Clustering,
        fitted: &Objects,
        centres: &Objects,
        new: Dataset,
        cx: &Context,
    ) -> Result<Prediction> {
        let reference =
            Cow::Owned(Dataset { description: self.description.clone(), objects: fitted.clone() });
        let Paired { new: Dataset { description, objects }, reference, recipe } =
            pair_up(new, reference, &self.recipe, true, cx)?;
        let fit = recipe.fit(reference.into_owned().objects, &self.description, cx)?;
        let averages = if let Bound::Costs(costs) = &fit.bound { costs.averages() } else { None };
        let averages = averages.ok_or_else(|| {
            invalid_data!("the model is damaged (its measure has no barycentres)").or("fit it anew")
        })?;
        let losses = fit
            .prepared
            .apply(objects, cx)
            .and_then(|new| averages.losses(centres.clone(), Some(new), cx));
        let found =
            clustering.nearest_centres(&losses.map_err(|error| description.explain(error))?);
        let values = Matrix::from_fn(found.len(), 1, |i, _| found[i] as f64);
        Ok(Prediction { notices: description.notices.clone(), description, values, classes: None })
    }
}
