//! The single linkage of any source, from one pass over half of its distances, without holding them.
//!
//! Call a pair of objects *tight* if no path of clearly shorter steps connects them. The tight pairs are the edges of
//! the minimum spanning trees, and only they can make two clusters nearest. So the chain needs no other distance.
//!
//! They are found by divide and conquer. The tight pairs of two runs of objects together are among those of each run,
//! and the pairs across. The first run's own tree rules out nearly all of the latter: with its leaves in order, the
//! longest step between two of them is the greatest *gap* between neighbouring leaves on the way. Kruskal's algorithm
//! sorts out the rest.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use sch_base::resources::budget::{reserve, room, sharing};
use sch_base::resources::parallel::{self, blocks};
use sch_base::resources::task::Task;
use sch_base::{Context, Pairwise, Result};

use super::chain::{self, Dissimilarities};
use super::forest::{Forest, Join, Neighbour, SIZE_PER_OBJECT};
use super::roots::Roots;
use crate::half::entries_before;
use crate::loops::{first_at_most, greater, lesser, minimum};
use crate::rows::for_rows_within;
use crate::ties::with_ties;

/// The objects of the shortest runs, all of whose pairs are sorted.
const SHORTEST_RUN: usize = 12;
/// The leaves that are ruled out by one comparison.
const STRETCH: usize = 16;
/// The rows that are computed together, as vector routines like them.
const BAND: usize = 8;
/// The entries that a job compares, unless a single band is longer.
const ENTRIES_PER_JOB: usize = 1 << 18;
/// The memory for a pair, in numbers: in two lists while runs are joined, and then in the heaps of both its objects.
const SIZE_PER_PAIR: f64 = 8.0;
/// The pairs for each object that there must be room for. Without ties, about half as many are sorted at a time.
const PAIRS_PER_OBJECT: f64 = 12.0;
/// Sorting more than this share of all the pairs takes longer than rows of the matrix would.
const SHARE_WORTH_SORTING: f64 = 0.02;

/// Two objects and their squared distance.
#[derive(Clone, Copy)]
struct Pair {
    squared: f64,
    objects: [u32; 2],
}

/// The joins, unless so many pairs tie that they do not fit, or that rows of the matrix are faster and have room.
pub(super) fn joins(
    source: &dyn Pairwise,
    has_room_for_rows: bool,
    cx: &Context,
) -> Result<Option<Vec<Join>>> {
    let n = source.objects();
    let usual_pairs = PAIRS_PER_OBJECT * n as f64;
    let of_chain = SIZE_PER_OBJECT * n as f64;
    if has_room_for_rows && SIZE_PER_PAIR * usual_pairs + of_chain > room(cx) {
        return Ok(None);
    }
    let what = format_args!("a tree of {n} objects");
    let size = SIZE_PER_PAIR * usual_pairs + of_chain;
    let spare = reserve(cx, size, what, "take kmeans or medoids")?;
    let mut most_pairs = usual_pairs + 0.5 * spare / SIZE_PER_PAIR;
    if has_room_for_rows {
        most_pairs = most_pairs.min(usual_pairs + SHARE_WORTH_SORTING * entries_before(n) as f64);
    }
    let cx = &sharing(cx, SIZE_PER_PAIR * most_pairs + of_chain, (BAND * n) as f64);
    let Some(pairs) = tight_pairs(source, most_pairs as usize, cx)? else { return Ok(None) };
    chain::run(n, &mut Graph::new(n, pairs), cx).map(Some)
}

/// All the tight pairs, unless more than `most` would have to be held.
fn tight_pairs(source: &dyn Pairwise, most: usize, cx: &Context) -> Result<Option<Vec<Pair>>> {
    let n = source.objects();
    let task = Task::start(cx, "distances", entries_before(n) as u64)?;
    let mut runs = parallel::map(cx, blocks(n, SHORTEST_RUN), |run| Run::short(source, run, cx))?;
    while runs.len() > 1 {
        let held = AtomicUsize::new(runs.iter().map(|run| run.pairs.len()).sum());
        let mut jobs = Vec::new();
        for (couple, [first, second]) in runs.as_chunks().0.iter().enumerate() {
            let height = (ENTRIES_PER_JOB / first.objects.len()).max(1).next_multiple_of(BAND);
            let starts = second.objects.clone().step_by(height);
            jobs.extend(
                starts.map(|start| (couple, start..second.objects.end.min(start + height))),
            );
        }
        let across = parallel::map(cx, jobs, |(couple, rows)| {
            let first = &runs[2 * couple];
            let mut pairs = Vec::new();
            if held.load(Relaxed) <= most {
                task.advance((rows.len() * first.objects.len()) as u64)?;
                pairs = first.pairs_with(rows, source, cx)?;
                held.fetch_add(pairs.len(), Relaxed);
            }
            Ok((couple, pairs))
        })?;
        if held.into_inner() > most {
            return Ok(None);
        }

        let mut couples = Vec::new();
        let mut remaining = runs.into_iter();
        while let Some(Run { mut objects, mut pairs, .. }) = remaining.next() {
            if let Some(second) = remaining.next() {
                objects.end = second.objects.end;
                pairs.extend(second.pairs);
            }
            couples.push((objects, pairs));
        }
        for (couple, pairs) in across {
            couples[couple].1.extend(pairs);
        }
        runs = parallel::map(cx, couples, |(objects, pairs)| Ok(Run::new(objects, pairs)))?;
    }
    Ok(runs.pop().map(|run| run.pairs))
}

