//! Where the distances of an outcome came from.

use sch_base::Geometry;
use sch_base::notice::Notice;

use super::recipe::Recipe;
use crate::dataset::Description;
use crate::measures::{Measure, Views};

/// Where the distances of an outcome came from.
#[derive(Clone, Debug)]
pub struct Provenance {
    /// The objects.
    pub description: Description,
    /// The measure with all that was fitted, unless the distances were given.
    pub measure: Option<Measure>,
    /// The further views, likewise.
    pub views: Views,
    /// The geometry, if one was named, or if the measure has a default of its own.
    pub geometry: Option<Geometry>,
    /// The steps in words, such as `"bray-curtis, then power:0.5"`.
    pub steps: String,
    /// Whether the distances are Euclidean by construction.
    pub guaranteed: bool,
    /// Whether they are not, but would be under a first transformation of `power:0.5`.
    pub root_is_euclidean: bool,
    /// Every note and warning, from reading to the analysis.
    pub notices: Vec<Notice>,
}

impl Provenance {
    /// That of the mean over a recipe's draws, from that of one draw.
    pub(crate) fn averaged(self, recipe: &Recipe) -> Self {
        let repeats = recipe.steps.repeats().unwrap_or(1);
        Self { steps: format!("{}, averaged over {repeats} draws", self.steps), ..self }
    }
}
