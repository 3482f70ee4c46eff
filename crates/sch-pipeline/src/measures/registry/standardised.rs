//! The standardised Euclidean distance.

use sch_core::VectorMeasure;

use crate::measures::descriptor::{Compares, Descriptor, Totals};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "standardised",
    compares: Compares::Rows,
    summary: "Euclidean, on features divided by their sample standard deviation",
    euclidean: "yes",
    parameters: &[],
    fit: |fitting, objects| fitting.rows(objects, &VectorMeasure::Standardised),
    aliases: &["seuclidean", "standardized"],
    totals: Totals::OfReads,
    mean_is_barycentre: true,
    ..Descriptor::USUAL
};
