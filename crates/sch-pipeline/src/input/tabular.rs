//! The objects of a table whose columns have their roles.

use std::collections::HashSet;

use sch_base::notice::Notice;
use sch_base::way_out::Setting;
use sch_base::{Error, Matrix, Result, invalid_data};
use sch_io::formats::Expected;
use sch_io::table::{Cell, first_repeat};

use super::annotations::{Rows, Side};
use super::arrays::{finish_matrix, require_square};
use super::features::{require_features, settle};
use super::loader::Loader;
use super::roles::{Frame, Role};
use super::{doubts, gather, lookalikes, mixed, records, totals};
use crate::dataset::{InputKind, Labels, Objects, select};

pub(super) fn read(
    mut frame: Frame,
    is_ucr: bool,
    has_archive_name: bool,
    loader: &mut Loader<'_>,
) -> Result<Objects> {
    let reading = loader.reading;
    let has_rows_of_objects =
        reading.kind.is_none_or(|kind| kind == InputKind::Points) && !reading.gathers_rows();
    let is_ucr = is_ucr
        || has_archive_name
            && has_rows_of_objects
            && reading.ids.is_none()
            && confirms_ucr(&frame, loader);
    if is_ucr {
        take_ucr_labels(&mut frame, loader);
    }
    frame.assign(reading, loader.metadata.as_mut(), &mut loader.log)?;
    if !reading.long.is_empty() {
        return gather::long(&frame, loader);
    }
    if let Some(name) = &reading.group {
        return gather::sets(frame, name, loader);
    }
    let ids = frame.ids().map_err(|error| {
        error
            .or(Setting::Ids.after("name the column of ids with"))
            .or(Setting::Long.to("OBJECT,KEY,VALUE").then("for a long table"))
    })?;
    loader.name_objects(ids, frame.table.rows());
    if has_rows_of_objects && (is_ucr || reading.expected == Expected::Series) {
        return series(&frame, is_ucr, loader);
    }
    if has_rows_of_objects && reading.takes_text {
        return mixed::read(frame, loader);
    }
    let holds = |name: &str, expected: Expected, is_evident: &dyn Fn(usize) -> bool| {
        let is_wanted = |&k: &usize| {
            reading.expected == expected || reading.expected == Expected::Anything && is_evident(k)
        };
        frame.table.find(name).map(|found| found.filter(|k| has_rows_of_objects && is_wanted(k)))
    };
    // Unasked, a column of trial numbers or of tree species is not taken for the objects.
    let strings = holds("sequence", Expected::Strings, &|k| frame.roles[k] == Role::Text)?;
    let trees =
        holds("tree", Expected::Trees, &|k| frame.table.text(0, k).starts_with(['{', '(']))?;
    match (strings, trees) {
        (Some(column), _) => texts(frame, column, records::strings, loader),
        (_, Some(column)) => texts(frame, column, records::trees, loader),
        _ => numbers(frame, loader),
    }
}

fn own(frame: &Frame) -> Option<Side<'_>> {
    Some(Side { frame, rows: Rows::Own })
}

/// The archive's files have no header, and a whole number or a word for a label.
fn confirms_ucr(frame: &Frame, loader: &mut Loader<'_>) -> bool {
    let table = &frame.table;
    let has_fraction =
        |k: usize| table.texts(k).take(200).any(|text| Cell::of(&text).has_fraction());
    // Labels repeat or, in a tiny file, are numbered from 0 or 1.
    let repeat = first_repeat(table.texts(0)).is_some();
    let is_small =
        |row: usize| table.number(row, 0).is_none_or(|label| label.abs() <= table.rows() as f64);
    let is_confirmed = !table.notation.has_header
        && !table.notation.transposed
        && !has_fraction(0)
        && (repeat || table.rows() < 3 || (0..table.rows()).all(is_small));
    if is_confirmed && (!repeat && table.rows() > 2 || !(1..frame.roles.len()).any(has_fraction)) {
        let warning = Notice::warning(
            "the first column is taken for labels, as the file is named like those of the UCR archive",
        );
        loader.log.notices.push(
            warning
                .or(Setting::Format.to("ucr").then("to say so"))
                .or(Setting::Format.to("table").after("").then("if it is not one")),
        );
    }
    is_confirmed
}

fn take_ucr_labels(frame: &mut Frame, loader: &mut Loader<'_>) {
    let first = frame.data_columns().next().unwrap_or(0);
    // The archive's older files write the label 1 as 1.0000000e+00.
    let plain = |text: String| {
        Cell::of(&text)
            .number()
            .filter(|_| text.contains("e+"))
            .map_or(text, |value| value.to_string())
    };
    loader.about.labels =
        Some(Labels::new("label", frame.texts(first).into_iter().map(plain).collect()));
    frame.roles[first] = Role::Blank;
}

