//! The stored form of the nearest neighbours.

use sch_base::{Result, invalid_data};

use crate::neighbours::Neighbours;
use crate::rule::Ties;
use crate::training::checked_weights;

/// The weights, unless all are 1.
pub(super) fn stored_weights(rule: Neighbours) -> Option<Vec<f64>> {
    let is_weighted = rule.weights.iter().any(|weight| *weight != 1.0);
    is_weighted.then_some(rule.weights)
}

pub(super) fn load(
    k: usize,
    weights: Option<&[f64]>,
    objects: usize,
    ties: Ties,
) -> Result<Neighbours> {
    let weights = checked_weights(weights, objects)?;
    if ties == Ties::Shared {
        return Neighbours::new(k, weights);
    }
    let rule = Neighbours { k, weights };
    if !rule.has_enough_copies() {
        return Err(invalid_data!("{objects} objects cannot have {k} neighbours"));
    }
    Ok(rule)
}
