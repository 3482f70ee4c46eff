//! The note on row totals that differ so much that they may decide the distances.

use sch_base::notice::Notice;
use sch_base::suggestions::Setting;
use sch_base::text::Rounded;

use super::descriptor::{Descriptor, Totals};
use crate::dataset::Objects;

/// Totals are uneven if they differ by more than this factor.
pub(super) const WIDEST_RATIO: f64 = 10.0;
/// A table of abundances has many zeros. Whole numbers that fill this share of their table are more
/// likely measurements.
const LEAST_FILLED_SHARE_OF_MEASUREMENTS: f64 = 0.75;

/// The cells of a dense or a sparse table.
pub(super) struct Cells<'a> {
    /// Those of a sparse table leave out the zeros.
    pub values: &'a [f64],
    count: usize,
}

impl<'a> Cells<'a> {
    pub fn of(objects: &'a Objects) -> Option<Self> {
        match objects {
            Objects::Points(points) => {
                Some(Self { values: points.as_slice(), count: points.as_slice().len() })
            }
            Objects::Sparse(table) => {
                let (rows, columns) = table.shape();
                Some(Self { values: table.values(), count: rows * columns })
            }
            _ => None,
        }
    }

    pub fn have_zeros(&self) -> bool {
        self.values.len() < self.count || self.values.contains(&0.0)
    }

    pub fn are_counts(&self) -> bool {
        self.values.iter().all(|x| *x >= 0.0 && (*x as i64) as f64 == *x)
    }

    fn are_presences(&self) -> bool {
        self.values.iter().all(|x| *x == 0.0 || *x == 1.0)
    }

    fn are_sparse_enough_for_abundances(&self) -> bool {
        let filled = self.values.iter().filter(|x| **x > 0.0).count();
        (filled as f64) < LEAST_FILLED_SHARE_OF_MEASUREMENTS * self.count as f64
    }
}

/// The note, if the objects are abundances with uneven totals on which the measure depends.
pub(super) fn note_on_totals(measure: &Descriptor, objects: &Objects) -> Option<Notice> {
    if matches!(measure.totals, Totals::Ignored | Totals::OfReads | Totals::ThroughZeros) {
        return None;
    }
    let cells = Cells::of(objects)?;
    let are_counts = cells.are_counts();
    let takes_any_numbers = matches!(measure.totals, Totals::OfCounts | Totals::OfRareCounts);
    let are_abundances =
        !takes_any_numbers || (are_counts && cells.are_sparse_enough_for_abundances());
    // The totals of presences are numbers of species, which are what is compared.
    if !are_abundances || cells.are_presences() {
        return None;
    }
    let totals = objects.totals()?;
    let least = totals.iter().copied().filter(|total| *total > 0.0).fold(f64::INFINITY, f64::min);
    let most = totals.into_iter().fold(0.0, f64::max);
    if most <= WIDEST_RATIO * least {
        return None;
    }

    let mut note = Notice::note(format!(
        "the row totals run from {} to {}, and {} sees such differences",
        Rounded(least),
        Rounded(most),
        measure.name
    ));
    if are_counts {
        let rarefy = Setting::Prepare.to("rarefy:DEPTH");
        note = note.or(rarefy.after("if they only reflect the effort of sampling, give"));
    }
    if measure.totals != Totals::OfPresences {
        let lead_in = if are_counts { "" } else { "to compare proportions, give" };
        note = note.or(Setting::Prepare.to("total").after(lead_in));
    }
    Some(note)
}
