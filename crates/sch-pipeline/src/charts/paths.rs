//! The samples of each unit, in the order of a column such as the day.

use std::collections::BTreeMap;

use sch_base::{Result, invalid_parameter};

use super::keys::Keys;
use crate::dataset::{Description, days_of};
use crate::settings;

/// The objects of each path among the `shown` ones. If a unit has several samples at one time, or there are no units,
/// the levels of the colours and the shapes part them further.
pub(super) fn paths(
    shown: &[usize],
    order: &str,
    units: Option<&str>,
    keys: &Keys,
    about: &Description,
) -> Result<Vec<Vec<usize>>> {
    let times = times_of(order, about)?;
    let units =
        units.map(|name| about.described(name).map(|column| column.levels().1)).transpose()?;
    let gather = |levels_of: &dyn Fn(usize) -> [Option<usize>; 2]| {
        let mut paths = BTreeMap::<_, Vec<usize>>::new();
        for &i in shown.iter().filter(|&&i| !times[i].is_nan()) {
            if let Some(unit) = units.as_ref().map_or(Some(0), |units| units[i]) {
                paths.entry((unit, levels_of(i))).or_default().push(i);
            }
        }
        let mut paths = Vec::from_iter(paths.into_values());
        for path in &mut paths {
            path.sort_by(|&i, &j| times[i].total_cmp(&times[j]));
        }
        paths
    };
    let tie_in = |paths: &[Vec<usize>]| {
        let mut steps = paths.iter().flat_map(|path| path.windows(2));
        steps.find(|step| times[step[0]] == times[step[1]]).map(|step| (step[0], step[1]))
    };
    let of_units = gather(&|_| [None; 2]);
    if units.is_some() && tie_in(&of_units).is_none() {
        return Ok(of_units);
    }
    let parted = gather(&|i| keys.levels(i));
    match tie_in(&parted) {
        Some((i, j)) if units.is_none() => Err(invalid_parameter!(
            "{:?} and {:?} have the same {order:?}, so no one path can join them",
            about.ids[i],
            about.ids[j]
        )
        .or(settings::UNITS.after("name the subjects with"))),
        _ => Ok(parted),
    }
}

/// Numbers, dates, or the numbers within names. A missing one is NaN.
fn times_of(name: &str, about: &Description) -> Result<Vec<f64>> {
    let column = about.described(name)?;
    if let Some(numbers) = column.checked_numbers()? {
        return Ok(numbers.to_vec());
    }
    let (names, levels) = column.levels();
    // As in `visit2` and `visit10`.
    let number_in = |name: &str| {
        name.trim_matches(|c: char| c.is_alphabetic() || " _".contains(c)).parse().ok()
    };
    let times: Option<Vec<f64>> =
        names.iter().map(|name| days_of(name).or(number_in(name))).collect();
    let Some(times) = times else {
        return Err(invalid_parameter!("{name:?} holds words, whose order is not known")
            .or("give a column of numbers, or of dates such as 2024-03-01"));
    };
    Ok(levels.into_iter().map(|level| level.map_or(f64::NAN, |level| times[level])).collect())
}
