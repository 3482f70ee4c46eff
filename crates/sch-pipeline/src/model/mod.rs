//! Fitted maps and classifiers, with all that is needed to apply them to new objects.

mod file;
mod fitted;
mod reference;
mod v1;

pub use fitted::{ClassType, Learned, Model, Prediction};
pub(crate) use reference::Reference;
pub use reference::Wanted;
