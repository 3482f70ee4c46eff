//! The kernel of the generalised variance of two sets.

use sch_base::Result;
use sch_base::resources::brief::anticipate;
use sch_core::GeneralisedVariance;

use crate::dataset::Objects;
use crate::measures::bound::Bound;
use crate::measures::compared::Compared;
use crate::measures::descriptor::{Compares, Descriptor};
use crate::measures::fitting::Fitting;
use crate::measures::scales::{dimensions, squared_gap, total_points};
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
    let t = fitting.arguments.number("t")?;
    let eta = fitting.arguments.number("eta")?;
    // Each set is reduced to its covariance.
    let dimensions = dimensions(&objects);
    anticipate(fitting.cx, total_points(&objects) * dimensions * dimensions)?;
    Ok(Compared::new(GeneralisedVariance::new(t, eta)?, objects, Objects::into_sets)?.bound())
}
