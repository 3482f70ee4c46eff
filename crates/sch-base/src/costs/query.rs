//! New objects against those of a space.

use std::fmt;
use std::ops::Range;

use super::collection::Collection;
use super::cost::Cost;
use super::space::KernelSpace;
use crate::matrices::Matrix;
use crate::messages::error::Result;
use crate::resources::context::Context;
use crate::source::{Bounded, Cross, Pairwise, Tile, Tiling};

/// The squared distances from new objects to those of a [`KernelSpace`].
pub struct KernelQuery<'a, C: Cost> {
    space: &'a KernelSpace<C>,
    objects: Collection<C>,
}

impl<C: Cost> KernelSpace<C> {
    /// The squared distances from new objects (rows) to these (columns).
    ///
    /// # Errors
    /// As for [`KernelSpace::new`].
    pub fn query(&self, objects: &[C::Object], cx: &Context) -> Result<KernelQuery<'_, C>> {
        let objects = Collection::new(
            &self.cost,
            objects,
            Some(&self.objects),
            self.conversion.geometry,
            cx,
        )?;
        Ok(KernelQuery { space: self, objects })
    }
}

impl<C: Cost> Cross for KernelQuery<'_, C> {
    fn shape(&self) -> (usize, usize) {
        (self.objects.prepared.len(), self.space.objects())
    }

    fn fill(&self, tile: &mut Tile<'_>, cx: &Context) -> Result<()> {
        self.space.fill_from(&self.objects, tile, cx)
    }

    fn fill_distances(&self, tile: &mut Tile<'_>, cx: &Context) -> Result<bool> {
        self.space.distances_from(&self.objects, tile, cx)
    }

    fn work_per_entry(&self) -> f64 {
        self.objects.work
    }

    fn tiling(&self) -> Tiling {
        self.objects.tiling
    }

    fn bounded(&self) -> Option<&dyn Bounded> {
        (self.space.cost.has_lower_bounds() && self.objects.refusal.is_none()).then_some(self)
    }
}

#[doc(hidden)]
impl<C: Cost> Bounded for KernelQuery<'_, C> {
    fn lower_bounds(&self, rows: Range<usize>) -> Result<Matrix> {
        self.space.bounds_from(&self.objects.prepared[rows])
    }

    fn entries(&self, row: usize, columns: &[usize], cx: &Context) -> Result<Vec<f64>> {
        self.space.entries_from(&self.objects, row, columns, cx)
    }
}

impl<C: Cost> fmt::Debug for KernelQuery<'_, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KernelQuery").field("shape", &self.shape()).finish_non_exhaustive()
    }
}
