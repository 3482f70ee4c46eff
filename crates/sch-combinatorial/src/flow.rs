//! Exact optimal transport, by successive shortest augmenting paths.
//!
//! Each row and each column has a price (its dual variable), such that no reduced cost
//! `cost − row's price − column's price` is negative, and each one in use is 0. For each row in
//! turn, Dijkstra's search on the reduced costs finds the nearest column with room, and mass is sent
//! along that path. With unit masses this is the Hungarian method (Kuhn 1955).

use sch_base::simd::{Isa, Lanes, Routine, Simd};
use sch_base::{Context, Matrix, Result};

use crate::fast::Pace;

/// Mass that goes from a row to a column.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shipment {
    pub from: usize,
    pub to: usize,
    pub mass: f64,
    /// The next shipment to the same column.
    next: usize,
}

/// Ends a column's list of shipments.
const END: usize = usize::MAX;
/// Total supply and demand that differ by at most this share are equal but for rounding.
const BALANCE_TOLERANCE: f64 = 1e-9;
/// What subtraction leaves of two equal masses is at most this share of the total mass,
pub(crate) const RESIDUE_OF_TOTAL: f64 = 4.0 * f64::EPSILON;
/// and at most this share of those masses.
pub(crate) const RESIDUE_OF_MASS: f64 = 1e-9;

/// The cheapest way to ship all the supplies (rows) within the demands (columns). The costs must be
/// finite. Supply that is left when the demands run out is rounding, and is dropped.
pub(crate) fn cheapest_plan(
    costs: &Matrix,
    supplies: &[f64],
    demands: &[f64],
    cx: &Context,
) -> Result<Vec<Shipment>> {
    Isa::detect().run(Problem { costs, supplies, demands, cx })
}

struct Problem<'a> {
    costs: &'a Matrix,
    supplies: &'a [f64],
    demands: &'a [f64],
    cx: &'a Context,
}

/// A register of columns.
#[derive(Clone, Copy)]
struct Columns<S: Simd> {
    price: Lanes<S>,
    /// The price, or minus infinity once the search has settled the column.
    open_price: Lanes<S>,
    /// The shortest path so far, or infinity once it is settled.
    distance: Lanes<S>,
    /// The row that this path comes from, as its place among those reached.
    entered_from: Lanes<S>,
}

#[derive(Clone, Copy, Default)]
struct Row {
    price: f64,
    /// The last search that reached it, and the shipment that it went back along.
    search: usize,
    entered_by: usize,
}

struct Flow<S: Simd> {
    simd: S,
    costs: Vec<Lanes<S>>,
    rows: Vec<Row>,
    columns: Vec<Columns<S>>,
    room: Vec<f64>,
    /// For each column, the first of its shipments.
    firsts: Vec<usize>,
    shipments: Vec<Shipment>,
    searches: usize,
    /// What the last search reached, with the distances.
    reached_rows: Vec<(usize, f64)>,
    settled_columns: Vec<(usize, f64)>,
}

impl Routine for Problem<'_> {
    type Output = Result<Vec<Shipment>>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let (n, m) = self.costs.shape();
        let zero = simd.splat(0.0);
        let mut flow = Flow {
            simd,
            costs: Vec::with_capacity(n * m.div_ceil(S::LANES)),
            rows: vec![Row::default(); n],
            columns: vec![
                Columns {
                    price: zero,
                    open_price: zero,
                    distance: zero,
                    entered_from: zero
                };
                m.div_ceil(S::LANES)
            ],
            room: self.demands.to_vec(),
            firsts: vec![END; m],
            shipments: Vec::with_capacity(2 * (n + m)),
            searches: 0,
            reached_rows: Vec::with_capacity(n),
            settled_columns: Vec::with_capacity(m),
        };
        for row in self.costs.iter_rows() {
            let mut whole = row.chunks_exact(S::LANES);
            for costs in &mut whole {
                flow.costs.push(simd.load(costs));
            }
            if !whole.remainder().is_empty() {
                flow.costs.push(simd.load_partial(whole.remainder(), f64::INFINITY));
            }
        }
        let supply = self.supplies.iter().sum::<f64>();
        let demand = self.demands.iter().sum::<f64>();
        // A column that may be left with room must keep the price 0.
        if demand <= supply * (1.0 + BALANCE_TOLERANCE) {
            flow.price_columns_at_their_least_cost();
        }
        let residue = RESIDUE_OF_TOTAL * supply;
        let mut pace = Pace::new(self.cx);
        for (source, &supply) in self.supplies.iter().enumerate() {
            let mut unshipped = supply;
            while unshipped > 0.0 && flow.search(source, &mut unshipped, residue).is_some() {
                pace.spend(flow.reached_rows.len() * flow.columns.len())?;
            }
        }
        flow.shipments.retain(|shipment| shipment.mass > 0.0);
        Ok(flow.shipments)
    }
}

