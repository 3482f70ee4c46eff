//! The shuffles of a permutation test: all the distinct ones if they are few, and else random ones.
//!
//! A shuffle is an `order` of the items, in which item `k` takes the value of item `order[k]`. The items
//! are the objects or the units of a [`Scheme`]. If it has inner blocks, the objects follow the units as
//! further items.

use std::collections::BTreeMap;

use sch_base::random::Random;
use sch_base::resources::budget::reserve;
use sch_base::{Context, Result, invalid_parameter};

use super::scheme::Scheme;
use crate::cells::{count, members, numbered};

/// What the shuffles of a test gave.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Significance {
    p: f64,
    classical_p: f64,
    distinct: f64,
    is_exact: bool,
}

impl Significance {
    /// The share of the shuffles, counting the data's own order, whose statistic is at least as large.
    pub fn p(&self) -> f64 {
        self.p
    }

    /// The same for the classical pseudo-`F`, which takes the spread to be the same everywhere.
    pub fn classical_p(&self) -> f64 {
        self.classical_p
    }

    /// The number of shuffles that can give different statistics. No `p` is below its inverse.
    pub fn distinct_shuffles(&self) -> f64 {
        self.distinct
    }

    /// Whether the test went through all of those, so that `p` does not depend on the seed.
    pub fn is_exact(&self) -> bool {
        self.is_exact
    }

    /// The same with the classical `p` of another test.
    pub(crate) fn with_classical_of(self, classical: Self) -> Self {
        Self { classical_p: classical.classical_p, ..self }
    }

    /// The same with a `p` of no less than this.
    pub(crate) fn at_least(self, p: f64) -> Self {
        Self { p: self.p.max(p), ..self }
    }
}

/// The shuffles of one test.
pub(crate) struct Shuffles {
    /// The items that trade places with each other.
    blocks: Vec<Vec<usize>>,
    items: usize,
    distinct: f64,
    source: Source,
}

enum Source {
    Random {
        count: usize,
        seed: u64,
    },
    /// Each distinct order, one after another. The data's own is among them.
    Listed(Vec<u32>),
}

/// Which shuffles give the same statistic.
#[derive(Clone, Copy)]
pub(crate) struct Symmetry<'a> {
    /// Objects of one cell have the same values, so that swapping them changes nothing.
    pub cells: &'a [usize],
    /// Whether renaming the cells changes nothing either, as for the levels of a single factor.
    pub are_labels: bool,
}

impl Shuffles {
    /// The distinct shuffles if there are at most `permutations` besides the data's own order, and else so
    /// many random ones.
    pub fn new(
        scheme: &Scheme,
        symmetry: Symmetry<'_>,
        permutations: usize,
        seed: u64,
        cx: &Context,
    ) -> Result<Self> {
        if permutations == 0 {
            return Err(invalid_parameter!("the test needs at least one permutation"));
        }
        let (blocks, kinds) = items_of(scheme, symmetry.cells);
        let can_rename = symmetry.are_labels && scheme.inner_blocks.is_empty();
        let twins = if can_rename { twin_kinds(&blocks, &kinds) } else { Vec::new() };
        let distinct = count_distinct(&blocks, &kinds, &twins);
        let items = kinds.len();
        let source = if distinct <= permutations as f64 + 1.0 {
            let what = format_args!("listing {distinct} shuffles");
            reserve(cx, distinct * items as f64, what, "take fewer permutations")?;
            Source::Listed(enumerate(&blocks, &kinds, &twins))
        } else {
            Source::Random { count: permutations, seed }
        };
        Ok(Self { blocks, items, distinct, source })
    }

    pub fn len(&self) -> usize {
        match &self.source {
            Source::Random { count, .. } => *count,
            Source::Listed(orders) => orders.len() / self.items,
        }
    }

    /// Whether they are all the distinct ones.
    pub fn is_exact(&self) -> bool {
        matches!(self.source, Source::Listed(_))
    }

