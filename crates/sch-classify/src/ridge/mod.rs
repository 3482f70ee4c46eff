//! Kernel ridge regression on the scalar products, with held-out predictions in closed form.
//!
//! It minimises the squared errors of the targets `Y`, weighted by `w`, plus the penalty `P` times the squared length
//! of the coefficients. The intercept is free. Let `(λ, u)` be the eigenpairs of the weighted scalar products that
//! are orthogonal to `√w`. Then the weighted residuals are `G√w·Y`, where `G = Σ uu′·P/(λ + P)`. Leaving object `i`
//! out divides its residual by `G_ii`, and [`held_out`] does the like for a set.
//!
//! There are three ways to `G`, of which the cheapest that applies is taken.
//!
//! | Module | Applies to | Time |
//! |---|---|---|
//! | [`primal`] | `p` coordinates, or as many landmarks, and any penalties | `np²` |
//! | [`factored`] | definite scalar products, and one penalty | `n³/3`, and as much again to hold objects out |
//! | [`dual`] | anything | about `10n³` |

mod assessment;
mod dual;
mod factored;
mod held_out;
mod holding;
mod landmarks;
mod linear;
mod primal;
mod problem;
mod products;
mod projector;
mod small_sets;

use std::ops::RangeInclusive;

pub(crate) use assessment::{Assessment, Loss};
use assessment::{Assessor, Outcome};
use dual::Dual;
use factored::Factored;
use holding::Holding;
pub(crate) use linear::Linear;
use primal::Primal;
use problem::Problem;
use products::Products;
use projector::System;
use sch_base::text::Exact;
use sch_base::{Context, Matrix, Pairwise, Result, invalid_parameter};

use crate::sampling::Sampling;
use crate::training::{PerFit, Training};

/// Errors within this share of each other differ only by rounding.
const TIED_ERROR: f64 = 1e-9;
/// Beyond these, a penalty or its inverse is about to overflow.
const PENALTIES: RangeInclusive<f64> = 1e-300..=1e300;
/// The usual penalties begin so many powers of ten below the largest eigenvalue.
const DECADES: i32 = 8;
/// They go up to no less than this power of ten, so that the least of them does not underflow.
const LEAST_TOP_POWER: i32 = -290;
/// Fewer objects are decomposed in no time, and the dual loses the fewest digits on degenerate ones.
const FEWEST_FOR_SHORTCUTS: usize = 48;

/// The parameters of ridge.
pub(crate) struct Ridge<'a> {
    pub penalties: Option<&'a [f64]>,
    /// The objects that serve as such, unless ridge is exact.
    pub landmarks: Option<Vec<usize>>,
    pub weights: &'a [f64],
}

/// The fit under the best penalty, and how each penalty did.
pub(crate) struct Solution {
    pub rule: Linear,
    pub assessments: Vec<Assessment>,
    pub chosen: usize,
    /// The fitted values under the chosen penalty, with a row for each object. If there was a choice, those of the
    /// folds are those of the units.
    pub fitted: PerFit<Matrix>,
    /// The loss of each pool of units (rows) under each penalty (columns), when the folds are held out.
    pub pooled_losses: Matrix,
    /// How far the held-out values under the chosen penalty can be off, for targets of size 1.
    pub held_out_rounding: f64,
}

/// The rule under the best penalty.
pub(crate) struct Chosen {
    pub rule: Linear,
    pub penalty: f64,
    /// The mean squared error of leave-one-out, if that was made.
    pub error: Option<f64>,
}

