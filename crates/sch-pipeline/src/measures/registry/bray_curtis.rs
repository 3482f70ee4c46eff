//! The Bray-Curtis dissimilarity of abundances.

use sch_core::VectorMeasure;

use crate::measures::descriptor::{Compares, Descriptor};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "bray-curtis",
    compares: Compares::Rows,
    summary: "Σ|x − y| / Σ(x + y), on abundances",
    euclidean: "no",
    parameters: &[],
    fit: |fitting, objects| fitting.rows(objects, &VectorMeasure::BrayCurtis),
};
