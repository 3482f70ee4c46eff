//! The note on row totals that differ so much that they may decide the distances.

use sch_base::Numbers;
use sch_base::notice::Notice;
use sch_base::text::Rounded;

use super::descriptor::{Descriptor, Totals};
use crate::dataset::Objects;
use crate::settings;

/// Totals are uneven if they differ by more than this factor.
pub(super) const WIDEST_RATIO: f64 = 10.0;
/// A table of abundances has many zeros. Whole numbers that fill this share of their table are more
/// likely measurements.
const LEAST_FILLED_SHARE_OF_MEASUREMENTS: f64 = 0.75;

/// The cells of a dense or a sparse table.
pub(super) struct Cells<'a> {
    /// Those of a sparse table leave out the zeros.
    pub values: Numbers<'a>,
    pub count: usize,
}

impl<'a> Cells<'a> {
    pub fn of(objects: &'a Objects) -> Option<Self> {
        match objects {
            Objects::Points(points) => {
                Some(Self { values: points.numbers(), count: points.numbers().count() })
            }
            Objects::Sparse(table) => {
                let (rows, columns) = table.shape();
                Some(Self { values: Numbers::Doubles(table.values()), count: rows * columns })
            }
            _ => None,
        }
    }

    pub fn have_zeros(&self) -> bool {
        self.values.count() < self.count || self.values.find(|x| x == 0.0).is_some()
    }

    pub fn are_counts(&self) -> bool {
        let is_count = |x: f64| x >= 0.0 && (x as i64) as f64 == x;
        matches!(self.values, Numbers::Bytes(_)) || self.values.find(|x| !is_count(x)).is_none()
    }

    fn are_sparse_enough_for_abundances(&self) -> bool {
        let filled = (0..self.values.count()).filter(|&k| self.values.get(k) > 0.0).count();
        (filled as f64) < LEAST_FILLED_SHARE_OF_MEASUREMENTS * self.count as f64
    }
}

/// The note, if the objects are abundances with uneven totals on which the measure depends. It calls that by
/// this `name`.
pub(crate) fn note_on_totals(
    measure: &Descriptor,
    name: &str,
    objects: &Objects,
) -> Option<Notice> {
    if matches!(measure.totals, Totals::Ignored | Totals::OfReads | Totals::ThroughZeros) {
        return None;
    }
    let cells = Cells::of(objects)?;
    // The totals of presences are numbers of species, which are what is compared.
    if cells.values.are_binary() {
        return None;
    }
    let are_counts = cells.are_counts();
    let takes_any_numbers = matches!(measure.totals, Totals::OfCounts | Totals::OfRareCounts);
    let are_abundances =
        !takes_any_numbers || (are_counts && cells.are_sparse_enough_for_abundances());
    if !are_abundances {
        return None;
    }
    let totals = objects.totals()?;
    let least = totals.iter().copied().filter(|total| *total > 0.0).fold(f64::INFINITY, f64::min);
    let most = totals.into_iter().fold(0.0, f64::max);
    if most <= WIDEST_RATIO * least {
        return None;
    }

    let mut note = Notice::note(format!(
        "the row totals run from {} to {}, and {name} sees such differences",
        Rounded(least),
        Rounded(most)
    ));
    if are_counts {
        let rarefy = settings::PREPARE.to("rarefy:DEPTH");
        note = note.or(rarefy.after("if they only reflect the effort of sampling, give"));
    }
    if measure.totals != Totals::OfPresences {
        let lead_in = if are_counts { "" } else { "to compare proportions, give" };
        note = note.or(settings::PREPARE.to("total").after(lead_in));
    }
    Some(note)
}
