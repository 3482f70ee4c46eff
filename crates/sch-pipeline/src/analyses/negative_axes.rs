//! The negative eigenvalues of a map, which distances that are not Euclidean have.

use std::fmt;

use sch_base::Result;
use sch_base::notice::Notice;
use sch_base::text::{Rounded, counted, percent};
use sch_base::vectors::largest_magnitude;
use sch_core::internal::ZERO_EIGENVALUE;
use sch_mds::{Map, Solver};

use crate::settings;
use crate::space::{Space, rounding};

/// Negative eigenvalues that the rounding of the input does not explain. It prints as a line of a report.
#[derive(Clone, Copy, Debug)]
pub struct NegativeAxes {
    /// Their number, if the solver found them all.
    count: Option<usize>,
    /// The least of them.
    pub least: f64,
    /// The largest eigenvalue.
    first: f64,
}

impl NegativeAxes {
    /// `weights` names the column of the map's weights.
    pub(super) fn of(map: &Map, space: &Space, weights: Option<&str>) -> Result<Option<Self>> {
        let Some(least) = map.diagnostics().negative_eigenvalue() else { return Ok(None) };
        let about = &space.description;
        let n = about.ids.len();
        // The weights scale an eigenvalue of the scalar products by at most the heaviest of them.
        let heaviest = match weights {
            Some(name) => {
                about.column(name, |all| Ok(largest_magnitude(&all) / all.iter().sum::<f64>()))?
            }
            None => 1.0 / n as f64,
        };
        let noise = heaviest * rounding(space, about.precision)?.eigenvalue_allowance(n);
        let zero = noise.max(ZERO_EIGENVALUE * largest_magnitude(map.spectrum()));
        let negative = map.spectrum().iter().filter(|value| **value < -zero);
        let count = (map.diagnostics().solver() == Solver::Dense).then(|| negative.count());
        Ok((least < -noise).then(|| Self { count, least, first: map.spectrum()[0] }))
    }

    /// The usual rule is that a map is sound while its axes are longer than any imaginary one. This warns if one
    /// of the first two is not.
    pub(super) fn warning(&self, map: &Map, space: &Space) -> Option<Notice> {
        /// An axis that only rounding makes the shorter one is not.
        const TIE: f64 = 1e-9;
        let drawn = &map.eigenvalues()[..map.eigenvalues().len().min(2)];
        let axis = 1 + drawn.iter().position(|value| *value < (1.0 - TIE) * -self.least)?;
        let mut warning = Notice::warning(format!(
            "the distances are far from Euclidean: a negative eigenvalue of {} outweighs axis {axis}",
            Rounded(self.least)
        ));
        if space.provenance(&space.transform).root_is_euclidean {
            warning = warning
                .or(settings::TRANSFORM.to("power:0.5").then("first, which provably cures that"));
        }
        Some(warning.or(settings::CHECK.after("compare the repairs with")))
    }
}

impl fmt::Display for NegativeAxes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.count {
            Some(count) => write!(f, "{}, down to", counted(count, "eigenvalue", "eigenvalues"))?,
            None => write!(f, "an eigenvalue of about")?,
        }
        write!(f, " {}", Rounded(self.least))?;
        if self.first > 0.0 {
            write!(f, ", which is {} of the first", percent(-self.least / self.first))?;
        }
        Ok(())
    }
}
