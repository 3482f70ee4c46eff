//! The northwest-corner kernel (Cuturi 2012).
//!
//! For an order of the rows and one of the columns, the northwest-corner rule gives one transport
//! table: it fills each cell as far as the margins allow, from the top left to the bottom right.
//! The kernel sums `exp(−cost/T)` over the tables of all pairs of orders from a fixed list.

use sch_base::random::Random;
use sch_base::resources::budget::{afford, heap};
use sch_base::{Context, Cost, Error, ErrorKind, Result, invalid_parameter};

use super::Histogram;
use super::transport::Transport;
use crate::mapping::{ExpectedMapping, Mappings, table_of_weights};
use crate::semiring::soft_min;

/// Roughly the operations for each table, and for each bin of its two histograms.
const WORK_OF_A_TABLE: f64 = 100.0;
const WORK_OF_A_BIN: f64 = 30.0;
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
    pub(crate) transport: Transport,
    /// For each order, the place of each bin in it.
    pub(crate) places: Vec<Vec<usize>>,
}

/// A histogram in each of the orders.
#[derive(Debug)]
pub struct Reordered {
    histogram: Histogram,
    /// For each order, the bins with their masses.
    orders: Vec<Vec<(usize, f64)>>,
}

impl Northwest {
    /// Takes the ground, total and temperature from `transport`. The orders are the bins' own, and
    /// then random ones.
    ///
    /// # Errors
    /// Unless there are from 1 to 5,040 orders.
    pub fn new(transport: Transport, orders: usize, seed: u64) -> Result<Self> {
        require_order_count(orders)?;
        let mut random = Random::new(seed);
        let bins = transport.ground.rows();
        let mut places = vec![Vec::from_iter(0..bins); orders];
        for order in &mut places[1..] {
            for bin in 1..bins {
                order.swap(bin, random.index(bin + 1));
            }
        }
        Ok(Self { transport, places })
    }

    /// The kernel with every order of the bins.
    ///
    /// # Errors
    /// If there are more than seven bins.
    pub fn all_orders(transport: Transport) -> Result<Self> {
        let bins = transport.ground.rows();
        let mut places = vec![Vec::new()];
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

    /// From the place of each bin in each order.
    #[cfg(feature = "serde")]
    pub(crate) fn from_places(transport: Transport, places: Vec<Vec<usize>>) -> Result<Self> {
        require_order_count(places.len())?;
        let bins = transport.ground.rows();
        for order in &places {
            let mut sorted = order.clone();
            sorted.sort_unstable();
            if !sorted.into_iter().eq(0..bins) {
                return Err(invalid_parameter!("an order must have each of the {bins} bins once"));
            }
        }
        Ok(Self { transport, places })
    }

    fn corner_cost(&self, x: &[(usize, f64)], y: &[(usize, f64)]) -> f64 {
        let mut cost = 0.0;
        pair_off(x, y, |bins, moved| cost += moved * self.transport.ground[bins]);
        cost
    }
}

fn require_order_count(orders: usize) -> Result<()> {
    if !(1..=MOST_ORDERS).contains(&orders) {
        return Err(invalid_parameter!(
            "northwest takes from 1 to {MOST_ORDERS} orders, not {orders}"
        ));
    }
    Ok(())
}

/// Visits the cells of the northwest-corner table, with their masses.
#[inline]
fn pair_off(x: &[(usize, f64)], y: &[(usize, f64)], mut visit: impl FnMut((usize, usize), f64)) {
    let mut targets = y.iter().copied();
    let mut to = 0;
    let mut demand = 0.0;
    for &(from, mut supply) in x {
        while supply > 0.0 {
            if demand == 0.0 {
                let Some(next) = targets.next() else { return };
                (to, demand) = next;
            }
            let moved = supply.min(demand);
            supply -= moved;
            demand -= moved;
            visit((from, to), moved);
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
        let x = self.prepare(x)?;
        let y = self.prepare(y)?;
        let temperature = self.temperature();
        afford(cx, 3.0 * self.admit(&x, &y, cx)?, "the mapping", "take fewer orders")?;
        let mut weights = table_of_weights(self.transport.ground.shape(), 0.0, cx)?;
        let tables = || {
            x.orders.iter().flat_map(|rows| {
                y.orders.iter().map(move |columns| (self.corner_cost(rows, columns), rows, columns))
            })
        };
        let least = tables().map(|(cost, ..)| cost).fold(f64::INFINITY, f64::min);
        let mut total = 0.0;
        for (cost, rows, columns) in tables() {
            let is_first_best = cost == least && total == 0.0;
            let weight = if temperature > 0.0 {
                ((least - cost) / temperature).exp()
            } else {
                f64::from(is_first_best)
            };
            pair_off(rows, columns, |bins, moved| weights[bins] += weight * moved);
            total += weight;
        }
        for weight in weights.as_mut_slice() {
            *weight /= total;
        }
        ExpectedMapping::of_table(least - temperature * total.ln(), weights)
    }
}

impl Cost for Northwest {
    type Object = Vec<f64>;
    type Prepared = Reordered;

    fn temperature(&self) -> f64 {
        self.transport.temperature()
    }

    fn prepare(&self, masses: &Vec<f64>) -> Result<Reordered> {
        let histogram = self.transport.prepare(masses)?;
        let reorder = |places: &Vec<usize>| {
            let mut bins: Vec<(usize, f64)> =
                histogram.bins.iter().copied().zip(histogram.masses.iter().copied()).collect();
            bins.sort_unstable_by_key(|(bin, _)| places[*bin]);
            bins
        };
        let orders = self.places.iter().map(reorder).collect();
        Ok(Reordered { histogram, orders })
    }

    fn admit(&self, x: &Reordered, y: &Reordered, _: &Context) -> Result<f64> {
        x.histogram.require_same_total(&y.histogram)?;
        let tables = (self.places.len() as f64).powi(2);
        let bins = (x.histogram.bins.len() + y.histogram.bins.len()) as f64;
        Ok(tables * (WORK_OF_A_TABLE + WORK_OF_A_BIN * bins))
    }

    fn cost(&self, x: &Reordered, y: &Reordered, _: &Context) -> Result<f64> {
        x.histogram.require_same_total(&y.histogram)?;
        soft_min(
            x.orders.iter().flat_map(|rows| {
                y.orders.iter().map(move |columns| self.corner_cost(rows, columns))
            }),
            self.temperature(),
        )
    }

    fn footprint(&self, Reordered { histogram, orders }: &Reordered) -> usize {
        self.transport.footprint(histogram) + heap(orders) + orders.iter().map(heap).sum::<usize>()
    }

    fn is_squared(&self) -> bool {
        self.transport.is_squared()
    }

    fn own_cost(&self, reordered: &Reordered) -> Option<f64> {
        self.transport.own_cost(&reordered.histogram)
    }

    fn is_positive_definite(&self, histograms: &[&Reordered]) -> bool {
        self.transport.is_positive_definite(
            &histograms.iter().map(|lineups| &lineups.histogram).collect::<Vec<_>>(),
        )
    }
}
