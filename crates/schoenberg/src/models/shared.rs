//! What every model can do.

use std::path::Path;
use std::sync::Arc;

use sch_base::invalid_data;
use sch_core::{Context, Matrix};
use sch_io::source::Origin;
use sch_pipeline::model::{self as pipeline, Learned};
use sch_pipeline::space::Provenance;

use crate::dataset::Dataset;
use crate::error::{Notice, Result};
use crate::reader::Reader;
use crate::resources::default_context;

/// What messages call a model that comes from no file.
const NAME: &str = "the model";

/// A model that can be applied to new objects.
pub trait Predict {
    /// What it says of them.
    type Prediction;

    /// Compares the new objects with the fitted ones, under the model's own steps and measure.
    ///
    /// Features are matched by name where both sides have names. The prediction has the ids of the new
    /// objects, less any that have too few counts to be rarefied.
    ///
    /// # Errors
    /// If the new objects are of another kind or have other features, the measure is undefined for one, or the
    /// work is beyond a budget.
    fn predict(&self, new: &Dataset) -> Result<Self::Prediction>;
}

/// Saving and loading a model, and what it was fitted with.
///
/// The file is the one that the `sch` command and the Python package read and write. It holds the fitted
/// objects, so it needs no other file, and it opens in every later release.
///
/// A model is `Send` and `Sync`, and its clones share the fitted objects.
pub trait Model: Wrapper {
    /// Reads a model file.
    ///
    /// # Errors
    /// If it cannot be read, is damaged, comes from a later release, or holds another kind of model.
    fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(path, default_context())
    }

    /// Like [`Model::load`], with the threads and budgets for reading and for predictions.
    ///
    /// # Errors
    /// As for [`Model::load`].
    fn load_with(path: impl AsRef<Path>, cx: Context) -> Result<Self> {
        let model = pipeline::Model::load(path.as_ref(), &cx)?;
        Self::wrap(Fitted::loaded(model, cx))
    }

    /// Reads the contents of a model file, such as those of `include_bytes!`.
    ///
    /// # Errors
    /// As for [`Model::load`].
    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let cx = default_context();
        let model = pipeline::Model::read(&Origin::Bytes(bytes.to_vec()), NAME, &cx)?;
        Self::wrap(Fitted::loaded(model, cx))
    }

    /// Writes the model file. An earlier file is replaced whole or not at all.
    ///
    /// # Errors
    /// If it cannot be written.
    fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let Fitted { model, cx, .. } = self.fitted();
        Ok(pipeline::Model::clone(model).save(path.as_ref(), cx)?)
    }

    /// The contents of the model file.
    ///
    /// # Errors
    /// If a part of the model has no form in the file.
    fn to_bytes(&self) -> Result<Vec<u8>> {
        let Fitted { model, cx, .. } = self.fitted();
        Ok(pipeline::Model::clone(model).into_bytes(cx)?)
    }

    /// For each new object, the share of the fitted objects that lie at least as far from their nearest neighbour as it
    /// does. A prediction for one with a value near 0 is not to be trusted.
    ///
    /// # Errors
    /// As for [`Predict::predict`], and for a model of a matrix that was saved without what this takes.
    fn typicality(&self, new: &Dataset) -> Result<Vec<f64>> {
        let Fitted { model, cx, .. } = self.fitted();
        let (_, expected, _) = model.input();
        let (values, _) = model
            .required_typicality(new.copy_as(expected)?, cx)
            .map_err(|error| new.error(error))?;
        Ok(values)
    }

    /// Under the measure `learned`, each feature's name and its share of the inertia.
    fn importances(&self) -> Vec<(String, f64)> {
        self.fitted().model.importances().0
    }

    /// Each view's name and its share of the inertia, if there are several.
    fn view_weights(&self) -> Vec<(String, f64)> {
        self.fitted().model.recipe.views.shares().0
    }

    /// The same model, with other threads and budgets for its predictions.
    #[must_use]
    fn with_context(mut self, cx: Context) -> Self {
        self.fitted_mut().cx = cx;
        self
    }

    /// Reads new objects as the fitted ones were read, as `sch predict` does. The columns that were no
    /// features then, such as the labels, may be there or not.
    ///
    /// # Errors
    /// As for [`Reader::read`].
    fn read(&self, path: impl AsRef<Path>) -> Result<Dataset> {
        self.read_with(&Reader::new().context(self.fitted().cx.clone()), path)
    }

    /// Like [`Model::read`], with options that replace the model's own.
    ///
    /// # Errors
    /// As for [`Reader::read`].
    fn read_with(&self, reader: &Reader, path: impl AsRef<Path>) -> Result<Dataset> {
        reader.read_for(&self.fitted().model, path.as_ref())
    }

    /// The ids of the fitted objects, less any that the fit has left out. Ridge on landmarks keeps those alone.
    fn ids(&self) -> &[String] {
        &self.fitted().model.description.ids
    }

    /// The spec of the measure, with the numbers that were tuned. A model of a matrix has none.
    fn measure(&self) -> Option<String> {
        self.fitted().model.recipe.measure.as_ref().map(ToString::to_string)
    }

    /// The transformation, with the numbers that were tuned. It displays as its spec.
    ///
    /// # Errors
    /// If the model file was damaged.
    fn transform(&self) -> Result<sch_bernstein::Transform> {
        Ok(self.fitted().model.transform()?)
    }

    /// The spec of the method, with the numbers that were tuned. For a map it is that of the solver.
    fn method(&self) -> String {
        self.fitted().model.learned.method()
    }

    /// The notes and warnings of the fit. The file does not keep them.
    fn notices(&self) -> &[Notice] {
        &self.fitted().notices
    }
}

