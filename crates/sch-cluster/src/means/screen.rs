//! Finding the best centroid for many points, with few subtractions.
//!
//! Most points are passed over by bounds (Hamerly 2010): one above the distance to their own centroid, and one below
//! that to any other. By the triangle inequality, those move no more than the centroids do.
//! With many features they move far less, as a centroid's step is nearly at a right angle to most points. So a sweep
//! may also guess, and loosen them by only a share of the step. It then misses a few moves, which a later one finds.
//!
//! The others are compared with every centroid by scalar products, a panel at a time. Only where those leave a doubt
//! are the coordinates subtracted, and only subtraction decides.

use std::ops::Range;

use sch_base::simd::{Arithmetic, Isa, Lanes, Routine, Several, Simd};
use sch_base::vectors::squared_distance;
use sch_base::{Matrix, Result};

use super::points::PointCentroids;
use super::{Judge, Move, joining_factor, leaving_factor};
use crate::loops::{lesser, minimum};
use crate::panels::{BAND, Bands, Panels, WIDEST_PANEL, Wide};
use crate::ties::first_least_within;

/// The coordinates in a line of the cache.
const CACHE_LINE: usize = 8;
/// The lines of a point that are fetched ahead. The processor itself foresees the later ones.
const LINES_PREFETCHED: usize = 4;

/// What is known of a point's plain distances.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    /// Above that to its own centroid.
    upper: f64,
    /// Below that to any other, times the root of that cluster's joining factor.
    lower: f64,
}

impl Bounds {
    pub const NONE: Self = Self { upper: f64::INFINITY, lower: 0.0 };
}

/// How far the centroids have moved in a sweep.
pub(super) struct Drift {
    of_clusters: Vec<ClusterDrift>,
    /// The least ratio of the root of a joining factor to what that was.
    shrinkage: f64,
}

#[derive(Clone, Copy)]
struct ClusterDrift {
    own: f64,
    /// The farthest that another centroid has moved.
    others: f64,
    root_of_leaving_factor: f64,
}

impl Drift {
    /// From the `centres` and `sizes` that there were, to the `present` ones. It counts this `share` of each step.
    pub fn between(
        centres: &Matrix,
        sizes: &[f64],
        present: &PointCentroids<'_>,
        share: f64,
    ) -> Self {
        let pairs = centres.iter_rows().zip(present.centres.iter_rows());
        let shifts =
            Vec::from_iter(pairs.map(|(old, new)| share * squared_distance(old, new).sqrt()));
        let mut farthest = [0.0f64; 2];
        for &shift in &shifts {
            farthest = [farthest[0].max(shift), farthest[1].max(farthest[0].min(shift))];
        }
        let of_cluster = |(&own, &size): (&f64, &f64)| ClusterDrift {
            own,
            others: if own == farthest[0] { farthest[1] } else { farthest[0] },
            root_of_leaving_factor: leaving_factor(size).sqrt(),
        };
        let ratio = |(&old, &new): (&f64, &f64)| joining_factor(new) / joining_factor(old);
        Self {
            of_clusters: shifts.iter().zip(&present.sizes).map(of_cluster).collect(),
            shrinkage: sizes.iter().zip(&present.sizes).map(ratio).fold(1.0, lesser).sqrt(),
        }
    }

    /// Loosens the bounds of a point of the cluster `home`. Returns whether they still rule out a move.
    #[inline]
    fn keeps_at_home(&self, bounds: &mut Bounds, home: usize) -> bool {
        let drift = self.of_clusters[home];
        bounds.upper += drift.own;
        bounds.lower = bounds.lower * self.shrinkage - drift.others;
        bounds.upper * drift.root_of_leaving_factor < bounds.lower
    }
}

/// The centroids as they are at the start of a sweep.
pub(super) struct Screen<'a> {
    centroids: &'a PointCentroids<'a>,
    bands: Bands,
    /// Each cluster's, and then 1 up to a whole number of bands.
    joining_factors: Vec<f64>,
}

impl<'a> Screen<'a> {
    pub fn new(centroids: &'a PointCentroids<'a>) -> Self {
        let centres = centroids.centres.iter_rows().map(|centre| centre.iter().copied());
        let bands = Bands::new(centroids.centres.columns(), centres);
        let mut joining_factors =
            Vec::from_iter(centroids.sizes.iter().copied().map(joining_factor));
        joining_factors.resize(bands.count() * BAND, 1.0);
        Self { centroids, bands, joining_factors }
    }

