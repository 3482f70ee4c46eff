//! The best alignment under any gap costs, read from a record that the reference recursion keeps.

use std::cell::RefCell;

use sch_base::resources::budget::reserve;
use sch_base::{Context, Result};

use super::Alignment;
use crate::mapping::Mapping;
use crate::semiring::Semiring;

/// The least cost of some alignments, and the last pair of the one that has it.
#[derive(Clone, Copy)]
struct Best {
    cost: f64,
    last: Option<(usize, usize)>,
}

/// The least cost, with a record of the pair that comes before each pair.
struct Traced {
    width: usize,
    earlier: RefCell<Vec<Option<(usize, usize)>>>,
}

impl Semiring for Traced {
    type Weight = Best;
    const NONE: Best = Best { cost: f64::INFINITY, last: None };
    const FREE: Best = Best { cost: 0.0, last: None };

    fn either(&self, a: Best, b: Best) -> Best {
        if b.cost < a.cost { b } else { a }
    }

    fn both(&self, a: Best, b: Best) -> Best {
        Best { cost: a.cost + b.cost, last: b.last.or(a.last) }
    }

    fn pay(&self, a: Best, cost: f64) -> Best {
        Best { cost: a.cost + cost, ..a }
    }

    fn pair(&self, a: Best, cost: f64, (i, j): (usize, usize)) -> Best {
        self.earlier.borrow_mut()[i * self.width + j] = a.last;
        Best { cost: a.cost + cost, last: Some((i, j)) }
    }
}

pub(super) fn mapping(
    alignment: &Alignment,
    x: &[u32],
    y: &[u32],
    cx: &Context,
) -> Result<Mapping> {
    alignment.admit_table(x.len(), y.len(), cx)?;
    let record_size = 3.0 * x.len() as f64 * y.len() as f64;
    reserve(cx, record_size, "the record of the alignment", "compare shorter strings")?;
    let traced = Traced { width: y.len(), earlier: RefCell::new(vec![None; x.len() * y.len()]) };
    let best = alignment.align(&traced, x, y, cx)?;
    let earlier = traced.earlier.into_inner();
    let pairs = std::iter::successors(best.last, |&(i, j)| earlier[i * y.len() + j]);
    Mapping::new(best.cost, pairs.collect())
}
