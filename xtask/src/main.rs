//! Maintenance commands: `cargo xtask regenerate [--check]` and `cargo xtask compare`.

mod api;
mod compare;
mod golden;
mod manual;
mod snapshots;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Parser;

use crate::golden::Golden;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Rewrite the snapshots, the output and figures in the docs, and the API listing
    Regenerate {
        /// Write nothing, and fail if anything is out of date
        #[arg(long)]
        check: bool,
    },
    /// Time the release binary beside its Python peers, which are installed under target/
    Compare {
        /// Timed runs of each side, after one to warm up
        #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
        repeats: u32,
        /// Time it beside the schoenberg Python package, in place of the peers
        #[arg(long)]
        python: bool,
        /// The workloads to run [default: all]
        names: Vec<String>,
    },
}

fn main() -> Result<()> {
    std::env::set_current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."))?;
    match Task::parse() {
        Task::Regenerate { check } => {
            let mut golden = Golden::new(check);
            snapshots::regenerate(&mut golden)?;
            manual::regenerate(&mut golden)?;
            golden.file(Path::new("docs/api.txt"), &api::listing()?)?;
            golden.finish()
        }
        Task::Compare { repeats, python, names } => compare::run(repeats, python, &names),
    }
}

fn cargo(arguments: &[&str]) -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    command.args(arguments);
    command
}

fn succeed(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(status.success(), "{command:?} failed");
    Ok(())
}

fn target_folder() -> Result<PathBuf> {
    Ok(std::path::absolute(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))?)
}

/// The path of the `sch` binary in the folder of a profile.
fn sch(profile_folder: &str) -> Result<PathBuf> {
    Ok(target_folder()?.join(profile_folder).join(format!("sch{}", std::env::consts::EXE_SUFFIX)))
}

/// The files with this extension in a folder and below it, in order.
fn files(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in folder.read_dir().into_iter().flatten() {
        let path = entry?.path();
        if path.is_dir() {
            found.extend(files(&path, extension)?);
        } else if path.extension().is_some_and(|own| own == extension) {
            found.push(path);
        }
    }
    found.sort();
    Ok(found)
}
