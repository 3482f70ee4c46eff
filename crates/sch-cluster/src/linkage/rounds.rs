//! Many nearest-neighbour chains at once, so that the threads can share each step.
//!
//! In a round, the tips of some chains are asked for their nearest neighbours, and all the clusters that have become
//! each other's nearest are merged. No union is nearer to a third cluster than the nearer of its parts. So every link
//! holds until the cluster that it leads to merges, and the order of the merges does not change the tree.
//!
//! That is so only without ties. A single [chain](super::chain) settles those by its path, and puts merges of equal
//! height in the order in which it found them. So the rounds give up at the first tie.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use sch_base::resources::task::Task;
use sch_base::{Context, Result};

use super::forest::{Forest, Join, Neighbour};
use crate::ties::TIE;

/// A round asks one in so many of the clusters at most. With more, many links would break before they served.
const CLUSTERS_PER_TIP: usize = 16;
/// Of a few clusters, it may still ask this many.
const TIPS_OF_FEW: usize = 32;
/// Each merge lets the next round ask this many more tips, beyond half of the last. So the rounds narrow where many
/// chains wait for one growing cluster, and each of its merges breaks all their links.
const TIPS_PER_MERGE: usize = 4;
/// A single chain asks three times for each object. The rounds give up if they have asked this often.
const MOST_QUESTIONS_PER_OBJECT: usize = 12;
/// Among more heights than this, some would tie by chance. They are then taken to tie only if they are closer still.
const MOST_HEIGHTS_WITHOUT_CHANCE_TIES: f64 = 2e4;
/// What rounding leaves between heights that are equal on paper, as a share of them.
const ROUNDING: f64 = 1e-15;

/// What knows the dissimilarities between the clusters, and can work on many at once.
pub(super) trait Batches {
    /// The nearest neighbour of each of some clusters in increasing order, unless one has several that tie.
    fn nearest_of_each(
        &mut self,
        clusters: &[usize],
        forest: &Forest,
    ) -> Result<Option<Vec<Neighbour>>>;

    /// Makes some unions that have no part in common. The `forest` is still as it was before.
    fn merge_each(&mut self, joins: &[Join], forest: &Forest) -> Result<()>;
}

/// The joins of `n` objects, unless they need a single chain.
pub(super) fn run(n: usize, known: &mut dyn Batches, cx: &Context) -> Result<Option<Vec<Join>>> {
    let mut forest = Forest::new(n);
    let task = Task::start(cx, "merging", n as u64)?;
    let mut chains = Chains::new(n);
    let mut heights = Heights::new(n);
    let mut questions = 0;
    let mut width = n;
    while forest.count() > 1 {
        width = width.clamp(1, (forest.count() / CLUSTERS_PER_TIP).max(TIPS_OF_FEW));
        let tips = chains.take_tips(width);
        questions += tips.len();
        // Without tips, the links run in a circle, as they can if the source is not quite symmetric.
        if tips.is_empty() || questions > MOST_QUESTIONS_PER_OBJECT * n {
            return Ok(None);
        }
        let Some(nearest) = known.nearest_of_each(&tips, &forest)? else { return Ok(None) };
        let mut joins = Vec::new();
        for (tip, neighbour) in tips.into_iter().zip(nearest) {
            if chains.link(tip, neighbour.cluster) {
                joins.push(forest.join_of(tip, neighbour)?);
            }
        }
        if !joins.iter().all(|join| heights.insert(join.height)) {
            return Ok(None);
        }
        known.merge_each(&joins, &forest)?;
        task.advance(joins.len() as u64)?;
        width = width / 2 + TIPS_PER_MERGE * joins.len();
        for join in joins {
            chains.merge(join.parts);
            forest.record(join);
        }
    }
    Ok(Some(forest.joins))
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// In no chain.
    Free,
    /// At the end of a chain, and yet to be asked.
    Tip,
    Asked,
    /// With this nearest neighbour.
    Linked(usize),
    Absorbed,
}

/// The links from clusters to their nearest neighbours. Chains that meet go on as one.
struct Chains {
    states: Vec<State>,
    /// The latest tip is asked first, as in a single chain. Some entries are no tips any more.
    tips: Vec<usize>,
    /// New chains start from the first free clusters. Some entries are not free any more.
    free: BinaryHeap<Reverse<usize>>,
    /// For each cluster, one that is linked to it.
    first_follower: Vec<Option<u32>>,
    /// For each cluster, the next that is linked to the same neighbour.
    next_follower: Vec<Option<u32>>,
}

impl Chains {
    fn new(n: usize) -> Self {
        Self {
            states: vec![State::Free; n],
            tips: Vec::new(),
            free: (0..n).map(Reverse).collect(),
            first_follower: vec![None; n],
            next_follower: vec![None; n],
        }
    }

    /// So many clusters to ask: tips, and the starts of new chains if those are too few.
    fn take_tips(&mut self, count: usize) -> Vec<usize> {
        let mut taken = Vec::with_capacity(count);
        while taken.len() < count
            && let Some(cluster) = self.tips.pop().or_else(|| Some(self.free.pop()?.0))
        {
            if matches!(self.states[cluster], State::Free | State::Tip) {
                self.states[cluster] = State::Asked;
                taken.push(cluster);
            }
        }
        taken.sort_unstable();
        taken
    }

    /// Links a cluster to its nearest neighbour. Returns whether that is linked to it too.
    fn link(&mut self, cluster: usize, nearest: usize) -> bool {
        self.states[cluster] = State::Linked(nearest);
        self.next_follower[cluster] = self.first_follower[nearest].replace(cluster as u32);
        if matches!(self.states[nearest], State::Free | State::Tip) {
            self.make_tip(nearest);
        }
        self.states[nearest] == State::Linked(cluster)
    }

    /// Breaks the links to the parts of a union.
    fn merge(&mut self, parts: [usize; 2]) {
        for part in parts {
            let mut next = self.first_follower[part].take();
            while let Some(follower) = next.map(|follower| follower as usize) {
                if !parts.contains(&follower) {
                    self.make_tip(follower);
                }
                next = self.next_follower[follower];
            }
        }
        let [absorbed, kept] = parts;
        self.states[absorbed] = State::Absorbed;
        self.states[kept] = State::Free;
        self.free.push(Reverse(kept));
    }

    fn make_tip(&mut self, cluster: usize) {
        self.states[cluster] = State::Tip;
        self.tips.push(cluster);
    }
}

/// The heights of the merges so far.
struct Heights {
    /// Numbers that are not negative are in the order of their bits.
    bits: BTreeSet<u64>,
    /// The share within which two of them tie.
    tie: f64,
}

impl Heights {
    fn new(n: usize) -> Self {
        // The pairs of heights, and so the ties by chance, grow with the square of their number.
        let narrowing = (MOST_HEIGHTS_WITHOUT_CHANCE_TIES / n as f64).powi(2).min(1.0);
        // Most linkages' heights are still squares, which doubles their differences.
        Self { bits: BTreeSet::new(), tie: (2.0 * TIE * narrowing).max(ROUNDING) }
    }

    /// Adds a height. Returns whether it ties with no other.
    fn insert(&mut self, height: f64) -> bool {
        let bits = |factor: f64| (height.abs() * factor).to_bits();
        let tied = bits(1.0 - self.tie)..=bits(1.0 + self.tie);
        self.bits.range(tied).next().is_none() && self.bits.insert(bits(1.0))
    }
}
