//! The debiased Sinkhorn barycentre (Janati, Cuturi and Gramfort 2020).
//!
//! The *members* are the histograms that are averaged, the *centre* is their barycentre, and `ground`
//! holds the symmetric costs between bins. With `K = exp(−ground/ε)`, member `k` has the transport plan
//! `diag(a_k)·K·diag(b_k)` to the centre, and the centre has the plan `diag(d)·K·diag(d)` to itself.
//! The vectors `a_k`, `b_k` and `d` are the *scalings*. Each step sets, in this order and bin by bin,
//!
//! ```text
//! a_k    = member_k / (K·b_k)
//! centre = d · geometric mean of the K·a_k
//! b_k    = centre / (K·a_k)
//! d      = √(d · centre / (K·d))
//! ```
//!
//! The centre and all scalings are held as logarithms, and `ε` is halved in stages.

use sch_base::resources::budget::{afford, reserve};
use sch_base::resources::parallel;
use sch_base::simd::{Isa, MOST_LANES};
use sch_base::{Context, Matrix, Result};

use super::Histogram;
use super::entropic::kernel::{Kernel, decay};
use crate::fast::Pace;

/// Roughly the operations for each member and each two bins, over all the steps.
const WORK_OF_A_CELL: f64 = 2000.0;
/// The mass by which the plans may miss the centre at the last stage: the mean over the members' plans,
/// plus that of the centre's own.
const LAST_TOLERANCE: f64 = 1e-6;
/// The same at the earlier stages, which only give the next one its start.
const EARLY_TOLERANCE: f64 = 1e-3;
/// The steps of a stage. The iteration slows down where the centre tends to 0, which changes it little.
const MOST_STEPS: usize = 3000;
/// The first stage has an `ε` of at least the largest cost over this.
const FIRST_COST_BY_EPSILON: f64 = 100.0;
/// `ε` is at least this share of the largest cost, or rounding would decide the exponents.
const LEAST_EPSILON: f64 = 1e-9;
/// [`decay`] raises every entry to a floor of `e⁻³⁰⁰ ≈ 5·10⁻¹³¹`. A smaller sum than this may owe digits
/// to that floor.
const LEAST_TRUSTED_SUM: f64 = 1e-110;

/// Products with `exp(−ground/ε)`.
struct Gibbs<'a> {
    ground: &'a Matrix,
    /// Taken off every cost, so that the largest entry of `K` is 1. The scalings absorb the factor.
    least_cost: f64,
    epsilon: f64,
    kernel: Kernel,
}

impl<'a> Gibbs<'a> {
    fn new(ground: &'a Matrix, epsilon: f64, cx: &Context) -> Result<Self> {
        let least_cost = ground.as_slice().iter().copied().fold(f64::INFINITY, f64::min);
        let kernel = Kernel::new(Isa::detect(), ground.shape(), &mut Pace::new(cx), |i, row| {
            for (out, cost) in row.iter_mut().zip(ground.row(i)) {
                *out = (cost - least_cost) / epsilon;
            }
        })?;
        Ok(Self { ground, least_cost, epsilon, kernel })
    }

    /// `ln(K·exp(x))`. An entry that comes near the floor of the kernel is summed again in logarithms.
    fn apply(&self, x: &[f64]) -> Vec<f64> {
        let top = x.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        // `decay` takes t to exp(−t), so the terms become exp(x − top), which cannot overflow.
        let mut terms = Vec::from_iter(x.iter().map(|value| top - value));
        let mut sums = vec![0.0; x.len()];
        decay(Isa::detect(), &mut terms);
        self.kernel.combine(&terms, &mut sums);
        for (sum, costs) in sums.iter_mut().zip(self.ground.iter_rows()) {
            if *sum > LEAST_TRUSTED_SUM {
                *sum = top + sum.ln();
                continue;
            }
            // ln Σ exp(−t) = ln Σ exp(−(t − least)) − least, for the exponents t = cost/ε − x.
            let rate = self.epsilon.recip();
            let pairs = costs.iter().zip(x);
            for (out, (cost, x)) in terms.iter_mut().zip(pairs) {
                *out = (cost - self.least_cost) * rate - x;
            }
            let least = terms
                .iter()
                .fold(f64::INFINITY, |least, &term| if term < least { term } else { least });
            for term in terms.iter_mut() {
                *term -= least;
            }
            decay(Isa::detect(), &mut terms);
            *sum = terms.iter().sum::<f64>().ln() - least;
        }
        sums
    }
}

