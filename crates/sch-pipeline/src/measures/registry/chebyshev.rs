//! The Chebyshev distance: the largest difference in any feature.

use sch_core::VectorMeasure;

use crate::measures::descriptor::{Compares, Descriptor, NewFeature, Totals};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "chebyshev",
    compares: Compares::Rows,
    summary: "max |x − y|",
    euclidean: "no",
    parameters: &[],
    fit: |fitting, objects| fitting.rows(objects, &VectorMeasure::Chebyshev),
    aliases: &["maximum"],
    new_feature: NewFeature::Harmless,
    totals: Totals::OfCounts,
    ..Descriptor::USUAL
};
