//! The chord distance (Orlóci 1967).

use sch_core::VectorMeasure;

use crate::measures::descriptor::{Compares, Descriptor, NewFeature};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "chord",
    compares: Compares::Rows,
    summary: "Euclidean, on rows scaled to length 1",
    euclidean: "yes",
    parameters: &[],
    fit: |fitting, objects| fitting.rows(objects, &VectorMeasure::Chord),
    new_feature: NewFeature::Harmless,
    ..Descriptor::USUAL
};
