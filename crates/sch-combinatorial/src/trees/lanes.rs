//! Tree edit on SIMD lanes: the [`recursion`](super::recursion), with a pair in each lane.
//!
//! The tables of all the keyroots of `x` lie side by side, so that a row is one long loop with no
//! regard for the shape of the other tree. Each lane goes down the tables of its own tree.

use std::collections::HashMap;
use std::f64::consts::LOG2_E;
use std::ops::Range;

use sch_base::simd::{Arithmetic, MOST_LANES, Mask};
use sch_base::{Result, unrolled};

use super::layout::{Layout, Layouts, cheaper_side};
use crate::fast::weight::Weight;
use crate::fast::{Group, Outcome, Pace};

/// Tables lie side by side until they are this wide, which keeps their rows in the cache.
pub(super) const PANEL_COLUMNS: usize = 160;

/// The cost of changing one label into another.
pub(super) type Rename = dyn Fn(&str, &str) -> f64 + Send + Sync;

/// The parameters that are not already in the prepared trees.
#[derive(Clone, Copy)]
pub(super) struct Costs<'a> {
    pub rename: &'a Rename,
    /// The cost of every renaming, if they are all the same.
    pub uniform: Option<f64>,
    pub temperature: f64,
}

/// A forest of `x`: the nodes from the start of a keyroot's subtree to one of them.
struct Column<W> {
    /// The last node, or one past all nodes for the empty forest.
    node: usize,
    /// The column of the forest without that node's subtree.
    before: usize,
    /// Whether that forest is empty, and this one is not.
    is_tree: bool,
    /// Deleting the last node, and deleting all.
    indel: W,
    emptied: W,
}

/// Where a lane is in the forests of its tree.
#[derive(Clone, Copy)]
struct Row {
    node: usize,
    /// The size of the node's subtree.
    size: usize,
    is_first: bool,
    is_tree: bool,
}

/// The costs of a group.
#[inline(always)]
pub(super) fn edit<A: Arithmetic, W: Weight<A>>(
    simd: A,
    costs: Costs<'_>,
    group: Group<'_, Layouts>,
) -> Result<Outcome> {
    let side = cheaper_side(group.x, group.others[0]).0;
    let temperature = costs.temperature;
    let x = &group.x.sides[side];
    let others: Vec<&Layout> = group.others.iter().map(|y| &y.sides[side]).collect();
    let width = x.nodes.len() + 1;
    let height = others.iter().map(|y| y.nodes.len()).max().unwrap_or(0);
    let Some((mut paired, lowest)) = renamings::<A, W>(simd, costs, &group, side, height) else {
        return Ok(Outcome::default());
    };
    let (x_indels, indels) = indel_weights(x, &others, temperature, W::of_cost);
    let none = W::splat(simd, W::NONE);
    let free = W::splat(simd, W::FREE);
    let mut pace = Pace::new(group.cx);
    let mut sums = [W::NONE; MOST_LANES];
    let mut pairs = vec![none; width];
    // There is room for the widest panel, because a table that grows is held twice.
    let widest = PANEL_COLUMNS.min(x.span as usize + x.keyroots.len()).max(width);
    let mut forests = Vec::with_capacity((height + 1) * widest);

    let mut keyroots = x.keyroots.as_slice();
    while !keyroots.is_empty() {
        let (columns, nodes) = panel::<A, W>(simd, x, &x_indels, &mut keyroots);
        // Row 0 is the empty forest, and the others are a ring.
        let stride = columns.len();
        forests.resize(forests.len().max((height + 1) * stride), none);
        for (cell, column) in forests.iter_mut().zip(&columns) {
            *cell = column.emptied;
        }
        let mut cursors: Vec<_> =
            others.iter().map(|tree| Rows { tree, keyroot: 0, done: 0 }).collect();
        let mut slot = height;
        for _ in 0..others.iter().map(|y| y.span as usize).max().unwrap_or(0) {
            let idle = Row { node: 0, size: height, is_first: true, is_tree: false };
            let mut at = [idle; MOST_LANES];
            let mut indel = none;
            for (lane, cursor) in cursors.iter_mut().enumerate() {
                if let Some(row) = cursor.next() {
                    at[lane] = row;
                    indel.set_lane(lane, indels[lane][row.node]);
                }
            }
            let above = slot;
            slot = if slot == height { 1 } else { slot + 1 };
            let lanes_where = |test: fn(&Row) -> bool| {
                at[..A::LANES].iter().rev().fold(0, |bits, row| bits << 1 | u64::from(test(row)))
            };
            let first = simd.mask(lanes_where(|row| row.is_first));
            let whole = simd.mask(lanes_where(|row| row.is_tree));
            let sources = by_lane::<A, _>(|lane| &paired[at[lane].node * width..][nodes.clone()]);
            for (node, pair) in pairs[nodes.clone()].iter_mut().enumerate() {
                *pair = merge(simd, |lane| &sources[lane][node]);
            }

            // The row that is being written is only asked for by lanes that will not use it.
            let (earlier, rest) = forests.split_at_mut(slot * stride);
            let (row, later) = rest.split_at_mut(stride);
            let stored = |number: usize| match number.checked_sub(slot + 1) {
                Some(after) => &later[after * stride..][..stride],
                None => &earlier[if number == slot { 0 } else { number * stride }..][..stride],
            };
            let back = |Row { size, is_tree, .. }| {
                if is_tree {
                    0
                } else if slot > size {
                    slot - size
                } else {
                    slot + height - size
                }
            };
            let above = stored(above);
            let before = by_lane::<A, _>(|lane| stored(back(at[lane])));
            let step = Step { above, before, first, whole, indel, free };
            step.fill(simd, &columns, row, &mut pairs, none);

            for lane in (0..others.len()).filter(|lane| at[*lane].is_tree) {
                let targets = &mut paired[at[lane].node * width..][nodes.clone()];
                for (target, pair) in targets.iter_mut().zip(&pairs[nodes.clone()]) {
                    target.set_lane(lane, pair.lane(lane));
                }
                sums[lane] = row[stride - 1].lane(lane);
            }
            pace.spend(stride)?;
        }
    }

    let mut outcome = Outcome::default();
    for (lane, y) in others.iter().enumerate() {
        // A mapping keeps the postorder, so there are fewer than 2^nodes.
        let nodes = (x.nodes.len() + y.nodes.len()) as f64;
        let lowest =
            x.indels.iter().chain(&y.indels).fold(lowest, |lowest, cost| lowest.min(*cost));
        let gain = nodes * (1.0 - lowest * LOG2_E / temperature) + (4.0 * x.span * y.span).log2();
        outcome.push(W::to_cost(sums[lane], temperature, gain));
    }
    Ok(outcome)
}

