//! Running the shuffles of a design's terms.

use sch_base::resources::budget::{room, sharing};
use sch_base::resources::parallel::{self, blocks};
use sch_base::resources::task::Task;
use sch_base::simd::Isa;
use sch_base::{Context, Result};

use super::columns::Columns;
use super::hypothesis::{Hypothesis, Model};
use super::pair_weights::{self, MATRICES};
use super::plan::Plan;
use super::predictors::Predictors;
use super::products::Products;
use super::residuals::Residuals;
use super::statistics::{Correction, Statistics, Tally};
use crate::design::GroupMeans;
use crate::sampling::{Scheme, Shuffles, Significance, in_rounds, moved_sums, unmoved_sums};

/// About so many shuffled columns go through the matrix together.
const COLUMNS_OF_A_PASS: usize = 128;
/// So many passes are shared out at a time, which bounds the memory of their tallies.
const PASSES_OF_A_ROUND: usize = 1024;
/// The time that a term's sums take for each entry of the matrix, in multiplications of a matrix product.
const PAIR_TIME: f64 = 8.0;

/// Whether so many tests of a design of this rank are faster by the weights of pairs, and there is room for those.
pub(super) fn prefers_pairs(objects: usize, rank: usize, tests: usize, cx: &Context) -> bool {
    let [n, rank, tests] = [objects, rank, tests].map(|count| count as f64);
    let time_of_products = n * rank * (n + 4.0 * tests * rank);
    tests * PAIR_TIME * n * n < time_of_products && MATRICES * n * n <= room(cx)
}

/// What the shuffles of one hypothesis gave.
#[derive(Clone, Copy)]
pub(super) struct Outcome {
    pub significance: Significance,
    /// The mean over the shuffles of the term's share in its own and the residual sum of squares.
    pub share_by_chance: f64,
}

impl Outcome {
    fn new(tally: Tally, shuffles: &Shuffles) -> Self {
        Self {
            significance: shuffles.significance(tally.hits, tally.classical_hits),
            share_by_chance: tally.shares / shuffles.len() as f64,
        }
    }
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
        let shuffles =
            Shuffles::new(scheme, cells.symmetry(), self.permutations, self.seed, self.cx)?;
        let blocks = GroupMeans { groups: &scheme.blocks, roots: &self.model.roots };
        let test = Residuals::new(self.products, blocks, &whole.span()?, hypotheses, self.cx)?;
        if prefers_pairs(self.model.roots.len(), test.width(), hypotheses.len(), self.cx) {
            return self.by_pairs(&test, &shuffles);
        }
        self.run(&shuffles, test.width(), &test.corrections, |orders| test.statistics(orders))
    }

    /// Takes one term after another through the shuffles, by the weights of its pairs.
    fn by_pairs(&self, test: &Residuals<'_>, shuffles: &Shuffles) -> Result<Vec<Outcome>> {
        let n = self.model.roots.len();
        let total = self.products.total();
        let cx = &sharing(self.cx, MATRICES * (n * n) as f64, 0.0);
        let projector = test.projector(cx)?;
        let mut outcomes = Vec::new();
        for (term, &correction) in test.corrections.iter().enumerate() {
            let weights = test.pair_weights(term, &projector, cx)?;
            let observed = pair_weights::statistics(unmoved_sums(&weights, n, cx)?);
            let observed = observed.corrected(correction, shuffles);
            let mut tally = Tally::default();
            in_rounds(shuffles, n, cx, &mut |orders, task| {
                let advance = |done| task.advance(done);
                for sums in moved_sums(&weights, orders, Isa::detect(), task.context(), &advance)? {
                    tally.count(pair_weights::statistics(sums), observed, total);
                }
                Ok(())
            })?;
            outcomes.push(Outcome::new(tally, shuffles));
        }
        Ok(outcomes)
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
            Shuffles::new(&plan.scheme, cells.symmetry(), self.permutations, self.seed, self.cx)?;
        let columns = Columns::new(self.model, hypothesis, plan, self.cx)?;
        let absorbed = GroupMeans { groups: absorbed, roots: &self.model.roots };
        let reduced = &hypothesis.reduced;
        let test = Predictors::new(self.products, plan, absorbed, &columns, reduced, self.cx)?;
        let evaluate = |orders: &[Vec<usize>]| Ok(vec![test.statistics(orders)?]);
        let correction = test.correction(shuffles.identity(), self.cx)?;
        Ok(self.run(&shuffles, columns.width(), &[correction], evaluate)?[0])
    }

    /// Shares out the shuffles, each of which moves so many columns. `evaluate` takes some orders, and gives each
    /// term's statistics under each of them.
    fn run(
        &self,
        shuffles: &Shuffles,
        width: usize,
        corrections: &[Correction],
        evaluate: impl Fn(&[Vec<usize>]) -> Result<Vec<Vec<Statistics>>> + Sync,
    ) -> Result<Vec<Outcome>> {
        let n = self.model.roots.len();
        let total = self.products.total();
        let uncorrected = evaluate(&[shuffles.identity()])?.concat();
        let mut observed = Vec::new();
        for (statistics, &correction) in uncorrected.into_iter().zip(corrections) {
            observed.push(statistics.corrected(correction, shuffles));
        }
        let pass = COLUMNS_OF_A_PASS.div_ceil(width.max(1));
        let cx = &sharing(self.cx, 0.0, (pass * (width * (5 * n + 2 * width) + 2 * n)) as f64);
        let task = Task::start(cx, "permutations", shuffles.len() as u64)?;
        let mut sums = vec![Tally::default(); observed.len()];
        for round in blocks(shuffles.len(), PASSES_OF_A_ROUND * pass) {
            let passes = parallel::map(cx, blocks(round.len(), pass), |numbers| {
                task.advance(numbers.len() as u64)?;
                let orders = Vec::from_iter(numbers.map(|k| shuffles.order(round.start + k)));
                let mut tallies = vec![Tally::default(); observed.len()];
                for (term, of_orders) in evaluate(&orders)?.into_iter().enumerate() {
                    for shuffled in of_orders {
                        tallies[term].count(shuffled, observed[term], total);
                    }
                }
                Ok(tallies)
            })?;
            for tallies in passes {
                for (sum, tally) in sums.iter_mut().zip(tallies) {
                    sum.add(tally);
                }
            }
        }
        Ok(sums.into_iter().map(|tally| Outcome::new(tally, shuffles)).collect())
    }
}
