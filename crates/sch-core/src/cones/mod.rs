//! Is it a metric, Euclidean, positive definite? Each answer comes with a witness.

mod rates;
mod rounding;
mod spectral;
pub(crate) mod triangles;

pub use rates::scan_rates;
pub use rounding::Rounding;
pub(crate) use spectral::witness_of;
pub use spectral::{
    Verdict, check_conditionally_negative_definite, check_infinitely_divisible,
    check_positive_definite,
};
pub use triangles::{MetricVerdict, Triangle, check_metric};
