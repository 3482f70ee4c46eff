//! The Manhattan, or city-block, distance.

use sch_core::VectorMeasure;

use crate::measures::descriptor::{Compares, Descriptor};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "manhattan",
    compares: Compares::Rows,
    summary: "Σ|x − y|",
    euclidean: "no",
    parameters: &[],
    fit: |fitting, objects| fitting.rows(objects, &VectorMeasure::Manhattan),
};
