//! How a file was read, as far as that holds for other files from the same source.

use sch_io::table::Decimal;
use serde::{Deserialize, Serialize};

/// What is done about a missing value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Missing {
    /// It is 0, as a blank cell for an absent species is.
    Zero,
    /// Its object is left out.
    Drop,
    /// In a series, it lies on the straight line between the values around it.
    Interpolate,
}

impl Missing {
    /// Each choice, under the name by which a user gives it.
    pub const NAMED: &'static [(&'static str, Self)] =
        &[("zero", Self::Zero), ("drop", Self::Drop), ("interpolate", Self::Interpolate)];
}

/// How the values of a pair that a long table lists several times are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Repeats {
    /// They are added up, as records of counts are.
    Sum,
    /// They are averaged, as repeated measurements are.
    Mean,
}

impl Repeats {
    /// Each choice, under the name by which a user gives it.
    pub const NAMED: &'static [(&'static str, Self)] = &[("sum", Self::Sum), ("mean", Self::Mean)];
}

/// The options for reading that a model keeps, and applies to the files of new objects.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Conventions {
    pub(crate) encoding: Option<String>,
    pub(crate) sheet: Option<String>,
    pub(crate) header: Option<bool>,
    pub(crate) decimal: Option<Decimal>,
    pub(crate) ids: Option<String>,
    pub(crate) long: Vec<String>,
    pub(crate) repeats: Option<Repeats>,
    pub(crate) missing: Option<Missing>,
    /// Whether the objects of a table are its columns.
    pub(crate) transposes_tables: bool,
    /// The same for an array with two axes.
    pub(crate) transposes_arrays: bool,
    /// Whether the channels of an array of series come before its times. A model keeps this as its layout.
    #[serde(skip)]
    pub has_channels_first: bool,
    /// Whether a table without a header has the classes in its first column.
    pub(crate) is_ucr: bool,
    /// Whether the numbers are percentages of identity.
    pub(crate) holds_identities: bool,
}

impl Conventions {
    /// Whether there is nothing to store.
    pub fn are_default(&self) -> bool {
        *self == Self { has_channels_first: self.has_channels_first, ..Self::default() }
    }
}
