//! Two corrections of the observed robust statistic, for objects of very unequal spreads.
//!
//! The robust statistic of a term is `trace(GB) / Σ Gᵢᵢ·Rᵢᵢ/(1 − Hᵢᵢ)`, as in [`statistics`](super::statistics).
//! `G` projects on the term and `H` on the whole model. `B` holds the scalar products of the objects, and `R` those
//! of the model's residuals. The *spread* `sᵢ` is the variance of object `i`.
//!
//! Shuffles even the spreads out, so the statistic must have the same mean and variance whatever they are. With
//! many features it varies so little that a small error in either breaks the level of a test. [`bias`] corrects
//! the mean, and [`inflation`] the variance. Both only ever weaken the evidence, and neither changes the
//! comparison of two groups.

use sch_base::vectors::{add_scaled, dot};
use sch_base::{Context, Matrix, Result};
use sch_core::internal::linalg::{View, product};

use super::products::{leverages, trace};
use crate::design::GroupMeans;

/// An object that keeps less than this share of its variance in its residual is fitted exactly.
pub(super) const EXACT_FIT: f64 = 1e-8;
/// Each step removes most of the bias that is left. More would mostly add noise, in small designs.
const UNBIASING_STEPS: usize = 3;
/// A smaller bias is only rounding.
const NEGLIGIBLE_BIAS: f64 = 1.0 + 1e-6;
/// A variance of the statistic up to this multiple of the shuffles' raises a level of 5% to at most 7%. It is
/// also what the estimate of the spreads can give by chance, so only a greater one is corrected.
const HARMLESS_INFLATION: f64 = 1.25;

/// The squared residuals from which spreads are estimated: those of objects, or of units, such as subjects with
/// several samples.
pub(super) struct ResidualSizes {
    /// `Rᵢᵢ`.
    pub found: Vec<f64>,
    /// What that is on average if every spread is 1: `1 − Hᵢᵢ`. It is 0 for one that is fitted exactly.
    pub expected: Vec<f64>,
}

impl ResidualSizes {
    /// `Rᵢᵢ/(1 − Hᵢᵢ)`. One that is fitted exactly has no residual to tell its spread, and takes the pooled one.
    pub fn spreads(&self) -> Vec<f64> {
        let pairs = || self.found.iter().zip(&self.expected);
        let total_found: f64 =
            pairs().filter(|(_, expected)| **expected > 0.0).map(|(found, _)| found).sum();
        let total_expected: f64 = self.expected.iter().sum();
        let pooled = total_found / total_expected.max(f64::MIN_POSITIVE);
        pairs()
            .map(|(found, &expected)| if expected > 0.0 { found / expected } else { pooled })
            .collect()
    }

    /// Spreads with less bias. A residual also carries some of the other objects' spreads, so a large spread is
    /// underestimated. `mean_under` gives the mean of each `Rᵢᵢ` under some spreads, and each step moves the
    /// spreads towards those that explain the residuals: `sᵢ += (Rᵢᵢ − meanᵢ)/(1 − Hᵢᵢ)`.
    pub fn unbiased_spreads(
        &self,
        mean_under: impl Fn(&[f64]) -> Result<Vec<f64>>,
    ) -> Result<Vec<f64>> {
        let mut spreads = self.spreads();
        for _ in 0..UNBIASING_STEPS {
            let means = mean_under(&spreads)?;
            for i in (0..spreads.len()).filter(|&i| self.expected[i] > 0.0) {
                spreads[i] += (self.found[i] - means[i]) / self.expected[i];
            }
        }
        Ok(spreads)
    }
}

/// By what factor the plain `spreads` underestimate a term's noise `Σ Gᵢᵢ·sᵢ`, or 1 if they do not. `leverages`
/// are the `Gᵢᵢ`.
pub(super) fn bias(leverages: &[f64], spreads: &[f64], unbiased: &[f64]) -> f64 {
    let ratio = dot(leverages, unbiased) / dot(leverages, spreads);
    if ratio > NEGLIGIBLE_BIAS && ratio.is_finite() { ratio } else { 1.0 }
}

