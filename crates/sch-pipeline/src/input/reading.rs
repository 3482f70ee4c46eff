//! What the user says about an input, and the record of what came of it.

use sch_base::suggestions::Setting;
use sch_base::text::did_you_mean;
use sch_base::{Error, invalid_parameter};
use sch_io::formats::{ColumnChoice, Expected, Format, Hints};
use sch_io::table::Decimal;

use super::also::Also;
use super::feature_kinds::Ordered;
use super::filter::Test;
use crate::dataset::{Conventions, Description, InputKind, Missing, Repeats};
use crate::settings;

/// The report names up to this many columns that are not used.
const MOST_LISTED: usize = 5;
/// Of more columns it names this many, and counts the others.
const LISTED_OF_MANY: usize = 3;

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
    /// Columns that a figure shows. They keep whatever role they have.
    pub shown: Vec<String>,
    /// Whether described columns may be missing, as another input may have them.
    pub described_may_be_missing: bool,
    /// The described column that a regression predicts. New objects may have it too.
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
    /// Columns of numbers that stand for categories.
    pub categories: Vec<String>,
    /// Categories whose levels are in order.
    pub ordered: Vec<Ordered>,
    /// A file with the lineages of the features.
    pub taxonomy: Option<String>,
    /// The tests that an object must pass.
    pub tests: Vec<Test>,
    /// A table of more columns, joined by id.
    pub metadata: Option<String>,
    /// The sheet of that table, if it is in a workbook.
    pub metadata_sheet: Option<String>,
    /// How the rows of that table, and those of further views, are matched with the objects.
    pub join: Join,
    /// Further views of the objects.
    pub also: Vec<Also>,
    /// The files with those views of a second input.
    pub also_of_second: Vec<String>,
    /// Whether this is one of several views, any of which may have a column that is named.
    pub is_a_view: bool,
    /// The seed of a generated example.
    pub seed: u64,
    /// For objects that a model is applied to: the columns that were no features when it was fitted.
    /// These, and the labels, may be missing.
    pub fitted: Option<Vec<String>>,
    /// For such objects: how the fitted ones were read.
    pub inherited: Conventions,
    /// For such objects: each further view of the fitted ones.
    pub fitted_views: Vec<Description>,
}

impl Reading {
    /// These options, for objects that a model of the `fitted` ones is applied to.
    pub(crate) fn of_new(&self, fitted: &Description, expected: Expected) -> Self {
        let inherited = fitted.conventions.clone();
        let options = self.clone();
        Self {
            kind: Some(InputKind::Points),
            expected,
            labels: options.labels.or(fitted.labels.as_ref().map(|labels| labels.column.clone())),
            group: options.group.or(fitted.group.clone()),
            header: options.header.or(inherited.header),
            sheet: options.sheet.or(inherited.sheet.clone()),
            ids: options.ids.or(inherited.ids.clone()),
            long: if options.long.is_empty() { inherited.long.clone() } else { options.long },
            repeats: options.repeats.or(inherited.repeats),
            missing: options.missing.or(inherited.missing),
            numbers: Vec::new(),
            categories: Vec::new(),
            ordered: Vec::new(),
            described: Vec::from_iter(self.target.clone()),
            fitted: Some(fitted.set_aside.clone()),
            inherited,
            ..options
        }
    }

    /// The options for the further view at this position. Those that name a column of the `first` view hold for it
    /// too, so that no label or target becomes a feature. Those that describe the first file do not.
    pub(super) fn of_view(&self, position: usize, first: &Description) -> Self {
        let Also { expected, takes_text, .. } = self.also[position];
        let column_of_objects = self.long.first().or(self.group.as_ref());
        let options = Self {
            expected,
            takes_text,
            is_a_view: true,
            ids: self.ids.as_ref().or(column_of_objects).cloned(),
            labels: self
                .labels
                .clone()
                .or(first.labels.as_ref().map(|labels| labels.column.clone())),
            numbers: self.numbers.clone(),
            described: self.described.clone(),
            shown: self.shown.clone(),
            target: self.target.clone(),
            dropped: self.dropped.clone(),
            missing: self.missing,
            encoding: self.encoding.clone(),
            decimal: self.decimal,
            takes_absent_as_zero: self.takes_absent_as_zero,
            seed: self.seed,
            ..Self::default()
        };
        match self.fitted_views.get(position) {
            Some(fitted) => options.of_new(fitted, expected),
            None => options,
        }
    }

    /// What a model keeps of these options. It never leaves out a new object unasked.
    pub(super) fn conventions(&self) -> Conventions {
        Conventions {
            encoding: self.encoding.clone(),
            sheet: self.sheet.clone(),
            header: self.header,
            decimal: self.decimal,
            ids: self.ids.clone(),
            long: self.long.clone(),
            repeats: self.repeats,
            missing: self.missing.filter(|choice| *choice != Missing::Drop),
            holds_identities: self.kind == Some(InputKind::Identities)
                || self.inherited.holds_identities,
            ..Conventions::default()
        }
    }

    /// Whether an option comes from a model, and so need not act.
    pub(super) fn inherits(&self, setting: Setting) -> bool {
        match setting {
            settings::HEADER => self.inherited.header.is_some(),
            settings::SHEET => self.inherited.sheet.is_some(),
            settings::IDS => self.inherited.ids.is_some() && self.inherited.ids == self.ids,
            _ => false,
        }
    }

