//! How each term of a design is shuffled, given the units and the strata.
//!
//! A variable lies among the units if most of its variance is between them, as that of a treatment or of an
//! age is, and else within them, as that of a visit is.
//!
//! - A term of the first kind is shuffled among the units. What little it varies within them is shuffled
//!   within them, so that one birthday does not turn it into a term of the second kind.
//! - A term of the second kind is shuffled within the units. It is compared with how much its effect varies from
//!   unit to unit, so that slopes or drifts of their own, which cancel on average, are not taken for it.
//! - In an interaction of both kinds only the first is shuffled, which allows each unit a course of its own.

use sch_base::{Result, invalid_data};
use sch_core::internal::Basis;

use super::hypothesis::{Hypothesis, Model};
use crate::cells::{count, count_varying, is_constant_in, members, numbered};
use crate::design::{Design, GroupMeans, Term};
use crate::sampling::{Scheme, Symmetry};

/// Fewer units say too little of how an effect varies among them, so their samples count as independent.
const FEWEST_CLUSTERS: usize = 4;

/// How one hypothesis is tested.
pub(super) struct Plan {
    pub scheme: Scheme,
    /// For an interaction that is shuffled among the units, its variables that lie within them.
    pub profile: Term,
    /// Whether all its variables lie among the units, so that its `F` is that of their stratum.
    pub is_among_units: bool,
    /// The unit of each object, if the estimate of the noise allows the samples of a unit to be correlated.
    pub clusters: Option<Vec<usize>>,
}

impl<'a> Model<'a> {
    /// The variables of a term that lie among the units, and those that lie within them. Without units, each
    /// object is its own.
    fn split(&self, design: &Design, term: &Term) -> (Term, Term) {
        let units = self.sampling.units();
        term.iter().partition(|&&k| units.is_none_or(|units| design.lies_among(k, units)))
    }

    /// The shuffles of a hypothesis, unless it has no degrees of freedom.
    pub fn plan(&self, hypothesis: &Hypothesis<'a>) -> Result<Option<Plan>> {
        if hypothesis.directions.rows() == 0 {
            return Ok(None);
        }
        let name = &hypothesis.name;
        let variables: Term = hypothesis.tested.iter().copied().flatten().copied().collect();
        let (among, within) = self.split(self.design, &variables);
        let is_single = hypothesis.tested.len() == 1;
        let is_interaction = is_single && hypothesis.after.contains(&&within);
        // Without its margin, an interaction also stands for the variables within the units.
        let may_move_units = within.is_empty() || is_interaction || !is_single;
        let moves_units = !among.is_empty() && may_move_units;
        let cells = self.design.cells(variables);
        let (scheme, profile) = match self.sampling.units().filter(|_| moves_units) {
            None => (self.sampling.among_objects(name, &cells)?, Term::new()),
            Some(units) if is_interaction => {
                (self.sampling.among_units(name, units, &self.design.cells(among))?, within.clone())
            }
            Some(units) => (self.sampling.among_units(name, units, &cells)?, Term::new()),
        };
        if scheme.units.is_some() && self.freedom_among_units(&scheme.blocks) == 0 {
            let error =
                invalid_data!("{name:?} leaves no residual degrees of freedom among the units");
            return Err(error.or("drop a term").or("take more units"));
        }
        let are_clusters =
            |units: &&[usize]| moves_units || count_varying(units, &cells) >= FEWEST_CLUSTERS;
        Ok(Some(Plan {
            clusters: self.sampling.units().filter(are_clusters).map(<[usize]>::to_vec),
            is_among_units: scheme.units.is_some() && within.is_empty(),
            scheme: scheme.fixing_weightless(&self.roots),
            profile,
        }))
    }

