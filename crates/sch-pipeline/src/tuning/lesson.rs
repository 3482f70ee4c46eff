//! What is to be learned from the distances, and what comes of it.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use sch_classify::{Classifier, Method, Regressor, Sampling, Validation, Variable};

use crate::dataset::select;
use crate::measures::evenly;

/// What each object is to be predicted as.
#[derive(Clone, Copy)]
pub(crate) enum Goal<'a> {
    Groups(&'a [usize]),
    Values(&'a [f64]),
}

impl Goal<'_> {
    /// The groups, or else whether each value is above the median.
    pub fn as_groups(&self) -> Vec<usize> {
        match *self {
            Self::Groups(groups) => groups.to_vec(),
            Self::Values(values) => {
                let mut sorted = values.to_vec();
                let median =
                    *sorted.select_nth_unstable_by((values.len() - 1) / 2, f64::total_cmp).1;
                values.iter().map(|value| usize::from(*value > median)).collect()
            }
        }
    }

    pub fn as_variable(&self) -> Variable {
        match *self {
            Self::Groups(groups) => Variable::Factor(groups.to_vec()),
            Self::Values(values) => Variable::Covariate(values.to_vec()),
        }
    }

    /// The number of columns that ridge fits.
    pub fn columns(&self) -> usize {
        match self {
            Self::Groups(groups) => groups.iter().max().map_or(0, |last| last + 1),
            Self::Values(_) => 1,
        }
    }

    /// With a class for each object, leave-one-out says nothing.
    pub fn can_be_scored(&self) -> bool {
        !matches!(self, Self::Groups(groups) if self.columns() == groups.len())
    }

    pub fn compare(&self, one: usize, other: usize) -> Ordering {
        match self {
            Self::Groups(groups) => groups[one].cmp(&groups[other]),
            Self::Values(values) => values[one].total_cmp(&values[other]),
        }
    }
}

/// All that a fit knows of the objects, besides their distances.
#[derive(Clone, Copy)]
pub(crate) struct Lesson<'a> {
    pub goal: Goal<'a>,
    pub weights: Option<&'a [f64]>,
    pub sampling: &'a Sampling,
    /// The objects, sorted by what they hold. Samples go by it, so the order of the rows decides nothing.
    pub order: &'a [usize],
    pub seed: u64,
    pub is_calibrated: bool,
}

impl Lesson<'_> {
    pub fn weight(&self, object: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[object])
    }

    /// Whether anything can be scored if these units are held out: some class, or the values, must span two.
    pub fn can_hold_out(&self, units: &[usize]) -> bool {
        let mut first_units = vec![None; self.goal.columns()];
        (0..units.len()).filter(|&object| self.weight(object) > 0.0).any(|object| {
            let column = match self.goal {
                Goal::Groups(groups) => groups[object],
                Goal::Values(_) => 0,
            };
            *first_units[column].get_or_insert(units[object]) != units[object]
        })
    }

    /// At most so many objects, evenly spaced in their sorted order.
    pub fn sample(&self, most: usize) -> Vec<usize> {
        select(self.order, &evenly(self.order.len(), most))
    }

    /// The method, for a fit to all the objects.
    pub fn on_all(&self, method: Method) -> Method {
        let mut method =
            method.sampling(self.sampling.clone()).draw_order(self.order.to_vec()).seed(self.seed);
        if let Some(weights) = self.weights {
            method = method.sample_weights(weights.to_vec());
        }
        if self.is_calibrated { method.calibrated() } else { method }
    }

    /// The method, without calibration, for a fit to some of the objects.
    pub fn on_some(&self, mut method: Method, chosen: &[usize]) -> Method {
        if let Some(weights) = self.weights {
            method = method.sample_weights(select(weights, chosen));
        }
        match self.sampling.units().map(|units| select(units, chosen)) {
            Some(units) if units.iter().any(|unit| *unit != units[0]) => {
                method.sampling(Sampling::new().with_units(&units))
            }
            _ => method,
        }
    }
}

/// The groups that some objects have, and the position of each object's group among those.
pub(super) fn renumbered(groups: &[usize], chosen: &[usize]) -> (Vec<usize>, Vec<usize>) {
    let present = Vec::from_iter(BTreeSet::from_iter(select(groups, chosen)));
    let position = |&object: &usize| present.partition_point(|group| *group < groups[object]);
    let positions = chosen.iter().map(position).collect();
    (present, positions)
}

pub(crate) enum Fitted {
    Classifier(Classifier),
    Regressor(Regressor),
}

impl Fitted {
    pub fn validation(&self) -> Option<&Validation> {
        match self {
            Self::Classifier(classifier) => classifier.validation(),
            Self::Regressor(regressor) => regressor.validation(),
        }
    }

    /// Ridge's penalty.
    pub fn penalty(&self) -> Option<f64> {
        match self {
            Self::Classifier(classifier) => Some(classifier.chosen_trial()?.penalty()),
            Self::Regressor(regressor) => Some(regressor.chosen_trial()?.penalty()),
        }
    }
}
