//! Columns in which values repeat, any of which may name the subjects that were sampled.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use super::column::Column;

/// Which objects agree in a column.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Levels {
    /// The column's name.
    pub name: String,
    /// Each object's level. They are numbered from 0 in order of appearance.
    pub of_each: Vec<usize>,
    /// Whether the column holds numbers.
    pub is_numeric: bool,
}

impl Levels {
    /// Those of a column that may name subjects: its values repeat, and are not fractions, which would be
    /// measurements. Each object that lacks a value has a level of its own.
    pub(crate) fn of_names(column: &Column) -> Option<Self> {
        if column.numbers.iter().flatten().any(|number| number.fract().abs() > 0.0) {
            return None;
        }
        let (_, codes) = column.levels();
        // The key of a missing value is the position of its object, which equals no other key.
        let keys = codes.into_iter().enumerate().map(|(i, code)| code.ok_or(i));
        let is_numeric = column.numbers.is_some();
        let levels = Self { name: column.name.clone(), of_each: numbered(keys), is_numeric };
        levels.repeats().then_some(levels)
    }

    /// The number of levels.
    pub fn count(&self) -> usize {
        self.of_each.iter().max().map_or(0, |last| last + 1)
    }

    /// Whether some objects share a level, but not all.
    pub fn repeats(&self) -> bool {
        (2..self.of_each.len()).contains(&self.count())
    }

    /// Whether objects that share one of its levels always share one of the `outer` column.
    pub(crate) fn lies_within(&self, outer: &Self) -> bool {
        HashSet::<_>::from_iter(self.of_each.iter().zip(&outer.of_each)).len() == self.count()
    }

    pub(super) fn select(&self, chosen: &[usize]) -> Self {
        Self {
            name: self.name.clone(),
            of_each: numbered(chosen.iter().map(|&i| self.of_each[i])),
            is_numeric: self.is_numeric,
        }
    }
}

/// A number for each key, from 0 in order of first appearance.
fn numbered<K: Hash + Eq>(keys: impl Iterator<Item = K>) -> Vec<usize> {
    let mut known = HashMap::new();
    let number = |key| {
        let next = known.len();
        *known.entry(key).or_insert(next)
    };
    keys.map(number).collect()
}
