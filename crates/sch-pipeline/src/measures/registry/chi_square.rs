//! The chi-square distance of correspondence analysis.

use sch_core::VectorMeasure;

use crate::measures::descriptor::{Compares, Descriptor};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "chi-square",
    compares: Compares::Rows,
    summary: "Euclidean, on row profiles, each squared difference divided by its column's share",
    euclidean: "yes",
    parameters: &[],
    fit: |fitting, objects| fitting.rows(objects, &VectorMeasure::ChiSquare),
    aliases: &["chisq"],
    features_are_points: true,
    ..Descriptor::USUAL
};
