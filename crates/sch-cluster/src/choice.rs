//! Choosing the number of clusters by the mean silhouette.

use crate::labels::cluster_sizes;
use crate::ties::TIE;

/// Silhouettes still rise if the best of a range exceeds that of its first half by this factor.
const LEAST_RISE: f64 = 1.03;

/// A clustering of the sample.
#[derive(Default)]
pub(crate) struct Candidate {
    pub clusters: Vec<usize>,
    /// Their positions in the sample. It is empty for the methods that have no medoids.
    pub medoids: Vec<usize>,
    /// What the restarts are compared by.
    pub objective: f64,
}

impl Candidate {
    /// One of k-means, whose clusters have these sums of squares.
    pub fn of_means(clusters: Vec<usize>, sums_of_squares: &[f64]) -> Self {
        Self { clusters, medoids: Vec::new(), objective: sums_of_squares.iter().sum() }
    }
}

/// The best of the numbers of clusters that have been offered so far.
#[derive(Default)]
pub(crate) struct Choice {
    pub count: usize,
    /// Its restarts, the best first.
    pub runs: Vec<Candidate>,
    /// Each number that it was chosen among, with its mean silhouette.
    pub trials: Vec<(usize, f64)>,
    /// Whether it does more than cut off outliers.
    has_two_clusters: bool,
}

impl Choice {
    /// The choice when only one number of clusters is allowed.
    pub fn only(count: usize, runs: Vec<Candidate>) -> Self {
        Self { count, runs, trials: Vec::new(), has_two_clusters: true }
    }

    /// Keeps the `runs` of a number of clusters if the first, which has this `silhouette`, is the best so far.
    ///
    /// A split that only cuts off outliers has a fine silhouette, but hides the clusters of the rest. So it is
    /// passed over for any that has two clusters of `least_size`, unless that is 1.
    pub fn offer(
        &mut self,
        count: usize,
        runs: Vec<Candidate>,
        silhouette: f64,
        least_size: usize,
    ) {
        let sizes = cluster_sizes(&runs[0].clusters, count);
        let large_clusters = sizes.iter().filter(|size| **size >= least_size).count();
        let has_two_clusters = least_size == 1 || large_clusters >= 2;
        if self.has_two_clusters && !has_two_clusters {
            return;
        }
        if has_two_clusters && !self.has_two_clusters {
            self.trials.clear();
        }
        if self.trials.iter().all(|(_, earlier)| silhouette > earlier + TIE) {
            self.count = count;
            self.runs = runs;
            self.has_two_clusters = has_two_clusters;
        }
        self.trials.push((count, silhouette));
    }

    /// Whether a number above `top` may be better. Silhouettes rise unevenly towards the true number, so
    /// the best of too short a range lies near its top, and not always at it. If they have levelled off, a
    /// wider range would only cost time.
    pub fn may_lie_beyond(&self, top: usize) -> bool {
        let is_in_last_quarter = 4 * self.count > 3 * top;
        let is_rising = self.best_silhouette(top) > LEAST_RISE * self.best_silhouette(top / 2);
        !self.has_two_clusters || (is_in_last_quarter && is_rising)
    }

    fn best_silhouette(&self, most_clusters: usize) -> f64 {
        let trials = self.trials.iter().filter(|(count, _)| *count <= most_clusters);
        trials.map(|(_, silhouette)| *silhouette).fold(0.0, f64::max)
    }
}
