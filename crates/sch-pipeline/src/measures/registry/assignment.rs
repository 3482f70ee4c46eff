//! The optimal assignment of two sets of points.

use sch_base::Result;
use sch_combinatorial::{Assignment, Ground};

use crate::dataset::Objects;
use crate::measures::costs::Compared;
use crate::measures::descriptor::{Bound, Compares, Descriptor, Fitting};
use crate::measures::scales::squared_gap;
use crate::spec::{Arguments, Auto, Parameter};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "assignment",
    compares: Compares::Sets,
    summary: "the best matching of the points",
    euclidean: "above temperature 0",
    parameters: &[
        Parameter::word("ground", &["euclidean", "squared"]),
        Parameter::number("unmatched", None, Auto::Scaled(usual_prices)),
        Parameter::temperature("temperature", "0"),
    ],
    fit,
    ..Descriptor::USUAL
};

fn fit(fitting: &mut Fitting<'_>, objects: Objects) -> Result<Bound> {
    let given = &fitting.arguments;
    let ground = if is_squared(given) { Ground::squared() } else { Ground::euclidean() };
    let assignment = Assignment::new(ground).with_temperature(given.number("temperature")?)?;
    let assignment = given
        .optional("unmatched")?
        .into_iter()
        .try_fold(assignment, Assignment::with_unmatched)?;
    Ok(Compared::new(assignment, objects, Objects::into_sets)?.differentiable().bound())
}

fn is_squared(given: &Arguments) -> bool {
    given.word("ground") == Some("squared")
}

fn usual_prices(sets: &Objects, given: &Arguments) -> Result<(f64, f64, f64)> {
    let gap = squared_gap(sets)?;
    Ok(if is_squared(given) { (gap, 0.01, 10.0) } else { (gap.sqrt(), 0.03, 3.0) })
}
