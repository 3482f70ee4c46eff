//! Finding the best centroid for many points, with few subtractions.
//!
//! Points are compared with every centroid by scalar products, a panel at a time. Only where those leave a doubt are
//! the coordinates subtracted, and only subtraction decides.
//!
//! Most points are far from any border, and stay where they are for many sweeps (Hamerly 2010). So a *clock* adds up
//! how far the distances to the centroids may have drifted, and a point is *due* again once that has used up its margin.

use std::ops::Range;

use sch_base::simd::{Arithmetic, Isa, Lanes, Routine, Several, Simd};
use sch_base::{Matrix, Result};

use super::PointCentroids;
use crate::loops::{minimum, positions_at_most};
use crate::means::{Judge, Move, joining_factor, leaving_factor};
use crate::panels::{BAND, Bands, Panels, WIDEST_PANEL, Wide};
use crate::ties::first_least_within;

/// The coordinates in a line of the cache.
const CACHE_LINE: usize = 8;
/// The lines of a point that are fetched ahead. The processor itself foresees the later ones.
const LINES_PREFETCHED: usize = 4;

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

    /// The best moves of those of some of the centroids' own points that are due by the `clock`. It sets when they are
    /// due again.
    pub fn best_moves(
        &self,
        objects: Range<usize>,
        clusters: &[usize],
        due: &mut [f64],
        clock: f64,
        judge: Judge,
    ) -> Result<Vec<Move>> {
        let in_doubt = &positions_at_most(due, clock);
        if in_doubt.is_empty() {
            return Ok(Vec::new());
        }
        let comparison = Comparison::new(self)?;
        let first = objects.start;
        let homes = &clusters[objects];
        Ok(Isa::detect().run(BestMoves { comparison, first, in_doubt, homes, due, clock, judge }))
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
    in_doubt: &'a [usize],
    homes: &'a [usize],
    due: &'a mut [f64],
    clock: f64,
    judge: Judge,
}

impl Routine for BestMoves<'_> {
    type Output = Vec<Move>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Vec<Move> {
        let Self { mut comparison, first, in_doubt, homes, due, clock, judge } = self;
        let wide: Wide<S> = Several(simd);
        let Screen { centroids, joining_factors, .. } = comparison.screen;
        let leaving_factors = Vec::from_iter(centroids.sizes.iter().copied().map(leaving_factor));
        let mut moves = Vec::new();
        for (number, positions) in in_doubt.chunks(Wide::<S>::LANES).enumerate() {
            let mut points = [centroids.origin; WIDEST_PANEL];
            let mut home_numbers = [0.0; WIDEST_PANEL];
            let mut factors = [0.0; WIDEST_PANEL];
            for (lane, &position) in positions.iter().enumerate() {
                points[lane] = centroids.points.row(first + position);
                home_numbers[lane] = f64::from(homes[position] as u32);
                factors[lane] = leaving_factors[homes[position]];
            }
            for &position in
                in_doubt.iter().skip((number + 1) * Wide::<S>::LANES).take(Wide::<S>::LANES)
            {
                let point = centroids.points.row(first + position);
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
            let at_home = (at_home + comparison.panel.errors(wide, at_home)) * wide.load(&factors);
            // A joining factor is at least a half.
            let at_most_elsewhere = elsewhere + comparison.panel.errors(wide, elsewhere * 2.0);
            let next_due = elsewhere.sqrt() - at_home.sqrt() + clock;

            for (lane, &position) in positions.iter().enumerate() {
                let home = homes[position];
                due[position] = next_due.view()[lane];
                let at_most_at_home = at_home.view::<f64>()[lane];
                if at_most_at_home <= elsewhere.view::<f64>()[lane] {
                    continue;
                }
                let limit = at_most_elsewhere.view::<f64>()[lane] + judge.slack(at_most_at_home);
                comparison.subtract(points[lane], lane, limit, |cluster| joining_factors[cluster]);
                comparison.exact[home] =
                    centroids.distance(points[lane], home) * leaving_factors[home];
                if let Some(to) = judge.best_move(&comparison.exact, home) {
                    moves.push(Move { object: first + position, to });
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
        let features = points.columns();
        let values = &points.as_slice()[objects.start * features..];
        let mut remaining = values.chunks_exact(features);
        for out in out.chunks_mut(Wide::<S>::LANES) {
            let mut rows = [values; WIDEST_PANEL];
            for (row, point) in rows[..out.len()].iter_mut().zip(&mut remaining) {
                *row = point;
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
