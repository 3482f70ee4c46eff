//! What the test for clusters is told about the making of the distances.

use sch_base::buffers::{Buffers, Footprint};
use sch_base::resources::budget::room;
use sch_base::{Context, Cross, ErrorKind, Geometry, Matrix, Result};
use sch_cluster::ValleyTest;

use crate::dataset::{Dataset, Objects};
use crate::space::{Recipe, Space};

/// A table with more values than this in its sample is so wide that no one step shows on its axes.
const MOST_VALUES: f64 = 4e6;
/// The copies of the sample's values that the test may hold at once.
const COPIES: f64 = 8.0;

/// The features of the objects that the test looks at.
pub(super) struct TestedRows {
    pub objects: Vec<usize>,
    pub values: Matrix,
    /// The space of these rows alone, if they are only a sample, or are rarefied.
    sample_space: Option<Space>,
}

impl TestedRows {
    /// There are none unless the objects are rows of numbers, and can be measured without the rest.
    pub fn of(dataset: &Dataset, recipe: &Recipe, cx: &Context) -> Result<Option<Self>> {
        let (count, width) = match &dataset.objects {
            // A mean over draws has no rows.
            _ if recipe.steps.repeats().is_some() => return Ok(None),
            Objects::Points(points) => points.shape(),
            Objects::Sparse(table) => table.shape(),
            _ => return Ok(None),
        };
        let objects = ValleyTest::sample(count, recipe.seed, cx);
        let size = objects.len() as f64 * width as f64;
        if size > MOST_VALUES || COPIES * size > room(cx) / 2.0 {
            return Ok(None);
        }
        match Self::among(objects, dataset, recipe, cx) {
            Err(error) if error.kind() != ErrorKind::Cancelled => Ok(None),
            found => found,
        }
    }

    fn among(
        objects: Vec<usize>,
        dataset: &Dataset,
        recipe: &Recipe,
        cx: &Context,
    ) -> Result<Option<Self>> {
        let mut sample = dataset.select(&objects, cx)?;
        // Steps are measured before any repair, which not every new row can be given.
        let mut recipe = Recipe { repair: None, ..recipe.clone() };
        let mut needs_sample_space = objects.len() < dataset.objects.count();
        // A changed row would be drawn anew, so the steps are those of the counts that were drawn.
        if let Some((drawing, rest)) = recipe.steps.split_after_rarefying() {
            sample = drawing.applied_to(&sample, recipe.seed, cx)?;
            recipe.steps = rest;
            needs_sample_space = true;
        }
        let values = match &sample.objects {
            Objects::Points(values) => values.clone(),
            Objects::Sparse(table) => table.to_dense(cx)?,
            _ => return Ok(None),
        };
        let cx = cx.beside(&values);
        let sample_space =
            if needs_sample_space { Some(Space::new(sample, &recipe, &cx)?) } else { None };
        Ok(Some(Self { objects, values, sample_space }))
    }

    /// The squared distances from other rows to these. `whole` is the space of all the objects.
    pub fn query<'a>(&'a self, others: Matrix, whole: &'a Space) -> Result<Box<dyn Cross + 'a>> {
        self.sample_space.as_ref().unwrap_or(whole).plain_query(Objects::Points(others))
    }
}

impl Footprint for TestedRows {
    /// A space holds its rows twice.
    fn footprint(&self) -> f64 {
        let copies = if self.sample_space.is_some() { 3.0 } else { 1.0 };
        copies * self.values.footprint()
    }
}

/// Whether the untransformed squared distances are `2 − 2k`, for a kernel with `0 ≤ k ≤ 1`.
pub(super) fn is_normalised_kernel(space: &Space) -> bool {
    if space.repaired.is_some() {
        return false;
    }
    if let Some((values, geometry)) = space.base.given_kernel() {
        let has_unit_diagonal = (0..values.rows()).all(|i| values[(i, i)] == 1.0);
        let is_normalised = match geometry {
            Geometry::Feature => has_unit_diagonal,
            other => other == Geometry::Normalised,
        };
        return is_normalised && values.as_slice().iter().all(|value| *value >= 0.0);
    }
    let has_kernel = space.base.costs().is_some_and(|costs| costs.temperature() > 0.0);
    has_kernel && space.geometry.unwrap_or_default() == Geometry::Normalised
}
