//! Shuffling a term itself, less what the other terms explain of it (Smith's method).
//!
//! Residuals cannot trade places between units of different sizes, or between objects of different
//! weights. The values of a term can. Its sum of squares is compared with what it and the terms before it
//! leave, so that the test of a first term is exact.
//!
//! The robust estimate of the noise allows the samples of a unit to be correlated: it is a sum over the units
//! `u` of `trace(G_uu·R_uu)`, each corrected for the unit's leverage. For units of one object that is the sum
//! in [`statistics`](super::statistics).

use std::borrow::Cow;
use std::ops::Range;

use sch_base::resources::budget::sharing;
use sch_base::resources::parallel;
use sch_base::vectors::{add_scaled, dot, length, scale};
use sch_base::{Context, Matrix, Result};
use sch_core::internal::Basis;
use sch_core::internal::linalg::{View, add_product};

use super::columns::{Columns, Values};
use super::plan::Plan;
use super::products::{Products, gram, leverages, project_out, trace};
use super::spreads::{EXACT_FIT, ResidualSizes, bias, inflation_along, inflation_of_contrasts};
use super::statistics::{Correction, Ratio, Statistics};
use crate::cells::members;
use crate::design::GroupMeans;
use crate::sampling::Scheme;

/// The test of one term.
pub(super) struct Predictors<'a> {
    /// `E`: the products that the model without the term leaves.
    products: Cow<'a, Products>,
    scheme: &'a Scheme,
    /// The groups whose means are taken out.
    absorbed: GroupMeans<'a>,
    columns: &'a Columns,
    /// Orthonormal rows that span the model without the term, within the absorbed groups.
    reduced: Matrix,
    units: Vec<Unit>,
    /// Each object's position among those.
    unit_of_object: Vec<usize>,
}

/// What the estimate of the noise needs of one unit.
struct Unit {
    objects: Vec<usize>,
    /// Its block of `E`.
    products: Matrix,
    /// Its block of the projector on what the model without the term leaves.
    residual_projector: Matrix,
}

impl<'a> Predictors<'a> {
    pub fn new(
        products: &'a Products,
        plan: &'a Plan,
        absorbed: GroupMeans<'a>,
        columns: &'a Columns,
        reduced: &Matrix,
        cx: &Context,
    ) -> Result<Self> {
        let reduced = absorbed.basis(reduced, cx)?;
        let products = products.residual(&absorbed, Some(&reduced), cx)?;
        let means = absorbed.mean_directions();
        let by_object = reduced.transposed();
        let residual_projector = |i: usize, j: usize| {
            let (group_of_i, entry_of_i) = means[i];
            let (group_of_j, entry_of_j) = means[j];
            let of_means = if group_of_i == group_of_j { entry_of_i * entry_of_j } else { 0.0 };
            let of_terms =
                if reduced.rows() > 0 { dot(by_object.row(i), by_object.row(j)) } else { 0.0 };
            f64::from(i == j) - of_means - of_terms
        };
        let unit = |objects: Vec<usize>| Unit {
            products: block(&objects, |i, j| products.matrix[(i, j)]),
            residual_projector: block(&objects, residual_projector),
            objects,
        };
        let unit_of_object = plan.clusters.clone().unwrap_or_else(|| (0..means.len()).collect());
        let units = members(&unit_of_object).into_iter().map(unit).collect();
        Ok(Self {
            products,
            scheme: &plan.scheme,
            absorbed,
            columns,
            reduced,
            units,
            unit_of_object,
        })
    }

    /// The statistics with the term's values in each of these orders.
    pub fn statistics(&self, orders: &[Vec<usize>]) -> Result<Vec<Statistics>> {
        let (directions, ranks) = self.directions(orders)?;
        let images = self.products.times(&directions, None)?;
        let total = self.products.total();
        let mut statistics = Vec::with_capacity(ranks.len());
        let mut first = 0;
        for rank in ranks {
            let rows = first..first + rank;
            first += rank;
            statistics.push(if rank == 0 {
                let nothing = Ratio { term: 0.0, noise: total };
                Statistics { robust: nothing, classical: nothing }
            } else {
                self.statistics_along(
                    &rows_of(&directions, rows.clone())?,
                    rows_of(&images, rows)?,
                    total,
                )?
            });
        }
        Ok(statistics)
    }

