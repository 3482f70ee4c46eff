//! Histograms over one set of bins, and clouds of points with masses.

mod clouds;
mod debiased;
mod entropic;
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
        if let Some(bin) = masses.iter().position(|mass| !(0.0..=1e150).contains(mass)) {
            return Err(invalid_data!(
                "the mass is {}, but must be finite and not negative",
                Exact(masses[bin])
            )
            .at_feature(bin));
        }
        let (mut masses, own): (Vec<f64>, f64) = (masses.to_vec(), masses.iter().sum());
        match total {
            Some(_) if own == 0.0 => {
                return Err(invalid_data!("it has no mass to rescale").or("remove it"));
            }
            Some(total) if whole && total.fract() != 0.0 => {
                return Err(invalid_parameter!(
                    "above temperature 0 the total must be a whole number, not {total}"
                ));
            }
            Some(total) => {
                masses.iter_mut().for_each(|mass| *mass = *mass * total / own);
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
        let (bins, masses): (Vec<usize>, Vec<f64>) =
            masses.into_iter().enumerate().filter(|(_, mass)| *mass > 0.0).unzip();
        Ok(Self { total: masses.iter().sum::<f64>() + 0.0, bins, masses })
    }

    /// Rescaled to the total 1, without the masses that rounding would lose in that.
    fn of_shares(masses: &[f64]) -> Result<Self> {
        let Self { bins, masses, total } = Self::new(masses, Some(1.0), false)?;
        let (bins, masses) = bins.into_iter().zip(masses).filter(|own| own.1 > 1e-16).unzip();
        Ok(Self { bins, masses, total })
    }

    /// For each bin that either has mass in, in order, how much more this one has than the other.
    fn surpluses(&self, other: &Self) -> impl Iterator<Item = (usize, f64)> {
        let (mut i, mut j) = (0, 0);
        std::iter::from_fn(move || {
            let (own, theirs) = (self.bins.get(i).copied(), other.bins.get(j).copied());
            let bin = own.unwrap_or(usize::MAX).min(theirs.unwrap_or(usize::MAX));
            let take = |masses: &[f64], k: &mut usize, here: bool| {
                *k += usize::from(here);
                if here { masses[*k - 1] } else { 0.0 }
            };
            let surplus = take(&self.masses, &mut i, own == Some(bin))
                - take(&other.masses, &mut j, theirs == Some(bin));
            own.or(theirs).map(|_| (bin, surplus))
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
        let is_close = |(own, other): (&f64, &f64)| (own - other).abs() <= 2e-15 * own.max(*other);
        self.masses.iter().zip(&other.masses).all(is_close) && self.bins == other.bins
    }

    /// Real totals may differ by the rounding of single precision.
    fn require_same_total(&self, other: &Self) -> Result<()> {
        let counts = self.total.fract() == 0.0 && other.total.fract() == 0.0;
        if (self.total - other.total).abs() <= if counts { 1e-15 } else { 1e-6 } * self.total {
            return Ok(());
        }
        let (own, other) = (Exact(self.total), Exact(other.total));
        Err(invalid_data!(
            "their masses sum to {own} and {other}; set total to rescale all to one sum"
        ))
    }
}

/// Rounds down, and gives what is missing to the largest remainders, the first bin winning a tie.
fn round_by_largest_remainder(masses: &mut [f64], total: f64) {
    // Counting in billionths keeps rounding errors from deciding a tie.
    let wholes: Vec<f64> = masses.iter().map(|mass| (mass + 5e-10).floor()).collect();
    let mut order: Vec<usize> = (0..masses.len()).collect();
    order.sort_by_key(|&bin| ((wholes[bin] - masses[bin]) * 1e9).round() as i64);
    masses.copy_from_slice(&wholes);
    let missing = (total - masses.iter().sum::<f64>()) as usize;
    order.into_iter().take(missing).for_each(|bin| masses[bin] += 1.0);
}
