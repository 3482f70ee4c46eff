//! What the simplex method needs of a spanning tree.

use super::costs::Costs;

/// Mass that goes from a row to a column.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shipment {
    pub row: usize,
    pub column: usize,
    pub mass: f64,
}

/// A rooted spanning tree with a flow on each arc. Its nodes are the rows and then the columns, and
/// each arc leads from a row to a column.
///
/// The tree is strongly feasible: an arc without flow points towards the root, so its lower end is
/// a row. Pivots that move no mass then cannot return to an earlier tree.
pub(super) trait Basis {
    /// A number for each node, and padding for a full register after the last. The reduced cost of
    /// an arc, `cost + potential(column) − potential(row)`, is 0 in the tree.
    fn potentials(&self) -> &[f64];

    /// Removes the rounding errors that pivots have left in the potentials, where that pays.
    fn refresh_potentials(&mut self, costs: &Costs);

    /// Adds the arc between two nodes, and sends as much as possible round the cycle that it closes.
    ///
    /// One of the arcs that this empties leaves. To keep the tree strongly feasible, it is the last
    /// on the way from the top of the cycle down to `row`, and from `column` up again.
    fn pivot(&mut self, row: usize, column: usize, reduced_cost: f64);

    /// All the arcs, even those without flow.
    fn shipments(&self) -> Vec<Shipment>;
}
