//! The measure `g` behind a transformation.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use sch_base::text::Exact;
use sch_base::{Result, invalid_data};

use crate::quadrature::tail::Tail;
use crate::ranges::{require_location, require_non_negative};

/// A measure on `[0, ∞)`: any sum of atoms, densities and tables.
///
/// This only describes it. [`Transform::from_measure`](crate::Transform::from_measure) checks it.
///
/// ```
/// use sch_bernstein::{SpectralMeasure, Transform};
///
/// let g = SpectralMeasure::new().atom(0.0, 2.0).density(|rate| (-rate).exp(), 0.0..f64::INFINITY);
/// let transform = Transform::from_measure(&g)?;
/// assert!((transform.value(3.0)? - (2.0 * 3.0 + 4f64.ln())).abs() < 1e-10);
/// # Ok::<(), sch_bernstein::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct SpectralMeasure {
    pub(crate) parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Part {
    Atom {
        location: f64,
        mass: f64,
    },
    Table(Table),
    Density(Density),
    /// How a density ends, once it has been turned into text.
    Tail(Tail),
}

#[derive(Clone)]
pub(crate) struct Density {
    pub function: Arc<dyn Fn(f64) -> f64 + Send + Sync>,
    pub support: Range<f64>,
}

/// Points joined by straight lines.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Table {
    pub points: Arc<[(f64, f64)]>,
    /// Whether the lines give `μ`, so that `g` is `λ` times them.
    pub levy: bool,
}

impl SpectralMeasure {
    /// The measure with nothing in it.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a point mass. As `g`, an atom at 0 is the linear term `mass·D`, and one at `a` is
    /// `mass` times [`Transform::gaussian`](crate::Transform::gaussian).
    pub fn atom(self, location: f64, mass: f64) -> Self {
        self.with(Part::Atom { location, mass })
    }

    /// Adds a density that is 0 outside `support`, which may end at infinity.
    ///
    /// It may have jumps, power singularities at the ends of the support, and a power tail. It is
    /// only sampled, so a peak narrower than about 1% of its `λ` needs a support of its own.
    pub fn density(
        self,
        density: impl Fn(f64) -> f64 + Send + Sync + 'static,
        support: Range<f64>,
    ) -> Self {
        self.with(Part::Density(Density { function: Arc::new(density), support }))
    }

    /// Adds a density that joins the points `(λ, value)` by straight lines, and is 0 outside them.
    /// `λ` must not decrease; repeating one makes a jump.
    pub fn table(self, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.with(Part::Table(Table { points: points.into_iter().collect(), levy: false }))
    }

    /// The atoms, as `(location, mass)`.
    pub fn atoms(&self) -> impl Iterator<Item = (f64, f64)> {
        self.parts.iter().filter_map(|part| match part {
            Part::Atom { location, mass } => Some((*location, *mass)),
            _ => None,
        })
    }

    /// The density at `λ > 0`, which leaves out the atoms.
    pub fn density_at(&self, rate: f64) -> f64 {
        let of_part = |part: &Part| match part {
            Part::Density(density) if density.support.contains(&rate) => (density.function)(rate),
            Part::Atom { .. } | Part::Density(_) => 0.0,
            Part::Table(table) => table.at(rate),
            Part::Tail(tail) => tail.at(rate),
        };
        self.parts.iter().map(of_part).sum::<f64>() + 0.0
    }

    pub(crate) fn with(mut self, part: Part) -> Self {
        self.parts.push(part);
        self
    }

    /// `g = b·δ₀ + λμ`, where this is `μ`.
    pub(crate) fn levy_to_spectral(&self, linear: f64) -> Result<Self> {
        let convert = |part: &Part| match part.clone() {
            Part::Atom { location: 0.0, .. } => {
                Err(invalid_data!("μ cannot have an atom at 0; give the linear term as b"))
            }
            Part::Atom { location, mass } => Ok(Part::Atom { location, mass: mass * location }),
            Part::Table(table) if !table.levy => Ok(Part::Table(Table { levy: true, ..table })),
            other => Ok(other.times(|rate| rate)),
        };
        Ok(Self { parts: self.parts.iter().map(convert).collect::<Result<_>>()? }.atom(0.0, linear))
    }

    /// Adds `weight` times another measure.
    pub(crate) fn plus(mut self, weight: f64, other: Self) -> Self {
        self.parts.extend(other.parts.into_iter().map(|part| part.times(move |_| weight)));
        self
    }
}

impl Part {
    fn times(self, factor: impl Fn(f64) -> f64 + Send + Sync + 'static) -> Self {
        let support = match &self {
            Self::Atom { location, mass } => {
                return Self::Atom { location: *location, mass: mass * factor(*location) };
            }
            Self::Table(table) if factor(1.0) == factor(2.0) => {
                let points = table.points.iter().map(|(rate, value)| (*rate, value * factor(1.0)));
                return Self::Table(Table { points: points.collect(), ..*table });
            }
            Self::Table(table) => table.support(),
            Self::Density(density) => density.support.clone(),
            Self::Tail(tail) => tail.support(),
        };
        let alone = SpectralMeasure::new().with(self);
        // The factor could bring a value that has lost its digits back into the normal range.
        let function = Arc::new(move |rate| match alone.density_at(rate) {
            value if value.is_subnormal() => 0.0,
            value => factor(rate) * value,
        });
        Self::Density(Density { function, support })
    }
}

impl Table {
    pub fn support(&self) -> Range<f64> {
        let end = |point: Option<&(f64, f64)>| point.map_or(0.0, |(rate, _)| *rate);
        end(self.points.first())..end(self.points.last())
    }

    pub fn at(&self, rate: f64) -> f64 {
        let after = self.points.partition_point(|(knot, _)| *knot <= rate);
        if after == 0 || after == self.points.len() {
            0.0
        } else {
            self.on_segment(after - 1, rate)
        }
    }

    pub fn on_segment(&self, index: usize, rate: f64) -> f64 {
        let ((left, low), (right, high)) = (self.points[index], self.points[index + 1]);
        let line = (right - rate) / (right - left) * low + (rate - left) / (right - left) * high;
        if self.levy { rate * line } else { line }
    }

    pub fn validate(&self) -> Result<()> {
        if self.points.len() < 2 {
            return Err(invalid_data!(
                "a table of a density needs at least two rows; for one point, use an atom"
            ));
        }
        let mut previous = 0.0;
        for &(rate, value) in self.points.iter() {
            require_location(rate)?;
            require_non_negative(rate, value)?;
            if rate < std::mem::replace(&mut previous, rate) {
                return Err(invalid_data!(
                    "λ = {} is out of order; sort the table by λ",
                    Exact(rate)
                ));
            }
        }
        Ok(())
    }
}

impl PartialEq for Density {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.function, &other.function) && self.support == other.support
    }
}

impl fmt::Debug for Density {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a function on {:?}", self.support)
    }
}
