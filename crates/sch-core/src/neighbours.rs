//! The nearest neighbours of objects.

use sch_base::tiles::evaluate::square_size;
use sch_base::tiles::nearest::{ranked, reduce_nearest};
use sch_base::{Context, Cross, Matrix, Pairwise, Result, invalid_parameter};

/// The nearest objects of each of some objects, the nearest first.
///
/// They are exact, and the matrix is never held. Of two objects whose squared distances agree to
/// 10⁻¹², the earlier counts as nearer.
///
/// ```
/// use sch_core::{Context, Matrix, Neighbours, PointSpace, VectorMeasure};
///
/// let cx = Context::new();
/// let line = PointSpace::new(Matrix::from_rows(&[[0.0], [1.0], [3.0]])?, &VectorMeasure::Euclidean, &cx)?;
/// let found = Neighbours::among(&line, 2, &cx)?;
/// assert_eq!((found.of(2), found.squared().row(2)), (&[1, 0][..], &[4.0, 9.0][..]));
/// # Ok::<(), sch_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Neighbours {
    columns: Vec<usize>,
    squared: Matrix,
}

impl Neighbours {
    /// The `count` nearest columns of each row.
    ///
    /// # Errors
    /// If `count` is 0 or more than the columns, the source fails, or the work is beyond a budget.
    pub fn new(source: &dyn Cross, count: usize, cx: &Context) -> Result<Self> {
        Self::find(source, count, false, cx)
    }

    /// The `count` nearest others of each object. A copy of an object is one, but not the object itself.
    ///
    /// # Errors
    /// As for [`Neighbours::new`].
    pub fn among(source: &dyn Pairwise, count: usize, cx: &Context) -> Result<Self> {
        square_size(source)?;
        Self::find(source, count, true, cx)
    }

    fn find(source: &dyn Cross, count: usize, skips_own: bool, cx: &Context) -> Result<Self> {
        let most = source.shape().1.saturating_sub(skips_own.into());
        if !(1..=most).contains(&count) {
            let error = invalid_parameter!(
                "{count} neighbours are asked for, but there are {most} to choose from"
            );
            return Err(error.or(if most == 0 {
                "give more objects".to_owned()
            } else {
                format!("ask for 1 to {most}")
            }));
        }
        let wanted = count + usize::from(skips_own);
        let found = reduce_nearest(source, wanted, 2 * count, cx, &|own, distances, out| {
            let others =
                ranked(distances, wanted).into_iter().filter(|&j| !(skips_own && j == own));
            out.chunks_mut(2)
                .zip(others)
                .for_each(|(out, j)| out.copy_from_slice(&[j as f64, distances[j]]));
        })?;
        Ok(Self {
            columns: found.as_slice().iter().step_by(2).map(|&j| j as usize).collect(),
            squared: Matrix::from_fn(found.rows(), count, |i, k| found[(i, 2 * k + 1)]),
        })
    }

    /// The neighbours of a row. It panics if there is no such row.
    pub fn of(&self, row: usize) -> &[usize] {
        &self.columns[row * self.squared.columns()..][..self.squared.columns()]
    }

    /// The squared distances to them, with a row for each row of the source.
    pub fn squared(&self) -> &Matrix {
        &self.squared
    }
}
