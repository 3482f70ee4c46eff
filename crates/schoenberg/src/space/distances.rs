//! A fitted space, and its distances.

use std::sync::Arc;

use sch_core::{Context, Guarantee, Matrix, SquaredDistances};
use sch_pipeline::analyses::fitted_space::FittedSpace;
use sch_pipeline::analyses::matrix::{MatrixOutcome, Values};
use sch_pipeline::dataset as pipeline;

use crate::dataset::Dataset;
use crate::error::{Notice, Result};
use crate::params::{Fit, HasOptions, Params};

/// A reference set of objects, with the steps and the fitted measure that give their distances.
///
/// Whatever the measure learns, such as a covariance or a bandwidth, it learns from the reference set alone.
/// The space stores no distances, so each call computes those that it needs. Clones share the objects.
///
/// ```
/// use schoenberg::prelude::*;
///
/// let words = Dataset::from_strings(["kitten", "sitting", "mitten"])?;
/// let space = Space::params().measure("levenshtein").fit(&words)?;
/// assert_eq!(space.distances()?.values.row(0), [0.0, 3.0, 1.0]);
///
/// let queries = Dataset::from_strings(["sitten"])?;
/// assert_eq!(space.distances_from(&queries)?.values.row(0), [1.0, 2.0, 1.0]);
/// # Ok::<(), schoenberg::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Space {
    pub(super) reference: Arc<Dataset>,
    pub(super) fitted: Arc<FittedSpace>,
    pub(super) cx: Context,
    notices: Vec<Notice>,
}

/// Distances to the objects of a [`Space`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Distances {
    /// The id of each row. The columns are those of [`Space::ids`].
    pub ids: Vec<String>,
    /// The distances `d`, which are not squared, or else the kernel.
    pub values: Matrix,
    /// The notes and warnings.
    pub notices: Vec<Notice>,
}

impl HasOptions for Space {
    type Options = ();
}

impl Fit for Params<Space> {
    type Fitted = Space;

    fn fit(&self, dataset: &Dataset) -> Result<Space> {
        let recipe = self.fixed_recipe()?;
        let reference = Dataset {
            contents: dataset.copy_for(&recipe)?,
            roles: dataset.roles.clone(),
            ..*dataset
        };
        let fitted = FittedSpace::new(reference.contents.clone(), &recipe, &self.cx)
            .map_err(|error| dataset.error(error))?;
        Ok(Space {
            reference: Arc::new(reference),
            notices: Notice::all(&fitted.provenance.notices, dataset.origin),
            fitted: Arc::new(fitted),
            cx: self.cx.clone(),
        })
    }
}

impl Space {
    /// The default settings, which are those of `sch matrix`.
    pub fn params() -> Params<Self> {
        Params::default()
    }

    /// The ids of the reference set, less any objects that have too few counts to be rarefied.
    pub fn ids(&self) -> &[String] {
        &self.fitted.provenance.description.ids
    }

    /// The spec of the measure. A space of a matrix has none.
    pub fn measure(&self) -> Option<String> {
        self.fitted.recipe.measure.as_ref().map(ToString::to_string)
    }

    /// Whether the distances are Euclidean by construction. If not, [`Space::check`] finds out.
    pub fn is_guaranteed_euclidean(&self) -> bool {
        self.fitted.provenance.guaranteed
    }

    /// The notes and warnings of the fit.
    pub fn notices(&self) -> &[Notice] {
        &self.notices
    }

    /// The square matrix of the distances within the reference set.
    ///
    /// # Errors
    /// If a distance is undefined, or the work is beyond a budget.
    pub fn distances(&self) -> Result<Distances> {
        self.values_of(Values::Distance, None)
    }

    /// The distances from new objects, with a row for each, to the reference set.
    ///
    /// # Errors
    /// If the queries are of another kind or have other features, the space is one of a matrix, its repair does
    /// not extend to new objects, or the work is beyond a budget.
    pub fn distances_from(&self, queries: &Dataset) -> Result<Distances> {
        self.values_of(Values::Distance, Some(queries))
    }

    /// The kernel within the reference set: the measure's own, normalised, or else `exp(−D)`.
    ///
    /// # Errors
    /// If it is not positive definite, or as for [`Space::distances`].
    pub fn kernel(&self) -> Result<Distances> {
        self.values_of(Values::Kernel, None)
    }

    /// The kernel between new objects, with a row for each, and the reference set.
    ///
    /// # Errors
    /// If it is not positive definite, or as for [`Space::distances_from`].
    pub fn kernel_from(&self, queries: &Dataset) -> Result<Distances> {
        self.values_of(Values::Kernel, Some(queries))
    }

    /// The squared distances within the reference set, as a source for any analysis of the libraries.
    ///
    /// # Errors
    /// As for [`Space::distances`].
    pub fn to_source(&self) -> Result<SquaredDistances> {
        let outcome = self.matrix(Values::Squared, None)?;
        let guarantee = Guarantee::euclidean_if(outcome.provenance.guaranteed);
        Ok(SquaredDistances::trusted(outcome.values, guarantee))
    }

    fn values_of(&self, wanted: Values, queries: Option<&Dataset>) -> Result<Distances> {
        let MatrixOutcome { provenance, rows, values } = self.matrix(wanted, queries)?;
        let origin = queries.unwrap_or(&self.reference).origin;
        Ok(Distances { ids: rows, values, notices: Notice::all(&provenance.notices, origin) })
    }

    fn matrix(&self, values: Values, queries: Option<&Dataset>) -> Result<MatrixOutcome> {
        self.fitted
            .matrix(values, self.copy_of_queries(queries)?, &self.cx)
            .map_err(|error| queries.unwrap_or(&self.reference).error(error))
    }

    pub(super) fn copy_of_reference(&self) -> pipeline::Dataset {
        self.reference.contents.clone()
    }

    pub(super) fn copy_of_queries(
        &self,
        queries: Option<&Dataset>,
    ) -> Result<Option<pipeline::Dataset>> {
        let expected = self.reference.contents.objects.expected();
        queries.map(|queries| queries.copy_as(expected)).transpose()
    }
}
