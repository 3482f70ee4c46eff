//! The nearest neighbours of objects, among themselves or in a reference set.

use std::borrow::Cow;

use sch_base::buffers::Buffers;
use sch_base::resources::parallel;
use sch_base::tiles::evaluate::Form;
use sch_base::{Context, CrossDistances, Matrix, Result};
use sch_bernstein::Transform;
use sch_core::Neighbours;
use serde::{Serialize, Serializer};

use super::invented_groups::refuse_if_invented;
use super::matrix::{MatrixRequest, Values};
use super::rows::Rows;
use crate::dataset::{Dataset, Description};
use crate::space::{Paired, Provenance, Recipe, Space, pair_up};

/// The distances that are transformed at once, in the cache.
const DISTANCES_OF_A_JOB: usize = 1 << 15;

/// Which neighbours to find.
#[derive(Clone, Debug)]
pub struct NearestRequest {
    /// The steps to the distances.
    pub recipe: Recipe,
    /// How many each query gets.
    pub count: usize,
}

impl Default for NearestRequest {
    /// The one nearest neighbour.
    fn default() -> Self {
        Self { recipe: Recipe::default(), count: 1 }
    }
}

/// What a [`NearestRequest`] gives.
#[derive(Debug)]
pub struct NearestOutcome {
    /// Where the distances came from. Its objects are those of the reference set.
    pub provenance: Provenance,
    /// The queries.
    pub queries: Description,
    /// The neighbours of each query, as positions in the reference set.
    pub neighbours: Positions,
    /// The final distances to them, which are not squared.
    pub distances: Matrix,
}

/// The same number of positions for each query.
#[derive(Debug)]
pub struct Positions {
    all: Vec<usize>,
    count: usize,
}

impl Positions {
    /// Those of one query after another.
    pub fn into_all(self) -> Vec<usize> {
        self.all
    }

    /// Those of a query, the nearest first.
    pub fn of(&self, query: usize) -> &[usize] {
        &self.all[query * self.count..][..self.count]
    }
}

/// The results of a [`NearestOutcome`] by name.
#[derive(Debug, Serialize)]
pub struct NearestSummary<'a> {
    ids: &'a [String],
    neighbours: NeighbourIds<'a>,
    distances: Rows<'a>,
    guaranteed: bool,
}

/// A list of ids for each query, which is made only as it is written.
#[derive(Debug)]
struct NeighbourIds<'a>(&'a NearestOutcome);

impl Serialize for NeighbourIds<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let NearestOutcome { provenance, queries, neighbours, .. } = self.0;
        let ids = &provenance.description.ids;
        let ids_of = |query| Vec::from_iter(neighbours.of(query).iter().map(|&found| &ids[found]));
        serializer.collect_seq((0..queries.ids.len()).map(ids_of))
    }
}

impl NearestOutcome {
    /// The results by name.
    pub fn summary(&self) -> NearestSummary<'_> {
        NearestSummary {
            ids: &self.queries.ids,
            neighbours: NeighbourIds(self),
            distances: Rows(&self.distances),
            guaranteed: self.provenance.guaranteed,
        }
    }
}

impl NearestRequest {
    /// Without queries, each object of the reference set gets the nearest others. The measure is fitted on the reference set.
    ///
    /// # Errors
    /// If the recipe does not apply, the two inputs do not match, the reference set is too small, or the work is
    /// beyond a budget.
    pub fn run(
        &self,
        reference: Dataset,
        queries: Option<Dataset>,
        cx: &Context,
    ) -> Result<NearestOutcome> {
        let reference = self.recipe.steps.without_shallow_objects(reference, None, cx)?;
        let Some(queries) = queries else {
            let space = Space::new(reference, &self.recipe, cx)?;
            let about = &space.description;
            refuse_if_invented(&space).map_err(|error| about.explain(error))?;
            let found = Neighbours::among(space.untransformed(), self.count, &space.cx)
                .map_err(|error| about.explain(error))?;
            return outcome(
                space.provenance(&space.transform),
                about.clone(),
                found,
                &space.transform,
                cx,
            );
        };
        self.recipe.require_extension()?;
        let Paired { new, reference, recipe } =
            pair_up(queries, Cow::Owned(reference), &self.recipe, false, cx)?;
        let about = new.description.clone();
        if recipe.steps.repeats().is_some() {
            // A mean over draws has to be held.
            let mean = MatrixRequest { recipe, values: Values::Squared, rows: None }.run(
                reference.into_owned(),
                Some(new),
                cx,
            )?;
            let cx = &cx.beside(&mean.values);
            let found =
                Neighbours::new(&CrossDistances::from_squared(mean.values, cx)?, self.count, cx)?;
            return outcome(mean.provenance, about, found, &Transform::identity(), cx);
        }
        let space = Space::for_queries(reference.into_owned(), &recipe, &cx.beside(&new))?;
        self.of_aligned(&space, new, &space.cx)
    }

    /// The neighbours of objects that have the features of this space.
    pub(super) fn of_aligned(
        &self,
        space: &Space,
        new: Dataset,
        cx: &Context,
    ) -> Result<NearestOutcome> {
        let about = new.description;
        let is_covered = space.guarantee_covers(&new.objects);
        let found = space
            .untransformed_query(new.objects, cx)
            .and_then(|source| Neighbours::new(&source, self.count, cx))
            .map_err(|error| about.explain_against(error, &space.description))?;
        space.require_unsaturated_queries(found.squared()).map_err(|error| about.explain(error))?;
        let mut provenance = space.provenance(&space.transform);
        provenance.guaranteed &= is_covered;
        provenance.root_is_euclidean &= is_covered;
        provenance.notices.extend_from_slice(&about.notices);
        outcome(provenance, about, found, &space.transform, cx)
    }
}

/// A transformation keeps the order, so it is applied last. Saturating, it would tie distant neighbours.
fn outcome(
    provenance: Provenance,
    queries: Description,
    neighbours: Neighbours,
    transform: &Transform,
    cx: &Context,
) -> Result<NearestOutcome> {
    let (all, mut distances) = neighbours.into_parts();
    let count = distances.columns();
    let batch = DISTANCES_OF_A_JOB.div_ceil(count);
    let jobs = (0..).step_by(batch).zip(distances.as_mut_slice().chunks_mut(batch * count));
    parallel::for_each(cx, jobs, |(first, values)| {
        let untransformed = values.to_vec();
        transform.apply(values).map_err(|error| {
            let at_fault = untransformed.iter().position(|value| transform.value(*value).is_err());
            queries.explain(error.at_object(first + at_fault.unwrap_or(0) / count))
        })?;
        Form::Distance.apply(values);
        Ok(())
    })?;
    Ok(NearestOutcome { provenance, queries, neighbours: Positions { all, count }, distances })
}
