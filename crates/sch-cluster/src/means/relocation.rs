//! Moving a whole centroid, which no single point's move can do.
//!
//! Among many clusters, a start often leaves two centroids in one cloud, and one between two others. So if splitting
//! some cluster takes more from the objective than merging two others adds to it, both are done.
//!
//! Parts of `a` and `b` points whose centroids are `√D` apart add `D/(1/a + 1/b)` by merging.

use sch_base::resources::parallel;
use sch_base::vectors::squared_distance;
use sch_base::{Context, Matrix, Result};

use super::points::PointCentroids;
use crate::labels::Members;
use crate::loops::{sum_of, vectorised};
use crate::ties::{TIE, first_least, is_clearly_less};

/// A bound on the rounds, each of which may relocate many centroids.
const MOST_ROUNDS: usize = 10;
/// Lloyd's steps for a split. Clouds that lie apart need no more.
const STEPS_OF_A_SPLIT: usize = 3;

/// Relocates centroids while that gains, and improves the clusters after each round. Takes and returns each cluster's
/// sum of squares.
pub(crate) fn relocate(
    points: &Matrix,
    clusters: &mut [usize],
    mut sums_of_squares: Vec<f64>,
    cx: &Context,
) -> Result<Vec<f64>> {
    if sums_of_squares.len() < 3 {
        return Ok(sums_of_squares);
    }
    for _ in 0..MOST_ROUNDS {
        let centroids = PointCentroids::of_all(points, clusters, cx)?;
        let merges = cheapest_merges(&centroids, cx)?;
        let least_cost = merges.iter().map(|merge| merge.cost).fold(f64::INFINITY, f64::min);
        if sums_of_squares.iter().all(|sum| *sum <= least_cost) {
            break;
        }
        let members = Members::new(clusters);
        let splits = parallel::map(cx, members.iter().enumerate(), |(cluster, members)| {
            let may_gain = sums_of_squares[cluster] > least_cost;
            Ok(if may_gain { best_split(&centroids, cluster, members) } else { Split::default() })
        })?;
        if !exchange(&merges, &splits, &members, clusters) {
            break;
        }
        sums_of_squares = PointCentroids::of_all(points, clusters, cx)?.improve(clusters, cx)?;
    }
    Ok(sums_of_squares)
}

/// The other cluster that one is cheapest to merge with.
struct Merge {
    partner: usize,
    cost: f64,
}

/// The members that would leave a cluster to form another.
#[derive(Default)]
struct Split {
    leaving: Vec<usize>,
    gain: f64,
}

fn cheapest_merges(centroids: &PointCentroids<'_>, cx: &Context) -> Result<Vec<Merge>> {
    let PointCentroids { centres, sizes, .. } = centroids;
    parallel::map(cx, 0..sizes.len(), |cluster| {
        let cost = |(other, size): (&[f64], &f64)| {
            squared_distance(centres.row(cluster), other) / (sizes[cluster].recip() + size.recip())
        };
        let mut costs = Vec::from_iter(centres.iter_rows().zip(sizes).map(cost));
        costs[cluster] = f64::INFINITY;
        let partner = first_least(&costs);
        Ok(Merge { partner, cost: costs[partner] })
    })
}

/// Makes the best split with the cheapest merge of other clusters, and so on while that gains. Each cluster takes
/// part once. Returns whether any did.
fn exchange(merges: &[Merge], splits: &[Split], members: &Members, clusters: &mut [usize]) -> bool {
    let mut is_used = vec![false; merges.len()];
    let mut has_gained = false;
    loop {
        let loss = |(split, is_used): (&Split, &bool)| if *is_used { 0.0 } else { -split.gain };
        let losses = Vec::from_iter(splits.iter().zip(&is_used).map(loss));
        let divided = first_least(&losses);
        is_used[divided] = true;
        let cost = |(cluster, merge): (usize, &Merge)| {
            if is_used[cluster] || is_used[merge.partner] { f64::INFINITY } else { merge.cost }
        };
        let costs = Vec::from_iter(merges.iter().enumerate().map(cost));
        let freed = first_least(&costs);
        if !is_clearly_less(costs[freed], -losses[divided]) {
            return has_gained;
        }
        let partner = merges[freed].partner;
        is_used[freed] = true;
        is_used[partner] = true;
        for &object in members.of(freed) {
            clusters[object] = partner;
        }
        for &object in &splits[divided].leaving {
            clusters[object] = freed;
        }
        has_gained = true;
    }
}

/// The better of two splits across the line to the farthest member: through the centroid, which suits two clouds, and
/// halfway to that member, which suits a few outliers.
fn best_split(centroids: &PointCentroids<'_>, cluster: usize, members: &[usize]) -> Split {
    let point = |object: usize| centroids.points.row(object);
    let negated = members.iter().map(|&object| -centroids.distance(point(object), cluster));
    let farthest = members[first_least(&Vec::from_iter(negated))];
    // Coordinates are counted from that member, so the centroid is at −`outwards`.
    let coordinates =
        point(farthest).iter().zip(centroids.origin).zip(centroids.centres.row(cluster));
    let outwards = Vec::from_iter(coordinates.map(|((x, origin), centre)| (x - origin) - centre));
    let cloud = Cloud { points: centroids.points, members, origin: point(farthest), outwards };
    let [through_centroid, halfway] = [1.0, 0.5].map(|depth| {
        vectorised(
            #[inline(always)]
            || cloud.split(depth),
        )
    });
    if is_clearly_less(through_centroid.gain, halfway.gain) { halfway } else { through_centroid }
}

/// The members of a cluster, seen from the farthest.
struct Cloud<'a> {
    points: &'a Matrix,
    members: &'a [usize],
    origin: &'a [f64],
    /// From the centroid to the origin.
    outwards: Vec<f64>,
}

impl Cloud<'_> {
    /// Lloyd's method for two parts, from a cut at this share of the way from the origin to the centroid.
    #[inline(always)]
    fn split(&self, depth: f64) -> Split {
        let size = self.members.len() as f64;
        let mut normal = self.outwards.clone();
        // The cut passes through this point.
        let mut pivot = Vec::from_iter(self.outwards.iter().map(|outwards| -depth * outwards));
        let mut split = Split::default();
        for _ in 0..STEPS_OF_A_SPLIT {
            // A member on the cut stays, whatever the rounding.
            let slack = TIE * sum_of([&normal], |[x]| x * x);
            let threshold = sum_of([&normal, &pivot], |[x, y]| x * y) + slack;
            let mut leaving = Vec::new();
            let mut sums = vec![0.0; normal.len()];
            for &object in self.members {
                let point = self.points.row(object);
                if sum_of([point, self.origin, &normal], |[x, origin, y]| (x - origin) * y)
                    > threshold
                {
                    leaving.push(object);
                    for (sum, (x, origin)) in sums.iter_mut().zip(point.iter().zip(self.origin)) {
                        *sum += x - origin;
                    }
                }
            }
            let gone = leaving.len() as f64;
            if gone == 0.0 || gone == size {
                break;
            }
            for (feature, sum) in sums.iter().enumerate() {
                let of_gone = sum / gone;
                let of_rest = (-size * self.outwards[feature] - sum) / (size - gone);
                normal[feature] = of_gone - of_rest;
                pivot[feature] = 0.5 * (of_gone + of_rest);
            }
            let gain = sum_of([&normal], |[x]| x * x) / (gone.recip() + (size - gone).recip());
            split = Split { leaving, gain };
        }
        split
    }
}
