//! The Mahalanobis distance, of the total covariance or of that within the groups.

use sch_base::way_out::Setting;
use sch_base::{Result, invalid_data, invalid_parameter};
use sch_core::{PointSpace, VectorMeasure};

use crate::dataset::Objects;
use crate::measures::descriptor::{Bound, Compares, Descriptor, Fitting, Totals};
use crate::spec::Parameter;

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "mahalanobis",
    compares: Compares::Rows,
    summary: "Euclidean, on features whitened by their sample covariance; `within` pools it within the groups, dividing by n − groups",
    euclidean: "yes",
    parameters: &[Parameter::word("covariance", &["total", "within"])],
    fit,
    totals: Totals::OfReads,
    ..Descriptor::USUAL
};

fn fit(fitting: &mut Fitting<'_>, objects: Objects) -> Result<Bound> {
    if fitting.arguments.word("covariance") == Some("total") {
        return fitting.rows(objects, &VectorMeasure::Mahalanobis);
    }
    let labels = fitting.about.labels.as_ref();
    fitting.rows_with(objects, &|points, cx| {
        let unlabelled = || {
            invalid_parameter!("mahalanobis:within needs groups")
                .or(Setting::Labels.after("give them with"))
        };
        let labels = labels.ok_or_else(unlabelled)?;
        if let Some(i) = labels.values.iter().position(String::is_empty) {
            return Err(invalid_data!("it has no label, which mahalanobis:within needs")
                .or("give it one")
                .at_object(i));
        }
        PointSpace::mahalanobis_within(points, &labels.groups().1, cx)
    })
}
