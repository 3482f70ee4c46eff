//! Refusing work before it starts.

use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use crate::context::{Context, Leased};
use crate::error::{Error, ErrorKind, Result};
use crate::text::Bytes;
use crate::way_out::Cause;

/// The numbers that a further thread takes for its stack, its allocator and small buffers.
const THREAD: f64 = 65_536.0;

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
        // The limit keeps the sums from wrapping around.
        let [values, per_thread] = [values, per_thread].map(|count| count.min(1e15) as u64);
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

/// The bytes that an allocation of `count` items takes, with what the allocator adds.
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
    cx.held + 8.0 * cx.leased.values.load(Relaxed) as f64
}

/// How many more numbers fit in the memory budget.
pub fn room(cx: &Context) -> f64 {
    (cx.memory() as f64 - spent(cx)) / 8.0
}

/// The numbers that the threads themselves take, with the tables of the pairs that they compare.
pub fn thread_overhead(cx: &Context) -> f64 {
    cx.threads() as f64 * (THREAD + cx.leased.per_thread.load(Relaxed) as f64) - THREAD
}

/// The same context with as many of its threads as fit in `room` numbers, and at least one, if each
/// has a buffer of `each` numbers besides its overhead.
pub fn threads_within(cx: &Context, room: f64, each: f64) -> Context {
    let each = each + THREAD + cx.leased.per_thread.load(Relaxed) as f64;
    match (((room + THREAD) / each) as usize).max(1) {
        // A pool of their own keeps the work off the other threads, whose allocators would each
        // hold on to a buffer.
        threads if threads < cx.threads() => cx.clone().with_threads(threads),
        _ => cx.clone(),
    }
}

/// The context for work that is shared out while `values` more numbers are in memory, and each
/// thread has a buffer of `each`.
pub fn sharing(cx: &Context, values: f64, each: f64) -> Context {
    threads_within(&holding(cx, values), room(cx) - values, each)
}

/// The same context, with `values` more `f64` values counted against its memory budget.
pub fn holding(cx: &Context, values: f64) -> Context {
    let mut cx = cx.clone();
    cx.held += values * 8.0;
    cx
}

/// Checks that `values` `f64` values fit in the memory budget, and returns how many more would.
pub fn reserve(cx: &Context, values: f64, what: impl Display, way_out: &str) -> Result<f64> {
    match room(cx) - values {
        spare if spare >= 0.0 => Ok(spare),
        _ => Err(over_memory(cx, values, what, way_out)),
    }
}

/// The refusal of `values` numbers that do not fit in the memory budget.
pub(crate) fn over_memory(cx: &Context, values: f64, what: impl Display, way_out: &str) -> Error {
    let (needed, budget) = (Bytes(values * 8.0 + spent(cx)), Bytes(cx.memory() as f64));
    let cause = format!("{what} needs {needed}, but the memory budget is {budget}");
    over_budget(&cause, way_out).because(Cause::Memory)
}

/// Checks that `operations` are within the work budget.
pub fn afford(cx: &Context, operations: f64, what: impl Display, way_out: &str) -> Result<()> {
    let budget = cx.work();
    if operations <= budget {
        return Ok(());
    }
    let cause = format!(
        "{what} takes about {operations:.1e} operations, but the work budget is {budget:.1e}"
    );
    Err(over_budget(&cause, way_out).because(Cause::Work))
}

fn over_budget(cause: &str, way_out: &str) -> Error {
    let or = if way_out.is_empty() { "" } else { ", or " };
    Error::new(ErrorKind::OverBudget, format!("{cause}; raise the budget{or}{way_out}"))
}
