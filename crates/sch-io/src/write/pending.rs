//! Output that appears whole or not at all.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::sleep;
use std::time::Duration;

use sch_base::{Error, ErrorKind, Result};
use tempfile::{Builder, NamedTempFile, TempPath};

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
        // Files that are being placed get a second to finish. The wait is bounded because the caller
        // may itself hold the lock, if memory ran out in there.
        let wait = |_| TEMPORARIES.try_lock().map_err(|_| sleep(Duration::from_millis(10))).ok();
        let known = (0..100).find_map(wait);
        known.iter().flat_map(|paths| paths.iter()).for_each(|path| _ = fs::remove_file(path));
        std::process::exit(status)
    }

    /// Gives each file its name, replacing any earlier one. If one fails, the others are undone.
    ///
    /// # Errors
    /// If one cannot be renamed.
    pub fn commit_all(files: Vec<Self>) -> Result<()> {
        let (_uninterrupted, count) = (temporaries(), files.len());
        let mut placed: Vec<(PathBuf, Option<TempPath>)> = Vec::new();
        for Self { temporary, target } in files {
            let is_last = placed.len() + 1 == count;
            let earlier = (target.exists() && !is_last).then(|| backup_of(&target)).transpose();
            match earlier.and_then(|earlier| Ok(temporary.persist(&target).map(|_| earlier)?)) {
                Ok(earlier) => placed.push((target, earlier)),
                Err(cause) => {
                    for (path, earlier) in placed {
                        // Nothing more can be done if the undoing fails too.
                        _ = earlier
                            .map_or_else(|| fs::remove_file(&path), |own| Ok(own.persist(&path)?));
                    }
                    return Err(unwritable(&target, &cause));
                }
            }
        }
        Ok(())
    }
}

/// A second name for a file or, where the file system has no links, a copy.
fn backup_of(target: &Path) -> io::Result<TempPath> {
    let link =
        |path: &Path| fs::hard_link(target, path).or_else(|_| fs::copy(target, path).map(drop));
    Ok(Builder::new().prefix(".sch-").make_in(folder_of(target), link)?.into_temp_path())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn temporary_beside(target: &Path) -> io::Result<NamedTempFile> {
    let mut builder = Builder::new();
    builder.prefix(".sch-");
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let earlier = fs::metadata(target).ok();
    let names_folder = !target.file_name().is_some_and(|name| {
        target.as_os_str().as_encoded_bytes().ends_with(name.as_encoded_bytes())
    });
    let fault = match &earlier {
        _ if names_folder => "it names a folder",
        Some(earlier) if !earlier.is_file() => "it is not a regular file",
        Some(earlier) if earlier.permissions().readonly() => "it is read-only",
        _ if !folder_of(target).is_dir() => "its folder does not exist",
        _ => {
            let temporary = builder.tempfile_in(folder_of(target))?;
            // Set afterwards, the mode is not narrowed by the umask.
            earlier
                .map(|own| temporary.as_file().set_permissions(own.permissions()))
                .transpose()?;
            return Ok(temporary);
        }
    };
    Err(io::Error::other(fault))
}

fn unwritable(path: &Path, cause: &io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot write {}: {cause}", path.display()))
}
