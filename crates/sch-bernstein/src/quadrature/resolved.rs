//! A measure that is cut into atoms, smooth panels and power-law tails.

use std::sync::Arc;

use sch_base::text::{Exact, Rounded};
use sch_base::{Result, invalid_data, not_converged};

use super::kernel::Kernel;
use super::rule::panels;
use super::stretch::Stretch;
use super::tail::{End, Tail};
use crate::estimate::{Estimate, TOLERANCE};
use crate::ranges::{require_location, require_non_negative};
use crate::spectral::{Density, Part, SpectralMeasure, Table};

/// A density is always sampled closely from `1/WINDOW` to `WINDOW`, whatever its ends look like.
const WINDOW: f64 = (1u64 << 48) as f64;
/// How near, relatively, an end of the support other than 0 is approached.
const CLOSEST: f64 = 1.0 / (1u64 << 40) as f64;
/// The panels that may be split in resolving one measure.
const MOST_SPLITS: usize = 20_000;

/// A valid measure, ready to be integrated.
#[derive(Clone, Default)]
pub(crate) struct Resolved {
    atoms: Vec<(f64, Estimate)>,
    stretches: Vec<Stretch>,
    tails: Vec<Tail>,
}

impl Resolved {
    pub fn new(parts: &[Part]) -> Result<Self> {
        let mut resolved = Self::default();
        for part in parts {
            match part {
                Part::Atom { location, .. } if !(0.0..f64::INFINITY).contains(location) => {
                    return Err(invalid_data!(
                        "an atom lies at λ = {location}, but λ must be finite and not negative"
                    ));
                }
                &Part::Atom { location, mass } => {
                    let mass = Estimate::rounded(require_non_negative(location, mass)?, 0.0);
                    resolved.atoms.push((location, mass));
                }
                Part::Table(table) => resolved.add_table(table)?,
                Part::Density(density) => resolved.add_density(density)?,
                Part::Tail(tail) => resolved.tails.push(tail.validate()?),
            }
        }
        resolved.resolve()?;
        Ok(resolved)
    }

    /// Refines the panels until their nodes give `φ(D)` within the tolerance for every `D`.
    fn resolve(&mut self) -> Result<()> {
        let (influence, mut splits) = (self.influence(), MOST_SPLITS);
        for stretch in &mut self.stretches {
            stretch.resolve(|rate| 2e-14 * influence(rate), &mut splits)?;
        }
        let influence = self.influence();
        let doubts = self.masses().filter(|(_, mass)| mass.error > f64::MIN_POSITIVE);
        let doubts = doubts.map(|(rate, mass)| (rate, mass.error / influence(rate)));
        let (total, (rate, _)) = doubts.fold((0.0, (0.0, 0.0)), |(total, worst), doubt| {
            (total + doubt.1, if doubt.1 > worst.1 { doubt } else { worst })
        });
        if total > TOLERANCE / 2.0 {
            return Err(not_converged!(
                "quadrature misses its tolerance of {TOLERANCE:e}: the density is too rough, noisy or \
                 singular near λ = {}; smooth it, or end one support and start another there",
                Rounded(rate)
            ));
        }
        Ok(())
    }

    fn masses(&self) -> impl Iterator<Item = (f64, Estimate)> {
        let panels = self.stretches.iter().flat_map(|stretch| {
            stretch.panels.iter().map(|panel| (stretch.rate(panel.low), panel.integral))
        });
        panels.chain(self.atoms.iter().copied())
    }

    /// `λ ↦ Σ mass_j·min(1, λ/λ_j)`, which is about `λφ(1/λ)`. An error in the mass at `λ` changes
    /// no `φ(D)` by more than its ratio to this.
    fn influence(&self) -> impl Fn(f64) -> f64 + use<> {
        let mut masses: Vec<(f64, f64)> =
            self.masses().map(|(rate, mass)| (rate, mass.value)).collect();
        masses.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut below, mut above) = (vec![0.0], vec![0.0]);
        for k in 0..masses.len() {
            let (rate, mass) = masses[masses.len() - 1 - k];
            below.push(below[k] + masses[k].1);
            above.push(above[k] + mass / rate);
        }
        move |rate| {
            let k = masses.partition_point(|(own, _)| *own <= rate);
            below[k] + rate * above[masses.len() - k]
        }
    }

    /// The integral of the kernel. The caller judges its error.
    pub fn integral(&self, kernel: Kernel) -> Result<Estimate> {
        let atoms = self.atoms.iter().map(|(rate, mass)| {
            let value = kernel.times(mass.value, *rate);
            Estimate {
                value,
                error: if value.is_finite() { kernel.times(mass.error, *rate) } else { 0.0 },
            }
        });
        let mut terms = vec![atoms.sum::<Estimate>()];
        for tail in &self.tails {
            terms.push(tail.integral(kernel)?);
        }
        let mut known: f64 = terms.iter().map(Estimate::value).sum();
        if known.is_infinite() {
            return Ok(Estimate::rounded(known, 0.0));
        }
        for stretch in &self.stretches {
            let term = stretch.integral(kernel, known / self.stretches.len() as f64)?;
            known += term.value;
            terms.push(term);
        }
        Ok(terms
            .into_iter()
            .sum::<Estimate>()
            .times(Estimate::rounded(1.0, kernel.roundings(known))))
    }

    /// Atoms and tails alone that give the same `φ`.
    pub fn discretised(&self) -> SpectralMeasure {
        let mut atoms: Vec<(f64, f64)> =
            self.atoms.iter().map(|(rate, mass)| (*rate, mass.value)).collect();
        atoms.extend(self.stretches.iter().flat_map(Stretch::atoms));
        let atoms = atoms.into_iter().map(|(location, mass)| Part::Atom { location, mass });
        let tails = self.tails.iter().map(|tail| Part::Tail(Tail { doubt: 0.0, ..*tail }));
        SpectralMeasure { parts: atoms.chain(tails).collect() }
    }

    pub fn absorb(&mut self, other: Self) {
        self.atoms.extend(other.atoms);
        self.stretches.extend(other.stretches);
        self.tails.extend(other.tails);
    }

    fn add_table(&mut self, table: &Table) -> Result<()> {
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
                let mut stretch = Stretch::new(Arc::new(line), low, 1.0);
                stretch.panels = panels(&[0.0, width], &|offset| stretch.at(offset))?;
                stretch
            });
        }
        Ok(())
    }

    fn add_density(&mut self, Density { function, support }: &Density) -> Result<()> {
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