    /// The data's own order.
    pub fn identity(&self) -> Vec<usize> {
        (0..self.items).collect()
    }

    /// The shuffle of this number, which does not depend on the threads.
    pub fn order(&self, number: usize) -> Vec<usize> {
        match &self.source {
            Source::Random { seed, .. } => {
                let mut random = Random::stream(*seed, number as u64);
                let mut order = self.identity();
                for block in &self.blocks {
                    for k in 1..block.len() {
                        order.swap(block[k], block[random.index(k + 1)]);
                    }
                }
                order
            }
            Source::Listed(orders) => {
                let order = &orders[number * self.items..][..self.items];
                order.iter().map(|&item| item as usize).collect()
            }
        }
    }

    /// From the numbers of shuffles that did at least as well as the data, by each statistic.
    pub fn significance(&self, hits: usize, classical_hits: usize) -> Significance {
        // The list of all the shuffles has the data's own order in it. To random ones it is added.
        let is_exact = self.is_exact();
        let p = |hits: usize| {
            if is_exact {
                hits.max(1) as f64 / self.len() as f64
            } else {
                (hits as f64 + 1.0) / (self.len() as f64 + 1.0)
            }
        };
        Significance {
            p: p(hits),
            classical_p: p(classical_hits),
            distinct: self.distinct,
            is_exact,
        }
    }
}

/// The blocks of the items, and a kind for each item. Items of one kind have the same values.
fn items_of(scheme: &Scheme, cells: &[usize]) -> (Vec<Vec<usize>>, Vec<usize>) {
    let mut blocks = scheme.blocks.clone();
    let Some(units) = &scheme.units else { return (blocks, numbered(cells)) };
    if scheme.inner_blocks.is_empty() {
        return (blocks, numbered(members(units).iter().map(|objects| cells[objects[0]])));
    }
    // Units are alike if they hold the same cells. One that lies within a single cell is alike to any other there.
    let mut contents = Vec::new();
    for objects in members(units) {
        let mut held = Vec::from_iter(objects.iter().map(|&i| cells[i]));
        held.sort_unstable();
        if held.first() == held.last() {
            held.truncate(1);
        }
        contents.push(held);
    }
    let mut kinds = numbered(contents);
    let first_object = kinds.len();
    let unit_kinds = count(&kinds);
    kinds.extend(numbered(cells).into_iter().map(|cell| unit_kinds + cell));
    for objects in &scheme.inner_blocks {
        blocks.push(objects.iter().map(|i| first_object + i).collect());
    }
    (blocks, kinds)
}

/// The families of twins: kinds that have the same number of items in each block, and so can swap their names.
fn twin_kinds(blocks: &[Vec<usize>], kinds: &[usize]) -> Vec<Vec<usize>> {
    let mut blocks_of_kind = vec![Vec::new(); count(kinds)];
    for (number, block) in blocks.iter().enumerate() {
        for &item in block {
            blocks_of_kind[kinds[item]].push(number);
        }
    }
    members(&numbered(blocks_of_kind))
}

/// The items of each kind in a block.
fn items_by_kind(block: &[usize], kinds: &[usize]) -> BTreeMap<usize, Vec<usize>> {
    let mut by_kind: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for &item in block {
        by_kind.entry(kinds[item]).or_default().push(item);
    }
    by_kind
}

/// The product of each block's multinomial coefficient, over the ways to rename the twins.
fn count_distinct(blocks: &[Vec<usize>], kinds: &[usize], twins: &[Vec<usize>]) -> f64 {
    let ln_factorial = |count: usize| (2..=count).map(|k| (k as f64).ln()).sum::<f64>();
    let mut ln_ways = 0.0;
    for block in blocks {
        ln_ways += ln_factorial(block.len());
        for alike in items_by_kind(block, kinds).values() {
            ln_ways -= ln_factorial(alike.len());
        }
    }
    for family in twins {
        ln_ways -= ln_factorial(family.len());
    }
    ln_ways.exp().round()
}

