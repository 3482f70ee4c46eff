//! Exact optimal transport, by shortest augmenting paths. With unit masses it is the Hungarian method.

use sch_core::Matrix;

/// The cheapest way to ship all the supplies (rows) within the demands (columns). The costs must be
/// finite. Supply that is left when the demands run out is rounding, and is dropped.
pub(crate) fn cheapest_plan(costs: &Matrix, supplies: &[f64], demands: &[f64]) -> Matrix {
    let (n, m) = costs.shape();
    let crumb = 4.0 * f64::EPSILON * supplies.iter().sum::<f64>();
    let (mut plan, mut room) = (Matrix::from_fn(n, m, |_, _| 0.0), demands.to_vec());
    let (mut row_prices, mut column_prices) = (vec![0.0; n], vec![0.0; m]);
    let mut search = Search::default();
    for (source, &supply) in supplies.iter().enumerate() {
        let mut left = supply;
        while let Some(sink) = (left > 0.0)
            .then(|| search.run(source, costs, (&row_prices, &column_prices), &plan, &room))
            .flatten()
        {
            let length = search.distance[sink];
            search.rows.iter().for_each(|&(i, distance)| row_prices[i] += length - distance);
            search.columns.iter().for_each(|&j| column_prices[j] -= length - search.distance[j]);

            // Each column is entered from a row, which takes as much back from the column before it.
            let path = || {
                std::iter::successors(Some(sink), |&j| {
                    search.row_entered_from[search.entered_from[j]]
                })
            };
            let taken_back = |j: usize| {
                search.row_entered_from[search.entered_from[j]]
                    .map(|before| (search.entered_from[j], before))
            };
            let amount = path()
                .filter_map(taken_back)
                .map(|cell| plan[cell])
                .fold(left.min(room[sink]), f64::min);
            // What subtraction leaves of equal masses must not be shipped at a high price.
            let reduce = |mass: &mut f64| {
                *mass =
                    if *mass - amount <= crumb.min(1e-9 * amount) { 0.0 } else { *mass - amount }
            };
            for j in path() {
                plan[(search.entered_from[j], j)] += amount;
                taken_back(j).into_iter().for_each(|cell| reduce(&mut plan[cell]));
            }
            reduce(&mut left);
            reduce(&mut room[sink]);
        }
    }
    plan
}

/// Dijkstra's search on reduced costs.
#[derive(Default)]
struct Search {
    distance: Vec<f64>,
    /// For each column, the row that it is best reached from.
    entered_from: Vec<usize>,
    row_entered_from: Vec<Option<usize>>,
    /// The rows reached, with their distances, and the columns settled.
    rows: Vec<(usize, f64)>,
    columns: Vec<usize>,
    open: Vec<usize>,
}

impl Search {
    /// Returns the nearest column with room.
    fn run(
        &mut self,
        source: usize,
        costs: &Matrix,
        prices: (&[f64], &[f64]),
        plan: &Matrix,
        room: &[f64],
    ) -> Option<usize> {
        let (n, m) = costs.shape();
        fn reset<T: Clone>(list: &mut Vec<T>, len: usize, value: T) {
            list.clear();
            list.resize(len, value);
        }
        reset(&mut self.distance, m, f64::INFINITY);
        reset(&mut self.entered_from, m, source);
        reset(&mut self.row_entered_from, n, None);
        reset(&mut self.rows, 1, (source, 0.0));
        self.columns.clear();
        self.open.splice(.., 0..m);
        let mut relaxed = 0;
        loop {
            for &(i, distance) in &self.rows[std::mem::replace(&mut relaxed, self.rows.len())..] {
                for &j in &self.open {
                    let through = distance + (costs[(i, j)] - prices.0[i] - prices.1[j]);
                    if through < self.distance[j] {
                        (self.distance[j], self.entered_from[j]) = (through, i);
                    }
                }
            }
            let nearest = (0..self.open.len()).min_by(|&a, &b| {
                self.distance[self.open[a]].total_cmp(&self.distance[self.open[b]])
            })?;
            let j = self.open.swap_remove(nearest);
            if room[j] > 0.0 {
                return Some(j);
            }
            self.columns.push(j);
            for i in (0..source).filter(|&i| plan[(i, j)] > 0.0) {
                if self.row_entered_from[i].is_none() {
                    self.row_entered_from[i] = Some(j);
                    self.rows.push((i, self.distance[j]));
                }
            }
        }
    }
}
