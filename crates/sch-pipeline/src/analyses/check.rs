//! All the checks of some distances, and a trial of each repair that they need.

use sch_base::buffers::Buffers;
use sch_base::resources::budget::{holding, room};
use sch_base::resources::parallel;
use sch_base::resources::task::{Task, silent};
use sch_base::{Context, Error, ErrorKind, Result, SquaredDistances, invalid_parameter};
use sch_core::internal::admit_spectrum;
use sch_core::{Diagnosis, MetricVerdict, Repair, Verdict, check_metric};
use serde::Serialize;

use crate::dataset::{Dataset, Ids, InputKind};
use crate::space::{KernelVerdicts, Provenance, Recipe, Space, check_kernel, rounding};
use crate::table::Table;

/// The most objects on which the iterative repairs, `nearest` and `metric`, are tried. They take seconds there.
const MOST_FOR_ITERATIVE_REPAIRS: usize = 500;
/// The `n × n` matrices that a repair holds at most.
const MATRICES_OF_REPAIR: f64 = 10.0;

/// Which distances to check.
#[derive(Clone, Debug, Default)]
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

/// The results of a [`CheckOutcome`] by name.
#[derive(Debug, Serialize)]
pub struct CheckSummary<'a> {
    ids: &'a [String],
    guaranteed: bool,
    euclidean: bool,
    rank: usize,
    negative_eigenvalues: usize,
    negative_share: f64,
    eigenvalues: &'a [f64],
    witness: Option<&'a [f64]>,
    blame: &'a [f64],
    tolerance: f64,
    precision: f64,
    metric: bool,
    triangle_violations: u64,
    worst_triangle: Option<[&'a String; 3]>,
    #[serde(flatten)]
    repairs: RepairSummary,
    #[serde(flatten)]
    kernel: Option<KernelSummary<'a>>,
}

/// The results of the trials by name.
#[derive(Debug, Serialize)]
pub struct RepairSummary {
    lingoes: Option<f64>,
    cailliez: Option<f64>,
    largest_power: Option<f64>,
    /// Those that succeeded.
    repairs: Vec<RepairEffect>,
}

/// The repairs that some distances need, before they are tried. That takes far longer than the checks.
#[derive(Debug)]
pub struct NeededRepairs {
    distances: SquaredDistances,
    repairs: Vec<Repair>,
    ids: Ids,
}

#[derive(Debug, Serialize)]
struct KernelSummary<'a> {
    positive_definite: bool,
    kernel_witness: Option<&'a [f64]>,
    infinitely_divisible: Option<bool>,
    diagonal_dominance: Option<f64>,
}

impl CheckRequest {
    /// Checks the final distances.
    ///
    /// # Errors
    /// If a distance is undefined, a precision is given for objects that are no matrix, or the work is beyond a budget.
    pub fn run(&self, dataset: Dataset, cx: &Context) -> Result<CheckOutcome> {
        Ok(self.check(dataset, true, cx)?.0)
    }

    /// The same with no trials. If any repairs are needed, they come beside the outcome.
    ///
    /// # Errors
    /// As for [`CheckRequest::run`].
    pub fn run_without_trials(
        &self,
        dataset: Dataset,
        cx: &Context,
    ) -> Result<(CheckOutcome, Option<NeededRepairs>)> {
        let (outcome, needed) = self.check(dataset, false, cx)?;
        Ok((outcome, (!needed.repairs.is_empty()).then_some(needed)))
    }

    fn check(
        &self,
        dataset: Dataset,
        tries_repairs: bool,
        cx: &Context,
    ) -> Result<(CheckOutcome, NeededRepairs)> {
        let is_rounded = self.precision.is_some_and(|step| step > 0.0);
        if is_rounded && dataset.description.kind == InputKind::Points {
            return Err(invalid_parameter!(
                "a precision is for a rounded matrix, while distances that are computed from objects are exact"
            )
            .or("leave it out"));
        }
        let dataset = self.recipe.steps.without_shallow_objects(dataset, None, cx)?;
        let space = Space::with_faults(dataset, &self.recipe, cx)?;
        let about = &space.description;
        let outcome =
            CheckOutcome::of(&space, self.precision.unwrap_or(about.precision), tries_repairs);
        outcome.map_err(|error| about.explain(error))
    }
}

impl CheckOutcome {
    /// A row for each eigenvalue, from the largest.
    pub fn table(&self) -> Table {
        let values = self.euclidean.eigenvalues();
        let total: f64 = values.iter().map(|value| value.abs()).sum();
        Table::default()
            .counts("rank", 1..=values.len())
            .numbers("eigenvalue", values.iter().copied())
            .numbers("share", values.iter().map(|value| (total > 0.0).then(|| value / total)))
    }