/// The histogram of mass 1 with the least mean Sinkhorn divergence from members of mass 1.
pub(super) fn barycentre(
    ground: &Matrix,
    members: &[Histogram],
    epsilon: f64,
    cx: &Context,
) -> Result<Vec<f64>> {
    let bins = ground.rows();
    let count = members.len() as f64;
    let work = WORK_OF_A_CELL * count * (bins as f64).powi(2);
    afford(cx, work, "averaging the histograms", "take fewer")?;
    // The rows of the kernel, and three vectors for each member, each padded to whole registers.
    let values = (bins as f64 + 3.0 * count) * (bins + MOST_LANES) as f64;
    reserve(cx, values, "averaging the histograms", "take fewer")?;
    let largest_cost = ground.as_slice().iter().fold(0.0, |most, cost| cost.abs().max(most));
    let last_epsilon = epsilon.max(LEAST_EPSILON * largest_cost);
    let first_by_last = largest_cost / (FIRST_COST_BY_EPSILON * last_epsilon);
    let halvings = first_by_last.log2().ceil().max(0.0) as i32;
    // Each ln b_k, ln d, and the logarithm of the centre.
    let mut scalings = vec![vec![0.0; bins]; members.len()];
    let mut self_scaling = vec![0.0; bins];
    let mut centre = vec![0.0; bins];
    for stage in (0..=halvings).rev() {
        let gibbs = Gibbs::new(ground, last_epsilon * 2f64.powi(stage), cx)?;
        for _ in 0..MOST_STEPS {
            // Each ln(K·a_k).
            let arrivals =
                parallel::map(cx, members.iter().zip(&scalings), |(member, scaling)| {
                    let sums = gibbs.apply(scaling);
                    // ln a_k, which is −∞ where the member has no mass.
                    let mut sent = vec![f64::NEG_INFINITY; bins];
                    for (&i, mass) in member.bins.iter().zip(&member.masses) {
                        sent[i] = mass.ln() - sums[i];
                    }
                    Ok(gibbs.apply(&sent))
                })?;
            for (j, ln_mass) in centre.iter_mut().enumerate() {
                *ln_mass = self_scaling[j]
                    + arrivals.iter().map(|arrival| arrival[j]).sum::<f64>() / count;
            }
            let masses = Vec::from_iter(centre.iter().map(|logarithm| logarithm.exp()));
            // ln(K·d).
            let self_arrival = gibbs.apply(&self_scaling);
            // The plans bring b_k·(K·a_k) and d·(K·d) to the bins, and each should bring the centre.
            let mut missed = 0.0;
            for j in 0..bins {
                for (scaling, arrival) in scalings.iter_mut().zip(&arrivals) {
                    missed += ((scaling[j] + arrival[j]).exp() - masses[j]).abs() / count;
                    scaling[j] = centre[j] - arrival[j];
                }
                missed += ((self_scaling[j] + self_arrival[j]).exp() - masses[j]).abs();
                self_scaling[j] = 0.5 * (self_scaling[j] + centre[j] - self_arrival[j]);
            }
            let tolerance = if stage > 0 { EARLY_TOLERANCE } else { LAST_TOLERANCE };
            if missed < tolerance {
                break;
            }
        }
        // The start of the next stage: ε·ln(b_k/d) changes little, so halving ε doubles ln(b_k/d).
        if stage > 0 {
            for scaling in &mut scalings {
                for (value, of_centre) in scaling.iter_mut().zip(&self_scaling) {
                    *value = 2.0 * *value - of_centre;
                }
            }
        }
    }
    // From logarithms to masses that sum to 1.
    let top = centre.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let total = centre.iter().map(|logarithm| (logarithm - top).exp()).sum::<f64>();
    Ok(centre.iter().map(|logarithm| (logarithm - top).exp() / total).collect())
}
