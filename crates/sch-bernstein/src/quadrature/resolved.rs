//! A measure that is cut into atoms, smooth panels and power-law tails.
//!
//! A density is covered by panels that grow geometrically away from each end of its support. Toward 0
//! and infinity it ends in a [`Tail`], and next to any other end in a small atom. The panels are then
//! split until the mass of each is accurate beside its [`Influence`], which bounds the relative error
//! of `φ(D)` for every `D` at once.

use std::ops::Range;
use std::sync::Arc;

use sch_base::text::{Exact, Rounded};
use sch_base::{Result, invalid_data, not_converged};

use super::kernel::Kernel;
use super::rule::panels;
use super::stretch::Stretch;
use super::tail_search::find_tail;
use crate::estimate::{Estimate, TOLERANCE};
use crate::ranges::{require_location, require_non_negative};
use crate::spectral::{Density, Part, SpectralMeasure, Table};
use crate::tail::{End, Tail};

/// A density is always sampled closely from `1/WINDOW` to `WINDOW`, whatever its ends look like.
const WINDOW: f64 = (1u64 << 48) as f64;
/// How near, relatively, an end of the support other than 0 is approached.
const CLOSEST: f64 = 1.0 / (1u64 << 40) as f64;
/// The panels that may be split in resolving one measure.
const MOST_SPLITS: usize = 20_000;
/// The share of `φ(D)` by which one panel may be off. Thousands of them stay within [`TOLERANCE`].
const PANEL_TOLERANCE: f64 = 2e-14;
/// A support must be wider than this share of its start, for its ends to be approached.
const NARROWEST_SUPPORT: f64 = 1e-6;
/// A term that is this share of another is lost in their sum.
const NEGLIGIBLE: f64 = 1e-17;
/// A singularity whose exponent is within this of −1 is taken to have no integral.
const INTEGRABLE_MARGIN: f64 = 1e-9;

