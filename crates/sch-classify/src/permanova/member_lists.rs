//! Sums within small groups, which visit just the pairs of members.
//!
//! Each shuffle lists the members of each group in increasing order. Row `i` is then summed over the members before
//! `i` in the list of its group, so a group of `m` takes about `m²/2` additions.

use std::ops::Range;

use sch_base::Matrix;

use super::weights::{Sums, add_weighted, group_weights};

/// Members that are read at once. Lists are padded to a multiple.
const CHUNK: usize = 8;

/// The processor cycles that a group of this size takes for one shuffle: one for each pair, and a fixed number for
/// each member.
pub(super) fn cycles(size: f64) -> f64 {
    size * (0.5 * size + 60.0)
}

/// The groups that are summed from lists of their members.
pub(super) struct ListedGroups {
    /// Each group's chunks in a shuffle's list, and its weights. Other groups have no chunks.
    spans: Vec<(Range<usize>, Sums)>,
    chunks: usize,
}

impl ListedGroups {
    pub fn new(sizes: &[usize], chosen: &[usize]) -> Self {
        let weights = group_weights(sizes);
        let mut spans = vec![(0..0, Sums::default()); sizes.len()];
        let mut chunks = 0;
        for &group in chosen {
            // The last member comes before no other, so it needs no place.
            let end = chunks + (sizes[group] - 1).div_ceil(CHUNK);
            spans[group] = (chunks..end, weights[group]);
            chunks = end;
        }
        Self { spans, chunks }
    }

    /// The memory for one shuffle of `n` objects, in `f64` values.
    pub fn size(&self, n: usize) -> usize {
        (n + CHUNK * self.chunks).div_ceil(2)
    }

    /// Empty lists for some shuffles of `n` objects. They are padded with the last object, which comes before no other.
    pub fn lists(&self, shuffles: usize, n: usize) -> Lists {
        let members = vec![[n as u32 - 1; CHUNK]; shuffles * self.chunks];
        Lists { shuffles, groups: vec![0; shuffles * n], members }
    }

    /// Records the group of each object under a shuffle.
    pub fn record(&self, lists: &mut Lists, shuffle: usize, groups: &[u32]) {
        let members = lists.members[shuffle * self.chunks..].as_flattened_mut();
        let free = self.spans.iter().map(|(span, _)| span.start * CHUNK..span.end * CHUNK);
        let mut free: Vec<Range<usize>> = free.collect();
        for (i, &group) in groups.iter().enumerate() {
            lists.groups[i * lists.shuffles + shuffle] = group;
            if let Some(place) = free[group as usize].next() {
                members[place] = i as u32;
            }
        }
    }

    /// For each shuffle, adds the weighted `Σ D_ij` over `i` in `rows` and `j < i` in the same listed group.
    pub fn add(&self, squared: &Matrix, batches: &[Lists], rows: Range<usize>, sums: &mut [Sums]) {
        // The row has zeros from the diagonal on, so the last chunk may run past it.
        let mut row = vec![0.0; squared.columns()];
        for i in rows {
            row[..i].copy_from_slice(&squared.row(i)[..i]);
            let mut of_shuffles = sums.iter_mut();
            for batch in batches {
                let groups = &batch.groups[i * batch.shuffles..][..batch.shuffles];
                for ((shuffle, &group), sums) in groups.iter().enumerate().zip(&mut of_shuffles) {
                    let (span, weights) = &self.spans[group as usize];
                    let members = &batch.members[shuffle * self.chunks..][span.clone()];
                    add_weighted(sums, weights, sum_before(i, &row, members));
                }
            }
        }
    }
}

/// The sum of a row's entries for these members, up to the chunk that reaches `end`.
#[inline]
fn sum_before(end: usize, row: &[f64], members: &[[u32; CHUNK]]) -> f64 {
    let mut sums = [0.0; CHUNK / 2];
    for chunk in members {
        for (k, sum) in sums.iter_mut().enumerate() {
            *sum += row[chunk[k] as usize] + row[chunk[k + CHUNK / 2] as usize];
        }
        if chunk[CHUNK - 1] as usize >= end {
            break;
        }
    }
    (sums[0] + sums[1]) + (sums[2] + sums[3])
}

/// The members of the listed groups under some shuffles.
pub(super) struct Lists {
    shuffles: usize,
    /// By object and shuffle.
    groups: Vec<u32>,
    /// By shuffle and group, in increasing order.
    members: Vec<[u32; CHUNK]>,
}
