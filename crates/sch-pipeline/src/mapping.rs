//! What the user should know about a map.

use sch_base::text::{Rounded, counted, percent};
use sch_base::vectors::largest_magnitude;
use sch_core::Result;
use sch_core::internal::ZERO_EIGENVALUE;
use sch_mds::{Map, Solver};

use crate::Space;

/// The negative eigenvalues of a map of this space in words, unless the input's rounding explains them.
///
/// # Errors
/// If the transformation overflows.
pub fn not_euclidean(map: &Map, space: &Space, weights: Option<&[f64]>) -> Result<Option<String>> {
    let Some(least) = map.diagnostics().negative_eigenvalue() else { return Ok(None) };
    let about = space.description();
    // The weights scale an eigenvalue of the scalar products by at most the heaviest of them.
    let heaviest = weights.map_or(1.0 / about.ids.len() as f64, |weights| {
        largest_magnitude(weights) / weights.iter().sum::<f64>()
    });
    let noise = heaviest * space.rounding(about.precision)?.eigenvalue_allowance(about.ids.len());
    Ok((least < -noise)
        .then(|| format!("the distances are not Euclidean: {}", negatives(map, least, noise))))
}

fn negatives(map: &Map, least: f64, noise: f64) -> String {
    let size = percent(-least / map.spectrum()[0]);
    if map.diagnostics().solver() != Solver::Dense {
        return format!(
            "there is a negative eigenvalue of about {}, {size} of the first",
            Rounded(least)
        );
    }
    let zero = noise.max(ZERO_EIGENVALUE * largest_magnitude(map.spectrum()));
    let count = map.spectrum().iter().filter(|value| **value < -zero).count();
    let count = counted(count, "eigenvalue is", "eigenvalues are");
    format!("{count} negative, down to {}, {size} of the first", Rounded(least))
}
