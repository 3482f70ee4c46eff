//! Applying a model to new objects.
//!
//! The new objects get the features of the reference set and go through the same steps. Their squared
//! distances to the reference set are repaired as the fitted ones were, and handed to what was learned, which
//! applies its own transformation.

use std::borrow::Cow;
use std::hint::select_unpredictable;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use sch_base::buffers::{Buffers, Footprint};
use sch_base::notice::Notice;
use sch_base::resources::budget::holding;
use sch_base::tiles::evaluate;
use sch_base::{Context, Cross, CrossDistances, Matrix, Result, invalid_data};
use sch_classify::{Accuracy, Errors};
use sch_cluster::Clustering;

use super::fitted::{Learned, Model};
use super::matrix_query;
use super::reference::{BoundRows, Kept, lent};
use crate::dataset::{Dataset, Description, Objects, align_features};
use crate::measures::{Bound, Embedded};
use crate::space::{Paired, Recipe, Space, mean_over_draws, pair_up};

/// A model keeps its rows under the measure if they take no more numbers than this, as that triples its memory.
const MOST_KEPT_FOR_ROWS: f64 = 2e7;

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

impl Prediction {
    pub(super) fn new(values: Matrix, description: Description) -> Self {
        Self { notices: description.notices.clone(), description, values, classes: None }
    }

    /// Each object's cluster from 0, if the model has clusters.
    pub fn clusters(&self) -> Vec<usize> {
        self.values.as_slice().iter().map(|cluster| *cluster as usize).collect()
    }

    /// Each object's class by its position, if the model is a classifier.
    pub fn best_classes(&self) -> impl Iterator<Item = usize> {
        self.values.iter_rows().map(highest)
    }

    /// The accuracy of a classifier with these classes on the new objects that have a label, if any have.
    pub fn accuracy(&self, classes: &[String]) -> Option<Accuracy> {
        let labels = self.description.labels.as_ref()?.as_classes(classes);
        let pairs = labels.iter().zip(self.classes.as_ref()?);
        let accuracy = Accuracy::of(pairs.filter(|(label, _)| !label.is_empty()));
        (accuracy.total() > 0).then_some(accuracy)
    }

    /// The errors of a regression on the new objects that have a target, if any have. The target is this
    /// column, or else the one that their file declares.
    pub fn errors(&self, target: Option<&str>) -> Option<Errors> {
        let name = self.description.target_name(target).ok()?;
        let targets = self.description.targets(&name).ok()?;
        let pairs = targets.into_iter().zip(self.values.as_slice().iter().copied());
        let errors = Errors::of(pairs.filter(|(target, _)| !target.is_nan()));
        (errors.total() > 0).then_some(errors)
    }
}

impl Model {
    /// Applies the model. For one that was fitted on a matrix, the new objects are the rows of a table
    /// with a column for each fitted object.
    ///
    /// # Errors
    /// If the new objects are of another kind or shape, the measure is undefined for one, or the work is
    /// beyond a budget.
    pub fn predict(&self, new: Dataset, cx: &Context) -> Result<Prediction> {
        self.predict_values(new, cx).map(|prediction| self.with_classes(prediction))
    }

    pub(super) fn with_classes(&self, mut prediction: Prediction) -> Prediction {
        if let Learned::Classifier(_, names) = &self.learned {
            let classes = prediction.best_classes().map(|class| names[class].clone()).collect();
            prediction.classes = Some(classes);
        }
        prediction
    }

    /// Like [`Model::predict`], without naming the classes.
    ///
    /// # Errors
    /// As for [`Model::predict`].
    pub fn predict_values(&self, new: Dataset, cx: &Context) -> Result<Prediction> {
        let (values, description) = match (&self.learned, &self.kept) {
            (Learned::Barycentres(clustering, centres), Kept::Objects(reference)) => {
                self.by_barycentres(clustering, centres, reference, new, cx)?
            }
            _ => match super::by_features::ByFeatures::of(self, &new, cx) {
                Some(by_features) => by_features.place(new, cx)?,
                None => self.with_distances(new, cx, |distances, cx| self.apply(distances, cx))?,
            },
        };
        Ok(Prediction::new(values, description))
    }

