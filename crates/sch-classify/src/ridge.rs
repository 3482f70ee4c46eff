//! Ridge regression on the scalar products, with leave-one-out in closed form.
//!
//! With the eigenpairs `(λ, u)` that are orthogonal to the constant, the residuals are `GY`, where
//! `G = Σ uu′·P/(λ + P)`. Leaving object `i` out divides its residual by `G_ii`.

use sch_base::resources::budget::{afford, reserve, sharing};
use sch_base::text::Exact;
use sch_base::tiles::evaluate::symmetric;
use sch_base::vectors::{add_scaled, dot, length, mean_row, scale};
use sch_base::{Context, Matrix, Pairwise, Result, invalid_parameter};
use sch_core::internal::linalg::{EIGEN_COPIES, View, product, symmetric_eigen};
use sch_core::internal::{ZERO_EIGENVALUE, centre};

use crate::accuracy::Accuracy;
use crate::fit::{Fit, Rule, Trial};
use crate::groups::best;

pub(crate) fn fit(
    source: &dyn Pairwise,
    groups: &[usize],
    count: usize,
    penalties: Option<&[f64]>,
    cx: &Context,
) -> Result<Fit> {
    if let Some(wrong) =
        penalties.into_iter().flatten().find(|penalty| !(1e-300..=1e300).contains(*penalty))
    {
        return Err(invalid_parameter!(
            "the penalty of ridge must be positive and finite, not {}",
            Exact(*wrong)
        ));
    }
    let spectrum = Spectrum::new(source, groups, count, cx)?;
    let penalties = penalties.map_or_else(|| spectrum.usual_penalties(), <[f64]>::to_vec);
    let (mut trials, mut leader) = (Vec::<Trial>::new(), None);
    for penalty in penalties {
        let (trial, predictions) = spectrum.assess(penalty, groups, cx)?;
        if trials.iter().all(|earlier| trial.error < earlier.error) {
            leader = Some((trials.len(), predictions));
        }
        trials.push(trial);
        cx.checkpoint()?;
    }
    let (chosen, [resubstitution, leave_one_out]) =
        leader.ok_or_else(|| invalid_parameter!("ridge needs a penalty to try"))?;

    // A new object has the scalar products −½(e − mean distances), up to a constant that drops out.
    let penalty = trials[chosen].penalty;
    let loadings = spectrum
        .filtered(|value| if value > 0.0 { -0.5 / (value + penalty) } else { 0.0 }, cx)?
        .transposed();
    let mut offsets: Vec<f64> =
        loadings.iter_rows().map(|row| -dot(row, &spectrum.mean_distances)).collect();
    groups.iter().for_each(|&group| offsets[group] += 1.0 / groups.len() as f64);
    Ok(Fit {
        rule: Rule::Ridge { loadings, offsets, trials, chosen },
        resubstitution,
        leave_one_out,
    })
}

struct Spectrum {
    /// Those that are negative, or lost in rounding, are 0.
    values: Vec<f64>,
    /// A row for the constant, and then one for each value.
    vectors: Matrix,
    /// For each value and each group, the sum of the vector over its members.
    targets: Matrix,
    mean_distances: Vec<f64>,
}

impl Spectrum {
    fn new(source: &dyn Pairwise, groups: &[usize], count: usize, cx: &Context) -> Result<Self> {
        let (n, size) = (groups.len(), groups.len() as f64);
        let (what, way_out) =
            (format!("ridge on {n} objects"), "take the centroid or the nearest neighbours");
        reserve(cx, size * (EIGEN_COPIES * size + 4.0 * count as f64), &what, way_out)?;
        afford(cx, size * size * (10.0 * size + 100.0 * count as f64), &what, way_out)?;
        let mut products = symmetric(source, cx)?;
        let mean_distances = mean_row(&products, |_| 1.0 / size);
        centre(&mut products, &vec![1.0 / size; n], -0.5);
        // Raised above all the others, the constant cannot mix with small eigenvalues.
        let norm = Some(length(products.as_slice())).filter(|norm| *norm > 0.0).unwrap_or(1.0);
        products.as_mut_slice().iter_mut().for_each(|entry| *entry += 2.0 * norm / size);
        let cx = &sharing(cx, EIGEN_COPIES * size * size, 0.0);
        let eigen = symmetric_eigen(products, Some(cx))?;
        let values = eigen.values[1..]
            .iter()
            .map(|&value| if value > 1e-3 * ZERO_EIGENVALUE * norm { value } else { 0.0 });
        let mut targets = Matrix::zeros(n - 1, count)?;
        for (k, vector) in eigen.vectors.iter_rows().skip(1).enumerate() {
            groups.iter().zip(vector).for_each(|(&group, entry)| targets[(k, group)] += entry);
        }
        Ok(Self { values: values.collect(), vectors: eigen.vectors, targets, mean_distances })
    }

    /// Round numbers, three to a decade, from 10⁻⁸ to 10 times the largest eigenvalue.
    fn usual_penalties(&self) -> Vec<f64> {
        let top = if self.values[0] > 0.0 { self.values[0].log10().round() as i32 } else { 0 };
        let round =
            |power: i32| [1, 2, 5].map(|digit| format!("{digit}e{power}").parse().unwrap_or(1.0));
        (top.max(-290) - 8..=top.max(-290)).flat_map(round).collect()
    }

    /// `Σ uu′Y·factor(λ)`, with a row for each object.
    fn filtered(&self, factor: impl Fn(f64) -> f64, cx: &Context) -> Result<Matrix> {
        let mut targets = self.targets.clone();
        self.values
            .iter()
            .enumerate()
            .for_each(|(k, &value)| scale(targets.row_mut(k), factor(value)));
        product(
            View::of(&self.vectors).rows(1..self.vectors.rows()).t(),
            View::of(&targets),
            Some(cx),
        )
    }

    /// Also returns the predictions by resubstitution, and by leave-one-out.
    fn assess(
        &self,
        penalty: f64,
        groups: &[usize],
        cx: &Context,
    ) -> Result<(Trial, [Vec<usize>; 2])> {
        // Scaling G by its largest eigenvalue keeps a tiny penalty from underflowing.
        let least = self.values[self.values.len() - 1];
        let (kept, unit) =
            (|value: f64| (least + penalty) / (value + penalty), penalty / (least + penalty));
        let (residuals, mut diagonal) = (self.filtered(kept, cx)?, vec![0.0; groups.len()]);
        for (vector, share) in
            self.vectors.iter_rows().skip(1).zip(self.values.iter().map(|&value| kept(value)))
        {
            diagonal.iter_mut().zip(vector).for_each(|(sum, entry)| *sum += share * entry * entry);
        }
        let (mut predictions, mut error) = ([Vec::new(), Vec::new()], 0.0);
        for ((residuals, &own), diagonal) in residuals.iter_rows().zip(groups).zip(diagonal) {
            for (predictions, factor) in predictions.iter_mut().zip([unit, diagonal.recip()]) {
                let mut scores = vec![0.0; residuals.len()];
                scores[own] = 1.0;
                add_scaled(&mut scores, -factor, residuals);
                predictions.push(best(&scores));
            }
            error += (length(residuals) / diagonal).powi(2) / groups.len() as f64;
        }
        let [resubstitution, leave_one_out] =
            predictions.each_ref().map(|own| Accuracy::of(groups.iter().zip(own)));
        Ok((
            Trial { penalty, error: error.min(f64::MAX), leave_one_out, resubstitution },
            predictions,
        ))
    }
}
