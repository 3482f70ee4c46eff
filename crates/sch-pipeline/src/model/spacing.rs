//! How far the fitted objects lie from their nearest neighbours, against which a new object is typical or not.

use sch_base::tiles::evaluate::reduce_rows;
use sch_base::{Context, Cross, Pairwise, Result};
use sch_core::Neighbours;
use serde::{Deserialize, Serialize};

use crate::dataset::evenly;

/// So many objects find their neighbour, unless all can do so quickly.
const MOST_PROBES: usize = 1000;
/// The operations that count as quick.
const QUICK: f64 = 1e10;
/// Squared distances within this share of each other differ only by rounding.
const TIE: f64 = 1e-9;

/// The squared distances from fitted objects to the nearest of another unit, the least first.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Spacing(Vec<f64>);

impl Spacing {
    pub fn of(source: &dyn Pairwise, units: Option<&[usize]>, cx: &Context) -> Result<Self> {
        let objects = source.objects();
        let is_quick = source.stored().is_none()
            && (objects as f64).powi(2) * source.work_per_entry() <= QUICK;
        let probes = evenly(objects, if is_quick { objects } else { MOST_PROBES });
        let mut nearest = if units.is_none() && probes.len() == objects && objects > 1 {
            Neighbours::among(source, 1, cx)?.into_parts().1.into_vec()
        } else {
            let unit = |object: usize| units.map_or(object, |units| units[object]);
            let nearest = reduce_rows(source, &probes, 1, cx, |rows, strip, nearest| {
                for ((&object, row), nearest) in rows.iter().zip(strip.iter_rows()).zip(nearest) {
                    let others = (0..objects).filter(|&other| unit(other) != unit(object));
                    *nearest = others.map(|other| row[other]).fold(f64::INFINITY, f64::min);
                }
                Ok(())
            });
            nearest?.into_vec()
        };
        nearest.retain(|squared| squared.is_finite());
        nearest.sort_by(f64::total_cmp);
        Ok(Self(nearest))
    }

    /// Whether it is in order, as one from a file may not be.
    pub fn is_sorted(&self) -> bool {
        self.0.is_sorted()
    }

    /// The conformal `p = (1 + those at least as far)/(1 + all)` of each row.
    pub fn typicality(&self, new: &dyn Cross, cx: &Context) -> Result<Vec<f64>> {
        let all = self.0.len();
        let p = |squared: &f64| {
            let nearer = self.0.partition_point(|fitted| *fitted < squared * (1.0 - TIE));
            (1 + all - nearer) as f64 / (1 + all) as f64
        };
        Ok(Neighbours::new(new, 1, cx)?.squared().as_slice().iter().map(p).collect())
    }
}
