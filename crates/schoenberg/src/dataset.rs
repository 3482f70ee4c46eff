//! Objects, and what is known about each.

use sch_base::{invalid_data, invalid_parameter};
use sch_core::{Matrix, Pairwise, SparseMatrix, SquaredDistances};
use sch_io::formats::Expected;
use sch_io::table::first_repeat;
use sch_pipeline::dataset::{
    self as pipeline, Column, Description, InputKind, Labels, Objects, SamplingColumns, Units,
};
use sch_pipeline::input::{Reading, join_view};
use sch_pipeline::space::Recipe;

use crate::error::{Error, Notice, Result};
use crate::resources::default_context;
use crate::wording::Origin;

/// What messages call objects from memory.
const NAME: &str = "the dataset";

// The names of the columns that the `with_…` methods add.
const LABELS: &str = "label";
const TARGETS: &str = "target";
const WEIGHTS: &str = "weight";
const UNITS: &str = "unit";
const STRATA: &str = "stratum";

/// Objects of one kind, with their ids and any labels, targets, weights and other columns.
///
/// Read one with [`Dataset::read`] or a [`Reader`](crate::Reader), or make one from memory. Objects from memory
/// have the ids `0`, `1` and so on, until they are given others.
///
/// ```
/// use schoenberg::Dataset;
///
/// let reads = Dataset::from_strings(["ACGT", "ACCT", "TTGA"])?
///     .with_ids(["r1", "r2", "r3"])?
///     .with_labels(["host", "host", "virus"])?;
/// assert_eq!(reads.ids(), ["r1", "r2", "r3"]);
/// # Ok::<(), schoenberg::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Dataset {
    pub(crate) contents: pipeline::Dataset,
    pub(crate) roles: Roles,
    pub(crate) origin: Origin,
    /// Whether it was read with columns of text as features, as a measure of mixed tables needs.
    pub(crate) has_text_features: bool,
}

/// The columns that have a role in an analysis, by name.
#[derive(Clone, Debug, Default)]
pub(crate) struct Roles {
    pub target: Option<String>,
    pub weights: Option<String>,
    pub sampling: SamplingColumns,
}

/// # From memory
///
/// Each of these refuses an empty collection. One that takes `impl Into<Matrix>` does not copy a [`Matrix`].
impl Dataset {
    /// A table, from a row of features for each object.
    ///
    /// # Errors
    /// If the rows differ in length.
    pub fn from_rows(rows: &[impl AsRef<[f64]>]) -> Result<Self> {
        Self::from_points(Matrix::from_rows(rows)?)
    }

    /// A table, from a matrix with a row for each object and a column for each feature.
    ///
    /// # Errors
    /// If it has no features.
    pub fn from_points(points: impl Into<Matrix>) -> Result<Self> {
        let points = points.into();
        if points.rows() > 0 && points.columns() == 0 {
            return Err(invalid_data!("the objects have no features").into());
        }
        Self::new(Objects::Points(points), InputKind::Points)
    }

    /// A table in which most values are 0, such as counts of taxa.
    ///
    /// # Errors
    /// If it has no rows.
    pub fn from_sparse(table: SparseMatrix) -> Result<Self> {
        Self::new(Objects::Sparse(table), InputKind::Points)
    }

    /// Time series with one channel. They may differ in length.
    ///
    /// # Errors
    /// If one is empty, or has a value that is not finite.
    pub fn from_series(series: impl IntoIterator<Item = impl AsRef<[f64]>>) -> Result<Self> {
        Self::from_multivariate_series(series.into_iter().map(|values| column(values.as_ref())))
    }

    /// Time series, each with a row for each time and a column for each channel.
    ///
    /// # Errors
    /// If one is empty or has a value that is not finite, or they differ in their number of channels.
    pub fn from_multivariate_series(
        series: impl IntoIterator<Item = impl Into<Matrix>>,
    ) -> Result<Self> {
        Self::new(Objects::Series(checked_points(series)?), InputKind::Points)
    }

    /// Sets of points, each with a row for each point.
    ///
    /// # Errors
    /// If one is empty or has a value that is not finite, or they differ in their number of columns.
    pub fn from_sets(sets: impl IntoIterator<Item = impl Into<Matrix>>) -> Result<Self> {
        Self::new(Objects::Sets(checked_points(sets)?), InputKind::Points)
    }

