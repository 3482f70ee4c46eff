//! The nearest neighbours of objects.

use std::sync::atomic::Ordering::Relaxed;

use sch_base::resources::budget::{holding, reserve};
use sch_base::resources::memory::atomic_zeros;
use sch_base::search::{Near, Wanted};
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

    fn find(source: &dyn Cross, count: usize, skips_itself: bool, cx: &Context) -> Result<Self> {
        let most = source.shape().1.saturating_sub(skips_itself.into());
        if !(1..=most).contains(&count) {
            let error = invalid_parameter!(
                "{count} neighbours are asked for, but there are {most} to choose from"
            );
            let suggestion = if most == 0 {
                "give more objects".to_owned()
            } else {
                format!("ask for 1 to {most}")
            };
            return Err(error.or(suggestion));
        }
        let wanted = Wanted { count: count + usize::from(skips_itself), has_all_ties: false };
        let rows = source.shape().0;
        let pairs = rows as f64 * count as f64;
        let what = format_args!("finding {count} neighbours of each of {rows} objects");
        reserve(cx, 2.0 * pairs, what, "ask for fewer")?;
        // The distances are the reduced rows, and the neighbours' indices are gathered on the side.
        let columns = atomic_zeros(rows * count)?;
        let keep_nearest = |row: usize, shortlist: &mut [Near], out: &mut [f64]| {
            let nearest = ranked(shortlist, wanted.count).iter();
            let others = nearest.filter(|near| !(skips_itself && near.column == row));
            for ((out, column), near) in out.iter_mut().zip(&columns[row * count..]).zip(others) {
                *out = near.squared;
                column.store(near.column as u64, Relaxed);
            }
        };
        let squared = reduce_nearest(source, wanted, count, &holding(cx, pairs), &keep_nearest)?;
        Ok(Self {
            columns: columns.into_iter().map(|column| column.into_inner() as usize).collect(),
            squared,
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

    /// The neighbours of one row after another, and the squared distances to them.
    pub fn into_parts(self) -> (Vec<usize>, Matrix) {
        (self.columns, self.squared)
    }
}
