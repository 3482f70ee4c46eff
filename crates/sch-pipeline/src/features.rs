//! Matching the features of two inputs.

use std::collections::{HashMap, HashSet};

use sch_core::{Matrix, Result, invalid_data};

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
