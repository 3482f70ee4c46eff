//! Threads, with results and errors that do not depend on timing.
//!
//! Only functions that are not generic call rayon, so that its code is compiled once.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::context::Context;
use crate::messages::error::Result;

/// The context with the threads of another, whose pool may have been started already.
pub fn with_threads_of(mut cx: Context, other: &Context) -> Context {
    cx.threads = other.threads.clone();
    cx
}

/// Runs `work` on the context's threads, so that it may use rayon.
pub fn install(cx: &Context, work: &mut (dyn FnMut() -> Result<()> + Send)) -> Result<()> {
    cx.pool()?.install(work)
}

/// Hands the jobs out in order. Returns their results in order, or the earliest job's error.
/// The context may cancel before each job.
pub fn map<J: Send, T: Send>(
    cx: &Context,
    jobs: impl IntoIterator<Item = J, IntoIter: Send>,
    work: impl Fn(J) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let results = Mutex::new(Vec::new());
    for_each(cx, jobs.into_iter().enumerate(), |(position, job)| {
        let result = work(job)?;
        let mut results = results.lock().unwrap_or_else(PoisonError::into_inner);
        if results.len() <= position {
            results.resize_with(position + 1, || None);
        }
        results[position] = Some(result);
        Ok(())
    })?;
    let results = results.into_inner().unwrap_or_else(PoisonError::into_inner);
    Ok(results.into_iter().map(|result| result.expect("every job has run")).collect())
}

/// Like [`map`], for jobs with no result.
pub fn for_each<J: Send>(
    cx: &Context,
    jobs: impl IntoIterator<Item = J, IntoIter: Send>,
    work: impl Fn(J) -> Result<()> + Sync,
) -> Result<()> {
    let jobs = jobs.into_iter();
    let most_jobs = jobs.size_hint().1.unwrap_or(usize::MAX);
    let queue = Mutex::new(jobs.fuse().enumerate());
    run_queue(cx, most_jobs, &|| {
        let (position, job) = queue.lock().ok()?.next()?;
        Some((position, cx.checkpoint().and_then(|()| work(job))))
    })
}

/// Calls `run_next` on the threads until it has no more jobs or one fails. It returns the position
/// and the result of the job that it ran.
fn run_queue(
    cx: &Context,
    most_jobs: usize,
    run_next: &(dyn Fn() -> Option<(usize, Result<()>)> + Sync),
) -> Result<()> {
    let threads = cx.threads().min(most_jobs);
    let failed = AtomicBool::new(false);
    let run_until_error = |_| {
        while !failed.load(Relaxed) {
            if let (position, Err(error)) = run_next()? {
                failed.store(true, Relaxed);
                return Some((position, error));
            }
        }
        None
    };
    let earliest = if threads <= 1 || cx.is_brief {
        run_until_error(0)
    } else {
        let errors = (0..threads).into_par_iter().filter_map(run_until_error);
        cx.pool()?.install(|| errors.min_by_key(|(position, _)| *position))
    };
    match earliest {
        Some((_, error)) => Err(error),
        None => Ok(()),
    }
}

/// Cuts `0..len` into consecutive ranges of at most `size`.
pub fn blocks(
    len: usize,
    size: usize,
) -> impl DoubleEndedIterator<Item = std::ops::Range<usize>> + ExactSizeIterator + Send {
    (0..len).step_by(size).map(move |start| start..len.min(start + size))
}

#[cfg(test)]
mod tests {
    use std::ops::ControlFlow;
    use std::sync::Arc;

    use super::*;
    use crate::invalid_data;
    use crate::messages::error::ErrorKind;

    #[test]
    fn results_come_in_order_and_the_earliest_error_wins() {
        for threads in [1, 4] {
            let cx = Context::new().with_threads(threads);
            assert_eq!(map(&cx, 0..500, Ok).unwrap(), Vec::from_iter(0..500));
            assert_eq!(map(&cx, 0..0, Ok).unwrap(), [0; 0]);
            let failing = |k| if k < 200 { Ok(k) } else { Err(invalid_data!("{k}")) };
            assert_eq!(map(&cx, 0..500, failing).unwrap_err().to_string(), "200");
        }
    }

    #[test]
    fn no_job_starts_after_a_cancellation() {
        let is_cancelled = Arc::new(AtomicBool::new(false));
        let flag = Arc::clone(&is_cancelled);
        let cx = Context::new().with_threads(1).with_progress(move |_| match flag.load(Relaxed) {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        });
        let result = for_each(&cx, 0..500, |job| {
            assert!(!is_cancelled.swap(job == 3, Relaxed));
            Ok(())
        });
        assert_eq!(result.unwrap_err().kind(), ErrorKind::Cancelled);
    }
}
