//! What the checks need to know of a space: its rounding, and the kernel that it comes from.

use std::borrow::Cow;

use sch_base::{Context, Quantity, Result};
use sch_core::{
    Gram, Rounding, Verdict, check_conditionally_negative_definite, check_infinitely_divisible,
    check_positive_definite, zero_diagonal_form,
};

use super::base::Base;
use super::distances::Space;
use crate::dataset::InputKind;
use crate::measures::Costs;

/// What the checks say of a kernel.
#[derive(Debug)]
pub struct KernelVerdicts {
    /// Whether it is positive definite. A measure's kernel is normalised first.
    pub positive_definite: Verdict,
    /// Whether it is infinitely divisible, if all its entries are above 0.
    pub infinitely_divisible: Option<Verdict>,
    /// Its diagonal dominance, if its diagonal is above 0.
    pub dominance: Option<f64>,
}

/// The errors of the final distances, if the input matrix was rounded to multiples of `step`. A repair
/// takes the rounded numbers as they are, and leaves no error.
pub(crate) fn rounding(space: &Space, step: f64) -> Result<Rounding> {
    rounding_through(space, step, |squared| squared)
}

/// The same for the kernel `exp(−D)` of the final distances.
pub(crate) fn rounding_of_kernel(space: &Space, step: f64) -> Result<Rounding> {
    rounding_through(space, step, |squared| (-squared).exp())
}

/// The errors of `last` of the final squared distances. Each number of the input may be off by half
/// a step, and both ends of that interval are taken through the transformation.
fn rounding_through(space: &Space, step: f64, last: fn(f64) -> f64) -> Result<Rounding> {
    if step == 0.0 || space.repaired.is_some() {
        return Ok(Rounding::EXACT);
    }
    let (distances, width) = match &space.base {
        Base::Stored(stored) => (stored.distances(&space.cx)?, step),
        Base::Kernel { kernel, distances, geometry, .. } => {
            // Independent errors in K_xx + K_yy − 2K_xy add up to √(1 + 1 + 4) times one.
            let width = 6f64.sqrt() * step * kernel.sensitivity(*geometry);
            (Cow::Borrowed(distances), width)
        }
        _ => return Ok(Rounding::EXACT),
    };
    let roots_were_rounded =
        matches!(space.description.kind, InputKind::Distances | InputKind::Graph);
    let with_error = |squared: f64, error: f64| match roots_were_rounded {
        true => (squared.sqrt() + error).max(0.0).powi(2),
        false => (squared + error).max(0.0),
    };
    Rounding::of_bounds(&distances, |squared| {
        let mut bounds = [with_error(squared, -0.5 * width), with_error(squared, 0.5 * width)];
        space.transform.apply(&mut bounds).map(|()| bounds.map(last))
    })
}

/// Checks the kernel that the distances come from, if they come from one.
pub(crate) fn check_kernel(space: &Space, step: f64) -> Result<Option<KernelVerdicts>> {
    match &space.base {
        Base::Kernel { kernel, .. } => KernelVerdicts::of_given(kernel, step, &space.cx).map(Some),
        Base::Costs { costs, .. } if costs.temperature() > 0.0 => {
            KernelVerdicts::of_costs(&**costs, space.description.ids.len(), &space.cx).map(Some)
        }
        _ => Ok(None),
    }
}

impl KernelVerdicts {
    /// Of a kernel that was given as a matrix, rounded to multiples of `step`.
    fn of_given(kernel: &Gram, step: f64, cx: &Context) -> Result<Self> {
        let rounding = Rounding::of_kernel(step)?;
        let mut infinitely_divisible = None;
        if kernel.values().as_slice().iter().all(|value| *value > 0.0) {
            infinitely_divisible = Some(check_infinitely_divisible(kernel, rounding, cx)?);
        }
        Self::new(kernel, rounding, infinitely_divisible, cx)
    }

    /// Of the kernel exp(−cost/T) on so many objects. That is infinitely divisible if the costs are
    /// conditionally negative definite, and unlike the kernel they cannot underflow.
    fn of_costs(costs: &dyn Costs, count: usize, cx: &Context) -> Result<Self> {
        let values = costs.table(Quantity::Cost, None, 0..count, cx)?;
        let mut infinitely_divisible = None;
        if values.as_slice().iter().all(|cost| cost.is_finite()) {
            let divergences = zero_diagonal_form(values.clone())?;
            infinitely_divisible =
                Some(check_conditionally_negative_definite(divergences, Rounding::EXACT, cx)?);
        }
        let kernel = Gram::from_costs(values, costs.temperature(), cx)?;
        Self::new(&kernel, Rounding::EXACT, infinitely_divisible, cx)
    }

    fn new(
        kernel: &Gram,
        rounding: Rounding,
        infinitely_divisible: Option<Verdict>,
        cx: &Context,
    ) -> Result<Self> {
        Ok(Self {
            positive_definite: check_positive_definite(kernel, rounding, cx)?,
            infinitely_divisible,
            dominance: kernel.diagonal_dominance().ok(),
        })
    }
}
