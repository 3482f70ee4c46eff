//! Loading objects with their ids and annotations.

use std::collections::HashSet;

use sch_base::text::counted;
use sch_base::{invalid_data, invalid_parameter};
use sch_core::{Context, Error, Result, SquaredDistances};
use sch_io::{Content, Decimal, Expected, Origin, Table, TableOptions};

use crate::annotations::{Sheet, Sheets, read_metadata};
use crate::graph::Graph;
use crate::objects::{Objects, select};
use crate::shape::{Shape, passed_over, row_numbers};
use crate::stored::Stored;
use crate::structured::Found;
use crate::{Example, InputKind, Labels};

/// How to read an input.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    /// What the numbers are, if the file should not be left to tell.
    pub kind: Option<InputKind>,
    /// The column of groups.
    pub labels: Option<String>,
    /// The column whose equal values gather rows into one set.
    pub group: Option<String>,
    /// Columns of numbers that are no features, such as weights.
    pub numbers: Vec<String>,
    /// Columns to leave out.
    pub dropped: Vec<String>,
    /// The only columns that are features, unless this is empty.
    pub picked: Vec<String>,
    /// Whether the objects are the columns.
    pub transpose: bool,
    /// For objects that a model is applied to: the columns that were no features when it was fitted.
    /// These, and the labels, may be missing.
    pub fitted: Option<Vec<String>>,
    /// Whether another input was read with these options, and may have had the objects that are dropped.
    pub is_second: bool,
    /// A table of more columns, joined by id.
    pub metadata: Option<String>,
    /// The kind of object that the measure compares.
    pub expected: Expected,
    /// Whether the first row is a header, if the file should not be left to tell.
    pub header: Option<bool>,
    /// The decimal mark.
    pub decimal: Option<Decimal>,
    /// The seed of a generated example.
    pub seed: u64,
}

impl Reading {
    pub(crate) fn table_options(&self) -> TableOptions {
        let named = self.labels.iter().chain(&self.group).chain(&self.numbers).chain(&self.dropped);
        TableOptions {
            named: named.chain(self.fitted.iter().flatten()).cloned().collect(),
            decimal: self.decimal,
            header: self.header,
            transpose: self.transpose,
            dropped: self.dropped.clone(),
            expected: self.expected,
            ..TableOptions::default()
        }
    }
}

/// Objects, and all that is known about them.
#[derive(Clone, Debug)]
pub struct Dataset {
    /// Everything but the objects.
    pub description: Description,
    pub(crate) objects: Objects,
}

/// The names and annotations of a [`Dataset`].
#[derive(Clone, Debug)]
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
    pub ids: Vec<String>,
    /// The names of the features, if the input names them.
    pub features: Option<Vec<String>>,
    /// The objects' groups.
    pub labels: Option<Labels>,
    /// The step to which a matrix seems to have been rounded, or 0.
    pub precision: f64,
    pub(crate) width: usize,
    /// An empty column that lies between features, and was left out.
    pub(crate) gap: Option<String>,
    /// The column that gathered rows into sets.
    pub(crate) group: Option<String>,
    /// The other columns that options kept from being features.
    pub(crate) set_aside: Vec<String>,
    numbers: Vec<(String, Vec<f64>)>,
}

impl Description {
    pub(crate) fn new(name: &str, format: &str, kind: InputKind, ids: Vec<String>) -> Self {
        let (name, format, contents) = (name.to_owned(), format.to_owned(), String::new());
        Self {
            name,
            format,
            contents,
            kind,
            ids,
            features: None,
            labels: None,
            precision: 0.0,
            width: 0,
            gap: None,
            group: None,
            set_aside: Vec::new(),
            numbers: Vec::new(),
        }
    }

    /// One of the columns asked for in [`Reading::numbers`].
    pub fn numbers(&self, column: &str) -> Option<&[f64]> {
        self.numbers.iter().find(|(name, _)| name == column).map(|(_, values)| values.as_slice())
    }

    /// Puts the input's name, ids and feature names into an error about its objects.
    pub fn explain(&self, error: Error) -> Error {
        let numbered = || (1..=self.width).map(|k| k.to_string()).collect();
        let features: Vec<String> = self.features.clone().unwrap_or_else(numbered);
        error.with_ids(&self.ids).with_feature_names(&features).within(&self.name)
    }

    /// How to read new objects like these, given the user's own options.
    pub(crate) fn reading_of_new(&self, options: Reading) -> Reading {
        Reading {
            kind: Some(InputKind::Points),
            labels: options.labels.or(self.labels.as_ref().map(|labels| labels.column.clone())),
            group: options.group.or(self.group.clone()),
            numbers: Vec::new(),
            dropped: options
                .dropped
                .into_iter()
                .filter(|name| !self.set_aside.contains(name))
                .collect(),
            fitted: Some(self.set_aside.clone()),
            is_second: true,
            ..options
        }
    }