/// Consecutive objects with their own tree. Positions are counted from the first of them.
struct Run {
    objects: Range<usize>,
    /// The tight pairs, the shortest first.
    pairs: Vec<Pair>,
    /// Each object's place among the leaves.
    places: Vec<usize>,
    forwards: Leaves,
    backwards: Leaves,
}

impl Run {
    fn short(source: &dyn Pairwise, objects: Range<usize>, cx: &Context) -> Result<Self> {
        let rows = Vec::from_iter(objects.clone());
        let mut pairs = Vec::new();
        for_rows_within(source, &rows, objects.clone(), cx, |position, squared| {
            for (&earlier, &squared) in rows[..position].iter().zip(&*squared) {
                pairs.push(Pair { squared, objects: [earlier as u32, rows[position] as u32] });
            }
        })?;
        Ok(Self::new(objects, pairs))
    }

    /// By Kruskal's algorithm, from some pairs that include all the tight ones.
    fn new(objects: Range<usize>, mut candidates: Vec<Pair>) -> Self {
        let count = objects.len();
        // Numbers that are not negative are in the order of their bits.
        candidates.sort_unstable_by_key(|pair| pair.squared.abs().to_bits());
        let ends = |pair: &Pair| pair.objects.map(|object| object as usize - objects.start);

        // A cluster is a list of leaves from its root on. Each leaf has the next one, and the gap to it.
        let mut next = vec![(0, 0.0); count];
        let mut last = Vec::from_iter(0..count);
        let mut clusters = Roots::new(count);
        // The same clusters as they were before the pairs that tie with the present one.
        let mut before_ties = Roots::new(count);
        let mut clearly_shorter = 0;
        let mut pairs: Vec<Pair> = Vec::with_capacity(count);
        for pair in candidates {
            while let Some(earlier) = pairs.get(clearly_shorter)
                && tight_limit(earlier.squared) < pair.squared
            {
                let roots = ends(earlier).map(|end| before_ties.of(end));
                before_ties.merge(roots);
                clearly_shorter += 1;
            }
            let [one, other] = ends(&pair);
            if before_ties.of(one) == before_ties.of(other) {
                continue;
            }
            pairs.push(pair);
            let [kept, absorbed] = [clusters.of(one), clusters.of(other)];
            if kept != absorbed {
                next[last[kept]] = (absorbed, pair.squared);
                last[kept] = last[absorbed];
                clusters.merge([absorbed, kept]);
            }
        }

        let mut leaf = clusters.of(0);
        let mut places = vec![0; count];
        let mut leaves = Vec::with_capacity(count);
        let mut gaps = vec![0.0];
        for place in 0..count {
            places[leaf] = place;
            leaves.push(leaf as u32);
            gaps.push(next[leaf].1);
            leaf = next[leaf].0;
        }
        let backwards = Leaves::new(
            leaves.iter().rev().copied().collect(),
            gaps[1..].iter().rev().copied().collect(),
        );
        gaps.pop();
        Self { objects, pairs, places, forwards: Leaves::new(leaves, gaps), backwards }
    }

    /// The pairs of these objects with some later ones that may be tight.
    fn pairs_with(
        &self,
        later: Range<usize>,
        source: &dyn Pairwise,
        cx: &Context,
    ) -> Result<Vec<Pair>> {
        let rows = Vec::from_iter(later);
        let mut pairs = Vec::new();
        for_rows_within(source, &rows, self.objects.clone(), cx, |position, squared| {
            let mut keep = |leaf: usize| {
                let objects = [(self.objects.start + leaf) as u32, rows[position] as u32];
                pairs.push(Pair { squared: squared[leaf], objects });
            };
            let least = minimum(squared);
            let nearest = first_at_most(squared, least).expect("the least entry is in the row");
            keep(nearest);
            let place = self.places[nearest];
            self.forwards.walk(place + 1, least, squared, &mut keep);
            self.backwards.walk(squared.len() - place, least, squared, &mut keep);
        })?;
        Ok(pairs)
    }
}

