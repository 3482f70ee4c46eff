//! Series, strings and trees as objects.

use std::collections::HashSet;

use sch_base::resources::budget::reserve;
use sch_base::{Error, Matrix, Result, invalid_data};
use sch_combinatorial::Tree;
use sch_io::formats::Records;
use sch_io::table::{first_repeat, without_padding};

use super::loader::Loader;
use crate::dataset::{Labels, Objects, select};
use crate::settings;

pub(super) fn read_series(records: Records<Matrix>, loader: &mut Loader<'_>) -> Result<Objects> {
    let (all, _) = choose(records, loader)?;
    series(all, loader)
}

pub(super) fn read_strings(records: Records<String>, loader: &mut Loader<'_>) -> Result<Objects> {
    let (all, _) = choose(records, loader)?;
    Ok(strings(all, loader))
}

pub(super) fn read_trees(records: Records<String>, loader: &mut Loader<'_>) -> Result<Objects> {
    let (texts, lines) = choose(records, loader)?;
    trees(texts, |k| format!("line {}", lines[k]), loader)
}

/// Takes the ids and the labels. Returns the records that are kept, and the line of each.
fn choose<T>(records: Records<T>, loader: &mut Loader<'_>) -> Result<(Vec<T>, Vec<u64>)> {
    let Records { format, objects, lines, ids, labels, has_targets } = records;
    let has_ids = !ids.is_empty() && loader.reading.ids.as_deref() != Some("none");
    if has_ids {
        require_distinct(&ids, &lines)?;
    }
    loader.name_objects(has_ids.then_some(ids), objects.len());
    loader.about.format = format.to_owned();
    if !labels.is_empty() {
        loader.about.labels =
            Some(Labels { are_targets: has_targets, ..Labels::new("label", labels) });
    }
    let chosen = loader.choose(None, &[])?;
    let kept = objects.into_iter().enumerate().filter(|(i, _)| chosen.binary_search(i).is_ok());
    Ok((kept.map(|(_, object)| object).collect(), select(&lines, &chosen)))
}

fn require_distinct(ids: &[String], lines: &[u64]) -> Result<()> {
    let Some((first, again)) = first_repeat(ids) else { return Ok(()) };
    let id = &ids[again];
    let error =
        invalid_data!("the id {id:?} is on both line {} and line {}", lines[first], lines[again]);
    Err(error.or("rename or remove one").or(settings::IDS.to("none").then("to number the records")))
}

/// NaN may pad the end of a series.
pub(super) fn series(mut all: Vec<Matrix>, loader: &mut Loader<'_>) -> Result<Objects> {
    for (k, series) in all.iter_mut().enumerate() {
        if series.as_slice().iter().any(|value| !value.is_finite()) {
            let trimmed = without_padding(series.as_slice(), series.columns());
            *series = trimmed.map_err(|error| error.at_object(k))?;
        }
    }
    let lengths = all.iter().map(Matrix::rows).collect();
    loader.summarise_sizes(lengths, ["series"; 2], "point", Some(all[0].columns()));
    Ok(Objects::Series(all))
}

pub(super) fn strings(all: Vec<String>, loader: &mut Loader<'_>) -> Objects {
    let sizes = all.iter().map(|text| text.chars().count()).collect();
    loader.summarise_sizes(sizes, ["string", "strings"], "letter", None);
    Objects::Strings(all)
}

/// Parses the trees. `place` says where in the file each is, as `line 7`.
pub(super) fn trees(
    texts: Vec<String>,
    place: impl Fn(usize) -> String,
    loader: &mut Loader<'_>,
) -> Result<Objects> {
    // A node holds a label on the heap and a position, in lists with spare room.
    let nodes: usize = texts.iter().map(|text| text.matches(['{', '(', ',']).count() + 1).sum();
    let what = format_args!("reading {nodes} nodes of trees");
    reserve(loader.cx, 12.0 * nodes as f64, what, "take a sample")?;
    let is_newick = !texts[0].starts_with('{');
    let parse = |(k, text): (usize, String)| {
        loader.cx.checkpoint()?;
        text.parse().map_err(|error: Error| error.within(place(k)))
    };
    let has_quotes = is_newick && texts.iter().any(|text| text.contains('\''));
    let mut all: Vec<Tree> = texts.into_iter().enumerate().map(parse).collect::<Result<_>>()?;
    if has_quotes {
        unify_underscores(&mut all);
    }
    let sizes = all.iter().map(|tree| tree.labels().len()).collect();
    loader.summarise_sizes(sizes, ["tree", "trees"], "node", None);
    Ok(Objects::Trees(all))
}

/// In Newick, `Homo_sapiens` and `'Homo sapiens'` are one label. Underscores are otherwise kept.
fn unify_underscores(trees: &mut [Tree]) {
    let labels = trees.iter().flat_map(Tree::labels);
    let with_blanks: HashSet<String> =
        labels.filter(|label| label.contains(' ')).cloned().collect();
    for label in trees.iter_mut().flat_map(Tree::labels_mut) {
        if let Some(respelt) = with_blanks.get(&label.replace('_', " ")) {
            label.clone_from(respelt);
        }
    }
}
