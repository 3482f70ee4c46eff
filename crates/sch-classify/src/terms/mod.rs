//! Testing the terms of a design: PERMANOVA as a linear model on the scalar products.
//!
//! With the scalar products `B`, a term whose columns add the orthonormal directions `V` to those before it has the
//! sum of squares `trace(VBV′)`. A test takes these steps:
//!
//! 1. [`hypothesis`] finds each term's directions.
//! 2. [`plan`] decides what may trade places, given the units and the strata.
//! 3. [`runner`] shuffles either the [`residuals`] or the term itself ([`predictors`]), and counts the shuffles whose
//!    [`statistics`] reach the observed ones.
//! 4. The sums of squares and the counts make the [`table`].
//!
//! The tests of single features, in [`drivers`], share the first two steps.

mod columns;
mod drivers;
mod hypothesis;
mod pair_weights;
mod plan;
mod predictors;
mod products;
mod residuals;
mod runner;
mod spreads;
mod statistics;
mod table;

pub use drivers::{Drivers, Effect, Effects};
use hypothesis::{Hypothesis, Model};
use plan::Plan;
pub(crate) use products::Products;
use runner::{Outcome, Runner, prefers_pairs};
use sch_base::resources::budget::{afford, holding, reserve, sharing};
use sch_base::tiles::evaluate::square_size;
use sch_base::{Context, Pairwise, Result};
use sch_core::Weights;
pub(crate) use spreads::inflation;
pub(crate) use statistics::{Correction, Ratio, Statistics, Tally};
pub use table::{Anova, Order, TermTest};

use crate::cells::{count, members};
use crate::design::{Design, GroupMeans};
use crate::f_test::f_ratio;
use crate::sampling::Sampling;

/// A sum of squares below this share of the total is only rounding.
const NEGLIGIBLE: f64 = 1e-14;

/// All that a test of a design needs but the distances.
pub(crate) struct Request<'a> {
    pub design: &'a Design,
    /// Terms that are fitted first, and are not tested.
    pub condition: Option<&'a Design>,
    pub weights: Option<&'a Weights>,
    /// `None` to test only the model as a whole.
    pub order: Option<Order>,
    pub sampling: &'a Sampling,
    pub permutations: usize,
    pub seed: u64,
    /// Whether the classical `p` is to be vegan's, which under strata or units takes shuffles of its own.
    pub follows_vegan: bool,
}

/// What the design leaves, of all the objects or in the stratum of the units.
#[derive(Clone, Copy)]
struct Residual {
    freedom: usize,
    squares: f64,
}

impl<'a> Request<'a> {
    pub fn run(&self, source: &dyn Pairwise, cx: &Context) -> Result<Anova> {
        let model = Model {
            design: self.design,
            condition: self.condition,
            sampling: self.sampling,
            roots: self.roots(square_size(source)?)?,
        };
        let held = self.require_budgets(&model, cx)?;
        let hypotheses = self.hypotheses(&model, &sharing(cx, held, 0.0))?;
        let plans: Vec<Option<Plan>> =
            hypotheses.iter().map(|hypothesis| model.plan(hypothesis)).collect::<Result<_>>()?;
        let products = Products::new(source, &model.roots, cx)?;
        let cx = &holding(cx, held);
        let runner = Runner {
            model: &model,
            products: &products,
            permutations: self.permutations,
            seed: self.seed,
            cx,
        };
        let outcomes = self.shuffle(&runner, &hypotheses, &plans)?;
        self.tabulate(&runner, &hypotheses, &plans, &outcomes)
    }

