//! Options that several commands share.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueHint};
use sch_core::{Geometry, Repair, Result};
use sch_io::Decimal;
use sch_pipeline::{Dataset, InputKind, Measure, Reading, Recipe, parse_size, parse_transform};

use crate::console::Console;

#[derive(Args, Clone)]
#[command(next_help_heading = "General", next_display_order = 100)]
pub struct Common {
    /// Print one JSON object in place of the report
    #[arg(long, global = true)]
    pub json: bool,
    /// Print no report, notes or progress
    #[arg(long, short, global = true)]
    pub quiet: bool,
    /// Threads to use [default: one for each core]
    #[arg(long, global = true, value_name = "N")]
    pub threads: Option<usize>,
    /// Budget for memory, such as 512M or 4G [default: half of the machine's]
    #[arg(long, global = true, value_name = "SIZE", value_parser = parse_size)]
    pub memory: Option<u64>,
    /// Budget for one step, in arithmetic operations; a core does about 1e10 a second [default: 1e14]
    #[arg(long, global = true, value_name = "OPERATIONS", value_parser = positive)]
    pub work: Option<f64>,
    /// Seed of everything random
    #[arg(long, global = true, value_name = "N", default_value_t = 0)]
    pub seed: u64,
}

/// The road from a file to distances.
#[derive(Args)]
#[command(next_help_heading = "From the input to distances")]
pub struct Input {
    /// A table, a .npy, PHYLIP, .ts, FASTA or tree file, - for standard input, or example:NAME
    #[arg(value_name = "INPUT", value_hint = ValueHint::FilePath, help_heading = "Arguments")]
    pub file: String,
    /// What the numbers are [default: distances if the row ids are the column names, else points]
    #[arg(long = "input", value_name = "KIND", value_parser = choice(KINDS))]
    kind: Option<InputKind>,
    /// How two objects are compared; the first of each kind is its default.
    /// Vectors: euclidean, manhattan, chord, standardised, mahalanobis, mahalanobis:within,
    /// bray-curtis, jaccard, hellinger, chi-square, stein. Series: gak, dtw, soft-dtw. Strings:
    /// levenshtein, alignment. Trees: tree-edit. Sets: assignment, generalised-variance. Rows as
    /// histograms: transport, northwest. Parameters follow as in dtw:band=5,temperature=0.1
    #[arg(long, value_name = "SPEC")]
    measure: Option<Measure>,
    /// How a kernel becomes distances: normalised, feature or divergence [default: normalised, or
    /// feature for --input kernel]
    #[arg(long, value_name = "G")]
    geometry: Option<Geometry>,
    /// Make the distances Euclidean by lingoes, cailliez, power, clip or nearest, or just a metric
    /// by metric; sch check compares them
    #[arg(long, value_name = "R")]
    repair: Option<Repair>,
    /// A transformation of the squared distances, such as power:0.5, log:1 or density:FILE;
    /// repeat it to compose, first given first applied
    #[arg(long, value_name = "SPEC")]
    pub transform: Vec<String>,
    /// The column with each object's group [default: label, class or the only column of text]
    #[arg(long, value_name = "COL")]
    labels: Option<String>,
    /// A table of more columns, joined by id; they are never features
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    metadata: Option<String>,
    #[command(flatten)]
    layout: Layout,
}

/// What a table's rows and columns are.
#[derive(Args)]
#[command(next_help_heading = "Reading a table")]
pub struct Layout {
    /// Rows that share this column's value form one set
    #[arg(long, value_name = "COL")]
    group: Option<String>,
    /// The objects are the columns of the table, as the samples of an OTU table are
    #[arg(long)]
    transpose: bool,
    /// The only columns to use as features
    #[arg(long, value_name = "COL,...", value_delimiter = ',')]
    features: Vec<String>,
    /// Columns to leave out
    #[arg(long, value_name = "COL,...", value_delimiter = ',')]
    drop: Vec<String>,
    /// Whether the first row is a header, for a table in which that is ambiguous
    #[arg(long, value_name = "ANSWER", value_parser = choice(&[("yes", true), ("no", false)]))]
    header: Option<bool>,
    /// The decimal mark, for a file in which it is ambiguous
    #[arg(long, value_name = "MARK", value_parser = choice(MARKS))]
    decimal: Option<Decimal>,
}

impl Layout {
    pub fn reading(&self, console: &Console) -> Reading {
        Reading {
            group: self.group.clone(),
            dropped: self.drop.clone(),
            picked: self.features.clone(),
            transpose: self.transpose,
            decimal: self.decimal,
            header: self.header,
            seed: console.seed(),
            ..Reading::default()
        }
    }
}

const KINDS: &[(&str, InputKind)] = &[
    ("points", InputKind::Points),
    ("distances", InputKind::Distances),
    ("squared", InputKind::Squared),
    ("kernel", InputKind::Kernel),
    ("graph", InputKind::Graph),
];
const MARKS: &[(&str, Decimal)] = &[("point", Decimal::Point), ("comma", Decimal::Comma)];

impl Input {
    pub fn files(&self) -> impl Iterator<Item = &str> {
        [self.file.as_str()].into_iter().chain(self.metadata.as_deref())
    }

    /// Reads `file` with these options, and with `numbers` as columns that are no features.
    pub fn load(
        &self,
        file: &str,
        numbers: &[&Option<String>],
        console: &Console,
    ) -> Result<Dataset> {
        Dataset::load(file, &self.reading(numbers, console), console.context())
    }

    /// Reads the input as objects of the same kind as the reference.
    pub fn load_like(&self, reference: &Dataset, console: &Console) -> Result<Dataset> {
        let reading = Reading {
            expected: reference.expected(),
            is_second: true,
            ..self.reading(&[], console)
        };
        Dataset::load(&self.file, &reading, console.context())
    }

    pub fn reading(&self, numbers: &[&Option<String>], console: &Console) -> Reading {
        Reading {
            kind: self.kind,
            labels: self.labels.clone(),
            numbers: numbers.iter().copied().flatten().cloned().collect(),
            metadata: self.metadata.clone(),
            expected: self.measure.as_ref().map(Measure::expected).unwrap_or_default(),
            ..self.layout.reading(console)
        }
    }

    /// Parses the specs, which is best done before a large file is read.
    pub fn recipe(&self, console: &Console) -> Result<Recipe> {
        let transform = parse_transform(&self.transform, console.context())?;
        Ok(Recipe { transform, ..self.untransformed_recipe(console) })
    }

    pub fn untransformed_recipe(&self, console: &Console) -> Recipe {
        Recipe {
            measure: self.measure.clone(),
            geometry: self.geometry,
            repair: self.repair,
            seed: console.seed(),
            ..Recipe::default()
        }
    }
}

/// Parses one of a list of words.
pub fn choice<T: Clone + Send + Sync>(
    choices: &'static [(&'static str, T)],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.iter().map(|(word, _)| *word)).try_map(|given| {
        let found = choices.iter().find(|(word, _)| *word == given);
        found.map(|(_, value)| value.clone()).ok_or("not one of the choices")
    })
}

/// Parses a path that must end in one of these extensions.
pub fn path_ending(extensions: &'static [&'static str]) -> impl TypedValueParser<Value = PathBuf> {
    clap::builder::PathBufValueParser::new().try_map(|path| {
        let extension = path.extension().unwrap_or_default();
        match extensions.iter().any(|known| extension.eq_ignore_ascii_case(known)) {
            true => Ok(path),
            false => Err(format!("the name must end in .{}", extensions.join(" or ."))),
        }
    })
}

fn positive(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|number| *number > 0.0).ok_or("give a number above 0, such as 1e15")
}
