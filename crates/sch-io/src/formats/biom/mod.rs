//! The Biological Observation Matrix (McDonald and others 2012): version 1 is JSON, and 2 is HDF5.

mod datasets;
pub(super) mod hdf5;
pub(super) mod json;
mod layouts;

use std::fmt::Display;

use sch_base::text::{Exact, composed};
use sch_base::{Error, Result, SparseMatrix, invalid_data};

use crate::table::first_repeat;

/// R stores a missing integer as the least one of its type, and writes it to HDF5 as it is.
const MISSING_INTEGERS: [i64; 2] = [i32::MIN as i64, i64::MIN];

/// A table of counts, with a row for each sample.
#[derive(Debug)]
pub struct Counts {
    /// Whether it was written as JSON, and not as HDF5.
    pub is_text: bool,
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

/// The ids of a table, which are distinct, and are spelt as the cells of any other table are.
struct Ids {
    samples: Vec<String>,
    features: Vec<String>,
}

impl Ids {
    fn new(samples: Vec<String>, features: Vec<String>) -> Result<Self> {
        Ok(Self {
            samples: checked_ids(samples, "sample")?,
            features: checked_ids(features, "feature")?,
        })
    }

    /// The table with these samples, features and counts.
    fn table(
        &self,
        entries: impl Iterator<Item = (usize, usize, f64)> + Clone,
    ) -> Result<SparseMatrix> {
        let table =
            SparseMatrix::gathered(self.samples.len(), self.features.len(), entries.clone());
        table.map_err(|error| {
            let error = missing_count(entries).unwrap_or(error);
            error.with_ids(&self.samples).with_feature_names(&self.features)
        })
    }
}

/// The ids of the samples or the features, trimmed and composed, if there are any and they are distinct.
fn checked_ids(written: Vec<String>, what: &str) -> Result<Vec<String>> {
    let ids = Vec::from_iter(written.iter().map(|id| composed(id.trim()).into_owned()));
    if ids.is_empty() {
        return Err(invalid_data!("the BIOM table has no {what}s").or("filter it less"));
    }
    if let Some((_, again)) = first_repeat(&ids) {
        return Err(
            invalid_data!("two {what}s have the id {:?}", ids[again]).or("rename or remove one")
        );
    }
    Ok(ids)
}

/// The error for the first count that is missing, if one is.
fn missing_count(mut entries: impl Iterator<Item = (usize, usize, f64)>) -> Option<Error> {
    let (sample, feature, _) = entries.find(|(_, _, count)| count.is_nan())?;
    let error = invalid_data!("the count is missing (NaN, null, or R's NA as -2147483648)");
    Some(error.or("fill it in").at_object(sample).at_feature(feature))
}

/// A position in a table, which both versions may store as any type of number. Any other number gives a
/// position beyond every table.
fn position(number: f64) -> usize {
    let is_position = number >= 0.0 && number as usize as f64 == number;
    if is_position { number as usize } else { usize::MAX }
}

fn nan_if_missing(integer: f64) -> f64 {
    if MISSING_INTEGERS.iter().any(|missing| *missing as f64 == integer) {
        f64::NAN
    } else {
        integer
    }
}

/// Above 2⁵³, counts that differ could be rounded to one number.
fn count_of_integer(integer: i128) -> Result<f64, String> {
    const MOST_EXACT: u128 = 1 << f64::MANTISSA_DIGITS;
    if integer.unsigned_abs() <= MOST_EXACT {
        return Ok(nan_if_missing(integer as i64 as f64));
    }
    match integer as f64 {
        count if count as i128 == integer => Ok(nan_if_missing(count)),
        _ => Err(format!("the count {integer} is above 2^53, and cannot be held exactly")),
    }
}

/// A value of the metadata, which is empty if it is missing.
fn text_of_integer(integer: i64) -> String {
    if MISSING_INTEGERS.contains(&integer) { String::new() } else { integer.to_string() }
}

fn text_of_real(number: f64) -> String {
    if nan_if_missing(number).is_nan() { String::new() } else { Exact(number).to_string() }
}

/// A list, such as the ranks of a lineage, without the empty entries that pad its end.
fn joined(list: &[String]) -> String {
    let length = list.iter().rposition(|entry| !entry.is_empty()).map_or(0, |last| last + 1);
    composed(&list[..length].join("; ")).into_owned()
}

fn damaged(cause: impl Display) -> Error {
    invalid_data!("this is a damaged BIOM table ({:.200})", cause.to_string())
        .or("copy or export it again")
}
