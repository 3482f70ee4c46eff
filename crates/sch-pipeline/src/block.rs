//! Blocks of distances, costs or kernel values.

use std::ops::Range;

use sch_base::invalid_parameter;
use sch_base::tiles::evaluate;
use sch_bernstein::Transform;
use sch_core::{Context, Error, Geometry, Matrix, Quantity, Result};

use crate::base::{SATURATED, choose_measure};
use crate::features::align_features;
use crate::objects::Objects;
use crate::{Dataset, Measure, Recipe, Space};

/// The numbers that a matrix can show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Values {
    /// `d`.
    Distance,
    /// `D`.
    Squared,
    /// A measure's raw cost.
    Cost,
    /// `ln K`.
    LogKernel,
    /// The normalised kernel or, for a measure that is no kernel, `exp(−D)`.
    Kernel,
}

/// Some rows of a matrix.
#[derive(Debug)]
pub struct Block {
    /// The numbers.
    pub values: Matrix,
    /// The ids of the rows.
    pub rows: Vec<String>,
    /// The ids of the columns.
    pub columns: Vec<String>,
    /// How they were computed, in words.
    pub steps: String,
    /// Whether the distances that go with them are Euclidean by construction.
    pub guaranteed: bool,
    /// What the user should know about them.
    pub warnings: Vec<String>,
}

impl Block {
    /// The values from `others`, or else from `reference` itself, to `reference`, on which the recipe
    /// is fitted. A range of rows that reaches past the end stops there.
    ///
    /// # Errors
    /// If the values do not exist for this recipe, the two inputs do not match, the rows do not
    /// exist, or the work is beyond a budget.
    pub fn new(
        reference: Dataset,
        others: Option<Dataset>,
        recipe: &Recipe,
        values: Values,
        rows: Option<Range<usize>>,
        cx: &Context,
    ) -> Result<Self> {
        let about = reference.description.clone();
        let own = others.as_ref().map_or(&about, |others| &others.description).clone();
        let rows = match rows.unwrap_or(0..usize::MAX) {
            rows if rows.start < own.ids.len() => rows.start..rows.end.min(own.ids.len()),
            rows => {
                return Err(invalid_parameter!(
                    "there is no row {}; they run from 0 to {}",
                    rows.start,
                    own.ids.len() - 1
                ));
            }
        };
        if let Some(repair) = recipe.repair.filter(|repair| others.is_some() && !repair.extends()) {
            return Err(invalid_parameter!(
                "the repair {repair} cannot extend to other objects; use lingoes, cailliez or power"
            ));
        }
        let explain = |error: Error, first_row: usize| {
            let error = error.with_cross_ids(&own.ids[first_row..], &about.ids);
            own.explain(error.with_feature_names(about.features.as_deref().unwrap_or_default()))
        };
        let others = others
            .map(|others| align_features(others, &about))
            .transpose()
            .map_err(|error| explain(error, 0))?;
        let finish = |values, steps, guaranteed, warnings| {
            Ok(Self {
                values,
                rows: own.ids[rows.clone()].to_vec(),
                columns: about.ids.clone(),
                steps,
                guaranteed,
                warnings,
            })
        };

        let measure =
            choose_measure(&reference.objects, recipe).map_err(|error| about.explain(error))?;
        let quantity = match values {
            Values::Distance | Values::Squared => None,
            Values::Cost => Some(Quantity::Cost),
            Values::LogKernel => Some(Quantity::LogKernel),
            Values::Kernel => Some(Quantity::NormalisedKernel),
        };
        match (quantity, measure, &reference.objects) {
            (Some(quantity), Some(Measure::Cost(measure)), objects) => {
                let (comparison, steps) = measure
                    .fit(objects.clone(), &about, recipe.seed, cx)
                    .map_err(|error| about.explain(error))?;
                if values != Values::Kernel || comparison.temperature() > 0.0 {
                    require_raw(recipe)?;
                    let guaranteed = recipe.geometry != Some(Geometry::Divergence)
                        && comparison.is_positive_definite(others.as_ref());
                    let table =
                        comparison.table(quantity, others, rows.clone(), cx).map_err(|error| {
                            match error.to_string().starts_with("columns") {
                                true => about.explain(error),
                                false => explain(error, rows.start),
                            }
                        });
                    let table = table?;
                    let saturated = values == Values::Kernel && is_saturated(&table);
                    return finish(
                        table,
                        steps,
                        guaranteed,
                        Vec::from_iter(saturated.then(|| SATURATED.to_owned())),
                    );
                }
            }
            (Some(Quantity::NormalisedKernel), None, Objects::Kernel(kernel))
                if others.is_none() =>
            {
                require_raw(recipe)?;
                let normalised = kernel
                    .clone()
                    .normalised()
                    .map_err(|error| about.explain(error))?
                    .into_values();
                let block = Matrix::from_rows(
                    &rows.clone().map(|i| normalised.row(i)).collect::<Vec<_>>(),
                )?;
                return finish(block, "of the kernel, normalised".to_owned(), false, Vec::new());
            }
            (Some(Quantity::Cost | Quantity::LogKernel), ..) => {
                return Err(invalid_parameter!(
                    "only a measure with costs, such as dtw, has cost and log-kernel values; ask for distance"
                ));
            }
            _ => {}
        }

        let space = Space::new(reference, recipe, cx)?;
        let guaranteed = space.guarantee().is_euclidean()
            && others.as_ref().is_none_or(|others| space.guarantee_covers(others));
        let source = space.transform().of(space.untransformed());
        let squared = match others {
            Some(others) => space
                .query(others)
                .and_then(|query| evaluate::rows(&query, rows.clone(), space.context())),
            None if rows.len() == about.ids.len() => evaluate::symmetric(&source, space.context()),
            None => evaluate::rows(&source, rows.clone(), space.context()),
        };
        let mut matrix = squared.map_err(|error| explain(error, 0))?;
        match values {
            Values::Distance => {
                matrix.as_mut_slice().iter_mut().for_each(|entry| *entry = entry.sqrt())
            }
            Values::Kernel => {
                matrix.as_mut_slice().iter_mut().for_each(|entry| *entry = (-*entry).exp())
            }
            _ => {}
        }
        finish(matrix, space.steps(), guaranteed, space.warnings())
    }
}

/// Whether most of a normalised kernel, but for objects with themselves, is lost beside 1.
fn is_saturated(kernel: &Matrix) -> bool {
    let apart = kernel.as_slice().iter().filter(|value| **value != 1.0);
    2 * apart.clone().filter(|value| **value < 1e-15).count() > apart.count()
}

fn require_raw(recipe: &Recipe) -> Result<()> {
    if recipe.repair.is_none() && recipe.transform == Transform::identity() {
        return Ok(());
    }
    Err(invalid_parameter!(
        "costs and kernel values come before any repair or transformation; ask for distance or squared"
    ))
}
