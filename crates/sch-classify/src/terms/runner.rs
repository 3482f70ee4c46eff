//! Running the shuffles of a design's terms.

use sch_base::resources::budget::sharing;
use sch_base::resources::parallel::{self, blocks};
use sch_base::resources::task::Task;
use sch_base::{Context, Result};

use super::hypothesis::{Hypothesis, Model};
use super::plan::Plan;
use super::predictors::Predictors;
use super::products::Products;
use super::residuals::Residuals;
use super::spreads::Correction;
use super::statistics::{Statistics, Tally};
use crate::design::Within;
use crate::sampling::{Scheme, Shuffles, Significance};

/// About so many shuffled columns go through the matrix together.
const COLUMNS_OF_A_PASS: usize = 128;
/// So many passes are shared out at a time, which bounds the memory of their tallies.
const PASSES_OF_A_ROUND: usize = 1024;

/// For each of some terms, its statistics under each of some orders.
type Evaluate<'a> = &'a (dyn Fn(&[Vec<usize>]) -> Result<Vec<Vec<Statistics>>> + Sync);

/// What the shuffles of one hypothesis gave.
#[derive(Clone, Copy)]
pub(super) struct Outcome {
    pub significance: Significance,
    /// The mean over the shuffles of the term's share in its own and the residual sum of squares.
    pub share_by_chance: f64,
}

/// All that the shuffles need.
pub(super) struct Runner<'a> {
    pub model: &'a Model<'a>,
    pub products: &'a Products,
    pub permutations: usize,
    pub seed: u64,
    pub cx: &'a Context,
}

impl<'a> Runner<'a> {
    /// Tests some hypotheses that share a scheme by shuffling residuals. `whole` is that of all the terms.
    pub fn by_residuals(
        &self,
        hypotheses: &[&Hypothesis<'a>],
        scheme: &Scheme,
        whole: &Hypothesis<'a>,
    ) -> Result<Vec<Outcome>> {
        let cells = self.model.cells_of_design();
        let shuffles = Shuffles::new(scheme, cells.ties(), self.permutations, self.seed, self.cx)?;
        let blocks = Within { groups: &scheme.blocks, roots: &self.model.roots };
        let test = Residuals::new(self.products, blocks, &whole.span()?, hypotheses, self.cx)?;
        self.run(&shuffles, test.width(), &test.corrections, &|orders| test.statistics(orders))
    }

    /// Tests a hypothesis by shuffling its own columns, with the means of some groups taken out.
    pub fn by_predictors(
        &self,
        hypothesis: &Hypothesis<'a>,
        plan: &Plan,
        absorbed: &[Vec<usize>],
    ) -> Result<Outcome> {
        let cells = self.model.cells_of_term(hypothesis, plan);
        let shuffles =
            Shuffles::new(&plan.scheme, cells.ties(), self.permutations, self.seed, self.cx)?;
        let columns = self.model.columns(hypothesis, plan, self.cx)?;
        let absorbed = Within { groups: absorbed, roots: &self.model.roots };
        let reduced = &hypothesis.reduced;
        let test = Predictors::new(self.products, plan, absorbed, &columns, reduced, self.cx)?;
        let evaluate = |orders: &[Vec<usize>]| Ok(vec![test.statistics(orders)?]);
        let correction = test.correction(shuffles.identity())?;
        Ok(self.run(&shuffles, columns.width(), &[correction], &evaluate)?[0])
    }

    /// Shares out the shuffles, each of which moves so many columns.
    fn run(
        &self,
        shuffles: &Shuffles,
        width: usize,
        corrections: &[Correction],
        evaluate: Evaluate<'_>,
    ) -> Result<Vec<Outcome>> {
        let n = self.model.roots.len();
        let total = self.products.total();
        let observed = evaluate(&[shuffles.identity()])?.concat().into_iter().zip(corrections);
        let observed = Vec::from_iter(
            observed.map(|(found, &correction)| found.corrected(correction, shuffles)),
        );
        let pass = COLUMNS_OF_A_PASS.div_ceil(width.max(1));
        let cx = &sharing(self.cx, 0.0, (pass * (width * (5 * n + 2 * width) + 2 * n)) as f64);
        let task = Task::start(cx, "permutations", shuffles.len() as u64)?;
        let mut sums = vec![Tally::default(); observed.len()];
        for round in blocks(shuffles.len(), PASSES_OF_A_ROUND * pass) {
            let passes = parallel::map(cx, blocks(round.len(), pass), |numbers| {
                task.advance(numbers.len() as u64)?;
                let orders = Vec::from_iter(numbers.map(|k| shuffles.order(round.start + k)));
                let mut tallies = vec![Tally::default(); observed.len()];
                for (term, found) in evaluate(&orders)?.into_iter().enumerate() {
                    found
                        .into_iter()
                        .for_each(|one| tallies[term].count(one, observed[term], total));
                }
                Ok(tallies)
            })?;
            for tallies in passes {
                sums.iter_mut().zip(tallies).for_each(|(sum, tally)| sum.add(tally));
            }
        }
        let outcome = |tally: Tally| Outcome {
            significance: shuffles.significance(tally.hits, tally.classical_hits),
            share_by_chance: tally.shares / shuffles.len() as f64,
        };
        Ok(sums.into_iter().map(outcome).collect())
    }
}
