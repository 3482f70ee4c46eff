//! Transport along a line: the area between two cumulative sums.
//!
//! The differences of the masses are summed, and not the masses, so histograms that are nearly equal keep
//! their digits. One pair goes through the bins that have mass. A tile goes through all of them, with a
//! pair in each lane, and rounds in the same way.

use sch_base::simd::{Arithmetic, Isa, Routine, Several, Simd};
use sch_base::{Context, Result};

use super::Histogram;
use crate::fast::Pace;

/// Roughly the operations for a bin that has mass in one pair, and for any bin in a tile.
const WORK_OF_A_MASS: f64 = 20.0;
const WORK_OF_A_BIN: f64 = 1.0;
/// The registers that run side by side, to hide the latency of their sums.
const ABREAST: usize = 4;

/// Roughly the operations for a pair with so many masses in all.
pub(super) fn work(masses: usize, bins: usize) -> f64 {
    WORK_OF_A_MASS + (WORK_OF_A_MASS * masses as f64).min(WORK_OF_A_BIN * bins as f64)
}

/// Whether pairs with so many masses on average are faster as a tile.
pub(super) fn suits_tiles(masses: f64, bins: usize) -> bool {
    WORK_OF_A_BIN * bins as f64 <= WORK_OF_A_MASS * masses
}

/// The numbers that a tile holds.
pub(super) fn scratch(bins: usize) -> f64 {
    (ABREAST * Isa::detect().lanes() * bins) as f64
}

pub(super) fn cost(x: &Histogram, y: &Histogram) -> f64 {
    let mut cost = 0.0;
    let mut carried = 0.0f64;
    let mut place = 0;
    for (bin, surplus) in x.surpluses(y) {
        cost += carried.abs() * (bin - place) as f64;
        carried += surplus;
        place = bin;
    }
    cost
}

/// The costs of each of `few` with each of `many`. Those of one of each are `strides` apart in `costs`.
pub(super) struct Areas<'a> {
    pub few: &'a [&'a Histogram],
    pub many: &'a [&'a Histogram],
    pub bins: usize,
    pub costs: &'a mut [f64],
    pub strides: [usize; 2],
    pub cx: &'a Context,
}

impl Routine for Areas<'_> {
    type Output = Result<()>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Result<()> {
        let Self { few, many, bins, costs, strides, cx } = self;
        let lanes = ABREAST * S::LANES;
        let zero = Several::<S, ABREAST>(simd).splat(0.0);
        let mut panel = vec![zero; bins];
        let mut pace = Pace::new(cx);
        for (first, group) in (0..).step_by(lanes).zip(many.chunks(lanes)) {
            panel.fill(zero);
            for (lane, y) in group.iter().enumerate() {
                for (&bin, &mass) in y.bins.iter().zip(&y.masses) {
                    panel[bin].view_mut()[lane] = mass;
                }
            }
            for (k, x) in few.iter().enumerate() {
                let mut area = zero;
                let mut carried = zero;
                // If every bin has mass in `x`, each step has the width 1.
                let done = if x.bins.len() == bins { bins } else { 0 };
                for (&mass, &other) in x.masses[..done].iter().zip(&panel) {
                    area = area + carried.abs();
                    carried = carried + (zero.constant(mass) - other);
                }
                // The bins before `next` are done, and the last of them has mass in `x`.
                let mut next = done;
                for place in done..=x.bins.len() {
                    let bin = x.bins.get(place).copied().unwrap_or(bins);
                    let mut width = zero + 1.0;
                    for &other in &panel[next..bin] {
                        let has_mass = zero.lt(other);
                        area = area + has_mass.keep(carried.abs() * width);
                        width = has_mass.select(zero, width) + 1.0;
                        carried = carried - other;
                    }
                    let Some(&other) = panel.get(bin) else { break };
                    area = area + carried.abs() * width;
                    carried = carried + (zero.constant(x.masses[place]) - other);
                    next = bin + 1;
                }
                let areas = area;
                for (lane, &area) in (first..first + group.len()).zip(areas.view()) {
                    costs[k * strides[0] + lane * strides[1]] = area;
                }
                pace.spend(bins)?;
            }
        }
        Ok(())
    }
}
