//! Holding objects out: one unit at a time for leave-one-out, and in stratified folds of whole units.
//!
//! Leaving out one object tilts the rest against its class, so on noise leave-one-out scores below chance.
//! A stratified fold takes its part of each class, and leaves their shares as they were.

use std::collections::BTreeMap;

use sch_base::random::Random;
use sch_base::{Result, invalid_data};

use super::Sampling;
use crate::cells::members;

/// The number of folds, unless the classes are too small for it or the objects are many.
const USUAL_FOLDS: usize = 10;
/// Many objects get folds of about this size, as ridge's work on a fold grows with its square.
const FOLD_SIZE: usize = 10;

/// What each fold should hold its part of.
#[derive(Clone, Copy)]
pub(crate) enum Balance<'a> {
    Classes(&'a [usize]),
    Targets(&'a [f64]),
}

/// Sets of objects, of which each is held out in turn.
#[derive(Clone, Debug)]
pub(crate) struct Partition {
    /// The objects, set by set.
    members: Vec<usize>,
    /// Where each set starts among those, and where the last one ends.
    bounds: Vec<usize>,
    pub set_of: Vec<usize>,
}

impl Partition {
    fn new<S: IntoIterator<Item = usize>>(sets: impl Iterator<Item = S>, objects: usize) -> Self {
        let mut members = Vec::with_capacity(objects);
        let mut bounds = vec![0];
        let mut set_of = vec![0; objects];
        for (number, set) in sets.enumerate() {
            for object in set {
                members.push(object);
                set_of[object] = number;
            }
            bounds.push(members.len());
        }
        Self { members, bounds, set_of }
    }

    pub fn set(&self, number: usize) -> &[usize] {
        &self.members[self.bounds[number]..self.bounds[number + 1]]
    }

    pub fn sets(&self) -> impl ExactSizeIterator<Item = &[usize]> + Send {
        self.bounds.windows(2).map(|bounds| &self.members[bounds[0]..bounds[1]])
    }

    /// Runs of whole sets. Each but the last has at least so many objects.
    pub fn batches(&self, objects: usize) -> Vec<&[usize]> {
        let mut batches = Vec::new();
        let mut start = 0;
        for &end in &self.bounds[1..] {
            if end - start >= objects || end == self.members.len() {
                batches.push(&self.members[start..end]);
                start = end;
            }
        }
        batches
    }

    pub fn are_together(&self, i: usize, j: usize) -> bool {
        self.set_of[i] == self.set_of[j]
    }

    /// For each of so many classes, whether it has weight in more than one set.
    pub fn spanned_by(&self, classes: &[usize], count: usize, weights: &[f64]) -> Vec<bool> {
        let mut first_sets = vec![None; count];
        let mut spans = vec![false; count];
        for (object, &class) in classes.iter().enumerate().filter(|(i, _)| weights[*i] > 0.0) {
            let set = self.set_of[object];
            let first_set = *first_sets[class].get_or_insert(set);
            spans[class] |= set != first_set;
        }
        spans
    }

    /// The size of the largest set.
    pub fn largest(&self) -> usize {
        self.sets().map(<[usize]>::len).max().unwrap_or(0)
    }
}

/// The two ways in which objects are held out.
#[derive(Clone, Debug)]
pub(crate) struct Holdout {
    /// The units, which are often single objects, in random order.
    pub units: Partition,
    /// Each fold lists its objects unit by unit.
    pub folds: Partition,
    /// Whether a held-out object can be predicted at all. It cannot if no class has a second unit.
    pub can_score: bool,
}

impl Sampling {
    /// Draws the folds. Strata play no part. The objects go into the draw in the given `order`, and must have
    /// passed [`Sampling::require_two_units`].
    pub(crate) fn holdout(
        &self,
        balance: Balance<'_>,
        weights: &[f64],
        order: &[usize],
        seed: u64,
    ) -> Holdout {
        let objects = order.len();
        let mut random = Random::new(seed);
        let units = self.shuffled_units(order, &mut random);
        let unit_weights: Vec<f64> =
            units.sets().map(|unit| unit.iter().map(|&i| weights[i]).sum()).collect();
        let (weighted, weightless): (Vec<usize>, Vec<usize>) =
            (0..unit_weights.len()).partition(|&unit| unit_weights[unit] > 0.0);

        let maker = FoldMaker { units: &units, unit_weights: &unit_weights, weights };
        let mut folds = match balance {
            Balance::Classes(classes) => maker.by_class(&weighted, classes),
            Balance::Targets(targets) => maker.by_target(&weighted, targets, &mut random),
        };
        folds.retain(|fold| !fold.is_empty());
        if folds.len() < 2 {
            folds = weighted.iter().map(|&unit| vec![unit]).collect();
        }
        // Units without weight change no fit, but are predicted too.
        let count = folds.len();
        for (position, &unit) in weightless.iter().enumerate() {
            folds[position % count].push(unit);
        }
        let objects_of = |fold: Vec<usize>| fold.into_iter().flat_map(|u| units.set(u)).copied();
        let folds = Partition::new(folds.into_iter().map(objects_of), objects);
        let can_score = match balance {
            Balance::Classes(classes) => {
                let count = classes.iter().max().map_or(0, |last| last + 1);
                units.spanned_by(classes, count, weights).contains(&true)
            }
            Balance::Targets(_) => true,
        };
        Holdout { units, folds, can_score }
    }

    /// The units in their own order, if any are given.
    pub(crate) fn partition(&self) -> Option<Partition> {
        self.units().map(|units| Partition::new(members(units).into_iter(), units.len()))
    }

    /// Checks that the units go with these weights, and that one can be held out.
    pub(crate) fn require_two_units(&self, weights: &[f64]) -> Result<()> {
        let objects = weights.len();
        if let Some(given) = self.units().map(<[usize]>::len).filter(|given| *given != objects) {
            return Err(invalid_data!("the units are given for {given} of {objects} objects"));
        }
        let unit_of = |object: usize| self.units().map_or(object, |units| units[object]);
        let mut weighted = (0..objects).filter(|&i| weights[i] > 0.0).map(unit_of);
        let first = weighted.next();
        if weighted.any(|unit| Some(unit) != first) {
            return Ok(());
        }
        Err(match self.units() {
            Some(_) => invalid_data!("there is only one unit, so none can be held out")
                .or("give objects of two or more units"),
            None => invalid_data!("only one object has any weight, but at least two are needed"),
        })
    }

    /// The units go into the shuffle by the `order`, and the objects of each keep to it.
    fn shuffled_units(&self, order: &[usize], random: &mut Random) -> Partition {
        let Some(units) = self.units() else {
            let mut objects = order.to_vec();
            shuffle(&mut objects, random);
            return Partition::new(objects.into_iter().map(|object| [object]), order.len());
        };
        let mut positions = vec![None; units.len()];
        let mut members: Vec<Vec<usize>> = Vec::new();
        for &object in order {
            let position = *positions[units[object]].get_or_insert(members.len());
            if position == members.len() {
                members.push(Vec::new());
            }
            members[position].push(object);
        }
        shuffle(&mut members, random);
        Partition::new(members.into_iter(), order.len())
    }
}

/// Assigns whole units to folds.
struct FoldMaker<'a> {
    units: &'a Partition,
    unit_weights: &'a [f64],
    weights: &'a [f64],
}

