//! Everything that is printed, and the context that the options describe.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;

use sch_core::internal::budget::holding;
use sch_core::{Context, Error, ErrorKind, Result};
use sch_io::PendingFile;
use serde::Serialize;
use sysinfo::{MemoryRefreshKind, System};

use crate::options::Common;
use crate::progress::Bar;
use crate::report::Report;

pub struct Console {
    options: Common,
    cx: Context,
    bar: Option<Bar>,
}

impl Console {
    pub fn new(options: &Common) -> Self {
        let cx = Context::new().with_threads(options.threads.unwrap_or(0));
        let memory = options.memory.or_else(half_of_the_machine).unwrap_or(cx.memory());
        let work = options.work.unwrap_or(cx.work());
        // The program and its allocator take some of the budget too.
        let overhead = (memory as f64 / 10.0).min(32e6);
        let mut cx = holding(&cx.with_memory(memory).with_work(work), overhead / 8.0);
        let bar = (!options.quiet && io::stderr().is_terminal()).then(Bar::start);
        if let Some(bar) = &bar {
            cx = cx.with_progress(bar.callback());
        }
        Self { options: options.clone(), cx, bar }
    }

    pub fn context(&self) -> &Context {
        &self.cx
    }

    pub fn seed(&self) -> u64 {
        self.options.seed
    }

    pub fn wants_json(&self) -> bool {
        self.options.json
    }

    pub fn note(&self, message: &str) {
        if !self.options.quiet {
            self.aside("note", message);
        }
    }

    pub fn warn(&self, message: &str) {
        self.aside("warning", message);
    }

    pub fn error(&self, error: &Error) {
        let flag = match error.to_string() {
            message if message.contains("memory budget is") => " (the budget is set by --memory)",
            message if message.contains("work budget is") => " (the budget is set by --work)",
            _ => "",
        };
        self.aside("error", &format!("{error}{flag}"));
    }

    fn aside(&self, kind: &str, message: &str) {
        self.bar.iter().for_each(Bar::clear);
        // With standard error gone there is nobody left to tell.
        let _ = writeln!(io::stderr(), "{kind}: {message}");
    }

    /// Checks, before any long work, that the outputs can be written.
    pub fn probe(&self, outputs: &[Option<&Path>]) -> Result<()> {
        outputs.iter().flatten().try_for_each(|path| PendingFile::probe(path))
    }

    /// Prints the JSON or the report, and only then puts the files in place.
    pub fn finish(
        &self,
        json: &impl Serialize,
        mut report: Report,
        files: Vec<(&Path, PendingFile)>,
    ) -> Result<()> {
        if self.options.json {
            self.print(|out| {
                serde_json::to_writer(&mut *out, json)
                    .map_err(io::Error::from)
                    .and_then(|()| writeln!(out))
            })?;
        } else if !self.options.quiet {
            let names: Vec<String> =
                files.iter().map(|(path, _)| path.display().to_string()).collect();
            if !names.is_empty() {
                report.paragraph(&format!("Wrote {}", names.join(" and ")));
            }
            self.print(|out| write!(out, "{report}"))?;
        }
        files.into_iter().try_for_each(|(_, file)| file.commit())
    }

    /// Writes to standard output. A reader that has left, such as `head`, is no error.
    pub fn print(&self, contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        self.bar.iter().for_each(Bar::clear);
        let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
        match contents(&mut out).and_then(|()| out.flush()) {
            Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
                Err(Error::new(ErrorKind::Io, format!("cannot write to standard output: {cause}")))
            }
            _ => Ok(()),
        }
    }
}

fn half_of_the_machine() -> Option<u64> {
    let mut system = System::new();
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let total = Some(system.total_memory()).filter(|bytes| *bytes > 0)?;
    Some(system.cgroup_limits().map_or(total, |limits| limits.total_memory.min(total)) / 2)
}
