//! The threads and budgets of a call that is given none.

use std::sync::LazyLock;

use sch_core::Context;
use sch_pipeline::machine::default_memory;

/// Every core, and half of the machine's memory, as the command has. All calls share one pool of threads.
pub(crate) fn default_context() -> Context {
    static SHARED: LazyLock<Context> = LazyLock::new(|| match default_memory() {
        Some(bytes) => Context::new().with_memory(bytes),
        None => Context::new(),
    });
    SHARED.clone()
}
