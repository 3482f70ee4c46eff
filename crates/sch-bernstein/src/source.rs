//! A source seen through a transformation.

use sch_base::Tiling;
use sch_base::simd::Isa;
use sch_base::tiles::evaluate;
use sch_base::{Context, Cross, Guarantee, Matrix, Pairwise, Result, Tile};

use crate::transform::Transformed;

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

    fn work_per_entry(&self) -> f64 {
        self.source.work_per_entry() + self.transform.work()
    }

    fn tiling(&self) -> Tiling {
        self.source.tiling()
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
}
