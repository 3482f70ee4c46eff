//! The move-split-merge metric (Stefan, Athitsos and Das 2013).

use sch_base::Result;
use sch_combinatorial::Msm;

use super::dtw::{BAND, band_of};
use crate::dataset::Objects;
use crate::measures::bound::Bound;
use crate::measures::compared::Compared;
use crate::measures::descriptor::{Compares, Descriptor};
use crate::measures::fitting::Fitting;
use crate::measures::scales::in_typical_gaps;
use crate::spec::{Auto, Parameter};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "msm",
    compares: Compares::Series,
    summary: "move-split-merge, a metric in which a split or a merge costs `c`; the channels' costs are added",
    euclidean: "no",
    parameters: &[
        Parameter::number(
            "c",
            Some("1"),
            Auto::Scaled(|series, _| in_typical_gaps(series, 0.01, 10.0)),
        ),
        BAND,
    ],
    fit,
    ..Descriptor::USUAL
};

fn fit(fitting: &mut Fitting<'_>, objects: Objects) -> Result<Bound> {
    let given = &fitting.arguments;
    let msm = Msm::new(given.number("c")?)?.with_band(band_of(given)?);
    Ok(Compared::new(msm, objects, Objects::into_series)?.bound())
}
