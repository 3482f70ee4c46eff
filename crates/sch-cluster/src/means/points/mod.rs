//! Centroids of points.

mod screen;

use std::ops::Range;

use sch_base::buffers::{Buffers, Counted};
use sch_base::resources::parallel::{self, blocks};
use sch_base::vectors::{dot, squared_distance};
use sch_base::{Context, Matrix, Result, invalid_data};

use self::screen::Screen;
use super::{Judge, MOST_SWEEPS, Move, joining_factor, leaving_factor};
use crate::labels::{Members, cluster_count, cluster_sizes, first_members};
use crate::loops::{sum_of, vectorised};

/// The coordinates that a job takes at least. With fewer, it would be over before another thread woke.
const LEAST_VALUES_PER_JOB: usize = 1 << 16;
/// The jobs of a pass over the points. Their number does not depend on the threads, so neither does a sum.
const MOST_JOBS: usize = 64;
/// The sums of all the jobs take no more than about this share of the memory of the points.
const SHARE_OF_SUMS: usize = 16;
/// The drift is taken as this times the longest step of a centroid, over the root of the number of features.
const DRIFT_PER_STEP: f64 = 1.2;

/// The centroids of some clusters, which follow the points that move.
pub(crate) struct PointCentroids<'a> {
    pub(super) points: &'a Matrix,
    pub(super) sizes: Vec<f64>,
    /// Each centroid less the `origin`, which keeps the digits of a cloud that is far from 0.
    pub(super) centres: Counted<Matrix>,
    /// One of the points; see [`origin_among`].
    pub(super) origin: &'a [f64],
}

/// Centroids that are kept without their points. The fields are those of [`PointCentroids`].
#[derive(Clone, Debug)]
pub(crate) struct Centres {
    sizes: Vec<f64>,
    centres: Matrix,
    origin: Vec<f64>,
}

impl Centres {
    /// The centroids among some other points.
    pub fn among<'a>(&'a self, points: &'a Matrix, cx: &Context) -> Result<PointCentroids<'a>> {
        let Self { sizes, centres, origin } = self;
        if points.columns() != origin.len() {
            return Err(invalid_data!(
                "the new objects have {} features, but the centroids have {}",
                points.columns(),
                origin.len()
            ));
        }
        Ok(PointCentroids {
            points,
            sizes: sizes.clone(),
            centres: cx.count(centres.clone()),
            origin,
        })
    }
}

impl<'a> PointCentroids<'a> {
    /// The centroids of some of the points, given the cluster of each.
    pub fn new(
        points: &'a Matrix,
        objects: impl Fn(usize) -> usize + Sync,
        clusters: &[usize],
        cx: &Context,
    ) -> Result<Self> {
        let count = cluster_count(clusters);
        let features = points.columns();
        let origin = origin_among(first_members(clusters, count).map(|k| points.row(objects(k))));
        let what = format_args!("{count} centroids");
        let mut centres = cx.matrix((count, features), what, "take fewer clusters")?;
        let length = job_length(clusters.len(), features).max(SHARE_OF_SUMS * count);
        let of_jobs = parallel::map(cx, blocks(clusters.len(), length), |positions| {
            let mut sums = Matrix::zeros(count, features)?;
            vectorised(
                #[inline(always)]
                || {
                    for position in positions {
                        let point = points.row(objects(position)).iter().zip(origin);
                        for (sum, (x, origin)) in
                            sums.row_mut(clusters[position]).iter_mut().zip(point)
                        {
                            *sum += x - origin;
                        }
                    }
                },
            );
            Ok(sums)
        })?;
        let sizes =
            Vec::from_iter(cluster_sizes(clusters, count).into_iter().map(|size| size as f64));
        for (cluster, size) in sizes.iter().enumerate() {
            for (feature, centre) in centres.row_mut(cluster).iter_mut().enumerate() {
                *centre = of_jobs.iter().map(|sums| sums[(cluster, feature)]).sum::<f64>() / size;
            }
        }
        Ok(Self { points, sizes, centres, origin })
    }

