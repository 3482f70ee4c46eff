//! Dynamic time warping.

use sch_base::{Cost, Result};
use sch_combinatorial::Dtw;

use crate::dataset::Objects;
use crate::measures::costs::Compared;
use crate::measures::descriptor::{Bound, Compares, Descriptor, Fitting};
use crate::measures::scales::longest;
use crate::spec::{Auto, Parameter};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "dtw",
    compares: Compares::Series,
    summary: "dynamic time warping",
    euclidean: "no",
    parameters: &[BAND, Parameter::temperature("temperature", "0")],
    fit,
    ..Descriptor::USUAL
};

fn fit(fitting: &mut Fitting<'_>, objects: Objects) -> Result<Bound> {
    warping(fitting, objects, "temperature")
}

pub(super) const BAND: Parameter = Parameter::whole(
    "band",
    None,
    Auto::Scaled(|series, _| Ok(((longest(series)? / 2.0).ceil(), 0.0, 1.0))),
);

/// Warping at the temperature that has this key.
pub(super) fn warping(fitting: &Fitting<'_>, objects: Objects, key: &str) -> Result<Bound> {
    let band = fitting.arguments.optional("band")?.map_or(usize::MAX, |band| band as usize);
    let dtw = Dtw::new().with_band(band).with_temperature(fitting.arguments.number(key)?)?;
    let method =
        if dtw.temperature() > 0.0 { "L-BFGS from the medoid" } else { "DBA from the medoid" };
    let compared = Compared::new(dtw, objects, Objects::into_series)?.differentiable();
    Ok(compared.averaged(method, |all| Ok(Objects::Series(all))).bound())
}
