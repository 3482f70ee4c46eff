//! The best mapping itself.

use std::cell::RefCell;

use sch_base::resources::budget::reserve;
use sch_base::{Context, Result, invalid_data};

use crate::semiring::Semiring;

/// A mapping of least cost, whatever the temperature of the family that found it.
#[derive(Clone, Debug, PartialEq)]
pub struct Mapping {
    cost: f64,
    pairs: Vec<(usize, usize)>,
}

impl Mapping {
    pub(crate) fn new(cost: f64, mut pairs: Vec<(usize, usize)>) -> Result<Self> {
        if !cost.is_finite() {
            return Err(invalid_data!("the least cost is {cost}, so there is no best mapping"));
        }
        pairs.sort_unstable();
        Ok(Self { cost, pairs })
    }

    /// Its cost.
    pub fn cost(&self) -> f64 {
        self.cost
    }

    /// The items of the first object with those of the second that they go to, in increasing order.
    /// The nodes of a tree are numbered in postorder.
    pub fn pairs(&self) -> &[(usize, usize)] {
        &self.pairs
    }
}

/// The least cost, with a record of how it came about.
#[derive(Default)]
pub(crate) struct Best(RefCell<Vec<Step>>);

/// Steps are numbered from 1, and 0 is the empty record.
#[derive(Clone, Copy)]
enum Step {
    Pair(usize, (usize, usize)),
    Both(usize, usize),
}

impl Best {
    /// Runs a recursion of so many cells, and reads the mapping from its record.
    pub fn find(
        cells: f64,
        cx: &Context,
        recursion: impl FnOnce(&Self) -> Result<(f64, usize)>,
    ) -> Result<Mapping> {
        reserve(cx, 16.0 * cells, "tracing the best mapping", "compare smaller objects")?;
        let best = Self::default();
        let (cost, last) = recursion(&best)?;
        let (steps, mut pending, mut pairs) = (best.0.into_inner(), vec![last], Vec::new());
        while let Some(number) = pending.pop() {
            match number.checked_sub(1).map(|index| steps[index]) {
                Some(Step::Pair(earlier, pair)) => {
                    pairs.push(pair);
                    pending.push(earlier);
                }
                Some(Step::Both(one, other)) => pending.extend([one, other]),
                None => {}
            }
        }
        Mapping::new(cost, pairs)
    }

    fn record(&self, step: Step) -> usize {
        let mut steps = self.0.borrow_mut();
        steps.push(step);
        steps.len()
    }
}

impl Semiring for Best {
    type Weight = (f64, usize);
    const NONE: Self::Weight = (f64::INFINITY, 0);
    const FREE: Self::Weight = (0.0, 0);

    fn either(&self, a: Self::Weight, b: Self::Weight) -> Self::Weight {
        if a.0 <= b.0 || a.0.is_nan() { a } else { b }
    }

    fn both(&self, a: Self::Weight, b: Self::Weight) -> Self::Weight {
        (
            a.0 + b.0,
            if a.1 == 0 || b.1 == 0 { a.1 + b.1 } else { self.record(Step::Both(a.1, b.1)) },
        )
    }

    fn pay(&self, a: Self::Weight, cost: f64) -> Self::Weight {
        (a.0 + cost, a.1)
    }

    fn pair(&self, a: Self::Weight, cost: f64, pair: (usize, usize)) -> Self::Weight {
        (a.0 + cost, self.record(Step::Pair(a.1, pair)))
    }
}
