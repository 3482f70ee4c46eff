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

use clap::{CommandFactory, Parser, Subcommand};
use sch_base::simd::Isa;
use sch_core::{ErrorKind, Result};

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

#[derive(Subcommand)]
enum Command {
    /// Map the objects by weighted multidimensional scaling (principal coordinates), db-RDA or NMDS
    Mds(Box<commands::mds::Arguments>),
    /// Tell whether the distances are Euclidean and a metric, why not, and how to repair them
    Check(commands::check::Arguments),
    /// Compute the matrix of distances or kernel values
    Matrix(commands::matrix::Arguments),
    /// Learn the objects' groups, tune by leave-one-out, and report the accuracy
    Classify(commands::classify::Arguments),
    /// Learn to predict a number, tune by leave-one-out, and report the error
    Regress(commands::regress::Arguments),
    /// Find clusters by k-means, medoids, barycentres or a tree
    Cluster(commands::cluster::Arguments),
    /// Find each object's nearest neighbours, without holding the matrix
    Nearest(commands::nearest::Arguments),
    /// Find the stretches of long recordings that match a pattern (subsequence DTW)
    Search(commands::search::Arguments),
    /// Show how two objects map onto each other: the best alignment, or the expected one
    Mapping(commands::mapping::Arguments),
    /// Find the object at the centre of each group: a mean, an average series or histogram, or a medoid
    #[command(alias = "barycenter")]
    Barycentre(commands::barycentre::Arguments),
    /// Test whether groups differ in place (PERMANOVA) and in spread, or which terms of a design matter
    Permanova(commands::permanova::Arguments),
    /// Test whether the distances of two inputs go together (Mantel, RV)
    Relate(commands::relate::Arguments),
    /// Apply a saved map, classifier, regression or clustering to new objects
    Predict(commands::predict::Arguments),
    /// Describe a transformation: its values, its geometry and its measure g
    Transform(commands::transform::Arguments),
    /// List the measures and their parameters
    Measures,
    /// Print an example file, or list the examples
    Example(commands::example::Arguments),
    /// Print the script that completes sch's options in a shell
    Completions(commands::completions::Arguments),
}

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
    match command {
        Command::Mds(arguments) => commands::mds::run(&arguments, console),
        Command::Check(arguments) => commands::check::run(&arguments, console),
        Command::Matrix(arguments) => commands::matrix::run(&arguments, console),
        Command::Classify(arguments) => commands::classify::run(&arguments, console),
        Command::Regress(arguments) => commands::regress::run(&arguments, console),
        Command::Cluster(arguments) => commands::cluster::run(&arguments, console),
        Command::Nearest(arguments) => commands::nearest::run(&arguments, console),
        Command::Search(arguments) => commands::search::run(&arguments, console),
        Command::Mapping(arguments) => commands::mapping::run(&arguments, console),
        Command::Barycentre(arguments) => commands::barycentre::run(&arguments, console),
        Command::Permanova(arguments) => commands::permanova::run(&arguments, console),
        Command::Relate(arguments) => commands::relate::run(&arguments, console),
        Command::Predict(arguments) => commands::predict::run(&arguments, console),
        Command::Transform(arguments) => commands::transform::run(&arguments, console),
        Command::Completions(arguments) => {
            commands::completions::run(&arguments, Cli::command(), console)
        }
        Command::Measures => commands::measures::run(console),
        Command::Example(arguments) => commands::example::run(&arguments, console),
    }
}
