//! Where a family of matrices `D(t)` enters the Euclidean cone, to stay: Cailliez's constant and
//! the largest power.
//!
//! `D(t)` is `(d + t)²` for the constant and `D^(−t)` for the power, and `B(t)` are its scalar products.
//! The search narrows a bracket from a `t` that is *outside* the cone to one that is *inside*.
//!
//! Both sides of the bracket are proven. A witness `z` shows every `t` with `z′D(t)z > 0` to be
//! outside, and a Cholesky factor, a thirtieth of the cost of a spectrum, shows a `t` to be inside.
//! That factor also makes the next witness easy to find, so a few rounds are enough.

use sch_base::resources::budget::{afford, reserve};
use sch_base::resources::task::Task;
use sch_base::vectors::{largest_magnitude, length, scale, unit_scale};
use sch_base::{Context, Matrix, Result, invalid_data, not_converged};

use super::repaired::Rule;
use crate::algebra::krylov::{Operator, Search};
use crate::algebra::linalg::Cholesky;
use crate::algebra::spectrum::Dense;
use crate::centring::{centre_vector, into_weighted_products};
use crate::rows::{change_rows, map_rows};

/// The relative width of the bracket at which the search ends.
const PRECISION: f64 = 1e-10;
const MOST_ROUNDS: usize = 200;
/// The factor by which a round usually narrows the bracket, for the estimate of progress.
const USUAL_GAIN: f64 = 30.0;
/// A constant below this share of the longest distance is found to an absolute precision.
const SMALL_CONSTANT: f64 = 1e-4;
/// The least power that is tried. As the power tends to 0, distinct objects become a regular simplex.
const LEAST_POWER: f64 = 1e-12;
/// Squared distances within this share of the largest count as equal.
const EQUAL: f64 = 1e-12;
/// The eigenvalue that the constant vector is given, in scalar products whose norm is about 1.
const CONSTANT_EIGENVALUE: f64 = 0.1;
/// The share of the norm that is added to every eigenvalue. It is far less than a check can see.
const RIDGE: f64 = 2e-13;
const MOST_ILLINOIS_STEPS: usize = 100;

// A trial lies one stride above the lower end of the bracket.
/// The first stride, as a share of that end.
const FIRST_STRIDE: f64 = 0.3;
/// The stride after a trial that was inside, as a share of the lower end's last step. That end
/// converges fast, so its last step overstates what is left.
const STRIDE_AFTER_INSIDE: f64 = 0.1;
/// The least such stride, as a share of the bracket.
const LEAST_STRIDE: f64 = 1e-4;
/// The factor by which the stride grows after a trial that was outside.
const STRIDE_GROWTH: f64 = 4.0;

/// Cailliez's constant, for distances that `witness` shows not to be Euclidean.
pub(super) fn least_constant(squared: &Matrix, witness: &[f64], cx: &Context) -> Result<Rule> {
    let longest = largest_magnitude(squared.as_slice()).sqrt();
    // With c = 4n·max d, the constant's own simplex outweighs all else.
    let inside = 4.0 * squared.rows() as f64 * longest;
    RepairPath { squared, rule: Rule::Add, floor: SMALL_CONSTANT * longest, cx }
        .entry((0.0, inside), witness)
}

/// The largest power that makes the distances Euclidean, which `witness` shows them not to be.
pub(super) fn largest_power(squared: &Matrix, witness: &[f64], cx: &Context) -> Result<Rule> {
    require_consistent_duplicates(squared)?;
    let path = RepairPath { squared, rule: |t| Rule::Raise(-t), floor: 0.0, cx };
    path.entry((-1.0, -LEAST_POWER), witness)
}

/// Refuses two objects at distance 0 that differ in their distances to others.
fn require_consistent_duplicates(squared: &Matrix) -> Result<()> {
    let slack = EQUAL * largest_magnitude(squared.as_slice());
    let differ = |(a, b): (&f64, &f64)| (a - b).abs() > slack || (*a == 0.0) != (*b == 0.0);
    for (j, row) in squared.iter_rows().enumerate() {
        let Some(i) = row[..j].iter().position(|entry| *entry == 0.0) else { continue };
        if squared.row(i).iter().zip(row).any(differ) {
            return Err(invalid_data!(
                "they are at distance 0, yet differ in their distances to others, so no power makes \
                 the matrix Euclidean; choose another repair"
            )
            .at_pair(i, j));
        }
    }
    Ok(())
}

/// The family `D(t)`, which `rule` makes from `squared`.
struct RepairPath<'a> {
    squared: &'a Matrix,
    rule: fn(f64) -> Rule,
    /// The size of `t` below which precision is absolute, not relative.
    floor: f64,
    cx: &'a Context,
}

