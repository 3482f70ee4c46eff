//! The standardised distance with a weight for each feature, which is learned from the labels or the target.

use sch_base::Result;
use sch_core::PointSpace;

use crate::dataset::Objects;
use crate::measures::bound::Bound;
use crate::measures::descriptor::{Compares, Descriptor, Totals};
use crate::measures::fitting::Fitting;
use crate::measures::state::WEIGHTS_KEY;
use crate::measures::weights::{for_features, learn_from_labels, read_weights};
use crate::spec::Parameter;

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "learned",
    compares: Compares::Rows,
    summary: "standardised, with a [weight for each feature](learning.md#learned-weights) that is fitted to the labels or the target, or read from a file",
    euclidean: "yes",
    parameters: &[Parameter::file(WEIGHTS_KEY)],
    fit,
    totals: Totals::OfReads,
    mean_is_barycentre: true,
    weighs_features: true,
    ..Descriptor::USUAL
};

fn fit(fitting: &mut Fitting<'_>, objects: Objects) -> Result<Bound> {
    fitting.file(
        WEIGHTS_KEY,
        |state| &mut state.feature_weights,
        |file, fitting| read_weights(file, fitting.cx),
    )?;
    let points = objects.densified(fitting.cx)?.into_points()?;
    let weights = match fitting.state.feature_weights.take() {
        Some(weights) => weights,
        None => learn_from_labels(&points, fitting)?,
    };
    let weights = for_features(weights, fitting.about, points.columns())?;
    // Equal shares give the standardised distance.
    let factors =
        Vec::from_iter(weights.shares.iter().map(|share| share * points.columns() as f64));
    fitting.state.feature_weights = Some(weights);
    fitting.dense_rows(Objects::Points(points), |points, cx| {
        PointSpace::weighted(points, &factors, cx)
    })
}
