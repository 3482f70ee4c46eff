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
    let [dropped, picked] = [&reading.dropped, &reading.picked].map(HashSet::<_>::from_iter);
    let is_set_aside = |name: &String| {
        dropped.contains(name) || reading.fitted.iter().flatten().any(|other| other == name)
    };
    let is_kept =
        |name: &String| !is_set_aside(name) && (picked.is_empty() || picked.contains(name));
    let kept = Vec::from_iter((0..features.len()).filter(|&k| is_kept(&features[k])));

    // A file of metadata takes the place of the table's own.
    let frame = (loader.metadata.is_none() && !columns.is_empty())
        .then(|| frame_of(&samples, columns, loader))
        .transpose()?;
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
        kept.iter().enumerate().for_each(|(place, &k)| places[k] = Some(place));
        table = table.with_columns_at(&places, kept.len())?;
        loader.about.set_aside.extend(features.iter().filter(|name| !is_kept(name)).cloned());
        features = select(&features, &kept);
        taxonomy = taxonomy.map(|all| select(&all, &kept));
    }
    loader.about.features = Some(features);
    loader.about.taxonomy = taxonomy;
    Ok(finish_sparse(table, loader))
}

fn frame_of(
    ids: &[String],
    columns: Vec<(String, Vec<String>)>,
    loader: &Loader<'_>,
) -> Result<Frame> {
    let header =
        Row::new(1, std::iter::once("id").chain(columns.iter().map(|(name, _)| name.as_str())));
    let row = |(i, id): (usize, &String)| {
        let mut row = Row::new(
            i as u64 + 2,
            std::iter::once(id).chain(columns.iter().map(|(_, texts)| &texts[i])),
        );
        row.starts_quoted = true;
        row
    };
    let rows = Vec::from_iter(std::iter::once(header).chain(ids.iter().enumerate().map(row)));
    let cells = Cells::new(Box::new((String::new(), rows.into_iter())), None, loader.cx)?;
    let purpose = Purpose { keeps_all_text: true, is_fixed: true, ..Purpose::default() };
    let reading = Reading { header: Some(true), ..Reading::default() };
    let mut frame = Frame::new(
        &loader.about.name,
        tabulate(cells, &reading, &purpose, &mut Log::default(), loader.cx)?,
    );
    frame.roles[0] = Role::Ids;
    Ok(frame)
}

pub(super) fn finish_sparse(table: SparseMatrix, loader: &mut Loader<'_>) -> Objects {
    let (rows, columns) = table.shape();
    loader.about.width = columns;
    loader.about.empty = (0..rows).filter(|&i| table.row(i).0.is_empty()).collect();
    let objects = counted(rows, "object", "objects");
    let features = counted(columns, "feature", "features");
    loader.summarise(format!("{objects} with {features}"), "");
    Objects::Sparse(table)
}
