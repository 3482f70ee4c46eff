//! Output that appears whole or not at all.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use sch_base::{Error, ErrorKind, Result};
use tempfile::{Builder, NamedTempFile};

/// Every temporary file so far. Those that were dropped or committed no longer exist.
static TEMPORARIES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn temporaries() -> MutexGuard<'static, Vec<PathBuf>> {
    TEMPORARIES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A finished file under a temporary name. Dropping it leaves no trace.
#[derive(Debug)]
pub struct PendingFile {
    temporary: NamedTempFile,
    target: PathBuf,
}

impl PendingFile {
    /// Checks that the file could be written, so that long work is not lost to a mistyped path.
    ///
    /// # Errors
    /// As for [`PendingFile::write`].
    pub fn probe(path: &Path) -> Result<()> {
        Self::write(path, |_| Ok(())).map(drop)
    }

    /// Writes the contents beside `path`.
    ///
    /// # Errors
    /// If the folder is missing or not writable, the path is no regular file, or the disk is full.
    pub fn write(
        path: &Path,
        contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<Self> {
        // Writing through a link keeps the link.
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let attempt = || {
            let mut known = temporaries();
            let temporary = temporary_beside(&target)?;
            known.retain(|path| path.exists());
            known.push(temporary.path().to_owned());
            drop(known);
            let mut out = BufWriter::with_capacity(1 << 16, temporary.as_file());
            contents(&mut out)?;
            out.flush()?;
            drop(out);
            Ok(temporary)
        };
        Ok(Self { temporary: attempt().map_err(|cause| unwritable(path, &cause))?, target })
    }

    /// Removes every file that is not yet in place, and ends the process before another is begun.
    pub fn abandon_all_and_exit(status: i32) -> ! {
        let known = temporaries();
        known.iter().for_each(|path| _ = fs::remove_file(path));
        std::process::exit(status)
    }

    /// Gives the file its name, replacing any earlier one.
    ///
    /// # Errors
    /// If it cannot be renamed.
    pub fn commit(self) -> Result<()> {
        let (Self { temporary, target }, _not_being_abandoned) = (self, temporaries());
        temporary.persist(&target).map(drop).map_err(|fault| unwritable(&target, &fault.error))
    }
}

fn temporary_beside(target: &Path) -> io::Result<NamedTempFile> {
    let mut builder = Builder::new();
    builder.prefix(".sch-");
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    match fs::metadata(target) {
        Ok(earlier) if !earlier.is_file() => {
            return Err(io::Error::other("it is not a regular file"));
        }
        Ok(earlier) if earlier.permissions().readonly() => {
            return Err(io::Error::other("it is read-only"));
        }
        Ok(earlier) => drop(builder.permissions(earlier.permissions())),
        Err(_) => {}
    }
    match target.parent().filter(|folder| !folder.as_os_str().is_empty()) {
        Some(folder) if !folder.is_dir() => Err(io::Error::other("its folder does not exist")),
        folder => builder.tempfile_in(folder.unwrap_or(Path::new("."))),
    }
}

fn unwritable(path: &Path, cause: &io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot write {}: {cause}", path.display()))
}
