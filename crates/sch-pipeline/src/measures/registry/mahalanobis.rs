//! The Mahalanobis distance, of the total covariance or of that within the groups.

use sch_base::{Context, Matrix, Result, invalid_data, invalid_parameter};
use sch_core::{PointSpace, VectorMeasure};

use crate::dataset::{Description, Objects};
use crate::measures::bound::Bound;
use crate::measures::descriptor::{Compares, Descriptor, Totals};
use crate::measures::fitting::Fitting;
use crate::settings;
use crate::spec::{Arguments, Parameter};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "mahalanobis",
    compares: Compares::Rows,
    summary: "Euclidean, on features whitened by their sample covariance; `within` pools it within the groups, dividing by n − groups",
    euclidean: "yes",
    parameters: &[Parameter::word("covariance", &["total", "within"])],
    fit,
    totals: Totals::OfReads,
    mean_is_barycentre: true,
    uses_labels: is_within_groups,
    ..Descriptor::USUAL
};

fn is_within_groups(given: &Arguments) -> bool {
    given.word("covariance") == Some("within")
}

fn fit(fitting: &mut Fitting<'_>, objects: Objects) -> Result<Bound> {
    if !is_within_groups(&fitting.arguments) {
        return fitting.rows(objects, &VectorMeasure::Mahalanobis);
    }
    let about = fitting.about;
    fitting.dense_rows(objects, |points, cx| whiten_within_groups(points, about, cx))
}

fn whiten_within_groups(points: Matrix, about: &Description, cx: &Context) -> Result<PointSpace> {
    let Some(labels) = &about.labels else {
        return Err(invalid_parameter!("mahalanobis:within needs groups")
            .or(settings::LABELS.after("give them with")));
    };
    if let Some(unlabelled) = labels.values.iter().position(String::is_empty) {
        return Err(invalid_data!("it has no label, which mahalanobis:within needs")
            .or("give it one")
            .at_object(unlabelled));
    }
    let (_, groups) = labels.groups();
    PointSpace::mahalanobis_within(points, &groups, cx)
}
