//! The Hamming distance.

use sch_core::VectorMeasure;

use crate::measures::descriptor::{Compares, Descriptor, NearMiss, NewFeature};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "hamming",
    compares: Compares::Rows,
    summary: "the share of the features that differ",
    euclidean: "its root",
    parameters: &[],
    fit: |fitting, objects| fitting.rows(objects, &VectorMeasure::Hamming),
    new_feature: NewFeature::Counted,
    near_misses: &[NearMiss {
        name: "matching",
        difference: "SciPy's is on presence, so prepare by presence and take hamming",
    }],
    ..Descriptor::USUAL
};