    /// Finds the labels and the named columns, in the input's own table and in the metadata.
    fn annotate(&mut self, own: Option<Sheet<'_>>, reading: &Reading, cx: &Context) -> Result<()> {
        // New objects need the metadata only for their labels, and their row numbers are no ids of it.
        let is_new = reading.fitted.is_some();
        let has_labels =
            own.as_ref().zip(reading.labels.as_ref()).is_some_and(|(own, column)| own.has(column));
        let joinable = !is_new || !has_labels && self.ids != row_numbers(self.ids.len());
        let metadata = reading.metadata.as_deref().filter(|_| joinable).map(|file| {
            let table = read_metadata(file, &reading.table_options(), cx);
            table.map(|table| (file, table)).map_err(|error| error.within(file))
        });
        let ids: HashSet<&String> = self.ids.iter().filter(|_| is_new).collect();
        let knows_any =
            |table: &Table| table.ids().unwrap_or_default().iter().any(|id| ids.contains(id));
        let metadata = metadata.transpose()?.filter(|(_, table)| !is_new || knows_any(table));
        let joined = metadata.as_ref().map(|(file, table)| Sheet::joined(file, table, &self.ids));
        let sheets = Sheets(own.into_iter().chain(joined.transpose()?).collect());
        reading.dropped.iter().try_for_each(|column| sheets.find(column).map(drop))?;
        let spoken_for: Vec<String> =
            reading.dropped.iter().chain(&reading.group).cloned().collect();
        let named = reading.labels.as_deref().filter(|column| !is_new || sheets.has(column));
        if !is_new || named.is_some() || sheets.has("label") || sheets.has("class") {
            self.labels = sheets.labels(named, &spoken_for)?.or(self.labels.take());
        }
        let labels = self.labels.iter().map(|labels| &labels.column);
        self.set_aside = labels.chain(&reading.numbers).chain(&reading.dropped).cloned().collect();
        self.group = reading.group.clone();
        let numbers =
            reading.numbers.iter().map(|column| Ok((column.clone(), sheets.numbers(column)?)));
        self.numbers = numbers.collect::<Result<_>>()?;
        Ok(())
    }

    /// Says what was found, and where the groups come from.
    fn summarise(&mut self, objects: String, remarks: impl IntoIterator<Item = String>) {
        let groups = self.labels.as_ref().map(|labels| format!("groups from {:?}", labels.column));
        self.contents =
            [objects].into_iter().chain(groups).chain(remarks).collect::<Vec<_>>().join("; ");
    }
}

impl Dataset {
    /// Reads a path, `-` for standard input, or `example:NAME`.
    ///
    /// # Errors
    /// If a file cannot be read or makes no sense, or a named column or an id is missing.
    pub fn load(input: &str, reading: &Reading, cx: &Context) -> Result<Self> {
        let name = if input == "-" { "standard input" } else { input };
        let example = input.strip_prefix("example:").map(Example::named).transpose()?;
        let group =
            reading.group.clone().or(example.and_then(|example| example.group).map(str::to_owned));
        let graph = reading.kind == Some(InputKind::Graph);
        let ucr = ["_TRAIN.TSV", "_TEST.TSV"]
            .iter()
            .any(|end| name.to_uppercase().trim_end_matches(".GZ").ends_with(end));
        let expected = match reading.expected {
            _ if graph => Expected::Edges,
            _ if group.is_some() => Expected::Sets,
            Expected::Anything if reading.kind.is_some() => Expected::Numbers,
            expected => expected,
        };
        let reading = &Reading { expected, group, ..reading.clone() };
        let read = |options: &TableOptions| {
            sch_io::read(&origin(input, reading.seed)?, options, cx)
                .map_err(|error| error.within(name))
        };
        let bare = TableOptions { header: Some(false), anonymous: true, ..reading.table_options() };
        if graph {
            return Self::of_graph(
                name,
                &read(&TableOptions { keep_all_text: true, ..bare })?,
                reading,
                cx,
            );
        }
        // The archive's files have no header, so a table that has one only shares their name.
        let mut content = read(&TableOptions {
            expected: if ucr { Expected::Series } else { expected },
            ..reading.table_options()
        })?;
        let ucr = ucr
            && reading.kind.is_none_or(|kind| kind == InputKind::Points)
            && matches!(&content, Content::Table(table) if !table.has_header());
        if ucr {
            content = read(&TableOptions { expected: Expected::Series, ..bare })?;
        }
        let is_absent = |name: &str| match &content {
            Content::Table(table) if matches!(table.find(name), Ok(None)) => {
                table.has_dropped(name) || table.is_transposed() && reading.is_second
            }
            _ => false,
        };
        let has_no_columns = reading.fitted.is_some() && !matches!(content, Content::Table(_));
        let reading = &Reading {
            group: reading.group.clone().filter(|_| !has_no_columns),
            dropped: reading.dropped.iter().filter(|name| !is_absent(name)).cloned().collect(),
            ..reading.clone()
        };
        if !reading.picked.is_empty() && !matches!(content, Content::Table(_)) {
            return Err(invalid_parameter!(
                "{name}: --features picks columns by name, but this is no table"
            ));
        }
        match Found::of(&content, reading, ucr).map_err(|error| error.within(name))? {
            Some(found) => Self::of_structured(name, &content, found, reading, cx),
            None => Self::of_numbers(name, content, reading, cx),
        }
    }

