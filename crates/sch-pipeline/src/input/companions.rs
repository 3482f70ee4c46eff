//! The files that go with a table: its tree, its taxonomy, and its metadata as columns.

use std::collections::HashMap;

use sch_base::{Context, Result, invalid_data};
use sch_combinatorial::Phylogeny;
use sch_io::formats::{Content, Expected, Format, Hints, open};

use super::annotations::column_of;
use super::load::{origin, read_frame};
use super::reading::{Log, Reading};
use crate::dataset::Column;

/// The one tree of a file of Newick, or of an artifact of QIIME 2.
pub(crate) fn read_phylogeny(file: &str, cx: &Context) -> Result<Phylogeny> {
    only_tree(file, cx).map_err(|error| error.within(file))
}

fn only_tree(file: &str, cx: &Context) -> Result<Phylogeny> {
    let hints = Hints { expected: Expected::Trees, ..Hints::default() };
    let Content::Trees(trees) = open(&origin(file, 0)?, hints, cx)?.content else {
        return Err(invalid_data!("this is no tree").or("give one in Newick, or as a .qza"));
    };
    match &trees.objects[..] {
        [tree] => tree.parse(),
        all => Err(invalid_data!("it holds {} trees, where one is needed", all.len())
            .or("keep one, in Newick")),
    }
}

/// The lineage of each feature of a table with a column `Taxon` or `taxonomy`, or else with a column for
/// each rank.
pub(crate) fn read_taxonomy(file: &str, cx: &Context) -> Result<HashMap<String, String>> {
    lineages(file, cx).map_err(|error| error.within(file))
}

fn lineages(file: &str, cx: &Context) -> Result<HashMap<String, String>> {
    let hints = Hints { format: Some(Format::Table(None)), is_taxonomy: true, ..Hints::default() };
    let frame = read_frame(file, hints, &Reading::default(), &mut Log::default(), cx)?;
    let named = ["taxon", "taxonomy"].into_iter().find_map(|name| frame.table.find(name).ok()?);
    let ranks = match named {
        Some(k) => vec![k],
        None => frame.data_columns().filter(|&k| frame.is_text(k)).collect(),
    };
    let lineage =
        |row: usize| Vec::from_iter(ranks.iter().map(|&k| frame.table.text(row, k))).join(";");
    let ids = frame.ids()?.unwrap_or_default();
    Ok(ids.into_iter().enumerate().map(|(row, id)| (id, lineage(row))).collect())
}

/// The ids and the other columns of a table of metadata.
///
/// # Errors
/// If it cannot be read as a table with ids.
pub fn read_columns(file: &str, cx: &Context) -> Result<(Vec<String>, Vec<Column>)> {
    ids_and_columns(file, cx).map_err(|error| error.within(file))
}

fn ids_and_columns(file: &str, cx: &Context) -> Result<(Vec<String>, Vec<Column>)> {
    let hints = Hints { format: Some(Format::Table(None)), ..Hints::default() };
    let frame = read_frame(file, hints, &Reading::default(), &mut Log::default(), cx)?;
    let ids = frame.ids()?.unwrap_or_default();
    let rows = Vec::from_iter(0..frame.table.rows());
    let columns = frame.data_columns().map(|k| column_of(&frame, k, &rows)).collect();
    Ok((ids, columns))
}
