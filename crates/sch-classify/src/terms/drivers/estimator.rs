//! The least squares of one term, worked out once for all the features.
//!
//! An effect is `w·y` for the feature's values `y` and the contrast's weights `w`. Its classical variance is
//! `|w|²` times the mean square of the residuals, in the stratum of the term.

use sch_base::vectors::{add_scaled, dot, length, scale, total, unit_scale};
use sch_base::{Context, Matrix, Result, invalid_data};
use sch_core::internal::Basis;
use sch_core::internal::linalg::symmetric_eigen;
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::Effect;
use super::sandwich::{Clusters, Sandwich};
use crate::cells::members;
use crate::design::{Contrast, GroupMeans};
use crate::terms::hypothesis::{Hypothesis, Model};
use crate::terms::plan::Plan;

/// The share of Student's distribution below the upper end of an interval.
const BELOW_INTERVAL_END: f64 = 0.975;
/// A direction with less than this variance among columns of length 1 is a linear relation of theirs.
const ALIASED: f64 = 1e-12;
/// A column takes part in such a relation if its coefficient is above this.
const INVOLVED: f64 = 1e-5;
/// What is left of a feature is only rounding if it is below this share of its length.
const ROUNDING: f64 = 1e-13;

pub(super) struct Estimator<'a> {
    roots: &'a [f64],
    /// The groups whose means are taken out.
    absorbed: Vec<Vec<usize>>,
    /// Orthonormal rows that span what that leaves of the whole design.
    basis: Matrix,
    /// For a term among the units, the objects of each.
    units: Option<Vec<Vec<usize>>>,
    clusters: Clusters,
    residual_freedom: usize,
    pub tests: Vec<Test>,
}

/// The test of one contrast.
pub(super) struct Test {
    pub contrast: Contrast,
    pub weights: Vec<f64>,
    size_of_weights: f64,
    sandwich: Sandwich,
    /// The distributions of the classical and of the robust `t`, each with the end of its interval.
    references: [(StudentsT, f64); 2],
}

/// An effect, with its classical and its robust standard error.
#[derive(Clone, Copy)]
pub(super) struct Estimate {
    pub size: f64,
    pub errors: [f64; 2],
}

impl<'a> Estimator<'a> {
    pub fn new(
        model: &'a Model<'_>,
        whole: &Hypothesis<'_>,
        hypothesis: &Hypothesis<'_>,
        plan: &Plan,
        cx: &Context,
    ) -> Result<Self> {
        let objects = model.roots.len();
        let absorbed = model.absorbed(plan);
        let means = GroupMeans { groups: &absorbed, roots: &model.roots };
        let basis = means.basis(&whole.span()?, cx)?;
        let units = model.sampling.units().filter(|_| plan.is_among_units).map(members);
        let residual_freedom = match units {
            Some(_) => model.freedom_among_units(&plan.scheme.blocks),
            None => objects.saturating_sub(absorbed.len() + basis.rows()),
        };
        if residual_freedom == 0 {
            let name = &hypothesis.name;
            return Err(invalid_data!("{name:?} leaves no residual degrees of freedom")
                .or("drop a term")
                .or("take more objects"));
        }
        let clusters = Clusters::new(plan.clusters.clone(), &absorbed, &basis)?;

        let mut before = Basis::default();
        means.extend_basis(&mut before, &hypothesis.reduced, cx)?;
        let (contrasts, columns): (Vec<_>, Vec<_>) =
            model.design.contrasts(hypothesis.tested[0]).into_iter().unzip();
        let mut tests = Vec::new();
        for (contrast, weights) in contrasts.into_iter().zip(weights_of(columns, means, &before)?) {
            let Some(weights) = weights else { continue };
            let sandwich = clusters.sandwich(&weights);
            let classical = residual_freedom as f64;
            let references = [classical, sandwich.freedom.clamp(1.0, classical)].map(|freedom| {
                let student = StudentsT::new(0.0, 1.0, freedom).expect("the freedom is positive");
                (student, student.inverse_cdf(BELOW_INTERVAL_END))
            });
            let size_of_weights = length(&weights);
            tests.push(Test { contrast, weights, size_of_weights, sandwich, references });
        }
        Ok(Self { roots: &model.roots, absorbed, basis, units, clusters, residual_freedom, tests })
    }

