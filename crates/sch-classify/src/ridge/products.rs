//! The weighted scalar products `√w·B·√w`, where `B` is `−½D` centred with the weights `w`.

use sch_base::buffers::{Buffers, Counted};
use sch_base::resources::budget::sharing;
use sch_base::resources::parallel::{self, blocks};
use sch_base::tiles::evaluate::symmetric;
use sch_base::vectors::{dot, unit_scale};
use sch_base::{Context, Matrix, Pairwise, Result};
use sch_core::internal::{Factor, change_rows, map_rows};

use super::problem::Problem;
use super::projector::LEAST_EIGENVALUE;

/// The entries of a job. Fewer are over before another thread would have started.
const ENTRIES_OF_A_JOB: usize = 1 << 16;

/// The squared distances, and what turns them into the products.
pub(super) struct Products {
    squared: Counted<Matrix>,
    /// What centring takes from each row and each column.
    offsets: Vec<f64>,
    /// The weighted mean of the squared distances to each object.
    mean_distances: Vec<f64>,
    /// The sum of the eigenvalues. If none is negative, it bounds them all.
    pub trace: f64,
}

/// `unit·(products + lift·ss′ + shift·I)`, where `s` is the unit vector along `√w`. That has the eigenvalue 0 in the
/// products. Lifted above all others, it cannot mix with small ones.
#[derive(Clone, Copy)]
pub(super) struct Form {
    pub lift: f64,
    pub shift: f64,
    pub unit: f64,
    /// Whether only the lower half is written.
    pub is_half: bool,
}

/// The products in some [`Form`].
pub(super) struct Formed {
    pub matrix: Matrix,
    pub mean_distances: Vec<f64>,
}

impl Products {
    pub fn new(source: &dyn Pairwise, problem: &Problem<'_>, cx: &Context) -> Result<Self> {
        let Problem { roots, shares, .. } = problem;
        let squared = cx.count(symmetric(source, cx)?);
        let mean_distances = map_rows(&squared, &sharing(cx, 0.0, 0.0), |_, row| dot(row, shares))?;
        let dispersion = 0.5 * dot(&mean_distances, shares);
        let offsets = mean_distances.iter().map(|mean| mean - dispersion).collect();
        Ok(Self { squared, offsets, mean_distances, trace: dispersion * dot(roots, roots) })
    }

    /// Frobenius' norm, or 1 if all are 0.
    pub fn norm(&self, problem: &Problem<'_>, cx: &Context) -> Result<f64> {
        let n = self.offsets.len();
        // In this unit the squares neither overflow nor underflow.
        let form = Form { lift: 0.0, shift: 0.0, unit: unit_scale(self.trace), is_half: false };
        let writer = Writer::new(form, &self.offsets, problem);
        let strips = blocks(n, ENTRIES_OF_A_JOB.div_ceil(n));
        let squares = parallel::map(&sharing(cx, 0.0, n as f64), strips, |rows| {
            let mut row = vec![0.0; n];
            let square = |i: usize| {
                row.copy_from_slice(self.squared.row(i));
                writer.write(i, &mut row);
                dot(&row, &row)
            };
            Ok(rows.map(square).sum::<f64>())
        })?;
        let norm = squares.iter().sum::<f64>().sqrt() / form.unit;
        Ok(if norm > 0.0 { norm } else { 1.0 })
    }

    pub fn into_form(mut self, form: Form, problem: &Problem<'_>, cx: &Context) -> Result<Formed> {
        let writer = Writer::new(form, &self.offsets, problem);
        change_rows(&mut self.squared, &sharing(cx, 0.0, 0.0), |i, row| writer.write(i, row))?;
        Ok(Formed { matrix: self.squared.into_inner(), mean_distances: self.mean_distances })
    }

    /// Whether no eigenvalue is negative by more than rounding.
    pub fn are_definite(&self, problem: &Problem<'_>, cx: &Context) -> Result<bool> {
        let norm = self.norm(problem, cx)?;
        let shift = LEAST_EIGENVALUE * norm;
        let form = Form { lift: norm, shift, unit: unit_scale(norm), is_half: true };
        let writer = Writer::new(form, &self.offsets, problem);
        let mut matrix = cx.matrix(self.squared.shape(), "a copy of the scalar products", "")?;
        let cx = &sharing(cx, 0.0, 0.0);
        change_rows(&mut matrix, cx, |i, row| {
            row[..=i].copy_from_slice(&self.squared.row(i)[..=i]);
            writer.write(i, row);
        })?;
        Ok(Factor::new(matrix.into_inner(), cx)?.is_some())
    }
}

/// Turns rows of squared distances into rows of a [`Form`].
struct Writer<'a> {
    form: Form,
    offsets: &'a [f64],
    roots: &'a [f64],
    /// The lift for each unit of weight.
    constant: f64,
}

impl<'a> Writer<'a> {
    fn new(form: Form, offsets: &'a [f64], problem: &'a Problem<'_>) -> Self {
        let roots = &problem.roots;
        Self { form, offsets, roots, constant: form.lift / dot(roots, roots) }
    }

    fn write(&self, i: usize, row: &mut [f64]) {
        let Self { form, offsets, roots, constant } = *self;
        let end = if form.is_half { i + 1 } else { row.len() };
        let own_offset = offsets[i];
        let own_root = roots[i];
        for ((entry, offset), root) in row[..end].iter_mut().zip(offsets).zip(roots) {
            let product = constant - 0.5 * (*entry - (own_offset + offset));
            *entry = form.unit * (product * (own_root * root));
        }
        row[i] += form.unit * form.shift;
    }
}

/// Writes the columns of `source` to the starts of the rows in `target`, which have this `width`.
pub(super) fn transpose_into(
    source: &Matrix,
    target: &mut [f64],
    width: usize,
    cx: &Context,
) -> Result<()> {
    /// So many rows of the target take a few cache lines from each row of the source.
    const BAND: usize = 32;
    let height = ENTRIES_OF_A_JOB.div_ceil(width).next_multiple_of(BAND);
    let jobs = blocks(source.columns(), height).zip(target.chunks_mut(height * width));
    parallel::for_each(&sharing(cx, 0.0, 0.0), jobs, |(columns, strip)| {
        for (band, rows) in blocks(columns.len(), BAND).zip(strip.chunks_mut(BAND * width)) {
            for (k, entries) in source.iter_rows().enumerate() {
                let part = &entries[columns.start..][band.clone()];
                for (row, entry) in rows.chunks_mut(width).zip(part) {
                    row[k] = *entry;
                }
            }
        }
        Ok(())
    })
}
