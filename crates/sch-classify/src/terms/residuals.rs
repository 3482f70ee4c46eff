//! Shuffling the residuals of the model without a term (Freedman and Lane 1983).
//!
//! The blocks are fitted along with that model, and the statistics are those within them. Otherwise their
//! effects would leak into the other terms' slopes, and so into what is shuffled.
//!
//! Moving the residuals is the same as moving the design the other way. Let the orthonormal rows of `N` span
//! the design less its block means, let `W` be `N` with its columns shuffled, and let `E` hold the scalar
//! products of the residuals without the term. Then `S = WEW′` has the sums of squares of the whole design,
//! and the full model leaves `Rᵢᵢ = Eᵢᵢ − 2(W′WE)ᵢᵢ + (W′SW)ᵢᵢ`. One product of `W` with the scalar products
//! serves every term. For a design of many columns, the sums of [`pair_weights`](super::pair_weights) take less time.

use std::borrow::Cow;

use sch_base::vectors::dot;
use sch_base::{Context, Matrix, Result, invalid_data};
use sch_core::internal::Basis;
use sch_core::internal::linalg::{View, add_product, product};

use super::hypothesis::Hypothesis;
use super::pair_weights::PairWeights;
use super::products::{Products, gram, leverages, project_out, trace};
use super::spreads::{Fitted, ResidualSizes, bias, inflation_along, moments};
use super::statistics::{Correction, Ratio, Statistics};
use crate::design::GroupMeans;

/// The tests of all the terms that are shuffled within some blocks.
pub(super) struct Residuals<'a> {
    /// The scalar products, less the blocks' means.
    products: Cow<'a, Products>,
    /// `N`.
    design: Matrix,
    effects: Vec<Effect>,
    /// For each term, the correction of its observed statistic.
    pub corrections: Vec<Correction>,
}

/// What the statistics of one term need, apart from the shuffle.
struct Effect {
    /// `Q`: orthonormal rows that span the model without the term.
    reduced: Matrix,
    /// Orthonormal rows that span what the term adds.
    directions: Matrix,
    /// `QB`.
    reduced_images: Matrix,
    /// `Eᵢᵢ`.
    diagonal: Vec<f64>,
    /// `G`, in the basis `N`.
    projector: Matrix,
    /// The weight of each `Rᵢᵢ` in the robust estimate of the noise.
    weights: Vec<f64>,
    /// `N·diag(weights)·N′`.
    weighted_design: Matrix,
}

impl<'a> Residuals<'a> {
    /// The rows of `design` are orthonormal, and span all the terms.
    pub fn new(
        products: &'a Products,
        blocks: GroupMeans<'_>,
        design: &Matrix,
        hypotheses: &[&Hypothesis<'_>],
        cx: &Context,
    ) -> Result<Self> {
        let (design, _) =
            less_block_means(blocks, design, &Matrix::zeros(0, design.columns())?, cx)?;
        let freedom = design.columns().saturating_sub(design.rows() + blocks.groups.len());
        if freedom == 0 {
            let error = invalid_data!(
                "the terms and the strata together leave no residual degrees of freedom"
            );
            return Err(error.or("drop a term").or("take larger strata"));
        }
        let products = products.residual(&blocks, None, cx)?;
        let fitted = Fitted::new(blocks, &design);
        let found = products.diagonal_without(&design, &products.times(&design, Some(cx))?, cx)?;
        let sizes = ResidualSizes { found, expected: fitted.kept.clone() };
        let spreads = sizes.spreads();
        let unbiased = sizes.unbiased_spreads(|spreads| fitted.mean_residuals(spreads, cx))?;
        let mut effects = Vec::new();
        let mut corrections = Vec::new();
        for hypothesis in hypotheses {
            // The model without the term, and what the term adds to it, both less their block means.
            let (reduced, directions) =
                less_block_means(blocks, &hypothesis.reduced, &hypothesis.directions, cx)?;
            let leverages = leverages(&directions);
            corrections.push(Correction {
                bias: bias(&leverages, &spreads, &unbiased),
                inflation: inflation_along(&directions, &spreads, cx)?,
            });
            let weights = noise_weights(&leverages, &fitted.kept, freedom);
            effects.push(Effect::new(&products, &design, reduced, directions, weights, cx)?);
        }
        Ok(Self { products, design, effects, corrections })
    }

    /// The number of columns that each shuffle moves.
    pub fn width(&self) -> usize {
        self.design.rows()
    }

    /// `H`, the projector on the design.
    pub fn projector(&self, cx: &Context) -> Result<Matrix> {
        product(View::of(&self.design).t(), View::of(&self.design), Some(cx))
    }

    /// The weights of the pairs in the statistics of the term with this number, given the [`projector`](Self::projector).
    pub fn pair_weights<'b>(
        &'b self,
        term: usize,
        design: &'b Matrix,
        cx: &Context,
    ) -> Result<PairWeights<'b>> {
        let Effect { reduced, directions, weights, weighted_design, .. } = &self.effects[term];
        let images = product(View::of(weighted_design), View::of(&self.design), Some(cx))?;
        let no_groups = GroupMeans { groups: &[], roots: &[] };
        Ok(PairWeights {
            residuals: self.products.residual(&no_groups, Some(reduced), cx)?,
            term: product(View::of(directions).t(), View::of(directions), Some(cx))?,
            design,
            weighted_design: product(View::of(&self.design).t(), View::of(&images), Some(cx))?,
            weights,
        })
    }

    /// For each term, its statistics under each of these orders of the objects.
    pub fn statistics(&self, orders: &[Vec<usize>]) -> Result<Vec<Vec<Statistics>>> {
        let rank = self.design.rows();
        let mut shuffled = Matrix::zeros(rank * orders.len(), self.design.columns())?;
        for (k, order) in orders.iter().enumerate() {
            for (a, values) in self.design.iter_rows().enumerate() {
                let row = shuffled.row_mut(k * rank + a);
                for (entry, &i) in row.iter_mut().zip(order) {
                    *entry = values[i];
                }
            }
        }
        let images = self.products.times(&shuffled, None)?;
        self.effects.iter().map(|effect| effect.statistics(&shuffled, &images, orders)).collect()
    }
}