    /// The best moves of some of the centroids' own points, whose `bounds` it brings up to date.
    pub fn best_moves(
        &self,
        objects: Range<usize>,
        clusters: &[usize],
        bounds: &mut [Bounds],
        drift: &Drift,
        judge: Judge,
    ) -> Result<Vec<Move>> {
        let homes = &clusters[objects.clone()];
        // A branch here would be a toss-up.
        let mut in_doubt = vec![0; homes.len()];
        let mut count = 0;
        for (position, (bounds, &home)) in bounds.iter_mut().zip(homes).enumerate() {
            in_doubt[count] = position as u32;
            count += usize::from(!drift.keeps_at_home(bounds, home));
        }
        let in_doubt = &in_doubt[..count];
        let comparison = Comparison::new(self)?;
        let first = objects.start;
        Ok(Isa::detect().run(BestMoves { comparison, first, in_doubt, homes, bounds, judge }))
    }

    /// See [`PointCentroids::nearest`].
    pub fn nearest(
        &self,
        points: &Matrix,
        objects: Range<usize>,
        dispersions: &[f64],
        tie: f64,
        out: &mut [usize],
    ) -> Result<()> {
        let comparison = Comparison::new(self)?;
        Isa::detect().run(Nearest { comparison, points, objects, dispersions, tie, out });
        Ok(())
    }
}

/// The comparison of one panel of points with all the centroids.
struct Comparison<'a> {
    screen: &'a Screen<'a>,
    panel: Panels,
    /// For each centroid, lower bounds on the squared distances of the panel's points.
    lower_bounds: Vec<[f64; WIDEST_PANEL]>,
    /// For one point, its exact value at each centroid.
    exact: Vec<f64>,
}

impl<'a> Comparison<'a> {
    fn new(screen: &'a Screen<'a>) -> Result<Self> {
        let (count, features) = screen.centroids.centres.shape();
        let lower_bounds = vec![[0.0; WIDEST_PANEL]; screen.bands.count() * BAND];
        Ok(Self { screen, panel: Panels::new(1, features)?, lower_bounds, exact: vec![0.0; count] })
    }

    /// Finds the lower bounds of some points, and shows those of each centroid to `visit`.
    #[inline(always)]
    fn compare<S: Simd>(
        &mut self,
        wide: Wide<S>,
        points: &[&[f64]],
        mut visit: impl FnMut(usize, Lanes<Wide<S>>),
    ) {
        self.panel.fill_first(wide.0, points, self.screen.centroids.origin);
        for (band, places) in self.lower_bounds.chunks_exact_mut(BAND).enumerate() {
            let found = self.panel.lower_bounds(wide, 0, &self.screen.bands, band);
            for (row, place) in places.iter_mut().enumerate() {
                found[row].store(place);
                visit(band * BAND + row, found[row]);
            }
        }
    }

    /// For the `point` in a lane, the squared distance to each centroid times its `factor`. Those that are sure to be
    /// beyond the `limit` are left infinite.
    #[inline(always)]
    fn subtract(&mut self, point: &[f64], lane: usize, limit: f64, factor: impl Fn(usize) -> f64) {
        for (cluster, (exact, lower)) in self.exact.iter_mut().zip(&self.lower_bounds).enumerate() {
            *exact = if lower[lane] * factor(cluster) > limit {
                f64::INFINITY
            } else {
                self.screen.centroids.distance(point, cluster) * factor(cluster)
            };
        }
    }
}

struct BestMoves<'a> {
    comparison: Comparison<'a>,
    /// The object from which the positions are counted.
    first: usize,
    in_doubt: &'a [u32],
    homes: &'a [usize],
    bounds: &'a mut [Bounds],
    judge: Judge,
}

