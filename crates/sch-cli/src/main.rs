//! The `sch` command: arguments, reports and plots.

mod allocator;
mod commands;
mod console;
mod options;
mod outputs;
mod plot;
mod progress;
mod report;
mod wording;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use sch_base::simd::Isa;
use sch_core::{ErrorKind, Result};

use crate::commands::Command;
use crate::console::Console;

/// Learning from distances: turn objects into Euclidean distances, and map, cluster and classify them.
#[derive(Parser)]
#[command(name = "sch", version = version(), max_term_width = 100, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: options::Common,
}

const EXAMPLES: &str = "\
Examples:
  sch mds example:iris --transform power:0.5 --plot iris.svg
  sch check roads.csv
  sch classify example:series --measure gak:auto --method ridge --save shapes.sch
  sch matrix sites.csv --measure bray-curtis -o distances.csv";

/// The release, and the vector instructions in use.
fn version() -> &'static str {
    format!("{} ({})", env!("CARGO_PKG_VERSION"), Isa::detect().name()).leak()
}

fn main() -> ExitCode {
    let Cli { command, common } = Cli::parse();
    let console = Console::new(&common);
    match run(command, &console) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            console.error(&error);
            ExitCode::from(if error.kind() == ErrorKind::InvalidParameter { 2 } else { 1 })
        }
    }
}

fn run(command: Command, console: &Console) -> Result<()> {
    console.tell(Isa::check_request()?.as_slice());
    command.run(Cli::command, console)
}
