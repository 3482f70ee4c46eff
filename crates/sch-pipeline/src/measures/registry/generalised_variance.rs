//! The kernel of the generalised variance of two sets.

use sch_base::Result;
use sch_base::resources::brief::anticipate;
use sch_core::GeneralisedVariance;

use crate::dataset::Objects;
use crate::measures::descriptor::{Bound, Compares, Descriptor, Fitting};
use crate::measures::scales::{extent, squared_gap};
use crate::spec::{Auto, Parameter};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "generalised-variance",
    compares: Compares::Sets,
    summary: "in p dimensions, the cost is ln det(I + Σ/η), where Σ is the covariance of the even mixture of the two sets, with T = 1/t",
    euclidean: "for the same t as `stein`",
    parameters: &[
        Parameter::number("t", Some("1"), Auto::OverCost(0.03, 30.0)),
        Parameter::number(
            "eta",
            Some("1"),
            Auto::Scaled(|sets, _| Ok((squared_gap(sets)?, 1e-3, 100.0))),
        ),
    ],
    fit,
    ..Descriptor::USUAL
};

fn fit(fitting: &mut Fitting<'_>, objects: Objects) -> Result<Bound> {
    let (t, eta) = (fitting.arguments.number("t")?, fitting.arguments.number("eta")?);
    // Each set is reduced to its covariance.
    let (points, dimensions) = extent(&objects);
    anticipate(fitting.cx, points * dimensions * dimensions)?;
    Bound::costs(GeneralisedVariance::new(t, eta)?, objects, Objects::into_sets)
}
