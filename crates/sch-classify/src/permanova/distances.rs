//! The squared distances of some groups, with their sums.

use sch_base::resources::budget::sharing;
use sch_base::resources::parallel;
use sch_base::{Context, Matrix, Result, invalid_data};

use crate::groups::several_sizes;

/// Rows that a thread sums at a time.
const ROWS_OF_A_JOB: usize = 256;
/// The running sums that a row is added up in, so that the compiler can use vector instructions.
const CHAINS: usize = 8;

pub(super) struct GroupedDistances<'a> {
    pub squared: &'a Matrix,
    pub groups: &'a [usize],
    pub sizes: Vec<usize>,
    /// The sum of squares about the centroid of all the objects.
    pub total: f64,
    /// For each group, `Σ D_ij` over its pairs.
    pub pair_sums: Vec<f64>,
    /// For each object, `Σ D_ij` over its group.
    sums_to_group: Vec<f64>,
}

impl<'a> GroupedDistances<'a> {
    pub fn new(squared: &'a Matrix, groups: &'a [usize], cx: &Context) -> Result<Self> {
        let n = squared.rows();
        let sizes = several_sizes(groups, n)?;
        let mut pair_sums = vec![0.0; sizes.len()];
        let mut sums_to_group = Vec::new();
        let mut total = 0.0;
        for ([to_group, to_all], &group) in row_sums(squared, groups, cx)?.into_iter().zip(groups) {
            sums_to_group.push(to_group);
            pair_sums[group] += 0.5 * to_group;
            total += to_all / (2 * n) as f64;
        }
        if total == 0.0 {
            return Err(invalid_data!(
                "the groups cannot be compared, because all the objects coincide"
            ));
        }
        if !(total.is_finite() && pair_sums.iter().all(|sum| sum.is_finite())) {
            return Err(invalid_data!(
                "the groups cannot be compared, because the distances overflow"
            )
            .or("rescale them"));
        }
        Ok(Self { squared, groups, sizes, total, pair_sums, sums_to_group })
    }

    /// Each object's distance to the centroid of its group, by Huygens' identity. A negative square counts as 0.
    pub fn to_centroids(&self) -> Vec<f64> {
        let distance = |(sum, &group): (&f64, &usize)| {
            let size = self.sizes[group] as f64;
            ((sum - self.pair_sums[group] / size) / size).max(0.0).sqrt()
        };
        self.sums_to_group.iter().zip(self.groups).map(distance).collect()
    }
}

/// Each row's sum over its own group, and over all objects.
fn row_sums(squared: &Matrix, groups: &[usize], cx: &Context) -> Result<Vec<[f64; 2]>> {
    // Labels as wide as the entries fit in the same vector lanes.
    let labels: Vec<f64> = groups.iter().map(|&group| group as f64).collect();
    let mut sums = vec![[0.0; 2]; groups.len()];
    let jobs = sums.chunks_mut(ROWS_OF_A_JOB).zip((0..).step_by(ROWS_OF_A_JOB));
    parallel::for_each(&sharing(cx, 0.0, 0.0), jobs, |(sums, first)| {
        for (sums, i) in sums.iter_mut().zip(first..) {
            *sums = sum_row(squared.row(i), &labels, labels[i]);
        }
        Ok(())
    })?;
    Ok(sums)
}

/// The sum of the entries that have this `label`, and that of all.
#[inline]
fn sum_row(row: &[f64], labels: &[f64], label: f64) -> [f64; 2] {
    let mut to_group = [0.0; CHAINS];
    let mut to_all = [0.0; CHAINS];
    let mut add = |entries: &[f64], labels: &[f64]| {
        for (k, (entry, of_entry)) in entries.iter().zip(labels).enumerate() {
            to_group[k] += if *of_entry == label { *entry } else { 0.0 };
            to_all[k] += entry;
        }
    };
    let (entry_chunks, last_entries) = row.as_chunks::<CHAINS>();
    let (label_chunks, last_labels) = labels.as_chunks::<CHAINS>();
    for (entries, labels) in entry_chunks.iter().zip(label_chunks) {
        add(entries, labels);
    }
    add(last_entries, last_labels);
    [to_group.iter().sum(), to_all.iter().sum()]
}
