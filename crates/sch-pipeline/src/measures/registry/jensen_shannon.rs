//! The Jensen-Shannon distance.

use sch_core::VectorMeasure;

use crate::measures::descriptor::{Compares, Descriptor, NewFeature};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "jensen-shannon",
    compares: Compares::Rows,
    summary: "the root of the Jensen-Shannon divergence of the row profiles, in nats",
    euclidean: "yes",
    parameters: &[],
    fit: |fitting, objects| fitting.rows(objects, &VectorMeasure::JensenShannon),
    aliases: &["jensenshannon"],
    new_feature: NewFeature::Harmless,
    ..Descriptor::USUAL
};
