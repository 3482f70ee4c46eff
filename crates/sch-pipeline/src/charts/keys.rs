//! What the colours and the shapes of a figure stand for.

use std::cmp::Reverse;

use sch_base::{Result, invalid_parameter};

use super::palette::{BLUE, GREY, INK, Palette};
use super::parts::{Legend, Look, extent};
use crate::dataset::{Column, Description, by_name};
use crate::settings;

/// The most levels that get a colour.
pub(super) const MOST_COLOURS: usize = 35;
/// The last shape, a cross, is kept for the objects without a level.
pub(super) const CROSS: usize = 7;
/// The shapes that take turns with the colours.
const PLAIN_SHAPES: usize = 5;
const RAMP_STEPS: usize = 64;
/// The colour of the markers in a legend of shapes.
const SHAPE_KEY: &str = "#555555";

/// The levels of a column that get a marker of their own.
pub(super) struct Levels {
    pub column: String,
    /// In the order of the legend. Some may have lost all their objects to a filter.
    pub names: Vec<String>,
    /// Each object's position among them, unless it has no value or is among the others.
    pub of_object: Vec<Option<usize>>,
    /// What the objects without a position are called.
    rest: &'static str,
}

impl Levels {
    /// If there are more than `most` levels, the smallest are left out.
    pub fn new(column: &Column, about: &Description, most: usize) -> Self {
        let (present, groups) = column.levels();
        let mut sizes = vec![0usize; present.len()];
        for &group in groups.iter().flatten() {
            sizes[group] += 1;
        }
        let mut largest = Vec::from_iter(0..present.len());
        largest.sort_by_key(|&group| Reverse(sizes[group]));
        let mut names =
            Vec::from_iter(largest.iter().take(most).map(|&group| present[group].clone()));

        // A level keeps its place, and so its colour, when a filter leaves others out.
        let unfiltered =
            about.unfiltered.iter().find(|all| all.name.eq_ignore_ascii_case(&column.name));
        let all = unfiltered.map(|all| all.levels().0).unwrap_or_default();
        if all.len() <= most && names.iter().all(|name| all.contains(name)) {
            names = all;
        }
        names.sort_by(|a, b| by_name(a, b));
        let place = |name: &String| names.iter().position(|other| other == name);
        let places = Vec::from_iter(present.iter().map(place));
        let is_label = column.name == about.name_of_labels();
        Self {
            column: column.name.clone(),
            of_object: groups.into_iter().map(|group| places[group?]).collect(),
            rest: match present.len() > most {
                true => "others",
                false if is_label => "no label",
                false => "missing",
            },
            names,
        }
    }

    /// The positions of those that some object has.
    pub fn present(&self) -> Vec<usize> {
        let mut is_present = vec![false; self.names.len()];
        for &level in self.of_object.iter().flatten() {
            is_present[level] = true;
        }
        (0..self.names.len()).filter(|&level| is_present[level]).collect()
    }

    /// The colour of each.
    pub fn colours(&self, palette: &Palette) -> Result<Vec<String>> {
        palette.require_levels(&self.column, &self.names)?;
        Ok(palette.colours(&self.names))
    }

    fn legend(&self, look: impl Fn(Option<usize>) -> Look) -> Legend {
        let named =
            self.present().into_iter().map(|level| (look(Some(level)), self.names[level].clone()));
        let rest = self.of_object.contains(&None).then(|| (look(None), self.rest.to_owned()));
        Legend::Levels { title: self.column.clone(), entries: named.chain(rest).collect() }
    }
}

/// A column of numbers, shown by a ramp of colours. A missing one is NaN.
struct Ramp {
    column: String,
    values: Vec<f64>,
    ends: (f64, f64),
    colours: Vec<String>,
}

impl Ramp {
    fn colour(&self, object: usize) -> &str {
        let value = self.values[object];
        let (low, high) = self.ends;
        if value.is_nan() {
            return GREY;
        }
        let share = if high > low { (value - low) / (high - low) } else { 0.5 };
        &self.colours[((share * RAMP_STEPS as f64) as usize).min(RAMP_STEPS - 1)]
    }

    fn legends(&self) -> Vec<Legend> {
        let Self { column, values, ends, colours } = self;
        let ramp = Legend::Ramp { title: column.clone(), colours: colours.clone(), ends: *ends };
        let entries = vec![(Look::new(GREY, 0), "missing".to_owned())];
        let missing = Legend::Levels { title: String::new(), entries };
        [ramp]
            .into_iter()
            .chain(values.iter().any(|value| value.is_nan()).then_some(missing))
            .collect()
    }
}

