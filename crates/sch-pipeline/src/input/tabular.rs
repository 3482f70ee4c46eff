//! The objects of a table that has a row for each.

use std::collections::HashSet;

use sch_base::text::counted;
use sch_base::{Matrix, Result, invalid_data};
use sch_io::formats::{Expected, Format};
use sch_io::table::{Cell, Cells, first_repeat};

use super::annotations::{Side, column_of};
use super::arrays::{finish_matrix, no_likeness, require_square};
use super::loader::Loader;
use super::reading::Reading;
use super::roles::{Frame, Purpose, Role, tabulate};
use super::{gather, records, rules};
use crate::dataset::{InputKind, Labels, Missing, Objects, select};
use crate::settings;

pub(super) fn read(
    cells: Cells,
    format: Format,
    has_archive_name: bool,
    loader: &mut Loader<'_>,
) -> Result<Objects> {
    let reading = loader.reading;
    let may_be_ucr = (has_archive_name || reading.inherited.is_ucr)
        && reading.format.is_none()
        && reading.ids.is_none()
        && reading.has_rows_of_objects();
    let mut frame = frame_of(cells, format, may_be_ucr, loader)?;
    let is_ucr = format == Format::Ucr || (may_be_ucr && looks_like_ucr(&frame, loader));
    if is_ucr {
        loader.about.conventions.is_ucr = true;
        loader.about.labels = Some(take_classes(&mut frame));
    }
    frame.assign(reading, loader.metadata.as_mut(), &mut loader.log)?;
    if !reading.long.is_empty() {
        return gather::long(&frame, loader);
    }
    if let Some(name) = &reading.group {
        return gather::sets(&frame, name, loader);
    }
    let ids = frame.ids().map_err(|error| {
        error
            .or(settings::IDS.after("name the column of ids with"))
            .or(settings::LONG.to("OBJECT,KEY,VALUE").then("for a long table"))
    })?;
    loader.name_objects(ids, frame.table.rows());
    if !reading.has_rows_of_objects() {
        return numbers(frame, format, loader);
    }
    if is_ucr || reading.expected == Expected::Series {
        return series(&frame, loader);
    }
    if reading.takes_text {
        return mixed(&frame, loader);
    }
    let column_of_strings = column_of_objects(&frame, "sequence", Expected::Strings, reading)?;
    let column_of_trees = column_of_objects(&frame, "tree", Expected::Trees, reading)?;
    if let Some(column) = column_of_strings {
        let (texts, _) = texts(&mut frame, column, loader)?;
        return Ok(records::strings(texts, loader));
    }
    if let Some(column) = column_of_trees {
        let (texts, rows) = texts(&mut frame, column, loader)?;
        return records::trees(texts, |k| frame.table.place(rows[k]), loader);
    }
    numbers(frame, format, loader)
}

/// The column of this name, if it holds the strings or trees themselves. Unless the measure asks for such objects,
/// its cells must look like them, which trial numbers and species of trees do not.
fn column_of_objects(
    frame: &Frame,
    name: &str,
    kind: Expected,
    reading: &Reading,
) -> Result<Option<usize>> {
    let Some(column) = frame.table.find(name)? else { return Ok(None) };
    if reading.expected != Expected::Anything {
        return Ok((reading.expected == kind).then_some(column));
    }
    let looks_like_them = match kind {
        Expected::Trees => frame.table.text(0, column).starts_with(['{', '(']),
        _ => frame.roles[column] == Role::Text,
    };
    Ok(looks_like_them.then_some(column))
}

fn frame_of(
    cells: Cells,
    format: Format,
    may_be_ucr: bool,
    loader: &mut Loader<'_>,
) -> Result<Frame> {
    let reading = loader.reading;
    let rows_are_series = reading.expected == Expected::Series && reading.long.is_empty();
    let mut purpose = Purpose {
        is_ragged: rows_are_series || may_be_ucr || format == Format::Ucr,
        is_fixed: format == Format::Phylip,
        ..Purpose::default()
    };
    if let Some(metadata) = &loader.metadata {
        if let Some(ids) = metadata.id_column() {
            purpose.known_ids = metadata.texts(ids).into_iter().collect();
        }
        purpose.known_columns =
            metadata.table.columns().iter().map(|column| column.name()).collect();
    }
    let header = reading.header.or((format == Format::Ucr).then_some(false));
    let reading = Reading { header, ..reading.clone() };
    let table = tabulate(cells, &reading, &purpose, &mut loader.log, loader.cx)?;
    let frame = Frame::new(&loader.about.name, table);
    loader.about.conventions.transposes_tables = frame.table.notation.transposed;
    loader.about.format = if format == Format::Phylip {
        frame.dialect.join(", ")
    } else {
        frame.format(frame.table.notation.has_header)
    };
    Ok(frame)
}

/// Whether the content confirms what the name suggests: a file of the UCR archive, with a class and then a series
/// in each row.
fn looks_like_ucr(frame: &Frame, loader: &Loader<'_>) -> bool {
    if !starts_with_classes(frame) {
        return false;
    }
    let name = &loader.about.name;
    let is_named_exactly = name.contains("_TRAIN") || name.contains("_TEST");
    if is_named_exactly || loader.reading.expected == Expected::Series {
        return true;
    }
    // Whole numbers in a file such as `X_train.tsv` are more likely features.
    (1..frame.roles.len()).any(|k| frame.has_fractions(k))
}

