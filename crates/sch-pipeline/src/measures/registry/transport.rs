//! Optimal transport between histograms, or between sets of points.

use sch_base::{Cost, Matrix, Result, invalid_parameter};

use crate::dataset::Objects;
use crate::measures::costs::Compared;
use crate::measures::descriptor::{Bound, Compares, Descriptor, Fitting};
use crate::measures::grounds::{GROUND, MASSES, TOTAL, are_clouds, clouds, packed, plans};
use crate::spec::Parameter;

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "transport",
    compares: Compares::Histograms,
    summary: "the earth mover's distance, also between sets of any sizes",
    euclidean: "above temperature 0, if exp(−ground/T) is positive definite",
    parameters: &[GROUND, TOTAL, Parameter::temperature("temperature", "0"), MASSES],
    fit,
    ..Descriptor::USUAL
};

fn fit(fitting: &mut Fitting<'_>, objects: Objects) -> Result<Bound> {
    let has_total = fitting.arguments.optional("total")?.is_some();
    if are_clouds(fitting, &objects, &|all| could_be_histograms(all, has_total))? {
        if has_total || fitting.arguments.number("temperature")? > 0.0 {
            return Err(invalid_parameter!("it holds sets of points, but a total and a temperature are for histograms of counts")
                .or("leave them out")
                .or("use sinkhorn"));
        }
        return clouds(fitting, objects, None);
    }
    let (transport, histograms, lease) = plans(fitting, objects)?;
    let are_counts = transport.temperature() > 0.0;
    let compared = Compared::new(transport, histograms, Objects::into_histograms)?.leasing(lease).mapped();
    Ok(if are_counts {
        compared
    } else {
        compared.averaged("the debiased Sinkhorn barycentre", packed)
    }
    .bound())
}

/// Whether no number is negative, and the totals are equal or are to be rescaled.
fn could_be_histograms(all: &[Matrix], are_rescaled: bool) -> bool {
    let total = |own: &Matrix| own.as_slice().iter().sum::<f64>();
    let first = total(&all[0]);
    all.iter().all(|own| {
        own.as_slice().iter().all(|x| *x >= 0.0)
            && (are_rescaled || (total(own) - first).abs() <= 2e-6 * first)
    })
}
