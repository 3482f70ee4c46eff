//! Turning numbers into text on all threads, while the text so far is being written.

use std::io::{self, Write};
use std::sync::mpsc::{SyncSender, sync_channel};

use sch_base::resources::parallel;
use sch_base::{Context, Result};

/// The numbers in one job. Their text takes up to 200 KB, and so stays in a core's cache.
const NUMBERS_PER_JOB: usize = 1 << 13;
/// With this many jobs in a batch, the threads seldom wait for the last.
const JOBS_PER_THREAD: usize = 8;
/// A batch has at most one job for this many bytes of the memory budget, which keeps the two batches in
/// flight within a twentieth of it.
const BUDGET_PER_JOB: u64 = 8 << 20;

/// Appends the line of a row, without its end.
type PushLine<'a> = &'a (dyn Fn(usize, &mut Vec<u8>) + Sync);

/// Writes a line for each row of a matrix of this shape.
pub(super) fn write_lines(
    out: &mut dyn Write,
    (rows, columns): (usize, usize),
    cx: &Context,
    push_line: PushLine<'_>,
) -> io::Result<()> {
    let rows_per_job = NUMBERS_PER_JOB.div_ceil(columns.max(1));
    if rows <= rows_per_job {
        return out.write_all(&text_of(0..rows, push_line));
    }
    std::thread::scope(|scope| {
        let (sender, batches) = sync_channel(0);
        let make = move || send_batches(&sender, rows, rows_per_job, push_line, cx);
        let maker = std::thread::Builder::new().spawn_scoped(scope, make)?;
        for text in batches.into_iter().flatten() {
            out.write_all(&text)?;
        }
        let making = maker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        making.map_err(io::Error::other)
    })
}

fn send_batches(
    sender: &SyncSender<Vec<Vec<u8>>>,
    rows: usize,
    rows_per_job: usize,
    push_line: PushLine<'_>,
    cx: &Context,
) -> Result<()> {
    let most_jobs = (cx.memory() / BUDGET_PER_JOB) as usize;
    let jobs_per_batch = (JOBS_PER_THREAD * cx.threads()).min(most_jobs).max(1);
    let mut jobs = parallel::blocks(rows, rows_per_job);
    while jobs.len() > 0 {
        let batch = jobs.by_ref().take(jobs_per_batch);
        let texts = parallel::map(cx, batch, |rows| Ok(text_of(rows, push_line)))?;
        if sender.send(texts).is_err() {
            // The writing has failed, and tells why.
            break;
        }
    }
    Ok(())
}

fn text_of(rows: std::ops::Range<usize>, push_line: PushLine<'_>) -> Vec<u8> {
    let mut text = Vec::new();
    for row in rows {
        push_line(row, &mut text);
        text.push(b'\n');
    }
    text
}
