//! The road that every front end takes: data, a measure, a repair, and transformations.
//!
//! [`Dataset::load`] reads objects with their ids and labels, and [`Dataset::of`] takes them from memory.
//! [`Space::new`] turns them into a
//! source of squared distances, for any analysis to use. [`Training`] tunes and fits a classifier,
//! and a [`Model`] keeps a map or a classifier for new objects.

mod annotations;
mod base;
mod block;
mod comparison;
mod dataset;
mod examples;
mod families;
mod features;
mod findings;
mod given;
mod graph;
mod groups;
mod lookalikes;
mod machine;
mod mapping;
mod measure;
mod model;
mod objects;
mod portable;
mod shape;
mod space;
mod stored;
mod structured;
mod totals;
mod training;
mod transforms;

pub use annotations::Labels;
pub use block::{Block, Values};
pub use dataset::{Dataset, Description, Reading};
pub use examples::{EXAMPLES, Example};
pub use families::CostMeasure;
pub use findings::{Findings, RepairOutcome, RepairTrial};
pub use given::Given;
pub use groups::{Groups, compare_groups};
pub use machine::{default_memory, parse_size};
pub use mapping::not_euclidean;
pub use measure::Measure;
pub use model::{Analysis, ClassType, Model, Prediction, Reference, Settings};
pub use objects::InputKind;
pub use space::{KernelVerdicts, Recipe, Space};
pub use training::{Sweep, SweepPoint, Trained, Training};
pub use transforms::parse_transform;
