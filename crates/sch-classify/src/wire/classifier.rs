//! The stored form of a classifier.

use sch_base::{Matrix, Result, invalid_data};
use sch_bernstein::Transform;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::accuracy::Accuracy;
use crate::classifier::Classifier;
use crate::fit::{Fit, Rule, Trial};
use crate::groups::several_sizes;
use crate::neighbours::Panel;
use crate::ridge::Linear;
use crate::weighing::Weighing;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
enum Wire {
    #[serde(rename = "v1")]
    One {
        transform: Transform,
        groups: Vec<usize>,
        rule: RuleWire,
        resubstitution: Vec<usize>,
        leave_one_out: Vec<usize>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        sharpness: Option<f64>,
    },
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

impl Classifier {
    /// Whether its stored form has only what release 0.1 can read.
    #[doc(hidden)]
    pub fn is_of_first_release(&self) -> bool {
        let has_weights = matches!(&self.fit.rule, Rule::Neighbours(panel) if panel.weighing.clone().unless_plain().is_some());
        !has_weights && self.sharpness.is_none() && self.landmarks().is_none()
    }
}

impl Serialize for Classifier {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self {
            transform,
            groups,
            fit: Fit { rule, resubstitution, leave_one_out },
            sharpness,
            ..
        } = self.clone();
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
            Rule::Neighbours(Panel { seats: count, weighing, .. }) => match weighing.unless_plain()
            {
                Some(weights) => RuleWire::WeightedNeighbours { count, weights },
                None => RuleWire::Neighbours(count),
            },
        };
        Wire::One { transform, groups, rule, resubstitution, leave_one_out, sharpness }
            .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Classifier {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        load(Wire::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}

fn load(
    Wire::One { transform, groups, rule, resubstitution, leave_one_out, sharpness }: Wire,
) -> Result<Classifier> {
    let (n, count) = (groups.len(), several_sizes(&groups, groups.len())?.len());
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
            (true, Rule::Neighbours(Panel::new(count, Weighing::new(None, n)?)?))
        }
        RuleWire::WeightedNeighbours { count, weights } => {
            (true, Rule::Neighbours(Panel::new(count, Weighing::new(Some(&weights), n)?)?))
        }
    };
    let are_groups = |predictions: &[usize]| {
        predictions.len() == n && predictions.iter().all(|group| *group < count)
    };
    if !(fits
        && sharpness.is_none_or(|own| own > 0.0 && own.is_finite())
        && are_groups(&resubstitution)
        && are_groups(&leave_one_out))
    {
        return Err(invalid_data!(
            "the classifier's parts do not fit its {n} objects in {count} groups"
        ));
    }
    Ok(Classifier {
        transform,
        groups,
        count,
        fit: Fit { rule, resubstitution, leave_one_out },
        sharpness,
    })
}
