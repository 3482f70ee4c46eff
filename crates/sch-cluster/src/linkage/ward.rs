//! Ward's linkage of points, without their matrix.
//!
//! Each cluster keeps a [`Shortlist`], which mostly tells its nearest neighbour, and a union inherits those of its
//! parts. Where a list leaves the nearest in doubt, all the [`Centroids`] are searched, for several clusters at a time.

use sch_base::buffers::{Buffers, Counted};
use sch_base::resources::budget::reserve;
use sch_base::resources::parallel;
use sch_base::{Context, Matrix, Pairwise, Result};
use sch_core::Neighbours;

use super::centroids::Centroids;
use super::chain::{self, Dissimilarities};
use super::forest::{Forest, Join, Neighbour, SIZE_PER_OBJECT};
use super::roots::Roots;
use super::rounds::{self, Batches};
use super::shortlist::{LISTED, Shortlist};
use crate::ties::with_ties;

/// The memory for each point beside its coordinates, in numbers: its list, its first neighbours, and its slot.
const SIZE_PER_POINT: f64 = (4 * LISTED + 14) as f64;
/// A search that starts with so many candidates looks no farther than they are.
const ENOUGH_CANDIDATES: usize = 3;
/// It looks farther by this share, which keeps those that tie with them clear of the bound.
const MARGIN: f64 = 1e-9;
/// A scan passes over about this many centroids in the time that two comparisons of single pairs take.
const SLOTS_PER_PAIR: usize = 32;
/// The lists that a job brings up to date, in some tens of microseconds.
const LISTS_PER_JOB: usize = 48;

/// The joins of a source that has these `points` for coordinates.
pub(super) fn joins(source: &dyn Pairwise, points: &Matrix, cx: &Context) -> Result<Vec<Join>> {
    let (n, features) = points.shape();
    let size = n as f64 * (2.0 * features as f64 + SIZE_PER_POINT + SIZE_PER_OBJECT);
    reserve(cx, size, format_args!("a tree of {n} objects"), "take kmeans or medoids")?;
    if n == 1 {
        return Ok(Vec::new());
    }
    let nearest = Neighbours::among(source, (LISTED + 1).min(n - 1), cx)?;
    let mut lists = Lists::new(points, &nearest, cx)?;
    if let Some(joins) = rounds::run(n, &mut lists, cx)? {
        return Ok(joins);
    }
    if lists.joins > 0 {
        drop(lists);
        lists = Lists::new(points, &nearest, cx)?;
    }
    chain::run(n, &mut lists, cx)
}

struct Lists<'a> {
    centroids: Centroids<'a>,
    /// They name clusters as those were when they were listed.
    shortlists: Counted<Vec<Shortlist>>,
    roots: Roots,
    /// The number of joins so far.
    joins: usize,
    /// For each cluster, that number after the last join that it took part in.
    changed_at: Vec<usize>,
    /// The unions that a single chain has made since its last search, and whose lists may lack their nearest.
    in_doubt: Vec<usize>,
    cx: &'a Context,
}

impl<'a> Lists<'a> {
    /// The dissimilarities of single points are their squared distances, so they list their `nearest`.
    fn new(points: &'a Matrix, nearest: &Neighbours, cx: &'a Context) -> Result<Self> {
        let shortlist = |(point, squared): (usize, &[f64])| {
            let mut list = Shortlist::empty(f64::INFINITY, 0);
            for (&cluster, &dissimilarity) in nearest.of(point).iter().zip(squared) {
                list.insert(Neighbour { cluster, dissimilarity });
            }
            list
        };
        let shortlists = nearest.squared().iter_rows().enumerate().map(shortlist);
        let mut centroids = Centroids::new(points, cx)?;
        // A measure of profiles gives proportional rows the distance 0, though their coordinates differ by rounding.
        for (point, squared) in nearest.squared().iter_rows().enumerate() {
            let other = nearest.of(point)[0];
            if squared[0] == 0.0 && other < point {
                centroids.coincide(point, other);
            }
        }
        Ok(Self {
            centroids,
            shortlists: cx.count(shortlists.collect()),
            roots: Roots::new(points.rows()),
            joins: 0,
            changed_at: vec![0; points.rows()],
            in_doubt: Vec::new(),
            cx,
        })
    }

