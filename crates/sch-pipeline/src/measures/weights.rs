//! The weights of the features: from a file, or from the labels in an analysis that trains nothing.

use sch_base::notice::Notice;
use sch_base::text::{Exact, counted};
use sch_base::{Context, Matrix, Result, invalid_data, invalid_parameter};
use sch_classify::{Part, Relevance};

use super::fitting::Fitting;
use super::state::FeatureWeights;
use crate::dataset::{Description, Groups, are_row_numbers, match_names};
use crate::input::read_columns;
use crate::settings;

/// A table with each feature's name, and then its weight.
pub(super) fn read_weights(file: &str, cx: &Context) -> Result<FeatureWeights> {
    let (names, mut columns) = read_columns(file, cx)?;
    match columns.pop().and_then(|column| column.numbers).filter(|_| columns.is_empty()) {
        Some(shares) => Ok(FeatureWeights { names, shares }),
        None => Err(invalid_data!("these are no weights")
            .or("give each feature's name, and then its weight")
            .within(file)),
    }
}

/// Objects without a label count for nothing.
pub(super) fn learn_from_labels(
    points: &Matrix,
    fitting: &mut Fitting<'_>,
) -> Result<FeatureWeights> {
    let Fitting { about, seed, cx, .. } = *fitting;
    let Some(labels) = &about.labels else {
        return Err(invalid_parameter!("learned needs labels or a target to learn from")
            .or(settings::LABELS.after("give them with"))
            .or(settings::MEASURE
                .to("learned:weights=FILE")
                .then("for weights that were learned before")));
    };
    let (groups, labelled, _) = Groups::of(labels, &about.ids);
    let targets =
        if labels.are_targets { about.complete_targets(&labels.column)? } else { Vec::new() };
    let relevance = match labels.are_targets {
        true => Relevance::of_targets(&targets),
        false => Relevance::of_classes(&groups.members),
    };
    let rows = Matrix::from_fn(labelled.len(), points.columns(), |i, k| points[(labelled[i], k)]);
    let blame = |error: sch_base::Error| match error.blamed() {
        (Some(row), _) => error.at_object(labelled[row]),
        _ => error,
    };
    let learned = relevance.seed(seed).fit(&[Part::Features(&rows)], cx).map_err(blame)?;
    fitting.notices.push(if learned.is_informative() {
        Notice::note(format!("the weights were fitted to {:?}, so these objects look better sorted by it than new ones would", labels.column))
    } else {
        equal_weights()
    });
    Ok(FeatureWeights { names: Vec::new(), shares: learned.shares()[0].clone() })
}

/// What the user should know if nothing could be learned.
pub(crate) fn equal_weights() -> Notice {
    Notice::note(
        "learned weights predicted held-out objects no better than chance, so all the weights are equal",
    )
}

/// The weights in the order of these features and under their names, as shares of 1.
pub(super) fn for_features(
    weights: FeatureWeights,
    about: &Description,
    width: usize,
) -> Result<FeatureWeights> {
    let FeatureWeights { names, mut shares } = weights;
    let features = about.features.clone().unwrap_or_default();
    let have_names = !names.is_empty() && !features.is_empty() && !are_row_numbers(&names);
    if shares.len() != width || !(names.is_empty() || names.len() == width) {
        let count = counted(shares.len(), "weight", "weights");
        return Err(
            invalid_data!("learned has {count} for its {width} features").or("give one for each")
        );
    }
    if have_names && names != features {
        let share_of = |(feature, position): (usize, Option<usize>)| match position {
            Some(position) => Ok(shares[position]),
            None => Err(invalid_data!("learned has no weight for it")
                .or("give it one")
                .at_feature(feature)),
        };
        shares = match_names(&names, &features)?
            .into_iter()
            .enumerate()
            .map(share_of)
            .collect::<Result<_>>()?;
    }
    if let Some(feature) = shares.iter().position(|share| !(0.0..f64::INFINITY).contains(share)) {
        let error =
            invalid_data!("its weight is {}, but must be a number from 0", Exact(shares[feature]));
        return Err(error.at_feature(feature));
    }
    let total: f64 = shares.iter().sum();
    if !total.is_normal() {
        return Err(
            invalid_data!("the weights of learned sum to {}", Exact(total)).or("give shares of 1")
        );
    }
    Ok(FeatureWeights {
        names: features,
        shares: shares.iter().map(|share| share / total).collect(),
    })
}
