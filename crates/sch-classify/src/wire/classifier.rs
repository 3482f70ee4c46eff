//! The stored form of a classifier.

use sch_base::{Matrix, Result, invalid_data};
use sch_bernstein::Transform;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::neighbours;
use crate::accuracy::Accuracy;
use crate::calibration::{Calibration, Power};
use crate::classifier::Classifier;
use crate::decision::Assessed;
use crate::fit::{Rule, Ties, Trial};
use crate::groups::several_sizes;
use crate::ridge::Linear;

#[derive(Serialize, Deserialize)]
enum Wire {
    /// It has no `ties`, `power` or `shifts`, and is no longer written.
    #[serde(rename = "v1")]
    One(Stored),
    #[serde(rename = "v2")]
    Two(Stored),
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    transform: Transform,
    groups: Vec<usize>,
    rule: RuleWire,
    #[serde(default)]
    ties: Ties,
    resubstitution: Vec<usize>,
    leave_one_out: Vec<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    sharpness: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    power: Option<Power>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    shifts: Option<Vec<f64>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "snake_case")]
enum RuleWire {
    Centroid {
        shares: Vec<f64>,
        dispersions: Vec<f64>,
    },
    Ridge {
        loadings: Matrix,
        offsets: Vec<f64>,
        trials: Vec<TrialWire>,
        chosen: usize,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        landmarks: Option<Vec<usize>>,
    },
    Neighbours(usize),
    WeightedNeighbours {
        count: usize,
        weights: Vec<f64>,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct TrialWire {
    penalty: f64,
    error: f64,
    leave_one_out: usize,
    resubstitution: usize,
}

impl Serialize for Classifier {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { transform, groups, rule, ties, assessed, .. } = self.clone();
        let Assessed { calibration, resubstitution, leave_one_out, .. } = assessed;
        let trial = |Trial { penalty, error, leave_one_out, resubstitution }| TrialWire {
            penalty,
            error,
            leave_one_out: leave_one_out.correct,
            resubstitution: resubstitution.correct,
        };
        let rule = match rule {
            Rule::Centroid { shares, dispersions } => RuleWire::Centroid { shares, dispersions },
            Rule::Ridge { linear: Linear { loadings, offsets, landmarks }, trials, chosen } => {
                RuleWire::Ridge {
                    landmarks,
                    loadings,
                    offsets,
                    trials: trials.into_iter().map(trial).collect(),
                    chosen,
                }
            }
            Rule::Neighbours(rule) => {
                let count = rule.seats;
                match neighbours::stored_weights(rule) {
                    Some(weights) => RuleWire::WeightedNeighbours { count, weights },
                    None => RuleWire::Neighbours(count),
                }
            }
        };
        let stored = Stored {
            transform,
            groups,
            rule,
            ties,
            resubstitution,
            leave_one_out,
            sharpness: calibration.as_ref().map(|calibration| calibration.sharpness),
            power: calibration.as_ref().and_then(|calibration| calibration.power),
            shifts: calibration.and_then(|calibration| calibration.shifts),
        };
        Wire::Two(stored).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Classifier {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        load(Wire::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}

fn is_usable(calibration: &Calibration, classes: usize) -> bool {
    let is_positive = |value: f64| value > 0.0 && value.is_finite();
    let fits = |shifts: &Vec<f64>| shifts.len() == classes && shifts.iter().all(|x| x.is_finite());
    let is_in_range =
        |power: Power| is_positive(power.floor) && (0.0..=1.0).contains(&power.exponent);
    is_positive(calibration.sharpness)
        && calibration.power.is_none_or(is_in_range)
        && calibration.shifts.as_ref().is_none_or(fits)
}

fn load((Wire::One(stored) | Wire::Two(stored)): Wire) -> Result<Classifier> {
    let Stored { transform, groups, rule, ties, resubstitution, leave_one_out, .. } = stored;
    let Stored { sharpness, power, shifts, .. } = stored;
    let calibration = sharpness.map(|sharpness| Calibration { sharpness, power, shifts });
    let n = groups.len();
    let count = several_sizes(&groups, n)?.len();
    let (fits, rule) = match rule {
        RuleWire::Centroid { shares, dispersions } => (
            shares.len() == n && dispersions.len() == count,
            Rule::Centroid { shares, dispersions },
        ),
        RuleWire::Ridge { loadings, offsets, trials, chosen, landmarks } => {
            let linear = Linear { loadings, offsets, landmarks };
            let fits = linear.fits(count, n)
                && chosen < trials.len()
                && trials.iter().all(|trial| trial.leave_one_out.max(trial.resubstitution) <= n);
            let trial = |TrialWire { penalty, error, leave_one_out, resubstitution }| Trial {
                penalty,
                error,
                leave_one_out: Accuracy { correct: leave_one_out, total: n },
                resubstitution: Accuracy { correct: resubstitution, total: n },
            };
            (fits, Rule::Ridge { linear, trials: trials.into_iter().map(trial).collect(), chosen })
        }
        RuleWire::Neighbours(count) => {
            (true, Rule::Neighbours(neighbours::load(count, None, n, ties)?))
        }
        RuleWire::WeightedNeighbours { count, weights } => {
            (true, Rule::Neighbours(neighbours::load(count, Some(&weights), n, ties)?))
        }
    };
    let are_groups = |predictions: &[usize]| {
        predictions.len() == n && predictions.iter().all(|group| *group < count)
    };
    if !(fits
        && calibration.as_ref().is_none_or(|calibration| is_usable(calibration, count))
        && are_groups(&resubstitution)
        && are_groups(&leave_one_out))
    {
        return Err(invalid_data!(
            "the classifier's parts do not fit its {n} objects in {count} groups"
        ));
    }
    let assessed = Assessed { calibration, resubstitution, leave_one_out, validation: None };
    Ok(Classifier { transform, groups, count, rule, ties, assessed })
}
