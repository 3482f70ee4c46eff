//! The residuals of objects that are held out together, without fitting again.
//!
//! If `r = G√w·Y` are the weighted residuals of the fit to all, those of a set `F` under the fit to the others are
//! `(G_FF)⁻¹ r_F`. `G` is `V·diag(f)·V′`, perhaps plus the identity, as in [`projector`](super::projector).
//!
//! Several penalties go side by side, in a *group* of `W` lanes. A table of residuals has a row for each object, in
//! which each column of the targets has its lanes.

use std::ops::Range;

use sch_base::simd::Isa;
use sch_base::vectors::{add_scaled, dot};
use sch_base::{Matrix, Result, invalid_data};
use sch_core::internal::linalg::{Cholesky, View, product, write_product};

use super::small_sets::{self, LARGEST, half};

/// An object that alone spans an axis has a diagonal entry of `G` that is lost in rounding. It counts as this.
const LEAST_DIAGONAL: f64 = 1e-12;
/// The shares of its largest entry by which a diagonal is raised, in turn, until the matrix is positive definite.
const LIFTS: [f64; 7] = [0.0, 1e-14, 1e-12, 1e-9, 1e-6, 1e-3, 1.0];
/// The products of pairs of rows are formed for about so many numbers at a time, which stay in the cache.
const PRODUCTS_AT_A_TIME: usize = 1 << 15;
/// That is for at least so many pairs, as a product with fewer rows is slow.
pub(super) const FEWEST_PAIRS: usize = 48;

/// The parts of `G` for some objects.
#[derive(Clone, Copy)]
pub(super) struct Part<'a> {
    /// `V`.
    pub vectors: &'a Matrix,
    /// A column of `f` for each penalty.
    pub factors: &'a Matrix,
    pub has_identity: bool,
}

/// Sets of consecutive rows of `V`, with what all the penalties share of their systems.
pub(super) struct HeldSets<'a> {
    part: Part<'a>,
    /// None are listed if each row is a set.
    sets: Vec<(Range<usize>, Form)>,
    /// The lower halves of `G_FF` for the small sets, with a row for each entry and a column for each penalty.
    table: Vec<f64>,
}

/// How the system of a set is solved.
enum Form {
    /// `G_FF` is in the table, from this row on.
    Tabulated(usize),
    /// `G_FF` is formed anew for each penalty.
    Direct,
    /// `V_F′V_F`, for a set so large that Woodbury's identity gives a cheaper system.
    Woodbury(Matrix),
}

fn prefers_woodbury(size: usize, width: usize, has_identity: bool) -> bool {
    has_identity && size > LARGEST && 2 * size > width
}

/// What holding out a set takes.
pub(super) struct Cost {
    /// In numbers.
    pub memory: f64,
    /// In operations, for all the penalties.
    pub work: f64,
}

impl Cost {
    /// For a set of `size` objects, whose rows of `V` have this `width`.
    pub fn of(size: usize, width: usize, has_identity: bool, penalties: usize) -> Self {
        let is_woodbury = prefers_woodbury(size, width, has_identity);
        let is_tabulated = size <= LARGEST;
        let [size, width, penalties] = [size, width, penalties].map(|count| count as f64);
        if is_woodbury {
            Self {
                memory: 5.0 * width * width,
                work: width * width * (4.0 * size + penalties * width),
            }
        } else if is_tabulated {
            Self { memory: size * size * penalties, work: penalties * size * size * width }
        } else {
            Self {
                memory: size * (width + 3.0 * size),
                work: penalties * size * size * (2.0 * width + size),
            }
        }
    }
}

impl<'a> HeldSets<'a> {
    pub fn new(part: Part<'a>, rows_of_sets: &[Range<usize>]) -> Result<Self> {
        let mut sets = Vec::with_capacity(rows_of_sets.len());
        let mut pairs = Vec::new();
        for rows in rows_of_sets {
            let form = if rows.len() <= LARGEST {
                let first = pairs.len();
                for i in rows.clone() {
                    pairs.extend((rows.start..=i).map(|j| (i, j)));
                }
                Form::Tabulated(first)
            } else if prefers_woodbury(rows.len(), part.vectors.columns(), part.has_identity) {
                let of_set = View::of(part.vectors).rows(rows.clone());
                Form::Woodbury(product(of_set.t(), of_set, None)?)
            } else {
                Form::Direct
            };
            sets.push((rows.clone(), form));
        }
        Ok(Self { part, sets, table: part.entries(&pairs) })
    }