    /// The centroids of all the points.
    pub fn of_all(points: &'a Matrix, clusters: &[usize], cx: &Context) -> Result<Self> {
        Self::new(points, |object| object, clusters, cx)
    }

    pub fn into_centres(self) -> Centres {
        let origin = self.origin.to_vec();
        Centres { sizes: self.sizes, centres: self.centres.into_inner(), origin }
    }

    /// A point's squared distance to a centroid.
    #[inline(always)]
    pub fn distance(&self, point: &[f64], cluster: usize) -> f64 {
        from_origin(point, self.origin, self.centres.row(cluster))
    }

    /// Each cluster's sum of squared distances to its centroid, if all the points are in the `clusters`.
    pub fn sums_of_squares(&self, clusters: &[usize], cx: &Context) -> Result<Vec<f64>> {
        let of_jobs = parallel::map(cx, jobs_of(self.points), |objects| {
            let mut sums = vec![0.0; self.sizes.len()];
            vectorised(
                #[inline(always)]
                || {
                    for object in objects {
                        let cluster = clusters[object];
                        sums[cluster] += self.distance(self.points.row(object), cluster);
                    }
                },
            );
            Ok(sums)
        })?;
        let total = |cluster: usize| of_jobs.iter().map(|sums| sums[cluster]).sum();
        Ok((0..self.sizes.len()).map(total).collect())
    }

    /// The cluster of the nearest centroid to each of some points. Squared distances tie if they differ by less than
    /// the share `tie` of the nearest's mean squared distance to its members, which has these `dispersions`.
    pub fn nearest(
        &self,
        points: &Matrix,
        dispersions: &[f64],
        tie: f64,
        cx: &Context,
    ) -> Result<Vec<usize>> {
        let screen = Screen::new(self);
        let mut clusters = vec![0; points.rows()];
        let length = job_length(points.rows(), points.columns());
        parallel::for_each(
            cx,
            jobs_of(points).zip(clusters.chunks_mut(length)),
            |(objects, out)| screen.nearest(points, objects, dispersions, tie, out),
        )?;
        Ok(clusters)
    }

    /// Moves single points while that lowers the objective by more than a tie. Returns each cluster's sum of squares.
    ///
    /// A sweep looks only at the points that are likely to move, but the last one looks at all.
    pub fn improve(&mut self, clusters: &mut [usize], cx: &Context) -> Result<Vec<f64>> {
        let n = clusters.len();
        let sums_of_squares = self.sums_of_squares(clusters, cx)?;
        let judge = Judge { mean_cost: sums_of_squares.iter().sum::<f64>() / n as f64 };
        let mut due = cx.buffer(0.0, n, format_args!("k-means of {n} points"), "take a sample")?;
        let mut clock = 0.0;
        let length = job_length(n, self.points.columns());
        let mut are_all_due = true;
        for sweep in 0..MOST_SWEEPS {
            let screen = Screen::new(self);
            let jobs = jobs_of(self.points).zip(due.chunks_mut(length));
            let moves = parallel::map(cx, jobs, |(objects, due)| {
                screen.best_moves(objects, clusters, due, clock, judge)
            })?;
            let is_still = moves.iter().all(Vec::is_empty);
            if is_still && are_all_due {
                if sweep == 0 {
                    return Ok(sums_of_squares);
                }
                break;
            }
            are_all_due = is_still;
            if is_still {
                due.fill(clock);
                continue;
            }
            let earlier = self.centres.clone();
            vectorised(
                #[inline(always)]
                || {
                    for &best in moves.iter().flatten() {
                        self.make_if_gain(best, clusters, judge);
                    }
                },
            );
            clock += self.likely_drift(&earlier);
        }
        self.sums_of_squares(clusters, cx)
    }

