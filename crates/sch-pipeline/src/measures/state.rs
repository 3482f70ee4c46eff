//! What a measure has read from files, or has fitted to the objects.

use std::sync::Arc;

use sch_base::Matrix;
use sch_combinatorial::{Phylogeny, WindowScales};
use sch_core::internal::Scaling;
use serde::{Deserialize, Serialize};

/// The key of the parameter whose file is kept in [`State::scoring`].
pub(super) const SCORING_KEY: &str = "matrix";
/// The same for [`State::gap_costs`].
pub(super) const GAPS_KEY: &str = "gaps";
/// The same for [`State::feature_weights`].
pub(super) const WEIGHTS_KEY: &str = "weights";

/// How much each feature counts.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FeatureWeights {
    /// The name of each feature, or none if they go by position.
    pub names: Vec<String>,
    /// Each feature's share of the inertia. Only their ratios matter.
    pub shares: Vec<f64>,
}

/// All that a measure needs besides its spec. Fitting fills in the fields that the measure uses,
/// and fitting again reuses them, so that a part of the objects is compared as the whole was. The model file
/// holds that of each further view as it is, so its keys are part of the format.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct State {
    /// The text of a scoring matrix, in the NCBI's format.
    pub scoring: Option<String>,
    /// Whether a built-in scoring matrix was picked for the objects. A file that happens to have
    /// its name is then not read.
    pub has_picked_scoring: bool,
    /// The costs of gaps of 1, 2 and more letters.
    pub gap_costs: Option<Vec<f64>>,
    /// The costs between bins.
    pub ground: Option<Matrix>,
    /// The names of those bins, until fitting has put `ground` in the order of the features.
    pub ground_names: Option<Vec<String>>,
    /// The phylogeny of the features, as it was read.
    pub tree: Option<Arc<Phylogeny>>,
    /// How the features of rows are scaled or whitened.
    pub feature_scaling: Option<Scaling>,
    /// The weights of the features of rows.
    pub feature_weights: Option<FeatureWeights>,
    /// The range of each feature of rows.
    pub feature_ranges: Option<Vec<f64>>,
    /// The scales of the channels and the windows of series.
    pub window_scales: Option<Box<WindowScales>>,
    /// Whether the objects were taken for sets of points, and not for histograms.
    pub is_on_clouds: bool,
    /// Whether a quantile bin stands for its middle point, as in old models, and not for its mean.
    pub takes_midpoints: bool,
}

impl State {
    /// Forgets what was fitted to the features of rows, so that it is fitted anew.
    pub fn forget_features(&mut self) {
        self.feature_scaling = None;
        self.feature_ranges = None;
    }
}
