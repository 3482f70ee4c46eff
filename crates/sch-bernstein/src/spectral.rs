//! The measure `g` behind a transformation.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use sch_base::text::Exact;
use sch_base::{Result, invalid_data};

use crate::ranges::{require_location, require_non_negative};
use crate::tail::Tail;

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
    /// Whether the lines give the Lévy measure `μ`, so that `g` is `λ` times them.
    pub is_levy: bool,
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
        self.with(Part::Table(Table { points: points.into_iter().collect(), is_levy: false }))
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
        // An empty sum is −0, which adding 0 turns into 0.
        self.parts.iter().map(|part| part.density_at(rate)).sum::<f64>() + 0.0
    }

    fn with(mut self, part: Part) -> Self {
        self.parts.push(part);
        self
    }

    /// `g = b·δ₀ + λμ`, where this is `μ`.
    pub(crate) fn levy_to_spectral(&self, linear: f64) -> Result<Self> {
        let parts = self.parts.iter().cloned().map(Part::levy_to_spectral);
        Ok(Self { parts: parts.collect::<Result<_>>()? }.atom(0.0, linear))
    }

    /// Adds `weight` times another measure.
    pub(crate) fn plus(mut self, weight: f64, other: Self) -> Self {
        self.parts.extend(other.parts.into_iter().map(|part| part.scaled(weight)));
        self
    }
}

impl Part {
    fn density_at(&self, rate: f64) -> f64 {
        match self {
            Self::Density(density) if density.support.contains(&rate) => (density.function)(rate),
            Self::Atom { .. } | Self::Density(_) => 0.0,
            Self::Table(table) => table.at(rate),
            Self::Tail(tail) => tail.at(rate),
        }
    }

    fn support(&self) -> Range<f64> {
        match self {
            Self::Atom { location, .. } => *location..*location,
            Self::Table(table) => table.support(),
            Self::Density(density) => density.support.clone(),
            Self::Tail(tail) => tail.support(),
        }
    }

    /// `λ` times this part.
    fn levy_to_spectral(self) -> Result<Self> {
        match self {
            Self::Atom { location: 0.0, .. } => {
                Err(invalid_data!("μ cannot have an atom at 0; give the linear term as b"))
            }
            Self::Atom { location, mass } => Ok(Self::Atom { location, mass: mass * location }),
            Self::Table(table) if !table.is_levy => {
                Ok(Self::Table(Table { is_levy: true, ..table }))
            }
            part => Ok(part.density_times(|rate| rate)),
        }
    }

    fn scaled(self, weight: f64) -> Self {
        match self {
            Self::Atom { location, mass } => Self::Atom { location, mass: mass * weight },
            Self::Table(table) => {
                let points = table.points.iter().map(|(rate, value)| (*rate, value * weight));
                Self::Table(Table { points: points.collect(), ..table })
            }
            part => part.density_times(move |_| weight),
        }
    }

    /// The density of this part times a function of `λ`, as a closure.
    fn density_times(self, factor: impl Fn(f64) -> f64 + Send + Sync + 'static) -> Self {
        let support = self.support();
        let function = Arc::new(move |rate| {
            let value = self.density_at(rate);
            // The factor could bring a value that has lost its digits back into the normal range.
            let has_underflowed = value == 0.0 || value.is_subnormal();
            if has_underflowed { 0.0 } else { factor(rate) * value }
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

    /// The density on the line from the point of this index to the next.
    pub fn on_segment(&self, index: usize, rate: f64) -> f64 {
        let (left, left_value) = self.points[index];
        let (right, right_value) = self.points[index + 1];
        let width = right - left;
        let line = (right - rate) / width * left_value + (rate - left) / width * right_value;
        if self.is_levy { rate * line } else { line }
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
            if rate < previous {
                return Err(invalid_data!(
                    "λ = {} is out of order; sort the table by λ",
                    Exact(rate)
                ));
            }
            previous = rate;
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
