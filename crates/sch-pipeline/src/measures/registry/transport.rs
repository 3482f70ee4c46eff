//! Optimal transport between histograms, or between sets of points.

use sch_base::{Cost, Error, Matrix, Result, invalid_parameter};

use crate::dataset::Objects;
use crate::measures::bound::Bound;
use crate::measures::clouds::{MASSES, are_clouds, fit_clouds, undeclared_arrays};
use crate::measures::compared::Compared;
use crate::measures::descriptor::{Compares, Descriptor};
use crate::measures::fitting::Fitting;
use crate::measures::grounds::{GROUND, Histograms, TOTAL, pack_histograms};
use crate::spec::Parameter;

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "transport",
    compares: Compares::Histograms,
    summary: "the earth mover's distance, also between sets of any sizes",
    euclidean: "above temperature 0, if exp(−ground/T) is positive definite",
    parameters: &[GROUND, TOTAL, Parameter::temperature("temperature", "0"), MASSES],
    fit,
    takes_masses: true,
    ..Descriptor::USUAL
};

/// Two totals count as equal within this share, as each may be off by 10⁻⁶.
const TOLERANCE_OF_TOTALS: f64 = 2e-6;

fn fit(fitting: &mut Fitting<'_>, objects: Objects) -> Result<Bound> {
    let has_total = fitting.arguments.optional(TOTAL.key)?.is_some();
    if let Some(arrays) = undeclared_arrays(fitting, &objects)
        && could_be_histograms(arrays, has_total)
    {
        // Only an old model holds such arrays, and it took them for histograms.
        if fitting.is_stored {
            return fit_histograms(fitting, objects);
        }
        return Err(ambiguous(&arrays[0]));
    }
    if !are_clouds(fitting, &objects) {
        return fit_histograms(fitting, objects);
    }
    if has_total || fitting.arguments.number("temperature")? > 0.0 {
        let error = invalid_parameter!(
            "it holds sets of points, but a total and a temperature are for histograms of counts"
        );
        return Err(error.or("leave them out").or("use sinkhorn"));
    }
    fit_clouds(fitting, objects, None)
}

fn fit_histograms(fitting: &mut Fitting<'_>, objects: Objects) -> Result<Bound> {
    let Histograms { objects, transport, lease } = Histograms::fit(fitting, objects)?;
    // Above temperature 0 the masses must be whole counts, which an average is not.
    let needs_counts = transport.temperature() > 0.0;
    let mut compared = Compared::new(transport, objects, Objects::into_histograms)?
        .with_lease(lease)
        .with_mappings();
    if !needs_counts {
        compared = compared.with_barycentres("the debiased Sinkhorn barycentre", pack_histograms);
    }
    Ok(compared.bound())
}

/// Whether no number is negative, and the totals are equal or are to be rescaled.
fn could_be_histograms(arrays: &[Matrix], are_rescaled: bool) -> bool {
    let total = |array: &Matrix| array.as_slice().iter().sum::<f64>();
    let first = total(&arrays[0]);
    let has_first_total = |array| (total(array) - first).abs() <= TOLERANCE_OF_TOTALS * first;
    let are_masses = arrays.iter().flat_map(Matrix::as_slice).all(|x| *x >= 0.0);
    are_masses && (are_rescaled || arrays.iter().all(has_first_total))
}

fn ambiguous(array: &Matrix) -> Error {
    let (rows, columns) = array.shape();
    invalid_parameter!(
        "each array of {rows} × {columns} numbers may be a histogram or a set of points"
    )
    .or("give ground=grid if it is an image")
    .or("ground=euclidean if its rows are points")
    .or("ground=line if its bins are on a line")
}
