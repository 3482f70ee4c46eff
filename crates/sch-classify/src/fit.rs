//! What each method finds in fitting.

use crate::accuracy::Accuracy;
use crate::neighbours::Panel;
use crate::ridge::Linear;

/// Is shown the leave-one-out scores of each object.
pub(crate) type Observer<'a> = dyn Fn(usize, &[f64]) + Sync + 'a;

#[derive(Clone, Debug)]
pub(crate) struct Fit {
    pub rule: Rule,
    pub resubstitution: Vec<usize>,
    pub leave_one_out: Vec<usize>,
}

/// How the squared distances `e` of an object to the fitted ones become its scores.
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
    Neighbours(Panel),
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
