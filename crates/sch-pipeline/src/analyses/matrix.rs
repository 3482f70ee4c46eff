//! A matrix, or a block of one, of distances, costs or kernel values.

mod definiteness;

use std::borrow::Cow;
use std::ops::Range;

use sch_base::buffers::{Buffers, Footprint};
use sch_base::resources::budget::holding;
use sch_base::suggestions::Cause;
use sch_base::tiles::evaluate::{Form, rows_as, symmetric_as};
use sch_base::{Context, Error, Geometry, Matrix, Quantity, Result, invalid_parameter};
use sch_bernstein::Transform;
use sch_core::{Repair, Rounding};
use serde::Serialize;

use self::definiteness::{Origin, admit_test, require_definite, sample_for_block};
use super::rows::Rows;
use crate::dataset::{Dataset, Description, Objects};
use crate::measures::{Bound, Costs, Fit, Measure, Negatives};
use crate::space::{
    Paired, Provenance, Recipe, Space, is_saturated, mean_over_draws, pair_up, rounding_of_kernel,
    saturated_values,
};
use crate::spec::compose;

/// The numbers that a matrix can show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Values {
    /// `d`.
    #[default]
    Distance,
    /// `D`.
    Squared,
    /// A measure's raw cost.
    Cost,
    /// `ln K`.
    LogKernel,
    /// The normalised kernel or, for a measure that is no kernel, `exp(−D)`. Unless it is positive
    /// definite by construction, that is tested.
    Kernel,
}

impl Values {
    /// Each kind, under the name by which a user gives it.
    pub const NAMED: &'static [(&'static str, Self)] = &[
        ("distance", Self::Distance),
        ("squared", Self::Squared),
        ("cost", Self::Cost),
        ("log-kernel", Self::LogKernel),
        ("kernel", Self::Kernel),
    ];
}

/// Which matrix to compute.
#[derive(Clone, Debug, Default)]
pub struct MatrixRequest {
    /// The steps to the distances.
    pub recipe: Recipe,
    /// The numbers to show.
    pub values: Values,
    /// The rows, if not all. A range that reaches past the end stops there.
    pub rows: Option<Range<usize>>,
}

/// What a [`MatrixRequest`] gives.
#[derive(Debug)]
pub struct MatrixOutcome {
    /// Where the numbers came from. Its objects are those of the columns.
    pub provenance: Provenance,
    /// The ids of the rows.
    pub rows: Vec<String>,
    /// The numbers.
    pub values: Matrix,
}

/// The results of a [`MatrixOutcome`] by name.
#[derive(Debug, Serialize)]
pub struct MatrixSummary<'a> {
    rows: &'a [String],
    columns: &'a [String],
    values: Rows<'a>,
    guaranteed: bool,
}

impl MatrixOutcome {
    /// The results by name.
    pub fn summary(&self) -> MatrixSummary<'_> {
        MatrixSummary {
            rows: &self.rows,
            columns: &self.provenance.description.ids,
            values: Rows(&self.values),
            guaranteed: self.provenance.guaranteed,
        }
    }
}

/// An outcome, with what is needed to test it as a kernel.
struct Computed {
    outcome: MatrixOutcome,
    origin: Origin,
    rounding: Rounding,
}

impl Computed {
    fn require_definite(self, cx: &Context) -> Result<MatrixOutcome> {
        let MatrixOutcome { provenance, values, .. } = &self.outcome;
        if !provenance.guaranteed {
            require_definite(values, self.rounding, self.origin, cx)
                .map_err(|error| provenance.description.explain(error))?;
        }
        Ok(self.outcome)
    }
}

/// The part of a matrix that is asked for, against objects to which the measure has been fitted.
struct Block<'a> {
    /// The objects of the rows, unless they are those of the columns.
    queries: Option<Objects>,
    rows: Range<usize>,
    about_rows: &'a Description,
    about_columns: &'a Description,
    /// The memory that the objects of the columns take, in numbers.
    reference_size: f64,
}

impl Block<'_> {
    fn has_all_rows(&self) -> bool {
        self.rows.len() == self.about_rows.ids.len()
    }

    fn ids_of_rows(&self) -> Vec<String> {
        self.about_rows.ids[self.rows.clone()].to_vec()
    }
}

