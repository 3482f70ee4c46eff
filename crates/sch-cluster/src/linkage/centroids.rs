//! The centroids of clusters of points, and searching among them under Ward's linkage.
//!
//! Clusters of `a` and `b` points whose centroids are `√D` apart have the dissimilarity `2D/(1/a + 1/b)`.

use std::ops::Range;

use sch_base::buffers::{Buffers, Counted};
use sch_base::random::Random;
use sch_base::resources::parallel::{self, blocks};
use sch_base::simd::{Arithmetic, Isa, Routine, Several, Simd};
use sch_base::{Context, Matrix, Result};

use super::forest::{Join, Neighbour};
use super::shortlist::Shortlist;
use crate::loops::sum_of;
use crate::panels::{BAND, Bands, Panels, WIDEST_PANEL, Wide};
use crate::rows::JOBS_PER_THREAD;

/// The fewest operations of a thread's part in a search. The searches follow so closely that the threads stay awake.
const LEAST_PART: f64 = 2e5;
/// With fewer clusters to a job, fetching the centroids takes longer than comparing them.
const SMALLEST_GROUP: usize = 4 * BAND;
/// With more, the clusters no longer stay in the cache.
const LARGEST_GROUP: usize = 16 * BAND;
/// The points whose median is the origin.
const PROBES: usize = 15;

/// The centroid of each cluster.
pub(super) struct Centroids<'a> {
    features: usize,
    /// One after another, as are the offsets.
    points: &'a [f64],
    /// Each centroid less the point that its cluster goes by. That keeps the digits of a small cluster, however far
    /// it is from the others.
    offsets: Counted<Vec<f64>>,
    /// Each cluster's `1/a`.
    inverse_sizes: Vec<f64>,
    /// A point amid the others. The bounds of a search are tight only near it.
    origin: Vec<f64>,
    /// The centroids less the `origin`, in the first slots.
    panels: Counted<Panels>,
    cluster_in_slot: Vec<usize>,
    inverse_size_in_slot: Vec<f64>,
    slots: Vec<usize>,
}