    /// The table of the sums of squares, with the outcomes of the shuffles.
    fn tabulate(
        &self,
        runner: &Runner<'_>,
        hypotheses: &[Hypothesis<'_>],
        plans: &[Option<Plan>],
        outcomes: &[Option<Outcome>],
    ) -> Result<Anova> {
        let Runner { model, products, cx, .. } = *runner;
        let counted = model.counted_objects();
        let whole = &hypotheses[hypotheses.len() - 1];
        let total = products.total();
        let unless_rounding =
            |squares: f64| if squares.abs() <= NEGLIGIBLE * total { 0.0 } else { squares };
        let after_condition = total - unless_rounding(products.along(&whole.reduced, cx)?);
        let residual = Residual {
            freedom: counted - whole.rank(),
            squares: unless_rounding(after_condition - products.along(&whole.directions, cx)?),
        };
        let among_units = residual_among_units(model, whole, products, cx)?
            .map(|stratum| Residual { squares: unless_rounding(stratum.squares), ..stratum });

        let mut rows = Vec::new();
        for ((hypothesis, plan), outcome) in hypotheses.iter().zip(plans).zip(outcomes) {
            let is_among_units = plan.as_ref().is_some_and(|plan| plan.is_among_units);
            let error = among_units.filter(|_| is_among_units).unwrap_or(residual);
            let squares = unless_rounding(products.along(&hypothesis.directions, cx)?);
            let freedom = (hypothesis.directions.rows(), error.freedom);
            rows.push(TermTest {
                name: hypothesis.name.clone(),
                freedom,
                squares: squares * products.unit,
                explained: squares / total,
                f: f_ratio(squares, error.squares, freedom),
                significance: outcome.map(|outcome| outcome.significance),
                moves_units: plan.as_ref().is_some_and(|plan| plan.scheme.units.is_some()),
            });
        }
        let of_model = rows[rows.len() - 1].clone();
        rows.truncate(if self.order.is_some() { self.design.formula.terms.len() } else { 0 });

        // The share of what the condition leaves that as many columns would explain by chance.
        let freedom_after_condition = (counted - whole.reduced.rows()) as f64;
        let by_chance = match outcomes[outcomes.len() - 1] {
            Some(outcome) if self.weights.is_some() || of_model.moves_units => {
                outcome.share_by_chance
            }
            _ => of_model.freedom() as f64 / freedom_after_condition,
        };
        let explained_beyond_chance = after_condition - residual.squares / (1.0 - by_chance);
        let in_units_of_distances = |part: Residual| (part.freedom, part.squares * products.unit);
        Ok(Anova {
            terms: rows,
            model: of_model,
            residual: in_units_of_distances(residual),
            residual_among_units: among_units.map(in_units_of_distances),
            total: total * products.unit,
            adjusted: (counted - 1) as f64 / freedom_after_condition * explained_beyond_chance
                / total,
        })
    }

    /// The root of each weight, where the weights have the mean 1.
    fn roots(&self, n: usize) -> Result<Vec<f64>> {
        self.sampling.require_objects(n)?;
        for design in self.condition.into_iter().chain([self.design]) {
            design.require_objects(n)?;
        }
        let Some(weights) = self.weights else { return Ok(vec![1.0; n]) };
        let shares = weights.as_distribution().over(n)?;
        Ok(shares.iter().map(|share| (share * n as f64).sqrt()).collect())
    }

    /// Checks the memory and the work. Returns the numbers that the test holds in memory.
    fn require_budgets(&self, model: &Model<'_>, cx: &Context) -> Result<f64> {
        let n = model.roots.len();
        let size = n as f64;
        let width = model.width();
        let rank = width.min(n) as f64;
        let tests = self.order.map_or(1, |_| self.design.formula.terms.len() + 1) as f64;
        // Beside the products there may be those of some residuals, and two blocks for each unit.
        let has_copy = !self.sampling.is_free() || self.weights.is_some();
        let units = members(self.sampling.units().unwrap_or_default());
        let blocks: f64 = units.iter().map(|objects| 2.0 * (objects.len() as f64).powi(2)).sum();
        // The spreads of units, or of weighted objects, are corrected from a matrix of them.
        let moved =
            if units.is_empty() && self.weights.is_some() { size } else { units.len() as f64 };
        let blocks = blocks + moved * moved;
        let held =
            size * (size * (1.0 + f64::from(has_copy)) + (4.0 * tests + 4.0) * rank) + blocks;
        let what = format_args!("a design of {width} columns on {n} objects");
        reserve(cx, held, what, "take fewer objects or terms")?;
        afford(cx, 4.0 * tests * width as f64 * rank * size, what, "take fewer terms")?;
        let shuffles_residuals = units.is_empty() && self.weights.is_none();
        let by_pairs = prefers_pairs(n, width.min(n), tests as usize, &holding(cx, held));
        let each_shuffle = if shuffles_residuals && by_pairs {
            4.0 * tests * size * size
        } else {
            2.0 * size * rank * (size + 4.0 * tests * rank)
        };
        let what = format_args!("{} permutations of {n} objects", self.permutations);
        afford(cx, self.permutations as f64 * each_shuffle, what, "take fewer")?;
        Ok(held)
    }

    /// The hypothesis of each term if they are tested, and last that of the whole model, which may be the only term's.
    fn hypotheses(&self, model: &Model<'a>, cx: &Context) -> Result<Vec<Hypothesis<'a>>> {
        let whole = model.testable_whole(cx)?;
        let mut all = match self.order {
            Some(order) => model.each_term(order, cx)?,
            None => Vec::new(),
        };
        if all.len() != 1 {
            all.push(whole);
        }
        Ok(all)
    }

    /// The outcome of each hypothesis that has a plan. Under units or weights the term itself is shuffled, and
    /// else the residuals are. A term within units takes both: the first for `p`, and the second for the classical one.
    fn shuffle<'b>(
        &self,
        runner: &Runner<'b>,
        hypotheses: &[Hypothesis<'b>],
        plans: &[Option<Plan>],
    ) -> Result<Vec<Option<Outcome>>> {
        let mut outcomes = vec![None; hypotheses.len()];
        let mut by_residuals = Vec::new();
        for (k, plan) in plans.iter().enumerate() {
            let Some(plan) = plan else { continue };
            let moves_residuals = plan.scheme.units.is_none() && self.weights.is_none();
            let needs_residuals = plan.clusters.is_none() || self.follows_vegan;
            if moves_residuals && needs_residuals {
                by_residuals.push((k, plan));
            }
            if plan.clusters.is_some() || self.weights.is_some() {
                let absorbed = runner.model.absorbed(plan);
                outcomes[k] = Some(runner.by_predictors(&hypotheses[k], plan, &absorbed)?);
            }
        }
        // All the terms that are shuffled among objects have the same blocks.
        if let Some((_, plan)) = by_residuals.first() {
            let tested = Vec::from_iter(by_residuals.iter().map(|(k, _)| &hypotheses[*k]));
            let found =
                runner.by_residuals(&tested, &plan.scheme, &hypotheses[hypotheses.len() - 1])?;
            for (&(k, _), mut outcome) in by_residuals.iter().zip(found) {
                // For a term within units, the residuals give only the classical test.
                if let Some(robust) = outcomes[k] {
                    outcome.significance =
                        robust.significance.with_classical_of(outcome.significance);
                }
                outcomes[k] = Some(outcome);
            }
        }
        if let ([hypothesis], [Some(plan)], [Some(outcome)]) =
            (hypotheses, plans, &mut outcomes[..])
        {
            *outcome = self.with_vegans_test_in_strata(*outcome, runner, hypothesis, plan)?;
        }
        Ok(outcomes)
    }

    /// The outcome of a design's only term. In strata, vegan's classical test leaves their means in, and so takes
    /// shuffles of its own.
    fn with_vegans_test_in_strata<'b>(
        &self,
        outcome: Outcome,
        runner: &Runner<'b>,
        hypothesis: &Hypothesis<'b>,
        plan: &Plan,
    ) -> Result<Outcome> {
        let is_in_strata = self.sampling.strata().is_some() && plan.scheme.blocks.len() > 1;
        let needs_own_shuffles = self.follows_vegan && is_in_strata && self.condition.is_none();
        if !needs_own_shuffles {
            return Ok(outcome);
        }
        let everything = [Vec::from_iter(0..runner.model.roots.len())];
        let classical = runner.by_predictors(hypothesis, plan, &everything)?;
        Ok(Outcome {
            significance: outcome.significance.with_classical_of(classical.significance),
            share_by_chance: classical.share_by_chance,
        })
    }
}

/// The part of the residual that lies between the units, if there are any.
fn residual_among_units(
    model: &Model<'_>,
    whole: &Hypothesis<'_>,
    products: &Products,
    cx: &Context,
) -> Result<Option<Residual>> {
    let Some(units) = model.sampling.units() else { return Ok(None) };
    let roots = &model.roots;
    let everything = GroupMeans { groups: &[(0..units.len()).collect()], roots };
    let residual = products.residual(&everything, Some(&whole.span()?), cx)?;
    Ok(Some(Residual {
        freedom: model.freedom_among_units(&[(0..count(units)).collect()]),
        squares: residual.between(&GroupMeans { groups: &members(units), roots }),
    }))
}