    /// The statistics of one order, from its directions `V`, their images `VE`, and the trace of `E`.
    fn statistics_along(
        &self,
        directions: &Matrix,
        images: Matrix,
        total: f64,
    ) -> Result<Statistics> {
        let squares = gram(View::of(&images), View::of(directions))?;
        let term = trace(&squares);
        let corrections = corrections(directions, images, &squares)?;
        let (leverages, sizes) = self.residual_sizes(directions, &corrections);
        let noise = dot(&leverages, &sizes.spreads());
        // A shuffle can lose degrees of freedom, so its sum of squares is scaled to the full number.
        let scaled = term * self.columns.width() as f64 / directions.rows() as f64;
        Ok(Statistics {
            robust: Ratio { term, noise },
            classical: Ratio { term: scaled, noise: total - term },
        })
    }

    /// For each order, orthonormal rows that span what the shuffled term adds to the model without it. They
    /// are stacked, and come with the number that each order has.
    fn directions(&self, orders: &[Vec<usize>]) -> Result<(Matrix, Vec<usize>)> {
        let width = self.columns.width();
        let roots = self.absorbed.roots;
        let mut shuffled = Matrix::zeros(width * orders.len(), roots.len())?;
        let mut lengths = Vec::new();
        for order in orders {
            for values in &self.columns.values {
                let moved = self.moved(values, order);
                for profile in &self.columns.profiles {
                    let row = shuffled.row_mut(lengths.len());
                    for (i, entry) in row.iter_mut().enumerate() {
                        *entry = roots[i] * profile[i] * moved[i];
                    }
                    lengths.push(length(row));
                    self.absorbed.centre(row);
                }
            }
        }
        project_out(&mut shuffled, &self.reduced)?;
        let mut directions = Vec::new();
        let mut ranks = Vec::new();
        for k in 0..orders.len() {
            let mut basis = Basis::default();
            for (row, &length) in lengths.iter().enumerate().skip(k * width).take(width) {
                basis.add_remainder(shuffled.row(row).to_vec(), length);
            }
            directions.extend(basis.since(0).flatten());
            ranks.push(basis.rank());
        }
        Ok((Matrix::from_vec(ranks.iter().sum(), roots.len(), directions)?, ranks))
    }

    /// Each object's value under a shuffle.
    fn moved(&self, values: &Values, order: &[usize]) -> Vec<f64> {
        let (of_units, of_objects) = order.split_at(values.between.len());
        let objects = 0..self.absorbed.roots.len();
        let mut moved =
            Vec::from_iter(objects.map(|i| values.between[of_units[self.scheme.unit_of(i)]]));
        for (value, item) in moved.iter_mut().zip(of_objects) {
            *value += values.within[item - of_units.len()];
        }
        moved
    }

    /// The correction of the observed statistic, with the term in its `identity` order.
    pub fn correction(&self, identity: Vec<usize>, cx: &Context) -> Result<Correction> {
        let (directions, _) = self.directions(&[identity])?;
        let images = self.products.times(&directions, None)?;
        let squares = gram(View::of(&images), View::of(&directions))?;
        let corrections = corrections(&directions, images, &squares)?;
        let (leverages, sizes) = self.residual_sizes(&directions, &corrections);
        let spreads = sizes.spreads();
        let mixing = self.mixing(&directions, cx)?;
        let mean_under =
            |spreads: &[f64]| Ok(mixing.iter_rows().map(|row| dot(row, spreads)).collect());
        let inflation = if self.units.len() < self.scheme.unit_count() {
            // The term lies within the units, whose samples may be correlated in any way.
            let contrasts = self.units.iter().map(|unit| unit.contrasts(&directions, &corrections));
            inflation_of_contrasts(contrasts, directions.rows())?
        } else {
            let of_objects = Vec::from_iter(self.unit_of_object.iter().map(|&unit| spreads[unit]));
            inflation_along(&directions, &of_objects, cx)?
        };
        Ok(Correction {
            bias: bias(&leverages, &spreads, &sizes.unbiased_spreads(mean_under)?),
            inflation,
        })
    }

    /// How much of each unit's spread (columns) there is in each unit's residual along the term (rows).
    fn mixing(&self, directions: &Matrix, cx: &Context) -> Result<Matrix> {
        let count = self.units.len();
        let mut mixing = Matrix::zeros(count, count)?;
        let cx = &sharing(cx, 0.0, 2.0 * directions.as_slice().len() as f64);
        parallel::for_each(
            cx,
            self.units.iter().zip(mixing.as_mut_slice().chunks_mut(count)),
            |(unit, shares)| {
                let mut parts = Matrix::zeros(directions.rows(), directions.columns())?;
                for a in 0..parts.rows() {
                    for &i in &unit.objects {
                        parts[(a, i)] = directions[(a, i)];
                    }
                    self.absorbed.centre(parts.row_mut(a));
                }
                project_out(&mut parts, &self.reduced)?;
                project_out(&mut parts, directions)?;
                for (i, share) in leverages(&parts).into_iter().enumerate() {
                    shares[self.unit_of_object[i]] += share;
                }
                Ok(())
            },
        )?;
        Ok(mixing)
    }

