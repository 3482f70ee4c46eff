//! Tables in which an object has several rows: sets of points, and long tables.

use sch_base::resources::budget::reserve;
use sch_base::text::counted;
use sch_base::way_out::Setting;
use sch_base::{Matrix, Result, SparseMatrix, invalid_data, invalid_parameter};
use sch_io::formats::Expected;
use sch_io::table::Cell;

use super::annotations::{Rows, Side};
use super::arrays::finish_matrix;
use super::counts::finish_sparse;
use super::features::{require_features, settle};
use super::loader::Loader;
use super::records;
use super::roles::{Frame, Role};
use crate::dataset::{FEW_CELLS, InputKind, Labels, Objects, select};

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
            .or(Setting::Format.to("pairs")));
    }
    let names = Labels::new(name, frame.texts(frame.require(name)?));
    if let Some(row) = names.values.iter().position(String::is_empty) {
        return Err(invalid_data!("{}: the row belongs to no object", frame.table.place(row))
            .or(format!("fill in {name:?}")));
    }
    let (ids, object_of_row) = names.groups();
    let mut rows = vec![Vec::new(); ids.len()];
    object_of_row.iter().enumerate().for_each(|(row, &object)| rows[object].push(row));
    loader.name_objects(Some(ids.into_iter().map(str::to_owned).collect()), rows.len());
    let chosen = loader.choose(Some(Side { frame, rows: Rows::Gathered(&rows) }), &[])?;
    Ok(select(&rows, &chosen))
}

/// The numbers in some rows and columns.
fn numbers(frame: &Frame, rows: &[usize], columns: &[usize]) -> Result<Matrix> {
    let cells = rows
        .iter()
        .flat_map(|&row| columns.iter().map(move |&k| frame.table.require_number(row, k)));
    Matrix::from_vec(rows.len(), columns.len(), cells.collect::<Result<_>>()?)
}

pub(super) fn sets(frame: Frame, name: &str, loader: &mut Loader<'_>) -> Result<Objects> {
    let columns = frame.with_role(&[Role::Feature]);
    let (names, rows) = (
        require_features(&frame, &columns, loader)?,
        gather(&frame, name, Setting::Group, loader)?,
    );
    (loader.about.features, loader.about.width) =
        (frame.table.notation.has_header.then_some(names), columns.len());
    settle(&frame, &columns, loader)?;
    let sets: Vec<Matrix> =
        rows.iter().map(|rows| numbers(&frame, rows, &columns)).collect::<Result<_>>()?;
    let (count, points) =
        (counted(sets.len(), "set", "sets"), sets.iter().map(Matrix::rows).sum::<usize>());
    loader.summarise(
        format!(
            "{count} of {points} points in all, with {}",
            counted(columns.len(), "feature", "features")
        ),
        "",
    );
    Ok(Objects::Sets(sets))
}