/// The weights of deleting each node of `x`, and of each of the others.
#[inline(never)]
fn indel_weights<T>(
    x: &Layout,
    others: &[&Layout],
    temperature: f64,
    weigh: fn(f64, f64) -> T,
) -> (Vec<T>, Vec<Vec<T>>) {
    let of = |tree: &Layout| tree.indels.iter().map(|cost| weigh(*cost, temperature)).collect();
    (of(x), others.iter().map(|y| of(y)).collect())
}

/// What a row is computed from.
struct Step<'a, A: Arithmetic, W> {
    above: &'a [W],
    /// For each lane, the row of its forest without the last subtree.
    before: [&'a [W]; MOST_LANES],
    /// The lanes whose forest is one node, and those whose forest is one tree.
    first: Mask<A>,
    whole: Mask<A>,
    indel: W,
    free: W,
}

impl<A: Arithmetic, W: Weight<A>> Step<'_, A, W> {
    #[inline(always)]
    fn fill(self, simd: A, columns: &[Column<W>], row: &mut [W], pairs: &mut [W], none: W) {
        let before = by_lane::<A, _>(|lane| &self.before[lane][..columns.len()]);
        let mut kept = none;
        let mut diagonal = none;
        for ((column, cell), above) in columns.iter().zip(row).zip(self.above) {
            let above = column.emptied.or_else(self.first, *above);
            let mut pair = pairs[column.node];
            if column.is_tree {
                pair = pair.both(diagonal.or_else(self.whole, self.free)).tidy();
                pairs[column.node] = pair;
            }
            let together = merge(simd, |lane| &before[lane][column.before]).both(pair);
            kept = kept.both_or(column.indel, together).tidy();
            *cell = above.both_or(self.indel, kept).tidy();
            diagonal = above;
        }
    }
}

/// Each lane from its own value.
#[inline(always)]
fn merge<'a, A: Arithmetic, W: Weight<A> + 'a>(simd: A, value: impl Fn(usize) -> &'a W) -> W {
    let mut merged = *value(0);
    for lane in 1..A::LANES {
        merged = value(lane).or_else(simd.mask(1 << lane), merged);
    }
    merged
}

#[inline(always)]
fn by_lane<A: Arithmetic, T: Copy>(value: impl Fn(usize) -> T) -> [T; MOST_LANES] {
    let mut values = [value(0); MOST_LANES];
    unrolled!(lane in 1..A::LANES => values[lane] = value(lane));
    values
}

