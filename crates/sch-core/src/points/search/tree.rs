//! Nearest neighbours in a k-d tree, shaped for vector lanes.
//!
//! A *leaf* is a panel of points, which are compared with a query at once, as in a tile. A *node* has
//! eight children, and keeps the bounding box of each in a lane. The formula, applied to the gaps between
//! a query and a box, is a lower bound for all the points in it. Children are visited in the order of their
//! bounds, until those pass the cutoff.

use std::ops::Range;

use sch_base::buffers::{Buffers, Counted, Footprint};
use sch_base::resources::parallel::{self, blocks};
use sch_base::search::{Effort, Found, Near, Search, Shortlist};
use sch_base::simd::{Aligned, Arithmetic, Isa, Lanes, Routine, Several, Simd};
use sch_base::{Context, Matrix, Result, unrolled};

use super::Problem;
use super::order::in_tree_order;
use crate::points::formula::Formula;
use crate::points::panels::{finish, minkowski, sums};

/// The children of a node.
const FAN: usize = 8;
/// The registers of a leaf.
const REGISTERS: usize = 4;
/// Enough for 2³² points.
const MOST_LEVELS: usize = 11;
/// With more features, even points near a subspace are screened faster.
const MOST_FEATURES: usize = 64;
/// The nodes that one job fills.
const NODES_OF_A_JOB: usize = 32;
/// The most queries of a job, which take about a millisecond where a tree does well.
const MOST_ROWS: usize = 2048;
/// Leaves of up to so many values stay in the cache, in whatever order the queries come.
const MOST_VALUES_IN_CACHE: usize = 1 << 13;
/// The queries by which the work of a search is estimated.
const TRIAL_ROWS: usize = 24;

// Measured times, in the unit of `Formula::work_per_entry`.
/// For a point, in one round of splits.
const SPLIT_WORK: f64 = 200.0;
/// For copying a value into its leaf.
const COPY_WORK: f64 = 50.0;
/// For choosing a node or a leaf, and waiting for it.
const VISIT_WORK: f64 = 400.0;

/// For each feature, the least and then the greatest value of each child. A missing child has an empty box.
type Boxes = [[f64; FAN]; 2];

struct Tree {
    /// The row at each place.
    order: Vec<u32>,
    /// A place after the last point holds infinities.
    leaves: Aligned,
    /// The nodes of each level, from the parents of the leaves up to the root.
    levels: Vec<Vec<Boxes>>,
}

impl Footprint for Tree {
    fn footprint(&self) -> f64 {
        let nodes: f64 = self.levels.iter().map(Footprint::footprint).sum();
        self.order.footprint() + self.leaves.len() as f64 + nodes
    }
}

const EMPTY: Boxes = [[f64::INFINITY; FAN], [f64::NEG_INFINITY; FAN]];

fn leaf_size(isa: Isa) -> usize {
    REGISTERS * isa.lanes()
}

impl Tree {
    fn new(points: &Matrix, leaf: usize, cx: &Context) -> Result<Self> {
        let (n, p) = points.shape();
        let order = in_tree_order(points, leaf, cx)?;
        let mut leaves = Aligned::try_zeros(n.next_multiple_of(leaf) * p)?;
        let mut parents = vec![EMPTY; n.div_ceil(FAN * leaf) * p];
        let step = NODES_OF_A_JOB * FAN * leaf;
        let parts = leaves.chunks_mut(step * p).zip(parents.chunks_mut(NODES_OF_A_JOB * p));
        parallel::for_each(cx, order.chunks(step).zip(parts), |(rows, (leaves, parents))| {
            for (index, (rows, values)) in
                rows.chunks(leaf).zip(leaves.chunks_mut(leaf * p)).enumerate()
            {
                let node = &mut parents[index / FAN * p..][..p];
                for (k, (run, boxes)) in values.chunks_mut(leaf).zip(node).enumerate() {
                    let (filled, missing) = run.split_at_mut(rows.len());
                    let numbers = points.numbers();
                    filled
                        .iter_mut()
                        .zip(rows)
                        .for_each(|(x, &i)| *x = numbers.get(i as usize * p + k));
                    missing.fill(f64::INFINITY);
                    enclose(boxes, index % FAN, filled, filled);
                }
            }
            Ok(())
        })?;

        let mut levels = vec![parents];
        while let Some(children) = levels.last().filter(|nodes| nodes.len() > p) {
            let mut parents = vec![EMPTY; (children.len() / p).div_ceil(FAN) * p];
            for (index, child) in children.chunks(p).enumerate() {
                for (boxes, [least, greatest]) in parents[index / FAN * p..].iter_mut().zip(child) {
                    enclose(boxes, index % FAN, least, greatest);
                }
            }
            levels.push(parents);
        }
        Ok(Self { order, leaves, levels })
    }
}