    pub(super) fn hints<'a>(&'a self, columns: &'a ColumnChoice) -> Hints<'a> {
        Hints {
            columns: Some(columns),
            format: self.format,
            encoding: self.encoding.as_deref(),
            usual_encoding: self.inherited.encoding.as_deref(),
            sheet: self.sheet.as_deref(),
            header: self.header,
            decimal: self.decimal,
            expected: self.expected,
            ..Hints::default()
        }
    }

    /// The columns that an option keeps from being ids or features.
    pub(super) fn named(&self) -> impl Iterator<Item = &String> {
        let fitted = self.fitted.iter().flatten();
        let described = self.described.iter().filter(|name| !self.picked.contains(name));
        let lists = [&self.long, &self.numbers, &self.dropped].into_iter().flatten();
        self.labels.iter().chain(&self.group).chain(lists).chain(fitted).chain(described)
    }

    /// Whether the user has said that this column is a category.
    pub(super) fn declares_category(&self, name: &str) -> bool {
        let mut declared =
            self.categories.iter().chain(self.ordered.iter().map(|order| &order.column));
        declared.any(|column| column.eq_ignore_ascii_case(name))
    }

    /// The columns that a reader has to know of.
    pub(super) fn column_choice(&self) -> ColumnChoice {
        ColumnChoice {
            dropped: self.dropped.clone(),
            picked: self.picked.clone(),
            set_aside: self.named().chain(&self.ids).cloned().collect(),
            used: (!self.picked.is_empty() && !self.transpose).then(|| self.used_columns()),
        }
    }

    /// The columns whose cells an option asks for.
    pub(super) fn used_columns(&self) -> Vec<String> {
        let tested = self.tests.iter().map(|test| &test.column);
        let named = self.named().chain(&self.ids).filter(|name| !self.dropped.contains(name));
        named.chain(&self.picked).chain(&self.shown).chain(tested).cloned().collect()
    }

    /// Whether a model is going to be applied to the objects.
    pub(super) fn is_for_new_objects(&self) -> bool {
        self.fitted.is_some()
    }

    /// Whether a column was no feature when that model was fitted.
    pub(super) fn was_set_aside(&self, name: &str) -> bool {
        self.fitted.iter().flatten().any(|other| other == name)
    }

    /// Whether a missing number is read as NaN, to be dealt with later, and is no error at once.
    pub(super) fn allows_gaps(&self) -> bool {
        self.missing.is_some() || self.rows_are_times
    }

    /// Whether the rules may refuse the rows as points. They may not once the user has said what the numbers are.
    pub(super) fn may_refuse_rows(&self) -> bool {
        self.kind.is_none() && !self.rows_are_times
    }

    /// Whether an object has several rows.
    pub(super) fn gathers_rows(&self) -> bool {
        self.group.is_some() || !self.long.is_empty()
    }

    /// Whether each row is an object with its features, as far as the options say.
    pub(super) fn has_rows_of_objects(&self) -> bool {
        self.kind.is_none_or(|kind| kind == InputKind::Points) && !self.gathers_rows()
    }

    /// Whether a pair without an identity has 0.
    pub(super) fn fills_identities(&self) -> bool {
        self.kind == Some(InputKind::Identities) && self.missing == Some(Missing::Zero)
    }

    pub(super) fn lists_pairs(&self, format: Format) -> bool {
        format == Format::Pairs || self.kind == Some(InputKind::Graph)
    }
}

/// An option that could not act on an input.
pub(super) struct Idle {
    pub setting: Setting,
    /// The column that it names, or `COLUMN=VALUE`, if the option can be given several times.
    pub value: String,
    pub refusal: Error,
}

impl Idle {
    /// Whether it is the same option as another, or lacks the whole column in which that seeks a value.
    pub fn covers(&self, other: &Self) -> bool {
        let column = other.value.split('=').next().unwrap_or_default();
        self.setting == other.setting && (self.value == other.value || self.value == column)
    }
}

/// What reading has to tell, besides the objects.
#[derive(Default)]
pub(super) struct Log {
    /// Remarks for the report.
    pub remarks: Vec<String>,
    pub idle: Vec<Idle>,
    /// The names in options that were not columns, but acted on something else.
    pub acted: Vec<String>,
}

impl Log {
    /// Records that an option has nothing to act on, and why.
    pub fn cannot_act(&mut self, setting: Setting, cause: &str) {
        self.refuse(setting, "", invalid_parameter!("{cause}").or(setting.after("leave out")));
    }

    /// Records an option that could not act, with the error to give if it acts on no other input either.
    pub fn refuse(&mut self, setting: Setting, value: &str, refusal: Error) {
        self.idle.push(Idle { setting, value: value.to_owned(), refusal });
    }

    /// Lists columns in the report as not used.
    pub fn not_used(&mut self, names: &[String]) {
        let quoted = |names: &[String]| {
            Vec::from_iter(names.iter().map(|name| format!("{name:?}"))).join(", ")
        };
        if names.len() > MOST_LISTED {
            let (listed, others) = names.split_at(LISTED_OF_MANY);
            self.remarks.push(format!("not used: {} and {} more", quoted(listed), others.len()));
        } else if !names.is_empty() {
            self.remarks.push(format!("not used: {}", quoted(names)));
        }
    }
}

/// The error for a name that no column has, with the closest of the `known` names.
pub(super) fn no_column(name: &str, known: &[impl AsRef<str>]) -> Error {
    let known = known.iter().map(AsRef::as_ref).filter(|name| !name.is_empty());
    invalid_parameter!("there is no column {name:?}").or(did_you_mean(name, &Vec::from_iter(known)))
}
