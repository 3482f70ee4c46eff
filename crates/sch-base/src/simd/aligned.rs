//! Memory from which no register straddles two cache lines.

use std::ops::{Deref, DerefMut};

use crate::messages::error::Result;
use crate::resources::memory::zeroed;

/// The `f64` in a cache line.
pub const CACHE_LINE: usize = 8;
/// The extra values that leave room to move the start to the next line.
const PADDING: usize = CACHE_LINE;

/// Numbers that start on a cache line.
#[derive(Debug)]
pub struct Aligned {
    padded: Vec<f64>,
    start: usize,
}

impl Aligned {
    /// This many zeros.
    pub fn zeros(count: usize) -> Self {
        Self::within(vec![0.0; count + PADDING], count)
    }

    /// The same for a large buffer.
    ///
    /// # Errors
    /// If the system refuses the memory.
    pub fn try_zeros(count: usize) -> Result<Self> {
        Ok(Self::within(zeroed(count.saturating_add(PADDING))?, count))
    }

    fn within(mut padded: Vec<f64>, count: usize) -> Self {
        let start = padded.as_ptr().addr().wrapping_neg() / size_of::<f64>() % CACHE_LINE;
        padded.truncate(start + count);
        Self { padded, start }
    }
}

impl Clone for Aligned {
    fn clone(&self) -> Self {
        let mut copy = Self::zeros(self.len());
        copy.copy_from_slice(self);
        copy
    }
}

impl Deref for Aligned {
    type Target = [f64];

    #[inline]
    fn deref(&self) -> &[f64] {
        &self.padded[self.start..]
    }
}

impl DerefMut for Aligned {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f64] {
        &mut self.padded[self.start..]
    }
}