/// Makes a child's box reach from the least of `lows` to the greatest of `highs`.
fn enclose(boxes: &mut Boxes, child: usize, lows: &[f64], highs: &[f64]) {
    boxes[0][child] =
        lows.iter().fold(f64::INFINITY, |least, &x| if x < least { x } else { least });
    boxes[1][child] =
        highs.iter().fold(f64::NEG_INFINITY, |most, &x| if x > most { x } else { most });
}

/// It takes the rows in the order of a tree too, so that each finds the leaves of the last in the cache.
pub(super) struct TreeSearch<'a> {
    problem: Problem<'a>,
    tree: Counted<Tree>,
    /// The order of the rows, unless they are the columns.
    row_order: Option<Counted<Vec<u32>>>,
    work_per_row: f64,
}

impl<'a> TreeSearch<'a> {
    pub fn suits(problem: &Problem<'_>) -> bool {
        use Formula::{Chebyshev, Differences, Manhattan, Minkowski, Products};
        let (n, p) = problem.columns.shape();
        matches!(problem.formula, Differences | Products | Manhattan | Chebyshev | Minkowski(_))
            && p <= MOST_FEATURES
            && u32::try_from(n.max(problem.rows.rows())).is_ok()
    }

    /// The memory that building and running it takes, in `f64` values.
    pub fn size(problem: &Problem<'_>) -> f64 {
        let (n, p) = problem.columns.shape();
        // The boxes take at most a third as much as the leaves.
        let tree = 4.0 / 3.0 * (n + FAN * leaf_size(problem.isa)) as f64 * p as f64;
        tree + 1.5 * (n + problem.rows.rows()) as f64 + Self::workspace(problem)
    }

    /// The queries of a job, the shortlist, and a copy of it.
    fn workspace(problem: &Problem<'_>) -> f64 {
        let Problem { wanted, columns, .. } = problem;
        let held = if wanted.has_all_ties { columns.rows() / 2 } else { 2 * wanted.count };
        (MOST_ROWS.min(problem.rows.rows()) * columns.columns()) as f64
            + 2.0 * Shortlist::size(held)
    }

    pub fn work_of_building(problem: &Problem<'_>) -> f64 {
        let (n, p) = problem.columns.shape();
        let rounds = (n as f64 / leaf_size(problem.isa) as f64).log2().max(0.0);
        n as f64 * (SPLIT_WORK * rounds + COPY_WORK * p as f64)
    }

    /// The search, if a trial on some rows shows that each takes no more than this work.
    pub fn if_within(most_work: f64, problem: Problem<'a>, cx: &Context) -> Result<Option<Self>> {
        let leaf = leaf_size(problem.isa);
        let tree = cx.count(Tree::new(problem.columns, leaf, cx)?);
        let mut search = Self { problem, tree, row_order: None, work_per_row: 0.0 };

        let (m, p) = problem.rows.shape();
        let tried = TRIAL_ROWS.min(m);
        // A leaf is read for one query alone, which takes about as long as computing with it.
        let visit_work =
            VISIT_WORK + 1.5 * leaf as f64 * problem.formula.work_per_entry(p).max(2.0 * p as f64);
        for row in (0..tried).map(|k| (k * m / tried) as u32) {
            cx.checkpoint()?;
            // A row that has many copies shares its walk with them.
            let mut sharers = 1;
            let visits = search.walk(&[row], &mut |_, list| {
                let last = list.and_then(|list| list.get(problem.wanted.count - 1).copied());
                let has_copies =
                    problem.is_square() && last.is_some_and(|near| near.squared == 0.0);
                sharers = if has_copies { leaf } else { 1 };
                Ok(())
            })?;
            search.work_per_row += visit_work * visits.div_ceil(sharers) as f64 / tried as f64;
            if search.work_per_row > most_work {
                return Ok(None);
            }
        }
        if !problem.is_square() {
            let order = match search.tree.leaves.len() {
                ..=MOST_VALUES_IN_CACHE => Vec::from_iter(0..m as u32),
                _ => in_tree_order(problem.rows, leaf, cx)?,
            };
            search.row_order = Some(cx.count(order));
        }
        Ok(Some(search))
    }

    /// Returns the number of nodes and leaves that were visited.
    fn walk(&self, rows: &[u32], found: &mut Found<'_>) -> Result<usize> {
        self.problem.isa.run(Walk { problem: &self.problem, tree: &self.tree, rows, found })
    }
}

