//! Threads, with results and errors that do not depend on timing.

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use crate::context::Context;
use crate::error::Result;

/// Runs `work` on the context's threads, so that it may use rayon.
pub fn install<T: Send>(cx: &Context, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    cx.pool()?.install(work)
}

/// Hands the jobs out in order. Returns their results in order, or the earliest job's error.
pub fn map<J: Send, T: Send>(
    cx: &Context,
    jobs: impl IntoIterator<Item = J, IntoIter: Send>,
    work: impl Fn(J) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let jobs = jobs.into_iter();
    let threads = cx.threads().min(jobs.size_hint().1.unwrap_or(usize::MAX));
    if threads <= 1 {
        return jobs.map(work).collect();
    }
    let (queue, failed) = (Mutex::new(jobs.enumerate()), AtomicBool::new(false));
    let next = || queue.lock().ok().filter(|_| !failed.load(Relaxed))?.next();
    let worker = |_| {
        std::iter::from_fn(next).map(|(position, job)| {
            (position, work(job).inspect_err(|_| failed.store(true, Relaxed)))
        })
    };
    let mut results: Vec<_> =
        cx.pool()?.install(|| (0..threads).into_par_iter().flat_map_iter(worker).collect());
    results.sort_unstable_by_key(|(position, _)| *position);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Like [`map`], for jobs with no result.
pub fn for_each<J: Send>(
    cx: &Context,
    jobs: impl IntoIterator<Item = J, IntoIter: Send>,
    work: impl Fn(J) -> Result<()> + Sync,
) -> Result<()> {
    map(cx, jobs, work).map(drop)
}

/// Cuts `0..len` into consecutive ranges of at most `size`.
pub fn blocks(
    len: usize,
    size: usize,
) -> impl DoubleEndedIterator<Item = std::ops::Range<usize>> + ExactSizeIterator + Send {
    (0..len).step_by(size).map(move |start| start..len.min(start + size))
}
