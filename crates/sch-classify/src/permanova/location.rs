//! Whether the centroids of groups of independent objects differ: one-way PERMANOVA.
//!
//! A group of `m` has the sum of squares `Σ Dᵢⱼ/m`, over its pairs, and what the groups leave of the total lies between
//! them. This is the test of a [design](crate::terms) of one factor, made much faster: both of its statistics follow
//! from those sums, so a shuffle needs one pass over the matrix and no product.

use std::ops::Range;

use sch_base::resources::budget::{afford, room, sharing};
use sch_base::resources::parallel::{self, blocks};
use sch_base::resources::task::Task;
use sch_base::simd::Isa;
use sch_base::{Context, Matrix, Result};

use super::distances::GroupedDistances;
use super::pair_sums::{Plan, Shuffled};
use super::weights::{Sums, add_weighted, group_weights};
use crate::f_test::f_ratio;
use crate::sampling::Shuffles;
use crate::terms::{Anova, Correction, Ratio, Statistics, Tally, TermTest, inflation};

/// Shuffles that a thread draws at a time, and the fewest in a pass over the matrix.
const BATCH: usize = 32;
/// Rows that a thread sums at a time.
const STRIP: usize = 64;
/// With fewer objects a pass is too short to share, so each thread takes whole passes.
const OBJECTS_TO_SHARE: usize = 400;
/// Roughly the operations for each object to draw a shuffle, and test the dispersions with another.
pub(super) const SHUFFLE_WORK: f64 = 100.0;

/// Checks that so many shuffles of groups of these sizes are within the work budget.
pub(super) fn require_work(sizes: &[usize], permutations: usize, cx: &Context) -> Result<()> {
    let plan = Plan::new(sizes);
    let n = plan.objects();
    let work = permutations as f64 * (plan.work() + SHUFFLE_WORK * n as f64);
    afford(cx, work, format_args!("{permutations} permutations of {n} objects"), "take fewer")
}

/// The table of the groups, whose only term has this name.
pub(super) fn test(
    name: &str,
    distances: &GroupedDistances<'_>,
    shuffles: &Shuffles,
    cx: &Context,
) -> Result<Anova> {
    let GroupedDistances { squared, groups, sizes, total, .. } = distances;
    let mut sums = Sums::default();
    for (weights, pair_sum) in group_weights(sizes).iter().zip(&distances.pair_sums) {
        add_weighted(&mut sums, weights, *pair_sum);
    }
    // A group's residuals carry no other group's spread, so there is no bias.
    let correction = Correction { bias: 1.0, inflation: inflation_of(distances) };
    let test = Test {
        squared,
        groups,
        shuffles,
        plan: Plan::new(sizes),
        total: *total,
        observed: statistics(sums, *total).corrected(correction, shuffles),
    };
    let tally = test.tally(cx)?;

    let within = sums[0];
    let freedom = (sizes.len() - 1, groups.len() - sizes.len());
    let term = TermTest {
        name: name.to_owned(),
        freedom,
        squares: total - within,
        explained: 1.0 - within / total,
        f: f_ratio(total - within, within, freedom),
        significance: Some(shuffles.significance(tally.hits, tally.classical_hits)),
        moves_units: false,
    };
    Ok(Anova {
        terms: vec![term.clone()],
        model: term,
        residual: (freedom.1, within),
        residual_among_units: None,
        total: *total,
        adjusted: 1.0 - within / total * (groups.len() - 1) as f64 / freedom.1 as f64,
    })
}

/// The [`inflation`] for one factor, whose `Gᵢⱼ` is `1/m − 1/n` within a group of `m`, and else `−1/n`.
fn inflation_of(distances: &GroupedDistances<'_>) -> f64 {
    let GroupedDistances { groups, sizes, total, .. } = distances;
    let n = groups.len() as f64;
    let residuals =
        Vec::from_iter(distances.to_centroids().iter().map(|radius| radius * radius / total));
    let pooled = residuals.iter().sum::<f64>() / (n - sizes.len() as f64);
    let mut leverages = Vec::new();
    let mut spreads = Vec::new();
    let mut sums = vec![0.0; sizes.len()];
    for (residual, &group) in residuals.iter().zip(*groups) {
        let size = sizes[group] as f64;
        let spread = if size > 1.0 { residual * size / (size - 1.0) } else { pooled };
        leverages.push(1.0 / size - 1.0 / n);
        spreads.push(spread);
        sums[group] += spread;
    }
    let mut all_pairs = (sums.iter().sum::<f64>() / n).powi(2);
    for (sum, &size) in sums.iter().zip(sizes) {
        all_pairs += (sum / size as f64).powi(2) * (1.0 - 2.0 * size as f64 / n);
    }
    inflation(&leverages, &spreads, all_pairs)
}

