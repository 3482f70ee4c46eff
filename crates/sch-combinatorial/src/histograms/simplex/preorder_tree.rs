//! A basis of any size, which keeps its nodes in preorder.

use std::hint::select_unpredictable;
use std::ops::Range;

use sch_base::simd::MOST_LANES;

use super::basis::{Basis, Shipment};
use super::costs::Costs;
use super::start::{Link, Start};

#[derive(Clone, Copy)]
struct Node {
    parent: u32,
    /// The nodes in its subtree, itself included.
    size: u32,
    /// On the arc to its parent.
    flow: f64,
}

/// Every subtree is a slice of one array. So a pivot moves it by copying memory, and updates its
/// potentials without following a chain of pointers.
pub(super) struct PreorderTree {
    rows: usize,
    nodes: Vec<Node>,
    order: Vec<u32>,
    /// The place of each node in `order`.
    places: Vec<u32>,
    potentials: Vec<f64>,
    /// For a pivot: the nodes from the row and from the column up to, but without, the cycle's top.
    sides: [Vec<u32>; 2],
    /// For a pivot: the subtree that moves, in its new order.
    moved: Vec<u32>,
}

impl PreorderTree {
    pub fn new(Start { root, links }: Start, costs: &Costs) -> Self {
        let count = costs.nodes();
        let mut nodes = vec![Node { parent: root as u32, size: 1, flow: 0.0 }; count];
        let mut order = vec![root as u32; count];
        let mut places = vec![0; count];
        // Places are first counted from that of the parent.
        for &Link { node, parent, flow } in &links {
            nodes[node].parent = parent as u32;
            nodes[node].flow = flow;
            places[node] = nodes[parent].size;
            nodes[parent].size += nodes[node].size;
        }
        for &Link { node, parent, .. } in links.iter().rev() {
            places[node] += places[parent];
            order[places[node] as usize] = node as u32;
        }
        let potentials = vec![0.0; count + MOST_LANES];
        let sides = [Vec::new(), Vec::new()];
        Self { rows: costs.rows(), nodes, order, places, potentials, sides, moved: Vec::new() }
    }

    /// The places of a node's subtree in `order`.
    fn subtree(&self, node: usize) -> Range<usize> {
        let first = self.places[node] as usize;
        first..first + self.nodes[node].size as usize
    }

    /// Lists the nodes from the row and from the column up to their lowest common ancestor.
    fn trace_cycle(&self, row: usize, column: usize, sides: &mut [Vec<u32>; 2]) {
        for side in sides.iter_mut() {
            side.clear();
        }
        let mut top = row;
        let mut node = column;
        let place = self.places[column];
        while place.wrapping_sub(self.places[top]) >= self.nodes[top].size {
            sides[0].push(top as u32);
            top = self.nodes[top].parent as usize;
        }
        while node != top {
            sides[1].push(node as u32);
            node = self.nodes[node].parent as usize;
        }
    }

    /// The side of the arc that leaves, the place of its lower end on that side, and its flow. On
    /// each side, the first arc and every second one after it lose flow.
    fn with_spare_memory(&self, sides: &[Vec<u32>; 2]) -> (usize, usize, f64) {
        // Flows are not negative, so they are ordered as their bits are.
        let mut least = u64::MAX;
        let mut found = 0;
        for (side, nodes) in sides.iter().enumerate() {
            for step in (0..nodes.len()).step_by(2) {
                let flow = self.nodes[nodes[step] as usize].flow.to_bits();
                // Only on the column's side does the later arc win a tie.
                let wins = if side == 1 { flow <= least } else { flow < least };
                found = select_unpredictable(wins, step + side, found);
                least = least.min(flow);
            }
        }
        (found % 2, found - found % 2, f64::from_bits(least))
    }

    /// Adds `flow` and `−flow` in turn along a path, and `growth` to each subtree.
    fn send(&mut self, path: &[u32], mut flow: f64, growth: i32) {
        for &node in path {
            let node = &mut self.nodes[node as usize];
            node.flow += flow;
            node.size = node.size.wrapping_add_signed(growth);
            flow = -flow;
        }
    }

    /// Turns a path upside down, so that its first node becomes `top`, and lists the subtree in
    /// `moved`. Each node of the path brings what was below it, but for the part before it.
    fn reverse(&mut self, path: &[u32], top: Node) {
        let first = self.places[path[0] as usize] as usize;
        let mut listed = first..first;
        let mut new = top;
        let mut change = -top.flow;
        self.moved.clear();
        for &node in path {
            let subtree = self.subtree(node as usize);
            self.moved.extend_from_slice(&self.order[subtree.start..listed.start]);
            self.moved.extend_from_slice(&self.order[listed.end..subtree.end]);
            let old = std::mem::replace(&mut self.nodes[node as usize], new);
            new = Node { parent: node, size: top.size - old.size, flow: old.flow + change };
            listed = subtree;
            change = -change;
        }
    }

    /// Takes the nodes at `old` out of the order, and puts `moved` right after `parent`.
    fn reinsert(&mut self, old: Range<usize>, parent: usize) {
        let gap = self.places[parent] as usize + 1;
        let size = old.len();
        let (first, changed) = if gap <= old.start {
            self.order.copy_within(gap..old.start, gap + size);
            (gap, gap..old.end)
        } else {
            self.order.copy_within(old.end..gap, old.start);
            (gap - size, old.start..gap)
        };
        self.order[first..first + size].copy_from_slice(&self.moved);
        let places = self.places.as_mut_slice();
        for (place, &node) in changed.clone().zip(&self.order[changed]) {
            places[node as usize] = place as u32;
        }
    }
}

impl Basis for PreorderTree {
    fn potentials(&self) -> &[f64] {
        &self.potentials
    }

    fn refresh_potentials(&mut self, costs: &Costs) {
        for &node in &self.order[1..] {
            let node = node as usize;
            let parent = self.nodes[node].parent as usize;
            self.potentials[node] = self.potentials[parent] + costs.rise(node, parent);
        }
    }

    #[inline(never)]
    fn pivot(&mut self, row: usize, column: usize, reduced_cost: f64) {
        let mut sides = std::mem::take(&mut self.sides);
        self.trace_cycle(row, column, &mut sides);
        let (side, step, flow) = self.with_spare_memory(&sides);

        // The subtree below the leaving arc now hangs on the new one, from the other side.
        let (parent, shift) = [(column, reduced_cost), (row, -reduced_cost)][side];
        let (below, above) = sides[side].split_at(step + 1);
        let subtree = self.subtree(below[step] as usize);
        let size = subtree.len() as u32;
        self.send(above, flow, -size.cast_signed());
        self.send(&sides[1 - side], -flow, size.cast_signed());
        self.reverse(below, Node { parent: parent as u32, size, flow });
        self.reinsert(subtree, parent);
        let potentials = self.potentials.as_mut_slice();
        for &node in &self.moved {
            potentials[node as usize] += shift;
        }
        self.sides = sides;
    }

    fn shipments(&self) -> Vec<Shipment> {
        let shipment = |&node: &u32| {
            let Node { parent, flow, .. } = self.nodes[node as usize];
            let (row, column) = (node.min(parent) as usize, node.max(parent) as usize);
            Shipment { row, column: column - self.rows, mass: flow }
        };
        self.order[1..].iter().map(shipment).collect()
    }
}
