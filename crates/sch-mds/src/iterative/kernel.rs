//! `K = √f·B(a)·√f` as an operator on blocks of vectors.
//!
//! The scalar products are `B(a) = −½ H(a) D H(a)′`. If the objects are points with few features, they
//! are also `XX′`, where `X` is the points less the origin, and a product takes time linear in `n`.

use sch_base::random::Random;
use sch_base::resources::task::Task;
use sch_base::tiles::evaluate::fill;
use sch_base::tiles::lower_half::LowerHalf;
use sch_base::vectors::{add_scaled, dot};
use sch_base::{Context, Matrix, Result, Tile};
use sch_core::internal::krylov::Operator;
use sch_core::internal::linalg::{View, add_product};

use crate::centre::Centre;
use crate::problem::Problem;

enum Distances<'a> {
    Matrix(LowerHalf<'a>),
    Points {
        points: &'a Matrix,
        /// The origin.
        centre: Centre,
    },
}

pub(super) struct Kernel<'a> {
    problem: &'a Problem<'a>,
    /// `√f`.
    roots: Vec<f64>,
    distances: Distances<'a>,
    /// `Da`, which is computed with the first product to save a pass.
    origin_means: Option<Vec<f64>>,
    task: Task<'a>,
}

impl<'a> Kernel<'a> {
    /// It stores up to `matrix_room` of the distances.
    pub fn new(problem: &'a Problem<'a>, matrix_room: f64, cx: &'a Context) -> Result<Self> {
        let distances = match problem.low_rank_points() {
            Some(points) => {
                Distances::Points { points, centre: Centre::of(points, problem.origin, cx)? }
            }
            None => Distances::Matrix(LowerHalf::new(problem.source, matrix_room, cx)?),
        };
        let task = Task::start(cx, "axes", 0)?;
        Ok(Self { problem, roots: problem.root_weights(), distances, origin_means: None, task })
    }

    /// The share of the matrix that is in memory, if the matrix is used.
    pub fn stored_share(&self) -> Option<f64> {
        match &self.distances {
            Distances::Matrix(half) => Some(half.stored_share()),
            Distances::Points { .. } => None,
        }
    }

    /// `Da`, once there has been a product.
    pub fn into_origin_means(self) -> Vec<f64> {
        self.origin_means.unwrap_or_default()
    }

    /// `B(a)` times each row.
    fn scalar_products_times(&mut self, vectors: Matrix) -> Result<Matrix> {
        let (count, n) = vectors.shape();
        let origin = self.problem.origin;
        match &mut self.distances {
            Distances::Points { points, centre } => {
                self.task.advance(LowerHalf::entries(n) as u64)?;
                let mut to_origin = vec![0.0; if self.origin_means.is_none() { n } else { 0 }];
                let images =
                    gram_times(points, centre, &vectors, &mut to_origin, self.task.context())?;
                self.origin_means.get_or_insert_with(|| {
                    // (Da)_i = D_ia + Δ_a, by Huygens' identity.
                    let dispersion = dot(origin, &to_origin);
                    to_origin.iter().map(|squared| squared + dispersion).collect()
                });
                Ok(images)
            }
            Distances::Matrix(half) => {
                // H(a)′v = v − Σv·a.
                let mut values = vectors.into_vec();
                for vector in values.chunks_mut(n) {
                    add_scaled(vector, -vector.iter().sum::<f64>(), origin);
                }
                let is_first_pass = self.origin_means.is_none();
                if is_first_pass {
                    values.extend_from_slice(origin);
                }
                let vectors = Matrix::from_vec(values.len() / n, n, values)?;
                let mut images = half.multiply(&vectors, &self.task)?.into_vec();
                if is_first_pass {
                    self.origin_means = Some(images.split_off(count * n));
                }
                Ok(self.centred(Matrix::from_vec(count, n, images)?))
            }
        }
    }

    /// `−½ H(a)` times each row.
    fn centred(&self, mut vectors: Matrix) -> Matrix {
        for vector in vectors.as_mut_slice().chunks_mut(self.roots.len()) {
            let mean = dot(vector, self.problem.origin);
            for entry in vector {
                *entry = -0.5 * (*entry - mean);
            }
        }
        vectors
    }

    /// `√f` times each row.
    fn weighted(&self, mut vectors: Matrix) -> Matrix {
        for vector in vectors.as_mut_slice().chunks_mut(self.roots.len()) {
            for (entry, root) in vector.iter_mut().zip(&self.roots) {
                *entry *= root;
            }
        }
        vectors
    }
}

impl Operator for Kernel<'_> {
    fn dimension(&self) -> usize {
        self.roots.len()
    }

    fn apply(&mut self, block: &Matrix, passes_left: usize) -> Result<Matrix> {
        let entries = LowerHalf::entries(self.dimension()) as u64;
        self.task.expect_more((passes_left as u64).saturating_mul(entries));
        let images = self.scalar_products_times(self.weighted(block.clone()))?;
        Ok(self.weighted(images))
    }

    /// The difference of two rows of `D` is `Dz` for a `z` that sums to 0. Centred and weighted, it is
    /// therefore in the range of `K`.
    fn samples(&mut self, count: usize, random: &mut Random) -> Result<Matrix> {
        let n = self.dimension();
        let mut differences = Matrix::zeros(count, n)?;
        let mut two_rows = vec![0.0; 2 * n];
        for difference in differences.as_mut_slice().chunks_mut(n) {
            let rows = [random.index(n), random.index(n)];
            let mut tile = Tile::new(&rows, 0..n, &mut two_rows)?;
            fill(self.problem.source, &mut tile, self.task.context())?;
            difference.copy_from_slice(&two_rows[..n]);
            add_scaled(difference, -1.0, &two_rows[n..]);
        }
        Ok(self.weighted(self.centred(differences)))
    }
}

/// `(vectors·X)X′`, where `X` is the points less the centre. Unless `to_origin` is empty, it gets their squared lengths.
fn gram_times(
    points: &Matrix,
    centre: &Centre,
    vectors: &Matrix,
    to_origin: &mut [f64],
    cx: &Context,
) -> Result<Matrix> {
    let features = points.columns();
    let moments = centre.sum_over(points, (vectors.rows(), features), cx, &|chunk, sum| {
        add_product(sum, 1.0, View::of(vectors).columns(chunk.rows.clone()), chunk.view(), None)
    })?;
    Ok(centre.project(points, &moments, to_origin, cx)?.transposed())
}
