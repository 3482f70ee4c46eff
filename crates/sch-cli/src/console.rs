//! Everything that is printed, and the context that the options describe.

use std::cell::RefCell;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;

use sch_base::notice::{Level, Notice};
use sch_base::resources::budget::holding;
use sch_base::suggestions::Spelling;
use sch_base::{Context, Error, ErrorKind, Result};
use sch_io::write::PendingFile;
use sch_pipeline::dataset::Dataset;
use sch_pipeline::input::{Reading, load, load_two};
use sch_pipeline::machine::default_memory;
use serde::Serialize;

use crate::options::{Common, Input};
use crate::progress::Bar;
use crate::report::Report;
use crate::wording;

/// The program and its allocator take a tenth of the memory budget, up to this many bytes.
const MOST_OVERHEAD: f64 = 32e6;
/// The characters after which an error or a notice is cut, as it may quote a file.
const LONGEST_MESSAGE: usize = 2000;

pub struct Console {
    options: Common,
    cx: Context,
    bar: Option<Bar>,
    told: RefCell<Vec<Notice>>,
}

impl Console {
    pub fn new(options: &Common) -> Self {
        let cx = Context::new().with_threads(options.threads.unwrap_or(0));
        let memory = options.memory.or_else(default_memory).unwrap_or(cx.memory());
        let work = options.work.unwrap_or(cx.work());
        let overhead = (memory as f64 / 10.0).min(MOST_OVERHEAD) / size_of::<f64>() as f64;
        let mut cx = holding(&cx.with_memory(memory).with_work(work), overhead);
        let bar = (!options.quiet && io::stderr().is_terminal()).then(Bar::start);
        if let Some(bar) = &bar {
            cx = cx.with_progress(bar.callback());
        }
        Self { options: options.clone(), cx, bar, told: RefCell::default() }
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

    /// Reads an input. Doubts about it are told at once, before any long work.
    pub fn load(&self, input: &str, reading: &Reading) -> Result<Dataset> {
        load(input, reading, &self.cx).inspect(|dataset| self.tell(&dataset.description.notices))
    }

    /// Reads an input and perhaps a second one, whose objects are of the same kind. If those `are_new`, they
    /// may lack the labels and the metadata.
    pub fn load_pair(
        &self,
        first: &str,
        second: Option<&str>,
        are_new: bool,
        reading: &Reading,
    ) -> Result<(Dataset, Option<Dataset>)> {
        let Some(second) = second else { return Ok((self.load(first, reading)?, None)) };
        let (first, second) = load_two(first, second, are_new, reading, &self.cx)?;
        self.tell(&first.description.notices);
        self.tell(&second.description.notices);
        Ok((first, Some(second)))
    }

    /// Reads the input, and any reference set that it is compared with. Returns the reference set first, which is the
    /// input itself if there is no other. `against_also` has the further views of the reference set.
    pub fn load_against(
        &self,
        input: &Input,
        against: Option<&str>,
        against_also: &[String],
        are_new: bool,
        mut reading: Reading,
    ) -> Result<(Dataset, Option<Dataset>)> {
        let Some(against) = against else { return Ok((self.load(&input.file, &reading)?, None)) };
        input.require_views("--against-also", against_also)?;
        for (also, file) in reading.also.iter_mut().zip(against_also) {
            reading.also_of_second.push(std::mem::replace(&mut also.file, file.clone()));
        }
        self.load_pair(against, Some(&input.file), are_new, &reading)
    }

    /// The same for the second input of `relate`, whose settings have flags of their own.
    pub fn load_other(&self, input: &str, reading: &Reading) -> Result<Dataset> {
        let reworded =
            |error: Error| Error::new(error.kind(), error.worded(&wording::spell_for_other));
        let dataset = load(input, reading, &self.cx).map_err(reworded)?;
        self.tell_in(&dataset.description.notices, &wording::spell_for_other);
        Ok(dataset)
    }

    /// Prints the notices that have not been printed yet.
    pub fn tell(&self, notices: &[Notice]) {
        self.tell_in(notices, &wording::spell);
    }

    fn tell_in(&self, notices: &[Notice], spelling: Spelling<'_>) {
        for notice in notices {
            let is_silenced = self.options.quiet && notice.level != Level::Warning;
            if is_silenced || self.told.borrow().contains(notice) {
                continue;
            }
            let kind = if notice.level == Level::Note { "note" } else { "warning" };
            self.print_to_stderr(kind, &notice.worded(spelling));
            self.told.borrow_mut().push(notice.clone());
        }
    }

    fn clear_bar(&self) {
        if let Some(bar) = &self.bar {
            bar.clear();
        }
    }

    pub fn error(&self, error: &Error) {
        self.print_to_stderr("error", &wording::of_error(error));
    }

    fn print_to_stderr(&self, kind: &str, message: &str) {
        self.clear_bar();
        // With standard error gone there is nobody left to tell.
        let _ = writeln!(io::stderr(), "{kind}: {}", wording::printable(message, LONGEST_MESSAGE));
    }

    /// Prints the summary as JSON, or else the report, and only then puts the files in place.
    pub fn finish(
        &self,
        summary: &impl Serialize,
        mut report: Report,
        files: Vec<(&Path, PendingFile)>,
    ) -> Result<()> {
        if self.options.json {
            self.print(|out| {
                serde_json::to_writer(&mut *out, summary)?;
                writeln!(out)
            })?;
        } else if !self.options.quiet {
            let names: Vec<String> =
                files.iter().map(|(path, _)| path.display().to_string()).collect();
            if !names.is_empty() {
                report.paragraph(&format!("Wrote {}", names.join(" and ")));
            }
            self.print(|out| write!(out, "{report}"))?;
        }
        PendingFile::commit_all(files.into_iter().map(|(_, file)| file).collect())
    }

    /// Writes to standard output. A reader that has left, such as `head`, is no error.
    pub fn print(&self, contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        self.clear_bar();
        let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
        match contents(&mut out).and_then(|()| out.flush()) {
            Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
                Err(Error::new(ErrorKind::Io, format!("cannot write to standard output: {cause}")))
            }
            _ => Ok(()),
        }
    }
}
