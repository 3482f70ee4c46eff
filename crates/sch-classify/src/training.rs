//! How much each object counts in a fit, and with which others it is held out.

use sch_base::random::Random;
use sch_base::text::Exact;
use sch_base::{Matrix, Result, invalid_data, invalid_parameter};

use crate::sampling::folds::{Holdout, Partition};

/// Within these bounds, sums and products of weights neither overflow nor underflow.
const LARGEST_WEIGHT: f64 = 1e100;
const NEGLIGIBLE_WEIGHT: f64 = 1e-100;
/// More units than this are pooled at random, and the bootstrap draws the pools in their place.
const MOST_POOLS: usize = 256;
/// A loss counts as no more than this, which keeps all sums finite and takes the place of NaN.
const LARGEST_LOSS: f64 = 1e100;

/// What every method needs to know of the objects, besides their distances and their targets.
pub(crate) struct Training {
    pub weights: Vec<f64>,
    /// The order in which the objects go into a random draw.
    pub order: Vec<usize>,
    pub holdout: Holdout,
    pub pools: Pools,
    pub seed: u64,
}

/// The sets of whole units that the bootstrap draws.
pub(crate) struct Pools {
    count: usize,
    places: Vec<Place>,
}

/// An object's pool, and its share of the weight.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pool: usize,
    share: f64,
}

impl Place {
    /// Adds the object's weighted losses to the row of its pool, from the column `first` on. The rows of `sums` have
    /// this `width`.
    #[inline(always)]
    pub fn add<const W: usize>(
        &self,
        losses: &[f64; W],
        first: usize,
        sums: &mut [f64],
        width: usize,
    ) {
        if self.share > 0.0 {
            for (sum, &loss) in sums[self.pool * width + first..][..W].iter_mut().zip(losses) {
                *sum += self.share * if loss < LARGEST_LOSS { loss } else { LARGEST_LOSS };
            }
        }
    }
}

impl Pools {
    pub fn new(units: &Partition, weights: &[f64]) -> Self {
        let total: f64 = weights.iter().sum();
        let mut places =
            Vec::from_iter(weights.iter().map(|weight| Place { pool: 0, share: weight / total }));
        let mut weighted = 0;
        for unit in units.sets() {
            for &object in unit {
                places[object].pool = weighted % MOST_POOLS;
            }
            weighted += usize::from(unit.iter().any(|&object| places[object].share > 0.0));
        }
        Self { count: weighted.min(MOST_POOLS), places }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn places(&self, objects: &[usize]) -> Vec<Place> {
        objects.iter().map(|&object| self.places[object]).collect()
    }

    /// A column with the weighted loss of each pool.
    pub fn sums(&self, loss: impl Fn(usize) -> f64) -> Matrix {
        let mut sums = Matrix::from_fn(self.count, 1, |_, _| 0.0);
        for object in 0..self.places.len() {
            self.places[object].add(&[loss(object)], 0, sums.as_mut_slice(), 1);
        }
        sums
    }
}

/// The objects that a fitted object's own prediction comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FitTo {
    /// Resubstitution.
    All,
    /// Leave-one-out, where the one is a unit.
    OtherUnits,
    /// Cross-validation in stratified folds.
    OtherFolds,
}

/// Something for each [`FitTo`].
#[derive(Clone, Debug)]
pub(crate) struct PerFit<T> {
    pub all: T,
    pub other_units: T,
    pub other_folds: T,
}

impl<T> PerFit<T> {
    pub fn from_fn(mut make: impl FnMut(FitTo) -> T) -> Self {
        Self {
            all: make(FitTo::All),
            other_units: make(FitTo::OtherUnits),
            other_folds: make(FitTo::OtherFolds),
        }
    }

    pub fn get(&self, fit: FitTo) -> &T {
        match fit {
            FitTo::All => &self.all,
            FitTo::OtherUnits => &self.other_units,
            FitTo::OtherFolds => &self.other_folds,
        }
    }
}

impl Training {
    /// Whether the fit from which `object` is predicted includes the object `candidate`.
    #[inline]
    pub fn is_fitted_to(&self, fit: FitTo, object: usize, candidate: usize) -> bool {
        match fit {
            FitTo::All => true,
            FitTo::OtherUnits => !self.holdout.units.are_together(object, candidate),
            FitTo::OtherFolds => !self.holdout.folds.are_together(object, candidate),
        }
    }

    /// The weights, rescaled to sum to 1.
    pub fn shares(&self) -> Vec<f64> {
        let total: f64 = self.weights.iter().sum();
        self.weights.iter().map(|weight| weight / total).collect()
    }

    /// The share of the weight that each of so many classes has.
    pub fn class_shares(&self, classes: &[usize], count: usize) -> Vec<f64> {
        let mut totals = vec![0.0; count];
        for (&class, share) in classes.iter().zip(self.shares()) {
            totals[class] += share;
        }
        totals
    }

    /// Kish's effective number of independent observations: the number of units, if they weigh alike.
    pub fn effective_size(&self) -> f64 {
        let shares = self.shares();
        let share_of = |unit: &[usize]| unit.iter().map(|&i| shares[i]).sum::<f64>();
        self.holdout.units.sets().map(|unit| share_of(unit).powi(2)).sum::<f64>().recip()
    }
}

/// At most so many of the objects that have a weight, at random, in increasing order. They go into the draw in the
/// given `order`.
pub(crate) fn draw(count: usize, weights: &[f64], order: &[usize], seed: u64) -> Vec<usize> {
    let weighted: Vec<usize> = order.iter().copied().filter(|&i| weights[i] > 0.0).collect();
    let positions = Random::new(seed).sample(weighted.len(), count);
    let mut drawn: Vec<usize> = positions.into_iter().map(|k| weighted[k]).collect();
    drawn.sort_unstable();
    drawn
}

/// The weight of each object, which is 1 unless they are given.
pub(crate) fn checked_weights(weights: Option<&[f64]>, objects: usize) -> Result<Vec<f64>> {
    let Some(weights) = weights else { return Ok(vec![1.0; objects]) };
    if weights.len() != objects {
        return Err(invalid_data!("there are {} weights for {objects} objects", weights.len()));
    }
    if let Some(i) = weights.iter().position(|weight| !(0.0..=LARGEST_WEIGHT).contains(weight)) {
        let weight = Exact(weights[i]);
        let error = invalid_data!("its weight is {weight}, but must be from 0 to 1e100");
        return Err(error.at_object(i));
    }
    if weights.iter().all(|weight| *weight < NEGLIGIBLE_WEIGHT) {
        let error = invalid_data!("all the weights are zero");
        return Err(error.or("give some objects a positive weight"));
    }
    Ok(weights.to_vec())
}

/// A draw order, if it lists each of so many objects once.
pub(crate) fn checked_order(order: &[usize], objects: usize) -> Result<&[usize]> {
    let mut is_listed = vec![false; objects];
    let is_new =
        |&object: &usize| object < objects && !std::mem::replace(&mut is_listed[object], true);
    if order.len() != objects || !order.iter().all(is_new) {
        return Err(invalid_parameter!("the draw order must list each of {objects} objects once"));
    }
    Ok(order)
}
