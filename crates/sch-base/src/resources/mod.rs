//! Spending what a [`Context`](crate::Context) allows: memory, work and threads.

pub mod brief;
pub mod budget;
pub mod memory;
pub mod parallel;
pub mod task;
