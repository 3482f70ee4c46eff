//! The [`Context`](crate::Context), and spending what it allows: memory, work and threads.

pub mod brief;
pub mod budget;
pub(crate) mod context;
pub mod memory;
pub mod parallel;
pub mod task;
