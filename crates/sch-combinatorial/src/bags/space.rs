//! Embedded objects as sources.

use std::fmt;

use sch_base::Tiling;
use sch_base::{Context, Cross, Guarantee, Matrix, Pairwise, Result, Tile};

use super::collection::{Between, Collection};
use super::embedding::Embedding;

/// Objects under [`Sliced`](crate::Sliced) or [`Windows`](crate::Windows). The distances are those of
/// vectors, and so are Euclidean by construction.
///
/// The vectors count against the memory budget until the space is dropped, and may take half of it.
/// Those that do not fit are made again whenever they are needed, which gives the same distances.
pub struct EmbeddedSpace {
    pub(super) embedding: Box<dyn Embedding>,
    pub(super) objects: Collection,
}

/// The squared distances from new objects to those of an [`EmbeddedSpace`].
pub struct EmbeddedQuery<'a> {
    space: &'a EmbeddedSpace,
    objects: Collection,
}

impl EmbeddedSpace {
    /// The squared distances from new objects (rows) to these (columns), with the same directions
    /// and scales.
    ///
    /// # Errors
    /// If there are no objects, one is empty, has a missing value or has other dimensions than the
    /// fitted ones, or the work is beyond a budget.
    pub fn query(&self, objects: &[Matrix], cx: &Context) -> Result<EmbeddedQuery<'_>> {
        Ok(EmbeddedQuery { space: self, objects: Collection::new(&*self.embedding, objects, cx)? })
    }

    fn table(&self) -> Between<'_> {
        Between { embedding: &*self.embedding, rows: &self.objects, columns: &self.objects }
    }
}

impl EmbeddedQuery<'_> {
    fn table(&self) -> Between<'_> {
        Between { rows: &self.objects, ..self.space.table() }
    }
}

macro_rules! sources {
    ($($source:ty: $name:literal,)*) => {$(
        impl Cross for $source {
            fn shape(&self) -> (usize, usize) {
                (self.objects.len(), self.table().columns.len())
            }

            fn fill(&self, tile: &mut Tile<'_>, cx: &Context) -> Result<()> {
                self.table().fill(tile, cx)
            }

            fn work_per_entry(&self) -> f64 {
                self.table().work_per_entry()
            }

            fn tiling(&self) -> Tiling {
                self.table().tiling()
            }
        }

        impl fmt::Debug for $source {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct($name).field("shape", &self.shape()).finish_non_exhaustive()
            }
        }
    )*};
}

sources! { EmbeddedSpace: "EmbeddedSpace", EmbeddedQuery<'_>: "EmbeddedQuery", }

impl Pairwise for EmbeddedSpace {
    fn guarantee(&self) -> Guarantee {
        Guarantee::Euclidean
    }
}
