//! The eigenpairs of the weighted scalar products `√w·B·√w`, exactly or from landmarks.

use sch_base::resources::budget::{afford, holding, reserve, sharing};
use sch_base::resources::parallel::blocks;
use sch_base::resources::task::Task;
use sch_base::tiles::evaluate::{listed_rows, symmetric};
use sch_base::vectors::{add_scaled, dot, length, mean_row, scale};
use sch_base::way_out::Setting;
use sch_base::{Context, Matrix, Pairwise, Result};
use sch_core::internal::linalg::{EIGEN_COPIES, View, add_product, product, symmetric_eigen};
use sch_core::internal::{ZERO_EIGENVALUE, centre};

/// The objects that go through a product at a time.
const BLOCK: usize = 2048;
/// The numbers that an object takes for its fold, and its loss under each of the usual penalties.
const PER_OBJECT: f64 = 70.0;

pub(super) struct Spectrum {
    /// Those that are negative, or lost in rounding, are 0.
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
        let (n, size) = (roots.len(), roots.len() as f64);
        let (what, way_out) = (format!("ridge on {n} objects"), "take the nearest neighbours");
        reserve(cx, size * (EIGEN_COPIES * size + 5.0 * targets as f64), &what, way_out)
            .and_then(|_| {
                afford(cx, size * size * (10.0 * size + 100.0 * targets as f64), &what, way_out)
            })
            .map_err(|error| {
                error.or(Setting::Solver.to(format!("landmark:{}", (n / 5).clamp(2, 1000))))
            })?;
        let (shares, total) = (shares(roots), dot(roots, roots));
        let mut products = symmetric(source, cx)?;
        let mean_distances = mean_row(&products, |i| shares[i]);
        centre(&mut products, &shares, -0.5);
        for (i, own) in roots.iter().enumerate() {
            products
                .row_mut(i)
                .iter_mut()
                .zip(roots)
                .for_each(|(entry, other)| *entry *= own * other);
        }
        // Raised above all the others, `√w` cannot mix with small eigenvalues.
        let norm = Some(length(products.as_slice())).filter(|norm| *norm > 0.0).unwrap_or(1.0);
        (0..n).for_each(|i| add_scaled(products.row_mut(i), 2.0 * norm / total * roots[i], roots));
        let eigen = symmetric_eigen(products, Some(&sharing(cx, EIGEN_COPIES * size * size, 0.0)))?;
        let floor = 1e-3 * ZERO_EIGENVALUE * norm;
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
        let (m, n) = (landmarks.len(), roots.len());
        let (what, way_out) =
            (format!("ridge on {n} objects with {m} landmarks"), "take fewer landmarks");
        let (width, size, columns) = (m as f64, n as f64, targets as f64);
        let small = width * ((EIGEN_COPIES + 2.0) * width + BLOCK.min(n) as f64)
            + size * (5.0 * columns + PER_OBJECT);
        reserve(cx, width * size + small, &what, way_out)?;
        afford(cx, size * width * (6.0 * width + 100.0 * columns), &what, way_out)?;
        let mut rows =
            listed_rows(source, landmarks, &holding(cx, small - width * size.min(BLOCK as f64)))?;
        let cx = &sharing(cx, width * size + small, 0.0);

        let mut products = Matrix::from_fn(m, m, |i, j| rows[(i.max(j), landmarks[i.min(j)])]);
        centre(&mut products, &vec![1.0 / width; m], -0.5);
        let own = symmetric_eigen(products, Some(cx))?;
        // An axis that is small beside the negative eigenvalues is mostly their noise, and dividing by its
        // length would blow that up.
        let floor = (ZERO_EIGENVALUE * own.norm()).max(-0.1 * own.values[m - 1]);
        let rank = own.values.partition_point(|value| *value > floor);
        let mut to_points =
            Matrix::from_fn(rank, m, |k, j| -0.5 * own.vectors[(k, j)] / own.values[k].sqrt());
        for k in 0..rank {
            let mean = to_points.row(k).iter().sum::<f64>() / width;
            to_points.row_mut(k).iter_mut().for_each(|entry| *entry -= mean);
        }
        drop(own);

        let shares = shares(roots);
        let mean_distances = Vec::from_iter(rows.iter_rows().map(|row| dot(row, &shares)));
        for (k, mean) in mean_distances.iter().enumerate() {
            rows.row_mut(k)
                .iter_mut()
                .zip(roots)
                .for_each(|(entry, root)| *entry = (*entry - mean) * root);
        }
        let (task, mut gram) =
            (Task::start(cx, "landmarks", 2 * n as u64)?, Matrix::zeros(rank, rank)?);
        multiply_in_place(&to_points, &mut rows, cx, &mut |points| {
            add_product(&mut gram, 1.0, View::of(points), View::of(points).t(), Some(cx))?;
            task.advance(points.columns() as u64)
        })?;
        let mut axes = symmetric_eigen(gram, Some(cx))?;
        let floor = 1e-3 * ZERO_EIGENVALUE * axes.norm();
        axes.values.retain(|value| *value > floor);
        let kept = View::of(&axes.vectors).rows(0..axes.values.len());
        let to_axes = product(kept, View::of(&to_points), Some(cx))?;
        let to_unit = Matrix::from_fn(axes.values.len(), rank, |k, j| {
            axes.vectors[(k, j)] / axes.values[k].sqrt()
        });
        multiply_in_place(&to_unit, &mut rows, cx, &mut |vectors| {
            task.advance(vectors.columns() as u64)
        })?;
        Ok(Self { values: axes.values, rows, first: 0, mean_distances, to_axes: Some(to_axes) })
    }

    /// A row for each value.
    pub fn vectors(&self) -> View<'_> {
        View::of(&self.rows).rows(self.first..self.first + self.values.len())
    }

    pub fn vector(&self, k: usize) -> &[f64] {
        self.rows.row(self.first + k)
    }

    /// The least eigenvalue, listed or not.
    pub fn least(&self) -> f64 {
        self.values.last().copied().filter(|_| self.to_axes.is_none()).unwrap_or(0.0)
    }

    /// How far rounding can put a held-out value off, for targets of size 1. It grows with the condition
    /// `(λ₁ + P)/(λₙ + P)`, which copies of an object make huge. The error is in proportion to the object's own
    /// residual, so a tie that it decided would give the object's class away.
    pub fn held_out_rounding(&self, penalty: f64) -> f64 {
        const PER_CONDITION: f64 = 100.0 * f64::EPSILON;
        /// This is reached only below the penalties that are tuned, where the bound would tie all scores.
        const MOST: f64 = 1e-4;
        let largest = self.values.first().copied().unwrap_or(0.0);
        (PER_CONDITION * (largest + penalty) / (self.least() + penalty)).min(MOST)
    }

    /// Multiplies each row of a matrix by a function of its eigenvalue.
    pub fn filtered(&self, rows: &Matrix, factor: impl Fn(f64) -> f64) -> Matrix {
        let mut rows = rows.clone();
        self.values
            .iter()
            .enumerate()
            .for_each(|(k, &value)| scale(rows.row_mut(k), factor(value)));
        rows
    }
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
    visit: &mut dyn FnMut(&Matrix) -> Result<()>,
) -> Result<()> {
    for columns in blocks(right.columns(), BLOCK) {
        let part = View::of(right).rows(0..left.columns()).columns(columns.clone());
        let block = product(View::of(left), part, Some(cx))?;
        (0..block.rows())
            .for_each(|k| right.row_mut(k)[columns.clone()].copy_from_slice(block.row(k)));
        visit(&block)?;
    }
    Ok(())
}
