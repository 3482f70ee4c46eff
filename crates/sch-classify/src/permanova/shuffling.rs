//! What every permutation test of a [`Permanova`](super::Permanova) needs besides the data.

use sch_base::{Context, Result};

use crate::design::Design;
use crate::sampling::{Sampling, Scheme, Shuffles, Symmetry};
use crate::terms::Request;

#[derive(Clone, Debug)]
pub(super) struct Shuffling {
    pub permutations: usize,
    pub seed: u64,
    pub sampling: Sampling,
    /// What errors and tables call the groups.
    pub name_of_groups: String,
}

impl Shuffling {
    /// The same for some of the objects.
    pub fn select(&self, chosen: &[usize]) -> Self {
        Self { sampling: self.sampling.select(chosen), ..self.clone() }
    }

    /// The shuffles of these group labels.
    pub fn of_groups(&self, scheme: &Scheme, groups: &[usize], cx: &Context) -> Result<Shuffles> {
        let symmetry = Symmetry { cells: groups, are_labels: true };
        Shuffles::new(scheme, symmetry, self.permutations, self.seed, cx)
    }

    /// The test of a design as a whole.
    pub fn request<'a>(&'a self, design: &'a Design) -> Request<'a> {
        Request {
            design,
            condition: None,
            weights: None,
            order: None,
            sampling: &self.sampling,
            permutations: self.permutations,
            seed: self.seed,
            follows_vegan: true,
        }
    }
}
