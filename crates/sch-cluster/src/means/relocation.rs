//! Moving a whole centroid, which no single point's move can do.
//!
//! Among many clusters, a start often leaves two centroids in one cloud, and one between two others. So if splitting
//! some cluster takes more from the objective than merging two others adds to it, both are done. If it takes
//! somewhat less, the moves of single points may still make up for that, so a few such exchanges can be tried.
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
/// The exchanges that are tried at a time.
const TRIES: usize = 3;
/// One is tried only if its split gains this share of what its merge costs.
const SHARE_WORTH_TRYING: f64 = 0.25;
/// More are tried while the last have lowered the objective by this share.
const GAIN_WORTH_MORE_TRIES: f64 = 3e-4;

/// The cluster of each point, and each cluster's sum of squares.
pub(crate) struct Run {
    pub clusters: Vec<usize>,
    pub sums_of_squares: Vec<f64>,
}

impl Run {
    /// Moves single points from these clusters on, while that gains.
    pub fn improved(points: &Matrix, mut clusters: Vec<usize>, cx: &Context) -> Result<Self> {
        let sums_of_squares =
            PointCentroids::of_all(points, &clusters, cx)?.improve(&mut clusters, cx)?;
        Ok(Self { clusters, sums_of_squares })
    }

    pub fn objective(&self) -> f64 {
        self.sums_of_squares.iter().sum()
    }

    /// Makes the exchanges that are sure to gain, and moves single points after each round of them.
    pub fn relocated(mut self, points: &Matrix, cx: &Context) -> Result<Self> {
        for _ in 0..MOST_ROUNDS {
            let Some(survey) = Survey::of(points, &self, 1.0, cx)? else { break };
            let exchanges = survey.sure_exchanges();
            if exchanges.is_empty() {
                break;
            }
            self = Self::improved(points, survey.after(&exchanges, self.clusters), cx)?;
        }
        Ok(self)
    }

    /// Tries the exchanges that may gain, and keeps the best if it does.
    pub fn explored(mut self, points: &Matrix, cx: &Context) -> Result<Self> {
        for _ in 0..MOST_ROUNDS {
            let Some(survey) = Survey::of(points, &self, SHARE_WORTH_TRYING, cx)? else { break };
            let tries = parallel::map(cx, survey.likely_exchanges(), |exchange| {
                Self::improved(points, survey.after(&[exchange], self.clusters.clone()), cx)
            })?;
            let before = self.objective();
            for tried in tries {
                if is_clearly_less(tried.objective(), self.objective()) {
                    self = tried;
                }
            }
            if self.objective() >= before * (1.0 - GAIN_WORTH_MORE_TRIES) {
                break;
            }
        }
        Ok(self)
    }
}

/// A cluster that is split, and one whose number is freed for the new part by a merge.
#[derive(Clone, Copy)]
struct Exchange {
    divided: usize,
    freed: usize,
}

/// The cheapest merge and the best split of each cluster.
struct Survey {
    members: Members,
    merges: Vec<Merge>,
    splits: Vec<Split>,
}

impl Survey {
    /// It leaves out the splits that cannot gain this `share` of the cost of any merge. There is none if that is all.
    fn of(points: &Matrix, run: &Run, share: f64, cx: &Context) -> Result<Option<Self>> {
        if run.sums_of_squares.len() < 3 {
            return Ok(None);
        }
        let centroids = PointCentroids::of_all(points, &run.clusters, cx)?;
        let merges = cheapest_merges(&centroids, cx)?;
        let least_cost = merges.iter().map(|merge| merge.cost).fold(f64::INFINITY, f64::min);
        let may_gain = |cluster: usize| run.sums_of_squares[cluster] > share * least_cost;
        if !(0..merges.len()).any(may_gain) {
            return Ok(None);
        }
        let members = Members::new(&run.clusters);
        let splits = parallel::map(cx, members.iter().enumerate(), |(cluster, members)| {
            Ok(if may_gain(cluster) {
                best_split(&centroids, cluster, members)
            } else {
                Split::default()
            })
        })?;
        Ok(Some(Self { members, merges, splits }))
    }

    /// The best split with the cheapest merge of two other clusters, if it gains this `share` of the cost. It passes
    /// over the clusters that are flagged as split or as merged.
    fn best_exchange(&self, is_split: &[bool], is_merged: &[bool], share: f64) -> Option<Exchange> {
        let loss = |(split, is_split): (&Split, &bool)| if *is_split { 0.0 } else { -split.gain };
        let losses = Vec::from_iter(self.splits.iter().zip(is_split).map(loss));
        let divided = first_least(&losses);
        let is_free = |cluster: usize| cluster != divided && !is_merged[cluster];
        let cost = |(cluster, merge): (usize, &Merge)| {
            if is_free(cluster) && is_free(merge.partner) { merge.cost } else { f64::INFINITY }
        };
        let costs = Vec::from_iter(self.merges.iter().enumerate().map(cost));
        let freed = first_least(&costs);
        is_clearly_less(share * costs[freed], -losses[divided])
            .then_some(Exchange { divided, freed })
    }

    /// Exchanges that each gain, and have no cluster in common.
    fn sure_exchanges(&self) -> Vec<Exchange> {
        let mut is_used = vec![false; self.merges.len()];
        let mut exchanges = Vec::new();
        while let Some(exchange) = self.best_exchange(&is_used, &is_used, 1.0) {
            for cluster in [exchange.divided, exchange.freed, self.merges[exchange.freed].partner] {
                is_used[cluster] = true;
            }
            exchanges.push(exchange);
        }
        exchanges
    }

    /// A few exchanges to try one at a time, each with another split and another merge.
    fn likely_exchanges(&self) -> Vec<Exchange> {
        let mut is_split = vec![false; self.merges.len()];
        let mut is_merged = is_split.clone();
        let mut exchanges = Vec::new();
        while exchanges.len() < TRIES
            && let Some(exchange) = self.best_exchange(&is_split, &is_merged, SHARE_WORTH_TRYING)
        {
            is_split[exchange.divided] = true;
            is_merged[exchange.freed] = true;
            exchanges.push(exchange);
        }
        exchanges
    }

    /// The surveyed `clusters` after some exchanges.
    fn after(&self, exchanges: &[Exchange], mut clusters: Vec<usize>) -> Vec<usize> {
        for &Exchange { divided, freed } in exchanges {
            for &object in self.members.of(freed) {
                clusters[object] = self.merges[freed].partner;
            }
            for &object in &self.splits[divided].leaving {
                clusters[object] = freed;
            }
        }
        clusters
    }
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
