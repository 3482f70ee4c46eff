//! Options that several commands share.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgGroup, Args, ValueEnum, ValueHint};
use sch_base::{Context, Error, Geometry, Result, invalid_parameter};
use sch_core::Repair;
use sch_io::formats::Format;
use sch_io::table::Decimal;
use sch_pipeline::dataset::InputKind;
use sch_pipeline::input::{Also, Join, Missing, Ordered, Reading, Repeats, Test};
use sch_pipeline::machine::parse_size;
use sch_pipeline::measures::{Measure, Views, names_by_kind};
use sch_pipeline::preparation::Steps;
use sch_pipeline::space::Recipe;
use sch_pipeline::spec::TransformSpec;

use crate::wording;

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

/// The steps from a file to distances.
#[derive(Args)]
#[command(next_help_heading = "From the input to distances")]
#[command(group(ArgGroup::new("joined").args(["metadata", "also"]).multiple(true)))]
pub struct Input {
    /// A table, an .xlsx, .npy, .biom, .qza, PHYLIP, .ts, FASTA, FASTQ or tree file, - for standard input, or example:NAME
    #[arg(value_name = "INPUT", value_hint = ValueHint::FilePath, help_heading = "Arguments")]
    pub file: String,
    /// What the numbers are [default: distances if the row ids are the column names, else points]
    #[arg(long = "input", value_name = "KIND", value_parser = choice(InputKind::NAMED))]
    kind: Option<InputKind>,
    /// Change each object first, by total, sqrt, log1p, presence, wisconsin, prevalence:SHARE,
    /// rarefy:DEPTH, rarefy:depth=N,repeats=R, collapse:RANK or z; repeat it for several steps, first given first applied; none
    /// says that the totals of the rows are meant to count
    #[arg(long, value_name = "STEP")]
    prepare: Vec<String>,
    #[arg(long, value_name = "SPEC", value_parser = spec::<Measure>, help = measure_help())]
    // A refusal may suggest a whole spec, which can then be added to the command.
    #[arg(overrides_with = "measure")]
    measure: Option<Measure>,
    /// How a kernel becomes distances: normalised, feature or divergence; or relative or absolute, for the
    /// scores of local alignment [default: relative for those, divergence for soft-dtw, feature for
    /// --input kernel, and else normalised]
    #[arg(long, value_name = "G")]
    geometry: Option<Geometry>,
    /// A further view of the objects, joined by id, as in clinic.csv:gower; its squared distances are added at the same
    /// inertia, or at a weight that classify and regress tune; may be repeated
    #[arg(long, value_name = "FILE[:MEASURE]", value_hint = ValueHint::FilePath, value_parser = view)]
    also: Vec<(String, Option<Measure>)>,
    /// Make the distances Euclidean by lingoes, cailliez, power, clip or nearest, or just a metric
    /// by metric; sch check compares them
    #[arg(long, value_name = "R")]
    repair: Option<Repair>,
    /// A transformation of the squared distances, such as power:0.5, log:1 or density:FILE;
    /// repeat it to compose, first given first applied
    #[arg(long, value_name = "SPEC")]
    transform: Vec<String>,
    /// The column with each object's group [default: label, class or the only column of text]
    #[arg(long, value_name = "COL")]
    pub labels: Option<String>,
    /// A table of more columns, joined by id; they are never features
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    metadata: Option<String>,
    /// The sheet of that table, if it is in a workbook [default: the first]
    #[arg(long, value_name = "NAME", requires = "metadata")]
    metadata_sheet: Option<String>,
    /// Match the rows of that table, and of each view, with the objects by id, or by position [default: id]
    #[arg(long, value_name = "BY", requires = "joined", value_parser = choice(Join::NAMED))]
    join: Option<Join>,
    /// A table or a .qza of the features' lineages, which names them, and by which --prepare collapse:RANK sums them
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    taxonomy: Option<String>,
    #[command(flatten)]
    layout: Layout,
}