    /// The degrees of freedom that the terms among the units leave, within these blocks of units.
    pub fn freedom_among_units(&self, blocks: &[Vec<usize>]) -> usize {
        let objects_of_unit = members(self.sampling.units().unwrap_or_default());
        let units = GroupMeans { groups: &objects_of_unit, roots: &self.roots };
        let has_weight =
            |objects: &Vec<usize>| f64::from(objects.iter().any(|&i| self.roots[i] > 0.0));
        let counted = Vec::from_iter(objects_of_unit.iter().map(has_weight));
        let mut basis = Basis::default();
        for block in blocks {
            let mut indicator = vec![0.0; counted.len()];
            for &unit in block {
                indicator[unit] = counted[unit];
            }
            basis.add(indicator);
        }
        for (design, term) in self.with_condition(&self.terms()) {
            let (_, within) = self.split(design, term);
            if !within.is_empty() {
                continue;
            }
            for column in design.columns(term).map(|column| self.weighted(&column)) {
                let means = objects_of_unit.iter().map(|objects| units.mean(objects, &column));
                basis.add(means.collect());
            }
        }
        (counted.iter().sum::<f64>() as usize).saturating_sub(basis.rank())
    }

    /// The terms that a shuffled term is first regressed on, without the profile that they share with it. They
    /// are those that move with the same units.
    pub fn companions(&self, hypothesis: &Hypothesis<'a>, plan: &Plan) -> Vec<(&'a Design, Term)> {
        let mut companions = Vec::new();
        for (design, term) in self.with_condition(&hypothesis.after) {
            let Some(units) = &plan.scheme.units else {
                companions.push((design, term.clone()));
                continue;
            };
            let (among, within) = self.split(design, term);
            let is_constant = is_constant_in(units, &design.cells(among.iter().copied()));
            let is_of_whole_units = !among.is_empty() && is_constant;
            if within == plan.profile && is_of_whole_units {
                companions.push((design, among));
            }
        }
        companions
    }

    /// The tested terms, without their profile.
    pub fn moved_terms(&self, hypothesis: &Hypothesis<'a>, plan: &Plan) -> Vec<(&'a Design, Term)> {
        let moved =
            |term: &Term| term.iter().copied().filter(|k| !plan.profile.contains(k)).collect();
        hypothesis.tested.iter().map(|term| (self.design, moved(term))).collect()
    }

    /// The groups of objects whose means are taken out of the test of a term that is itself shuffled.
    pub fn absorbed(&self, plan: &Plan) -> Vec<Vec<usize>> {
        let n = self.roots.len();
        let Some(units) = plan.scheme.units.as_ref() else { return plan.scheme.blocks.clone() };
        if !plan.profile.is_empty() {
            return members(&self.sampling.block_of_each(n));
        }
        match self.sampling.strata() {
            // Strata that lie within the units would take the term with them.
            Some(strata) if !is_constant_in(strata, units) => members(strata),
            _ => vec![(0..n).collect()],
        }
    }

    /// Which shuffles tie if the term itself is shuffled.
    pub fn cells_of_term(&self, hypothesis: &Hypothesis<'a>, plan: &Plan) -> Cells {
        let mut terms = self.companions(hypothesis, plan);
        terms.extend(self.moved_terms(hypothesis, plan));
        Cells::of(&terms, self.roots.len())
    }

    /// Which shuffles tie if residuals are shuffled against the whole design.
    pub fn cells_of_design(&self) -> Cells {
        let terms = self.with_condition(&self.terms());
        let terms = Vec::from_iter(terms.into_iter().map(|(design, term)| (design, term.clone())));
        Cells::of(&terms, self.roots.len())
    }
}

/// The combinations of some terms' values.
pub(super) struct Cells {
    cells: Vec<usize>,
    are_labels: bool,
}

impl Cells {
    fn of(terms: &[(&Design, Term)], objects: usize) -> Self {
        let mut cells = vec![0; objects];
        for (design, term) in terms {
            cells = numbered(cells.into_iter().zip(design.cells(term.iter().copied())));
        }
        // A covariate with two values fits what a factor does.
        let are_labels = match terms {
            [(design, term)] => {
                let has_two_values = term.len() == 1 && count(&cells) == 2;
                has_two_values || term.iter().all(|&k| design.is_factor(k))
            }
            _ => false,
        };
        Self { cells, are_labels }
    }

    pub fn symmetry(&self) -> Symmetry<'_> {
        Symmetry { cells: &self.cells, are_labels: self.are_labels }
    }
}
