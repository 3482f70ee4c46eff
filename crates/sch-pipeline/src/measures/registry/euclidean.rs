//! The Euclidean distance.

use sch_core::VectorMeasure;

use crate::measures::descriptor::{Compares, Descriptor, NearMiss, NewFeature, Totals};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "euclidean",
    compares: Compares::Rows,
    summary: "√Σ(x − y)²",
    euclidean: "yes",
    parameters: &[],
    fit: |fitting, objects| fitting.rows(objects, &VectorMeasure::Euclidean),
    aliases: &["l2"],
    new_feature: NewFeature::Harmless,
    totals: Totals::OfCounts,
    near_misses: &[NearMiss {
        name: "sqeuclidean",
        difference: "it is the square of euclidean, so ask for the squared values of that",
    }],
    mean_is_barycentre: true,
    ..Descriptor::USUAL
};
