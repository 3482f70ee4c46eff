//! Figures as SVG, with their text as text.

mod axis;
mod figure;
pub mod map;
pub mod spectrum;
mod style;
pub mod transform;
