//! The Manhattan, or city-block, distance.

use sch_core::VectorMeasure;

use crate::measures::descriptor::{Compares, Descriptor, NewFeature, Totals};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "manhattan",
    compares: Compares::Rows,
    summary: "Σ|x − y|",
    euclidean: "its root",
    parameters: &[],
    fit: |fitting, objects| fitting.rows(objects, &VectorMeasure::Manhattan),
    aliases: &["cityblock", "l1"],
    new_feature: NewFeature::Harmless,
    totals: Totals::OfCounts,
    ..Descriptor::USUAL
};