/// A model of objects of equal weights: a mean for each block of objects, and some further directions.
pub(super) struct Fitted<'a> {
    blocks: GroupMeans<'a>,
    /// The directions, as orthonormal rows that sum to 0 in each block. `nᵢ` is the column of object `i`.
    design: &'a Matrix,
    /// `1 − Hᵢᵢ`, which is 0 for an object that is fitted exactly.
    pub kept: Vec<f64>,
}

impl<'a> Fitted<'a> {
    pub fn new(blocks: GroupMeans<'a>, design: &'a Matrix) -> Self {
        // Hᵢᵢ = |nᵢ|² + 1/m in a block of m objects, whose unit vector has the entries 1/√m.
        let kept_share = |(of_design, (_, block_entry)): (f64, (usize, f64))| {
            let share = 1.0 - of_design - block_entry * block_entry;
            if share > EXACT_FIT { share } else { 0.0 }
        };
        let kept =
            leverages(design).into_iter().zip(blocks.mean_directions()).map(kept_share).collect();
        Self { blocks, design, kept }
    }

    /// The mean of each `Rᵢᵢ` under these spreads: `Σⱼ Mᵢⱼ²·sⱼ`, for `M = I − H`.
    pub fn mean_residuals(&self, spreads: &[f64], cx: &Context) -> Result<Vec<f64>> {
        // Mᵢⱼ² = δᵢⱼ(1 − 2Hᵢᵢ) + Hᵢⱼ², where Hᵢⱼ is nᵢ·nⱼ, plus 1/m within a block of m objects.
        // With the moments S = Σ sⱼ·nⱼnⱼ′, and the other sums over the block of i, the mean is
        //     (1 − 2Hᵢᵢ)·sᵢ + nᵢ·S·nᵢ + (2/m)·nᵢ·Σ sⱼnⱼ + Σ sⱼ/m².
        let moments = moments(self.design, spreads, cx)?;
        // Row i is S·nᵢ.
        let images = product(View::of(self.design).t(), View::of(&moments), Some(cx))?;
        let columns = self.design.transposed();
        let mut means = vec![0.0; spreads.len()];
        for block in self.blocks.groups {
            let size = block.len() as f64;
            let block_spread: f64 = block.iter().map(|&j| spreads[j]).sum();
            let mut block_column = vec![0.0; columns.columns()];
            for &j in block {
                add_scaled(&mut block_column, spreads[j], columns.row(j));
            }
            for &i in block {
                let of_itself = (2.0 * self.kept[i] - 1.0) * spreads[i];
                let of_design = dot(images.row(i), columns.row(i));
                let of_both = 2.0 * dot(&block_column, columns.row(i)) / size;
                let of_block = block_spread / (size * size);
                means[i] = of_itself + of_design + of_both + of_block;
            }
        }
        Ok(means)
    }
}

/// `Σ wᵢ·nᵢnᵢ′` over the columns `nᵢ` of a matrix.
pub(super) fn moments(rows: &Matrix, weights: &[f64], cx: &Context) -> Result<Matrix> {
    let weighted = Matrix::from_fn(rows.rows(), rows.columns(), |a, i| weights[i] * rows[(a, i)]);
    product(View::of(&weighted), View::of(rows).t(), Some(cx))
}

/// By what factor the variance of the robust statistic exceeds that under shuffles, or 1 if that is harmless.
///
/// If one of several groups is much more spread out than the others, its contrast dominates the term, which
/// then varies as one of fewer degrees of freedom does (Box 1954). The variance is in proportion to
/// `Σ Gᵢⱼ²·sᵢsⱼ` over `i ≠ j`, and the squared mean to `Σ Gᵢᵢ·Gⱼⱼ·sᵢsⱼ`.
///
/// `leverages` are the `Gᵢᵢ`, and `all_pairs` is the first sum with the terms `i = j` left in.
pub(crate) fn inflation(leverages: &[f64], spreads: &[f64], all_pairs: f64) -> f64 {
    let shares =
        Vec::from_iter(leverages.iter().zip(spreads).map(|(leverage, spread)| leverage * spread));
    // The variance over the squared mean. Both sums lose the same terms i = j, the (Gᵢᵢ·sᵢ)².
    let relative_variance = |shares: &[f64], all_pairs: f64| {
        let with_itself = dot(shares, shares);
        (all_pairs - with_itself) / (shares.iter().sum::<f64>().powi(2) - with_itself)
    };
    // With equal spreads of 1, the sum over all pairs is the rank of G.
    let rank: f64 = leverages.iter().sum();
    let ratio = relative_variance(&shares, all_pairs) / relative_variance(leverages, rank);
    unless_harmless(ratio, rank)
}

