//! Shortest-path metrics.

use petgraph::algo::dijkstra;
use petgraph::graph::{NodeIndex, UnGraph};

use crate::internal::budget::{afford, reserve};
use crate::internal::parallel;
use crate::internal::task::Task;
use crate::internal::text::Exact;
use crate::{Context, Matrix, Result, SquaredDistances, invalid_data};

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
        let (what, size) = (format!("the shortest paths among {nodes} nodes"), nodes as f64);
        reserve(cx, size * size + 4.0 * edges.len() as f64, &what, "take a part of the graph")?;
        afford(cx, 200.0 * size * (size + edges.len() as f64), &what, "take a part of the graph")?;
        let mut graph = UnGraph::<(), f64, usize>::with_capacity(nodes, edges.len());
        (0..nodes).for_each(|_| _ = graph.add_node(()));
        for &(from, to, length) in edges {
            if from.max(to) >= nodes {
                return Err(invalid_data!("an edge joins them, but there are only {nodes} nodes")
                    .at_pair(from, to));
            }
            if !(0.0..f64::INFINITY).contains(&length) {
                let error = invalid_data!(
                    "their edge has the length {}, but it must be finite and not negative",
                    Exact(length)
                );
                return Err(error.at_pair(from, to));
            }
            graph.add_edge(NodeIndex::new(from), NodeIndex::new(to), length);
        }

        let (task, mut lengths) =
            (Task::start(cx, "shortest paths", nodes as u64)?, Matrix::zeros(nodes, nodes)?);
        parallel::for_each(
            cx,
            lengths.as_mut_slice().chunks_mut(nodes.max(1)).enumerate(),
            |(i, row)| {
                let reached = dijkstra(&graph, NodeIndex::new(i), None, |edge| *edge.weight());
                for (j, length) in row.iter_mut().enumerate() {
                    *length = *reached.get(&NodeIndex::new(j)).ok_or_else(|| {
                        invalid_data!(
                            "no path joins them; connect the graph, or take one component at a time"
                        )
                        .at_pair(i, j)
                    })?;
                }
                task.advance(1)
            },
        )?;
        Self::from_distances(lengths, cx)
    }
}
