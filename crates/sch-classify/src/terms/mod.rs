//! Testing the terms of a design.

mod effect;
mod predictors;
mod products;
mod residuals;
mod scheme;
mod table;

use std::ops::Range;

use effect::{Effect, Tally};
use predictors::{Predictors, values_of_units};
use products::Products;
use residuals::Residuals;
use sch_base::resources::budget::{afford, holding, reserve, sharing};
use sch_base::resources::parallel::{self, blocks};
use sch_base::resources::task::Task;
use sch_base::tiles::evaluate::square_size;
use sch_base::vectors::dot;
use sch_base::{Context, Matrix, Pairwise, Result, invalid_data, invalid_parameter};
use sch_core::Weights;
use sch_core::internal::Basis;
pub(crate) use scheme::{Limits, Scheme};
pub use table::{Anova, Order, TermTest};

use crate::design::{Design, Term, count, is_constant_in, numbered};
use crate::f_test::FTest;

/// About so many shuffled columns go through the matrix together.
const COLUMNS_OF_A_PASS: usize = 128;

/// All that a test of a design needs but the distances.
pub(crate) struct Request<'a> {
    pub design: &'a Design,
    /// Terms that are fitted first, and are not tested.
    pub condition: Option<&'a Design>,
    pub weights: Option<&'a Weights>,
    /// `None` to test only the model as a whole.
    pub order: Option<Order>,
    pub limits: &'a Limits,
    pub permutations: usize,
    pub seed: u64,
}

/// Some terms that are tested together, after others.
struct Hypothesis<'a> {
    name: String,
    own: Vec<&'a Term>,
    after: Vec<&'a Term>,
    /// As in an [`Effect`].
    reduced: Matrix,
    directions: Matrix,
    scheme: Option<Scheme>,
}

