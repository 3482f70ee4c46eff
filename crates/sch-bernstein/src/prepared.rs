//! A transformation that is defined by a measure.

use sch_base::{Result, invalid_data, not_converged};

use crate::estimate::TOLERANCE;
use crate::interpolant::Interpolant;
use crate::quadrature::{Kernel, Resolved};
use crate::spectral::{Part, SpectralMeasure};

/// The squared distances at which a new measure must be integrable to the tolerance.
const TRIAL_DISTANCES: [f64; 3] = [1e-8, 1.0, 1e8];

/// A valid measure, in each of the forms that its uses need.
pub(crate) struct Prepared {
    /// The measure as it was given.
    pub measure: SpectralMeasure,
    /// The same with its closures turned into atoms and tails, which is what its spec holds.
    pub plain: Vec<Part>,
    /// For derivatives and moments.
    pub resolved: Resolved,
    /// For values.
    pub interpolant: Interpolant,
}

impl Prepared {
    pub fn new(measure: &SpectralMeasure) -> Result<Self> {
        let (closures, mut plain): (Vec<Part>, Vec<Part>) =
            measure.parts.iter().cloned().partition(|part| matches!(part, Part::Density(_)));
        let mut resolved = Resolved::new(&plain)?;
        let sampled = Resolved::new(&closures)?;
        plain.retain(|part| !matches!(part, Part::Atom { mass: 0.0, .. }));
        plain.extend(sampled.discretised().parts);
        resolved.append(sampled);
        for squared in TRIAL_DISTANCES {
            require_usable_at(&resolved, squared)?;
        }
        // Made from the plain form, so that a transformation and its spec give the same values.
        let interpolant = Interpolant::new(&Resolved::new(&plain)?.discretised());
        Ok(Self { measure: measure.clone(), plain, resolved, interpolant })
    }
}

/// Checks that `φ(D)` is positive, finite and accurate.
fn require_usable_at(measure: &Resolved, squared: f64) -> Result<()> {
    let estimate = measure.integral(Kernel::Value(squared))?;
    if estimate.value == 0.0 {
        return Err(invalid_data!(
            "the measure is 0 wherever it was sampled; give it some mass, or give a narrow \
             peak a support of its own"
        ));
    }
    if !estimate.value.is_finite() {
        return Err(invalid_data!(
            "the measure is so large that φ({squared:e}) overflows; scale it down"
        ));
    }
    if !estimate.is_accurate() {
        return Err(not_converged!(
            "quadrature misses its tolerance of {TOLERANCE:e} at D = {squared:e}, by an error of \
             {:.0e}: an end of the density is too heavy to extrapolate; use a closed form if \
             there is one, or end the support sooner",
            estimate.error / estimate.value
        ));
    }
    Ok(())
}

impl PartialEq for Prepared {
    fn eq(&self, other: &Self) -> bool {
        self.plain == other.plain
    }
}
