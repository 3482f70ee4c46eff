//! Lists that give each object's cluster, numbered from 0.

use std::collections::HashMap;

/// The number of clusters.
pub(crate) fn cluster_count(clusters: &[usize]) -> usize {
    clusters.iter().max().map_or(0, |last| last.saturating_add(1))
}

/// The number of objects in each of `count` clusters.
pub(crate) fn cluster_sizes(clusters: &[usize], count: usize) -> Vec<usize> {
    let mut sizes = vec![0; count];
    for &cluster in clusters {
        sizes[cluster] += 1;
    }
    sizes
}

/// The first object of each of `count` clusters, in the order of the objects.
pub(crate) fn first_members(clusters: &[usize], count: usize) -> impl Iterator<Item = usize> {
    let mut is_seen = vec![false; count];
    let is_first = move |&object: &usize| !std::mem::replace(&mut is_seen[clusters[object]], true);
    (0..clusters.len()).filter(is_first).take(count)
}

/// Renumbers clusters in the order of their first members. Returns each object's new number, and the old number
/// of each cluster.
pub(crate) fn by_first_member(clusters: &[usize]) -> (Vec<usize>, Vec<usize>) {
    // Looking a number up by its position is faster, but a caller's numbers may be of any size.
    let mut of_small = vec![None; cluster_count(clusters).min(2 * clusters.len())];
    let mut of_large = HashMap::new();
    let mut old_numbers = Vec::new();
    let mut renumbered = Vec::with_capacity(clusters.len());
    for &cluster in clusters {
        let number = match of_small.get_mut(cluster) {
            Some(known) => *known.get_or_insert(old_numbers.len()),
            None => *of_large.entry(cluster).or_insert(old_numbers.len()),
        };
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
        let sizes = cluster_sizes(clusters, cluster_count(clusters));
        let mut members = Vec::from_iter(sizes.into_iter().map(Vec::with_capacity));
        for (object, &cluster) in clusters.iter().enumerate() {
            members[cluster].push(object);
        }
        Self(members)
    }

    /// The objects of one cluster.
    pub fn of(&self, cluster: usize) -> &[usize] {
        &self.0[cluster]
    }

    /// The objects of each cluster in turn.
    pub fn iter(&self) -> impl Iterator<Item = &[usize]> + Send {
        self.0.iter().map(Vec::as_slice)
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