impl Routine for BestMoves<'_> {
    type Output = Vec<Move>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Vec<Move> {
        let Self { mut comparison, first, in_doubt, homes, bounds, judge } = self;
        let wide: Wide<S> = Several(simd);
        let Screen { centroids, joining_factors, .. } = comparison.screen;
        let leaving_factors = Vec::from_iter(centroids.sizes.iter().copied().map(leaving_factor));
        let mut moves = Vec::new();
        for (number, positions) in in_doubt.chunks(Wide::<S>::LANES).enumerate() {
            let mut points = [centroids.origin; WIDEST_PANEL];
            let mut home_numbers = [0.0; WIDEST_PANEL];
            for (lane, &position) in positions.iter().enumerate() {
                points[lane] = centroids.points.row(first + position as usize);
                home_numbers[lane] = f64::from(homes[position as usize] as u32);
            }
            for &position in
                in_doubt.iter().skip((number + 1) * Wide::<S>::LANES).take(Wide::<S>::LANES)
            {
                let point = centroids.points.row(first + position as usize);
                point
                    .chunks(CACHE_LINE)
                    .take(LINES_PREFETCHED)
                    .for_each(|line| simd.prefetch(line.as_ptr()));
            }
            let home_numbers = wide.load(&home_numbers);
            let mut at_home = wide.splat(0.0);
            let mut elsewhere = wide.splat(f64::INFINITY);
            comparison.compare(
                wide,
                &points[..positions.len()],
                #[inline(always)]
                |cluster, squared| {
                    let is_home = home_numbers.equals(wide.splat(f64::from(cluster as u32)));
                    at_home = is_home.select(squared, at_home);
                    elsewhere = is_home
                        .select(elsewhere, elsewhere.min(squared * joining_factors[cluster]));
                },
            );
            let at_home = at_home + comparison.panel.errors(wide, at_home);
            // A joining factor is at least a half.
            let at_most_elsewhere = elsewhere + comparison.panel.errors(wide, elsewhere * 2.0);
            let [upper, lower] = [at_home.sqrt(), elsewhere.sqrt()];

            for (lane, &position) in positions.iter().enumerate() {
                let position = position as usize;
                let home = homes[position];
                bounds[position] = Bounds { upper: upper.view()[lane], lower: lower.view()[lane] };
                let at_most_at_home = at_home.view::<f64>()[lane] * leaving_factors[home];
                if at_most_at_home <= elsewhere.view::<f64>()[lane] {
                    continue;
                }
                let limit = at_most_elsewhere.view::<f64>()[lane] + judge.slack(at_most_at_home);
                comparison.subtract(points[lane], lane, limit, |cluster| joining_factors[cluster]);
                comparison.exact[home] =
                    centroids.distance(points[lane], home) * leaving_factors[home];
                if let Some(to) = judge.best_move(&comparison.exact, home) {
                    moves.push(Move { object: first + position, to });
                    bounds[position] = Bounds::NONE;
                }
            }
        }
        moves
    }
}

struct Nearest<'a> {
    comparison: Comparison<'a>,
    points: &'a Matrix,
    objects: Range<usize>,
    dispersions: &'a [f64],
    tie: f64,
    out: &'a mut [usize],
}

impl Routine for Nearest<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let Self { mut comparison, points, objects, dispersions, tie, out } = self;
        let wide: Wide<S> = Several(simd);
        let widest_dispersion = dispersions.iter().copied().fold(0.0, f64::max);
        let mut to_members = Vec::new();
        for (first, out) in objects.step_by(Wide::<S>::LANES).zip(out.chunks_mut(Wide::<S>::LANES))
        {
            let mut rows = [points.row(first); WIDEST_PANEL];
            for (lane, row) in rows[..out.len()].iter_mut().enumerate() {
                *row = points.row(first + lane);
            }
            let mut nearest = wide.splat(0.0);
            let mut least = wide.splat(f64::INFINITY);
            let mut second = least;
            comparison.compare(
                wide,
                &rows[..out.len()],
                #[inline(always)]
                |cluster, squared| {
                    nearest =
                        squared.lt(least).select(wide.splat(f64::from(cluster as u32)), nearest);
                    second = second.min(least.max(squared));
                    least = least.min(squared);
                },
            );
            let at_most = least + comparison.panel.errors(wide, least);
            let limits = at_most + (at_most + widest_dispersion) * tie;
            let is_clear = limits.lt(second).bits();
            for (lane, cluster) in out.iter_mut().enumerate() {
                *cluster = nearest.view::<f64>()[lane] as usize;
                if is_clear >> lane & 1 == 0 {
                    comparison.subtract(rows[lane], lane, limits.view()[lane], |_| 1.0);
                    to_members.clear();
                    to_members.extend(comparison.exact.iter().zip(dispersions).map(|(a, b)| a + b));
                    *cluster = first_least_within(&comparison.exact, tie * minimum(&to_members));
                }
            }
        }
    }
}
