//! The analyses. Each is one request, whose `run` takes a dataset and gives one outcome.
//!
//! An outcome has a [`Provenance`](crate::space::Provenance) with every notice, so all front ends give
//! the same warnings. Its `summary` names the results once, in a form that borrows from it and that `serde` can
//! stream: that is the command's JSON, the source of its tables, and the dict from which Python makes its result.
//! Applying a model is [`Model::predict`](crate::model::Model::predict).

mod arrow_tests;
pub mod arrows;
pub mod barycentre;
pub mod centres;
pub mod check;
pub mod classify;
pub mod cluster;
mod cluster_origin;
pub mod confusion;
pub mod diversity;
pub mod drivers;
mod dry_run;
pub mod fitted_space;
pub mod gradient;
mod invented_groups;
pub mod map;
pub mod mapping;
pub mod matrix;
pub mod nearest;
pub mod negative_axes;
pub mod ordination;
mod overview_map;
pub mod partition;
pub mod permanova;
pub mod regress;
pub mod relate;
pub mod rows;
pub mod search;
pub mod shuffles;
pub mod supervised;
pub mod supervised_model;
pub mod supervised_summary;
