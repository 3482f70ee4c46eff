//! What the user says about an input, and the record of what came of it.

use sch_base::notice::Notice;
use sch_base::text::suggestion;
use sch_base::way_out::Setting;
use sch_base::{Error, invalid_parameter};
use sch_io::formats::{ColumnChoice, Expected, Format};
use sch_io::table::Decimal;

use super::filter::Test;
use crate::dataset::{Description, InputKind};

/// What is done about a missing value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

/// How the rows of the metadata are matched with the objects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Join {
    /// By their ids.
    #[default]
    Id,
    /// The first row describes the first object, and so on.
    Position,
}

impl Join {
    /// Each choice, under the name by which a user gives it.
    pub const NAMED: &'static [(&'static str, Self)] =
        &[("id", Self::Id), ("position", Self::Position)];
}

/// How to read an input. What is said here overrides every guess.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    /// The format of the file.
    pub format: Option<Format>,
    /// The encoding of its text, and of the metadata's.
    pub encoding: Option<String>,
    /// The sheet of a workbook.
    pub sheet: Option<String>,
    /// Whether the first row is a header.
    pub header: Option<bool>,
    /// The decimal mark.
    pub decimal: Option<Decimal>,
    /// Whether the objects are the columns.
    pub transpose: bool,
    /// What the numbers are.
    pub kind: Option<InputKind>,
    /// The kind of object that the measure compares.
    pub expected: Expected,
    /// The column of ids, or `none`.
    pub ids: Option<String>,
    /// The column of groups.
    pub labels: Option<String>,
    /// The column whose equal values gather rows into one set.
    pub group: Option<String>,
    /// For a long table, the columns of the object, of the key, and of each value.
    pub long: Vec<String>,
    /// How the values of a pair that a long table lists twice are combined.
    pub repeats: Option<Repeats>,
    /// What is done about a missing value.
    pub missing: Option<Missing>,
    /// Columns of numbers that are no features, such as weights.
    pub numbers: Vec<String>,
    /// Columns of any kind that an analysis asks for. They are no features, unless they are picked.
    pub described: Vec<String>,
    /// Whether those may be missing, as another input may have them.
    pub described_may_be_missing: bool,
    /// The one of those that a regression predicts. New objects may have it too.
    pub target: Option<String>,
    /// Whether columns of text are features, and cells may be missing.
    pub takes_text: bool,
    /// Whether a table or a vector may be one series, with a row for each time.
    pub rows_are_times: bool,
    /// Whether a feature that only one of two inputs has is 0 in the other.
    pub takes_absent_as_zero: bool,
    /// Columns to leave out.
    pub dropped: Vec<String>,
    /// The only columns that are features, unless this is empty.
    pub picked: Vec<String>,
    /// The tests that an object must pass.
    pub tests: Vec<Test>,
    /// A table of more columns, joined by id.
    pub metadata: Option<String>,
    /// The sheet of that table, if it is in a workbook.
    pub metadata_sheet: Option<String>,
    /// How the rows of that table are matched with the objects.
    pub join: Join,
    /// The seed of a generated example.
    pub seed: u64,
    /// For objects that a model is applied to: the columns that were no features when it was fitted.
    /// These, and the labels, may be missing.
    pub fitted: Option<Vec<String>>,
}

impl Reading {
    /// These options, for objects that a model of the `fitted` ones is applied to.
    pub(crate) fn of_new(&self, fitted: &Description, expected: Expected) -> Self {
        let mut new = self.clone();
        new.labels = new.labels.or(fitted.labels.as_ref().map(|labels| labels.column.clone()));
        new.group = new.group.or(fitted.group.clone());
        let (kind, fitted) = (Some(InputKind::Points), Some(fitted.set_aside.clone()));
        Self {
            kind,
            expected,
            numbers: Vec::new(),
            described: Vec::from_iter(self.target.clone()),
            fitted,
            ..new
        }
    }

    /// The columns that an option keeps from being ids or features.
    pub(super) fn named(&self) -> impl Iterator<Item = &String> {
        let lists = [&self.long, &self.numbers, &self.dropped].into_iter().chain(&self.fitted);
        let described = self.described.iter().filter(|name| !self.picked.contains(name));
        self.labels.iter().chain(&self.group).chain(lists.flatten()).chain(described)
    }

    /// The columns that a reader has to know of.
    pub(super) fn column_choice(&self) -> ColumnChoice {
        ColumnChoice {
            dropped: self.dropped.clone(),
            picked: self.picked.clone(),
            set_aside: self.named().chain(&self.ids).cloned().collect(),
        }
    }

    /// Whether an object has several rows.
    pub(super) fn gathers_rows(&self) -> bool {
        self.group.is_some() || !self.long.is_empty()
    }
}

/// What reading has to tell, besides the objects.
#[derive(Default)]
pub(super) struct Log {
    pub notices: Vec<Notice>,
    /// Remarks for the report.
    pub remarks: Vec<String>,
    /// Each option that could not act, with its value and the error that refuses it.
    pub idle: Vec<((Setting, String), Error)>,
    /// The names in options that were not columns, but acted on something else.
    pub acted: Vec<String>,
}

impl Log {
    /// Records that an option has nothing to act on, and why.
    pub fn cannot_act(&mut self, setting: Setting, cause: &str) {
        let error = invalid_parameter!("{cause}").or(setting.after("leave out"));
        self.idle.push(((setting, String::new()), error));
    }

    /// Lists columns in the report.
    pub fn not_used(&mut self, names: &[String]) {
        let quoted: Vec<String> = names.iter().take(5).map(|name| format!("{name:?}")).collect();
        match names.len() {
            0 => {}
            1..=5 => self.remarks.push(format!("not used: {}", quoted.join(", "))),
            count => self.remarks.push(format!(
                "not used: {} and {} more",
                quoted[..3].join(", "),
                count - 3
            )),
        }
    }
}

pub(super) fn no_column(name: &str, known: &[impl AsRef<str>]) -> Error {
    let known = known.iter().map(AsRef::as_ref).filter(|own| !own.is_empty());
    invalid_parameter!("there is no column {name:?}").or(suggestion(name, &Vec::from_iter(known)))
}
