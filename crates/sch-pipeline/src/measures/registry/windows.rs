//! Sliced transport between the windows of time series.

use sch_base::Result;
use sch_combinatorial::Windows;

use crate::dataset::Objects;
use crate::measures::descriptor::{Bound, Compares, Descriptor, Fitting, Part};
use crate::spec::{Auto, Parameter};

pub(super) const DIRECTIONS: Parameter =
    Parameter::whole("directions", Some("64"), Auto::Between(8.0, 128.0));

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "windows",
    compares: Compares::Series,
    summary: "sliced transport between the series' bags of windows, at eight dilations",
    euclidean: "yes",
    parameters: &[DIRECTIONS],
    fit,
};

fn fit(fitting: &mut Fitting<'_>, objects: Objects) -> Result<Bound> {
    let directions = fitting.arguments.number("directions")? as usize;
    let windows = Windows::new().with_directions(directions)?.with_seed(fitting.seed);
    let series = objects.into_series()?;
    let space = if let Some(Part::Windows(scales)) = fitting.state.get("windows") {
        windows.embed(&series, scales, fitting.cx)?
    } else {
        let (space, scales) = windows.fit_with_scales(&series, fitting.cx)?;
        fitting.state.insert("windows".to_owned(), Part::Windows(Box::new(scales)));
        space
    };
    Ok(Bound::embedded(space, Objects::into_series))
}
