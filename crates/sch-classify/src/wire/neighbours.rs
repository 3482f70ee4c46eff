//! The stored form of the nearest neighbours.

use sch_base::{Result, invalid_data};

use crate::fit::Ties;
use crate::neighbours::Neighbours;
use crate::training::checked_weights;

/// The weights, unless all are 1.
pub(super) fn stored_weights(rule: Neighbours) -> Option<Vec<f64>> {
    Some(rule.weights).filter(|weights| weights.iter().any(|weight| *weight != 1.0))
}

pub(super) fn load(
    seats: usize,
    weights: Option<&[f64]>,
    objects: usize,
    ties: Ties,
) -> Result<Neighbours> {
    let weights = checked_weights(weights, objects)?;
    match ties {
        Ties::Shared => Neighbours::new(seats, weights),
        Ties::ByPosition => Some(Neighbours { seats, weights })
            .filter(Neighbours::has_enough_copies)
            .ok_or_else(|| invalid_data!("{objects} objects cannot have {seats} neighbours")),
    }
}
