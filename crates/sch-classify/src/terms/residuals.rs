//! Shuffling the residuals of the model without a term (Freedman and Lane 1983).
//!
//! The blocks are fitted along with that model, and the `F` that is compared is the one within them.
//! Otherwise their effects would leak into the other terms' slopes, and so into what is shuffled.
//!
//! Let the rows of `N` span the design less its block means, let `F` project on the model without the term
//! in that basis, and let `W = NP` for a shuffle `P`. The rows of `N` then see the shuffled residuals as
//! those of `Δ = W − WN′FN` see the objects. So one product of `W` with the scalar products serves every
//! term.

use std::ops::Range;

use sch_base::vectors::dot;
use sch_base::{Context, Matrix, Result, invalid_data};
use sch_core::internal::Basis;
use sch_core::internal::linalg::{View, add_product, product};

use super::effect::{Squares, Tally};
use super::products::{Products, gram};
use super::within::Within;
use crate::sampling::Scheme;

/// The tests of all the terms that are shuffled within some blocks.
pub(super) struct Residuals<'a> {
    products: &'a Products,
    scheme: &'a Scheme,
    /// `N`, and then `NB`.
    fixed: Matrix,
    /// `NBN′`.
    squares: Matrix,
    effects: Vec<Effect>,
}

/// One term, in the basis `N`.
struct Effect {
    /// `F`.
    reduced: Matrix,
    /// The projector on what the term adds to that.
    own: Matrix,
    observed: Squares,
    /// The sum of squares of the residuals that are shuffled.
    shuffled: f64,
}

impl<'a> Residuals<'a> {
    /// The `design` and, for each term, the model without it and its own directions are orthonormal rows.
    pub fn new(
        products: &'a Products,
        scheme: &'a Scheme,
        design: &Matrix,
        terms: &[[&Matrix; 2]],
        cx: &Context,
    ) -> Result<Self> {
        let n = design.columns();
        let blocks = Within { groups: &scheme.blocks, roots: &vec![1.0; n] };
        let (within, total) = (blocks.basis(design)?, blocks.total(products));
        if within.rows() + scheme.blocks.len() >= n {
            let error = invalid_data!(
                "the terms and the strata together leave no residual degrees of freedom"
            );
            return Err(error.or("drop a term").or("take larger strata"));
        }
        let (images, rank) = (products.times(&within, cx)?, within.rows());
        let squares = gram(View::of(&within), View::of(&images))?;
        let effect = |parts: &[&Matrix; 2]| {
            let (mut basis, mut projectors) = (Basis::default(), Vec::new());
            for part in parts {
                let (first, rows) = (basis.rank(), gram(View::of(part), View::of(&within))?);
                rows.iter_rows().for_each(|row| basis.add_remainder(row.to_vec(), 1.0));
                let added = basis.rows_since(first, rank)?;
                projectors.push(product(View::of(&added).t(), View::of(&added), None)?);
            }
            let (own, reduced) = (projectors.remove(1), projectors.remove(0));
            let observed = Squares {
                term: dot(own.as_slice(), squares.as_slice()),
                residual: total - trace(&squares),
            };
            Ok(Effect {
                shuffled: total - dot(reduced.as_slice(), squares.as_slice()),
                reduced,
                own,
                observed,
            })
        };
        let effects = terms.iter().map(effect).collect::<Result<_>>()?;
        let fixed = Matrix::from_vec(2 * rank, n, [within.as_slice(), images.as_slice()].concat())?;
        Ok(Self { products, scheme, fixed, squares, effects })
    }

    /// The tally of each term under the permutations of these numbers.
    pub fn tally(&self, seed: u64, numbers: Range<usize>) -> Result<Vec<Tally>> {
        let (rank, n) = (self.squares.rows(), self.fixed.columns());
        let mut shuffled = Matrix::zeros(rank * numbers.len(), n)?;
        for (k, number) in numbers.clone().enumerate() {
            let order = self.scheme.draw(seed, number);
            for (row, own) in self.fixed.iter_rows().take(rank).enumerate() {
                shuffled
                    .row_mut(k * rank + row)
                    .iter_mut()
                    .zip(&order)
                    .for_each(|(x, &i)| *x = own[i]);
            }
        }
        let (images, met) = (
            self.products.half_times(&shuffled)?,
            gram(View::of(&shuffled), View::of(&self.fixed))?,
        );
        let mut tallies = vec![Tally::default(); self.effects.len()];
        for rows in (0..numbers.len()).map(|k| k * rank..(k + 1) * rank) {
            let half =
                gram(View::of(&shuffled).rows(rows.clone()), View::of(&images).rows(rows.clone()))?;
            // WN′, WBN′ and WBW′.
            let [moved, mixed] =
                [0..rank, rank..2 * rank].map(|own| View::of(&met).rows(rows.clone()).columns(own));
            let whole = Matrix::from_fn(rank, rank, |a, b| half[(a, b)] + half[(b, a)]);
            for (effect, tally) in self.effects.iter().zip(&mut tallies) {
                // With J = WN′F, a trace cannot tell ΔBΔ′ from WBW′ + J(NBN′J′ − 2NBW′).
                let (carried, mut form) =
                    (product(moved, View::of(&effect.reduced), None)?, whole.clone());
                let inner = gram(View::of(&self.squares), View::of(&carried))?;
                add_product(&mut form, 1.0, View::of(&carried), View::of(&inner), None)?;
                add_product(&mut form, -2.0, View::of(&carried), mixed.t(), None)?;
                let found = Squares {
                    term: dot(effect.own.as_slice(), form.as_slice()),
                    residual: effect.shuffled - trace(&form),
                };
                tally.count(found, effect.observed, self.products.total);
            }
        }
        Ok(tallies)
    }
}

fn trace(matrix: &Matrix) -> f64 {
    (0..matrix.rows()).map(|a| matrix[(a, a)]).sum()
}
