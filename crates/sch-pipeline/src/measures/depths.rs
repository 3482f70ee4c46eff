//! Row totals, which for counts of reads are the depth of sequencing, and which many measures see.

use sch_base::notice::Notice;
use sch_base::text::Rounded;
use sch_base::way_out::Setting;
use sch_core::Preparation;

use super::descriptor::{Descriptor, Totals};
use super::measure::Measure;
use crate::dataset::{Dataset, Objects};
use crate::preparation::Steps;

/// Totals that differ by more than this factor get a note.
const WIDEST_RATIO: f64 = 10.0;
/// Whole counts whose median total is at least this are taken for reads. Counts of plants or animals are lower,
/// and their totals are part of what is compared.
const LEAST_MEDIAN_OF_READS: f64 = 1000.0;

/// The number of reads of each sample.
pub(crate) struct Depths {
    totals: Vec<f64>,
    median: f64,
}

impl Depths {
    /// Those of a table of reads, if the distances depend on them. Without a measure they are Euclidean.
    pub fn seen_by(measure: Option<&Measure>, steps: &Steps, dataset: &Dataset) -> Option<Self> {
        let (values, cells) = cells_of(&dataset.objects)?;
        let has_zeros = || values.len() < cells || values.contains(&0.0);
        // These undo what proportions achieve: more reads find more rare taxa, which they then stress.
        let stresses_rare_taxa = steps.has(Preparation::Presence)
            || steps.has(Preparation::Log1p)
            || (steps.has(Preparation::Sqrt) || steps.has(Preparation::Wisconsin)) && has_zeros();
        let is_rescaled = !stresses_rare_taxa
            && [Preparation::Total, Preparation::Wisconsin, Preparation::Z]
                .into_iter()
                .any(|step| steps.has(step));
        let sees_totals = match measure
            .map_or(Totals::OfCounts, |measure| measure.descriptor.totals)
        {
            Totals::Ignored => dataset.description.holds_reads && stresses_rare_taxa,
            Totals::OfCounts | Totals::OfReads => dataset.description.holds_reads && !is_rescaled,
            Totals::OfAbundances => !is_rescaled,
            Totals::OfRareCounts => !is_rescaled || has_zeros(),
            Totals::OfPresences | Totals::ThroughZeros => has_zeros(),
        };
        if !sees_totals || steps.settles_totals() || !are_counts(values) {
            return None;
        }
        let totals = dataset.objects.totals()?;
        let mut sorted = totals.clone();
        let median = *sorted.select_nth_unstable_by(totals.len() / 2, f64::total_cmp).1;
        // The totals of presences are numbers of species, which are what is compared.
        let are_reads = median >= LEAST_MEDIAN_OF_READS && values.iter().any(|x| *x > 1.0);
        are_reads.then_some(Self { totals, median })
    }

    /// Depths differ by factors, so these are what is compared. An empty sample counts as one read.
    pub fn logarithms(&self) -> Vec<f64> {
        self.totals.iter().map(|total| total.max(1.0).ln()).collect()
    }

    /// The least and the greatest.
    pub fn range(&self) -> [f64; 2] {
        let least = self.totals.iter().copied().fold(f64::INFINITY, f64::min);
        [least, self.totals.iter().copied().fold(0.0, f64::max)]
    }

    /// The greatest depth that keeps every sample but those that have failed, which have less than a tenth of
    /// the median.
    pub fn to_rarefy_to(&self) -> u32 {
        let sound = self.totals.iter().copied().filter(|total| WIDEST_RATIO * total >= self.median);
        sound.fold(self.median, f64::min) as u32
    }
}

/// The stored values of a table, and the number of its cells.
fn cells_of(objects: &Objects) -> Option<(&[f64], usize)> {
    match objects {
        Objects::Points(points) => Some((points.as_slice(), points.as_slice().len())),
        Objects::Sparse(table) => Some((table.values(), table.shape().0 * table.shape().1)),
        _ => None,
    }
}

fn are_counts(values: &[f64]) -> bool {
    values.iter().all(|x| *x >= 0.0 && (*x as i64) as f64 == *x)
}

/// A note on totals that differ so much that they may decide the distances.
pub(super) fn about_totals(measure: &Descriptor, objects: &Objects) -> Option<Notice> {
    if matches!(measure.totals, Totals::Ignored | Totals::OfReads | Totals::ThroughZeros) {
        return None;
    }
    let (values, cells) = cells_of(objects)?;
    let are_counts = are_counts(values);
    let are_abundances = match measure.totals {
        Totals::OfCounts | Totals::OfRareCounts => {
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
