//! Morisita and Horn's dissimilarity of abundances.

use sch_core::Overlap;

use crate::measures::descriptor::{Compares, Descriptor, NearMiss, NewFeature};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "horn",
    compares: Compares::Rows,
    summary: "1 − 2Σpq / (Σp² + Σq²), on the row profiles p and q (Morisita-Horn)",
    euclidean: "its root",
    parameters: &[],
    fit: |fitting, objects| fitting.overlaps(objects, Overlap::Horn),
    aliases: &["morisita-horn"],
    new_feature: NewFeature::Harmless,
    near_misses: &[NearMiss {
        name: "morisita",
        difference: "it draws without replacement from whole counts, unlike horn",
    }],
    ..Descriptor::USUAL
};
