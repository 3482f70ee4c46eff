//! Tables in which an object has several rows: sets of points, and long tables.

use std::cmp::Ordering;

use sch_base::buffers::Buffers;
use sch_base::resources::budget::reserve;
use sch_base::suggestions::Setting;
use sch_base::text::counted;
use sch_base::{Matrix, Result, SparseMatrix, invalid_data, invalid_parameter};
use sch_io::formats::Expected;
use sch_io::table::Cell;

use super::annotations::{Rows, Side};
use super::arrays::finish_matrix;
use super::counts::finish_sparse;
use super::loader::Loader;
use super::reading::Reading;
use super::records;
use super::roles::{Frame, Role};
use crate::dataset::{FEW_CELLS, InputKind, Labels, Missing, Objects, Repeats, select};
use crate::settings;

/// A large table stays sparse if it has more than this many cells for each value that is listed.
const CELLS_PER_VALUE: usize = 10;
/// A date with a time has this many numbers, from the year to the second.
const NUMBERS_OF_A_DATE: usize = 6;

/// The rows of each chosen object. Rows of one object share their value in the column `name`.
fn gather(
    frame: &Frame,
    name: &str,
    setting: Setting,
    loader: &mut Loader<'_>,
) -> Result<Vec<Vec<usize>>> {
    if loader.reading.kind.is_some_and(|kind| kind != InputKind::Points) {
        return Err(invalid_parameter!("a matrix has one row for each object")
            .or(setting.after("leave out"))
            .or(settings::FORMAT.to("pairs")));
    }
    let names = Labels::new(name, frame.texts(frame.require(name)?));
    if let Some(row) = names.values.iter().position(String::is_empty) {
        return Err(invalid_data!("{}: the row belongs to no object", frame.table.place(row))
            .or(format!("fill in {name:?}")));
    }
    let (ids, object_of_row) = names.groups();
    let mut rows = vec![Vec::new(); ids.len()];
    for (row, &object) in object_of_row.iter().enumerate() {
        rows[object].push(row);
    }
    loader.name_objects(Some(ids.into_iter().map(str::to_owned).collect()), rows.len());
    let chosen = loader.choose(Some(Side { frame, rows: Rows::Gathered(&rows) }), &[])?;
    Ok(select(&rows, &chosen))
}

/// The numbers in some rows and columns, with NaN for a gap if the user has said what to do about one.
fn numbers(frame: &Frame, rows: &[usize], columns: &[usize], reading: &Reading) -> Result<Matrix> {
    if let Some((i, k, error)) = frame.table.first_bad_cell(rows, columns, reading.allows_gaps()) {
        let is_gap = frame.table.number_or_gap(rows[i], columns[k]).is_ok();
        let choice = if reading.expected == Expected::Series { "interpolate" } else { "zero" };
        return Err(if is_gap { error.or(settings::MISSING.to(choice)) } else { error });
    }
    let gap = if reading.missing == Some(Missing::Zero) { 0.0 } else { f64::NAN };
    Ok(Matrix::from_fn(rows.len(), columns.len(), |i, k| {
        frame.table.number(rows[i], columns[k]).unwrap_or(gap)
    }))
}

/// A set of points for each value of the column `name`.
pub(super) fn sets(frame: &Frame, name: &str, loader: &mut Loader<'_>) -> Result<Objects> {
    let columns = frame.with_role(&[Role::Feature]);
    let rows_of_sets = gather(frame, name, settings::GROUP, loader)?;
    loader.take_features(frame, &columns)?;
    loader.about.width = columns.len();
    let sets: Vec<Matrix> = rows_of_sets
        .iter()
        .map(|rows| numbers(frame, rows, &columns, loader.reading))
        .collect::<Result<_>>()?;
    let count = counted(sets.len(), "set", "sets");
    let points: usize = sets.iter().map(Matrix::rows).sum();
    let features = counted(columns.len(), "feature", "features");
    loader.summarise(format!("{count} of {points} points in all, with {features}"), "");
    Ok(Objects::Sets(sets))
}

