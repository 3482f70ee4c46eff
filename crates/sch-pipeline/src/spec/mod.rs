//! Specs, parsed once. A number in one is fixed, `auto` or a range, and [`tuning`](crate::tuning) fills
//! the open ones in.

mod arguments;
mod cluster_method;
mod method;
mod transform;

pub use arguments::Parameter;
pub(crate) use arguments::{Arguments, Auto, ScaleAndMultiples};
pub use cluster_method::ClusterMethod;
pub use method::MethodSpec;
pub use transform::{TransformSpec, compose};
