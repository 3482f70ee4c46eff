//! Evaluating a measure's `φ` as fast as a closed form, from a table of polynomials.
//!
//! The method is piecewise Chebyshev interpolation. The exponent of `D` picks an octave, the first
//! three bits of its mantissa pick one of eight pieces, and the other bits are the argument `t` of
//! that piece's polynomial. Every `φ` is analytic for `Re D > 0`, so one degree serves them all: on
//! an eighth of an octave, the Chebyshev coefficients fall 34-fold a degree. An octave is built when
//! it is first used.
//!
//! `T_k` is the Chebyshev polynomial of degree `k`, with `T_{k+1} = 2t·T_k − T_{k−1}`. The
//! recurrence starts from `T₋₁ = t` and `T₀ = 1`.

use std::f64::consts::PI;
use std::sync::OnceLock;

use sch_base::simd::Isa;
use sch_base::vectors::{add_scaled, dot};

use crate::closed::Closed;
use crate::quadrature::{Kernel, LINEAR_BELOW};
use crate::spectral::{Part, SpectralMeasure};
use crate::tail::Tail;

const MANTISSA_BITS: u32 = 52;
/// The sign and the exponent of an `f64`.
const HEAD_BITS: u32 = 64 - MANTISSA_BITS;
/// One for each exponent of an `f64`.
const OCTAVES: usize = 2048;
const PIECE_BITS: u32 = 3;
const PIECES: usize = 1 << PIECE_BITS;
/// The coefficients of a polynomial.
const TERMS: usize = 8;
/// The atoms that stand in for all those of one octave of `λ`.
const ATOMS_PER_OCTAVE: usize = 24;

/// Coefficients in `t` from −1 to 1, lowest first, on one cache line.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Polynomial([f64; TERMS]);

pub(crate) struct Interpolant {
    /// The locations of the atoms, in increasing order.
    rates: Vec<f64>,
    masses: Vec<f64>,
    /// Each mass over its rate.
    heights: Vec<f64>,
    tails: Vec<Tail>,
    octaves: Box<[OnceLock<Box<[Polynomial; PIECES]>>; OCTAVES]>,
}

impl Interpolant {
    /// Takes a measure of atoms and tails alone.
    pub fn new(measure: &SpectralMeasure) -> Self {
        let mut atoms: Vec<(f64, f64)> = measure.atoms().collect();
        atoms.sort_by(|a, b| a.0.total_cmp(&b.0));
        let octaves = atoms.chunk_by(|a, b| head(a.0) == head(b.0));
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
            octaves: Box::new([const { OnceLock::new() }; OCTAVES]),
        }
    }

    pub fn apply(&self, values: &mut [f64]) {
        for value in values {
            let bits = value.to_bits();
            let exponent = head(*value) % OCTAVES;
            *value = match self.octaves[exponent].get() {
                Some(pieces) => evaluate(pieces, bits),
                None => self.first_in_octave(exponent, *value),
            };
        }
    }

    /// `φ(D)` in an octave without polynomials. It builds them, unless `D` is 0 or subnormal.
    #[cold]
    fn first_in_octave(&self, exponent: usize, squared: f64) -> f64 {
        if !squared.is_normal() {
            return if squared == 0.0 { 0.0 } else { self.direct_sum(squared) };
        }
        let start = f64::from_bits((exponent as u64) << MANTISSA_BITS);
        let piece = |k: usize| {
            fit(|t| self.direct_sum(start * (1.0 + (k as f64 + 0.5 + 0.5 * t) / PIECES as f64)))
        };
        let pieces = self.octaves[exponent].get_or_init(|| Box::new(std::array::from_fn(piece)));
        evaluate(pieces, squared.to_bits())
    }

    /// `φ(D)`, summed over the atoms and the tails.
    fn direct_sum(&self, squared: f64) -> f64 {
        // Each of the first atoms adds mass·D, and each of the others (1 − e^(−λD))·mass/λ.
        let linear_count = self.rates.partition_point(|rate| rate * squared < LINEAR_BELOW);
        let linear_mass: f64 = self.masses[..linear_count].iter().sum();
        let mut saturations: Vec<f64> =
            self.rates[linear_count..].iter().map(|rate| rate * squared).collect();
        Closed::Gaussian(1.0).apply(Isa::detect(), &mut saturations);
        let tails: f64 = self
            .tails
            .iter()
            .map(|tail| tail.integral(Kernel::Value(squared)).map_or(f64::NAN, |sum| sum.value))
            .sum();
        squared * linear_mass + dot(&saturations, &self.heights[linear_count..]) + tails
    }
}

