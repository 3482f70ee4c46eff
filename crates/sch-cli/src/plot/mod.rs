//! Figures. Each is drawn as SVG, with its text as text.

mod axis;
pub mod centres;
mod chart;
pub mod clusters;
pub mod confusion;
mod dendrogram;
mod drawing;
mod elements;
mod figure;
mod file;
mod heat;
mod labels;
pub mod map;
pub mod mapping;
pub mod matches;
mod page;
pub mod pairs;
pub mod panels;
pub mod predicted;
#[cfg(feature = "render")]
mod render;
mod scatter;
pub mod scree;
pub mod spectrum;
mod style;
pub mod sweep;
mod text;
mod traces;
pub mod transform;
pub mod weights;

pub use figure::Figure;
pub use file::{FORMATS, require_fonts, save};