impl RepairPath<'_> {
    /// The rule at the least `t` that is inside, from a bracket and a witness for its lower end.
    fn entry(&self, (mut outside, mut inside): (f64, f64), witness: &[f64]) -> Result<Rule> {
        let n = self.squared.rows() as f64;
        let what = format!("repairing the distances of {n} objects");
        reserve(self.cx, 3.0 * n * n, &what, "take a sample of the objects")?;
        afford(self.cx, 5.0 * n.powi(3), &what, "take a sample of the objects")?;
        let task = Task::start(self.cx, "repairing", 0)?;

        outside = self.last_refuted(witness, outside, inside)?;
        // The Cholesky factor of `B(inside)`, once a trial has been inside.
        let mut factor = None;
        let mut stride = (FIRST_STRIDE * outside.abs()).max(self.floor);
        for _ in 0..MOST_ROUNDS {
            let precision = PRECISION * outside.abs().min(inside.abs()).max(self.floor);
            if inside - outside <= precision {
                return Ok((self.rule)(inside));
            }
            task.expect_more(((inside - outside) / precision).log(USUAL_GAIN).ceil() as u64);
            let trial = outside + stride.max(0.9 * precision).min(0.5 * (inside - outside));
            let trial_factor = Cholesky::new(self.scalar_products(trial)?, Some(self.cx))?;
            let is_inside = trial_factor.is_some();
            if is_inside {
                inside = trial;
                factor = trial_factor;
            } else {
                outside = trial;
            }
            let before = outside;
            if let Some(factor) = factor.as_ref().filter(|_| inside - outside > precision) {
                outside =
                    self.last_refuted(&self.better_witness(factor, outside)?, outside, inside)?;
            }
            stride = if is_inside {
                (STRIDE_AFTER_INSIDE * (outside - before)).max(LEAST_STRIDE * (inside - outside))
            } else {
                STRIDE_GROWTH * stride.max(precision)
            };
            task.advance(1)?;
        }
        Err(not_converged!(
            "the search for the repair did not converge in {MOST_ROUNDS} rounds; use lingoes"
        ))
    }

    /// `B(t)` at scale 1, made definite where it is only semi-definite, so that it has a factor.
    fn scalar_products(&self, t: f64) -> Result<Matrix> {
        let n = self.squared.rows();
        let mut products = (self.rule)(t).applied_to(self.squared, self.cx)?;
        into_weighted_products(&mut products, &vec![1.0 / n as f64; n], &vec![1.0; n], self.cx)?;
        let norm = length(&map_rows(&products, self.cx, |_, row| length(row))?);
        let unit = unit_scale(norm);
        let constant = CONSTANT_EIGENVALUE / n as f64;
        change_rows(&mut products, self.cx, |i, row| {
            row.iter_mut().for_each(|entry| *entry = *entry * unit + constant);
            row[i] += RIDGE * norm * unit;
        })?;
        Ok(products)
    }

    /// The largest `t` in the bracket that the witness shows to be outside, by the Illinois method.
    fn last_refuted(&self, witness: &[f64], outside: f64, inside: f64) -> Result<f64> {
        let form = |t: f64| (self.rule)(t).quadratic_form(self.squared, witness, self.cx);
        // The two ends of the bracket, each with the value of z′D(t)z there.
        let mut ends = [(outside, form(outside)?), (inside, form(inside)?)];
        let mut last_side = None;
        for _ in 0..MOST_ILLINOIS_STEPS {
            let [(low, above), (high, below)] = ends;
            // The root is found a hundred times more precisely than the repair needs it.
            let size = low.abs().max(self.floor);
            let has_root = above > 0.0 && below < 0.0;
            if !has_root || high - low <= 0.01 * PRECISION * size {
                break;
            }
            // A step stays a tenth of that away from the ends, so that the bracket shrinks.
            let margin = 1e-3 * PRECISION * size;
            let secant = low + (high - low) * (above / (above - below));
            let t = secant.clamp(low + margin, high - margin);
            let value = form(t)?;
            let side = usize::from(value <= 0.0);
            ends[side] = (t, if value == 0.0 { -f64::MIN_POSITIVE } else { value });
            // If one end moves twice in a row, halving the other's value draws the next step to it.
            if last_side.replace(side) == Some(side) {
                ends[1 - side].1 /= 2.0;
            }
        }
        Ok(ends[0].0)
    }

    /// A `z` that makes `z′B(outside)z / z′B(inside)z` about least. Any `z` gives a true bound.
    fn better_witness(&self, factor: &Cholesky, outside: f64) -> Result<Vec<f64>> {
        let mut pencil = Pencil { products: self.scalar_products(outside)?, factor, cx: self.cx };
        let pass_work = 8.0 * self.squared.as_slice().len() as f64;
        let search = Search {
            pairs: 1,
            values: 0,
            tolerance: 1e-4,
            block: 4,
            capacity: 100,
            pass_work,
            passes: 12,
            best_effort: true,
            seed: 0,
        };
        let mut vectors = search.run(&mut pencil, self.cx)?.leading.vectors;
        factor.solve_transposed(&mut vectors);
        let mut witness = vectors.into_vec();
        centre_vector(&mut witness);
        let unit = unit_scale(length(&witness));
        scale(&mut witness, unit);
        Ok(witness)
    }
}

/// The operator `I − L⁻¹ B(outside) L⁻ᵀ`, where `LL′ = B(inside)`.
struct Pencil<'a> {
    products: Matrix,
    factor: &'a Cholesky,
    cx: &'a Context,
}

impl Operator for Pencil<'_> {
    fn dimension(&self) -> usize {
        self.products.rows()
    }

    fn apply(&mut self, block: &Matrix, _: usize) -> Result<Matrix> {
        let mut vectors = block.clone();
        self.factor.solve_transposed(&mut vectors);
        let mut images = Dense { matrix: &self.products, cx: self.cx }.apply(&vectors, 1)?;
        self.factor.solve(&mut images);
        for (image, entry) in images.as_mut_slice().iter_mut().zip(block.as_slice()) {
            *image = entry - *image;
        }
        Ok(images)
    }
}