impl MatrixRequest {
    /// The values from `others`, or else from `reference` itself, to `reference`, on which the measure
    /// is fitted.
    ///
    /// # Errors
    /// If the values do not exist for this recipe, the two inputs do not match, the rows do not exist,
    /// kernel values are not positive definite, or the work is beyond a budget.
    pub fn run(
        &self,
        reference: Dataset,
        others: Option<Dataset>,
        cx: &Context,
    ) -> Result<MatrixOutcome> {
        let reference = self.recipe.steps.without_shallow_objects(reference, None, cx)?;
        let Some(others) = others else { return self.tested(reference, None, cx) };
        self.recipe.require_extension()?;
        let Paired { new, reference, recipe } =
            pair_up(others, Cow::Owned(reference), &self.recipe, false, cx)?;
        Self { recipe, ..self.clone() }.tested(reference.into_owned(), Some(new), cx)
    }

    /// The values, after any test that they need as a kernel.
    fn tested(
        &self,
        reference: Dataset,
        others: Option<Dataset>,
        cx: &Context,
    ) -> Result<MatrixOutcome> {
        if self.values != Values::Kernel {
            return Ok(self.of_all_draws(reference, others, cx)?.outcome);
        }
        let count = others.as_ref().unwrap_or(&reference).objects.count();
        let rows = self.rows.as_ref().map_or(count, |rows| (rows.start..rows.end.min(count)).len());
        if others.is_none() && rows == count {
            return self.of_all_draws(reference, None, cx)?.require_definite(cx);
        }
        // The process that fitted a worker's measure has tested its kernel.
        let is_on_worker = self.recipe.measure.as_ref().is_some_and(|measure| measure.is_stored);
        let is_repaired = self.recipe.repair.is_some_and(|repair| repair != Repair::Metric);
        if is_on_worker || is_repaired {
            return Ok(self.of_all_draws(reference, others, cx)?.outcome);
        }
        let (sample, steps) = sample_for_block(rows, &reference, &self.recipe, cx)?;
        let cx = &cx.beside(&sample);
        let block = self.of_all_draws(reference, others, cx)?.outcome;
        if !block.provenance.guaranteed {
            let fitted = block.provenance.measure.clone();
            let measure = if steps.is_empty() { fitted } else { fitted.map(Measure::without_fit) };
            let views = block.provenance.views.clone();
            let recipe = Recipe { steps, measure, views, ..self.recipe.clone() };
            let whole = Self { recipe, values: Values::Kernel, rows: None };
            let cx = &cx.beside(&block.values);
            whole.of_all_draws(sample, None, cx)?.require_definite(cx)?;
        }
        Ok(block)
    }

    fn of_all_draws(
        &self,
        reference: Dataset,
        others: Option<Dataset>,
        cx: &Context,
    ) -> Result<Computed> {
        if self.recipe.steps.repeats().is_none() {
            return self.of_one_draw(reference, others, cx);
        }
        if matches!(self.values, Values::Cost | Values::LogKernel) {
            return Err(invalid_parameter!("only distances are averaged over the draws of rarefy")
                .or("ask for distance"));
        }
        let size = others.iter().chain([&reference]).map(Dataset::footprint).sum();
        let mut first = None;
        let mut draw = |recipe: &Recipe, cx: &Context| {
            let request =
                Self { recipe: recipe.clone(), values: Values::Squared, rows: self.rows.clone() };
            let MatrixOutcome { provenance, rows, values } =
                request.of_one_draw(reference.clone(), others.clone(), cx)?.outcome;
            let (of_first_draw, _) = first.get_or_insert((provenance, rows));
            Ok((values, of_first_draw.measure.clone()))
        };
        let mut values = mean_over_draws(&self.recipe, size, &mut draw, cx)?;
        self.form().apply(values.as_mut_slice());
        let (provenance, rows) = first.expect("there is at least one draw");
        let origin = Origin::Distances { root_is_euclidean: provenance.root_is_euclidean };
        let provenance = provenance.averaged(&self.recipe);
        let outcome = MatrixOutcome { provenance, rows, values };
        Ok(Computed { outcome, origin, rounding: Rounding::EXACT })
    }

