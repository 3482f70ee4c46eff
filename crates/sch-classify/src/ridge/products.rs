//! The weighted scalar products `√w·B·√w`, where `B` is `−½D` centred with the weights `w`.

use std::ops::Range;

use sch_base::buffers::{Buffers, Counted, Footprint};
use sch_base::resources::budget::sharing;
use sch_base::resources::parallel::{self, blocks};
use sch_base::simd::Isa;
use sch_base::vectors::{dot, unit_scale};
use sch_base::{Context, Matrix, Pairwise, Result};
use sch_core::internal::linalg::Cholesky;
use sch_core::internal::triangle::{HEIGHT, Line, Triangle, line_of, one_array_at_a_time};

use super::problem::Problem;
use super::projector::LEAST_EIGENVALUE;

/// The entries of a job. Fewer are over before another thread would have started.
const ENTRIES_OF_A_JOB: usize = 1 << 16;

/// The squared distances, and what turns them into the products.
pub(super) struct Products {
    squared: Counted<Triangle>,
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
}

/// The products in some [`Form`].
pub(super) struct Formed {
    pub matrix: Triangle,
    pub mean_distances: Vec<f64>,
}

impl Products {
    pub fn new(source: &dyn Pairwise, problem: &Problem<'_>, cx: &Context) -> Result<Self> {
        let squared = cx.count(Triangle::of_source(source, cx)?);
        let mean_distances = squared.times(&problem.shares, &sharing(cx, 0.0, 0.0))?;
        let dispersion = 0.5 * dot(&mean_distances, &problem.shares);
        let offsets = mean_distances.iter().map(|mean| mean - dispersion).collect();
        Ok(Self { squared, offsets, mean_distances, trace: dispersion * problem.total_weight })
    }

    /// Frobenius' norm, or 1 if all are 0.
    pub fn norm(&self, problem: &Problem<'_>, cx: &Context) -> Result<f64> {
        // In this unit the squares neither overflow nor underflow.
        let form = Form { lift: 0.0, shift: 0.0, unit: unit_scale(self.trace) };
        let cx = &sharing(cx, 0.0, (HEIGHT * self.offsets.len()) as f64);
        let squares = self.squared.map(cx, |rows, lines| {
            let mut lines = lines.to_vec();
            form.write(rows.clone(), &mut lines, &self.offsets, problem);
            let square = |lines: &[Line]| dot(lines.as_flattened(), lines.as_flattened());
            Ok(2.0 * square(&lines[..rows.start]) + square(&lines[rows]))
        })?;
        let norm = squares.iter().sum::<f64>().sqrt() / form.unit;
        Ok(if norm > 0.0 { norm } else { 1.0 })
    }

    pub fn into_form(mut self, form: Form, problem: &Problem<'_>, cx: &Context) -> Result<Formed> {
        form.write_all(&mut self.squared, &self.offsets, problem, &sharing(cx, 0.0, 0.0))?;
        Ok(Formed { matrix: self.squared.into_inner(), mean_distances: self.mean_distances })
    }

    /// Whether no eigenvalue is negative by more than rounding.
    pub fn are_definite(&self, problem: &Problem<'_>, cx: &Context) -> Result<bool> {
        let norm = self.norm(problem, cx)?;
        let form = Form { lift: norm, shift: LEAST_EIGENVALUE * norm, unit: unit_scale(norm) };
        let cx = &sharing(cx, self.squared.footprint(), 0.0);
        let mut matrix = self.squared.copy(cx)?;
        form.write_all(&mut matrix, &self.offsets, problem, cx)?;
        Ok(Cholesky::of_triangle(matrix, Some(cx))?.is_some())
    }
}

impl Form {
    /// Brings squared distances into this form.
    fn write_all(
        self,
        matrix: &mut Triangle,
        offsets: &[f64],
        problem: &Problem<'_>,
        cx: &Context,
    ) -> Result<()> {
        let write = |rows, lines: &mut [Line]| {
            self.write(rows, lines, offsets, problem);
            Ok(())
        };
        matrix.map_mut(Some(cx), write)?;
        matrix.add_to_diagonal(self.unit * self.shift);
        Ok(())
    }

    /// The same for one panel, without the shift.
    fn write(self, rows: Range<usize>, lines: &mut [Line], offsets: &[f64], problem: &Problem<'_>) {
        let constant = self.lift / problem.total_weight;
        let own_offsets = line_of(&offsets[rows.clone()]);
        let own_roots = line_of(&problem.roots[rows.clone()]);
        Isa::detect().apart(
            #[inline(always)]
            || {
                for ((line, &offset), &root) in lines.iter_mut().zip(offsets).zip(&problem.roots) {
                    one_array_at_a_time();
                    for ((entry, own_offset), own_root) in
                        line.iter_mut().zip(own_offsets).zip(own_roots)
                    {
                        let product = constant - 0.5 * (*entry - (own_offset + offset));
                        *entry = self.unit * (product * (own_root * root));
                    }
                }
            },
        );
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