/// As shares of the total, so that their products neither overflow nor underflow.
fn statistics([within, noise]: Sums, total: f64) -> Statistics {
    let term = 1.0 - within / total;
    Statistics {
        robust: Ratio { term, noise: noise / total },
        classical: Ratio { term, noise: within / total },
    }
}

struct Test<'a> {
    squared: &'a Matrix,
    groups: &'a [usize],
    shuffles: &'a Shuffles,
    plan: Plan,
    total: f64,
    observed: Statistics,
}

impl Test<'_> {
    fn tally(&self, cx: &Context) -> Result<Tally> {
        let n = self.plan.objects();
        let count = self.shuffles.len();
        let (masks, sums) = self.plan.size();
        // The numbers that one shuffle takes: for all the threads, and for each.
        let shared = (masks + 2 * (n.div_ceil(STRIP) + 1)) as f64;
        let of_thread = sums as f64;
        // The other half of the room is for more threads.
        let fitting = (0.5 * room(cx) / (shared + of_thread)) as usize;
        let pass = fitting.clamp(BATCH, self.plan.best_pass()).min(count);
        let shared = pass as f64 * shared;
        let of_thread = pass as f64 * of_thread + 2.0 * n as f64;
        let alone = cx.clone().with_threads(1);
        let shares_passes = n < OBJECTS_TO_SHARE;
        let among_passes =
            if shares_passes { sharing(cx, 0.0, shared + of_thread) } else { alone.clone() };
        let in_a_pass = if shares_passes { alone } else { sharing(cx, shared, of_thread) };
        let task = Task::start(cx, "permutations", count as u64)?;
        let passes = parallel::map(&among_passes, blocks(count, pass), |numbers| {
            self.tally_of(&self.draw(numbers, &in_a_pass)?, &task, &in_a_pass)
        })?;
        let mut sum = Tally::default();
        for tally in passes {
            sum.add(tally);
        }
        Ok(sum)
    }

    /// The groups under the shuffles of these numbers.
    fn draw(&self, numbers: Range<usize>, cx: &Context) -> Result<Shuffled> {
        let batches = parallel::map(cx, blocks(numbers.len(), BATCH), |batch| {
            let draw = |k: usize, groups: &mut [u32]| {
                let order = self.shuffles.order(numbers.start + batch.start + k);
                for (group, place) in groups.iter_mut().zip(order) {
                    *group = self.groups[place] as u32;
                }
            };
            Ok(self.plan.prepare(batch.len(), draw))
        })?;
        let mut all = Shuffled::default();
        for batch in batches {
            all.append(batch);
        }
        Ok(all)
    }

    /// One pass over the matrix, for some shuffles.
    fn tally_of(&self, shuffled: &Shuffled, task: &Task<'_>, cx: &Context) -> Result<Tally> {
        let n = self.groups.len() as f64;
        let done_above = |row: usize| (shuffled.len() as f64 * (row as f64 / n).powi(2)) as u64;
        // The longest strips go first, so that the threads finish together.
        let strips = parallel::map(cx, blocks(self.groups.len(), STRIP).rev(), |rows| {
            let sums = self.plan.sums(Isa::detect(), self.squared, shuffled, rows.clone());
            task.advance(done_above(rows.end) - done_above(rows.start))?;
            Ok(sums)
        })?;
        let mut tally = Tally::default();
        for shuffle in 0..shuffled.len() {
            let mut sums = Sums::default();
            for strip in &strips {
                add_weighted(&mut sums, &strip[shuffle], 1.0);
            }
            tally.count(statistics(sums, self.total), self.observed, 1.0);
        }
        Ok(tally)
    }
}
