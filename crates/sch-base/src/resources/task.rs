//! Progress of one stage, shared between threads.

use std::ops::ControlFlow;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use super::context::{Context, Progress};
use crate::messages::error::Result;

/// The context for a part of a stage. It can be cancelled as the whole can, but shows no progress of
/// its own.
pub fn silent(cx: &Context) -> Context {
    let outer = cx.clone();
    cx.clone().with_progress(move |_| match outer.checkpoint() {
        Ok(()) => ControlFlow::Continue(()),
        Err(_) => ControlFlow::Break(()),
    })
}

/// A counter that reports to the context's callback, and fails once that has cancelled.
#[derive(Debug)]
pub struct Task<'a> {
    cx: &'a Context,
    stage: &'static str,
    done: AtomicU64,
    total: AtomicU64,
    cancelled: AtomicBool,
}

impl<'a> Task<'a> {
    /// Announces a stage of `total` units, or of unknown length if that is 0.
    pub fn start(cx: &'a Context, stage: &'static str, total: u64) -> Result<Self> {
        let task = Self { cx, stage, done: 0.into(), total: total.into(), cancelled: false.into() };
        task.advance(0)?;
        Ok(task)
    }

    /// The context that the task runs in.
    pub fn context(&self) -> &'a Context {
        self.cx
    }

    /// Revises the estimate of the units still to do.
    pub fn expect_more(&self, units: u64) {
        self.total.store(self.done.load(Relaxed).saturating_add(units), Relaxed);
    }

    /// Counts finished units.
    pub fn advance(&self, units: u64) -> Result<()> {
        if self.cx.progress.is_none() {
            return Ok(());
        }
        let done = self.done.fetch_add(units, Relaxed) + units;
        let total = match self.total.load(Relaxed) {
            0 => 0,
            total => total.max(done),
        };
        let progress = Progress { stage: self.stage, done, total };
        if self.cancelled.load(Relaxed) {
            return Err(progress.cancelled());
        }
        self.cx.report(progress).inspect_err(|_| self.cancelled.store(true, Relaxed))
    }
}