/// A valid measure, ready to be integrated.
#[derive(Clone, Default)]
pub(crate) struct Resolved {
    /// The rate and the mass of each.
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
                    let mass = Estimate::exact(require_non_negative(location, mass)?);
                    resolved.atoms.push((location, mass));
                }
                Part::Table(table) => resolved.add_table(table)?,
                Part::Density(density) => resolved.add_density(density)?,
                Part::Tail(tail) => resolved.tails.push(tail.validate()?),
            }
        }
        resolved.refine()?;
        resolved.require_accurate()?;
        Ok(resolved)
    }

    /// Refines the panels until their nodes give `φ(D)` within the tolerance for every `D`.
    fn refine(&mut self) -> Result<()> {
        let influence = Influence::new(self.masses());
        let mut splits_left = MOST_SPLITS;
        for stretch in &mut self.stretches {
            stretch.refine(|rate| PANEL_TOLERANCE * influence.at(rate), &mut splits_left)?;
        }
        Ok(())
    }

    /// Checks that the errors of all the masses together take at most half the tolerance.
    fn require_accurate(&self) -> Result<()> {
        let influence = Influence::new(self.masses());
        let mut total_error = 0.0;
        let mut worst_error = 0.0;
        let mut worst_rate = 0.0;
        for (rate, mass) in self.masses().filter(|(_, mass)| mass.error > f64::MIN_POSITIVE) {
            let error = mass.error / influence.at(rate);
            total_error += error;
            if error > worst_error {
                worst_error = error;
                worst_rate = rate;
            }
        }
        if total_error > TOLERANCE / 2.0 {
            return Err(not_converged!(
                "quadrature misses its tolerance of {TOLERANCE:e}: the density is too rough, noisy or \
                 singular near λ = {}; smooth it, or end one support and start another there",
                Rounded(worst_rate)
            ));
        }
        Ok(())
    }

    /// The rate and the mass of each panel and each atom.
    fn masses(&self) -> impl Iterator<Item = (f64, Estimate)> {
        let panels = self.stretches.iter().flat_map(|stretch| {
            stretch.panels.iter().map(|panel| (stretch.rate(panel.low), panel.integral))
        });
        panels.chain(self.atoms.iter().copied())
    }

    /// The integral of the kernel. The caller judges its error.
    pub fn integral(&self, kernel: Kernel) -> Result<Estimate> {
        let atoms = self.atoms.iter().map(|(rate, mass)| {
            let value = kernel.times(mass.value, *rate);
            let error = if value.is_finite() { kernel.times(mass.error, *rate) } else { 0.0 };
            Estimate { value, error }
        });
        let mut terms = vec![atoms.sum::<Estimate>()];
        for tail in &self.tails {
            terms.push(tail.integral(kernel)?);
        }
        let mut known: f64 = terms.iter().map(Estimate::value).sum();
        if known.is_infinite() {
            return Ok(Estimate::exact(known));
        }
        for stretch in &self.stretches {
            let term = stretch.integral(kernel, known / self.stretches.len() as f64)?;
            known += term.value;
            terms.push(term);
        }
        Ok(terms.into_iter().sum::<Estimate>().with_roundings(kernel.roundings(known)))
    }

    /// Atoms and tails alone that give the same `φ`.
    pub fn discretised(&self) -> SpectralMeasure {
        let mut atoms: Vec<(f64, f64)> =
            self.atoms.iter().map(|(rate, mass)| (*rate, mass.value)).collect();
        atoms.extend(self.stretches.iter().flat_map(Stretch::atoms));
        let atoms = atoms.into_iter().map(|(location, mass)| Part::Atom { location, mass });
        let tails = self.tails.iter().map(|tail| Part::Tail(Tail { exponent_error: 0.0, ..*tail }));
        SpectralMeasure { parts: atoms.chain(tails).collect() }
    }

    /// Adds another measure to this one.
    pub fn append(&mut self, other: Self) {
        self.atoms.extend(other.atoms);
        self.stretches.extend(other.stretches);
        self.tails.extend(other.tails);
    }

    fn add_table(&mut self, table: &Table) -> Result<()> {
        table.validate()?;
        for segment in 0..table.points.len() - 1 {
            self.add_segment(table, segment)?;
        }
        Ok(())
    }

    /// Adds the line from this point of the table to the next.
    fn add_segment(&mut self, table: &Table, segment: usize) -> Result<()> {
        let (mut low, low_value) = table.points[segment];
        let (high, high_value) = table.points[segment + 1];
        if low == high || low_value + high_value == 0.0 {
            return Ok(());
        }
        if low == 0.0 {
            let tail = tail_of_segment(table, segment);
            low = tail.cut;
            self.tails.push(tail);
        }
        let width = high - low;
        let is_wide = width > 0.5 * low;
        let stretch = if is_wide {
            let table = table.clone();
            let line = move |rate: f64, _offset: f64| table.on_segment(segment, rate);
            Stretch::new(Arc::new(line), 0.0, 1.0).cover(low, high)?
        } else {
            // On a narrow segment, λ has too few digits to tell the place, so the offset does.
            let is_levy = table.is_levy;
            let line = move |rate: f64, offset: f64| {
                let value = (width - offset) / width * low_value + offset / width * high_value;
                if is_levy { value * rate } else { value }
            };
            let mut stretch = Stretch::new(Arc::new(line), low, 1.0);
            stretch.panels = panels(&[0.0, width], &|offset| stretch.at(offset))?;
            stretch
        };
        self.stretches.push(stretch);
        Ok(())
    }

    fn add_density(&mut self, Density { function, support }: &Density) -> Result<()> {
        let Range { start, end } = *support;
        require_location(start)?;
        if end != f64::INFINITY {
            require_location(end)?;
        }
        if end <= start * (1.0 + NARROWEST_SUPPORT) {
            return Err(invalid_data!(
                "the support {}..{} is empty or all but a point; use an atom",
                Exact(start),
                Exact(end)
            ));
        }
        let stretch_from = |anchor: f64, direction: f64| {
            let function = Arc::clone(function);
            Stretch::new(Arc::new(move |rate, _offset| function(rate)), anchor, direction)
        };
        if end.is_finite() {
            let half = 0.5 * (end - start);
            self.add_side(stretch_from(start, 1.0), half)?;
            return self.add_side(stretch_from(end, -1.0), half);
        }
        let (cut, tail) = find_tail(|rate| function(rate), WINDOW * start.max(1.0), End::Infinity)?;
        self.tails.extend(tail);
        self.add_side(stretch_from(start, 1.0), cut - start)
    }

    /// Adds the density from the stretch's anchor to `reach` away from it.
    fn add_side(&mut self, mut stretch: Stretch, reach: f64) -> Result<()> {
        let first_offset = if stretch.anchor == 0.0 {
            let density = |rate| (stretch.density)(rate, rate);
            let (cut, tail) = find_tail(density, reach.min(1.0) / WINDOW, End::Zero)?;
            self.tails.extend(tail);
            cut
        } else {
            let gap = stretch.anchor.log2().floor().exp2() * CLOSEST;
            self.add_end_atom(&mut stretch, gap)?;
            gap
        };
        self.stretches.push(stretch.cover(first_offset, reach)?);
        Ok(())
    }

    /// Fits a power law to the density next to the anchor, and tells the stretch its exponent. What lies
    /// within `gap` of the anchor becomes one atom, at its centre of mass.
    fn add_end_atom(&mut self, stretch: &mut Stretch, gap: f64) -> Result<()> {
        let values = [stretch.at(gap)?, stretch.at(2.0 * gap)?, stretch.at(4.0 * gap)?];
        if !values.iter().all(|value| *value > 0.0) {
            return Ok(());
        }
        let exponent = (values[1] / values[0]).log2();
        let exponent_error = (exponent - (values[2] / values[1]).log2()).abs();
        if exponent + 1.0 <= INTEGRABLE_MARGIN + exponent_error {
            return Err(invalid_data!(
                "the measure is not integrable: g behaves like |λ − {}|^{} at that end, \
                 but must grow more slowly than the power −1",
                Exact(stretch.anchor),
                Rounded(exponent)
            ));
        }
        let mass = values[0] * gap / (exponent + 1.0);
        let error = 2.0 * mass * exponent_error / (exponent + 1.0);
        let centre_of_mass = stretch.rate(gap * (exponent + 1.0) / (exponent + 2.0));
        self.atoms.push((centre_of_mass, Estimate { value: mass, error }));
        stretch.exponent = exponent;
        Ok(())
    }
}

