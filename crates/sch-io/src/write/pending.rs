//! Output that appears whole or not at all.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::sleep;
use std::time::Duration;

use sch_base::{Error, ErrorKind, Result};
use tempfile::{Builder, NamedTempFile, TempPath};

const BUFFER_BYTES: usize = 1 << 16;

/// Every temporary file so far. Those that were dropped or committed no longer exist.
static TEMPORARIES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn temporaries() -> MutexGuard<'static, Vec<PathBuf>> {
    TEMPORARIES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Gives files that are being placed time to finish. The wait is bounded because the caller may itself
/// hold the lock, if memory ran out in there.
fn temporaries_within_a_second() -> Option<MutexGuard<'static, Vec<PathBuf>>> {
    for _ in 0..100 {
        if let Ok(known) = TEMPORARIES.try_lock() {
            return Some(known);
        }
        sleep(Duration::from_millis(10));
    }
    None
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
        let temporary =
            write_beside(&target, contents).map_err(|cause| unwritable(path, &cause))?;
        Ok(Self { temporary, target })
    }

    /// Removes every file that is not yet in place, and ends the process before another is begun.
    pub fn abandon_all_and_exit(status: i32) -> ! {
        // The lock is held to the end, so that no further file is begun.
        let known = temporaries_within_a_second();
        for path in known.iter().flat_map(|paths| paths.iter()) {
            _ = fs::remove_file(path);
        }
        std::process::exit(status)
    }

    /// Gives each file its name, replacing any earlier one. If one fails, the others are undone.
    ///
    /// # Errors
    /// If one cannot be renamed.
    pub fn commit_all(files: Vec<Self>) -> Result<()> {
        // Holding the lock keeps an interrupt from ending the process halfway.
        let _lock = temporaries();
        let count = files.len();
        let mut placed = Vec::new();
        for Self { temporary, target } in files {
            // Nothing can fail after the last file, so that needs no backup.
            let needs_backup = placed.len() + 1 < count;
            match Placed::new(temporary, &target, needs_backup) {
                Ok(file) => placed.push(file),
                Err(cause) => {
                    for file in placed {
                        // Nothing more can be done if the undoing fails too.
                        _ = file.undo();
                    }
                    return Err(unwritable(&target, &cause));
                }
            }
        }
        Ok(())
    }
}

/// A file that has got its name, with the one that it replaced.
struct Placed {
    path: PathBuf,
    backup: Option<TempPath>,
}

impl Placed {
    fn new(temporary: NamedTempFile, target: &Path, needs_backup: bool) -> io::Result<Self> {
        let backup = if needs_backup && target.exists() { Some(backup_of(target)?) } else { None };
        temporary.persist(target)?;
        Ok(Self { path: target.to_owned(), backup })
    }

    fn undo(self) -> io::Result<()> {
        match self.backup {
            Some(backup) => Ok(backup.persist(&self.path)?),
            None => fs::remove_file(&self.path),
        }
    }
}

fn write_beside(
    target: &Path,
    contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<NamedTempFile> {
    let mut known = temporaries();
    let temporary = temporary_beside(target)?;
    known.retain(|path| path.exists());
    known.push(temporary.path().to_owned());
    drop(known);
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, temporary.as_file());
    contents(&mut out)?;
    out.flush()?;
    drop(out);
    Ok(temporary)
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

/// A new file in the folder of `target`, with the permissions of any file that it will replace.
fn temporary_beside(target: &Path) -> io::Result<NamedTempFile> {
    let earlier = fs::metadata(target).ok();
    if let Some(obstacle) = obstacle_to_writing(target, earlier.as_ref()) {
        return Err(io::Error::other(obstacle));
    }
    let mut builder = Builder::new();
    builder.prefix(".sch-");
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let temporary = builder.tempfile_in(folder_of(target))?;
    if let Some(earlier) = earlier {
        // Set afterwards, the mode is not narrowed by the umask.
        temporary.as_file().set_permissions(earlier.permissions())?;
    }
    Ok(temporary)
}

fn obstacle_to_writing(target: &Path, earlier: Option<&fs::Metadata>) -> Option<&'static str> {
    let ends_in_file_name = target.file_name().is_some_and(|name| {
        target.as_os_str().as_encoded_bytes().ends_with(name.as_encoded_bytes())
    });
    if !ends_in_file_name {
        Some("it names a folder")
    } else if earlier.is_some_and(|file| !file.is_file()) {
        Some("it is not a regular file")
    } else if earlier.is_some_and(|file| file.permissions().readonly()) {
        Some("it is read-only")
    } else if !folder_of(target).is_dir() {
        Some("its folder does not exist")
    } else {
        None
    }
}

fn unwritable(path: &Path, cause: &io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot write {}: {cause}", path.display()))
}
