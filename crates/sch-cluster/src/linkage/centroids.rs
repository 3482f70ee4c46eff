//! Ward's linkage of points, without their matrix.
//!
//! Clusters of `a` and `b` points whose centroids are `√D` apart have the dissimilarity `2D/(1/a + 1/b)`.
//!
//! Each cluster keeps a [`Shortlist`], which answers most of the chain's questions, and a union inherits those of its
//! parts. Where a list leaves the nearest in doubt, all the centroids are searched. The other unions that are in doubt
//! share that search, and the threads share the centroids.

use std::ops::Range;

use sch_base::buffers::{Buffers, Counted};
use sch_base::random::Random;
use sch_base::resources::budget::reserve;
use sch_base::resources::parallel::{self, blocks};
use sch_base::simd::{Arithmetic, Isa, Routine, Several, Simd};
use sch_base::vectors::mean_row;
use sch_base::{Context, Matrix, Pairwise, Result};
use sch_core::Neighbours;

use super::chain::{self, Dissimilarities, Forest, Join, Neighbour};
use super::roots::Roots;
use super::shortlist::{LISTED, Shortlist};
use crate::loops::sum_of;
use crate::panels::{BAND, Bands, Panels, WIDEST_PANEL, Wide};
use crate::ties::with_ties;

/// The memory for each point beside its coordinates, in numbers: its list, its first neighbours, and its slot.
const SIZE_PER_POINT: f64 = (4 * LISTED + 12) as f64;
/// A search that starts with so many candidates looks no farther than they are.
const ENOUGH_CANDIDATES: usize = 3;
/// It looks farther by this share, which keeps those that tie with them clear of the bound.
const MARGIN: f64 = 1e-9;
/// A scan passes over about this many centroids in the time that two comparisons of single pairs take.
const SLOTS_PER_PAIR: usize = 32;
/// The fewest operations of a thread's part in a search. The searches follow so closely that the threads stay awake.
const LEAST_PART: f64 = 2e5;

/// The joins of a source that has these `points` for coordinates.
pub(super) fn joins(source: &dyn Pairwise, points: &Matrix, cx: &Context) -> Result<Vec<Join>> {
    let (n, features) = points.shape();
    let size = n as f64 * (2.0 * features as f64 + SIZE_PER_POINT + chain::SIZE_PER_OBJECT);
    reserve(cx, size, format_args!("a tree of {n} objects"), "take kmeans or medoids")?;
    if n == 1 {
        return Ok(Vec::new());
    }
    let shortlists = cx.count(first_shortlists(source, cx)?);
    let mut search = Search {
        centroids: Centroids::new(points, cx)?,
        shortlists,
        roots: Roots::new(n),
        in_doubt: Vec::new(),
        cx,
    };
    chain::run(n, &mut search, cx)
}

/// The lists of the single points, whose dissimilarities are their squared distances.
fn first_shortlists(source: &dyn Pairwise, cx: &Context) -> Result<Vec<Shortlist>> {
    let n = source.objects();
    let nearest = Neighbours::among(source, (LISTED + 1).min(n - 1), cx)?;
    let shortlist = |(point, squared): (usize, &[f64])| {
        let mut list = Shortlist::empty(f64::INFINITY);
        for (&cluster, &dissimilarity) in nearest.of(point).iter().zip(squared) {
            list.insert(Neighbour { cluster, dissimilarity });
        }
        list
    };
    Ok(nearest.squared().iter_rows().enumerate().map(shortlist).collect())
}

/// The centroid of each cluster.
struct Centroids<'a> {
    points: &'a Matrix,
    /// Each centroid less the point that its cluster goes by. That keeps the digits of a small cluster, however far
    /// it is from the others.
    offsets: Counted<Matrix>,
    /// Each cluster's `1/a`.
    inverse_sizes: Vec<f64>,
    mean: Vec<f64>,
    /// The centroids less the `mean`, in the first slots.
    panels: Counted<Panels>,
    cluster_in_slot: Vec<usize>,
    inverse_size_in_slot: Vec<f64>,
    slots: Vec<usize>,
}

impl<'a> Centroids<'a> {
    fn new(points: &'a Matrix, cx: &Context) -> Result<Self> {
        let (n, features) = points.shape();
        // If sorted points stayed in order, a search would meet a nearer one at every step.
        let mut cluster_in_slot = Vec::from_iter(0..n);
        let mut random = Random::new(0);
        for slot in 1..n {
            cluster_in_slot.swap(slot, random.index(slot + 1));
        }
        let mut centroids = Self {
            points,
            offsets: cx.matrix((n, features), format_args!("{n} centroids"), "")?,
            inverse_sizes: vec![1.0; n],
            mean: mean_row(points, |_| 1.0 / n as f64),
            panels: cx.count(Panels::new(n, features)?),
            cluster_in_slot,
            inverse_size_in_slot: vec![1.0; n.next_multiple_of(WIDEST_PANEL)],
            slots: vec![0; n],
        };
        for slot in 0..n {
            centroids.put(centroids.cluster_in_slot[slot], slot);
        }
        Ok(centroids)
    }