    /// Lists for a `cluster` the present clusters of those on an older list.
    fn relist(&self, cluster: usize, older: &Shortlist, list: &mut Shortlist) {
        for listed in older.neighbours() {
            let other = self.roots.shared_of(listed.cluster);
            if other != cluster && !list.contains(other) {
                let dissimilarity = self.centroids.dissimilarity(cluster, other);
                list.insert(Neighbour { cluster: other, dissimilarity });
            }
        }
    }

    fn present_list(&self, cluster: usize) -> Shortlist {
        let older = &self.shortlists[cluster];
        let mut list = Shortlist::empty(older.bound, self.joins);
        self.relist(cluster, older, &mut list);
        list
    }

    /// A list that is up to date if it is worth renewing, and else at least in its nearest. The others that are listed
    /// may have merged, but that has brought none nearer.
    fn sufficient_list(&self, cluster: usize) -> Shortlist {
        let list = &self.shortlists[cluster];
        let is_unchanged = |listed: &Neighbour| self.changed_at[listed.cluster] <= list.joins_seen;
        if list.nearest().all(is_unchanged) && !list.is_worth_renewing() {
            *list
        } else {
            self.present_list(cluster)
        }
    }

    /// Makes a union, but not yet its list.
    fn unite(&mut self, join: &Join) {
        self.centroids.merge(join);
        self.roots.merge(join.parts);
        self.joins += 1;
        join.parts.into_iter().for_each(|part| self.changed_at[part] = self.joins);
    }

    /// The list of a union, from those of its parts.
    fn inherited_list(&self, join: &Join) -> Shortlist {
        let of_parts = join.parts.map(|part| &self.shortlists[part]);
        let bound = bound_of_union(join, of_parts.map(|list| list.bound));
        let mut list = Shortlist::empty(bound, self.joins);
        for older in of_parts {
            self.relist(join.parts[1], older, &mut list);
        }
        list
    }

    /// Makes a list for each of some items, on all threads.
    fn list_each<T: Sync>(
        &self,
        items: &[T],
        list: impl Fn(&T) -> Shortlist + Sync,
    ) -> Result<Vec<Shortlist>> {
        let of_job = |some: &[T]| Ok(Vec::from_iter(some.iter().map(&list)));
        Ok(parallel::map(self.cx, items.chunks(LISTS_PER_JOB), of_job)?.concat())
    }

    /// Makes new lists for some clusters, whose lists are up to date, by a search among all.
    fn renew(&mut self, clusters: &[usize]) -> Result<()> {
        let mut lists = Vec::from_iter(clusters.iter().map(|&cluster| self.shortlists[cluster]));
        for list in &mut lists {
            list.bound = match list.neighbours() {
                [.., farthest] if list.neighbours().len() >= ENOUGH_CANDIDATES => {
                    farthest.dissimilarity * (1.0 + MARGIN) + f64::MIN_POSITIVE
                }
                _ => f64::INFINITY,
            };
        }
        self.centroids.search(clusters, &mut lists, self.cx)?;
        for (&cluster, list) in clusters.iter().zip(lists) {
            self.shortlists[cluster] = list;
        }
        Ok(())
    }

    /// Renews the list of a chain's `tip`. The unions that are in doubt share its search.
    fn renew_with_others(&mut self, tip: usize, forest: &Forest) -> Result<()> {
        let mut clusters = std::mem::take(&mut self.in_doubt);
        clusters.push(tip);
        clusters.retain(|&cluster| forest.sizes[cluster] > 0.0);
        clusters.sort_unstable();
        clusters.dedup();
        for &cluster in &clusters {
            self.shortlists[cluster] = self.present_list(cluster);
        }
        self.renew(&clusters)
    }

