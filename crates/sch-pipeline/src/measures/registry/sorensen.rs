//! The Sørensen, or Dice, distance of presences.

use sch_core::VectorMeasure;

use crate::measures::descriptor::{Compares, Descriptor, NearMiss, NewFeature, Totals};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "sorensen",
    compares: Compares::Rows,
    summary: "Bray-Curtis on presence",
    euclidean: "its root",
    parameters: &[],
    fit: |fitting, objects| fitting.rows(objects, &VectorMeasure::Sorensen),
    new_feature: NewFeature::Harmless,
    totals: Totals::OfPresences,
    near_misses: &[NearMiss {
        name: "dice",
        difference: "SciPy's formula uses the abundances, and sorensen, which is dice on presence, does not",
    }],
    ..Descriptor::USUAL
};
