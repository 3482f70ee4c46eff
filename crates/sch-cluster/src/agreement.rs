//! How well two partitions agree.

use std::collections::HashMap;
use std::hash::Hash;

use sch_base::{Result, invalid_data};

/// Hubert and Arabie's adjusted Rand index: 1 for the same partition, and about 0 for unrelated ones.
///
/// ```
/// assert_eq!(sch_cluster::adjusted_rand(&[0, 0, 1, 1], &[5, 5, 2, 2])?, 1.0);
/// # Ok::<(), sch_cluster::Error>(())
/// ```
///
/// # Errors
/// If their lengths differ.
pub fn adjusted_rand(one: &[usize], other: &[usize]) -> Result<f64> {
    if one.len() != other.len() {
        return Err(invalid_data!(
            "the partitions are of {} and of {} objects",
            one.len(),
            other.len()
        ));
    }
    let (all, both) = (pairs_alike(one.iter().map(|_| ())), pairs_alike(one.iter().zip(other)));
    let (first, second) = (pairs_alike(one.iter()), pairs_alike(other.iter()));
    if both == first && both == second {
        return Ok(1.0);
    }
    let expected = first * second / all;
    Ok((both - expected) / (0.5 * (first + second) - expected))
}

fn pairs_alike<T: Hash + Eq>(items: impl Iterator<Item = T>) -> f64 {
    let mut counts = HashMap::<T, u64>::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts.values().map(|count| count * (count - 1) / 2).sum::<u64>() as f64
}

/// Renumbers clusters by their first members. Also returns the earlier number of each.
pub(crate) fn by_first_member(clusters: &[usize]) -> (Vec<usize>, Vec<usize>) {
    let (mut numbers, mut earlier) = (HashMap::new(), Vec::new());
    let mut number = |&cluster: &usize| {
        *numbers.entry(cluster).or_insert_with(|| {
            earlier.push(cluster);
            earlier.len() - 1
        })
    };
    (clusters.iter().map(&mut number).collect(), earlier)
}
