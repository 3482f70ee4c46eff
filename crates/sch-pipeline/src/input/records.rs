//! Series, strings and trees as objects.

use std::collections::HashSet;

use sch_base::notice::Notice;
use sch_base::resources::budget::reserve;
use sch_base::{Error, Matrix, Result};
use sch_combinatorial::Tree;
use sch_io::formats::Records;

use super::loader::Loader;
use crate::dataset::{Labels, Objects};

/// Makes objects of the chosen records, given the place of each in the file.
pub(super) type Finish<T> =
    fn(Vec<T>, &dyn Fn(usize) -> String, &mut Loader<'_>) -> Result<Objects>;

pub(super) fn read<T>(
    records: Records<T>,
    loader: &mut Loader<'_>,
    finish: Finish<T>,
) -> Result<Objects> {
    let Records { format, objects, lines, ids, labels, has_targets } = records;
    let has_ids = !ids.is_empty() && loader.reading.ids.as_deref() != Some("none");
    loader.name_objects(has_ids.then_some(ids), objects.len());
    loader.about.format = format.to_owned();
    loader.about.labels = (!labels.is_empty())
        .then(|| Labels { are_targets: has_targets, ..Labels::new("label", labels) });
    let chosen = loader.choose(None, &[])?;
    let kept = objects.into_iter().enumerate().filter(|(i, _)| chosen.binary_search(i).is_ok());
    finish(
        kept.map(|(_, object)| object).collect(),
        &|k| format!("line {}", lines[chosen[k]]),
        loader,
    )
}

pub(super) fn series(
    all: Vec<Matrix>,
    _: &dyn Fn(usize) -> String,
    loader: &mut Loader<'_>,
) -> Result<Objects> {
    loader.summarise_sizes(
        all.iter().map(Matrix::rows).collect(),
        ["series"; 2],
        "point",
        Some(all[0].columns()),
    );
    Ok(Objects::Series(all))
}

pub(super) fn strings(
    all: Vec<String>,
    _: &dyn Fn(usize) -> String,
    loader: &mut Loader<'_>,
) -> Result<Objects> {
    let sizes = all.iter().map(|text| text.chars().count()).collect();
    loader.summarise_sizes(sizes, ["string", "strings"], "letter", None);
    Ok(Objects::Strings(all))
}

pub(super) fn trees(
    texts: Vec<String>,
    place: &dyn Fn(usize) -> String,
    loader: &mut Loader<'_>,
) -> Result<Objects> {
    // A node holds a label on the heap and a position, in lists with spare room.
    let nodes: usize = texts.iter().map(|text| text.matches(['{', '(', ',']).count() + 1).sum();
    reserve(
        loader.cx,
        12.0 * nodes as f64,
        format_args!("reading {nodes} nodes of trees"),
        "take a sample",
    )?;
    let is_newick = !texts[0].starts_with('{');
    let parse =
        |(k, text): (usize, String)| text.parse().map_err(|error: Error| error.within(place(k)));
    let has_quotes = is_newick && texts.iter().any(|text| text.contains('\''));
    let all: Vec<Tree> = texts.into_iter().enumerate().map(parse).collect::<Result<_>>()?;
    let all = if has_quotes { with_one_spelling(&all)? } else { all };
    if let Some(k) = all.iter().position(Tree::has_numbered_inner_nodes).filter(|_| is_newick) {
        let cause =
            format!("{}: the numbers on the tree's inner nodes are compared as labels", place(k));
        loader
            .log
            .notices
            .push(Notice::warning(cause).or("remove them if they are support values"));
    }
    loader.summarise_sizes(
        all.iter().map(|tree| tree.labels().len()).collect(),
        ["tree", "trees"],
        "node",
        None,
    );
    Ok(Objects::Trees(all))
}

/// In Newick, `Homo_sapiens` and `'Homo sapiens'` are one label. Underscores are otherwise kept.
fn with_one_spelling(trees: &[Tree]) -> Result<Vec<Tree>> {
    let spaced: HashSet<&String> =
        trees.iter().flat_map(Tree::labels).filter(|label| label.contains(' ')).collect();
    let respelt = |(label, children): (&str, usize)| {
        (
            Some(label.replace('_', " "))
                .filter(|own| spaced.contains(own))
                .unwrap_or(label.to_owned()),
            children,
        )
    };
    trees.iter().map(|tree| Tree::from_postorder(tree.postorder().map(respelt))).collect()
}
