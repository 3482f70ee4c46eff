//! Integrals against a spectral measure.
//!
//! A measure is resolved once into atoms, smooth panels and power-law tails. Each integral then
//! refines the panels for its own kernel.

mod kernel;
pub(crate) mod rule;
mod stretch;
mod tail;

pub(crate) use kernel::Kernel;
use sch_base::text::Rounded;
use sch_base::{Result, invalid_data, not_converged};
use stretch::Stretch;
pub(crate) use tail::{End, Tail};

use crate::estimate::{Estimate, TOLERANCE};
use crate::spectral::{Part, SpectralMeasure, require_non_negative};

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
}
