//! k-means by Hartigan's method, which moves one object at a time, with or without coordinates.
//!
//! The objective is the sum of the squared distances to the centroids. An object at the squared distance `D` from the
//! centroid of `m` objects adds `D·m/(m + 1)` to it by joining them, and takes `D·m/(m − 1)` from it by leaving. Each
//! move lowers the objective even if the distances are not Euclidean, so the moves always end.
//!
//! Without coordinates, Huygens' identity gives `D` for the object `i`: it is `(Σⱼ Dᵢⱼ − P/m)/m`, where `j` runs
//! over the cluster, and `P` is the sum of the squared distances over the cluster's pairs.

use sch_base::resources::budget::reserve;
use sch_base::vectors::{add_scaled, scale};
use sch_base::{Context, Matrix, Pairwise, Result};

use crate::labels::cluster_count;
use crate::rows::for_rows;
use crate::ties::{TIE, first_least, first_least_within};

/// A bound on the passes over the objects, which usually end long before it.
const MOST_SWEEPS: usize = 300;

/// The centroids of some clusters, which follow the objects that move.
pub(crate) struct Centroids<'a> {
    source: &'a dyn Pairwise,
    sizes: Vec<f64>,
    /// A row for each cluster. With coordinates, its centroid less the first point, which keeps the
    /// digits of a cloud far from the origin. Without, each object's sum of `D` over its members.
    table: Matrix,
    /// Without coordinates, each cluster's `P`.
    pair_sums: Vec<f64>,
}

impl<'a> Centroids<'a> {
    /// The centroids of some objects, given the cluster of each.
    pub fn new(
        source: &'a dyn Pairwise,
        objects: &[usize],
        clusters: &[usize],
        cx: &Context,
    ) -> Result<Self> {
        let count = cluster_count(clusters);
        let width = source.coordinates().map_or(source.objects(), Matrix::columns);
        reserve(
            cx,
            count as f64 * width as f64,
            format_args!("{count} centroids"),
            "take fewer clusters",
        )?;
        let mut sizes = vec![0.0; count];
        for &cluster in clusters {
            sizes[cluster] += 1.0;
        }
        let mut table = Matrix::zeros(count, width)?;
        let mut pair_sums = vec![0.0; count];
        if let Some(points) = source.coordinates() {
            for (&object, &cluster) in objects.iter().zip(clusters) {
                add_offset(table.row_mut(cluster), 1.0 / sizes[cluster], points, object);
            }
        } else {
            for_rows(source, objects, cx, |k, row| {
                add_scaled(table.row_mut(clusters[k]), 1.0, row)
            })?;
            for (&object, &cluster) in objects.iter().zip(clusters) {
                pair_sums[cluster] += 0.5 * table[(cluster, object)];
            }
        }
        Ok(Self { source, sizes, table, pair_sums })
    }

    /// The centroids of all the objects.
    pub fn of_all(source: &'a dyn Pairwise, clusters: &[usize], cx: &Context) -> Result<Self> {
        Self::new(source, &Vec::from_iter(0..clusters.len()), clusters, cx)
    }

    /// An object's squared distance to a centroid. `points` are the source's coordinates, looked up by the caller.
    fn distance(&self, points: Option<&Matrix>, object: usize, cluster: usize) -> f64 {
        let row = self.table.row(cluster);
        match points {
            Some(points) => {
                offset(points, object).zip(row).map(|(x, centre)| (x - centre).powi(2)).sum()
            }
            None => {
                let size = self.sizes[cluster];
                (row[object] - self.pair_sums[cluster] / size) / size
            }
        }
    }

    /// The cluster of the nearest centroid.
    pub fn nearest(&self, object: usize) -> usize {
        let points = self.source.coordinates();
        let clusters = 0..self.sizes.len();
        let distances = Vec::from_iter(clusters.map(|k| self.distance(points, object, k)));
        first_least(&distances)
    }

    /// Each cluster's sum of squared distances to its centroid.
    fn sums_of_squares(&self, clusters: &[usize]) -> Vec<f64> {
        let points = self.source.coordinates();
        let mut sums = vec![0.0; self.sizes.len()];
        for (object, &cluster) in clusters.iter().enumerate() {
            sums[cluster] += self.distance(points, object, cluster);
        }
        sums
    }

    /// Each cluster's mean squared distance to its centroid.
    pub fn dispersions(&self, clusters: &[usize]) -> Vec<f64> {
        let sums = self.sums_of_squares(clusters);
        sums.iter().zip(&self.sizes).map(|(sum, size)| sum / size).collect()
    }

    /// The sum of all the objects' squared distances to their centroids.
    pub fn objective(&self, clusters: &[usize]) -> f64 {
        self.sums_of_squares(clusters).iter().sum()
    }

    /// Moves single objects while that lowers the objective by more than a tie. No cluster becomes empty.
    pub fn improve(&mut self, clusters: &mut [usize], cx: &Context) -> Result<()> {
        let points = self.source.coordinates();
        let mean_cost = self.objective(clusters) / clusters.len() as f64;
        let mut costs = vec![0.0; self.sizes.len()];
        for _ in 0..MOST_SWEEPS {
            cx.checkpoint()?;
            let mut has_moved = false;
            for (i, current) in clusters.iter_mut().enumerate() {
                if self.sizes[*current] == 1.0 {
                    continue;
                }
                for (cluster, cost) in costs.iter_mut().enumerate() {
                    let size = self.sizes[cluster];
                    let size_after = if cluster == *current { size - 1.0 } else { size + 1.0 };
                    *cost = self.distance(points, i, cluster) * size / size_after;
                }
                let slack = TIE * (mean_cost.abs() + costs[*current].abs());
                let best = first_least_within(&costs, slack);
                if costs[best] < costs[*current] - slack {
                    self.move_object(i, *current, best, cx)?;
                    *current = best;
                    has_moved = true;
                }
            }
            if !has_moved {
                break;
            }
        }
        Ok(())
    }

    fn move_object(&mut self, object: usize, from: usize, to: usize, cx: &Context) -> Result<()> {
        let Self { source, sizes, table, pair_sums } = self;
        sizes[from] -= 1.0;
        sizes[to] += 1.0;
        let changes = [(from, -1.0), (to, 1.0)];
        if let Some(points) = source.coordinates() {
            for (cluster, sign) in changes {
                scale(table.row_mut(cluster), 1.0 - sign / sizes[cluster]);
                add_offset(table.row_mut(cluster), sign / sizes[cluster], points, object);
            }
            return Ok(());
        }
        for_rows(*source, &[object], cx, |_, row| {
            for (cluster, sign) in changes {
                pair_sums[cluster] += sign * table[(cluster, object)];
                add_scaled(table.row_mut(cluster), sign, row);
            }
        })
    }
}

/// An object's coordinates less those of the first point.
#[inline]
fn offset(points: &Matrix, object: usize) -> impl Iterator<Item = f64> {
    points.row(object).iter().zip(points.row(0)).map(|(x, first)| x - first)
}

fn add_offset(target: &mut [f64], factor: f64, points: &Matrix, object: usize) {
    for (sum, coordinate) in target.iter_mut().zip(offset(points, object)) {
        *sum += factor * coordinate;
    }
}
