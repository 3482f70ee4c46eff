//! The transformation type: its constructors and its values.

use std::sync::Arc;

use sch_base::simd::{Isa, largest_if_non_negative};
use sch_base::text::Exact;
use sch_base::vectors::add_scaled;
use sch_base::{Result, invalid_data, invalid_parameter};

use crate::closed::Closed;
use crate::prepared::Prepared;

/// How deep mixtures may be nested, which keeps every recursion shallow.
pub(crate) const DEEPEST_NESTING: usize = 32;
/// So many values are transformed and then checked while they are still in the nearest cache.
const CHECKED_CHUNK: usize = 2048;
/// A mixture sums so many values at a time, in buffers on the stack.
const MIXTURE_CHUNK: usize = 256;
/// Roughly the operations for one value of a closed form or of a measure.
const WORK_PER_VALUE: f64 = 30.0;

/// A transformation `φ` of squared distances. Cloning is cheap.
///
/// It parses from, and prints as, a spec: `log:2`, a mixture `0.5*power:0.4+2*log:1`, or a
/// composition `power:0.4 then log:1`. Parentheses group. A measure prints in full, as in
/// `measure:[atom 0 2, table 0 1 1 1]`, and the alternate form `{:#}` shortens a long one.
///
/// ```
/// use sch_bernstein::Transform;
///
/// let mixed = Transform::mixture([(2.0, Transform::power(0.5)?), (1.0, Transform::identity())])?;
/// assert_eq!(mixed.to_string(), "2*power:0.5+identity");
/// assert_eq!(mixed.value(9.0)?, 15.0);
/// # Ok::<(), sch_bernstein::Error>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct Transform(pub(crate) Node);

#[derive(Clone, PartialEq)]
pub(crate) enum Node {
    Closed(Closed),
    Measure(Arc<Prepared>),
    Mixture(Arc<[(f64, Transform)]>),
    /// Two or more stages, first applied first. None is itself a composition.
    Composition(Arc<[Transform]>),
}

impl Transform {
    /// `D`.
    pub fn identity() -> Self {
        Self(Node::Closed(Closed::Identity))
    }

    /// `(1 − e^(−aD))/a`: the distances of the Gaussian kernel `e^(−aD)`, up to scale.
    ///
    /// # Errors
    /// Unless `a` is between 10⁻¹⁵⁰ and 10¹⁵⁰.
    pub fn gaussian(a: f64) -> Result<Self> {
        Self::closed(Closed::Gaussian(a))
    }

    /// `D(D + e^(−πD/2))/(1 + D²)`.
    pub fn sine() -> Self {
        Self(Node::Closed(Closed::Sine))
    }

    /// `ln(1 + D/a)`.
    ///
    /// # Errors
    /// Unless `a` is between 10⁻¹⁵⁰ and 10¹⁵⁰.
    pub fn log(a: f64) -> Result<Self> {
        Self::closed(Closed::Log(a))
    }

    /// `D/(a(a + D))`.
    ///
    /// # Errors
    /// Unless `a` is between 10⁻¹⁵⁰ and 10¹⁵⁰.
    pub fn rational(a: f64) -> Result<Self> {
        Self::closed(Closed::Rational(a))
    }

    /// `D^a`.
    ///
    /// # Errors
    /// Unless `0 < a ≤ 1`.
    pub fn power(a: f64) -> Result<Self> {
        Self::closed(Closed::Power(a))
    }

    /// `D^a/(1 + D^a)`.
    ///
    /// # Errors
    /// Unless `0 < a ≤ 1`.
    pub fn dagum(a: f64) -> Result<Self> {
        Self::closed(Closed::Dagum(a))
    }

    /// `D^a` for any `a > 0`. Above 1 it is no Schoenberg transformation.
    ///
    /// # Errors
    /// Unless `a` is positive and finite.
    pub fn unchecked_power(a: f64) -> Result<Self> {
        Self::closed(Closed::UncheckedPower(a))
    }

    pub(crate) fn closed(closed: Closed) -> Result<Self> {
        closed.validate().map(|closed| Self(Node::Closed(closed)))
    }

