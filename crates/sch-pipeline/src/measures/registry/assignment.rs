//! The optimal assignment of two sets of points.

use sch_base::Result;
use sch_combinatorial::{Assignment, Ground};

use crate::dataset::Objects;
use crate::measures::bound::Bound;
use crate::measures::compared::Compared;
use crate::measures::descriptor::{Compares, Descriptor};
use crate::measures::fitting::Fitting;
use crate::measures::scales::squared_gap;
use crate::spec::{Arguments, Auto, Parameter, ScaleAndMultiples};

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
    let mut assignment = Assignment::new(ground).with_temperature(given.number("temperature")?)?;
    if let Some(price) = given.optional("unmatched")? {
        assignment = assignment.with_unmatched(price)?;
    }
    Ok(Compared::new(assignment, objects, Objects::into_sets)?.with_gradients().bound())
}

fn is_squared(given: &Arguments) -> bool {
    given.word("ground") == Some("squared")
}

/// The price of an unmatched point is tuned about the ground cost of two typical points.
fn usual_prices(sets: &Objects, given: &Arguments) -> Result<ScaleAndMultiples> {
    let gap = squared_gap(sets)?;
    Ok(if is_squared(given) { (gap, 0.01, 10.0) } else { (gap.sqrt(), 0.03, 3.0) })
}
