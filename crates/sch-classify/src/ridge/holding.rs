//! Which objects ridge holds out together, and the batches in which it goes through them.

use std::borrow::Cow;
use std::ops::Range;

use sch_base::resources::parallel::blocks;

use crate::sampling::folds::Partition;
use crate::training::{Pools, Training};

/// The sets that are held out in turn.
#[derive(Clone, Copy)]
pub(super) struct Holding<'a> {
    /// None if each object is a unit.
    pub units: Option<&'a Partition>,
    pub folds: Option<Folds<'a>>,
}

#[derive(Clone, Copy)]
pub(super) struct Folds<'a> {
    pub partition: &'a Partition,
    /// Where their losses are summed.
    pub pools: &'a Pools,
}

impl<'a> Holding<'a> {
    /// Both the units and the folds.
    pub fn of(training: &'a Training) -> Self {
        let units = &training.holdout.units;
        Self {
            units: (units.sets().len() < training.weights.len()).then_some(units),
            folds: Some(Folds { partition: &training.holdout.folds, pools: &training.pools }),
        }
    }

    pub fn without_folds(self) -> Self {
        Self { folds: None, ..self }
    }

    /// The partition with the largest sets, unless only single objects are held out.
    pub fn coarsest(self) -> Option<&'a Partition> {
        self.folds.map(|folds| folds.partition).or(self.units)
    }

    /// Runs of whole sets, of about this size. The objects of a fold are listed unit by unit.
    pub fn batches(self, objects: usize, size: usize) -> Vec<Cow<'a, [usize]>> {
        match self.coarsest() {
            Some(partition) => partition.batches(size).into_iter().map(Cow::Borrowed).collect(),
            None => blocks(objects, size).map(Iterator::collect).collect(),
        }
    }
}

/// The runs of a batch that are in one set.
pub(super) fn rows_of_sets(batch: &[usize], partition: &Partition) -> Vec<Range<usize>> {
    let mut runs = Vec::new();
    let mut start = 0;
    while let Some(&first) = batch.get(start) {
        let end = start + partition.set(partition.set_of[first]).len();
        runs.push(start..end);
        start = end;
    }
    runs
}
