//! Applying a model to new rows by their features, without any distance to the reference set. That serves maps, ridge
//! and centroids, if the rows are coordinates and their distances are not transformed.

use std::sync::Arc;

use sch_base::buffers::Buffers;
use sch_base::resources::budget::room;
use sch_base::{Context, Matrix, Pairwise, Result, invalid_data};
use sch_core::PointSpace;
use sch_core::internal::Scaling;

use super::fitted::{Learned, Model};
use super::reference::{Kept, lent};
use crate::dataset::{Dataset, Description, Objects, align_features};

/// A sparse table is written out only if so many copies of it fit in the memory that is left.
const DENSE_COPIES: f64 = 4.0;

/// The parts of a model that place new rows.
pub(super) struct ByFeatures<'a> {
    learned: &'a Learned,
    scaling: &'a Scaling,
    reference: &'a Arc<Objects>,
    about_reference: &'a Description,
}

impl<'a> ByFeatures<'a> {
    /// Nothing unless the model is such a one, and the new rows need no step but that of the measure.
    pub fn of(model: &'a Model, new: &Dataset, cx: &Context) -> Option<Self> {
        let Kept::Objects(reference) = &model.kept else { return None };
        let learned = &model.learned;
        // A sparse table gives the other methods its distances sooner than it is written out.
        let are_dense =
            matches!((&**reference, &new.objects), (Objects::Points(_), Objects::Points(_)));
        let takes_points = match learned {
            Learned::Map(map) => map.is_affine(),
            Learned::Classifier(classifier, _) => are_dense && classifier.takes_points(),
            Learned::Regressor(regressor, _) => are_dense && regressor.takes_points(),
            Learned::Clusters(_) | Learned::Barycentres(..) => false,
        };
        let has_steps = !model.recipe.steps.is_empty()
            || model.repair.is_some()
            || !model.recipe.views.measures.is_empty();
        if !takes_points || has_steps || new.description.takes_absent_as_zero {
            return None;
        }
        let fits_in_full = |objects: &Objects| match objects {
            Objects::Points(_) => true,
            Objects::Sparse(table) => {
                DENSE_COPIES * table.shape().0 as f64 * table.shape().1 as f64 <= room(cx)
            }
            _ => false,
        };
        if !(fits_in_full(reference) && fits_in_full(&new.objects)) {
            return None;
        }
        if model.scaling.get().is_none() {
            // A failure is left for the distances to meet, and to explain.
            _ = model.scaling.set(scaling_to_coordinates(model, reference, cx).ok()?);
        }
        let scaling = model.scaling.get()?.as_ref()?;
        Some(Self { learned, scaling, reference, about_reference: &model.description })
    }

    /// The values of the new rows, and their description.
    pub fn place(&self, new: Dataset, cx: &Context) -> Result<(Matrix, Description)> {
        let about = new.description.clone();
        let Dataset { description, objects } =
            align_features(new, self.about_reference, cx).map_err(|error| about.explain(error))?;
        let placed = self.space(objects, cx).and_then(|space| {
            let points = features(&space)?;
            self.apply(points, &cx.beside(points))
        });
        let placed =
            placed.map_err(|error| description.explain_against(error, self.about_reference))?;
        Ok((placed, description))
    }

    fn apply(&self, points: &Matrix, cx: &Context) -> Result<Matrix> {
        let fitted = || self.space(lent(self.reference)?, cx);
        match self.learned {
            Learned::Map(map) => {
                map.project_points(points, &|| Ok(features(&fitted()?)?.clone()), cx)
            }
            Learned::Classifier(classifier, _) => classifier.scores_of_points(points, &fitted, cx),
            Learned::Regressor(regressor, _) => {
                Matrix::from_vec(points.rows(), 1, regressor.predict_points(points, &fitted, cx)?)
            }
            Learned::Clusters(_) | Learned::Barycentres(..) => unreachable!("they take no points"),
        }
    }

    fn space(&self, rows: Objects, cx: &Context) -> Result<PointSpace> {
        let points = rows.densified(cx)?.into_points()?;
        let cx = &cx.beside(&points);
        PointSpace::scaled(points, self.scaling, cx)
    }
}

/// What the model's measure does to rows, if that makes them coordinates.
fn scaling_to_coordinates(
    model: &Model,
    reference: &Arc<Objects>,
    cx: &Context,
) -> Result<Option<Scaling>> {
    let Some(measure) =
        model.recipe.measure.as_ref().filter(|measure| measure.is_always_euclidean())
    else {
        return Ok(None);
    };
    // A model that was read from a file fits its measure again.
    let scaling = match &measure.state.feature_scaling {
        Some(scaling) => Some(scaling.clone()),
        None => {
            let cx = &cx.beside(&**reference);
            let fit = model.recipe.fit(lent(reference)?, &model.description, cx)?;
            fit.measure.and_then(|measure| measure.state.feature_scaling)
        }
    };
    let Some(scaling) = scaling else { return Ok(None) };
    let first_row = reference.select(&[0], cx)?.densified(cx)?.into_points()?;
    let has_coordinates = PointSpace::scaled(first_row, &scaling, cx)?.coordinates().is_some();
    Ok(has_coordinates.then_some(scaling))
}

fn features(space: &PointSpace) -> Result<&Matrix> {
    space.coordinates().ok_or_else(|| invalid_data!("the measure gives these rows no coordinates"))
}