impl<S: Simd> Flow<S> {
    #[inline(always)]
    fn price_columns_at_their_least_cost(&mut self) {
        let width = self.columns.len();
        for (k, columns) in self.columns.iter_mut().enumerate() {
            let mut least = self.simd.splat(f64::MAX);
            for costs in self.costs.iter().skip(k).step_by(width) {
                least = least.min(*costs);
            }
            columns.price = least;
        }
    }

    /// Ships to the nearest columns with room, by Dijkstra's search on reduced costs, for as long as
    /// its paths stay open. Then moves the prices so that those paths are free.
    #[inline(always)]
    fn search(&mut self, source: usize, unshipped: &mut f64, residue: f64) -> Option<()> {
        for columns in &mut self.columns {
            columns.open_price = columns.price;
            columns.distance = self.simd.splat(f64::INFINITY);
            columns.entered_from = self.simd.splat(0.0);
        }
        self.searches += 1;
        self.rows[source].search = self.searches;
        self.reached_rows.clear();
        self.reached_rows.push((source, 0.0));
        self.settled_columns.clear();
        let mut relaxed = 0;
        let length = loop {
            while let Some(&(row, distance)) = self.reached_rows.get(relaxed) {
                self.relax(relaxed, row, distance);
                relaxed += 1;
            }
            let (column, distance) = self.nearest()?;
            if self.room[column] > 0.0 && !self.augment(source, column, unshipped, residue) {
                break distance;
            }
            let lane = self.simd.mask(1 << (column % S::LANES));
            let group = &mut self.columns[column / S::LANES];
            group.open_price = lane.select(self.simd.splat(f64::NEG_INFINITY), group.open_price);
            group.distance = lane.select(self.simd.splat(f64::INFINITY), group.distance);
            self.settled_columns.push((column, distance));
            let mut number = self.firsts[column];
            while let Some(shipment) = self.shipments.get(number) {
                let row = &mut self.rows[shipment.from];
                if shipment.mass > 0.0 && row.search != self.searches {
                    row.search = self.searches;
                    row.entered_by = number;
                    self.reached_rows.push((shipment.from, distance));
                }
                number = shipment.next;
            }
        };
        for &(row, distance) in &self.reached_rows {
            self.rows[row].price += length - distance;
        }
        for &(column, distance) in &self.settled_columns {
            self.columns[column / S::LANES].price.view_mut::<f64>()[column % S::LANES] -=
                length - distance;
        }
        Some(())
    }

    /// Shortens the paths to all columns through a row, which has this place among those reached.
    #[inline(always)]
    fn relax(&mut self, place: usize, row: usize, distance: f64) {
        let costs = &self.costs[row * self.columns.len()..];
        let price = self.rows[row].price;
        let place = self.simd.splat(place as i64 as f64);
        for (columns, costs) in self.columns.iter_mut().zip(costs) {
            let through = (*costs - price - columns.open_price) + distance;
            columns.entered_from =
                columns.entered_from.max(through.lt(columns.distance).keep(place));
            columns.distance = through.min(columns.distance);
        }
    }

    /// The nearest open column, and its distance.
    #[inline(always)]
    fn nearest(&self) -> Option<(usize, f64)> {
        let mut least = self.simd.splat(f64::INFINITY);
        let mut places = self.simd.splat(0.0);
        for (place, columns) in self.columns.iter().enumerate() {
            places = columns
                .distance
                .lt(least)
                .select(least.constant(f64::from_bits(place as u64)), places);
            least = columns.distance.min(least);
        }
        let lesser = |a: f64, b: f64| if a < b { a } else { b };
        let distance = least.view().iter().copied().reduce(lesser)?;
        let lane = least.equals(least.constant(distance)).bits().trailing_zeros() as usize;
        if distance < f64::INFINITY {
            Some((places.view::<u64>()[lane] as usize * S::LANES + lane, distance))
        } else {
            None
        }
    }