impl<'a> Centroids<'a> {
    pub fn new(points: &'a Matrix, cx: &Context) -> Result<Self> {
        let (n, features) = points.shape();
        // If sorted points stayed in order, a search would meet a nearer one at every step.
        let mut cluster_in_slot = Vec::from_iter(0..n);
        let mut random = Random::new(0);
        for slot in 1..n {
            cluster_in_slot.swap(slot, random.index(slot + 1));
        }
        let mut centroids = Self {
            features,
            points: points.as_slice(),
            offsets: cx.buffer(0.0, n * features, format_args!("{n} centroids"), "")?,
            inverse_sizes: vec![1.0; n],
            origin: median_of_some(points),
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
        self.panels.set(slot, centred(self.points, &self.offsets, &self.origin, cluster));
        self.cluster_in_slot[slot] = cluster;
        self.inverse_size_in_slot[slot] = self.inverse_sizes[cluster];
        self.slots[cluster] = slot;
    }

    #[inline]
    pub fn dissimilarity(&self, a: usize, b: usize) -> f64 {
        let [of_a, of_b] = [a, b].map(|cluster| row(cluster, self.features));
        let rows = [
            &self.points[of_a.clone()],
            &self.points[of_b.clone()],
            &self.offsets[of_a],
            &self.offsets[of_b],
        ];
        let squared = sum_of(rows, |[x, y, from_x, from_y]| ((x - y) + (from_x - from_y)).powi(2));
        2.0 * squared / (self.inverse_sizes[a] + self.inverse_sizes[b])
    }

    /// Moves a single point onto another, from which only rounding parts it.
    pub fn coincide(&mut self, point: usize, other: usize) {
        for (to, from) in row(point, self.features).zip(row(other, self.features)) {
            self.offsets[to] = (self.points[from] - self.points[to]) + self.offsets[from];
        }
        self.put(point, self.slots[point]);
    }

    pub fn merge(&mut self, join: &Join) {
        let [absorbed, kept] = join.parts;
        let share = join.sizes[0] / (join.sizes[0] + join.sizes[1]);
        for (from, to) in row(absorbed, self.features).zip(row(kept, self.features)) {
            let between_points = self.points[from] - self.points[to];
            let between_offsets = self.offsets[from] - self.offsets[to];
            self.offsets[to] += share * (between_points + between_offsets);
        }
        self.inverse_sizes[kept] = join.inverse_size;
        self.put(kept, self.slots[kept]);

        let last_slot = self.cluster_in_slot.len() - 1;
        self.put(self.cluster_in_slot[last_slot], self.slots[absorbed]);
        self.panels.clear(last_slot);
        self.cluster_in_slot.pop();
    }

    /// Completes the lists of some clusters with all the others that are within their bounds. The threads share those
    /// clusters if they are many, and else the centroids.
    pub fn search(&self, clusters: &[usize], lists: &mut [Shortlist], cx: &Context) -> Result<()> {
        let panels = self.cluster_in_slot.len().div_ceil(Panels::width());
        let pairs = self.cluster_in_slot.len() * clusters.len().next_multiple_of(BAND);
        let work = pairs * (self.features + 4);
        let parts = cx.threads().min((work as f64 / LEAST_PART) as usize);
        if clusters.is_empty() {
            return Ok(());
        }
        if parts == 0 {
            self.scan(0..panels, clusters, lists);
            return Ok(());
        }
        if parts == 1 || clusters.len() >= 2 * SMALLEST_GROUP * parts {
            let even_share = clusters.len() / (JOBS_PER_THREAD * parts);
            let group = even_share.next_multiple_of(BAND).clamp(SMALLEST_GROUP, LARGEST_GROUP);
            let jobs = clusters.chunks(group).zip(lists.chunks_mut(group));
            return parallel::for_each(cx, jobs, |(clusters, lists)| {
                self.scan(0..panels, clusters, lists);
                Ok(())
            });
        }
        let found = parallel::map(cx, blocks(panels, panels.div_ceil(parts)), |panels| {
            let mut of_part = lists.to_vec();
            self.scan(panels, clusters, &mut of_part);
            Ok(of_part)
        })?;
        for of_part in &found {
            lists.iter_mut().zip(of_part).for_each(|(list, other)| list.absorb(other));
        }
        Ok(())
    }

    fn scan(&self, panels: Range<usize>, clusters: &[usize], lists: &mut [Shortlist]) {
        let centroid =
            |&cluster: &usize| centred(self.points, &self.offsets, &self.origin, cluster);
        let bands = &Bands::new(self.features, clusters.iter().map(centroid));
        Isa::detect().run(Scan { centroids: self, panels, clusters, bands, lists });
    }

    /// The clusters that may be within `limit` of one, and few others.
    pub fn candidates_within(&self, cluster: usize, limit: f64) -> Vec<usize> {
        let centroid = centred(self.points, &self.offsets, &self.origin, cluster);
        let bands = Bands::new(self.features, [centroid].into_iter());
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

/// Each feature's median among evenly spaced points. Unlike a mean, it does not follow a far outlier.
fn median_of_some(points: &Matrix) -> Vec<f64> {
    let of_feature = |feature: usize| {
        let mut values: [f64; PROBES] =
            std::array::from_fn(|probe| points[(probe * points.rows() / PROBES, feature)]);
        *values.select_nth_unstable_by(PROBES / 2, f64::total_cmp).1
    };
    (0..points.columns()).map(of_feature).collect()
}

/// Where a cluster's point and offset lie.
#[inline]
fn row(cluster: usize, features: usize) -> Range<usize> {
    cluster * features..(cluster + 1) * features
}

/// A cluster's centroid less the `origin`.
fn centred<'a>(
    points: &'a [f64],
    offsets: &'a [f64],
    origin: &'a [f64],
    cluster: usize,
) -> impl Iterator<Item = f64> + 'a {
    let row = row(cluster, origin.len());
    let terms = points[row.clone()].iter().zip(origin).zip(&offsets[row]);
    terms.map(|((x, origin), offset)| (x - origin) + offset)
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
