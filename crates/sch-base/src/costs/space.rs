//! Objects under a cost, as a source of squared distances.
//!
//! Each object is prepared, and compared with itself, once. A tile is filled with costs, which a
//! [`Conversion`] then turns into squared distances.

use std::fmt;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use super::collection::Collection;
use super::conversion::{Conversion, PairCosts};
use super::cost::{Cost, finite};
use super::geometry::Geometry;
use super::pairs::{Pairs, temperature};
use super::tally::{Counters, Tally};
use crate::invalid_data;
use crate::matrices::Matrix;
use crate::messages::error::Result;
use crate::numerics::vectors::LEAST_TO_SQUARE;
use crate::resources::context::Context;
use crate::source::{Bounded, Cross, Guarantee, Pairwise, Tile, Tiling};

/// Objects under a [`Cost`].
///
/// Above temperature 0 the squared distances follow a [`Geometry`]. At 0 they are the square of the
/// zero-diagonal form `ĉ` of the costs, or `ĉ` itself if the cost [is squared](Cost::is_squared).
/// A negative squared distance is set to 0, and counted in the [`Tally`].
///
/// ```
/// use sch_core::{Context, Geometry, KernelSpace, Matrix, Pairwise, Stein};
///
/// let covariances = [Matrix::from_rows(&[[1.0]])?, Matrix::from_rows(&[[4.0]])?];
/// let space = KernelSpace::new(Stein::new(1.0)?, &covariances, Geometry::Normalised, &Context::new())?;
/// assert!(space.guarantee().is_euclidean());
/// # Ok::<(), sch_core::Error>(())
/// ```
pub struct KernelSpace<C: Cost> {
    pub(super) cost: C,
    pub(super) conversion: Conversion,
    pub(super) objects: Collection<C>,
    guarantee: Guarantee,
    counters: Counters,
    refuses_negative: bool,
}

impl<C: Cost> KernelSpace<C> {
    /// Prepares the objects, and compares each with itself. The prepared objects count against the
    /// memory budget of `cx` and its clones until the space is dropped.
    ///
    /// # Errors
    /// If there are no objects, the cost refuses one or a pair, they differ by too little to square,
    /// a hundred rows of the matrix are beyond the work budget, or [`Geometry::Feature`] would leave
    /// the range of `f64`. Where comparing an object with itself takes no work, as for most costs at
    /// temperature 0, a budget refuses only once distances are asked for.
    pub fn new(cost: C, objects: &[C::Object], geometry: Geometry, cx: &Context) -> Result<Self> {
        let temperature = temperature(&cost)?;
        let is_kernel = temperature > 0.0 && geometry.is_euclidean();
        if !cost.is_minus_a_score() {
            geometry.require_of_kernels()?;
        }
        let objects = Collection::new(&cost, objects, None, geometry, cx)?;
        let proven =
            is_kernel && cost.is_positive_definite(&objects.prepared.iter().collect::<Vec<_>>());
        Ok(Self {
            conversion: Conversion { geometry, temperature, is_squared: cost.is_squared() },
            cost,
            objects,
            guarantee: Guarantee::euclidean_if(proven),
            counters: Counters::default(),
            refuses_negative: false,
        })
    }

    /// The same, but a squared distance that is clearly negative is an error, and is not set to 0.
    /// That is when two objects are over 1% more alike than each is to itself.
    #[must_use]
    pub fn refusing_negative(self) -> Self {
        Self { refuses_negative: true, ..self }
    }

    /// The counts so far.
    pub fn tally(&self) -> Tally {
        self.counters.read()
    }

    /// Fills a tile with the costs from `rows` to the reference set.
    fn costs_from(&self, rows: &Collection<C>, tile: &mut Tile<'_>, cx: &Context) -> Result<()> {
        if let Some(refusal) = &rows.refusal {
            return Err(refusal.clone());
        }
        let pairs = Pairs {
            cost: &self.cost,
            rows: &rows.prepared,
            columns: &self.objects.prepared,
            shift: std::ptr::eq(rows, &self.objects).then_some(0),
            self_costs: &rows.self_costs,
        };
        pairs.fill(tile, cx)
    }

    /// For each row of a tile, the columns whose pairs do not count. A tile on the diagonal holds each
    /// pair twice, unless it is a single column.
    fn repeats(
        &self,
        rows: &Collection<C>,
        tile: &Tile<'_>,
    ) -> impl Fn(usize) -> Range<usize> + use<C> {
        let is_symmetric = std::ptr::eq(rows, &self.objects);
        let Range { start, end } = tile.columns();
        let last_row = tile.rows().iter().copied().max().filter(|_| end - start > 1);
        move |i| if is_symmetric { i.max(start)..end.min(last_row.unwrap_or(i) + 1) } else { 0..0 }
    }

    /// The tally of a tile that has no negative or saturated distance.
    fn faultless(&self, rows: &Collection<C>, tile: &Tile<'_>) -> Tally {
        let repeats = self.repeats(rows, tile);
        let counted = tile.rows().iter().map(|&i| tile.columns().len() - repeats(i).len());
        Tally { computed: counted.sum::<usize>() as u64, negative: 0, saturated: 0 }
    }

    /// See [`Cross::fill_distances`].
    pub(super) fn distances_from(
        &self,
        rows: &Collection<C>,
        tile: &mut Tile<'_>,
        cx: &Context,
    ) -> Result<bool> {
        if !self.cost.is_plain_distance() {
            return Ok(false);
        }
        self.costs_from(rows, tile, cx)?;
        self.counters.add(self.faultless(rows, tile));
        Ok(true)
    }

