//! What the colours and the shapes on a map stand for.

use sch_base::Result;
use sch_base::text::Rounded;
use sch_pipeline::dataset::{Column, Description};

use super::axis::extent;
use super::figure::Figure;
use super::style::{COLOURS, INK, Marker, RAMP_STEPS, SHAPES, ramp};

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
    /// If there are more than `most` levels, the smallest are left out.
    fn new(
        column: &str,
        (names, groups): (Vec<String>, Vec<Option<usize>>),
        most: usize,
        missing: &'static str,
    ) -> Self {
        let mut sizes = vec![0usize; names.len()];
        groups.iter().flatten().for_each(|&group| sizes[group] += 1);
        let mut shown = Vec::from_iter((0..names.len()).filter(|&group| sizes[group] > 0));
        let rest = if shown.len() > most { "others" } else { missing };
        shown.sort_by_key(|&group| std::cmp::Reverse(sizes[group]));
        shown.truncate(most);
        // Sorted names keep their colours when the rows are shuffled.
        let number = |group: usize| names[group].parse().unwrap_or(f64::INFINITY);
        shown
            .sort_by(|&a, &b| f64::total_cmp(&number(a), &number(b)).then(names[a].cmp(&names[b])));
        let mut places = vec![None; names.len()];
        shown.iter().enumerate().for_each(|(place, &group)| places[group] = Some(place));
        Self {
            column: column.to_owned(),
            names: shown.iter().map(|&group| names[group].clone()).collect(),
            of_object: groups.into_iter().map(|group| places[group?]).collect(),
            rest,
        }
    }

    fn legend(&self, figure: &mut Figure, marker: impl Fn(Option<usize>) -> Marker) {
        let named = self.names.iter().enumerate().map(|(k, name)| (marker(Some(k)), name.clone()));
        let rest = self.of_object.contains(&None).then(|| (marker(None), self.rest.to_owned()));
        figure.legend(&self.column, &Vec::from_iter(named.chain(rest)));
    }
}

enum Colours {
    Plain,
    Levels(Levels),
    /// The column, its values, and their extent.
    Ramp(String, Vec<f64>, (f64, f64)),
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
        let levels = |column: &Column, most: usize| {
            Levels::new(&column.name, column.levels(), most, "missing")
        };
        let most = if shape.is_some() { COLOURS.len() } else { Marker::COUNT };
        let colours = match (colour.map(column_named), &about.labels) {
            (Some((name, is_factor)), _) => {
                let column = about.described(name)?;
                match if is_factor { None } else { column.checked_numbers()? } {
                    Some(values) => Colours::Ramp(
                        name.to_owned(),
                        values.to_vec(),
                        extent(values.iter().copied().filter(|x| !x.is_nan())),
                    ),
                    None => Colours::Levels(levels(&column, most)),
                }
            }
            (None, Some(labels)) => {
                let (names, groups) = labels.groups();
                let groups = groups
                    .into_iter()
                    .map(|group| (!names[group].is_empty()).then_some(group))
                    .collect();
                Colours::Levels(Levels::new(
                    &labels.column,
                    (names.into_iter().map(str::to_owned).collect(), groups),
                    most,
                    "no label",
                ))
            }
            (None, None) => Colours::Plain,
        };
        let shapes = shape.map(|name| about.described(column_named(name).0)).transpose()?;
        Ok(Self { colours, shapes: shapes.map(|column| levels(&column, SHAPES - 1)) })
    }

    pub fn marker(&self, object: usize) -> Marker {
        let marker = match &self.colours {
            Colours::Plain => Marker::nth(0),
            Colours::Levels(levels) => self.of_level(levels.of_object[object]),
            Colours::Ramp(_, values, _) if values[object].is_nan() => Marker::NEUTRAL,
            Colours::Ramp(_, values, (low, high)) => {
                Marker::NEUTRAL.coloured(ramp(if high > low {
                    (values[object] - low) / (high - low)
                } else {
                    0.5
                }))
            }
        };
        self.shapes
            .as_ref()
            .map_or(marker, |own| marker.shaped(own.of_object[object].unwrap_or(SHAPES - 1)))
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
        match (&self.colours, &self.shapes) {
            (Colours::Levels(own), _) => {
                Some((own, (0..own.names.len()).map(|k| self.of_level(Some(k)).colour).collect()))
            }
            (_, shapes) => shapes.as_ref().map(|own| (own, vec![INK; own.names.len()])),
        }
    }

    /// The names of the columns and of the levels that the legends show.
    pub fn texts(self) -> Vec<String> {
        let of_levels = |levels: Levels| [vec![levels.column], levels.names].concat();
        let of_colours = match self.colours {
            Colours::Plain => Vec::new(),
            Colours::Levels(levels) => of_levels(levels),
            Colours::Ramp(column, ..) => vec![column],
        };
        [of_colours, self.shapes.map(of_levels).unwrap_or_default()].concat()
    }

    pub fn legends(&self, figure: &mut Figure) {
        match &self.colours {
            Colours::Plain => {}
            Colours::Levels(levels) => levels.legend(figure, |level| self.of_level(level)),
            Colours::Ramp(name, values, (low, high)) => {
                let colours = Vec::from_iter(
                    (0..RAMP_STEPS).map(|step| ramp(step as f64 / (RAMP_STEPS - 1) as f64)),
                );
                let ends = [low, high].map(|end| Rounded(*end).to_string().replace('-', "−"));
                figure.ramp(name, &colours, &ends);
                if values.iter().any(|x| x.is_nan()) {
                    figure.legend("", &[(Marker::NEUTRAL, "missing".to_owned())]);
                }
            }
        }
        if let Some(shapes) = &self.shapes {
            shapes.legend(figure, |level| {
                Marker::NEUTRAL.coloured("#555555").shaped(level.unwrap_or(SHAPES - 1))
            });
        }
    }
}
