//! Gower's distance between rows of numbers and categories.

use sch_base::Result;
use sch_core::GowerSpace;

use crate::dataset::Objects;
use crate::measures::bound::Bound;
use crate::measures::descriptor::{Compares, Descriptor, NearMiss, Totals};
use crate::measures::fitting::Fitting;

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "gower",
    compares: Compares::Rows,
    summary: "the mean of |x − y| / range for numbers, dates and ordered categories, and of 0 or 1 for other categories; a missing value leaves its column out for that pair",
    euclidean: "its root, if nothing is missing",
    parameters: &[],
    fit,
    takes_text: true,
    totals: Totals::OfReads,
    near_misses: &[NearMiss {
        name: "altgower",
        difference: "vegan's leaves out double zeros and has no ranges, unlike gower",
    }],
    ..Descriptor::USUAL
};

fn fit(fitting: &mut Fitting<'_>, objects: Objects) -> Result<Bound> {
    let points = objects.densified(fitting.cx)?.into_points()?;
    let about = fitting.about;
    let is_unordered = |k: usize| about.levels_of(k).is_some() && !about.is_ordered(k);
    let is_category = Vec::from_iter((0..points.columns()).map(is_unordered));
    let space = match fitting.state.feature_ranges.take() {
        Some(ranges) => GowerSpace::with_ranges(&points, ranges, fitting.cx)?,
        None => GowerSpace::new(&points, &is_category, fitting.cx)?,
    };
    fitting.state.feature_ranges = Some(space.ranges().to_vec());
    Ok(Bound::Rows(Box::new(space)))
}
