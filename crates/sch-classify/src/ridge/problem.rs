//! One ridge problem in the basis of its eigenvectors, and its fits under any penalty.
//!
//! The notation is that of the [parent module](super).

use std::sync::{Mutex, PoisonError};

use sch_base::resources::budget::{afford, reserve, sharing};
use sch_base::resources::parallel;
use sch_base::vectors::{dot, mean_row, squared_distance};
use sch_base::{Context, Matrix, Result};
use sch_core::internal::linalg::{View, product};

use super::held_out::{Cost, Fold, Projector};
use super::linear::Linear;
use super::spectrum::{Spectrum, shares};
use crate::sampling::folds::Holdout;
use crate::training::PerFit;

/// Whole folds are assessed together, for all the penalties, in batches of about so many objects.
const BATCH: usize = 64;
/// The usual penalties begin so many powers of ten below the largest eigenvalue.
const DECADES: i32 = 8;
/// They go up to no less than this power of ten, so that the least of them does not underflow.
const LEAST_TOP_POWER: i32 = -290;

/// The loss of an object, from its number, its fitted values, which it may overwrite, and how far rounding can have
/// put those off, for targets of size 1.
pub(crate) type Loss<'a> = dyn Fn(usize, &mut [f64], f64) -> f64 + Sync + 'a;

/// The losses of the objects.
#[derive(Clone, Copy, Default)]
pub(crate) struct Total {
    pub sum: f64,
    pub weighted_mean: f64,
}

impl Total {
    fn add(&mut self, part: Self) {
        self.sum += part.sum;
        self.weighted_mean += part.weighted_mean;
    }

