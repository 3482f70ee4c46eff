//! Computing without the GIL, and stopping at Ctrl-C.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use sch_base::invalid_parameter;
use sch_base::resources::brief::brief;
use sch_base::simd::Isa;
use sch_core::{Context, Result};
use sch_pipeline::machine::{default_memory, parse_size};

use crate::errors::{exception, exception_in, spell_for_fit, warnings};
use crate::worker::Worker;

/// How often Python gets to handle signals.
const POLL: Duration = Duration::from_millis(50);
/// How long cancelled work is waited for.
const GRACE: Duration = Duration::from_millis(400);

static DEFAULT_MEMORY: LazyLock<Option<u64>> = LazyLock::new(default_memory);
/// Counted once for all small calls, which start no threads and so do not depend on it being current.
static CORES: LazyLock<usize> = LazyLock::new(|| Context::new().threads());

/// A result, and what the user should know about it.
pub type Warned<T> = PyResult<(T, Vec<String>)>;

/// What a call may use.
#[derive(Default, FromPyObject)]
pub struct Budget {
    /// 0 for all the cores.
    threads: usize,
    memory: Option<String>,
    work: Option<f64>,
}

impl Budget {
    /// For what is already in memory in another form.
    pub fn unlimited() -> Self {
        Self { memory: Some(u64::MAX.to_string()), ..Self::default() }
    }

    fn context(&self) -> Result<Context> {
        let size = |text: &str| {
            parse_size(text).map_err(|advice| invalid_parameter!("max_memory={text}: {advice}"))
        };
        let memory = self.memory.as_deref().map(size).transpose()?.or(*DEFAULT_MEMORY);
        let cx = Context::new().with_threads(self.threads);
        let memory = memory.unwrap_or(cx.memory());
        let work = self.work.unwrap_or(cx.work());
        Ok(cx.with_memory(memory).with_work(work))
    }
}

/// The variable, or nothing. Where it is unset, `os.environ.get` is a large part of a small call.
#[pyfunction]
pub fn omp_num_threads() -> String {
    std::env::var("OMP_NUM_THREADS").unwrap_or_default()
}

/// Refuses an `SCH_SIMD` that names no instruction set, and warns of one that the processor lacks.
#[pyfunction]
pub fn check_instruction_set() -> Warned<()> {
    Ok(((), warnings(Isa::check_request().map_err(exception)?.as_slice())))
}

/// Like [`run`], for work that has no side effects and may be over sooner than a thread would start.
/// It is first tried on this thread, in a [`brief`] context, which refuses any step that would delay
/// Ctrl-C. If that fails in any way, [`run`] repeats it, and so is the source of every error.
pub fn run_small<T: Send + 'static>(
    py: Python<'_>,
    budget: &Budget,
    work: impl FnOnce(&Context) -> Result<T> + Clone + Send + 'static,
) -> PyResult<T> {
    let cx = brief(budget.context().map_err(exception)?);
    let cx = if budget.threads == 0 { cx.with_threads(*CORES) } else { cx };
    let attempt = work.clone();
    match py.detach(move || catch_unwind(AssertUnwindSafe(|| attempt(&cx).ok())).ok()) {
        Some(Some(result)) => Ok(result),
        _ => run(py, budget, work),
    }
}

/// Like [`run`], with errors in the words of an estimator's `fit`.
pub fn run_fit<T: Send + 'static>(
    py: Python<'_>,
    budget: &Budget,
    work: impl FnOnce(&Context) -> Result<T> + Send + 'static,
) -> PyResult<T> {
    run(py, budget, move |cx| Ok(work(cx)))?.map_err(|error| exception_in(&error, &spell_for_fit))
}

/// Only Python's main thread handles signals, so the work gets a thread of its own while this one waits.
/// Work that cannot be cancelled, such as a dense eigendecomposition, is left to end by itself.
pub fn run<T: Send + 'static>(
    py: Python<'_>,
    budget: &Budget,
    work: impl FnOnce(&Context) -> Result<T> + Send + 'static,
) -> PyResult<T> {
    let cancelled = Arc::new(AtomicBool::new(false));
    let flag = Arc::clone(&cancelled);
    let cx = budget.context().map_err(exception)?.with_progress(move |_| {
        if flag.load(Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    let (sender, mut receiver) = mpsc::channel();
    let worker = Worker::hire()?;
    worker.start(budget.threads, cx, Box::new(move |cx| drop(sender.send(work(cx)))));
    let mut wait = |time: Duration| {
        let receiver = &mut receiver;
        py.detach(move || receiver.recv_timeout(time))
    };
    loop {
        match wait(POLL) {
            Ok(result) => {
                worker.release();
                return result.map_err(exception);
            }
            Err(RecvTimeoutError::Disconnected) => {
                return Err(PyRuntimeError::new_err("the computation crashed; please report this"));
            }
            Err(RecvTimeoutError::Timeout) => py.check_signals().inspect_err(|_| {
                cancelled.store(true, Relaxed);
                drop(wait(GRACE));
            })?,
        }
    }
}
