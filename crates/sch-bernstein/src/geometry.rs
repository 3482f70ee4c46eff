//! What a transformation does to lengths, angles and straight lines (Bavaud, 2011).
//!
//! Three numbers tell most of it: the supremum `φ(∞)`, the slope `φ′(0)`, and the squared curvature
//! `κ² = −6φ″(0)/φ′(0)²` that a straight line takes on. For a measure they follow from the moments
//! `∫ g/λ = φ(∞)`, `∫ g = φ′(0)` and `∫ λg = −φ″(0)`.

use std::f64::consts::PI;

use sch_base::text::Exact;
use sch_base::{Result, invalid_data, invalid_parameter, not_converged};

use crate::closed::Closed;
use crate::quadrature::{Kernel, Resolved};
use crate::transform::{Node, Transform};

const INFINITE: f64 = f64::INFINITY;
/// Below this ratio of two squared legs, `φ(D₁ + D₂) − φ(D₂)` would lose four digits or more.
const UNEQUAL_LEGS: f64 = 1e-4;
/// How far rounding may take a cosine below −1.
const COSINE_SLACK: f64 = 1e-12;

/// How a [`Transform`] bends space. Any of its numbers can be infinite.
///
/// ```
/// use sch_bernstein::Transform;
///
/// let bending = Transform::gaussian(1.5)?.bending()?;
/// assert!(bending.is_bounded() && bending.is_rectifiable());
/// assert_eq!((bending.stretch(), bending.curvature()), (1.0, 3.0));
/// # Ok::<(), sch_bernstein::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bending {
    supremum: f64,
    slope: f64,
    squared_curvature: f64,
}

impl Bending {
    /// Whether all distances stay below a limit, so that far objects become equally far.
    pub fn is_bounded(&self) -> bool {
        self.supremum.is_finite()
    }

    /// Whether a curve keeps a finite length.
    pub fn is_rectifiable(&self) -> bool {
        self.slope.is_finite()
    }

    /// `φ(∞)`.
    pub fn supremum(&self) -> f64 {
        self.supremum
    }

    /// `φ′(0)`.
    pub fn slope(&self) -> f64 {
        self.slope
    }

    /// `√φ′(0)`: the factor by which arc lengths stretch.
    pub fn stretch(&self) -> f64 {
        self.slope.sqrt()
    }

    /// `κ = √(−6φ″(0))/φ′(0)`: the Menger curvature that a straight line takes on.
    pub fn curvature(&self) -> f64 {
        self.squared_curvature.sqrt()
    }

    /// A line that takes on an infinite length has an infinite curvature too.
    fn new(supremum: f64, slope: f64, squared_curvature: f64) -> Self {
        let squared_curvature = if slope.is_finite() { squared_curvature } else { INFINITE };
        Self { supremum, slope, squared_curvature }
    }

    /// A power above 1 has none.
    fn of_closed(closed: Closed) -> Option<Self> {
        Some(match closed.reduced() {
            Closed::Identity => Self::new(INFINITE, 1.0, 0.0),
            Closed::Gaussian(a) => Self::new(1.0 / a, 1.0, 6.0 * a),
            Closed::Sine => Self::new(1.0, 1.0, 6.0 * (PI - 2.0)),
            Closed::Log(a) => Self::new(INFINITE, 1.0 / a, 6.0),
            Closed::Rational(a) => Self::new(1.0 / a, 1.0 / (a * a), 12.0 * a),
            Closed::Power(_) => Self::new(INFINITE, INFINITE, INFINITE),
            Closed::Dagum(_) => Self::new(1.0, INFINITE, INFINITE),
            Closed::UncheckedPower(_) => return None,
        })
    }

    fn of_measure(measure: &Resolved) -> Result<Self> {
        let slope = moment(measure, 0)?;
        let supremum = moment(measure, -1)?;
        let squared_curvature =
            if slope.is_finite() { 6.0 * moment(measure, 1)? / slope / slope } else { INFINITE };
        Ok(Self::new(supremum, slope, squared_curvature))
    }

    /// `φ(∞)`, `φ′(0)` and `φ″(0)` are each linear in `φ`.
    fn of_mixture(terms: &[(f64, Transform)]) -> Result<Self> {
        let mut parts = Vec::new();
        for (weight, transform) in terms {
            parts.push((*weight, transform.bending()?));
        }
        let supremum = parts.iter().map(|(weight, part)| weight * part.supremum).sum();
        let slope: f64 = parts.iter().map(|(weight, part)| weight * part.slope).sum();
        // Σ wκ²φ′²/(Σ wφ′)², in an order that squares no large slope.
        let curvatures = parts.iter().map(|(weight, part)| {
            weight * part.slope / slope * part.squared_curvature * (part.slope / slope)
        });
        Ok(Self::new(supremum, slope, curvatures.sum()))
    }

