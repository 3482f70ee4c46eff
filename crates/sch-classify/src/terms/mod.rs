//! Testing the terms of a design.

mod effect;
mod hypothesis;
mod predictors;
mod products;
mod residuals;
mod table;
mod within;

use std::ops::Range;

use effect::Tally;
use hypothesis::{Hypothesis, Model};
use predictors::Predictors;
use products::Products;
use residuals::Residuals;
use sch_base::resources::budget::{afford, holding, reserve, sharing};
use sch_base::resources::parallel::{self, blocks};
use sch_base::resources::task::Task;
use sch_base::tiles::evaluate::square_size;
use sch_base::vectors::dot;
use sch_base::{Context, Error, Matrix, Pairwise, Result, invalid_data, invalid_parameter};
use sch_core::Weights;
pub use table::{Anova, Order, TermTest};
use within::Within;

use crate::design::Design;
use crate::f_test::FTest;
use crate::sampling::{Sampling, Scheme};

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
    pub limits: &'a Sampling,
    pub permutations: usize,
    pub seed: u64,
}

impl<'a> Request<'a> {
    pub fn run(&self, source: &dyn Pairwise, cx: &Context) -> Result<Anova> {
        let (n, terms) = (square_size(source)?, self.design.formula.terms.len());
        let model = Model {
            design: self.design,
            condition: self.condition,
            limits: self.limits,
            roots: self.roots(n)?,
        };
        let (size, width) = (n as f64, model.width());
        let (rank, what) =
            (width.min(n) as f64, format_args!("a design of {width} columns on {n} objects"));
        let held = size * (size + (2 * terms + 6) as f64 * rank);
        reserve(cx, held, what, "take fewer objects or terms")?;
        afford(
            cx,
            4.0 * (terms + 1) as f64 * width as f64 * rank * size,
            what,
            "take fewer terms",
        )?;
        let counted = model.roots.iter().filter(|root| **root > 0.0).count();
        let hypotheses = self.hypotheses(&model, counted, cx)?;
        let shuffled =
            hypotheses.len() as f64 * 8.0 * rank.powi(3) + size * rank * (size + 6.0 * rank);
        let what = format_args!("{} permutations of {n} objects", self.permutations);
        afford(cx, self.permutations as f64 * shuffled, what, "take fewer")?;

        let (products, cx) = (Products::new(source, &model.roots, cx)?, &holding(cx, held));
        let (total, whole) = (products.total, &hypotheses[hypotheses.len() - 1]);
        let significant = |squares: f64| if squares.abs() <= 1e-14 * total { 0.0 } else { squares };
        let squares = |rows: &Matrix| {
            Ok::<_, Error>(significant(dot(rows.as_slice(), products.times(rows, cx)?.as_slice())))
        };
        let left = total - squares(&whole.reduced)?;
        let (residual, given) =
            (significant(left - squares(&whole.directions)?), whole.reduced.rows());
        let (freedom, tallies) = (
            counted - given - whole.directions.rows(),
            self.tallies(&products, &model, &hypotheses, cx)?,
        );

        let row = |(own, tally): (&Hypothesis<'_>, &Tally)| {
            let (squares, degrees) = (squares(&own.directions)?, (own.directions.rows(), freedom));
            let shuffles =
                own.scheme.as_ref().map_or(f64::INFINITY, |scheme| model.distinct(own, scheme));
            let test = FTest::new((squares, residual), degrees, tally.hits, self.permutations);
            Ok(TermTest {
                name: own.name.clone(),
                freedom: degrees.0,
                squares: squares * products.unit,
                explained: squares / total,
                f: test.f(),
                test: own.scheme.as_ref().map(|_| test.at_least(shuffles.recip())),
                shuffles,
            })
        };
        let mut rows: Vec<TermTest> =
            hypotheses.iter().zip(&tallies).map(row).collect::<Result<_>>()?;
        let of_model = rows[rows.len() - 1].clone();
        rows.truncate(if self.order.is_some() { terms } else { 0 });
        let by_chance = match self.weights {
            Some(_) => tallies[tallies.len() - 1].shares / self.permutations as f64,
            None => of_model.freedom as f64 / (counted - given) as f64,
        };
        Ok(Anova {
            terms: rows,
            model: of_model,
            residual: (freedom, residual * products.unit),
            total: total * products.unit,
            adjusted: (counted - 1) as f64 / (counted - given) as f64
                * (left - residual / (1.0 - by_chance))
                / total,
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

    /// That of each term if they are tested, and last that of the whole model, which may be the only term's.
    fn hypotheses(
        &self,
        model: &Model<'a>,
        objects: usize,
        cx: &Context,
    ) -> Result<Vec<Hypothesis<'a>>> {
        let (whole, formula) = (model.whole(cx)?, &self.design.formula);
        if whole.reduced.rows() + whole.directions.rows() >= objects {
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
        let mut all = self.order.map_or(Ok(Vec::new()), |order| model.each_term(order, cx))?;
        let mut schemes = all.iter().filter_map(|own| own.scheme.as_ref());
        let are_alike = schemes.next().is_none_or(|first| schemes.all(|other| other == first));
        if all.len() != 1 {
            all.push(if are_alike { model.with_shuffles(whole)? } else { whole });
        }
        Ok(all)
    }

    fn tallies(
        &self,
        products: &Products,
        model: &Model<'_>,
        hypotheses: &[Hypothesis<'_>],
        cx: &Context,
    ) -> Result<Vec<Tally>> {
        let (mut tallies, n) = (vec![Tally::default(); hypotheses.len()], model.roots.len());
        // A design of one term has no residuals but the objects, and its shuffles within strata are exact.
        let is_alone = hypotheses.len() == 1 && self.condition.is_none();
        let shuffles_residuals = |scheme: &Scheme| {
            scheme.units.is_none()
                && self.weights.is_none()
                && (!is_alone || scheme.blocks.len() == 1)
        };
        let tested = hypotheses
            .iter()
            .enumerate()
            .filter_map(|(k, own)| Some((k, own, own.scheme.as_ref()?)));
        let (shared, single): (Vec<_>, Vec<_>) =
            tested.partition(|(.., scheme)| shuffles_residuals(scheme));
        for (k, hypothesis, scheme) in single {
            let (columns, groups) =
                (model.columns(hypothesis, scheme)?, &model.absorbed(hypothesis));
            let test = Predictors::new(
                products,
                scheme,
                Within { groups, roots: &model.roots },
                columns,
                &hypothesis.reduced,
                cx,
            )?;
            tallies[k] = self.in_passes(
                test.columns.width(),
                n,
                &|numbers| test.tally(self.seed, numbers),
                cx,
            )?[0];
        }
        // All the terms that are shuffled among objects have the same blocks.
        if let Some((.., scheme)) = shared.first() {
            let whole = &hypotheses[hypotheses.len() - 1];
            let rank = whole.reduced.rows() + whole.directions.rows();
            let design = Matrix::from_vec(
                rank,
                n,
                [whole.reduced.as_slice(), whole.directions.as_slice()].concat(),
            )?;
            let terms =
                Vec::from_iter(shared.iter().map(|(_, own, _)| [&own.reduced, &own.directions]));
            let test = Residuals::new(products, scheme, &design, &terms, cx)?;
            let found = self.in_passes(rank, n, &|numbers| test.tally(self.seed, numbers), cx)?;
            shared.iter().zip(found).for_each(|((k, ..), tally)| tallies[*k] = tally);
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
        let cx = &sharing(cx, 0.0, (pass * columns * (4 * n + 8 * columns)) as f64);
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
