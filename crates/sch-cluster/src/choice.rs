//! Choosing the number of clusters by the mean silhouette.

use crate::ties::TIE;

/// Silhouettes still rise if the best of a range exceeds that of its first half by this factor.
const LEAST_RISE: f64 = 1.03;

/// The clusters of a sample, and its medoids if it has any.
pub(crate) type Start = (Vec<usize>, Vec<usize>);

/// The best of the numbers of clusters that have been offered so far.
#[derive(Default)]
pub(crate) struct Choice {
    pub count: usize,
    pub start: Start,
    /// Each number that it was chosen among, with its mean silhouette.
    pub trials: Vec<(usize, f64)>,
    /// Whether it does more than cut off outliers.
    divides: bool,
}

impl Choice {
    /// The choice of a number that has no rivals.
    pub fn only(count: usize, start: Start) -> Self {
        Self { count, start, trials: Vec::new(), divides: true }
    }

    /// A split that only cuts off outliers has a fine silhouette, but hides the clusters of the rest. So it is
    /// passed over for any that has two clusters of `least_size`, unless that is 1.
    pub fn offer(&mut self, count: usize, start: Start, silhouette: f64, least_size: usize) {
        let mut sizes = vec![0; count];
        start.0.iter().for_each(|&cluster| sizes[cluster] += 1);
        let clusters = sizes.iter().filter(|size| **size >= least_size).count();
        let divides = least_size == 1 || clusters >= 2;
        if self.divides && !divides {
            return;
        }
        if divides && !self.divides {
            self.trials.clear();
        }
        if self.trials.iter().all(|(_, earlier)| silhouette > earlier + TIE) {
            self.count = count;
            self.start = start;
            self.divides = divides;
        }
        self.trials.push((count, silhouette));
    }

    /// Whether a number above `top` may be better. Silhouettes rise unevenly towards the true number, so
    /// the best of too short a range lies near its top, and not always at it. If they have levelled off, a
    /// wider range would only cost time.
    pub fn may_lie_beyond(&self, top: usize) -> bool {
        let best_up_to = |most: usize| {
            let trials = self.trials.iter().filter(|(count, _)| *count <= most);
            trials.map(|(_, silhouette)| *silhouette).fold(0.0, f64::max)
        };
        let is_rising = best_up_to(top) > LEAST_RISE * best_up_to(top / 2);
        !self.divides || 4 * self.count > 3 * top && is_rising
    }
}