impl Search for TreeSearch<'_> {
    fn effort(&self) -> Effort {
        let workspace = Self::workspace(&self.problem);
        Effort { rows: MOST_ROWS, band: 1, work_per_row: self.work_per_row, workspace }
    }

    fn find(&self, places: Range<usize>, found: &mut Found<'_>, cx: &Context) -> Result<()> {
        /// The work between two chances to cancel.
        const WORK_OF_A_RUN: f64 = 1e9;
        let rows = &self.row_order.as_deref().unwrap_or(&self.tree.order)[places];
        for run in blocks(rows.len(), (WORK_OF_A_RUN / self.work_per_row).max(1.0) as usize) {
            cx.checkpoint()?;
            self.walk(&rows[run], found)?;
        }
        Ok(())
    }
}

struct Walk<'a, 'f> {
    problem: &'a Problem<'a>,
    tree: &'a Tree,
    rows: &'a [u32],
    found: &'a mut Found<'f>,
}

impl Routine for Walk<'_, '_> {
    type Output = Result<usize>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Result<usize> {
        // A constant formula in each arm gives each its own inner loops.
        match self.problem.formula {
            Formula::Manhattan => self.rows_under(simd, Formula::Manhattan),
            Formula::Chebyshev => self.rows_under(simd, Formula::Chebyshev),
            Formula::Minkowski(exponent) => self.rows_under(simd, Formula::Minkowski(exponent)),
            _ => self.rows_under(simd, Formula::Differences),
        }
    }
}

impl Walk<'_, '_> {
    #[inline(always)]
    fn rows_under<S: Simd>(self, simd: S, formula: Formula) -> Result<usize> {
        let Problem { rows, wanted, .. } = *self.problem;
        let mut shortlist = Shortlist::new(wanted, self.problem.margin());
        let p = rows.columns();
        // In a loop of their own, the rows are fetched from memory side by side.
        let mut queries = vec![0.0; self.rows.len() * p];
        for (&row, query) in self.rows.iter().zip(queries.chunks_exact_mut(p)) {
            rows.numbers_of_row(row as usize).copy_to(query);
        }
        let (mut finished, mut copy): (Vec<Near>, Vec<Near>) = (Vec::new(), Vec::new());
        let mut previous: &[f64] = &[];
        let mut visits = 0;
        for (&row, query) in self.rows.iter().zip(queries.chunks_exact(p)) {
            // Equal rows follow each other. They share a list, or many of them would take quadratic time.
            if query != previous {
                shortlist.clear();
                visits += self.tree.descend(simd, formula, query, &mut shortlist);
                finished.clear();
                finished.extend_from_slice(shortlist.finish());
                previous = query;
            }
            copy.clone_from(&finished);
            (self.found)(row as usize, self.problem.if_complete(&mut copy))?;
        }
        Ok(visits)
    }
}

impl Tree {
    /// Offers the shortlist every point that may be within its cutoff, and returns the number of visits.
    #[inline(always)]
    fn descend<S: Simd>(
        &self,
        simd: S,
        formula: Formula,
        query: &[f64],
        shortlist: &mut Shortlist,
    ) -> usize {
        let root = self.levels.len() - 1;
        // For the node at each level of the path: its children's bounds, and a bit for each that is unvisited.
        let mut bounds = [[0.0; FAN]; MOST_LEVELS];
        let mut unvisited = [0; MOST_LEVELS];
        let (mut level, mut node, mut is_new) = (root, 0, true);
        let mut visits = 0;
        loop {
            if is_new {
                visits += 1;
                bounds[level] = self.bounds(simd, formula, query, level, node);
                unvisited[level] = u64::MAX;
                is_new = false;
            }
            let within = unvisited[level] & up_to(simd, &bounds[level], shortlist.cutoff());
            if within == 0 {
                if level == root {
                    return visits;
                }
                (level, node) = (level + 1, node / FAN);
                continue;
            }
            let around_query = within & up_to(simd, &bounds[level], 0.0);
            let nearest = match around_query {
                0 => least_among(within, &bounds[level]),
                _ => around_query.trailing_zeros() as usize,
            };
            unvisited[level] &= !(1 << nearest);
            let child = node * FAN + nearest;
            if level > 0 {
                (level, node, is_new) = (level - 1, child, true);
            } else {
                visits += 1;
                self.offer_leaf(simd, formula, query, child, shortlist);
            }
        }
    }

