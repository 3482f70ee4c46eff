//! Partitions of the objects, as lists that give each object's cell, numbered from 0.
//!
//! The levels of a factor, the units and the strata are all such lists.

use std::collections::HashMap;
use std::hash::Hash;

/// Numbers the distinct keys from 0, in the order in which they appear.
pub(crate) fn numbered<K: Hash + Eq>(keys: impl IntoIterator<Item = K>) -> Vec<usize> {
    let mut known = HashMap::new();
    let number = |key| {
        let next = known.len();
        *known.entry(key).or_insert(next)
    };
    keys.into_iter().map(number).collect()
}

/// How many cells there are.
pub(crate) fn count(cells: &[usize]) -> usize {
    cells.iter().max().map_or(0, |last| last + 1)
}

/// The objects of each cell.
pub(crate) fn members(cells: &[usize]) -> Vec<Vec<usize>> {
    let mut members = vec![Vec::new(); count(cells)];
    for (object, &cell) in cells.iter().enumerate() {
        members[cell].push(object);
    }
    members
}

/// How many of the `parts` have objects in more than one cell.
pub(crate) fn count_varying(parts: &[usize], cells: &[usize]) -> usize {
    let varies = |part: &&Vec<usize>| part.iter().any(|&i| cells[i] != cells[part[0]]);
    members(parts).iter().filter(varies).count()
}

/// Whether objects that share one of the `parts` always share their cell.
pub(crate) fn is_constant_in(parts: &[usize], cells: &[usize]) -> bool {
    let mut cell_of_part = vec![None; count(parts)];
    parts.iter().zip(cells).all(|(&part, &cell)| *cell_of_part[part].get_or_insert(cell) == cell)
}
