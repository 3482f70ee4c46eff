//! The Jaccard distance of presences.

use sch_core::VectorMeasure;

use crate::measures::descriptor::{Compares, Descriptor};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "jaccard",
    compares: Compares::Rows,
    summary: "among the features present in either row, the share present in only one",
    euclidean: "no",
    parameters: &[],
    fit: |fitting, objects| fitting.rows(objects, &VectorMeasure::Jaccard),
};
