//! Finding out, before an earlier step has done long work, whether a later one is within the budgets.
//!
//! Each step checks its budgets and then reports progress. Cancelling it at its first report therefore
//! leaves only the checks.

use std::ops::ControlFlow;

use sch_base::{Context, Cross, Error, ErrorKind, Guarantee, Pairwise, Result, Tile};

/// Gives the step's refusal for memory or work. Any other error is left for the real run to explain.
pub(super) fn dry_run<T>(cx: &Context, step: impl FnOnce(&Context) -> Result<T>) -> Result<()> {
    match step(&cx.clone().with_progress(|_| ControlFlow::Break(()))) {
        Err(error) if error.kind() == ErrorKind::OverBudget => Err(error),
        _ => Ok(()),
    }
}

/// Stands in for the distances among so many objects, in a dry run.
pub(super) struct Placeholder(pub usize);

impl Cross for Placeholder {
    fn shape(&self) -> (usize, usize) {
        (self.0, self.0)
    }

    fn fill(&self, _: &mut Tile<'_>, _: &Context) -> Result<()> {
        Err(Error::new(ErrorKind::Cancelled, "a dry run computes no distances"))
    }
}

impl Pairwise for Placeholder {
    fn guarantee(&self) -> Guarantee {
        Guarantee::Unknown
    }
}
