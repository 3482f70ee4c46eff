//! Aitchison's distance between compositions.

use sch_core::VectorMeasure;

use crate::measures::descriptor::{Compares, Descriptor, NewFeature, Totals};
use crate::spec::{Auto, Parameter};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "aitchison",
    compares: Compares::Rows,
    summary: "Euclidean, on centred logarithms; zeros need a pseudocount",
    euclidean: "yes",
    parameters: &[Parameter::number("pseudocount", Some("0"), Auto::Between(0.01, 10.0))],
    fit: |fitting, objects| {
        fitting.rows(objects, &VectorMeasure::Aitchison(fitting.arguments.number("pseudocount")?))
    },
    new_feature: NewFeature::Counted,
    totals: Totals::ThroughZeros,
    ..Descriptor::USUAL
};