/// The [`inflation`] of a term whose directions are these orthonormal rows.
pub(super) fn inflation_along(directions: &Matrix, spreads: &[f64], cx: &Context) -> Result<f64> {
    let spreads = Vec::from_iter(spreads.iter().map(|spread| spread.max(0.0)));
    let moments = moments(directions, &spreads, cx)?;
    // Σ Gᵢⱼ²·sᵢsⱼ is the sum of the squares of the moments, so G is never formed.
    let all_pairs = dot(moments.as_slice(), moments.as_slice());
    Ok(inflation(&leverages(directions), &spreads, all_pairs))
}

/// The [`inflation`] of a term of this rank within units. `contrasts` gives `Cᵤ` for each unit `u`: the scalar
/// products of its residuals along the term's directions.
///
/// This is the inverse of Greenhouse and Geisser's `ε`, with each product taken between different units:
/// `rank·Σ trace(Cᵤ·Cᵥ) / Σ trace(Cᵤ)·trace(Cᵥ)` over `v < u`.
pub(super) fn inflation_of_contrasts(
    contrasts: impl Iterator<Item = Result<Matrix>>,
    rank: usize,
) -> Result<f64> {
    // The sum of the Cᵥ so far.
    let mut earlier = Matrix::zeros(rank, rank)?;
    let mut of_products = 0.0;
    let mut of_traces = 0.0;
    for of_unit in contrasts {
        let of_unit = of_unit?;
        of_products += dot(of_unit.as_slice(), earlier.as_slice());
        of_traces += trace(&of_unit) * trace(&earlier);
        add_scaled(earlier.as_mut_slice(), 1.0, of_unit.as_slice());
    }
    Ok(unless_harmless(rank as f64 * of_products / of_traces, rank as f64))
}

/// 1 for a harmless inflation. Any other is capped at the rank, which only a noisy estimate can exceed.
fn unless_harmless(inflation: f64, rank: f64) -> f64 {
    if inflation > HARMLESS_INFLATION { inflation.min(rank.round()) } else { 1.0 }
}

#[cfg(test)]
mod tests {
    use sch_base::random::Random;

    use super::*;

    #[test]
    fn the_mean_residuals_are_those_of_the_plain_formula() -> Result<()> {
        let groups = [Vec::from_iter(0..6), Vec::from_iter(6..15)];
        let blocks = GroupMeans { groups: &groups, roots: &[1.0; 15] };
        let mut random = Random::new(0);
        let cx = &Context::new();
        let design = blocks.basis(&Matrix::from_fn(2, 15, |_, _| random.normal()), cx)?;
        let spreads = Vec::from_iter((0..15).map(|_| random.uniform()));
        let residual = |i: usize, j: usize| {
            let block = groups.iter().find(|group| group.contains(&i) && group.contains(&j));
            let of_design = design[(0, i)] * design[(0, j)] + design[(1, i)] * design[(1, j)];
            f64::from(i == j) - of_design - block.map_or(0.0, |group| 1.0 / group.len() as f64)
        };
        for (i, got) in
            Fitted::new(blocks, &design).mean_residuals(&spreads, cx)?.iter().enumerate()
        {
            let want: f64 = (0..15).map(|j| residual(i, j).powi(2) * spreads[j]).sum();
            assert!((got - want).abs() < 1e-13, "{i}: {got} is not {want}");
        }
        Ok(())
    }
}
