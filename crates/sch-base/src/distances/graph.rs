//! The shortest-path metric of a graph, by Dijkstra's algorithm from each node in turn.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::stored::SquaredDistances;
use crate::invalid_data;
use crate::matrices::Matrix;
use crate::messages::error::Result;
use crate::messages::text::Exact;
use crate::resources::budget::{afford, reserve, sharing};
use crate::resources::context::Context;
use crate::resources::parallel;
use crate::resources::task::Task;

/// Roughly the operations for each node and each edge that one search visits.
const VISIT_WORK: f64 = 200.0;
/// The `f64` values that an edge takes: a node and a length, in the lists of both its ends.
const EDGE_SIZE: f64 = 4.0;
/// Roughly the `f64` values for each node that the queue of a search takes.
const QUEUE_SIZE: f64 = 8.0;

/// For each node, the nodes that an edge joins it to, with the length of that edge.
type Adjacency = Vec<Vec<(usize, f64)>>;

impl SquaredDistances {
    /// The shortest-path distances of an undirected graph, from its edges `(from, to, length)`.
    ///
    /// ```
    /// use sch_core::{Context, SquaredDistances};
    ///
    /// let edges = [(0, 1, 1.0), (1, 2, 2.0), (0, 2, 9.0)];
    /// let paths = SquaredDistances::from_graph(3, &edges, &Context::new())?;
    /// assert_eq!(paths.into_distances().row(0), [0.0, 1.0, 3.0]);
    /// # Ok::<(), sch_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the graph is not connected, an edge has a node beyond `nodes` or a length that is negative
    /// or not finite, or the work is beyond a budget.
    pub fn from_graph(nodes: usize, edges: &[(usize, usize, f64)], cx: &Context) -> Result<Self> {
        let what = format!("the shortest paths among {nodes} nodes");
        let n = nodes as f64;
        let memory = n * n + EDGE_SIZE * edges.len() as f64;
        reserve(cx, memory, &what, "take a part of the graph")?;
        afford(cx, VISIT_WORK * n * (n + edges.len() as f64), &what, "take a part of the graph")?;
        let neighbours = adjacency(nodes, edges)?;

        let task = Task::start(cx, "shortest paths", nodes as u64)?;
        let mut lengths = Matrix::zeros(nodes, nodes)?;
        let rows = lengths.as_mut_slice().chunks_mut(nodes.max(1)).enumerate();
        parallel::for_each(&sharing(cx, memory, QUEUE_SIZE * n), rows, |(i, row)| {
            if let Some(j) = shortest_paths(&neighbours, i, row) {
                let error = invalid_data!(
                    "no path joins them; connect the graph, or take one component at a time"
                );
                return Err(error.at_pair(i, j));
            }
            task.advance(1)
        })?;
        Self::from_distances(lengths, cx)
    }
}

/// Checks the edges, and lists them by node.
fn adjacency(nodes: usize, edges: &[(usize, usize, f64)]) -> Result<Adjacency> {
    let mut neighbours = vec![Vec::new(); nodes];
    for &(from, to, length) in edges {
        if from.max(to) >= nodes {
            let error = invalid_data!("an edge joins them, but there are only {nodes} nodes");
            return Err(error.at_pair(from, to));
        }
        if !(0.0..f64::INFINITY).contains(&length) {
            let error = invalid_data!(
                "their edge has the length {}, but it must be finite and not negative",
                Exact(length)
            );
            return Err(error.at_pair(from, to));
        }
        neighbours[from].push((to, length));
        neighbours[to].push((from, length));
    }
    Ok(neighbours)
}

/// Dijkstra's algorithm. Writes the length of the shortest path from `start` to each node, and
/// returns the first node that no path reaches, if there is one.
fn shortest_paths(neighbours: &Adjacency, start: usize, lengths: &mut [f64]) -> Option<usize> {
    // NaN marks a node that is not reached yet, since a sum of lengths may overflow to infinity.
    lengths.fill(f64::NAN);
    lengths[start] = 0.0;
    // Numbers that are not negative have the same order as their bits.
    let mut queue = BinaryHeap::from([Reverse((0f64.to_bits(), start))]);
    while let Some(Reverse((bits, node))) = queue.pop() {
        let length = f64::from_bits(bits);
        if length > lengths[node] {
            continue;
        }
        for &(next, edge) in &neighbours[node] {
            if lengths[next].is_nan() || length + edge < lengths[next] {
                lengths[next] = length + edge;
                queue.push(Reverse((lengths[next].to_bits(), next)));
            }
        }
    }
    lengths.iter().position(|length| length.is_nan())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numerics::random::Random;

    #[test]
    fn shortest_paths_equal_those_of_floyd_and_warshall() {
        let n = 30;
        let mut random = Random::new(0);
        let mut edges: Vec<_> = (1..n).map(|i| (i - 1, i, 9.0)).collect();
        edges.extend((0..60).map(|_| (random.index(n), random.index(n), random.index(8) as f64)));
        let mut want = Matrix::from_fn(n, n, |i, j| if i == j { 0.0 } else { f64::INFINITY });
        for &(i, j, length) in &edges {
            want[(i, j)] = want[(i, j)].min(length);
            want[(j, i)] = want[(i, j)];
        }
        for via in 0..n {
            want = Matrix::from_fn(n, n, |i, j| want[(i, j)].min(want[(i, via)] + want[(via, j)]));
        }
        let got = SquaredDistances::from_graph(n, &edges, &Context::new()).unwrap();
        assert_eq!(got.into_distances(), want);
        assert!(SquaredDistances::from_graph(n + 1, &edges, &Context::new()).is_err());
    }
}
