//! k-means by Hartigan's moves, with or without coordinates.
//!
//! An object at the squared distance `D` from the centroid of `m` objects adds `D·m/(m + 1)` to the
//! objective by joining them, and takes `D·m/(m − 1)` from it by leaving. Each move lowers the objective
//! even if the distances are not Euclidean, so the moves always end.

use sch_base::resources::budget::reserve;
use sch_base::vectors::{add_scaled, scale};
use sch_base::{Context, Matrix, Pairwise, Result};

use crate::sample::for_rows;
use crate::ties::{TIE, first_least, first_least_within};

const MOST_SWEEPS: usize = 300;

pub(crate) struct Centroids<'a> {
    source: &'a dyn Pairwise,
    sizes: Vec<f64>,
    /// A row for each cluster. With coordinates, its centroid less the first point, which keeps the
    /// digits of a cloud far from the origin. Without, each object's sum of `D` over its members.
    table: Matrix,
    /// Without coordinates, each cluster's sum of `D` over its pairs.
    pairs: Vec<f64>,
}

impl<'a> Centroids<'a> {
    /// Those of some objects, given the cluster of each.
    pub fn new(
        source: &'a dyn Pairwise,
        objects: &[usize],
        clusters: &[usize],
        cx: &Context,
    ) -> Result<Self> {
        let count = clusters.iter().max().map_or(0, |last| last + 1);
        let width = source.coordinates().map_or(source.objects(), Matrix::columns);
        reserve(
            cx,
            count as f64 * width as f64,
            format_args!("{count} centroids"),
            "take fewer clusters",
        )?;
        let (mut sizes, mut pairs, mut table) =
            (vec![0.0; count], vec![0.0; count], Matrix::zeros(count, width)?);
        clusters.iter().for_each(|&cluster| sizes[cluster] += 1.0);
        let members = objects.iter().copied().zip(clusters.iter().copied());
        if let Some(points) = source.coordinates() {
            members.for_each(|(i, cluster)| {
                add_offset(table.row_mut(cluster), 1.0 / sizes[cluster], points, i)
            });
        } else {
            for_rows(source, objects, cx, &mut |k, row| {
                add_scaled(table.row_mut(clusters[k]), 1.0, row)
            })?;
            members.for_each(|(i, cluster)| pairs[cluster] += 0.5 * table[(cluster, i)]);
        }
        Ok(Self { source, sizes, table, pairs })
    }

    /// Those of all the objects.
    pub fn of_all(source: &'a dyn Pairwise, clusters: &[usize], cx: &Context) -> Result<Self> {
        Self::new(source, &Vec::from_iter(0..clusters.len()), clusters, cx)
    }

    /// An object's squared distance to a centroid: by Huygens, its mean `D` less the dispersion.
    fn distance(&self, points: Option<&Matrix>, object: usize, cluster: usize) -> f64 {
        let (size, row) = (self.sizes[cluster], self.table.row(cluster));
        let Some(points) = points else { return (row[object] - self.pairs[cluster] / size) / size };
        let offsets = points.row(object).iter().zip(points.row(0)).map(|(x, first)| x - first);
        offsets.zip(row).map(|(x, centre)| (x - centre).powi(2)).sum()
    }

    pub fn nearest(&self, object: usize) -> usize {
        let points = self.source.coordinates();
        let clusters = 0..self.sizes.len();
        let distances = Vec::from_iter(clusters.map(|k| self.distance(points, object, k)));
        first_least(&distances)
    }

    /// Each cluster's mean squared distance to its centroid, and the sum over all the objects.
    pub fn dispersions(&self, clusters: &[usize]) -> (Vec<f64>, f64) {
        let (mut sums, points) = (vec![0.0; self.sizes.len()], self.source.coordinates());
        clusters
            .iter()
            .enumerate()
            .for_each(|(i, &own)| sums[own] += self.distance(points, i, own));
        (sums.iter().zip(&self.sizes).map(|(sum, size)| sum / size).collect(), sums.iter().sum())
    }

    /// Moves single objects while that lowers the objective by more than a tie. No cluster becomes empty.
    pub fn improve(&mut self, clusters: &mut [usize], cx: &Context) -> Result<()> {
        let points = self.source.coordinates();
        let mean_term = self.dispersions(clusters).1 / clusters.len() as f64;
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
                let slack = TIE * (mean_term.abs() + costs[*current].abs());
                let best = first_least_within(&costs, slack);
                if costs[best] < costs[*current] - slack {
                    self.shift(i, [(*current, -1.0), (best, 1.0)], cx)?;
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

    fn shift(&mut self, object: usize, changes: [(usize, f64); 2], cx: &Context) -> Result<()> {
        let Self { source, sizes, table, pairs } = self;
        changes.iter().for_each(|&(cluster, sign)| sizes[cluster] += sign);
        if let Some(points) = source.coordinates() {
            for (cluster, sign) in changes {
                scale(table.row_mut(cluster), 1.0 - sign / sizes[cluster]);
                add_offset(table.row_mut(cluster), sign / sizes[cluster], points, object);
            }
            return Ok(());
        }
        for_rows(*source, &[object], cx, &mut |_, row| {
            for (cluster, sign) in changes {
                pairs[cluster] += sign * table[(cluster, object)];
                add_scaled(table.row_mut(cluster), sign, row);
            }
        })
    }
}

fn add_offset(target: &mut [f64], factor: f64, points: &Matrix, object: usize) {
    let offsets = points.row(object).iter().zip(points.row(0)).map(|(x, first)| x - first);
    target.iter_mut().zip(offsets).for_each(|(sum, offset)| *sum += factor * offset);
}
