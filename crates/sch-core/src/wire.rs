//! Serde support. Values pass through their constructors on loading, so they are always valid.

use sch_base::{Context, Matrix, serde_through};

use crate::distribution::{Distribution, Weights};
use crate::kernels::Gram;
use crate::points::VectorMeasure;
use crate::repair::Repair;

serde_through!(Gram, Matrix, |kernel| kernel.values(), |values| {
    Self::new(values, &Context::new().with_threads(1))
});
serde_through!(Distribution, Vec<f64>, |masses| masses.as_slice(), |masses| Self::new(masses));
serde_through!(Weights, Vec<f64>, |weights| weights.as_slice(), |weights| Self::new(weights));
serde_through!(VectorMeasure, String, |measure| measure.to_string(), |name| name.parse::<Self>());
serde_through!(Repair, String, |repair| repair.to_string(), |name| name.parse::<Self>());
