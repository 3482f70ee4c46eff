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

use std::f64::consts::LN_2;

use sch_base::resources::budget::{afford, reserve};
use sch_base::resources::parallel;
use sch_base::simd::math::{ln_1p, split};
use sch_base::simd::{Arithmetic, Elementwise, Isa, Lanes, MOST_LANES, map_in_place};
use sch_base::vectors::{add_scaled, total};
use sch_base::{Context, Matrix, Result};

use super::Histogram;
use super::entropic::kernel::{ABREAST, Kernel, decay};
use crate::fast::Pace;
use crate::ties::range_of;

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
/// A job takes enough members to multiply about so many entries of the kernel, which pays for a thread.
const LEAST_PRODUCTS_OF_A_JOB: usize = 1 << 18;

/// The logarithm of a positive normal number.
#[derive(Clone, Copy)]
struct Logarithm;

impl Elementwise for Logarithm {
    #[inline(always)]
    fn at<S: Arithmetic>(self, x: Lanes<S>) -> Lanes<S> {
        let (mantissa, exponent) = split(x);
        exponent.mul_add(x.constant(LN_2), ln_1p(mantissa - 1.0))
    }
}

fn greatest(values: &[f64]) -> f64 {
    range_of(values).1
}

/// The masses with these logarithms, which are not far above 0.
fn masses_of(logarithms: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut masses = Vec::from_iter(logarithms.map(|logarithm| -logarithm));
    decay(Isa::detect(), &mut masses);
    masses
}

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

    /// Replaces each `x` by `ln(K·exp(x))`. An entry that comes near the floor of the kernel is summed
    /// again in logarithms.
    fn apply(&self, vectors: &mut [Vec<f64>]) {
        for group in vectors.chunks_mut(ABREAST) {
            // The terms are exp(x − top), which cannot overflow.
            let tops = Vec::from_iter(group.iter().map(|x| greatest(x)));
            let terms = |(x, top): (&Vec<f64>, &f64)| masses_of(x.iter().map(|value| value - top));
            let terms = Vec::from_iter(group.iter().zip(&tops).map(terms));
            let all_sums =
                self.kernel.combine_each(std::array::from_fn(|k| &terms[k % terms.len()][..]));
            for ((x, top), mut sums) in group.iter_mut().zip(tops).zip(all_sums) {
                sums.truncate(x.len());
                map_in_place(Isa::detect(), &mut sums, Logarithm);
                let least_trusted = LEAST_TRUSTED_SUM.ln();
                for (bin, sum) in sums.iter_mut().enumerate() {
                    *sum =
                        if *sum > least_trusted { top + *sum } else { self.in_logarithms(bin, x) };
                }
                *x = sums;
            }
        }
    }

    /// One entry, as `ln Σ exp(−t) = ln Σ exp(−(t − least)) − least` for the exponents `t = cost/ε − x`.
    fn in_logarithms(&self, bin: usize, x: &[f64]) -> f64 {
        let rate = self.epsilon.recip();
        let exponent = |(cost, x): (&f64, &f64)| (cost - self.least_cost) * rate - x;
        let mut terms = Vec::from_iter(self.ground.row(bin).iter().zip(x).map(exponent));
        let (least, _) = range_of(&terms);
        for term in &mut terms {
            *term -= least;
        }
        decay(Isa::detect(), &mut terms);
        total(&terms).ln() - least
    }

    /// Each `ln(K·a_k)`, from the logarithms of the members and of the `b_k`.
    fn arrivals(&self, members: &[Vec<f64>], scalings: &[Vec<f64>]) -> Vec<Vec<f64>> {
        let mut vectors = scalings.to_vec();
        self.apply(&mut vectors);
        for (vector, member) in vectors.iter_mut().zip(members) {
            for (value, mass) in vector.iter_mut().zip(member) {
                *value = mass - *value;
            }
        }
        self.apply(&mut vectors);
        vectors
    }
}

/// What the iteration ends with.
pub(super) struct Centre {
    /// They sum to 1.
    pub masses: Vec<f64>,
    pub has_converged: bool,
}

