//! The objects of a BIOM table, and the last step for any sparse table.

use std::collections::HashSet;

use sch_base::text::counted;
use sch_base::{Result, SparseMatrix};
use sch_io::formats::Counts;
use sch_io::table::{Cells, Row};

use super::annotations::Side;
use super::loader::Loader;
use super::reading::{Log, Reading, no_column};
use super::roles::{Frame, Purpose, Role, tabulate};
use crate::dataset::{Column, Objects, select};

pub(super) fn read(counts: Counts, loader: &mut Loader<'_>) -> Result<Objects> {
    let reading = loader.reading;
    let Counts { is_text, mut samples, mut features, mut table, mut taxonomy, mut columns } =
        counts;
    loader.about.format = if is_text { "BIOM, as JSON" } else { "BIOM, as HDF5" }.to_owned();
    if reading.transpose {
        std::mem::swap(&mut samples, &mut features);
        table = table.transposed()?;
        taxonomy = None;
        columns.clear();
        loader.about.format += ", with its features as the objects";
    }
    loader.about.holds_reads = !reading.transpose;
    if let Some(name) = reading.picked.iter().find(|name| !features.contains(name)) {
        return Err(no_column(name, &features));
    }
    let is_asked_for =
        |name: &String| reading.described.contains(name) || reading.shown.contains(name);
    let named_features =
        features.iter().filter(|name| reading.dropped.contains(name) || is_asked_for(name));
    loader.log.acted.extend(named_features.cloned());
    let set_aside: HashSet<&String> =
        reading.dropped.iter().chain(reading.fitted.iter().flatten()).collect();
    let picked: HashSet<&String> = reading.picked.iter().collect();
    let is_kept =
        |name: &String| !set_aside.contains(name) && (picked.is_empty() || picked.contains(name));
    let kept = Vec::from_iter((0..features.len()).filter(|&k| is_kept(&features[k])));

    // A file of metadata takes the place of the table's own.
    let uses_own_metadata = loader.metadata.is_none() && !columns.is_empty();
    let frame = if uses_own_metadata { Some(frame_of(&samples, columns, loader)?) } else { None };
    loader.name_objects(Some(samples), table.shape().0);
    let chosen = loader.choose(frame.as_ref().map(Side::of_input), &[])?;
    if chosen.len() < table.shape().0 {
        table = table.select(&chosen)?;
    }
    // A feature can be shown on a map, and still be one.
    for (k, name) in features.iter().enumerate().filter(|(_, name)| is_asked_for(name)) {
        let texts = (0..chosen.len()).map(|i| table.get(i, k).to_string());
        loader.about.columns.push(Column::of_texts(name, texts.collect()));
    }
    if kept.len() < features.len() {
        let mut places = vec![None; features.len()];
        for (place, &k) in kept.iter().enumerate() {
            places[k] = Some(place);
        }
        table = table.with_columns_at(&places, kept.len())?;
        loader.about.set_aside.extend(features.iter().filter(|name| !is_kept(name)).cloned());
        features = select(&features, &kept);
        taxonomy = taxonomy.map(|all| select(&all, &kept));
    }
    loader.about.features = Some(features);
    loader.about.taxonomy = taxonomy;
    Ok(finish_sparse(table, loader))
}

/// The metadata within a BIOM table, as if it had been read from a file of its own.
fn frame_of(
    ids: &[String],
    columns: Vec<(String, Vec<String>)>,
    loader: &Loader<'_>,
) -> Result<Frame> {
    let names = columns.iter().map(|(name, _)| name.as_str());
    let mut rows = vec![Row::new(1, std::iter::once("id").chain(names))];
    for (i, id) in ids.iter().enumerate() {
        let cells = columns.iter().map(|(_, texts)| &texts[i]);
        let mut row = Row::new(i as u64 + 2, std::iter::once(id).chain(cells));
        // A `#` at the start of an id is part of it.
        row.starts_quoted = true;
        rows.push(row);
    }
    let cells = Cells::new(Box::new((String::new(), rows.into_iter())), None, loader.cx)?;
    let purpose = Purpose { keeps_all_text: true, is_fixed: true, ..Purpose::default() };
    let reading = Reading { header: Some(true), ..Reading::default() };
    let table = tabulate(cells, &reading, &purpose, &mut Log::default(), loader.cx)?;
    let mut frame = Frame::new(&loader.about.name, table);
    frame.roles[0] = Role::Ids;
    Ok(frame)
}

/// The objects of a sparse table, which are its rows.
pub(super) fn finish_sparse(table: SparseMatrix, loader: &mut Loader<'_>) -> Objects {
    let (rows, columns) = table.shape();
    loader.about.width = columns;
    loader.about.empty = (0..rows).filter(|&i| table.row(i).0.is_empty()).collect();
    let objects = counted(rows, "object", "objects");
    let features = counted(columns, "feature", "features");
    loader.summarise(format!("{objects} with {features}"), "");
    Objects::Sparse(table)
}