    /// The first cluster within `limit` of the `tip`, if there is one before `end`.
    fn first_within(
        &self,
        tip: usize,
        limit: f64,
        end: usize,
        forest: &Forest,
    ) -> Option<Neighbour> {
        let within = |cluster: usize| {
            let dissimilarity = self.centroids.dissimilarity(tip, cluster);
            (cluster != tip && dissimilarity <= limit)
                .then_some(Neighbour { cluster, dissimilarity })
        };
        // If a great many tie, one is among the first.
        let early = end.min(forest.first + forest.count() / SLOTS_PER_PAIR);
        let mut first =
            (forest.first..early).filter(|&other| forest.sizes[other] > 0.0).find_map(within);
        if first.is_none() && early < end {
            for candidate in self.centroids.candidates_within(tip, limit) {
                if candidate < first.map_or(end, |first| first.cluster) {
                    first = within(candidate).or(first);
                }
            }
        }
        first
    }
}

impl Dissimilarities for Lists<'_> {
    fn nearer(&mut self, tip: usize, link: f64, forest: &Forest) -> Result<Option<Neighbour>> {
        if link == 0.0 {
            return Ok(None);
        }
        let mut list = self.sufficient_list(tip);
        let is_linked = link < f64::INFINITY && link <= with_ties(list.least().min(list.bound));
        if !is_linked && list.is_worth_renewing() {
            self.renew_with_others(tip, forest)?;
            list = self.shortlists[tip];
        }
        let limit = with_ties(list.least().min(list.bound));
        if link <= limit {
            return Ok(None);
        }
        let tied = list.neighbours().iter().filter(|listed| listed.dissimilarity <= limit);
        let first_listed = tied.min_by_key(|listed| listed.cluster).copied();
        if limit < list.bound {
            return Ok(first_listed);
        }
        // More clusters may tie than the list holds.
        let end = first_listed.map_or(forest.sizes.len(), |listed| listed.cluster);
        Ok(self.first_within(tip, limit, end, forest).or(first_listed))
    }

    fn merge(&mut self, join: &Join, _: &Forest) -> Result<()> {
        let [_, kept] = join.parts;
        self.unite(join);
        self.shortlists[kept] = self.inherited_list(join);
        if self.shortlists[kept].is_worth_renewing() {
            self.in_doubt.push(kept);
        }
        Ok(())
    }
}

impl Batches for Lists<'_> {
    fn nearest_of_each(
        &mut self,
        clusters: &[usize],
        _: &Forest,
    ) -> Result<Option<Vec<Neighbour>>> {
        let lists = self.list_each(clusters, |&cluster| self.sufficient_list(cluster))?;
        let mut in_doubt = Vec::new();
        for (&cluster, list) in clusters.iter().zip(lists) {
            if list.is_worth_renewing() {
                in_doubt.push(cluster);
            }
            self.shortlists[cluster] = list;
        }
        self.renew(&in_doubt)?;
        Ok(clusters.iter().map(|&cluster| self.shortlists[cluster].clear_nearest()).collect())
    }

    fn merge_each(&mut self, joins: &[Join], _: &Forest) -> Result<()> {
        joins.iter().for_each(|join| self.unite(join));
        let lists = self.list_each(joins, |join| self.inherited_list(join))?;
        for (join, list) in joins.iter().zip(lists) {
            self.shortlists[join.parts[1]] = list;
        }
        Ok(())
    }
}

/// The least dissimilarity of a union to a cluster that is at or beyond these bounds from its parts. By Lance and
/// Williams' formula, it is least if that cluster is a single point.
fn bound_of_union(join: &Join, bounds: [f64; 2]) -> f64 {
    let between = join.dissimilarity;
    let [a, b] = join.sizes;
    // The parts were each other's nearest.
    let [beyond_a, beyond_b] = bounds.map(|bound| (bound - between).max(0.0));
    between + ((a + 1.0) * beyond_a + (b + 1.0) * beyond_b) / (a + b + 1.0)
}
