//! The trait for comparing objects of any kind.

use std::sync::Arc;

use super::geometry::Geometry;
use crate::invalid_data;
use crate::messages::error::Result;
use crate::resources::budget::afford;
use crate::resources::context::Context;
use crate::source::Tile;

/// The operations that a pair is taken to need, if its cost does not say.
const DEFAULT_PAIR_WORK: f64 = 100.0;

/// Prepares the object at a position, on any thread.
type Preparer<'a, P> = Box<dyn Fn(usize) -> Result<P> + Sync + 'a>;

/// A symmetric cost between two objects, at a temperature `T`.
///
/// Above `T = 0` it is a kernel in the log domain, `ln K = −cost/T`, so nothing overflows. At
/// `T = 0` it is a plain dissimilarity. [`KernelSpace`](crate::KernelSpace) makes a source of either.
///
/// ```
/// use sch_core::{Context, Cost, Geometry, KernelSpace, Result, SquaredDistances};
///
/// /// The kernel `exp(−|difference of lengths|)`.
/// struct Lengths;
///
/// impl Cost for Lengths {
///     type Object = String;
///     type Prepared = f64;
///
///     fn temperature(&self) -> f64 {
///         1.0
///     }
///
///     fn prepare(&self, word: &String) -> Result<f64> {
///         Ok(word.len() as f64)
///     }
///
///     fn cost(&self, x: &f64, y: &f64, _: &Context) -> Result<f64> {
///         Ok((x - y).abs())
///     }
/// }
///
/// let (words, cx) = (["oak", "birch"].map(String::from), Context::new());
/// let space = KernelSpace::new(Lengths, &words, Geometry::Divergence, &cx)?;
/// assert_eq!(SquaredDistances::from_source(&space, &cx)?.squared()[(0, 1)], 2.0);
/// # Ok::<(), sch_core::Error>(())
/// ```
pub trait Cost: Send + Sync {
    /// What is compared.
    type Object;
    /// An object after [`Cost::prepare`]. For the costs of this workspace it is opaque.
    type Prepared: Send + Sync;

    /// `T`, which is finite and not negative.
    fn temperature(&self) -> f64;

    /// Checks an object, and does the work that need not be repeated for each pair.
    ///
    /// # Errors
    /// If the cost is undefined for it.
    fn prepare(&self, object: &Self::Object) -> Result<Self::Prepared>;

    /// The cost of a pair that [`Cost::admit`] has accepted. It is infinite if the kernel is 0.
    /// Many threads call this at once. If it takes long, it should call [`Context::checkpoint`].
    ///
    /// # Errors
    /// If it cannot be computed.
    fn cost(&self, x: &Self::Prepared, y: &Self::Prepared, cx: &Context) -> Result<f64>;

    /// The costs from one object to many, in their order. SIMD implementations override this.
    ///
    /// # Errors
    /// As for [`Cost::cost`].
    fn costs(
        &self,
        x: &Self::Prepared,
        others: &[&Self::Prepared],
        cx: &Context,
    ) -> Result<Vec<f64>> {
        others.iter().map(|y| self.cost(x, y, cx)).collect()
    }

    /// Admits the pairs of a tile and writes their costs, if it does that faster than row by row.
    /// Returns whether it has. It leaves a tile with a pair that it would refuse to the other methods.
    #[doc(hidden)]
    fn fill_tile(
        &self,
        _rows: &[Self::Prepared],
        _columns: &[Self::Prepared],
        _tile: &mut Tile<'_>,
        _cx: &Context,
    ) -> Result<bool> {
        Ok(false)
    }

    /// Whether [`Cost::fill_tile`] takes most tiles of these columns, and so gains from many rows at once.
    #[doc(hidden)]
    fn fills_tiles(&self, _columns: &[Self::Prepared]) -> bool {
        false
    }

    /// The mean of [`Cost::admit`] over all pairs of two lists, if it is sure to refuse none and can tell
    /// that without going through them.
    #[doc(hidden)]
    fn admit_lists(
        &self,
        _rows: &[Self::Prepared],
        _columns: &[Self::Prepared],
        _cx: &Context,
    ) -> Option<f64> {
        None
    }

    /// Whether each cost is a distance as it stands: 0 from an object to itself, else 0 or safe to square,
    /// and the very same in either order and in any batch.
    #[doc(hidden)]
    fn is_plain_distance(&self) -> bool {
        false
    }