impl Request<'_> {
    pub fn run(&self, source: &dyn Pairwise, cx: &Context) -> Result<Anova> {
        let (n, terms) = (square_size(source)?, Vec::from_iter(&self.design.formula.terms));
        let roots = self.roots(n)?;
        let (counted, width) = (roots.iter().filter(|root| **root > 0.0).count(), self.width());
        let (size, rank) = (n as f64, width.min(n) as f64);
        let what = format_args!("a design of {width} columns on {n} objects");
        let held = size * (size + (2 * terms.len() + 6) as f64 * rank);
        reserve(cx, held, what, "take fewer objects or terms")?;
        afford(
            cx,
            4.0 * (terms.len() + 2) as f64 * width as f64 * rank * size,
            what,
            "take fewer terms",
        )?;

        let (reduced, whole) =
            (self.span(&roots, &[], cx)?.rows_since(0, n)?, self.span(&roots, &terms, cx)?);
        let given = reduced.rows();
        if whole.rank() >= counted {
            let (formula, used) = (&self.design.formula, whole.rank() - 1);
            let error = invalid_data!(
                "the design {formula} takes all {used} degrees of freedom of its {counted} objects, so no residual degrees of freedom are left to test against"
            );
            return Err(error.or("drop a term or an interaction").or("merge levels"));
        }
        if whole.rank() == given {
            let cause = if given == 1 {
                "is the same for all objects"
            } else {
                "adds nothing to the condition"
            };
            return Err(invalid_data!(
                "{} {cause}, so there is nothing to test",
                self.design.formula
            )
            .or("choose other terms"));
        }
        let mut hypotheses = self.hypotheses(&roots, cx)?;
        let mut schemes = hypotheses.iter().filter_map(|own| own.scheme.as_ref());
        let scheme = match schemes.next() {
            Some(first) => schemes.all(|other| other == first).then(|| first.clone()),
            None => Some(self.scheme(&self.design.formula.to_string(), &terms, &roots)?),
        };
        if hypotheses.len() != 1 {
            let (name, directions) = (self.design.formula.to_string(), whole.rows_since(given, n)?);
            hypotheses.push(Hypothesis {
                name,
                own: terms,
                after: Vec::new(),
                reduced,
                directions,
                scheme,
            });
        }
        let shuffled =
            hypotheses.len() as f64 * 14.0 * rank.powi(3) + size * rank * (size + 10.0 * rank);
        let what = format_args!("{} permutations of {n} objects", self.permutations);
        afford(cx, self.permutations as f64 * shuffled, what, "take fewer")?;

        let (products, cx) = (Products::new(source, &roots, cx)?, &holding(cx, held));
        let squares =
            |rows: &Matrix| Ok(dot(rows.as_slice(), products.times(rows, cx)?.as_slice()));
        let total = products.total;
        let residual = rounded_to_zero(total - squares(&whole.rows_since(1, n)?)?, total);
        let mut effects = Vec::new();
        for Hypothesis { reduced, directions, scheme, .. } in &hypotheses {
            let own = rounded_to_zero(squares(directions)?, total);
            let residual = match scheme {
                Some(scheme) if !self.shuffles_residuals(scheme) => {
                    rounded_to_zero(total - squares(reduced)? - own, total)
                }
                _ => residual,
            };
            effects.push(Effect { reduced, directions, squares: own, residual, total });
        }
        let tallies = self.tallies(&products, &roots, &whole, &hypotheses, &effects, cx)?;

        let freedom = counted - whole.rank();
        let row = |((own, effect), tally): ((&Hypothesis<'_>, &Effect<'_>), &Tally)| {
            let degrees = (own.directions.rows(), freedom);
            let shuffles =
                own.scheme.as_ref().map_or(f64::INFINITY, |scheme| self.distinct(own, scheme));
            let test =
                FTest::new((effect.squares, residual), degrees, tally.hits, self.permutations);
            TermTest {
                name: own.name.clone(),
                freedom: degrees.0,
                squares: effect.squares * products.unit,
                explained: effect.squares / total,
                f: test.f(),
                test: own.scheme.as_ref().map(|_| test.at_least(shuffles.recip())),
                shuffles,
            }
        };
        let mut rows: Vec<TermTest> =
            hypotheses.iter().zip(&effects).zip(&tallies).map(row).collect();
        let (model, last) = (rows[rows.len() - 1].clone(), effects.len() - 1);
        rows.truncate(if self.order.is_some() { self.design.formula.terms.len() } else { 0 });
        let by_chance = match self.weights {
            Some(_) => tallies[last].shares / self.permutations as f64,
            None => model.freedom as f64 / (counted - given) as f64,
        };
        let (left, share) =
            (effects[last].squares + residual, (counted - 1) as f64 / (counted - given) as f64);
        Ok(Anova {
            terms: rows,
            model,
            residual: (freedom, residual * products.unit),
            total: total * products.unit,
            adjusted: share * (left - residual / (1.0 - by_chance)) / total,
        })
    }

    /// The root of each weight, where the weights have the mean 1.
    fn roots(&self, n: usize) -> Result<Vec<f64>> {
        self.limits.require_objects(n)?;
        if let Some(other) =
            self.condition.into_iter().chain([self.design]).find(|own| own.objects != n)
        {
            return Err(invalid_data!(
                "the design has {} objects, but the distances have {n}",
                other.objects
            ));
        }
        if self.permutations == 0 {
            return Err(invalid_parameter!("the test needs at least one permutation"));
        }
        let Some(weights) = self.weights else { return Ok(vec![1.0; n]) };
        Ok(weights
            .as_distribution()
            .over(n)?
            .iter()
            .map(|weight| (weight * n as f64).sqrt())
            .collect())
    }

    fn width(&self) -> usize {
        let of = |design: &Design| {
            design.formula.terms.iter().map(|term| design.width(term)).sum::<usize>()
        };
        1 + of(self.design) + self.condition.map_or(0, of)
    }

    /// The terms of the condition and then these, each with its design.
    fn with_condition<'a>(
        &'a self,
        terms: &'a [&'a Term],
    ) -> impl Iterator<Item = (&'a Design, &'a Term)> {
        let given = self
            .condition
            .into_iter()
            .flat_map(|own| own.formula.terms.iter().map(move |term| (own, term)));
        given.chain(terms.iter().map(|term| (self.design, *term)))
    }

    /// A basis of the intercept, the condition and these terms, in that order.
    fn span(&self, roots: &[f64], terms: &[&Term], cx: &Context) -> Result<Basis> {
        let mut basis = Basis::default();
        basis.add(roots.to_vec());
        for (design, term) in self.with_condition(terms) {
            extend(&mut basis, design.columns(term), roots, cx)?;
        }
        Ok(basis)
    }

    fn hypotheses(&self, roots: &[f64], cx: &Context) -> Result<Vec<Hypothesis<'_>>> {
        let (terms, mut all) = (&self.design.formula.terms, Vec::new());
        for (position, term) in terms.iter().enumerate().filter(|_| self.order.is_some()) {
            let after: Vec<&Term> = match self.order {
                Some(Order::Sequence) => terms[..position].iter().collect(),
                _ => terms.iter().filter(|other| !term.iter().all(|k| other.contains(k))).collect(),
            };
            let (mut basis, name) = (self.span(roots, &after, cx)?, self.design.name(term));
            let (first, reduced) = (basis.rank(), basis.rows_since(0, roots.len())?);
            extend(&mut basis, self.design.columns(term), roots, cx)?;
            let scheme =
                (basis.rank() > first).then(|| self.scheme(&name, &[term], roots)).transpose()?;
            all.push(Hypothesis {
                name,
                own: vec![term],
                after,
                reduced,
                directions: basis.rows_since(first, roots.len())?,
                scheme,
            });
        }
        Ok(all)
    }

    fn scheme(&self, name: &str, terms: &[&Term], roots: &[f64]) -> Result<Scheme> {
        let mut scheme = self
            .limits
            .scheme(name, &self.design.cells(terms.iter().copied().flatten().copied()))?;
        // An object of weight 0 stays in its place.
        if scheme.units.is_none() {
            scheme.blocks.iter_mut().for_each(|block| block.retain(|&i| roots[i] > 0.0));
            scheme.blocks.extend((0..roots.len()).filter(|&i| roots[i] == 0.0).map(|i| vec![i]));
        }
        Ok(scheme)
    }

    /// The number of shuffles that can give different values of `F`.
    fn distinct(&self, hypothesis: &Hypothesis<'_>, scheme: &Scheme) -> f64 {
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

    fn shuffles_residuals(&self, scheme: &Scheme) -> bool {
        scheme.units.is_none() && self.weights.is_none()
    }

    fn tallies(
        &self,
        products: &Products,
        roots: &[f64],
        whole: &Basis,
        hypotheses: &[Hypothesis<'_>],
        effects: &[Effect<'_>],
        cx: &Context,
    ) -> Result<Vec<Tally>> {
        let (mut tallies, n) = (vec![Tally::default(); effects.len()], roots.len());
        let shuffles_residuals = |scheme: &&Scheme| self.shuffles_residuals(scheme);
        let scheme_of = |k: usize| hypotheses[k].scheme.as_ref();
        // All the terms that are shuffled among objects have the same blocks.
        let shared = Vec::from_iter(
            (0..effects.len()).filter(|&k| scheme_of(k).filter(shuffles_residuals).is_some()),
        );
        if let Some(scheme) = shared.first().and_then(|&k| scheme_of(k)) {
            let effects = Vec::from_iter(shared.iter().map(|&k| &effects[k]));
            let test = Residuals::new(products, scheme, &whole.rows_since(1, n)?, &effects, cx)?;
            let found =
                self.in_passes(whole.rank(), n, &|numbers| test.tally(self.seed, numbers), cx)?;
            shared.iter().zip(found).for_each(|(&k, tally)| tallies[k] = tally);
        }
        for (k, hypothesis) in hypotheses.iter().enumerate().filter(|(k, _)| !shared.contains(k)) {
            let Some(scheme) = scheme_of(k) else { continue };
            let is_of_units = |(design, term): &(&Design, &Term)| {
                scheme
                    .units
                    .as_ref()
                    .is_none_or(|units| is_constant_in(units, &design.cells(term.iter().copied())))
            };
            let others = self.with_condition(&hypothesis.after).filter(is_of_units);
            let others = others.flat_map(|(design, term)| design.columns(term));
            let own = hypothesis.own.iter().flat_map(|term| self.design.columns(term));
            let values = values_of_units(scheme, roots, others, own);
            let test = Predictors { products, scheme, effect: &effects[k], roots, values };
            tallies[k] = self.in_passes(
                test.values.len(),
                n,
                &|numbers| test.tally(self.seed, numbers),
                cx,
            )?[0];
        }
        Ok(tallies)
    }

    /// Shares the permutations out, each of which shuffles so many columns, and adds up their tallies.
    fn in_passes(
        &self,
        columns: usize,
        n: usize,
        tally: &(dyn Fn(Range<usize>) -> Result<Vec<Tally>> + Sync),
        cx: &Context,
    ) -> Result<Vec<Tally>> {
        let pass = COLUMNS_OF_A_PASS.div_ceil(columns.max(1));
        let cx = &sharing(cx, 0.0, (pass * columns * (4 * n + 12 * columns)) as f64);
        let (task, mut sums) =
            (Task::start(cx, "permutations", self.permutations as u64)?, Vec::new());
        for round in blocks(self.permutations, 1024 * pass) {
            let passes = parallel::map(cx, blocks(round.len(), pass), |numbers| {
                task.advance(numbers.len() as u64)?;
                tally(round.start + numbers.start..round.start + numbers.end)
            })?;
            for tallies in passes {
                sums.resize(tallies.len(), Tally::default());
                for (sum, own) in sums.iter_mut().zip(tallies) {
                    (sum.hits, sum.shares) = (sum.hits + own.hits, sum.shares + own.shares);
                }
            }
        }
        Ok(sums)
    }
}

fn extend(
    basis: &mut Basis,
    columns: impl Iterator<Item = Vec<f64>>,
    roots: &[f64],
    cx: &Context,
) -> Result<()> {
    for mut column in columns {
        column.iter_mut().zip(roots).for_each(|(x, root)| *x *= root);
        basis.add(column);
        cx.checkpoint()?;
    }
    Ok(())
}

fn rounded_to_zero(squares: f64, total: f64) -> f64 {
    if squares.abs() <= 1e-14 * total { 0.0 } else { squares }
}
