//! Figures as SVG, with their text as text.

mod axis;
mod figure;
pub mod map;
mod style;
pub mod transform;
