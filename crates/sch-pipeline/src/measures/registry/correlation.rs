//! The correlation distance.

use sch_core::VectorMeasure;

use crate::measures::descriptor::{Compares, Descriptor, NewFeature};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "correlation",
    compares: Compares::Rows,
    summary: "1 − Pearson's correlation of the rows",
    euclidean: "its root",
    parameters: &[],
    fit: |fitting, objects| fitting.rows(objects, &VectorMeasure::Correlation),
    new_feature: NewFeature::Counted,
    ..Descriptor::USUAL
};