/// The start of a segment from `λ = 0`, as far as its line is a constant, or proportional to `λ`, to the
/// last digit.
fn tail_of_segment(table: &Table, segment: usize) -> Tail {
    let (_, low_value) = table.points[segment];
    let (high, high_value) = table.points[segment + 1];
    // A steep rise from a small constant outgrows it sooner. The floor keeps the cut a normal number.
    let flat_share =
        if low_value > 0.0 { (low_value / high_value).clamp(1e-100, 1.0) } else { 1.0 };
    let cut = NEGLIGIBLE * high * flat_share;
    let exponent = f64::from(low_value == 0.0) + f64::from(table.is_levy);
    let value = table.on_segment(segment, cut);
    Tail { end: End::Zero, cut, value, exponent, exponent_error: 0.0 }
}

/// `λ ↦ Σ mass_j·min(1, λ/λ_j)`, which is about `λφ(1/λ)`. An error in the mass at `λ` changes no
/// `φ(D)`, relatively, by more than its ratio to this.
struct Influence {
    /// In increasing order.
    rates: Vec<f64>,
    /// `Σ mass_j` over the `k` lowest rates, for each `k`.
    mass_below: Vec<f64>,
    /// `Σ mass_j/λ_j` over the `k` highest rates, for each `k`.
    height_above: Vec<f64>,
}

impl Influence {
    fn new(masses: impl Iterator<Item = (f64, Estimate)>) -> Self {
        let mut masses: Vec<(f64, f64)> = masses.map(|(rate, mass)| (rate, mass.value)).collect();
        masses.sort_by(|a, b| a.0.total_cmp(&b.0));
        Self {
            rates: masses.iter().map(|(rate, _)| *rate).collect(),
            mass_below: partial_sums(masses.iter().map(|(_, mass)| *mass)),
            height_above: partial_sums(masses.iter().rev().map(|(rate, mass)| mass / rate)),
        }
    }

    fn at(&self, rate: f64) -> f64 {
        let below = self.rates.partition_point(|location| *location <= rate);
        self.mass_below[below] + rate * self.height_above[self.rates.len() - below]
    }
}

/// The sums of the first 0, 1, 2, … terms.
fn partial_sums(terms: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut sums = vec![0.0];
    for (k, term) in terms.enumerate() {
        sums.push(sums[k] + term);
    }
    sums
}