    /// [`Cost::prepare`] for these objects, if threads may share them.
    #[doc(hidden)]
    fn preparer<'a>(
        &'a self,
        _objects: &'a [Self::Object],
    ) -> Option<Preparer<'a, Self::Prepared>> {
        None
    }

    /// Checks, without doing the work, that a pair can be compared within the context's budgets,
    /// and returns roughly its operations. It is called for every pair, so it must be quick.
    ///
    /// # Errors
    /// If the two do not match, or comparing them is beyond a budget.
    fn admit(&self, _x: &Self::Prepared, _y: &Self::Prepared, _cx: &Context) -> Result<f64> {
        Ok(DEFAULT_PAIR_WORK)
    }

    /// Whether the kernel is proven positive definite on these objects.
    fn is_positive_definite(&self, _objects: &[&Self::Prepared]) -> bool {
        false
    }

    /// Whether, at `T = 0`, the cost is already a squared distance, as for dynamic time warping.
    fn is_squared(&self) -> bool {
        false
    }

    /// The geometry that suits it best, which the command and Python take if none is named.
    fn default_geometry(&self) -> Geometry {
        Geometry::default()
    }

    /// Whether the cost is minus a score that is 0 for unrelated objects, as [`Geometry::Relative`](crate::Geometry) needs.
    fn is_minus_a_score(&self) -> bool {
        false
    }

    /// The bytes that a prepared object has allocated, which count against the memory budget.
    fn footprint(&self, _object: &Self::Prepared) -> usize {
        0
    }

    /// The `f64` values that a thread holds while it compares a pair, or a batch of such pairs.
    fn scratch(&self, _x: &Self::Prepared, _y: &Self::Prepared) -> f64 {
        0.0
    }

    /// The cost of an object with itself, if it is known exactly without comparing the two.
    fn own_cost(&self, _object: &Self::Prepared) -> Option<f64> {
        None
    }

    /// Refuses objects that differ by so little that their costs would underflow or, if
    /// `for_distances`, that the differences of their costs would be lost in rounding.
    ///
    /// # Errors
    /// If the objects are on such a scale.
    fn require_scale(&self, _objects: &[&Self::Prepared], _for_distances: bool) -> Result<()> {
        Ok(())
    }

    /// Whether it has [`Cost::lower_bounds`]. Its costs must then be the squared distances themselves.
    fn has_lower_bounds(&self) -> bool {
        false
    }

    /// Raises each entry of a table of zeros to a lower bound on the cost of its pair. The table has
    /// one row after another. A search for nearest neighbours skips the pairs that the bounds rule out.
    fn lower_bounds(
        &self,
        _rows: &[Self::Prepared],
        _columns: &[Self::Prepared],
        _table: &mut [f64],
    ) {
    }

    /// The cost of two objects, in one call.
    ///
    /// # Errors
    /// If one of the three steps fails.
    fn between(&self, x: &Self::Object, y: &Self::Object, cx: &Context) -> Result<f64> {
        let x = self.prepare(x)?;
        let y = self.prepare(y)?;
        afford(cx, self.admit(&x, &y, cx)?, "comparing the two objects", "")?;
        self.require_scale(&[&x, &y], false)?;
        checked(self.cost(&x, &y, cx))
    }
}

macro_rules! forward {
    ($($pointer:ty),*) => {$(
        impl<C: Cost + ?Sized> Cost for $pointer {
            type Object = C::Object;
            type Prepared = C::Prepared;

            fn temperature(&self) -> f64 {
                (**self).temperature()
            }

            fn prepare(&self, object: &C::Object) -> Result<C::Prepared> {
                (**self).prepare(object)
            }

            fn cost(&self, x: &C::Prepared, y: &C::Prepared, cx: &Context) -> Result<f64> {
                (**self).cost(x, y, cx)
            }

            fn costs(&self, x: &C::Prepared, others: &[&C::Prepared], cx: &Context) -> Result<Vec<f64>> {
                (**self).costs(x, others, cx)
            }

            fn fill_tile(
                &self,
                rows: &[C::Prepared],
                columns: &[C::Prepared],
                tile: &mut Tile<'_>,
                cx: &Context,
            ) -> Result<bool> {
                (**self).fill_tile(rows, columns, tile, cx)
            }

            fn fills_tiles(&self, columns: &[C::Prepared]) -> bool {
                (**self).fills_tiles(columns)
            }

            fn admit_lists(&self, rows: &[C::Prepared], columns: &[C::Prepared], cx: &Context) -> Option<f64> {
                (**self).admit_lists(rows, columns, cx)
            }

            fn is_plain_distance(&self) -> bool {
                (**self).is_plain_distance()
            }

            fn preparer<'a>(&'a self, objects: &'a [C::Object]) -> Option<Preparer<'a, C::Prepared>> {
                (**self).preparer(objects)
            }

            fn admit(&self, x: &C::Prepared, y: &C::Prepared, cx: &Context) -> Result<f64> {
                (**self).admit(x, y, cx)
            }

            fn is_positive_definite(&self, objects: &[&C::Prepared]) -> bool {
                (**self).is_positive_definite(objects)
            }

            fn is_squared(&self) -> bool {
                (**self).is_squared()
            }

            fn default_geometry(&self) -> Geometry {
                (**self).default_geometry()
            }

            fn is_minus_a_score(&self) -> bool {
                (**self).is_minus_a_score()
            }

            fn footprint(&self, object: &C::Prepared) -> usize {
                (**self).footprint(object)
            }

            fn scratch(&self, x: &C::Prepared, y: &C::Prepared) -> f64 {
                (**self).scratch(x, y)
            }

            fn has_lower_bounds(&self) -> bool {
                (**self).has_lower_bounds()
            }

            fn lower_bounds(&self, rows: &[C::Prepared], columns: &[C::Prepared], table: &mut [f64]) {
                (**self).lower_bounds(rows, columns, table)
            }

            fn own_cost(&self, object: &C::Prepared) -> Option<f64> {
                (**self).own_cost(object)
            }

            fn require_scale(&self, objects: &[&C::Prepared], for_distances: bool) -> Result<()> {
                (**self).require_scale(objects, for_distances)
            }
        }
    )*};
}

forward!(&C, Box<C>, Arc<C>);

/// Refuses a cost that is NaN or minus infinity. Plus infinity stands for a kernel of 0.
pub(super) fn checked(cost: Result<f64>) -> Result<f64> {
    cost.and_then(|cost| if cost == f64::INFINITY { Ok(cost) } else { finite(cost) })
}

pub(super) fn finite(cost: f64) -> Result<f64> {
    if cost.is_finite() {
        Ok(cost)
    } else {
        Err(invalid_data!("the cost is {cost}; check the data and the ground costs"))
    }
}
