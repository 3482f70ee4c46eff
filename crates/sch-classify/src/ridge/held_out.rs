//! The residuals of objects that are held out together, without fitting again.
//!
//! If `r = G√w·Y` are the weighted residuals of the fit to all, those of a set `F` under the fit to the others are
//! `(G_FF)⁻¹ r_F`. With a row of `V` for each object, `G = V·diag(f)·V′`, and only the factors `f` depend on the
//! penalty. With landmarks the identity is added to that, and the factors are negative.

use std::ops::Range;

use sch_base::vectors::add_scaled;
use sch_base::{Matrix, Result, invalid_data};
use sch_core::internal::linalg::{Cholesky, View, product};

/// For a set of up to so many objects, one product gives `G_FF` for all the penalties.
const MOST_TABULATED: usize = 24;
/// An object that alone spans an axis has a diagonal entry of `G` that is lost in rounding. It counts as this.
const LEAST_DIAGONAL: f64 = 1e-12;
/// The shares of its largest entry by which a diagonal is raised, in turn, until the matrix is positive definite.
const LIFTS: [f64; 7] = [0.0, 1e-14, 1e-12, 1e-9, 1e-6, 1e-3, 1.0];

/// The parts of `G` for some objects.
#[derive(Clone, Copy)]
pub(super) struct Projector<'a> {
    /// `V`.
    pub vectors: &'a Matrix,
    /// A row of `f` for each penalty.
    pub factors: &'a Matrix,
    pub has_identity: bool,
}

/// A fold, which is some of the rows of `V`.
pub(super) struct Fold<'a> {
    whole: HeldSet<'a>,
    /// The rows of each unit, and its own system unless that is a part of the fold's.
    units: Vec<(Range<usize>, Option<HeldSet<'a>>)>,
}

/// Some rows that are held out together, with what all the penalties share of their system.
struct HeldSet<'a> {
    projector: Projector<'a>,
    rows: Range<usize>,
    form: Form,
}

/// How the system of a set is solved.
enum Form {
    /// A row for each penalty, with the lower half of `G_FF`.
    Tabulated(Matrix),
    /// `G_FF` is formed anew for each penalty.
    Direct,
    /// `V_F′V_F`, for a set so large that Woodbury's identity gives a cheaper system.
    Woodbury(Matrix),
}

fn prefers_woodbury(size: usize, width: usize, has_identity: bool) -> bool {
    has_identity && size > MOST_TABULATED && 2 * size > width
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
        let is_tabulated = size <= MOST_TABULATED;
        let [size, width, penalties] = [size, width, penalties].map(|count| count as f64);
        if is_woodbury {
            Self {
                memory: 5.0 * width * width,
                work: width * width * (4.0 * size + penalties * width),
            }
        } else if is_tabulated {
            Self { memory: 0.5 * size * size * width, work: penalties * size * size * width }
        } else {
            Self {
                memory: size * (width + 3.0 * size),
                work: penalties * size * size * (2.0 * width + size),
            }
        }
    }
}

impl<'a> Fold<'a> {
    /// `units` are the consecutive rows of each.
    pub fn new(projector: Projector<'a>, units: Vec<Range<usize>>) -> Result<Self> {
        let whole = HeldSet::new(projector, units[0].start..units[units.len() - 1].end)?;
        let are_separate = units.len() > 1 && matches!(whole.form, Form::Woodbury(_));
        let mut with_systems = Vec::with_capacity(units.len());
        for rows in units {
            let system =
                if are_separate { Some(HeldSet::new(projector, rows.clone())?) } else { None };
            with_systems.push((rows, system));
        }
        Ok(Self { whole, units: with_systems })
    }

    /// Both matrices come with the residuals of the fit to all. In the fold's rows, they get those of the fit
    /// without the row's unit, and without the fold.
    pub fn hold_out(
        &self,
        penalty: usize,
        by_unit: &mut Matrix,
        by_fold: &mut Matrix,
    ) -> Result<()> {
        let block = self.whole.hold_out(penalty, by_fold)?;
        for (rows, system) in &self.units {
            match (system, &block) {
                (Some(system), _) => {
                    system.hold_out(penalty, by_unit)?;
                }
                (None, Some(block)) if self.units.len() > 1 => {
                    let first = rows.start - self.whole.rows.start;
                    let entry = |i: usize, j: usize| block[(first + i, first + j)];
                    let part = Matrix::from_fn(rows.len(), rows.len(), entry);
                    solve_rows(&part, rows.clone(), by_unit)?;
                }
                // The fold is this one unit.
                _ => {
                    for row in rows.clone() {
                        by_unit.row_mut(row).copy_from_slice(by_fold.row(row));
                    }
                }
            }
        }
        Ok(())
    }
}

