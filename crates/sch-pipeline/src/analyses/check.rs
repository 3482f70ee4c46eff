//! All the checks of some distances, and a trial of each repair that they need.

use sch_base::resources::budget::holding;
use sch_base::{Context, Error, ErrorKind, Result, SquaredDistances, invalid_parameter};
use sch_core::internal::admit_spectrum;
use sch_core::{Diagnosis, MetricVerdict, Repair, Verdict, check_metric};
use serde::Serialize;

use crate::dataset::{Dataset, InputKind};
use crate::space::{KernelVerdicts, Provenance, Recipe, Space, check_kernel, rounding};

/// Which distances to check.
#[derive(Clone, Debug)]
pub struct CheckRequest {
    /// The steps to the distances.
    pub recipe: Recipe,
    /// The step to which the input matrix was rounded, if not the one that its digits show.
    pub precision: Option<f64>,
}

/// Everything that the checks found.
#[derive(Debug)]
pub struct CheckOutcome {
    /// Where the distances came from.
    pub provenance: Provenance,
    /// The step of rounding that they allowed for.
    pub precision: f64,
    /// Whether the distances are Euclidean.
    pub euclidean: Verdict,
    /// Whether they are a metric.
    pub metric: MetricVerdict,
    /// The checks of their kernel, if they come from one.
    pub kernel: Option<KernelVerdicts>,
    /// The repairs that would change them.
    pub trials: Vec<RepairTrial>,
}

/// A repair that was tried.
#[derive(Debug)]
pub struct RepairTrial {
    /// The repair.
    pub repair: Repair,
    /// What it did, or why it gave nothing.
    pub outcome: Result<RepairEffect>,
}

/// What a repair did, as [`Repaired`](sch_core::Repaired) tells it.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct RepairEffect {
    /// Its name.
    pub repair: &'static str,
    /// Its constant or power.
    pub parameter: Option<f64>,
    /// The relative change of the squared distances.
    pub change: f64,
    /// What remains of that after the best rescaling.
    pub distortion: f64,
}

impl CheckRequest {
    /// Checks the final distances.
    ///
    /// # Errors
    /// If a distance is undefined, a precision is given for objects that are no matrix, or the work is beyond a budget.
    pub fn run(&self, dataset: Dataset, cx: &Context) -> Result<CheckOutcome> {
        let is_rounded = self.precision.is_some_and(|step| step > 0.0);
        if is_rounded && dataset.description.kind == InputKind::Points {
            return Err(invalid_parameter!(
                "a precision is for a rounded matrix, while distances that are computed from objects are exact"
            )
            .or("leave it out"));
        }
        let dataset = self.recipe.steps.deep_enough(dataset, None, cx)?;
        let space = Space::with_faults(dataset, &self.recipe, cx)?;
        let about = &space.description;
        let outcome = CheckOutcome::of(&space, self.precision.unwrap_or(about.precision));
        outcome.map_err(|error| about.explain(error))
    }
}

impl CheckOutcome {
    fn of(space: &Space, precision: f64) -> Result<Self> {
        let n = space.description.ids.len();
        let cx = &holding(&space.cx, (n as f64).powi(2));
        // The spectrum comes last, and takes the most.
        admit_spectrum(n, cx)?;
        let (rounding, kernel) = (rounding(space, precision)?, check_kernel(space, precision)?);
        let distances =
            SquaredDistances::from_source(&space.transform.of(space.untransformed()), &space.cx)?;
        let metric = check_metric(&distances, rounding, cx)?;
        let diagnosis = Diagnosis::new(&distances, cx)?;
        let euclidean = diagnosis.euclidean(rounding);

        let needed = |repair: &&Repair| {
            if **repair == Repair::Metric { !metric.holds() } else { !euclidean.holds() }
        };
        let trial = |&repair: &Repair| {
            let most = match repair {
                Repair::Nearest | Repair::Metric => 500,
                _ => usize::MAX,
            };
            let outcome = match (n <= most).then(|| diagnosis.repair(repair, cx)) {
                None => Err(Error::new(
                    ErrorKind::OverBudget,
                    format!("left out, as it is slow on more than {most} objects"),
                )),
                Some(Ok(done)) => Ok(RepairEffect {
                    repair: repair.name(),
                    parameter: done.parameter(),
                    change: done.change(),
                    distortion: done.distortion(),
                }),
                Some(Err(error)) if error.kind() == ErrorKind::Cancelled => return Err(error),
                Some(Err(error)) => Err(error.with_ids(&space.description.ids)),
            };
            Ok(RepairTrial { repair, outcome })
        };
        let trials = Repair::ALL.iter().filter(needed).map(trial).collect::<Result<_>>()?;
        Ok(Self {
            provenance: space.provenance(&space.transform),
            precision,
            euclidean,
            metric,
            kernel,
            trials,
        })
    }

    /// The parameters of `lingoes`, `cailliez` and `power`, each of which may have failed.
    pub fn parameters(&self) -> [Option<f64>; 3] {
        let parameter = |(repair, if_sound): (Repair, f64)| {
            let trial = self.trials.iter().find(|trial| trial.repair == repair);
            trial.map_or(Some(if_sound), |trial| trial.outcome.as_ref().ok()?.parameter)
        };
        [(Repair::Lingoes, 0.0), (Repair::Cailliez, 0.0), (Repair::Power, 1.0)].map(parameter)
    }

    /// What the repairs that succeeded did.
    pub fn repairs(&self) -> impl Iterator<Item = RepairEffect> {
        self.trials.iter().filter_map(|trial| trial.outcome.clone().ok())
    }
}
