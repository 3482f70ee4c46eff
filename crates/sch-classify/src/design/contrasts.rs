//! The effects that a term consists of, in R's treatment coding.
//!
//! If the design has the term without one of its factors, each later level of that factor is compared with its
//! first. If not, as for `a` in `a + a:b`, the term has its effects within each level of that factor.

use sch_base::vectors::{largest_magnitude, unit_scale};

use super::{Design, Term, Variable};
use crate::cells::members;

/// One effect of a term: a slope, the difference of two levels, or for an interaction a difference of those.
#[derive(Clone, Debug, PartialEq)]
pub struct Contrast {
    term: String,
    /// Each of the term's columns, with its role.
    roles: Vec<(String, Role)>,
}

/// A level is given by an object that has it.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Role {
    Slope,
    Difference { later: usize, first: usize },
    Within(usize),
}

impl Contrast {
    /// The term, as in `soil:dose`.
    pub fn term(&self) -> &str {
        &self.term
    }

    /// If it only compares two levels: their column, an object of the first level, and one of the later.
    pub fn levels(&self) -> Option<(&str, usize, usize)> {
        match &self.roles[..] {
            [(column, Role::Difference { later, first })] => Some((column, *first, *later)),
            _ => None,
        }
    }

    /// In words, such as `sand vs clay`, `per dose` or `per dose, in sand`. `level` names the level that an object
    /// has in a column.
    pub fn in_words(&self, level: impl Fn(&str, usize) -> String) -> String {
        let mut compared = Vec::new();
        let mut places = String::new();
        for (column, role) in &self.roles {
            match *role {
                Role::Slope => compared.push(format!("per {column}")),
                Role::Difference { later, first } => {
                    compared.push(format!("{} vs {}", level(column, later), level(column, first)));
                }
                Role::Within(object) => places += &format!(", in {}", level(column, object)),
            }
        }
        compared.join(", ") + &places
    }
}

impl Design {
    /// Each term, with the number of its [`Contrast`]s.
    pub fn count_contrasts(&self) -> Vec<(String, usize)> {
        let terms = self.formula.terms.iter();
        terms.map(|term| (self.name(term), self.contrasts(term).len())).collect()
    }

    /// Each contrast of a term in the order of the levels, with its column in the units of the covariates.
    pub(crate) fn contrasts(&self, term: &Term) -> Vec<(Contrast, Vec<f64>)> {
        let factors = Vec::from_iter(term.iter().copied().filter(|&k| self.is_factor(k)));
        let outer = self.cells(factors.iter().copied().filter(|&k| !self.has_margin(term, k)));
        let peers = members(&outer);
        let role = |variable: usize, object: usize| {
            if !self.is_factor(variable) {
                return Some(Role::Slope);
            }
            if !self.has_margin(term, variable) {
                return Some(Role::Within(object));
            }
            let rank = |i: usize| self.given[variable].rank(i);
            let first =
                *peers[outer[object]].iter().min_by(|&&i, &&j| rank(i).total_cmp(&rank(j)))?;
            (rank(first) < rank(object)).then_some(Role::Difference { later: object, first })
        };

        let unit: f64 = term.iter().map(|&k| self.unit(k)).product();
        let mut found = Vec::new();
        for (cell, column) in members(&self.levels(term)).iter().zip(self.columns(term)) {
            let named =
                |&k: &usize| Some((self.formula.variables[k].column.clone(), role(k, cell[0])?));
            let Some(roles) = term.iter().map(named).collect::<Option<Vec<_>>>() else { continue };
            if roles.iter().all(|(_, role)| matches!(role, Role::Within(_))) {
                continue;
            }
            let ranks = Vec::from_iter(factors.iter().map(|&k| self.given[k].rank(cell[0])));
            let column = column.into_iter().map(|value| value * unit).collect();
            found.push((ranks, (Contrast { term: self.name(term), roles }, column)));
        }
        found.sort_by(|(a, _), (b, _)| a.partial_cmp(b).expect("ranks are finite"));
        found.into_iter().map(|(_, contrast)| contrast).collect()
    }

    /// Whether the design has the term without this variable, or that is the intercept.
    fn has_margin(&self, term: &Term, variable: usize) -> bool {
        let margin = Term::from_iter(term.iter().copied().filter(|&k| k != variable));
        margin.is_empty() || self.formula.terms.contains(&margin)
    }

    /// The given value of a covariate that the design keeps as 1.
    fn unit(&self, variable: usize) -> f64 {
        match &self.given[variable] {
            Variable::Covariate(numbers) if !self.is_factor(variable) => {
                unit_scale(largest_magnitude(numbers)).recip()
            }
            _ => 1.0,
        }
    }
}

impl Variable {
    /// A number that puts an object's level in order.
    fn rank(&self, object: usize) -> f64 {
        match self {
            Self::Covariate(numbers) => numbers[object] + 0.0,
            Self::Factor(levels) => levels[object] as f64,
        }
    }
}
