//! Giving a result a row for each object again, after some were left out.

use std::collections::HashSet;
use std::sync::Arc;

use sch_base::Matrix;
use sch_pipeline::dataset::Dataset;

/// The ids of the objects that Python gave. An array has no ids of its own to tell which are missing.
#[derive(Clone)]
pub struct Asked(Arc<[String]>);

impl Asked {
    pub fn of(dataset: &Dataset) -> Self {
        Self(Arc::clone(&dataset.description.ids))
    }

    /// The matrix with NaN in the rows of the objects that are not among those `kept`.
    pub fn rows(&self, matrix: Matrix, kept: &[String]) -> Matrix {
        if kept.len() == self.0.len() {
            return matrix;
        }
        let (kept, mut next) = (HashSet::<_>::from_iter(kept), 0..);
        let places = Vec::from_iter(
            self.0.iter().map(|id| kept.contains(id).then(|| next.next()).flatten()),
        );
        Matrix::from_fn(places.len(), matrix.columns(), |i, k| {
            places[i].map_or(f64::NAN, |own| matrix[(own, k)])
        })
    }

    /// The same for the columns.
    pub fn columns(&self, matrix: Matrix, kept: &[String]) -> Matrix {
        if kept.len() == self.0.len() {
            matrix
        } else {
            self.rows(matrix.transposed(), kept).transposed()
        }
    }

    /// The id of the first object that is not among those `kept`.
    pub fn first_left_out(&self, kept: &[String]) -> Option<&String> {
        let kept = HashSet::<_>::from_iter(kept);
        self.0.iter().find(|id| !kept.contains(id))
    }

    /// The position among these of each of the objects that were kept.
    pub fn positions(&self, kept: &[String]) -> Vec<usize> {
        let kept = HashSet::<_>::from_iter(kept);
        (0..self.0.len()).filter(|&i| kept.contains(&self.0[i])).collect()
    }
}
