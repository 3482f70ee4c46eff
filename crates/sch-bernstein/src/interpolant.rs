//! Evaluating a measure's `φ` as fast as a closed form, from a table of polynomials.
//!
//! The exponent of `D` and the first bits of its mantissa pick a polynomial, and the other bits are
//! its argument. Every `φ` is analytic for `Re D > 0`, so one degree serves them all: on an eighth
//! of an octave, the Chebyshev coefficients fall 34-fold a degree. An octave is built when first used.

use std::f64::consts::PI;
use std::sync::OnceLock;

use sch_base::simd::Isa;
use sch_base::vectors::{add_scaled, dot};

use crate::closed::Closed;
use crate::quadrature::Kernel;
use crate::quadrature::tail::Tail;
use crate::spectral::{Part, SpectralMeasure};

const PIECE_BITS: u32 = 3;
const PIECES: usize = 1 << PIECE_BITS;
const TERMS: usize = 8;
/// The atoms that stand in for all those of one octave of `λ`.
const ATOMS_PER_OCTAVE: usize = 24;

/// Coefficients in `t` from −1 to 1, lowest first, on one cache line.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Polynomial([f64; TERMS]);

pub(crate) struct Interpolant {
    /// Increasing.
    rates: Vec<f64>,
    masses: Vec<f64>,
    /// Each mass over its rate.
    heights: Vec<f64>,
    tails: Vec<Tail>,
    octaves: Box<[OnceLock<Box<[Polynomial; PIECES]>>; 2048]>,
}

impl Interpolant {
    /// Takes a measure of atoms and tails alone.
    pub fn new(measure: &SpectralMeasure) -> Self {
        let mut atoms: Vec<(f64, f64)> = measure.atoms().collect();
        atoms.sort_by(|a, b| a.0.total_cmp(&b.0));
        let octaves = atoms.chunk_by(|a, b| a.0.to_bits() >> 52 == b.0.to_bits() >> 52);
        let (rates, masses): (Vec<f64>, Vec<f64>) = octaves.flat_map(condense).unzip();
        let tails = measure.parts.iter().filter_map(|part| match part {
            Part::Tail(tail) => Some(*tail),
            _ => None,
        });
        Self {
            heights: masses.iter().zip(&rates).map(|(mass, rate)| mass / rate).collect(),
            rates,
            masses,
            tails: tails.collect(),
            octaves: Box::new([const { OnceLock::new() }; 2048]),
        }
    }

    pub fn apply(&self, values: &mut [f64]) {
        for value in values {
            let bits = value.to_bits();
            let exponent = (bits >> 52) as usize % 2048;
            *value = match self.octaves[exponent].get() {
                Some(pieces) => evaluate(pieces, bits),
                None => self.first_in_octave(exponent, *value),
            };
        }
    }

    #[cold]
    fn first_in_octave(&self, exponent: usize, squared: f64) -> f64 {
        if !squared.is_normal() {
            return if squared == 0.0 { 0.0 } else { self.sum(squared) };
        }
        let start = f64::from_bits((exponent as u64) << 52);
        let piece = |k: usize| {
            fit(|t| self.sum(start * (1.0 + (k as f64 + 0.5 + 0.5 * t) / PIECES as f64)))
        };
        evaluate(
            self.octaves[exponent].get_or_init(|| Box::new(std::array::from_fn(piece))),
            squared.to_bits(),
        )
    }

    /// `φ(D)`, the slow way.
    fn sum(&self, squared: f64) -> f64 {
        let linear = self.rates.partition_point(|rate| rate * squared < 1e-17);
        let mut saturations: Vec<f64> =
            self.rates[linear..].iter().map(|rate| rate * squared).collect();
        Closed::Gaussian(1.0).apply(Isa::detect(), &mut saturations);
        let tails = self
            .tails
            .iter()
            .map(|tail| tail.integral(Kernel::Value(squared)).map_or(f64::NAN, |sum| sum.value));
        squared * self.masses[..linear].iter().sum::<f64>()
            + dot(&saturations, &self.heights[linear..])
            + tails.sum::<f64>()
    }
}

#[inline(always)]
fn evaluate(pieces: &[Polynomial; PIECES], bits: u64) -> f64 {
    let c = &pieces[(bits >> (52 - PIECE_BITS)) as usize % PIECES].0;
    let t = f64::from_bits(2f64.to_bits() | (bits << (12 + PIECE_BITS)) >> 12) - 3.0;
    // Even and odd terms side by side fill the two lanes that every processor has.
    let square = t * t;
    let chain = |k: usize| ((c[6 + k] * square + c[4 + k]) * square + c[2 + k]) * square + c[k];
    chain(0) + t * chain(1)
}

fn chebyshev_angle(node: usize, count: usize) -> f64 {
    (node as f64 + 0.5) * PI / count as f64
}

/// The polynomial through a function's values at the Chebyshev nodes.
fn fit(function: impl Fn(f64) -> f64) -> Polynomial {
    let values: [f64; TERMS] = std::array::from_fn(|j| function(chebyshev_angle(j, TERMS).cos()));
    let mut sum = [0.0; TERMS];
    sum[0] = values[0];
    // T₋₁ = t and T₀ = 1 start the recurrence T_{k+1} = 2t·T_k − T_{k−1}.
    let unit = |degree: usize| -> [f64; TERMS] { std::array::from_fn(|i| f64::from(i == degree)) };
    let (mut previous, mut current) = (unit(1), unit(0));
    for k in 0..TERMS {
        let terms = (0..TERMS)
            .map(|j| (values[j] - values[0]) * (k as f64 * chebyshev_angle(j, TERMS)).cos());
        add_scaled(
            &mut sum,
            terms.sum::<f64>() * if k == 0 { 1.0 } else { 2.0 } / TERMS as f64,
            &current,
        );
        let next =
            std::array::from_fn(|i| if i > 0 { 2.0 * current[i - 1] } else { 0.0 } - previous[i]);
        (previous, current) = (current, next);
    }
    Polynomial(sum)
}

/// Moves the mass of many atoms in one octave onto Chebyshev nodes, keeping their first moments.
fn condense(atoms: &[(f64, f64)]) -> Vec<(f64, f64)> {
    const COUNT: usize = ATOMS_PER_OCTAVE;
    let (low, high) = (atoms[0].0, atoms[atoms.len() - 1].0);
    if atoms.len() <= COUNT || low == high || !low.is_normal() {
        return atoms.to_vec();
    }
    let mut moments = [0.0; COUNT];
    for (rate, mass) in atoms {
        let t = 2.0 * (rate - low) / (high - low) - 1.0;
        let (mut previous, mut current) = (t, 1.0);
        for moment in &mut moments {
            *moment += mass * current;
            (previous, current) = (current, 2.0 * t * current - previous);
        }
    }
    let atom = |j: usize| {
        let angle = chebyshev_angle(j, COUNT);
        let series: f64 = (1..COUNT).map(|k| moments[k] * (k as f64 * angle).cos()).sum();
        (low + (high - low) * (1.0 + angle.cos()) / 2.0, (moments[0] + 2.0 * series) / COUNT as f64)
    };
    (0..COUNT).rev().map(atom).collect()
}
