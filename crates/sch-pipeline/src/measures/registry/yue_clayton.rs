//! Yue and Clayton's dissimilarity of abundances.

use sch_core::Overlap;

use crate::measures::descriptor::{Compares, Descriptor, NewFeature};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "yue-clayton",
    compares: Compares::Rows,
    summary: "1 − Σpq / (Σp² + Σq² − Σpq), on the row profiles p and q",
    euclidean: "its root",
    parameters: &[],
    fit: |fitting, objects| fitting.overlaps(objects, Overlap::YueClayton),
    aliases: &["thetayc"],
    new_feature: NewFeature::Harmless,
    ..Descriptor::USUAL
};
