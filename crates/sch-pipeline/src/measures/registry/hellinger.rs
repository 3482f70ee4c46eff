//! The Hellinger distance of abundances.

use sch_core::VectorMeasure;

use crate::measures::descriptor::{Compares, Descriptor, NewFeature};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "hellinger",
    compares: Compares::Rows,
    summary: "Euclidean, on the square roots of row profiles",
    euclidean: "yes",
    parameters: &[],
    fit: |fitting, objects| fitting.rows(objects, &VectorMeasure::Hellinger),
    new_feature: NewFeature::Harmless,
    ..Descriptor::USUAL
};
