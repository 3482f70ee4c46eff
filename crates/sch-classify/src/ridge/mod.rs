//! Ridge regression on the scalar products, with leave-one-out in closed form.
//!
//! With the eigenpairs `(λ, u)` that are orthogonal to `√w`, the weighted residuals are `G√w·Y`, where
//! `G = Σ uu′·P/(λ + P)`. Leaving object `i` out divides its residual by `G_ii`.

mod linear;
mod spectrum;

use std::ops::Range;

pub(crate) use linear::Linear;
use sch_base::random::Random;
use sch_base::resources::budget::sharing;
use sch_base::resources::parallel::{self, blocks};
use sch_base::text::Exact;
use sch_base::vectors::{add_scaled, dot, largest_magnitude, mean_row, squared_distance};
use sch_base::{Context, Matrix, Pairwise, Result, invalid_parameter};
use sch_core::internal::linalg::{View, product};
use spectrum::{Spectrum, shares};

use crate::weighing::Weighing;

type Visitor<'a> = &'a mut dyn FnMut(usize, usize, [&[f64]; 2]);

/// The objects that are assessed at a time, for all the penalties.
const BLOCK: usize = 64;

/// The parameters of ridge.
#[derive(Clone, Copy)]
pub(crate) struct Ridge<'a> {
    pub penalties: Option<&'a [f64]>,
    /// Their number, and the seed that draws them.
    pub landmarks: Option<(usize, u64)>,
    pub weighing: &'a Weighing,
}

/// Gives a figure for the fitted values of an object. The figures are summed over the objects.
pub(crate) type Judge<'a> = dyn Fn(usize, &[f64]) -> f64 + Sync + 'a;

/// How one penalty does.
#[derive(Clone, Copy, Default)]
pub(crate) struct Assessment {
    pub penalty: f64,
    /// The weighted mean of the squared errors of leave-one-out.
    pub error: f64,
    /// The sums of the judge's figures, by resubstitution and by leave-one-out.
    pub figures: [f64; 2],
}

pub(crate) struct Solution {
    pub rule: Linear,
    pub assessments: Vec<Assessment>,
    pub chosen: usize,
    /// The fitted values by resubstitution and by leave-one-out, with a row for each object.
    pub fitted: [Matrix; 2],
}

impl Ridge<'_> {
    /// Fits each column of `targets`, with the penalty that has the least error.
    pub fn solve(
        &self,
        source: &dyn Pairwise,
        targets: &Matrix,
        judge: &Judge<'_>,
        cx: &Context,
    ) -> Result<Solution> {
        if let Some(wrong) = self
            .penalties
            .into_iter()
            .flatten()
            .find(|penalty| !(1e-300..=1e300).contains(*penalty))
        {
            return Err(invalid_parameter!(
                "the penalty of ridge must be positive and finite, not {}",
                Exact(*wrong)
            ));
        }
        let (n, count) = targets.shape();
        // An object of weight 0 keeps a trace, by which its fitted value is found like the others.
        let trace = 1e-16 * largest_magnitude(&self.weighing.weights);
        let roots =
            Vec::from_iter(self.weighing.weights.iter().map(|weight| weight.max(trace).sqrt()));
        let landmarks = self.drawn_landmarks()?;
        let spectrum = match &landmarks {
            Some(landmarks) => Spectrum::of_landmarks(source, landmarks, &roots, count, cx)?,
            None => Spectrum::exact(source, &roots, count, cx)?,
        };
        let rank = spectrum.values.len();
        let cx = &sharing(cx, (n * (rank + 4 * count)) as f64, (rank * (BLOCK + count)) as f64);
        let problem = Problem::new(spectrum, targets, roots, self.weighing, cx)?;

        let penalties = self.penalties.map_or_else(|| problem.usual_penalties(), <[f64]>::to_vec);
        let assessments = problem.assess(&penalties, judge, cx)?;
        let chosen = (0..assessments.len())
            .min_by(|&a, &b| assessments[a].error.total_cmp(&assessments[b].error))
            .ok_or_else(|| invalid_parameter!("ridge needs a penalty to try"))?;
        let mut fitted = [Matrix::zeros(n, count)?, Matrix::zeros(n, count)?];
        for objects in blocks(n, BLOCK) {
            problem.fit_block(objects, &penalties[chosen..=chosen], &mut |_, i, values| {
                fitted
                    .iter_mut()
                    .zip(values)
                    .for_each(|(all, own)| all.row_mut(i).copy_from_slice(own));
            })?;
        }
        Ok(Solution {
            rule: problem.rule(penalties[chosen], landmarks, cx)?,
            assessments,
            chosen,
            fitted,
        })
    }

    /// None if they would be all the objects.
    fn drawn_landmarks(&self) -> Result<Option<Vec<usize>>> {
        let weights = &self.weighing.weights;
        let Some((count, seed)) = self.landmarks.filter(|(count, _)| *count < weights.len()) else {
            return Ok(None);
        };
        if count < 2 {
            return Err(invalid_parameter!("ridge needs at least 2 landmarks, not {count}"));
        }
        let weighted = Vec::from_iter((0..weights.len()).filter(|&i| weights[i] > 0.0));
        Ok(Some(
            Random::new(seed)
                .sample(weighted.len(), count)
                .into_iter()
                .map(|k| weighted[k])
                .collect(),
        ))
    }
}

/// The targets in the basis of the eigenvectors.
struct Problem<'a> {
    spectrum: Spectrum,
    targets: &'a Matrix,
    means: Vec<f64>,
    /// `u′√w·(Y − means)`, with a row for each eigenvalue.
    components: Matrix,
    roots: Vec<f64>,
    shares: Vec<f64>,
    weighing: &'a Weighing,
}