fn series(frame: &Frame, is_ucr: bool, loader: &mut Loader<'_>) -> Result<Objects> {
    let (table, columns) = (&frame.table, frame.with_role(&[Role::Feature, Role::Empty]));
    if loader.reading.kind.is_none() && !is_ucr {
        loader.log.notices.extend(lookalikes::long_table(frame, 8));
    }
    let chosen = loader.choose(own(frame), &[])?;
    loader.about.features = table.notation.has_header.then(|| frame.names(columns.iter().copied()));
    settle(frame, &columns, loader)?;
    let all: Vec<Matrix> =
        chosen.iter().map(|&row| table.series(row, &columns)).collect::<Result<_>>()?;
    if !is_ucr && loader.reading.kind.is_none() {
        let entry = |i: usize, time: usize| all[i].as_slice().get(time).copied().unwrap_or(0.0);
        totals::check((all.len(), columns.len()), &entry, &loader.about, &mut loader.log.notices)?;
    }
    records::series(all, &|_| String::new(), loader)
}

fn texts(
    mut frame: Frame,
    column: usize,
    finish: records::Finish<String>,
    loader: &mut Loader<'_>,
) -> Result<Objects> {
    frame.roles[column] = Role::Objects;
    let chosen = loader.choose(own(&frame), &[])?;
    let (texts, place) =
        (select(&frame.texts(column), &chosen), |k: usize| frame.table.place(chosen[k]));
    if let Some(k) = texts.iter().position(String::is_empty) {
        let error = invalid_data!("{}: the {} is empty", place(k), frame.table.name(column));
        return Err(error.or("fill it in").at_object(k));
    }
    finish(texts, &place, loader)
}

/// Rows of features, or a matrix.
fn numbers(mut frame: Frame, loader: &mut Loader<'_>) -> Result<Objects> {
    let (reading, has_header, features) =
        (loader.reading, frame.table.notation.has_header, frame.with_role(&[Role::Feature]));
    let named = frame.columns_of_ids(&loader.about.ids).filter(|columns| {
        let columns: HashSet<&usize> = columns.iter().collect();
        !loader.about.is_numbered
            && reading.kind != Some(InputKind::Points)
            && features.iter().all(|k| columns.contains(k))
    });
    let kind = reading.kind.unwrap_or(if named.is_some() {
        InputKind::Distances
    } else {
        InputKind::Points
    });
    let columns = named.clone().unwrap_or(features);
    let names = require_features(&frame, &columns, loader)?;
    require_square(kind, frame.table.rows(), columns.len())?;

    if kind == InputKind::Points {
        if reading.kind.is_none() {
            lookalikes::about_layout(&frame, &columns, loader)?;
        }
        if let Some(line) =
            frame.table.skipped_line().filter(|_| reading.rows_are_times && frame.roles.len() == 1)
        {
            let warning = Notice::warning(format!(
                "line {line} has no value, and is skipped, which shifts the times after it"
            ));
            loader.log.notices.push(warning.or("fill it in"));
        }
        let chosen = loader.choose(own(&frame), &[])?;
        loader.about.features = has_header.then(|| names.clone());
        settle(&frame, &columns, loader)?;
        let ids = loader.about.ids.clone();
        let blame = |error: Error, i: usize, k: usize| {
            error
                .or(Setting::Where.to(format!("id!={}", ids[i])))
                .or(Setting::Drop.to(&names[k]).after(""))
        };
        return finish_matrix(frame.table.into_matrix(&chosen, &columns, &blame)?, kind, loader);
    }

    if loader.about.is_numbered && has_header && first_repeat(&names).is_none() {
        loader.name_objects(Some(names.clone()), names.len());
    } else if has_header && named.is_none() && !loader.about.is_numbered {
        require_same_order(&loader.about.ids, &names)?;
    }
    // To drop a column of a matrix, or not to pick it, is to leave its object out.
    let is_dropped =
        |name: &String| reading.dropped.iter().any(|own| own.eq_ignore_ascii_case(name));
    let excluded: Vec<usize> = (0..names.len())
        .filter(|&i| is_dropped(&names[i]) || frame.roles[columns[i]] == Role::PassedOver)
        .collect();
    columns.iter().for_each(|&k| frame.roles[k] = Role::Feature);
    let chosen = loader.choose(own(&frame), &excluded)?;
    let columns = select(&columns, &chosen);
    loader.log.notices.extend(frame.table.check_marks(&columns)?);
    doubts::about_unused(&frame, loader);
    loader.about.precision = frame.table.precision(&columns);
    frame.table.mirror(&chosen, &columns, (kind != InputKind::Kernel).then_some(0.0))?;
    finish_matrix(frame.table.into_matrix(&chosen, &columns, &Error::at_pair)?, kind, loader)
}

/// Columns whose names are not the ids are taken in order, unless a name shows that to be wrong.
fn require_same_order(ids: &[String], names: &[String]) -> Result<()> {
    let known: HashSet<&String> = ids.iter().collect();
    let misplaced = ids.iter().zip(names).any(|(id, name)| id != name && known.contains(name));
    let numbered_from_zero = names.iter().zip(0..).all(|(name, k)| *name == k.to_string());
    match ids.iter().find(|id| misplaced && !numbered_from_zero && !names.contains(id)) {
        Some(id) => {
            Err(invalid_data!("the row {id:?} has no column of that name").or("correct the header"))
        }
        None => Ok(()),
    }
}
