//! Tree edit of a single pair, where all renamings cost one whole number and all deletions another.
//!
//! The [`recursion`](super::recursion) is run on *gains*: what a mapping saves against deleting one
//! forest and inserting the other. Leaving a node out then gains nothing, so a cell waits for its left
//! neighbour only to take a maximum.
//!
//! The tables of several keyroots of `x` lie side by side in a *panel*. Each has a *floor* added to its
//! gains, which is above all those of the table before it. So a row is one loop with one running maximum.

use sch_base::Result;

use super::lanes::{PANEL_COLUMNS, label_numbers};
use super::layout::{Layout, Layouts, cheaper_side};
use crate::fast::{Group, Pace};

/// A forest of `x`: the nodes from the start of a keyroot's subtree to one of them.
#[derive(Clone, Copy)]
struct Column {
    /// The last node, or one past all nodes for the empty forest.
    node: u32,
    /// The column of the forest without that node's subtree.
    before: u32,
}

/// The tables of some keyroots.
#[derive(Default)]
struct Panel {
    columns: Vec<Column>,
    floors: Vec<u32>,
    /// The columns whose forest is one tree.
    trees: Vec<usize>,
}

impl Panel {
    /// Takes the next keyroots. Their floors are `step` apart.
    fn of(x: &Layout, keyroots: &mut &[usize], step: u32) -> Self {
        let mut panel = Self::default();
        let mut floor = 0;
        while let Some(&root) = keyroots.first() {
            let start = x.firsts[root];
            let empty = panel.columns.len();
            if empty > 0 && empty + root - start + 2 > PANEL_COLUMNS {
                break;
            }
            *keyroots = &keyroots[1..];
            panel.columns.push(Column { node: x.nodes.len() as u32, before: empty as u32 });
            for node in start..=root {
                let before = empty + x.firsts[node] - start;
                panel.trees.extend((before == empty).then_some(panel.columns.len()));
                panel.columns.push(Column { node: node as u32, before: before as u32 });
            }
            floor += step;
            panel.floors.resize(panel.columns.len(), floor);
        }
        panel
    }
}

/// The least cost, unless the costs are not whole or the gains could overflow.
pub(super) fn least_cost(
    group: &Group<'_, Layouts>,
    rename: f64,
    indel: f64,
) -> Result<Option<f64>> {
    let (side, _) = cheaper_side(group.x, group.others[0]);
    let x = &group.x.sides[side];
    let y = &group.others[0].sides[side];
    let n = x.nodes.len();
    let m = y.nodes.len();
    let most_gain = 2.0 * indel * n.min(m) as f64;
    let are_whole = rename.fract() == 0.0 && indel.fract() == 0.0;
    if !are_whole || most_gain * PANEL_COLUMNS as f64 > f64::from(u32::MAX) {
        return Ok(None);
    }
    // A renaming that costs more than leaving both nodes out stands for doing just that.
    let gain_if_equal = (2.0 * indel) as u32;
    let gain_if_renamed = (2.0 * indel - rename).max(0.0) as u32;
    let (x_labels, y_labels) = label_numbers(group, side, 1, m);

    // For each node of `y`, the gain of pairing its subtree with each of `x`, root with root.
    let mut paired = vec![0; m * (n + 1)];
    let mut forests = Vec::new();
    let mut pace = Pace::new(group.cx);
    let mut gain = 0;
    let mut keyroots = &x.keyroots[..];
    while !keyroots.is_empty() {
        let Panel { columns, floors, trees } = Panel::of(x, &mut keyroots, most_gain as u32);
        let width = columns.len();
        forests.resize(forests.len().max((m + 1) * width), 0);
        forests[..width].copy_from_slice(&floors);
        for &root in &y.keyroots {
            let start = y.firsts[root];
            for node in start..=root {
                let (earlier, later) = forests.split_at_mut((node - start + 1) * width);
                let above = &earlier[(node - start) * width..];
                let before = &earlier[(y.firsts[node] - start) * width..][..width];
                let paired = &mut paired[node * (n + 1)..][..=n];
                if y.firsts[node] == start {
                    for &column in &trees {
                        let other = columns[column].node as usize;
                        let are_equal = x_labels[other] == y_labels[node];
                        let of_roots = if are_equal { gain_if_equal } else { gain_if_renamed };
                        paired[other] = above[column - 1] - floors[column] + of_roots;
                    }
                }
                fill_row(&columns, [above, before, paired], &mut later[..width]);
                pace.spend(width)?;
            }
        }
        gain = forests[(m + 1) * width - 1] - floors[width - 1];
    }
    Ok(Some(indel * (n + m) as f64 - f64::from(gain)))
}

/// `before` is the row of the forest of `y` without its last subtree.
#[inline]
fn fill_row(columns: &[Column], [above, before, paired]: [&[u32]; 3], row: &mut [u32]) {
    let mut best = 0;
    for ((column, &above), cell) in columns.iter().zip(above).zip(row) {
        let together = before[column.before as usize] + paired[column.node as usize];
        best = best.max(together.max(above));
        *cell = best;
    }
}
