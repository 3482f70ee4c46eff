//! Whether a column goes with the two axes of a map.
//!
//! On axes that are uncorrelated and of equal variance, the share of the map that a column explains is half the
//! column's own `R²`. So the test of an arrow is PERMANOVA on that plane, with the column as its only term.

use sch_base::notice::Notice;
use sch_base::{Context, ErrorKind, Matrix, Result};
use sch_classify::{Drivers, Permanova, Variable};
use sch_core::internal::Basis;
use sch_core::{PointSpace, VectorMeasure};

use crate::confounders::Hypothesis;
use crate::dataset::{Description, SamplingColumns, design_of_one};

/// Of more objects, each axis is regressed on the column, which takes no matrix.
const MOST_SHUFFLED: usize = 2000;

pub(super) struct ArrowTest<'a> {
    pub sampling: &'a SamplingColumns,
    pub permutations: usize,
    pub seed: u64,
}

impl ArrowTest<'_> {
    /// The `p` of a column, or else a note on why it has none. The arguments are of the objects that have a value.
    pub fn p_or_note(
        &self,
        (name, values): (&str, Vec<f64>),
        plane: &Matrix,
        about: &Description,
        cx: &Context,
    ) -> Result<Result<f64, Notice>> {
        match self.p(name, values, plane, about, cx) {
            Err(error) if error.kind() == ErrorKind::Cancelled => Err(error),
            Err(error) => {
                Ok(Err(Notice::of_error(&format!("the arrow of {name:?} has no p"), &error)))
            }
            Ok(p) => Ok(Ok(p)),
        }
    }

    fn p(
        &self,
        name: &str,
        values: Vec<f64>,
        plane: &Matrix,
        about: &Description,
        cx: &Context,
    ) -> Result<f64> {
        let design = &design_of_one(name, Variable::Covariate(values))?;
        let whitened = whitened(plane)?;
        let space = PointSpace::new(whitened.clone(), &VectorMeasure::Euclidean, cx)?;
        Hypothesis { design, condition: None, sampling: self.sampling }
            .require_independence(about, &space, self.seed, cx)?;
        let sampling = self.sampling.of(about)?;
        if plane.rows() <= MOST_SHUFFLED {
            let test =
                Permanova::new().permutations(self.permutations).seed(self.seed).sampling(sampling);
            return Ok(test.model(&space, design, None, None, cx)?.model().p().unwrap_or(1.0));
        }
        // Benjamini and Hochberg's least q is Simes's p for the axes together.
        let found = Drivers::new().sampling(sampling).of_measurements(&whitened, design, cx)?;
        Ok(found
            .iter()
            .flat_map(|slopes| slopes.of_features())
            .map(|slope| slope.q())
            .fold(1.0, f64::min))
    }
}

/// Orthonormal columns that span the centred axes.
fn whitened(plane: &Matrix) -> Result<Matrix> {
    let mut basis = Basis::default();
    basis.add(vec![1.0; plane.rows()]);
    for axis in plane.transposed().iter_rows() {
        basis.add(axis.to_vec());
    }
    Ok(basis.rows_since(1, plane.rows())?.transposed())
}
