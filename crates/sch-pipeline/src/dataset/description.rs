//! The names and annotations of some objects.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use sch_base::notice::Notice;
use sch_base::text::{composed, did_you_mean};
use sch_base::{Error, ErrorKind, Result, invalid_parameter};

use super::column::Column;
use super::conventions::Conventions;
use super::ids::Ids;
use super::levels::Levels;
use crate::settings;

/// As the name of weights, unless a column has it: the sum of each row.
pub const TOTALS: &str = "totals";

/// What the numbers of an input are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum InputKind {
    /// A row of features for each object.
    #[default]
    Points,
    /// A matrix of distances `d`.
    Distances,
    /// A matrix of squared distances `D`.
    Squared,
    /// A matrix of kernel values.
    Kernel,
    /// An edge list, which gives shortest paths.
    Graph,
    /// A matrix of percentages of identity, which gives the distances 100 − identity.
    Identities,
}

impl InputKind {
    /// Each kind, under the name by which a user gives it.
    pub const NAMED: &'static [(&'static str, Self)] = &[
        ("points", Self::Points),
        ("distances", Self::Distances),
        ("squared", Self::Squared),
        ("kernel", Self::Kernel),
        ("graph", Self::Graph),
        ("identities", Self::Identities),
    ];
}

/// Each object's group.
#[derive(Clone, Debug)]
pub struct Labels {
    /// The column that they come from.
    pub column: String,
    /// Each object's label, which is empty if it has none.
    pub values: Arc<[String]>,
    /// Whether the file says that they are the targets of a regression.
    pub are_targets: bool,
}

impl Labels {
    /// The labels in a column.
    pub fn new(column: &str, values: Vec<String>) -> Self {
        Self { column: column.to_owned(), values: values.into(), are_targets: false }
    }

    /// The distinct labels in order of appearance, and each object's position among them.
    pub fn groups(&self) -> (Vec<&str>, Vec<usize>) {
        let mut names = Vec::new();
        let mut known = HashMap::new();
        let mut position = |label| {
            *known.entry(label).or_insert_with(|| {
                names.push(label);
                names.len() - 1
            })
        };
        let groups = self.values.iter().map(String::as_str).map(&mut position).collect();
        (names, groups)
    }
}

/// Everything about a dataset but its objects. Cloning it does not copy the ids or the labels.
#[derive(Clone, Debug, Default)]
pub struct Description {
    /// The input, as it was given.
    pub name: String,
    /// How the file was read.
    pub format: String,
    /// What was found in it.
    pub contents: String,
    /// What its numbers were taken for.
    pub kind: InputKind,
    /// The objects' ids.
    pub ids: Ids,
    /// The names of the features or times, if the input names them.
    pub features: Option<Vec<String>>,
    /// The objects' groups.
    pub labels: Option<Labels>,
    /// Columns of numbers that are no features, such as weights, with their names.
    pub numbers: Vec<(String, Vec<f64>)>,
    /// The columns that an analysis has asked for, such as the terms of a design.
    pub columns: Vec<Column>,
    /// The columns that are no features and in which values repeat, whether they were asked for or not.
    pub columns_at_hand: Vec<Levels>,
    /// If tests have left objects out, the columns that a figure may show, as they were before.
    pub unfiltered: Vec<Column>,
    /// Whether its format says that it holds counts of sequenced reads, as BIOM does.
    pub holds_reads: bool,
    /// For each feature that is a category, the levels whose positions are its values. It may be empty if
    /// none is.
    pub levels: Vec<Option<Vec<String>>>,
    /// The categories whose levels are in order, by name.
    pub ordered: Vec<String>,
    /// Each feature's lineage, if the input has them.
    pub taxonomy: Option<Vec<String>>,
    /// Whether a feature that only one of this and another input has is 0 in the other.
    pub takes_absent_as_zero: bool,
    /// Whether the last column of each set holds the masses of its points.
    pub has_masses: bool,
    /// Whether the ids are only row numbers.
    pub is_numbered: bool,
    /// The step to which a matrix seems to have been rounded, or 0.
    pub precision: f64,
    /// What the user should know about how it was read.
    pub notices: Vec<Notice>,
    /// The options for reading that hold for other files from the same source.
    pub conventions: Conventions,
    /// Whether the user has said what its numbers are, so that nothing about them is doubted.
    pub(crate) is_declared: bool,
    /// Whether the ids, before any object was left out, only counted the rows of a file from 0 or 1.
    pub(crate) counts_rows: bool,
    /// The column of each feature, by its name or else by its number in the file.
    pub(crate) column_names: Vec<String>,
    /// The columns that an option has named, or that come from the metadata.
    pub(crate) named: Vec<String>,
    /// The number of features of a file's rows, by which errors number them if they have no names.
    pub(crate) width: usize,
    /// An empty column that lies between features, and was left out.
    pub(crate) gap: Option<String>,
    /// The column that gathered rows into sets.
    pub(crate) group: Option<String>,
    /// The other columns that options kept from being features.
    pub(crate) set_aside: Vec<String>,
    /// Whether a feature that the input does not mention is 0, as in a long table.
    pub(crate) absent_is_zero: bool,
    /// The objects whose features are all 0.
    pub(crate) empty: Vec<usize>,
}