impl Ridge<'_> {
    /// Fits each column of `targets`, with the largest of the penalties that have the least error.
    pub fn solve(
        &self,
        source: &dyn Pairwise,
        targets: &Matrix,
        loss: Loss<'_>,
        training: &Training,
        cx: &Context,
    ) -> Result<Solution> {
        let problem = &Problem::new(targets, self.weights);
        let mut system = self.system(source, problem, cx)?;
        let penalties = self.penalties_for(&*system);
        let projector = &system.projector(&penalties, problem, cx)?;
        let assessor = Assessor { projector, problem, loss, holding: Holding::of(training) };
        let Outcome { assessments, pooled_losses, fitted } =
            assessor.assess(&projector.filters, cx)?;
        let chosen = best_penalty(&assessments);
        let fitted = match fitted {
            Some(fitted) => fitted,
            None => {
                let holding = assessor.holding.without_folds();
                let of_units = Assessor { loss: Loss::Squared, holding, ..assessor };
                let outcome = of_units.assess(&projector.filters[chosen..=chosen], cx)?;
                outcome.fitted.expect("there is only one penalty")
            }
        };
        let held_out_rounding = projector.filters[chosen].rounding();
        let rule = system.rule(penalties[chosen], problem, cx)?;
        Ok(Solution { rule, assessments, chosen, fitted, pooled_losses, held_out_rounding })
    }

    /// The rule that [`Ridge::solve`] gives, with little else. Units are held out only if there is a choice or the
    /// error is wanted, and folds never.
    pub fn rule(
        &self,
        source: &dyn Pairwise,
        targets: &Matrix,
        sampling: &Sampling,
        wants_error: bool,
        cx: &Context,
    ) -> Result<Chosen> {
        let problem = &Problem::new(targets, self.weights);
        let mut system = self.system(source, problem, cx)?;
        let penalties = self.penalties_for(&*system);
        let mut penalty = penalties[0];
        let mut error = None;
        if penalties.len() > 1 || wants_error {
            let units = sampling.partition();
            let projector = &system.projector(&penalties, problem, cx)?;
            let holding = Holding { units: units.as_ref(), folds: None };
            let assessor = Assessor { projector, problem, loss: Loss::Squared, holding };
            let assessments = assessor.assess(&projector.filters, cx)?.assessments;
            let best = assessments[best_penalty(&assessments)];
            penalty = best.penalty;
            error = Some(best.errors.leave_one_out);
        }
        Ok(Chosen { rule: system.rule(penalty, problem, cx)?, penalty, error })
    }

    fn penalties_for(&self, system: &dyn System) -> Vec<f64> {
        self.penalties.map_or_else(|| usual_penalties(system.largest_eigenvalue()), <[f64]>::to_vec)
    }

    /// The coordinates of the objects, if ridge is exact and they suit the primal.
    pub fn tall_points<'s>(&self, source: &'s dyn Pairwise) -> Option<&'s Matrix> {
        let suits = |points: &&Matrix| Primal::suits(points, self.lone_penalty().is_some());
        source.coordinates().filter(suits).filter(|_| self.landmarks.is_none())
    }

    /// The penalty, if there is no choice.
    fn lone_penalty(&self) -> Option<f64> {
        if let Some(&[penalty]) = self.penalties { Some(penalty) } else { None }
    }

    fn system<'s>(
        &self,
        source: &'s dyn Pairwise,
        problem: &Problem<'_>,
        cx: &Context,
    ) -> Result<Box<dyn System + 's>> {
        self.check_penalties()?;
        if let Some(landmarks) = &self.landmarks {
            return Ok(Box::new(Primal::of_landmarks(source, landmarks, problem, cx)?));
        }
        let has_shortcuts = problem.objects() >= FEWEST_FOR_SHORTCUTS && !problem.is_dominated();
        if let Some(points) = self.tall_points(source).filter(|_| has_shortcuts) {
            return Ok(Box::new(Primal::of_points(points, problem, cx)?));
        }

        let lone_penalty = self.lone_penalty().filter(|_| has_shortcuts);
        let is_definite = source.guarantee().is_euclidean();
        if lone_penalty.is_some() && is_definite {
            Factored::admit(problem, cx)?;
        } else {
            Dual::admit(problem, cx)?;
        }
        let mut products = Products::new(source, problem, cx)?;
        if let Some(penalty) = lone_penalty
            && Factored::suits(&products, penalty)
            && (is_definite || products.are_definite(problem, cx)?)
        {
            if let Some(factored) = Factored::new(products, penalty, problem, cx)? {
                return Ok(Box::new(factored));
            }
            // The source has broken its guarantee.
            products = Products::new(source, problem, cx)?;
        }
        Ok(Box::new(Dual::new(products, problem, cx)?))
    }

    fn check_penalties(&self) -> Result<()> {
        let Some(penalties) = self.penalties else { return Ok(()) };
        if let Some(&wrong) = penalties.iter().find(|penalty| !PENALTIES.contains(*penalty)) {
            return Err(invalid_parameter!(
                "the penalty of ridge must be positive and finite, not {}",
                Exact(wrong)
            ));
        }
        if penalties.is_empty() {
            return Err(invalid_parameter!("ridge needs a penalty to try"));
        }
        Ok(())
    }
}

/// Round numbers, three to a decade, from 10⁻⁸ to 10 times the largest eigenvalue.
fn usual_penalties(largest: f64) -> Vec<f64> {
    let top = if largest > 0.0 { (largest.log10().round() as i32).max(LEAST_TOP_POWER) } else { 0 };
    // Parsing gives the nearest number to the decimal, which a product would miss.
    let of_decade =
        |power| [1, 2, 5].map(|digit| format!("{digit}e{power}").parse().unwrap_or(1.0));
    (top - DECADES..=top).flat_map(of_decade).collect()
}

/// The position of the largest of the penalties that have the least error.
fn best_penalty(assessments: &[Assessment]) -> usize {
    let least = assessments
        .iter()
        .map(|assessment| assessment.errors.leave_one_out)
        .fold(f64::MAX, f64::min);
    (0..assessments.len())
        .filter(|&k| assessments[k].errors.leave_one_out <= least * (1.0 + TIED_ERROR))
        .max_by(|&a, &b| assessments[a].penalty.total_cmp(&assessments[b].penalty))
        .unwrap_or(0)
}
