//! The few nearest neighbours of a cluster, with a bound on all the others.
//!
//! Under Ward's linkage, a union is no nearer to a third cluster than the nearer of its parts was. So however other
//! clusters merge, one that takes in none of those listed stays at or beyond the bound.

use super::forest::Neighbour;
use crate::ties::with_ties;

/// The most neighbours of a list. More take longer to find and to keep up than the searches that they save.
pub(super) const LISTED: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Shortlist {
    /// The nearest first.
    neighbours: [Neighbour; LISTED],
    count: usize,
    /// No cluster that is not listed is nearer than this.
    pub bound: f64,
    /// The number of joins that had been made when the neighbours were listed.
    pub joins_seen: usize,
}

impl Shortlist {
    pub fn empty(bound: f64, joins_seen: usize) -> Self {
        Self { neighbours: [Neighbour::default(); LISTED], count: 0, bound, joins_seen }
    }

    pub fn neighbours(&self) -> &[Neighbour] {
        &self.neighbours[..self.count]
    }

    /// The least dissimilarity that is listed, or infinity.
    pub fn least(&self) -> f64 {
        self.neighbours().first().map_or(f64::INFINITY, |nearest| nearest.dissimilarity)
    }

    /// Those that tie with the least.
    pub fn nearest(&self) -> impl Iterator<Item = &Neighbour> {
        let limit = with_ties(self.least());
        self.neighbours().iter().take_while(move |listed| listed.dissimilarity <= limit)
    }

    /// Whether a cluster that is not listed may be among the nearest, and a new search could tell more. It could
    /// not if a copy is listed, or if the whole list ties at the bound.
    pub fn is_worth_renewing(&self) -> bool {
        let limit = with_ties(self.least());
        let is_full_of_ties =
            self.count == LISTED && self.neighbours[LISTED - 1].dissimilarity <= limit;
        limit > 0.0 && self.bound <= limit && !(is_full_of_ties && self.least() <= self.bound)
    }

    /// The nearest of all the clusters, if it is listed and no other ties with it.
    pub fn clear_nearest(&self) -> Option<Neighbour> {
        let (nearest, others) = self.neighbours().split_first()?;
        let second = others.first().map_or(f64::INFINITY, |second| second.dissimilarity);
        (with_ties(nearest.dissimilarity) < second.min(self.bound)).then_some(*nearest)
    }

    pub fn contains(&self, cluster: usize) -> bool {
        self.neighbours().iter().any(|listed| listed.cluster == cluster)
    }

    /// Lists a cluster that is not listed yet. If there is no room, the farthest drops out and lowers the bound.
    pub fn insert(&mut self, new: Neighbour) {
        if self.count == LISTED {
            let farthest = self.neighbours[LISTED - 1].dissimilarity;
            self.bound = self.bound.min(farthest.max(new.dissimilarity));
            if farthest <= new.dissimilarity {
                return;
            }
            self.count -= 1;
        }
        let mut place = self.count;
        while place > 0 && new.dissimilarity < self.neighbours[place - 1].dissimilarity {
            self.neighbours[place] = self.neighbours[place - 1];
            place -= 1;
        }
        self.neighbours[place] = new;
        self.count += 1;
    }

    /// Takes in what a search among other clusters has found.
    pub fn absorb(&mut self, other: &Self) {
        self.bound = self.bound.min(other.bound);
        for &neighbour in other.neighbours() {
            if !self.contains(neighbour.cluster) {
                self.insert(neighbour);
            }
        }
    }
}