    /// A lower bound on the entries in each child of a node.
    #[inline(always)]
    fn bounds<S: Simd>(
        &self,
        simd: S,
        formula: Formula,
        query: &[f64],
        level: usize,
        node: usize,
    ) -> [f64; FAN] {
        // A norm with a greater exponent is never greater.
        let formula = match formula {
            Formula::Minkowski(..=1.0) => Formula::Manhattan,
            Formula::Minkowski(..=2.0) => Formula::Differences,
            Formula::Minkowski(_) => Formula::Chebyshev,
            formula => formula,
        };
        let boxes = &self.levels[level][node * query.len()..];
        let zero = simd.splat(0.0);
        let mut bounds = [0.0; FAN];
        for first in (0..FAN).step_by(S::LANES) {
            let mut sum = zero;
            for ([least, greatest], x) in boxes.iter().zip(query) {
                let below = simd.load(&least[first..]) - *x;
                let gap = below.max(simd.splat(*x) - simd.load(&greatest[first..])).max(zero).abs();
                sum = match formula {
                    Formula::Manhattan => sum + gap,
                    Formula::Chebyshev => sum.max(gap),
                    _ => gap.mul_add(gap, sum),
                };
            }
            finish(formula, sum, zero).store(&mut bounds[first..]);
        }
        bounds
    }

    #[inline(always)]
    fn offer_leaf<S: Simd>(
        &self,
        simd: S,
        formula: Formula,
        query: &[f64],
        leaf: usize,
        shortlist: &mut Shortlist,
    ) {
        let wide = Several::<S, REGISTERS>(simd);
        let size = REGISTERS * S::LANES;
        let panel = &self.leaves[leaf * size * query.len()..][..size * query.len()];
        let band = query.as_chunks::<1>().0;
        let zero = wide.splat(0.0);
        let mut sum = sums(wide, formula, [zero], band, panel);
        if let Formula::Minkowski(exponent) = formula {
            sum = minkowski(wide, exponent, sum, band, panel);
        }
        let entries = finish(formula, sum[0], zero);
        let mut cutoff = shortlist.cutoff();
        // Nearly all of the first leaf would be offered, and most of it only to be dropped again.
        if cutoff == f64::MAX && 2 * shortlist.count() <= size {
            cutoff = shortlist.margin().cutoff(bound_on_rank(entries, shortlist.count()));
        }
        let mut within = entries.le(wide.splat(cutoff)).bits();
        if within == 0 {
            return;
        }
        while within != 0 {
            let lane = within.trailing_zeros() as usize;
            within &= within - 1;
            shortlist.offer(self.order[leaf * size + lane] as usize, entries.view()[lane]);
        }
        shortlist.tighten();
    }
}

/// A bit for each child whose bound is at most this.
#[inline(always)]
fn up_to<S: Simd>(simd: S, bounds: &[f64; FAN], limit: f64) -> u64 {
    let mut children = 0;
    for first in (0..FAN).step_by(S::LANES) {
        children |= simd.load(&bounds[first..]).le(simd.splat(limit)).bits() << first;
    }
    children
}

/// Among the children whose bits are set, one whose bound is least, or nearly so.
#[inline(always)]
fn least_among(mut children: u64, bounds: &[f64; FAN]) -> usize {
    // The bits of the bounds are in their order, and the lowest make way for the child's number.
    const CHILD: u64 = FAN as u64 - 1;
    let mut least = u64::MAX;
    while children != 0 {
        let child = u64::from(children.trailing_zeros()) & CHILD;
        children &= children - 1;
        least = least.min(bounds[child as usize].to_bits() & !CHILD | child);
    }
    (least & CHILD) as usize
}

/// A close bound above the `rank`-th least entry of a leaf.
#[inline(always)]
fn bound_on_rank<S: Simd>(entries: Lanes<Several<S, REGISTERS>>, rank: usize) -> f64 {
    if 4 * rank > 3 * S::LANES {
        return of_rank(entries, rank);
    }
    // For a low rank, the least entry of each lane serves nearly as well, and is ranked far sooner.
    let mut least = entries.part(0);
    unrolled!(k in 1..REGISTERS => least = least.min(entries.part(k)));
    of_rank(least, rank)
}

/// The `rank`-th least of the lanes, counting from 1. It is the greatest that has fewer than that below it.
#[inline(always)]
fn of_rank<A: Arithmetic>(entries: Lanes<A>, rank: usize) -> f64 {
    // A NaN is no entry, and so counts as the greatest.
    let entries = entries.min(entries.constant(f64::INFINITY));
    let mut below = entries.constant(0.0);
    for other in entries.view::<f64>() {
        below = entries.constant(*other).lt(entries).select(below + 1.0, below);
    }
    let candidates = below.lt(entries.constant(rank as f64)).keep(entries);
    f64::from_bits(candidates.view::<u64>().iter().copied().fold(0, u64::max))
}
