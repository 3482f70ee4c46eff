//! What a measure declares about itself. Other code asks for these properties, and never compares
//! names.

use sch_base::Result;
use sch_io::formats::Expected;

use super::bound::Bound;
use super::fitting::Fitting;
use crate::dataset::Objects;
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
    /// Binds it to some objects.
    pub(crate) fit: fn(&mut Fitting<'_>, Objects) -> Result<Bound>,

    /// Other programs' names for a measure that gives the same numbers.
    pub aliases: &'static [&'static str],
    /// Other programs' names for a measure that is close to it, but gives other numbers.
    pub(crate) near_misses: &'static [NearMiss],
    /// Whether these objects get it by default, in place of the first measure of their kind.
    pub(crate) is_default_for: fn(&Objects) -> bool,

    /// Whether columns of text are among its features, and values may be missing.
    pub takes_text: bool,
    /// Whether it compares sets whose points have masses. It then has the parameter `masses`.
    pub(crate) takes_masses: bool,
    pub(crate) new_feature: NewFeature,
    pub(crate) totals: Totals,

    /// Whether the mean of some rows has the least sum of squared distances to them.
    pub(crate) mean_is_barycentre: bool,
    /// Whether its squared distances have the mean 1 on any data, so that no rate needs tuning.
    pub(crate) has_unit_scale: bool,
    /// Whether its mappings are means over many even at temperature 0.
    pub(crate) is_entropic: bool,
    /// Whether a map shows the features as points among the objects, and not as arrows.
    pub(crate) features_are_points: bool,

    /// Whether it gives each feature a weight, which it learns from the targets unless a file has them.
    pub(crate) weighs_features: bool,
    /// Whether, with these arguments, it is fitted to the spread within the groups.
    pub(crate) uses_labels: fn(&Arguments) -> bool,
    /// Whether, with these arguments, it maps only a part of each object.
    pub(crate) is_local: fn(&Arguments) -> bool,
    /// Whether, with these arguments, it is the cost that a search for subsequences minimises.
    pub(crate) finds_subsequences: fn(&Arguments) -> bool,
}

impl Descriptor {
    /// What holds of a measure that does not say otherwise. The fields up to `fit` are placeholders,
    /// which every measure replaces.
    pub(crate) const USUAL: Self = Self {
        name: "",
        compares: Compares::Rows,
        summary: "",
        euclidean: "",
        parameters: &[],
        fit: |_, _| unreachable!("every measure gives its own `fit`"),
        aliases: &[],
        near_misses: &[],
        is_default_for: |_| false,
        takes_text: false,
        takes_masses: false,
        new_feature: NewFeature::Refused,
        totals: Totals::Ignored,
        mean_is_barycentre: false,
        has_unit_scale: false,
        is_entropic: false,
        features_are_points: false,
        weighs_features: false,
        uses_labels: |_| false,
        is_local: |_| false,
        finds_subsequences: |_| false,
    };
}

/// A name that is refused, with an explanation.
#[derive(Debug)]
pub(crate) struct NearMiss {
    pub name: &'static str,
    /// How the measure of that name differs from the nearest one here.
    pub difference: &'static str,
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

/// Whether a measure's distances depend on the totals of rows, and so on the effort of sampling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Totals {
    /// They do not.
    Ignored,
    /// It takes any numbers, so their totals mean something only if they look like counts.
    OfCounts,
    /// The same, but it weighs rare taxa as much as common ones, so proportions do not hide the
    /// depth.
    OfRareCounts,
    /// It rescales the features and not the rows, which matters only for what is known to be reads.
    OfReads,
    /// It is meant for abundances, so their totals always matter.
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
