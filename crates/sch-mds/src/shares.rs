//! Masses that sum to 1.

use std::ops::Deref;
use std::sync::OnceLock;

/// A mass for each object. Equal ones are written out only if they are read as a list, which for a narrow table
/// would take as long as a pass over it.
pub(crate) struct Shares<'a> {
    objects: usize,
    given: Option<&'a [f64]>,
    equal: OnceLock<Vec<f64>>,
}

impl<'a> Shares<'a> {
    pub fn of(given: &'a [f64]) -> Self {
        Self { objects: given.len(), given: Some(given), equal: OnceLock::new() }
    }

    pub fn equal(objects: usize) -> Self {
        Self { objects, given: None, equal: OnceLock::new() }
    }

    pub fn objects(&self) -> usize {
        self.objects
    }

    /// Nothing if they are equal by default.
    pub fn given(&self) -> Option<&'a [f64]> {
        self.given
    }

    pub fn mean(&self) -> f64 {
        1.0 / self.objects as f64
    }

    /// The first object with the largest mass.
    pub fn heaviest(&self) -> usize {
        let Some(masses) = self.given else { return 0 };
        (0..masses.len()).fold(0, |best, i| if masses[i] > masses[best] { i } else { best })
    }
}

impl Deref for Shares<'_> {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        self.given.unwrap_or_else(|| self.equal.get_or_init(|| vec![self.mean(); self.objects]))
    }
}