    fn put(&mut self, cluster: usize, slot: usize) {
        self.panels.set(slot, centred(self.points, &self.offsets, &self.mean, cluster));
        self.cluster_in_slot[slot] = cluster;
        self.inverse_size_in_slot[slot] = self.inverse_sizes[cluster];
        self.slots[cluster] = slot;
    }

    #[inline]
    fn dissimilarity(&self, a: usize, b: usize) -> f64 {
        let rows =
            [self.points.row(a), self.points.row(b), self.offsets.row(a), self.offsets.row(b)];
        let squared = sum_of(rows, |[x, y, from_x, from_y]| ((x - y) + (from_x - from_y)).powi(2));
        2.0 * squared / (self.inverse_sizes[a] + self.inverse_sizes[b])
    }

    fn merge(&mut self, join: &Join) {
        let [absorbed, kept] = join.parts;
        let size = join.sizes[0] + join.sizes[1];
        let share = join.sizes[0] / size;
        for feature in 0..self.points.columns() {
            let between_points = self.points[(absorbed, feature)] - self.points[(kept, feature)];
            let between_offsets = self.offsets[(absorbed, feature)] - self.offsets[(kept, feature)];
            self.offsets[(kept, feature)] += share * (between_points + between_offsets);
        }
        self.inverse_sizes[kept] = size.recip();
        self.put(kept, self.slots[kept]);

        let last_slot = self.cluster_in_slot.len() - 1;
        self.put(self.cluster_in_slot[last_slot], self.slots[absorbed]);
        self.panels.clear(last_slot);
        self.cluster_in_slot.pop();
    }

    /// Completes the lists of some clusters with all the others that are within their bounds.
    fn search(&self, clusters: &[usize], lists: &mut [Shortlist], cx: &Context) -> Result<()> {
        let features = self.points.columns();
        let centroid = |&cluster: &usize| centred(self.points, &self.offsets, &self.mean, cluster);
        let bands = Bands::new(features, clusters.iter().map(centroid));
        let scan = |panels: Range<usize>, lists: &mut [Shortlist]| {
            Isa::detect().run(Scan { centroids: self, panels, clusters, bands: &bands, lists });
        };
        let panels = self.cluster_in_slot.len().div_ceil(Panels::width());
        let work = self.cluster_in_slot.len() * bands.count() * BAND * (features + 4);
        let parts = cx.threads().min((work as f64 / LEAST_PART) as usize);
        if parts <= 1 {
            scan(0..panels, lists);
            return Ok(());
        }
        let found = parallel::map(cx, blocks(panels, panels.div_ceil(parts)), |panels| {
            let mut of_part = lists.to_vec();
            scan(panels, &mut of_part);
            Ok(of_part)
        })?;
        for of_part in &found {
            lists.iter_mut().zip(of_part).for_each(|(list, other)| list.absorb(other));
        }
        Ok(())
    }

    /// The clusters that may be within `limit` of one, and few others.
    fn candidates_within(&self, cluster: usize, limit: f64) -> Vec<usize> {
        let centroid = centred(self.points, &self.offsets, &self.mean, cluster);
        let bands = Bands::new(self.points.columns(), [centroid].into_iter());
        Isa::detect().run(Within { centroids: self, cluster, bands, limit })
    }

    /// Lists those clusters of a panel that are within the bound, of the `lanes` whose bits are set.
    #[inline(never)]
    fn offer(&self, first_slot: usize, mut lanes: u64, cluster: usize, list: &mut Shortlist) {
        while lanes != 0 {
            let other = self.cluster_in_slot[first_slot + lanes.trailing_zeros() as usize];
            lanes &= lanes - 1;
            if other != cluster && !list.contains(other) {
                let dissimilarity = self.dissimilarity(cluster, other);
                if dissimilarity < list.bound {
                    list.insert(Neighbour { cluster: other, dissimilarity });
                }
            }
        }
    }
}

/// A cluster's centroid less the `mean`.
fn centred<'a>(
    points: &'a Matrix,
    offsets: &'a Matrix,
    mean: &'a [f64],
    cluster: usize,
) -> impl Iterator<Item = f64> + 'a {
    let terms = points.row(cluster).iter().zip(mean).zip(offsets.row(cluster));
    terms.map(|((x, mean), offset)| (x - mean) + offset)
}

/// Compares some clusters with the centroids of some panels.
struct Scan<'a> {
    centroids: &'a Centroids<'a>,
    panels: Range<usize>,
    clusters: &'a [usize],
    bands: &'a Bands,
    lists: &'a mut [Shortlist],
}

