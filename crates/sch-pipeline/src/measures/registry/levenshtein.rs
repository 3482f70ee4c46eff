//! The edit distance of strings.

use sch_base::Result;
use sch_combinatorial::Alignment;

use crate::dataset::Objects;
use crate::measures::bound::Bound;
use crate::measures::compared::Compared;
use crate::measures::descriptor::{Compares, Descriptor};
use crate::measures::fitting::Fitting;
use crate::spec::Parameter;

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "levenshtein",
    compares: Compares::Strings,
    summary: "the number of edits",
    euclidean: "above temperature 0",
    parameters: &[Parameter::temperature("temperature", "0")],
    fit,
    ..Descriptor::USUAL
};

fn fit(fitting: &mut Fitting<'_>, objects: Objects) -> Result<Bound> {
    let edits =
        Alignment::levenshtein().with_temperature(fitting.arguments.number("temperature")?)?;
    Ok(Compared::new(edits, objects, Objects::into_strings)?.with_mappings().bound())
}
