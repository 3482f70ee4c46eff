//! The two [weighted](super::weights) sums of `D_ij` over the pairs that share a shuffled group.
//!
//! Each group is summed in the way that is faster for its size. The choice depends on the sizes
//! alone, so the sums are the same to the last bit on any machine.

use std::ops::Range;

use sch_base::Matrix;
use sch_base::simd::Isa;

use super::member_lists::{self, ListedGroups, Lists};
use super::subset_sums::{self, AddTabled, Masks, TabledGroups};
use super::weights::Sums;

/// The shuffles of one pass over the matrix. Tables are made once for all of them, so the more the better.
const PASS_WITH_TABLES: usize = 1024;
/// Lists take far more memory.
const PASS_WITH_LISTS: usize = 256;

/// How the groups are summed.
pub(super) struct Plan {
    objects: usize,
    tabled: Option<TabledGroups>,
    listed: Option<ListedGroups>,
    /// The estimated processor cycles for one shuffle.
    cycles: f64,
}

/// Some shuffles, in the forms that a [`Plan`] reads.
#[derive(Default)]
pub(super) struct Shuffled {
    len: usize,
    masks: Vec<Masks>,
    lists: Vec<Lists>,
}

impl Shuffled {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn append(&mut self, more: Self) {
        self.len += more.len;
        self.masks.extend(more.masks);
        self.lists.extend(more.lists);
    }
}

impl Plan {
    /// The fastest plan for groups of these sizes.
    pub fn new(sizes: &[usize]) -> Self {
        let by_table = subset_sums::cycles(sizes.iter().sum::<usize>() as f64);
        let is_large = |group: &usize| member_lists::cycles(sizes[*group] as f64) > by_table;
        let (large, small): (Vec<usize>, Vec<usize>) = (0..sizes.len()).partition(is_large);
        let mixed = Self::dividing(sizes, &large, &small);
        if (sizes.len() - 1) as f64 * by_table >= mixed.cycles {
            return mixed;
        }
        // The largest group is found by subtraction, where it loses the least to rounding.
        let largest = (0..sizes.len()).max_by_key(|&group| sizes[group]);
        let smaller = Vec::from_iter((0..sizes.len()).filter(|&group| Some(group) != largest));
        Self::dividing(sizes, &smaller, &[])
    }

    /// Every group must be `tabled` or `listed`, but for one if none is listed.
    fn dividing(sizes: &[usize], tabled: &[usize], listed: &[usize]) -> Self {
        let objects: usize = sizes.iter().sum();
        // A single group that is left over comes from the tables at no cost.
        let listed = if tabled.len() + 1 == sizes.len() { &[] } else { listed };
        let by_lists = listed.iter().map(|&group| member_lists::cycles(sizes[group] as f64));
        Self {
            objects,
            tabled: (!tabled.is_empty()).then(|| TabledGroups::new(sizes, tabled)),
            listed: (!listed.is_empty()).then(|| ListedGroups::new(sizes, listed)),
            cycles: tabled.len() as f64 * subset_sums::cycles(objects as f64)
                + by_lists.sum::<f64>(),
        }
    }

    pub fn objects(&self) -> usize {
        self.objects
    }

    /// Roughly the operations for one shuffle, at the four a cycle of vector code.
    pub fn work(&self) -> f64 {
        4.0 * self.cycles
    }

    /// The shuffles to take in one pass over the matrix.
    pub fn best_pass(&self) -> usize {
        if self.listed.is_some() { PASS_WITH_LISTS } else { PASS_WITH_TABLES }
    }

    /// The memory for one shuffle, in `f64` values: shared, and of each thread.
    pub fn size(&self) -> (usize, usize) {
        let (masks, sums) = self.tabled.as_ref().map_or((0, 0), |tabled| tabled.size(self.objects));
        let lists = self.listed.as_ref().map_or(0, |listed| listed.size(self.objects));
        (masks + lists, sums)
    }

