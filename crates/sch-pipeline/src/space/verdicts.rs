//! What the checks need to know of a space: its rounding, and the kernel that it comes from.

use std::borrow::Cow;

use sch_base::{Quantity, Result};
use sch_core::{
    Gram, Rounding, Verdict, check_conditionally_negative_definite, check_infinitely_divisible,
    check_positive_definite, zero_diagonal_form,
};

use super::base::Base;
use super::distances::Space;
use crate::dataset::InputKind;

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

fn rounding_through(space: &Space, step: f64, of_final: fn(f64) -> f64) -> Result<Rounding> {
    let (distances, width) = match &space.base {
        _ if step == 0.0 || space.repaired.is_some() => return Ok(Rounding::EXACT),
        Base::Stored(stored) => (stored.distances(&space.cx)?, step),
        Base::Kernel { kernel, distances, geometry, .. } => {
            (Cow::Borrowed(distances), 6f64.sqrt() * step * kernel.sensitivity(*geometry))
        }
        _ => return Ok(Rounding::EXACT),
    };
    let of_roots = matches!(space.description.kind, InputKind::Distances | InputKind::Graph);
    Rounding::of_bounds(&distances, |squared| {
        let mut bounds = [-0.5 * width, 0.5 * width].map(|error| match of_roots {
            true => (squared.sqrt() + error).max(0.0).powi(2),
            false => (squared + error).max(0.0),
        });
        space.transform.apply(&mut bounds).map(|()| bounds.map(of_final))
    })
}

/// Checks the kernel that the distances come from, if they come from one.
pub(crate) fn check_kernel(space: &Space, step: f64) -> Result<Option<KernelVerdicts>> {
    let cx = &space.cx;
    let (kernel, rounding, divisible) = match &space.base {
        Base::Kernel { kernel, .. } => {
            let (rounding, is_positive) =
                (Rounding::of_kernel(step)?, kernel.values().as_slice().iter().all(|k| *k > 0.0));
            (
                Cow::Borrowed(kernel),
                rounding,
                is_positive.then(|| check_infinitely_divisible(kernel, rounding, cx)),
            )
        }
        Base::Costs { costs, .. } if costs.temperature() > 0.0 => {
            // Divisibility is read from the costs, which cannot underflow.
            let values = costs.table(Quantity::Cost, None, 0..space.description.ids.len(), cx)?;
            let check = || {
                check_conditionally_negative_definite(
                    zero_diagonal_form(values.clone())?,
                    Rounding::EXACT,
                    cx,
                )
            };
            let divisible = values.as_slice().iter().all(|cost| cost.is_finite()).then(check);
            (
                Cow::Owned(Gram::from_costs(values, costs.temperature(), cx)?),
                Rounding::EXACT,
                divisible,
            )
        }
        _ => return Ok(None),
    };
    Ok(Some(KernelVerdicts {
        infinitely_divisible: divisible.transpose()?,
        positive_definite: check_positive_definite(&kernel, rounding, cx)?,
        dominance: kernel.diagonal_dominance().ok(),
    }))
}
