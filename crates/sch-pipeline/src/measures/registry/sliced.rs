//! Sliced transport between sets of points (Rabin and others 2011).

use sch_base::Result;
use sch_combinatorial::Sliced;

use super::windows::DIRECTIONS;
use crate::dataset::Objects;
use crate::measures::bound::Bound;
use crate::measures::descriptor::{Compares, Descriptor};
use crate::measures::fitting::Fitting;
use crate::spec::{Auto, Parameter};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "sliced",
    compares: Compares::Sets,
    summary: "sliced transport: the root mean square difference of the means of the sets' quantile bins, along random directions",
    euclidean: "yes",
    parameters: &[DIRECTIONS, Parameter::whole("quantiles", Some("64"), Auto::Between(1.0, 128.0))],
    fit,
    ..Descriptor::USUAL
};

fn fit(fitting: &mut Fitting<'_>, objects: Objects) -> Result<Bound> {
    let sliced = Sliced::new()
        .with_directions(fitting.arguments.number("directions")? as usize)?
        .with_quantiles(fitting.arguments.number("quantiles")? as usize)?
        .with_seed(fitting.seed);
    let sliced = if fitting.state.takes_midpoints { sliced.with_midpoints() } else { sliced };
    Ok(Bound::embedded(sliced.fit(&objects.into_sets()?, fitting.cx)?, Objects::into_sets))
}