    fn of_one_draw(
        &self,
        reference: Dataset,
        others: Option<Dataset>,
        cx: &Context,
    ) -> Result<Computed> {
        let reference_size = reference.footprint();
        let Dataset { description: about, objects } = reference;
        let cx = &cx.beside(&others);
        let (about_queries, queries) =
            others.map(|others| (others.description, others.objects)).unzip();
        let about_rows = about_queries.as_ref().unwrap_or(&about);
        let rows = self.rows_among(about_rows.ids.len())?;
        let block = Block { queries, rows, about_rows, about_columns: &about, reference_size };
        let fit = self.recipe.fit(objects, &about, cx).map_err(|error| about.explain(error))?;

        let mut computed = match (self.values, &fit.bound) {
            (Values::Cost, Bound::Costs(costs)) => {
                self.of_costs(Quantity::Cost, &**costs, &fit, block, cx)?
            }
            (Values::LogKernel, Bound::Costs(costs)) => {
                self.of_costs(Quantity::LogKernel, &**costs, &fit, block, cx)?
            }
            (Values::Kernel, Bound::Costs(costs)) if costs.temperature() > 0.0 => {
                self.of_costs(Quantity::NormalisedKernel, &**costs, &fit, block, cx)?
            }
            (Values::Kernel, Bound::Kernel(kernel)) if block.queries.is_none() => {
                let provenance =
                    self.raw_provenance(&about, &fit, format!("{}, normalised", fit.words), false)?;
                let all = kernel
                    .clone()
                    .normalised()
                    .map_err(|error| about.explain(error))?
                    .into_values();
                let rounding = Rounding::of_kernel(
                    about.precision * kernel.sensitivity(Geometry::Normalised),
                )?;
                let values =
                    Matrix::from_rows(&Vec::from_iter(block.rows.clone().map(|i| all.row(i))))?;
                let outcome = MatrixOutcome { provenance, rows: block.ids_of_rows(), values };
                Computed { outcome, origin: Origin::Given, rounding }
            }
            (Values::Cost | Values::LogKernel, _) => {
                let error = invalid_parameter!(
                    "only a measure with costs, such as dtw, has cost and log-kernel values"
                );
                return Err(error.or("ask for distance"));
            }
            _ => self.of_space(fit, block, cx)?,
        };
        if let Some(queries) = about_queries {
            computed.outcome.provenance.notices.extend(queries.notices);
        }
        Ok(computed)
    }

    /// Values that come straight from a measure with costs.
    fn of_costs(
        &self,
        quantity: Quantity,
        costs: &dyn Costs,
        fit: &Fit,
        mut block: Block<'_>,
        cx: &Context,
    ) -> Result<Computed> {
        let Block { about_rows, about_columns, .. } = block;
        if let Some(queries) = block.queries.take() {
            let prepared = fit.prepared.apply(queries, cx);
            block.queries = Some(prepared.map_err(|error| about_rows.explain(error))?);
        }
        let guaranteed = self.recipe.geometry.is_none_or(Geometry::is_euclidean)
            && costs.is_positive_definite(block.queries.as_ref());
        let mut provenance =
            self.raw_provenance(about_columns, fit, fit.words.clone(), guaranteed)?;
        self.admit_any_test(&block, guaranteed, cx)?;

        let rows = block.ids_of_rows();
        let explain = |error: Error| match error.typed_cause() {
            Some(Cause::InColumns) => about_columns.explain(error),
            _ => about_rows
                .select(&Vec::from_iter(block.rows.clone()))
                .explain_against(error, about_columns),
        };
        let cx = &holding(cx, block.reference_size);
        let values =
            costs.table(quantity, block.queries, block.rows.clone(), cx).map_err(explain)?;
        if self.values == Values::Kernel && is_saturated(&values) {
            provenance.notices.push(saturated_values());
        }
        let outcome = MatrixOutcome { provenance, rows, values };
        Ok(Computed { outcome, origin: Origin::Measure, rounding: Rounding::EXACT })
    }

    /// Values that follow from the final distances.
    fn of_space(&self, fit: Fit, block: Block<'_>, cx: &Context) -> Result<Computed> {
        let Block { about_rows, about_columns, reference_size, .. } = block;
        let space =
            Space::of_fit(fit, reference_size, about_columns, &self.recipe, Negatives::Refused, cx)
                .map_err(|error| about_columns.explain(error))?;
        let mut rounding = Rounding::EXACT;
        if self.values == Values::Kernel && block.has_all_rows() {
            rounding = rounding_of_kernel(&space, about_columns.precision)?;
        }
        self.admit_any_test(&block, space.provenance(&space.transform).guaranteed, cx)?;
        let rows = block.ids_of_rows();
        let (provenance, values) = self
            .of_distances(&space, block.queries, block.rows)
            .map_err(|error| about_rows.explain_against(error, about_columns))?;
        let origin = Origin::Distances { root_is_euclidean: provenance.root_is_euclidean };
        Ok(Computed { outcome: MatrixOutcome { provenance, rows, values }, origin, rounding })
    }