    pub fn of_single_rows(part: Part<'a>) -> Self {
        Self { part, sets: Vec::new(), table: part.diagonal() }
    }

    /// Replaces the residuals of the fit to all by those of the fit without each row's set, for one group.
    #[inline(always)]
    pub fn hold_out<const W: usize>(&self, group: usize, residuals: &mut [[f64; W]]) -> Result<()> {
        let columns = residuals.len() / self.part.vectors.rows();
        let groups = self.part.factors.columns() / W;
        let table = self.table.as_chunks::<W>().0;
        if self.sets.is_empty() {
            for (values, entries) in residuals.chunks_mut(columns).zip(table.chunks(groups)) {
                small_sets::divide(values, &entries[group]);
            }
            return Ok(());
        }
        let mut system = Vec::new();
        for (rows, form) in &self.sets {
            let values = &mut residuals[rows.start * columns..rows.end * columns];
            if let Form::Tabulated(first) = form {
                system.clear();
                let entries = &table[first * groups..][..half(rows.len()) * groups];
                system.extend(entries.chunks_exact(groups).map(|of_entry| of_entry[group]));
                if small_sets::solve(&mut system, rows.len(), values) {
                    continue;
                }
            }
            for lane in 0..W {
                let penalty = group * W + lane;
                let mut alone =
                    Matrix::from_fn(rows.len(), columns, |i, k| values[i * columns + k][lane]);
                self.part.hold_out(rows.clone(), form, penalty, &mut alone)?;
                for (value, solved) in values.iter_mut().zip(alone.as_slice()) {
                    value[lane] = *solved;
                }
            }
        }
        Ok(())
    }
}

impl Part<'_> {
    /// The diagonal entries of `G`, each under every penalty.
    fn diagonal(&self) -> Vec<f64> {
        let (rows, width) = self.vectors.shape();
        if self.factors.columns() == 1 {
            return self.entries(&Vec::from_iter((0..rows).map(|i| (i, i))));
        }
        let mut table = vec![0.0; rows * self.factors.columns()];
        let mut squares = self.vectors.as_slice().to_vec();
        Isa::detect().apart(
            #[inline(always)]
            || {
                squares.iter_mut().for_each(|entry| *entry *= *entry);
                write_product(&mut table, View::new(&squares, rows, width), View::of(self.factors));
                if self.has_identity {
                    table.iter_mut().for_each(add_identity);
                }
            },
        );
        table
    }

    /// The entries of `G` for these pairs of rows, each under every penalty.
    fn entries(&self, pairs: &[(usize, usize)]) -> Vec<f64> {
        let penalties = self.factors.columns();
        let mut table = vec![0.0; pairs.len() * penalties];
        Isa::detect().apart(
            #[inline(always)]
            || {
                if penalties == 1 {
                    self.write_under_one_penalty(pairs, &mut table);
                } else {
                    self.write_under_all_penalties(pairs, &mut table);
                }
                for ((i, j), entries) in pairs.iter().zip(table.chunks_mut(penalties)) {
                    if i == j && self.has_identity {
                        entries.iter_mut().for_each(add_identity);
                    }
                }
            },
        );
        table
    }

    /// The pairs that follow each other with one first row share its product with the factors.
    #[inline(always)]
    fn write_under_one_penalty(&self, pairs: &[(usize, usize)], table: &mut [f64]) {
        let mut scaled = vec![0.0; self.factors.rows()];
        let mut scaled_row = None;
        for (&(i, j), entry) in pairs.iter().zip(table) {
            if scaled_row.replace(i) != Some(i) {
                multiply(&mut scaled, self.vectors.row(i), self.factors.as_slice());
            }
            *entry = dot(&scaled, self.vectors.row(j));
        }
    }

    #[inline(always)]
    fn write_under_all_penalties(&self, pairs: &[(usize, usize)], table: &mut [f64]) {
        let (width, penalties) = self.factors.shape();
        let vectors = self.vectors.as_slice();
        let at_a_time = (PRODUCTS_AT_A_TIME / width).max(FEWEST_PAIRS);
        let mut products = vec![0.0; at_a_time.min(pairs.len()) * width];
        for (pairs, part) in pairs.chunks(at_a_time).zip(table.chunks_mut(at_a_time * penalties)) {
            for (&(i, j), row) in pairs.iter().zip(products.chunks_mut(width)) {
                multiply(row, &vectors[i * width..], &vectors[j * width..]);
            }
            let products = View::new(&products[..pairs.len() * width], pairs.len(), width);
            write_product(part, products, View::of(self.factors));
        }
    }

    /// Multiplies the residuals of these rows by `(G_FF)⁻¹`, under one penalty.
    fn hold_out(
        &self,
        rows: Range<usize>,
        form: &Form,
        penalty: usize,
        residuals: &mut Matrix,
    ) -> Result<()> {
        let factors = Vec::from_iter(self.factors.iter_rows().map(|row| row[penalty]));
        let of_set = View::of(self.vectors).rows(rows.clone());
        if let Form::Woodbury(gram) = form {
            return by_woodbury(of_set, gram, &factors, residuals);
        }
        let mut scaled = Vec::with_capacity(rows.len() * factors.len());
        for i in rows.clone() {
            scaled.extend(self.vectors.row(i).iter().zip(&factors).map(|(a, b)| a * b));
        }
        let mut block = product(View::new(&scaled, rows.len(), factors.len()), of_set.t(), None)?;
        if self.has_identity {
            for i in 0..rows.len() {
                add_identity(&mut block[(i, i)]);
            }
        }
        solve(&block, residuals)
    }
}

