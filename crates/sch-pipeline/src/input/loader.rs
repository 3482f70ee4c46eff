//! The steps that every kind of input shares: joining the metadata, picking the objects, and finding
//! their labels. They come before the numbers are checked, so a faulty object can be left out.

use sch_base::suggestions::Setting;
use sch_base::text::{counted, did_you_mean};
use sch_base::{Context, Result, invalid_data, invalid_parameter};
use sch_io::formats::Expected;

use super::annotations::{Annotations, Rows, Side};
use super::reading::{Join, Log, Reading};
use super::roles::{Frame, Role};
use super::rules;
use crate::dataset::{Description, Labels, TOTALS, are_row_numbers, row_numbers};

/// One input on its way to a dataset.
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
        self.about.ids = ids.unwrap_or_else(|| row_numbers(count)).into();
    }

    /// Returns the positions of the objects that are kept, and leaves the description about those alone.
    pub fn choose(&mut self, table: Option<Side<'_>>, excluded: &[usize]) -> Result<Vec<usize>> {
        let reading = self.reading;
        let predicted = reading.target.as_ref().or(reading.labels.as_ref());
        let has_labels = table.as_ref().zip(predicted).is_some_and(|(side, name)| side.has(name));
        let mut metadata = self.metadata.take();
        let joined =
            metadata.as_mut().map(|frame| self.join(frame, has_labels)).transpose()?.flatten();
        let columns_of_metadata =
            joined.iter().flat_map(|side| side.frame.names(side.frame.data_columns()));
        self.about.named = reading.named().cloned().chain(columns_of_metadata).collect();
        let mut sides = Annotations(table.into_iter().chain(joined).collect());

        let count = self.about.ids.len();
        let mut chosen = Vec::from_iter((0..count).filter(|i| excluded.binary_search(i).is_err()));
        self.apply_tests(&sides, &mut chosen)?;
        if chosen.is_empty() {
            let unmet = self.log.idle.drain(..).find(|option| option.setting == Setting::Where);
            let too_strict =
                || invalid_data!("no object is left").or(Setting::Where.after("loosen"));
            return Err(unmet.map_or_else(too_strict, |option| option.refusal));
        }
        sides.require_rows(&chosen, &self.about.ids)?;
        if chosen.len() < count {
            self.log.remarks.push(format!("{} left out", count - chosen.len()));
            self.about = self.about.select(&chosen);
        }
        let dropped = self.dropped_columns(&sides);
        if has_labels && reading.fitted.is_some() {
            sides.0.truncate(1);
        }
        self.describe(&sides, &chosen)?;
        self.about.set_aside.extend(dropped);
        Ok(chosen)
    }

    /// New objects need the metadata only for their labels or for a test, and only if it knows their ids.
    fn join<'a>(&self, frame: &'a mut Frame, has_labels: bool) -> Result<Option<Side<'a>>> {
        let reading = self.reading;
        let about = &self.about;
        let is_new = reading.fitted.is_some();
        let is_tested = reading.tests.iter().any(|test| {
            test.column != "id" && matches!(frame.table.find(&test.column), Ok(Some(_)))
        });
        // The positions and row numbers of new objects are those of other objects in it.
        if is_new
            && (has_labels && !is_tested || about.counts_rows || reading.join == Join::Position)
        {
            return Ok(None);
        }
        let rows = match reading.join {
            Join::Position => frame.rows_by_position(about.ids.len())?,
            Join::Id => frame.rows_by_id(about, reading.ids.as_deref())?,
        };
        let is_unknown = is_new && rows.iter().all(Option::is_none);
        Ok((!is_unknown).then_some(Side { frame, rows: Rows::Joined(rows) }))
    }

    fn apply_tests(&mut self, sides: &Annotations<'_>, chosen: &mut Vec<usize>) -> Result<()> {
        let as_cells = |texts: &[String]| {
            texts.iter().map(|text| Some((text.clone(), text.parse().ok()))).collect()
        };
        for test in &self.reading.tests {
            let labels = self.about.labels.as_ref().filter(|labels| labels.column == test.column);
            let cells: Vec<_> = match (test.column.as_str(), labels) {
                // The id 1 is not the id 1.0.
                ("id", _) if !test.compares() => {
                    self.about.ids.iter().map(|id| Some((id.clone(), None))).collect()
                }
                ("id", _) => as_cells(&self.about.ids),
                (name, _) if sides.has(name) => sides.cells(name, self.about.ids.len())?,
                (_, Some(labels)) => as_cells(&labels.values),
                (name, None) => {
                    self.log.refuse(Setting::Where, name, sides.no_column(name));
                    continue;
                }
            };
            let values =
                Labels::new("", cells.iter().flatten().map(|(text, _)| text.clone()).collect());
            let test = test.for_values(&values.values);
            let mut is_met = vec![false; test.values.len()];
            let mut passes = Vec::new();
            for (i, cell) in cells.iter().enumerate() {
                // An object without a row in the metadata passes, and is named by the join's own error.
                let verdict = cell
                    .as_ref()
                    .map_or(Ok(true), |(text, number)| test.passes(text, *number, &mut is_met));
                passes.push(verdict.map_err(|error| error.at_object(i))?);
            }
            chosen.retain(|&i| passes[i]);
            for (value, _) in test
                .values
                .iter()
                .zip(is_met)
                .filter(|(value, is_met)| !is_met && !value.is_empty())
            {
                let error = invalid_parameter!("no object has {value:?} as its {}", test.column);
                let advice = did_you_mean(value, &values.groups().0);
                self.log.refuse(
                    Setting::Where,
                    &format!("{}={value}", test.column),
                    error.or(advice),
                );
            }
        }
        Ok(())
    }

    /// Those of the columns to leave out that exist.
    fn dropped_columns(&mut self, sides: &Annotations<'_>) -> Vec<String> {
        let mut dropped = Vec::new();
        for name in &self.reading.dropped {
            if sides.has(name) || self.log.acted.contains(name) {
                dropped.push(name.clone());
            } else if !self.reading.fitted.iter().flatten().any(|other| other == name) {
                self.log.refuse(Setting::Drop, name, sides.no_column(name));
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
        let may_be_missing = reading.fitted.is_some() || reading.described_may_be_missing;
        for name in reading.described.iter().chain(&reading.shown) {
            let is_elsewhere =
                about.name_of_labels().eq_ignore_ascii_case(name) || self.log.acted.contains(name);
            if sides.has(name) || !may_be_missing && !is_elsewhere {
                about.columns.push(sides.column(name, chosen)?);
            }
        }
        for name in reading.numbers.iter().filter(|name| *name != TOTALS || sides.has(name)) {
            about.numbers.push((name.clone(), sides.numbers(name, chosen)?));
            about.set_aside.push(name.clone());
        }
        let is_no_feature = |name: &&String| !reading.picked.contains(name) && sides.has(name);
        about.set_aside.extend(reading.described.iter().filter(is_no_feature).cloned());
        if reading.fitted.is_none() {
            about.columns_at_hand = sides.repeating(chosen, reading.takes_text);
        }
        about.group = reading.group.clone();
        Ok(())
    }

    /// Those of the named column, else the guessed ones. New objects may have none.
    fn labels(&self, sides: &Annotations<'_>, chosen: &[usize]) -> Result<Option<Labels>> {
        let reading = self.reading;
        let is_new = reading.fitted.is_some();
        let are_in_the_records = reading.labels.as_deref() == Some(self.about.name_of_labels());
        match reading.labels.as_deref() {
            Some(name) if sides.has(name) || !is_new && !are_in_the_records => {
                sides.labels(name, chosen).map(Some)
            }
            Some(_) if are_in_the_records => Ok(None),
            _ => {
                let taken = reading
                    .dropped
                    .iter()
                    .chain(&reading.group)
                    .chain(&reading.long)
                    .chain(&reading.picked);
                sides.guess_labels(&Vec::from_iter(taken), chosen, !is_new && !reading.takes_text)
            }
        }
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
                .or(Setting::Format.after("name the format with")));
        }
        if let Some(k) =
            names.iter().position(String::is_empty).filter(|_| reading.expected != Expected::Series)
        {
            let place = (columns[k] + 1).to_string();
            let error = invalid_data!("column {place} has numbers but no name").or("name it");
            return Err(error.or(Setting::Ids.to(place).then("if it holds the ids")));
        }
        frame
            .table
            .check_marks(&Vec::from_iter(columns.iter().copied().filter(|&k| !frame.is_text(k))))?;
        if reading.kind.is_none() && reading.picked.is_empty() {
            rules::require_no_lost_columns(frame, self.about.name_of_labels(), reading.takes_text)?;
        }
        self.about.features = frame.table.notation.has_header.then(|| names.clone());
        self.about.column_names = names;
        self.about.set_aside.extend(frame.names(frame.with_role(&[Role::PassedOver])));
        let is_inner_gap = |k: &usize| {
            (columns[0]..columns[columns.len() - 1]).contains(k) && !columns.contains(k)
        };
        let gap = frame
            .with_role(&[Role::Empty])
            .into_iter()
            .find(is_inner_gap)
            .filter(|_| reading.picked.is_empty());
        self.about.gap = gap.map(|k| frame.table.name(k).to_owned());
        self.list_unused(frame, columns);
        Ok(())
    }

    /// Names in the report the columns that nothing uses, unless the user has picked the features.
    pub fn list_unused(&mut self, frame: &Frame, features: &[usize]) {
        let mut unused = frame.with_role(&[Role::Text, Role::Names, Role::Labels, Role::Empty]);
        unused.retain(|k| {
            !features.contains(k) && frame.table.name(*k) != self.about.name_of_labels()
        });
        if self.reading.picked.is_empty() {
            self.log.not_used(&frame.names(unused));
        }
    }

    /// Says in words what was found, for the report.
    pub fn summarise(&mut self, objects: String, numbered: &str) {
        let mut parts = vec![objects];
        if let Some(labels) = &self.about.labels {
            let what = if labels.are_targets { "targets" } else { "groups" };
            parts.push(format!("{what} from {:?}", labels.column));
        }
        parts.extend(self.about.is_numbered.then(|| numbered.to_owned()));
        parts.append(&mut self.log.remarks);
        self.about.contents = parts.join("; ");
    }

    /// Summarises objects of these sizes, each with so many channels if it has any.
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
