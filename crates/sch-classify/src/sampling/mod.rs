//! How the objects were sampled, which decides how they are shuffled and held out.

pub(crate) mod folds;

use sch_base::random::Random;
use sch_base::way_out::Setting;
use sch_base::{Result, invalid_data, invalid_parameter};

use crate::design::{count, is_constant_in, members, numbered};

/// Which objects belong together. By default all are independent.
///
/// ```
/// use sch_classify::Sampling;
///
/// // Three subjects, each seen twice.
/// let sampling = Sampling::new().with_units(&[7, 7, 8, 8, 9, 9]);
/// assert_eq!(sampling.units(), Some(&[0, 0, 1, 1, 2, 2][..]));
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Sampling {
    pub(crate) strata: Option<Vec<usize>>,
    pub(crate) units: Option<Vec<usize>>,
}

/// Units, which are often single objects, trade places within blocks.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Scheme {
    /// The unit of each object, unless each is its own.
    pub units: Option<Vec<usize>>,
    /// The units of each block.
    pub blocks: Vec<Vec<usize>>,
}

impl Sampling {
    /// Independent objects.
    pub fn new() -> Self {
        Self::default()
    }

    /// Objects with the same number are samples of one unit, such as a subject. Units may differ in size.
    pub fn with_units(self, units: &[usize]) -> Self {
        Self { units: Some(numbered(units)), ..self }
    }

    /// Objects with the same number are in one stratum, or block, which no shuffle leaves.
    pub fn with_strata(self, strata: &[usize]) -> Self {
        Self { strata: Some(numbered(strata)), ..self }
    }

    /// The unit of each object, numbered from 0 in order of appearance.
    pub fn units(&self) -> Option<&[usize]> {
        self.units.as_deref()
    }

    /// The stratum of each object, numbered from 0 in order of appearance.
    pub fn strata(&self) -> Option<&[usize]> {
        self.strata.as_deref()
    }

    pub(crate) fn is_free(&self) -> bool {
        self.strata.is_none() && self.units.is_none()
    }

    pub(crate) fn require_objects(&self, n: usize) -> Result<()> {
        match self.strata.iter().chain(&self.units).find(|own| own.len() != n) {
            Some(own) => {
                Err(invalid_data!("the strata or units are given for {} of {n} objects", own.len()))
            }
            None => Ok(()),
        }
    }

    /// The limits among some of the objects.
    pub(crate) fn select(&self, chosen: &[usize]) -> Self {
        let part = |all: &Vec<usize>| numbered(chosen.iter().map(|&i| all[i]));
        Self { strata: self.strata.as_ref().map(part), units: self.units.as_ref().map(part) }
    }

    /// The shuffles for a term, whose value is the same within each of the `cells`.
    pub(crate) fn scheme(&self, name: &str, cells: &[usize]) -> Result<Scheme> {
        let within = |blocks: &[usize]| Scheme { units: None, blocks: members(blocks) };
        let unmoved = |part: &str| {
            invalid_parameter!(
                "{name:?} is the same within each {part}, so shuffles within those cannot test it"
            )
        };
        let Some(units) = &self.units else {
            return match &self.strata {
                Some(strata) if is_constant_in(strata, cells) => Err(unmoved("stratum")
                    .or(Setting::Units
                        .after("name the subjects with")
                        .then("to shuffle it among them"))
                    .or("leave the term out")),
                Some(strata) => Ok(within(strata)),
                None => Ok(within(&vec![0; cells.len()])),
            };
        };
        if !is_constant_in(units, cells) {
            let Some(strata) = &self.strata else {
                let error = invalid_parameter!(
                    "{name:?} varies within a unit, so shuffles of whole units cannot test it"
                );
                return Err(error.or(Setting::Strata
                    .after("name the subjects with")
                    .then("to shuffle it within them")));
            };
            let blocks = numbered(strata.iter().zip(units));
            return if is_constant_in(&blocks, cells) {
                Err(unmoved("unit's stratum").or("choose other strata"))
            } else {
                Ok(within(&blocks))
            };
        }
        // Strata limit the shuffles of the units only if they are groups of whole units.
        let strata = self
            .strata
            .as_ref()
            .filter(|own| is_constant_in(units, own) && count(own) < count(units));
        if strata.is_some_and(|strata| is_constant_in(strata, cells)) {
            return Err(unmoved("stratum")
                .or(Setting::Strata.after("leave out"))
                .or("leave the term out"));
        }
        let mut blocks = vec![0; count(units)];
        units.iter().zip(strata.into_iter().flatten()).for_each(|(&unit, &own)| blocks[unit] = own);
        Ok(Scheme { units: Some(units.clone()), blocks: members(&blocks) })
    }
}

impl Scheme {
    pub fn unit_of(&self, object: usize) -> usize {
        self.units.as_ref().map_or(object, |units| units[object])
    }

    /// The permutation of this number: unit `u` takes the place of `order[u]`.
    pub fn draw(&self, seed: u64, number: usize) -> Vec<usize> {
        let mut random = Random::stream(seed, number as u64);
        let mut order = Vec::from_iter(0..self.blocks.iter().map(Vec::len).sum());
        for block in &self.blocks {
            (1..block.len()).for_each(|k| order.swap(block[k], block[random.index(k + 1)]));
        }
        order
    }

    /// The number of ways to deal the `cells` of the objects out to the units. If `levels_are_alike`, two
    /// ways that differ only in the names of the cells count as one, as they give the same `F`.
    pub fn distinct(&self, cells: &[usize], levels_are_alike: bool) -> f64 {
        let mut cell_of_unit = vec![0; self.blocks.iter().map(Vec::len).sum()];
        cells.iter().enumerate().for_each(|(i, &cell)| cell_of_unit[self.unit_of(i)] = cell);
        // For each cell, the block of each of its units.
        let (mut profiles, mut ln_ways) = (vec![Vec::new(); count(cells)], 0.0);
        for (number, block) in self.blocks.iter().enumerate() {
            for (&unit, dealt) in block.iter().zip(1..) {
                let profile = &mut profiles[cell_of_unit[unit]];
                profile.push(number);
                let alike = profile.len() - profile.partition_point(|own| *own < number);
                ln_ways += (f64::from(dealt) / alike as f64).ln();
            }
        }
        if levels_are_alike {
            let twins = members(&numbered(profiles));
            ln_ways -=
                twins.iter().flat_map(|own| 1..=own.len()).map(|k| (k as f64).ln()).sum::<f64>();
        }
        ln_ways.exp().round()
    }
}
