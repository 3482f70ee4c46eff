//! What a fit knows of the objects besides their distances, and what it gives.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::sync::OnceLock;

use sch_base::Result;
use sch_classify::{Classifier, Method, Regressor, Sampling, Validation, Variable};

use crate::dataset::evenly;
use crate::dataset::select;

/// What each object is to be predicted as.
#[derive(Clone, Copy)]
pub enum Targets<'a> {
    /// The number of each object's class.
    Classes(&'a [usize]),
    /// Each object's value.
    Numbers(&'a [f64]),
}

impl Targets<'_> {
    /// The groups, or else whether each value is above the median.
    pub(crate) fn as_groups(&self) -> Vec<usize> {
        match *self {
            Self::Classes(groups) => groups.to_vec(),
            Self::Numbers(values) => {
                let mut sorted = values.to_vec();
                let median =
                    *sorted.select_nth_unstable_by((values.len() - 1) / 2, f64::total_cmp).1;
                values.iter().map(|value| usize::from(*value > median)).collect()
            }
        }
    }

    pub(crate) fn as_variable(&self) -> Variable {
        match *self {
            Self::Classes(groups) => Variable::Factor(groups.to_vec()),
            Self::Numbers(values) => Variable::Covariate(values.to_vec()),
        }
    }

    /// The number of columns that ridge fits.
    pub(crate) fn columns(&self) -> usize {
        match self {
            Self::Classes(groups) => groups.iter().max().map_or(0, |last| last + 1),
            Self::Numbers(_) => 1,
        }
    }

    /// With a class for each object, leave-one-out says nothing.
    pub(crate) fn can_be_scored(&self) -> bool {
        !matches!(self, Self::Classes(groups) if self.columns() == groups.len())
    }

    /// Orders two objects by their targets.
    pub(crate) fn compare(&self, first: usize, second: usize) -> Ordering {
        match self {
            Self::Classes(groups) => groups[first].cmp(&groups[second]),
            Self::Numbers(values) => values[first].total_cmp(&values[second]),
        }
    }
}

/// The objects, sorted by what they hold. Samples go by it, so the order of the rows decides nothing.
pub(crate) struct Order<'a> {
    pub sorted: OnceLock<Vec<usize>>,
    /// What sorts them, if that has been put off.
    pub sort: &'a (dyn Fn() -> Result<Vec<usize>> + Sync),
}

impl Order<'_> {
    pub fn get(&self) -> Result<&[usize]> {
        if let Some(sorted) = self.sorted.get() {
            return Ok(sorted);
        }
        let sorted = (self.sort)()?;
        Ok(self.sorted.get_or_init(|| sorted))
    }
}

/// All that a fit knows of the objects, besides their distances.
#[derive(Clone, Copy)]
pub(crate) struct Supervision<'a> {
    pub targets: Targets<'a>,
    pub weights: Option<&'a [f64]>,
    pub sampling: &'a Sampling,
    pub order: &'a Order<'a>,
    pub seed: u64,
    pub is_calibrated: bool,
    /// Whether the scores on the fitted objects are wanted now, even if the predictions do not depend on them.
    pub is_assessed: bool,
}

impl Supervision<'_> {
    pub fn weight(&self, object: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[object])
    }

    /// Whether anything can be scored if these units are held out: some class, or the values, must span two.
    pub fn can_hold_out(&self, units: &[usize]) -> bool {
        let mut first_units = vec![None; self.targets.columns()];
        (0..units.len()).filter(|&object| self.weight(object) > 0.0).any(|object| {
            let column = match self.targets {
                Targets::Classes(groups) => groups[object],
                Targets::Numbers(_) => 0,
            };
            *first_units[column].get_or_insert(units[object]) != units[object]
        })
    }

    /// At most so many objects, evenly spaced in their sorted order.
    pub fn sample(&self, most: usize) -> Result<Vec<usize>> {
        let order = self.order.get()?;
        Ok(select(order, &evenly(order.len(), most)))
    }

    /// The method, for a fit to all the objects.
    pub fn for_all(&self, method: Method) -> Result<Method> {
        let mut method = method.sampling(self.sampling.clone()).seed(self.seed);
        if let Some(weights) = self.weights {
            method = method.sample_weights(weights.to_vec());
        }
        if self.is_calibrated {
            method = method.calibrated();
        }
        Ok(if method.draws() { method.draw_order(self.order.get()?.to_vec()) } else { method })
    }

    /// The method, without calibration, for a fit to some of the objects.
    pub fn for_subset(&self, mut method: Method, chosen: &[usize]) -> Method {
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

/// The weights, rescaled so that each class has the same total and their sum stays as it is.
pub(super) fn balanced(groups: &[usize], weights: Option<Vec<f64>>) -> Vec<f64> {
    let mut weights = weights.unwrap_or_else(|| vec![1.0; groups.len()]);
    // Fitting will refuse such a weight, and should find it as it was given.
    if weights.iter().any(|weight| !(0.0..f64::INFINITY).contains(weight)) {
        return weights;
    }
    let mut totals = vec![0.0; Targets::Classes(groups).columns()];
    for (&group, weight) in groups.iter().zip(&weights) {
        totals[group] += weight;
    }
    let classes = totals.iter().filter(|total| **total > 0.0).count();
    let of_a_class = totals.iter().sum::<f64>() / classes as f64;
    for (&group, weight) in groups.iter().zip(&mut weights).filter(|(_, weight)| **weight > 0.0) {
        *weight *= of_a_class / totals[group];
    }
    weights
}

/// The groups that some objects have, and the position of each object's group among those.
pub(super) fn renumbered(groups: &[usize], chosen: &[usize]) -> (Vec<usize>, Vec<usize>) {
    let present = Vec::from_iter(BTreeSet::from_iter(select(groups, chosen)));
    let position = |&object: &usize| present.partition_point(|group| *group < groups[object]);
    let positions = chosen.iter().map(position).collect();
    (present, positions)
}

/// What training on either kind of [`Targets`] gives.
pub enum Fitted {
    Classifier(Classifier),
    Regressor(Regressor),
}

impl Fitted {
    pub(crate) fn validation(&self) -> Option<&Validation> {
        match self {
            Self::Classifier(classifier) => classifier.validation(),
            Self::Regressor(regressor) => regressor.validation(),
        }
    }

    pub(crate) fn is_assessed(&self) -> bool {
        match self {
            Self::Classifier(classifier) => classifier.is_assessed(),
            Self::Regressor(regressor) => regressor.is_assessed(),
        }
    }

    /// Ridge's penalty.
    pub(crate) fn penalty(&self) -> Option<f64> {
        match self {
            Self::Classifier(classifier) => Some(classifier.chosen_trial()?.penalty()),
            Self::Regressor(regressor) => Some(regressor.chosen_trial()?.penalty()),
        }
    }
}
