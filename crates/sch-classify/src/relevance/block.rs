//! The marginal likelihood of the targets of one block of objects.
//!
//! Their covariance is a multiple of `C = exp(−d) + noise/w + among_units·[same unit]`. With that multiple at its best,
//! `n` objects and `c` free columns of centred targets `Y`, the loss is `½c(ln det C + n ln(q/n))`, where `q = tr Y′C⁻¹Y`.
//! Its derivative by `C` is `M = ½c(C⁻¹ − (n/q)AA′)`, where `A = C⁻¹Y`.

use std::collections::BTreeSet;

use sch_base::resources::parallel::blocks;
use sch_base::simd::Isa;
use sch_base::tiles::SomeColumns;
use sch_base::tiles::evaluate::{Form, listed_rows};
use sch_base::vectors::{
    add_scaled, dot, largest_magnitude, length, mean_row, scale, total, unit_scale,
};
use sch_base::{Context, Matrix, Result, invalid_data};
use sch_bernstein::Transform;
use sch_core::internal::linalg::{Cholesky, View, add_product, product};

use super::part::Part;
use crate::sampling::Sampling;

/// Closer objects are equal but for rounding, and add nothing to a slope.
const LEAST_DISTANCE: f64 = 1e-6;
/// The rows of the inverse that are made at a time, which skip the zeros of the factor.
const STRIP: usize = 96;
/// The square matrices that a fit holds at once.
const SQUARES_OF_A_FIT: f64 = 5.0;

/// The numbers in `C`.
#[derive(Clone)]
pub(super) struct Covariance {
    /// The factor of `exp(−d)`.
    pub signal: f64,
    /// The weight of each component in `d²`.
    pub weights: Vec<f64>,
    pub noise: f64,
    pub among_units: f64,
}

/// Some objects, with all that their likelihood depends on. Each component has the inertia 1 over all the blocks.
pub(super) struct Block {
    objects: Vec<usize>,
    /// The features of all the parts, side by side.
    features: Matrix,
    sources: Vec<Matrix>,
    /// A row for each column of targets, less its mean.
    targets: Matrix,
    /// The mean weight, over that of each object.
    noisiness: Vec<f64>,
    units: Option<Vec<usize>>,
}

/// The numbers and the operations that some blocks take.
pub(super) struct Needs {
    pub kept: f64,
    pub of_a_thread: f64,
    /// For their likelihood and its gradient, once.
    pub work: f64,
}

impl Needs {
    pub fn of(members: &[Vec<usize>], parts: &[Part<'_>], columns: usize) -> Self {
        let size = members[0].len() as f64;
        let width_of = |part: &Part<'_>| match part {
            Part::Features(points) => points.columns() as f64,
            Part::Source(_) => size,
        };
        let width = parts.iter().map(width_of).sum::<f64>() + columns as f64;
        let kept = members.len() as f64 * size * width;
        let of_a_thread = kept + size * (SQUARES_OF_A_FIT * size + 2.0 * width);
        Self {
            kept: 2.0 * kept,
            of_a_thread,
            work: size * (4.0 * kept + members.len() as f64 * size * size),
        }
    }
}

