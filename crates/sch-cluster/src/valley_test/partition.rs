//! A quick k-means of a few coordinates, which the test runs on the objects and on every reference cloud.
//!
//! Centres are added one at a time, each as in greedy k-means++ (Arthur and Vassilvitskii 2007), and a few
//! of Lloyd's rounds follow each.

use sch_base::Matrix;
use sch_base::random::Random;

use crate::labels::cluster_sizes;
use crate::seeds::draw_weighted;

/// The most parts into which the test splits the points.
pub(super) const MOST_PARTS: usize = 10;
/// The points that are tried as the next centre.
const CANDIDATES: usize = 4;
/// Clusters that lie apart settle sooner than this, and for others more rounds change little.
const MOST_ROUNDS: usize = 6;

/// Points in clusters, none of which is empty.
#[derive(Clone)]
pub(super) struct Partition<'a> {
    /// A row for each axis, and a column for each point.
    axes: &'a Matrix,
    pub centres: Vec<Vec<f64>>,
    /// For each centre, the squared distances to all the points.
    pub squared: Vec<Vec<f64>>,
    pub clusters: Vec<usize>,
    pub sizes: Vec<usize>,
}

impl<'a> Partition<'a> {
    /// All the points in one cluster.
    pub fn whole(axes: &'a Matrix) -> Self {
        let mut partition = Self {
            axes,
            centres: Vec::new(),
            squared: Vec::new(),
            clusters: vec![0; axes.columns()],
            sizes: vec![axes.columns()],
        };
        partition.move_centres();
        partition
    }

    pub fn count(&self) -> usize {
        self.sizes.len()
    }

    /// Adds a cluster, unless every point lies on its centre. Returns whether it did.
    pub fn grow(&mut self, random: &mut Random) -> bool {
        let Some((centre, squared)) = self.next_centre(random) else { return false };
        self.centres.push(centre);
        self.squared.push(squared);
        for round in 0..MOST_ROUNDS {
            let clusters = self.nearest_centres();
            let sizes = cluster_sizes(&clusters, self.centres.len());
            if sizes.contains(&0) && round == 0 {
                self.centres.pop();
                self.squared.pop();
                return false;
            }
            if sizes.contains(&0) || clusters == self.clusters {
                break;
            }
            self.clusters = clusters;
            self.sizes = sizes;
            self.move_centres();
        }
        true
    }

    /// The mean silhouette, with root mean squares in the place of mean distances. By Huygens' theorem
    /// those follow from the distances to the centres, so this takes linear time.
    pub fn silhouette(&self) -> f64 {
        let mut dispersions = vec![0.0; self.count()];
        for (i, &cluster) in self.clusters.iter().enumerate() {
            dispersions[cluster] += self.squared[cluster][i] / self.sizes[cluster] as f64;
        }
        let mut sum = 0.0;
        for (i, &cluster) in self.clusters.iter().enumerate() {
            let size = self.sizes[cluster] as f64;
            if size == 1.0 {
                continue;
            }
            let mean_square = |k: usize| self.squared[k][i] + dispersions[k];
            let within = (mean_square(cluster) * size / (size - 1.0)).sqrt();
            let others = (0..self.count()).filter(|&k| k != cluster);
            let between = others.map(mean_square).fold(f64::INFINITY, f64::min).sqrt();
            sum += (between - within) / between.max(within);
        }
        sum / self.clusters.len() as f64
    }

    /// Of a few points, drawn in proportion to their squared distances from their centres, the one that
    /// lowers the sum of those most. Also returns its squared distances.
    fn next_centre(&self, random: &mut Random) -> Option<(Vec<f64>, Vec<f64>)> {
        let members = self.clusters.iter().enumerate();
        let residuals = Vec::from_iter(members.map(|(i, &cluster)| self.squared[cluster][i]));
        let total: f64 = residuals.iter().sum();
        let mut best = None;
        let mut least_total = total;
        for _ in 0..CANDIDATES {
            let drawn = draw_weighted(&residuals, total, random)?;
            let centre = Vec::from_iter(self.axes.iter_rows().map(|axis| axis[drawn]));
            let squared = self.squared_distances_to(&centre);
            let new_total = squared.iter().zip(&residuals).map(|(new, old)| new.min(*old)).sum();
            if new_total < least_total {
                least_total = new_total;
                best = Some((centre, squared));
            }
        }
        best
    }

    fn nearest_centres(&self) -> Vec<usize> {
        let mut clusters = vec![0; self.clusters.len()];
        let mut least = self.squared[0].clone();
        for (k, squared) in self.squared.iter().enumerate().skip(1) {
            for ((cluster, least), &distance) in clusters.iter_mut().zip(&mut least).zip(squared) {
                let is_nearer = distance < *least;
                *cluster = if is_nearer { k } else { *cluster };
                *least = if is_nearer { distance } else { *least };
            }
        }
        clusters
    }

    /// Moves each centre to the mean of its members.
    fn move_centres(&mut self) {
        let mut centres = vec![vec![0.0; self.axes.rows()]; self.count()];
        for (i, &cluster) in self.clusters.iter().enumerate() {
            let share = 1.0 / self.sizes[cluster] as f64;
            for (axis, mean) in centres[cluster].iter_mut().enumerate() {
                *mean += share * self.axes[(axis, i)];
            }
        }
        self.squared.resize(centres.len(), Vec::new());
        for (k, centre) in centres.iter().enumerate() {
            if self.centres.get(k) != Some(centre) {
                self.squared[k] = self.squared_distances_to(centre);
            }
        }
        self.centres = centres;
    }

    fn squared_distances_to(&self, centre: &[f64]) -> Vec<f64> {
        let mut squared = vec![0.0; self.axes.columns()];
        for (axis, centre) in self.axes.iter_rows().zip(centre) {
            for (sum, x) in squared.iter_mut().zip(axis) {
                *sum += (x - centre) * (x - centre);
            }
        }
        squared
    }
}
