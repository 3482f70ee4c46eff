//! Whether a number goes with the terms of a design, by the ordinary analysis of variance.

use sch_base::vectors::dot;
use sch_base::{Context, Result};
use sch_core::internal::Basis;

use super::{Design, GroupMeans, Term};
use crate::cells::members;
use crate::f_test::{f_ratio, upper_tail};
use crate::sampling::Sampling;

/// A sum of squares below this share of the values' own is only rounding.
const NEGLIGIBLE: f64 = 1e-20;

impl Design {
    /// The term that a number for each object goes with most clearly, with the `p` of its `F`, multiplied by the
    /// number of terms. Nothing if the number is the same for all.
    ///
    /// Each term is fitted after the condition, the terms that it contains, and the blocks within which it would
    /// be shuffled. For a term among the units, their means are compared. That takes no matrix, so it is a quick way
    /// to look for a confounder, such as the depth of sequencing.
    ///
    /// # Errors
    /// If the numbers, the condition or the sampling do not match the objects.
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
            let Some(p) = self.p_of_term(term, values, condition, sampling, cx)? else { continue };
            let p = (p * terms.len() as f64).min(1.0);
            if closest.as_ref().is_none_or(|(_, least)| p < *least) {
                closest = Some((self.name(term), p));
            }
        }
        Ok(closest)
    }

    /// The `p` of one term's `F`, unless it has no degrees of freedom, or nothing is left to explain.
    fn p_of_term(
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
            let of_objects = GroupMeans { groups: &units, roots: &vec![1.0; n] };
            let means =
                Vec::from_iter(units.iter().map(|objects| of_objects.mean(objects, values)));
            let strata = sampling.strata_of_units().map(<[usize]>::to_vec);
            let sampling = Sampling { strata, units: None }.select(&firsts);
            let condition = condition.map(|design| design.select(&firsts));
            return self.select(&firsts).p_of_term(term, &means, condition.as_ref(), &sampling, cx);
        }
        let blocks = members(&sampling.block_of_each(n));
        let within = GroupMeans { groups: &blocks, roots: &vec![1.0; n] };
        let mut residuals = values.to_vec();
        within.centre(&mut residuals);

        let mut basis = Basis::default();
        let is_margin = |margin: &&Term| *margin != term && margin.iter().all(|k| term.contains(k));
        let margins = self.formula.terms.iter().filter(is_margin).map(|margin| (self, margin));
        for (design, earlier) in condition.into_iter().flat_map(Self::terms).chain(margins) {
            design.extend_basis(&mut basis, earlier, within, cx)?;
        }
        basis.project_out(&mut residuals);
        let squares_before = dot(&residuals, &residuals);
        let rank_before = basis.rank();

        self.extend_basis(&mut basis, term, within, cx)?;
        basis.project_out(&mut residuals);
        let squares_after = dot(&residuals, &residuals);

        let term_freedom = basis.rank() - rank_before;
        let residual_freedom = n.saturating_sub(blocks.len() + basis.rank());
        let has_freedom = term_freedom > 0 && residual_freedom > 0;
        if !has_freedom || squares_before <= NEGLIGIBLE * dot(values, values) {
            return Ok(None);
        }
        let freedom = (term_freedom, residual_freedom);
        Ok(Some(upper_tail(
            f_ratio(squares_before - squares_after, squares_after, freedom),
            freedom,
        )))
    }
}
