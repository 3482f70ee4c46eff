//! Guarding the output files: they replace no input, and a signal leaves nothing half written.

use std::path::{Path, PathBuf};

use sch_base::{Result, invalid_parameter};
use sch_io::write::PendingFile;

/// Checks, before any long work, that the outputs can be written, and replace no input and not each
/// other. From here on, a signal to stop removes what is not yet in place.
pub fn probe<'a>(
    outputs: &[Option<&Path>],
    inputs: impl IntoIterator<Item = &'a str>,
) -> Result<()> {
    let inputs =
        inputs.into_iter().map(|name| Path::new(if name == "-" { "/dev/stdin" } else { name }));
    let mut taken: Vec<Identity> =
        inputs.filter(|path| path.exists()).filter_map(identity).collect();
    if outputs.iter().any(Option::is_some) {
        clean_up_on_signals();
    }
    for path in outputs.iter().flatten() {
        if identity(path).is_some_and(|file| taken.contains(&file)) {
            let error = invalid_parameter!("{} is also an input or another output", path.display());
            return Err(error.or("choose another name"));
        }
        taken.extend(identity(path));
        PendingFile::probe(path)?;
    }
    Ok(())
}

/// What tells a file from all others, whatever name it goes by.
#[derive(PartialEq)]
enum Identity {
    #[cfg(unix)]
    Node(u64, u64),
    Path(PathBuf),
}

fn identity(path: &Path) -> Option<Identity> {
    #[cfg(unix)]
    if let Ok(file) = path.metadata() {
        use std::os::unix::fs::MetadataExt;
        return Some(Identity::Node(file.dev(), file.ino()));
    }
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    path.canonicalize()
        .ok()
        .or_else(|| Some(folder.canonicalize().ok()?.join(path.file_name()?)))
        .map(Identity::Path)
}

/// If this fails, a signal still ends the process, and never harms an earlier file.
#[cfg(unix)]
fn clean_up_on_signals() {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

    // Under nohup a hang-up is ignored, and must stay so. Only Linux tells, so elsewhere it is left alone.
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status
        .lines()
        .find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    let hang_up = mask.is_some_and(|ignored| ignored & (1 << (SIGHUP - 1)) == 0).then_some(SIGHUP);
    if let Ok(mut signals) =
        signal_hook::iterator::Signals::new([SIGINT, SIGTERM].into_iter().chain(hang_up))
    {
        _ = std::thread::Builder::new().stack_size(1 << 16).spawn(move || {
            if let Some(signal) = signals.forever().next() {
                // This is the status that a shell gives a process that the signal has killed.
                PendingFile::abandon_all_and_exit(128 + signal);
            }
        });
    }
}

#[cfg(not(unix))]
fn clean_up_on_signals() {
    _ = ctrlc::set_handler(|| PendingFile::abandon_all_and_exit(130));
}
