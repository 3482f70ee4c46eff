//! Ridge regression on the scalar products, with held-out predictions in closed form.
//!
//! With the eigenpairs `(λ, u)` that are orthogonal to `√w`, the weighted residuals are `G√w·Y`, where
//! `G = Σ uu′·P/(λ + P)`. Leaving object `i` out divides its residual by `G_ii`, and `held_out` does the like for a set.

mod held_out;
mod linear;
mod spectrum;

use std::sync::{Mutex, PoisonError};

use held_out::{Fold, Projector};
pub(crate) use linear::Linear;
use sch_base::resources::budget::{afford, reserve, sharing};
use sch_base::resources::parallel;
use sch_base::text::Exact;
use sch_base::vectors::{dot, largest_magnitude, mean_row, squared_distance};
use sch_base::{Context, Matrix, Pairwise, Result, invalid_parameter};
use sch_core::internal::linalg::{View, product};
use spectrum::{Spectrum, shares};

use crate::sampling::folds::Holdout;
use crate::training::{PerFit, Training};

/// Takes the position of a penalty, and the fitted values with a row for each object of a batch.
type Visitor<'a> = &'a mut dyn FnMut(usize, PerFit<Matrix>);

/// Whole folds are assessed together, for all the penalties, in batches of about so many objects.
const BATCH: usize = 64;
/// Errors within this share of each other differ only by rounding.
const TIED_ERROR: f64 = 1e-9;

/// The parameters of ridge.
#[derive(Clone, Copy)]
pub(crate) struct Ridge<'a> {
    pub penalties: Option<&'a [f64]>,
    /// Their number, and the seed that draws them.
    pub landmarks: Option<(usize, u64)>,
    pub training: &'a Training,
}

/// The loss of an object's fitted values, which it may overwrite. The last number is how far holding the
/// object out can have put them off, for targets of size 1.
pub(crate) type Loss<'a> = dyn Fn(usize, &mut [f64], f64) -> f64 + Sync + 'a;

/// The losses of the objects.
#[derive(Clone, Copy, Default)]
pub(crate) struct Total {
    pub sum: f64,
    pub weighted_mean: f64,
}

impl Total {
    fn add(&mut self, other: Self) {
        self.sum += other.sum;
        self.weighted_mean += other.weighted_mean;
    }
}

/// How one penalty does.
#[derive(Clone, Copy, Default)]
pub(crate) struct Assessment {
    pub penalty: f64,
    /// The weighted mean of the squared errors of leave-one-out.
    pub error: f64,
    pub resubstitution: Total,
    pub leave_one_out: Total,
}

pub(crate) struct Solution {
    pub rule: Linear,
    pub assessments: Vec<Assessment>,
    pub chosen: usize,
    /// The fitted values under the chosen penalty, with a row for each object.
    pub fitted: PerFit<Matrix>,
    /// The loss of each object (rows) under each penalty (columns), when its fold is held out.
    pub fold_losses: Matrix,
    /// How far the held-out values under the chosen penalty can be off, for targets of size 1.
    pub held_out_rounding: f64,
}

