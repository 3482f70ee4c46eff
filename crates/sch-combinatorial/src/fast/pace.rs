//! Letting the user cancel within one long pair, or within a long run of short ones.

use std::cell::Cell;

use sch_base::{Context, Result};

/// The steps between two chances to cancel, which take some milliseconds.
const INTERVAL: usize = 1 << 22;

thread_local! {
    /// What the pairs that this thread has finished have spent since its last checkpoint.
    static CARRIED: Cell<usize> = const { Cell::new(0) };
}

/// Counts steps of a few nanoseconds, and calls [`Context::checkpoint`] after many.
pub(crate) struct Pace<'a> {
    cx: &'a Context,
    steps: usize,
}

impl<'a> Pace<'a> {
    #[inline]
    pub fn new(cx: &'a Context) -> Self {
        Self { cx, steps: CARRIED.take() }
    }

    #[inline]
    pub fn spend(&mut self, steps: usize) -> Result<()> {
        self.steps += steps;
        if self.steps < INTERVAL {
            return Ok(());
        }
        self.steps = 0;
        self.cx.checkpoint()
    }
}

impl Drop for Pace<'_> {
    #[inline]
    fn drop(&mut self) {
        CARRIED.set(CARRIED.get() + self.steps);
    }
}