    /// Each unit's `trace(G_uu)`, and its residual along the term.
    fn residual_sizes(
        &self,
        directions: &Matrix,
        corrections: &Matrix,
    ) -> (Vec<f64>, ResidualSizes) {
        let mut leverages = Vec::new();
        let mut sizes = ResidualSizes { found: Vec::new(), expected: Vec::new() };
        let mut unit_directions = Vec::new();
        let mut unit_corrections = Vec::new();
        let mut buffer = Vec::new();
        for unit in &self.units {
            unit.copy_columns(directions, &mut unit_directions);
            unit.copy_columns(corrections, &mut unit_corrections);
            let share = unit.share(&unit_directions, &unit_corrections, &mut buffer);
            let has_residual = share.expected > EXACT_FIT * share.size;
            leverages.push(share.size);
            sizes.found.push(share.found);
            sizes.expected.push(if has_residual { share.expected } else { 0.0 });
        }
        (leverages, sizes)
    }
}

/// The rows and columns of some objects, in a matrix with these entries.
fn block(objects: &[usize], entry: impl Fn(usize, usize) -> f64) -> Matrix {
    Matrix::from_fn(objects.len(), objects.len(), |a, b| entry(objects[a], objects[b]))
}

fn rows_of(matrix: &Matrix, rows: Range<usize>) -> Result<Matrix> {
    Matrix::from_rows(&Vec::from_iter(rows.map(|row| matrix.row(row))))
}

/// `U = SV − 2VE`, from the term's directions `V`, their images `VE`, and `S = VEV′`. The residual products are
/// `E + V′U`, as far as a symmetric form can tell.
fn corrections(directions: &Matrix, images: Matrix, squares: &Matrix) -> Result<Matrix> {
    let mut corrections = images;
    scale(corrections.as_mut_slice(), -2.0);
    add_product(&mut corrections, 1.0, View::of(squares), View::of(directions), None)?;
    Ok(corrections)
}

/// A unit's part in the noise.
#[derive(Default)]
struct UnitShare {
    /// `trace(G_uu)`.
    size: f64,
    /// `trace(G_uu·R_uu)`.
    found: f64,
    /// What that would be on average, if all objects were independent and had the variance 1.
    expected: f64,
}

impl Unit {
    /// Replaces the contents of `buffer` by the unit's columns of a matrix, row after row.
    fn copy_columns(&self, matrix: &Matrix, buffer: &mut Vec<f64>) {
        buffer.clear();
        for row in matrix.iter_rows() {
            buffer.extend(self.objects.iter().map(|&i| row[i]));
        }
    }

    /// `V_u·R_uu·V_u′`: the scalar products of its residuals along the term's directions.
    fn contrasts(&self, directions: &Matrix, corrections: &Matrix) -> Result<Matrix> {
        let rank = directions.rows();
        let columns_of = |all: &Matrix| {
            Matrix::from_fn(rank, self.objects.len(), |a, k| all[(a, self.objects[k])])
        };
        let directions = columns_of(directions);
        let corrections = columns_of(corrections);
        let overlaps = gram(View::of(&directions), View::of(&directions))?;
        let mut images = gram(View::of(&directions), View::of(&self.products))?;
        add_product(&mut images, 1.0, View::of(&overlaps), View::of(&corrections), None)?;
        let form = gram(View::of(&images), View::of(&directions))?;
        Ok(Matrix::from_fn(rank, rank, |a, b| 0.5 * (form[(a, b)] + form[(b, a)])))
    }

    /// Its part in the noise, from its columns of `V` and of `U`, row after row. `buffer` is for its own use.
    fn share(&self, directions: &[f64], corrections: &[f64], buffer: &mut Vec<f64>) -> UnitShare {
        let size = self.objects.len();
        buffer.resize(2 * size, 0.0);
        let (projector, residuals) = buffer.split_at_mut(size);
        let mut share = UnitShare::default();
        for i in 0..size {
            // Row i of G = V′V and of R = E + V′U.
            projector.fill(0.0);
            residuals.copy_from_slice(self.products.row(i));
            for (direction, correction) in directions.chunks(size).zip(corrections.chunks(size)) {
                add_scaled(projector, direction[i], direction);
                add_scaled(residuals, direction[i], correction);
            }
            share.size += projector[i];
            for ((of_term, residual), kept) in
                projector.iter().zip(&*residuals).zip(self.residual_projector.row(i))
            {
                share.found += of_term * residual;
                share.expected += of_term * (kept - of_term);
            }
        }
        share
    }
}
