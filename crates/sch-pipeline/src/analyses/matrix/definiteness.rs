//! Testing that a matrix of kernel values is positive definite.
//!
//! `K + τI` has a Cholesky factor exactly when no eigenvalue of `K` is below `−τ`, and factoring takes
//! `n³/3` operations. A block has no eigenvalues. It belongs to the kernel among the objects
//! of its columns, so that is tested, on a sample if it would cost much more than the block.

use sch_base::resources::budget::{afford, reserve};
use sch_base::suggestions::Suggestion;
use sch_base::{Context, Error, Matrix, Result, invalid_data};
use sch_core::Rounding;
use sch_core::internal::ZERO_EIGENVALUE;
use sch_core::internal::linalg::Cholesky;
use sch_core::internal::triangle::Triangle;

use crate::dataset::evenly;
use crate::dataset::{Dataset, Objects};
use crate::preparation::Steps;
use crate::settings;
use crate::space::Recipe;

/// The least sample of rows or of a matrix, which takes some milliseconds.
const FEWEST_ROWS: usize = 512;
/// The least sample of series, strings, trees or sets, whose pairs cost a thousand times as much.
const FEWEST_STRUCTURES: usize = 128;
/// Beyond this, factoring a sample takes longer than computing a block with as many entries.
const MOST_SAMPLED: usize = 2048;

/// Where kernel values come from, which decides how they are cured.
#[derive(Clone, Copy, Debug)]
pub(super) enum Origin {
    /// `exp(−D)`.
    Distances { root_is_euclidean: bool },
    /// A measure with a temperature.
    Measure,
    /// The input.
    Given,
}

impl Origin {
    fn cures(self) -> Vec<Suggestion> {
        match self {
            Self::Distances { root_is_euclidean } => {
                let root = settings::TRANSFORM.to("power:0.5").then("as the first transformation");
                let repair = settings::REPAIR.to("lingoes");
                let others = settings::CHECK.after("compare the repairs with");
                root_is_euclidean.then_some(root).into_iter().chain([repair, others]).collect()
            }
            Self::Measure => vec![
                "change the temperature".into(),
                "take a measure that is Euclidean by construction".into(),
                "ask for log-kernel to see its raw values".into(),
            ],
            Self::Given => vec![settings::CHECK.after("find the objects at fault with")],
        }
    }
}

/// Checks that the kernel of so many objects can be held and tested within the budgets.
pub(super) fn admit_test(n: usize, cx: &Context) -> Result<()> {
    let what = format_args!("testing that the kernel of {n} objects is positive definite");
    afford(cx, (n as f64).powi(3) / 3.0, what, "compute it in blocks")?;
    reserve(cx, 2.0 * (n as f64).powi(2), what, "compute it in blocks").map(drop)
}

/// Refuses a whole kernel with an eigenvalue that is negative beyond the rounding of its entries.
pub(super) fn require_definite(
    kernel: &Matrix,
    rounding: Rounding,
    origin: Origin,
    cx: &Context,
) -> Result<()> {
    let n = kernel.rows();
    admit_test(n, cx)?;
    // No eigenvalue is larger than the greatest sum of a row's magnitudes.
    let row_sums = kernel.iter_rows().map(|row| row.iter().map(|value| value.abs()).sum());
    let norm = row_sums.fold(0.0, f64::max);
    // The allowance is for scalar products, whose errors are half those of the entries.
    let of_rounding = 2.0 * rounding.eigenvalue_allowance(n);
    let tolerance = (ZERO_EIGENVALUE * norm).max(of_rounding);
    let mut shifted = Triangle::of_matrix(kernel, Some(cx))?;
    shifted.add_to_diagonal(tolerance);
    if norm.is_finite() && Cholesky::of_triangle(shifted, Some(cx))?.is_some() {
        return Ok(());
    }
    let cause = match origin {
        Origin::Distances { .. } => {
            "the distances are not Euclidean, and exp(−D) is no kernel of them"
        }
        Origin::Measure => "the measure gives no kernel on these objects",
        Origin::Given => "the matrix is no kernel",
    };
    let error = invalid_data!("{cause}: it has a negative eigenvalue");
    Err(origin.cures().into_iter().fold(error, Error::or))
}

/// The objects that stand for a block with so many rows against the `reference`, and the steps that they
/// have yet to go through.
pub(super) fn sample_for_block(
    rows: usize,
    reference: &Dataset,
    recipe: &Recipe,
    cx: &Context,
) -> Result<(Dataset, Steps)> {
    let n = reference.objects.count();
    let fewest = match reference.objects {
        Objects::Points(_) | Objects::Sparse(_) | Objects::Distances(_) | Objects::Kernel(_) => {
            FEWEST_ROWS
        }
        _ => FEWEST_STRUCTURES,
    };
    // A repair depends on all the objects, and needs their matrix anyway.
    let count = match recipe.repair {
        Some(_) => n,
        None => rows.saturating_mul(n).isqrt().clamp(fewest, MOST_SAMPLED),
    };
    let chosen = evenly(n, count);
    if recipe.steps.repeats().is_some() {
        return Ok((reference.select(&chosen, cx)?, recipe.steps.clone()));
    }
    Ok((recipe.prepared(reference, cx)?.select(&chosen, cx)?, Steps::default()))
}
