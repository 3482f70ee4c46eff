//! Schoenberg transformations: the functions of squared distances that keep them Euclidean.
//!
//! ```
//! use sch_bernstein::{Result, SpectralMeasure, Transform};
//!
//! fn main() -> Result<()> {
//!     // A composition of two closed forms, applied to squared distances in place.
//!     let transform: Transform = "power:0.5 then rational:1".parse()?;
//!     let mut squared = [0.0, 1.0, 9.0];
//!     transform.apply(&mut squared)?;
//!     assert_eq!(squared, [0.0, 0.5, 0.75]);
//!     assert!(transform.bending()?.is_bounded());
//!
//!     // Any non-negative measure gives a transformation. The density exp(−λ) gives ln(1 + D).
//!     let measure = SpectralMeasure::new().density(|rate| (-rate).exp(), 0.0..f64::INFINITY);
//!     let logarithm = Transform::from_measure(&measure)?;
//!     assert!((logarithm.value(3.0)? - 4f64.ln()).abs() < 1e-9);
//!     Ok(())
//! }
//! ```
//!
//! # Method and notation
//!
//! `D` is a squared distance, so the square root of the distances is `power:0.5`. The maps `φ` that
//! keep every squared Euclidean matrix squared Euclidean are the Bernstein functions with `φ(0) = 0`:
//!
//! `φ(D) = ∫ (1 − e^(−λD))/λ · g(λ) dλ`, for a measure `g ≥ 0` on `[0, ∞)`.
//!
//! `g` is the spectral measure, and `λ` is called the rate. The theorem is Schoenberg's (1938), and
//! the notation is that of Bavaud, "On the Schoenberg transformations in data analysis" (2011).
//!
//! | To | Use |
//! |---|---|
//! | build, mix, compose or evaluate a `φ` | [`Transform`] |
//! | define one by its `g` | [`SpectralMeasure`] |
//! | transform a whole source of distances | [`Transform::of`] |
//! | see what it does to lengths and lines | [`Bending`] |
//! | show that a function is no such `φ` | [`screen`] |
//! | parse a spec and choose its numbers later | [`Expression`] |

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
mod tail;
mod text;
mod transform;

pub use estimate::Estimate;
pub use expression::Expression;
pub use geometry::{Bending, menger_curvature};
pub use screening::{CounterExample, Screening, screen};
pub use spectral::SpectralMeasure;
pub use transform::{Transform, Transformed};

// The types that this API takes and returns, so that a user needs no second dependency.
#[doc(inline)]
pub use sch_base::number::Number;
#[doc(inline)]
pub use sch_base::{
    Context, Cross, CrossDistances, Error, ErrorKind, Guarantee, Matrix, Pairwise, Progress,
    Result, SquaredDistances, Tile,
};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
