//! The bounded part of a density, cut into panels on which it is smooth.

use std::sync::Arc;

use sch_base::text::{Exact, Rounded};
use sch_base::{Result, invalid_data};

use super::rule::{Panel, panels, refine, settle};
use super::tail::End;
use super::{Kernel, Resolved, Tail};
use crate::estimate::Estimate;
use crate::spectral::{Density, Table, require_location, require_non_negative};

/// A density is always sampled closely from `1/WINDOW` to `WINDOW`, whatever its ends look like.
const WINDOW: f64 = (1u64 << 48) as f64;
/// How near, relatively, an end of the support other than 0 is approached.
const CLOSEST: f64 = 1.0 / (1u64 << 40) as f64;

/// A density, given `λ` and its exact offset.
type AtOffset = dyn Fn(f64, f64) -> f64 + Send + Sync;

/// A density at `λ = anchor + direction·offset`. Counting from an end of the support keeps full
/// precision next to a singularity there.
#[derive(Clone)]
pub(super) struct Stretch {
    density: Arc<AtOffset>,
    anchor: f64,
    direction: f64,
    /// The power of the offset that the density follows next to the anchor.
    exponent: f64,
    /// Intervals of offsets, with the density's mass on each.
    pub panels: Vec<Panel>,
}

impl Stretch {
    fn new(density: Arc<AtOffset>, anchor: f64, direction: f64) -> Self {
        Self { density, anchor, direction, exponent: 0.0, panels: Vec::new() }
    }

    pub fn rate(&self, offset: f64) -> f64 {
        self.anchor + self.direction * offset
    }

    fn at(&self, offset: f64) -> Result<f64> {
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
    fn cover(mut self, low: f64, high: f64) -> Result<Self> {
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

impl Resolved {
    pub(super) fn add_table(&mut self, table: &Table) -> Result<()> {
        table.validate()?;
        for (index, ends) in table.points.windows(2).enumerate() {
            let ((mut low, first), (high, last)) = (ends[0], ends[1]);
            if low == high || first + last == 0.0 {
                continue;
            }
            if low == 0.0 {
                // Below this, the line is a constant or proportional to λ, to the last digit.
                low = 1e-17
                    * high
                    * if first > 0.0 { (first / last).clamp(1e-100, 1.0) } else { 1.0 };
                let exponent = f64::from(first == 0.0) + f64::from(table.levy);
                let value = table.on_segment(index, low);
                self.tails.push(Tail { end: End::Zero, cut: low, value, exponent, doubt: 0.0 });
            }
            let (table, width) = (table.clone(), high - low);
            self.stretches.push(if width > 0.5 * low {
                Stretch::new(Arc::new(move |rate, _| table.on_segment(index, rate)), 0.0, 1.0)
                    .cover(low, high)?
            } else {
                // On a narrow segment, λ itself is too coarse to tell the place.
                let line = move |rate: f64, offset: f64| {
                    ((width - offset) / width * first + offset / width * last)
                        * if table.levy { rate } else { 1.0 }
                };
                let stretch = Stretch::new(Arc::new(line), low, 1.0);
                Stretch { panels: panels(&[0.0, width], &|offset| stretch.at(offset))?, ..stretch }
            });
        }
        Ok(())
    }

    pub(super) fn add_density(&mut self, Density { function, support }: &Density) -> Result<()> {
        let (start, end) = (support.start, support.end);
        require_location(start)?;
        require_location(if end == f64::INFINITY { 0.0 } else { end })?;
        if end <= start * (1.0 + 1e-6) {
            let (start, end) = (Exact(start), Exact(end));
            return Err(invalid_data!(
                "the support {start}..{end} is empty or all but a point; use an atom"
            ));
        }
        let from = |anchor: f64, direction: f64| {
            let function = Arc::clone(function);
            Stretch::new(Arc::new(move |rate, _| function(rate)), anchor, direction)
        };
        if end.is_finite() {
            let half = 0.5 * (end - start);
            self.add_side(from(start, 1.0), half)?;
            return self.add_side(from(end, -1.0), half);
        }
        let (cut, tail) =
            Tail::find(&|rate| function(rate), WINDOW * start.max(1.0), End::Infinity)?;
        self.tails.extend(tail);
        self.add_side(from(start, 1.0), cut - start)
    }

    /// Adds the density from the stretch's anchor to `reach` away from it.
    fn add_side(&mut self, mut stretch: Stretch, reach: f64) -> Result<()> {
        let near = if stretch.anchor == 0.0 {
            let (cut, tail) = Tail::find(
                &|rate| (stretch.density)(rate, rate),
                reach.min(1.0) / WINDOW,
                End::Zero,
            )?;
            self.tails.extend(tail);
            cut
        } else {
            let near = stretch.anchor.log2().floor().exp2() * CLOSEST;
            let values = [stretch.at(near)?, stretch.at(2.0 * near)?, stretch.at(4.0 * near)?];
            if values.iter().all(|value| *value > 0.0) {
                let (inner, outer) =
                    ((values[1] / values[0]).log2(), (values[2] / values[1]).log2());
                let doubt = (inner - outer).abs();
                if inner + 1.0 <= 1e-9 + doubt {
                    let (anchor, inner) = (Exact(stretch.anchor), Rounded(inner));
                    return Err(invalid_data!(
                        "the measure is not integrable: g behaves like |λ − {anchor}|^{inner} at that end, \
                         but must grow more slowly than the power −1"
                    ));
                }
                // What lies nearer becomes one atom, at its centre of mass.
                let mass = values[0] * near / (inner + 1.0);
                let mass = Estimate { value: mass, error: 2.0 * mass * doubt / (inner + 1.0) };
                self.atoms.push((stretch.rate(near * (inner + 1.0) / (inner + 2.0)), mass));
                stretch.exponent = inner;
            }
            near
        };
        self.stretches.push(stretch.cover(near, reach)?);
        Ok(())
    }
}
