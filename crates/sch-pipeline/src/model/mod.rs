//! Fitted maps, classifiers, regressions and clusters, with all that is needed to apply them to new objects.

mod by_features;
mod file;
mod fitted;
mod matrix_query;
mod migration;
mod prediction;
mod reference;
mod wire;

pub use fitted::{ClassType, Layout, Learned, Model};
pub use prediction::Prediction;
pub(crate) use reference::Reference;
pub use reference::Wanted;
