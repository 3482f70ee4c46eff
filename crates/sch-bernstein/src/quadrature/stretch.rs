//! The bounded part of a density, cut into panels on which it is smooth.

use std::sync::Arc;

use sch_base::Result;

use super::kernel::Kernel;
use super::rule::{Panel, panels, refine, settle};
use crate::estimate::Estimate;
use crate::ranges::require_non_negative;

/// A density, given `λ` and its exact offset.
pub(super) type AtOffset = dyn Fn(f64, f64) -> f64 + Send + Sync;

/// A density at `λ = anchor + direction·offset`. Counting from an end of the support keeps full
/// precision next to a singularity there.
#[derive(Clone)]
pub(super) struct Stretch {
    pub density: Arc<AtOffset>,
    pub anchor: f64,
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

    pub fn at(&self, offset: f64) -> Result<f64> {
        let rate = self.rate(offset);
        let value = require_non_negative(rate, (self.density)(rate, offset))?;
        // λ was rounded, which matters next to a singularity.
        let reached = (rate - self.anchor).abs();
        Ok(if reached == offset || self.exponent == 0.0 {
            value
        } else {
            value * (offset / reached).powf(self.exponent)
        })
    }

    /// Lays panels from `low` to `high` that grow geometrically.
    pub fn cover(mut self, low: f64, high: f64) -> Result<Self> {
        let next =
            |offset: &f64| Some(offset * if (1e-9..1e9).contains(offset) { 1.75 } else { 3.0 });
        let breaks = std::iter::successors(Some(low), next).take_while(|offset| *offset < high);
        self.panels = panels(&breaks.chain([high]).collect::<Vec<_>>(), &|offset| self.at(offset))?;
        Ok(self)
    }

    /// Splits panels until the mass of each is known within what `allowed` gives for its `λ`.
    pub fn resolve(&mut self, allowed: impl Fn(f64) -> f64, splits: &mut usize) -> Result<()> {
        for panel in std::mem::take(&mut self.panels) {
            let allowed = allowed(self.rate(panel.low));
            let parts = refine(vec![panel], &|offset| self.at(offset), |_| allowed, splits)?;
            self.panels.extend(parts);
        }
        Ok(())
    }

    pub fn integral(&self, kernel: Kernel, beside: f64) -> Result<Estimate> {
        let integrand = |offset| Ok(kernel.times(self.at(offset)?, self.rate(offset)));
        let peak = kernel.peak().map(|rate| (rate - self.anchor) * self.direction);
        let mut start = Vec::new();
        for panel in &self.panels {
            match peak.filter(|peak| (panel.low..panel.high).contains(peak)) {
                Some(peak) => start.extend(panels(&[panel.low, peak, panel.high], &integrand)?),
                None => start
                    .push(panel.map(|offset, density| kernel.times(density, self.rate(offset)))),
            }
        }
        settle(start, beside, &integrand)
    }

    /// The nodes of the panels as atoms, which integrate every `φ(D)` as well as the mass.
    pub fn atoms(&self) -> Vec<(f64, f64)> {
        let mut atoms: Vec<(f64, f64)> = Vec::new();
        for (offset, mass) in self.panels.iter().flat_map(Panel::terms) {
            let rate = self.rate(offset);
            match atoms.last_mut() {
                Some((last, total)) if *last == rate => *total += mass,
                _ => atoms.extend((mass > 0.0).then_some((rate, mass))),
            }
        }
        atoms
    }
}