/// The archive's files have no header, and a class in front: a word or a whole number, which repeats or is small.
fn starts_with_classes(frame: &Frame) -> bool {
    let table = &frame.table;
    if table.notation.has_header || table.notation.transposed {
        return false;
    }
    let is_small =
        |row: usize| table.number(row, 0).is_none_or(|class| class.abs() <= table.rows() as f64);
    let are_few = table.rows() < 3 || !frame.is_distinct(0) || (0..table.rows()).all(is_small);
    are_few && !frame.has_fractions(0)
}

fn take_classes(frame: &mut Frame) -> Labels {
    let first = frame.data_columns().next().unwrap_or(0);
    frame.roles[first] = Role::Blank;
    // The archive's older files write the class 1 as 1.0000000e+00.
    let plain = |text: String| match Cell::of(&text).number() {
        Some(class) if text.contains("e+") => class.to_string(),
        _ => text,
    };
    Labels::new("label", frame.texts(first).into_iter().map(plain).collect())
}

/// A series for each row.
fn series(frame: &Frame, loader: &mut Loader<'_>) -> Result<Objects> {
    let table = &frame.table;
    let mut columns = frame.with_role(&[Role::Feature, Role::Empty]);
    // Without a header, an empty column among the others is a time at which every series has a gap.
    if !table.notation.has_header
        && let [first, .., last] = columns[..]
    {
        columns.extend((first..last).filter(|&k| frame.roles[k] == Role::Blank));
        columns.sort_unstable();
    }
    let chosen = loader.choose(Some(Side::of_input(frame)), &[])?;
    loader.take_features(frame, &columns)?;
    // Below a header every time exists, so a blank at the end is no padding if blanks are zeros.
    let blanks_are_zeros =
        table.notation.has_header && loader.reading.missing == Some(Missing::Zero);
    let series_of = |&row: &usize| {
        let values: Vec<f64> =
            columns.iter().map(|&k| table.number_or_gap(row, k)).collect::<Result<_>>()?;
        let filled = |value: f64| if value.is_nan() && blanks_are_zeros { 0.0 } else { value };
        Matrix::from_vec(values.len(), 1, values.into_iter().map(filled).collect())
    };
    let all = chosen.iter().map(series_of).collect::<Result<_>>()?;
    records::series(all, loader)
}

/// For a measure that takes categories and gaps. A category becomes the position of its level.
fn mixed(frame: &Frame, loader: &mut Loader<'_>) -> Result<Objects> {
    let takes_all = loader.reading.picked.is_empty();
    let columns = frame.with_role(if takes_all {
        &[Role::Feature, Role::Text, Role::Empty]
    } else {
        &[Role::Feature]
    });
    let chosen = loader.choose(Some(Side::of_input(frame)), &[])?;
    loader.take_features(frame, &columns)?;
    let mut points = Matrix::zeros(chosen.len(), columns.len())?;
    let mut categories = Vec::new();
    for (place, &k) in columns.iter().enumerate() {
        let column = column_of(frame, k, &chosen);
        let numbers = column.checked_numbers()?;
        let levels = match numbers {
            Some(numbers) => {
                for (i, number) in numbers.iter().enumerate() {
                    points[(i, place)] = *number;
                }
                Vec::new()
            }
            None => {
                let (levels, codes) = column.levels();
                for (i, code) in codes.into_iter().enumerate() {
                    points[(i, place)] = code.map_or(f64::NAN, |code| code as f64);
                }
                levels
            }
        };
        if levels.is_empty() {
            loader.about.levels.push(None);
        } else {
            categories.push(format!("{:?}", column.name));
            loader.about.levels.push(Some(levels));
        }
    }
    if !categories.is_empty() {
        loader.log.remarks.push(format!("categories: {}", categories.join(", ")));
    }
    let gaps = points.as_slice().iter().filter(|value| value.is_nan()).count();
    if gaps > 0 {
        loader.log.remarks.push(counted(gaps, "missing value", "missing values"));
    }
    finish_matrix(points, InputKind::Points, loader)
}

/// The chosen objects' cells in the column that holds strings or trees, and the row of each.
fn texts(
    frame: &mut Frame,
    column: usize,
    loader: &mut Loader<'_>,
) -> Result<(Vec<String>, Vec<usize>)> {
    frame.roles[column] = Role::Objects;
    let chosen = loader.choose(Some(Side::of_input(frame)), &[])?;
    let table = &frame.table;
    let texts = Vec::from_iter(chosen.iter().map(|&row| table.written(row, column).into_owned()));
    if let Some(k) = texts.iter().position(String::is_empty) {
        let error =
            invalid_data!("{}: the {} is empty", table.place(chosen[k]), table.name(column));
        return Err(error.or("fill it in").at_object(k));
    }
    Ok((texts, chosen))
}

