//! What is asked of a design: for each term, its directions among the objects and its shuffles.

use sch_base::{Context, Matrix, Result, invalid_data};
use sch_core::internal::Basis;

use super::predictors::Columns;
use super::table::Order;
use crate::design::{Design, Term, count, is_constant_in, members, numbered};
use crate::sampling::{Sampling, Scheme};

/// A design on weighted objects.
pub(super) struct Model<'a> {
    pub design: &'a Design,
    pub condition: Option<&'a Design>,
    pub limits: &'a Sampling,
    /// The root of each weight, where the weights have the mean 1.
    pub roots: Vec<f64>,
}

/// Some terms that are tested together, after others.
pub(super) struct Hypothesis<'a> {
    pub name: String,
    own: Vec<&'a Term>,
    after: Vec<&'a Term>,
    /// Orthonormal rows that span the intercept, the condition and the terms that it is tested after.
    pub reduced: Matrix,
    /// Orthonormal rows that span what it adds to those.
    pub directions: Matrix,
    /// Its shuffles, unless it has no test.
    pub scheme: Option<Scheme>,
    /// For an interaction that is shuffled among units, its variables that vary within them.
    varying: Term,
}

impl<'a> Model<'a> {
    /// The number of columns, of which some may be aliased.
    pub fn width(&self) -> usize {
        let terms = Vec::from_iter(&self.design.formula.terms);
        1 + self.with_condition(&terms).map(|(design, term)| design.width(term)).sum::<usize>()
    }

