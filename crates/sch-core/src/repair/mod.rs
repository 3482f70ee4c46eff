//! Making distances Euclidean, or a metric.

mod boundary;
mod choice;
mod metric;
mod nearest;
mod repaired;

pub use choice::Repair;
pub use repaired::Repaired;
use repaired::Rule;
use sch_base::buffers::Buffers;
use sch_base::resources::budget::holding;
use sch_base::{Context, Guarantee, Matrix, Result, SquaredDistances};

use crate::algebra::linalg::{Eigen, ZERO_EIGENVALUE};
use crate::algebra::spectrum::{
    admit_spectrum, decompose_centred, decompose_positive, least_negative,
};
use crate::cones::{Rounding, Verdict, witness_of};

impl Repair {
    /// Repairs the distances. To try several repairs, a [`Diagnosis`] shares the work.
    ///
    /// ```
    /// use sch_core::{Context, Matrix, Repair, SquaredDistances};
    ///
    /// let cx = Context::new();
    /// let d = Matrix::from_rows(&[[0.0, 1.0, 3.0], [1.0, 0.0, 1.0], [3.0, 1.0, 0.0]])?;
    /// let repaired = Repair::Cailliez.apply(&SquaredDistances::from_distances(d, &cx)?, &cx)?;
    /// assert!((repaired.parameter().unwrap() - 1.0).abs() < 1e-9);
    /// # Ok::<(), sch_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`Diagnosis::repair`].
    pub fn apply(self, distances: &SquaredDistances, cx: &Context) -> Result<Repaired> {
        match self {
            Self::Metric => nearest_metric(distances, cx),
            Self::Nearest => Diagnosis::new(distances, cx)?.repair(self, cx),
            Self::Clip => {
                clip(distances.squared(), &decompose_positive(distances.squared(), cx)?, cx)
            }
            Self::Lingoes | Self::Cailliez | Self::Power => {
                let least = least_negative(distances.squared(), cx)?;
                let witnessed = least.map(|(value, vector)| (value, witness_of(&vector, true)));
                let witnessed = witnessed.as_ref().map(|(value, witness)| (*value, &witness[..]));
                by_rule(self, distances.squared(), witnessed, cx)
            }
        }
    }
}

/// The spectrum of some distances, from which come the verdict on them and their repairs.
///
/// ```
/// use sch_core::{Context, Diagnosis, Matrix, Repair, Rounding, SquaredDistances};
///
/// let cx = Context::new();
/// let ring = Matrix::from_fn(4, 4, |i, j| i.abs_diff(j).min(4 - i.abs_diff(j)) as f64);
/// let ring = SquaredDistances::from_distances(ring, &cx)?;
/// let diagnosis = Diagnosis::new(&ring, &cx)?;
/// assert!(!diagnosis.euclidean(Rounding::EXACT).holds());
/// assert!((diagnosis.repair(Repair::Power, &cx)?.parameter().unwrap() - 0.5).abs() < 1e-9);
/// # Ok::<(), sch_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Diagnosis<'a> {
    distances: &'a SquaredDistances,
    eigen: Eigen,
}

impl<'a> Diagnosis<'a> {
    /// Decomposes the scalar products about the mean.
    ///
    /// # Errors
    /// If the work is beyond a budget.
    pub fn new(distances: &'a SquaredDistances, cx: &Context) -> Result<Self> {
        Ok(Self { distances, eigen: decompose_centred(distances.squared(), cx)? })
    }

    /// Whether the distances are Euclidean.
    pub fn euclidean(&self, rounding: Rounding) -> Verdict {
        Verdict::new(&self.eigen, rounding, true)
    }

    /// Applies a repair. Distances that are in its cone already stay as they are.
    ///
    /// # Errors
    /// If no power helps, an iteration does not converge, or the work is beyond a budget.
    pub fn repair(&self, repair: Repair, cx: &Context) -> Result<Repaired> {
        let squared = self.distances.squared();
        let verdict = self.euclidean(Rounding::EXACT);
        let cx = &cx.beside(&self.eigen.vectors);
        let euclidean =
            |result| Repaired::new(repair, squared, result, Guarantee::Euclidean, None, cx);
        let least = self.eigen.values[squared.rows() - 1];
        match (repair, verdict.witness()) {
            (Repair::Metric, _) => nearest_metric(self.distances, cx),
            (Repair::Nearest, None) => euclidean(squared.clone()),
            (Repair::Clip, _) => clip(squared, &self.eigen, cx),
            (Repair::Nearest, Some(_)) => euclidean(nearest::euclidean(squared, &self.eigen, cx)?),
            (_, witness) => by_rule(repair, squared, witness.map(|witness| (least, witness)), cx),
        }
    }
}

/// It needs the eigenvectors of the positive eigenvalues.
fn clip(squared: &Matrix, eigen: &Eigen, cx: &Context) -> Result<Repaired> {
    let has_negative = eigen.values[squared.rows() - 1] < -ZERO_EIGENVALUE * eigen.norm();
    let result = if has_negative { nearest::clipped(eigen, cx)? } else { squared.clone() };
    Repaired::new(Repair::Clip, squared, result, Guarantee::Euclidean, None, cx)
}

/// A repair that is one formula. It needs only the least eigenvalue and its witness, if that is negative.
fn by_rule(
    repair: Repair,
    squared: &Matrix,
    negative: Option<(f64, &[f64])>,
    cx: &Context,
) -> Result<Repaired> {
    let rule = match (repair, negative) {
        (Repair::Cailliez, None) => Rule::Add(0.0),
        (Repair::Cailliez, Some((_, witness))) => boundary::least_constant(squared, witness, cx)?,
        (Repair::Power, None) => Rule::Raise(1.0),
        (Repair::Power, Some((_, witness))) => boundary::largest_power(squared, witness, cx)?,
        (_, None) => Rule::AddToSquared(0.0),
        (_, Some((least, _))) => Rule::AddToSquared(-least),
    };
    Repaired::new(
        repair,
        squared,
        rule.applied_to(squared, cx)?,
        Guarantee::Euclidean,
        Some(rule),
        cx,
    )
}

/// Checks, before the distances among `n` objects are computed, that their repair is within the budgets.
pub fn admit_repair(repair: Repair, n: usize, guarantee: Guarantee, cx: &Context) -> Result<()> {
    if repair == Repair::Metric {
        return metric::admit(n, cx);
    }
    admit_spectrum(n, cx)?;
    if repair == Repair::Nearest && !guarantee.is_euclidean() {
        nearest::admit(n, &holding(cx, (n as f64).powi(2)))?;
    }
    Ok(())
}

fn nearest_metric(distances: &SquaredDistances, cx: &Context) -> Result<Repaired> {
    let result = metric::nearest(distances, cx)?;
    Repaired::new(Repair::Metric, distances.squared(), result, Guarantee::Unknown, None, cx)
}
