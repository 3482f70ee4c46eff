//! The steps that every kind of input shares: joining the metadata, picking the objects, and finding
//! their labels. They come before the numbers are checked, so a faulty object can be left out.

use sch_base::text::{counted, did_you_mean};
use sch_base::{Context, Result, invalid_data, invalid_parameter};
use sch_io::formats::Expected;

use super::annotations::{Annotations, Rows, Side, TextAndValue};
use super::filter::Test;
use super::reading::{Join, Log, Reading};
use super::roles::{Frame, Role};
use super::rules;
use crate::dataset::{Column, Description, Ids, Labels, TOTALS, are_row_numbers};
use crate::settings;

/// The state of reading one input: the options, and what has been found so far.
pub(super) struct Loader<'a> {
    pub reading: &'a Reading,
    pub metadata: Option<Frame>,
    pub about: Description,
    pub log: Log,
    pub cx: &'a Context,
}

impl Loader<'_> {
    /// Takes the ids of all objects, or else numbers them.
    pub fn name_objects(&mut self, ids: Option<Vec<String>>, count: usize) {
        self.about.is_numbered = ids.is_none();
        self.about.counts_rows = ids.as_deref().is_none_or(are_row_numbers);
        self.about.ids = ids.map_or_else(|| Ids::numbered(1..count + 1), Ids::from);
    }

    /// Joins the metadata, applies the tests, and takes the labels and other columns. Returns the positions of the
    /// objects that are kept, and restricts the description to them.
    ///
    /// `table` is the input's own, if it has columns. `excluded` are sorted positions of objects to leave out.
    pub fn choose(&mut self, table: Option<Side<'_>>, excluded: &[usize]) -> Result<Vec<usize>> {
        let reading = self.reading;
        let predicted = reading.target.as_ref().or(reading.labels.as_ref());
        let has_labels = match (&table, predicted) {
            (Some(side), Some(name)) => side.has(name),
            _ => false,
        };
        let mut metadata = self.metadata.take();
        let joined = match &mut metadata {
            Some(frame) => self.join(frame, has_labels)?,
            None => None,
        };
        if let Some(Side { frame, .. }) = &joined {
            self.about.named.extend(frame.names(frame.data_columns()));
        }
        let mut sides = Annotations(table.into_iter().chain(joined).collect());

        let count = self.about.ids.len();
        let mut chosen = Vec::from_iter((0..count).filter(|i| excluded.binary_search(i).is_err()));
        for test in &reading.tests {
            self.apply_test(test, &sides, &mut chosen)?;
        }
        if chosen.is_empty() {
            // A value that no object has is the likelier cause.
            return Err(
                match self.log.idle.drain(..).find(|option| option.setting == settings::WHERE) {
                    Some(unmet) => unmet.refusal,
                    None => invalid_data!("no object is left").or(settings::WHERE.after("loosen")),
                },
            );
        }
        sides.require_rows(&chosen, &self.about.ids)?;
        if chosen.len() < count {
            self.log.remarks.push(format!("{} left out", count - chosen.len()));
            self.about = self.about.select(&chosen);
        }
        let dropped = self.dropped_columns(&sides);
        // New objects with labels of their own take no columns from the metadata.
        if has_labels && reading.is_for_new_objects() {
            sides.0.truncate(1);
        }
        self.describe(&sides, &chosen)?;
        self.about.set_aside.extend(dropped);
        if chosen.len() < count {
            self.about.unfiltered = self.unfiltered_columns(&sides, count);
        }
        Ok(chosen)
    }

    /// The labels and the columns that were asked for, with the cells of all the objects that have one.
    fn unfiltered_columns(&self, sides: &Annotations<'_>, count: usize) -> Vec<Column> {
        let names = self.about.columns.iter().map(|column| column.name.as_str());
        let column = |name: &str| {
            let cells = sides.cells(name, count).ok()?.into_iter().flatten();
            Some(Column::of_texts(name, cells.map(|(text, _)| text).collect()))
        };
        let names = names.chain([self.about.name_of_labels()]);
        names.filter(|name| sides.has(name)).filter_map(column).collect()
    }

    /// The same for the rows of an array. It gives no list where nothing could leave one out, since the
    /// list of a recording's times would be as large as the recording.
    pub fn choose_of_array(&mut self) -> Result<Option<Vec<usize>>> {
        if self.metadata.is_some() || !self.reading.tests.is_empty() {
            return self.choose(None, &[]).map(Some);
        }
        let no_columns = Annotations(Vec::new());
        let dropped = self.dropped_columns(&no_columns);
        self.describe(&no_columns, &[])?;
        self.about.set_aside.extend(dropped);
        Ok(None)
    }

    /// New objects need the metadata only for their labels or for a test, and only if it knows their ids.
    fn join<'a>(&self, frame: &'a mut Frame, has_labels: bool) -> Result<Option<Side<'a>>> {
        let reading = self.reading;
        let about = &self.about;
        let is_new = reading.is_for_new_objects();
        let is_tested =
            reading.tests.iter().any(|test| test.column != "id" && frame.has_column(&test.column));
        let is_needed = !has_labels || is_tested;
        // The positions and row numbers of new objects are those of other objects in it.
        let has_real_ids = !about.counts_rows && reading.join == Join::Id;
        if is_new && !(is_needed && has_real_ids) {
            return Ok(None);
        }
        let rows = match reading.join {
            Join::Position => frame.rows_by_position(about.ids.len())?,
            Join::Id => frame.rows_by_id(about, reading.ids.as_deref())?,
        };
        if is_new && rows.iter().all(Option::is_none) {
            return Ok(None);
        }
        Ok(Some(Side { frame, rows: Rows::Joined(rows) }))
    }

    /// Keeps those of the chosen objects that pass a test, and logs any column or value that it names in vain.
    fn apply_test(
        &mut self,
        test: &Test,
        sides: &Annotations<'_>,
        chosen: &mut Vec<usize>,
    ) -> Result<()> {
        let Some(cells) = self.tested_cells(test, sides)? else {
            self.log.refuse(settings::WHERE, &test.column, sides.no_column(&test.column));
            return Ok(());
        };
        let texts = Labels::new("", cells.iter().flatten().map(|(text, _)| text.clone()).collect());
        let test = test.for_values(&texts.values);
        let mut is_met = vec![false; test.values.len()];
        let mut passes = Vec::new();
        for (i, cell) in cells.iter().enumerate() {
            passes.push(match cell {
                Some((text, number)) => {
                    test.passes(text, *number, &mut is_met).map_err(|error| error.at_object(i))?
                }
                // An object without a row in the metadata passes, and is named by the join's own error.
                None => true,
            });
        }
        chosen.retain(|&i| passes[i]);
        for (value, is_met) in test.values.iter().zip(is_met) {
            if !is_met && !value.is_empty() {
                let error = invalid_parameter!("no object has {value:?} as its {}", test.column);
                let advice = did_you_mean(value, &texts.groups().0);
                let option = format!("{}={value}", test.column);
                self.log.refuse(settings::WHERE, &option, error.or(advice));
            }
        }
        Ok(())
    }

    /// Each object's cell in the column of a test. None if there is no such column.
    fn tested_cells(
        &self,
        test: &Test,
        sides: &Annotations<'_>,
    ) -> Result<Option<Vec<Option<TextAndValue>>>> {
        let ids = &self.about.ids;
        let with_numbers = |texts: &[String]| {
            texts.iter().map(|text| Some((text.clone(), text.parse().ok()))).collect()
        };
        let cells = match (test.column.as_str(), &self.about.labels) {
            ("id", _) if test.compares() => with_numbers(ids),
            // The id 1 is not the id 1.0.
            ("id", _) => ids.iter().map(|id| Some((id.clone(), None))).collect(),
            (name, _) if sides.has(name) => sides.cells(name, ids.len())?,
            (name, Some(labels)) if labels.column == name => with_numbers(&labels.values),
            _ => return Ok(None),
        };
        Ok(Some(cells))
    }

    /// Those of the columns to leave out that exist.
    fn dropped_columns(&mut self, sides: &Annotations<'_>) -> Vec<String> {
        let mut dropped = Vec::new();
        for name in &self.reading.dropped {
            if sides.has(name) || self.log.acted.contains(name) {
                dropped.push(name.clone());
            } else if !self.reading.was_set_aside(name) {
                self.log.refuse(settings::DROP, name, sides.no_column(name));
            }
        }
        dropped
    }

    /// Takes the labels, and the other columns that an analysis has asked for.
    fn describe(&mut self, sides: &Annotations<'_>, chosen: &[usize]) -> Result<()> {
        let reading = self.reading;
        self.about.labels = self.labels(sides, chosen)?.or(self.about.labels.take());
        let about = &mut self.about;
        about.set_aside.extend(about.labels.iter().map(|labels| labels.column.clone()));
        let may_be_missing =
            reading.is_for_new_objects() || reading.described_may_be_missing || reading.is_a_view;
        for name in reading.described.iter().chain(&reading.shown) {
            let is_elsewhere =
                about.name_of_labels().eq_ignore_ascii_case(name) || self.log.acted.contains(name);
            let is_required = !may_be_missing && !is_elsewhere;
            if is_required || sides.has(name) {
                about.columns.push(sides.column(name, chosen)?);
            }
        }
        let is_required = |name: &str| name != TOTALS && !reading.is_a_view;
        for name in reading.numbers.iter().filter(|name| is_required(name) || sides.has(name)) {
            about.numbers.push((name.clone(), sides.numbers(name, chosen)?));
            about.set_aside.push(name.clone());
        }
        let is_no_feature = |name: &&String| !reading.picked.contains(name) && sides.has(name);
        about.set_aside.extend(reading.described.iter().filter(is_no_feature).cloned());
        if !reading.is_for_new_objects() {
            about.columns_at_hand = sides.repeating(chosen, reading.takes_text);
        }
        about.group = reading.group.clone();
        Ok(())
    }

    /// Those of the named column, else the guessed ones. New objects may have none.
    fn labels(&self, sides: &Annotations<'_>, chosen: &[usize]) -> Result<Option<Labels>> {
        let reading = self.reading;
        let is_new = reading.is_for_new_objects();
        if let Some(name) = &reading.labels {
            if sides.has(name) {
                return sides.labels(name, chosen).map(Some);
            }
            // Formats such as FASTA have given their labels already.
            if name == self.about.name_of_labels() || reading.is_a_view {
                return Ok(None);
            }
            if !is_new {
                return Err(sides.no_column(name));
            }
        }
        let taken = reading
            .dropped
            .iter()
            .chain(&reading.group)
            .chain(&reading.long)
            .chain(&reading.picked);
        let may_be_any_text = !is_new && !reading.takes_text;
        sides.guess_labels(&Vec::from_iter(taken), chosen, may_be_any_text)
    }

    /// Takes these columns for the features, and accounts for the others.
    pub fn take_features(&mut self, frame: &Frame, columns: &[usize]) -> Result<()> {
        let reading = self.reading;
        let names = frame.names(columns.iter().copied());
        if names.is_empty() {
            let error = invalid_data!(
                "there is no column of numbers when it is read as {}",
                self.about.format
            );
            return Err(error
                .or("check the separator")
                .or(settings::FORMAT.after("name the format with")));
        }
        // The times of a series need no names.
        if reading.expected != Expected::Series
            && let Some(k) = names.iter().position(String::is_empty)
        {
            let place = (columns[k] + 1).to_string();
            let error = invalid_data!("column {place} has numbers but no name").or("name it");
            return Err(error.or(settings::IDS.to(place).then("if it holds the ids")));
        }
        let numeric = Vec::from_iter(columns.iter().copied().filter(|&k| !frame.is_text(k)));
        frame.table.check_marks(&numeric)?;
        if reading.kind.is_none() && reading.picked.is_empty() {
            rules::require_no_lost_columns(frame, self.about.name_of_labels(), reading.takes_text)?;
        }
        self.about.features = frame.table.notation.has_header.then(|| names.clone());
        self.about.column_names = names;
        self.about.set_aside.extend(frame.names(frame.with_role(&[Role::PassedOver])));
        self.about.gap =
            if reading.picked.is_empty() { empty_column_among(frame, columns) } else { None };
        self.list_unused(frame, columns);
        Ok(())
    }

    /// Names in the report the columns that nothing uses, unless the user has picked the features.
    pub fn list_unused(&mut self, frame: &Frame, features: &[usize]) {
        if !self.reading.picked.is_empty() {
            return;
        }
        let mut unused = frame.with_role(&[Role::Text, Role::Names, Role::Labels, Role::Empty]);
        unused.retain(|k| {
            !features.contains(k) && frame.table.name(*k) != self.about.name_of_labels()
        });
        self.log.not_used(&frame.names(unused));
    }

    /// Says in words what was found, for the report. `numbered` is added if the input has no ids.
    pub fn summarise(&mut self, objects: String, numbered: &str) {
        let mut parts = vec![objects];
        if let Some(labels) = &self.about.labels {
            let what = if labels.are_targets { "targets" } else { "groups" };
            parts.push(format!("{what} from {:?}", labels.column));
        }
        if self.about.is_numbered {
            parts.push(numbered.to_owned());
        }
        parts.append(&mut self.log.remarks);
        self.about.contents = parts.join("; ");
    }

    /// Summarises objects of these sizes, each with this many channels if it has any.
    pub fn summarise_sizes(
        &mut self,
        sizes: Vec<usize>,
        names: [&str; 2],
        unit: &str,
        channels: Option<usize>,
    ) {
        let least = sizes.iter().min().unwrap_or(&0);
        let most = sizes.iter().max().unwrap_or(&0);
        let from = if least == most { String::new() } else { format!("{least} to ") };
        let size = counted(*most, unit, &format!("{unit}s"));
        let channels = channels.map_or(String::new(), |count| {
            format!(" in {}", counted(count, "dimension", "dimensions"))
        });
        let objects = counted(sizes.len(), names[0], names[1]);
        self.summarise(format!("{objects} of {from}{size}{channels}"), "ids are their numbers");
    }
}

/// The name of the first empty column that stands between features, and is none itself.
fn empty_column_among(frame: &Frame, features: &[usize]) -> Option<String> {
    let span = *features.first()?..*features.last()?;
    let is_among = |k: &usize| span.contains(k) && !features.contains(k);
    let column = frame.with_role(&[Role::Empty]).into_iter().find(is_among)?;
    Some(frame.table.name(column).to_owned())
}
