//! The global alignment kernel of time series (Cuturi 2011).

use sch_base::Result;
use sch_base::resources::brief::anticipate;
use sch_base::text::Rounded;
use sch_combinatorial::Gak;

use crate::dataset::Objects;
use crate::measures::costs::Compared;
use crate::measures::descriptor::{Bound, Compares, Descriptor, Fitting};
use crate::measures::scales::{extent, longest};
use crate::spec::{Auto, Parameter};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "gak",
    compares: Compares::Series,
    summary: "the global alignment kernel: a sum over all warpings",
    euclidean: "yes",
    parameters: &[
        Parameter::number(
            "sigma",
            None,
            Auto::Scaled(|series, _| Ok((bandwidth(series)?, 10f64.powf(-1.5), 10f64.sqrt()))),
        ),
        Parameter::number(
            "triangle",
            None,
            Auto::Scaled(|series, _| Ok((longest(series)?, 0.02, 2.0))),
        ),
    ],
    fit,
    ..Descriptor::USUAL
};

fn fit(fitting: &mut Fitting<'_>, objects: Objects) -> Result<Bound> {
    if fitting.arguments.optional("sigma")?.is_none() {
        // Sigma comes from the median distance between points.
        let (points, channels) = extent(&objects);
        anticipate(fitting.cx, points * points * (20.0 + channels))?;
        let sigma = bandwidth(&objects)?;
        fitting.arguments.set("sigma", sigma);
        fitting.remark = Some(format!("sigma {}, from the data", Rounded(sigma)));
    }
    let gak = Gak::new(fitting.arguments.number("sigma")?)?;
    let gak =
        fitting.arguments.optional("triangle")?.into_iter().try_fold(gak, Gak::with_triangle)?;
    let compared = Compared::new(gak, objects, Objects::into_series)?.differentiable();
    Ok(compared.averaged("L-BFGS from the medoid", |all| Ok(Objects::Series(all))).bound())
}

fn bandwidth(series: &Objects) -> Result<f64> {
    Ok(Gak::fitted(series.as_matrices()?)?.sigma())
}
