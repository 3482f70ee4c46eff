//! How the objects were sampled, which decides how they are shuffled and held out.

pub(crate) mod folds;
mod moved_sums;
mod scheme;
mod shuffles;

pub(crate) use moved_sums::{
    Moves, Summands, Sums, fetch_ahead, in_rounds, moved_sums, unmoved_sums,
};
use sch_base::{Result, invalid_data};
pub(crate) use scheme::Scheme;
pub use shuffles::Significance;
pub(crate) use shuffles::{Shuffles, Symmetry};

use crate::cells::numbered;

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

    /// Whether any object may trade places with any other.
    pub(crate) fn is_free(&self) -> bool {
        self.strata.is_none() && self.units.is_none()
    }

    pub(crate) fn require_objects(&self, n: usize) -> Result<()> {
        match self.strata.iter().chain(&self.units).find(|column| column.len() != n) {
            Some(column) => Err(invalid_data!(
                "the strata or units are given for {} of {n} objects",
                column.len()
            )),
            None => Ok(()),
        }
    }

    /// The sampling of some of the objects.
    pub(crate) fn select(&self, chosen: &[usize]) -> Self {
        let part = |all: &Vec<usize>| numbered(chosen.iter().map(|&i| all[i]));
        Self { strata: self.strata.as_ref().map(part), units: self.units.as_ref().map(part) }
    }
}
