//! The nearest-neighbour chain algorithm (Müllner 2011).
//!
//! The chain goes from a cluster to its nearest neighbour, and on to that one's, until two clusters are each other's
//! nearest. Those are merged, and it goes on from the cluster before them. Of the clusters that tie as the nearest, it
//! takes the one that it came from, and else the first.

use sch_base::resources::task::Task;
use sch_base::{Context, Result};

use super::forest::{Forest, Join, Neighbour};

/// What knows the dissimilarities between the clusters.
pub(super) trait Dissimilarities {
    /// The first of the clusters that tie as the nearest to the `tip` of the chain. There is none if the `link` by
    /// which the chain came to it ties with them. That is infinite at the start of the chain.
    fn nearer(&mut self, tip: usize, link: f64, forest: &Forest) -> Result<Option<Neighbour>>;

    /// Makes a union. The `forest` is still as it was before.
    fn merge(&mut self, join: &Join, forest: &Forest) -> Result<()>;
}

/// The joins of `n` objects, in the order in which the chain finds them.
pub(super) fn run(n: usize, known: &mut dyn Dissimilarities, cx: &Context) -> Result<Vec<Join>> {
    let mut forest = Forest::new(n);
    let task = Task::start(cx, "merging", n as u64)?;
    // Each cluster is there with its dissimilarity to the one before it.
    let mut chain: Vec<Neighbour> = Vec::new();
    let mut is_in_chain = vec![false; n];
    while forest.count() > 1 {
        if chain.is_empty() {
            chain.push(Neighbour { cluster: forest.first, dissimilarity: f64::INFINITY });
        }
        let tip = chain[chain.len() - 1];
        is_in_chain[tip.cluster] = true;
        let nearer = known.nearer(tip.cluster, tip.dissimilarity, &forest)?;
        // Near ties can lead back into the chain, whose links then all but tie.
        if let Some(next) = nearer.filter(|next| !is_in_chain[next.cluster]) {
            chain.push(next);
            continue;
        }
        // A chain ends at its start only if that is infinitely far from all, which `join_of` refuses.
        let previous = chain[chain.len().saturating_sub(2)].cluster;
        let join = forest.join_of(previous, tip)?;
        chain.truncate(chain.len() - 2);
        is_in_chain[tip.cluster] = false;
        is_in_chain[previous] = false;
        known.merge(&join, &forest)?;
        forest.record(join);
        task.advance(1)?;
    }
    Ok(forest.joins)
}
