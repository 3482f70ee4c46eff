//! The object with the least mean loss to some others.

use sch_base::{Context, Cost, Result, invalid_data};

use crate::gradient::Loss;

/// A cost under which objects can be averaged.
///
/// ```
/// use sch_combinatorial::{Barycentres, Context, Dtw, Loss, Matrix};
///
/// // The plain mean of these would have two low peaks.
/// let early = Matrix::from_vec(4, 1, vec![0.0, 4.0, 0.0, 0.0])?;
/// let late = Matrix::from_vec(4, 1, vec![0.0, 0.0, 6.0, 0.0])?;
/// let centre = Dtw::new().barycentre(&[&early, &late], &early, Loss::Cost, 10, &Context::new())?;
/// assert_eq!(centre.as_slice(), [0.0, 5.0, 0.0, 0.0]);
/// # Ok::<(), sch_combinatorial::Error>(())
/// ```
pub trait Barycentres: Cost {
    /// Lowers the mean loss from `start` to the members, until it settles or for at most so many steps.
    ///
    /// A series keeps the length of `start`, and reaches a local minimum: by DBA (Petitjean and others,
    /// 2011) at temperature 0, and else by L-BFGS. Histograms get the debiased Sinkhorn barycentre (Janati
    /// and others, 2020), which is that of [`Loss::Divergence`] and depends on neither `start` nor `steps`.
    ///
    /// # Errors
    /// If there are no members, the cost refuses one, or the work is beyond a budget.
    fn barycentre(
        &self,
        members: &[&Self::Object],
        start: &Self::Object,
        loss: Loss,
        steps: usize,
        cx: &Context,
    ) -> Result<Self::Object>;
}

pub(crate) fn require_members<T>(members: &[T]) -> Result<()> {
    match members {
        [] => Err(invalid_data!("there are no objects to average")),
        _ => Ok(()),
    }
}
