//! What a transformation does to lengths, angles and straight lines.

use std::f64::consts::PI;

use sch_base::text::Exact;
use sch_base::{Result, invalid_data, invalid_parameter, not_converged};

use crate::closed::Closed;
use crate::quadrature::Kernel;
use crate::transform::{Node, Transform};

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
}

impl Transform {
    /// The behaviour of `φ` at 0 and at infinity.
    ///
    /// # Errors
    /// If it is no Schoenberg transformation, or quadrature cannot settle a limit.
    pub fn bending(&self) -> Result<Bending> {
        const INFINITE: f64 = f64::INFINITY;
        let (supremum, slope, squared_curvature) = match &self.0 {
            Node::Closed(closed) => match closed.reduced() {
                Closed::Identity => (INFINITE, 1.0, 0.0),
                Closed::Gaussian(a) => (1.0 / a, 1.0, 6.0 * a),
                Closed::Sine => (1.0, 1.0, 6.0 * (PI - 2.0)),
                Closed::Log(a) => (INFINITE, 1.0 / a, 6.0),
                Closed::Rational(a) => (1.0 / a, 1.0 / (a * a), 12.0 * a),
                Closed::Power(_) => (INFINITE, INFINITE, INFINITE),
                Closed::Dagum(_) => (1.0, INFINITE, INFINITE),
                Closed::UncheckedPower(_) => {
                    return Err(invalid_parameter!(
                        "{self} is no Schoenberg transformation, so it has no geometry"
                    ));
                }
            },
            Node::Measure(prepared) => {
                let moment = |power: i32| match prepared
                    .resolved
                    .integral(Kernel::Moment { power, squared: 0.0 })?
                {
                    estimate if estimate.is_accurate() => Ok(estimate.value),
                    _ => Err(not_converged!(
                        "the integral of λ^{power}·g converges too slowly to compute; end the support sooner"
                    )),
                };
                let slope = moment(0)?;
                (
                    moment(-1)?,
                    slope,
                    if slope.is_finite() { 6.0 * moment(1)? / slope / slope } else { INFINITE },
                )
            }
            Node::Mixture(terms) => {
                let terms = terms.iter().map(|(weight, part)| Ok((*weight, part.bending()?)));
                let terms: Vec<(f64, Bending)> = terms.collect::<Result<_>>()?;
                let sum = |of: &dyn Fn(&Bending) -> f64| {
                    terms.iter().map(|(weight, part)| weight * of(part)).sum()
                };
                let slope: f64 = sum(&|part| part.slope);
                (
                    sum(&|part| part.supremum),
                    slope,
                    terms
                        .iter()
                        .map(|(weight, part)| {
                            weight * part.slope / slope
                                * part.squared_curvature
                                * (part.slope / slope)
                        })
                        .sum(),
                )
            }
            Node::Composition(stages) => {
                let (mut supremum, mut slope, mut squared_curvature) = (INFINITE, 1.0, 0.0);
                for stage in stages.iter() {
                    let outer = stage.bending()?;
                    supremum =
                        if supremum.is_finite() { stage.value(supremum)? } else { outer.supremum };
                    squared_curvature = outer.squared_curvature + squared_curvature / outer.slope;
                    slope *= outer.slope;
                }
                (supremum, slope, squared_curvature)
            }
        };
        let squared_curvature = if slope.is_finite() { squared_curvature } else { INFINITE };
        Ok(Bending { supremum, slope, squared_curvature })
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
        let (short, long) = (sides[0].min(sides[1]), sides[0].max(sides[1]));
        if short == 0.0 {
            return Err(invalid_data!("a right angle needs two legs longer than 0"));
        }
        // With unequal legs φ(D₁ + D₂) − φ(D₂) would cancel, so it is taken from the slope.
        let (step, start) =
            (one_squared_leg.min(other_squared_leg), one_squared_leg.max(other_squared_leg));
        let rise = if step < 1e-4 * start {
            step * self.derivative(1, start + step / 2.0)?.value
        } else {
            sides[2] - long
        };
        match (short - rise) / (2.0 * short.sqrt() * long.sqrt()) {
            cosine if cosine >= -1.0 - 1e-12 => Ok(cosine.max(-1.0).acos()),
            _ => {
                Err(invalid_data!("{self:#} turns the right triangle into lengths that form none"))
            }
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
    // Kahan's arrangement of Heron's formula, which is accurate for needles.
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