/// The objects of a long table. Under a measure of series the key is the time, and each value a channel.
/// Otherwise the key names a feature, which is 0 for an object that lacks it.
pub(super) fn long(frame: &Frame, loader: &mut Loader<'_>) -> Result<Objects> {
    let reading = loader.reading;
    if reading.long.len() < 3 || reading.group.is_some() {
        let error = invalid_parameter!("a long table has an object, a key and a value in each row");
        return Err(error.or(settings::LONG.to("OBJECT,KEY,VALUE").then("and no column of sets")));
    }
    let object = &reading.long[0];
    let key = &reading.long[1];
    let values = &reading.long[2..];
    let columns: Vec<usize> =
        values.iter().map(|name| frame.require(name)).collect::<Result<_>>()?;
    frame.table.check_marks(&columns)?;
    let keys = Keys::of(frame, key, loader)?;
    let rows_of_objects = gather(frame, object, settings::LONG, loader)?;
    loader.log.not_used(&frame.names(frame.with_role(&[Role::Feature])));
    let objects: Vec<Records> = rows_of_objects
        .into_iter()
        .map(|rows| Records::of(frame, rows, &keys, &columns, reading))
        .collect::<Result<_>>()?;
    if reading.expected == Expected::Series {
        loader.about.features = (values.len() > 1).then(|| values.to_vec());
        let all = objects.into_iter().map(|records| records.values).collect();
        return records::series(all, loader);
    }
    let mut features = Vec::new();
    for key in &keys.names {
        for value in values {
            features.push(if values.len() == 1 { key.clone() } else { format!("{key}:{value}") });
        }
    }
    let width = features.len();
    loader.about.features = Some(features);
    loader.about.absent_is_zero = true;
    widened(&objects, width, loader)
}

/// The table with a row for each object. It stays sparse if it is large, mostly zeros, and has no gap.
fn widened(objects: &[Records], width: usize, loader: &mut Loader<'_>) -> Result<Objects> {
    let filled: usize = objects.iter().map(|records| records.values.as_slice().len()).sum();
    let what = format_args!("a table of {filled} values");
    reserve(loader.cx, 7.0 * filled as f64, what, "take a part of it")?;
    let mut entries = Vec::with_capacity(filled);
    for (i, records) in objects.iter().enumerate() {
        for (key, values) in records.keys.iter().zip(records.values.iter_rows()) {
            let first_column = key * values.len();
            entries.extend((first_column..).zip(values).map(|(k, value)| (i, k, *value)));
        }
    }
    let cells = objects.len() * width;
    let is_large_and_sparse = cells > FEW_CELLS && cells > CELLS_PER_VALUE * filled;
    if is_large_and_sparse && !entries.iter().any(|(_, _, value)| value.is_nan()) {
        let table = SparseMatrix::from_entries(objects.len(), width, &entries)?;
        return Ok(finish_sparse(table, loader));
    }
    let what = format_args!("a table of {cells} cells");
    let mut table =
        loader.cx.matrix((objects.len(), width), what, "take a part of it")?.into_inner();
    for (i, k, value) in entries {
        table[(i, k)] = value;
    }
    finish_matrix(table, InputKind::Points, loader)
}

/// The keys of a long table. Dropping and picking act on them, as they are the columns of the wide table.
struct Keys {
    /// Those that are kept, in the order of their times if they have one.
    names: Vec<String>,
    /// The position among them of each row's key.
    of_row: Vec<Option<usize>>,
}

impl Keys {
    fn of(frame: &Frame, column: &str, loader: &mut Loader<'_>) -> Result<Self> {
        let reading = loader.reading;
        let cells = Labels::new(column, frame.texts(frame.require(column)?));
        if let Some(row) = cells.values.iter().position(String::is_empty) {
            return Err(invalid_data!("{}: the row has no {column:?}", frame.table.place(row))
                .or("fill it in"));
        }
        let (all, key_of_row) = cells.groups();
        if let Some(name) = reading.picked.iter().find(|name| !all.contains(&name.as_str())) {
            return Err(invalid_parameter!("no row has {name:?} as its {column}"));
        }
        let dropped_keys = reading.dropped.iter().filter(|name| all.contains(&name.as_str()));
        loader.log.acted.extend(dropped_keys.cloned());
        let mut kept = Vec::from_iter((0..all.len()).filter(|&k| is_kept(all[k], reading)));
        let times = times(&all);
        let are_times = reading.expected == Expected::Series;
        match &times {
            Some(times) => {
                kept.sort_by(|&a, &b| times[a].partial_cmp(&times[b]).unwrap_or(Ordering::Equal))
            }
            None if are_times => {
                let error = invalid_data!(
                    "the order of the times in {column:?}, such as {:?}, is unclear",
                    all[0]
                );
                return Err(error.or("write them as numbers, or as dates with the year first"));
            }
            None => {}
        }
        // The times 1 and 1.0 are one.
        let is_one_time = |a: &usize, b: &usize| {
            are_times && times.as_ref().is_some_and(|times| times[*a] == times[*b])
        };
        let mut names = Vec::new();
        let mut place_of_key = vec![None; all.len()];
        for spellings in kept.chunk_by(is_one_time) {
            for &k in spellings {
                place_of_key[k] = Some(names.len());
            }
            names.push(all[spellings[0]].to_owned());
        }
        Ok(Self { names, of_row: key_of_row.into_iter().map(|k| place_of_key[k]).collect() })
    }
}

