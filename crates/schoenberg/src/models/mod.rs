//! The four models, and what they share.

mod any;
mod classifier;
mod clusters;
mod map;
mod regressor;
mod shared;
mod supervised;
mod training;

pub use any::AnyModel;
pub use classifier::{ClassPrediction, Classifier};
pub use clusters::{ClusterPrediction, Clusters};
pub use map::{Map, MapPrediction};
pub use regressor::{NumberPrediction, Regressor};
pub use shared::{Model, Predict};
