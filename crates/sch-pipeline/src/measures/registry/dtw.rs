//! Dynamic time warping (Sakoe and Chiba 1978).

use sch_base::{Cost, Result};
use sch_combinatorial::Dtw;

use crate::dataset::Objects;
use crate::measures::bound::Bound;
use crate::measures::compared::Compared;
use crate::measures::descriptor::{Compares, Descriptor};
use crate::measures::fitting::Fitting;
use crate::measures::scales::longest;
use crate::spec::{Arguments, Auto, Parameter, ScaleAndMultiples};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "dtw",
    compares: Compares::Series,
    summary: "dynamic time warping",
    euclidean: "no",
    parameters: &[BAND, Parameter::temperature("temperature", "0")],
    fit: |fitting, objects| fit_warping(fitting, objects, "temperature"),
    finds_subsequences: has_no_temperature,
    ..Descriptor::USUAL
};

pub(super) const BAND: Parameter = Parameter::whole("band", None, Auto::Scaled(usual_bands));

/// A band is tuned from 0 to half the longest series.
fn usual_bands(series: &Objects, _: &Arguments) -> Result<ScaleAndMultiples> {
    Ok(((longest(series)? / 2.0).ceil(), 0.0, 1.0))
}

/// The band of a spec, which without one allows every path.
pub(super) fn band_of(given: &Arguments) -> Result<usize> {
    Ok(given.optional(BAND.key)?.map_or(usize::MAX, |band| band as usize))
}

fn has_no_temperature(given: &Arguments) -> bool {
    matches!(given.written("temperature"), None | Some("0"))
}

/// Warping at the temperature that the parameter of this key gives.
pub(super) fn fit_warping(
    fitting: &Fitting<'_>,
    objects: Objects,
    temperature_key: &str,
) -> Result<Bound> {
    let given = &fitting.arguments;
    let dtw =
        Dtw::new().with_band(band_of(given)?).with_temperature(given.number(temperature_key)?)?;
    let method =
        if dtw.temperature() > 0.0 { "L-BFGS from the medoid" } else { "DBA from the medoid" };
    Ok(Compared::new(dtw, objects, Objects::into_series)?
        .with_gradients()
        .with_barycentres(method, |centres| Ok(Objects::Series(centres)))
        .bound())
}
