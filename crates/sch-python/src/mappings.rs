//! Mappings, gradients and barycentres.

use pyo3::prelude::*;
use sch_base::{Context, Matrix};
use sch_combinatorial::Loss;
use sch_pipeline::analyses::barycentre::{BarycentreOutcome, BarycentreRequest};
use sch_pipeline::analyses::gradient;
use sch_pipeline::analyses::mapping::{MappingOutcome, MappingRequest};
use sch_pipeline::dataset::InputKind;

use crate::arrays::Returned;
use crate::errors::warnings;
use crate::kept::Asked;
use crate::matrices::{MOST_SMALL_SIZE, is_small};
use crate::objects::Given;
use crate::reading::Contents;
use crate::run::{Budget, Warned, run, run_small};
use crate::steps::Steps;

/// A larger table of weights that is mostly zeros is made only on demand.
const MOST_CELLS: usize = 1 << 24;
/// A pair takes three numbers, so from this share of the cells on, a list saves less than half of a table.
const CELLS_PER_LISTED_PAIR: usize = 6;

/// The fields of these two are those of their namesakes in `_native.pyi`.
#[derive(IntoPyObject)]
pub struct Mapped {
    cost: f64,
    shape: (usize, usize),
    table: Option<Returned>,
    /// In place of a table, a best or a sparse mapping has a row for each pair: its two items, and its weight.
    listed: Option<Returned>,
}

#[derive(IntoPyObject)]
pub struct Centred {
    groups: Vec<String>,
    barycentres: Option<Contents>,
    objectives: Returned,
    medoids: Option<Vec<usize>>,
}

#[pyfunction]
pub fn mapping(py: Python<'_>, pair: Given, steps: Steps, budget: Budget) -> Warned<Mapped> {
    let is_small = pair.size() + steps.size() <= MOST_SMALL_SIZE;
    let work = move |cx: &Context| {
        let request = MappingRequest { recipe: steps.recipe(cx)?, pair: None };
        let MappingOutcome { mapping, is_expected, notices, .. } =
            request.run(pair.into_dataset(cx)?, cx)?;
        let mut found =
            Mapped { cost: mapping.cost(), shape: mapping.shape(), table: None, listed: None };
        let (rows, columns) = mapping.shape();
        let cells = rows.saturating_mul(columns);
        let is_dense = || CELLS_PER_LISTED_PAIR * mapping.pairs().count() >= cells;
        if is_expected && (cells <= MOST_CELLS || is_dense()) {
            found.table = Some(mapping.into_weights(cx)?.into());
        } else {
            let mut numbers = Vec::with_capacity(3 * rows.max(columns));
            mapping.pairs().for_each(|(i, j, weight)| numbers.extend([i as f64, j as f64, weight]));
            found.listed = Some(Returned { shape: vec![numbers.len() / 3, 3], numbers });
        }
        Ok((found, warnings(&notices)))
    };
    if is_small { run_small(py, &budget, work) } else { run(py, &budget, work) }
}

/// For each pair, its loss and the derivatives by its two objects.
#[pyfunction]
pub fn gradients(
    py: Python<'_>,
    first: Given,
    second: Given,
    steps: Steps,
    divergence: bool,
    budget: Budget,
) -> Warned<Vec<(f64, Returned, Returned)>> {
    let is_one_pair = first.count() == 1 && second.count() == 1;
    let is_small = is_one_pair && first.size() + second.size() <= MOST_SMALL_SIZE;
    let work = move |cx: &Context| {
        let loss = if divergence { Loss::Divergence } else { Loss::Cost };
        let (found, notices) = gradient::gradients(
            first.into_dataset(cx)?,
            second.into_dataset(cx)?,
            &steps.recipe(cx)?,
            loss,
            cx,
        )?;
        let found = found.into_iter().map(|gradient| {
            let [first, second]: [Matrix; 2] = gradient.slopes().clone();
            (gradient.value(), first.into(), second.into())
        });
        Ok((found.collect(), warnings(&notices)))
    };
    if is_small { run_small(py, &budget, work) } else { run(py, &budget, work) }
}

#[pyfunction]
pub fn barycentre(py: Python<'_>, objects: Given, steps: Steps, budget: Budget) -> Warned<Centred> {
    let is_small = is_small(None, &objects, &steps);
    let work = move |cx: &Context| {
        let request = BarycentreRequest { recipe: steps.recipe(cx)?, wants_map: false };
        let dataset = objects.into_dataset(cx)?;
        let asked = Asked::of(&dataset);
        let BarycentreOutcome { provenance, centres, .. } = request.run(dataset, cx)?;
        let places = asked.positions(&provenance.description.ids);
        let found = Centred {
            groups: centres.names,
            barycentres: centres
                .objects
                .map(|objects| Contents::of(objects, InputKind::Points, cx))
                .transpose()?,
            objectives: centres.objectives.as_slice().into(),
            medoids: centres.medoids.map(|all| all.into_iter().map(|i| places[i]).collect()),
        };
        Ok((found, warnings(&provenance.notices)))
    };
    if is_small { run_small(py, &budget, work) } else { run(py, &budget, work) }
}