/// Under a measure of series the key is the time, and each value a channel. Otherwise the key names a
/// feature, which is 0 for an object that lacks it.
pub(super) fn long(frame: &Frame, loader: &mut Loader<'_>) -> Result<Objects> {
    let (reading, table) = (loader.reading, &frame.table);
    let ([object, key, values @ ..], None, 3..) =
        (&reading.long[..], &reading.group, reading.long.len())
    else {
        return Err(invalid_parameter!(
            "a long table has an object, a key and a value in each row"
        )
        .or(Setting::Long.to("OBJECT,KEY,VALUE").then("and no column of sets")));
    };
    let columns: Vec<usize> =
        values.iter().map(|name| frame.require(name)).collect::<Result<_>>()?;
    let keys = Labels::new(key, frame.texts(frame.require(key)?));
    let (names, key_of_row) = keys.groups();
    if let Some(row) = keys.values.iter().position(String::is_empty) {
        return Err(invalid_data!("{}: the row has no {key:?}", table.place(row)).or("fill it in"));
    }
    // Dropping and picking act on the keys, which are the columns of the wide table.
    if let Some(name) = reading.picked.iter().find(|name| !names.contains(&name.as_str())) {
        return Err(invalid_parameter!("no row has {name:?} as its {key}"));
    }
    loader
        .log
        .acted
        .extend(reading.dropped.iter().filter(|name| names.contains(&name.as_str())).cloned());
    let is_kept = |name: &str| {
        !reading.dropped.iter().chain(reading.fitted.iter().flatten()).any(|own| own == name)
            && (reading.picked.is_empty() || reading.picked.iter().any(|own| own == name))
    };
    let mut order: Vec<usize> = (0..names.len()).filter(|&k| is_kept(names[k])).collect();
    let times = times(&names);
    if let Some(times) = &times {
        order
            .sort_by(|&a, &b| times[a].partial_cmp(&times[b]).unwrap_or(std::cmp::Ordering::Equal));
    }
    let mut place_of_key = vec![None; names.len()];
    order.iter().enumerate().for_each(|(place, &k)| place_of_key[k] = Some(place));

    let mut objects = gather(frame, object, Setting::Long, loader)?;
    loader.log.notices.extend(table.check_marks(&columns)?);
    loader.log.not_used(&frame.names(frame.with_role(&[Role::Feature])));
    let place = |row: usize| place_of_key[key_of_row[row]];
    for rows in &mut objects {
        rows.retain(|&row| place(row).is_some());
        rows.sort_by_key(|&row| place(row));
        let time = |row: usize| {
            times
                .as_ref()
                .filter(|_| reading.expected == Expected::Series)
                .map(|all| &all[key_of_row[row]])
        };
        let is_repeat = |pair: &&[usize]| {
            place(pair[0]) == place(pair[1])
                || time(pair[0]).is_some() && time(pair[0]) == time(pair[1])
        };
        if let Some(pair) = rows.windows(2).find(is_repeat) {
            let (one, other) = (table.place(pair[0]), table.place(pair[1]));
            return Err(invalid_data!("{one} and {other} have the same {object:?} and {key:?}")
                .or("merge them, or remove one"));
        }
    }
    if reading.expected == Expected::Series {
        if times.is_none() {
            let error = invalid_data!(
                "the order of the times in {key:?}, such as {:?}, is unclear",
                names[0]
            );
            return Err(error.or("write them as numbers, or as dates with the year first"));
        }
        let all =
            objects.iter().map(|rows| numbers(frame, rows, &columns)).collect::<Result<_>>()?;
        loader.about.features = (values.len() > 1).then(|| values.to_vec());
        return records::series(all, &|_| String::new(), loader);
    }
    let (count, width) = (objects.len(), order.len() * columns.len());
    let (mut entries, filled) =
        (Vec::new(), objects.iter().map(Vec::len).sum::<usize>() * columns.len());
    reserve(
        loader.cx,
        7.0 * filled as f64,
        format_args!("a table of {filled} values"),
        "take a part of it",
    )?;
    for (i, rows) in objects.iter().enumerate() {
        for (&row, own) in rows.iter().zip(numbers(frame, rows, &columns)?.iter_rows()) {
            entries
                .extend((place(row).unwrap_or(0) * own.len()..).zip(own).map(|(k, x)| (i, k, *x)));
        }
    }
    let table = SparseMatrix::from_entries(count, width, &entries)?;
    let feature = |key: &str, value: &String| {
        if values.len() == 1 { key.to_owned() } else { format!("{key}:{value}") }
    };
    loader.about.features = Some(
        order
            .iter()
            .flat_map(|&k| values.iter().map(move |value| (k, value)))
            .map(|(k, value)| feature(names[k], value))
            .collect(),
    );
    loader.about.absent_is_zero = true;
    if count * width > FEW_CELLS.max(10 * filled) {
        return Ok(finish_sparse(table, loader));
    }
    finish_matrix(table.to_dense(loader.cx)?, InputKind::Points, loader)
}

/// What to sort the keys by, if their order is clear: they are numbers, or have one form whose numbers
/// run from the largest unit to the smallest, as `t10`, `2024-03-01` and `9:30` do.
fn times(keys: &[&str]) -> Option<Vec<Vec<f64>>> {
    let as_numbers: Option<Vec<Vec<f64>>> =
        keys.iter().map(|key| Some(vec![Cell::of(key).number()?])).collect();
    let form = |key: &str| key.replace(|c: char| c.is_ascii_digit(), "");
    let parts = |key: &&str| {
        let runs: Vec<&str> =
            key.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty()).collect();
        // AM and PM, or fractions of a second, would not sort by their digits.
        let is_plain = !key.contains(['M', 'm']) && (runs.len() < 7 || !key.contains('.'));
        let is_dated = runs.first()?.len() == 4 && is_plain;
        let is_clear = runs.len() == 1 || is_dated || form(key).chars().all(|c| c == ':');
        let has_one_form = form(key) == form(keys[0]) || is_dated && form(key).starts_with("--");
        runs.iter()
            .map(|run| run.parse().ok())
            .collect::<Option<_>>()
            .filter(|_| is_clear && has_one_form)
    };
    as_numbers.or_else(|| keys.iter().map(parts).collect())
}
