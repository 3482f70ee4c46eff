//! The test of one pair of groups, and the adjustment for testing many.

use crate::f_test::FTest;
use crate::terms::{Anova, TermTest};

/// How two groups differ, among their own objects.
#[derive(Clone, Debug, PartialEq)]
pub struct PairTest {
    groups: (usize, usize),
    test: Option<FTest>,
    explained: Option<f64>,
    adjusted: Option<f64>,
}

impl PairTest {
    pub(super) fn new(groups: (usize, usize), anova: Option<&Anova>) -> Self {
        let model = anova.map(Anova::model);
        let test = model.and_then(TermTest::f_test);
        let explained = model.filter(|_| test.is_some()).map(TermTest::explained);
        Self { groups, test, explained, adjusted: None }
    }

    /// The two groups, the lower number first.
    pub fn groups(&self) -> (usize, usize) {
        self.groups
    }

    /// Their PERMANOVA. Nothing if each has one object, all of them coincide, or the shuffles cannot
    /// move one to the other.
    pub fn test(&self) -> Option<&FTest> {
        self.test.as_ref()
    }

    /// `R²`: the share of their inertia that lies between them.
    pub fn explained(&self) -> Option<f64> {
        self.explained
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

/// Holm's method: the k-th smallest of m values of `p` is multiplied by `m − k + 1`, and none is then below an
/// earlier one.
pub(super) fn adjust(pairs: &mut [PairTest]) {
    let mut tested = Vec::new();
    for pair in pairs {
        if let Some(test) = &pair.test {
            tested.push((test.permutation_p(), &mut pair.adjusted));
        }
    }
    tested.sort_by(|(a, _), (b, _)| a.total_cmp(b));
    let count = tested.len();
    let mut largest = 0.0f64;
    for (rank, (p, adjusted)) in tested.into_iter().enumerate() {
        largest = largest.max(p * (count - rank) as f64).min(1.0);
        *adjusted = Some(largest);
    }
}
