//! The step that every kind of input shares: joining the metadata, picking the objects, and finding
//! their labels. It comes before their numbers are checked, so a faulty object can be left out.

use std::collections::HashMap;

use sch_base::notice::Notice;
use sch_base::text::{counted, suggestion};
use sch_base::way_out::Setting;
use sch_base::{Context, Result, invalid_data, invalid_parameter};

use super::annotations::{Annotations, Rows, Side};
use super::reading::{Log, Reading};
use super::roles::Frame;
use crate::dataset::{Description, Labels, TOTALS, row_numbers};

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
        self.about.ids = ids.unwrap_or_else(|| row_numbers(count)).into();
    }

    /// Returns the positions of the objects that are kept, and leaves the description about those alone.
    pub fn choose(&mut self, own: Option<Side<'_>>, excluded: &[usize]) -> Result<Vec<usize>> {
        let (reading, mut metadata) = (self.reading, self.metadata.take());
        if let Some(frame) = &mut metadata {
            if !self.about.is_numbered {
                self.log.notices.extend(frame.match_key(&self.about.ids, reading.ids.is_some()));
            }
            frame.ids().map_err(|error| error.within(format_args!("in {}", frame.name)))?;
        }
        let predicted = reading.target.as_ref().or(reading.labels.as_ref());
        let has_labels = own.as_ref().zip(predicted).is_some_and(|(own, name)| own.has(name));
        let joined = metadata.as_ref().and_then(|frame| self.join(frame, has_labels));
        let mut sides = Annotations(own.into_iter().chain(joined).collect());
        let mut chosen: Vec<usize> =
            (0..self.about.ids.len()).filter(|i| excluded.binary_search(i).is_err()).collect();
        self.apply_tests(&sides, &mut chosen)?;
        if chosen.is_empty() {
            let unmet =
                self.log.idle.drain(..).find(|((setting, _), _)| *setting == Setting::Where);
            return Err(unmet.map_or_else(
                || invalid_data!("no object is left").or(Setting::Where.after("loosen")),
                |(_, error)| error,
            ));
        }
        sides.require_rows(&chosen, &self.about.ids)?;
        if chosen.len() < self.about.ids.len() {
            self.log.remarks.push(format!("{} left out", self.about.ids.len() - chosen.len()));
            self.about = self.about.select(&chosen);
        }

        let is_known = |name: &&String| sides.has(name) || self.log.acted.contains(name);
        let (dropped, unknown): (Vec<&String>, Vec<&String>) =
            reading.dropped.iter().partition(is_known);
        for name in unknown
            .into_iter()
            .filter(|name| !reading.fitted.iter().flatten().any(|own| own == *name))
        {
            self.log.idle.push(((Setting::Drop, name.clone()), sides.no_column(name)));
        }
        if has_labels && reading.fitted.is_some() {
            sides.0.truncate(1);
        }
        self.about.labels = self.labels(&sides, &chosen)?.or(self.about.labels.take());
        let is_label = |name: &str| {
            self.about.labels.as_ref().is_some_and(|own| own.column.eq_ignore_ascii_case(name))
        };
        let may_be_missing = reading.fitted.is_some() || reading.described_may_be_missing;
        for name in reading.described.iter().filter(|name| {
            sides.has(name) || !may_be_missing && !is_label(name) && !self.log.acted.contains(name)
        }) {
            self.about.columns.push(sides.column(name, &chosen, &mut self.log.notices)?);
        }
        for name in reading.numbers.iter().filter(|name| *name != TOTALS || sides.has(name)) {
            let values = sides.numbers(name, &chosen, &mut self.log.notices)?;
            self.about.numbers.push((name.clone(), values));
        }
        if reading.fitted.is_none() {
            self.about.columns_at_hand = sides.repeating(&chosen, reading.takes_text);
        }
        let labels = self.about.labels.iter().map(|labels| &labels.column);
        let numbers = self.about.numbers.iter().map(|(name, _)| name);
        let described = reading
            .described
            .iter()
            .filter(|name| !reading.picked.contains(name) && sides.has(name));
        self.about.set_aside =
            labels.chain(numbers).chain(described).chain(dropped).cloned().collect();
        self.about.group = reading.group.clone();
        Ok(chosen)
    }

    /// New objects need the metadata only for their labels or for a test, and only if it knows their ids.
    /// Their row numbers are those of other objects in it.
    fn join<'a>(&mut self, frame: &'a Frame, has_labels: bool) -> Option<Side<'a>> {
        let places: HashMap<_, usize> = frame.table.texts(frame.id_column()?).zip(0..).collect();
        let rows: Vec<Option<usize>> =
            self.about.ids.iter().map(|id| places.get(id.as_str()).copied()).collect();
        let is_tested = self.reading.tests.iter().any(|test| {
            matches!(frame.table.find(&test.column), Ok(Some(_))) && test.column != "id"
        });
        let is_unknown =
            || *self.about.ids == row_numbers(rows.len()) || rows.iter().all(Option::is_none);
        if self.reading.fitted.is_some() && (has_labels && !is_tested || is_unknown()) {
            return None;
        }
        if self.about.is_numbered && rows.iter().any(Option::is_some) {
            let cause = format!(
                "the objects have no ids, so their numbers from 1 are joined to the ids of {}",
                frame.name
            );
            self.log.notices.push(
                Notice::warning(cause)
                    .or(Setting::Ids.after("if a column holds the ids, name it with")),
            );
        }
        Some(Side { frame, rows: Rows::Joined(rows) })
    }

    fn apply_tests(&mut self, sides: &Annotations<'_>, chosen: &mut Vec<usize>) -> Result<()> {
        for test in &self.reading.tests {
            let labels = self.about.labels.as_ref().filter(|own| own.column == test.column);
            let as_text = |text: &String| Some((text.clone(), None));
            let cells = match (test.column.as_str(), labels) {
                ("id", _) if !test.compares() => self.about.ids.iter().map(as_text).collect(),
                ("id", _) => {
                    self.about.ids.iter().map(|id| Some((id.clone(), id.parse().ok()))).collect()
                }
                (name, _) if sides.has(name) => {
                    sides.cells(name, self.about.ids.len(), &mut self.log.notices)?
                }
                (_, Some(labels)) => labels
                    .values
                    .iter()
                    .map(|text| Some((text.clone(), text.parse().ok())))
                    .collect(),
                (name, None) => {
                    self.log.idle.push(((Setting::Where, name.to_owned()), sides.no_column(name)));
                    continue;
                }
            };
            let values =
                Labels::new("", cells.iter().flatten().map(|(text, _)| text.clone()).collect());
            let test = test.for_values(&values.values);
            // An object without a row in the metadata passes, and is named by the join's own error.
            let mut met = vec![false; test.values.len()];
            let passes = cells.iter().enumerate().map(|(i, cell)| {
                cell.as_ref().map_or(Ok(true), |(text, number)| {
                    test.passes(text, *number, &mut met).map_err(|error| error.at_object(i))
                })
            });
            let passes: Vec<bool> = passes.collect::<Result<_>>()?;
            chosen.retain(|&i| passes[i]);
            for (value, _) in
                test.values.iter().zip(met).filter(|(value, met)| !met && !value.is_empty())
            {
                let error = invalid_parameter!("no object has {value:?} as its {}", test.column);
                let key = (Setting::Where, format!("{}={value}", test.column));
                self.log.idle.push((key, error.or(suggestion(value, &values.groups().0))));
            }
        }
        Ok(())
    }

    /// Those of the named column, else the guessed ones. New objects may have none.
    fn labels(&self, sides: &Annotations<'_>, chosen: &[usize]) -> Result<Option<Labels>> {
        let (reading, is_new) = (self.reading, self.reading.fitted.is_some());
        let is_own =
            |name: &str| self.about.labels.as_ref().is_some_and(|labels| labels.column == name);
        match reading.labels.as_deref() {
            Some(name) if sides.has(name) || !is_new && !is_own(name) => {
                sides.labels(name, chosen).map(Some)
            }
            Some(name) if is_own(name) => Ok(None),
            _ => {
                let taken = reading.dropped.iter().chain(&reading.group).chain(&reading.long);
                sides.guess_labels(&Vec::from_iter(taken), chosen, !is_new && !reading.takes_text)
            }
        }
    }

    /// Says in words what was found, for the report.
    pub fn summarise(&mut self, objects: String, numbered: &str) {
        let groups = self.about.labels.as_ref().map(|labels| {
            format!(
                "{} from {:?}",
                if labels.are_targets { "targets" } else { "groups" },
                labels.column
            )
        });
        let parts = [objects]
            .into_iter()
            .chain(groups)
            .chain(self.about.is_numbered.then(|| numbered.to_owned()));
        self.about.contents =
            parts.chain(self.log.remarks.drain(..)).collect::<Vec<_>>().join("; ");
    }

    /// Summarises objects of these sizes, each with so many channels if it has any.
    pub fn summarise_sizes(
        &mut self,
        sizes: Vec<usize>,
        names: [&str; 2],
        unit: &str,
        channels: Option<usize>,
    ) {
        let (least, most) = (sizes.iter().min().unwrap_or(&0), sizes.iter().max().unwrap_or(&0));
        let from = if least == most { String::new() } else { format!("{least} to ") };
        let size = counted(*most, unit, &format!("{unit}s"));
        let channels = channels.map_or(String::new(), |count| {
            format!(" in {}", counted(count, "dimension", "dimensions"))
        });
        let objects = counted(sizes.len(), names[0], names[1]);
        self.summarise(format!("{objects} of {from}{size}{channels}"), "ids are their numbers");
    }
}
