//! The cost of the best match that ends at each time, in a tournament that finds the least.

use std::ops::Range;

use sch_base::buffers::{Buffers, Counted};
use sch_base::resources::parallel;
use sch_base::{Context, Matrix, Result};

use super::lesser;
use crate::ties::is_clearly_less;

/// The entries of one level that make one of the next.
const FAN: usize = 64;
/// The entries of a level that a thread brings up to date at a time.
const JOB: usize = 4096;

pub(super) struct Ends {
    /// Each is one row. The first has the costs, and each other the least of every [`FAN`] of the one before.
    levels: Vec<Counted<Matrix>>,
}

impl Ends {
    pub fn new(times: usize, cx: &Context) -> Result<Self> {
        let lengths = std::iter::successors(Some(times), |&length| {
            (length > 1).then(|| length.div_ceil(FAN))
        });
        let level = |length| cx.matrix((1, length), "finding several matches", "ask for one");
        Ok(Self { levels: lengths.map(level).collect::<Result<_>>()? })
    }

    /// Lets `change` write the costs of some times.
    pub fn update<T>(
        &mut self,
        mut times: Range<usize>,
        change: impl FnOnce(&mut [f64]) -> Result<T>,
        cx: &Context,
    ) -> Result<T> {
        let result = change(&mut self.levels[0].as_mut_slice()[times.clone()])?;
        for level in 1..self.levels.len() {
            times = times.start / FAN..times.end.div_ceil(FAN);
            let (lower, upper) = self.levels.split_at_mut(level);
            let below = lower[level - 1].as_slice()[times.start * FAN..].chunks(JOB * FAN);
            let jobs = upper[0].as_mut_slice()[times.clone()].chunks_mut(JOB).zip(below);
            parallel::for_each(cx, jobs, |(entries, below)| {
                for (entry, below) in entries.iter_mut().zip(below.chunks(FAN)) {
                    *entry = below.iter().fold(f64::INFINITY, |least, &cost| lesser(cost, least));
                }
                Ok(())
            })?;
        }
        Ok(result)
    }

    /// The first time whose cost ties with the least, and that cost, if it is finite.
    pub fn first_least(&self) -> Option<(usize, f64)> {
        let least = *self.levels.last()?.as_slice().first().filter(|least| least.is_finite())?;
        let ties = |cost: &f64| cost.is_finite() && !is_clearly_less(least, *cost);
        let mut place = 0;
        for level in self.levels.iter().rev() {
            place = place * FAN + level.as_slice()[place * FAN..].iter().position(ties)?;
        }
        Some((place, self.levels[0].as_slice()[place]))
    }
}
