//! What is to be learned from the distances, and what comes of it.

use sch_base::{Context, Result, invalid_parameter};
use sch_classify::{Classifier, Regressor};
use sch_mds::Solver;

use crate::dataset::{Dataset, Objects};

/// What each object is to be predicted as.
#[derive(Clone, Copy)]
pub(crate) enum Goal<'a> {
    Groups(&'a [usize]),
    Values(&'a [f64]),
}

impl Goal<'_> {
    /// The groups, or else whether each value is above the median.
    pub fn as_groups(&self) -> Vec<usize> {
        match *self {
            Self::Groups(groups) => groups.to_vec(),
            Self::Values(values) => {
                let mut sorted = values.to_vec();
                let median =
                    *sorted.select_nth_unstable_by((values.len() - 1) / 2, f64::total_cmp).1;
                values.iter().map(|value| usize::from(*value > median)).collect()
            }
        }
    }
}

/// The weights of the objects, by the name of their column.
#[derive(Clone, Debug)]
pub enum Weighted {
    /// Under the centroid, leave-one-out removes a whole object. The other methods take them as below.
    Whole(String),
    /// As scikit-learn's `sample_weight`: whole numbers count copies.
    Samples(String),
}

impl Weighted {
    pub(crate) fn column(&self) -> &str {
        let (Self::Whole(name) | Self::Samples(name)) = self;
        name
    }
}

/// Leaves out the objects whose sample weight is 0, so that no measure is fitted to them. A matrix keeps
/// them, because new objects come with a column for each.
pub(crate) fn without_weightless(
    dataset: Dataset,
    weights: Option<&Weighted>,
    cx: &Context,
) -> Result<Dataset> {
    let is_matrix = matches!(dataset.objects, Objects::Distances(_) | Objects::Kernel(_));
    let Some(Weighted::Samples(name)) = weights.filter(|_| !is_matrix) else { return Ok(dataset) };
    let weights = dataset.description.column(name, Ok)?;
    let kept = Vec::from_iter((0..weights.len()).filter(|&i| weights[i] != 0.0));
    if (1..weights.len()).contains(&kept.len()) { dataset.select(&kept, cx) } else { Ok(dataset) }
}

#[derive(Clone, Copy)]
pub(crate) struct Lesson<'a> {
    pub goal: Goal<'a>,
    pub weights: Option<&'a Weighted>,
    pub landmarks: Option<usize>,
    pub is_calibrated: bool,
}

/// The landmarks of ridge under a solver.
pub(crate) fn landmarks_of(solver: Solver) -> Result<Option<usize>> {
    match solver {
        Solver::Auto | Solver::Dense => Ok(None),
        Solver::Landmark(count) => Ok(Some(count)),
        other => {
            Err(invalid_parameter!("ridge has no solver {other}").or("take dense or landmark:M"))
        }
    }
}

pub(crate) enum Fitted {
    /// With each object's group by leave-one-out, for which a measure that uses the labels is refitted too.
    Classifier(Classifier, Vec<usize>),
    Regressor(Regressor),
}