/// The bits of the sign and the exponent, which all the numbers of an octave share.
#[inline(always)]
fn head(value: f64) -> usize {
    (value.to_bits() >> MANTISSA_BITS) as usize
}

/// `φ(D)`, from the bits of `D` and the polynomials of its octave.
#[inline(always)]
fn evaluate(pieces: &[Polynomial; PIECES], bits: u64) -> f64 {
    let c = &pieces[(bits >> (MANTISSA_BITS - PIECE_BITS)) as usize % PIECES].0;
    // The remaining bits become the mantissa of a number from 2 to 4.
    let mantissa = (bits << (HEAD_BITS + PIECE_BITS)) >> HEAD_BITS;
    let t = f64::from_bits(2f64.to_bits() | mantissa) - 3.0;
    // Horner's rule on the even and the odd terms side by side fills two lanes.
    let square = t * t;
    let horner = |k: usize| ((c[6 + k] * square + c[4 + k]) * square + c[2 + k]) * square + c[k];
    horner(0) + t * horner(1)
}

/// The angle whose cosine is this one of `count` Chebyshev nodes.
fn chebyshev_angle(node: usize, count: usize) -> f64 {
    (node as f64 + 0.5) * PI / count as f64
}

/// The polynomial through a function's values at the Chebyshev nodes.
fn fit(function: impl Fn(f64) -> f64) -> Polynomial {
    let values: [f64; TERMS] = std::array::from_fn(|j| function(chebyshev_angle(j, TERMS).cos()));
    // Only the differences from the first value are expanded, which keeps their digits.
    let mut sum = [0.0; TERMS];
    sum[0] = values[0];
    // The coefficients of T_{k−1} and of T_k.
    let mut previous = monomial(1);
    let mut current = monomial(0);
    for k in 0..TERMS {
        let projection: f64 = (0..TERMS)
            .map(|j| (values[j] - values[0]) * (k as f64 * chebyshev_angle(j, TERMS)).cos())
            .sum();
        let multiplicity = if k == 0 { 1.0 } else { 2.0 };
        add_scaled(&mut sum, projection * multiplicity / TERMS as f64, &current);
        let times_2t = |i: usize| if i > 0 { 2.0 * current[i - 1] } else { 0.0 };
        let next = std::array::from_fn(|i| times_2t(i) - previous[i]);
        previous = current;
        current = next;
    }
    Polynomial(sum)
}

/// The coefficients of `t^degree`.
fn monomial(degree: usize) -> [f64; TERMS] {
    std::array::from_fn(|i| f64::from(i == degree))
}

/// Moves the mass of many atoms in one octave onto Chebyshev nodes, keeping their first moments.
fn condense(atoms: &[(f64, f64)]) -> Vec<(f64, f64)> {
    const COUNT: usize = ATOMS_PER_OCTAVE;
    let low = atoms[0].0;
    let high = atoms[atoms.len() - 1].0;
    let spans_an_interval = low != high && low.is_normal();
    if atoms.len() <= COUNT || !spans_an_interval {
        return atoms.to_vec();
    }
    // moments[k] is Σ mass·T_k(t).
    let mut moments = [0.0; COUNT];
    for (rate, mass) in atoms {
        let t = 2.0 * (rate - low) / (high - low) - 1.0;
        let mut previous = t;
        let mut current = 1.0;
        for moment in &mut moments {
            *moment += mass * current;
            let next = 2.0 * t * current - previous;
            previous = current;
            current = next;
        }
    }
    let atom = |j: usize| {
        let angle = chebyshev_angle(j, COUNT);
        let series: f64 = (1..COUNT).map(|k| moments[k] * (k as f64 * angle).cos()).sum();
        let rate = low + (high - low) * (1.0 + angle.cos()) / 2.0;
        let mass = (moments[0] + 2.0 * series) / COUNT as f64;
        (rate, mass)
    };
    (0..COUNT).rev().map(atom).collect()
}
