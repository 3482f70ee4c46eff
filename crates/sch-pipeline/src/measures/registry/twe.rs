//! The time warp edit distance (Marteau 2009).

use sch_base::Result;
use sch_combinatorial::Twe;

use super::dtw::{BAND, band_of};
use crate::dataset::Objects;
use crate::measures::bound::Bound;
use crate::measures::compared::Compared;
use crate::measures::descriptor::{Compares, Descriptor};
use crate::measures::fitting::Fitting;
use crate::measures::scales::in_typical_gaps;
use crate::spec::{Auto, Parameter};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "twe",
    compares: Compares::Series,
    summary: "the time warp edit distance, a metric in which a unit of time costs `nu` and a deletion `lambda`",
    euclidean: "no",
    parameters: &[
        Parameter::number(
            "nu",
            Some("0.001"),
            Auto::Scaled(|series, _| in_typical_gaps(series, 1e-4, 0.1)),
        ),
        Parameter::number(
            "lambda",
            Some("1"),
            Auto::Scaled(|series, _| in_typical_gaps(series, 0.01, 10.0)),
        ),
        BAND,
    ],
    fit,
    aliases: &["twed"],
    ..Descriptor::USUAL
};

fn fit(fitting: &mut Fitting<'_>, objects: Objects) -> Result<Bound> {
    let given = &fitting.arguments;
    let twe = Twe::new(given.number("nu")?, given.number("lambda")?)?.with_band(band_of(given)?);
    Ok(Compared::new(twe, objects, Objects::into_series)?.bound())
}
