//! The iterative solver: the leading eigenpairs of `K` by block Lanczos with restarts.
//!
//! `K` is never formed. Each pass multiplies a block of vectors by `D`, and centres and weighs them on
//! the way (`kernel`). The memory budget sets the size of the search, and how much of `D` is stored
//! between the passes (`plan`). The notation is on the crate's front page.

mod kernel;
mod plan;

use kernel::Kernel;
use plan::Plan;
use sch_base::vectors::largest_magnitude;
use sch_base::{Context, Result};

use crate::diagnostics::Diagnostics;
use crate::orientation::keep_axes;
use crate::problem::{Decomposition, Problem};
use crate::solver::Solver;

pub(crate) fn decompose(problem: &Problem<'_>, axes: usize, cx: &Context) -> Result<Decomposition> {
    let plan = Plan::new(problem, axes, cx)?;
    let mut kernel = Kernel::new(problem, plan.matrix_room, &plan.context)?;
    let found = plan.search.run(&mut kernel, &plan.context)?;

    // The least eigenvalue may be the largest in magnitude, which decides what counts as 0.
    let mut eigen = found.leading;
    let spectrum_ends = [eigen.values.as_slice(), &[found.least]].concat();
    let used = problem.axes_among(&spectrum_ends).min(eigen.vectors.rows());
    keep_axes(&mut eigen, used)?;
    let residual = largest_magnitude(&found.residuals[..used]);
    let diagnostics = Diagnostics {
        residual: Some(if used > 0 { residual / eigen.values[0] } else { 0.0 }),
        stored_share: kernel.stored_share(),
        ..Diagnostics::new(Solver::Iterative, &eigen.values, used, found.least)
    };
    eigen.values.truncate(axes.max(problem.scree));
    Ok(Decomposition { eigen, origin_means: kernel.into_origin_means(), diagnostics })
}