/// A pair is not tight if it is beyond this limit of the longest step of a path between its objects. The limit allows
/// for a tie with a distance that itself ties with that step.
#[inline]
fn tight_limit(longest_step: f64) -> f64 {
    with_ties(with_ties(longest_step))
}

/// The leaves of a tree, in one direction.
struct Leaves {
    objects: Vec<u32>,
    /// The gap before each.
    gaps: Vec<f64>,
    /// The greatest gap of each stretch.
    greatest_gaps: Vec<f64>,
}

impl Leaves {
    fn new(objects: Vec<u32>, gaps: Vec<f64>) -> Self {
        let greatest = |stretch: &[f64]| stretch.iter().copied().fold(0.0, greater);
        Self { objects, greatest_gaps: gaps.chunks(STRETCH).map(greatest).collect(), gaps }
    }

    /// Goes from the place `start` to the last leaf, and keeps those whose pairs with an outside object may be tight.
    /// That has these `squared` distances, and a path to the leaf before `start` with no step beyond `longest_step`.
    fn walk(
        &self,
        start: usize,
        mut longest_step: f64,
        squared: &[f64],
        keep: &mut impl FnMut(usize),
    ) {
        let (stretches, _) = self.objects.as_chunks::<STRETCH>();
        let mut place = start;
        while place < self.objects.len() {
            let number = place / STRETCH;
            let end = self.objects.len().min((number + 1) * STRETCH);
            if let Some(stretch) = stretches.get(number).filter(|_| place.is_multiple_of(STRETCH)) {
                let at_end = greater(longest_step, self.greatest_gaps[number]);
                let mut least = [f64::INFINITY; 4];
                for (k, &object) in stretch.iter().enumerate() {
                    least[k % 4] = lesser(least[k % 4], squared[object as usize]);
                }
                if lesser(lesser(least[0], least[1]), lesser(least[2], least[3]))
                    > tight_limit(at_end)
                {
                    longest_step = at_end;
                    place = end;
                    continue;
                }
            }
            for (&object, &gap) in self.objects[place..end].iter().zip(&self.gaps[place..end]) {
                longest_step = greater(longest_step, gap);
                if squared[object as usize] <= tight_limit(longest_step) {
                    keep(object as usize);
                    longest_step = lesser(longest_step, squared[object as usize]);
                }
            }
            place = end;
        }
    }
}

/// The tight pairs of each cluster.
struct Graph {
    /// The bits of a squared distance and the object at the other end, the least on top.
    heaps: Vec<BinaryHeap<Reverse<(u64, usize)>>>,
    roots: Roots,
}

impl Graph {
    fn new(n: usize, pairs: Vec<Pair>) -> Self {
        let mut heaps = vec![BinaryHeap::new(); n];
        for Pair { squared, objects: [one, other] } in pairs {
            heaps[one as usize].push(Reverse((squared.abs().to_bits(), other as usize)));
            heaps[other as usize].push(Reverse((squared.abs().to_bits(), one as usize)));
        }
        Self { heaps, roots: Roots::new(n) }
    }

    /// The cluster at the end of the shortest pair that leaves the `tip`. Pairs within it are dropped.
    fn nearest(&mut self, tip: usize) -> Option<Neighbour> {
        loop {
            let Reverse((bits, object)) = *self.heaps[tip].peek()?;
            let cluster = self.roots.of(object);
            if cluster != tip {
                return Some(Neighbour { cluster, dissimilarity: f64::from_bits(bits) });
            }
            self.heaps[tip].pop();
        }
    }
}

impl Dissimilarities for Graph {
    fn nearer(&mut self, tip: usize, link: f64, _: &Forest) -> Result<Option<Neighbour>> {
        let least = self.nearest(tip).expect("the tight pairs connect all the objects");
        let limit = with_ties(least.dissimilarity);
        if link <= limit {
            return Ok(None);
        }
        let mut tied = Vec::new();
        while let Some(next) = self.nearest(tip).filter(|next| next.dissimilarity <= limit) {
            self.heaps[tip].pop();
            tied.push(next);
        }
        // The sort is stable, so each cluster keeps its shortest pair.
        tied.sort_by_key(|neighbour| neighbour.cluster);
        tied.dedup_by_key(|neighbour| neighbour.cluster);
        let entry = |tied: &Neighbour| Reverse((tied.dissimilarity.to_bits(), tied.cluster));
        self.heaps[tip].extend(tied.iter().map(entry));
        Ok(tied.first().copied())
    }

    fn merge(&mut self, join: &Join, _: &Forest) -> Result<()> {
        let [absorbed, kept] = join.parts;
        self.roots.merge(join.parts);
        let mut of_absorbed = std::mem::take(&mut self.heaps[absorbed]);
        // It moves the entries of the smaller heap.
        self.heaps[kept].append(&mut of_absorbed);
        Ok(())
    }
}
