//! The Euclidean distance.

use sch_core::VectorMeasure;

use crate::measures::descriptor::{Compares, Descriptor};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "euclidean",
    compares: Compares::Rows,
    summary: "√Σ(x − y)²",
    euclidean: "yes",
    parameters: &[],
    fit: |fitting, objects| fitting.rows(objects, &VectorMeasure::Euclidean),
};
