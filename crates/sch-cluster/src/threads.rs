//! Where a step runs that shares out many short jobs.

use sch_base::resources::parallel;
use sch_base::{Context, Result};

/// A step of fewer operations gains less from other threads than it takes to wake them.
const LEAST_SHARED: f64 = 4e6;

/// Runs a step of about this much `work`. A short one stays on the calling thread. Any other runs within the pool,
/// from where its jobs start far sooner.
pub(crate) fn in_short_jobs<T: Send>(
    work: f64,
    cx: &Context,
    step: impl FnOnce(&Context) -> Result<T> + Send,
) -> Result<T> {
    if work < LEAST_SHARED || cx.threads() == 1 {
        return step(&cx.clone().with_threads(1));
    }
    let mut step = Some(step);
    let mut result = None;
    parallel::install(cx, &mut || {
        result = step.take().map(|step| step(cx));
        Ok(())
    })?;
    result.expect("the step has run")
}
