//! Between transformations and their spectral measures.

use std::f64::consts::FRAC_PI_2;
use std::sync::Arc;

use sch_base::{Result, invalid_parameter};
use statrs::function::gamma::gamma;

use crate::closed::Closed;
use crate::dagum;
use crate::prepared::Prepared;
use crate::spectral::SpectralMeasure;
use crate::transform::{Node, Transform};

impl Transform {
    /// `φ(D) = ∫ (1 − e^(−λD))/λ · g(λ) dλ`.
    ///
    /// The measure is examined once, and `φ` is then about as fast as a closed form, with a relative
    /// error below 10⁻¹⁰. In the spec, a closure appears as the atoms and tails that stand for it.
    ///
    /// ```
    /// use sch_bernstein::{SpectralMeasure, Transform};
    ///
    /// let flat = SpectralMeasure::new().table([(0.0, 1.0), (1.0, 1.0)]);
    /// let transform = Transform::from_measure(&flat)?;
    /// assert!((transform.value(0.5)? - 0.443_842_079_117_748).abs() < 1e-12);
    /// assert_eq!(transform.to_string(), "measure:[table 0 1 1 1]");
    /// # Ok::<(), sch_bernstein::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the measure is negative or not finite somewhere, is 0 everywhere, has no integral near 0
    /// or has none of `g/λ` toward infinity, or cannot be integrated to the tolerance.
    pub fn from_measure(measure: &SpectralMeasure) -> Result<Self> {
        Ok(Self(Node::Measure(Arc::new(Prepared::new(measure)?))))
    }

    /// `φ(D) = linear·D + ∫ (1 − e^(−λD)) dμ(λ)`: the Lévy form, in which `g` is `λμ`.
    ///
    /// ```
    /// use sch_bernstein::{SpectralMeasure, Transform};
    ///
    /// let levy = SpectralMeasure::new().density(|rate| (-rate).exp() / rate, 0.0..f64::INFINITY);
    /// assert!((Transform::from_levy_measure(0.0, &levy)?.value(1.0)? - 2f64.ln()).abs() < 1e-10);
    /// # Ok::<(), sch_bernstein::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`Transform::from_measure`], and if `μ` has an atom at 0.
    pub fn from_levy_measure(linear: f64, measure: &SpectralMeasure) -> Result<Self> {
        Self::from_measure(&measure.levy_to_spectral(linear)?)
    }

    /// The measure `g`. A composition has no explicit one, and a power above 1 has none at all.
    pub fn measure(&self) -> Option<SpectralMeasure> {
        match &self.0 {
            Node::Closed(closed) => closed.measure(),
            Node::Measure(prepared) => Some(prepared.measure.clone()),
            Node::Mixture(terms) => {
                terms.iter().try_fold(SpectralMeasure::new(), |sum, (weight, part)| {
                    Some(sum.plus(*weight, part.measure()?))
                })
            }
            Node::Composition(_) => None,
        }
    }

    /// The same transformation, with each closed form replaced by the integral of its `g`.
    ///
    /// # Errors
    /// If it has a power above 1, or quadrature misses its tolerance.
    pub fn by_quadrature(&self) -> Result<Self> {
        match &self.0 {
            Node::Closed(closed) => {
                let measure = closed
                    .measure()
                    .ok_or_else(|| invalid_parameter!("{self} has no measure g to integrate"))?;
                Self::from_measure(&measure).map_err(|error| error.within(self))
            }
            Node::Measure(_) => Ok(self.clone()),
            Node::Mixture(terms) => {
                let terms = terms.iter().map(|(weight, part)| Ok((*weight, part.by_quadrature()?)));
                Self::mixture(terms.collect::<Result<Vec<_>>>()?)
            }
            Node::Composition(stages) => Ok(Self::composition(
                stages.iter().map(Self::by_quadrature).collect::<Result<Vec<_>>>()?,
            )),
        }
    }
}

impl Closed {
    /// The family's `g`. A power above 1 has none.
    pub fn measure(self) -> Option<SpectralMeasure> {
        let empty = SpectralMeasure::new();
        let everywhere = 0.0..f64::INFINITY;
        Some(match self.reduced() {
            Self::Identity => empty.atom(0.0, 1.0),
            Self::Gaussian(a) => empty.atom(a, 1.0),
            Self::Sine => empty.density(|rate| rate * rate.sin(), 0.0..FRAC_PI_2),
            Self::Log(a) => empty.density(move |rate| (-a * rate).exp(), everywhere),
            Self::Rational(a) => empty.density(move |rate| rate * (-a * rate).exp(), everywhere),
            Self::Power(a) => {
                let factor = a / gamma(1.0 - a);
                empty.density(move |rate| factor * rate.powf(-a), everywhere)
            }
            Self::Dagum(a) => empty.density(move |rate| dagum::density(a, rate), everywhere),
            Self::UncheckedPower(_) => return None,
        })
    }
}