enum Colours {
    Plain,
    Levels(Levels, Vec<String>),
    Ramp(Ramp),
}

impl Colours {
    /// A ramp for a column of numbers, unless it is given as `factor(COL)`, and else its levels.
    fn of_column(about: &Description, text: &str, palette: &Palette) -> Result<Self> {
        let (name, is_factor) = column_named(text);
        let column = about.described(name)?;
        if !is_factor && let Some(values) = column.checked_numbers()? {
            return Ok(Self::Ramp(Ramp {
                column: name.to_owned(),
                values: values.to_vec(),
                ends: extent(values.iter().copied().filter(|value| !value.is_nan())),
                colours: palette.ramp(name, RAMP_STEPS)?,
            }));
        }
        Self::of_levels(&column, about, palette)
    }

    fn of_levels(column: &Column, about: &Description, palette: &Palette) -> Result<Self> {
        let levels = Levels::new(column, about, MOST_COLOURS);
        let colours = levels.colours(palette)?;
        Ok(Self::Levels(levels, colours))
    }
}

/// Without shapes of their own, groups differ in both colour and shape.
pub(super) struct Keys {
    colours: Colours,
    shapes: Option<Levels>,
}

/// The column of `COL` or of `factor(COL)`, and whether it is the second.
pub fn column_named(text: &str) -> (&str, bool) {
    text.strip_prefix("factor(")
        .and_then(|rest| rest.strip_suffix(')'))
        .map_or((text, false), |name| (name, true))
}

impl Keys {
    /// Without a column of colours, the labels give them.
    pub fn new(
        about: &Description,
        colour: Option<&str>,
        shape: Option<&str>,
        palette: &Palette,
    ) -> Result<Self> {
        let colours = match (colour, &about.labels) {
            (Some(text), _) => Colours::of_column(about, text, palette)?,
            (None, Some(labels)) => {
                let column = Column {
                    name: labels.column.clone(),
                    texts: labels.values.to_vec(),
                    numbers: None,
                };
                Colours::of_levels(&column, about, palette)?
            }
            (None, None) if matches!(palette, Palette::Usual) => Colours::Plain,
            (None, None) => {
                return Err(invalid_parameter!("a palette needs something to colour by")
                    .or(settings::COLOUR.after("name its column with")));
            }
        };
        let shape_column = shape.map(|text| about.described(column_named(text).0)).transpose()?;
        let shapes = shape_column.map(|column| Levels::new(&column, about, CROSS));
        Ok(Self { colours, shapes })
    }

    pub fn look(&self, object: usize) -> Look {
        let look = match &self.colours {
            Colours::Plain => Look::new(BLUE, 0),
            Colours::Levels(levels, colours) => self.of_level(levels.of_object[object], colours),
            Colours::Ramp(ramp) => Look::new(ramp.colour(object), 0),
        };
        match &self.shapes {
            Some(shapes) => Look { shape: shapes.of_object[object].unwrap_or(CROSS), ..look },
            None => look,
        }
    }

    fn of_level(&self, level: Option<usize>, colours: &[String]) -> Look {
        match level {
            None => Look::new(GREY, 0),
            Some(level) if self.shapes.is_some() => Look::new(&colours[level], 0),
            Some(level) => Look::new(&colours[level], level % PLAIN_SHAPES),
        }
    }

    /// An object's level of the colours and of the shapes.
    pub fn levels(&self, object: usize) -> [Option<usize>; 2] {
        let of_colours =
            if let Colours::Levels(levels, _) = &self.colours { Some(levels) } else { None };
        [of_colours, self.shapes.as_ref()].map(|levels| levels?.of_object[object])
    }

    /// The groups that ellipses go around, those of the colours or else of the shapes, each with its colour.
    pub fn groups(&self) -> Option<(&Levels, Vec<String>)> {
        if let Colours::Levels(levels, colours) = &self.colours {
            return Some((levels, colours.clone()));
        }
        self.shapes.as_ref().map(|levels| (levels, vec![INK.to_owned(); levels.names.len()]))
    }

    pub fn legends(&self) -> Vec<Legend> {
        let mut legends = match &self.colours {
            Colours::Plain => Vec::new(),
            Colours::Levels(levels, colours) => {
                vec![levels.legend(|level| self.of_level(level, colours))]
            }
            Colours::Ramp(ramp) => ramp.legends(),
        };
        let of_shape = |level: Option<usize>| Look::new(SHAPE_KEY, level.unwrap_or(CROSS));
        legends.extend(self.shapes.as_ref().map(|shapes| shapes.legend(of_shape)));
        legends
    }
}
