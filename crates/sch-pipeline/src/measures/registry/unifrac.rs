//! Unweighted UniFrac.

use std::sync::Arc;

use sch_base::{Result, invalid_data, invalid_parameter};
use sch_combinatorial::{UniFrac, UniFracSpace};

use crate::dataset::Objects;
use crate::input::read_phylogeny;
use crate::measures::descriptor::{Bound, Compares, Descriptor, Fitting, NewFeature, Part, Totals};
use crate::spec::Parameter;

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "unifrac",
    compares: Compares::Rows,
    summary: "among the branch length that leads to taxa of either row, the share that leads to only one's",
    euclidean: "its root",
    parameters: &[TREE],
    fit: |fitting, objects| along_the_tree(UniFrac::Unweighted, fitting, objects),
    aliases: &["unweighted_unifrac", "unweighted-unifrac"],
    new_feature: NewFeature::Harmless,
    totals: Totals::OfPresences,
    ..Descriptor::USUAL
};

pub(super) const TREE: Parameter = Parameter::file("tree");

pub(super) fn along_the_tree(
    kind: UniFrac,
    fitting: &mut Fitting<'_>,
    objects: Objects,
) -> Result<Bound> {
    let (about, cx, spec) = (fitting.about, fitting.cx, fitting.arguments.spec());
    let table = objects.into_sparse(cx)?;
    let read = |file: &str, _: &Fitting<'_>| Ok(Part::Tree(Arc::new(read_phylogeny(file, cx)?)));
    let Some(Part::Tree(tree)) = fitting.file(TREE.key, read)? else {
        let name = spec.split(':').next().unwrap_or_default();
        return Err(invalid_parameter!("{name} needs its tree, as in {name}:tree.nwk"));
    };
    let unnamed = || {
        invalid_data!("its features have no names to find in the tree")
            .or("give a table whose columns are named")
    };
    Ok(Bound::Rows(Box::new(UniFracSpace::new(
        kind,
        tree,
        about.features.as_deref().ok_or_else(unnamed)?,
        &table,
        cx,
    )?)))
}