impl Block {
    /// `target` gives the one column in which an object's target is not 0, and its value there.
    pub fn all(
        members: &[Vec<usize>],
        parts: &[Part<'_>],
        target: &dyn Fn(usize) -> (usize, f64),
        weights: &[f64],
        sampling: &Sampling,
        cx: &Context,
    ) -> Result<Vec<Self>> {
        let seen = members.concat();
        let features = standardised_features(parts, &seen)?;
        let targets = centred_targets(&seen, target, weights);
        let mean_weight = seen.iter().map(|&i| weights[i] / seen.len() as f64).sum::<f64>();
        let mut all = Vec::new();
        let mut start = 0;
        for objects in members {
            let size = objects.len();
            let mut sources = Vec::new();
            for part in parts {
                if let Part::Source(source) = part {
                    sources.push(listed_rows(
                        &SomeColumns { source, columns: objects },
                        objects,
                        cx,
                    )?);
                }
            }
            all.push(Self {
                objects: objects.clone(),
                features: Matrix::from_fn(size, features.rows(), |i, k| features[(k, start + i)]),
                sources,
                targets: Matrix::from_fn(targets.columns(), size, |k, i| targets[(start + i, k)]),
                noisiness: objects.iter().map(|&i| mean_weight / weights[i]).collect(),
                units: sampling.units().map(|units| objects.iter().map(|&i| units[i]).collect()),
            });
            start += size;
        }
        scale_sources(&mut all);
        Ok(all)
    }

    /// The same without some objects, which are in increasing order.
    pub fn without(&self, held_out: &[usize]) -> Self {
        let is_kept = |&i: &usize| held_out.binary_search(&self.objects[i]).is_err();
        let kept = Vec::from_iter((0..self.objects.len()).filter(is_kept));
        let size = kept.len();
        let square = |all: &Matrix| Matrix::from_fn(size, size, |i, j| all[(kept[i], kept[j])]);
        Self {
            objects: kept.iter().map(|&i| self.objects[i]).collect(),
            features: Matrix::from_fn(size, self.width(), |i, k| self.features[(kept[i], k)]),
            sources: self.sources.iter().map(square).collect(),
            targets: Matrix::from_fn(self.targets.rows(), size, |k, i| self.targets[(k, kept[i])]),
            noisiness: kept.iter().map(|&i| self.noisiness[i]).collect(),
            units: self.units.as_ref().map(|units| kept.iter().map(|&i| units[i]).collect()),
        }
    }

    /// The number of features.
    pub fn width(&self) -> usize {
        self.features.columns()
    }

    pub fn components(&self) -> usize {
        self.width() + self.sources.len()
    }

    pub fn varies_in(&self, component: usize) -> bool {
        match component.checked_sub(self.width()) {
            None => self.features.iter_rows().any(|row| row[component] != 0.0),
            Some(source) => largest_magnitude(self.sources[source].as_slice()) > 0.0,
        }
    }

    /// Whether any two of its objects are of one unit.
    pub fn has_units(&self) -> bool {
        self.units.as_ref().is_some_and(|units| BTreeSet::from_iter(units).len() < units.len())
    }

    /// There is none if `C` is not definite, as it may not be for a source that is not Euclidean.
    pub fn fit<'a>(&'a self, covariance: &'a Covariance, cx: &Context) -> Result<Option<Fit<'a>>> {
        let n = self.objects.len();
        let mut distances = self.squared_distances(&covariance.weights, cx)?;
        Form::Distance.apply(distances.as_mut_slice());
        // The transformation is 1 − exp(−d).
        let mut kernel = distances.clone();
        Transform::gaussian(1.0)?.apply(kernel.as_mut_slice())?;
        for entry in kernel.as_mut_slice() {
            *entry = covariance.signal * (1.0 - *entry);
        }
        let mut matrix = kernel.clone();
        for (i, noisiness) in self.noisiness.iter().enumerate() {
            matrix[(i, i)] += covariance.noise * noisiness;
        }
        for (i, j) in self.pairs_within_units() {
            matrix[(i, j)] += covariance.among_units;
        }
        let Some(factor) = Cholesky::new(matrix, Some(cx))? else { return Ok(None) };
        let mut duals = self.targets.clone();
        factor.solve(&mut duals);
        let misfit = dot(duals.as_slice(), duals.as_slice()).max(f64::MIN_POSITIVE);
        factor.solve_transposed(&mut duals);
        let per_object = misfit / n.max(1) as f64;
        let loss =
            0.5 * self.free_columns() * (factor.ln_determinant() + n as f64 * per_object.ln());
        Ok(Some(Fit {
            block: self,
            covariance,
            loss,
            distances,
            kernel,
            factor,
            duals,
            per_object,
        }))
    }

    /// The indicators of classes sum to 1, so one of them says nothing new.
    fn free_columns(&self) -> f64 {
        self.targets.rows().saturating_sub(1).max(1) as f64
    }

    fn pairs_within_units(&self) -> impl Iterator<Item = (usize, usize)> {
        let units = self.units.as_deref().unwrap_or_default();
        let with_others = move |i: usize| (0..units.len()).map(move |j| (i, j));
        (0..units.len()).flat_map(with_others).filter(|&(i, j)| units[i] == units[j])
    }

    fn squared_distances(&self, weights: &[f64], cx: &Context) -> Result<Matrix> {
        let mut weighted = self.features.clone();
        for (value, weight) in
            weighted.as_mut_slice().iter_mut().zip(weights[..self.width()].iter().cycle())
        {
            *value *= weight;
        }
        let mut squared = product(View::of(&weighted), View::of(&self.features).t(), Some(cx))?;
        let lengths = Vec::from_iter((0..squared.rows()).map(|i| squared[(i, i)]));
        for (i, own) in lengths.iter().enumerate() {
            for (entry, other) in squared.row_mut(i).iter_mut().zip(&lengths) {
                *entry = (own + other - 2.0 * *entry).max(0.0);
            }
        }
        for (source, weight) in self.sources.iter().zip(&weights[self.width()..]) {
            add_scaled(squared.as_mut_slice(), *weight, source.as_slice());
        }
        Ok(squared)
    }
}

/// The likelihood of a block under one covariance.
pub(super) struct Fit<'a> {
    block: &'a Block,
    covariance: &'a Covariance,
    pub loss: f64,
    distances: Matrix,
    kernel: Matrix,
    factor: Cholesky,
    /// `A′`.
    duals: Matrix,
    /// `q/n`.
    per_object: f64,
}

