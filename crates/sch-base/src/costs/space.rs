//! Objects under a cost, as a source of squared distances.
//!
//! Each object is prepared, and compared with itself, once. A tile is filled with the costs `c_xy`,
//! and each then becomes a squared distance by way of the zero-diagonal form
//! `ĉ = c_xy − ½c_xx − ½c_yy` and a [`Geometry`]. `T` is the temperature of the cost.

use std::fmt;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use super::cost::{Cost, finite};
use super::geometry::Geometry;
use super::pairs::{Pairs, prepare_all, self_costs, temperature};
use crate::invalid_data;
use crate::matrices::Matrix;
use crate::messages::error::{Error, Result};
use crate::messages::settings;
use crate::numerics::vectors::LEAST_TO_SQUARE;
use crate::resources::budget::{Lease, afford};
use crate::resources::context::Context;
use crate::simd::{Isa, Routine, Simd};
use crate::source::{Bounded, Cross, Guarantee, Pairwise, Tile, Tiling};

/// `−ln k̂` beyond which `2 − 2k̂` is 2 to within 10⁻¹², where neighbours count as tied.
const SATURATED: f64 = 27.6;

/// The share by which two objects may be more alike than each is to itself, before setting their
/// negative squared distance to 0 counts as a distortion.
const HARMLESS_EXCESS: f64 = 0.01;

/// A space is refused if the work budget does not allow for this many rows of its matrix.
const FEWEST_ROWS: usize = 100;

/// Pairs of fewer operations are best computed in whole tiles, as any other cheap entries are.
const LEAST_WORK_IN_BATCHES: f64 = 1000.0;

/// A squared distance that is below 0 by this share of the costs may be so by rounding alone.
const NEGATIVE_ROUNDING: f64 = 1e-11;

/// The largest `|ln K_xx|` for [`Geometry::Feature`]. `f64` ends near e^709, and sums need some room.
const LARGEST_LOG_KERNEL: f64 = 650.0;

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
    cost: C,
    geometry: Geometry,
    objects: Collection<C>,
    guarantee: Guarantee,
    counters: Counters,
    refuses_negative: bool,
}

/// Prepared objects: the reference set of a space, or the objects of a query.
struct Collection<C: Cost> {
    prepared: Vec<C::Prepared>,
    /// The cost of each object with itself.
    self_costs: Vec<f64>,
    /// The mean operations for a pair.
    work: f64,
    /// Why the objects cannot be compared among themselves. New ones may still be compared with them.
    refusal: Option<Error>,
    /// Whether some distance is known to be large enough to square.
    has_scale: AtomicBool,
    /// The memory of the objects, and of the tables of a pair.
    _leases: [Lease; 2],
}

/// Counts of the negative and the saturated distances that a [`KernelSpace`] and its queries have computed so far.
/// A distance that is computed again counts again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tally {
    computed: u64,
    negative: u64,
    saturated: u64,
}

impl Tally {
    /// The distances computed.
    pub fn computed(&self) -> u64 {
        self.computed
    }

    /// Those that were negative beyond rounding. A positive definite kernel has none.
    pub fn negative(&self) -> u64 {
        self.negative
    }

    /// Those whose `k̂` was too small to affect them. If most are, the distances say nothing: raise
    /// the temperature, or use [`Geometry::Divergence`].
    pub fn saturated(&self) -> u64 {
        self.saturated
    }
}

/// A [`Tally`] that many threads add to.
#[derive(Default)]
struct Counters {
    computed: AtomicU64,
    negative: AtomicU64,
    saturated: AtomicU64,
}

impl Counters {
    fn add(&self, tally: Tally) {
        self.computed.fetch_add(tally.computed, Relaxed);
        self.negative.fetch_add(tally.negative, Relaxed);
        self.saturated.fetch_add(tally.saturated, Relaxed);
    }
}

/// The cost of a pair, and of each of the two objects with itself.
#[derive(Clone, Copy)]
struct PairCosts {
    xy: f64,
    xx: f64,
    yy: f64,
}

impl PairCosts {
    /// The zero-diagonal form `ĉ`.
    #[inline]
    fn gap(self) -> f64 {
        self.xy - (0.5 * self.xx + 0.5 * self.yy)
    }
}

/// Turns a row of costs at temperature 0 into squared distances, on vectors. It leaves the row as it is,
/// and returns false, if some `ĉ` is negative or too small to square.
struct PlainRow<'a> {
    values: &'a mut [f64],
    /// The costs of the objects with themselves.
    row_cost: f64,
    column_costs: &'a [f64],
    is_squared: bool,
}

impl Routine for PlainRow<'_> {
    type Output = bool;

    #[inline(always)]
    fn run<S: Simd>(self, _: S) -> bool {
        let Self { values, row_cost, column_costs, is_squared } = self;
        let gap_of = |xy: f64, yy: f64| PairCosts { xy, xx: row_cost, yy }.gap();
        // As integers, positive numbers keep their order and negative ones fall below them.
        let mut least = i64::MAX;
        for (&xy, &yy) in values.iter().zip(column_costs) {
            let bits = gap_of(xy, yy).to_bits() as i64;
            least = least.min(if bits == 0 { i64::MAX } else { bits });
        }
        if least < LEAST_TO_SQUARE.to_bits() as i64 {
            return false;
        }
        for (value, &yy) in values.iter_mut().zip(column_costs) {
            let gap = gap_of(*value, yy);
            *value = if is_squared { gap } else { gap * gap };
        }
        true
    }
}

