//! Histograms over one set of bins, and clouds of points with masses.

mod clouds;
mod debiased;
mod entropic;
mod line;
mod metric;
mod northwest;
mod plans;
mod simplex;
mod sinkhorn;
mod tables;
mod transport;

pub use clouds::{Cloud, CloudTransport};
pub use northwest::Northwest;
use sch_base::text::Exact;
use sch_base::{Result, invalid_data, invalid_parameter};
pub use sinkhorn::Sinkhorn;
pub use transport::Transport;

use crate::checks::LARGEST_PARAMETER;

/// A smaller share is lost in rounding beside the total of 1.
const LEAST_SHARE: f64 = 1e-16;
/// How far, relative to their size, rescaling leaves proportional masses apart.
const RESCALING_ERROR: f64 = 2e-15;
/// How far the totals of two histograms may differ, relative to their size: by rounding if they are
/// whole, and else by the rounding of single precision.
const WHOLE_TOTAL_TOLERANCE: f64 = 1e-15;
const REAL_TOTAL_TOLERANCE: f64 = 1e-6;
/// Remainders are counted in billionths, which keeps rounding errors from deciding a tie.
const BILLION: f64 = 1e9;
const HALF_A_BILLIONTH: f64 = 5e-10;

/// The bins that have mass, with their masses.
#[derive(Debug, PartialEq)]
pub struct Histogram {
    bins: Vec<usize>,
    masses: Vec<f64>,
    total: f64,
}

impl Histogram {
    /// Rescales to `total`, if there is one. If `whole`, the masses must be, or become, whole.
    fn new(masses: &[f64], total: Option<f64>, whole: bool) -> Result<Self> {
        if let Some(bin) = masses.iter().position(|mass| !(0.0..=LARGEST_PARAMETER).contains(mass))
        {
            return Err(invalid_data!(
                "the mass is {}, but must be finite and not negative",
                Exact(masses[bin])
            )
            .at_feature(bin));
        }
        let sum: f64 = masses.iter().sum();
        let mut masses = masses.to_vec();
        match total {
            Some(_) if sum == 0.0 => {
                return Err(invalid_data!("it has no mass to rescale").or("remove it"));
            }
            Some(total) if whole && total.fract() != 0.0 => {
                return Err(invalid_parameter!(
                    "above temperature 0 the total must be a whole number, not {total}"
                ));
            }
            Some(total) => {
                for mass in masses.iter_mut() {
                    *mass = *mass * total / sum;
                }
                if whole {
                    round_by_largest_remainder(&mut masses, total);
                }
            }
            None => {
                if let Some(bin) = masses.iter().position(|mass| whole && mass.fract() != 0.0) {
                    let error = invalid_data!(
                        "above temperature 0 masses are counts, unlike {}",
                        masses[bin]
                    );
                    let error = error
                        .or("set total to round them")
                        .or("use sinkhorn, which takes any masses");
                    return Err(error.at_feature(bin));
                }
            }
        }
        let mut bins = Vec::from_iter(0..masses.len());
        if masses.contains(&0.0) {
            bins = bins.iter().copied().filter(|&bin| masses[bin] > 0.0).collect();
            masses = bins.iter().map(|&bin| masses[bin]).collect();
        }
        let total = if total.is_some() { masses.iter().sum() } else { sum };
        // Adding 0 turns the −0 of an empty sum into 0.
        Ok(Self { total: total + 0.0, bins, masses })
    }

    /// Rescaled to the total 1, without the masses that rounding would lose in that.
    fn of_shares(masses: &[f64]) -> Result<Self> {
        let Self { bins, masses, total } = Self::new(masses, Some(1.0), false)?;
        let (bins, masses) =
            bins.into_iter().zip(masses).filter(|(_, mass)| *mass > LEAST_SHARE).unzip();
        Ok(Self { bins, masses, total })
    }

