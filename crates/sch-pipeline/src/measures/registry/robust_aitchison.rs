//! The robust Aitchison distance (Martino and others 2019).

use sch_core::VectorMeasure;

use crate::measures::descriptor::{Compares, Descriptor, NewFeature, Totals};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "robust-aitchison",
    compares: Compares::Rows,
    summary: "Euclidean, on the logarithms of the values above 0, centred among those; a zero stays 0",
    euclidean: "yes",
    parameters: &[],
    fit: |fitting, objects| fitting.rows(objects, &VectorMeasure::RobustAitchison),
    aliases: &["robust.aitchison"],
    new_feature: NewFeature::Harmless,
    totals: Totals::ThroughZeros,
    ..Descriptor::USUAL
};