    /// A whole kernel without a guarantee will be tested, so the budgets of that are checked before it is computed.
    fn admit_any_test(&self, block: &Block<'_>, is_guaranteed: bool, cx: &Context) -> Result<()> {
        let is_whole = block.queries.is_none() && block.has_all_rows();
        if self.values != Values::Kernel || !is_whole || is_guaranteed {
            return Ok(());
        }
        admit_test(block.rows.len(), cx).map_err(|error| block.about_columns.explain(error))
    }

    /// The rows that were asked for, if there are so many in all.
    fn rows_among(&self, count: usize) -> Result<Range<usize>> {
        let Range { start, end } = self.rows.clone().unwrap_or(0..usize::MAX);
        if start >= count {
            return Err(invalid_parameter!(
                "there is no row {start}; they run from 0 to {}",
                count - 1
            ));
        }
        Ok(start..end.min(count))
    }

    /// The provenance of costs or kernel values, which come straight from the measure.
    fn raw_provenance(
        &self,
        about: &Description,
        fit: &Fit,
        steps: String,
        guaranteed: bool,
    ) -> Result<Provenance> {
        self.require_raw()?;
        Ok(Provenance {
            geometry: None,
            description: about.clone(),
            measure: fit.measure.clone(),
            views: fit.views.clone(),
            steps,
            guaranteed,
            root_is_euclidean: false,
            notices: about.notices.iter().chain(&fit.notices).cloned().collect(),
        })
    }

    fn of_distances(
        &self,
        space: &Space,
        others: Option<Objects>,
        rows: Range<usize>,
    ) -> Result<(Provenance, Matrix)> {
        let is_covered = others.as_ref().is_none_or(|others| space.guarantee_covers(others));
        let source = space.transform.of(space.untransformed());
        let matrix = match others {
            Some(others) => rows_as(self.form(), &space.query(others)?, rows, &space.cx)?,
            None if rows.len() == space.description.ids.len() => {
                symmetric_as(self.form(), &source, &space.cx)?
            }
            None => rows_as(self.form(), &source, rows, &space.cx)?,
        };
        let mut provenance = space.provenance(&space.transform);
        provenance.guaranteed &= is_covered;
        provenance.root_is_euclidean &= is_covered;
        Ok((provenance, matrix))
    }

    /// How the values that were asked for follow from the squared distances.
    fn form(&self) -> Form {
        match self.values {
            Values::Distance => Form::Distance,
            Values::Kernel => Form::Kernel,
            _ => Form::Squared,
        }
    }

    fn require_raw(&self) -> Result<()> {
        if self.recipe.repair.is_none()
            && compose(&self.recipe.transforms)? == Transform::identity()
        {
            return Ok(());
        }
        Err(invalid_parameter!("costs and kernel values come before any repair or transformation")
            .or("ask for distance or squared"))
    }
}

/// The recipe's measure, fitted to these objects, so that other processes can compute blocks with it.
///
/// # Errors
/// If the objects are a matrix, or the measure cannot be fitted to them.
pub fn fit_measure(dataset: Dataset, recipe: &Recipe, cx: &Context) -> Result<Measure> {
    let Dataset { description, objects } = dataset;
    let fit = recipe.fit(objects, &description, cx);
    let given = || {
        invalid_parameter!("it has no one measure to share")
            .or("give the objects, and the spec of a measure")
    };
    fit.and_then(|fit| fit.measure.filter(|_| fit.views.names.is_empty()).ok_or_else(given))
        .map_err(|error| description.explain(error))
}

/// The objects after the recipe's preparation steps, without those that cannot be rarefied.
///
/// # Errors
/// If a step does not apply to them, or rarefies them more than once.
pub fn prepare(dataset: Dataset, recipe: &Recipe, cx: &Context) -> Result<Dataset> {
    if recipe.steps.repeats().is_some() {
        return Err(
            invalid_parameter!("repeats average distances, and not tables").or("leave them out")
        );
    }
    let Dataset { description, objects } =
        recipe.steps.without_shallow_objects(dataset, None, cx)?;
    let fit = recipe.steps.fit(objects, &description, recipe.seed, cx);
    let (fitted, objects) = fit.map_err(|error| description.explain(error))?;
    Ok(Dataset { description: fitted.describe(&description), objects })
}
