//! The edit distance of ordered trees, and of phylogenies.

use sch_base::Result;
use sch_combinatorial::{TreeEdit, TreeKind};

use crate::dataset::Objects;
use crate::measures::bound::Bound;
use crate::measures::compared::Compared;
use crate::measures::descriptor::{Compares, Descriptor};
use crate::measures::fitting::Fitting;
use crate::spec::{Auto, Parameter};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "tree-edit",
    compares: Compares::Trees,
    summary: "the edit distance of ordered trees, or of phylogenies with their children sorted",
    euclidean: "above temperature 0",
    parameters: &[
        Parameter::number("rename", Some("1"), Auto::Between(0.1, 10.0)),
        Parameter::number("indel", Some("1"), Auto::Between(0.1, 10.0)),
        Parameter::temperature("temperature", "0"),
        TREES,
    ],
    fit,
    ..Descriptor::USUAL
};

const TREES: Parameter =
    Parameter::word("trees", &["ordered", "rooted", "unrooted"]).without_default();

fn fit(fitting: &mut Fitting<'_>, objects: Objects) -> Result<Bound> {
    let kind = kind_of_trees(fitting, &objects);
    let given = &fitting.arguments;
    let edits = TreeEdit::new().with_costs(given.number("rename")?, given.number("indel")?)?;
    let edits = edits.with_temperature(given.number("temperature")?)?.with_trees(kind);
    Ok(Compared::new(edits, objects, Objects::into_trees)?.with_mappings().bound())
}

/// The kind in the spec, or else that of the trees. It is then written into the spec, which a model keeps.
fn kind_of_trees(fitting: &mut Fitting<'_>, objects: &Objects) -> TreeKind {
    if let (None, Objects::Trees(trees)) = (fitting.arguments.word(TREES.key), objects) {
        let (word, remark) = match TreeKind::of(trees) {
            TreeKind::Rooted => ("rooted", "as rooted phylogenies"),
            TreeKind::Unrooted => ("unrooted", "as unrooted phylogenies"),
            _ => return TreeKind::Ordered,
        };
        fitting.arguments.set_word(TREES.key, word);
        fitting.remark = Some(remark.to_owned());
    }
    match fitting.arguments.word(TREES.key) {
        Some("rooted") => TreeKind::Rooted,
        Some("unrooted") => TreeKind::Unrooted,
        _ => TreeKind::Ordered,
    }
}
