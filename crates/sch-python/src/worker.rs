//! The thread that leads a call's work. It lingers with its pool, so that calls in quick succession start none.

use std::io;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::AcqRel;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{mem, process, thread};

use sch_base::Context;
use sch_base::resources::parallel::with_threads_of;

/// An idle worker ends after this time. Beside a pause so long, starting another costs nothing.
const LINGER: Duration = Duration::from_millis(50);
/// That of a main thread on Linux.
const STACK_BYTES: usize = 8 << 20;

/// The worker of the last call. It is never waited for, since a fork may have copied it locked.
static IDLE: Mutex<Option<Worker>> = Mutex::new(None);

struct Job {
    /// As they were asked for, so 0 for all the cores.
    threads: usize,
    cx: Context,
    work: Box<dyn FnOnce(&Context) + Send>,
}

/// Dropping it ends its threads, once any work is over.
pub struct Worker {
    jobs: Sender<Job>,
    /// Whoever resets this has the worker: a call to use it, or its thread to end.
    is_free: Arc<AtomicBool>,
    process: u32,
}

impl Worker {
    /// The idle one, or else a new one.
    pub fn hire() -> io::Result<Self> {
        match IDLE.try_lock().ok().and_then(|mut idle| idle.take()) {
            // Its threads did not survive the fork, and may have left its channel locked.
            Some(worker) if worker.process != process::id() => mem::forget(worker),
            Some(worker) if worker.is_free.swap(false, AcqRel) => return Ok(worker),
            _ => {}
        }
        let (jobs, queue) = mpsc::channel();
        let is_free = Arc::new(AtomicBool::new(false));
        let flag = Arc::clone(&is_free);
        let builder = thread::Builder::new().name("schoenberg".to_owned()).stack_size(STACK_BYTES);
        builder.spawn(move || serve(&queue, &flag))?;
        Ok(Self { jobs, is_free, process: process::id() })
    }

    /// Begins work in a context of so many `threads`. If the worker has crashed, the work is dropped.
    pub fn start(&self, threads: usize, cx: Context, work: Box<dyn FnOnce(&Context) + Send>) {
        drop(self.jobs.send(Job { threads, cx, work }));
    }

    /// Leaves it to the next call, once its work is over.
    pub fn release(self) {
        self.is_free.swap(true, AcqRel);
        if let Ok(mut idle) = IDLE.try_lock() {
            *idle = Some(self);
        }
    }
}

fn serve(queue: &Receiver<Job>, is_free: &AtomicBool) {
    let mut last: Option<(usize, Context)> = None;
    loop {
        match queue.recv_timeout(LINGER) {
            Ok(Job { threads, cx, work }) => {
                last.take_if(|(count, _)| *count != threads);
                let (_, pool) = last.get_or_insert_with(|| (threads, cx.clone()));
                work(&with_threads_of(cx, pool));
            }
            Err(RecvTimeoutError::Timeout) if !is_free.swap(false, AcqRel) => {}
            Err(_) => return,
        }
    }
}
