//! Refusing work before it starts.
//!
//! Memory is counted in `f64` values, and work in arithmetic operations. What a step allocates counts
//! itself, through [`buffers`](crate::buffers). This module is for forecasts: before its work begins, a
//! step calls [`reserve`] with the peak that it expects, and [`afford`] with its operations.

use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::context::{Context, Leased};
use crate::messages::error::{Error, ErrorKind, Result};
use crate::messages::suggestions::Cause;
use crate::messages::text::Bytes;

/// The values that each thread after the first takes for its stack, its allocator and small buffers.
const THREAD_OVERHEAD: f64 = 65_536.0;
/// A lease is cut to this many values, which keeps the sums of leases from wrapping around.
const LARGEST_LEASE: f64 = 1e15;
/// The bytes of an `f64`.
pub(crate) const VALUE_BYTES: f64 = 8.0;

/// Memory that counts against a context and all its clones, until this is dropped.
#[derive(Debug)]
pub struct Lease {
    from: Arc<Leased>,
    values: u64,
    per_thread: u64,
}

impl Lease {
    /// Takes so many numbers, and `per_thread` more for each thread that works.
    pub fn new(cx: &Context, values: f64, per_thread: f64) -> Self {
        let values = values.min(LARGEST_LEASE) as u64;
        let per_thread = per_thread.min(LARGEST_LEASE) as u64;
        cx.leased.values.fetch_add(values, Relaxed);
        cx.leased.per_thread.fetch_add(per_thread, Relaxed);
        Self { from: Arc::clone(&cx.leased), values, per_thread }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.from.values.fetch_sub(self.values, Relaxed);
        self.from.per_thread.fetch_sub(self.per_thread, Relaxed);
    }
}

/// The bytes that an allocation of `count` items takes, with what the allocator adds: as in glibc, a
/// header of 8 bytes, and rounding up to a multiple of 16 that is at least 32.
pub fn allocation<T>(count: usize) -> usize {
    match count * size_of::<T>() {
        0 => 0,
        bytes => (bytes + 8).next_multiple_of(16).max(32),
    }
}

/// The bytes that a vector has allocated.
pub fn heap<T>(items: &Vec<T>) -> usize {
    allocation::<T>(items.capacity())
}

/// The bytes of the budget that are spent.
fn spent(cx: &Context) -> f64 {
    cx.held + VALUE_BYTES * cx.leased.values.load(Relaxed) as f64
}

/// How many more numbers fit in the memory budget.
pub fn room(cx: &Context) -> f64 {
    (cx.memory() as f64 - spent(cx)) / VALUE_BYTES
}

/// The numbers that the threads themselves take, with the tables of the pairs that they compare.
pub fn thread_overhead(cx: &Context) -> f64 {
    cx.threads() as f64 * (THREAD_OVERHEAD + cx.leased.per_thread.load(Relaxed) as f64)
        - THREAD_OVERHEAD
}

/// The same context with as many of its threads as fit in `room` numbers, and at least one, if each
/// has a buffer of `each` numbers besides its overhead.
pub fn threads_within(cx: &Context, room: f64, each: f64) -> Context {
    let each = each + THREAD_OVERHEAD + cx.leased.per_thread.load(Relaxed) as f64;
    let threads = (((room + THREAD_OVERHEAD) / each) as usize).max(1);
    // A pool of their own keeps the work off the other threads, whose allocators would each hold on
    // to a buffer.
    if threads < cx.threads() { cx.clone().with_threads(threads) } else { cx.clone() }
}

/// The context for work that is shared out while `values` more numbers are in memory, and each
/// thread has a buffer of `each`.
pub fn sharing(cx: &Context, values: f64, each: f64) -> Context {
    threads_within(&holding(cx, values), room(cx) - values, each)
}

/// The same context, as if `values` more `f64` values were in memory. It serves to forecast a later step.
pub fn holding(cx: &Context, values: f64) -> Context {
    let mut cx = cx.clone();
    cx.held += values * VALUE_BYTES;
    cx
}

/// Checks that `values` `f64` values fit in the memory budget, and returns how many more would.
pub fn reserve(cx: &Context, values: f64, what: impl Display, suggestion: &str) -> Result<f64> {
    let spare = room(cx) - values;
    if spare >= 0.0 { Ok(spare) } else { Err(over_memory(cx, values, what, suggestion)) }
}

/// The refusal of `values` numbers that do not fit in the memory budget.
pub(crate) fn over_memory(
    cx: &Context,
    values: f64,
    what: impl Display,
    suggestion: &str,
) -> Error {
    let needed = Bytes(values * VALUE_BYTES + spent(cx));
    let budget = Bytes(cx.memory() as f64);
    let cause = format!("{what} needs {needed}, but the memory budget is {budget}");
    over_budget(&cause, suggestion).because(Cause::Memory)
}

/// Checks that `operations` are within the work budget.
pub fn afford(cx: &Context, operations: f64, what: impl Display, suggestion: &str) -> Result<()> {
    let budget = cx.work();
    if operations <= budget {
        return Ok(());
    }
    let cause = format!(
        "{what} takes about {operations:.1e} operations, but the work budget is {budget:.1e}"
    );
    Err(over_budget(&cause, suggestion).because(Cause::Work))
}

fn over_budget(cause: &str, suggestion: &str) -> Error {
    let or = if suggestion.is_empty() { "" } else { ", or " };
    Error::new(ErrorKind::OverBudget, format!("{cause}; raise the budget{or}{suggestion}"))
}
