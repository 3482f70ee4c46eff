//! The squared distances before any repair or transformation.

use sch_base::notice::Notice;
use sch_base::resources::budget::reserve;
use sch_base::text::counted;
use sch_base::{
    Context, Cross, Geometry, Matrix, Pairwise, Result, SquaredDistances, invalid_data,
    invalid_parameter,
};
use sch_core::Gram;
use sch_core::internal::Stored;

use super::saturation::saturated_distances;
use crate::dataset::Objects;
use crate::measures::{Bound, CostSpace, Costs, Embedded, Negatives, Rows};
use crate::settings;

/// The relative error of a kernel that another program has computed in single precision.
const SINGLE_PRECISION: f64 = 1e-5;

/// The source of a space's distances, for each kind of [`Bound`].
pub(crate) enum Base {
    Rows(Box<dyn Rows>),
    Embedded(Embedded),
    Stored(Stored),
    /// `clipped` counts the squared distances that were negative, and were set to 0.
    Kernel {
        kernel: Gram,
        distances: SquaredDistances,
        clipped: usize,
        geometry: Geometry,
    },
    Costs {
        costs: Box<dyn Costs>,
        space: Box<dyn CostSpace>,
    },
}

impl Base {
    /// Also returns the geometry, if the distances come from a kernel or from scores. A given kernel was
    /// rounded to multiples of `precision`.
    pub fn new(
        bound: Bound,
        geometry: Option<Geometry>,
        negatives: Negatives,
        precision: f64,
        cx: &Context,
    ) -> Result<(Self, Option<Geometry>)> {
        Ok(match bound {
            Bound::Rows(rows) => (Self::Rows(rows), None),
            Bound::Embedded(embedded) => (Self::Embedded(embedded), None),
            Bound::Distances(stored) => (Self::Stored(stored), None),
            Bound::Costs(costs) => {
                let geometry = geometry.unwrap_or(costs.default_geometry());
                let is_of_scores = matches!(geometry, Geometry::Relative | Geometry::Absolute);
                let has_geometry = costs.temperature() > 0.0 || is_of_scores;
                let space = costs.space(geometry, negatives, cx)?;
                (Self::Costs { space, costs }, has_geometry.then_some(geometry))
            }
            Bound::Kernel(kernel) => {
                let geometry = geometry.unwrap_or(Geometry::Feature);
                let size = kernel.values().as_slice().len() as f64;
                reserve(cx, 2.0 * size, "the kernel with its distances", "take a part of it")?;
                let (distances, clipped) = kernel.to_distances(geometry, cx)?;
                if clipped > 0 && negatives == Negatives::Refused {
                    require_none_negative(&kernel, geometry, precision)?;
                }
                (Self::Kernel { kernel, distances, clipped, geometry }, Some(geometry))
            }
        })
    }

    pub fn source(&self) -> &dyn Pairwise {
        match self {
            Self::Rows(rows) => rows,
            Self::Embedded(embedded) => &embedded.space,
            Self::Stored(distances) => distances,
            Self::Kernel { distances, .. } => distances,
            Self::Costs { space, .. } => space,
        }
    }

    pub fn query(&self, queries: Objects, cx: &Context) -> Result<Box<dyn Cross + '_>> {
        match self {
            Self::Rows(rows) => rows.distances_from(queries, cx),
            Self::Embedded(embedded) => embedded.query(queries, cx),
            Self::Costs { space, .. } => space.query(queries, cx),
            _ => Err(invalid_parameter!("both inputs must hold objects to compare, not matrices")),
        }
    }

    pub fn costs(&self) -> Option<&dyn Costs> {
        if let Self::Costs { costs, .. } = self { Some(&**costs) } else { None }
    }

    /// The values and the geometry of a kernel that was given as a matrix.
    pub fn given_kernel(&self) -> Option<(&Matrix, Geometry)> {
        match self {
            Self::Kernel { kernel, geometry, .. } => Some((kernel.values(), *geometry)),
            _ => None,
        }
    }

    pub fn into_rows(self) -> Option<Box<dyn Rows>> {
        if let Self::Rows(rows) = self { Some(rows) } else { None }
    }

    pub fn embedded(&self) -> Option<Embedded> {
        if let Self::Embedded(embedded) = self { Some(embedded.clone()) } else { None }
    }

    /// What has gone wrong in the distances that were computed so far.
    pub fn notices(&self) -> impl Iterator<Item = Notice> {
        let mut notices = Vec::new();
        let negatives = match self {
            Self::Kernel { clipped, .. } => *clipped,
            Self::Costs { space, .. } => space.tally().negative() as usize,
            _ => 0,
        };
        if negatives > 0 {
            let pairs = counted(negatives, "squared distance was", "squared distances were");
            notices.push(Notice::warning(format!(
                "the kernel is not positive definite: {pairs} negative, and set to 0"
            )));
        }
        if let Self::Costs { space, .. } = self
            && 2 * space.tally().saturated() > space.tally().computed()
        {
            notices.push(saturated_distances());
        }
        notices.into_iter()
    }
}

/// Refuses a given kernel with a squared distance that is negative beyond its rounding.
fn require_none_negative(kernel: &Gram, geometry: Geometry, precision: f64) -> Result<()> {
    let values = kernel.values();
    // Each of K_xx + K_yy − 2K_xy is off by at most half a step.
    let rounding_error = 2.0 * precision * kernel.sensitivity(geometry);
    for (i, row) in values.iter_rows().enumerate() {
        for (j, &value) in row[..i].iter().enumerate() {
            let size = if geometry == Geometry::Feature { row[i].abs() } else { 1.0 };
            let tolerance = rounding_error.max(SINGLE_PRECISION * size);
            if geometry.of_kernel(value, row[i], values[(j, j)]) < -tolerance {
                return Err(invalid_data!(
                    "the kernel finds them more alike than each is to itself, so their squared distance is negative"
                )
                .or("make sure that the matrix is a kernel")
                .or(settings::REPAIR.to("lingoes").then("to set it to 0 and repair the result"))
                .at_pair(j, i));
            }
        }
    }
    Ok(())
}
