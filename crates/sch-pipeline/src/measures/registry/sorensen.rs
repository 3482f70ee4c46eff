//! The Sørensen, or Dice, distance of presences.

use sch_core::VectorMeasure;

use crate::measures::descriptor::{Compares, Descriptor, NewFeature, Totals};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "sorensen",
    compares: Compares::Rows,
    summary: "Bray-Curtis on presence",
    euclidean: "its root",
    parameters: &[],
    fit: |fitting, objects| fitting.rows(objects, &VectorMeasure::Sorensen),
    new_feature: NewFeature::Harmless,
    totals: Totals::OfPresences,
    ..Descriptor::USUAL
};
