//! Shuffling a term itself, less what the other terms explain of it (Smith's method).
//!
//! Residuals cannot trade places between units of different sizes, or between objects of different
//! weights. The values of a term can. Its sum of squares is compared with what it and the terms before it
//! leave, so that the test of a first term is exact.

use std::ops::Range;

use sch_base::vectors::{dot, length};
use sch_base::{Context, Matrix, Result};
use sch_core::internal::Basis;
use sch_core::internal::linalg::{View, add_product};

use super::effect::{Squares, Tally};
use super::products::{Products, gram};
use super::within::Within;
use crate::sampling::Scheme;

/// The columns of a term: each of its `values` for the units, times each of its `profiles` for the objects.
pub(super) struct Columns {
    pub values: Vec<Vec<f64>>,
    pub profiles: Vec<Vec<f64>>,
}

impl Columns {
    /// The `own` columns, less their regression on the `others`, as values of the units. These columns have
    /// a value for each object, which must be the same within a unit. Also returns the degrees of freedom
    /// that are left among the units.
    pub fn of_units(
        scheme: &Scheme,
        roots: &[f64],
        others: impl Iterator<Item = Vec<f64>>,
        own: impl Iterator<Item = Vec<f64>>,
    ) -> (Vec<Vec<f64>>, usize) {
        let mut member = vec![0; scheme.blocks.iter().map(Vec::len).sum()];
        (0..roots.len()).for_each(|i| member[scheme.unit_of(i)] = i);
        let (roots, mut basis) =
            (Vec::from_iter(member.iter().map(|&i| roots[i])), Basis::default());
        let add = |basis: &mut Basis, column: Vec<f64>, blocks: &[Vec<usize>]| {
            let mut vector =
                Vec::from_iter(member.iter().zip(&roots).map(|(&i, root)| root * column[i]));
            let size = length(&vector);
            Within { groups: blocks, roots: &roots }.centre(&mut vector);
            basis.add_remainder(vector, size);
        };
        let (mut others, all) = (others.peekable(), [Vec::from_iter(0..roots.len())]);
        let blocks = if others.peek().is_some() { &scheme.blocks[..] } else { &all };
        others.for_each(|column| add(&mut basis, column, blocks));
        let first = basis.rank();
        own.for_each(|column| add(&mut basis, column, blocks));
        let plain = |(x, root): (&f64, &f64)| if *root > 0.0 { x / root } else { 0.0 };
        let values =
            basis.since(first).iter().map(|vector| vector.iter().zip(&roots).map(plain).collect());
        (values.collect(), roots.len().saturating_sub(blocks.len() + basis.rank()))
    }

    pub fn width(&self) -> usize {
        self.values.len() * self.profiles.len()
    }
}

/// The test of one term.
pub(super) struct Predictors<'a> {
    products: &'a Products,
    scheme: &'a Scheme,
    within: Within<'a>,
    pub columns: Columns,
    /// Orthonormal rows that span the model without the term, within the groups.
    reduced: Matrix,
    /// What that model leaves.
    left: f64,
    /// The term's own sum of squares, and its degrees of freedom.
    observed: (f64, usize),
}

impl<'a> Predictors<'a> {
    pub fn new(
        products: &'a Products,
        scheme: &'a Scheme,
        within: Within<'a>,
        columns: Columns,
        reduced: &Matrix,
        cx: &Context,
    ) -> Result<Self> {
        let reduced = within.basis(reduced)?;
        let left = within.total(products)
            - dot(reduced.as_slice(), products.times(&reduced, cx)?.as_slice());
        let mut test =
            Self { products, scheme, within, columns, reduced, left, observed: (0.0, 0) };
        test.observed =
            test.squares(&[Vec::from_iter(0..scheme.blocks.iter().map(Vec::len).sum())])?[0];
        Ok(test)
    }

    /// The tally under the permutations of these numbers.
    pub fn tally(&self, seed: u64, numbers: Range<usize>) -> Result<Vec<Tally>> {
        let scaled = |(squares, rank): (f64, usize)| Squares {
            term: squares * self.observed.1 as f64 / rank.max(1) as f64,
            residual: self.left - squares,
        };
        let mut tally = Tally::default();
        for found in
            self.squares(&Vec::from_iter(numbers.map(|number| self.scheme.draw(seed, number))))?
        {
            tally.count(scaled(found), scaled(self.observed), self.products.total);
        }
        Ok(vec![tally])
    }

    /// The term's sum of squares and its degrees of freedom, with its values in each of these orders.
    fn squares(&self, orders: &[Vec<usize>]) -> Result<Vec<(f64, usize)>> {
        let (width, roots, mut sizes) = (self.columns.width(), self.within.roots, Vec::new());
        let mut shuffled = Matrix::zeros(width * orders.len(), roots.len())?;
        for (order, values) in
            orders.iter().flat_map(|order| self.columns.values.iter().map(move |own| (order, own)))
        {
            for profile in &self.columns.profiles {
                let row = shuffled.row_mut(sizes.len());
                (0..row.len()).for_each(|i| {
                    row[i] = roots[i] * profile[i] * values[order[self.scheme.unit_of(i)]]
                });
                sizes.push(length(row));
                self.within.centre(row);
            }
        }
        let loadings = gram(View::of(&shuffled), View::of(&self.reduced))?;
        add_product(&mut shuffled, -1.0, View::of(&loadings), View::of(&self.reduced), None)?;
        let (mut directions, mut ranks) = (Vec::new(), Vec::new());
        for rows in (0..orders.len()).map(|k| k * width..(k + 1) * width) {
            let mut basis = Basis::default();
            rows.for_each(|row| basis.add_remainder(shuffled.row(row).to_vec(), sizes[row]));
            directions.extend(basis.since(0).iter().flatten());
            ranks.push(basis.rank());
        }
        let directions = Matrix::from_vec(ranks.iter().sum(), roots.len(), directions)?;
        let images = self.products.half_times(&directions)?;
        let mut forms =
            directions.iter_rows().zip(images.iter_rows()).map(|(v, image)| 2.0 * dot(v, image));
        Ok(ranks.into_iter().map(|rank| (forms.by_ref().take(rank).sum(), rank)).collect())
    }
}
