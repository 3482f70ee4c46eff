//! The stored form of a classifier.

use std::sync::OnceLock;

use sch_base::{Matrix, Result, invalid_data};
use sch_bernstein::Transform;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::neighbours;
use crate::accuracy::Accuracy;
use crate::calibration::{Calibration, Power};
use crate::classifier::Classifier;
use crate::decision::Assessed;
use crate::groups::several_sizes;
use crate::ridge::Linear;
use crate::rule::{Rule, Ties, Trial};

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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    whole: Option<WholeWire>,
}

/// What a classifier that keeps its landmarks alone knows of all the objects.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct WholeWire {
    objects: usize,
    groups: usize,
    leave_one_out: usize,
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

impl TrialWire {
    fn of(trial: &Trial) -> Self {
        Self {
            penalty: trial.penalty,
            error: trial.error,
            leave_one_out: trial.leave_one_out.correct,
            resubstitution: trial.resubstitution.correct,
        }
    }

    fn load(&self, total: usize) -> Trial {
        Trial {
            penalty: self.penalty,
            error: self.error,
            leave_one_out: Accuracy { correct: self.leave_one_out, total },
            resubstitution: Accuracy { correct: self.resubstitution, total },
        }
    }
}

impl Serialize for Classifier {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if !self.is_assessed() {
            return Err(serde::ser::Error::custom(super::UNASSESSED));
        }
        let Self { transform, groups, rule, ties, assessed, count, of_whole, .. } = self.clone();
        let whole = of_whole.map(|Accuracy { correct, total }| WholeWire {
            objects: total,
            groups: count,
            leave_one_out: correct,
        });
        let Assessed { calibration, resubstitution, leave_one_out, .. } = assessed;
        let rule = match rule {
            Rule::Centroid { shares, dispersions } => RuleWire::Centroid { shares, dispersions },
            Rule::Ridge { linear: Linear { loadings, offsets, landmarks }, trials, chosen } => {
                RuleWire::Ridge {
                    landmarks,
                    loadings,
                    offsets,
                    trials: trials.iter().map(TrialWire::of).collect(),
                    chosen,
                }
            }
            Rule::Neighbours(rule) => {
                let count = rule.k;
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
            whole,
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
    let are_shifts =
        |shifts: &Vec<f64>| shifts.len() == classes && shifts.iter().all(|shift| shift.is_finite());
    let is_in_range =
        |power: Power| is_positive(power.floor) && (0.0..=1.0).contains(&power.exponent);
    let has_usable_power = calibration.power.is_none_or(is_in_range);
    let has_usable_shifts = calibration.shifts.as_ref().is_none_or(are_shifts);
    is_positive(calibration.sharpness) && has_usable_power && has_usable_shifts
}

fn load(wire: Wire) -> Result<Classifier> {
    let (Wire::One(stored) | Wire::Two(stored)) = wire;
    let Stored {
        transform,
        groups,
        rule,
        ties,
        resubstitution,
        leave_one_out,
        sharpness,
        power,
        shifts,
        whole,
    } = stored;
    let n = groups.len();
    let count = match &whole {
        Some(whole) => whole.groups,
        None => several_sizes(&groups, n)?.len(),
    };
    let of_whole =
        whole.map(|whole| Accuracy { correct: whole.leave_one_out, total: whole.objects });
    let total = of_whole.map_or(n, |accuracy| accuracy.total);
    let rule = load_rule(rule, total, ties)?;
    let calibration = sharpness.map(|sharpness| Calibration { sharpness, power, shifts });

    let are_groups = |predictions: &[usize]| {
        predictions.len() == n && predictions.iter().all(|group| *group < count)
    };
    let predictions_fit =
        [&groups, &resubstitution, &leave_one_out].iter().all(|all| are_groups(all));
    let whole_fits = of_whole.is_none_or(|whole| {
        count > 1 && whole.correct <= total && matches!(rule, Rule::Ridge { .. })
    });
    let calibration_fits =
        calibration.as_ref().is_none_or(|calibration| is_usable(calibration, count));
    if !(rule_fits(&rule, n, total, count) && whole_fits && predictions_fit && calibration_fits) {
        return Err(invalid_data!(
            "the classifier's parts do not fit its {n} objects in {count} groups"
        ));
    }
    let assessed = Assessed { calibration, resubstitution, leave_one_out, validation: None };
    Ok(Classifier {
        transform,
        groups,
        count,
        rule,
        ties,
        assessed,
        by_points: OnceLock::new(),
        of_whole,
    })
}

fn load_rule(rule: RuleWire, objects: usize, ties: Ties) -> Result<Rule> {
    Ok(match rule {
        RuleWire::Centroid { shares, dispersions } => Rule::Centroid { shares, dispersions },
        RuleWire::Ridge { loadings, offsets, trials, chosen, landmarks } => Rule::Ridge {
            linear: Linear { loadings, offsets, landmarks },
            trials: trials.iter().map(|trial| trial.load(objects)).collect(),
            chosen,
        },
        RuleWire::Neighbours(count) => {
            Rule::Neighbours(neighbours::load(count, None, objects, ties)?)
        }
        RuleWire::WeightedNeighbours { count, weights } => {
            Rule::Neighbours(neighbours::load(count, Some(&weights), objects, ties)?)
        }
    })
}

/// Whether a rule is one for so many objects and groups, and was tried on a `total` of objects.
fn rule_fits(rule: &Rule, objects: usize, total: usize, groups: usize) -> bool {
    match rule {
        Rule::Centroid { shares, dispersions } => {
            shares.len() == objects && dispersions.len() == groups
        }
        Rule::Ridge { linear, trials, chosen } => {
            let is_possible = |trial: &Trial| {
                trial.leave_one_out.correct.max(trial.resubstitution.correct) <= total
            };
            let trials_fit = *chosen < trials.len() && trials.iter().all(is_possible);
            trials_fit && linear.fits(groups, objects)
        }
        // Loading it has checked it.
        Rule::Neighbours(_) => true,
    }
}