impl<'a> Problem<'a> {
    fn new(
        spectrum: Spectrum,
        targets: &'a Matrix,
        roots: Vec<f64>,
        weighing: &'a Weighing,
        cx: &Context,
    ) -> Result<Self> {
        let shares = shares(&roots);
        let means = mean_row(targets, |i| shares[i]);
        let centred = Matrix::from_fn(targets.rows(), targets.columns(), |i, k| {
            roots[i] * (targets[(i, k)] - means[k])
        });
        let components = product(spectrum.vectors(), View::of(&centred), Some(cx))?;
        Ok(Self { spectrum, targets, means, components, roots, shares, weighing })
    }

    /// Round numbers, three to a decade, from 10⁻⁸ to 10 times the largest eigenvalue.
    fn usual_penalties(&self) -> Vec<f64> {
        let largest = self.spectrum.values.first().filter(|value| **value > 0.0);
        let top = largest.map_or(0, |value| value.log10().round() as i32).max(-290);
        let round =
            |power: i32| [1, 2, 5].map(|digit| format!("{digit}e{power}").parse().unwrap_or(1.0));
        (top - 8..=top).flat_map(round).collect()
    }

    fn assess(
        &self,
        penalties: &[f64],
        judge: &Judge<'_>,
        cx: &Context,
    ) -> Result<Vec<Assessment>> {
        let parts = parallel::map(cx, blocks(self.roots.len(), BLOCK), |objects| {
            let mut sums = vec![[0.0; 3]; penalties.len()];
            self.fit_block(objects, penalties, &mut |k, i, [own, left_out]| {
                let error = self.shares[i] * squared_distance(left_out, self.targets.row(i));
                add_scaled(&mut sums[k], 1.0, &[error, judge(i, own), judge(i, left_out)]);
            })?;
            cx.checkpoint().map(|()| sums)
        })?;
        let assessment = |(k, &penalty): (usize, &f64)| {
            let [error, own, left_out] =
                [0, 1, 2].map(|c| parts.iter().map(|sums| sums[k][c]).sum::<f64>());
            Assessment { penalty, error: error.min(f64::MAX), figures: [own, left_out] }
        };
        Ok(penalties.iter().enumerate().map(assessment).collect())
    }

    /// Calls `visit` with the position of a penalty, an object, and its fitted values by resubstitution and
    /// by leave-one-out.
    fn fit_block(
        &self,
        objects: Range<usize>,
        penalties: &[f64],
        visit: Visitor<'_>,
    ) -> Result<()> {
        let (spectrum, least) = (&self.spectrum, self.spectrum.least());
        // Where the listed eigenvectors are not all, G is the projector off `√w` less a sum over them.
        let unlisted = f64::from(spectrum.to_axes.is_some());
        // Scaling G by its largest eigenvalue keeps a tiny penalty from underflowing.
        let kept = |value: f64, penalty: f64| (least + penalty) / (value + penalty) - unlisted;
        let rank = spectrum.values.len();
        let entries =
            Matrix::from_fn(rank, objects.len(), |k, i| spectrum.vector(k)[objects.start + i]);
        let squares = Matrix::from_fn(rank, objects.len(), |k, i| entries[(k, i)].powi(2));
        let factors =
            Matrix::from_fn(penalties.len(), rank, |p, k| kept(spectrum.values[k], penalties[p]));
        let diagonals = product(View::of(&factors), View::of(&squares), None)?;
        let (mut own, mut left_out) = (self.means.clone(), self.means.clone());
        for (p, &penalty) in penalties.iter().enumerate() {
            let components = spectrum.filtered(&self.components, |value| kept(value, penalty));
            let residuals = product(View::of(&entries).t(), View::of(&components), None)?;
            let unit = penalty / (least + penalty);
            for ((i, residuals), diagonal) in
                objects.clone().zip(residuals.iter_rows()).zip(diagonals.row(p))
            {
                let diagonal = (diagonal + unlisted * (1.0 - self.shares[i])).max(unlisted * 1e-12);
                let inflated = match self.weighing.copies(i) {
                    ..=1.0 => diagonal.recip(),
                    copies => unit / (1.0 - (1.0 - unit * diagonal) / copies),
                };
                for (k, (residual, target)) in residuals.iter().zip(self.targets.row(i)).enumerate()
                {
                    let residual = residual / self.roots[i] + unlisted * (target - self.means[k]);
                    (own[k], left_out[k]) =
                        (target - unit * residual, target - inflated * residual);
                }
                visit(p, i, [&own, &left_out]);
            }
        }
        Ok(())
    }

    /// A new object has the scalar products `−½(e − mean distances)`, up to a constant that drops out.
    fn rule(&self, penalty: f64, landmarks: Option<Vec<usize>>, cx: &Context) -> Result<Linear> {
        let spectrum = &self.spectrum;
        let loadings = if let Some(to_axes) = &spectrum.to_axes {
            let slopes =
                spectrum.filtered(&self.components, |value| value.sqrt() / (value + penalty));
            product(View::of(&slopes).t(), View::of(to_axes), Some(cx))?
        } else {
            let duals = spectrum.filtered(&self.components, |value| {
                if value > 0.0 { -0.5 / (value + penalty) } else { 0.0 }
            });
            let mut loadings = product(View::of(&duals).t(), spectrum.vectors(), Some(cx))?;
            let roots = self.roots.iter().cycle();
            loadings.as_mut_slice().iter_mut().zip(roots).for_each(|(entry, root)| *entry *= root);
            loadings
        };
        let offset = |(row, mean): (&[f64], &f64)| mean - dot(row, &spectrum.mean_distances);
        Ok(Linear {
            offsets: loadings.iter_rows().zip(&self.means).map(offset).collect(),
            loadings,
            landmarks,
        })
    }
}
