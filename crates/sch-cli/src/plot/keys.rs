//! What the colours and the shapes on a map stand for.

use std::cmp::Reverse;

use sch_base::Result;
use sch_base::text::Rounded;
use sch_pipeline::dataset::{Column, Description};

use super::axis::extent;
use super::figure::Figure;
use super::style::{COLOURS, INK, Marker, RAMP_STEPS, SHAPES, ramp};
use super::text::with_minus_signs;

/// The last shape, a cross, is kept for the objects without a level.
const SHAPE_OF_REST: usize = SHAPES - 1;
/// The colour of the markers in a legend of shapes.
const SHAPE_KEY: &str = "#555555";

/// The levels of a column that get a marker of their own.
pub struct Levels {
    column: String,
    /// In the order of the legend.
    pub names: Vec<String>,
    /// Each object's position among them, unless it has no value or is among the others.
    pub of_object: Vec<Option<usize>>,
    /// What the objects without a position are called.
    rest: &'static str,
}

impl Levels {
    /// `groups` has each object's position among the `names`. If there are more than `most` levels, the
    /// smallest are left out. Otherwise the objects without one are called `missing`.
    fn new(
        column: &str,
        (names, groups): (Vec<String>, Vec<Option<usize>>),
        most: usize,
        missing: &'static str,
    ) -> Self {
        let mut sizes = vec![0usize; names.len()];
        for &group in groups.iter().flatten() {
            sizes[group] += 1;
        }
        let mut shown = Vec::from_iter((0..names.len()).filter(|&group| sizes[group] > 0));
        let rest = if shown.len() > most { "others" } else { missing };
        shown.sort_by_key(|&group| Reverse(sizes[group]));
        shown.truncate(most);
        // Sorted names keep their colours when the rows are shuffled. Numbers come first, by value.
        let number = |group: usize| names[group].parse().unwrap_or(f64::INFINITY);
        shown
            .sort_by(|&a, &b| f64::total_cmp(&number(a), &number(b)).then(names[a].cmp(&names[b])));
        let mut places = vec![None; names.len()];
        for (place, &group) in shown.iter().enumerate() {
            places[group] = Some(place);
        }
        Self {
            column: column.to_owned(),
            names: shown.iter().map(|&group| names[group].clone()).collect(),
            of_object: groups.into_iter().map(|group| places[group?]).collect(),
            rest,
        }
    }

    fn of_column(column: &Column, most: usize) -> Self {
        Self::new(&column.name, column.levels(), most, "missing")
    }

    /// An empty label counts as none.
    fn of_labels(about: &Description, most: usize) -> Option<Self> {
        let labels = about.labels.as_ref()?;
        let (names, groups) = labels.groups();
        let if_named = |group: usize| (!names[group].is_empty()).then_some(group);
        let groups = groups.into_iter().map(if_named).collect();
        let names = names.into_iter().map(str::to_owned).collect();
        Some(Self::new(&labels.column, (names, groups), most, "no label"))
    }

    fn into_texts(self) -> Vec<String> {
        [vec![self.column], self.names].concat()
    }

    fn legend(&self, figure: &mut Figure, marker: impl Fn(Option<usize>) -> Marker) {
        let named = self.names.iter().enumerate();
        let mut entries = Vec::from_iter(named.map(|(k, name)| (marker(Some(k)), name.clone())));
        if self.of_object.contains(&None) {
            entries.push((marker(None), self.rest.to_owned()));
        }
        figure.legend(&self.column, &entries);
    }
}

/// A column of numbers, shown by a ramp of colours. A missing one is NaN.
struct Ramp {
    column: String,
    values: Vec<f64>,
    low: f64,
    high: f64,
}

impl Ramp {
    fn new(column: &str, values: Vec<f64>) -> Self {
        let (low, high) = extent(values.iter().copied().filter(|value| !value.is_nan()));
        Self { column: column.to_owned(), values, low, high }
    }

    fn marker(&self, object: usize) -> Marker {
        let value = self.values[object];
        if value.is_nan() {
            return Marker::NEUTRAL;
        }
        let share =
            if self.high > self.low { (value - self.low) / (self.high - self.low) } else { 0.5 };
        Marker::NEUTRAL.coloured(ramp(share))
    }

