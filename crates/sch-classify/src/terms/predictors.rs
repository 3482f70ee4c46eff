//! Shuffling a term itself, less what the other terms explain of it (Smith's method; ter Braak 2021).
//!
//! Residuals cannot trade places between units of different sizes, or between objects of different
//! weights. The values of a term can. Its `F` is compared with what it and the terms before it leave, so
//! that the test of a first term is exact.

use std::ops::Range;

use sch_base::vectors::{dot, length};
use sch_base::{Matrix, Result};
use sch_core::internal::Basis;
use sch_core::internal::linalg::{View, add_product};

use super::effect::{Effect, Tally};
use super::products::{Products, gram};
use super::scheme::Scheme;

/// The test of one effect.
pub(super) struct Predictors<'a> {
    pub products: &'a Products,
    pub scheme: &'a Scheme,
    pub effect: &'a Effect<'a>,
    /// The root of each object's weight.
    pub roots: &'a [f64],
    /// The term's values for each unit.
    pub values: Vec<Vec<f64>>,
}

/// The `own` columns as values of the units, less their regression on the `others`. Columns have a value
/// for each object, which must be the same within a unit.
pub(super) fn values_of_units(
    scheme: &Scheme,
    roots: &[f64],
    others: impl Iterator<Item = Vec<f64>>,
    own: impl Iterator<Item = Vec<f64>>,
) -> Vec<Vec<f64>> {
    let mut member = vec![0; scheme.blocks.iter().map(Vec::len).sum()];
    (0..roots.len()).for_each(|i| member[scheme.unit_of(i)] = i);
    let weighted = |column: Vec<f64>| Vec::from_iter(member.iter().map(|&i| roots[i] * column[i]));
    let mut basis = Basis::default();
    std::iter::once(vec![1.0; roots.len()])
        .chain(others)
        .for_each(|column| basis.add(weighted(column)));
    let first = basis.rank();
    own.for_each(|column| basis.add(weighted(column)));
    let plain = |(x, &i): (&f64, &usize)| if roots[i] > 0.0 { x / roots[i] } else { 0.0 };
    basis
        .since(first)
        .iter()
        .map(|vector| vector.iter().zip(&member).map(plain).collect())
        .collect()
}

impl Predictors<'_> {
    /// The tally under the permutations of these numbers.
    pub fn tally(&self, seed: u64, numbers: Range<usize>) -> Result<Vec<Tally>> {
        let (width, n, effect) = (self.values.len(), self.roots.len(), self.effect);
        let mut shuffled = Matrix::zeros(width * numbers.len(), n)?;
        for (k, number) in numbers.clone().enumerate() {
            let order = self.scheme.draw(seed, number);
            for (row, values) in self.values.iter().enumerate() {
                for (i, x) in shuffled.row_mut(k * width + row).iter_mut().enumerate() {
                    *x = self.roots[i] * values[order[self.scheme.unit_of(i)]];
                }
            }
        }
        let (sizes, reduced) =
            (Vec::from_iter(shuffled.iter_rows().map(length)), View::of(effect.reduced));
        let loadings = gram(View::of(&shuffled), reduced)?;
        add_product(&mut shuffled, -1.0, View::of(&loadings), reduced, None)?;
        let (mut directions, mut ranks) = (Vec::new(), Vec::new());
        for rows in (0..numbers.len()).map(|k| k * width..(k + 1) * width) {
            let mut basis = Basis::default();
            rows.for_each(|row| basis.add_remainder(shuffled.row(row).to_vec(), sizes[row]));
            directions.extend(basis.since(0).iter().flatten());
            ranks.push(basis.rank());
        }
        let directions = Matrix::from_vec(directions.len() / n, n, directions)?;
        let images = self.products.half_times(&directions)?;
        let mut forms =
            directions.iter_rows().zip(images.iter_rows()).map(|(v, image)| 2.0 * dot(v, image));
        let mut tally = Tally::default();
        for rank in ranks {
            let squares: f64 = forms.by_ref().take(rank).sum();
            let scale = effect.directions.rows() as f64 / rank.max(1) as f64;
            effect.count(&mut tally, scale * squares, effect.squares + effect.residual - squares);
        }
        Ok(vec![tally])
    }
}
