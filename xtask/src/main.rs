//! Maintenance commands: `cargo xtask regenerate [--check]`, `imports`, `dist`, `compare` and `neon`.

mod api;
mod compare;
mod dist;
mod golden;
mod imports;
mod manual;
mod measures;
mod neon;
mod snapshots;
mod workspace;

use std::path::Path;

use anyhow::Result;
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
    /// Check that no modules of a crate import each other
    Imports,
    /// Build the command, a wheel and an sdist for this machine, in target/dist
    Dist,
    /// Time the release binary beside its Python peers, which are installed under target/
    Compare {
        /// The most timed runs of each side, after one to warm up; slow ones get fewer
        #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
        repeats: u32,
        /// Time it beside the schoenberg Python package, in place of the peers
        #[arg(long)]
        python: bool,
        /// Time ordinary calls of the package and the command, on shapes drawn from a seed. Their
        /// options follow `--`, as in `--calls -- --report gain 'cluster-*'`
        #[arg(long, conflicts_with = "python")]
        calls: bool,
        /// The workloads to run [default: all], `tables` to predict from real tables beside scikit-learn's
        /// forests, or `accuracy FOLDER` to classify the time series
        /// there, NAME_TRAIN.ts and NAME_TEST.ts, beside MiniRocket
        names: Vec<String>,
    },
    /// Build the library tests of the crates with vector routines for Arm, and run them under QEMU
    Neon {
        /// Arguments for `cargo test`; with --package, only the crates named are tested
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
}

fn main() -> Result<()> {
    let start = std::env::current_dir()?;
    std::env::set_current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."))?;
    match Task::parse() {
        Task::Regenerate { check } => {
            let mut golden = Golden::new(check);
            snapshots::regenerate(&mut golden)?;
            manual::regenerate(&mut golden)?;
            golden.file(Path::new("docs/api.txt"), &api::listing()?)?;
            golden.finish()
        }
        Task::Imports => imports::check(),
        Task::Dist => dist::run(),
        Task::Compare { calls: true, names, .. } => compare::run_calls(&names),
        Task::Compare { repeats, python, names, .. } => {
            compare::run(repeats, python, &names, &start)
        }
        // The arguments as typed: clap drops a leading `--`, which cargo needs.
        Task::Neon { .. } => neon::run(&std::env::args().skip(2).collect::<Vec<_>>()),
    }
}
