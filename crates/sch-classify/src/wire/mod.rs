//! Serde support. What is loaded is checked, so a classifier or a regressor is always valid.

mod classifier;
mod neighbours;
mod regressor;

const UNASSESSED: &str = "a fit that has not been assessed has no stored form";
