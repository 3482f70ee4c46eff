//! Restoring a row for each object that Python gave, after the analysis has left some out.

use std::collections::HashSet;

use sch_base::Matrix;
use sch_pipeline::dataset::{Dataset, Ids};

/// The ids of the objects that Python gave. A returned array has no ids, so its rows must match these.
#[derive(Clone)]
pub struct Asked(Ids);

impl Asked {
    pub fn of(dataset: &Dataset) -> Self {
        Self(dataset.description.ids.clone())
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The matrix with NaN in the rows of the objects that are not among those `kept`.
    pub fn rows(&self, matrix: Matrix, kept: &Ids) -> Matrix {
        if kept.len() == self.0.len() {
            return matrix;
        }
        let mut source_rows = vec![None; self.0.len()];
        for (row, position) in self.positions(kept).into_iter().enumerate() {
            source_rows[position] = Some(row);
        }
        Matrix::from_fn(source_rows.len(), matrix.columns(), |object, column| {
            source_rows[object].map_or(f64::NAN, |row| matrix[(row, column)])
        })
    }

    /// The same for the columns.
    pub fn columns(&self, matrix: Matrix, kept: &Ids) -> Matrix {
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
        if kept.len() == self.0.len() {
            return Vec::from_iter(0..kept.len());
        }
        let kept = HashSet::<_>::from_iter(kept);
        (0..self.0.len()).filter(|&i| kept.contains(&self.0[i])).collect()
    }
}
