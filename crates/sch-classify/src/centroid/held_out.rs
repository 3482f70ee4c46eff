//! Distances to the centroids that remain when the object's own unit or fold is held out.
//!
//! With the shares `s` of a class, let `A_i = Σ s_j D_ij`, and `B_i` be the same sum over its held-out members, whose
//! shares sum to `f`. By Huygens' identity the squared distance of `i` to the centroid of the rest is
//! `(A_i − B_i)/(1 − f) − Δ/(1 − f)²`. Here `Δ` is the class's dispersion less `Σ s_j (A_j − B_j/2)` over those members.

use std::collections::BTreeMap;

use sch_base::vectors::{add_scaled, scale, squared_distance};
use sch_base::{Matrix, Result, invalid_data};

use crate::sampling::folds::Partition;

/// The least share of its class that a held-out object may leave. Its distance is divided by the square of that.
const LEAST_REST_OF_OBJECT: f64 = 1e-10;
/// The same for a unit of several objects, whose sums also cancel.
const LEAST_REST_OF_UNIT: f64 = 1e-6;

/// The centroids of all the objects.
pub(super) struct AllCentroids<'a> {
    pub groups: &'a [usize],
    pub shares: &'a [f64],
    pub dispersions: &'a [f64],
    pub distances: &'a Matrix,
}

/// What gives the distances within a held-out set.
#[derive(Clone, Copy)]
pub(super) enum SetDistances<'a> {
    /// The points, and the centroids counted from the first point.
    Points { points: &'a Matrix, centres: &'a Matrix },
    /// `B`, for each object and class.
    Sums(&'a Matrix),
}

impl AllCentroids<'_> {
    /// The number of members with a weight, in each class.
    fn sizes(&self) -> Vec<usize> {
        let mut sizes = vec![0; self.dispersions.len()];
        for (&group, share) in self.groups.iter().zip(self.shares) {
            sizes[group] += usize::from(*share > 0.0);
        }
        sizes
    }

    /// The members of a set that have a weight, by class.
    fn by_class(&self, set: &[usize]) -> BTreeMap<usize, Vec<usize>> {
        let mut members: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for &i in set.iter().filter(|&&i| self.shares[i] > 0.0) {
            members.entry(self.groups[i]).or_default().push(i);
        }
        members
    }

    /// `1 − f`: the share of their class that these members leave.
    fn rest(&self, members: &[usize]) -> f64 {
        1.0 - members.iter().map(|&i| self.shares[i]).sum::<f64>()
    }

    /// Refuses a unit that leaves so little of its class that rounding would decide where the rest lies.
    pub fn require_accuracy(&self, units: &Partition) -> Result<()> {
        let sizes = self.sizes();
        let is_harmless =
            |unit: &[usize]| matches!(unit, &[i] if self.rest(&[i]) >= LEAST_REST_OF_OBJECT);
        for unit in units.sets().filter(|unit| !is_harmless(unit)) {
            let least_rest =
                if unit.len() == 1 { LEAST_REST_OF_OBJECT } else { LEAST_REST_OF_UNIT };
            for (class, members) in self.by_class(unit) {
                if members.len() < sizes[class] && self.rest(&members) < least_rest {
                    let error = invalid_data!(
                        "it outweighs the rest of its group too far to be left out accurately; lower its weight, or set theirs to 0"
                    );
                    return Err(error.at_object(members[0]));
                }
            }
        }
        Ok(())
    }

    /// The squared distance of each object to each centroid. It is infinite if the whole class is held out.
    pub fn without_own_set(&self, partition: &Partition, within: SetDistances<'_>) -> Matrix {
        let sizes = self.sizes();
        let mut distances = self.distances.clone();
        let mut members = Vec::new();
        let mut scratch = Vec::new();
        for set in partition.sets() {
            members.clear();
            members.extend(set.iter().copied().filter(|&i| self.shares[i] > 0.0));
            members.sort_by_key(|&i| self.groups[i]);
            for of_class in members.chunk_by(|&a, &b| self.groups[a] == self.groups[b]) {
                let class = self.groups[of_class[0]];
                let mut write =
                    |object: usize, distance: f64| distances[(object, class)] = distance;
                if of_class.len() == sizes[class] || self.rest(of_class) <= 0.0 {
                    set.iter().for_each(|&object| write(object, f64::INFINITY));
                } else {
                    self.to_rest(set, of_class, within, &mut scratch, write);
                }
            }
        }
        distances
    }

    /// Writes the squared distance from each object of a set to the centroid of a class without these members.
    fn to_rest(
        &self,
        set: &[usize],
        members: &[usize],
        within: SetDistances<'_>,
        scratch: &mut Vec<f64>,
        mut write: impl FnMut(usize, f64),
    ) {
        let class = self.groups[members[0]];
        let rest = self.rest(members);
        match (set, within) {
            // Without the object, its centroid moves away by the factor 1/(1 − share).
            (&[object], _) => write(object, self.distances[(object, class)] / rest.powi(2)),
            (_, SetDistances::Points { points, centres }) => {
                scratch.resize(2 * points.columns(), 0.0);
                let (centre, point) = scratch.split_at_mut(points.columns());
                centre.copy_from_slice(centres.row(class));
                for &j in members {
                    add_scaled(centre, -self.shares[j], from_first(points, j, point));
                }
                scale(centre, rest.recip());
                for &i in set {
                    write(i, squared_distance(from_first(points, i, point), centre));
                }
            }
            (_, SetDistances::Sums(sums)) => {
                let mean = |i: usize| self.distances[(i, class)] + self.dispersions[class];
                let lost = |&j: &usize| self.shares[j] * (mean(j) - 0.5 * sums[(j, class)]);
                let dispersion = self.dispersions[class] - members.iter().map(lost).sum::<f64>();
                for &i in set {
                    write(i, (mean(i) - sums[(i, class)] - dispersion / rest) / rest);
                }
            }
        }
    }
}

/// Counting from one of the points keeps the digits of a cloud that is far from the origin.
fn from_first<'a>(points: &Matrix, object: usize, place: &'a mut [f64]) -> &'a [f64] {
    for ((entry, x), first) in place.iter_mut().zip(points.row(object)).zip(points.row(0)) {
        *entry = x - first;
    }
    place
}
