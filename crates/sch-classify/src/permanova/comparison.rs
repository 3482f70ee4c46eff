//! The result of comparing groups.

use sch_base::{Result, invalid_data};

use crate::cells::members;
use crate::f_test::FTest;
use crate::terms::Anova;

/// How groups differ.
#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    anova: Anova,
    location: FTest,
    dispersion: Option<FTest>,
    radii: Vec<f64>,
}

impl Comparison {
    /// `distances` are those of the objects to their centres.
    pub(super) fn new(
        anova: Anova,
        dispersion: Option<FTest>,
        distances: &[f64],
        groups: &[usize],
    ) -> Result<Self> {
        let location =
            anova.model().f_test().ok_or_else(|| invalid_data!("the groups have no test"))?;
        let mean = |objects: &Vec<usize>| {
            objects.iter().map(|&i| distances[i] / objects.len() as f64).sum()
        };
        Ok(Self { anova, location, dispersion, radii: members(groups).iter().map(mean).collect() })
    }

    /// PERMANOVA itself: whether the centroids differ. Read its [`FTest::permutation_p`].
    pub fn location(&self) -> &FTest {
        &self.location
    }

    /// The same as the table of a design with one term.
    pub fn anova(&self) -> &Anova {
        &self.anova
    }

    /// `R²`: the share of the inertia that lies between the groups.
    pub fn explained(&self) -> f64 {
        self.anova.model().explained()
    }

    /// The sum of squares about the centroid: `n` times the inertia.
    pub fn total(&self) -> f64 {
        self.anova.total()
    }

    /// Whether the groups differ in spread. It compares the [radii](Comparison::radii), each corrected for the
    /// size of its group, and leaves out groups of one. Nothing if fewer than two groups remain, or if the
    /// members of each are all equally far from its centre, as those of a pair are.
    pub fn dispersion(&self) -> Option<&FTest> {
        self.dispersion.as_ref()
    }

    /// For each group, the mean distance `√max(D_ig, 0)` of its members to its centroid or median.
    pub fn radii(&self) -> &[f64] {
        &self.radii
    }
}
