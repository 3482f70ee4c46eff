//! The edit distance of ordered trees.

use sch_base::Result;
use sch_combinatorial::TreeEdit;

use crate::dataset::Objects;
use crate::measures::costs::Compared;
use crate::measures::descriptor::{Bound, Compares, Descriptor, Fitting};
use crate::spec::{Auto, Parameter};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "tree-edit",
    compares: Compares::Trees,
    summary: "the edit distance of ordered trees",
    euclidean: "above temperature 0",
    parameters: &[
        Parameter::number("rename", Some("1"), Auto::Between(0.1, 10.0)),
        Parameter::number("indel", Some("1"), Auto::Between(0.1, 10.0)),
        Parameter::temperature("temperature", "0"),
    ],
    fit,
    ..Descriptor::USUAL
};

fn fit(fitting: &mut Fitting<'_>, objects: Objects) -> Result<Bound> {
    let given = &fitting.arguments;
    let edits = TreeEdit::new().with_costs(given.number("rename")?, given.number("indel")?)?;
    let edits = edits.with_temperature(given.number("temperature")?)?;
    Ok(Compared::new(edits, objects, Objects::into_trees)?.mapped().bound())
}
