//! The partition of variation among sets of terms (Borcard and others 1992; Peres-Neto and others 2006).
//!
//! A combination of sets is a number, in which each set has one bit.

use sch_base::{Context, Pairwise, Result, invalid_parameter};

use super::shuffling::Shuffling;
use crate::design::Design;
use crate::terms::{Anova, Request, TermTest};

const MOST_SETS: usize = 4;

/// How the adjusted `R²` of some sets of terms splits into the part of each and the parts that they share. A
/// part is negative if it explains less than chance would, or if the sets mask each other.
#[derive(Clone, Debug, PartialEq)]
pub struct Partition {
    /// The adjusted `R²` of each combination.
    explained: Vec<f64>,
    tests: Vec<Option<TermTest>>,
}

impl Partition {
    pub(super) fn new(
        shuffling: &Shuffling,
        source: &dyn Pairwise,
        sets: &[Design],
        cx: &Context,
    ) -> Result<Self> {
        let count = sets.len();
        Self::require_sets(count)?;
        for set in sets {
            set.require_objects(source.objects())?;
        }
        let design_of = |combination: usize| {
            let chosen = sets_in(combination).into_iter().flat_map(|set| sets[set].terms());
            Design::of_terms(chosen).expect("each set has a term")
        };
        // Only under units does the adjustment come from the shuffles.
        let permutations =
            if shuffling.sampling.units().is_some() { shuffling.permutations } else { 1 };
        let fit = |combination: usize| {
            let design = design_of(combination);
            Request { permutations, follows_vegan: false, ..shuffling.request(&design) }
                .run(source, cx)
        };
        let all = (1 << count) - 1;
        let fits: Vec<Anova> = (1..=all).map(fit).collect::<Result<_>>()?;
        let freedom = |combination: usize| fits[combination - 1].model().freedom();

        let mut tests = Vec::new();
        for (position, set) in sets.iter().enumerate() {
            let others = all ^ (1 << position);
            if freedom(others) == freedom(all) {
                tests.push(None);
                continue;
            }
            let condition = design_of(others);
            let request = Request { condition: Some(&condition), ..shuffling.request(set) };
            tests.push(Some(request.run(source, cx)?.model().clone()));
        }
        let explained = [0.0].into_iter().chain(fits.iter().map(Anova::adjusted)).collect();
        Ok(Self { explained, tests })
    }

    /// Checks the number of sets, before any long work.
    #[doc(hidden)]
    pub fn require_sets(count: usize) -> Result<()> {
        if (2..=MOST_SETS).contains(&count) {
            return Ok(());
        }
        Err(invalid_parameter!(
            "a partition takes from 2 to {MOST_SETS} sets of terms, not {count}"
        ))
    }

    /// What all the sets explain together.
    pub fn explained(&self) -> f64 {
        self.explained[self.explained.len() - 1]
    }

    /// What each set explains beyond all the others.
    pub fn unique(&self) -> Vec<f64> {
        (0..self.tests.len()).map(|set| self.part(1 << set)).collect()
    }

    /// What more than one set explains.
    pub fn shared(&self) -> f64 {
        self.explained() - self.unique().iter().sum::<f64>()
    }

    /// What none explains.
    pub fn residual(&self) -> f64 {
        1.0 - self.explained()
    }

    /// Each region of the Venn diagram: the sets that explain it, and its size. Those of fewer sets come first.
    pub fn fractions(&self) -> Vec<(Vec<usize>, f64)> {
        let regions = (1..self.explained.len()).map(|sets| (sets_in(sets), self.part(sets)));
        let mut fractions = Vec::from_iter(regions);
        fractions.sort_by(|(a, _), (b, _)| a.len().cmp(&b.len()).then(a.cmp(b)));
        fractions
    }

    /// The test of each set after all the others. A set that adds no degree of freedom to them has none.
    pub fn tests(&self) -> &[Option<TermTest>] {
        &self.tests
    }

    /// What just these sets explain, by inclusion and exclusion.
    fn part(&self, combination: usize) -> f64 {
        let others = (self.explained.len() - 1) ^ combination;
        let subsets = (0..=combination).filter(|subset| subset & others == 0);
        let signed = |subset: usize| {
            let sign = if subset.count_ones() % 2 == 1 { 1.0 } else { -1.0 };
            sign * self.explained[subset | others]
        };
        subsets.map(signed).sum()
    }
}

fn sets_in(combination: usize) -> Vec<usize> {
    (0..MOST_SETS).filter(|set| combination >> set & 1 == 1).collect()
}
