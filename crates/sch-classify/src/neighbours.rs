//! The vote of the nearest neighbours.

use sch_base::tiles::nearest::{Reducer, ranked, reduce_nearest};
use sch_base::{Context, Cross, Matrix, Pairwise, Result, invalid_parameter};

use crate::fit::{Fit, Observer, Rule};
use crate::groups::best;
use crate::weighing::Weighing;

/// So many of the nearest objects, where an object that stands for several copies may take several seats.
#[derive(Clone, Debug)]
pub(crate) struct Panel {
    pub seats: usize,
    pub weighing: Weighing,
    /// How many of the nearest objects surely fill the seats, without the object itself.
    reach: usize,
}

/// A member of a panel, with the weight of its vote.
pub(crate) type Voter = (usize, f64);

impl Panel {
    pub fn new(seats: usize, weighing: Weighing) -> Result<Self> {
        let (n, copies) = (weighing.weights.len(), weighing.all_copies());
        if copies < 2.0 {
            return Err(invalid_parameter!(
                "only one object has any weight, but at least two are needed"
            ));
        }
        if seats == 0 || seats as f64 >= copies {
            return Err(invalid_parameter!(
                "among {copies} objects the neighbours must number from 1 to {}, not {seats}",
                copies - 1.0
            ));
        }
        let weightless = weighing.weights.iter().filter(|weight| **weight == 0.0).count();
        Ok(Self { seats, weighing, reach: n.min(seats.saturating_add(1 + weightless)) })
    }

    /// Reduces each row of a source to `width` numbers, given its position and its nearest objects.
    pub fn reduce(
        &self,
        source: &dyn Cross,
        width: usize,
        cx: &Context,
        reduce: Reducer<'_, usize>,
    ) -> Result<Matrix> {
        reduce_nearest(source, self.reach, width, cx, &|row, distances, out| {
            reduce(row, &ranked(distances, self.reach), out);
        })
    }

    /// Fills the seats in order, without one copy of the object that is left out.
    pub fn voters(&self, nearest: &[usize], left_out: Option<usize>) -> Vec<Voter> {
        let (mut free, mut voters) = (self.seats as f64, Vec::new());
        for &object in nearest {
            let copies = self.weighing.copies(object);
            let seats = (copies - f64::from(left_out == Some(object))).min(free);
            if seats > 0.0 {
                voters.push((object, seats * (self.weighing.weights[object] / copies)));
                free -= seats;
            }
        }
        voters
    }

    /// Each group's votes, and a fraction of a vote that is larger the nearer its nearest voter is.
    pub fn vote(&self, voters: &[Voter], groups: &[usize], scores: &mut [f64]) {
        let mean = voters.iter().map(|(_, weight)| weight).sum::<f64>() / self.seats as f64;
        // Votes that are not whole may differ by little, and the fraction must only break ties.
        let (fraction, mut rank) = (if self.weighing.counts_copies { 1.0 } else { 1e-9 }, 0.0);
        scores.fill(0.0);
        for &(voter, weight) in voters {
            let (score, votes) = (&mut scores[groups[voter]], weight / mean);
            *score += if *score == 0.0 { votes + fraction / (rank + 2.0) } else { votes };
            rank += votes;
        }
    }
}

/// The weighted mean of the voters' targets.
pub(crate) fn mean(voters: &[Voter], targets: &[f64]) -> f64 {
    let total: f64 = voters.iter().map(|(_, weight)| weight).sum();
    voters.iter().map(|&(voter, weight)| weight * targets[voter]).sum::<f64>() / total
}

pub(crate) fn fit(
    source: &dyn Pairwise,
    groups: &[usize],
    count: usize,
    panel: Panel,
    observe: &Observer<'_>,
    cx: &Context,
) -> Result<Fit> {
    let chosen = panel.reduce(source, 2, cx, &|own, nearest, chosen| {
        let mut scores = vec![0.0; count];
        for (chosen, left_out) in chosen.iter_mut().zip([None, Some(own)]) {
            panel.vote(&panel.voters(nearest, left_out), groups, &mut scores);
            *chosen = best(&scores) as f64;
        }
        observe(own, &scores);
    })?;
    let [resubstitution, leave_one_out] =
        [0, 1].map(|k| chosen.iter_rows().map(|row| row[k] as usize).collect());
    Ok(Fit { rule: Rule::Neighbours(panel), resubstitution, leave_one_out })
}
