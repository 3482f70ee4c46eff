//! Refusing work before it starts.

use std::fmt::Display;

use crate::context::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::text::Bytes;
use crate::way_out::Cause;

/// The same context, with `values` more `f64` values counted against its memory budget.
pub fn holding(cx: &Context, values: f64) -> Context {
    let mut cx = cx.clone();
    cx.held += values * 8.0;
    cx
}

/// Checks that `values` `f64` values fit in the memory budget, and returns how many more would.
pub fn reserve(cx: &Context, values: f64, what: impl Display, way_out: &str) -> Result<f64> {
    let (needed, budget) = (values * 8.0 + cx.held, cx.memory() as f64);
    if needed <= budget {
        return Ok((budget - needed) / 8.0);
    }
    let (needed, budget) = (Bytes(needed), Bytes(budget));
    let cause = format!("{what} needs {needed}, but the memory budget is {budget}");
    Err(over_budget(&cause, way_out).because(Cause::Memory))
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
