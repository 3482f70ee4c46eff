//! Points as 16-bit integers, with a bound on what that does to their distances.
//!
//! Each point, less the centre of a cell, is a vector `u`. It is rounded to `û = s·q`, where `q` is whole and
//! the step is `s = |u|/L`. Then `|û − u| ≤ ε|u|`, with `ε = √p/2L` for `p` features. The scalar products of the
//! `q` are exact, and give the distances `d̂` between the rounded points. By the triangle inequality,
//!
//! ```text
//! |d̂ − d| ≤ ε(|u| + |v|) ≤ ε(2|u| + d).
//! ```

use std::ops::Range;

use bytemuck::cast_slice_mut;
use sch_base::Numbers;
use sch_base::search::Margin;

use crate::points::passes::centre_row;

/// `L`. Each value fits in 16 bits, and each scalar product in 32.
const LENGTH: f64 = 32_000.0;
/// A share of a length that covers all rounding in `f64`, even that of `d̂²`.
pub(super) const DOUBLE_ROUNDING: f64 = 1e-7;
/// Between these, the squared length of a point has neither underflowed nor overflowed.
const ORDINARY_SQUARES: Range<f64> = 1e-280..1e280;

/// What goes with the `q` of a point.
#[derive(Clone, Copy, Default)]
pub(super) struct Scale {
    /// `s`. It is NaN if the point has no ordinary length.
    pub step: f64,
    /// `|û|²`.
    pub squared: f64,
}

impl Scale {
    /// `|u|`.
    pub fn length(self) -> f64 {
        self.step * LENGTH
    }

    /// `d̂²`, given the scalar product of the two `q`.
    #[inline(always)]
    pub fn squared_distance(self, other: Self, product: i32) -> f64 {
        let product = self.step * other.step * f64::from(product);
        let squared = self.squared + other.squared - 2.0 * product;
        if squared > 0.0 { squared } else { 0.0 }
    }

    /// From a `d` to this point, to a bound on `d̂`.
    pub fn doubt(self, features: usize) -> Margin {
        let error = (features as f64).sqrt() / (2.0 * LENGTH) + DOUBLE_ROUNDING;
        Margin { factor: 1.0 + error, offset: 2.0 * error * self.length() }
    }

    /// From the last `d̂` to a bound on the last `d`, from there to the `exact` cutoff, and back to a bound on `d̂`.
    pub fn margin(self, features: usize, exact: Margin) -> Margin {
        let doubt = self.doubt(features);
        let error = doubt.factor - 1.0;
        let factor = exact.factor * (1.0 + error) / (1.0 - error);
        Margin { factor, offset: (factor + 1.0) * doubt.offset + doubt.factor * exact.offset }
    }
}

/// Writes the `q` of a point, two features to a word.
#[inline(always)]
pub(super) fn round(
    point: Numbers<'_>,
    centre: &[f64],
    words: &mut [u32],
    centred: &mut Vec<f64>,
) -> Scale {
    /// Adding this rounds to an integer, and leaves it in the low bits.
    const ROUNDER: f64 = (3u64 << 51) as f64;
    centred.resize(centre.len(), 0.0);
    point.copy_to(centred);
    let squared = centre_row(centred, centre);
    if !ORDINARY_SQUARES.contains(&squared) {
        let is_centre = centred.iter().all(|x| *x == 0.0);
        return Scale { step: if is_centre { 0.0 } else { f64::NAN }, squared: 0.0 };
    }
    let step = squared.sqrt() / LENGTH;
    let inverse = step.recip();
    let mut sum = 0;
    for (whole, x) in cast_slice_mut::<u32, i16>(words).iter_mut().zip(&*centred) {
        *whole = (x * inverse + ROUNDER).to_bits() as i16;
        sum += i32::from(*whole) * i32::from(*whole);
    }
    Scale { step, squared: step * step * f64::from(sum) }
}
