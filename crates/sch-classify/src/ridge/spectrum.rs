//! The eigenpairs of the weighted scalar products `√w·B·√w`, where `B` is `−½D` centred with the weights `w`.
//!
//! They are exact, or come from Nyström's approximation, in which every object is projected on the space that some
//! landmarks span. Eigenvectors are rows here.

use sch_base::resources::budget::{afford, holding, reserve, sharing};
use sch_base::resources::parallel::blocks;
use sch_base::resources::task::Task;
use sch_base::suggestions::Setting;
use sch_base::tiles::evaluate::{listed_rows, symmetric};
use sch_base::vectors::{add_scaled, dot, length, mean_row, scale};
use sch_base::{Context, Matrix, Pairwise, Result};
use sch_core::internal::linalg::{EIGEN_COPIES, View, add_product, product, symmetric_eigen};
use sch_core::internal::{ZERO_EIGENVALUE, centre};

/// The objects that go through a product at a time.
const BLOCK: usize = 2048;
/// The numbers that an object takes for its fold, and its loss under each of the usual penalties.
const PER_OBJECT: f64 = 70.0;
/// An eigenvalue below this share of the matrix's norm is 0. A penalty damps small ones, so they are kept further
/// down than elsewhere.
const LEAST_EIGENVALUE: f64 = 1e-3 * ZERO_EIGENVALUE;
/// An axis of the landmarks whose eigenvalue is below this share of the most negative one is mostly noise, which
/// dividing by its length would blow up.
const NOISE_SHARE: f64 = 0.1;
/// How far rounding puts a held-out value off, for each unit of the condition number.
const ROUNDING_PER_CONDITION: f64 = 100.0 * f64::EPSILON;
/// A cap on that, which is reached only below the penalties that are tuned, where it would tie all scores.
const MOST_ROUNDING: f64 = 1e-4;

pub(super) struct Spectrum {
    /// The eigenvalues, the largest first. Those that are negative, or lost in rounding, are 0.
    pub values: Vec<f64>,
    /// Its rows from `first` on are the eigenvectors, which are orthogonal to `√w`.
    rows: Matrix,
    first: usize,
    /// The weighted mean of the squared distances to each object, or to each landmark.
    pub mean_distances: Vec<f64>,
    /// With landmarks, the eigenvalues that are not listed are 0. This then turns an object's centred
    /// distances to the landmarks into its coordinates along the eigenvectors.
    pub to_axes: Option<Matrix>,
}

impl Spectrum {
    /// `roots` are those of the weights, and `targets` is the number of columns that will be fitted.
    pub fn exact(
        source: &dyn Pairwise,
        roots: &[f64],
        targets: usize,
        cx: &Context,
    ) -> Result<Self> {
        let n = roots.len();
        let size = n as f64;
        require_exact_budgets(n, targets, cx).map_err(|error| {
            let landmarks = (n / 5).clamp(2, 1000);
            error.or(Setting::Solver.to(format!("landmark:{landmarks}")))
        })?;
        let shares = shares(roots);
        let mut products = symmetric(source, cx)?;
        let mean_distances = mean_row(&products, |i| shares[i]);
        centre(&mut products, &shares, -0.5);
        for (i, row_root) in roots.iter().enumerate() {
            for (entry, column_root) in products.row_mut(i).iter_mut().zip(roots) {
                *entry *= row_root * column_root;
            }
        }
        let norm = length(products.as_slice());
        let norm = if norm > 0.0 { norm } else { 1.0 };
        // `√w` has the eigenvalue 0. Raised to twice the norm, it comes first and cannot mix with small eigenvalues.
        let lift = 2.0 * norm / dot(roots, roots);
        for (i, root) in roots.iter().enumerate() {
            add_scaled(products.row_mut(i), lift * root, roots);
        }
        let eigen = symmetric_eigen(products, Some(&sharing(cx, EIGEN_COPIES * size * size, 0.0)))?;
        let floor = LEAST_EIGENVALUE * norm;
        let values = eigen.values[1..].iter().map(|&value| if value > floor { value } else { 0.0 });
        Ok(Self {
            values: values.collect(),
            rows: eigen.vectors,
            first: 1,
            mean_distances,
            to_axes: None,
        })
    }