    /// Strings, such as words, DNA or proteins.
    ///
    /// # Errors
    /// If there are none.
    pub fn from_strings(strings: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let strings = strings.into_iter().map(|text| text.as_ref().to_owned());
        Self::new(Objects::Strings(strings.collect()), InputKind::Points)
    }

    /// Trees, each in Newick or in brackets such as `{a{b}{c}}`.
    ///
    /// # Errors
    /// If a text is no tree.
    pub fn from_trees(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let mut trees = Vec::new();
        for (object, text) in texts.into_iter().enumerate() {
            let tree = text.as_ref().parse();
            trees.push(tree.map_err(|error: sch_core::Error| error.at_object(object))?);
        }
        Self::new(Objects::Trees(trees), InputKind::Points)
    }

    /// Objects that are known only by a square matrix of their distances `d`.
    ///
    /// A model of a matrix takes new objects as a table, from [`Dataset::from_rows`], with a row for each new
    /// object and a column for each fitted one.
    ///
    /// # Errors
    /// If it is not symmetric, has a negative entry, or its diagonal is not 0.
    pub fn from_distances(distances: impl Into<Matrix>) -> Result<Self> {
        Self::from_matrix(distances.into(), InputKind::Distances)
    }

    /// Like [`Dataset::from_distances`], for squared distances `D = d²`.
    ///
    /// # Errors
    /// As for [`Dataset::from_distances`].
    pub fn from_squared(squared: impl Into<Matrix>) -> Result<Self> {
        Self::from_matrix(squared.into(), InputKind::Squared)
    }

    /// Like [`Dataset::from_distances`], for the values of a kernel.
    ///
    /// # Errors
    /// If the matrix is not symmetric and finite.
    pub fn from_kernel(kernel: impl Into<Matrix>) -> Result<Self> {
        Self::from_matrix(kernel.into(), InputKind::Kernel)
    }

    /// Like [`Dataset::from_squared`], for any source of the libraries, such as objects under a cost of your
    /// own. Its squared distances are computed now, and stored.
    ///
    /// # Errors
    /// If a distance cannot be computed, or the matrix does not fit in memory.
    pub fn from_source(source: &dyn Pairwise) -> Result<Self> {
        let squared = SquaredDistances::from_source(source, &default_context())?;
        Self::new(Objects::Distances(squared.into()), InputKind::Squared)
    }

    fn from_matrix(matrix: Matrix, kind: InputKind) -> Result<Self> {
        Self::new(Objects::of_matrix(matrix, kind, &default_context())?, kind)
    }

    fn new(objects: Objects, kind: InputKind) -> Result<Self> {
        if objects.count() == 0 {
            return Err(invalid_data!("there are no objects").into());
        }
        let mut description = Description::default();
        description.name = NAME.to_owned();
        description.kind = kind;
        description.ids = (0..objects.count()).map(|object| object.to_string()).collect();
        description.is_numbered = true;
        Ok(Self {
            contents: pipeline::Dataset { description, objects },
            roles: Roles::default(),
            origin: Origin::Memory,
            has_text_features: false,
        })
    }
}

/// # Describing the objects
///
/// Each of these replaces what an earlier call, or the file, has given.
impl Dataset {
    /// Names the objects, for predictions and for messages.
    ///
    /// # Errors
    /// If there is not one id for each object, or two are equal.
    pub fn with_ids(mut self, ids: impl IntoIterator<Item = impl ToString>) -> Result<Self> {
        let ids = self.one_for_each("ids", texts(ids))?;
        if let Some((_, repeat)) = first_repeat(&ids) {
            return Err(invalid_data!("two objects have the id {:?}", ids[repeat]).into());
        }
        self.contents.description.ids = ids.into();
        self.contents.description.is_numbered = false;
        Ok(self)
    }

    /// Adds another view of the same objects, such as a table beside series. It is joined by id, or by position if
    /// neither has ids. The squared distances of the views are added at equal inertia, or at weights that a classifier or
    /// a regression tunes. [`Params::also`](crate::Params::also) gives it a measure. Name the objects first.
    ///
    /// # Errors
    /// If it lacks an object, or only one of the two has ids.
    pub fn with_view(self, name: impl Into<String>, mut view: Self) -> Result<Self> {
        view.contents.description.name = name.into();
        let contents =
            join_view(self.contents, view.contents, &Reading::default(), &default_context())?;
        Ok(Self { contents, ..self })
    }