/// Whether the options leave a key among the features.
fn is_kept(key: &str, reading: &Reading) -> bool {
    let is_dropped = reading.dropped.iter().any(|name| name == key) || reading.was_set_aside(key);
    let is_picked = reading.picked.is_empty() || reading.picked.iter().any(|name| name == key);
    is_picked && !is_dropped
}

/// What a long table says of one object: its keys in order, and a row of values for each.
struct Records {
    keys: Vec<usize>,
    values: Matrix,
}

impl Records {
    fn of(
        frame: &Frame,
        mut rows: Vec<usize>,
        keys: &Keys,
        columns: &[usize],
        reading: &Reading,
    ) -> Result<Self> {
        rows.retain(|&row| keys.of_row[row].is_some());
        rows.sort_by_key(|&row| keys.of_row[row]);
        let listed = numbers(frame, &rows, columns, reading)?;
        let positions = Vec::from_iter(0..rows.len());
        let have_one_key = |a: &usize, b: &usize| keys.of_row[rows[*a]] == keys.of_row[rows[*b]];
        let runs = Vec::from_iter(positions.chunk_by(have_one_key));
        if reading.repeats.is_none()
            && let Some(run) = runs.iter().find(|run| run.len() > 1)
        {
            let [one, other] = [run[0], run[1]].map(|k| frame.table.place(rows[k]));
            let error = invalid_data!(
                "{one} and {other} have the same {:?} and {:?}",
                reading.long[0],
                reading.long[1]
            );
            return Err(error
                .or("remove one")
                .or(settings::REPEATS.to("sum"))
                .or(settings::REPEATS.to("mean").after("")));
        }
        let combined = |run: &[usize], column: usize| {
            let sum: f64 = run.iter().map(|&k| listed[(k, column)]).sum();
            if reading.repeats == Some(Repeats::Mean) { sum / run.len() as f64 } else { sum }
        };
        Ok(Self {
            keys: runs.iter().filter_map(|run| keys.of_row[rows[run[0]]]).collect(),
            values: Matrix::from_fn(runs.len(), columns.len(), |i, k| combined(runs[i], k)),
        })
    }
}

/// What to sort the keys by, if their order is clear: they are numbers, or have one form whose numbers
/// run from the largest unit to the smallest, as `t10`, `2024-03-01` and `9:30` do.
fn times(keys: &[&str]) -> Option<Vec<Vec<f64>>> {
    let as_numbers: Option<Vec<Vec<f64>>> =
        keys.iter().map(|key| Some(vec![Cell::of(key).number()?])).collect();
    as_numbers.or_else(|| keys.iter().map(|key| parts_of_time(key, keys[0])).collect())
}

/// The numbers in a key, if it can be sorted by them among keys such as `first_key`.
fn parts_of_time(key: &str, first_key: &str) -> Option<Vec<f64>> {
    let without_digits = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "");
    let form = without_digits(key);
    let parts: Vec<&str> =
        key.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty()).collect();
    let starts_with_year = parts.first()?.len() == 4;
    // AM and PM, or fractions of a second, would not sort by their digits.
    let may_have_am_or_pm = key.contains(['M', 'm']);
    let may_have_fraction = parts.len() > NUMBERS_OF_A_DATE && key.contains('.');
    let is_date = starts_with_year && !may_have_am_or_pm && !may_have_fraction;
    let is_time_of_day = form.chars().all(|c| c == ':');
    let has_clear_order = parts.len() == 1 || is_date || is_time_of_day;
    // Dates such as 2024-03-01 sort alike with a time and without.
    let is_comparable = form == without_digits(first_key) || (is_date && form.starts_with("--"));
    if !has_clear_order || !is_comparable {
        return None;
    }
    parts.iter().map(|part| part.parse().ok()).collect()
}