impl FoldMaker<'_> {
    /// The number of folds, where each should get one of so many units.
    fn fold_count(&self, units_to_spread: usize) -> usize {
        units_to_spread.clamp(2, USUAL_FOLDS).max(self.weights.len() / FOLD_SIZE)
    }

    /// Every class starts at the first fold, so classes of one size stay level in each fold.
    fn by_class(&self, chosen: &[usize], classes: &[usize]) -> Vec<Vec<usize>> {
        let mut strata: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for &unit in chosen {
            strata.entry(self.heaviest_class(unit, classes)).or_default().push(unit);
        }
        // Each fold should have both of the two largest classes.
        let mut sizes: Vec<usize> = strata.values().map(Vec::len).collect();
        sizes.sort_unstable();
        let count = self.fold_count(sizes[sizes.len().saturating_sub(2)]);

        let mut folds = vec![Vec::new(); count];
        for mut stratum in strata.into_values() {
            // Assigning the heaviest first, back and forth, evens out the weights.
            stratum.sort_by(|&a, &b| self.unit_weights[b].total_cmp(&self.unit_weights[a]));
            let back_and_forth = (0..count).chain((0..count).rev()).cycle();
            for (unit, fold) in stratum.into_iter().zip(back_and_forth) {
                folds[fold].push(unit);
            }
        }
        folds
    }

    /// The class that has the most weight in a unit.
    fn heaviest_class(&self, unit: usize, classes: &[usize]) -> usize {
        if let &[object] = self.units.set(unit) {
            return classes[object];
        }
        let mut totals: BTreeMap<usize, f64> = BTreeMap::new();
        for &object in self.units.set(unit) {
            *totals.entry(classes[object]).or_default() += self.weights[object];
        }
        let heaviest = totals.into_iter().max_by(|(_, a), (_, b)| a.total_cmp(b));
        heaviest.map_or(0, |(class, _)| class)
    }

    /// Each fold gets one unit from each run of similar targets.
    fn by_target(&self, chosen: &[usize], targets: &[f64], random: &mut Random) -> Vec<Vec<usize>> {
        let mean_target = |unit: usize| -> f64 {
            let share = |i: usize| self.weights[i] / self.unit_weights[unit];
            self.units.set(unit).iter().map(|&i| share(i) * targets[i]).sum()
        };
        let mut ranked: Vec<(f64, usize)> = chosen.iter().map(|&u| (mean_target(u), u)).collect();
        ranked.sort_unstable_by_key(|&(target, unit)| (in_order(target), unit));
        let count = self.fold_count(chosen.len());
        let fold = |_| Vec::with_capacity(chosen.len().div_ceil(count));
        let mut folds = Vec::from_iter((0..count).map(fold));
        for run in ranked.chunks_mut(folds.len()) {
            shuffle(run, random);
            for (fold, (_, unit)) in folds.iter_mut().zip(run) {
                fold.push(*unit);
            }
        }
        folds
    }
}

/// A whole number that sorts as this one does under `total_cmp`, and faster.
fn in_order(number: f64) -> i64 {
    let bits = number.to_bits() as i64;
    if bits < 0 { bits ^ i64::MAX } else { bits }
}

/// Fisher and Yates' shuffle.
fn shuffle<T>(items: &mut [T], random: &mut Random) {
    for k in 1..items.len() {
        items.swap(k, random.index(k + 1));
    }
}