/// What a file is, and what its rows and columns are.
#[derive(Args)]
#[command(next_help_heading = "Reading the file")]
pub struct Layout {
    /// The format [default: told from the content]
    #[arg(long, value_name = "NAME", value_parser = choice(Format::NAMED))]
    format: Option<Format>,
    /// The encoding of the text, such as windows-1252 or shift_jis [default: UTF-8, if it is that]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// The sheet of a workbook, by name or by number [default: the first]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// The column of ids, or none
    #[arg(long, value_name = "COL")]
    ids: Option<String>,
    /// The columns of a long table; the key names a feature or, under a measure of series, is the time
    #[arg(
        long,
        value_name = "OBJECT,KEY,VALUE,...",
        value_delimiter = ',',
        conflicts_with = "group"
    )]
    long: Vec<String>,
    /// Combine the values of a pair that a long table lists more than once
    #[arg(long, value_name = "HOW", value_parser = choice(Repeats::NAMED))]
    repeats: Option<Repeats>,
    /// Take a blank or NA value for 0, leave its object out, or interpolate it in a series
    #[arg(long, value_name = "HOW", value_parser = choice(Missing::NAMED))]
    missing: Option<Missing>,
    /// Keep the objects that pass a test such as soil=clay,sand, id!=a or depth<10; may be repeated
    #[arg(long = "where", value_name = "TEST", value_parser = spec::<Test>)]
    tests: Vec<Test>,
    /// Rows that share this column's value form one set
    #[arg(long, value_name = "COL")]
    group: Option<String>,
    /// The objects are the columns of the table, as the samples of an OTU table are; in an array of
    /// series, the channels come before the times
    #[arg(long)]
    transpose: bool,
    /// The only columns to use as features
    #[arg(long, value_name = "COL,...", value_delimiter = ',')]
    features: Vec<String>,
    /// Columns to leave out
    #[arg(long, value_name = "COL,...", value_delimiter = ',')]
    drop: Vec<String>,
    /// Under gower, columns whose numbers stand for categories
    #[arg(long, value_name = "COL,...", value_delimiter = ',')]
    categories: Vec<String>,
    /// Under gower, a category with its levels from the lowest, as in size=small,medium,large; may be repeated
    #[arg(long, value_name = "COL=LEVEL,...", value_parser = spec::<Ordered>)]
    ordered: Vec<Ordered>,
    /// Whether the first row is a header, for a table in which that is ambiguous
    #[arg(long, value_name = "ANSWER", value_parser = choice(ANSWERS))]
    header: Option<bool>,
    /// The decimal mark, for a file in which it is ambiguous
    #[arg(long, value_name = "MARK", value_parser = choice(MARKS))]
    decimal: Option<Decimal>,
}

impl Layout {
    pub fn reading(&self, seed: u64) -> Reading {
        Reading {
            format: self.format,
            encoding: self.encoding.clone(),
            repeats: self.repeats,
            missing: self.missing,
            sheet: self.sheet.clone(),
            ids: self.ids.clone(),
            long: self.long.clone(),
            tests: self.tests.clone(),
            group: self.group.clone(),
            dropped: self.drop.clone(),
            picked: self.features.clone(),
            categories: self.categories.clone(),
            ordered: self.ordered.clone(),
            transpose: self.transpose,
            decimal: self.decimal,
            header: self.header,
            seed,
            ..Reading::default()
        }
    }
}

/// What a feature that one of two inputs lacks is there.
#[derive(Clone, Copy, ValueEnum)]
pub enum Absent {
    Zero,
}

pub const AGAINST_ALSO_HELP: &str = "Their file for each view of --also, in the same order";

pub const ABSENT_HELP: &str =
    "Take a feature that only one side has for 0 in the other, as taxa that were not seen are";

pub const ANSWERS: &[(&str, bool)] = &[("yes", true), ("no", false)];

const MARKS: &[(&str, Decimal)] = &[("point", Decimal::Point), ("comma", Decimal::Comma)];

