//! Trying a computation on the calling thread, if it is over sooner than threads would start.
//!
//! A brief context refuses each step that is expected to take long, before the step begins. The
//! caller then repeats the computation in its ordinary context.

use super::budget::afford;
use super::context::Context;
use crate::messages::error::Result;

/// The most operations of a step, which take about half a millisecond.
const MOST_OPERATIONS: f64 = 5e6;

/// The brief form of a context. It divides work into the same jobs, so that results are rounded in
/// the same way, but runs them all on the calling thread.
pub fn brief(cx: Context) -> Context {
    let work = cx.work().min(MOST_OPERATIONS);
    let mut cx = cx.with_work(work);
    cx.is_brief = true;
    cx
}

/// Announces a step to which the work budget does not apply. Only a brief context can refuse it.
pub fn anticipate(cx: &Context, operations: f64) -> Result<()> {
    if cx.is_brief { afford(cx, operations, "this step", "") } else { Ok(()) }
}

/// Announces the reading of a file. A brief context refuses it, since the file may be large, or a
/// pipe that blocks and can be read only once.
pub fn anticipate_reading(cx: &Context) -> Result<()> {
    anticipate(cx, f64::INFINITY)
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;
    use crate::resources::budget::sharing;
    use crate::resources::parallel;

    #[test]
    fn jobs_stay_on_the_calling_thread() {
        let cx = brief(Context::new().with_threads(4).with_memory(1 << 20));
        for (cx, threads) in [(&cx, 4), (&sharing(&cx, 0.0, 0.0), 3)] {
            let ids = parallel::map(cx, 0..100, |_| Ok(thread::current().id())).unwrap();
            assert_eq!((ids, cx.threads()), (vec![thread::current().id(); 100], threads));
        }
    }

    #[test]
    fn only_a_brief_context_refuses_what_is_anticipated() {
        let ordinary = Context::new().with_work(100.0);
        assert!(anticipate(&ordinary, 1e20).and(anticipate_reading(&ordinary)).is_ok());
        assert!(afford(&brief(ordinary), 101.0, "", "").is_err());
        let cx = brief(Context::new());
        assert!(anticipate(&cx, 1e3).and(afford(&cx, 1e3, "", "")).is_ok());
        assert!(anticipate(&cx, 1e9).or(afford(&cx, 1e9, "", "")).is_err());
        assert!(anticipate_reading(&cx).is_err());
    }
}
