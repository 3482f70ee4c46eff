//! Everything that is printed, and the context that the options describe.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use sch_base::invalid_parameter;
use sch_base::resources::budget::holding;
use sch_core::{Context, Error, ErrorKind, Result};
use sch_io::PendingFile;
use sch_pipeline::default_memory;
use serde::Serialize;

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
        let memory = options.memory.or_else(default_memory).unwrap_or(cx.memory());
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

    /// Checks, before any long work, that the outputs can be written, and replace no input and not
    /// each other. From here on, an interrupt removes what is half written.
    pub fn probe<'a>(
        &self,
        outputs: &[Option<&Path>],
        inputs: impl IntoIterator<Item = &'a str>,
    ) -> Result<()> {
        let mut taken: Vec<PathBuf> =
            inputs.into_iter().filter_map(|name| Path::new(name).canonicalize().ok()).collect();
        // Without the handler an interrupt still ends the process, and never harms an earlier file.
        let _ = ctrlc::set_handler(|| PendingFile::abandon_all_and_exit(130));
        for path in outputs.iter().flatten() {
            if identity(path).is_some_and(|own| taken.contains(&own)) {
                return Err(invalid_parameter!(
                    "{} is also an input or another output; choose another name",
                    path.display()
                ));
            }
            taken.extend(identity(path));
            PendingFile::probe(path)?;
        }
        Ok(())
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

/// The one name of a file, even of one that does not exist yet.
fn identity(path: &Path) -> Option<PathBuf> {
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    path.canonicalize().ok().or_else(|| Some(folder.canonicalize().ok()?.join(path.file_name()?)))
}
