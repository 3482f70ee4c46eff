//! Matching the features of two inputs.

use std::collections::{HashMap, HashSet};

use sch_base::invalid_data;
use sch_core::{Matrix, Result};

use crate::objects::Objects;
use crate::{Dataset, Description};

/// Puts the features in the order of the reference's, if both inputs name them.
pub(crate) fn align_features(others: Dataset, reference: &Description) -> Result<Objects> {
    let (Some(names), Some(wanted)) = (&others.description.features, &reference.features) else {
        return Ok(others.objects);
    };
    if names == wanted {
        return Ok(others.objects);
    }
    if let Objects::Series(_) = others.objects {
        return require_same_times(names, wanted, &reference.name).map(|()| others.objects);
    }
    let positions: HashMap<&String, usize> = names.iter().zip(0..).collect();
    let known: HashSet<&String> = wanted.iter().collect();
    if let Some(name) = wanted.iter().find(|name| !positions.contains_key(name)) {
        return Err(invalid_data!(
            "it lacks the feature {name:?} of {}; add that column",
            reference.name
        ));
    }
    if let Some(name) = names.iter().find(|name| !known.contains(name)) {
        return Err(invalid_data!(
            "its column {name:?} is no feature of {}; leave it out with --drop",
            reference.name
        ));
    }
    if positions.len() != names.len() || known.len() != wanted.len() {
        return Err(invalid_data!(
            "features are matched by name, but two have the same; rename one"
        ));
    }
    let order: Vec<usize> = wanted.iter().map(|name| positions[name]).collect();
    let reorder =
        |points: &Matrix| Matrix::from_fn(points.rows(), order.len(), |i, k| points[(i, order[k])]);
    Ok(match others.objects {
        Objects::Points(points) => Objects::Points(reorder(&points)),
        Objects::Sets(sets) => Objects::Sets(sets.iter().map(reorder).collect()),
        other => other,
    })
}

/// Series may differ in length and in their dates. But where two tables share names of columns, those
/// must come in the same order, and any other must be named like one of them.
fn require_same_times(names: &[String], wanted: &[String], reference: &str) -> Result<()> {
    let places: HashMap<&String, usize> = wanted.iter().zip(0..).collect();
    let shared: Vec<(&String, usize)> =
        names.iter().filter_map(|name| Some((name, *places.get(name)?))).collect();
    if let Some([(first, _), (second, _)]) = shared.windows(2).find(|pair| pair[0].1 > pair[1].1) {
        return Err(invalid_data!(
            "its column {first:?} comes before {second:?}, but after it in {reference}; put the times in order"
        ));
    }
    let stem = |name: &String| name.replace(|c: char| !c.is_alphabetic(), "");
    let stems: HashSet<String> = wanted.iter().map(stem).collect();
    match names.iter().find(|name| !shared.is_empty() && !stems.contains(&stem(name))) {
        Some(name) => Err(invalid_data!(
            "its column {name:?} is none of the times of {reference}; leave it out with --drop or, if it is a time, name it like them"
        )),
        None => Ok(()),
    }
}
