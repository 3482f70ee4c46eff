//! Whether the distances of two spaces go together.

use sch_classify::Relation;
use sch_pipeline::analyses::relate::RelateRequest;
use sch_pipeline::dataset::{SamplingColumns, Units};

use super::distances::Space;
use crate::error::{Notice, Result};

/// What [`Space::relate`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Related {
    /// The ids of the objects that both spaces have.
    pub ids: Vec<String>,
    /// Mantel's correlations and the RV coefficient, each with its `p`.
    pub relation: Relation,
    /// The notes and warnings.
    pub notices: Vec<Notice>,
}

impl Space {
    /// Tests whether the distances of two spaces go together, with so many permutations. The command takes 999.
    ///
    /// The objects are joined by id. The shuffles keep to the units and strata of this space's dataset, or else
    /// to those of the other.
    ///
    /// # Errors
    /// If they share fewer than three objects, those look like repeated samples but have no units, or the work
    /// is beyond a budget.
    pub fn relate(&self, other: &Self, permutations: usize) -> Result<Related> {
        self.reference.require_no_weights("a test")?;
        other.reference.require_no_weights("a test")?;
        let request = RelateRequest {
            recipes: [self.fitted.recipe.clone(), other.fitted.recipe.clone()],
            permutations,
            sampling: merged(&self.reference.roles.sampling, &other.reference.roles.sampling),
        };
        let outcome = request
            .run(self.copy_of_reference(), other.copy_of_reference(), &self.cx)
            .map_err(|error| self.reference.error(error))?;
        let notices = outcome.provenances.iter().flat_map(|provenance| &provenance.notices);
        Ok(Related {
            ids: outcome.provenances[0].description.ids.to_vec(),
            relation: outcome.relation,
            notices: Notice::all(notices, self.reference.origin),
        })
    }
}

/// What the first says of units and strata, filled in from the second.
fn merged(first: &SamplingColumns, second: &SamplingColumns) -> SamplingColumns {
    let units = if first.units == Units::Unstated { &second.units } else { &first.units };
    let strata = first.strata.as_ref().or(second.strata.as_ref());
    SamplingColumns { units: units.clone(), strata: strata.cloned() }
}
