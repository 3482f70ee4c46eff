//! What a solver reports about its result.

use sch_base::vectors::largest_magnitude;
use sch_core::internal::ZERO_EIGENVALUE;

use crate::orientation::tied;
use crate::solver::Solver;

/// How far a [`Map`](crate::Map) can be trusted.
#[derive(Clone, Debug)]
pub struct Diagnostics {
    pub(crate) solver: Solver,
    pub(crate) residual: Option<f64>,
    pub(crate) negative_eigenvalue: Option<f64>,
    pub(crate) tied: bool,
    pub(crate) stored_share: Option<f64>,
}

impl Diagnostics {
    /// Reads the signs and the tie from a decreasing spectrum of which `axes` values are used.
    pub(crate) fn new(solver: Solver, spectrum: &[f64], axes: usize, least: f64) -> Self {
        let norm = largest_magnitude(spectrum).max(least.abs());
        // The eigenvalues of the last axis and of the next.
        let at_the_cut = axes.checked_sub(1).and_then(|last| spectrum.get(last..=axes));
        Self {
            solver,
            residual: None,
            negative_eigenvalue: (least < -ZERO_EIGENVALUE * norm).then_some(least),
            tied: at_the_cut.is_some_and(|pair| tied(pair[0], pair[1], norm)),
            stored_share: None,
        }
    }

    /// The solver that ran. It is never [`Solver::Auto`].
    pub fn solver(&self) -> Solver {
        self.solver
    }

    /// The largest `‖Ku − λu‖/λ₁` among the axes. For more than 32 axes, the dense solver gives an upper bound
    /// on it. The landmark solver never sees `K`, and has none.
    pub fn residual(&self) -> Option<f64> {
        self.residual
    }

    /// A negative eigenvalue, which proves that the distances are not Euclidean.
    ///
    /// The dense solver gives the least one. The iterative solver gives an upper bound on it, and
    /// can miss small ones. The landmark solver looks at the landmarks alone.
    pub fn negative_eigenvalue(&self) -> Option<f64> {
        self.negative_eigenvalue
    }

    /// Whether the last axis ties with the next, so that another map would be just as good.
    pub fn tied_at_last_axis(&self) -> bool {
        self.tied
    }

    /// The share of the matrix that the iterative solver held in memory, if it used the matrix.
    /// Below 1, a larger memory budget would have been faster.
    pub fn stored_share(&self) -> Option<f64> {
        self.stored_share
    }
}