    /// Like [`Model::predict`], with the probability of each class if the model is a calibrated classifier.
    ///
    /// # Errors
    /// As for [`Model::predict`].
    pub fn predict_with_probabilities(
        &self,
        new: Dataset,
        cx: &Context,
    ) -> Result<(Prediction, Option<Matrix>)> {
        let size_of_probabilities = match &self.learned {
            Learned::Classifier(classifier, classes) if classifier.is_calibrated() => {
                new.description.ids.len() as f64 * classes.len() as f64
            }
            _ => 0.0,
        };
        let prediction = self.predict(new, &holding(cx, size_of_probabilities))?;
        let probabilities = self.learned.probabilities(&prediction.values);
        Ok((prediction, probabilities))
    }

    /// What `apply` makes of the squared distances from new objects to the reference set, before any repair. Also
    /// returns the description of the new objects that could be compared, which has every notice.
    pub(super) fn with_distances<T>(
        &self,
        new: Dataset,
        cx: &Context,
        apply: impl FnOnce(&dyn Cross, &Context) -> Result<T>,
    ) -> Result<(T, Description)> {
        let cx = &cx.beside(&new);
        let mut description = new.description.clone();
        let rows = self.rows.get().filter(|_| self.takes_rows_as_they_are(&description));
        let applied = match (&self.kept, self.embedded.get(), rows) {
            (Kept::Objects(_), Some(embedded), _) => {
                let query = self.query_of_embedded(embedded, new, &description, cx);
                query.and_then(|query| Ok((apply(&query, cx)?, Vec::new())))
            }
            (Kept::Objects(_), _, Some(BoundRows(rows))) => {
                let new = align_features(new, &self.description, cx)
                    .map_err(|error| description.explain(error))?;
                description = new.description;
                let query = rows.distances_from(new.objects, cx);
                query.and_then(|query| Ok((apply(&query, cx)?, Vec::new())))
            }
            (Kept::Objects(reference), ..) => {
                let paired = self.pair_with(reference, new, cx)?;
                description = paired.new.description.clone();
                self.apply_to_paired(paired, cx, apply)
            }
            _ => matrix_query::distances(self, new, cx)
                .and_then(|(distances, notices)| Ok((apply(&distances, cx)?, notices))),
        };
        let (values, notices) =
            applied.map_err(|error| description.explain_against(error, &self.description))?;
        description.notices.extend(notices);
        Ok((values, description))
    }

    /// Whether new rows meet the reference set unchanged, with no step in between.
    fn takes_rows_as_they_are(&self, new: &Description) -> bool {
        self.recipe.steps.is_empty() && !new.takes_absent_as_zero
    }

