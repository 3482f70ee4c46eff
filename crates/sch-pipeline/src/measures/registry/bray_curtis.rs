//! The Bray-Curtis dissimilarity of abundances.

use sch_core::VectorMeasure;

use crate::measures::descriptor::{Compares, Descriptor, NewFeature, Totals};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "bray-curtis",
    compares: Compares::Rows,
    summary: "Σ|x − y| / Σ(x + y), on abundances",
    euclidean: "its root",
    parameters: &[],
    fit: |fitting, objects| fitting.rows(objects, &VectorMeasure::BrayCurtis),
    aliases: &["bray", "braycurtis"],
    new_feature: NewFeature::Harmless,
    totals: Totals::OfAbundances,
    ..Descriptor::USUAL
};
