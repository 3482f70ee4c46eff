//! The bounded part of a density, cut into panels on which it is smooth.

use std::ops::Range;
use std::sync::Arc;

use sch_base::Result;

use super::kernel::Kernel;
use super::rule::{Panel, integrate_panels, panels, refine};
use crate::estimate::Estimate;
use crate::ranges::require_non_negative;

/// The offsets at which a density is likely to have narrow features, and so gets narrower panels.
const USUAL_OFFSETS: Range<f64> = 1e-9..1e9;
/// The ratio of a first panel's ends, within those offsets and outside them.
const USUAL_GROWTH: f64 = 1.75;
const FAR_GROWTH: f64 = 3.0;

/// A density, given `λ` and its exact offset.
pub(super) type AtOffset = dyn Fn(f64, f64) -> f64 + Send + Sync;

/// A density at `λ = anchor + direction·offset`. Counting from an end of the support keeps full
/// precision next to a singularity there.
#[derive(Clone)]
pub(super) struct Stretch {
    pub density: Arc<AtOffset>,
    pub anchor: f64,
    /// 1 or −1.
    direction: f64,
    /// The power of the offset that the density follows next to the anchor.
    pub exponent: f64,
    /// Intervals of offsets, with the density's mass on each.
    pub panels: Vec<Panel>,
}

impl Stretch {
    pub fn new(density: Arc<AtOffset>, anchor: f64, direction: f64) -> Self {
        Self { density, anchor, direction, exponent: 0.0, panels: Vec::new() }
    }

    pub fn rate(&self, offset: f64) -> f64 {
        self.anchor + self.direction * offset
    }

    /// The density at this offset.
    pub fn at(&self, offset: f64) -> Result<f64> {
        let rate = self.rate(offset);
        let value = require_non_negative(rate, (self.density)(rate, offset))?;
        // λ was rounded, which matters next to a singularity. The power law corrects for it.
        let reached = (rate - self.anchor).abs();
        Ok(if reached == offset || self.exponent == 0.0 {
            value
        } else {
            value * (offset / reached).powf(self.exponent)
        })
    }

    /// Lays panels from `low` to `high` that grow geometrically.
    pub fn cover(mut self, low: f64, high: f64) -> Result<Self> {
        let mut breaks = Vec::new();
        let mut offset = low;
        while offset < high {
            breaks.push(offset);
            offset *= if USUAL_OFFSETS.contains(&offset) { USUAL_GROWTH } else { FAR_GROWTH };
        }
        breaks.push(high);
        self.panels = panels(&breaks, &|offset| self.at(offset))?;
        Ok(self)
    }

    /// Splits panels until the mass of each is known within `allowed_error(λ)`.
    pub fn refine(
        &mut self,
        allowed_error: impl Fn(f64) -> f64,
        splits_left: &mut usize,
    ) -> Result<()> {
        for panel in std::mem::take(&mut self.panels) {
            let allowed = allowed_error(self.rate(panel.low));
            let parts = refine(vec![panel], &|offset| self.at(offset), |_| allowed, splits_left)?;
            self.panels.extend(parts);
        }
        Ok(())
    }

    /// The integral of the kernel, as a term of a sum of which `known` is already known.
    pub fn integral(&self, kernel: Kernel, known: f64) -> Result<Estimate> {
        let weigh = |offset: f64, density: f64| kernel.times(density, self.rate(offset));
        let integrand = |offset| Ok(weigh(offset, self.at(offset)?));
        let peak = kernel.peak().map(|rate| (rate - self.anchor) * self.direction);
        let mut first_panels = Vec::new();
        for panel in &self.panels {
            // A narrow peak could fall between the nodes, so its panel is split there.
            match peak.filter(|peak| (panel.low..panel.high).contains(peak)) {
                Some(peak) => {
                    first_panels.extend(panels(&[panel.low, peak, panel.high], &integrand)?);
                }
                None => first_panels.push(panel.map(weigh)),
            }
        }
        integrate_panels(first_panels, known, &integrand)
    }

    /// The nodes of the panels as atoms, which integrate every `φ(D)` as well as the mass.
    pub fn atoms(&self) -> Vec<(f64, f64)> {
        let mut atoms: Vec<(f64, f64)> = Vec::new();
        for (offset, mass) in self.panels.iter().flat_map(Panel::terms) {
            let rate = self.rate(offset);
            match atoms.last_mut() {
                Some((last, total)) if *last == rate => *total += mass,
                _ if mass > 0.0 => atoms.push((rate, mass)),
                _ => {}
            }
        }
        atoms
    }
}
