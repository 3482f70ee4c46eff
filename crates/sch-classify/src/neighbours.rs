//! The vote of the nearest neighbours.

use sch_base::tiles::evaluate::reduce_rows;
use sch_base::{Context, Pairwise, Result, invalid_parameter};

use crate::fit::{Fit, Rule};
use crate::groups::best;

/// Squared distances within this share of each other are tied. That is more than computing them
/// loses, and small enough for kernels near saturation, whose distances crowd below 2.
const TIE: f64 = 1e-12;

pub(crate) fn fit(
    source: &dyn Pairwise,
    groups: &[usize],
    count: usize,
    voters: usize,
    cx: &Context,
) -> Result<Fit> {
    let n = groups.len();
    if !(1..n).contains(&voters) {
        return Err(invalid_parameter!(
            "among {n} objects the neighbours must number from 1 to {}, not {voters}",
            n - 1
        ));
    }
    let chosen = reduce_rows(source, &Vec::from_iter(0..n), 2, cx, |rows, strip, chosen| {
        let mut scores = vec![0.0; count];
        for ((own, distances), chosen) in
            rows.iter().zip(strip.iter_rows()).zip(chosen.chunks_mut(2))
        {
            let all = nearest(distances, voters + 1);
            let others: Vec<usize> = all.iter().copied().filter(|other| other != own).collect();
            for (chosen, neighbours) in chosen.iter_mut().zip([all, others]) {
                vote(&neighbours[..voters], groups, &mut scores);
                *chosen = best(&scores) as f64;
            }
        }
        Ok(())
    })?;
    let [resubstitution, leave_one_out] =
        [0, 1].map(|k| chosen.iter_rows().map(|row| row[k] as usize).collect());
    Ok(Fit { rule: Rule::Neighbours(voters), resubstitution, leave_one_out })
}

/// The nearest objects in order. Those that tie with the nearest one left come next, the earliest
/// first.
pub(crate) fn nearest(distances: &[f64], count: usize) -> Vec<usize> {
    let order = |a: &usize, b: &usize| distances[*a].total_cmp(&distances[*b]);
    let is_within = |j: usize, distance: f64| distances[j] <= distance * (1.0 + TIE);
    let (mut kept, mut bar, mut limit) = (Vec::new(), f64::INFINITY, 2 * count);
    for (j, distance) in distances.iter().enumerate() {
        // An object at the bar has enough earlier ones that are as near, and so loses any tie.
        if *distance < bar {
            kept.push(j);
            if kept.len() == limit {
                bar = distances[*kept.select_nth_unstable_by(count - 1, order).1];
                kept.retain(|&j| is_within(j, bar));
                limit = 2 * kept.len();
            }
        }
    }
    kept.sort_unstable_by(order);
    let mut ranked = 0;
    while ranked < count.min(kept.len()) {
        let (least, rest) = (distances[kept[ranked]], &mut kept[ranked..]);
        let tied = rest.iter().take_while(|&&j| is_within(j, least)).count();
        rest[..tied].sort_unstable();
        ranked += tied;
    }
    kept.truncate(count);
    kept
}

/// Each group's votes, and a fraction that is larger the nearer its nearest voter is.
pub(crate) fn vote(neighbours: &[usize], groups: &[usize], scores: &mut [f64]) {
    scores.fill(0.0);
    for (rank, &neighbour) in neighbours.iter().enumerate() {
        let score = &mut scores[groups[neighbour]];
        *score += if *score == 0.0 { 1.0 + 1.0 / (rank + 2) as f64 } else { 1.0 };
    }
}
