//! The rule that models of the stored form `v1` carry, and that nothing new is fitted with.
//!
//! Of two tied objects the earlier is nearer. Weights that are all whole numbers count copies, and each copy is one
//! of the `k` neighbours.

use sch_base::search::Wanted;
use sch_base::tiles::nearest::{ranked, reduce_nearest};
use sch_base::{Context, Cross, Matrix, Result};

use super::{Neighbours, Voter, mean};

/// Votes that are not whole may differ by little, so what breaks their ties is scaled down by this.
const TIE_BREAK_OF_WEIGHTED_VOTES: f64 = 1e-9;

impl Neighbours {
    fn counts_copies(&self) -> bool {
        self.weights.iter().all(|weight| weight.fract() == 0.0)
    }

    fn copies(&self) -> Vec<f64> {
        if self.counts_copies() {
            return self.weights.clone();
        }
        self.weights.iter().map(|weight| f64::from(*weight > 0.0)).collect()
    }

    /// Whether there are `k` copies, with one to spare.
    #[cfg(feature = "serde")]
    pub fn has_enough_copies(&self) -> bool {
        self.k > 0 && (self.k as f64) < self.copies().iter().sum()
    }

    /// Each class's votes, and a fraction of a vote that is larger the nearer its nearest voter is.
    pub fn scores_by_position(
        &self,
        new: &dyn Cross,
        groups: &[usize],
        count: usize,
        cx: &Context,
    ) -> Result<Matrix> {
        let fraction = if self.counts_copies() { 1.0 } else { TIE_BREAK_OF_WEIGHTED_VOTES };
        self.reduce_by_position(new, count, cx, |voters, scores| {
            let one_vote = voters.iter().map(|voter| voter.weight).sum::<f64>() / self.k as f64;
            let mut rank = 0.0;
            scores.fill(0.0);
            for voter in voters {
                let votes = voter.weight / one_vote;
                let score = &mut scores[groups[voter.object]];
                *score += if *score == 0.0 { votes + fraction / (rank + 2.0) } else { votes };
                rank += votes;
            }
        })
    }

    pub fn means_by_position(
        &self,
        new: &dyn Cross,
        targets: &[f64],
        cx: &Context,
    ) -> Result<Matrix> {
        self.reduce_by_position(new, 1, cx, |voters, value| value[0] = mean(voters, targets))
    }

    fn reduce_by_position(
        &self,
        new: &dyn Cross,
        width: usize,
        cx: &Context,
        reduce: impl Fn(&[Voter], &mut [f64]) + Sync,
    ) -> Result<Matrix> {
        let copies = self.copies();
        let candidates = copies.len().min(self.k.saturating_add(1 + self.weightless()));
        let wanted = Wanted { count: candidates, has_all_ties: false };
        reduce_nearest(new, wanted, width, cx, &|_, nearest, out| {
            let mut missing = self.k as f64;
            let mut voters = Vec::new();
            for (rank, object) in
                ranked(nearest, candidates).iter().map(|near| near.column).enumerate()
            {
                let taken = copies[object].min(missing);
                if taken > 0.0 {
                    let weight = taken * (self.weights[object] / copies[object]);
                    voters.push(Voter { object, weight, rank });
                    missing -= taken;
                }
            }
            reduce(&voters, out);
        })
    }
}
