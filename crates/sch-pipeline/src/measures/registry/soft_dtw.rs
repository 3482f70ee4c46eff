//! Soft dynamic time warping (Cuturi and Blondel 2017).

use super::dtw::{BAND, fit_warping};
use crate::measures::descriptor::{Compares, Descriptor};
use crate::spec::Parameter;

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "soft-dtw",
    compares: Compares::Series,
    summary: "`dtw` at the temperature `gamma`",
    euclidean: "no",
    parameters: &[Parameter::temperature("gamma", "1"), BAND],
    fit: |fitting, objects| fit_warping(fitting, objects, "gamma"),
    ..Descriptor::USUAL
};
