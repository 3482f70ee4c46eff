//! Whether new objects are like the fitted ones, and so whether their predictions can be trusted.
//!
//! An object's typicality is the share of the fitted objects that lie at least as far from their nearest neighbour as it
//! does. For objects from the same source that is about uniform. Of a large reference set only a sample takes part, so that
//! this never costs much more than the prediction.

use sch_base::buffers::Buffers;
use sch_base::resources::budget::holding;
use sch_base::{Context, Cross, CrossDistances, ErrorKind, Matrix, Result, invalid_parameter};

use super::fitted::{Learned, Model};
use super::prediction::Prediction;
use super::reference::lent;
use super::spacing::Spacing;
use crate::dataset::{Dataset, Description, evenly};
use crate::space::{Recipe, Space};

/// Distances that take more operations than this are stored, so as to serve both the prediction and the typicality.
const WORK_WORTH_STORING: f64 = 300.0;

impl Model {
    /// The typicality of each new object, with their description. There is none if the model is one of a matrix, and
    /// was saved without what that takes.
    ///
    /// # Errors
    /// As for [`Model::predict`].
    pub fn typicality(
        &self,
        new: Dataset,
        cx: &Context,
    ) -> Result<Option<(Vec<f64>, Description)>> {
        let Some(spacing) = self.spacing(cx)? else { return Ok(None) };
        let judge = |distances: &dyn Cross, cx: &Context| spacing.typicality(distances, cx);
        self.sample(cx)?.with_distances(new, cx, judge).map(Some)
    }

    /// The same, where it is an error if there is none.
    ///
    /// # Errors
    /// In that case, and as for [`Model::predict`].
    pub fn required_typicality(
        &self,
        new: Dataset,
        cx: &Context,
    ) -> Result<(Vec<f64>, Description)> {
        let refusal = || {
            invalid_parameter!(
                "this model of a matrix has not kept the distances to the nearest neighbours"
            )
        };
        self.typicality(new, cx)?.ok_or_else(|| refusal().or("fit it to the objects themselves"))
    }

    /// Like [`Model::predict_with_probabilities`], with any [typicality](Model::typicality).
    ///
    /// # Errors
    /// As for [`Model::predict`].
    pub fn predict_in_full(
        &self,
        new: Dataset,
        cx: &Context,
    ) -> Result<(Prediction, Option<Matrix>, Option<Vec<f64>>)> {
        let spacing = self.spacing(cx)?;
        let are_barycentres = matches!(self.learned, Learned::Barycentres(..));
        let Some(spacing) = spacing.filter(|_| !self.is_sampled() && !are_barycentres) else {
            let (prediction, probabilities) =
                self.predict_with_probabilities(new.clone(), &cx.beside(&new))?;
            let typicality =
                self.typicality(new, &cx.beside(&prediction.values).beside(&probabilities))?;
            return Ok((prediction, probabilities, typicality.map(|(values, _)| values)));
        };
        let both = |distances: &dyn Cross, cx: &Context| {
            let stored = stored_if_costly(distances, cx)?;
            let (rows, columns) = distances.shape();
            let cx =
                &holding(cx, if stored.is_some() { rows as f64 * columns as f64 } else { 0.0 });
            let distances = stored.as_ref().map_or(distances, |stored| stored);
            Ok((self.apply(distances, cx)?, spacing.typicality(distances, cx)?))
        };
        let ((values, typicality), description) = self.with_distances(new, cx, both)?;
        let probabilities = self.learned.probabilities(&values);
        Ok((
            self.with_classes(Prediction::new(values, description)),
            probabilities,
            Some(typicality),
        ))
    }

    /// That of the reference set, which is measured now unless it is known.
    pub(super) fn spacing(&self, cx: &Context) -> Result<Option<&Spacing>> {
        if self.spacing.get().is_some() || self.objects().is_none() {
            return Ok(self.spacing.get());
        }
        let sample = self.sample(cx)?;
        let objects = lent(sample.kept.shared().expect("it has objects"))?;
        let reference = Dataset { description: sample.description.clone(), objects };
        let space =
            Space::with_faults(reference, &Recipe { repair: None, ..sample.recipe.clone() }, cx)?;
        let spacing = Spacing::of(space.untransformed(), sample.units.as_deref(), &space.cx);
        let spacing = spacing.map_err(|error| sample.description.explain(error))?;
        if let Some(embedded) = space.base.embedded() {
            sample.embedded.get_or_init(|| embedded);
        }
        Ok(Some(self.spacing.get_or_init(|| spacing)))
    }

    /// A model of the objects that take part. It serves only for its distances.
    fn sample(&self, cx: &Context) -> Result<&Self> {
        if !self.is_sampled() {
            return Ok(self);
        }
        if self.sample.get().is_none() {
            let chosen = evenly(self.description.ids.len(), self.learned.most_for_typicality());
            _ = self.sample.set(Box::new(self.restricted_to(&chosen, self.learned.clone(), cx)?));
        }
        Ok(self.sample.get().expect("it has been set"))
    }
}

/// Neighbours that lower bounds find need few of the distances, so those are not stored.
fn stored_if_costly(distances: &dyn Cross, cx: &Context) -> Result<Option<CrossDistances>> {
    if distances.work_per_entry() <= WORK_WORTH_STORING || distances.bounded().is_some() {
        return Ok(None);
    }
    match CrossDistances::from_source(distances, cx) {
        Err(error) if error.kind() == ErrorKind::OverBudget => Ok(None),
        stored => stored.map(Some),
    }
}
