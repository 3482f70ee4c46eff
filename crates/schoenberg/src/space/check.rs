//! Whether the distances of a space are Euclidean, and a metric.

use sch_core::{MetricVerdict, Verdict};
use sch_pipeline::analyses::check::CheckRequest;
#[doc(inline)]
pub use sch_pipeline::analyses::check::RepairEffect;

use super::distances::Space;
use crate::error::{Notice, Result};

/// What [`Space::check`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Check {
    /// Whether the distances are Euclidean, with a witness if not.
    pub euclidean: Verdict,
    /// Whether they obey the triangle inequality, with a witness if not.
    pub metric: MetricVerdict,
    /// What each repair would do, if they need one.
    pub repairs: Vec<RepairEffect>,
    /// The notes and warnings.
    pub notices: Vec<Notice>,
}

impl Space {
    /// Checks the distances within the reference set, in time n³, and tries the repairs that they need.
    ///
    /// # Errors
    /// If a distance is undefined, or the work is beyond a budget.
    pub fn check(&self) -> Result<Check> {
        let outcome = CheckRequest { recipe: self.fitted.recipe.clone(), precision: None }
            .run(self.copy_of_reference(), &self.cx)
            .map_err(|error| self.reference.error(error))?;
        Ok(Check {
            repairs: outcome.trials.into_iter().filter_map(|trial| trial.outcome.ok()).collect(),
            euclidean: outcome.euclidean,
            metric: outcome.metric,
            notices: Notice::all(&outcome.provenance.notices, self.reference.origin),
        })
    }
}