/// A public type around a [`Fitted`] of one kind. No other crate can name this trait, or implement [`Model`].
pub trait Wrapper: Sized {
    #[doc(hidden)]
    fn wrap(fitted: Fitted) -> Result<Self>;
    #[doc(hidden)]
    fn fitted(&self) -> &Fitted;
    #[doc(hidden)]
    fn fitted_mut(&mut self) -> &mut Fitted;
}

/// A model of any kind.
#[derive(Clone, Debug)]
pub struct Fitted {
    model: Arc<pipeline::Model>,
    notices: Vec<Notice>,
    cx: Context,
}

/// What a [`Fitted`] says of new objects, before its wrapper gives that a type.
pub(super) struct Applied {
    pub ids: Vec<String>,
    pub prediction: pipeline::Prediction,
    pub probabilities: Option<Matrix>,
    pub notices: Vec<Notice>,
}

impl Fitted {
    pub(super) fn new(
        mut model: pipeline::Model,
        provenance: &Provenance,
        dataset: &Dataset,
        cx: &Context,
    ) -> Self {
        model.description.name = NAME.to_owned();
        let notices = Notice::all(&provenance.notices, dataset.origin);
        Self { model: Arc::new(model), notices, cx: cx.clone() }
    }

    fn loaded(model: pipeline::Model, cx: Context) -> Self {
        Self { model: Arc::new(model), notices: Vec::new(), cx }
    }

    pub(super) fn learned(&self) -> &Learned {
        &self.model.learned
    }

    /// The error for loading it as another kind of model, such as a `"classifier"`.
    pub(super) fn is_not_a(&self, wanted: &str) -> crate::Error {
        invalid_data!("it is a {}, and not a {wanted}", self.learned().name())
            .or("load a model of any kind with AnyModel::load")
            .within(&self.model.description.name)
            .into()
    }

    pub(super) fn apply(&self, new: &Dataset) -> Result<Applied> {
        let (_, expected, _) = self.model.input();
        let (prediction, probabilities) = self
            .model
            .predict_with_probabilities(new.copy_as(expected)?, &self.cx)
            .map_err(|error| new.error(error))?;
        Ok(Applied {
            ids: prediction.description.ids.to_vec(),
            notices: Notice::all(&prediction.notices, new.origin),
            prediction,
            probabilities,
        })
    }
}
