//! Schoenberg transformations: the maps `φ` that keep every squared Euclidean matrix squared
//! Euclidean. They are the Bernstein functions with `φ(0) = 0`,
//!
//! `φ(D) = ∫ (1 − e^(−λD))/λ · g(λ) dλ`, for a measure `g ≥ 0` on `[0, ∞)`.
//!
//! A [`Transform`] is a closed form, the integral of any [`SpectralMeasure`], or a mixture or a
//! composition of such. They act on squared distances, so the square root of the distances is
//! `power:0.5`.
//!
//! ```
//! use sch_bernstein::Transform;
//!
//! let transform: Transform = "power:0.5 then rational:1".parse()?;
//! assert_eq!(transform.value(9.0)?, 0.75);
//! # Ok::<(), sch_bernstein::Error>(())
//! ```

mod closed;
mod dagum;
mod derivative;
mod estimate;
mod expression;
mod geometry;
mod interpolant;
mod measure_text;
mod measures;
mod prepared;
mod quadrature;
mod ranges;
mod screening;
mod source;
mod spectral;
mod text;
mod transform;

pub use estimate::Estimate;
#[doc(hidden)]
pub use expression::Expression;
pub use geometry::{Bending, menger_curvature};
pub use screening::{CounterExample, Screening, screen};
pub use spectral::SpectralMeasure;
pub use transform::{Transform, Transformed};

// The types that this API takes and returns, so that a user needs no second dependency.
#[doc(inline)]
pub use sch_base::{
    Context, Cross, CrossDistances, Error, ErrorKind, Guarantee, Matrix, Pairwise, Progress,
    Result, SquaredDistances, Tile,
};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
