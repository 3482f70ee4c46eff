//! Tables that would pass for points, but are a matrix, a list of pairs or a long table.

use std::collections::HashSet;

use sch_base::notice::Notice;
use sch_base::vectors::largest_magnitude;
use sch_base::way_out::Setting;
use sch_base::{Matrix, Result, invalid_data};
use sch_io::table::first_repeat;

use super::loader::Loader;
use super::roles::{Frame, Role};

/// The rows that are looked at.
const SAMPLE: usize = 500;

/// A matrix, a list of pairs or a long table that would pass for points.
pub(super) fn about_layout(
    frame: &Frame,
    features: &[usize],
    loader: &mut Loader<'_>,
) -> Result<()> {
    let (table, ids, points) =
        (&frame.table, &loader.about.ids, Setting::Input.to("points").after(""));
    if frame.lists_features() {
        let warning = Notice::warning("the objects are the OTUs or features");
        loader.log.notices.push(warning.or(Setting::Transpose.to("").then("for the samples")));
    }
    if !loader.about.is_numbered && table.notation.has_header {
        let names: HashSet<&str> = features.iter().map(|&k| table.name(k)).collect();
        let shared = ids.iter().filter(|id| names.contains(id.as_str())).count();
        if shared >= 3 && 4 * shared >= 3 * ids.len().max(features.len()) {
            let odd_name = || {
                features
                    .iter()
                    .map(|&k| table.name(k))
                    .find(|name| !ids.iter().any(|id| id == name))
            };
            let odd =
                ids.iter().map(String::as_str).find(|id| !names.contains(id)).or_else(odd_name);
            let odd = odd.unwrap_or("a repeated header");
            let error = invalid_data!(
                "this looks like a matrix, but {odd:?} does not name one row and one column"
            );
            return Err(error.or("correct that").or(points.after("give")));
        }
    }

    let as_pairs = list_of_pairs(frame, features)?;
    loader.log.notices.extend(as_pairs.or_else(|| long_table(frame, 2)));
    Ok(())
}

/// A table whose first two columns name the same things, with a row for most pairs of them.
fn list_of_pairs(frame: &Frame, features: &[usize]) -> Result<Option<Notice>> {
    let (table, points) = (&frame.table, Setting::Input.to("points").after(""));
    let free = frame.with_role(&[Role::Text, Role::Feature, Role::Names]);
    let (&[from, to, ..], Some(&last)) = (&free[..], features.last()) else { return Ok(None) };
    let pairs: Vec<_> = table.texts(from).zip(table.texts(to)).take(SAMPLE).collect();
    let (froms, tos): (HashSet<_>, HashSet<_>) = pairs.iter().cloned().unzip();
    let (rows, shared) = (pairs.len(), pairs.iter().filter(|(_, to)| froms.contains(to)).count());
    let (are_names, nodes) = (frame.is_text(from) && frame.is_text(to), froms.union(&tos).count());
    if last <= to || first_repeat(&pairs).is_some() && !(are_names && free.len() == 3) {
        return Ok(None);
    }
    let as_pairs = Setting::Format.to("pairs");
    let is_complete = nodes >= 3 && 2 * rows >= nodes * (nodes - 1) || rows == SAMPLE && are_names;
    if are_names && free.len() == 3 && 3 * shared >= rows {
        return Err(invalid_data!("this looks like a list of pairs with their distances")
            .or(as_pairs.then("for the distances as they are"))
            .or(Setting::Input.to("graph").after("").then("for the shortest paths"))
            .or(points));
    }
    let warning = Notice::warning("this looks like a list of pairs, but is read as points");
    Ok((shared > 0 && is_complete && (are_names || nodes >= 4 && free.len() == 3))
        .then(|| warning.or(as_pairs).or(points)))
}