    /// Adds the estimate of each contrast for a feature, whose values it overwrites.
    #[inline(always)]
    pub fn estimate(&self, values: &mut [f64], estimates: &mut Vec<Estimate>) {
        // A power of two keeps the squares of tiny values in range, and rounds nothing.
        let size = length(values);
        let factor = unit_scale(size);
        scale(values, factor);
        let rounding = ROUNDING * size * factor;
        let unless_rounding = |value: f64, unit: f64| {
            if value.abs() > rounding * unit { value / factor } else { 0.0 }
        };
        if self.absorbed.len() == 1 {
            add_scaled(values, -total(values) / values.len() as f64, self.roots);
        } else {
            GroupMeans { groups: &self.absorbed, roots: self.roots }.centre(values);
        }
        let first = estimates.len();
        for test in &self.tests {
            let size = unless_rounding(dot(&test.weights, values), test.size_of_weights);
            estimates.push(Estimate { size, errors: [0.0; 2] });
        }
        for direction in self.basis.iter_rows() {
            add_scaled(values, -dot(direction, values), direction);
        }
        let deviation = (self.squares_in_stratum(values) / self.residual_freedom as f64).sqrt();
        self.clusters.prepare(values);
        for (test, estimate) in self.tests.iter().zip(&mut estimates[first..]) {
            let classical = deviation * test.size_of_weights;
            let robust = self.clusters.standard_error(&test.sandwich, values);
            estimate.errors =
                [classical, robust].map(|error| unless_rounding(error, test.size_of_weights));
        }
    }

    /// The sum of squares of the residuals or, for a term among the units, of their part between those.
    #[inline(always)]
    fn squares_in_stratum(&self, residuals: &[f64]) -> f64 {
        let Some(units) = &self.units else { return dot(residuals, residuals) };
        let means = GroupMeans { groups: units, roots: self.roots };
        units.iter().map(|unit| unit.len() as f64 * means.mean(unit, residuals).powi(2)).sum()
    }
}

impl Test {
    /// The effect, without its `q`.
    pub fn judge(&self, &Estimate { size, errors }: &Estimate) -> Effect {
        let varies = size != 0.0 || errors != [0.0; 2];
        let mut p = if size == 0.0 { 1.0f64 } else { 0.0 };
        let mut margin = 0.0f64;
        // The robust test has no more degrees of freedom, so with the larger error it has the larger p.
        let is_robust_enough = errors[1] >= errors[0] * (1.0 - ROUNDING);
        for ((student, end), error) in
            self.references.iter().zip(errors).skip(usize::from(is_robust_enough))
        {
            if error > 0.0 {
                p = p.max(2.0 * student.sf(size.abs() / error));
                margin = margin.max(end * error);
            }
        }
        Effect { size, margin, p: p.min(1.0), q: 1.0, varies }
    }
}

/// The weights that give each column's coefficient, when they are fitted together after the means and the basis.
/// A column has none if the others, with those, span it.
fn weights_of(
    mut columns: Vec<Vec<f64>>,
    means: GroupMeans<'_>,
    before: &Basis,
) -> Result<Vec<Option<Vec<f64>>>> {
    let count = columns.len();
    if count == 0 {
        return Ok(Vec::new());
    }
    let sizes = Vec::from_iter(columns.iter().map(|column| length(column).max(f64::MIN_POSITIVE)));
    for (column, size) in columns.iter_mut().zip(&sizes) {
        scale(column, size.recip());
        means.centre(column);
        before.project_out(column);
    }
    let products = Matrix::from_fn(count, count, |a, b| dot(&columns[a], &columns[b]));
    let eigen = symmetric_eigen(products, None)?;
    let of_column = |position: usize| {
        // Its row of the pseudo-inverse of the products.
        let mut inverse = vec![0.0; count];
        for (vector, &value) in eigen.vectors.iter_rows().zip(&eigen.values) {
            if value > ALIASED {
                add_scaled(&mut inverse, vector[position] / value, vector);
            } else if vector[position].abs() > INVOLVED {
                return None;
            }
        }
        let mut weights = vec![0.0; means.roots.len()];
        for (factor, column) in inverse.iter().zip(&columns) {
            add_scaled(&mut weights, factor / sizes[position], column);
        }
        Some(weights)
    };
    Ok((0..count).map(of_column).collect())
}