    /// How to read other objects that are to be compared with these.
    pub fn expected(&self) -> Expected {
        self.objects.expected()
    }

    /// How to read the objects that a model of these will be applied to.
    pub fn reading_of_new(&self, options: Reading) -> Reading {
        self.description.reading_of_new(Reading { expected: self.expected(), ..options })
    }

    /// Some of the objects, with their annotations.
    pub(crate) fn select(&self, chosen: &[usize], cx: &Context) -> Result<Self> {
        let mut description = self.description.clone();
        description.ids = select(&description.ids, chosen);
        description
            .labels
            .iter_mut()
            .for_each(|labels| labels.values = select(&labels.values, chosen));
        description.numbers.iter_mut().for_each(|(_, values)| *values = select(values, chosen));
        Ok(Self { description, objects: self.objects.select(chosen, cx)? })
    }

    fn of_structured(
        name: &str,
        content: &Content,
        found: Found,
        reading: &Reading,
        cx: &Context,
    ) -> Result<Self> {
        let (ids, words) = found.describe();
        let mut description = Description::new(name, &format_of(content), InputKind::Points, ids);
        let sheet = if let Content::Table(table) = content {
            Some(Sheet::own(name, table, None))
        } else {
            None
        };
        let dropped = reading.dropped.iter().cloned().chain(found.column).collect();
        (description.labels, description.features) = (found.labels, found.times);
        description.annotate(sheet, &Reading { dropped, ..reading.clone() }, cx)?;
        if let Content::Table(table) = content {
            description.set_aside.extend(passed_over(table, reading)?);
        }
        description
            .summarise(words, found.ids.is_none().then(|| "ids are their numbers".to_owned()));
        Ok(Self { description, objects: found.objects })
    }

    fn of_numbers(name: &str, content: Content, reading: &Reading, cx: &Context) -> Result<Self> {
        let mut shape = Shape::of(&content, reading).map_err(|error| error.within(name))?;
        let format = format_of(&content);
        let sheet = if let Content::Table(table) = &content {
            Some(Sheet::own(name, table, shape.sets.as_deref()))
        } else {
            None
        };
        let mut description =
            Description::new(name, &format, shape.kind, std::mem::take(&mut shape.ids));
        (description.features, description.width) = (shape.features.clone(), shape.columns.len());
        description.gap = shape.gap.take();
        description.annotate(sheet, reading, cx)?;
        description.set_aside.extend(shape.passed_over.iter().cloned());
        description.summarise(
            shape.describe(description.ids.len()),
            shape.remarks(description.labels.as_ref()),
        );
        let (objects, precision) =
            shape.extract(content, cx).map_err(|error| description.explain(error))?;
        Ok(Self { objects, description: Description { precision, ..description } })
    }

    fn of_graph(name: &str, content: &Content, reading: &Reading, cx: &Context) -> Result<Self> {
        let Content::Table(table) = content else {
            return Err(invalid_data!("{name}: an edge list must be a table, such as a CSV file"));
        };
        let Graph { nodes, edges, has_header } =
            Graph::new(table).map_err(|error| error.within(name))?;
        let format = if has_header {
            table.dialect().replace("no header", "with a header")
        } else {
            table.dialect().to_owned()
        };
        let mut description = Description::new(name, &format, InputKind::Graph, nodes);
        description.annotate(None, reading, cx)?;
        let (n, links) = (description.ids.len(), counted(edges.len(), "edge", "edges"));
        description.summarise(
            format!("shortest paths between {}, along {links}", counted(n, "node", "nodes")),
            [],
        );
        let distances = SquaredDistances::from_graph(n, &edges, cx)
            .map_err(|error| description.explain(error))?;
        Ok(Self { objects: Objects::Distances(Stored::Own(distances)), description })
    }
}

fn format_of(content: &Content) -> String {
    match content {
        Content::Table(table) => table.dialect().to_owned(),
        Content::Array(array) => format!("NumPy array of {}", array.dtype),
        Content::Series(records) => records.format.to_owned(),
        Content::Strings(records) | Content::Trees(records) => records.format.to_owned(),
    }
}

pub(crate) fn origin(input: &str, seed: u64) -> Result<Origin> {
    Ok(match input.strip_prefix("example:") {
        Some(name) => Origin::Bytes(Example::named(name)?.text(seed).into_bytes()),
        None if input == "-" => Origin::StandardInput,
        None => Origin::Path(input.into()),
    })
}