impl Routine for Scan<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let Self { centroids, panels, clusters, bands, lists } = self;
        let wide: Wide<S> = Several(simd);
        let mut inverse_sizes = vec![[1.0; BAND]; bands.count()];
        let mut half_bounds = vec![[0.0; BAND]; bands.count()];
        for (position, (&cluster, list)) in clusters.iter().zip(&*lists).enumerate() {
            inverse_sizes.as_flattened_mut()[position] = centroids.inverse_sizes[cluster];
            half_bounds.as_flattened_mut()[position] = 0.5 * list.bound;
        }
        for panel in panels {
            let first_slot = panel * Wide::<S>::LANES;
            let of_panel = wide.load(&centroids.inverse_size_in_slot[first_slot..]);
            for (band, (inverse_sizes, half_bounds)) in
                inverse_sizes.iter().zip(&mut half_bounds).enumerate()
            {
                let squared = centroids.panels.lower_bounds(wide, panel, bands, band);
                let mut lanes = [0; BAND];
                for row in 0..BAND {
                    let reach = (of_panel + inverse_sizes[row]) * half_bounds[row];
                    lanes[row] = squared[row].lt(reach).bits();
                }
                if lanes.iter().fold(0, |any, lanes| any | lanes) == 0 {
                    continue;
                }
                for row in (0..BAND).filter(|&row| lanes[row] != 0) {
                    let position = band * BAND + row;
                    centroids.offer(
                        first_slot,
                        lanes[row],
                        clusters[position],
                        &mut lists[position],
                    );
                    half_bounds[row] = 0.5 * lists[position].bound;
                }
            }
        }
    }
}

/// See [`Centroids::candidates_within`].
struct Within<'a> {
    centroids: &'a Centroids<'a>,
    cluster: usize,
    bands: Bands,
    limit: f64,
}

impl Routine for Within<'_> {
    type Output = Vec<usize>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Vec<usize> {
        let Self { centroids, cluster, bands, limit } = self;
        let wide: Wide<S> = Several(simd);
        let inverse_size = centroids.inverse_sizes[cluster];
        let mut candidates = Vec::new();
        for (panel, clusters) in centroids.cluster_in_slot.chunks(Wide::<S>::LANES).enumerate() {
            let [squared, ..] = centroids.panels.lower_bounds(wide, panel, &bands, 0);
            let of_panel = wide.load(&centroids.inverse_size_in_slot[panel * Wide::<S>::LANES..]);
            let mut lanes = squared.le((of_panel + inverse_size) * (0.5 * limit)).bits();
            while lanes != 0 {
                candidates.extend(clusters.get(lanes.trailing_zeros() as usize));
                lanes &= lanes - 1;
            }
        }
        candidates
    }
}

struct Search<'a> {
    centroids: Centroids<'a>,
    /// They name clusters as those were when they were listed.
    shortlists: Counted<Vec<Shortlist>>,
    roots: Roots,
    /// The unions since the last search whose lists may lack their nearest.
    in_doubt: Vec<usize>,
    cx: &'a Context,
}

impl Search<'_> {
    /// Lists for a `cluster` the present clusters of those on an older list.
    fn relist(&mut self, cluster: usize, older: &Shortlist, list: &mut Shortlist) {
        for listed in older.neighbours() {
            let other = self.roots.of(listed.cluster);
            if other != cluster && !list.contains(other) {
                let dissimilarity = self.centroids.dissimilarity(cluster, other);
                list.insert(Neighbour { cluster: other, dissimilarity });
            }
        }
    }

    fn present_list(&mut self, cluster: usize) -> Shortlist {
        let older = self.shortlists[cluster];
        let mut list = Shortlist::empty(older.bound);
        self.relist(cluster, &older, &mut list);
        list
    }

    /// Makes new lists for the `tip`, and for the unions that are in doubt.
    fn search(&mut self, tip: usize, forest: &Forest) -> Result<()> {
        let mut clusters = std::mem::take(&mut self.in_doubt);
        clusters.push(tip);
        clusters.retain(|&cluster| forest.sizes[cluster] > 0.0);
        clusters.sort_unstable();
        clusters.dedup();
        let mut lists = Vec::from_iter(clusters.iter().map(|&cluster| self.present_list(cluster)));
        for list in &mut lists {
            list.bound = match list.neighbours() {
                [.., farthest] if list.neighbours().len() >= ENOUGH_CANDIDATES => {
                    farthest.dissimilarity * (1.0 + MARGIN) + f64::MIN_POSITIVE
                }
                _ => f64::INFINITY,
            };
        }
        self.centroids.search(&clusters, &mut lists, self.cx)?;
        for (cluster, list) in clusters.into_iter().zip(lists) {
            self.shortlists[cluster] = list;
        }
        Ok(())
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
        let early = end.min(forest.first + self.centroids.cluster_in_slot.len() / SLOTS_PER_PAIR);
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

impl Dissimilarities for Search<'_> {
    fn nearer(&mut self, tip: usize, link: f64, forest: &Forest) -> Result<Option<Neighbour>> {
        let mut list = self.present_list(tip);
        let is_linked = link < f64::INFINITY && link <= with_ties(list.least().min(list.bound));
        if !is_linked && list.is_worth_renewing() {
            self.search(tip, forest)?;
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
        self.centroids.merge(join);
        self.roots.merge(join.parts);
        let of_parts = join.parts.map(|part| self.shortlists[part]);
        let mut list = Shortlist::empty(bound_of_union(join, of_parts.map(|list| list.bound)));
        for older in &of_parts {
            self.relist(kept, older, &mut list);
        }
        if list.is_worth_renewing() {
            self.in_doubt.push(kept);
        }
        self.shortlists[kept] = list;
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