/// The nodes of each keyroot's subtree in turn.
struct Rows<'a> {
    tree: &'a Layout,
    keyroot: usize,
    done: usize,
}

impl Iterator for Rows<'_> {
    type Item = Row;

    #[inline]
    fn next(&mut self) -> Option<Row> {
        let root = *self.tree.keyroots.get(self.keyroot)?;
        let firsts = &self.tree.firsts;
        let node = firsts[root] + self.done;
        let is_first = self.done == 0;
        if node == root {
            self.keyroot += 1;
            self.done = 0;
        } else {
            self.done += 1;
        }
        Some(Row {
            node,
            size: node + 1 - firsts[node],
            is_first,
            is_tree: firsts[node] == firsts[root],
        })
    }
}

/// Takes the next keyroots, and returns their columns and the range of their nodes.
#[inline(always)]
fn panel<A: Arithmetic, W: Weight<A>>(
    simd: A,
    x: &Layout,
    indels: &[W::Scalar],
    keyroots: &mut &[usize],
) -> (Vec<Column<W>>, Range<usize>) {
    let mut columns = Vec::with_capacity(PANEL_COLUMNS);
    let mut nodes = (usize::MAX, 0);
    while let Some(&root) = keyroots.first() {
        let start = x.firsts[root];
        let empty = columns.len();
        if empty > 0 && empty + root - start + 2 > PANEL_COLUMNS {
            break;
        }
        *keyroots = &keyroots[1..];
        nodes = (nodes.0.min(start), root + 1);
        let indel = W::splat(simd, W::NONE);
        let mut emptied = W::splat(simd, W::FREE);
        columns.push(Column { node: x.nodes.len(), before: empty, is_tree: false, indel, emptied });
        for (node, &indel) in (start..).zip(&indels[start..=root]) {
            let indel = W::splat(simd, indel);
            emptied = emptied.both(indel).tidy();
            let before = empty + x.firsts[node] - start;
            columns.push(Column { node, before, is_tree: before == empty, indel, emptied });
        }
    }
    (columns, nodes.0..nodes.1)
}

/// The weights of renaming each node of the others (rows) as each of `x`, and the least cost or 0.
/// `None` if a cost is no number.
#[inline(always)]
fn renamings<A: Arithmetic, W: Weight<A>>(
    simd: A,
    costs: Costs<'_>,
    group: &Group<'_, Layouts>,
    side: usize,
    height: usize,
) -> Option<(Vec<W>, f64)> {
    let width = group.x.labels.len() + 1;
    let mut lowest = 0.0f64;
    if let Some(cost) = costs.uniform {
        let (x_labels, others) = label_numbers(group, side, A::LANES, height);
        let [same, changed] =
            [W::FREE, W::of_cost(cost, costs.temperature)].map(|weight| W::splat(simd, weight));
        let mut weights = vec![changed; height * width];
        for (row, labels) in weights.chunks_mut(width).zip(others.chunks(A::LANES)) {
            let labels = simd.load(labels);
            for (weight, x_label) in row.iter_mut().zip(&x_labels) {
                *weight = same.or_else(labels.equals(simd.splat(*x_label)), changed);
            }
        }
        return Some((weights, lowest));
    }
    let mut weights = vec![W::splat(simd, W::FREE); height * width];
    for (lane, y) in group.others.iter().enumerate() {
        for (label, row) in y.labels_of(side).zip(weights.chunks_mut(width)) {
            for (x_label, weight) in group.x.labels_of(side).zip(row) {
                let cost = Some((costs.rename)(x_label, label))
                    .filter(|cost| *cost > f64::NEG_INFINITY)?;
                lowest = lowest.min(cost);
                weight.set_lane(lane, W::of_cost(cost, costs.temperature));
            }
        }
    }
    Some((weights, lowest))
}

/// Numbers that are equal where a label equals one of `x`: for the nodes of `x`, and for those of the
/// others, row after row of lanes.
pub(super) fn label_numbers(
    group: &Group<'_, Layouts>,
    side: usize,
    lanes: usize,
    height: usize,
) -> (Vec<f64>, Vec<f64>) {
    let mut numbers: HashMap<&str, f64> = HashMap::new();
    let labels = group.x.labels_of(side).enumerate();
    let of_x = labels.map(|(node, label)| *numbers.entry(label).or_insert(node as f64)).collect();
    let mut others = vec![-1.0; height * lanes];
    for (lane, y) in group.others.iter().enumerate() {
        for (row, label) in others.chunks_mut(lanes).zip(y.labels_of(side)) {
            row[lane] = numbers.get(label).copied().unwrap_or(-1.0);
        }
    }
    (of_x, others)
}
