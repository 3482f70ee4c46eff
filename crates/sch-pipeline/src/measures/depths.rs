//! A note on row totals that differ so much that they may decide the distances.

use sch_base::notice::Notice;
use sch_base::text::Rounded;
use sch_base::way_out::Setting;

use super::descriptor::{Descriptor, Totals};
use crate::dataset::Objects;

const WIDEST_RATIO: f64 = 10.0;

pub(super) fn about_totals(measure: &Descriptor, objects: &Objects) -> Option<Notice> {
    let (values, cells) = match objects {
        _ if measure.totals == Totals::Ignored => return None,
        Objects::Points(points) => (points.as_slice(), points.as_slice().len()),
        Objects::Sparse(table) => (table.values(), table.shape().0 * table.shape().1),
        _ => return None,
    };
    let are_counts = values.iter().all(|x| *x >= 0.0 && (*x as i64) as f64 == *x);
    let are_abundances = match measure.totals {
        Totals::OfCounts => {
            are_counts && 4 * values.iter().filter(|x| **x > 0.0).count() < 3 * cells
        }
        _ => true,
    };
    // The totals of presences are numbers of species, which are what is compared.
    if !are_abundances || values.iter().all(|x| *x == 0.0 || *x == 1.0) {
        return None;
    }
    let totals = objects.totals()?;
    let least = totals.iter().copied().filter(|total| *total > 0.0).fold(f64::INFINITY, f64::min);
    let most = totals.into_iter().fold(0.0, f64::max);
    (most > WIDEST_RATIO * least).then(|| {
        let (name, least, most) = (measure.name, Rounded(least), Rounded(most));
        let note = Notice::note(format!(
            "the row totals run from {least} to {most}, and {name} sees such differences"
        ));
        let rarefy = are_counts.then(|| {
            Setting::Prepare
                .to("rarefy:DEPTH")
                .after("if they only reflect the effort of sampling, give")
        });
        let total = Setting::Prepare.to("total").after(if are_counts {
            ""
        } else {
            "to compare proportions, give"
        });
        rarefy
            .into_iter()
            .chain((measure.totals != Totals::OfPresences).then_some(total))
            .fold(note, Notice::or)
    })
}