    fn of(space: &Space, precision: f64, tries_repairs: bool) -> Result<(Self, NeededRepairs)> {
        let n = space.description.ids.len();
        // The spectrum comes last, and takes the most.
        admit_spectrum(n, &holding(&space.cx, (n as f64).powi(2)))?;
        let rounding = rounding(space, precision)?;
        let kernel = check_kernel(space, precision)?;
        let distances =
            SquaredDistances::from_source(&space.transform.of(space.untransformed()), &space.cx)?;
        let cx = &space.cx.beside(distances.squared());
        let metric = check_metric(&distances, rounding, cx)?;
        let diagnosis = Diagnosis::new(&distances, cx)?;
        let euclidean = diagnosis.euclidean(rounding);

        let is_needed = |repair: &Repair| match repair {
            Repair::Metric => !metric.holds(),
            _ => !euclidean.holds(),
        };
        let repairs = Vec::from_iter(Repair::ALL.iter().copied().filter(is_needed));
        let ids = space.description.ids.clone();
        let trials =
            if tries_repairs { try_all(&repairs, &diagnosis, &ids, cx)? } else { Vec::new() };
        let provenance = space.provenance(&space.transform);
        let outcome = Self { provenance, precision, euclidean, metric, kernel, trials };
        Ok((outcome, NeededRepairs { distances, repairs, ids }))
    }

    /// The results by name.
    pub fn summary(&self) -> CheckSummary<'_> {
        let Self { provenance, euclidean, metric, kernel, .. } = self;
        let ids = &provenance.description.ids;
        CheckSummary {
            ids,
            guaranteed: provenance.guaranteed,
            euclidean: euclidean.holds(),
            rank: euclidean.rank(),
            negative_eigenvalues: euclidean.negative_eigenvalues(),
            negative_share: euclidean.negative_share(),
            eigenvalues: euclidean.eigenvalues(),
            witness: euclidean.witness(),
            blame: euclidean.blame(),
            tolerance: euclidean.tolerance(),
            precision: self.precision,
            metric: metric.holds(),
            triangle_violations: metric.violations(),
            worst_triangle: metric.witness().map(|triangle| triangle.objects().map(|i| &ids[i])),
            repairs: RepairSummary::of(&self.trials),
            kernel: kernel.as_ref().map(|kernel| KernelSummary {
                positive_definite: kernel.positive_definite.holds(),
                kernel_witness: kernel.positive_definite.witness(),
                infinitely_divisible: kernel.infinitely_divisible.as_ref().map(Verdict::holds),
                diagonal_dominance: kernel.dominance,
            }),
        }
    }
}

impl RepairSummary {
    fn of(trials: &[RepairTrial]) -> Self {
        // A parameter is `neutral` if the distances need no repair, and is missing if the repair failed.
        let parameter_of =
            |repair: Repair, neutral: f64| match trials.iter().find(|trial| trial.repair == repair)
            {
                Some(trial) => trial.outcome.as_ref().ok()?.parameter,
                None => Some(neutral),
            };
        Self {
            lingoes: parameter_of(Repair::Lingoes, 0.0),
            cailliez: parameter_of(Repair::Cailliez, 0.0),
            largest_power: parameter_of(Repair::Power, 1.0),
            repairs: trials.iter().filter_map(|trial| trial.outcome.clone().ok()).collect(),
        }
    }
}

impl NeededRepairs {
    /// Tries them.
    ///
    /// # Errors
    /// If the spectrum is beyond a budget, or the work is cancelled.
    pub fn summary(&self, cx: &Context) -> Result<RepairSummary> {
        let cx = &cx.beside(self.distances.squared());
        let diagnosis = Diagnosis::new(&self.distances, cx)?;
        Ok(RepairSummary::of(&try_all(&self.repairs, &diagnosis, &self.ids, cx)?))
    }
}

/// Each repair has serial parts, so they run side by side if there is room.
fn try_all(
    repairs: &[Repair],
    diagnosis: &Diagnosis,
    ids: &Ids,
    cx: &Context,
) -> Result<Vec<RepairTrial>> {
    if repairs.is_empty() {
        return Ok(Vec::new());
    }
    let task = Task::start(cx, "repairing", repairs.len() as u64)?;
    let trial = |repair: &Repair| match try_repair(*repair, diagnosis, ids, &silent(cx)) {
        Err(error) if error.kind() == ErrorKind::Cancelled => Err(error),
        outcome => task.advance(1).map(|()| RepairTrial { repair: *repair, outcome }),
    };
    let at_once = repairs.len().min(cx.threads()) as f64;
    if at_once * MATRICES_OF_REPAIR * (ids.len() as f64).powi(2) > room(cx) {
        return repairs.iter().map(trial).collect();
    }
    // The last take longest.
    let mut trials = parallel::map(cx, repairs.iter().rev(), trial)?;
    trials.reverse();
    Ok(trials)
}

fn try_repair(
    repair: Repair,
    diagnosis: &Diagnosis,
    ids: &[String],
    cx: &Context,
) -> Result<RepairEffect> {
    let is_iterative = matches!(repair, Repair::Nearest | Repair::Metric);
    if is_iterative && ids.len() > MOST_FOR_ITERATIVE_REPAIRS {
        let cause =
            format!("left out, as it is slow on more than {MOST_FOR_ITERATIVE_REPAIRS} objects");
        return Err(Error::new(ErrorKind::OverBudget, cause));
    }
    let repaired = diagnosis.repair(repair, cx).map_err(|error| error.with_ids(ids))?;
    Ok(RepairEffect {
        repair: repair.name(),
        parameter: repaired.parameter(),
        change: repaired.change(),
        distortion: repaired.distortion(),
    })
}