    /// The row from which the shortest path enters a column.
    #[inline(always)]
    fn entered_from(&self, column: usize) -> usize {
        let places = self.columns[column / S::LANES].entered_from.view::<f64>();
        let (row, _) = self.reached_rows[places[column % S::LANES] as i64 as usize];
        row
    }

    /// Each column on the path is entered from a row, which takes as much back from the column before.
    /// Returns whether the path could take more.
    #[inline(always)]
    fn augment(&mut self, source: usize, sink: usize, unshipped: &mut f64, residue: f64) -> bool {
        let mut amount = unshipped.min(self.room[sink]);
        let mut row = self.entered_from(sink);
        while row != source {
            let back = self.shipments[self.rows[row].entered_by];
            amount = amount.min(back.mass);
            row = self.entered_from(back.to);
        }
        // What subtraction leaves of equal masses must not be shipped at a high price.
        let reduce = |mass: &mut f64| {
            *mass = if *mass - amount <= residue.min(RESIDUE_OF_MASS * amount) {
                0.0
            } else {
                *mass - amount
            }
        };
        reduce(unshipped);
        reduce(&mut self.room[sink]);
        let mut column = sink;
        let mut open = *unshipped > 0.0;
        loop {
            let row = self.entered_from(column);
            self.ship(row, column, amount);
            if row == source {
                return open;
            }
            let back = &mut self.shipments[self.rows[row].entered_by];
            reduce(&mut back.mass);
            column = back.to;
            open = open && back.mass > 0.0;
        }
    }

    /// Adds mass to a shipment. A new one takes the place of an emptied one, if the column has any.
    #[inline(always)]
    fn ship(&mut self, from: usize, to: usize, mass: f64) {
        let mut number = self.firsts[to];
        let mut spare = END;
        while let Some(shipment) = self.shipments.get_mut(number) {
            if shipment.from == from {
                shipment.mass += mass;
                return;
            }
            spare = if shipment.mass == 0.0 { number } else { spare };
            number = shipment.next;
        }
        match self.shipments.get_mut(spare) {
            Some(shipment) => {
                shipment.from = from;
                shipment.mass = mass;
            }
            None => {
                let next = std::mem::replace(&mut self.firsts[to], self.shipments.len());
                self.shipments.push(Shipment { from, to, mass, next });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use sch_base::random::Random;

    use super::*;

    /// A plan is the cheapest if and only if no cycle of changes to it has a negative cost.
    /// Each change pays a little, or the search for cycles would blow rounding errors up.
    #[test]
    fn plans_keep_their_margins_and_no_cycle_improves_them() {
        let mut random = Random::new(0);
        for (case, isa) in
            (0..120).flat_map(|case| Isa::all().into_iter().map(move |isa| (case, isa)))
        {
            let (n, m) = (1 + random.index(14), 1 + random.index(14));
            let whole = |value: f64| if case % 2 == 0 { value.ceil() } else { value };
            let costs = Matrix::from_fn(n, m, |_, _| whole(3.0 * random.normal()));
            let masses = Matrix::from_fn(n, m, |_, _| whole(2.0 * random.uniform()));
            let margin = |table: &Matrix| {
                Vec::from_iter(table.iter_rows().map(|row| row.iter().sum::<f64>()))
            };
            let supplies = margin(&masses);
            let demands = margin(&masses.transposed());
            let problem = Problem {
                costs: &costs,
                supplies: &supplies,
                demands: &demands,
                cx: &Context::new(),
            };
            let mut plan = Matrix::from_fn(n, m, |_, _| 0.0);
            let mut ways = Matrix::from_fn(n, n, |_, _| f64::INFINITY);
            for Shipment { from, to, mass, .. } in isa.run(problem).unwrap() {
                plan[(from, to)] += mass;
                for other in 0..n {
                    ways[(other, from)] =
                        ways[(other, from)].min(costs[(other, to)] - costs[(from, to)] + 1e-13);
                }
            }
            let margins = [margin(&plan), margin(&plan.transposed())].concat();
            assert!(
                margins
                    .iter()
                    .zip([supplies, demands].concat())
                    .all(|(got, want)| (got - want).abs() < 1e-12)
            );
            for (via, i, j) in (0..n * n * n).map(|k| (k / (n * n), k / n % n, k % n)) {
                ways[(i, j)] = ways[(i, j)].min(ways[(i, via)] + ways[(via, j)]);
            }
            assert!((0..n).all(|i| ways[(i, i)] >= 0.0), "case {case} on {isa:?}");
        }
    }
}
