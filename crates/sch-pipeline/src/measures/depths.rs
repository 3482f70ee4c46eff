//! The depth of sequencing: the number of reads of each sample, on which many distances depend.

use sch_core::Preparation;

use super::descriptor::Totals;
use super::measure::Measure;
use super::totals::{Cells, WIDEST_RATIO};
use crate::dataset::Dataset;
use crate::preparation::Steps;

/// Whole counts whose median total is at least this are taken for reads. Counts of plants or animals
/// are lower, and their totals are part of what is compared.
const LEAST_MEDIAN_OF_READS: f64 = 1000.0;

/// Whole numbers in fewer columns are more likely measurements, however large they are.
const FEWEST_TAXA: usize = 10;
/// What shares add up to, and the relative error that rounding them may leave in that.
const WHOLES: [f64; 3] = [1.0, 100.0, 1e6];
const ROUNDING_OF_SHARES: f64 = 0.01;

/// Whether the rows are read counts or shares, of which only the ratios mean something.
pub(crate) fn are_compositions(dataset: &Dataset) -> bool {
    let Dataset { description: about, objects } = dataset;
    let are_abundances =
        |cells: &Cells<'_>| cells.values.find(|x| x < 0.0).is_none() && !cells.values.are_binary();
    let Some(cells) = Cells::of(objects).filter(are_abundances) else { return false };
    let totals = objects.totals().expect("they are rows");
    let are_shares_of =
        |whole: &f64| totals.iter().all(|total| (total / whole - 1.0).abs() <= ROUNDING_OF_SHARES);
    let are_rarefied = totals.iter().all(|total| *total == totals[0]);
    let are_deep = median_of(&totals) >= LEAST_MEDIAN_OF_READS;
    let width = cells.count / totals.len();
    let are_reads = width >= FEWEST_TAXA && (are_deep || are_rarefied) && cells.are_counts();
    about.holds_reads || are_reads || (width > 2 && WHOLES.iter().any(are_shares_of))
}

fn median_of(totals: &[f64]) -> f64 {
    *totals.to_vec().select_nth_unstable_by(totals.len() / 2, f64::total_cmp).1
}

/// The number of reads of each sample.
pub(crate) struct Depths {
    totals: Vec<f64>,
    median: f64,
}

impl Depths {
    /// The depths of a table of reads, if the distances depend on them. Without a measure the
    /// distances are Euclidean.
    pub fn seen_by(measure: Option<&Measure>, steps: &Steps, dataset: &Dataset) -> Option<Self> {
        let dataset = &dataset.views()[0];
        let cells = Cells::of(&dataset.objects)?;
        let totals_seen = measure.map_or(Totals::OfCounts, |measure| measure.descriptor.totals);
        let holds_reads = dataset.description.holds_reads;
        let matter =
            !steps.settles_totals() && depend_on_totals(totals_seen, steps, &cells, holds_reads);
        if !matter || !cells.are_counts() {
            return None;
        }
        let totals = dataset.objects.totals()?;
        let median = median_of(&totals);
        // The totals of presences are numbers of species, which are what is compared.
        let are_reads = median >= LEAST_MEDIAN_OF_READS && !cells.values.are_binary();
        are_reads.then_some(Self { totals, median })
    }

    /// Depths differ by factors, so these are what is compared. An empty sample counts as one read.
    pub fn logarithms(&self) -> Vec<f64> {
        self.totals.iter().map(|total| total.max(1.0).ln()).collect()
    }

    /// The least and the greatest.
    pub fn range(&self) -> [f64; 2] {
        let least = self.totals.iter().copied().fold(f64::INFINITY, f64::min);
        let greatest = self.totals.iter().copied().fold(0.0, f64::max);
        [least, greatest]
    }

    /// The greatest depth that keeps every sample but those that have failed, which have less than
    /// a tenth of the median.
    pub fn to_rarefy_to(&self) -> u32 {
        let sound = self.totals.iter().copied().filter(|total| WIDEST_RATIO * total >= self.median);
        sound.fold(self.median, f64::min) as u32
    }
}

/// Whether the distances still depend on the totals of the rows after these steps.
fn depend_on_totals(seen: Totals, steps: &Steps, cells: &Cells<'_>, holds_reads: bool) -> bool {
    let stresses_rare_taxa = stress_rare_taxa(steps, cells);
    let rescaling_steps = [Preparation::Total, Preparation::Wisconsin, Preparation::Z];
    let is_rescaled =
        !stresses_rare_taxa && rescaling_steps.into_iter().any(|step| steps.has(step));
    match seen {
        Totals::Ignored => holds_reads && stresses_rare_taxa,
        Totals::OfCounts | Totals::OfReads => holds_reads && !is_rescaled,
        Totals::OfAbundances => !is_rescaled,
        Totals::OfRareCounts => !is_rescaled || cells.have_zeros(),
        Totals::OfPresences | Totals::ThroughZeros => cells.have_zeros(),
    }
}

/// More reads find more rare taxa, so a step that stresses those undoes what proportions achieve.
fn stress_rare_taxa(steps: &Steps, cells: &Cells<'_>) -> bool {
    let stress_strongly = steps.has(Preparation::Presence) || steps.has(Preparation::Log1p);
    let stress_mildly = steps.has(Preparation::Sqrt) || steps.has(Preparation::Wisconsin);
    stress_strongly || (stress_mildly && cells.have_zeros())
}
