//! The names and annotations of some objects.

use std::collections::HashMap;
use std::sync::Arc;

use sch_base::notice::Notice;
use sch_base::way_out::Setting;
use sch_base::{Error, ErrorKind, Result, invalid_parameter};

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
}

impl InputKind {
    /// Each kind, under the name by which a user gives it.
    pub const NAMED: &'static [(&'static str, Self)] = &[
        ("points", Self::Points),
        ("distances", Self::Distances),
        ("squared", Self::Squared),
        ("kernel", Self::Kernel),
        ("graph", Self::Graph),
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
        let (mut names, mut known) = (Vec::new(), HashMap::new());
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
    pub ids: Arc<[String]>,
    /// The names of the features or times, if the input names them.
    pub features: Option<Vec<String>>,
    /// The objects' groups.
    pub labels: Option<Labels>,
    /// Columns of numbers that are no features, such as weights, with their names.
    pub numbers: Vec<(String, Vec<f64>)>,
    /// The step to which a matrix seems to have been rounded, or 0.
    pub precision: f64,
    /// What the user should know about how it was read.
    pub notices: Vec<Notice>,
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
        let found = self.numbers.iter().find(|(own, _)| own == name);
        let (_, values) = found.ok_or_else(|| invalid_parameter!("there is no column {name:?}"))?;
        convert(values.clone()).map_err(|error| error.within(format_args!("column {name:?}")))
    }

    /// Puts the input's name, ids and feature names into an error, and adds the setting that would
    /// leave out what it blames.
    pub fn explain(&self, error: Error) -> Error {
        let features = self.features.clone().unwrap_or_else(|| row_numbers(self.width));
        let way_out = match error.blamed() {
            _ if error.kind() != ErrorKind::InvalidData => None,
            (Some(object), _) if object < self.ids.len() => {
                let all = if self.empty.contains(&object) { &self.empty[..] } else { &[object] };
                let ids = select(&self.ids, &all[..all.len().min(30)]).join(",");
                Some(Setting::Where.to(format!("id!={ids}")))
            }
            (None, Some(feature)) => features.get(feature).map(|name| Setting::Drop.to(name)),
            _ => None,
        };
        let error = error.with_ids(&self.ids).with_feature_names(&features).within(&self.name);
        way_out.into_iter().fold(error, Error::or)
    }

    /// Like [`Description::explain`], for an error in comparing these objects with those of `columns`.
    pub(crate) fn explain_against(&self, error: Error, columns: &Self) -> Error {
        let features = columns.features.as_deref().unwrap_or_default();
        self.explain(error.with_cross_ids(&self.ids, &columns.ids).with_feature_names(features))
    }

    pub(crate) fn select(&self, chosen: &[usize]) -> Self {
        let mut part = Self { ids: select(&self.ids, chosen).into(), ..self.clone() };
        part.labels.iter_mut().for_each(|own| own.values = select(&own.values, chosen).into());
        part.numbers.iter_mut().for_each(|(_, values)| *values = select(values, chosen));
        part.empty = self.empty.iter().filter_map(|i| chosen.binary_search(i).ok()).collect();
        part
    }
}

pub(crate) fn select<T: Clone>(all: &[T], chosen: &[usize]) -> Vec<T> {
    chosen.iter().map(|&i| all[i].clone()).collect()
}

pub(crate) fn row_numbers(rows: usize) -> Vec<String> {
    (1..=rows).map(|k| k.to_string()).collect()
}
