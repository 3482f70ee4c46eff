//! The global alignment kernel of time series (Cuturi 2011).

use sch_base::Result;
use sch_base::resources::brief::anticipate;
use sch_base::text::Rounded;
use sch_combinatorial::Gak;

use crate::dataset::Objects;
use crate::measures::bound::Bound;
use crate::measures::compared::Compared;
use crate::measures::descriptor::{Compares, Descriptor};
use crate::measures::fitting::Fitting;
use crate::measures::scales::{dimensions, longest, total_points};
use crate::spec::{Arguments, Auto, Parameter, ScaleAndMultiples};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "gak",
    compares: Compares::Series,
    summary: "the global alignment kernel: a sum over all warpings",
    euclidean: "yes",
    parameters: &[
        Parameter::number("sigma", None, Auto::Scaled(usual_sigmas)).estimated(),
        Parameter::number("triangle", None, Auto::Scaled(usual_triangles)),
    ],
    fit,
    ..Descriptor::USUAL
};

/// The operations that a pair of points takes in finding the median distance, besides one for each
/// channel.
const WORK_PER_PAIR: f64 = 20.0;

fn fit(fitting: &mut Fitting<'_>, objects: Objects) -> Result<Bound> {
    if fitting.arguments.optional("sigma")?.is_none() {
        let points = total_points(&objects);
        anticipate(fitting.cx, points * points * (WORK_PER_PAIR + dimensions(&objects)))?;
        let sigma = estimate_sigma(&objects)?;
        fitting.arguments.set("sigma", sigma);
        fitting.remark = Some(format!("sigma {}, from the data", Rounded(sigma)));
    }
    let mut gak = Gak::new(fitting.arguments.number("sigma")?)?;
    if let Some(triangle) = fitting.arguments.optional("triangle")? {
        gak = gak.with_triangle(triangle)?;
    }
    Ok(Compared::new(gak, objects, Objects::into_series)?
        .with_gradients()
        .with_barycentres("L-BFGS from the medoid", |centres| Ok(Objects::Series(centres)))
        .bound())
}

/// Sigma comes from the median distance between points.
fn estimate_sigma(series: &Objects) -> Result<f64> {
    Ok(Gak::fitted(series.as_matrices()?)?.sigma())
}

/// Sigma is tuned from one and a half decades below its estimate to half a decade above.
fn usual_sigmas(series: &Objects, _: &Arguments) -> Result<ScaleAndMultiples> {
    Ok((estimate_sigma(series)?, 10f64.powf(-1.5), 10f64.sqrt()))
}

fn usual_triangles(series: &Objects, _: &Arguments) -> Result<ScaleAndMultiples> {
    Ok((longest(series)?, 0.02, 2.0))
}
