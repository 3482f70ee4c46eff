//! Sources of squared distances: the traits that every analysis reads through.

pub mod search;
mod tile;

use std::ops::Range;
use std::sync::Arc;

use search::{Search, Wanted};
pub(crate) use tile::Filler;
pub use tile::{Tile, Tiling};

use crate::matrices::Matrix;
use crate::messages::error::Result;
use crate::resources::context::Context;

/// An `m × n` table of squared distances, made on demand.
///
/// ```
/// use sch_core::{Context, Cross, Guarantee, Pairwise, Result, SquaredDistances, Tile};
///
/// /// Evenly spaced points on a line.
/// struct Line(usize);
///
/// impl Cross for Line {
///     fn shape(&self) -> (usize, usize) {
///         (self.0, self.0)
///     }
///
///     fn fill(&self, tile: &mut Tile<'_>, _: &Context) -> Result<()> {
///         tile.fill_with(|i, j| (i as f64 - j as f64).powi(2));
///         Ok(())
///     }
/// }
///
/// impl Pairwise for Line {
///     fn guarantee(&self) -> Guarantee {
///         Guarantee::Euclidean
///     }
/// }
///
/// let stored = SquaredDistances::from_source(&Line(4), &Context::new())?;
/// assert_eq!(stored.squared().row(0), [0.0, 1.0, 4.0, 9.0]);
/// # Ok::<(), sch_core::Error>(())
/// ```
pub trait Cross: Send + Sync {
    /// The numbers of rows and columns.
    fn shape(&self) -> (usize, usize);

    /// Writes every entry of the tile. Many threads call this at once, so it should start none.
    /// It may panic if the tile reaches outside [`Cross::shape`].
    ///
    /// # Errors
    /// If a distance cannot be computed. Callers also refuse a negative, NaN or infinite entry.
    fn fill(&self, tile: &mut Tile<'_>, cx: &Context) -> Result<()>;

    /// Writes the distances themselves, if it finds them before their squares and all are sure to be
    /// valid. Returns whether it has.
    #[doc(hidden)]
    fn fill_distances(&self, _tile: &mut Tile<'_>, _cx: &Context) -> Result<bool> {
        Ok(false)
    }

    /// Roughly how many arithmetic operations an entry takes, for planning and the work budget.
    fn work_per_entry(&self) -> f64 {
        1.0
    }

    /// The points of its rows and of its columns, if these are their squared Euclidean distances.
    #[doc(hidden)]
    fn points(&self) -> Option<(&Matrix, &Matrix)> {
        None
    }

    /// The tiles that it fills fastest.
    #[doc(hidden)]
    fn tiling(&self) -> Tiling {
        Tiling::Any
    }

    /// Itself, if it has lower bounds that are far cheaper than its entries.
    #[doc(hidden)]
    fn bounded(&self) -> Option<&dyn Bounded> {
        None
    }

    /// A search for the wanted entries, if building and running one is faster than computing all entries.
    #[doc(hidden)]
    fn search(&self, _wanted: Wanted, _cx: &Context) -> Result<Option<Box<dyn Search + '_>>> {
        Ok(None)
    }
}

/// A source that can rule out pairs without comparing them.
pub trait Bounded: Sync {
    /// A lower bound on each entry of these rows.
    fn lower_bounds(&self, rows: Range<usize>) -> Result<Matrix>;

    /// Some entries of a row.
    fn entries(&self, row: usize, columns: &[usize], cx: &Context) -> Result<Vec<f64>>;
}

/// A source that is square and symmetric, with a zero diagonal.
pub trait Pairwise: Cross {
    /// Whether the distances are Euclidean by construction.
    fn guarantee(&self) -> Guarantee;

    /// Whether the square roots of the distances are Euclidean by construction, so that `d` is itself a
    /// squared Euclidean distance. A transformation that starts with `power:0.5` then has the guarantee.
    fn root_guarantee(&self) -> Guarantee {
        self.guarantee()
    }

    /// The number of objects.
    fn objects(&self) -> usize {
        self.shape().0
    }

    /// A copy of such points as [`Pairwise::coordinates`] gives, if they are kept as a sparse table.
    #[doc(hidden)]
    fn sparse_coordinates(&self) -> Option<crate::matrices::SparseMatrix> {
        None
    }

    /// The whole matrix of squared distances, if it is already in memory.
    fn stored(&self) -> Option<&Matrix> {
        None
    }

    /// Points, one a row, whose squared Euclidean distances these are, if such are at hand.
    /// They make a product with the matrix linear in the number of objects.
    fn coordinates(&self) -> Option<&Matrix> {
        None
    }

    /// Whether it gives the entries (i, j) and (j, i) the same rounding, so that either may be computed.
    #[doc(hidden)]
    fn halves_agree(&self) -> bool {
        false
    }
}

/// What is proven about a source, before looking at its numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Guarantee {
    /// The objects embed exactly in a Euclidean space.
    Euclidean,
    /// They may or may not.
    Unknown,
}

impl Guarantee {
    /// Whether this is [`Guarantee::Euclidean`].
    pub fn is_euclidean(self) -> bool {
        self == Self::Euclidean
    }

    /// [`Guarantee::Euclidean`] if that is proven, and otherwise [`Guarantee::Unknown`].
    pub fn euclidean_if(proven: bool) -> Self {
        if proven { Self::Euclidean } else { Self::Unknown }
    }
}

macro_rules! forward {
    ($($pointer:ty),*) => {$(
        impl<T: Cross + ?Sized> Cross for $pointer {
            fn shape(&self) -> (usize, usize) {
                (**self).shape()
            }

            fn fill(&self, tile: &mut Tile<'_>, cx: &Context) -> Result<()> {
                (**self).fill(tile, cx)
            }

            fn fill_distances(&self, tile: &mut Tile<'_>, cx: &Context) -> Result<bool> {
                (**self).fill_distances(tile, cx)
            }

            fn work_per_entry(&self) -> f64 {
                (**self).work_per_entry()
            }

            fn points(&self) -> Option<(&Matrix, &Matrix)> {
                (**self).points()
            }

            fn tiling(&self) -> Tiling {
                (**self).tiling()
            }

            fn bounded(&self) -> Option<&dyn Bounded> {
                (**self).bounded()
            }

            fn search(&self, wanted: Wanted, cx: &Context) -> Result<Option<Box<dyn Search + '_>>> {
                (**self).search(wanted, cx)
            }
        }

        impl<T: Pairwise + ?Sized> Pairwise for $pointer {
            fn guarantee(&self) -> Guarantee {
                (**self).guarantee()
            }

            fn root_guarantee(&self) -> Guarantee {
                (**self).root_guarantee()
            }

            fn sparse_coordinates(&self) -> Option<crate::matrices::SparseMatrix> {
                (**self).sparse_coordinates()
            }

            fn stored(&self) -> Option<&Matrix> {
                (**self).stored()
            }

            fn coordinates(&self) -> Option<&Matrix> {
                (**self).coordinates()
            }

            fn halves_agree(&self) -> bool {
                (**self).halves_agree()
            }
        }
    )*};
}

forward!(&T, Box<T>, Arc<T>);
