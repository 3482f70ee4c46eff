//! Scores that are linear in the squared distances.

use sch_base::tiles::SomeColumns;
use sch_base::vectors::add_scaled;
use sch_base::{Context, Cross, Matrix, Result};
use sch_core::internal::linalg::row_products;

/// `loadings·e + offsets`, where `e` holds the squared distances to the landmarks, or else to all the
/// fitted objects.
#[derive(Clone, Debug)]
pub(crate) struct Linear {
    pub loadings: Matrix,
    pub offsets: Vec<f64>,
    pub landmarks: Option<Vec<usize>>,
}

impl Linear {
    pub fn apply(&self, new: &dyn Cross, cx: &Context) -> Result<Matrix> {
        let rows = Vec::from_iter(0..new.shape().0);
        let mut scores = match &self.landmarks {
            Some(columns) => {
                row_products(&SomeColumns { source: new, columns }, &rows, &self.loadings, cx)?
            }
            None => row_products(new, &rows, &self.loadings, cx)?,
        };
        for row in rows {
            add_scaled(scores.row_mut(row), 1.0, &self.offsets);
        }
        Ok(scores)
    }

    /// Whether it gives so many scores from the distances to so many objects.
    #[cfg(feature = "serde")]
    pub fn fits(&self, scores: usize, objects: usize) -> bool {
        let used = self.landmarks.as_ref().map_or(objects, Vec::len);
        let has_shape = self.loadings.shape() == (scores, used) && self.offsets.len() == scores;
        let are_objects = self.landmarks.iter().flatten().all(|landmark| *landmark < objects);
        used > 0 && has_shape && are_objects
    }
}