impl Ridge<'_> {
    /// Fits each column of `targets`, with the largest of the penalties that have the least error.
    pub fn solve(
        &self,
        source: &dyn Pairwise,
        targets: &Matrix,
        loss: &Loss<'_>,
        cx: &Context,
    ) -> Result<Solution> {
        let mut given = self.penalties.into_iter().flatten();
        if let Some(wrong) = given.find(|penalty| !(1e-300..=1e300).contains(*penalty)) {
            return Err(invalid_parameter!(
                "the penalty of ridge must be positive and finite, not {}",
                Exact(*wrong)
            ));
        }
        if self.penalties.is_some_and(<[f64]>::is_empty) {
            return Err(invalid_parameter!("ridge needs a penalty to try"));
        }
        let weights = &self.training.weights;
        // An object of weight 0 keeps a trace, by which its fitted value is found like the others.
        let trace = 1e-16 * largest_magnitude(weights);
        let roots = Vec::from_iter(weights.iter().map(|weight| weight.max(trace).sqrt()));
        let landmarks = self.drawn_landmarks()?;
        let count = targets.columns();
        let spectrum = match &landmarks {
            Some(landmarks) => Spectrum::of_landmarks(source, landmarks, &roots, count, cx)?,
            None => Spectrum::exact(source, &roots, count, cx)?,
        };
        let problem = Problem::new(spectrum, targets, roots, &self.training.holdout, cx)?;
        let penalties = self.penalties.map_or_else(|| problem.usual_penalties(), <[f64]>::to_vec);
        let cx = &problem.afforded(penalties.len(), cx)?;

        let (assessments, fold_losses) = problem.assess(&penalties, loss, cx)?;
        let least = assessments.iter().map(|one| one.error).fold(f64::MAX, f64::min);
        let chosen = (0..penalties.len())
            .filter(|&k| assessments[k].error <= least * (1.0 + TIED_ERROR))
            .max_by(|&a, &b| penalties[a].total_cmp(&penalties[b]))
            .unwrap_or(0);
        Ok(Solution {
            fitted: problem.fitted(penalties[chosen], cx)?,
            rule: problem.rule(penalties[chosen], landmarks, cx)?,
            assessments,
            chosen,
            fold_losses,
            held_out_rounding: problem.spectrum.held_out_rounding(penalties[chosen]),
        })
    }

    /// None if they would be all the objects.
    fn drawn_landmarks(&self) -> Result<Option<Vec<usize>>> {
        let objects = self.training.weights.len();
        let Some((count, seed)) = self.landmarks.filter(|(count, _)| *count < objects) else {
            return Ok(None);
        };
        if count < 2 {
            return Err(invalid_parameter!("ridge needs at least 2 landmarks, not {count}"));
        }
        Ok(Some(self.training.draw(count, seed)))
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
    holdout: &'a Holdout,
}

impl<'a> Problem<'a> {
    fn new(
        spectrum: Spectrum,
        targets: &'a Matrix,
        roots: Vec<f64>,
        holdout: &'a Holdout,
        cx: &Context,
    ) -> Result<Self> {
        let shares = shares(&roots);
        let means = mean_row(targets, |i| shares[i]);
        let centred = Matrix::from_fn(targets.rows(), targets.columns(), |i, k| {
            roots[i] * (targets[(i, k)] - means[k])
        });
        let components = product(spectrum.vectors(), View::of(&centred), Some(cx))?;
        Ok(Self { spectrum, targets, means, components, roots, shares, holdout })
    }

    /// Round numbers, three to a decade, from 10⁻⁸ to 10 times the largest eigenvalue.
    fn usual_penalties(&self) -> Vec<f64> {
        let largest = self.spectrum.values.first().filter(|value| **value > 0.0);
        let top = largest.map_or(0, |value| value.log10().round() as i32).max(-290);
        let round =
            |power: i32| [1, 2, 5].map(|digit| format!("{digit}e{power}").parse().unwrap_or(1.0));
        (top - 8..=top).flat_map(round).collect()
    }

    fn has_landmarks(&self) -> bool {
        self.spectrum.to_axes.is_some()
    }

    /// Checks that the folds are within the budgets, and returns the context for assessing them.
    fn afforded(&self, penalties: usize, cx: &Context) -> Result<Context> {
        let (n, count) = self.targets.shape();
        let width = self.spectrum.values.len() + 1;
        let cost = |size: usize| held_out::cost(size, width, self.has_landmarks(), penalties);
        let largest = self.holdout.folds.largest();
        let held = n as f64 * (width + 4 * count + 2 * penalties) as f64;
        let batch = (largest + BATCH) as f64 * (width + 4 * count) as f64;
        let each = cost(largest).0 + batch + (width * (count + penalties)) as f64;
        // Smaller folds fit in what the decomposition has given back.
        if largest > BATCH {
            let what = format!("holding out {largest} objects at a time from ridge");
            let way_out = "take fewer landmarks, or the nearest neighbours";
            reserve(cx, held + each, &what, way_out)?;
            let work = self.holdout.folds.sets.iter().map(|fold| cost(fold.len()).1).sum();
            afford(cx, work, &what, way_out)?;
        }
        Ok(sharing(cx, held, each))
    }

