//! What is asked of a design: for each term, its directions among the objects.

use sch_base::resources::parallel;
use sch_base::{Context, Matrix, Result, invalid_data};
use sch_core::internal::Basis;

use super::table::Order;
use crate::design::{Design, Term};
use crate::sampling::Sampling;

/// The bases of a design with no more columns are done before more threads would have started.
const FEW_COLUMNS: usize = 32;

/// A design on weighted objects.
pub(super) struct Model<'a> {
    pub design: &'a Design,
    pub condition: Option<&'a Design>,
    pub sampling: &'a Sampling,
    /// The root of each weight, where the weights have the mean 1.
    pub roots: Vec<f64>,
}

/// Some terms that are tested together, after others.
pub(super) struct Hypothesis<'a> {
    pub name: String,
    pub tested: Vec<&'a Term>,
    pub after: Vec<&'a Term>,
    /// Orthonormal rows that span the intercept, the condition and the terms that it is tested after.
    pub reduced: Matrix,
    /// Orthonormal rows that span what it adds to those.
    pub directions: Matrix,
}

impl Hypothesis<'_> {
    /// The number of directions that it and the terms before it take.
    pub fn rank(&self) -> usize {
        self.reduced.rows() + self.directions.rows()
    }

    /// All of those directions.
    pub fn span(&self) -> Result<Matrix> {
        let rows = [self.reduced.as_slice(), self.directions.as_slice()].concat();
        Matrix::from_vec(self.rank(), self.reduced.columns(), rows)
    }
}

impl<'a> Model<'a> {
    pub fn terms(&self) -> Vec<&'a Term> {
        self.design.formula.terms.iter().collect()
    }

    /// The number of objects that have a weight.
    pub fn counted_objects(&self) -> usize {
        self.roots.iter().filter(|root| **root > 0.0).count()
    }

    /// The number of columns, of which some may be aliased.
    pub fn width(&self) -> usize {
        let terms = self.with_condition(&self.terms());
        1 + terms.into_iter().map(|(design, term)| design.width(term)).sum::<usize>()
    }

    /// The terms of the condition and then these, each with its design.
    pub fn with_condition(&self, terms: &[&'a Term]) -> Vec<(&'a Design, &'a Term)> {
        let mut all = Vec::from_iter(self.condition.into_iter().flat_map(Design::terms));
        all.extend(terms.iter().map(|term| (self.design, *term)));
        all
    }

    /// A column, with each value times the root of its object's weight.
    pub fn weighted(&self, column: &[f64]) -> Vec<f64> {
        column.iter().zip(&self.roots).map(|(value, root)| value * root).collect()
    }

    /// The hypothesis that the `tested` terms add nothing to those that they come `after`.
    fn hypothesis(
        &self,
        name: String,
        tested: Vec<&'a Term>,
        after: Vec<&'a Term>,
        cx: &Context,
    ) -> Result<Hypothesis<'a>> {
        let n = self.roots.len();
        let mut basis = Basis::default();
        basis.add(self.roots.clone());
        for (design, term) in self.with_condition(&after) {
            self.extend(&mut basis, design, term, cx)?;
        }
        let reduced = basis.rows_since(0, n)?;
        for term in &tested {
            self.extend(&mut basis, self.design, term, cx)?;
        }
        let directions = basis.rows_since(reduced.rows(), n)?;
        Ok(Hypothesis { name, tested, after, reduced, directions })
    }

    /// Adds a term's weighted columns to a basis.
    fn extend(&self, basis: &mut Basis, design: &Design, term: &Term, cx: &Context) -> Result<()> {
        basis.add_all(design.columns(term).map(|column| self.weighted(&column)), cx)
    }

    /// The hypothesis of all the terms together.
    pub fn whole(&self, cx: &Context) -> Result<Hypothesis<'a>> {
        self.hypothesis(self.design.formula.to_string(), self.terms(), Vec::new(), cx)
    }

    /// The same, if the terms explain something and leave something.
    pub fn testable_whole(&self, cx: &Context) -> Result<Hypothesis<'a>> {
        let objects = self.counted_objects();
        let whole = self.whole(cx)?;
        let formula = &self.design.formula;
        if whole.rank() >= objects {
            let error = invalid_data!(
                "the design {formula} fits its {objects} objects exactly, so no residual degrees of freedom are left to test against"
            );
            return Err(error.or("drop a term or an interaction").or("merge levels"));
        }
        if whole.directions.rows() == 0 {
            let cause = if whole.reduced.rows() == 1 {
                "is the same for all objects"
            } else {
                "adds nothing to the condition"
            };
            return Err(invalid_data!("{formula} {cause}, so there is nothing to test")
                .or("choose other terms"));
        }
        Ok(whole)
    }

    /// The hypothesis of each term.
    pub fn each_term(&self, order: Order, cx: &Context) -> Result<Vec<Hypothesis<'a>>> {
        let terms = self.terms();
        let alone = cx.clone().with_threads(1);
        let cx = if self.width() > FEW_COLUMNS { cx } else { &alone };
        parallel::map(cx, terms.iter().enumerate(), |(position, &term)| {
            let lacks_it = |candidate: &&Term| !term.iter().all(|k| candidate.contains(k));
            let after = match order {
                Order::Sequence => terms[..position].to_vec(),
                Order::Others => terms.iter().copied().filter(lacks_it).collect(),
            };
            self.hypothesis(self.design.name(term), vec![term], after, cx)
        })
    }
}
