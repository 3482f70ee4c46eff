//! Objects that have been prepared, admitted and compared with themselves.

use std::sync::atomic::AtomicBool;

use super::cost::Cost;
use super::geometry::Geometry;
use super::pairs::{Pairs, prepare_all, self_costs};
use crate::invalid_data;
use crate::messages::error::{Error, Result};
use crate::resources::budget::{Lease, afford};
use crate::resources::context::Context;
use crate::source::Tiling;

/// A space is refused if the work budget does not allow for this many rows of its matrix.
const FEWEST_ROWS: usize = 100;

/// The largest `|ln K_xx|` for [`Geometry::Feature`]. `f64` ends near e^709, and sums need some room.
const LARGEST_LOG_KERNEL: f64 = 650.0;

/// Prepared objects: the reference set of a space, or the objects of a query.
pub(super) struct Collection<C: Cost> {
    pub prepared: Vec<C::Prepared>,
    /// The cost of each object with itself.
    pub self_costs: Vec<f64>,
    /// The mean operations for a pair.
    pub work: f64,
    pub tiling: Tiling,
    /// Why the objects cannot be compared among themselves. New ones may still be compared with them.
    pub refusal: Option<Error>,
    /// Whether some distance is known to be large enough to square.
    pub has_scale: AtomicBool,
    /// The memory of the objects, and of the tables of a pair.
    _leases: [Lease; 2],
}

impl<C: Cost> Collection<C> {
    /// Prepares objects to be compared with `columns` or, without those, with each other.
    pub fn new(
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
        let tiling = pairs.tiling(work);
        let _leases = [lease, Lease::new(cx, 0.0, scratch)];
        Ok(Self { prepared, self_costs, work, tiling, refusal, has_scale: false.into(), _leases })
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