    /// The terms of the condition and then these, each with its design.
    fn with_condition<'b>(
        &'b self,
        terms: &'b [&'b Term],
    ) -> impl Iterator<Item = (&'b Design, &'b Term)> {
        let given = self
            .condition
            .into_iter()
            .flat_map(|own| own.formula.terms.iter().map(move |term| (own, term)));
        given.chain(terms.iter().map(|term| (self.design, *term)))
    }

    /// The hypothesis that these terms add nothing to those, as yet without its shuffles.
    fn of_terms(
        &self,
        name: String,
        own: Vec<&'a Term>,
        after: Vec<&'a Term>,
        cx: &Context,
    ) -> Result<Hypothesis<'a>> {
        let (mut basis, n) = (Basis::default(), self.roots.len());
        let extend = |basis: &mut Basis, (design, term): (&Design, &Term)| {
            design.columns(term).try_for_each(|column| {
                basis.add(column.iter().zip(&self.roots).map(|(x, root)| x * root).collect());
                cx.checkpoint()
            })
        };
        basis.add(self.roots.clone());
        self.with_condition(&after).try_for_each(|term| extend(&mut basis, term))?;
        let reduced = basis.rows_since(0, n)?;
        own.iter().try_for_each(|term| extend(&mut basis, (self.design, term)))?;
        let directions = basis.rows_since(reduced.rows(), n)?;
        Ok(Hypothesis { name, own, after, reduced, directions, scheme: None, varying: Term::new() })
    }

    /// That of all the terms together, without its shuffles.
    pub fn whole(&self, cx: &Context) -> Result<Hypothesis<'a>> {
        self.of_terms(
            self.design.formula.to_string(),
            self.design.formula.terms.iter().collect(),
            Vec::new(),
            cx,
        )
    }

    /// That of each term.
    pub fn each_term(&self, order: Order, cx: &Context) -> Result<Vec<Hypothesis<'a>>> {
        let terms = &self.design.formula.terms;
        let hypothesis = |(position, term): (usize, &'a Term)| {
            let after = match order {
                Order::Sequence => terms[..position].iter().collect(),
                _ => terms.iter().filter(|other| !term.iter().all(|k| other.contains(k))).collect(),
            };
            self.with_shuffles(self.of_terms(self.design.name(term), vec![term], after, cx)?)
        };
        terms.iter().enumerate().map(hypothesis).collect()
    }

    /// The variables of a term that are constant in each unit, and the others.
    fn split(&self, design: &Design, term: &Term) -> (Term, Term) {
        let units = self.limits.units.as_ref();
        term.iter()
            .partition(|&&k| units.is_none_or(|units| is_constant_in(units, &design.cells([k]))))
    }

    /// An interaction of something that the units have with something that varies within them, such as
    /// time, is shuffled among the units. That allows each unit a course of its own.
    pub fn with_shuffles(&self, mut hypothesis: Hypothesis<'a>) -> Result<Hypothesis<'a>> {
        if hypothesis.directions.rows() == 0 {
            return Ok(hypothesis);
        }
        let mut moved: Term = hypothesis.own.iter().copied().flatten().copied().collect();
        if let [term] = hypothesis.own[..] {
            let (constant, varying) = self.split(self.design, term);
            if !constant.is_empty() && hypothesis.after.contains(&&varying) {
                (moved, hypothesis.varying) = (constant, varying);
            }
        }
        let mut scheme = self.limits.scheme(&hypothesis.name, &self.design.cells(moved))?;
        // An object of weight 0 stays in its place.
        if scheme.units.is_none() {
            scheme.blocks.iter_mut().for_each(|block| block.retain(|&i| self.roots[i] > 0.0));
            scheme
                .blocks
                .extend((0..self.roots.len()).filter(|&i| self.roots[i] == 0.0).map(|i| vec![i]));
        }
        Ok(Hypothesis { scheme: Some(scheme), ..hypothesis })
    }

    /// The columns that are shuffled, if the term itself is.
    pub fn columns(&self, hypothesis: &Hypothesis<'_>, scheme: &Scheme) -> Result<Columns> {
        let others = self.with_condition(&hypothesis.after).filter_map(|(design, term)| {
            let (constant, varying) = if scheme.units.is_some() {
                self.split(design, term)
            } else {
                (term.clone(), Term::new())
            };
            (varying == hypothesis.varying && !constant.is_empty())
                .then(|| design.columns(&constant))
        });
        let constant = |term: &&Term| {
            Term::from_iter(term.iter().copied().filter(|k| !hypothesis.varying.contains(k)))
        };
        let own = hypothesis.own.iter().flat_map(|term| self.design.columns(&constant(term)));
        let (values, freedom) = Columns::of_units(scheme, &self.roots, others.flatten(), own);
        if freedom == 0 && scheme.units.is_some() {
            let error = invalid_data!(
                "{:?} leaves no residual degrees of freedom among the units",
                hypothesis.name
            );
            return Err(error.or("drop a term").or("take more units"));
        }
        Ok(Columns { values, profiles: self.design.columns(&hypothesis.varying).collect() })
    }

    /// The groups whose means are taken out of the test of a term that is itself shuffled. A term that is
    /// alone needs none to be exact, unless the strata cut across its units.
    pub fn absorbed(&self, hypothesis: &Hypothesis<'_>) -> Vec<Vec<usize>> {
        let (Sampling { strata, units }, all) = (self.limits, vec![0; self.roots.len()]);
        let is_alone = hypothesis.reduced.rows() == 1;
        match (strata, units) {
            (_, Some(units)) if !hypothesis.varying.is_empty() => {
                members(&numbered(units.iter().zip(strata.as_ref().unwrap_or(&all))))
            }
            (Some(strata), Some(units))
                if hypothesis.scheme.as_ref().is_some_and(|own| own.units.is_some()) =>
            {
                let is_needed =
                    !is_constant_in(strata, units) && (!is_alone || !is_constant_in(units, strata));
                members(if is_needed { strata } else { &all })
            }
            _ => hypothesis.scheme.as_ref().filter(|_| !is_alone).map_or_else(
                || members(&all),
                |own| match own.units {
                    None => own.blocks.clone(),
                    Some(_) => members(&all),
                },
            ),
        }
    }

    /// The number of shuffles that can give different values of `F`.
    pub fn distinct(&self, hypothesis: &Hypothesis<'_>, scheme: &Scheme) -> f64 {
        let all = Vec::from_iter(&self.design.formula.terms);
        let (mut cells, mut moved) = (vec![0; self.design.objects], 0);
        for (design, term) in self.with_condition(&all) {
            let own = design.cells(term.iter().copied());
            if scheme.units.as_ref().is_none_or(|units| is_constant_in(units, &own)) {
                (cells, moved) = (numbered(cells.into_iter().zip(own)), moved + 1);
            }
        }
        let is_factor = hypothesis.own.iter().copied().flatten().all(|&k| self.design.is_factor(k));
        scheme.distinct(&cells, moved == 1 && is_factor || count(&cells) == 2)
    }
}
