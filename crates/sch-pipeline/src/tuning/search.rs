//! Coordinate descent over the slots' grids.
//!
//! The search starts in the middle of every grid. It tries all the values of one slot with the others fixed, moves
//! to the best, and goes on to the next slot, until a whole round moves none. No choice is assessed twice.

use std::collections::HashMap;

use sch_core::{ErrorKind, Result};

/// A position among the values of each slot.
pub(super) type Choice = Vec<usize>;

/// What a choice has scored. A lower loss is better.
pub(super) trait Scored: Clone {
    fn loss(&self) -> f64;
}

/// Whether a loss is lower than another by more than rounding.
pub(super) fn is_better(loss: f64, other: f64) -> bool {
    const TIE: f64 = 1e-9;
    loss + TIE * loss.abs() < other
}

/// The best choice, and all that were tried. The whole of each [`line`] through the best is among those.
/// `assess` takes the new choices of a line at once. One that the data or a limit rules out is passed over.
pub(super) fn search<T: Scored>(
    sizes: &[usize],
    mut assess: impl FnMut(&[Choice]) -> Result<Vec<Result<T>>>,
) -> Result<(Choice, HashMap<Choice, Result<T>>)> {
    let mut best: Choice = sizes.iter().map(|size| size / 2).collect();
    let mut tried: HashMap<Choice, Result<T>> = HashMap::new();
    for round in 0.. {
        let before = best.clone();
        // The later slots go first, because a change of measure costs the most.
        for slot in (0..sizes.len()).rev() {
            let choices = || line(&best, slot, sizes[slot]);
            let new = Vec::from_iter(choices().filter(|choice| !tried.contains_key(choice)));
            let outcomes = assess(&new)?;
            tried.extend(new.into_iter().zip(outcomes));
            let loss = |choice: Choice| tried[&choice].as_ref().map_or(f64::INFINITY, T::loss);
            let losses = Vec::from_iter(choices().map(loss));
            let least = losses.iter().copied().fold(f64::INFINITY, f64::min);
            if round == 0 || is_better(least, losses[best[slot]]) {
                best[slot] = middle_of_ties(&losses, least).unwrap_or(best[slot]);
            }
        }
        if best == before {
            break;
        }
    }
    Ok((best, tried))
}

/// Lifts out an error that ends the search, because no other choice would fare better.
pub(super) fn unless_final<T>(outcome: Result<T>) -> Result<Result<T>> {
    use ErrorKind::{Cancelled, InvalidParameter, Io};
    match outcome {
        Err(error) if matches!(error.kind(), InvalidParameter | Cancelled | Io) => Err(error),
        outcome => Ok(outcome),
    }
}

/// The middle one of the positions that have the `least` loss, which is the safest place on a plateau.
fn middle_of_ties(losses: &[f64], least: f64) -> Option<usize> {
    let ties: Vec<usize> = (0..losses.len()).filter(|&k| !is_better(least, losses[k])).collect();
    ties.get(ties.len().saturating_sub(1) / 2).copied()
}

/// The choices that differ from this one in one slot alone.
pub(super) fn line(
    choice: &Choice,
    slot: usize,
    size: usize,
) -> impl Iterator<Item = Choice> + use<> {
    let choice = choice.clone();
    (0..size).map(move |position| [&choice[..slot], &[position], &choice[slot + 1..]].concat())
}

#[cfg(test)]
mod tests {
    use sch_base::invalid_data;

    use super::*;

    impl Scored for f64 {
        fn loss(&self) -> f64 {
            *self
        }
    }

    #[test]
    fn a_valley_is_followed_a_plateau_is_halved_and_failures_are_passed_over() {
        let valley = |choice: &Choice| {
            let x = choice[0] as f64 - 2.0;
            let y = choice[1] as f64 - 17.0;
            if x > 12.0 { Err(invalid_data!("too far")) } else { Ok(x * x + y * y + 0.7 * x * y) }
        };
        let (best, tried) = search(&[20, 20], |all| Ok(all.iter().map(valley).collect())).unwrap();
        assert_eq!(best, [2, 17]);
        assert!(
            (0..2).flat_map(|slot| line(&best, slot, 20)).all(|choice| tried.contains_key(&choice))
        );
        let step = |choice: &Choice| Ok(f64::from(choice[0] > 6));
        assert_eq!(search(&[20], |all| Ok(all.iter().map(step).collect())).unwrap().0, [3]);
    }
}