    /// `Σ weight·φ(D)`.
    ///
    /// # Errors
    /// If there is no term, a weight is not positive and finite, or mixtures nest over 32 deep.
    pub fn mixture(terms: impl IntoIterator<Item = (f64, Self)>) -> Result<Self> {
        let terms: Arc<[(f64, Self)]> = terms.into_iter().collect();
        let is_valid = |weight: f64| weight.is_finite() && weight > 0.0;
        if let Some((weight, _)) = terms.iter().find(|(weight, _)| !is_valid(*weight)) {
            let weight = Exact(*weight);
            return Err(invalid_parameter!("a weight in a mixture must be above 0, not {weight}"));
        }
        let mixture = match &*terms {
            [] => return Err(invalid_parameter!("a mixture needs at least one term")),
            [(1.0, only)] => only.clone(),
            _ => Self(Node::Mixture(terms)),
        };
        if mixture.nesting() > DEEPEST_NESTING {
            return Err(invalid_parameter!("mixtures may nest at most {DEEPEST_NESTING} deep"));
        }
        Ok(mixture)
    }

    /// The composition that applies `self` first and `next` to its result.
    #[must_use]
    pub fn then(&self, next: &Self) -> Self {
        Self::composition([self.clone(), next.clone()])
    }

    pub(crate) fn composition(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut stages: Vec<Self> =
            parts.into_iter().flat_map(|part| part.stages().to_vec()).collect();
        stages.retain(|stage| stage.0 != Node::Closed(Closed::Identity));
        match stages.len() {
            0 | 1 => stages.pop().unwrap_or_default(),
            _ => Self(Node::Composition(stages.into())),
        }
    }

    /// The stages of a composition, first applied first, or else this transformation alone.
    pub fn stages(&self) -> &[Self] {
        match &self.0 {
            Node::Composition(stages) => stages,
            _ => std::slice::from_ref(self),
        }
    }

    /// Whether Euclidean distances stay Euclidean. Only an unchecked power above 1 breaks that.
    pub fn keeps_euclidean(&self) -> bool {
        match &self.0 {
            Node::Closed(closed) => !matches!(closed.reduced(), Closed::UncheckedPower(_)),
            _ => self.parts().all(Self::keeps_euclidean),
        }
    }

    /// The `a` of `D^a`, if it is such a power with `a ≤ 1`.
    pub(crate) fn exponent(&self) -> Option<f64> {
        let Node::Closed(closed) = &self.0 else { return None };
        match closed.reduced() {
            Closed::Identity => Some(1.0),
            Closed::Power(a) => Some(a),
            _ => None,
        }
    }

    /// Whether `φ(D)` is a Schoenberg transformation of `√D`.
    pub(crate) fn starts_with_root(&self) -> bool {
        self.inner_exponent() <= 0.5
    }

    /// The least known `a` for which `φ(D)` is a Schoenberg transformation of `D^a`.
    fn inner_exponent(&self) -> f64 {
        match &self.0 {
            Node::Closed(Closed::Dagum(a)) => *a,
            Node::Mixture(_) => self.parts().map(Self::inner_exponent).fold(0.0, f64::max),
            Node::Composition(stages) => {
                // Leading powers multiply with each other, and with the first stage that is no power.
                let powers = stages.iter().take_while(|stage| stage.exponent().is_some()).count();
                stages.iter().take(powers + 1).map(Self::inner_exponent).product()
            }
            _ => self.exponent().unwrap_or(1.0),
        }
    }

    /// `φ(D)`.
    ///
    /// # Errors
    /// As for [`Transform::apply`].
    pub fn value(&self, squared: f64) -> Result<f64> {
        let mut values = [squared];
        self.apply(&mut values)?;
        Ok(values[0])
    }

    /// Replaces each squared distance `D` by `φ(D)`.
    ///
    /// # Errors
    /// If a value is negative or not finite, which leaves all unchanged, or a result overflows.
    pub fn apply(&self, squared: &mut [f64]) -> Result<()> {
        if largest_if_non_negative(squared).is_none() {
            // The fast check has failed. The slow one names the value.
            for value in squared.iter() {
                require_squared_distance(*value)?;
            }
        }
        for chunk in squared.chunks_mut(CHECKED_CHUNK) {
            self.apply_unchecked(Isa::detect(), chunk);
            if largest_if_non_negative(chunk).is_none() {
                return Err(invalid_data!("the transformation overflows; rescale the distances"));
            }
        }
        Ok(())
    }

