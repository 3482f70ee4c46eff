//! Fitted maps, classifiers, regressions and clusters, with all that is needed to apply them to new objects.

mod by_features;
mod file;
mod fitted;
mod matrix_query;
mod migration;
mod objects_wire;
mod prediction;
mod reference;
mod small;
mod spacing;
mod typicality;
mod wire;

pub(crate) use fitted::AtHand;
pub use fitted::{ClassType, Layout, Learned, Model};
pub use prediction::Prediction;
pub(crate) use reference::Reference;
pub use reference::Wanted;
