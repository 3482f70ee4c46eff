//! How much each object counts in a fit, and how much of it leave-one-out takes away.

use sch_base::text::Exact;
use sch_base::{Result, invalid_data};

/// The weights of the objects. If all are whole numbers they count copies, of which leave-one-out removes
/// one. Otherwise each object is a single copy.
#[derive(Clone, Debug)]
pub(crate) struct Weighing {
    pub weights: Vec<f64>,
    pub counts_copies: bool,
}

impl Weighing {
    pub fn new(weights: Option<&[f64]>, objects: usize) -> Result<Self> {
        let Some(weights) = weights else {
            return Ok(Self { weights: vec![1.0; objects], counts_copies: true });
        };
        if weights.len() != objects {
            return Err(invalid_data!("there are {} weights for {objects} objects", weights.len()));
        }
        if let Some(i) = weights.iter().position(|weight| !(0.0..=1e100).contains(weight)) {
            let weight = Exact(weights[i]);
            return Err(
                invalid_data!("its weight is {weight}, but must be from 0 to 1e100").at_object(i)
            );
        }
        if weights.iter().all(|weight| *weight < 1e-100) {
            return Err(
                invalid_data!("all the weights are zero").or("give some objects a positive weight")
            );
        }
        let counts_copies = weights.iter().all(|weight| weight.fract() == 0.0);
        Ok(Self { weights: weights.to_vec(), counts_copies })
    }

    /// The copies that an object stands for.
    pub fn copies(&self, object: usize) -> f64 {
        let weight = self.weights[object];
        if self.counts_copies { weight } else { f64::from(weight > 0.0) }
    }

    pub fn all_copies(&self) -> f64 {
        (0..self.weights.len()).map(|object| self.copies(object)).sum()
    }

    pub fn total(&self) -> f64 {
        self.weights.iter().sum()
    }

    /// The weights, unless all are 1.
    #[cfg(feature = "serde")]
    pub fn unless_plain(self) -> Option<Vec<f64>> {
        Some(self.weights).filter(|weights| weights.iter().any(|weight| *weight != 1.0))
    }
}
