//! The Minkowski distance of order p.

use sch_core::VectorMeasure;

use crate::measures::descriptor::{Compares, Descriptor, NewFeature, Totals};
use crate::spec::{Auto, Parameter};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "minkowski",
    compares: Compares::Rows,
    summary: "the p-th root of Σ|x − y|ᵖ",
    euclidean: "for p = 2; its root for p from 1 to 2",
    parameters: &[Parameter::number("p", Some("2"), Auto::Between(0.5, 8.0))],
    fit: |fitting, objects| {
        fitting.rows(objects, &VectorMeasure::Minkowski(fitting.arguments.number("p")?))
    },
    new_feature: NewFeature::Harmless,
    totals: Totals::OfCounts,
    ..Descriptor::USUAL
};