    /// The chain rule at 0, stage by stage, starting from the identity.
    fn of_composition(stages: &[Transform]) -> Result<Self> {
        let mut supremum = INFINITE;
        let mut slope = 1.0;
        let mut squared_curvature = 0.0;
        for stage in stages {
            let outer = stage.bending()?;
            supremum = if supremum.is_finite() { stage.value(supremum)? } else { outer.supremum };
            squared_curvature = outer.squared_curvature + squared_curvature / outer.slope;
            slope *= outer.slope;
        }
        Ok(Self::new(supremum, slope, squared_curvature))
    }
}

/// `∫ λ^power·g(λ) dλ`.
fn moment(measure: &Resolved, power: i32) -> Result<f64> {
    let estimate = measure.integral(Kernel::Moment { power, squared: 0.0 })?;
    if !estimate.is_accurate() {
        return Err(not_converged!(
            "the integral of λ^{power}·g converges too slowly to compute; end the support sooner"
        ));
    }
    Ok(estimate.value)
}

impl Transform {
    /// The behaviour of `φ` at 0 and at infinity.
    ///
    /// # Errors
    /// If it is no Schoenberg transformation, or quadrature cannot settle a limit.
    pub fn bending(&self) -> Result<Bending> {
        match &self.0 {
            Node::Closed(closed) => Bending::of_closed(*closed).ok_or_else(|| {
                invalid_parameter!("{self} is no Schoenberg transformation, so it has no geometry")
            }),
            Node::Measure(prepared) => Bending::of_measure(&prepared.resolved),
            Node::Mixture(terms) => Bending::of_mixture(terms),
            Node::Composition(stages) => Bending::of_composition(stages),
        }
    }

    /// The angle in radians that a right angle becomes, given its two squared legs. It is acute, and
    /// tends to 60° for long legs if `φ` is bounded.
    ///
    /// ```
    /// use sch_bernstein::Transform;
    ///
    /// let angle = Transform::gaussian(1.0)?.right_angle(100.0, 100.0)?;
    /// assert!((angle.to_degrees() - 60.0).abs() < 1e-9);
    /// # Ok::<(), sch_bernstein::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a leg is not positive and finite, or an unchecked power leaves no triangle.
    pub fn right_angle(&self, one_squared_leg: f64, other_squared_leg: f64) -> Result<f64> {
        let mut sides = [one_squared_leg, other_squared_leg, one_squared_leg + other_squared_leg];
        self.apply(&mut sides)?;
        // From here on, these are the transformed squared lengths.
        let short = sides[0].min(sides[1]);
        let long = sides[0].max(sides[1]);
        let hypotenuse = sides[2];
        if short == 0.0 {
            return Err(invalid_data!("a right angle needs two legs longer than 0"));
        }
        // With unequal legs, hypotenuse − long would cancel, so it is taken from the slope.
        let step = one_squared_leg.min(other_squared_leg);
        let start = one_squared_leg.max(other_squared_leg);
        let rise = if step < UNEQUAL_LEGS * start {
            step * self.derivative(1, start + step / 2.0)?.value
        } else {
            hypotenuse - long
        };
        // The law of cosines.
        let cosine = (short - rise) / (2.0 * short.sqrt() * long.sqrt());
        if cosine >= -1.0 - COSINE_SLACK {
            Ok(cosine.max(-1.0).acos())
        } else {
            Err(invalid_data!("{self:#} turns the right triangle into lengths that form none"))
        }
    }
}

/// The Menger curvature of a triangle from its three distances `d`: one over the radius of the
/// circle through its corners.
///
/// ```
/// assert_eq!(sch_bernstein::menger_curvature([3.0, 4.0, 5.0])?, 1.0 / 2.5);
/// # Ok::<(), sch_bernstein::Error>(())
/// ```
///
/// # Errors
/// If a distance is not positive and finite, or the three break the triangle inequality.
pub fn menger_curvature(mut distances: [f64; 3]) -> Result<f64> {
    if let Some(side) = distances.iter().find(|side| !(side.is_finite() && **side > 0.0)) {
        return Err(invalid_data!(
            "the sides of a triangle must be above 0 and finite, unlike {}",
            Exact(*side)
        ));
    }
    distances.sort_by(|a, b| b.total_cmp(a));
    let unit = sch_base::vectors::unit_scale(distances[0]);
    let [a, b, c] = distances.map(|side| side * unit);
    // Kahan's arrangement of Heron's formula, which is accurate for thin triangles.
    let slack = c - (a - b);
    if slack < -4.0 * f64::EPSILON * a {
        let [a, b, c] = distances.map(Exact);
        return Err(invalid_data!(
            "{a}, {b} and {c} form no triangle: one is longer than the other two together"
        ));
    }
    let four_areas_over_c =
        ((a + (b + c)) * (slack.max(0.0) / c) * ((c + (a - b)) / c) * (a + (b - c))).sqrt();
    Ok(four_areas_over_c / (a * b) * unit)
}
