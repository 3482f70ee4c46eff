//! The cosine distance.

use sch_core::VectorMeasure;

use crate::measures::descriptor::{Compares, Descriptor, NewFeature};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "cosine",
    compares: Compares::Rows,
    summary: "1 − the cosine of the angle between the rows",
    euclidean: "its root",
    parameters: &[],
    fit: |fitting, objects| fitting.rows(objects, &VectorMeasure::Cosine),
    new_feature: NewFeature::Harmless,
    ..Descriptor::USUAL
};
