//! Exact copies among the objects. Held out one at a time, each would be predicted from its twin, and noise
//! would score as well as anything.
//!
//! Coarse data has equal objects too, which are independent and must stay so: with three binary features,
//! holding all equal rows out would hide the very rows that new objects are like.

use sch_base::notice::Notice;
use sch_base::{Context, Result};
use sch_classify::Sampling;

use super::supervision::Supervision;
use crate::dataset::{Equals, Objects};
use crate::settings;

/// Fewer copies than this share of the objects cannot move a score by much.
const LEAST_SHARE: f64 = 0.01;
/// An object that chance would give so often is common, and its repeats are no copies.
const COMMON: f64 = 1.0;
/// Features that go together make equal rows likelier than independent features do.
const ALLOWANCE: f64 = 2.0;
/// The standard deviations by which the copied objects must exceed that allowance.
const DEVIATIONS: f64 = 3.0;

/// The units that keep copies together.
pub(super) struct Copies {
    pub sampling: Sampling,
    pub note: Notice,
}

impl Copies {
    /// There are none if chance explains the equal objects, or nothing could be scored without them.
    pub fn among(
        objects: &Objects,
        supervision: Supervision<'_>,
        cx: &Context,
    ) -> Result<Option<Self>> {
        let count = objects.count();
        let least = LEAST_SHARE * count as f64;
        if !Equals::may_be_among(objects, least, cx)? {
            return Ok(None);
        }
        let Some(equals) = Equals::among(objects, supervision.order.get()?, least, cx)? else {
            return Ok(None);
        };
        let rates = equals.rates_by_chance(objects, cx)?;
        if !exceed_chance(&equals.sets, &rates, supervision) {
            return Ok(None);
        }

        // An equal object with another target goes along, as it would tilt the fit against those held out.
        let mut units = Vec::from_iter(0..count);
        let mut repeats = 0;
        for (set, _) in equals.sets.iter().zip(&rates).filter(|(_, rate)| **rate < COMMON) {
            for &object in set {
                units[object] = set[0];
            }
            repeats += set.len() - 1;
        }
        if (repeats as f64) < least || !supervision.can_hold_out(&units) {
            return Ok(None);
        }
        let verb = if repeats == 1 { "is a copy" } else { "are copies" };
        let cause = format!(
            "{repeats} of the {count} objects {verb} of others, and copies are held out together"
        );
        let note =
            Notice::note(cause).or(settings::UNITS.to("none").then("if they are independent"));
        Ok(Some(Self { sampling: Sampling::new().with_units(&units), note }))
    }
}

/// Whether clearly more of the distinct objects recur, with one target, than chance would have it.
fn exceed_chance(sets: &[Vec<usize>], rates: &[f64], supervision: Supervision<'_>) -> bool {
    let has_one_target = |set: &&Vec<usize>| {
        set.iter().all(|&object| supervision.targets.compare(object, set[0]).is_eq())
    };
    let recurring = || sets.iter().filter(|set| set.len() > 1);
    let copied = recurring().filter(has_one_target).count();
    // Equal objects with different targets are no copies, so they show what chance does.
    let observed_again = recurring().count() - copied;
    let expected: f64 = rates.iter().copied().map(chance_of_recurring).sum();
    let by_chance = expected.max(observed_again as f64);
    copied as f64 > ALLOWANCE * by_chance + DEVIATIONS * by_chance.sqrt()
}

/// `P(N ≥ 2 | N ≥ 1) = 1 − λ/(e^λ − 1)`, for a Poisson count of the rate λ.
fn chance_of_recurring(rate: f64) -> f64 {
    if rate > 0.0 { (1.0 - rate / rate.exp_m1()).max(0.0) } else { 0.0 }
}
