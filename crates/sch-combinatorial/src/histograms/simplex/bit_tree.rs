//! A basis for small problems, in which a set of arcs is one machine word.

use std::hint::select_unpredictable;

use sch_base::simd::MOST_LANES;

use super::basis::{Basis, Shipment};
use super::costs::Costs;
use super::start::{Link, Start};

const SLOTS: usize = u64::BITS as usize;

/// Each arc has a slot, and each node the set of slots on its path to the root. A cycle is then the
/// exclusive or of two paths, and a pivot has few branches to mispredict.
pub(super) struct BitTree {
    rows: usize,
    nodes: usize,
    paths: [u64; SLOTS],
    potentials: [f64; SLOTS + MOST_LANES],
    /// The row and the column of each slot's arc, as nodes.
    ends: [[u8; 2]; SLOTS],
    flows: [f64; SLOTS],
    used: u64,
    /// The arcs that point towards the root.
    upward: u64,
}

impl BitTree {
    pub const MOST_NODES: usize = SLOTS;

    pub fn new(start: &Start, costs: &Costs) -> Self {
        let mut tree = Self {
            rows: costs.rows(),
            nodes: costs.nodes(),
            paths: [0; SLOTS],
            potentials: [0.0; SLOTS + MOST_LANES],
            ends: [[0; 2]; SLOTS],
            flows: [0.0; SLOTS],
            used: (u64::MAX >> (SLOTS - costs.nodes())) ^ (1 << start.root),
            upward: (1 << costs.rows()) - 1,
        };
        for &Link { node, parent, flow } in start.links.iter().rev() {
            tree.paths[node] = tree.paths[parent] | 1 << node;
            tree.potentials[node] = tree.potentials[parent] + costs.rise(node, parent);
            tree.ends[node] = [node.min(parent) as u8, node.max(parent) as u8];
            tree.flows[node] = flow;
        }
        tree
    }

    /// The arcs from this one to the root, itself included.
    fn path_from(&self, slot: usize) -> u64 {
        let [row, column] = self.ends[slot];
        self.paths[usize::from(row)] | self.paths[usize::from(column)]
    }

    /// The highest of the emptied arcs above the column or, if it has none, the lowest above the row.
    fn with_spare_memory(&self, emptied: u64, above_column: u64) -> usize {
        if emptied.is_power_of_two() {
            return emptied.trailing_zeros() as usize;
        }
        // The paths on one side contain each other, so the longer is the larger number.
        let last = match emptied & above_column {
            0 => slots(emptied).max_by_key(|&slot| self.path_from(slot)),
            on_its_side => slots(on_its_side).min_by_key(|&slot| self.path_from(slot)),
        };
        last.expect("the arc with the least flow is emptied")
    }
}

impl Basis for BitTree {
    fn potentials(&self) -> &[f64] {
        &self.potentials[..self.nodes + MOST_LANES]
    }

    /// So small a tree takes too few pivots for it to pay.
    fn refresh_potentials(&mut self, _: &Costs) {}

    #[inline(always)]
    fn pivot(&mut self, row: usize, column: usize, reduced_cost: f64) {
        let above_row = self.paths[row];
        let above_column = self.paths[column];
        let cycle = above_row ^ above_column;
        // Mass goes down to the row and up from the column, against these arcs.
        let against = cycle & !(above_row ^ self.upward);
        // Flows are not negative, so they are ordered as their bits are.
        let least = slots(against).fold(u64::MAX, |least, k| least.min(self.flows[k].to_bits()));
        let mut emptied = 0;
        for slot in slots(cycle) {
            emptied |= u64::from(self.flows[slot].to_bits() == least) << slot;
            self.flows[slot] += f64::from_bits(least | (against >> slot) << 63);
        }
        let slot = self.with_spare_memory(emptied & against, above_column);

        // The subtree below the leaving arc now hangs on the new one, which takes over its slot.
        let (above_new_top, shift) = select_unpredictable(
            above_row >> slot & 1 == 1,
            (above_row, reduced_cost),
            (above_column, -reduced_cost),
        );
        self.upward ^= above_new_top & !self.path_from(slot);
        self.ends[slot] = [row as u8, column as u8];
        self.flows[slot] = f64::from_bits(least);
        let detour = cycle ^ 1 << slot;
        let count = self.nodes.next_multiple_of(4);
        for (path, potential) in self.paths[..count].iter_mut().zip(&mut self.potentials) {
            let in_subtree = (*path >> slot & 1).wrapping_neg();
            *path ^= in_subtree & detour;
            *potential += f64::from_bits(in_subtree & shift.to_bits());
        }
    }

    fn shipments(&self) -> Vec<Shipment> {
        let mut shipments = Vec::with_capacity(self.nodes);
        for slot in slots(self.used) {
            let [row, column] = self.ends[slot].map(usize::from);
            shipments.push(Shipment { row, column: column - self.rows, mass: self.flows[slot] });
        }
        shipments
    }
}

/// The positions of the bits that are set, from the lowest.
fn slots(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        if set == 0 {
            return None;
        }
        let slot = set.trailing_zeros() as usize;
        set &= set - 1;
        Some(slot)
    })
}
