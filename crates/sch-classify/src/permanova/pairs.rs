//! The test of one pair of groups, and the adjustment for testing many.

use crate::f_test::FTest;
use crate::terms::Anova;

/// How two groups differ, among their own objects.
#[derive(Clone, Debug, PartialEq)]
pub struct PairTest {
    groups: (usize, usize),
    test: Option<(FTest, f64)>,
    adjusted: Option<f64>,
}

impl PairTest {
    pub(super) fn new(groups: (usize, usize), anova: Option<&Anova>) -> Self {
        let test =
            anova.and_then(|anova| Some((anova.model().f_test()?, anova.model().explained())));
        Self { groups, test, adjusted: None }
    }

    /// The two groups, the lower number first.
    pub fn groups(&self) -> (usize, usize) {
        self.groups
    }

    /// Their PERMANOVA. Nothing if each has one object, all of them coincide, or the shuffles cannot
    /// move one to the other.
    pub fn test(&self) -> Option<&FTest> {
        self.test.as_ref().map(|(test, _)| test)
    }

    /// `R²`: the share of their inertia that lies between them.
    pub fn explained(&self) -> Option<f64> {
        self.test.map(|(_, explained)| explained)
    }

    /// The `p` by permutation, adjusted by Holm's method for all the pairs that have a test.
    pub fn adjusted_p(&self) -> Option<f64> {
        self.adjusted
    }

    /// The number of shuffles that can give different statistics. Its `p` is never below the inverse.
    pub fn distinct_shuffles(&self) -> f64 {
        self.test().map_or(1.0, |test| test.significance().distinct_shuffles())
    }
}

/// The k-th smallest of m values of `p` is multiplied by `m − k + 1`, and none is then below an earlier one.
pub(super) fn adjust(pairs: &mut [PairTest]) {
    let tested =
        pairs.iter().enumerate().filter_map(|(k, pair)| Some((pair.test()?.permutation_p(), k)));
    let (mut order, mut largest) = (Vec::from_iter(tested), 0.0f64);
    order.sort_by(|a, b| a.0.total_cmp(&b.0));
    for (rank, &(p, k)) in order.iter().enumerate() {
        largest = largest.max(p * (order.len() - rank) as f64).min(1.0);
        pairs[k].adjusted = Some(largest);
    }
}