/// Lists the distinct orders by backtracking. Each place takes a kind that its block still has. Twins are
/// first used in their own order, which picks one of all the ways to rename them.
fn enumerate(blocks: &[Vec<usize>], kinds: &[usize], twins: &[Vec<usize>]) -> Vec<u32> {
    let mut earlier_twin = vec![None; count(kinds)];
    for pair in twins.iter().flat_map(|family| family.windows(2)) {
        earlier_twin[pair[1]] = Some(pair[0]);
    }
    // For each block, its kinds with the items that are still to be placed.
    let mut unplaced: Vec<Vec<(usize, Vec<usize>)>> =
        blocks.iter().map(|block| items_by_kind(block, kinds).into_iter().collect()).collect();
    let places: Vec<(usize, usize)> = (0..blocks.len())
        .flat_map(|block| blocks[block].iter().map(move |&place| (block, place)))
        .collect();

    let mut orders = Vec::new();
    let mut order = vec![0; kinds.len()];
    let mut uses = vec![0usize; count(kinds)];
    // For each place that is filled, the position of its kind in `unplaced`.
    let mut choices: Vec<usize> = Vec::new();
    let mut first_untried = 0;
    loop {
        if let Some(&(block, place)) = places.get(choices.len()) {
            let is_open = |choice: &usize| {
                let (kind, items) = &unplaced[block][*choice];
                !items.is_empty() && earlier_twin[*kind].is_none_or(|twin| uses[twin] > 0)
            };
            if let Some(choice) = (first_untried..unplaced[block].len()).find(is_open) {
                let (kind, items) = &mut unplaced[block][choice];
                order[place] = items.pop().expect("an open kind has an item");
                uses[*kind] += 1;
                choices.push(choice);
                first_untried = 0;
                continue;
            }
        } else {
            orders.extend(order.iter().map(|&item| item as u32));
        }
        // The order is complete, or this place has no kind left to try: undo the latest choice.
        let Some(choice) = choices.pop() else { return orders };
        let (block, place) = places[choices.len()];
        let (kind, items) = &mut unplaced[block][choice];
        items.push(order[place]);
        uses[*kind] -= 1;
        first_untried = choice + 1;
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn each_distinct_shuffle_is_listed_once() -> Result<()> {
        let cases: [(&[usize], &[usize], bool, usize); 6] = [
            (&[0; 6], &[0, 0, 0, 1, 1, 1], true, 10),
            (&[0; 6], &[0, 0, 0, 1, 1, 1], false, 20),
            (&[0; 9], &[0, 1, 2, 0, 1, 2, 0, 1, 2], true, 280),
            (&[0; 7], &[0, 0, 1, 2, 3, 4, 5], true, 21),
            (&[0, 0, 1, 1, 2, 2, 3, 3], &[0, 1, 1, 0, 0, 1, 0, 1], true, 8),
            (&[0, 0, 0, 1, 1, 1], &[0, 0, 1, 0, 1, 1], true, 9),
        ];
        for (blocks, cells, are_labels, distinct) in cases {
            let scheme = Scheme::of_objects(members(blocks));
            let symmetry = Symmetry { cells, are_labels };
            let shuffles = Shuffles::new(&scheme, symmetry, 999, 0, &Context::new())?;
            let mut seen = BTreeSet::new();
            for order in (0..shuffles.len()).map(|number| shuffles.order(number)) {
                assert_eq!(BTreeSet::from_iter(&order).len(), cells.len());
                assert!(order.iter().zip(blocks).all(|(&other, block)| blocks[other] == *block));
                let shuffled = Vec::from_iter(order.iter().map(|&i| cells[i]));
                seen.insert(if are_labels { numbered(shuffled) } else { shuffled });
            }
            assert_eq!([seen.len(), shuffles.len(), shuffles.distinct as usize], [distinct; 3]);
        }
        Ok(())
    }
}
