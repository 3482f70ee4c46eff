//! The Stein divergence of positive definite matrices.

use sch_base::Result;
use sch_core::Stein;

use crate::dataset::Objects;
use crate::measures::bound::Bound;
use crate::measures::compared::Compared;
use crate::measures::descriptor::{Compares, Descriptor};
use crate::measures::fitting::Fitting;
use crate::spec::{Auto, Parameter};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "stein",
    compares: Compares::Rows,
    summary: "a row is a flattened positive definite p × p matrix; the cost is ln det((X + Y)/2) − ½ ln det XY, with T = 1/t",
    euclidean: "exactly for t in {½, 1, …, (p − 1)/2} or above",
    parameters: &[Parameter::number("t", Some("1"), Auto::OverCost(0.03, 30.0))],
    fit,
    ..Descriptor::USUAL
};

fn fit(fitting: &mut Fitting<'_>, objects: Objects) -> Result<Bound> {
    let stein = Stein::new(fitting.arguments.number("t")?)?;
    Ok(Compared::new(stein, objects, Objects::into_square_matrices)?.bound())
}
