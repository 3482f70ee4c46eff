//! The adjusted Rand index (Hubert and Arabie 1985): how well two partitions agree.
//!
//! Of all `N` pairs of objects, let `a` share a cluster in the first partition, `b` in the second, and `c` in both.
//! By chance, `c` would be `E = ab/N` on average. The index is `(c − E)/(½(a + b) − E)`.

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
pub fn adjusted_rand(first: &[usize], second: &[usize]) -> Result<f64> {
    if first.len() != second.len() {
        return Err(invalid_data!(
            "the partitions are of {} and of {} objects",
            first.len(),
            second.len()
        ));
    }
    let all_pairs = equal_pairs(first.iter().map(|_| ()));
    let in_first = equal_pairs(first.iter());
    let in_second = equal_pairs(second.iter());
    let in_both = equal_pairs(first.iter().zip(second));
    if in_both == in_first && in_both == in_second {
        return Ok(1.0);
    }
    let expected = in_first * in_second / all_pairs;
    Ok((in_both - expected) / (0.5 * (in_first + in_second) - expected))
}

/// The number of pairs of equal items.
fn equal_pairs<T: Hash + Eq>(items: impl Iterator<Item = T>) -> f64 {
    let mut counts = HashMap::<T, u64>::new();
    for item in items {
        *counts.entry(item).or_default() += 1;
    }
    counts.values().map(|count| count * (count - 1) / 2).sum::<u64>() as f64
}
