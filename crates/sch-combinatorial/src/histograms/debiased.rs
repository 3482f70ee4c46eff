//! The debiased Sinkhorn barycentre (Janati, Cuturi and Gramfort, 2020), in logarithms.

use sch_base::resources::budget::{afford, reserve};
use sch_base::resources::parallel;
use sch_base::simd::Isa;
use sch_base::{Context, Matrix, Result};

use super::Histogram;
use super::entropic::kernel::{Kernel, decay};
use crate::fast::Pace;

/// The mean mass by which the members' plans may miss the centre, at the last stage and at those before.
const TOLERANCE: [f64; 2] = [1e-6, 1e-3];
/// The steps of a stage. The iteration slows down where the centre tends to 0, which changes it little.
const MOST_STEPS: usize = 3000;
/// The first stage has an `ε` of at least the largest cost over this.
const WARM: f64 = 100.0;

/// Products with `exp(−ground/ε)`.
struct Gibbs<'a> {
    ground: &'a Matrix,
    least: f64,
    epsilon: f64,
    kernel: Kernel,
}

impl<'a> Gibbs<'a> {
    fn new(ground: &'a Matrix, epsilon: f64, cx: &Context) -> Result<Self> {
        let least = ground.as_slice().iter().copied().fold(f64::INFINITY, f64::min);
        let kernel = Kernel::new(Isa::detect(), ground.shape(), &mut Pace::new(cx), |i, row| {
            row.iter_mut()
                .zip(ground.row(i))
                .for_each(|(out, cost)| *out = (cost - least) / epsilon);
        })?;
        Ok(Self { ground, least, epsilon, kernel })
    }

    /// `ln(K·exp(x))`. An entry that comes near the floor of the kernel is summed again in logarithms.
    fn apply(&self, x: &[f64]) -> Vec<f64> {
        let top = x.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let (mut terms, mut sums) =
            (Vec::from_iter(x.iter().map(|own| top - own)), vec![0.0; x.len()]);
        decay(Isa::detect(), &mut terms);
        self.kernel.combine(&terms, &mut sums);
        for (sum, costs) in sums.iter_mut().zip(self.ground.iter_rows()) {
            if *sum > 1e-110 {
                *sum = top + sum.ln();
                continue;
            }
            let (rate, pairs) = (self.epsilon.recip(), costs.iter().zip(x));
            terms
                .iter_mut()
                .zip(pairs)
                .for_each(|(out, (cost, x))| *out = (cost - self.least) * rate - x);
            let least = terms
                .iter()
                .fold(f64::INFINITY, |least, &own| if own < least { own } else { least });
            terms.iter_mut().for_each(|own| *own -= least);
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
    let (bins, count) = (ground.rows(), members.len() as f64);
    afford(cx, 2000.0 * count * (bins as f64).powi(2), "averaging the histograms", "take fewer")?;
    reserve(
        cx,
        (bins as f64 + 3.0 * count) * (bins + 8) as f64,
        "averaging the histograms",
        "take fewer",
    )?;
    let largest = ground.as_slice().iter().fold(0.0, |most, own| own.abs().max(most));
    let last = epsilon.max(1e-9 * largest);
    let stages = (largest / (WARM * last)).log2().ceil().max(0.0) as i32;
    // The scalings on the centre's side of each member's plan, and of its plan with itself.
    let (mut scalings, mut own) = (vec![vec![0.0; bins]; members.len()], vec![0.0; bins]);
    let mut centre = vec![0.0; bins];
    for stage in (0..=stages).rev() {
        let gibbs = Gibbs::new(ground, last * 2f64.powi(stage), cx)?;
        for _ in 0..MOST_STEPS {
            let arrivals =
                parallel::map(cx, members.iter().zip(&scalings), |(member, scaling)| {
                    let (sums, mut sent) = (gibbs.apply(scaling), vec![f64::NEG_INFINITY; bins]);
                    member
                        .bins
                        .iter()
                        .zip(&member.masses)
                        .for_each(|(&i, mass)| sent[i] = mass.ln() - sums[i]);
                    Ok(gibbs.apply(&sent))
                })?;
            for (j, mass) in centre.iter_mut().enumerate() {
                *mass = own[j] + arrivals.iter().map(|arrival| arrival[j]).sum::<f64>() / count;
            }
            let (masses, sums) =
                (Vec::from_iter(centre.iter().map(|own| own.exp())), gibbs.apply(&own));
            let mut missed = 0.0;
            for j in 0..bins {
                for (scaling, arrival) in scalings.iter_mut().zip(&arrivals) {
                    missed += ((scaling[j] + arrival[j]).exp() - masses[j]).abs() / count;
                    scaling[j] = centre[j] - arrival[j];
                }
                missed += ((own[j] + sums[j]).exp() - masses[j]).abs();
                own[j] = 0.5 * (own[j] + centre[j] - sums[j]);
            }
            if missed < TOLERANCE[usize::from(stage > 0)] {
                break;
            }
        }
        // Halving ε doubles the logarithm of each scaling, relative to the centre's own.
        for scaling in scalings.iter_mut().filter(|_| stage > 0) {
            scaling.iter_mut().zip(&own).for_each(|(value, own)| *value = 2.0 * *value - own);
        }
    }
    let top = centre.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let total = centre.iter().map(|own| (own - top).exp()).sum::<f64>();
    Ok(centre.iter().map(|own| (own - top).exp() / total).collect())
}