    /// For each bin that either has mass in, in order, how much more this one has than the other.
    fn surpluses(&self, other: &Self) -> impl Iterator<Item = (usize, f64)> {
        let mut i = 0;
        let mut j = 0;
        std::iter::from_fn(move || {
            let self_bin = self.bins.get(i).copied();
            let other_bin = other.bins.get(j).copied();
            let bin = self_bin.unwrap_or(usize::MAX).min(other_bin.unwrap_or(usize::MAX));
            let take = |masses: &[f64], k: &mut usize, here: bool| {
                *k += usize::from(here);
                if here { masses[*k - 1] } else { 0.0 }
            };
            let surplus = take(&self.masses, &mut i, self_bin == Some(bin))
                - take(&other.masses, &mut j, other_bin == Some(bin));
            self_bin.or(other_bin).map(|_| (bin, surplus))
        })
    }

    /// What this one has more of than the other, and what the other has more of.
    fn without_common_mass(&self, other: &Self) -> [Self; 2] {
        let mut parts = [self, other].map(|whole| Self {
            bins: Vec::with_capacity(whole.bins.len()),
            masses: Vec::with_capacity(whole.bins.len()),
            total: 0.0,
        });
        for (bin, surplus) in self.surpluses(other).filter(|(_, surplus)| *surplus != 0.0) {
            let part = &mut parts[usize::from(surplus < 0.0)];
            part.bins.push(bin);
            part.masses.push(surplus.abs());
            part.total += surplus.abs();
        }
        parts
    }

    /// The same shares of another total.
    fn rescaled(&self, total: f64) -> Self {
        let factor = total / self.total;
        let masses = self.masses.iter().map(|mass| mass * factor).collect();
        Self { bins: self.bins.clone(), masses, total }
    }

    /// Whether the two differ by no more than rescaling proportional masses leaves.
    fn equals_but_for_rounding(&self, other: &Self) -> bool {
        let is_close = |(a, b): (&f64, &f64)| (a - b).abs() <= RESCALING_ERROR * a.max(*b);
        self.masses.iter().zip(&other.masses).all(is_close) && self.bins == other.bins
    }

    /// Whether [`Histogram::require_same_total`] is sure to accept every two of them.
    fn have_one_total<'a>(histograms: impl Iterator<Item = &'a Self> + Clone) -> bool {
        let agree = |totals: &mut dyn Iterator<Item = f64>, tolerance: f64| {
            let widen = |(least, most): (f64, f64), total: f64| (least.min(total), most.max(total));
            let (least, most) = totals.fold((f64::MAX, 0.0), widen);
            most - least <= tolerance * least
        };
        let totals = histograms.map(|histogram| histogram.total);
        agree(&mut totals.clone(), REAL_TOTAL_TOLERANCE)
            && agree(&mut totals.filter(|total| total.fract() == 0.0), WHOLE_TOTAL_TOLERANCE)
    }

    fn require_same_total(&self, other: &Self) -> Result<()> {
        let counts = self.total.fract() == 0.0 && other.total.fract() == 0.0;
        let tolerance = if counts { WHOLE_TOTAL_TOLERANCE } else { REAL_TOTAL_TOLERANCE };
        if (self.total - other.total).abs() <= tolerance * self.total {
            return Ok(());
        }
        let [first, second] = [self.total, other.total].map(Exact);
        Err(invalid_data!(
            "their masses sum to {first} and {second}; set total to rescale all to one sum"
        ))
    }
}

/// Rounds down, and gives what is missing to the largest remainders, the first bin winning a tie.
fn round_by_largest_remainder(masses: &mut [f64], total: f64) {
    let wholes: Vec<f64> = masses.iter().map(|mass| (mass + HALF_A_BILLIONTH).floor()).collect();
    let mut order: Vec<usize> = (0..masses.len()).collect();
    order.sort_by_key(|&bin| ((wholes[bin] - masses[bin]) * BILLION).round() as i64);
    masses.copy_from_slice(&wholes);
    let missing = (total - masses.iter().sum::<f64>()) as usize;
    for bin in order.into_iter().take(missing) {
        masses[bin] += 1.0;
    }
}
