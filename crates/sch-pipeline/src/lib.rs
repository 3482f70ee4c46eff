//! The road that every front end takes: data, then a measure, then transformations.
//!
//! [`Dataset::load`] reads objects with their ids and labels. [`Space::new`] turns them into a
//! source of squared distances, for any analysis to use.

mod annotations;
mod dataset;
mod examples;
mod measure;
mod objects;
mod space;
mod transforms;

pub use annotations::Labels;
pub use dataset::{Dataset, Description, Reading};
pub use examples::{EXAMPLES, Example};
pub use measure::Measure;
pub use objects::InputKind;
pub use space::{Recipe, Space, Values};
pub use transforms::parse_transform;
