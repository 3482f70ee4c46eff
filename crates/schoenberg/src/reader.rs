//! Reading a file as a dataset.

use std::path::{Path, PathBuf};

use sch_base::invalid_parameter;
use sch_core::Context;
use sch_io::formats::Format;
use sch_io::table::Decimal;
use sch_pipeline::dataset::{InputKind, Units};
use sch_pipeline::input::{Join, Missing, Reading, Repeats, load};
use sch_pipeline::measures::Measure;
use sch_pipeline::model::{self, Learned};

use crate::choice::choose;
use crate::dataset::{Dataset, Roles};
use crate::error::{Error, Result};
use crate::resources::default_context;
use crate::wording::Origin;

const DECIMAL_MARKS: &[(&str, Decimal)] = &[("point", Decimal::Point), ("comma", Decimal::Comma)];

impl Dataset {
    /// Reads a file with no options, as `Reader::new().read(path)` does.
    ///
    /// # Errors
    /// As for [`Reader::read`].
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Reader::new().read(path)
    }
}

/// The options for reading a file, which are those of the `sch` command.
///
/// It reads delimited text, `.xlsx`, `.npy`, BIOM, `.qza`, PHYLIP, `.ts`, FASTA, FASTQ and trees, and tells them
/// apart by their content. Most files need no option. One that could be read in two ways is refused, and the
/// error names the method that settles it. An option is checked when the file is read, and is refused if it has
/// nothing to act on.
///
/// ```
/// use schoenberg::Reader;
///
/// let flowers = Reader::new().filter("species!=setosa").drop(["sepal_width"]).read("example:iris")?;
/// assert_eq!(flowers.count(), 100);
/// assert_eq!(flowers.feature_names().unwrap(), ["sepal_length", "petal_length", "petal_width"]);
/// # Ok::<(), schoenberg::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Reader {
    /// The options that need no parsing.
    plain: Reading,
    roles: Roles,
    format: Option<String>,
    input: Option<String>,
    decimal: Option<String>,
    repeats: Option<String>,
    missing: Option<String>,
    join: Option<String>,
    measure: Option<String>,
    filters: Vec<String>,
    metadata: Option<PathBuf>,
    cx: Option<Context>,
}

impl Reader {
    /// No options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads a file. As in the command, `example:NAME` is a built-in dataset, and `-` is standard input.
    ///
    /// # Errors
    /// If the file cannot be read or is ambiguous, or an option is wrong or has nothing to act on.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Dataset> {
        let reading = self.reading().map_err(of_file)?;
        self.load(path.as_ref(), &reading, self.roles.clone())
    }

    /// Reads new objects for a model. The model's own options fill in those that are not given here.
    pub(crate) fn read_for(&self, model: &model::Model, path: &Path) -> Result<Dataset> {
        let mut options = self.reading().map_err(of_file)?;
        // The target of a regression is read too, if it was a column of the model's own file.
        let set_aside = model.reading(&options).fitted.unwrap_or_default();
        if let Learned::Regressor(_, target) = &model.learned
            && options.target.is_none()
            && set_aside.contains(target)
        {
            options.target = Some(target.clone());
        }
        let roles = Roles { target: options.target.clone(), ..Roles::default() };
        self.load(path, &model.reading(&options), roles)
    }

    /// The threads and budgets for reading.
    pub fn context(mut self, cx: Context) -> Self {
        self.cx = Some(cx);
        self
    }

    fn load(&self, path: &Path, reading: &Reading, roles: Roles) -> Result<Dataset> {
        let cx = self.cx.clone().unwrap_or_else(default_context);
        let contents = load(text_of(path)?, reading, &cx).map_err(of_file)?;
        Ok(Dataset { contents, roles, origin: Origin::File, has_text_features: reading.takes_text })
    }

    fn reading(&self) -> sch_core::Result<Reading> {
        let Roles { target, weights, sampling } = &self.roles;
        self.require_target_apart_from_features()?;
        self.require_compatible()?;
        let mut reading = self.plain.clone();
        reading.format = choose("the format", self.format.as_deref(), Format::NAMED)?;
        reading.kind = choose("the input", self.input.as_deref(), InputKind::NAMED)?;
        reading.decimal = choose("the decimal mark", self.decimal.as_deref(), DECIMAL_MARKS)?;
        reading.repeats = choose("repeats", self.repeats.as_deref(), Repeats::NAMED)?;
        reading.missing = choose("missing", self.missing.as_deref(), Missing::NAMED)?;
        reading.join = choose("the join", self.join.as_deref(), Join::NAMED)?.unwrap_or_default();
        reading.tests = self.filters.iter().map(|test| test.parse()).collect::<Result<_, _>>()?;
        reading.metadata = self.metadata.as_deref().map(text_of).transpose()?.map(str::to_owned);
        if let Some(spec) = &self.measure {
            let measure: Measure = spec.parse()?;
            reading.expected = measure.expected();
            reading.takes_text = measure.takes_text();
        }
        reading.target = target.clone();
        reading.numbers.extend(weights.clone());
        reading.described.extend(target.clone());
        reading.described.extend(sampling.names().into_iter().map(str::to_owned));
        Ok(reading)
    }

    fn require_target_apart_from_features(&self) -> sch_core::Result<()> {
        let Some(target) = &self.roles.target else { return Ok(()) };
        if self.plain.picked.iter().any(|feature| feature.eq_ignore_ascii_case(target)) {
            return Err(invalid_parameter!("the target {target:?} would be predicted from itself")
                .or("take it out of Reader::features"));
        }
        Ok(())
    }

    fn require_compatible(&self) -> sch_core::Result<()> {
        let describes_metadata = self.join.is_some() || self.plain.metadata_sheet.is_some();
        if describes_metadata && self.metadata.is_none() {
            return Err(invalid_parameter!(
                "Reader::join and Reader::metadata_sheet need Reader::metadata"
            ));
        }
        if !self.plain.long.is_empty() && self.plain.group.is_some() {
            return Err(invalid_parameter!("Reader::long and Reader::group exclude each other"));
        }
        Ok(())
    }
}

