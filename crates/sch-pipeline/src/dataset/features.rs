//! Matching the features of two inputs.

use std::collections::{HashMap, HashSet};

use sch_base::way_out::Setting;
use sch_base::{Matrix, Result, invalid_data};
use sch_io::table::first_repeat;

use super::description::Description;
use super::objects::{Dataset, Objects};

/// The position among `names` of each wanted one: in its own case, or else in any where that is
/// unambiguous on both sides.
pub(crate) fn match_names(names: &[String], wanted: &[String]) -> Result<Vec<Option<usize>>> {
    if let Some((_, again)) = first_repeat(names) {
        return Err(invalid_data!("two columns are called {:?}", names[again]).or("rename one"));
    }
    let folded = |all: &[String]| {
        let mut places = HashMap::new();
        for (place, name) in all.iter().enumerate() {
            places.entry(name.to_lowercase()).and_modify(|own| *own = None).or_insert(Some(place));
        }
        places
    };
    let exact: HashMap<&String, usize> = names.iter().zip(0..).collect();
    let (own, theirs) = (folded(names), folded(wanted));
    let in_any_case = |name: String| theirs[&name].and(*own.get(&name)?);
    Ok(wanted
        .iter()
        .map(|name| exact.get(name).copied().or_else(|| in_any_case(name.to_lowercase())))
        .collect())
}

/// Puts the features in the order of the reference's, if both inputs name them.
pub(crate) fn align_features(others: Dataset, reference: &Description) -> Result<Objects> {
    let Dataset { description, objects } = others;
    let both = description.features.as_ref().zip(reference.features.as_ref());
    let Some((names, wanted)) = both.filter(|(names, wanted)| names != wanted) else {
        return Ok(objects);
    };
    if let Objects::Series(_) = objects {
        return require_same_times(names, wanted, &reference.name).map(|()| objects);
    }
    let order = match_names(names, wanted)?;
    if let Some(k) = order.iter().position(Option::is_none).filter(|_| !description.absent_is_zero)
    {
        let error = invalid_data!("it lacks the feature {:?} of {}", wanted[k], reference.name);
        return Err(error.or("add that column"));
    }
    let used: HashSet<&usize> = order.iter().flatten().collect();
    if let Some(name) = (0..names.len()).find(|k| !used.contains(k)).map(|k| &names[k]) {
        let error = invalid_data!("its column {name:?} is no feature of {}", reference.name);
        let as_ids = (!description.absent_is_zero)
            .then(|| Setting::Ids.to(name).then("if it holds the ids"));
        return Err(as_ids
            .into_iter()
            .fold(error.or(Setting::Drop.after("leave it out with")), |error, way| error.or(way)));
    }
    if first_repeat(wanted).is_some() {
        let error = invalid_data!(
            "features are matched by name, but two of {} have the same",
            reference.name
        );
        return Err(error.or("rename one"));
    }
    let reorder = |points: &Matrix| {
        Matrix::from_fn(points.rows(), order.len(), |i, k| {
            order[k].map_or(0.0, |own| points[(i, own)])
        })
    };
    Ok(match objects {
        Objects::Points(points) => Objects::Points(reorder(&points)),
        Objects::Sets(sets) => Objects::Sets(sets.iter().map(reorder).collect()),
        other => other,
    })
}

/// Series may differ in length and in their dates. But where two tables share names of columns, those
/// must come in the same order, and any other must be named like one of them.
fn require_same_times(names: &[String], wanted: &[String], reference: &str) -> Result<()> {
    let places: HashMap<String, usize> =
        wanted.iter().map(|name| name.to_lowercase()).zip(0..).collect();
    let shared: Vec<(&String, usize)> =
        names.iter().filter_map(|name| Some((name, *places.get(&name.to_lowercase())?))).collect();
    if let Some([(first, _), (second, _)]) = shared.windows(2).find(|pair| pair[0].1 > pair[1].1) {
        return Err(invalid_data!(
            "its column {first:?} comes before {second:?}, but after it in {reference}; put the times in order"
        ));
    }
    let stem = |name: &String| name.to_lowercase().replace(|c: char| !c.is_alphabetic(), "");
    let stems: HashSet<String> = wanted.iter().map(stem).collect();
    match names.iter().find(|name| !shared.is_empty() && !stems.contains(&stem(name))) {
        Some(name) => Err(invalid_data!("its column {name:?} is none of the times of {reference}")
            .or("name it like them")
            .or(Setting::Drop.after("leave it out with"))),
        None => Ok(()),
    }
}
