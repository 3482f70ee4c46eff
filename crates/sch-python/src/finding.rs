//! Finding neighbours, and the matches of a pattern.

use pyo3::prelude::*;
use sch_base::{Context, Result, invalid_data};
use sch_pipeline::analyses::nearest::{NearestOutcome, NearestRequest};
use sch_pipeline::analyses::search::SearchRequest;

use crate::arrays::{Returned, ReturnedPositions};
use crate::errors::warnings;
use crate::kept::Asked;
use crate::matrices::is_small;
use crate::objects::Given;
use crate::run::{Budget, Warned, run, run_small};
use crate::steps::Steps;

/// The distances to the neighbours, and their positions in the reference set.
#[pyfunction]
pub fn nearest(
    py: Python<'_>,
    queries: Option<Given>,
    reference: Given,
    steps: Steps,
    count: usize,
    budget: Budget,
) -> Warned<(Returned, ReturnedPositions)> {
    let is_small = is_small(queries.as_ref(), &reference, &steps);
    let work = move |cx: &Context| {
        let request = NearestRequest { recipe: steps.recipe(cx)?, count };
        let queries = queries.map(|queries| queries.into_dataset(cx)).transpose()?;
        let reference = reference.into_dataset(cx)?;
        let asked_queries = Asked::of(queries.as_ref().unwrap_or(&reference));
        let asked_reference = Asked::of(&reference);
        neighbours(request.run(reference, queries, cx)?, &asked_queries, &asked_reference)
    };
    if is_small { run_small(py, &budget, work) } else { run(py, &budget, work) }
}

/// The same from an outcome, with its warnings.
pub fn neighbours(
    NearestOutcome { provenance, queries, neighbours, distances }: NearestOutcome,
    asked_queries: &Asked,
    asked_reference: &Asked,
) -> Result<((Returned, ReturnedPositions), Vec<String>)> {
    if queries.ids.len() < asked_queries.count()
        && let Some(id) = asked_queries.first_left_out(&queries.ids)
    {
        return Err(invalid_data!("object {id:?} has too few counts to be rarefied")
            .or("lower the depth")
            .or("leave such objects out first with schoenberg.prepare")
            .within(&queries.name));
    }
    let mut positions = neighbours.into_all();
    if provenance.description.ids.len() < asked_reference.count() {
        let places = asked_reference.positions(&provenance.description.ids);
        positions.iter_mut().for_each(|position| *position = places[*position]);
    }
    let positions = ReturnedPositions { positions, shape: distances.shape() };
    Ok(((distances.into(), positions), warnings(&provenance.notices)))
}

/// The recording, the start, the end and the distance of each match.
#[pyfunction]
pub fn search(
    py: Python<'_>,
    pattern: Given,
    recordings: Given,
    steps: Steps,
    count: usize,
    budget: Budget,
) -> Warned<Vec<(usize, usize, usize, f64)>> {
    run(py, &budget, move |cx| {
        let request = SearchRequest { recipe: steps.recipe(cx)?, count, pattern: None };
        let outcome = request.run(pattern.into_dataset(cx)?, recordings.into_dataset(cx)?, cx)?;
        let matches = outcome.matches.iter().map(|(found, distance)| {
            (found.recording(), found.times().start, found.times().end, *distance)
        });
        Ok((matches.collect(), warnings(&outcome.notices)))
    })
}
