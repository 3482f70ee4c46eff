//! The `k` nearest neighbours: their vote, or the mean of their targets.
//!
//! Each neighbour counts by its weight, and an object of weight 0 is no neighbour. If `t` objects tie for the last
//! `r` of the `k` places, each counts by `r/t` of its weight, so the order of the objects decides nothing. Ties in
//! the vote go to the class with the nearest voter.

mod by_position;

use std::sync::OnceLock;

use sch_base::resources::budget::{holding, reserve};
use sch_base::search::{Near, Wanted};
use sch_base::tiles::evaluate::reduce_rows;
use sch_base::tiles::nearest::{farthest_tied, nearest_in, reduce_nearest};
use sch_base::{Context, Cross, Matrix, Pairwise, Result, invalid_parameter};

use crate::calibration::highest;
use crate::decision::{Assessed, Classes};
use crate::training::{FitTo, PerFit, Training};

/// Votes that differ by less are tied.
pub(crate) const ROUNDING: f64 = 1e-9;
/// What a tied class gains for having the nearest voter.
const CASTING_VOTE: f64 = 1e-6;

/// The number of neighbours, and the weight of each fitted object.
#[derive(Clone, Debug)]
pub(crate) struct Neighbours {
    pub k: usize,
    pub weights: Vec<f64>,
}

/// One neighbour of an object.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Voter {
    object: usize,
    /// Its weight, which is lowered if it ties for the last places.
    weight: f64,
    /// The number of voters that are nearer, which is the same for all that tie in distance.
    rank: usize,
}

impl Neighbours {
    pub fn new(k: usize, weights: Vec<f64>) -> Result<Self> {
        let voters = weights.iter().filter(|weight| **weight > 0.0).count();
        if k == 0 || k >= voters {
            return Err(invalid_parameter!(
                "among {voters} objects the neighbours must number from 1 to {}, not {k}",
                voters.saturating_sub(1)
            ));
        }
        Ok(Self { k, weights })
    }

    /// The number of objects of weight 0.
    fn weightless(&self) -> usize {
        self.weights.iter().filter(|weight| **weight == 0.0).count()
    }

    /// The score of each class, for each new object.
    pub fn scores(
        &self,
        new: &dyn Cross,
        groups: &[usize],
        count: usize,
        cx: &Context,
    ) -> Result<Matrix> {
        self.reduce(new, count, cx, |voters, scores| vote(voters, groups, scores))
    }

    /// The mean target, for each new object.
    pub fn means(&self, new: &dyn Cross, targets: &[f64], cx: &Context) -> Result<Matrix> {
        self.reduce(new, 1, cx, |voters, value| value[0] = mean(voters, targets))
    }

    fn reduce(
        &self,
        new: &dyn Cross,
        width: usize,
        cx: &Context,
        reduce: impl Fn(&[Voter], &mut [f64]) + Sync,
    ) -> Result<Matrix> {
        let wanted = Wanted { count: self.k + self.weightless(), has_all_ties: true };
        reduce_nearest(new, wanted, width, cx, &|_, nearest, out| {
            reduce(&self.voters(nearest, |_| true), out);
        })
    }

    /// The first `k` that may vote, and any that tie with them, from a list in order of distance. They are fewer if
    /// the list runs out.
    fn voters(&self, nearest: &[Near], may_vote: impl Fn(usize) -> bool) -> Vec<Voter> {
        let mut eligible = nearest
            .iter()
            .filter(|near| self.weights[near.column] > 0.0 && may_vote(near.column))
            .peekable();
        let mut voters: Vec<Voter> = Vec::new();
        while voters.len() < self.k {
            let Some(&first) = eligible.peek() else { break };
            let rank = voters.len();
            let reach = farthest_tied(first.squared);
            while let Some(&Near { column: object, .. }) =
                eligible.next_if(|near| near.squared <= reach)
            {
                voters.push(Voter { object, weight: self.weights[object], rank });
            }
            let tied = &mut voters[rank..];
            // Rounding must not decide the order in which their votes are added up.
            tied.sort_unstable_by_key(|voter| voter.object);
            let part = ((self.k - rank) as f64 / tied.len() as f64).min(1.0);
            for voter in tied {
                voter.weight *= part;
            }
        }
        voters
    }

