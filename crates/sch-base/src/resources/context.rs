//! The resources that a computation may use.

use std::fmt;
use std::num::NonZero;
use std::ops::ControlFlow;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::messages::error::{Error, ErrorKind, Result};

type Callback = dyn Fn(Progress) -> ControlFlow<()> + Send + Sync;

const DEFAULT_MEMORY: u64 = 4 << 30;
/// A core takes a few hours for this many operations.
const DEFAULT_WORK: f64 = 1e14;
/// This many threads are granted on any machine, without counting its cores.
const THREADS_ALWAYS_ALLOWED: usize = 32;
/// More threads than this for each core would only cost memory.
const MOST_THREADS_PER_CORE: usize = 4;

/// Threads, budgets, and a progress callback that can cancel. Cloning is cheap.
///
/// ```
/// use std::ops::ControlFlow;
/// use sch_core::Context;
///
/// let cx = Context::new().with_threads(2).with_memory(512 << 20).with_progress(|progress| {
///     eprintln!("{}: {} of {}", progress.stage(), progress.done(), progress.total());
///     ControlFlow::Continue(())
/// });
/// assert_eq!(cx.threads(), 2);
/// ```
#[derive(Clone)]
pub struct Context {
    pub(crate) threads: Arc<Threads>,
    /// See [`brief`](crate::resources::brief).
    pub(crate) is_brief: bool,
    memory: u64,
    /// The bytes of the memory budget that a caller has already spent.
    pub(crate) held: f64,
    /// The memory that is leased from this context or one of its clones.
    pub(crate) leased: Arc<Leased>,
    work: f64,
    pub(crate) progress: Option<Arc<Callback>>,
    /// The last progress reported, which a checkpoint repeats.
    latest: Arc<Mutex<Progress>>,
}

/// Counting the cores reads files on Linux, and starting a pool is slower still, so each waits until
/// it is needed.
#[derive(Default)]
pub(crate) struct Threads {
    count: OnceLock<usize>,
    pool: OnceLock<Result<ThreadPool>>,
}

/// The sums over all live [`Lease`](crate::resources::budget::Lease)s, in `f64` values.
#[derive(Debug, Default)]
pub(crate) struct Leased {
    pub values: AtomicU64,
    /// The values that each thread needs while it fills a tile.
    pub per_thread: AtomicU64,
}

impl Context {
    /// Every core, 4 GiB of working memory and 10¹⁴ operations a step.
    pub fn new() -> Self {
        Self {
            threads: Arc::default(),
            is_brief: false,
            memory: DEFAULT_MEMORY,
            held: 0.0,
            leased: Arc::default(),
            work: DEFAULT_WORK,
            progress: None,
            latest: Arc::new(Mutex::new(Progress::START)),
        }
    }

    /// Uses this many threads, but at most 32 or four for each core, whichever is more. Zero means one
    /// for each core. A step uses fewer if their buffers would not fit in the memory budget.
    #[must_use]
    pub fn with_threads(self, threads: usize) -> Self {
        let count = match threads {
            0 => OnceLock::new(),
            1..=THREADS_ALWAYS_ALLOWED => threads.into(),
            _ => threads.min((MOST_THREADS_PER_CORE * cores()).max(THREADS_ALWAYS_ALLOWED)).into(),
        };
        Self { threads: Arc::new(Threads { count, pool: OnceLock::new() }), ..self }
    }

    /// Lets a computation allocate this many bytes, beyond its input. The prepared objects of a
    /// [`KernelSpace`](crate::KernelSpace) count against the context that made it, until it is dropped.
    #[must_use]
    pub fn with_memory(self, bytes: u64) -> Self {
        Self { memory: bytes, ..self }
    }

    /// Refuses a step that is expected to take more arithmetic operations than this.
    /// A core does about 10¹⁰ a second.
    #[must_use]
    pub fn with_work(self, operations: f64) -> Self {
        Self { work: operations, ..self }
    }

    /// Reports progress, from any thread. Returning `Break` ends the computation with
    /// [`ErrorKind::Cancelled`].
    #[must_use]
    pub fn with_progress(
        self,
        callback: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        let latest = Arc::new(Mutex::new(Progress::START));
        Self { progress: Some(Arc::new(callback)), latest, ..self }
    }

    /// The number of threads.
    pub fn threads(&self) -> usize {
        *self.threads.count.get_or_init(cores)
    }

    /// The memory budget in bytes.
    pub fn memory(&self) -> u64 {
        self.memory
    }

    /// The work budget in operations.
    pub fn work(&self) -> f64 {
        self.work
    }

    /// Gives the callback a chance to cancel, by repeating the latest progress. Code that runs long
    /// between two reports calls this a few times a second.
    ///
    /// # Errors
    /// If the callback cancels.
    pub fn checkpoint(&self) -> Result<()> {
        if self.progress.is_none() {
            return Ok(());
        }
        let latest = *self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        self.report(latest)
    }

    pub(crate) fn report(&self, progress: Progress) -> Result<()> {
        let Some(callback) = &self.progress else { return Ok(()) };
        // If another thread is recording its progress, that is as recent as this.
        if let Ok(mut latest) = self.latest.try_lock() {
            *latest = progress;
        }
        if callback(progress).is_break() { Err(progress.cancelled()) } else { Ok(()) }
    }

    pub(crate) fn pool(&self) -> Result<&ThreadPool> {
        let threads = self.threads();
        let start = || {
            ThreadPoolBuilder::new().num_threads(threads).build().map_err(|cause| {
                let message = format!("cannot start {threads} threads ({cause}); use fewer");
                Error::new(ErrorKind::OverBudget, message)
            })
        };
        self.threads.pool.get_or_init(start).as_ref().map_err(Error::clone)
    }
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, NonZero::get)
}

impl Default for Context {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context")
            .field("threads", &self.threads())
            .field("memory", &self.memory)
            .field("work", &self.work)
            .finish_non_exhaustive()
    }
}

/// How far one stage of a computation has come.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub(crate) stage: &'static str,
    pub(crate) done: u64,
    pub(crate) total: u64,
}

impl Progress {
    const START: Self = Self { stage: "computing", done: 0, total: 0 };

    pub(crate) fn cancelled(self) -> Error {
        Error::new(ErrorKind::Cancelled, format!("cancelled during {}", self.stage))
    }

    /// A few words for a person, such as `"distances"`.
    pub fn stage(&self) -> &'static str {
        self.stage
    }

    /// The units of work finished.
    pub fn done(&self) -> u64 {
        self.done
    }

    /// The units of work expected, or 0 if that is unknown. Iterative methods revise it.
    pub fn total(&self) -> u64 {
        self.total
    }
}
