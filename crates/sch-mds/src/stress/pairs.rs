//! The pairs of objects, by rows and in the order of their given distances.

use std::ops::Range;

use sch_base::{Context, Matrix, Result};
use sch_core::internal::sort_by_number;

/// Distances that differ by less than this share tie, so that rounding does not put them in order.
const TIE: f64 = 1e-11;
/// The last bits of a given distance, which differ between instruction sets. A descent would magnify them.
const UNSTABLE_BITS: u32 = 16;
/// The pairs of a group. It is the same on every processor, so that every one sums in the same order.
pub(super) const GROUP: usize = 8;

/// A number for each of some consecutive pairs of a row.
pub(super) type Group = [f64; GROUP];

/// The pairs below the diagonal. Each has a *place* among the rows, which are padded with zeros to whole groups.
#[derive(Clone, Debug)]
pub(super) struct Pairs {
    /// The given distance at each place.
    pub distances: Vec<Group>,
    /// The places, in the order of their distances.
    pub order: Vec<usize>,
    /// The runs of two or more in that order that tie.
    pub ties: Vec<Range<usize>>,
}

impl Pairs {
    /// The distances are multiplied by the factor.
    pub fn new(squared: &Matrix, factor: f64, cx: &Context) -> Result<Self> {
        let mut pairs = Vec::new();
        let mut groups = 0;
        for (i, row) in squared.iter_rows().enumerate() {
            pairs.extend(
                row[..i].iter().map(|squared| squared.sqrt() * factor).zip(groups * GROUP..),
            );
            groups += i.div_ceil(GROUP);
        }
        sort_by_number(&mut pairs, cx)?;
        let mut distances = vec![[0.0; GROUP]; groups];
        let mut ties = Vec::new();
        let mut start = 0;
        while let Some(&(least, _)) = pairs.get(start) {
            let limit = least * (1.0 + TIE);
            let count =
                pairs[start..].iter().take_while(|(distance, _)| *distance <= limit).count();
            let run = start..start + count;
            for &(_, place) in &pairs[run.clone()] {
                distances.as_flattened_mut()[place] = without_unstable_bits(least);
            }
            if count > 1 {
                pairs[run.clone()].sort_unstable_by_key(|(_, place)| *place);
                ties.push(run);
            }
            start += count;
        }
        Ok(Self { distances, order: pairs.iter().map(|(_, place)| *place).collect(), ties })
    }
}

/// The nearest number whose [`UNSTABLE_BITS`] are 0.
fn without_unstable_bits(value: f64) -> f64 {
    let half = 1 << (UNSTABLE_BITS - 1);
    f64::from_bits((value.to_bits() + half) >> UNSTABLE_BITS << UNSTABLE_BITS)
}
