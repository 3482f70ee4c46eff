//! A source seen through a transformation.

use std::ops::Range;

use sch_base::Tiling;
use sch_base::search::{Effort, Found, Margin, Near, Search, Wanted};
use sch_base::simd::Isa;
use sch_base::tiles::evaluate;
use sch_base::{Context, Cross, Guarantee, Matrix, Pairwise, Result, Tile};

use crate::transform::{Transform, Transformed};

/// Values of φ that differ by this share neither tie, nor are out of order through rounding.
const CLEAR_GAP: f64 = 1e-11;

impl<S: Cross> Cross for Transformed<S> {
    fn shape(&self) -> (usize, usize) {
        self.source.shape()
    }

    fn fill(&self, tile: &mut Tile<'_>, cx: &Context) -> Result<()> {
        if self.transform.is_identity() {
            return self.source.fill(tile, cx);
        }
        // Checked first, because a bounded φ would hide an infinite distance.
        evaluate::fill(&self.source, tile, cx)?;
        let isa = Isa::detect();
        for (_, entries) in tile.rows_mut() {
            self.transform.apply_unchecked(isa, entries);
        }
        Ok(())
    }

    fn fill_distances(&self, tile: &mut Tile<'_>, cx: &Context) -> Result<bool> {
        Ok(self.transform.is_identity() && self.source.fill_distances(tile, cx)?)
    }

    fn work_per_entry(&self) -> f64 {
        self.source.work_per_entry() + self.transform.work()
    }

    fn tiling(&self) -> Tiling {
        self.source.tiling()
    }

    fn search(&self, wanted: Wanted, cx: &Context) -> Result<Option<Box<dyn Search + '_>>> {
        let search = self.source.search(wanted, cx)?;
        if self.transform.is_identity() {
            return Ok(search);
        }
        let transform = &self.transform;
        Ok(search.map(|search| Box::new(Beneath { search, transform, count: wanted.count }) as _))
    }
}

/// A search among the untransformed distances, whose order φ keeps. A row is given up where φ is so flat
/// that an entry beyond the cutoff could tie with a wanted one.
struct Beneath<'a> {
    search: Box<dyn Search + 'a>,
    transform: &'a Transform,
    count: usize,
}

impl Beneath<'_> {
    fn transformed<'a>(
        &self,
        list: &'a mut [Near],
        values: &mut Vec<f64>,
    ) -> Option<&'a mut [Near]> {
        let last = self.count.min(list.len()).checked_sub(1)?;
        values.clear();
        values.extend(list.iter().map(|near| near.squared));
        values.push(Margin::LEAST.cutoff(list[last].squared));
        self.transform.apply(values).ok()?;
        list.iter_mut().zip(&*values).for_each(|(near, value)| near.squared = value.abs());
        list.sort_unstable_by(Near::order);
        let at_cutoff = values[list.len()];
        (at_cutoff > list[last].squared * (1.0 + CLEAR_GAP)).then_some(list)
    }
}

impl Search for Beneath<'_> {
    fn effort(&self) -> Effort {
        self.search.effort()
    }

    fn find(&self, places: Range<usize>, found: &mut Found<'_>, cx: &Context) -> Result<()> {
        let mut values = Vec::new();
        let mut transform = |row: usize, list: Option<&mut [Near]>| {
            found(row, list.and_then(|list| self.transformed(list, &mut values)))
        };
        self.search.find(places, &mut transform, cx)
    }
}

impl<S: Pairwise> Pairwise for Transformed<S> {
    fn guarantee(&self) -> Guarantee {
        if !self.transform.keeps_euclidean() {
            Guarantee::Unknown
        } else if self.transform.starts_with_root() {
            self.source.root_guarantee()
        } else {
            self.source.guarantee()
        }
    }

    fn root_guarantee(&self) -> Guarantee {
        // The root of a power of D is a power of the root of D.
        let is_power = self.transform.stages().iter().all(|stage| stage.exponent().is_some());
        if is_power { self.source.root_guarantee() } else { self.guarantee() }
    }

    fn sparse_coordinates(&self) -> Option<sch_base::SparseMatrix> {
        self.transform.is_identity().then(|| self.source.sparse_coordinates())?
    }

    fn stored(&self) -> Option<&Matrix> {
        self.source.stored().filter(|_| self.transform.is_identity())
    }

    fn coordinates(&self) -> Option<&Matrix> {
        self.source.coordinates().filter(|_| self.transform.is_identity())
    }

    fn halves_agree(&self) -> bool {
        self.source.halves_agree() && self.transform.is_identity()
    }
}