impl Input {
    /// The files that these options and the specs name.
    pub fn files<'a>(&'a self, recipe: &'a Recipe) -> impl Iterator<Item = &'a str> {
        let views = self.also.iter().map(|(file, _)| file.as_str());
        [self.file.as_str()]
            .into_iter()
            .chain(views)
            .chain(self.metadata.as_deref())
            .chain(self.taxonomy.as_deref())
            .chain(recipe.files())
    }

    /// Checks that `flag` has given a second input a file for each further view.
    pub fn require_views(&self, flag: &str, files: &[String]) -> Result<()> {
        if files.len() == self.also.len() {
            return Ok(());
        }
        let error = invalid_parameter!("both inputs need the same views");
        Err(error.or(format!("give one {flag} for each --also, in the same order")))
    }

    /// `numbers` are columns that are no features, such as weights.
    pub fn reading(&self, recipe: &Recipe, numbers: &[&Option<String>]) -> Reading {
        let also = |(file, measure): &(String, Option<Measure>)| Also {
            file: file.clone(),
            expected: measure.as_ref().map(Measure::expected).unwrap_or_default(),
            takes_text: measure.as_ref().is_some_and(Measure::takes_text),
        };
        Reading {
            kind: self.kind,
            labels: self.labels.clone(),
            numbers: numbers.iter().copied().flatten().cloned().collect(),
            metadata: self.metadata.clone(),
            taxonomy: self.taxonomy.clone(),
            metadata_sheet: self.metadata_sheet.clone(),
            join: self.join.unwrap_or_default(),
            also: self.also.iter().map(also).collect(),
            expected: recipe.expected(),
            takes_text: recipe.takes_text(),
            ..self.layout.reading(recipe.seed)
        }
    }

    /// The steps, in which a number may be left for tuning.
    pub fn open_recipe(&self, seed: u64, cx: &Context) -> Result<Recipe> {
        let transforms = TransformSpec::parse_all(&self.transform, cx)?;
        Ok(Recipe {
            steps: Steps::parse_all(&self.prepare)?,
            measure: self.measure.clone(),
            geometry: self.geometry,
            views: Views::under(self.also.iter().map(|(_, measure)| measure.clone()).collect()),
            repair: self.repair,
            transforms,
            seed,
        })
    }

    /// The steps, checked before a large file is read.
    pub fn recipe(&self, seed: u64, cx: &Context) -> Result<Recipe> {
        let recipe = self.open_recipe(seed, cx)?;
        recipe.require_fixed()?;
        Ok(recipe)
    }
}

fn measure_help() -> String {
    let names = names_by_kind().join(" ");
    format!(
        "How two objects are compared, as in dtw:band=5,temperature=0.1; the first of each kind is its default, but proteins get alignment. {names} sch measures lists the parameters"
    )
}

/// Parses a spec, with any error in the command's words.
pub fn spec<T: std::str::FromStr<Err = Error>>(text: &str) -> Result<T, String> {
    text.parse().map_err(|error| wording::of_error(&error))
}

/// Parses `FILE[:MEASURE]`.
fn view(text: &str) -> Result<(String, Option<Measure>), String> {
    Also::split(text).map_err(|error| wording::of_error(&error))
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
        if extensions.iter().any(|known| extension.eq_ignore_ascii_case(known)) {
            return Ok(path);
        }
        Err(format!("the name must end in .{}", extensions.join(" or .")))
    })
}

/// Parses the path of a table.
pub fn table_path() -> impl TypedValueParser<Value = PathBuf> {
    path_ending(&["csv", "tsv"])
}

/// Parses a number of things, of which there must be some.
pub fn count(text: &str) -> Result<usize, &'static str> {
    text.parse().ok().filter(|count| *count > 0).ok_or("give a whole number from 1")
}

/// Parses a number of permutations.
pub fn permutations() -> impl TypedValueParser<Value = usize> {
    clap::value_parser!(u32).range(1..).map(|count| count as usize)
}

fn positive(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|number| *number > 0.0).ok_or("give a number above 0, such as 1e15")
}