/// A squared distance, and what the [`Tally`] counts of it.
struct Entry {
    squared: f64,
    was_negative: bool,
    is_saturated: bool,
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
        let is_kernel = temperature(&cost)? > 0.0 && geometry.is_euclidean();
        if !cost.is_minus_a_score() {
            geometry.require_of_kernels()?;
        }
        let objects = Collection::new(&cost, objects, None, geometry, cx)?;
        let proven =
            is_kernel && cost.is_positive_definite(&objects.prepared.iter().collect::<Vec<_>>());
        Ok(Self {
            cost,
            geometry,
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

    /// The squared distances from new objects (rows) to these (columns).
    ///
    /// # Errors
    /// As for [`KernelSpace::new`].
    pub fn query(&self, objects: &[C::Object], cx: &Context) -> Result<KernelQuery<'_, C>> {
        let objects = Collection::new(&self.cost, objects, Some(&self.objects), self.geometry, cx)?;
        Ok(KernelQuery { space: self, objects })
    }

    /// The counts so far.
    pub fn tally(&self) -> Tally {
        Tally {
            computed: self.counters.computed.load(Relaxed),
            negative: self.counters.negative.load(Relaxed),
            saturated: self.counters.saturated.load(Relaxed),
        }
    }

    /// Fills a tile with the squared distances from `rows` to the reference set.
    fn fill_from(&self, rows: &Collection<C>, tile: &mut Tile<'_>, cx: &Context) -> Result<()> {
        if let Some(refusal) = &rows.refusal {
            return Err(refusal.clone());
        }
        let is_symmetric = std::ptr::eq(rows, &self.objects);
        let pairs = Pairs {
            cost: &self.cost,
            rows: &rows.prepared,
            columns: &self.objects.prepared,
            shift: is_symmetric.then_some(0),
            self_costs: &rows.self_costs,
        };
        pairs.fill(tile, cx)?;

        let first_column = tile.columns().start;
        // A tile on the diagonal holds each pair twice, unless it is a single column.
        let last_row = tile.rows().iter().copied().max().filter(|_| tile.columns().len() > 1);
        let mut tally = Tally { computed: 0, negative: 0, saturated: 0 };
        let is_plain = self.cost.temperature() == 0.0 && self.geometry != Geometry::Relative;
        let column_costs = &self.objects.self_costs[tile.columns()];
        let is_squared = self.cost.is_squared();
        for (i, values) in tile.rows_mut() {
            let end = first_column + values.len();
            let repeats_end = end.min(last_row.unwrap_or(i) + 1);
            let repeats = if is_symmetric { i.max(first_column)..repeats_end } else { 0..0 };
            tally.computed += (values.len() - repeats.len()) as u64;
            let row_cost = rows.self_costs[i];
            if is_plain
                && Isa::detect().run(PlainRow { values, row_cost, column_costs, is_squared })
            {
                continue;
            }
            for (j, value) in (first_column..).zip(values) {
                let costs = PairCosts {
                    xy: *value,
                    xx: rows.self_costs[i],
                    yy: self.objects.self_costs[j],
                };
                let entry = self.entry(costs);
                if entry.was_negative && self.refuses_negative {
                    self.require_harmless(costs).map_err(|error| error.at_pair(i, j))?;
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

    fn bounds_from(&self, rows: &[C::Prepared]) -> Result<Matrix> {
        let mut table = Matrix::zeros(rows.len(), self.objects.prepared.len())?;
        self.cost.lower_bounds(rows, &self.objects.prepared, table.as_mut_slice());
        Ok(table)
    }

    fn entries_from(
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

    /// Refuses a pair with a negative squared distance, unless 0 is close to it.
    #[cold]
    fn require_harmless(&self, costs: PairCosts) -> Result<()> {
        let temperature = self.cost.temperature();
        let excess = if self.geometry == Geometry::Relative {
            Geometry::normalise(-costs.xy, -costs.xx, -costs.yy) - 1.0
        } else if temperature > 0.0 {
            (-costs.gap() / temperature).exp_m1()
        } else {
            -costs.gap() / (0.5 * costs.xx.abs() + 0.5 * costs.yy.abs())
        };
        if excess <= HARMLESS_EXCESS {
            return Ok(());
        }
        Err(invalid_data!(
            "the measure finds them more alike than each is to itself, so their squared distance is negative"
        )
        .or("change the measure or its parameters")
        .or(settings::REPAIR.to("lingoes").then("to set it to 0 and repair the result")))
    }

    /// The squared distance of a pair, which is set to 0 if it is negative.
    fn entry(&self, costs: PairCosts) -> Entry {
        let gap = costs.gap();
        let temperature = self.cost.temperature();
        let squared = if temperature > 0.0 || self.geometry == Geometry::Relative {
            self.geometry.of_costs(gap, costs.xx, costs.yy, temperature)
        } else if self.cost.is_squared() {
            gap
        } else {
            gap * gap
        };
        let was_negative = if self.geometry == Geometry::Relative {
            squared < -NEGATIVE_ROUNDING
        } else {
            let size = costs.xx.abs() + costs.yy.abs() + temperature;
            squared < 0.0 && gap < -NEGATIVE_ROUNDING * size
        };
        let can_saturate = temperature > 0.0 && self.geometry.is_euclidean();
        Entry {
            squared: if squared <= 0.0 { 0.0 } else { squared },
            was_negative,
            is_saturated: can_saturate && gap > SATURATED * temperature,
        }
    }
}

impl<C: Cost> Collection<C> {
    /// Prepares objects to be compared with `columns` or, without those, with each other.
    fn new(
        cost: &C,
        objects: &[C::Object],
        columns: Option<&Self>,
        geometry: Geometry,
        cx: &Context,
    ) -> Result<Self> {
        let (prepared, lease) = prepare_all(cost, objects, cx)?;
        let pairs = Pairs {
            cost,
            rows: &prepared,
            columns: columns.map_or(&prepared, |columns| &columns.prepared),
            shift: columns.is_none().then_some(0),
            self_costs: &[],
        };
        let (work, refusal) = pairs.admit_all(cx)?;
        let all = columns.iter().flat_map(|columns| &columns.prepared).chain(&prepared);
        cost.require_scale(&all.collect::<Vec<_>>(), true)?;
        // Any analysis needs many rows of the matrix. If they are beyond the budget, fail now, before
        // comparing each object with itself. Where that is free, each step checks its own pairs.
        if prepared.iter().any(|object| cost.own_cost(object).is_none()) {
            if let Some(refusal) = refusal {
                return Err(refusal);
            }
            let n = prepared.len();
            let rows = columns.map_or(n / 2, |columns| columns.prepared.len()).min(FEWEST_ROWS);
            let what = format_args!("comparing {n} objects");
            afford(cx, work * n as f64 * rows as f64, what, "take a cheaper measure")?;
        }
        let self_costs = self_costs(cost, &prepared, cx)?;
        require_suited(geometry, &self_costs, cost.temperature())?;
        let scratch = if refusal.is_some() { 0.0 } else { pairs.scratch() };
        let _leases = [lease, Lease::new(cx, 0.0, scratch)];
        Ok(Self { prepared, self_costs, work, refusal, has_scale: false.into(), _leases })
    }
}

/// Refuses an object whose cost with itself the geometry cannot work with.
fn require_suited(geometry: Geometry, self_costs: &[f64], temperature: f64) -> Result<()> {
    let has_kernel_values = geometry == Geometry::Feature && temperature > 0.0;
    for (i, &cost) in self_costs.iter().enumerate() {
        if has_kernel_values && cost.abs() > LARGEST_LOG_KERNEL * temperature {
            let error = invalid_data!(
                "its kernel with itself is e^{:.0}, beyond the range of numbers; use the normalised geometry",
                -cost / temperature
            );
            return Err(error.at_object(i));
        }
        if geometry == Geometry::Relative && cost >= 0.0 {
            let error =
                invalid_data!("its score with itself is 0, so no score can be relative to it");
            return Err(error.or("leave it out").at_object(i));
        }
    }
    Ok(())
}

impl<C: Cost> Cross for KernelSpace<C> {
    fn shape(&self) -> (usize, usize) {
        (self.objects.prepared.len(), self.objects.prepared.len())
    }

    fn fill(&self, tile: &mut Tile<'_>, cx: &Context) -> Result<()> {
        self.fill_from(&self.objects, tile, cx)
    }

    fn work_per_entry(&self) -> f64 {
        self.objects.work
    }

    fn tiling(&self) -> Tiling {
        if self.objects.work < LEAST_WORK_IN_BATCHES { Tiling::Any } else { Tiling::Batches }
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
        self.cost.is_exactly_symmetric()
    }
}

/// The squared distances from new objects to those of a [`KernelSpace`].
pub struct KernelQuery<'a, C: Cost> {
    space: &'a KernelSpace<C>,
    objects: Collection<C>,
}

impl<C: Cost> Cross for KernelQuery<'_, C> {
    fn shape(&self) -> (usize, usize) {
        (self.objects.prepared.len(), self.space.objects())
    }

    fn fill(&self, tile: &mut Tile<'_>, cx: &Context) -> Result<()> {
        self.space.fill_from(&self.objects, tile, cx)
    }

    fn work_per_entry(&self) -> f64 {
        self.objects.work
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

impl<C: Cost> fmt::Debug for KernelSpace<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KernelSpace")
            .field("objects", &self.objects())
            .field("geometry", &self.geometry)
            .finish_non_exhaustive()
    }
}

impl<C: Cost> fmt::Debug for KernelQuery<'_, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KernelQuery").field("shape", &self.shape()).finish_non_exhaustive()
    }
}
