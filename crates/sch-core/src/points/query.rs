//! The distances between two sets of points whose features are in the same layout.

use std::borrow::Cow;

use sch_base::search::{Search, Wanted};
use sch_base::simd::Isa;
use sch_base::{Context, Cross, Matrix, Result, Tile, Tiling};

use super::bits::Bits;
use super::inverted_index::InvertedIndex;
use super::packed::Panels;
use super::panels::Fill;
use super::scaling::Scaling;
use super::search::{Finished, Problem};
use super::sparse_rows::SparseRows;

/// The squared distances from new points to those of a [`PointSpace`](crate::PointSpace).
#[derive(Clone, Debug)]
pub struct PointQuery<'a> {
    pub(super) scaling: &'a Scaling,
    pub(super) sides: Sides<'a>,
}

/// The rows and the columns, in the same layout.
#[derive(Clone, Debug)]
pub(super) enum Sides<'a> {
    Dense(Cow<'a, Panels>, &'a Panels),
    Bits(Cow<'a, Bits>, &'a Bits),
    /// With the mean work for a pair.
    Sparse(Cow<'a, SparseRows>, &'a InvertedIndex, f64),
}

impl Cross for PointQuery<'_> {
    fn shape(&self) -> (usize, usize) {
        match &self.sides {
            Sides::Dense(rows, columns) => (rows.features.rows(), columns.features.rows()),
            Sides::Bits(rows, columns) => (rows.len(), columns.len()),
            Sides::Sparse(rows, columns, _) => (rows.len(), columns.rows.len()),
        }
    }

    fn points(&self) -> Option<(&Matrix, &Matrix)> {
        let Sides::Dense(rows, columns) = &self.sides else { return None };
        let is_euclidean = self.scaling.formula.is_euclidean() && !self.scaling.is_angular;
        is_euclidean.then_some((&rows.features, &columns.features))
    }

    fn fill(&self, tile: &mut Tile<'_>, _: &Context) -> Result<()> {
        let formula = self.scaling.formula;
        match &self.sides {
            Sides::Dense(rows, columns) => columns.isa.run(Fill { formula, rows, columns, tile }),
            Sides::Bits(rows, columns) => columns.fill(formula, rows, tile),
            Sides::Sparse(rows, columns, _) => columns.fill(rows, tile),
        }
        if self.scaling.noise > 0.0 {
            Isa::detect().apart(
                #[inline(always)]
                || {
                    for (_, entries) in tile.rows_mut() {
                        for entry in entries {
                            *entry = self.scaling.finish(*entry);
                        }
                    }
                },
            );
        }
        Ok(())
    }

    fn work_per_entry(&self) -> f64 {
        match self.sides {
            Sides::Dense(..) => self.scaling.formula.work_per_entry(self.scaling.features),
            Sides::Bits(..) => Bits::work_per_entry(self.scaling.features),
            Sides::Sparse(.., work) => work,
        }
    }

    fn tiling(&self) -> Tiling {
        if let Sides::Sparse(..) = self.sides { Tiling::Any } else { Tiling::Blocks }
    }

    fn search(&self, wanted: Wanted, cx: &Context) -> Result<Option<Box<dyn Search + '_>>> {
        match &self.sides {
            Sides::Dense(rows, columns) => search(self.scaling, rows, columns, wanted, cx),
            _ => Ok(None),
        }
    }
}

/// A search among dense features, whose entries are finished as those of a tile are.
pub(super) fn search<'a>(
    scaling: &'a Scaling,
    rows: &'a Panels,
    columns: &'a Panels,
    wanted: Wanted,
    cx: &Context,
) -> Result<Option<Box<dyn Search + 'a>>> {
    let Scaling { formula, noise, .. } = *scaling;
    let isa = columns.isa;
    let problem =
        Problem { rows: &rows.features, columns: &columns.features, formula, wanted, noise, isa };
    let search = problem.search(cx)?;
    if noise == 0.0 {
        return Ok(search);
    }
    Ok(search
        .map(|search| Box::new(Finished { search, finish: |value| scaling.finish(value) }) as _))
}