/// The histogram of mass 1 with the least mean Sinkhorn divergence from members of mass 1.
pub(super) fn barycentre(
    ground: &Matrix,
    members: &[Histogram],
    epsilon: f64,
    cx: &Context,
) -> Result<Centre> {
    let bins = ground.rows();
    let count = members.len() as f64;
    let work = WORK_OF_A_CELL * count * (bins as f64).powi(2);
    afford(cx, work, "averaging the histograms", "take fewer")?;
    // The rows of the kernel, and four vectors for each member, each padded to whole registers.
    let values = (bins as f64 + 4.0 * count) * (bins + MOST_LANES) as f64;
    reserve(cx, values, "averaging the histograms", "take fewer")?;
    let largest_cost = ground.as_slice().iter().fold(0.0, |most, cost| cost.abs().max(most));
    let last_epsilon = epsilon.max(LEAST_EPSILON * largest_cost);
    let first_by_last = largest_cost / (FIRST_COST_BY_EPSILON * last_epsilon);
    let halvings = first_by_last.log2().ceil().max(0.0) as i32;
    let logarithms = |member: &Histogram| {
        let mut logarithms = vec![f64::NEG_INFINITY; bins];
        for (&bin, mass) in member.bins.iter().zip(&member.masses) {
            logarithms[bin] = mass.ln();
        }
        logarithms
    };
    let members = Vec::from_iter(members.iter().map(logarithms));
    let job = LEAST_PRODUCTS_OF_A_JOB.div_ceil(bins * bins).next_multiple_of(ABREAST);
    // Each ln b_k, ln d, and the logarithm of the centre.
    let mut scalings = vec![vec![0.0; bins]; members.len()];
    let mut self_scaling = vec![0.0; bins];
    let mut centre = vec![0.0; bins];
    let mut has_converged = false;
    for stage in (0..=halvings).rev() {
        let gibbs = Gibbs::new(ground, last_epsilon * 2f64.powi(stage), cx)?;
        for _ in 0..MOST_STEPS {
            let jobs = members.chunks(job).zip(scalings.chunks(job));
            let arrivals = parallel::map(cx, jobs, |(members, scalings)| {
                Ok(gibbs.arrivals(members, scalings))
            })?;
            let arrivals = &Vec::from_iter(arrivals.into_iter().flatten());
            // ln(K·d).
            let mut self_arrival = self_scaling.clone();
            gibbs.apply(std::slice::from_mut(&mut self_arrival));
            let self_arrival = &self_arrival;

            centre.clone_from(&self_scaling);
            for arrival in arrivals {
                add_scaled(&mut centre, count.recip(), arrival);
            }
            // The plans bring b_k·(K·a_k) and d·(K·d) to the bins, and each should bring the centre.
            let masses = masses_of(centre.iter().copied());
            let missed_by = |scaling: &[f64], arrival: &[f64]| {
                let mut brought = masses_of(scaling.iter().zip(arrival).map(|(a, b)| a + b));
                for (brought, mass) in brought.iter_mut().zip(&masses) {
                    *brought = (*brought - mass).abs();
                }
                total(&brought)
            };
            let tolerance = if stage > 0 { EARLY_TOLERANCE } else { LAST_TOLERANCE };
            let mut missed = missed_by(&self_scaling, self_arrival);
            for (scaling, arrival) in scalings.iter_mut().zip(arrivals) {
                if missed < tolerance {
                    missed += missed_by(scaling, arrival) / count;
                }
                for (scaling, (centre, arrival)) in
                    scaling.iter_mut().zip(centre.iter().zip(arrival))
                {
                    *scaling = centre - arrival;
                }
            }
            for (scaling, (centre, arrival)) in
                self_scaling.iter_mut().zip(centre.iter().zip(self_arrival))
            {
                *scaling = 0.5 * (*scaling + centre - arrival);
            }
            has_converged = missed < tolerance;
            if has_converged {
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
    let top = greatest(&centre);
    let sum = centre.iter().map(|logarithm| (logarithm - top).exp()).sum::<f64>();
    let masses = centre.iter().map(|logarithm| (logarithm - top).exp() / sum).collect();
    Ok(Centre { masses, has_converged })
}
