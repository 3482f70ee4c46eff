//! Unweighted UniFrac (Lozupone and Knight 2005), and the handling of the tree for every kind.

use std::sync::Arc;

use sch_base::suggestions::Suggestion;
use sch_base::text::counted;
use sch_base::{Error, Result, invalid_data, invalid_parameter};
use sch_combinatorial::{Phylogeny, UniFrac, UniFracSpace};

use crate::dataset::{Description, Objects};
use crate::input::read_phylogeny;
use crate::measures::bound::Bound;
use crate::measures::descriptor::{Compares, Descriptor, NewFeature, Totals};
use crate::measures::fitting::Fitting;
use crate::settings;
use crate::spec::{Arguments, Parameter};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "unifrac",
    compares: Compares::Rows,
    summary: "among the branch length that leads to taxa of either row, the share that leads to only one's",
    euclidean: "its root",
    parameters: &[TREE, ROOT, LENGTHS, UNMATCHED],
    fit: |fitting, objects| fit_unifrac(UniFrac::Unweighted, fitting, objects),
    aliases: &["unweighted_unifrac", "unweighted-unifrac"],
    new_feature: NewFeature::Harmless,
    totals: Totals::OfPresences,
    ..Descriptor::USUAL
};

pub(super) const TREE: Parameter = Parameter::file("tree");
pub(super) const ROOT: Parameter =
    Parameter::word("root", &["midpoint", "written"]).without_default();
pub(super) const LENGTHS: Parameter = Parameter::word("lengths", &["check", "clip"]);
pub(super) const UNMATCHED: Parameter = Parameter::word("unmatched", &["refuse", "drop"]);

pub(super) fn fit_unifrac(
    kind: UniFrac,
    fitting: &mut Fitting<'_>,
    objects: Objects,
) -> Result<Bound> {
    Ok(Bound::Rows(Box::new(space_of(kind, fitting, objects)?)))
}

pub(super) fn space_of(
    kind: UniFrac,
    fitting: &mut Fitting<'_>,
    objects: Objects,
) -> Result<UniFracSpace> {
    let cx = fitting.cx;
    let table = objects.into_sparse(cx)?;
    let tree = tree_of_spec(fitting)?;
    let taxa = taxa_of(fitting.about)?;
    let space = if drops_unmatched(&fitting.arguments) {
        let dropped = counted(tree.count_unmatched(&taxa)?, "feature", "features");
        fitting.remark = Some(format!("{dropped} left out"));
        UniFracSpace::of_matched_taxa(kind, &tree, &taxa, &table, cx)
    } else {
        UniFracSpace::new(kind, &tree, &taxa, &table, cx)
    };
    match space {
        Ok(space) => Ok(space),
        // A model's measure cannot be changed.
        Err(error) if fitting.is_stored => Err(error),
        Err(error) => {
            let to = |spec: String| settings::MEASURE.to(spec);
            let mended = suggestions(kind.needs_root(), &tree, &taxa, &fitting.arguments, to);
            Err(mended.unwrap_or_default().into_iter().fold(error, Error::or))
        }
    }
}

pub(in crate::measures) fn taxa_of(about: &Description) -> Result<Vec<&str>> {
    let Some(features) = &about.features else {
        let error = invalid_data!("its features have no names to find in the tree");
        return Err(error.or("give a table whose columns are named"));
    };
    Ok(features.iter().map(String::as_str).collect())
}

pub(in crate::measures) fn drops_unmatched(arguments: &Arguments) -> bool {
    arguments.word(UNMATCHED.key) == Some("drop")
}

fn tree_of_spec(fitting: &mut Fitting<'_>) -> Result<Arc<Phylogeny>> {
    let read = |file: &str, fitting: &Fitting<'_>| read_phylogeny(file, fitting.cx).map(Arc::new);
    let Some(tree) = fitting.file(TREE.key, |state| &mut state.tree, read)? else {
        let name = fitting.arguments.measure_name();
        return Err(invalid_parameter!("{name} needs its tree, as in {name}:tree.nwk"));
    };
    Ok(adjusted(Arc::clone(tree), &fitting.arguments))
}

/// The tree with the lengths and the root that a spec asks for.
pub(in crate::measures) fn adjusted(
    mut tree: Arc<Phylogeny>,
    arguments: &Arguments,
) -> Arc<Phylogeny> {
    if arguments.word(LENGTHS.key) == Some("clip") {
        tree = Arc::new(tree.with_lengths_clipped());
    }
    match arguments.word(ROOT.key) {
        Some("midpoint") => Arc::new(tree.rooted_at_midpoint()),
        Some(_) => Arc::new(tree.rooted_as_written()),
        None => tree,
    }
}

/// The spec that gets past every fault of the tree at once, if it has any. `to` makes a setting of it.
pub(in crate::measures) fn suggestions(
    needs_root: bool,
    tree: &Phylogeny,
    taxa: &[&str],
    given: &Arguments,
    to: impl Fn(String) -> Suggestion,
) -> Result<Vec<Suggestion>> {
    let mut arguments = given.clone();
    let mut effects = Vec::new();
    if !drops_unmatched(given) && tree.count_unmatched(taxa)? > 0 {
        arguments.set_word(UNMATCHED.key, "drop");
        effects.push("leave out the features that the tree lacks");
    }
    if given.word(LENGTHS.key) != Some("clip") && tree.lacks_lengths(taxa)? {
        arguments.set_word(LENGTHS.key, "clip");
        effects.push("take missing and negative lengths as 0");
    }
    let lacks_root = needs_root && !tree.is_rooted();
    if lacks_root {
        arguments.set_word(ROOT.key, "midpoint");
        effects.push("root the tree at its midpoint");
    }
    if effects.is_empty() {
        return Ok(Vec::new());
    }
    let purpose = format!("to {}", effects.join(" and "));
    let mut suggestions = vec![to(arguments.spec()).then(&purpose)];
    if lacks_root {
        arguments.set_word(ROOT.key, "written");
        let as_written = to(arguments.spec()).after("");
        suggestions.push(as_written.then("if its outermost node is the root"));
    }
    Ok(suggestions)
}
