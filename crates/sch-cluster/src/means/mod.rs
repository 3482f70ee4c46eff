//! k-means by Hartigan's method, which moves one object at a time, with or without coordinates.
//!
//! The objective is the sum of the squared distances to the centroids. An object at the squared distance `D` from the
//! centroid of `m` objects adds `D·m/(m + 1)` to it by joining them, and takes `D·m/(m − 1)` from it by leaving. Each
//! move lowers the objective even if the distances are not Euclidean, so the moves always end.
//!
//! A sweep first finds the best moves of the objects, which the threads can share. It then goes through those moves
//! in order, and makes each that still gains. No cluster becomes empty.

mod kernel;
mod points;
mod relocation;
mod stages;

pub(crate) use kernel::KernelCentroids;
pub(crate) use points::{Centres, PointCentroids, sums_of_squares};
pub(crate) use relocation::Run;
pub(crate) use stages::extend_to_all;

use crate::ties::{TIE, first_least_within};

/// A bound on the sweeps, which usually end long before it.
const MOST_SWEEPS: usize = 1000;

/// An object, and the cluster that it would go to.
#[derive(Clone, Copy)]
struct Move {
    object: usize,
    to: usize,
}

/// What a squared distance to a centroid is multiplied by, for an object that joins a cluster of this size.
#[inline]
fn joining_factor(size: f64) -> f64 {
    size / (size + 1.0)
}

/// The same for one that leaves. An object that is alone gains nothing by that.
#[inline]
fn leaving_factor(size: f64) -> f64 {
    if size > 1.0 { size / (size - 1.0) } else { 0.0 }
}

/// Tells a gain from a tie. Costs are differences, so their errors go with the mean cost of an object too.
#[derive(Clone, Copy)]
struct Judge {
    mean_cost: f64,
}

impl Judge {
    #[inline]
    fn slack(self, cost_at_home: f64) -> f64 {
        TIE * (self.mean_cost.abs() + cost_at_home.abs())
    }

    #[inline]
    fn is_gain(self, cost: f64, cost_at_home: f64) -> bool {
        cost < cost_at_home - self.slack(cost_at_home)
    }

    /// The first of the clusters where an object costs least, if that is clearly less than at `home`.
    fn best_move(self, costs: &[f64], home: usize) -> Option<usize> {
        let best = first_least_within(costs, self.slack(costs[home]));
        self.is_gain(costs[best], costs[home]).then_some(best)
    }
}
