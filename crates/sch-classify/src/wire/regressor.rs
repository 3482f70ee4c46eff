//! The stored form of a regressor.

use std::sync::OnceLock;

use sch_base::{Matrix, Result, invalid_data};
use sch_bernstein::Transform;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::neighbours;
use crate::regressor::{RegressionTrial, Regressor, Rule, check_targets};
use crate::residuals::Residuals;
use crate::ridge::Linear;
use crate::rule::Ties;

#[derive(Serialize, Deserialize)]
enum Wire {
    /// It has no `ties`, and is no longer written.
    #[serde(rename = "v1")]
    One(Stored),
    #[serde(rename = "v2")]
    Two(Stored),
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    transform: Transform,
    targets: Vec<f64>,
    rule: RuleWire,
    #[serde(default)]
    ties: Ties,
    resubstitution: Vec<f64>,
    leave_one_out: Vec<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    whole: Option<Residuals>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "snake_case")]
enum RuleWire {
    Ridge {
        loadings: Matrix,
        offsets: Vec<f64>,
        landmarks: Option<Vec<usize>>,
        /// Each penalty, with its errors by leave-one-out and by resubstitution.
        trials: Vec<[f64; 3]>,
        chosen: usize,
    },
    Neighbours {
        count: usize,
        weights: Option<Vec<f64>>,
    },
}

impl Serialize for Regressor {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if !self.is_assessed() {
            return Err(serde::ser::Error::custom(super::UNASSESSED));
        }
        let Self {
            transform,
            targets,
            rule,
            ties,
            resubstitution,
            leave_one_out,
            of_whole: whole,
            ..
        } = self.clone();
        let rule = match rule {
            Rule::Ridge { linear: Linear { loadings, offsets, landmarks }, trials, chosen } => {
                let trials = trials
                    .iter()
                    .map(|trial| [trial.penalty, trial.leave_one_out, trial.resubstitution])
                    .collect();
                RuleWire::Ridge { loadings, offsets, landmarks, trials, chosen }
            }
            Rule::Neighbours(rule) => {
                RuleWire::Neighbours { count: rule.k, weights: neighbours::stored_weights(rule) }
            }
        };
        Wire::Two(Stored { transform, targets, rule, ties, resubstitution, leave_one_out, whole })
            .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Regressor {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        load(Wire::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}

fn load(wire: Wire) -> Result<Regressor> {
    let (Wire::One(stored) | Wire::Two(stored)) = wire;
    let Stored { transform, targets, rule, ties, resubstitution, leave_one_out, whole } = stored;
    let n = targets.len();
    // The landmarks may happen to share one target.
    if whole.is_none() {
        check_targets(&targets, n)?;
    }
    let rule = match rule {
        RuleWire::Ridge { loadings, offsets, landmarks, trials, chosen } => {
            let trial = |[penalty, leave_one_out, resubstitution]: [f64; 3]| RegressionTrial {
                penalty,
                leave_one_out,
                resubstitution,
            };
            let trials = trials.into_iter().map(trial).collect();
            Rule::Ridge { linear: Linear { loadings, offsets, landmarks }, trials, chosen }
        }
        RuleWire::Neighbours { count, weights } => {
            Rule::Neighbours(neighbours::load(count, weights.as_deref(), n, ties)?)
        }
    };
    let rule_fits = match &rule {
        Rule::Ridge { linear, trials, chosen } => linear.fits(1, n) && *chosen < trials.len(),
        // Loading it has checked it.
        Rule::Neighbours(_) => true,
    };
    let predictions_fit = resubstitution.len() == n && leave_one_out.len() == n;
    if !(rule_fits && predictions_fit) {
        return Err(invalid_data!("the regressor's parts do not fit its {n} objects"));
    }
    Ok(Regressor {
        transform,
        targets,
        rule,
        resubstitution,
        leave_one_out,
        ties,
        validation: None,
        by_points: OnceLock::new(),
        of_whole: whole,
    })
}
