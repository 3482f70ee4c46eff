//! A fitted space, and its distances.

use std::sync::Arc;

use sch_core::{Context, Guarantee, Matrix, SquaredDistances};
use sch_pipeline::analyses::matrix::{MatrixOutcome, MatrixRequest, Values};
use sch_pipeline::dataset as pipeline;
use sch_pipeline::space::Recipe;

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
    pub(super) recipe: Recipe,
    pub(super) cx: Context,
    ids: sch_pipeline::dataset::Ids,
    is_euclidean: bool,
    notices: Vec<Notice>,
}

/// Distances to the objects of a [`Space`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Distances {
    /// The id of each row. The columns are those of [`Space::ids`].
    pub ids: Vec<String>,
    /// The distances `d`, which are not squared.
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
        // Computing one row fits the measure, and shows that every step applies.
        let request = MatrixRequest { recipe, values: Values::Squared, rows: Some(0..1) };
        let provenance = request
            .run(reference.contents.clone(), None, &self.cx)
            .map_err(|error| dataset.error(error))?
            .provenance;
        Ok(Space {
            reference: Arc::new(reference),
            recipe: Recipe { measure: provenance.measure, ..request.recipe },
            cx: self.cx.clone(),
            ids: provenance.description.ids,
            is_euclidean: provenance.guaranteed,
            notices: Notice::all(&provenance.notices, dataset.origin),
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
        &self.ids
    }

    /// The spec of the measure. A space of a matrix has none.
    pub fn measure(&self) -> Option<String> {
        self.recipe.measure.as_ref().map(ToString::to_string)
    }

    /// Whether the distances are Euclidean by construction. If not, [`Space::check`] finds out.
    pub fn is_guaranteed_euclidean(&self) -> bool {
        self.is_euclidean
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
        self.distances_of(None)
    }

    /// The distances from new objects, with a row for each, to the reference set.
    ///
    /// # Errors
    /// If the queries are of another kind or have other features, the space is one of a matrix, its repair does
    /// not extend to new objects, or the work is beyond a budget.
    pub fn distances_from(&self, queries: &Dataset) -> Result<Distances> {
        self.distances_of(Some(queries))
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

    fn distances_of(&self, queries: Option<&Dataset>) -> Result<Distances> {
        let MatrixOutcome { provenance, rows, values } = self.matrix(Values::Distance, queries)?;
        let origin = queries.unwrap_or(&self.reference).origin;
        Ok(Distances { ids: rows, values, notices: Notice::all(&provenance.notices, origin) })
    }

    fn matrix(&self, values: Values, queries: Option<&Dataset>) -> Result<MatrixOutcome> {
        MatrixRequest { recipe: self.recipe.clone(), values, rows: None }
            .run(self.copy_of_reference(), self.copy_of_queries(queries)?, &self.cx)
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
