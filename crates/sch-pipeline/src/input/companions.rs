//! The files that go with a table: its tree, its taxonomy, and its metadata as columns.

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