    /// The objects of each batch, fold by fold.
    fn batches(&self) -> Vec<Vec<usize>> {
        let mut batches: Vec<Vec<usize>> = Vec::new();
        for fold in &self.holdout.folds.sets {
            match batches.last_mut() {
                Some(batch) if batch.len() < BATCH => batch.extend(fold),
                _ => batches.push(fold.clone()),
            }
        }
        batches
    }

    /// Also returns the loss of each object under each penalty, when its fold is held out.
    fn assess(
        &self,
        penalties: &[f64],
        loss: &Loss<'_>,
        cx: &Context,
    ) -> Result<(Vec<Assessment>, Matrix)> {
        let blank = || -> Vec<Assessment> {
            penalties
                .iter()
                .map(|&penalty| Assessment { penalty, ..Assessment::default() })
                .collect()
        };
        let batches = self.batches();
        let parts = parallel::map(cx, batches.iter(), |batch| {
            let mut sums = blank();
            let mut fold_losses = Matrix::zeros(batch.len(), penalties.len())?;
            let visit = &mut |p: usize, mut fitted: PerFit<Matrix>| {
                let rounding = self.spectrum.held_out_rounding(penalties[p]);
                for (row, &i) in batch.iter().enumerate() {
                    let total =
                        |loss: f64| Total { sum: loss, weighted_mean: self.shares[i] * loss };
                    let error = squared_distance(fitted.other_units.row(row), self.targets.row(i));
                    sums[p].error += self.shares[i] * error;
                    sums[p].resubstitution.add(total(loss(i, fitted.all.row_mut(row), 0.0)));
                    let left_out = loss(i, fitted.other_units.row_mut(row), rounding);
                    sums[p].leave_one_out.add(total(left_out));
                    fold_losses.row_mut(row)[p] =
                        loss(i, fitted.other_folds.row_mut(row), rounding);
                }
            };
            self.fit_batch(batch, penalties, visit, cx)?;
            Ok((sums, fold_losses))
        })?;

        let mut assessments = blank();
        let mut fold_losses = Matrix::zeros(self.roots.len(), penalties.len())?;
        for (batch, (sums, losses)) in batches.iter().zip(parts) {
            scatter(&losses, batch, &mut fold_losses);
            for (assessment, part) in assessments.iter_mut().zip(sums) {
                assessment.error = (assessment.error + part.error).min(f64::MAX);
                assessment.resubstitution.add(part.resubstitution);
                assessment.leave_one_out.add(part.leave_one_out);
            }
        }
        Ok((assessments, fold_losses))
    }