    /// Nyström's approximation: each object is projected on the space that the landmarks span.
    pub fn of_landmarks(
        source: &dyn Pairwise,
        landmarks: &[usize],
        roots: &[f64],
        targets: usize,
        cx: &Context,
    ) -> Result<Self> {
        let n = roots.len();
        let what = format!("ridge on {n} objects with {} landmarks", landmarks.len());
        let suggestion = "take fewer landmarks";
        let width = landmarks.len() as f64;
        let size = n as f64;
        let columns = targets as f64;
        let beside_rows = width * ((EIGEN_COPIES + 2.0) * width + BLOCK.min(n) as f64)
            + size * (5.0 * columns + PER_OBJECT);
        reserve(cx, width * size + beside_rows, &what, suggestion)?;
        afford(cx, size * width * (6.0 * width + 100.0 * columns), &what, suggestion)?;
        let while_measuring = holding(cx, beside_rows - width * size.min(BLOCK as f64));
        // A row for each landmark, and a column for each object. It is turned into the eigenvectors in place.
        let mut rows = listed_rows(source, landmarks, &while_measuring)?;
        let cx = &sharing(cx, width * size + beside_rows, 0.0);
        let to_points = landmark_projection(&rows, landmarks, cx)?;
        let rank = to_points.rows();

        // The objects' coordinates, centred and weighted, and the matrix of their second moments.
        let shares = shares(roots);
        let mean_distances = Vec::from_iter(rows.iter_rows().map(|row| dot(row, &shares)));
        for (k, mean) in mean_distances.iter().enumerate() {
            for (entry, root) in rows.row_mut(k).iter_mut().zip(roots) {
                *entry = (*entry - mean) * root;
            }
        }
        let task = Task::start(cx, "landmarks", 2 * n as u64)?;
        let mut gram = Matrix::zeros(rank, rank)?;
        multiply_in_place(&to_points, &mut rows, cx, |points| {
            add_product(&mut gram, 1.0, View::of(points), View::of(points).t(), Some(cx))?;
            task.advance(points.columns() as u64)
        })?;

        // That small matrix has the same eigenvalues, and its eigenvectors rotate the coordinates into the wanted ones.
        let mut axes = symmetric_eigen(gram, Some(cx))?;
        let floor = LEAST_EIGENVALUE * axes.norm();
        axes.values.retain(|value| *value > floor);
        let kept = View::of(&axes.vectors).rows(0..axes.values.len());
        let to_axes = product(kept, View::of(&to_points), Some(cx))?;
        let to_unit = Matrix::from_fn(axes.values.len(), rank, |k, j| {
            axes.vectors[(k, j)] / axes.values[k].sqrt()
        });
        multiply_in_place(&to_unit, &mut rows, cx, |vectors| {
            task.advance(vectors.columns() as u64)
        })?;
        Ok(Self { values: axes.values, rows, first: 0, mean_distances, to_axes: Some(to_axes) })
    }

    /// A row for each eigenvalue.
    pub fn vectors(&self) -> View<'_> {
        View::of(&self.rows).rows(self.first..self.first + self.values.len())
    }

    pub fn vector(&self, k: usize) -> &[f64] {
        self.rows.row(self.first + k)
    }

    /// The least eigenvalue, listed or not.
    pub fn least(&self) -> f64 {
        match self.to_axes {
            Some(_) => 0.0,
            None => self.values.last().copied().unwrap_or(0.0),
        }
    }

    /// How far rounding can put a held-out value off, for targets of size 1. It grows with the condition
    /// `(λ₁ + P)/(λₙ + P)`, which copies of an object make huge. The error is in proportion to the object's own
    /// residual, so a tie that it decided would give the object's class away.
    pub fn held_out_rounding(&self, penalty: f64) -> f64 {
        let largest = self.values.first().copied().unwrap_or(0.0);
        (ROUNDING_PER_CONDITION * (largest + penalty) / (self.least() + penalty)).min(MOST_ROUNDING)
    }

    /// Multiplies each row of a matrix by a function of its eigenvalue.
    pub fn filtered(&self, rows: &Matrix, factor: impl Fn(f64) -> f64) -> Matrix {
        let mut rows = rows.clone();
        for (k, &value) in self.values.iter().enumerate() {
            scale(rows.row_mut(k), factor(value));
        }
        rows
    }
}

fn require_exact_budgets(n: usize, targets: usize, cx: &Context) -> Result<()> {
    let what = format!("ridge on {n} objects");
    let suggestion = "take the nearest neighbours";
    let size = n as f64;
    reserve(cx, size * (EIGEN_COPIES * size + 5.0 * targets as f64), &what, suggestion)?;
    afford(cx, size * size * (10.0 * size + 100.0 * targets as f64), &what, suggestion)
}

/// The matrix that turns an object's squared distances to the landmarks into its coordinates on their principal
/// axes, up to a shift that all objects share. `rows` are the landmarks' squared distances to all the objects.
fn landmark_projection(rows: &Matrix, landmarks: &[usize], cx: &Context) -> Result<Matrix> {
    let m = landmarks.len();
    let mut products = Matrix::from_fn(m, m, |i, j| rows[(i.max(j), landmarks[i.min(j)])]);
    centre(&mut products, &vec![1.0 / m as f64; m], -0.5);
    let eigen = symmetric_eigen(products, Some(cx))?;
    let floor = (ZERO_EIGENVALUE * eigen.norm()).max(-NOISE_SHARE * eigen.values[m - 1]);
    let rank = eigen.values.partition_point(|value| *value > floor);
    let mut projection =
        Matrix::from_fn(rank, m, |k, j| -0.5 * eigen.vectors[(k, j)] / eigen.values[k].sqrt());
    for k in 0..rank {
        let mean = projection.row(k).iter().sum::<f64>() / m as f64;
        for entry in projection.row_mut(k) {
            *entry -= mean;
        }
    }
    Ok(projection)
}

/// The weights, rescaled to sum to 1.
pub(super) fn shares(roots: &[f64]) -> Vec<f64> {
    let total = dot(roots, roots);
    roots.iter().map(|root| root * root / total).collect()
}

/// Replaces the first rows of `right` by `left·right`, and shows each block of columns to `visit`.
fn multiply_in_place(
    left: &Matrix,
    right: &mut Matrix,
    cx: &Context,
    mut visit: impl FnMut(&Matrix) -> Result<()>,
) -> Result<()> {
    for columns in blocks(right.columns(), BLOCK) {
        let part = View::of(right).rows(0..left.columns()).columns(columns.clone());
        let block = product(View::of(left), part, Some(cx))?;
        for (k, row) in block.iter_rows().enumerate() {
            right.row_mut(k)[columns.clone()].copy_from_slice(row);
        }
        visit(&block)?;
    }
    Ok(())
}