impl Description {
    /// One of the columns of [`Description::numbers`], as `convert` makes it.
    pub(crate) fn column<T>(&self, name: &str, convert: fn(Vec<f64>) -> Result<T>) -> Result<T> {
        let found = self.numbers.iter().find(|(column, _)| column == name);
        let (_, values) = found.ok_or_else(|| invalid_parameter!("there is no column {name:?}"))?;
        convert(values.clone()).map_err(|error| error.within(format_args!("column {name:?}")))
    }

    /// One of [`Description::columns`] or the labels, in its own case or else in any.
    ///
    /// # Errors
    /// If there is none of this name.
    pub fn described(&self, name: &str) -> Result<Cow<'_, Column>> {
        let name = &*composed(name);
        let exact = self.columns.iter().find(|column| column.name == name);
        let found = exact
            .or_else(|| self.columns.iter().find(|column| column.name.eq_ignore_ascii_case(name)));
        let labels = self.labels.iter().find(|labels| labels.column.eq_ignore_ascii_case(name));
        let of_labels = |labels: &Labels| match labels.are_targets {
            true => Column::of_texts(name, labels.values.to_vec()),
            false => Column { name: name.to_owned(), texts: labels.values.to_vec(), numbers: None },
        };
        found.map(Cow::Borrowed).or_else(|| labels.map(of_labels).map(Cow::Owned)).ok_or_else(
            || {
                let error = invalid_parameter!("there is no column {name:?}");
                match Vec::from_iter(self.columns.iter().map(|column| &column.name)) {
                    known if known.is_empty() => {
                        error.or(settings::METADATA.after("give a table of columns with"))
                    }
                    known => error.or(did_you_mean(name, &known)),
                }
            },
        )
    }

    /// Whether the objects have no ids of their own.
    pub(crate) fn has_row_numbers(&self) -> bool {
        self.is_numbered || self.counts_rows || are_row_numbers(&self.ids)
    }

    /// The name of a feature, or else the number of its column.
    pub(crate) fn name_of_feature(&self, feature: usize) -> String {
        let names = self.features.as_ref().unwrap_or(&self.column_names);
        names.get(feature).cloned().unwrap_or_else(|| (feature + 1).to_string())
    }

    /// The levels of a feature, if it is a category.
    pub(crate) fn levels_of(&self, feature: usize) -> Option<&[String]> {
        self.levels.get(feature)?.as_deref()
    }

    /// Whether a feature is a category whose levels are in order.
    pub(crate) fn is_ordered(&self, feature: usize) -> bool {
        self.ordered.contains(&self.name_of_feature(feature))
    }

    /// The column of the labels, or the empty text.
    pub(crate) fn name_of_labels(&self) -> &str {
        self.labels.as_ref().map_or("", |labels| &labels.column)
    }

    /// The columns in which values repeat. Of those that part the objects alike, only one is listed, and one
    /// of text if there is any.
    pub(crate) fn repeating_columns(&self) -> Vec<Levels> {
        let mut all = self.columns_at_hand.clone();
        all.extend(self.columns.iter().filter_map(Levels::of_names));
        all.retain(Levels::repeats);
        all.sort_by_key(|column| column.is_numeric);
        let mut seen = HashSet::new();
        all.retain(|column| seen.insert(column.of_each.clone()));
        all
    }

    /// The position of the object with this id.
    pub(crate) fn position(&self, id: &str) -> Result<usize> {
        self.ids.iter().position(|other| other == id).ok_or_else(|| {
            let first = listed(&self.ids[..self.ids.len().min(3)]);
            invalid_parameter!("no object has the id {id:?}")
                .or(format!("the ids start with {first}"))
        })
    }

    /// The ids of some objects, for a message.
    pub(crate) fn listed(&self, objects: &[usize]) -> String {
        listed(&select(&self.ids, objects))
    }

    /// Puts the input's name, ids and feature names into an error, and adds the setting that would
    /// leave out what it blames.
    pub fn explain(&self, error: Error) -> Error {
        let features = self
            .features
            .clone()
            .unwrap_or_else(|| (0..self.width).map(|k| self.name_of_feature(k)).collect());
        let suggestion = match error.blamed() {
            _ if error.kind() != ErrorKind::InvalidData => None,
            (Some(object), _) if object < self.ids.len() => {
                let all = if self.empty.contains(&object) { &self.empty[..] } else { &[object] };
                let ids = select(&self.ids, &all[..all.len().min(30)]).join(",");
                Some(settings::WHERE.to(format!("id!={ids}")))
            }
            (None, Some(feature)) => features.get(feature).map(|name| settings::DROP.to(name)),
            _ => None,
        };
        let error = error.with_ids(&self.ids).with_feature_names(&features).within(&self.name);
        suggestion.into_iter().fold(error, Error::or)
    }

    /// Like [`Description::explain`], for an error in comparing these objects with those of `columns`.
    pub(crate) fn explain_against(&self, error: Error, columns: &Self) -> Error {
        let features = columns.features.as_deref().unwrap_or_default();
        self.explain(error.with_cross_ids(&self.ids, &columns.ids).with_feature_names(features))
    }

    pub(crate) fn select(&self, chosen: &[usize]) -> Self {
        let mut part = Self { ids: select(&self.ids, chosen).into(), ..self.clone() };
        if let Some(labels) = &mut part.labels {
            labels.values = select(&labels.values, chosen).into();
        }
        for (_, values) in &mut part.numbers {
            *values = select(values, chosen);
        }
        part.columns = self.columns.iter().map(|column| column.select(chosen)).collect();
        part.columns_at_hand =
            self.columns_at_hand.iter().map(|column| column.select(chosen)).collect();
        part.empty =
            (0..chosen.len()).filter(|&k| self.empty.binary_search(&chosen[k]).is_ok()).collect();
        part
    }
}

pub(crate) fn select<T: Clone>(all: &[T], chosen: &[usize]) -> Vec<T> {
    chosen.iter().map(|&i| all[i].clone()).collect()
}

/// Some names in quotes, for a message.
pub(crate) fn listed(names: &[String]) -> String {
    const MOST_LISTED: usize = 40;
    let quoted =
        Vec::from_iter(names.iter().take(MOST_LISTED).map(|name| format!("{name:?}"))).join(", ");
    match names.len().saturating_sub(MOST_LISTED) {
        0 => quoted,
        more => format!("{quoted} and {more} more"),
    }
}

pub(crate) fn row_numbers(rows: usize) -> Vec<String> {
    (1..=rows).map(|k| k.to_string()).collect()
}

/// Whether these ids count from 0, as pandas does, or from 1, as R does.
pub(crate) fn are_row_numbers(ids: &[String]) -> bool {
    [0, 1]
        .into_iter()
        .any(|first: usize| ids.iter().zip(first..).all(|(id, row)| id.parse() == Ok(row)))
}

/// At most `most` evenly spaced positions below `count`.
pub(crate) fn evenly(count: usize, most: usize) -> Vec<usize> {
    (0..count.min(most)).map(|k| k * count / count.min(most)).collect()
}
