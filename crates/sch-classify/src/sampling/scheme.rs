//! What may trade places when a term is tested.

use sch_base::settings;
use sch_base::{Error, Result, invalid_parameter};

use super::Sampling;
use crate::cells::{count, is_constant_in, members, numbered};

/// Single objects, or whole units, trade places within blocks.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Scheme {
    /// The unit of each object, if whole units move.
    pub units: Option<Vec<usize>>,
    /// The units, or else the objects, of each block.
    pub blocks: Vec<Vec<usize>>,
    /// For a term that moves with whole units but varies within some, the blocks of objects in which that
    /// variation is shuffled.
    pub inner_blocks: Vec<Vec<usize>>,
}

impl Sampling {
    /// For each of so many objects, the block that it stays in when objects are shuffled one by one.
    pub(crate) fn block_of_each(&self, objects: usize) -> Vec<usize> {
        let part = |column: &Option<Vec<usize>>, i: usize| column.as_ref().map(|all| all[i]);
        numbered((0..objects).map(|i| (part(&self.strata, i), part(&self.units, i))))
    }

    /// The strata, if they are groups of whole units. Only then do they limit the shuffles of the units.
    pub(crate) fn strata_of_units(&self) -> Option<&[usize]> {
        let units = self.units.as_ref()?;
        let strata = self.strata.as_deref()?;
        (is_constant_in(units, strata) && count(strata) < count(units)).then_some(strata)
    }

    /// Shuffles of single objects, for a term that has one value in each of the `cells`.
    pub(crate) fn among_objects(&self, name: &str, cells: &[usize]) -> Result<Scheme> {
        let blocks = self.block_of_each(cells.len());
        if self.is_free() || !is_constant_in(&blocks, cells) {
            return Ok(Scheme::of_objects(members(&blocks)));
        }
        if self.units.is_some() {
            return Err(cannot_shuffle(name, "unit's stratum").or("choose other strata"));
        }
        let name_units = settings::UNITS.after("name the subjects with");
        Err(cannot_shuffle(name, "stratum")
            .or(name_units.then("to shuffle it among them"))
            .or("leave the term out"))
    }

    /// Shuffles of these units, for a term that has one value in each of the `cells`.
    pub(crate) fn among_units(
        &self,
        name: &str,
        units: &[usize],
        cells: &[usize],
    ) -> Result<Scheme> {
        let mut block_of_unit = vec![0; count(units)];
        if let Some(strata) = self.strata_of_units() {
            if is_constant_in(strata, cells) {
                return Err(cannot_shuffle(name, "stratum")
                    .or(settings::STRATA.after("leave out"))
                    .or("leave the term out"));
            }
            for (&unit, &stratum) in units.iter().zip(strata) {
                block_of_unit[unit] = stratum;
            }
        }
        let mut inner_blocks = Vec::new();
        if !is_constant_in(units, cells) {
            inner_blocks = members(&self.block_of_each(cells.len()));
        }
        Ok(Scheme { units: Some(units.to_vec()), blocks: members(&block_of_unit), inner_blocks })
    }
}

fn cannot_shuffle(name: &str, part: &str) -> Error {
    invalid_parameter!(
        "{name:?} is the same within each {part}, so shuffles within those cannot test it"
    )
}

impl Scheme {
    /// Single objects trade places within these blocks.
    pub fn of_objects(blocks: Vec<Vec<usize>>) -> Self {
        Self { units: None, blocks, inner_blocks: Vec::new() }
    }

    /// So many objects trade places freely.
    pub fn free(objects: usize) -> Self {
        Self::of_objects(vec![(0..objects).collect()])
    }

    /// The item that an object moves with: its unit, or else itself.
    pub fn unit_of(&self, object: usize) -> usize {
        self.units.as_ref().map_or(object, |units| units[object])
    }

    /// The number of units, or else of objects.
    pub fn unit_count(&self) -> usize {
        self.blocks.iter().map(Vec::len).sum()
    }

    /// Keeps each object of weight 0 in its place, and each unit that has only such objects.
    pub fn fixing_weightless(self, weights: &[f64]) -> Self {
        let mut unit_weights = vec![0.0; self.unit_count()];
        for (i, weight) in weights.iter().enumerate() {
            unit_weights[self.unit_of(i)] += weight;
        }
        Self {
            units: self.units,
            blocks: isolate_weightless(self.blocks, &unit_weights),
            inner_blocks: isolate_weightless(self.inner_blocks, weights),
        }
    }
}

/// Gives each item of weight 0 a block of its own.
fn isolate_weightless(blocks: Vec<Vec<usize>>, weights: &[f64]) -> Vec<Vec<usize>> {
    let mut isolated = Vec::new();
    for block in blocks {
        let (weighted, weightless): (Vec<usize>, Vec<usize>) =
            block.into_iter().partition(|&item| weights[item] > 0.0);
        if !weighted.is_empty() {
            isolated.push(weighted);
        }
        isolated.extend(weightless.into_iter().map(|item| vec![item]));
    }
    isolated
}
