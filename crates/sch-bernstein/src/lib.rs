//! Schoenberg transformations: the maps `φ` that keep every squared Euclidean matrix squared
//! Euclidean. They are the Bernstein functions with `φ(0) = 0`,
//!
//! `φ(D) = ∫ (1 − e^(−λD))/λ · g(λ) dλ`, for a measure `g ≥ 0` on `[0, ∞)`.
//!
//! They act on squared distances, so the square root of the distances is `power:0.5`.
//!
//! ```
//! use sch_bernstein::Transform;
//!
//! let transform: Transform = "power:0.5 then rational:1".parse()?;
//! assert_eq!(transform.value(9.0)?, 0.75);
//! # Ok::<(), sch_core::Error>(())
//! ```

mod closed;
mod source;
mod text;
mod transform;

pub use source::Transformed;
pub use transform::Transform;
