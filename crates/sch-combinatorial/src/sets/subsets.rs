//! The soft-min over matchings, by dynamic programming over the subsets of the rows.
//!
//! `sums[S]` is the soft-min over the matchings in which the columns so far use just the rows in `S`.
//! The next column takes one row of `S` or, at a price, none. Unlike Ryser's formula for the
//! permanent, this never subtracts.

use sch_base::{Context, Matrix, Result};

use crate::fast::Pace;
use crate::mapping::table_of_weights;
use crate::semiring::soft_min;

pub(super) struct Subsets<'a> {
    /// The smaller set gives the rows.
    pub costs: &'a Matrix,
    pub unmatched: Option<f64>,
    pub temperature: f64,
}

impl Subsets<'_> {
    pub fn cost(&self, cx: &Context) -> Result<f64> {
        let mut sums = self.start();
        let mut pace = Pace::new(cx);
        for round in 0..self.rounds() {
            self.advance(&mut sums, round, &mut pace)?;
        }
        soft_min(self.endings(&sums), self.temperature)
    }

    /// The cost, and the probability that each row and column are matched.
    pub fn weights(&self, cx: &Context) -> Result<(f64, Matrix)> {
        let subsets = 1usize << self.costs.rows();
        let mut pace = Pace::new(cx);
        let held =
            subsets as f64 * if self.unmatched.is_some() { self.rounds() + 2 } else { 2 } as f64;
        let mut weights = table_of_weights(self.costs.shape(), held, cx)?;
        let mut sums = self.start();
        let mut earlier = Vec::new();
        for round in 0..self.rounds() {
            if self.unmatched.is_some() {
                earlier.push(sums.clone());
            }
            self.advance(&mut sums, round, &mut pace)?;
        }
        let cost = soft_min(self.endings(&sums), self.temperature)?;
        let mut flows = Vec::from_iter(self.endings(&sums));
        let mut terms = Vec::new();
        self.make_shares(&mut flows);
        for round in (0..self.rounds()).rev() {
            let sums = earlier.get(round).unwrap_or(&sums);
            for subset in self.order().rev() {
                let flow = std::mem::take(&mut flows[subset]);
                let column = self.column(round, subset);
                if flow == 0.0 {
                    continue;
                }
                terms.clear();
                terms.extend(self.steps(sums, subset, column).map(|(_, cost)| cost));
                self.make_shares(&mut terms);
                for ((row, _), share) in self.steps(sums, subset, column).zip(&terms) {
                    flows[subset ^ row.map_or(0, |row| 1 << row)] += flow * share;
                    if let Some(row) = row {
                        weights[(row, column)] += flow * share;
                    }
                }
                pace.spend(8 * terms.len())?;
            }
        }
        Ok((cost, weights))
    }

    fn start(&self) -> Vec<f64> {
        (0..1 << self.costs.rows())
            .map(|subset| if subset == 0 { 0.0 } else { f64::INFINITY })
            .collect()
    }

    /// With a price there is a round for each column. Without one, the size of a subset tells its column.
    fn rounds(&self) -> usize {
        self.unmatched.map_or(1, |_| self.costs.columns())
    }

    fn column(&self, round: usize, subset: usize) -> usize {
        self.unmatched.map_or_else(|| subset.count_ones() as usize - 1, |_| round)
    }

    /// The subsets in the order in which a round can update them in place.
    fn order(&self) -> impl DoubleEndedIterator<Item = usize> + use<> {
        let last = (1 << self.costs.rows()) - 1;
        let is_priced = self.unmatched.is_some();
        (usize::from(!is_priced)..last + 1).map(move |k| if is_priced { last - k } else { k })
    }

    /// The ways in which a column can complete a subset: the row that it takes, if any, and the cost.
    fn steps(
        &self,
        sums: &[f64],
        subset: usize,
        column: usize,
    ) -> impl Iterator<Item = (Option<usize>, f64)> {
        let rows = (0..self.costs.rows()).filter(move |row| subset >> row & 1 == 1);
        let matched =
            rows.map(move |row| (Some(row), sums[subset ^ 1 << row] + self.costs[(row, column)]));
        matched.chain(self.unmatched.map(|price| (None, sums[subset] + price)))
    }

    fn advance(&self, sums: &mut [f64], round: usize, pace: &mut Pace<'_>) -> Result<()> {
        for subset in self.order() {
            let costs = self.steps(sums, subset, self.column(round, subset)).map(|(_, cost)| cost);
            sums[subset] = soft_min(costs, self.temperature)?;
            pace.spend(4 * self.costs.rows())?;
        }
        Ok(())
    }

    /// The cost of ending with each subset, where the other rows pay the price.
    fn endings(&self, sums: &[f64]) -> impl Iterator<Item = f64> {
        let price = self.unmatched.unwrap_or(f64::INFINITY);
        sums.iter().enumerate().map(move |(subset, sum)| {
            match self.costs.rows() - subset.count_ones() as usize {
                0 => *sum,
                left_out => sum + price * left_out as f64,
            }
        })
    }

    /// Turns costs into their probabilities.
    fn make_shares(&self, costs: &mut [f64]) {
        let least = costs.iter().copied().fold(f64::INFINITY, f64::min);
        for cost in costs.iter_mut() {
            *cost = ((least - *cost) / self.temperature).exp();
        }
        let total = costs.iter().sum::<f64>();
        for weight in costs.iter_mut() {
            *weight /= total;
        }
    }
}
