//! The Biological Observation Matrix (McDonald and others 2012): version 1 is JSON, and 2 is HDF5.

pub(super) mod hdf5;
pub(super) mod json;

use std::fmt::Display;

use sch_base::{Error, Result, SparseMatrix, invalid_data};

use crate::table::first_repeat;

/// A table of counts, with a row for each sample.
#[derive(Debug)]
pub struct Counts {
    /// How it was written, for the report.
    pub notation: &'static str,
    /// The samples' ids.
    pub samples: Vec<String>,
    /// The features' ids.
    pub features: Vec<String>,
    /// The counts.
    pub table: SparseMatrix,
    /// Each feature's lineage, with semicolons between its ranks, if the file has them.
    pub taxonomy: Option<Vec<String>>,
    /// The file's own metadata: each column's name, and its text for each sample.
    pub columns: Vec<(String, Vec<String>)>,
}

/// Checks the ids, and names the samples and features in any error about the table.
fn checked(
    samples: &[String],
    features: &[String],
    table: Result<SparseMatrix>,
) -> Result<SparseMatrix> {
    for (ids, what) in [(samples, "sample"), (features, "feature")] {
        if ids.is_empty() {
            return Err(invalid_data!("the BIOM table has no {what}s").or("filter it less"));
        }
        if let Some((_, again)) = first_repeat(ids) {
            return Err(invalid_data!("two {what}s have the id {:?}", ids[again])
                .or("rename or remove one"));
        }
    }
    table.map_err(|error| error.with_ids(samples).with_feature_names(features))
}

/// A position in a table, which both versions may store as any type of number.
fn position(number: f64) -> usize {
    if number >= 0.0 && number as usize as f64 == number { number as usize } else { usize::MAX }
}

fn damaged(cause: impl Display) -> Error {
    invalid_data!("this is a damaged BIOM table ({:.200})", cause.to_string())
        .or("copy or export it again")
}