    /// Prepares `len` shuffles. `draw` writes the group of each object under one of them.
    pub fn prepare(&self, len: usize, mut draw: impl FnMut(usize, &mut [u32])) -> Shuffled {
        let mut masks = self.tabled.as_ref().map(|tabled| tabled.masks(len, self.objects));
        let mut lists = self.listed.as_ref().map(|listed| listed.lists(len, self.objects));
        let mut groups = vec![0; self.objects];
        for shuffle in 0..len {
            draw(shuffle, &mut groups);
            if let (Some(tabled), Some(masks)) = (&self.tabled, &mut masks) {
                tabled.record(masks, shuffle, &groups);
            }
            if let (Some(listed), Some(lists)) = (&self.listed, &mut lists) {
                listed.record(lists, shuffle, &groups);
            }
        }
        Shuffled { len, masks: Vec::from_iter(masks), lists: Vec::from_iter(lists) }
    }

    /// For each shuffle, the part of the sum that lies in these rows of the lower half.
    pub fn sums(
        &self,
        isa: Isa,
        squared: &Matrix,
        shuffled: &Shuffled,
        rows: Range<usize>,
    ) -> Vec<Sums> {
        let mut within = vec![Sums::default(); shuffled.len];
        if let Some(groups) = &self.tabled {
            let batches = &shuffled.masks;
            isa.run(AddTabled {
                squared,
                groups,
                batches,
                rows: rows.clone(),
                within: &mut within,
            });
        }
        if let Some(groups) = &self.listed {
            groups.add(squared, &shuffled.lists, rows, &mut within);
        }
        within
    }
}

#[cfg(test)]
mod tests {
    use sch_base::random::Random;

    use super::super::weights::group_weights;
    use super::*;

    #[test]
    fn every_plan_gives_the_plain_sums_with_the_same_bits_on_every_instruction_set() {
        let mut random = Random::new(0);
        let cases: [&[usize]; 7] = [
            &[1, 2],
            &[4, 3, 2],
            &[18, 18],
            &[36, 1],
            &[70, 3, 1, 41],
            &[9; 8],
            &[1, 90, 2, 2, 50],
        ];
        for sizes in cases {
            let labels = Vec::from_iter(sizes.iter().zip(0..).flat_map(|(&n, g)| vec![g; n]));
            let n = labels.len();
            let all = Vec::from_iter(0..sizes.len());
            let squared = Matrix::from_fn(n, n, |_, _| random.uniform());
            let mut shuffles = vec![labels; 5];
            for groups in &mut shuffles[1..] {
                for k in 1..n {
                    groups.swap(k, random.index(k + 1));
                }
            }
            let divided = (0..sizes.len()).map(|k| Plan::dividing(sizes, &all[..k], &all[k..]));
            for plan in divided.chain([Plan::new(sizes)]) {
                let mut shuffled = Shuffled::default();
                for batch in shuffles.chunks(3) {
                    shuffled.append(plan.prepare(batch.len(), |k, groups| {
                        groups.copy_from_slice(&batch[k]);
                    }));
                }
                for rows in [0..n, n / 3..n - 1] {
                    let got = plan.sums(Isa::detect(), &squared, &shuffled, rows.clone());
                    for isa in Isa::all() {
                        assert_eq!(plan.sums(isa, &squared, &shuffled, rows.clone()), got);
                    }
                    assert_eq!(got.len(), shuffles.len());
                    for (got, groups) in got.iter().zip(&shuffles) {
                        for (k, got) in got.iter().enumerate() {
                            let weights = group_weights(sizes);
                            let pairs = rows.clone().flat_map(|i| (0..i).map(move |j| (i, j)));
                            let want: f64 = pairs
                                .filter(|&(i, j)| groups[i] == groups[j])
                                .map(|(i, j)| squared[(i, j)] * weights[groups[i] as usize][k])
                                .sum();
                            assert!(
                                (got - want).abs() < 1e-14 * n as f64,
                                "{sizes:?}: {got}, {want}"
                            );
                        }
                    }
                }
            }
        }
    }

    #[test]
    fn large_groups_are_tabled_and_small_ones_listed() {
        let ways = |sizes: &[usize]| {
            let plan = Plan::new(sizes);
            (plan.tabled.is_some(), plan.listed.is_some())
        };
        assert_eq!([ways(&[2000; 2]), ways(&[1000; 4])], [(true, false); 2]);
        assert_eq!(ways(&[80; 50]), (false, true));
        assert_eq!(ways(&[&[3000][..], &[20; 50]].concat()), (true, true));
    }
}