    /// Gives each object its class or group. An empty label, or one such as `NA`, is missing.
    ///
    /// # Errors
    /// If there is not one for each object.
    pub fn with_labels(mut self, labels: impl IntoIterator<Item = impl ToString>) -> Result<Self> {
        let labels = self.one_for_each("labels", texts(labels))?;
        self.contents.description.labels = Some(Labels::new(LABELS, labels));
        Ok(self)
    }

    /// Gives each object the number that a [`Regressor`](crate::Regressor) is to predict.
    ///
    /// # Errors
    /// If there is not one for each object.
    pub fn with_targets(mut self, targets: impl Into<Vec<f64>>) -> Result<Self> {
        self.set_numbers(TARGETS, self.one_for_each("targets", targets.into())?);
        self.roles.target = Some(TARGETS.to_owned());
        Ok(self)
    }

    /// Gives each object its weight in a classifier, a regression or a map. Clusters and tests refuse weights.
    ///
    /// # Errors
    /// If there is not one for each object.
    pub fn with_weights(mut self, weights: impl Into<Vec<f64>>) -> Result<Self> {
        self.set_numbers(WEIGHTS, self.one_for_each("weights", weights.into())?);
        self.roles.weights = Some(WEIGHTS.to_owned());
        Ok(self)
    }

    /// Says which objects are repeated samples of one unit, such as a subject. Cross-validation holds a unit
    /// out whole, and a test shuffles it whole.
    ///
    /// # Errors
    /// If there is not one for each object.
    pub fn with_units(mut self, units: impl IntoIterator<Item = impl ToString>) -> Result<Self> {
        self.roles.sampling.units = Units::Column(UNITS.to_owned());
        self.with_column(UNITS, units)
    }

    /// Says that the objects are independent, even if a column suggests that they are repeated samples.
    #[must_use]
    pub fn with_independent_objects(mut self) -> Self {
        self.roles.sampling.units = Units::Independent;
        self
    }

    /// Gives each object its block, such as a site. A test shuffles objects only within a block.
    ///
    /// # Errors
    /// If there is not one for each object.
    pub fn with_strata(mut self, strata: impl IntoIterator<Item = impl ToString>) -> Result<Self> {
        self.roles.sampling.strata = Some(STRATA.to_owned());
        self.with_column(STRATA, strata)
    }

    /// Adds a column for the formula of [`Space::permanova_by`](crate::Space::permanova_by). Numbers make a
    /// covariate, and anything else a factor.
    ///
    /// # Errors
    /// If there is not one value for each object.
    pub fn with_column(
        mut self,
        name: &str,
        values: impl IntoIterator<Item = impl ToString>,
    ) -> Result<Self> {
        let values = self.one_for_each(&format!("values of {name:?}"), texts(values))?;
        let columns = &mut self.contents.description.columns;
        columns.retain(|column| column.name != name);
        columns.push(Column::of_texts(name, values));
        Ok(self)
    }

    /// Names the columns of a table. Where both the fitted and the new objects have names, features are
    /// matched by name and not by position.
    ///
    /// # Errors
    /// If the objects are no table, there is not one name for each column, or two are equal.
    pub fn with_feature_names(
        mut self,
        names: impl IntoIterator<Item = impl ToString>,
    ) -> Result<Self> {
        let names = texts(names);
        let features = match &self.contents.objects {
            Objects::Points(points) => points.columns(),
            Objects::Sparse(table) => table.shape().1,
            _ => return Err(invalid_parameter!("only a table has features to name").into()),
        };
        if names.len() != features {
            let given = names.len();
            return Err(invalid_data!("there are {features} features, but {given} names").into());
        }
        if let Some((_, repeat)) = first_repeat(&names) {
            return Err(invalid_data!("two features are called {:?}", names[repeat]).into());
        }
        self.contents.description.features = Some(names);
        Ok(self)
    }

    /// For new objects: takes a feature that only one side has for 0 in the other, as taxa that were not seen
    /// are.
    #[must_use]
    pub fn with_absent_as_zero(mut self) -> Self {
        self.contents.description.takes_absent_as_zero = true;
        self
    }

