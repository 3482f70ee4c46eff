//! A matrix, or a block of one, of distances, costs or kernel values.

mod definiteness;

use std::borrow::Cow;
use std::ops::Range;

use sch_base::resources::budget::holding;
use sch_base::tiles::evaluate;
use sch_base::way_out::Cause;
use sch_base::{Context, Error, Geometry, Matrix, Quantity, Result, invalid_parameter};
use sch_bernstein::Transform;
use sch_core::{Repair, Rounding};

use self::definiteness::{Origin, admit_test, require_definite, sample_for_block};
use crate::dataset::{Dataset, Objects};
use crate::measures::{Bound, Fit, Measure, Negatives};
use crate::space::{
    Paired, Provenance, Recipe, Space, is_saturated, mean_over_draws, pair_up, rounding_of_kernel,
    saturated_values,
};
use crate::spec::compose;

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
#[derive(Clone, Debug)]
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
        let reference = self.recipe.steps.deep_enough(reference, None, cx)?;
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
        let cx = &holding(cx, sample.working_size());
        let block = self.of_all_draws(reference, others, cx)?.outcome;
        if !block.provenance.guaranteed {
            let fitted = block.provenance.measure.clone();
            let measure = if steps.is_empty() { fitted } else { fitted.map(Measure::without_fit) };
            let recipe = Recipe { steps, measure, ..self.recipe.clone() };
            let whole = Self { recipe, values: Values::Kernel, rows: None };
            let cx = &holding(cx, block.values.as_slice().len() as f64);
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
        let (size, mut first) =
            (others.iter().chain([&reference]).map(Dataset::working_size).sum(), None);
        let mut draw = |own: &Recipe, cx: &Context| {
            let request =
                Self { recipe: own.clone(), values: Values::Squared, rows: self.rows.clone() };
            let MatrixOutcome { provenance, rows, values } =
                request.of_one_draw(reference.clone(), others.clone(), cx)?.outcome;
            Ok((values, first.get_or_insert((provenance, rows)).0.measure.clone()))
        };
        let mean = mean_over_draws(&self.recipe, size, &mut draw, cx)?;
        let (provenance, rows) = first.expect("there is at least one draw");
        let origin = Origin::Distances { has_root_cure: provenance.has_root_cure };
        let provenance = provenance.averaged(&self.recipe);
        let outcome = MatrixOutcome { provenance, rows, values: self.of_squared(mean) };
        Ok(Computed { outcome, origin, rounding: Rounding::EXACT })
    }

    fn of_one_draw(
        &self,
        reference: Dataset,
        others: Option<Dataset>,
        cx: &Context,
    ) -> Result<Computed> {
        let (recipe, size, Dataset { description: about, objects }) =
            (&self.recipe, reference.working_size(), reference);
        let own = others.as_ref().map_or(&about, |others| &others.description).clone();
        let (asked, count) = (self.rows.clone().unwrap_or(0..usize::MAX), own.ids.len());
        if asked.start >= count {
            return Err(invalid_parameter!(
                "there is no row {}; they run from 0 to {}",
                asked.start,
                count - 1
            ));
        }
        let (rows, notices) = (
            asked.start..asked.end.min(count),
            if others.is_some() { &own.notices[..] } else { &[] },
        );
        let cx = &holding(cx, others.as_ref().map_or(0.0, Dataset::working_size));
        let others = others.map(|others| others.objects);
        let fit = recipe.fit(objects, &about, cx).map_err(|error| about.explain(error))?;
        let as_fitted = |fit: &Fit, steps: String, guaranteed: bool| {
            let notices = about.notices.iter().chain(&fit.notices).cloned().collect();
            self.require_raw().map(|()| Provenance {
                geometry: None,
                description: about.clone(),
                measure: fit.measure.clone(),
                steps,
                guaranteed,
                has_root_cure: false,
                notices,
            })
        };

        let is_whole_kernel =
            self.values == Values::Kernel && others.is_none() && rows.len() == count;
        let admit = |is_guaranteed: bool| match is_whole_kernel && !is_guaranteed {
            true => admit_test(count, cx).map_err(|error| about.explain(error)),
            false => Ok(()),
        };

        let mut rounding = Rounding::EXACT;
        let (mut provenance, values, origin) = match (self.values, &fit.bound) {
            (Values::Cost | Values::LogKernel | Values::Kernel, Bound::Costs(costs))
                if self.values != Values::Kernel || costs.temperature() > 0.0 =>
            {
                let others = others.map(|objects| fit.prepared.apply(objects, cx)).transpose();
                let others = others.map_err(|error| own.explain(error))?;
                let guaranteed = recipe.geometry.is_none_or(Geometry::is_euclidean)
                    && costs.is_positive_definite(others.as_ref());
                let mut provenance = as_fitted(&fit, fit.words.clone(), guaranteed)?;
                admit(guaranteed)?;
                let quantity = match self.values {
                    Values::Cost => Quantity::Cost,
                    Values::LogKernel => Quantity::LogKernel,
                    _ => Quantity::NormalisedKernel,
                };
                let explain = |error: Error| match error.typed_cause() {
                    Some(Cause::InColumns) => about.explain(error),
                    _ => own.select(&Vec::from_iter(rows.clone())).explain_against(error, &about),
                };
                let table = costs
                    .table(quantity, others, rows.clone(), &holding(cx, size))
                    .map_err(explain)?;
                provenance.notices.extend(
                    (self.values == Values::Kernel && is_saturated(&table)).then(saturated_values),
                );
                (provenance, table, Origin::Measure)
            }
            (Values::Kernel, Bound::Kernel(kernel)) if others.is_none() => {
                let provenance = as_fitted(&fit, format!("{}, normalised", fit.words), false)?;
                let all = kernel
                    .clone()
                    .normalised()
                    .map_err(|error| about.explain(error))?
                    .into_values();
                rounding = Rounding::of_kernel(
                    about.precision * kernel.sensitivity(Geometry::Normalised),
                )?;
                let block = Matrix::from_rows(&Vec::from_iter(rows.clone().map(|i| all.row(i))))?;
                (provenance, block, Origin::Given)
            }
            (Values::Cost | Values::LogKernel, _) => {
                let error = invalid_parameter!(
                    "only a measure with costs, such as dtw, has cost and log-kernel values"
                );
                return Err(error.or("ask for distance"));
            }
            _ => {
                let space = Space::of_fit(fit, size, &about, recipe, Negatives::Refused, cx)
                    .map_err(|error| about.explain(error))?;
                if self.values == Values::Kernel && rows.len() == count {
                    rounding = rounding_of_kernel(&space, about.precision)?;
                }
                admit(space.provenance(&space.transform).guaranteed)?;
                let (provenance, values) = self
                    .of_distances(&space, others, rows.clone())
                    .map_err(|error| own.explain_against(error, &about))?;
                let origin = Origin::Distances { has_root_cure: provenance.has_root_cure };
                (provenance, values, origin)
            }
        };
        provenance.notices.extend_from_slice(notices);
        let outcome = MatrixOutcome { provenance, rows: own.ids[rows].to_vec(), values };
        Ok(Computed { outcome, origin, rounding })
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
            Some(others) => evaluate::rows(&space.query(others)?, rows, &space.cx)?,
            None if rows.len() == space.description.ids.len() => {
                evaluate::symmetric(&source, &space.cx)?
            }
            None => evaluate::rows(&source, rows, &space.cx)?,
        };
        let provenance = space.provenance(&space.transform);
        let (guaranteed, has_root_cure) =
            (provenance.guaranteed && is_covered, provenance.has_root_cure && is_covered);
        Ok((Provenance { guaranteed, has_root_cure, ..provenance }, self.of_squared(matrix)))
    }

    fn of_squared(&self, mut matrix: Matrix) -> Matrix {
        match self.values {
            Values::Distance => {
                matrix.as_mut_slice().iter_mut().for_each(|entry| *entry = entry.sqrt())
            }
            Values::Kernel => {
                matrix.as_mut_slice().iter_mut().for_each(|entry| *entry = (-*entry).exp())
            }
            _ => {}
        }
        matrix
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
    let given = || invalid_parameter!("it is a matrix already").or("give the objects");
    fit.and_then(|fit| fit.measure.ok_or_else(given)).map_err(|error| description.explain(error))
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
    Ok(recipe.prepared(&recipe.steps.deep_enough(dataset, None, cx)?, cx)?.into_owned())
}