#[inline(always)]
fn multiply(products: &mut [f64], one: &[f64], other: &[f64]) {
    for ((product, a), b) in products.iter_mut().zip(one).zip(other) {
        *product = a * b;
    }
}

#[inline(always)]
fn add_identity(diagonal: &mut f64) {
    let sum = 1.0 + *diagonal;
    *diagonal = if sum > LEAST_DIAGONAL { sum } else { LEAST_DIAGONAL };
}

/// With `Z = V_F·√−f`, the inverse of `I − ZZ′` is `I + Z(I − Z′Z)⁻¹Z′`.
fn by_woodbury(
    vectors: View<'_>,
    gram: &Matrix,
    factors: &[f64],
    residuals: &mut Matrix,
) -> Result<()> {
    let roots: Vec<f64> = factors.iter().map(|factor| (-factor).max(0.0).sqrt()).collect();
    let times_roots = |matrix: &Matrix| {
        Matrix::from_fn(matrix.rows(), matrix.columns(), |k, l| roots[k] * matrix[(k, l)])
    };
    let width = roots.len();
    let entry = |k: usize, l: usize| f64::from(k == l) - roots[k] * gram[(k, l)] * roots[l];
    let mut solved = times_roots(&product(vectors.t(), View::of(residuals), None)?);
    solve(&Matrix::from_fn(width, width, entry), &mut solved)?;
    let correction = product(vectors, View::of(&times_roots(&solved)), None)?;
    add_scaled(residuals.as_mut_slice(), 1.0, correction.as_slice());
    Ok(())
}

/// Multiplies `values` by the inverse of a positive definite matrix.
fn solve(matrix: &Matrix, values: &mut Matrix) -> Result<()> {
    let factor = factorised(matrix)?;
    let mut columns = values.transposed();
    factor.solve(&mut columns);
    factor.solve_transposed(&mut columns);
    *values = columns.transposed();
    Ok(())
}

/// Under a tiny penalty, rounding can leave the matrix indefinite. Its diagonal is then raised a little.
fn factorised(matrix: &Matrix) -> Result<Cholesky> {
    let largest = (0..matrix.rows()).map(|i| matrix[(i, i)]).fold(f64::MIN_POSITIVE, f64::max);
    for lift in LIFTS {
        let mut lifted = matrix.clone();
        for i in 0..matrix.rows() {
            lifted[(i, i)] += lift * largest;
        }
        if let Some(factor) = Cholesky::new(lifted, None)? {
            return Ok(factor);
        }
    }
    Err(invalid_data!("ridge cannot predict held-out objects with so small a penalty")
        .or("raise it"))
}
