//! Kernels that are too narrow for their objects.
//!
//! Where the normalised kernel rounds to 0, all distances tie. That is harmless between groups, as long
//! as an object still resembles some other. An object that resembles none is *isolated*: its neighbours,
//! its class and its place in a map are arbitrary.

use sch_base::notice::Notice;
use sch_base::suggestions::{Cause, Suggestion};
use sch_base::tiles::evaluate;
use sch_base::{Context, Error, Geometry, Matrix, Result, Tile, invalid_data};

use crate::dataset::evenly;
use crate::measures::CostSpace;
use crate::settings;

/// Below this, a normalised kernel leaves a distance that ties with √2.
const NEGLIGIBLE: f64 = 1e-12;
/// The most objects that are probed for isolation.
const MOST_PROBED: usize = 15;
/// Probing stops once so many more objects have a neighbour than have none. A sound kernel then costs
/// a dozen pairs.
const DECISIVE_LEAD: usize = 3;
/// The objects that a probed one is first compared with.
const FIRST_PARTNERS: usize = 4;

const MOST_PAIRS_TIE: &str =
    "the kernel is saturated: it rounds to 0 for most pairs, which are then equally far apart";
const WIDEN: &str = "raise the temperature, gamma, sigma or triangle";

/// Refuses a space in which most of some evenly spaced objects are isolated.
pub(super) fn require_neighbours(space: &dyn CostSpace, cx: &Context) -> Result<()> {
    let probed = evenly(space.objects(), MOST_PROBED);
    if probed.len() < DECISIVE_LEAD {
        return Ok(());
    }
    let mut isolated = 0;
    let mut connected = 0;
    // Alternating between the halves keeps one end of a sorted file from deciding.
    let half = probed.len().div_ceil(2);
    for turn in 0..probed.len() {
        let start_of_half = if turn % 2 == 0 { 0 } else { half };
        if has_neighbour(space, probed[start_of_half + turn / 2], cx)? {
            connected += 1;
        } else {
            isolated += 1;
        }
        if connected >= isolated + DECISIVE_LEAD {
            break;
        }
        if 2 * isolated > probed.len() {
            return Err(refusal("most objects and all the others"));
        }
    }
    Ok(())
}

/// Computes the distances to the next few objects, and to all only if none of those is a neighbour.
/// The tally of the space tells whether any of them was unsaturated.
fn has_neighbour(space: &dyn CostSpace, object: usize, cx: &Context) -> Result<bool> {
    let unsaturated = || space.tally().computed() - space.tally().saturated();
    let before = unsaturated();
    let partners = object + 1..space.objects().min(object + 1 + FIRST_PARTNERS);
    if !partners.is_empty() {
        let mut values = vec![0.0; partners.len()];
        evaluate::fill(space, &mut Tile::new(&[object], partners, &mut values)?, cx)?;
    }
    if unsaturated() == before {
        evaluate::rows(space, object..object + 1, cx)?;
    }
    Ok(unsaturated() > before)
}

/// Refuses queries of which most are isolated, given the squared distances to their neighbours in the
/// normalised geometry.
pub(super) fn require_near_queries(nearest: &Matrix) -> Result<()> {
    // In that geometry D = 2 − 2K, and each row starts with the nearest neighbour.
    let isolated = nearest.iter_rows().filter(|row| 1.0 - 0.5 * row[0] < NEGLIGIBLE).count();
    if 2 * isolated > nearest.rows() {
        return Err(refusal("most queries and all of the stock"));
    }
    Ok(())
}

fn refusal(between: &str) -> Error {
    let error = invalid_data!("the kernel is saturated: it rounds to 0 between {between}");
    suggestions().into_iter().fold(error, Error::or).because(Cause::Saturated)
}

/// Whether most entries of a normalised kernel, apart from objects with themselves, vanish beside 1.
pub(crate) fn is_saturated(kernel: &Matrix) -> bool {
    let distinct_pairs = kernel.as_slice().iter().filter(|value| **value != 1.0).count();
    let negligible = kernel.as_slice().iter().filter(|value| **value < NEGLIGIBLE).count();
    2 * negligible > distinct_pairs
}

/// The warning for a result that stands, though the kernel tells few pairs apart.
pub(super) fn saturated_distances() -> Notice {
    suggestions().into_iter().fold(Notice::warning(MOST_PAIRS_TIE), Notice::or)
}

/// The same for the kernel's own values, which no geometry changes.
pub(crate) fn saturated_values() -> Notice {
    Notice::warning(MOST_PAIRS_TIE).or(WIDEN)
}

fn suggestions() -> [Suggestion; 2] {
    let divergence = settings::GEOMETRY.to(Geometry::Divergence.to_string());
    [WIDEN.into(), divergence.then("if there is no triangle")]
}
