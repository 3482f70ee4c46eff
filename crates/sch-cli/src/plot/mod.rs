//! Figures. Each is drawn as SVG, with its text as text.

mod axis;
pub mod confusion;
mod ellipse;
mod figure;
mod keys;
mod labels;
pub mod map;
mod page;
pub mod pairs;
#[cfg(feature = "render")]
mod render;
pub mod scree;
pub mod spectrum;
mod style;
pub mod sweep;
pub mod transform;

pub use page::{FORMATS, save};