    /// What `summarise` makes of the voters of each fitted object.
    pub fn of_fitted<T: Send + Sync>(
        &self,
        source: &dyn Pairwise,
        training: &Training,
        summarise: impl Fn(&[Voter]) -> T + Sync,
        cx: &Context,
    ) -> Result<Vec<PerFit<T>>> {
        let n = self.weights.len();
        let holdout = &training.holdout;
        let found: Vec<OnceLock<PerFit<T>>> = (0..n).map(|_| OnceLock::new()).collect();
        // Records an object's voters, unless too few of so many candidates lie outside its fold.
        let visit = |object: usize, nearest: &[Near], candidates: usize| {
            let voters = PerFit::from_fn(|fit| {
                self.voters(nearest, |voter| training.is_fitted_to(fit, object, voter))
            });
            if voters.other_folds.len() >= self.k || candidates == n {
                found[object].get_or_init(|| PerFit::from_fn(|fit| summarise(voters.get(fit))));
            }
        };

        // Asking for few candidates lets lower bounds rule out most pairs. Few objects have so many neighbours in
        // their own fold that these fall short, and those get a second pass.
        let weightless = self.weightless();
        let spare = 2 + self.k / 4;
        let few = n.min(self.k + spare + weightless + holdout.units.largest());
        let wanted = Wanted { count: few, has_all_ties: true };
        reduce_nearest(source, wanted, 1, cx, &|object, nearest, _| visit(object, nearest, few))?;
        let unfinished: Vec<usize> = (0..n).filter(|&i| found[i].get().is_none()).collect();
        if !unfinished.is_empty() {
            let enough = n.min(self.k + weightless + holdout.folds.largest());
            reduce_rows(source, &unfinished, 1, cx, |rows, strip, _| {
                for (&object, distances) in rows.iter().zip(strip.iter_rows()) {
                    visit(object, &nearest_in(distances, enough), enough);
                }
                Ok(())
            })?;
        }
        let finished =
            |cell: OnceLock<_>| cell.into_inner().expect("the second pass finds all voters");
        Ok(found.into_iter().map(finished).collect())
    }

    /// Classifies the fitted objects.
    pub fn assess(
        &self,
        source: &dyn Pairwise,
        classes: Classes<'_>,
        cx: &Context,
    ) -> Result<Assessed> {
        let listed = self.k.min(classes.count);
        let numbers = classes.groups.len() as f64 * 3.0 * (6 + 2 * listed) as f64;
        reserve(cx, numbers, "the votes of the neighbours", "take fewer objects")?;
        let classes_with_votes = |voters: &[Voter]| -> Box<[(usize, f64)]> {
            let mut scores = vec![0.0; classes.count];
            vote(voters, classes.groups, &mut scores);
            scores.into_iter().enumerate().filter(|(_, score)| *score > 0.0).collect()
        };
        let cx = &holding(cx, numbers);
        let votes = self.of_fitted(source, classes.training, classes_with_votes, cx)?;
        let fitted_scores = |fit: FitTo, object: usize, scores: &mut [f64]| {
            scores.fill(0.0);
            for &(class, score) in votes[object].get(fit) {
                scores[class] = score;
            }
        };
        Ok(classes.assess(&fitted_scores, ROUNDING))
    }
}

/// Each class's share of the vote. Among tied classes, those with the nearest voter get a little more.
fn vote(voters: &[Voter], groups: &[usize], scores: &mut [f64]) {
    let total: f64 = voters.iter().map(|voter| voter.weight).sum();
    scores.fill(0.0);
    for voter in voters {
        scores[groups[voter.object]] += voter.weight / total;
    }

    let top = highest(scores);
    let leads = |score: f64| score >= top - ROUNDING;
    if scores.iter().filter(|score| leads(**score)).count() > 1 {
        let mut deciding_rank = None;
        for voter in voters {
            let score = &mut scores[groups[voter.object]];
            if leads(*score) && *deciding_rank.get_or_insert(voter.rank) == voter.rank {
                *score = top + CASTING_VOTE;
            }
        }
    }
}

/// The weighted mean of the voters' targets.
pub(crate) fn mean(voters: &[Voter], targets: &[f64]) -> f64 {
    let total: f64 = voters.iter().map(|voter| voter.weight).sum();
    voters.iter().map(|voter| voter.weight * targets[voter.object]).sum::<f64>() / total
}