    fn one_for_each<T>(&self, what: &str, values: Vec<T>) -> Result<Vec<T>> {
        let objects = self.count();
        if values.len() != objects {
            let given = values.len();
            return Err(invalid_data!("there are {objects} objects, but {given} {what}").into());
        }
        Ok(values)
    }

    fn set_numbers(&mut self, name: &str, values: Vec<f64>) {
        let numbers = &mut self.contents.description.numbers;
        numbers.retain(|(column, _)| column != name);
        numbers.push((name.to_owned(), values));
    }
}

impl Dataset {
    /// The number of objects, which is at least 1.
    pub fn count(&self) -> usize {
        self.contents.objects.count()
    }

    /// Each object's id.
    pub fn ids(&self) -> &[String] {
        &self.contents.description.ids
    }

    /// Each object's label, if the objects have labels.
    pub fn labels(&self) -> Option<&[String]> {
        self.contents.description.labels.as_ref().map(|labels| &*labels.values)
    }

    /// The names of the features, if they have any.
    pub fn feature_names(&self) -> Option<&[String]> {
        self.contents.description.features.as_deref()
    }

    /// What there is to know about how the file was read. A fit or a prediction repeats these notices.
    pub fn notices(&self) -> Vec<Notice> {
        Notice::all(&self.contents.description.notices, self.origin)
    }

    /// A copy to fit a recipe to.
    pub(crate) fn copy_for(&self, recipe: &Recipe) -> Result<pipeline::Dataset> {
        let has_passed_over_text = self.origin == Origin::File && !self.has_text_features;
        if let Some(measure) = &recipe.measure
            && measure.takes_text()
            && has_passed_over_text
        {
            return Err(invalid_parameter!(
                "{measure} compares columns of text, which were not read"
            )
            .or(format!("read it with Reader::for_measure(\"{measure}\")"))
            .within(&self.contents.description.name)
            .into());
        }
        self.copy_as(recipe.expected())
    }

    /// A copy for an analysis to consume. Where series are expected, each row of a table is one.
    pub(crate) fn copy_as(&self, expected: Expected) -> Result<pipeline::Dataset> {
        let description = self.contents.description.clone();
        let objects = match &self.contents.objects {
            Objects::Points(table) if expected == Expected::Series => {
                let series = checked_points(table.iter_rows().map(column));
                Objects::Series(series.map_err(|error| self.error(description.explain(error)))?)
            }
            objects => objects.clone(),
        };
        Ok(pipeline::Dataset { description, objects })
    }

    /// Refuses weights that an analysis, such as `"a clustering"`, would ignore.
    pub(crate) fn require_no_weights(&self, analysis: &str) -> Result<()> {
        match self.roles.weights {
            Some(_) => {
                Err(invalid_parameter!("{analysis} takes no weights").or("leave them out").into())
            }
            None => Ok(()),
        }
    }

    /// An error about these objects, with the suggestions that suit where they came from.
    pub(crate) fn error(&self, error: sch_core::Error) -> Error {
        Error::worded(&error, self.origin)
    }
}

fn texts(values: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    values.into_iter().map(|value| value.to_string()).collect()
}

fn column(values: &[f64]) -> Matrix {
    Matrix::from_fn(values.len(), 1, |row, _| values[row])
}

/// Series or sets, which must have points, finite values and equally many columns.
fn checked_points(
    objects: impl IntoIterator<Item = impl Into<Matrix>>,
) -> sch_core::Result<Vec<Matrix>> {
    let objects: Vec<Matrix> = objects.into_iter().map(Into::into).collect();
    for (object, points) in objects.iter().enumerate() {
        require_points(points, objects[0].columns()).map_err(|error| error.at_object(object))?;
    }
    Ok(objects)
}

fn require_points(points: &Matrix, columns: usize) -> sch_core::Result<()> {
    if points.as_slice().is_empty() {
        return Err(invalid_data!("it has no values"));
    }
    if points.columns() != columns {
        let found = points.columns();
        return Err(invalid_data!("it has {found} columns, but the first object has {columns}"));
    }
    match points.as_slice().iter().position(|value| !value.is_finite()) {
        Some(position) => Err(invalid_data!("its point {} is not finite", position / columns)),
        None => Ok(()),
    }
}