    /// Brings the new objects and a copy of the reference set to the same features.
    fn pair_with(
        &self,
        reference: &Arc<Objects>,
        new: Dataset,
        cx: &Context,
    ) -> Result<Paired<'_>> {
        let reference =
            Dataset { description: self.description.clone(), objects: lent(reference)? };
        pair_up(new, Cow::Owned(reference), &self.recipe, true, cx)
    }

    /// The vectors of the reference set are at hand, so only the new objects are prepared and embedded.
    fn query_of_embedded<'a>(
        &self,
        embedded: &'a Embedded,
        new: Dataset,
        description: &Description,
        cx: &Context,
    ) -> Result<Box<dyn Cross + 'a>> {
        let new = align_features(new, &self.description, cx)?;
        // The steps for series and sets learn nothing from the objects, so the new ones can stand in.
        let (_, prepared) =
            self.recipe.steps.fit(new.objects, description, self.recipe.seed, cx)?;
        embedded.query(prepared, cx)
    }

    /// Also returns the notices that came of the distances.
    fn apply_to_paired<T>(
        &self,
        paired: Paired<'_>,
        cx: &Context,
        apply: impl FnOnce(&dyn Cross, &Context) -> Result<T>,
    ) -> Result<(T, Vec<Notice>)> {
        let Paired { new, reference, recipe } = paired;
        let reference = reference.into_owned();
        if recipe.steps.repeats().is_some() {
            let mean = mean_distances(&new.objects, &reference, &recipe, cx)?;
            return Ok((apply(&mean, cx)?, Vec::new()));
        }
        let is_worth_keeping = self.takes_rows_as_they_are(&new.description)
            && reference.footprint() <= MOST_KEPT_FOR_ROWS;
        let space = Space::with_faults(reference, &recipe, cx)?;
        if let Some(embedded) = space.base.embedded() {
            self.embedded.get_or_init(|| embedded);
        }
        let values = apply(&space.plain_query(new.objects)?, &space.cx)?;
        let notices = space.base.notices().collect();
        if let Some(rows) = space.base.into_rows()
            && is_worth_keeping
        {
            self.rows.get_or_init(|| BoundRows(Arc::new(AssertUnwindSafe(rows))));
        }
        Ok((values, notices))
    }

    /// The values for new objects with these squared distances to the reference set, before any repair.
    pub(super) fn apply(&self, distances: &dyn Cross, cx: &Context) -> Result<Matrix> {
        let Some((repair, parameter)) = self.repair else {
            return self.learned.apply(distances, cx);
        };
        let Some(repaired) = repair.extend_with(parameter, distances) else {
            return Err(invalid_data!("{repair} with {parameter} is no repair of new objects"));
        };
        self.learned.apply(&repaired, cx)
    }

    /// The centres are averages of prepared objects, so only the new objects are prepared.
    fn by_barycentres(
        &self,
        clustering: &Clustering,
        centres: &Objects,
        reference: &Arc<Objects>,
        new: Dataset,
        cx: &Context,
    ) -> Result<(Matrix, Description)> {
        let Paired { new, reference, recipe } = self.pair_with(reference, new, cx)?;
        let Dataset { description, objects } = new;
        let fit = recipe.fit(reference.into_owned().objects, &self.description, cx)?;
        let averages = if let Bound::Costs(costs) = &fit.bound { costs.averages() } else { None };
        let averages = averages.ok_or_else(|| {
            invalid_data!("the model is damaged (its measure has no barycentres)").or("fit it anew")
        })?;
        let losses = fit
            .prepared
            .apply(objects, cx)
            .and_then(|prepared| averages.losses(centres.clone(), Some(prepared), cx))
            .map_err(|error| description.explain(error))?;
        Ok((column_of_clusters(&clustering.nearest_centres(&losses)), description))
    }
}

impl Learned {
    fn apply(&self, distances: &dyn Cross, cx: &Context) -> Result<Matrix> {
        match self {
            Self::Map(map) => map.project(distances, cx),
            Self::Classifier(classifier, _) => classifier.scores(distances, cx),
            Self::Regressor(regressor, _) => {
                let numbers = regressor.predict(distances, cx)?;
                Matrix::from_vec(numbers.len(), 1, numbers)
            }
            Self::Clusters(clustering) | Self::Barycentres(clustering, _) => {
                Ok(column_of_clusters(&clustering.predict(distances, cx)?))
            }
        }
    }
}

/// The squared distances from the new objects to the reference set, averaged over the draws of `rarefy`.
fn mean_distances(
    new: &Objects,
    reference: &Dataset,
    recipe: &Recipe,
    cx: &Context,
) -> Result<CrossDistances> {
    let mut draw = |recipe_of_draw: &Recipe, cx: &Context| {
        let space = Space::with_faults(reference.clone(), recipe_of_draw, cx)?;
        let squared = evaluate::rows(&space.query(new.clone())?, 0..new.count(), &space.cx)?;
        Ok((squared, space.measure))
    };
    let mean = mean_over_draws(recipe, reference.footprint(), &mut draw, cx)?;
    CrossDistances::from_squared(mean, cx)
}

fn column_of_clusters(clusters: &[usize]) -> Matrix {
    Matrix::from_fn(clusters.len(), 1, |object, _| clusters[object] as f64)
}

/// The class with the highest score. A tie goes to the first.
fn highest(scores: &[f64]) -> usize {
    let top = scores.iter().fold(f64::NEG_INFINITY, |top, &x| if x > top { x } else { top });
    // Going through them all takes no branch that cannot be foreseen.
    let choose =
        |best, (class, score): (usize, &f64)| select_unpredictable(*score == top, class, best);
    scores.iter().enumerate().rev().fold(0, choose)
}
