//! A reference set with its measure fitted once, for any number of later queries.

use std::fmt;

use sch_base::buffers::Buffers;
use sch_base::tiles::evaluate::{Form, rows_as};
use sch_base::{Context, Result};

use super::matrix::{MatrixOutcome, MatrixRequest, Values};
use super::nearest::{NearestOutcome, NearestRequest};
use crate::dataset::{Dataset, align_features};
use crate::space::{Provenance, Recipe, Space};

/// Objects, with all that their measure has taken from them.
pub struct FittedSpace {
    /// The objects, less any that have too few counts to be rarefied.
    pub reference: Dataset,
    /// The steps, with the fitted measure.
    pub recipe: Recipe,
    /// Where the distances come from.
    pub provenance: Provenance,
    /// The objects as the measure keeps them, unless each query is a mean over draws.
    space: Option<Space>,
}

impl fmt::Debug for FittedSpace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FittedSpace").field("steps", &self.provenance.steps).finish_non_exhaustive()
    }
}

impl FittedSpace {
    /// Fits the measure.
    ///
    /// # Errors
    /// If a step does not apply to the objects, or the work is beyond a budget.
    pub fn new(reference: Dataset, recipe: &Recipe, cx: &Context) -> Result<Self> {
        let reference = recipe.steps.without_shallow_objects(reference, None, cx)?;
        let cx = &cx.beside(&reference);
        let mut space = None;
        let provenance = if recipe.steps.repeats().is_none() && !reference.objects.are_a_matrix() {
            let space = space.insert(Space::for_queries(reference.clone(), recipe, cx)?);
            // One row shows that the measure applies.
            let source = space.transform.of(space.untransformed());
            rows_as(Form::Squared, &source, 0..1, &space.cx)
                .map_err(|error| space.description.explain(error))?;
            // Each query brings its own threads and budgets.
            space.cx = Context::new();
            space.provenance(&space.transform)
        } else {
            let request =
                MatrixRequest { recipe: recipe.clone(), values: Values::Squared, rows: Some(0..1) };
            request.run(reference.clone(), None, cx)?.provenance
        };
        let recipe = Recipe {
            measure: provenance.measure.clone(),
            views: provenance.views.clone(),
            ..recipe.clone()
        };
        Ok(Self { reference, recipe, provenance, space })
    }

    /// The values from some objects, or else from the reference set itself, to the reference set.
    ///
    /// # Errors
    /// As for [`MatrixRequest::run`].
    pub fn matrix(
        &self,
        values: Values,
        queries: Option<Dataset>,
        cx: &Context,
    ) -> Result<MatrixOutcome> {
        let form = match values {
            Values::Distance => Some(Form::Distance),
            Values::Squared => Some(Form::Squared),
            // That is the kernel, and it needs no test.
            Values::Kernel if self.is_kernel_of_distances(queries.as_ref()) => Some(Form::Kernel),
            _ => None,
        };
        let (Some(form), Some(space)) = (form, self.space_for(queries.as_ref())?) else {
            let request = MatrixRequest { recipe: self.recipe.clone(), values, rows: None };
            return request.run(self.reference.clone(), queries, cx);
        };
        let Dataset { description, objects } =
            self.aligned(queries.expect("there is a space for them"), cx)?;
        let rows = 0..objects.count();
        let values = space
            .untransformed_query(objects, cx)
            .and_then(|query| rows_as(form, &space.transform.of(query), rows, cx))
            .map_err(|error| description.explain_against(error, &space.description))?;
        let provenance = Provenance { notices: description.notices, ..self.provenance.clone() };
        Ok(MatrixOutcome { provenance, rows: description.ids.to_vec(), values })
    }

    /// The nearest objects of the reference set to some objects, or else the nearest others of each of its own.
    ///
    /// # Errors
    /// As for [`NearestRequest::run`].
    pub fn nearest(
        &self,
        count: usize,
        queries: Option<Dataset>,
        cx: &Context,
    ) -> Result<NearestOutcome> {
        let request = NearestRequest { recipe: self.recipe.clone(), count };
        match (self.space_for(queries.as_ref())?, queries) {
            (Some(space), Some(queries)) => {
                request.of_aligned(space, self.aligned(queries, cx)?, cx)
            }
            (_, queries) => request.run(self.reference.clone(), queries, cx),
        }
    }

    /// The kept space, if there are queries and they leave it as it is.
    fn space_for(&self, queries: Option<&Dataset>) -> Result<Option<&Space>> {
        let Some(queries) = queries else { return Ok(None) };
        self.recipe.require_extension()?;
        Ok(self.space.as_ref().filter(|_| !queries.description.takes_absent_as_zero))
    }

    fn is_kernel_of_distances(&self, queries: Option<&Dataset>) -> bool {
        let suits = |(space, queries): (&Space, &Dataset)| {
            space.base.costs().is_none() && space.guarantee_covers(&queries.objects)
        };
        self.provenance.guaranteed && self.space.as_ref().zip(queries).is_some_and(suits)
    }

    fn aligned(&self, queries: Dataset, cx: &Context) -> Result<Dataset> {
        let about = queries.description.clone();
        let aligned = align_features(queries, &self.reference.description, cx)
            .map_err(|error| about.explain(error))?;
        self.recipe.steps.without_shallow_objects(aligned, Some(&self.reference), cx)
    }
}
