//! The Jaccard distance of presences.

use sch_core::VectorMeasure;

use crate::measures::descriptor::{Compares, Descriptor, NearMiss, NewFeature, Totals};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "jaccard",
    compares: Compares::Rows,
    summary: "among the features present in either row, the share present in only one",
    euclidean: "its root",
    parameters: &[],
    fit: |fitting, objects| fitting.rows(objects, &VectorMeasure::Jaccard),
    aliases: &["tanimoto"],
    new_feature: NewFeature::Harmless,
    totals: Totals::OfPresences,
    near_misses: &[NearMiss {
        name: "binary",
        difference: "R's is jaccard, which is always on presence here",
    }],
    ..Descriptor::USUAL
};
