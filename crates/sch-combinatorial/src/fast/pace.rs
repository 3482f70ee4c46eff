//! Letting the user cancel within one long pair.

use sch_base::{Context, Result};

/// Counts steps of a few nanoseconds, and calls [`Context::checkpoint`] after many.
pub(crate) struct Pace<'a> {
    cx: &'a Context,
    steps: usize,
}

impl<'a> Pace<'a> {
    pub fn new(cx: &'a Context) -> Self {
        Self { cx, steps: 0 }
    }

    #[inline]
    pub fn spend(&mut self, steps: usize) -> Result<()> {
        self.steps += steps;
        if self.steps < 1 << 22 {
            return Ok(());
        }
        self.steps = 0;
        self.cx.checkpoint()
    }
}