impl<'a> HeldSet<'a> {
    fn new(projector: Projector<'a>, rows: Range<usize>) -> Result<Self> {
        let Projector { vectors, factors, has_identity } = projector;
        let form = if prefers_woodbury(rows.len(), vectors.columns(), has_identity) {
            let part = View::of(vectors).rows(rows.clone());
            Form::Woodbury(product(part.t(), part, None)?)
        } else if rows.len() <= MOST_TABULATED {
            let pairs = rows.clone().flat_map(|i| (rows.start..=i).map(move |j| (i, j)));
            let mut products = Matrix::zeros(pairs.clone().count(), vectors.columns())?;
            for (pair, (i, j)) in pairs.enumerate() {
                let terms = vectors.row(i).iter().zip(vectors.row(j));
                for (entry, (a, b)) in products.row_mut(pair).iter_mut().zip(terms) {
                    *entry = a * b;
                }
            }
            Form::Tabulated(product(View::of(factors), View::of(&products).t(), None)?)
        } else {
            Form::Direct
        };
        Ok(Self { projector, rows, form })
    }

    /// Multiplies its rows of the residuals by `(G_FF)⁻¹`, and returns `G_FF` if that was formed.
    fn hold_out(&self, penalty: usize, residuals: &mut Matrix) -> Result<Option<Matrix>> {
        let Projector { vectors, factors, has_identity } = self.projector;
        let size = self.rows.len();
        let mut block = match &self.form {
            Form::Woodbury(gram) => {
                self.by_woodbury(gram, penalty, residuals)?;
                return Ok(None);
            }
            Form::Tabulated(table) => Matrix::from_fn(size, size, |i, j| {
                let row = i.max(j);
                table[(penalty, row * (row + 1) / 2 + i.min(j))]
            }),
            Form::Direct => {
                let scaled = Matrix::from_fn(size, vectors.columns(), |i, k| {
                    vectors[(self.rows.start + i, k)] * factors[(penalty, k)]
                });
                product(View::of(&scaled), View::of(vectors).rows(self.rows.clone()).t(), None)?
            }
        };
        if has_identity {
            for i in 0..size {
                block[(i, i)] = (1.0 + block[(i, i)]).max(LEAST_DIAGONAL);
            }
        }
        solve_rows(&block, self.rows.clone(), residuals)?;
        Ok(Some(block))
    }

    /// With `Z = V_F·√−f`, the inverse of `I − ZZ′` is `I + Z(I − Z′Z)⁻¹Z′`.
    fn by_woodbury(&self, gram: &Matrix, penalty: usize, residuals: &mut Matrix) -> Result<()> {
        let factors = self.projector.factors.row(penalty);
        let roots: Vec<f64> = factors.iter().map(|factor| (-factor).max(0.0).sqrt()).collect();
        let times_roots = |matrix: &Matrix| {
            Matrix::from_fn(matrix.rows(), matrix.columns(), |k, l| roots[k] * matrix[(k, l)])
        };
        let width = roots.len();
        let entry = |k: usize, l: usize| f64::from(k == l) - roots[k] * gram[(k, l)] * roots[l];
        let part = View::of(self.projector.vectors).rows(self.rows.clone());
        let projected = product(part.t(), View::of(residuals).rows(self.rows.clone()), None)?;
        let mut solved = times_roots(&projected);
        solve_rows(&Matrix::from_fn(width, width, entry), 0..width, &mut solved)?;
        let correction = product(part, View::of(&times_roots(&solved)), None)?;
        for (i, row) in self.rows.clone().zip(correction.iter_rows()) {
            add_scaled(residuals.row_mut(i), 1.0, row);
        }
        Ok(())
    }
}

/// Multiplies some rows of `values` by the inverse of a positive definite matrix.
fn solve_rows(matrix: &Matrix, rows: Range<usize>, values: &mut Matrix) -> Result<()> {
    if rows.len() == 1 {
        let diagonal = matrix[(0, 0)];
        for value in values.row_mut(rows.start) {
            *value /= diagonal;
        }
        return Ok(());
    }
    let factor = factorised(matrix)?;
    let mut columns =
        Matrix::from_fn(values.columns(), rows.len(), |k, i| values[(rows.start + i, k)]);
    factor.solve(&mut columns);
    factor.solve_transposed(&mut columns);
    for (i, row) in rows.enumerate() {
        for (k, value) in values.row_mut(row).iter_mut().enumerate() {
            *value = columns[(k, i)];
        }
    }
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
