//! The cost between two points.

use std::fmt;
use std::sync::Arc;

use sch_base::simd::{Isa, Routine, Simd};
use sch_base::vectors::squared_distance;
use sch_base::{Context, Matrix, Result, invalid_data, invalid_parameter};

use crate::checks;
use crate::fast::Pace;

type Function = dyn Fn(&[f64], &[f64]) -> f64 + Send + Sync;

/// A cost below this share of the temperature is lost in rounding `exp(−cost/T)`.
const LEAST_COST_BY_TEMPERATURE: f64 = 1e-15;

/// Points of fewer dimensions fill the lanes better side by side than one by one.
const FEW_DIMENSIONS: usize = 32;

/// What it costs to match one point of a series or a set with another.
#[derive(Clone)]
pub struct Ground(pub(crate) Kind);

#[derive(Clone)]
pub(crate) enum Kind {
    Euclidean,
    Squared,
    Custom(Arc<Function>),
}

impl Ground {
    /// The Euclidean distance.
    pub fn euclidean() -> Self {
        Self(Kind::Euclidean)
    }

    /// Its square.
    pub fn squared() -> Self {
        Self(Kind::Squared)
    }

    /// Any symmetric function. No kernel on it is promised to be positive definite, and a cost
    /// that holds it cannot be serialised.
    pub fn custom(cost: impl Fn(&[f64], &[f64]) -> f64 + Send + Sync + 'static) -> Self {
        Self(Kind::Custom(Arc::new(cost)))
    }

    #[inline]
    pub(crate) fn cost(&self, x: &[f64], y: &[f64]) -> f64 {
        match (&self.0, x, y) {
            (Kind::Custom(cost), ..) => cost(x, y),
            (Kind::Squared, [x], [y]) => (x - y) * (x - y),
            (Kind::Squared, ..) => squared_distance(x, y),
            (Kind::Euclidean, ..) => squared_distance(x, y).sqrt(),
        }
    }

    /// The derivative of the cost by `x`, over `x − y`. It is 0 where a distance has none.
    pub(crate) fn slope(&self, x: &[f64], y: &[f64]) -> f64 {
        if self.is_squared() {
            return 2.0;
        }
        let distance = self.cost(x, y);
        if distance > 0.0 { distance.recip() } else { 0.0 }
    }

    pub(crate) fn require_slope(&self) -> Result<()> {
        match self.0 {
            Kind::Custom(_) => {
                Err(invalid_parameter!("the slope of a custom ground cost is unknown")
                    .or("apply the chain rule to the expected mapping"))
            }
            _ => Ok(()),
        }
    }

    /// Refuses objects whose points are too close for this cost. Their distances at a temperature
    /// above 0 also need costs that are not lost beside it.
    pub(crate) fn require_scale(&self, objects: &[&Matrix], temperature: f64) -> Result<()> {
        let least_cost = LEAST_COST_BY_TEMPERATURE * temperature;
        match self.0 {
            Kind::Euclidean => checks::scale(objects, least_cost, "temperature"),
            Kind::Squared => checks::scale(objects, least_cost.sqrt(), "temperature"),
            Kind::Custom(_) => Ok(()),
        }
    }

    /// The costs between two sets of points, with a row for each point of the smaller.
    pub(crate) fn table_by_smaller(&self, x: &Matrix, y: &Matrix, cx: &Context) -> Result<Matrix> {
        let (x, y) = if x.rows() <= y.rows() { (x, y) } else { (y, x) };
        self.table(x, y, cx)
    }

    /// The same, with a row for each point of `x`.
    pub(crate) fn table(&self, x: &Matrix, y: &Matrix, cx: &Context) -> Result<Matrix> {
        if let Some(is_root) = self.is_root().filter(|_| y.columns() < FEW_DIMENSIONS) {
            return Isa::detect().run(Distances {
                x,
                y_by_dimension: &y.transposed(),
                is_root,
                cx,
            });
        }
        let mut costs = Vec::with_capacity(x.rows() * y.rows());
        let mut pace = Pace::new(cx);
        for point in x.iter_rows() {
            let start = costs.len();
            costs.extend((0..y.rows()).map(|j| self.cost(point, y.row(j))));
            if let Some(cost) = costs[start..].iter().find(|cost| !cost.is_finite()) {
                return Err(invalid_data!("a ground cost is {cost}, but must be finite"));
            }
            pace.spend(y.as_slice().len())?;
        }
        Matrix::from_vec(x.rows(), y.rows(), costs)
    }

    /// Whether it is the root of the squared distance, rather than that itself. `None` if it is custom.
    pub(crate) fn is_root(&self) -> Option<bool> {
        match self.0 {
            Kind::Euclidean => Some(true),
            Kind::Squared => Some(false),
            Kind::Custom(_) => None,
        }
    }

    pub(crate) fn is_custom(&self) -> bool {
        matches!(self.0, Kind::Custom(_))
    }

    pub(crate) fn is_squared(&self) -> bool {
        matches!(self.0, Kind::Squared)
    }

    /// Whether `exp(−cost/T)` is positive definite at every temperature.
    pub(crate) fn is_negative_definite(&self) -> bool {
        !self.is_custom()
    }
}

/// The distances between two sets of points, or their squares. No multiply-add is fused, so that every
/// processor finds the same.
struct Distances<'a> {
    x: &'a Matrix,
    y_by_dimension: &'a Matrix,
    is_root: bool,
    cx: &'a Context,
}

impl Routine for Distances<'_> {
    type Output = Result<Matrix>;

    #[inline(always)]
    fn run<S: Simd>(self, _: S) -> Result<Matrix> {
        let Self { x, y_by_dimension, is_root, cx } = self;
        let mut table = Matrix::zeros(x.rows(), y_by_dimension.columns())?;
        let mut pace = Pace::new(cx);
        for i in 0..x.rows() {
            let costs = table.row_mut(i);
            for (dimension, value) in (0..y_by_dimension.rows()).zip(x.row(i)) {
                for (cost, other) in costs.iter_mut().zip(y_by_dimension.row(dimension)) {
                    *cost += (value - other) * (value - other);
                }
            }
            if is_root {
                for cost in costs {
                    *cost = cost.sqrt();
                }
            }
            pace.spend(y_by_dimension.as_slice().len())?;
        }
        Ok(table)
    }
}

impl fmt::Debug for Ground {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.0 {
            Kind::Euclidean => "euclidean",
            Kind::Squared => "squared",
            Kind::Custom(_) => "custom",
        })
    }
}
