//! Copying a large matrix. Most of the time is the system's, for fresh memory, and the threads share that too.

use bytemuck::{cast_slice, cast_slice_mut};

use super::dense::Matrix;
use super::numbers::Numbers;
use super::storage::NarrowLender;
use crate::messages::error::Result;
use crate::resources::context::Context;
use crate::resources::memory::zeroed;
use crate::resources::parallel;

/// Fewer bytes are copied before another thread would have started.
const LEAST_PART: usize = 1 << 20;
/// The bytes that are copied at a time, so that the C library writes them to the page that is still in the cache.
const PIECE: usize = 1 << 16;

impl Matrix {
    /// A copy that depends on no lender. Narrow numbers stay narrow, and shared ones are shared again.
    #[doc(hidden)]
    pub fn copied(&self, cx: &Context) -> Result<Self> {
        if self.is_shared() {
            return Ok(self.clone());
        }
        let (rows, columns) = self.shape();
        let numbers = self.numbers();
        let words = copy_of_bytes(numbers.as_bytes(), cx)?;
        let view: View = match numbers {
            Numbers::Doubles(_) => return Self::from_vec(rows, columns, words),
            Numbers::Singles(_) => |words| Numbers::Singles(cast_slice(words)),
            Numbers::Bytes(_) => |words| Numbers::Bytes(cast_slice(words)),
        };
        let copy = NarrowCopy { words, count: numbers.count(), view };
        Ok(Self::from_narrow_loan(rows, columns, copy)?.into_shared())
    }
}

/// What reads words as numbers of some type.
type View = fn(&[f64]) -> Numbers<'_>;

struct NarrowCopy {
    words: Vec<f64>,
    count: usize,
    view: View,
}

impl NarrowLender for NarrowCopy {
    fn numbers(&self) -> Numbers<'_> {
        (self.view)(&self.words).part(0..self.count)
    }
}

/// The bytes in whole words.
fn copy_of_bytes(bytes: &[u8], cx: &Context) -> Result<Vec<f64>> {
    let mut words = zeroed(bytes.len().div_ceil(size_of::<f64>()))?;
    // The parts are long, since two threads that met in a huge page would both clear it.
    let part = bytes.len().div_ceil(2 * cx.threads()).max(LEAST_PART);
    let copy = &mut cast_slice_mut::<f64, u8>(&mut words)[..bytes.len()];
    parallel::for_each(cx, copy.chunks_mut(part).zip(bytes.chunks(part)), |(to, from)| {
        for (to, from) in to.chunks_mut(PIECE).zip(from.chunks(PIECE)) {
            to.copy_from_slice(from);
        }
        Ok(())
    })?;
    Ok(words)
}
