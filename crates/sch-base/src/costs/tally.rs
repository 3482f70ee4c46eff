//! Counts of the distances that were negative or saturated.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// Counts of the negative and the saturated distances that a [`KernelSpace`](crate::KernelSpace) and its queries have computed so far.
/// A distance that is computed again counts again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tally {
    pub(super) computed: u64,
    pub(super) negative: u64,
    pub(super) saturated: u64,
}

impl Tally {
    /// The distances computed.
    pub fn computed(&self) -> u64 {
        self.computed
    }

    /// Those that were negative beyond rounding. A positive definite kernel has none.
    pub fn negative(&self) -> u64 {
        self.negative
    }

    /// Those whose `k̂` was too small to affect them. If most are, the distances say nothing: raise
    /// the temperature, or use [`Geometry::Divergence`](crate::Geometry).
    pub fn saturated(&self) -> u64 {
        self.saturated
    }
}

/// A [`Tally`] that many threads add to.
#[derive(Default)]
pub(super) struct Counters {
    computed: AtomicU64,
    negative: AtomicU64,
    saturated: AtomicU64,
}

impl Counters {
    pub fn add(&self, tally: Tally) {
        self.computed.fetch_add(tally.computed, Relaxed);
        self.negative.fetch_add(tally.negative, Relaxed);
        self.saturated.fetch_add(tally.saturated, Relaxed);
    }

    pub fn read(&self) -> Tally {
        Tally {
            computed: self.computed.load(Relaxed),
            negative: self.negative.load(Relaxed),
            saturated: self.saturated.load(Relaxed),
        }
    }
}
