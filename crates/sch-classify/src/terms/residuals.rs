//! Shuffling the residuals of the model without a term (Freedman and Lane 1983).
//!
//! With `F` the projector on the blocks and on that model, a shuffle `P` turns the objects `Y` into
//! `FY + P(I − F)Y`. Fitting the blocks too keeps their effects out of the other terms' slopes, and so out
//! of what is shuffled.
//!
//! Let the rows of `N` span the design less its block means, and let `W = NP`. A direction `q` of the design
//! then sees the shuffled objects as `q + βΔ` sees the objects themselves, where `β = qN′`, `Δ = W − JN`
//! and `J = I + (WN′ − I)F`. So one product of `W` with the scalar products serves every term.

use std::ops::Range;

use sch_base::vectors::{add_scaled, dot};
use sch_base::{Context, Matrix, Result};
use sch_core::internal::Basis;
use sch_core::internal::linalg::{View, add_product, product};

use super::effect::{Effect, Tally};
use super::products::{Products, gram};
use super::scheme::Scheme;

/// The tests of all the effects that share some blocks.
pub(super) struct Residuals<'a> {
    products: &'a Products,
    scheme: &'a Scheme,
    /// `N`.
    within: Matrix,
    /// `N`, then `NB`, then `QB` for the basis `Q` of the design.
    fixed: Matrix,
    /// `NBN′`.
    within_squares: Matrix,
    /// `NBQ′`.
    mixed_squares: Matrix,
    /// `β` for each row of `Q`.
    loadings: Matrix,
    effects: Vec<Reduced<'a>>,
}

struct Reduced<'a> {
    effect: &'a Effect<'a>,
    /// Its directions in the basis `Q`.
    coordinates: Matrix,
    /// `F` in the basis `N`.
    projector: Matrix,
}

impl<'a> Residuals<'a> {
    pub fn new(
        products: &'a Products,
        scheme: &'a Scheme,
        design: &Matrix,
        effects: &[&'a Effect<'a>],
        cx: &Context,
    ) -> Result<Self> {
        let (mut basis, n) = (Basis::default(), design.columns());
        for direction in design.iter_rows() {
            let mut vector = direction.to_vec();
            for block in &scheme.blocks {
                let mean = block.iter().map(|&i| vector[i]).sum::<f64>() / block.len() as f64;
                block.iter().for_each(|&i| vector[i] -= mean);
            }
            basis.add_remainder(vector, 1.0);
        }
        let within = basis.rows_since(0, n)?;
        let (of_within, of_design) = (products.times(&within, cx)?, products.times(design, cx)?);
        let loadings = gram(View::of(design), View::of(&within))?;
        let reduce = |effect: &&'a Effect<'a>| {
            let coordinates = gram(View::of(effect.directions), View::of(design))?;
            let others = gram(View::of(effect.reduced), View::of(&within))?;
            let mut basis = Basis::default();
            others.iter_rows().for_each(|row| basis.add_remainder(row.to_vec(), 1.0));
            let basis = basis.rows_since(0, within.rows())?;
            let projector = product(View::of(&basis).t(), View::of(&basis), None)?;
            Ok(Reduced { effect, coordinates, projector })
        };
        let fixed = [&within, &of_within, &of_design].map(Matrix::as_slice).concat();
        Ok(Self {
            effects: effects.iter().map(reduce).collect::<Result<_>>()?,
            fixed: Matrix::from_vec(2 * within.rows() + design.rows(), n, fixed)?,
            within_squares: gram(View::of(&within), View::of(&of_within))?,
            mixed_squares: gram(View::of(&within), View::of(&of_design))?,
            products,
            scheme,
            within,
            loadings,
        })
    }

    /// The tally of each effect under the permutations of these numbers.
    pub fn tally(&self, seed: u64, numbers: Range<usize>) -> Result<Vec<Tally>> {
        let (rank, n) = self.within.shape();
        let mut shuffled = Matrix::zeros(rank * numbers.len(), n)?;
        for (k, number) in numbers.clone().enumerate() {
            let order = self.scheme.draw(seed, number);
            for (row, own) in self.within.iter_rows().enumerate() {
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
            let part = |columns: Range<usize>| {
                Matrix::from_fn(rank, columns.len(), |a, b| {
                    met[(rows.start + a, columns.start + b)]
                })
            };
            let mut moved = part(0..rank);
            (0..rank).for_each(|a| moved[(a, a)] -= 1.0);
            let shuffle = Shuffle {
                moved,
                with_within: part(rank..2 * rank),
                with_design: part(2 * rank..met.columns()),
                with_itself: Matrix::from_fn(rank, rank, |a, b| half[(a, b)] + half[(b, a)]),
            };
            for (reduced, tally) in self.effects.iter().zip(&mut tallies) {
                let (squares, residual) = self.squares(reduced, &shuffle)?;
                reduced.effect.count(tally, squares, residual);
            }
        }
        Ok(tallies)
    }

    /// The sums of squares of an effect and of the residuals, for the shuffled objects.
    fn squares(&self, reduced: &Reduced<'_>, shuffle: &Shuffle) -> Result<(f64, f64)> {
        let less = |from: &Matrix, left: &Matrix, right: View<'_>| {
            let mut result = from.clone();
            add_product(&mut result, -1.0, View::of(left), right, None).map(|()| result)
        };
        let mut carried = product(View::of(&shuffle.moved), View::of(&reduced.projector), None)?;
        (0..carried.rows()).for_each(|a| carried[(a, a)] += 1.0);
        // ΔBN′, ΔBQ′ and ΔBΔ′, with J in `carried`.
        let with_within = less(&shuffle.with_within, &carried, View::of(&self.within_squares))?;
        let with_design = less(&shuffle.with_design, &carried, View::of(&self.mixed_squares))?;
        let with_shuffled =
            less(&shuffle.with_itself, &carried, View::of(&shuffle.with_within).t())?;
        let with_itself = less(&with_shuffled, &with_within, View::of(&carried).t())?;
        // The change of QBQ′ is β(ΔBΔ′β′ + 2ΔBQ′), as far as any quadratic form can tell.
        let mut inner = gram(View::of(&with_itself), View::of(&self.loadings))?;
        add_scaled(inner.as_mut_slice(), 2.0, with_design.as_slice());
        let change = product(View::of(&self.loadings), View::of(&inner), None)?;
        let of_design: f64 = (0..change.rows()).map(|a| change[(a, a)]).sum();
        let of_effect = product(View::of(&reduced.coordinates), View::of(&change), None)?;
        let of_total = 2.0 * dot(reduced.projector.as_slice(), with_within.as_slice());
        Ok((
            reduced.effect.squares + dot(of_effect.as_slice(), reduced.coordinates.as_slice()),
            reduced.effect.residual + of_total - of_design,
        ))
    }
}

/// The products of one `W`.
struct Shuffle {
    /// `WN′ − I`.
    moved: Matrix,
    /// `WBN′`.
    with_within: Matrix,
    /// `WBQ′`.
    with_design: Matrix,
    /// `WBW′`.
    with_itself: Matrix,
}
