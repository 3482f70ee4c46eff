//! The rules by which the fitted methods score an object.

use sch_base::vectors::largest_magnitude;

use crate::accuracy::Accuracy;
use crate::decision::{RIDGE_ROUNDING, TIE};
use crate::neighbours::{self, Neighbours};
use crate::ridge::Linear;

/// How a model treats tied distances and tied scores.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
pub(crate) enum Ties {
    /// Tied neighbours share their votes, and scores that differ by rounding are equal.
    Shared,
    /// The rule of the stored form `v1`, which names none: the earlier neighbour wins, and scores are taken as
    /// they come.
    #[default]
    ByPosition,
}

/// How the squared distances of an object to the fitted ones become its scores.
#[derive(Clone, Debug)]
pub(crate) enum Rule {
    /// Each object's share of its group, and each group's dispersion.
    Centroid {
        shares: Vec<f64>,
        dispersions: Vec<f64>,
    },
    Ridge {
        linear: Linear,
        trials: Vec<Trial>,
        chosen: usize,
    },
    Neighbours(Neighbours),
}

impl Rule {
    /// How far rounding can move a score.
    pub fn rounding(&self) -> f64 {
        match self {
            Self::Centroid { dispersions, .. } => TIE * largest_magnitude(dispersions),
            Self::Ridge { .. } => RIDGE_ROUNDING,
            Self::Neighbours(_) => neighbours::ROUNDING,
        }
    }
}

/// How ridge does with one penalty.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trial {
    pub(crate) penalty: f64,
    pub(crate) error: f64,
    pub(crate) leave_one_out: Accuracy,
    pub(crate) resubstitution: Accuracy,
}

impl Trial {
    /// The penalty.
    pub fn penalty(&self) -> f64 {
        self.penalty
    }

    /// The squared error of leave-one-out, summed over the groups and averaged over the objects. It is a
    /// better guide than the accuracy, among transformations and measures too.
    pub fn error(&self) -> f64 {
        self.error
    }

    /// The accuracy of leave-one-out.
    pub fn leave_one_out(&self) -> Accuracy {
        self.leave_one_out
    }

    /// The accuracy on the fitted objects themselves.
    pub fn resubstitution(&self) -> Accuracy {
        self.resubstitution
    }
}