impl Fit<'_> {
    /// The derivatives of the loss by the logarithms of the weights, of the noise and of the variance among units.
    pub fn slopes(self, cx: &Context) -> Result<Vec<f64>> {
        let Self { block, covariance, .. } = self;
        let mut by_entry = self.by_covariance(cx)?;
        let of_noise =
            block.noisiness.iter().enumerate().map(|(i, noisiness)| noisiness * by_entry[(i, i)]);
        let by_noise = covariance.noise * of_noise.sum::<f64>();
        let by_units = covariance.among_units
            * block.pairs_within_units().map(|pair| by_entry[pair]).sum::<f64>();

        // The derivative of exp(−d) by d² is −exp(−d)/2d.
        let pairs = self.kernel.as_slice().iter().zip(self.distances.as_slice());
        Isa::detect().apart(
            #[inline(always)]
            || {
                for (slope, (kernel, distance)) in by_entry.as_mut_slice().iter_mut().zip(pairs) {
                    let factor = -0.5 * kernel / distance.max(LEAST_DISTANCE);
                    *slope *= if *distance > LEAST_DISTANCE { factor } else { 0.0 };
                }
            },
        );
        // For a symmetric M, Σ Mᵢⱼ(xᵢ − xⱼ)² = 2Σ xᵢ(xᵢΣⱼMᵢⱼ − (Mx)ᵢ).
        let products = product(View::of(&by_entry), View::of(&block.features), Some(cx))?;
        let mut slopes = vec![0.0; block.width()];
        for (i, row) in by_entry.iter_rows().enumerate() {
            let row_total = total(row);
            for ((slope, x), product) in
                slopes.iter_mut().zip(block.features.row(i)).zip(products.row(i))
            {
                *slope += 2.0 * x * (x * row_total - product);
            }
        }
        slopes
            .extend(block.sources.iter().map(|source| dot(source.as_slice(), by_entry.as_slice())));
        for (slope, weight) in slopes.iter_mut().zip(&covariance.weights) {
            *slope *= weight;
        }
        slopes.extend([by_noise, by_units]);
        Ok(slopes)
    }

    /// `M`.
    fn by_covariance(&self, cx: &Context) -> Result<Matrix> {
        let n = self.kernel.rows();
        let mut upper = Matrix::zeros(n, n)?;
        self.factor.invert_into(&mut upper, cx)?;
        let mut inverse = Matrix::zeros(n, n)?;
        for rows in blocks(n, STRIP) {
            let filled = View::of(&upper).columns(rows.start..n);
            let strip = product(filled.rows(rows.clone()), filled.rows(0..rows.end).t(), Some(cx))?;
            for (i, row) in rows.zip(strip.iter_rows()) {
                for (j, &entry) in row[..=i].iter().enumerate() {
                    inverse[(i, j)] = entry;
                    inverse[(j, i)] = entry;
                }
            }
        }
        let duals = View::of(&self.duals);
        add_product(&mut inverse, -self.per_object.recip(), duals.t(), duals, Some(cx))?;
        scale(inverse.as_mut_slice(), 0.5 * self.block.free_columns());
        Ok(inverse)
    }
}

