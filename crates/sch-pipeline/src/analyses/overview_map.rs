//! A map of two axes, on which a figure shows clusters or centres.

use sch_base::{Context, Pairwise, Result};
use sch_mds::{Map, Mds, Solver};

use crate::space::Space;

/// The most objects that get an exact map from their distances. A figure is not worth more time than that takes.
const MOST_FOR_EXACT_MAP: usize = 5000;
/// The landmarks of the map of more objects.
const LANDMARKS: usize = 500;

/// The first two principal coordinates, unless there is only one object. `source` is untransformed.
pub(super) fn overview_map(
    space: &Space,
    source: &dyn Pairwise,
    seed: u64,
    cx: &Context,
) -> Result<Option<Map>> {
    if source.objects() < 2 {
        return Ok(None);
    }
    let solver = if source.objects() > MOST_FOR_EXACT_MAP && source.coordinates().is_none() {
        Solver::Landmark(LANDMARKS)
    } else {
        Solver::Auto
    };
    let mds = Mds::new(2).solver(solver).transform(space.transform.clone()).seed(seed);
    mds.fit(source, cx).map(Some)
}
