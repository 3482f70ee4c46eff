//! The Canberra distance, as SciPy has it.

use sch_core::VectorMeasure;

use crate::measures::descriptor::{Compares, Descriptor, NewFeature, Totals};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "canberra",
    compares: Compares::Rows,
    summary: "Σ|x − y| / (|x| + |y|), which vegan divides by the number of terms",
    euclidean: "its root",
    parameters: &[],
    fit: |fitting, objects| fitting.rows(objects, &VectorMeasure::Canberra),
    new_feature: NewFeature::Harmless,
    totals: Totals::OfRareCounts,
    ..Descriptor::USUAL
};