    fn fitted(&self, penalty: f64, cx: &Context) -> Result<PerFit<Matrix>> {
        let whole = Mutex::new(PerFit::from_fn(|_| self.targets.clone()));
        parallel::for_each(cx, self.batches().iter(), |batch| {
            let visit = &mut |_: usize, fitted: PerFit<Matrix>| {
                let mut whole = whole.lock().unwrap_or_else(PoisonError::into_inner);
                scatter(&fitted.all, batch, &mut whole.all);
                scatter(&fitted.other_units, batch, &mut whole.other_units);
                scatter(&fitted.other_folds, batch, &mut whole.other_folds);
            };
            self.fit_batch(batch, &[penalty], visit, cx)
        })?;
        Ok(whole.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    /// A row for each object, with its entry of each eigenvector. With landmarks `√shares` follows those.
    fn vectors_of(&self, batch: &[usize]) -> Result<Matrix> {
        let rank = self.spectrum.values.len();
        let width = rank + usize::from(self.has_landmarks());
        let mut vectors = Matrix::zeros(batch.len(), width)?;
        let entries = vectors.as_mut_slice();
        for k in 0..rank {
            let vector = self.spectrum.vector(k);
            batch.iter().enumerate().for_each(|(row, &i)| entries[row * width + k] = vector[i]);
        }
        if self.has_landmarks() {
            for (row, &i) in batch.iter().enumerate() {
                entries[row * width + rank] = self.shares[i].sqrt();
            }
        }
        Ok(vectors)
    }

    fn folds_of<'b>(&self, batch: &[usize], projector: Projector<'b>) -> Result<Vec<Fold<'b>>> {
        let Holdout { units, folds, .. } = self.holdout;
        let mut next_row = 0;
        let mut rows_of = |unit: &[usize]| {
            next_row += unit.len();
            next_row - unit.len()..next_row
        };
        let fold_of = |fold: &[usize]| {
            let members = fold.chunk_by(|&a, &b| units.are_together(a, b));
            Fold::new(projector, members.map(&mut rows_of).collect())
        };
        batch.chunk_by(|&a, &b| folds.are_together(a, b)).map(fold_of).collect()
    }

    fn fit_batch(
        &self,
        batch: &[usize],
        penalties: &[f64],
        visit: Visitor<'_>,
        cx: &Context,
    ) -> Result<()> {
        let spectrum = &self.spectrum;
        let least = spectrum.least();
        // Where the listed eigenvectors are not all, G is the projector off `√w` less a sum over them.
        let has_identity = self.has_landmarks();
        // Scaling G by its largest eigenvalue keeps a tiny penalty from underflowing.
        let factor = |value: f64, penalty: f64| {
            (least + penalty) / (value + penalty) - f64::from(has_identity)
        };
        let vectors = self.vectors_of(batch)?;
        let factors = Matrix::from_fn(penalties.len(), vectors.columns(), |p, k| {
            spectrum.values.get(k).map_or(-1.0, |&value| factor(value, penalties[p]))
        });
        let projector = Projector { vectors: &vectors, factors: &factors, has_identity };
        let folds = self.folds_of(batch, projector)?;
        let eigenvectors = View::of(&vectors).columns(0..spectrum.values.len());

        for (p, &penalty) in penalties.iter().enumerate() {
            cx.checkpoint()?;
            let components = spectrum.filtered(&self.components, |value| factor(value, penalty));
            let mut residuals = product(eigenvectors, View::of(&components), None)?;
            if has_identity {
                for (row, &i) in batch.iter().enumerate() {
                    for (k, residual) in residuals.row_mut(row).iter_mut().enumerate() {
                        *residual += self.roots[i] * (self.targets[(i, k)] - self.means[k]);
                    }
                }
            }
            let mut fitted = PerFit::from_fn(|_| residuals.clone());
            for fold in &folds {
                fold.hold_out(p, &mut fitted.other_units, &mut fitted.other_folds)?;
            }
            self.subtract_from_targets(&mut fitted.all, penalty / (least + penalty), batch);
            self.subtract_from_targets(&mut fitted.other_units, 1.0, batch);
            self.subtract_from_targets(&mut fitted.other_folds, 1.0, batch);
            visit(p, fitted);
        }
        Ok(())
    }

    /// Replaces weighted residuals, which are still to be multiplied by `scale`, by fitted values.
    fn subtract_from_targets(&self, residuals: &mut Matrix, scale: f64, batch: &[usize]) {
        for (row, &i) in batch.iter().enumerate() {
            let factor = scale / self.roots[i];
            let pairs = residuals.row_mut(row).iter_mut().zip(self.targets.row(i));
            pairs.for_each(|(residual, target)| *residual = target - factor * *residual);
        }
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

/// Copies each row to that of its object.
fn scatter(rows: &Matrix, objects: &[usize], whole: &mut Matrix) {
    for (row, &object) in rows.iter_rows().zip(objects) {
        whole.row_mut(object).copy_from_slice(row);
    }
}