impl Effect {
    fn new(
        products: &Products,
        design: &Matrix,
        reduced: Matrix,
        directions: Matrix,
        weights: Vec<f64>,
        cx: &Context,
    ) -> Result<Self> {
        let reduced_images = products.times(&reduced, Some(cx))?;
        let in_basis = product(View::of(&directions), View::of(design).t(), Some(cx))?;
        Ok(Self {
            diagonal: products.diagonal_without(&reduced, &reduced_images, cx)?,
            projector: product(View::of(&in_basis).t(), View::of(&in_basis), Some(cx))?,
            weighted_design: moments(design, &weights, cx)?,
            reduced,
            directions,
            reduced_images,
            weights,
        })
    }

    /// `shuffled` stacks the `W` of each order, and `images` their `WB`.
    fn statistics(
        &self,
        shuffled: &Matrix,
        images: &Matrix,
        orders: &[Vec<usize>],
    ) -> Result<Vec<Statistics>> {
        // WE = (WB − WQ′QB)(I − Q′Q).
        let mut images = Cow::Borrowed(images);
        if self.reduced.rows() > 0 {
            let loadings = gram(View::of(shuffled), View::of(&self.reduced))?;
            let images = images.to_mut();
            add_product(images, -1.0, View::of(&loadings), View::of(&self.reduced_images), None)?;
            project_out(images, &self.reduced)?;
        }
        let rank = self.projector.rows();
        let total: f64 = self.diagonal.iter().sum();
        let mut statistics = Vec::with_capacity(orders.len());
        for (k, order) in orders.iter().enumerate() {
            let rows = k * rank..(k + 1) * rank;
            // S = WEW′.
            let squares =
                gram(View::of(&images).rows(rows.clone()), View::of(shuffled).rows(rows.clone()))?;
            // Eᵢᵢ − 2(W′WE)ᵢᵢ. The last part of Rᵢᵢ is summed through `weighted_design`.
            let mut diagonal = self.diagonal.clone();
            for row in rows {
                let pairs = shuffled.row(row).iter().zip(images.row(row));
                for (entry, (design, image)) in diagonal.iter_mut().zip(pairs) {
                    *entry -= 2.0 * design * image;
                }
            }
            let weighted = diagonal.iter().zip(order).map(|(entry, &i)| self.weights[i] * entry);
            let noise =
                weighted.sum::<f64>() + dot(self.weighted_design.as_slice(), squares.as_slice());
            let term = dot(self.projector.as_slice(), squares.as_slice());
            statistics.push(Statistics {
                robust: Ratio { term, noise },
                classical: Ratio { term, noise: total - trace(&squares) },
            });
        }
        Ok(statistics)
    }
}

/// Orthonormal rows that span a model less the means of the blocks, and rows for what more directions add to that.
/// The given rows are all orthonormal, and the model's first is the intercept.
fn less_block_means(
    blocks: GroupMeans<'_>,
    model: &Matrix,
    more: &Matrix,
    cx: &Context,
) -> Result<(Matrix, Matrix)> {
    let (rank, n) = model.shape();
    if matches!(blocks.groups, [all] if all.len() == n) {
        return Ok((Matrix::from_vec(rank - 1, n, model.as_slice()[n..].to_vec())?, more.clone()));
    }
    let mut basis = Basis::default();
    Ok((blocks.extend_basis(&mut basis, model, cx)?, blocks.extend_basis(&mut basis, more, cx)?))
}

/// `Gᵢᵢ/(1 − Hᵢᵢ)`, from those two. An object that is fitted exactly takes the pooled spread,
/// `trace(R)/freedom`, which adds the same to every weight.
fn noise_weights(leverages: &[f64], kept: &[f64], freedom: usize) -> Vec<f64> {
    let pairs = || leverages.iter().zip(kept);
    let of_exact_fits: f64 =
        pairs().filter(|(_, kept)| **kept == 0.0).map(|(leverage, _)| leverage).sum();
    let weight = |(leverage, &kept): (&f64, &f64)| if kept > 0.0 { leverage / kept } else { 0.0 };
    pairs().map(|pair| weight(pair) + of_exact_fits / freedom as f64).collect()
}
