//! What a map keeps in order to place more objects.

use std::borrow::Cow;

use sch_base::vectors::{add_scaled, dot, scale};
use sch_base::{Context, Matrix, Result};
use sch_core::internal::change_rows;
use sch_core::internal::linalg::{View, add_product};

use crate::centre::Centre;
use crate::projection::{Projection, require_placed};
use crate::shares::Shares;

#[derive(Clone, Debug)]
pub(crate) enum Placement {
    ByDistances(Projection),
    /// The projection, which is as large as the map, is worked out only if it is asked for.
    ByFeatures(Affine, Masses),
}

/// The coordinates of a point as a function of its features: `x = directions·(features − centre) + offsets`.
#[derive(Clone, Debug)]
pub(crate) struct Affine {
    centre: Centre,
    directions: Matrix,
    /// Empty if they are 0.
    offsets: Vec<f64>,
}

/// What Gower's formula needs besides the map.
#[derive(Clone, Debug)]
pub(crate) struct Masses {
    /// `f` and `a`, each unless it is uniform.
    shares: [Option<Vec<f64>>; 2],
    /// Each fitted object's squared distance to the origin.
    to_origin: Vec<f64>,
}

impl Placement {
    pub fn reverse(&mut self, axis: usize) {
        match self {
            Self::ByDistances(projection) => projection.reverse(axis),
            Self::ByFeatures(affine, _) => scale(affine.directions.row_mut(axis), -1.0),
        }
    }

    /// The projection of the map that has these coordinates and eigenvalues.
    pub fn projection(&self, coordinates: &Matrix, eigenvalues: &[f64]) -> Cow<'_, Projection> {
        match self {
            Self::ByDistances(projection) => Cow::Borrowed(projection),
            Self::ByFeatures(_, masses) => Cow::Owned(masses.projection(coordinates, eigenvalues)),
        }
    }
}

impl Affine {
    /// The coordinates along some unit vectors from the origin.
    pub fn along(directions: Matrix, origin: Centre) -> Self {
        Self { centre: origin, directions, offsets: Vec::new() }
    }

    /// What a projection does to points, if its reference objects are these.
    ///
    /// From any centre, `e_j = |q|² − 2q·y_j + |y_j|²`. The loadings of an axis sum to 0, so `|q|²` drops out.
    pub fn of_projection(projection: &Projection, fitted: &Matrix, cx: &Context) -> Result<Self> {
        let (n, features) = fitted.shape();
        let loadings = &projection.loadings;
        let centre = Centre::of(fitted, &Shares::equal(n), cx)?;
        let directions =
            centre.sum_over(fitted, (loadings.rows(), features), cx, &|chunk, sum| {
                let loadings = View::of(loadings).columns(chunk.rows.clone());
                add_product(sum, -2.0, loadings, chunk.view(), None)
            })?;
        let mut squared_lengths = vec![0.0; n];
        centre.project(fitted, &Matrix::zeros(0, features)?, &mut squared_lengths, cx)?;
        let of_axes = loadings.iter_rows().zip(&projection.offsets);
        let offsets =
            of_axes.map(|(loadings, offset)| offset + dot(loadings, &squared_lengths)).collect();
        Ok(Self { centre, directions, offsets })
    }

    pub fn features(&self) -> usize {
        self.directions.columns()
    }

    pub fn place(&self, points: &Matrix, cx: &Context) -> Result<Matrix> {
        let mut placed = self.centre.project(points, &self.directions, &mut [], cx)?;
        if self.offsets.is_empty() {
            // Along unit vectors, points that can be squared cannot overflow.
            return Ok(placed);
        }
        change_rows(&mut placed, cx, |_, position| add_scaled(position, 1.0, &self.offsets))?;
        require_placed(placed, |row| row)
    }
}

impl Masses {
    pub fn new(weights: &Shares<'_>, origin: &Shares<'_>, to_origin: Vec<f64>) -> Self {
        let shares = [weights, origin].map(|shares| shares.given().map(<[f64]>::to_vec));
        Self { shares, to_origin }
    }

    fn projection(&self, coordinates: &Matrix, eigenvalues: &[f64]) -> Projection {
        let (n, axes) = coordinates.shape();
        let uniform = vec![1.0 / n as f64; n];
        let [weights, origin] =
            self.shares.each_ref().map(|shares| shares.as_ref().unwrap_or(&uniform));
        let factor = |k: usize, j: usize| -0.5 * weights[j] * coordinates[(j, k)] / eigenvalues[k];
        let dispersion = dot(origin, &self.to_origin);
        Projection::by_gower(Matrix::from_fn(axes, n, factor), origin, &self.to_origin, dispersion)
    }
}
