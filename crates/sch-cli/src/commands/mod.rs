//! One module for each command. A command translates its flags into a request, and the outcome into a
//! report and files. Its JSON is the outcome's summary.

mod barycentre;
mod centres;
mod check;
mod classify;
mod cluster;
mod completions;
mod diversity;
mod drivers;
mod example;
mod mapping;
mod matrix;
mod mds;
mod measures;
mod nearest;
mod permanova;
mod predict;
mod regress;
mod relate;
mod sampling;
mod search;
mod supervised;
mod tables;
mod transform;

use clap::Subcommand;
use sch_base::Result;

use crate::console::Console;

#[derive(Subcommand)]
pub enum Command {
    /// Map the objects by weighted multidimensional scaling (principal coordinates), db-RDA or NMDS
    Mds(Box<mds::Arguments>),
    /// Tell whether the distances are Euclidean and a metric, why not, and how to repair them
    Check(check::Arguments),
    /// Compute the matrix of distances or kernel values
    Matrix(matrix::Arguments),
    /// Learn the objects' groups, tune by leave-one-out, and report the accuracy
    Classify(classify::Arguments),
    /// Learn to predict a number, tune by leave-one-out, and report the error
    Regress(regress::Arguments),
    /// Find clusters by k-means, medoids, barycentres or a tree
    Cluster(cluster::Arguments),
    /// Find each object's nearest neighbours, without holding the matrix
    Nearest(nearest::Arguments),
    /// Find the stretches of long recordings that match a pattern (subsequence DTW)
    Search(search::Arguments),
    /// Show how two objects map onto each other: the best alignment, or the expected one
    Mapping(mapping::Arguments),
    /// Find the object at the centre of each group: a mean, an average series or histogram, or a medoid
    #[command(alias = "barycenter")]
    Barycentre(barycentre::Arguments),
    /// Test whether groups differ in place (PERMANOVA) and in spread, or which terms of a design matter
    Permanova(permanova::Arguments),
    /// Find the features, or the times of series, that differ between groups or go with the terms of a design
    Drivers(drivers::Arguments),
    /// Measure the diversity within each sample, and test it
    Diversity(diversity::Arguments),
    /// Test whether the distances of two inputs go together (Mantel, RV)
    Relate(relate::Arguments),
    /// Apply a saved map, classifier, regression or clustering to new objects
    Predict(predict::Arguments),
    /// Describe a transformation: its values, its geometry and its measure g
    Transform(transform::Arguments),
    /// List the measures and their parameters
    Measures,
    /// Print an example file, or list the examples
    Example(example::Arguments),
    /// Print the script that completes sch's options in a shell
    Completions(completions::Arguments),
}

impl Command {
    /// `definition` gives the whole command line, from which completions are made.
    pub fn run(self, definition: fn() -> clap::Command, console: &Console) -> Result<()> {
        match self {
            Self::Mds(arguments) => mds::run(&arguments, console),
            Self::Check(arguments) => check::run(&arguments, console),
            Self::Matrix(arguments) => matrix::run(&arguments, console),
            Self::Classify(arguments) => classify::run(&arguments, console),
            Self::Regress(arguments) => regress::run(&arguments, console),
            Self::Cluster(arguments) => cluster::run(&arguments, console),
            Self::Nearest(arguments) => nearest::run(&arguments, console),
            Self::Search(arguments) => search::run(&arguments, console),
            Self::Mapping(arguments) => mapping::run(&arguments, console),
            Self::Barycentre(arguments) => barycentre::run(&arguments, console),
            Self::Permanova(arguments) => permanova::run(&arguments, console),
            Self::Drivers(arguments) => drivers::run(&arguments, console),
            Self::Diversity(arguments) => diversity::run(&arguments, console),
            Self::Relate(arguments) => relate::run(&arguments, console),
            Self::Predict(arguments) => predict::run(&arguments, console),
            Self::Transform(arguments) => transform::run(&arguments, console),
            Self::Measures => measures::run(console),
            Self::Example(arguments) => example::run(&arguments, console),
            Self::Completions(arguments) => completions::run(&arguments, definition(), console),
        }
    }
}