    /// A source whose squared distances are `φ` of those of `source`, made on demand.
    pub fn of<S>(&self, source: S) -> Transformed<S> {
        Transformed { source, transform: self.clone() }
    }

    /// A value that overflows on the way stays infinite or NaN, for the caller to find.
    pub(crate) fn apply_unchecked(&self, isa: Isa, values: &mut [f64]) {
        match &self.0 {
            Node::Closed(closed) => closed.apply(isa, values),
            Node::Measure(prepared) => prepared.interpolant.apply(values),
            Node::Composition(stages) => {
                for stage in stages.iter() {
                    stage.apply_unchecked(isa, values);
                    if largest_if_non_negative(values).is_none() {
                        return;
                    }
                }
            }
            Node::Mixture(terms) => apply_mixture(terms, isa, values),
        }
    }

    pub(crate) fn is_identity(&self) -> bool {
        matches!(self.0, Node::Closed(closed) if closed.reduced() == Closed::Identity)
    }

    /// Roughly the operations for one value.
    pub(crate) fn work(&self) -> f64 {
        match &self.0 {
            _ if self.is_identity() => 0.0,
            Node::Mixture(_) | Node::Composition(_) => self.parts().map(Self::work).sum(),
            _ => WORK_PER_VALUE,
        }
    }

    /// How deep its mixtures are nested.
    fn nesting(&self) -> usize {
        let below = self.parts().map(Self::nesting).max().unwrap_or(0);
        below + usize::from(matches!(self.0, Node::Mixture(_)))
    }

    /// The terms of a mixture or the stages of a composition.
    fn parts(&self) -> impl Iterator<Item = &Self> {
        let (terms, stages): (&[(f64, Self)], &[Self]) = match &self.0 {
            Node::Mixture(terms) => (terms, &[]),
            Node::Composition(stages) => (&[], stages),
            _ => (&[], &[]),
        };
        terms.iter().map(|(_, part)| part).chain(stages)
    }
}

impl Default for Transform {
    fn default() -> Self {
        Self::identity()
    }
}

fn apply_mixture(terms: &[(f64, Transform)], isa: Isa, values: &mut [f64]) {
    let mut sum_buffer = [0.0; MIXTURE_CHUNK];
    let mut term_buffer = [0.0; MIXTURE_CHUNK];
    for chunk in values.chunks_mut(MIXTURE_CHUNK) {
        let sum = &mut sum_buffer[..chunk.len()];
        let term = &mut term_buffer[..chunk.len()];
        sum.fill(0.0);
        for (weight, part) in terms {
            term.copy_from_slice(chunk);
            part.apply_unchecked(isa, term);
            add_scaled(sum, *weight, term);
        }
        chunk.copy_from_slice(sum);
    }
}

pub(crate) fn require_squared_distance(value: f64) -> Result<()> {
    if (0.0..f64::INFINITY).contains(&value) {
        return Ok(());
    }
    Err(invalid_data!(
        "a squared distance must be finite and not negative, unlike {}",
        Exact(value)
    ))
}

/// The source that [`Transform::of`] makes. It is Euclidean if the inner one is.
///
/// ```
/// use sch_bernstein::Transform;
/// use sch_core::{Context, Matrix, Pairwise, PointSpace, SquaredDistances, VectorMeasure};
///
/// let cx = Context::new();
/// let line = PointSpace::new(Matrix::from_rows(&[[0.0], [4.0]])?, &VectorMeasure::Euclidean, &cx)?;
/// let helix = SquaredDistances::from_source(&Transform::power(0.5)?.of(&line), &cx)?;
/// assert!(helix.guarantee().is_euclidean());
/// assert_eq!(helix.into_distances()[(0, 1)], 2.0);
/// # Ok::<(), sch_bernstein::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Transformed<S> {
    pub(crate) source: S,
    pub(crate) transform: Transform,
}
