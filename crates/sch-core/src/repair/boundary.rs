//! Where a family of matrices `D(t)` enters the Euclidean cone, to stay: Cailliez's constant and
//! the largest power.
//!
//! Both sides of the bracket are proven. A witness `z` shows every `t` with `z′D(t)z > 0` to be
//! outside, and a Cholesky factor, a thirtieth of the cost of a spectrum, shows a `t` to be inside.
//! That factor also makes the next witness easy to find, so a few rounds are enough.

use sch_base::resources::budget::{afford, reserve};
use sch_base::resources::task::Task;
use sch_base::vectors::{largest_magnitude, length, scale, unit_scale};
use sch_base::{Context, Matrix, Result, invalid_data, not_converged};

use super::repaired::Rule;
use crate::cones::spectral::about_the_mean;
use crate::internal::krylov::{Operator, Search};
use crate::internal::linalg::{Cholesky, View, product};

const PRECISION: f64 = 1e-10;
const MOST_ROUNDS: usize = 200;

pub(super) fn least_constant(squared: &Matrix, witness: &[f64], cx: &Context) -> Result<Rule> {
    let longest = largest_magnitude(squared.as_slice()).sqrt();
    // With c = 4n·max d, the constant's own simplex outweighs all else.
    let inside = 4.0 * squared.rows() as f64 * longest;
    RepairPath { squared, rule: Rule::Add, floor: 1e-4 * longest, cx }.entry((0.0, inside), witness)
}

pub(super) fn largest_power(squared: &Matrix, witness: &[f64], cx: &Context) -> Result<Rule> {
    let slack = 1e-12 * largest_magnitude(squared.as_slice());
    for (j, row) in squared.iter_rows().enumerate() {
        let twin = row[..j].iter().position(|entry| *entry == 0.0);
        let differs = |&i: &usize| {
            squared
                .row(i)
                .iter()
                .zip(row)
                .any(|(a, b)| (a - b).abs() > slack || (*a == 0.0) != (*b == 0.0))
        };
        if let Some(i) = twin.filter(differs) {
            return Err(invalid_data!(
                "they are at distance 0, yet differ in their distances to others, so no power makes \
                 the matrix Euclidean; choose another repair"
            )
            .at_pair(i, j));
        }
    }
    // As a tends to 0 the distinct objects become a regular simplex.
    RepairPath { squared, rule: |t| Rule::Raise(-t), floor: 0.0, cx }.entry((-1.0, -1e-12), witness)
}

struct RepairPath<'a> {
    squared: &'a Matrix,
    rule: fn(f64) -> Rule,
    /// The size of `t` below which precision is absolute, not relative.
    floor: f64,
    cx: &'a Context,
}

impl RepairPath<'_> {
    fn entry(&self, (mut outside, mut inside): (f64, f64), witness: &[f64]) -> Result<Rule> {
        let n = self.squared.rows() as f64;
        let what = format!("repairing the distances of {n} objects");
        reserve(self.cx, 3.0 * n * n, &what, "take a sample of the objects")?;
        afford(self.cx, 5.0 * n.powi(3), &what, "take a sample of the objects")?;
        let task = Task::start(self.cx, "repairing", 0)?;

        outside = self.last_refuted(witness, outside, inside);
        let (mut factor, mut stride) = (None, (0.3 * outside.abs()).max(self.floor));
        for _ in 0..MOST_ROUNDS {
            let precision = PRECISION * outside.abs().min(inside.abs()).max(self.floor);
            if inside - outside <= precision {
                return Ok((self.rule)(inside));
            }
            task.expect_more(((inside - outside) / precision).log(30.0).ceil() as u64);
            let trial = outside + stride.max(0.9 * precision).min(0.5 * (inside - outside));
            let succeeded = match Cholesky::new(self.scalar_products(trial), Some(self.cx))? {
                Some(new) => {
                    (inside, factor) = (trial, Some(new));
                    true
                }
                None => {
                    outside = trial;
                    false
                }
            };
            let before = outside;
            if let Some(factor) = factor.as_ref().filter(|_| inside - outside > precision) {
                outside =
                    self.last_refuted(&self.better_witness(factor, outside)?, outside, inside);
            }
            // The lower bound converges fast, so its last step overstates what is left.
            stride = if succeeded {
                (0.1 * (outside - before)).max(1e-4 * (inside - outside))
            } else {
                4.0 * stride.max(precision)
            };
            task.advance(1)?;
        }
        Err(not_converged!(
            "the search for the repair did not converge in {MOST_ROUNDS} rounds; use lingoes"
        ))
    }

    /// `B(t)` at scale 1, made definite where it is only semi-definite: along the constant vector
    /// by a lot, and elsewhere by far less than a check can see.
    fn scalar_products(&self, t: f64) -> Matrix {
        let mut products = about_the_mean((self.rule)(t).applied_to(self.squared));
        let (n, norm) = (products.rows(), length(products.as_slice()));
        let unit = unit_scale(norm);
        products
            .as_mut_slice()
            .iter_mut()
            .for_each(|entry| *entry = *entry * unit + 0.1 / n as f64);
        (0..n).for_each(|i| products[(i, i)] += 2e-13 * norm * unit);
        products
    }

    /// The largest `t` in the bracket that the witness shows to be outside, by the Illinois method.
    fn last_refuted(&self, witness: &[f64], outside: f64, inside: f64) -> f64 {
        let form = |t: f64| (self.rule)(t).quadratic_form(self.squared, witness);
        let (mut ends, mut last_side) = ([(outside, form(outside)), (inside, form(inside))], 2);
        for _ in 0..100 {
            let [(low, above), (high, below)] = ends;
            if !(above > 0.0 && below < 0.0)
                || high - low <= 0.01 * PRECISION * low.abs().max(self.floor)
            {
                break;
            }
            let margin = 1e-3 * PRECISION * low.abs().max(self.floor);
            let t =
                (low + (high - low) * (above / (above - below))).clamp(low + margin, high - margin);
            let value = form(t);
            let side = usize::from(value <= 0.0);
            ends[side] = (t, if value == 0.0 { -f64::MIN_POSITIVE } else { value });
            if std::mem::replace(&mut last_side, side) == side {
                ends[1 - side].1 /= 2.0;
            }
        }
        ends[0].0
    }

    /// A `z` that makes `z′B(outside)z / z′B(inside)z` about least. Any `z` gives a true bound.
    fn better_witness(&self, factor: &Cholesky, outside: f64) -> Result<Vec<f64>> {
        let mut pencil = Pencil { products: self.scalar_products(outside), factor, cx: self.cx };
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
        let mean = witness.iter().sum::<f64>() / witness.len() as f64;
        witness.iter_mut().for_each(|entry| *entry -= mean);
        let unit = unit_scale(length(&witness));
        scale(&mut witness, unit);
        Ok(witness)
    }
}

/// `I − L⁻¹ B L⁻ᵀ`.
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
        let mut images = product(View::of(&vectors), View::of(&self.products), Some(self.cx))?;
        self.factor.solve(&mut images);
        images
            .as_mut_slice()
            .iter_mut()
            .zip(block.as_slice())
            .for_each(|(image, own)| *image = own - *image);
        Ok(images)
    }
}
