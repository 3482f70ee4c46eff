//! What a measure declares, and what it has at hand when it is fitted.

use std::collections::BTreeMap;
use std::sync::Arc;

use sch_base::notice::Notice;
use sch_base::resources::brief::anticipate_reading;
use sch_base::resources::budget::holding;
use sch_base::{Context, Cost, Matrix, Result, invalid_data};
use sch_combinatorial::{EmbeddedSpace, Phylogeny, WindowScales};
use sch_core::internal::{Scaling, Stored};
use sch_core::{Gram, PointSpace, VectorMeasure};
use sch_io::formats::Expected;
use serde::{Deserialize, Serialize};

use super::costs::{Compared, Costs, Extract};
use super::embedded::Embedded;
use super::rows::Rows;
use crate::dataset::{Description, Objects};
use crate::spec::{Arguments, Parameter};

/// Everything about one measure. The help, the manual's table and Python's lists come from these.
#[derive(Debug)]
pub struct Descriptor {
    /// Its name in a spec.
    pub name: &'static str,
    /// The objects that it compares.
    pub compares: Compares,
    /// What it computes, for the manual.
    pub summary: &'static str,
    /// When its distances are Euclidean by construction, for the manual. The library decides it.
    pub euclidean: &'static str,
    /// Its parameters, of which the first needs no key.
    pub parameters: &'static [Parameter],
    pub(crate) fit: fn(&mut Fitting<'_>, Objects) -> Result<Bound>,
    /// Other programs' names for a measure that gives the same numbers.
    pub aliases: &'static [&'static str],
    /// Whether columns of text are among its features, and values may be missing.
    pub takes_text: bool,
    /// Whether these objects get it by default, in place of the first measure of their kind.
    pub(crate) is_default_for: fn(&Objects) -> bool,
    pub(crate) new_feature: NewFeature,
    pub(crate) totals: Totals,
}

impl Descriptor {
    /// What holds of a measure that does not say otherwise. Each gives the fields before `aliases` itself.
    pub(crate) const USUAL: Self = Self {
        name: "",
        compares: Compares::Rows,
        summary: "",
        euclidean: "",
        parameters: &[],
        fit: |fitting, objects| fitting.rows(objects, &VectorMeasure::Euclidean),
        aliases: &[],
        takes_text: false,
        is_default_for: |_| false,
        new_feature: NewFeature::Refused,
        totals: Totals::Ignored,
    };
}

/// What a measure makes of a further feature that is 0 in all the fitted objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NewFeature {
    /// Their distances stay as they are.
    Harmless,
    /// It changes their distances.
    Counted,
    /// It needs something that is fitted to that feature.
    Refused,
}

/// Whether a measure sees the totals of rows, and so the effort of sampling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Totals {
    Ignored,
    /// It takes any numbers, so their totals mean something only if they look like counts.
    OfCounts,
    /// The same, but it weighs rare taxa as much as common ones, so proportions do not hide the depth.
    OfRareCounts,
    /// It rescales the features and not the rows, which matters only for what is known to be reads.
    OfReads,
    OfAbundances,
    /// It compares ratios, but its pseudocount makes a zero mean less in a shallow sample.
    ThroughZeros,
    /// More effort finds more taxa, which proportions do not undo.
    OfPresences,
}

/// A kind of object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compares {
    /// Rows of numbers.
    Rows,
    /// Time series.
    Series,
    /// Strings.
    Strings,
    /// Trees.
    Trees,
    /// Sets of points.
    Sets,
    /// Rows of masses.
    Histograms,
}

impl Compares {
    /// How to read such objects.
    pub fn expected(self) -> Expected {
        match self {
            Self::Rows | Self::Histograms => Expected::Numbers,
            Self::Series => Expected::Series,
            Self::Strings => Expected::Strings,
            Self::Trees => Expected::Trees,
            Self::Sets => Expected::Sets,
        }
    }
}

