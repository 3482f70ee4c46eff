//! Finding neighbours, and the matches of a pattern.

use pyo3::prelude::*;
use sch_base::{Matrix, invalid_data};
use sch_pipeline::analyses::nearest::{NearestOutcome, NearestRequest};
use sch_pipeline::analyses::search::SearchRequest;

use crate::arrays::Returned;
use crate::errors::warnings;
use crate::kept::Asked;
use crate::objects::Given;
use crate::run::{Budget, Warned, run};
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
) -> Warned<(Returned, Returned)> {
    run(py, &budget, move |cx| {
        let request = NearestRequest { recipe: steps.recipe(cx)?, count };
        let queries = queries.map(|queries| queries.into_dataset(cx)).transpose()?;
        let reference = reference.into_dataset(cx)?;
        let asked_queries = Asked::of(queries.as_ref().unwrap_or(&reference));
        let asked_reference = Asked::of(&reference);
        let NearestOutcome { provenance, queries, neighbours, distances } =
            request.run(reference, queries, cx)?;
        if let Some(id) = asked_queries.first_left_out(&queries.ids) {
            return Err(invalid_data!("object {id:?} has too few counts to be rarefied")
                .or("lower the depth")
                .or("leave such objects out first with schoenberg.prepare")
                .within(&queries.name));
        }
        let places = asked_reference.positions(&provenance.description.ids);
        let positions = Matrix::from_fn(distances.rows(), count, |i, rank| {
            places[neighbours.of(i)[rank]] as f64
        });
        Ok(((distances.into(), positions.into()), warnings(&provenance.notices)))
    })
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
