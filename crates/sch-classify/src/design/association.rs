//! Whether a number goes with the terms of a design, by the ordinary analysis of variance.

use sch_base::vectors::dot;
use sch_base::{Context, Result};
use sch_core::internal::Basis;

use super::Within;
use super::{Design, Term, members};
use crate::f_test::{f_ratio, upper_tail};
use crate::sampling::Sampling;

/// A sum of squares below this share of the values' own is only rounding.
const NEGLIGIBLE: f64 = 1e-20;

impl Design {
    /// The term that a number for each object goes with most clearly, with the `p` of its `F`, multiplied by the
    /// number of terms. Nothing if the number is the same for all.
    ///
    /// Each term is fitted after the condition, the terms that it contains, and the blocks within which it would
    /// be shuffled. For a term among the units, their means are compared. That takes no matrix, so it is a quick way to look for a confounder.
    ///
    /// # Errors
    /// If the numbers, the condition or the sampling do not match the objects.
    #[doc(hidden)]
    pub fn closest_term(
        &self,
        values: &[f64],
        condition: Option<&Self>,
        sampling: &Sampling,
        cx: &Context,
    ) -> Result<Option<(String, f64)>> {
        sampling.require_objects(values.len())?;
        for design in condition.into_iter().chain([self]) {
            design.require_objects(values.len())?;
        }
        let terms = &self.formula.terms;
        let mut closest: Option<(String, f64)> = None;
        for term in terms {
            let Some(p) = self.p_of(term, values, condition, sampling, cx)? else { continue };
            let p = (p * terms.len() as f64).min(1.0);
            if closest.as_ref().is_none_or(|(_, least)| p < *least) {
                closest = Some((self.name(term), p));
            }
        }
        Ok(closest)
    }

    fn p_of(
        &self,
        term: &Term,
        values: &[f64],
        condition: Option<&Self>,
        sampling: &Sampling,
        cx: &Context,
    ) -> Result<Option<f64>> {
        let n = values.len();
        let lies_among = |units: &&[usize]| term.iter().all(|&k| self.lies_among(k, units));
        if let Some(units) = sampling.units().filter(lies_among).map(members) {
            let firsts = Vec::from_iter(units.iter().map(|objects| objects[0]));
            let of_objects = Within { groups: &units, roots: &vec![1.0; n] };
            let means =
                Vec::from_iter(units.iter().map(|objects| of_objects.mean(objects, values)));
            let strata = sampling.strata_of_units().map(<[usize]>::to_vec);
            let sampling = Sampling { strata, units: None }.select(&firsts);
            let condition = condition.map(|design| design.select(&firsts));
            return self.select(&firsts).p_of(term, &means, condition.as_ref(), &sampling, cx);
        }
        let blocks = members(&sampling.block_of_each(n));
        let within = Within { groups: &blocks, roots: &vec![1.0; n] };
        let mut residuals = values.to_vec();
        within.centre(&mut residuals);
        let mut basis = Basis::default();
        // Fits some more terms, and returns the sum of squares that is left and the rank so far.
        let mut fit = |terms: Vec<(&Self, &Term)>| {
            for (design, term) in terms {
                design.extend_basis(&mut basis, term, within, cx)?;
            }
            basis.project_out(&mut residuals);
            Ok::<_, sch_base::Error>((dot(&residuals, &residuals), basis.rank()))
        };
        let is_margin = |other: &&Term| *other != term && other.iter().all(|k| term.contains(k));
        let mut earlier = Vec::from_iter(condition.into_iter().flat_map(Self::terms));
        earlier.extend(self.formula.terms.iter().filter(is_margin).map(|margin| (self, margin)));
        let (before, rank_before) = fit(earlier)?;
        let (after, rank) = fit(vec![(self, term)])?;
        let freedom = (rank - rank_before, n.saturating_sub(blocks.len() + rank));
        if freedom.0 == 0 || freedom.1 == 0 || before <= NEGLIGIBLE * dot(values, values) {
            return Ok(None);
        }
        Ok(Some(upper_tail(f_ratio(before - after, after, freedom), freedom)))
    }
}