/// Objects together with the way to compare them.
pub(crate) enum Bound {
    Rows(Box<dyn Rows>),
    Costs(Box<dyn Costs>),
    Embedded(Embedded),
    Distances(Stored),
    Kernel(Gram),
}

impl Bound {
    pub fn costs<C: Cost<Object: Clone + Sync> + 'static>(
        cost: C,
        objects: Objects,
        extract: Extract<C>,
    ) -> Result<Self> {
        Compared::new(cost, objects, extract).map(Compared::bound)
    }

    pub fn embedded(space: EmbeddedSpace, extract: fn(Objects) -> Result<Vec<Matrix>>) -> Self {
        Self::Embedded(Embedded { space: Arc::new(space), extract })
    }
}

/// Something that a measure has taken from the objects or from a file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Part {
    Text(String),
    Matrix(Matrix),
    Scaling(Scaling),
    Ranges(Vec<f64>),
    Windows(Box<WindowScales>),
    Tree(Arc<Phylogeny>),
    /// A choice that its key alone records.
    Flag,
}

impl Part {
    /// The key of what a measure has fitted to the features of rows.
    pub const SCALES: &str = "scaling";
    /// The key of the flag by which `sliced` takes the middle point of each bin, as old models do.
    pub const MIDPOINTS: &str = "midpoints";
}

/// A measure while it is fitted.
pub(crate) struct Fitting<'a> {
    /// A number that is taken from the data is written into these.
    pub arguments: Arguments,
    /// What was fitted or read before. Fitting again reuses it, and so repeats the same measure.
    pub state: BTreeMap<String, Part>,
    /// Whether it comes from a model, which must not read files.
    pub is_stored: bool,
    pub about: &'a Description,
    pub seed: u64,
    pub cx: &'a Context,
    /// What the report adds to the spec.
    pub remark: Option<String>,
    pub notices: Vec<Notice>,
}

impl Fitting<'_> {
    /// The contents of the file that a parameter names, if it names one. They are read only once.
    pub fn file(
        &mut self,
        key: &str,
        read: impl FnOnce(&str, &Self) -> Result<Part>,
    ) -> Result<Option<&Part>> {
        let Some(name) = self.arguments.file(key) else { return Ok(None) };
        if !self.state.contains_key(key) {
            if self.is_stored {
                return Err(invalid_data!(
                    "the model is damaged (its measure and its files do not fit)"
                )
                .or("fit it anew"));
            }
            anticipate_reading(self.cx)?;
            self.state.insert(key.to_owned(), read(name, self)?);
        }
        Ok(self.state.get(key))
    }

    /// Rows under a measure of the library.
    pub fn rows(&mut self, objects: Objects, measure: &VectorMeasure) -> Result<Bound> {
        let Objects::Sparse(table) = objects else {
            return self.rows_with(objects, &|points, cx| PointSpace::new(points, measure, cx));
        };
        let cx = &holding(self.cx, table.size());
        Ok(self.keeping_scales(match self.state.get(Part::SCALES) {
            Some(Part::Scaling(scaling)) => PointSpace::scaled_sparse(&table, scaling, cx)?,
            _ => PointSpace::from_sparse(&table, measure, cx)?,
        }))
    }

    /// Rows under the scales that were fitted before, or else under those that `fit` finds.
    pub fn rows_with(
        &mut self,
        objects: Objects,
        fit: &dyn Fn(Matrix, &Context) -> Result<PointSpace>,
    ) -> Result<Bound> {
        let points = objects.densified(self.cx)?.into_points()?;
        let cx = &holding(self.cx, points.as_slice().len() as f64);
        let space = match self.state.get(Part::SCALES) {
            Some(Part::Scaling(scaling)) => PointSpace::scaled(points, scaling, cx)?,
            _ => fit(points, cx)?,
        };
        Ok(self.keeping_scales(space))
    }

    fn keeping_scales(&mut self, space: PointSpace) -> Bound {
        self.state.insert(Part::SCALES.to_owned(), Part::Scaling(space.scaling()));
        Bound::Rows(Box::new(space))
    }
}
