//! The Bray-Curtis dissimilarity of abundances.

use sch_core::VectorMeasure;

use crate::measures::descriptor::{Compares, Descriptor, NearMiss, NewFeature, Totals};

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
    near_misses: &[NearMiss {
        name: "ruzicka",
        difference: "it is vegan's jaccard on abundances, which is 2d/(1 + d) for d of bray-curtis",
    }],
    ..Descriptor::USUAL
};
