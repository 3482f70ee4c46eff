//! Inputs whose objects are series, sets, strings or trees.

use sch_base::invalid_data;
use sch_base::text::counted;
use sch_core::{Matrix, Result};
use sch_io::{Array, Content, Expected, Records, Table, without_padding};

use crate::objects::Objects;
use crate::shape::{free_columns, may_be_feature, row_numbers};
use crate::totals::{refuse_totals, summary_rows};
use crate::{Labels, Reading};

/// Objects that have been taken out of a file.
pub(crate) struct Found {
    pub objects: Objects,
    pub ids: Option<Vec<String>>,
    pub labels: Option<Labels>,
    /// For series in a table with a header, the names of their columns.
    pub times: Option<Vec<String>>,
    /// The table's column that they were in.
    pub column: Option<String>,
}

impl Found {
    /// Nothing if the content is plain rows of numbers, or a matrix. A UCR file has its labels first.
    pub fn of(content: &Content, reading: &Reading, ucr: bool) -> Result<Option<Self>> {
        Ok(Some(match content {
            Content::Series(records) => {
                Self::of_records(Objects::Series(records.objects.clone()), records)
            }
            Content::Strings(records) => {
                Self::of_records(Objects::Strings(records.objects.clone()), records)
            }
            Content::Trees(records) => Self::of_records(
                trees(&records.objects, |k| format!("line {}", records.lines[k]))?,
                records,
            ),
            _ if reading.kind.is_some_and(|kind| kind != crate::InputKind::Points)
                || reading.group.is_some() =>
            {
                return Ok(None);
            }
            Content::Array(array) => {
                return Ok(Self::of_array(array, reading.expected)?.map(Self::bare));
            }
            Content::Table(table) => return Self::of_table(table, reading, ucr),
        }))
    }

    fn bare(objects: Objects) -> Self {
        Self { objects, ids: None, labels: None, times: None, column: None }
    }

    fn of_records<T>(objects: Objects, records: &Records<T>) -> Self {
        let labels = Labels { column: "label".to_owned(), values: records.labels.clone() };
        let ids = Some(records.ids.clone()).filter(|ids| !ids.is_empty());
        Self {
            ids,
            labels: Some(labels).filter(|labels| !labels.values.is_empty()),
            ..Self::bare(objects)
        }
    }

    fn of_array(array: &Array, expected: Expected) -> Result<Option<Objects>> {
        let (length, channels) = match array.shape[..] {
            _ if array.values.is_empty() => return Ok(None),
            [_, length, channels] => (length, channels),
            [_, length] if expected == Expected::Series => (length, 1),
            _ => return Ok(None),
        };
        let one = |(k, values)| {
            without_padding(values, channels)
                .map_err(|error| error.within(format_args!("object \"{k}\"")))
        };
        let objects = (1..)
            .zip(array.values.chunks(length * channels))
            .map(one)
            .collect::<Result<Vec<Matrix>>>()?;
        Ok(Some(if expected == Expected::Sets {
            Objects::Sets(objects)
        } else {
            Objects::Series(objects)
        }))
    }

    fn of_table(table: &Table, reading: &Reading, ucr: bool) -> Result<Option<Self>> {
        let ids = table.ids().map(<[String]>::to_vec);
        if ucr || reading.expected == Expected::Series {
            let mut columns: Vec<usize> = match ucr {
                true => table.data_columns().map(|(position, _)| position).collect(),
                false => free_columns(table, reading)?
                    .into_iter()
                    .filter(|&k| table.column(k).is_numeric() || table.column(k).is_empty())
                    .filter(|&k| may_be_feature(table.column(k), reading))
                    .collect(),
            };
            let labels = columns
                .drain(..usize::from(ucr))
                .next()
                .map(|first| table.text(first))
                .transpose()?;
            let labels =
                labels.map(|values| Labels { column: "label".to_owned(), values: values.to_vec() });
            let times: Option<Vec<String>> = table
                .has_header()
                .then(|| columns.iter().map(|&k| table.column(k).name().to_owned()).collect());
            let series = table.padded_rows(&columns)?;
            if !ucr && reading.kind.is_none() {
                refuse_totals(
                    (series.len(), columns.len()),
                    |row, time| series[row].as_slice().get(time).copied().unwrap_or(0.0),
                    &summary_rows(table),
                    times.as_deref().unwrap_or_default(),
                )?;
            }
            return Ok(Some(Self { ids, labels, times, ..Self::bare(Objects::Series(series)) }));
        }
        for (name, expected) in [("sequence", Expected::Strings), ("tree", Expected::Trees)] {
            let Some(position) = table.find(name)? else { continue };
            let cells = table.text(position)?;
            // Unasked, a column of trial numbers or of tree species is not taken for the objects.
            let evident = match expected {
                Expected::Trees => cells[0].starts_with(['{', '(']),
                _ => {
                    !table.column(position).is_numeric() && reading.labels.as_deref() != Some(name)
                }
            };
            if reading.expected == expected || reading.expected == Expected::Anything && evident {
                if let Some(row) = cells.iter().position(String::is_empty) {
                    return Err(invalid_data!(
                        "{}: the {name} is empty; fill it in, or remove the row",
                        table.place(row)
                    ));
                }
                let objects = if expected == Expected::Trees {
                    trees(cells, |row| table.place(row))?
                } else {
                    Objects::Strings(cells.to_vec())
                };
                return Ok(Some(Self {
                    ids,
                    column: Some(name.to_owned()),
                    ..Self::bare(objects)
                }));
            }
        }
        Ok(None)
    }

    /// The ids, and the objects in words.
    pub fn describe(&self) -> (Vec<String>, String) {
        let (sizes, names, units): (Vec<usize>, _, _) = match &self.objects {
            Objects::Strings(strings) => (
                strings.iter().map(|text| text.chars().count()).collect(),
                ["string", "strings"],
                ["letter", "letters"],
            ),
            Objects::Trees(trees) => (
                trees.iter().map(|tree| tree.labels().len()).collect(),
                ["tree", "trees"],
                ["node", "nodes"],
            ),
            Objects::Series(series) => (
                series.iter().map(Matrix::rows).collect(),
                ["series", "series"],
                ["point", "points"],
            ),
            Objects::Sets(sets) => {
                (sets.iter().map(Matrix::rows).collect(), ["set", "sets"], ["point", "points"])
            }
            _ => (Vec::new(), ["object", "objects"], ["part", "parts"]),
        };
        let (least, most) = (sizes.iter().min().unwrap_or(&0), sizes.iter().max().unwrap_or(&0));
        let range = if least == most { least.to_string() } else { format!("{least} to {most}") };
        let unit = units[usize::from(*most != 1)];
        let mut words = format!("{} of {range} {unit}", counted(sizes.len(), names[0], names[1]));
        if let Objects::Series(all) | Objects::Sets(all) = &self.objects {
            words += &format!(" in {}", counted(all[0].columns(), "dimension", "dimensions"));
        }
        (self.ids.clone().unwrap_or_else(|| row_numbers(sizes.len())), words)
    }
}

fn trees(texts: &[String], place: impl Fn(usize) -> String) -> Result<Objects> {
    let parse = |(k, text): (usize, &String)| {
        text.parse().map_err(|error: sch_core::Error| error.within(place(k)))
    };
    texts.iter().enumerate().map(parse).collect::<Result<_>>().map(Objects::Trees)
}