    /// Adds the loss of an object that has this share of the weight.
    fn add_loss(&mut self, loss: f64, share: f64) {
        self.sum += loss;
        self.weighted_mean += share * loss;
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

/// One for each penalty, with no object counted yet.
fn blank_assessments(penalties: &[f64]) -> Vec<Assessment> {
    penalties.iter().map(|&penalty| Assessment { penalty, ..Assessment::default() }).collect()
}

/// The targets in the basis of the eigenvectors.
pub(super) struct Problem<'a> {
    pub spectrum: Spectrum,
    targets: &'a Matrix,
    means: Vec<f64>,
    /// `u′√w·(Y − means)`, with a row for each eigenvalue.
    components: Matrix,
    /// `√w`.
    roots: Vec<f64>,
    /// The weights, rescaled to sum to 1.
    shares: Vec<f64>,
    holdout: &'a Holdout,
}

impl<'a> Problem<'a> {
    pub fn new(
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
    pub fn usual_penalties(&self) -> Vec<f64> {
        let largest = self.spectrum.values.first().filter(|value| **value > 0.0);
        let top = largest.map_or(0, |value| value.log10().round() as i32).max(LEAST_TOP_POWER);
        let mut penalties = Vec::new();
        for power in top - DECADES..=top {
            // Parsing gives the nearest number to the decimal, which a product would miss.
            penalties
                .extend([1, 2, 5].map(|digit| format!("{digit}e{power}").parse().unwrap_or(1.0)));
        }
        penalties
    }

    fn has_landmarks(&self) -> bool {
        self.spectrum.to_axes.is_some()
    }

    /// Checks that the folds are within the budgets, and returns the context for assessing them.
    pub fn require_budgets(&self, penalties: usize, cx: &Context) -> Result<Context> {
        let (n, count) = self.targets.shape();
        let width = self.spectrum.values.len() + 1;
        let cost = |size: usize| Cost::of(size, width, self.has_landmarks(), penalties);
        let largest = self.holdout.folds.largest();
        let held = n as f64 * (width + 4 * count + 2 * penalties) as f64;
        let batch = (largest + BATCH) as f64 * (width + 4 * count) as f64;
        let per_thread = cost(largest).memory + batch + (width * (count + penalties)) as f64;
        // Smaller folds fit in what the decomposition has given back.
        if largest > BATCH {
            let what = format!("holding out {largest} objects at a time from ridge");
            let suggestion = "take fewer landmarks, or the nearest neighbours";
            reserve(cx, held + per_thread, &what, suggestion)?;
            let work = self.holdout.folds.sets.iter().map(|fold| cost(fold.len()).work).sum();
            afford(cx, work, &what, suggestion)?;
        }
        Ok(sharing(cx, held, per_thread))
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

    /// How each penalty does. Also returns the loss of each object under each penalty, when its fold is held out.
    pub fn assess(
        &self,
        penalties: &[f64],
        loss: &Loss<'_>,
        cx: &Context,
    ) -> Result<(Vec<Assessment>, Matrix)> {
        let batches = self.batches();
        let parts = parallel::map(cx, batches.iter(), |batch| {
            self.assess_batch(batch, penalties, loss, cx)
        })?;
        let mut assessments = blank_assessments(penalties);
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

    /// The part of [`Problem::assess`] that is due to one batch.
    fn assess_batch(
        &self,
        batch: &[usize],
        penalties: &[f64],
        loss: &Loss<'_>,
        cx: &Context,
    ) -> Result<(Vec<Assessment>, Matrix)> {
        let mut assessments = blank_assessments(penalties);
        let mut fold_losses = Matrix::zeros(batch.len(), penalties.len())?;
        self.fit_batch(batch, penalties, cx, |p, mut fitted| {
            let assessment = &mut assessments[p];
            let rounding = self.spectrum.held_out_rounding(penalties[p]);
            for (row, &i) in batch.iter().enumerate() {
                let share = self.shares[i];
                let left_out = fitted.other_units.row_mut(row);
                assessment.error += share * squared_distance(left_out, self.targets.row(i));
                assessment.leave_one_out.add_loss(loss(i, left_out, rounding), share);
                assessment.resubstitution.add_loss(loss(i, fitted.all.row_mut(row), 0.0), share);
                fold_losses[(row, p)] = loss(i, fitted.other_folds.row_mut(row), rounding);
            }
        })?;
        Ok((assessments, fold_losses))
    }

    /// The fitted values under one penalty, with a row for each object.
    pub fn fitted(&self, penalty: f64, cx: &Context) -> Result<PerFit<Matrix>> {
        let whole = Mutex::new(PerFit::from_fn(|_| self.targets.clone()));
        parallel::for_each(cx, self.batches().iter(), |batch| {
            self.fit_batch(batch, &[penalty], cx, |_, fitted| {
                let mut whole = whole.lock().unwrap_or_else(PoisonError::into_inner);
                scatter(&fitted.all, batch, &mut whole.all);
                scatter(&fitted.other_units, batch, &mut whole.other_units);
                scatter(&fitted.other_folds, batch, &mut whole.other_folds);
            })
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
            for (row, &i) in batch.iter().enumerate() {
                entries[row * width + k] = vector[i];
            }
        }
        if self.has_landmarks() {
            for (row, &i) in batch.iter().enumerate() {
                entries[row * width + rank] = self.shares[i].sqrt();
            }
        }
        Ok(vectors)
    }

    /// The folds of a batch, which lists its objects fold by fold, and those of a fold unit by unit.
    fn folds_of<'b>(&self, batch: &[usize], projector: Projector<'b>) -> Result<Vec<Fold<'b>>> {
        let Holdout { units, folds, .. } = self.holdout;
        let mut systems = Vec::new();
        let mut next_row = 0;
        for fold in batch.chunk_by(|&a, &b| folds.are_together(a, b)) {
            let mut rows_of_units = Vec::new();
            for unit in fold.chunk_by(|&a, &b| units.are_together(a, b)) {
                rows_of_units.push(next_row..next_row + unit.len());
                next_row += unit.len();
            }
            systems.push(Fold::new(projector, rows_of_units)?);
        }
        Ok(systems)
    }

    /// Calls `visit` with the position of each penalty, and the fitted values with a row for each object of the batch.
    fn fit_batch(
        &self,
        batch: &[usize],
        penalties: &[f64],
        cx: &Context,
        mut visit: impl FnMut(usize, PerFit<Matrix>),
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
            for (residual, target) in residuals.row_mut(row).iter_mut().zip(self.targets.row(i)) {
                *residual = target - factor * *residual;
            }
        }
    }

    /// The rule for new objects. One with the squared distances `e` has the scalar products `−½(e − mean distances)`,
    /// up to a constant that drops out.
    pub fn rule(
        &self,
        penalty: f64,
        landmarks: Option<Vec<usize>>,
        cx: &Context,
    ) -> Result<Linear> {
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
            for (entry, root) in loadings.as_mut_slice().iter_mut().zip(self.roots.iter().cycle()) {
                *entry *= root;
            }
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