    fn legend(&self, figure: &mut Figure) {
        let shares = (0..RAMP_STEPS).map(|step| step as f64 / (RAMP_STEPS - 1) as f64);
        let ends = [self.low, self.high].map(|end| with_minus_signs(&Rounded(end).to_string()));
        figure.ramp(&self.column, &Vec::from_iter(shares.map(ramp)), &ends);
        if self.values.iter().any(|value| value.is_nan()) {
            figure.legend("", &[(Marker::NEUTRAL, "missing".to_owned())]);
        }
    }
}

enum Colours {
    Plain,
    Levels(Levels),
    Ramp(Ramp),
}

impl Colours {
    /// A ramp for a column of numbers, unless it is given as `factor(COL)`, and else its levels.
    fn of_column(about: &Description, text: &str, most_levels: usize) -> Result<Self> {
        let (name, is_factor) = column_named(text);
        let column = about.described(name)?;
        if !is_factor && let Some(values) = column.checked_numbers()? {
            return Ok(Self::Ramp(Ramp::new(name, values.to_vec())));
        }
        Ok(Self::Levels(Levels::of_column(&column, most_levels)))
    }
}

/// Without shapes of their own, groups differ in both colour and shape.
pub struct Keys {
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
    pub fn new(about: &Description, colour: Option<&str>, shape: Option<&str>) -> Result<Self> {
        let most_levels = if shape.is_some() { COLOURS.len() } else { Marker::COUNT };
        let colours = match colour {
            Some(text) => Colours::of_column(about, text, most_levels)?,
            None => Levels::of_labels(about, most_levels).map_or(Colours::Plain, Colours::Levels),
        };
        let shape_column = shape.map(|text| about.described(column_named(text).0)).transpose()?;
        let shapes = shape_column.map(|column| Levels::of_column(&column, SHAPE_OF_REST));
        Ok(Self { colours, shapes })
    }

    pub fn marker(&self, object: usize) -> Marker {
        let marker = match &self.colours {
            Colours::Plain => Marker::nth(0),
            Colours::Levels(levels) => self.of_level(levels.of_object[object]),
            Colours::Ramp(ramp) => ramp.marker(object),
        };
        match &self.shapes {
            Some(shapes) => marker.shaped(shapes.of_object[object].unwrap_or(SHAPE_OF_REST)),
            None => marker,
        }
    }

    fn of_level(&self, level: Option<usize>) -> Marker {
        match (level, &self.shapes) {
            (None, _) => Marker::NEUTRAL,
            (Some(level), None) => Marker::nth(level),
            (Some(level), Some(_)) => Marker::NEUTRAL.coloured(COLOURS[level]),
        }
    }

    /// The groups that ellipses go around, those of the colours or else of the shapes, each with its colour.
    pub fn groups(&self) -> Option<(&Levels, Vec<&'static str>)> {
        if let Colours::Levels(levels) = &self.colours {
            let colours = (0..levels.names.len()).map(|level| self.of_level(Some(level)).colour);
            return Some((levels, colours.collect()));
        }
        self.shapes.as_ref().map(|levels| (levels, vec![INK; levels.names.len()]))
    }

    /// The names of the columns and of the levels that the legends show.
    pub fn texts(self) -> Vec<String> {
        let of_colours = match self.colours {
            Colours::Plain => Vec::new(),
            Colours::Levels(levels) => levels.into_texts(),
            Colours::Ramp(ramp) => vec![ramp.column],
        };
        [of_colours, self.shapes.map(Levels::into_texts).unwrap_or_default()].concat()
    }

    pub fn legends(&self, figure: &mut Figure) {
        match &self.colours {
            Colours::Plain => {}
            Colours::Levels(levels) => levels.legend(figure, |level| self.of_level(level)),
            Colours::Ramp(ramp) => ramp.legend(figure),
        }
        if let Some(shapes) = &self.shapes {
            shapes.legend(figure, |level| {
                Marker::NEUTRAL.coloured(SHAPE_KEY).shaped(level.unwrap_or(SHAPE_OF_REST))
            });
        }
    }
}
