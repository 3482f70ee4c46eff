//! The road that every front end takes: data, a measure, a repair, and transformations.
//!
//! [`Dataset::load`] reads objects with their ids and labels. [`Space::new`] turns them into a
//! source of squared distances, for any analysis to use.

mod annotations;
mod base;
mod block;
mod comparison;
mod dataset;
mod examples;
mod families;
mod graph;
mod measure;
mod objects;
mod shape;
mod space;
mod structured;
mod transforms;

pub use annotations::Labels;
pub use block::{Block, Values};
pub use dataset::{Dataset, Description, Reading};
pub use examples::{EXAMPLES, Example};
pub use families::CostMeasure;
pub use measure::Measure;
pub use objects::InputKind;
pub use space::{KernelVerdicts, Recipe, Space};
pub use transforms::parse_transform;
