//! Lists that give each object's cluster, numbered from 0.

use std::collections::HashMap;

/// The number of clusters.
pub(crate) fn cluster_count(clusters: &[usize]) -> usize {
    clusters.iter().max().map_or(0, |last| last + 1)
}

/// The number of objects in each of `count` clusters.
pub(crate) fn cluster_sizes(clusters: &[usize], count: usize) -> Vec<usize> {
    let mut sizes = vec![0; count];
    for &cluster in clusters {
        sizes[cluster] += 1;
    }
    sizes
}

/// Renumbers clusters in the order of their first members. Returns each object's new number, and the old number
/// of each cluster.
pub(crate) fn by_first_member(clusters: &[usize]) -> (Vec<usize>, Vec<usize>) {
    let mut new_numbers = HashMap::new();
    let mut old_numbers = Vec::new();
    let mut renumbered = Vec::with_capacity(clusters.len());
    for &cluster in clusters {
        let number = *new_numbers.entry(cluster).or_insert(old_numbers.len());
        if number == old_numbers.len() {
            old_numbers.push(cluster);
        }
        renumbered.push(number);
    }
    (renumbered, old_numbers)
}

/// The objects of each cluster.
pub(crate) struct Members(Vec<Vec<usize>>);

impl Members {
    pub fn new(clusters: &[usize]) -> Self {
        let mut members = vec![Vec::new(); cluster_count(clusters)];
        for (object, &cluster) in clusters.iter().enumerate() {
            members[cluster].push(object);
        }
        Self(members)
    }

    /// For each cluster, the sum of a row's entries over its members, and their number.
    pub fn sums<'a>(&'a self, row: &'a [f64]) -> impl Iterator<Item = (f64, usize)> + 'a {
        self.0.iter().map(|members| (sum_over(row, members), members.len()))
    }
}

/// Four running sums keep each addition from waiting for the one before it.
#[inline]
fn sum_over(row: &[f64], members: &[usize]) -> f64 {
    let (chunks, remainder) = members.as_chunks::<4>();
    let mut sums = [0.0; 4];
    for chunk in chunks {
        for (sum, &member) in sums.iter_mut().zip(chunk) {
            *sum += row[member];
        }
    }
    sums.into_iter().chain(remainder.iter().map(|&member| row[member])).sum()
}