/// Rows of features or, if the ids name the columns too, a matrix.
fn numbers(frame: Frame, format: Format, loader: &mut Loader<'_>) -> Result<Objects> {
    let stated = loader.reading.kind;
    let features = frame.with_role(&[Role::Feature]);
    let may_be_matrix = !loader.about.is_numbered && stated != Some(InputKind::Points);
    if may_be_matrix && let Some(columns) = frame.columns_of_ids(&loader.about.ids) {
        let named_by_ids: HashSet<&usize> = columns.iter().collect();
        if features.iter().all(|k| named_by_ids.contains(k)) {
            return matrix(frame, &columns, format, loader);
        }
    }
    if matches!(stated, None | Some(InputKind::Points)) {
        return points(frame, &features, loader);
    }
    name_by_position(&frame, &features, loader)?;
    matrix(frame, &features, format, loader)
}

fn points(frame: Frame, columns: &[usize], loader: &mut Loader<'_>) -> Result<Objects> {
    let reading = loader.reading;
    if reading.may_refuse_rows() {
        rules::require_rows_of_objects(&frame)?;
    }
    let chosen = loader.choose(Some(Side::of_input(&frame)), &[])?;
    loader.take_features(&frame, columns)?;
    if let Some((i, k, mut error)) =
        frame.table.first_bad_cell(&chosen, columns, reading.allows_gaps())
    {
        let name = frame.table.name(columns[k]);
        if frame.table.number_or_gap(chosen[i], columns[k]).is_ok() {
            error = error
                .or(settings::MISSING.to("zero").then("if a blank is an absence"))
                .or(settings::MISSING.to("drop").after(""));
        } else if columns[k] == 0 && frame.is_distinct(0) {
            error = error.or(settings::IDS.to(name));
        }
        let without_the_object = settings::WHERE.to(format!("id!={}", loader.about.ids[i]));
        return Err(error.or(without_the_object).or(settings::DROP.to(name).after("")));
    }
    finish_matrix(frame.table.into_matrix(&chosen, columns)?, InputKind::Points, loader)
}

/// The columns of a matrix whose names are not the ids are taken in order, unless a name shows that to be wrong.
fn name_by_position(frame: &Frame, columns: &[usize], loader: &mut Loader<'_>) -> Result<()> {
    require_square(frame.table.rows(), columns.len())?;
    let names = frame.names(columns.iter().copied());
    if !frame.table.notation.has_header {
        return Ok(());
    }
    if loader.about.is_numbered {
        let count = names.len();
        let are_distinct = first_repeat(&names).is_none();
        loader.name_objects(are_distinct.then_some(names), count);
        return Ok(());
    }
    let ids = &loader.about.ids;
    let known: HashSet<&String> = ids.iter().collect();
    let is_misplaced = ids.iter().zip(&names).any(|(id, name)| id != name && known.contains(name));
    let count_from_zero = names.iter().zip(0..).all(|(name, k)| *name == k.to_string());
    if !is_misplaced || count_from_zero {
        return Ok(());
    }
    match ids.iter().find(|id| !names.contains(id)) {
        Some(id) => {
            Err(invalid_data!("the row {id:?} has no column of that name").or("correct the header"))
        }
        None => Ok(()),
    }
}

/// A square matrix, whose `columns` are given in the order of its rows.
fn matrix(
    mut frame: Frame,
    columns: &[usize],
    format: Format,
    loader: &mut Loader<'_>,
) -> Result<Objects> {
    let reading = loader.reading;
    let kind = reading.kind.unwrap_or(InputKind::Distances);
    // To drop a column of a matrix, or not to pick it, is to leave its object out.
    let is_left_out = |k: usize| {
        let is_dropped =
            reading.dropped.iter().any(|name| name.eq_ignore_ascii_case(frame.table.name(k)));
        is_dropped || frame.roles[k] == Role::PassedOver
    };
    let excluded = Vec::from_iter((0..columns.len()).filter(|&i| is_left_out(columns[i])));
    for &k in columns {
        frame.roles[k] = Role::Feature;
    }
    let chosen = loader.choose(Some(Side::of_input(&frame)), &excluded)?;
    let columns = select(columns, &chosen);
    frame.table.check_marks(&columns)?;
    loader.list_unused(&frame, &columns);
    loader.about.precision = frame.table.precision(&columns);
    // PHYLIP's triangles are given a diagonal as they are read.
    let has_zero_diagonal =
        format != Format::Phylip && frame.table.number(chosen[0], columns[0]) == Some(0.0);
    let diagonal = (kind != InputKind::Kernel).then_some(0.0);
    frame.table.mirror(&chosen, &columns, diagonal)?;
    if let Some((i, j, error)) =
        frame.table.first_bad_cell(&chosen, &columns, reading.fills_identities())
    {
        let may_be_identities = kind == InputKind::Identities || reading.kind.is_none();
        let error = if may_be_identities { error.or(no_likeness()) } else { error };
        return Err(error.at_pair(i, j));
    }
    let matrix = frame.table.into_matrix(&chosen, &columns)?;
    if !has_zero_diagonal && reading.kind.is_none() {
        rules::require_no_identities(&matrix)?;
    }
    finish_matrix(matrix, kind, loader)
}
