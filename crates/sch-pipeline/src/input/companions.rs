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
    let read = || match open(
        &origin(file, 0)?,
        Hints { expected: Expected::Trees, ..Hints::default() },
        cx,
    )?
    .content
    {
        Content::Trees(trees) if trees.objects.len() == 1 => trees.objects[0].parse(),
        Content::Trees(trees) => {
            Err(invalid_data!("it holds {} trees, where one is needed", trees.objects.len())
                .or("keep one, in Newick"))
        }
        _ => Err(invalid_data!("this is no tree").or("give one in Newick, or as a .qza")),
    };
    read().map_err(|error| error.within(file))
}

/// The lineage of each feature of a table with a column `Taxon` or `taxonomy`, or else with a column for
/// each rank.
pub(crate) fn read_taxonomy(file: &str, cx: &Context) -> Result<HashMap<String, String>> {
    let hints = Hints { format: Some(Format::Table(None)), is_taxonomy: true, ..Hints::default() };
    let read = || {
        let frame = read_frame(file, hints, &Reading::default(), &mut Log::default(), cx)?;
        let named =
            ["taxon", "taxonomy"].into_iter().find_map(|name| frame.table.find(name).ok()?);
        let ranks = named.map_or_else(
            || Vec::from_iter(frame.data_columns().filter(|&k| frame.is_text(k))),
            |k| vec![k],
        );
        let lineage =
            |row: usize| Vec::from_iter(ranks.iter().map(|&k| frame.table.text(row, k))).join(";");
        Ok(frame
            .ids()?
            .into_iter()
            .flatten()
            .enumerate()
            .map(|(row, id)| (id, lineage(row)))
            .collect())
    };
    read().map_err(|error: sch_base::Error| error.within(file))
}

/// The ids and the other columns of a table of metadata.
///
/// # Errors
/// If it cannot be read as a table with ids.
pub fn read_columns(file: &str, cx: &Context) -> Result<(Vec<String>, Vec<Column>)> {
    let hints = Hints { format: Some(Format::Table(None)), ..Hints::default() };
    let read = || {
        let frame = read_frame(file, hints, &Reading::default(), &mut Log::default(), cx)?;
        let rows = Vec::from_iter(0..frame.table.rows());
        Ok((
            frame.ids()?.unwrap_or_default(),
            frame.data_columns().map(|k| column_of(&frame, k, &rows)).collect(),
        ))
    };
    read().map_err(|error: sch_base::Error| error.within(file))
}