    /// Fills a tile with the squared distances from `rows` to the reference set.
    pub(super) fn fill_from(
        &self,
        rows: &Collection<C>,
        tile: &mut Tile<'_>,
        cx: &Context,
    ) -> Result<()> {
        if self.distances_from(rows, tile, cx)? {
            for (_, distances) in tile.rows_mut() {
                distances.iter_mut().for_each(|distance| *distance *= *distance);
            }
            return Ok(());
        }
        self.costs_from(rows, tile, cx)?;

        let is_symmetric = std::ptr::eq(rows, &self.objects);
        let first_column = tile.columns().start;
        let column_costs = &self.objects.self_costs[tile.columns()];
        let repeats_of = self.repeats(rows, tile);
        let mut tally = self.faultless(rows, tile);
        for (i, values) in tile.rows_mut() {
            let row_cost = rows.self_costs[i];
            if self.conversion.whole_row(values, row_cost, column_costs) {
                continue;
            }
            let repeats = repeats_of(i);
            for (j, value) in (first_column..).zip(values) {
                let costs = PairCosts { xy: *value, xx: row_cost, yy: self.objects.self_costs[j] };
                let entry = self.conversion.entry(costs);
                if entry.was_negative && self.refuses_negative {
                    self.conversion.require_harmless(costs).map_err(|error| error.at_pair(i, j))?;
                }
                let gap = costs.gap().abs();
                if gap < LEAST_TO_SQUARE && gap > 0.0 {
                    self.require_larger_distance(rows, gap, cx)?;
                }
                *value = if is_symmetric && i == j { 0.0 } else { entry.squared };

                if !repeats.contains(&j) {
                    tally.negative += u64::from(entry.was_negative);
                    tally.saturated += u64::from(entry.is_saturated);
                }
            }
        }
        self.counters.add(tally);
        Ok(())
    }

    pub(super) fn bounds_from(&self, rows: &[C::Prepared]) -> Result<Matrix> {
        let mut table = Matrix::zeros(rows.len(), self.objects.prepared.len())?;
        self.cost.lower_bounds(rows, &self.objects.prepared, table.as_mut_slice());
        Ok(table)
    }

    pub(super) fn entries_from(
        &self,
        rows: &Collection<C>,
        row: usize,
        columns: &[usize],
        cx: &Context,
    ) -> Result<Vec<f64>> {
        let others = Vec::from_iter(columns.iter().map(|&j| &self.objects.prepared[j]));
        let costs = self.cost.costs(&rows.prepared[row], &others, cx)?;
        let checked = |(cost, &j)| finite(cost).map_err(|error| error.at_pair(row, j));
        costs.into_iter().zip(columns).map(checked).collect()
    }

    /// A distance that is too small to square is harmless beside large ones. So once one turns up,
    /// this looks for a large one from the first object.
    #[cold]
    fn require_larger_distance(
        &self,
        rows: &Collection<C>,
        small: f64,
        cx: &Context,
    ) -> Result<()> {
        let squares_the_costs = self.cost.temperature() == 0.0 && !self.cost.is_squared();
        if !squares_the_costs || rows.has_scale.load(Relaxed) {
            return Ok(());
        }
        let first = &self.objects.prepared[0];
        let first_cost = self.objects.self_costs[0];
        for side in [rows, &self.objects] {
            for (x, &x_cost) in side.prepared.iter().zip(&side.self_costs) {
                if std::ptr::eq(x, first) || self.cost.admit(x, first, cx).is_err() {
                    continue;
                }
                let costs =
                    PairCosts { xy: self.cost.cost(x, first, cx)?, xx: x_cost, yy: first_cost };
                if costs.gap().abs() >= LEAST_TO_SQUARE {
                    rows.has_scale.store(true, Relaxed);
                    return Ok(());
                }
            }
        }
        Err(invalid_data!("the distances, such as {small:.1e}, are too small to square")
            .or("change the unit"))
    }
}

impl<C: Cost> Cross for KernelSpace<C> {
    fn shape(&self) -> (usize, usize) {
        (self.objects.prepared.len(), self.objects.prepared.len())
    }

    fn fill(&self, tile: &mut Tile<'_>, cx: &Context) -> Result<()> {
        self.fill_from(&self.objects, tile, cx)
    }

    fn fill_distances(&self, tile: &mut Tile<'_>, cx: &Context) -> Result<bool> {
        self.distances_from(&self.objects, tile, cx)
    }

    fn work_per_entry(&self) -> f64 {
        self.objects.work
    }

    fn tiling(&self) -> Tiling {
        self.objects.tiling
    }

    fn bounded(&self) -> Option<&dyn Bounded> {
        (self.cost.has_lower_bounds() && self.objects.refusal.is_none()).then_some(self)
    }
}

#[doc(hidden)]
impl<C: Cost> Bounded for KernelSpace<C> {
    fn lower_bounds(&self, rows: Range<usize>) -> Result<Matrix> {
        self.bounds_from(&self.objects.prepared[rows])
    }

    fn entries(&self, row: usize, columns: &[usize], cx: &Context) -> Result<Vec<f64>> {
        self.entries_from(&self.objects, row, columns, cx)
    }
}

impl<C: Cost> Pairwise for KernelSpace<C> {
    fn guarantee(&self) -> Guarantee {
        self.guarantee
    }

    fn halves_agree(&self) -> bool {
        self.cost.is_plain_distance()
    }
}

impl<C: Cost> fmt::Debug for KernelSpace<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KernelSpace")
            .field("objects", &self.objects())
            .field("geometry", &self.conversion.geometry)
            .finish_non_exhaustive()
    }
}
