//! One module for each command. A command translates its flags into a request, and the outcome into a
//! report, JSON and files.

pub mod barycentre;
mod centres;
pub mod check;
pub mod classify;
pub mod cluster;
pub mod completions;
pub mod example;
pub mod mapping;
pub mod matrix;
pub mod mds;
pub mod measures;
pub mod nearest;
pub mod permanova;
pub mod predict;
pub mod regress;
pub mod relate;
mod sampling;
pub mod search;
mod tables;
pub mod transform;
mod tuned;