/// A warning if two columns each repeat, and together tell the rows apart, as the object and the key of
/// a long table do. Such a table has few other columns of numbers.
pub(super) fn long_table(frame: &Frame, most_values: usize) -> Option<Notice> {
    let (table, rows) = (&frame.table, frame.table.rows().min(SAMPLE));
    let (columns, features) = (
        frame.with_role(&[Role::Text, Role::Names, Role::Feature]),
        frame.with_role(&[Role::Feature]),
    );
    if features.len() > most_values + 2 || !table.notation.has_header && rows < 12 {
        return None;
    }
    let distinct = |k: usize| table.texts(k).take(rows).collect::<HashSet<_>>().len();
    let keys: Vec<(usize, usize)> = columns
        .iter()
        .take(12)
        .map(|&k| (k, distinct(k)))
        .filter(|(_, count)| (2..rows).contains(count))
        .collect();
    let mut pairs = keys
        .iter()
        .enumerate()
        .flat_map(|(i, one)| keys[i + 1..].iter().map(move |other| (*one, *other)));
    pairs.find_map(|((object, objects), (key, keys))| {
        let values: Vec<usize> =
            features.iter().copied().filter(|k| ![object, key].contains(k)).collect();
        // Unrelated columns would repeat about this many pairs.
        let repeats = (rows * (rows - 1)) as f64 / (2 * objects * keys) as f64;
        let is_telling = repeats >= if frame.may_hold_names(object) { 1.0 } else { 6.0 };
        let value = *values
            .iter()
            .max_by_key(|&&k| distinct(k))
            .filter(|_| values.len() <= most_values && is_telling)?;
        first_repeat(table.texts(object).zip(table.texts(key)).take(rows)).is_none().then(|| {
            Notice::warning("this looks like a long table, but each row is read as an object")
                .or(Setting::Long
                    .to(frame.names([object, key, value]).join(","))
                    .then("with the objects' column first"))
                .or(Setting::Input.to("points").after(""))
        })
    })
}

/// A square table of points that is symmetric or triangular.
///
/// # Errors
/// If it looks like distances. One wrong cell must not turn those into points, so most pairs agreeing
/// is enough.
pub(super) fn about_square(matrix: &Matrix) -> Result<Option<Notice>> {
    let n = matrix.rows();
    if n < 2 || matrix.columns() != n {
        return Ok(None);
    }
    let rounding = 1e-6 * largest_magnitude(matrix.as_slice());
    let pairs =
        (0..n.min(SAMPLE)).flat_map(|i| (0..i).map(move |j| (matrix[(i, j)], matrix[(j, i)])));
    let filled: Vec<(f64, f64)> = pairs.filter(|pair| *pair != (0.0, 0.0)).collect();
    let agreeing = filled.iter().filter(|(lower, upper)| (lower - upper).abs() <= rounding).count();
    let [distances, squared, kernel, points] =
        ["distances", "squared", "kernel", "points"].map(|kind| Setting::Input.to(kind));
    if (0..n).all(|i| matrix[(i, i)].abs() <= rounding) && 2 * agreeing >= filled.len() {
        let error = invalid_data!(
            "the table is square and symmetric with a zero diagonal, so it could be distances or points"
        );
        return Err(error.or(distances).or(squared.after("")).or(points.after("")));
    }
    let is_triangle =
        filled.iter().all(|pair| pair.0 == 0.0) || filled.iter().all(|pair| pair.1 == 0.0);
    let peaks_on_diagonal = || {
        (0..n).all(|i| {
            matrix[(i, i)] == matrix[(0, 0)] && matrix.row(i).iter().all(|x| *x <= matrix[(0, 0)])
        })
    };
    Ok(match filled.len() {
        ..3 => None,
        _ if is_triangle => Some(
            Notice::warning(
                "the table is square with zeros on one side of its diagonal, but is read as points",
            )
            .or("leave those cells empty if it is a matrix"),
        ),
        count if 10 * agreeing >= 9 * count || peaks_on_diagonal() => Some(
            Notice::warning(
                "the table is square and looks like similarities, but is read as points",
            )
            .or(kernel),
        ),
        _ => None,
    }
    .map(|warning| warning.or(points.then("to say so"))))
}
