//! What the estimate of a tuned fit is made from.

use sch_base::{Context, Result};
use sch_classify::{Estimate, Validation};

/// How the fits that were tried predict their folds.
pub(crate) struct Evidence {
    /// Those of every fit that could have been kept.
    pub(super) validations: Vec<Validation>,
    /// Those under a measure that was rejected beforehand.
    pub(super) of_rejected: Vec<Validation>,
}

impl Evidence {
    /// The score on new objects. Rejecting a measure by the labels may have flattered it, so it is also estimated
    /// with that measure among the candidates. That cannot make the kept fit better, so the lower one counts.
    pub fn estimate(&self, cx: &Context) -> Result<Option<Estimate>> {
        let estimate = Estimate::of(&self.validations, cx)?;
        if self.of_rejected.is_empty() {
            return Ok(estimate);
        }
        let with_rejected = Estimate::of(self.validations.iter().chain(&self.of_rejected), cx)?;
        let both = estimate.into_iter().chain(with_rejected);
        Ok(both.min_by(|a, b| a.value().total_cmp(&b.value())))
    }
}