/// A row for each feature of the parts, with its z-scores among these objects. That of a constant one is 0.
fn standardised_features(parts: &[Part<'_>], objects: &[usize]) -> Result<Matrix> {
    let mut values = Vec::new();
    for part in parts {
        let Part::Features(points) = part else { continue };
        for k in 0..points.columns() {
            if let Some(&i) = objects.iter().find(|&&i| !points[(i, k)].is_finite()) {
                return Err(invalid_data!("it is no finite number").at_object(i).at_feature(k));
            }
            let mut feature = Vec::from_iter(objects.iter().map(|&i| points[(i, k)]));
            standardise(&mut feature);
            values.append(&mut feature);
        }
    }
    Matrix::from_vec(values.len() / objects.len(), objects.len(), values)
}

fn standardise(values: &mut [f64]) {
    scale(values, unit_scale(largest_magnitude(values)));
    let first = values[0];
    let mean = values.iter().map(|value| value - first).sum::<f64>() / values.len() as f64;
    for value in values.iter_mut() {
        *value = *value - first - mean;
    }
    let spread = length(values);
    if spread > 0.0 {
        scale(values, (values.len() as f64).sqrt() / spread);
    }
}

/// A row for each object, at the scale of 1 and less the weighted mean.
fn centred_targets(
    objects: &[usize],
    target: &dyn Fn(usize) -> (usize, f64),
    weights: &[f64],
) -> Matrix {
    let cells = Vec::from_iter(objects.iter().map(|&i| target(i)));
    let columns = cells.iter().map(|(column, _)| column + 1).max().unwrap_or(0);
    let factor = unit_scale(cells.iter().map(|(_, value)| value.abs()).fold(0.0, f64::max));
    let entry = |i: usize, k: usize| if cells[i].0 == k { factor * cells[i].1 } else { 0.0 };
    let mut targets = Matrix::from_fn(objects.len(), columns, entry);
    let whole: f64 = objects.iter().map(|&i| weights[i]).sum();
    let means = mean_row(&targets, |i| weights[objects[i]] / whole);
    for row in targets.as_mut_slice().chunks_mut(columns) {
        add_scaled(row, -1.0, &means);
    }
    targets
}

/// Gives each source the inertia 1, which is half of its mean.
fn scale_sources(blocks: &mut [Block]) {
    for source in 0..blocks[0].sources.len() {
        let mean_of = |block: &Block| {
            let values = block.sources[source].as_slice();
            total(values) / values.len() as f64
        };
        let mean = blocks.iter().map(mean_of).sum::<f64>() / blocks.len() as f64;
        for block in blocks.iter_mut().filter(|_| mean > 0.0) {
            scale(block.sources[source].as_mut_slice(), 2.0 / mean);
        }
    }
}