    /// About how much a point's margin between two centroids has changed at most, since they were `earlier`. With many
    /// features, that is far less than their steps, which are nearly at right angles to most points.
    fn likely_drift(&self, earlier: &Matrix) -> f64 {
        let pairs = earlier.iter_rows().zip(self.centres.iter_rows());
        let longest_step = pairs.map(|(old, new)| squared_distance(old, new)).fold(0.0, f64::max);
        DRIFT_PER_STEP * (longest_step / earlier.columns() as f64).sqrt()
    }

    /// The variance of the points' squared distances to their centroids, over the square of their mean.
    pub fn relative_variance(&self, clusters: &[usize]) -> f64 {
        let of_point = |(point, &cluster): (&[f64], &usize)| self.distance(point, cluster);
        let costs = Vec::from_iter(self.points.iter_rows().zip(clusters).map(of_point));
        let mean = costs.iter().sum::<f64>() / costs.len() as f64;
        costs.iter().map(|cost| (cost / mean - 1.0).powi(2)).sum::<f64>() / costs.len() as f64
    }

    #[inline(always)]
    fn make_if_gain(&mut self, Move { object, to }: Move, clusters: &mut [usize], judge: Judge) {
        let point = self.points.row(object);
        let home = clusters[object];
        let cost_at_home = self.distance(point, home) * leaving_factor(self.sizes[home]);
        let cost = self.distance(point, to) * joining_factor(self.sizes[to]);
        if !judge.is_gain(cost, cost_at_home) {
            return;
        }
        clusters[object] = to;
        for (cluster, sign) in [(home, -1.0), (to, 1.0)] {
            self.sizes[cluster] += sign;
            let share = sign / self.sizes[cluster];
            let coordinates = point.iter().zip(self.origin);
            for (centre, (x, origin)) in self.centres.row_mut(cluster).iter_mut().zip(coordinates) {
                *centre += share * ((x - origin) - *centre);
            }
        }
    }
}

/// Each cluster's sum of squared distances to its centroid. Its points are counted from the first of them, which keeps
/// their digits however far the clusters are apart.
pub(crate) fn sums_of_squares(points: &Matrix, clusters: &[usize]) -> Vec<f64> {
    let of_cluster = |members: &[usize]| {
        let origin = points.row(members[0]);
        let mut centre = vec![0.0; origin.len()];
        for &member in members {
            for (sum, (x, origin)) in centre.iter_mut().zip(points.row(member).iter().zip(origin)) {
                *sum += x - origin;
            }
        }
        centre.iter_mut().for_each(|sum| *sum /= members.len() as f64);
        let to_centre = |&member: &usize| from_origin(points.row(member), origin, &centre);
        members.iter().map(to_centre).sum()
    };
    Members::new(clusters).iter().map(of_cluster).collect()
}

/// The shortest of some points, one from each cluster. Subtracting it costs no cluster more digits than storing its
/// points did. A far outlier would cost the others all of theirs.
fn origin_among<'a>(members: impl Iterator<Item = &'a [f64]>) -> &'a [f64] {
    let with_lengths = members.map(|member| (dot(member, member), member));
    let (_, shortest) =
        with_lengths.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there is a cluster");
    shortest
}

/// A point's squared distance to a `centre` that is counted from an `origin`.
#[inline(always)]
fn from_origin(point: &[f64], origin: &[f64], centre: &[f64]) -> f64 {
    sum_of([point, origin, centre], |[x, origin, centre]| ((x - origin) - centre).powi(2))
}

/// The points of a job, in a pass over so many.
fn job_length(points: usize, features: usize) -> usize {
    points.div_ceil(MOST_JOBS).max(LEAST_VALUES_PER_JOB.div_ceil(features + 8))
}

fn jobs_of(points: &Matrix) -> impl Iterator<Item = Range<usize>> + Send + use<> {
    blocks(points.rows(), job_length(points.rows(), points.columns()))
}
