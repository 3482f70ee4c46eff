//! Rarefying: drawing equally many units from each row of counts, without replacement.
//!
//! The draw is multivariate hypergeometric. It is made one feature at a time, since the units that a
//! feature gets are hypergeometric, given those of the features before it.

use std::collections::HashMap;

use sch_base::random::Random;
use sch_base::resources::parallel::{self, blocks};
use sch_base::text::Exact;
use sch_base::{Context, Result, SparseMatrix, invalid_data};

/// Sums of counts are exact up to this.
const LARGEST_TOTAL: f64 = 9e15;
/// The cells that make a job worth a thread.
const CELLS_OF_A_JOB: usize = 20_000;

/// The tails of a distribution end where a term falls below this share of that of the mode.
const NEGLIGIBLE_TERM: f64 = 1e-16;

/// The table with `depth` units in each row.
pub(super) fn rarefied(
    table: &SparseMatrix,
    depth: u32,
    seed: u64,
    cx: &Context,
) -> Result<SparseMatrix> {
    let (n, width) = table.shape();
    let totals = table.totals();
    let depth = f64::from(depth);
    if let Some((i, k, x)) = table.entries().find(|(.., x)| x.fract() != 0.0) {
        let error = invalid_data!("{} is no whole number, but rarefy draws from counts", Exact(x));
        return Err(error.or("give the raw counts, and rarefy first").at_object(i).at_feature(k));
    }
    if let Some(i) = totals.iter().position(|total| !(depth..=LARGEST_TOTAL).contains(total)) {
        let error = invalid_data!("{depth} units cannot be drawn from its {}", Exact(totals[i]));
        return Err(error.or("remove it").or("change the depth").at_object(i));
    }
    let streams = streams(table);
    let rows_of_a_job = CELLS_OF_A_JOB * n / table.values().len().max(1);
    let drawn = parallel::map(cx, blocks(n, rows_of_a_job.max(1)), |rows| {
        let mut counts = Vec::new();
        let mut weights = Vec::new();
        for i in rows {
            let mut random = Random::stream(seed, streams[i]);
            let mut left = totals[i];
            let mut wanted = depth;

            for &count in table.row(i).1 {
                let taken = hypergeometric(count, left - count, wanted, &mut weights, &mut random);
                left -= count;
                wanted -= taken;
                counts.push(taken);
            }
        }
        cx.checkpoint()?;
        Ok(counts)
    })?;
    let mut result = SparseMatrix::without_rows(width)?;
    let mut counts = drawn.into_iter().flatten();
    for i in 0..n {
        result.push_row(table.row(i).0.iter().copied().zip(&mut counts))?;
    }
    Ok(result)
}

/// The number of each row's random stream: a hash of its counts, and of how many copies come before it.
fn streams(table: &SparseMatrix) -> Vec<u64> {
    let mut copies = HashMap::new();
    let stream = |i: usize| {
        let hash =
            table.cells(i).fold(0, |hash, (k, count)| mix(mix(hash, k.into()), count as u64));
        mix(hash, *copies.entry(hash).and_modify(|earlier| *earlier += 1).or_insert(0))
    };
    (0..table.shape().0).map(stream).collect()
}

/// Adds a value to a hash, by the finaliser of SplitMix64.
fn mix(hash: u64, value: u64) -> u64 {
    let z = (hash ^ value).wrapping_add(0x9e37_79b9_7f4a_7c15);
    let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}

/// How many of `draws` units are among the `marked`, when there are `others` too. It inverts the
/// distribution, whose terms follow from that of the mode by their ratios.
fn hypergeometric(
    marked: f64,
    others: f64,
    draws: f64,
    weights: &mut Vec<(f64, f64)>,
    random: &mut Random,
) -> f64 {
    let least = (draws - others).max(0.0);
    let most = marked.min(draws);
    let mode =
        ((draws + 1.0) * (marked + 1.0) / (marked + others + 2.0)).floor().clamp(least, most);
    // P(k + 1)/P(k).
    let ratio = |k: f64| (marked - k) * (draws - k) / ((k + 1.0) * (others - draws + k + 1.0));
    weights.clear();
    weights.push((mode, 1.0));
    for (end, step) in [(most, 1.0), (least, -1.0)] {
        let mut k = mode;
        let mut weight = 1.0;
        while k != end && weight > NEGLIGIBLE_TERM {
            weight = if step > 0.0 { weight * ratio(k) } else { weight / ratio(k - 1.0) };
            k += step;
            weights.push((k, weight));
        }
    }
    let mut left = random.uniform() * weights.iter().map(|(_, weight)| weight).sum::<f64>();
    for &(k, weight) in weights.iter() {
        left -= weight;
        if left <= 0.0 {
            return k;
        }
    }
    mode
}