/// # What the file is
impl Reader {
    /// The format, such as `"csv"`, `"ucr"`, `"fasta"` or `"lines"`.
    pub fn format(mut self, name: impl Into<String>) -> Self {
        self.format = Some(name.into());
        self
    }

    /// The encoding of the text, such as `"windows-1252"`.
    pub fn encoding(mut self, name: impl Into<String>) -> Self {
        self.plain.encoding = Some(name.into());
        self
    }

    /// The sheet of a workbook, by name or by number.
    pub fn sheet(mut self, name: impl Into<String>) -> Self {
        self.plain.sheet = Some(name.into());
        self
    }

    /// Whether the first row is a header.
    pub fn header(mut self, has_header: bool) -> Self {
        self.plain.header = Some(has_header);
        self
    }

    /// The decimal mark: `"point"` or `"comma"`.
    pub fn decimal(mut self, mark: impl Into<String>) -> Self {
        self.decimal = Some(mark.into());
        self
    }

    /// What the numbers are: `"points"`, `"distances"`, `"squared"`, `"kernel"`, `"graph"` or `"identities"`.
    pub fn input(mut self, kind: impl Into<String>) -> Self {
        self.input = Some(kind.into());
        self
    }

    /// Reads the objects that this measure compares. Under `"dtw"` the rows of a table are series and may
    /// differ in length, and under `"gower"` columns of text are features.
    pub fn for_measure(mut self, spec: impl Into<String>) -> Self {
        self.measure = Some(spec.into());
        self
    }

    /// The objects are the columns of the table. In an array of series, the channels come before the times.
    pub fn transpose(mut self) -> Self {
        self.plain.transpose = true;
        self
    }

    /// The columns of a long table: that of the object, that of the key, and that of each value.
    pub fn long(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.plain.long = columns.into_iter().map(Into::into).collect();
        self
    }

    /// How to combine the values of a pair that a long table lists more than once: `"sum"` or `"mean"`.
    pub fn repeats(mut self, how: impl Into<String>) -> Self {
        self.repeats = Some(how.into());
        self
    }

    /// Rows that share this column's value form one set.
    pub fn group(mut self, column: impl Into<String>) -> Self {
        self.plain.group = Some(column.into());
        self
    }

    /// What to do about a missing value: `"zero"`, `"drop"` its object, or `"interpolate"` in a series.
    pub fn missing(mut self, how: impl Into<String>) -> Self {
        self.missing = Some(how.into());
        self
    }

    /// Keeps the objects that pass a test such as `"soil=clay,sand"`, `"id!=a"` or `"depth<10"`. Each call
    /// adds a test.
    pub fn filter(mut self, test: impl Into<String>) -> Self {
        self.filters.push(test.into());
        self
    }

    /// A table of more columns, joined by id. They are never features.
    pub fn metadata(mut self, path: impl Into<PathBuf>) -> Self {
        self.metadata = Some(path.into());
        self
    }

    /// The sheet of the metadata, if it is in a workbook.
    pub fn metadata_sheet(mut self, name: impl Into<String>) -> Self {
        self.plain.metadata_sheet = Some(name.into());
        self
    }

    /// How the rows of the metadata are matched with the objects: by `"id"` or by `"position"`.
    pub fn join(mut self, by: impl Into<String>) -> Self {
        self.join = Some(by.into());
        self
    }
}

/// # What its columns are
///
/// A column of numbers is a feature, unless one of these gives it another role.
impl Reader {
    /// The column of ids, or `"none"`.
    pub fn ids(mut self, column: impl Into<String>) -> Self {
        self.plain.ids = Some(column.into());
        self
    }

    /// The column of classes or groups. By default it is `label`, `class` or the only column of text.
    pub fn labels(mut self, column: impl Into<String>) -> Self {
        self.plain.labels = Some(column.into());
        self
    }

    /// The column that a [`Regressor`](crate::Regressor) predicts. A `.ts` file declares its own.
    pub fn target(mut self, column: impl Into<String>) -> Self {
        self.roles.target = Some(column.into());
        self
    }

    /// The column of [weights](Dataset::with_weights).
    pub fn weights(mut self, column: impl Into<String>) -> Self {
        self.roles.weights = Some(column.into());
        self
    }

    /// The column of [units](Dataset::with_units), or `"none"` if the objects are independent.
    pub fn units(mut self, column: impl Into<String>) -> Self {
        self.roles.sampling.units = Units::named(Some(&column.into()));
        self
    }

    /// The column of [strata](Dataset::with_strata).
    pub fn strata(mut self, column: impl Into<String>) -> Self {
        self.roles.sampling.strata = Some(column.into());
        self
    }

    /// Columns to keep for the formula of [`Space::permanova_by`](crate::Space::permanova_by).
    pub fn columns(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.plain.described.extend(columns.into_iter().map(Into::into));
        self
    }

    /// The only columns to use as features.
    pub fn features(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.plain.picked.extend(columns.into_iter().map(Into::into));
        self
    }

    /// Columns to leave out.
    pub fn drop(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.plain.dropped.extend(columns.into_iter().map(Into::into));
        self
    }
}

fn of_file(error: sch_core::Error) -> Error {
    Error::worded(&error, Origin::File)
}

fn text_of(path: &Path) -> sch_core::Result<&str> {
    path.to_str().ok_or_else(|| invalid_parameter!("the path {} is not UTF-8", path.display()))
}
