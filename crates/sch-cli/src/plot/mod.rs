//! Figures as SVG, with their text as text.

mod axis;
pub mod confusion;
mod figure;
pub mod map;
pub mod spectrum;
mod style;
pub mod sweep;
pub mod transform;
