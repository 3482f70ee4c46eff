//! The northwest-corner kernel.

use sch_base::random::Random;
use sch_base::resources::budget::{afford, heap};
use sch_base::{Context, Cost, Error, ErrorKind, Result, invalid_parameter};

use super::Histogram;
use super::transport::Transport;
use crate::mapping::{ExpectedMapping, Mappings, table_of_weights};
use crate::semiring::soft_min;

/// The most orders, which is all those of seven bins.
const MOST_ORDERS: usize = 5040;

/// A transport kernel for large histograms. It lines both up, each in one of a fixed list of bin
/// orders, pairs their units off, and sums over all pairs of orders. A table that two pairs give
/// counts twice. It is positive definite whenever the [`Transport`] kernel is.
///
/// ```
/// use sch_combinatorial::{Context, Cost, Northwest, Transport};
///
/// let kernel = Northwest::new(Transport::line(3)?.with_temperature(1.0)?, 1, 0)?;
/// assert_eq!(kernel.between(&vec![2.0, 0.0, 1.0], &vec![0.0, 1.0, 2.0], &Context::new())?, 3.0);
/// # Ok::<(), sch_combinatorial::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Northwest {
    transport: Transport,
    /// For each order, the place of each bin in it.
    places: Vec<Vec<usize>>,
}

/// A histogram, and its bins and masses in each order.
#[derive(Debug)]
pub struct Lineups(Histogram, Vec<Vec<(usize, f64)>>);

impl Northwest {
    /// Takes the ground, total and temperature from `transport`. The orders are the bins' own, and
    /// then random ones.
    ///
    /// # Errors
    /// Unless there are from 1 to 5,040 orders.
    pub fn new(transport: Transport, orders: usize, seed: u64) -> Result<Self> {
        if !(1..=MOST_ORDERS).contains(&orders) {
            return Err(invalid_parameter!(
                "northwest takes from 1 to {MOST_ORDERS} orders, not {orders}"
            ));
        }
        let (mut random, bins) = (Random::new(seed), transport.ground.rows());
        let mut places = vec![Vec::from_iter(0..bins); orders];
        for order in &mut places[1..] {
            (1..bins).for_each(|bin| order.swap(bin, random.index(bin + 1)));
        }
        Ok(Self { transport, places })
    }

    /// The kernel with every order of the bins.
    ///
    /// # Errors
    /// If there are more than seven bins.
    pub fn all_orders(transport: Transport) -> Result<Self> {
        let (bins, mut places) = (transport.ground.rows(), vec![Vec::new()]);
        for bin in 0..bins {
            if places.len() * (bin + 1) > MOST_ORDERS {
                let message = format!(
                    "{bins} bins have {bins}! orders, and the limit is {MOST_ORDERS}; take some, as in orders=16"
                );
                return Err(Error::new(ErrorKind::OverBudget, message));
            }
            let inserted =
                |order: &Vec<usize>, at: usize| [&order[..at], &[bin], &order[at..]].concat();
            places = places
                .iter()
                .flat_map(|order| (0..=bin).map(move |at| inserted(order, at)))
                .collect();
        }
        Ok(Self { transport, places })
    }

    fn corner_cost(&self, x: &[(usize, f64)], y: &[(usize, f64)]) -> f64 {
        let mut cost = 0.0;
        pair_off(x, y, |bins, moved| cost += moved * self.transport.ground[bins]);
        cost
    }
}

/// Visits the cells of the northwest-corner table, with their masses.
#[inline]
fn pair_off(x: &[(usize, f64)], y: &[(usize, f64)], mut visit: impl FnMut((usize, usize), f64)) {
    let (mut targets, mut target) = (y.iter().copied(), (0, 0.0));
    for &(from, mut supply) in x {
        while supply > 0.0 {
            if target.1 == 0.0 {
                let Some(next) = targets.next() else { return };
                target = next;
            }
            let moved = supply.min(target.1);
            (supply, target.1) = (supply - moved, target.1 - moved);
            visit((from, target.0), moved);
        }
    }
}

impl Mappings for Northwest {
    fn expected_mapping(
        &self,
        x: &Vec<f64>,
        y: &Vec<f64>,
        cx: &Context,
    ) -> Result<ExpectedMapping> {
        let (x, y, temperature) = (self.prepare(x)?, self.prepare(y)?, self.temperature());
        afford(cx, 3.0 * self.admit(&x, &y, cx)?, "the mapping", "take fewer orders")?;
        let mut weights = table_of_weights(self.transport.ground.shape(), 0.0, cx)?;
        let tables = || {
            x.1.iter().flat_map(|one| {
                y.1.iter().map(move |other| (self.corner_cost(one, other), one, other))
            })
        };
        let (least, mut total) = (tables().map(|own| own.0).fold(f64::INFINITY, f64::min), 0.0);
        for (cost, one, other) in tables() {
            let is_first_best = cost == least && total == 0.0;
            let weight = if temperature > 0.0 {
                ((least - cost) / temperature).exp()
            } else {
                f64::from(is_first_best)
            };
            pair_off(one, other, |bins, moved| weights[bins] += weight * moved);
            total += weight;
        }
        weights.as_mut_slice().iter_mut().for_each(|own| *own /= total);
        ExpectedMapping::of_table(least - temperature * total.ln(), weights)
    }
}

impl Cost for Northwest {
    type Object = Vec<f64>;
    type Prepared = Lineups;

    fn temperature(&self) -> f64 {
        self.transport.temperature()
    }

    fn prepare(&self, masses: &Vec<f64>) -> Result<Lineups> {
        let histogram = self.transport.prepare(masses)?;
        let line_up = |places: &Vec<usize>| {
            let mut line: Vec<(usize, f64)> =
                histogram.bins.iter().copied().zip(histogram.masses.iter().copied()).collect();
            line.sort_unstable_by_key(|(bin, _)| places[*bin]);
            line
        };
        let lines = self.places.iter().map(line_up).collect();
        Ok(Lineups(histogram, lines))
    }

    fn admit(&self, x: &Lineups, y: &Lineups, _: &Context) -> Result<f64> {
        x.0.require_same_total(&y.0)?;
        Ok((self.places.len() as f64).powi(2)
            * (100.0 + 30.0 * (x.0.bins.len() + y.0.bins.len()) as f64))
    }

    fn cost(&self, x: &Lineups, y: &Lineups, _: &Context) -> Result<f64> {
        x.0.require_same_total(&y.0)?;
        soft_min(
            x.1.iter().flat_map(|one| y.1.iter().map(move |other| self.corner_cost(one, other))),
            self.temperature(),
        )
    }

    fn footprint(&self, Lineups(histogram, lines): &Lineups) -> usize {
        self.transport.footprint(histogram) + heap(lines) + lines.iter().map(heap).sum::<usize>()
    }

    fn is_squared(&self) -> bool {
        self.transport.is_squared()
    }

    fn own_cost(&self, lineups: &Lineups) -> Option<f64> {
        self.transport.own_cost(&lineups.0)
    }

    fn is_positive_definite(&self, histograms: &[&Lineups]) -> bool {
        self.transport
            .is_positive_definite(&histograms.iter().map(|lineups| &lineups.0).collect::<Vec<_>>())
    }
}
