//! From objects to their final squared distances.

use std::borrow::Cow;

use sch_base::resources::budget::holding;
use sch_base::text::Rounded;
use sch_base::vectors::largest_magnitude;
use sch_bernstein::Transform;
use sch_core::{
    Context, Cross, Geometry, Gram, Guarantee, Pairwise, Quantity, Repair, Repaired, Result,
    Rounding, SquaredDistances, Verdict, check_conditionally_negative_definite,
    check_infinitely_divisible, check_positive_definite, zero_diagonal_form,
};

use crate::base::{Base, choose_measure};
use crate::objects::Objects;
use crate::{Dataset, Description, InputKind, Measure};

/// The steps from objects to distances.
#[derive(Clone, Debug, Default)]
pub struct Recipe {
    /// How objects are compared, if not in the default way for their kind.
    pub measure: Option<Measure>,
    /// How a kernel becomes distances, if not in the default way.
    pub geometry: Option<Geometry>,
    /// What makes the distances Euclidean.
    pub repair: Option<Repair>,
    /// What is then done to the squared distances.
    pub transform: Transform,
    /// The seed of a measure that draws at random.
    pub seed: u64,
}

/// Objects with their distances.
pub struct Space {
    description: Description,
    measure: Option<Measure>,
    base: Base,
    repair: Option<Repair>,
    repaired: Option<Repaired>,
    transform: Transform,
    steps: String,
    cx: Context,
}

/// What the checks say of a kernel.
#[derive(Debug)]
pub struct KernelVerdicts {
    /// Whether it is positive definite. A measure's kernel is normalised first.
    pub positive_definite: Verdict,
    /// Whether it is infinitely divisible, if all its entries are above 0.
    pub infinitely_divisible: Option<Verdict>,
    /// Its diagonal dominance, if its diagonal is above 0.
    pub dominance: Option<f64>,
}

impl Space {
    /// Fits the measure to the objects, and repairs the distances.
    ///
    /// # Errors
    /// If the measure does not apply to them or is undefined for one, or the repair fails.
    pub fn new(dataset: Dataset, recipe: &Recipe, cx: &Context) -> Result<Self> {
        let Dataset { description, objects } = dataset;
        let (n, held) = (description.ids.len() as f64, objects.working_size());
        let measure = choose_measure(&objects, recipe).and_then(|measure| match measure {
            Some(Measure::Cost(measure)) => {
                Ok(Some(Measure::Cost(measure.resolved(&objects, &description, cx)?)))
            }
            other => Ok(other),
        });
        let recipe = &Recipe {
            measure: measure.map_err(|error| description.explain(error))?,
            ..recipe.clone()
        };
        let (base, mut steps) = Base::new(objects, recipe, &description, cx)
            .map_err(|error| description.explain(error))?;
        let (mut cx, mut repaired) = (holding(cx, held + 7.0 * n), None);
        if let Some(repair) = recipe.repair {
            let distances = SquaredDistances::from_source(base.source(), &cx);
            cx = holding(&cx, n * n);
            let result = distances.and_then(|distances| repair.apply(&distances, &cx));
            let result = repaired.insert(result.map_err(|error| description.explain(error))?);
            let parameter =
                result.parameter().map_or(String::new(), |value| format!(" {}", Rounded(value)));
            steps += &format!(
                ", repaired by {repair}{parameter} (distortion {:.1}%)",
                100.0 * result.distortion()
            );
        }
        let Recipe { measure, repair, transform, .. } = recipe.clone();
        Ok(Self { description, measure, base, repair, repaired, transform, steps, cx })
    }

    /// The measure, with what it took from the data and from files. A matrix has none.
    pub fn measure(&self) -> Option<&Measure> {
        self.measure.as_ref()
    }

    /// The repair with its parameter, if it has one.
    pub(crate) fn repair(&self) -> Option<(Repair, f64)> {
        self.repair.zip(self.repaired.as_ref()?.parameter())
    }

    /// The objects' names and annotations.
    pub fn description(&self) -> &Description {
        &self.description
    }

    /// The context for an analysis: the one given, less the memory that the objects take.
    pub fn context(&self) -> &Context {
        &self.cx
    }

    /// The squared distances before the transformation.
    pub fn untransformed(&self) -> &dyn Pairwise {
        self.repaired.as_ref().map_or(self.base.source(), |repaired| repaired.distances())
    }

    /// The transformation.
    pub fn transform(&self) -> &Transform {
        &self.transform
    }

    /// What is proven about the final distances.
    pub fn guarantee(&self) -> Guarantee {
        self.transform.of(self.untransformed()).guarantee()
    }

    /// The steps in words, such as `"bray-curtis, then power:0.5"`.
    pub fn steps(&self) -> String {
        self.steps_then(&self.transform)
    }

    /// The same with another transformation.
    pub(crate) fn steps_then(&self, transform: &Transform) -> String {
        let stages = transform.stages().iter().filter(|stage| **stage != Transform::identity());
        stages.fold(self.steps.clone(), |steps, stage| format!("{steps}, then {stage:#}"))
    }

    /// What the user should know about the distances computed so far.
    pub fn warnings(&self) -> Vec<String> {
        self.base.warnings()
    }

    /// Whether the guarantee still holds with these other objects among them.
    pub(crate) fn guarantee_covers(&self, others: &Objects) -> bool {
        match &self.base {
            _ if self.repaired.is_some() => false,
            Base::Costs { comparison, .. } => comparison.is_positive_definite(Some(others)),
            _ => true,
        }
    }

    /// The final squared distances from other objects to these.
    pub(crate) fn query(&self, others: Objects) -> Result<Box<dyn Cross + '_>> {
        let query = self.base.query(others, &self.cx)?;
        Ok(match &self.repaired {
            Some(repaired) => Box::new(self.transform.of(repaired.extend(query)?)),
            None => Box::new(self.transform.of(query)),
        })
    }

    /// The errors of the final distances, if the input matrix was rounded to multiples of `step`.
    /// A repair takes the rounded numbers as they are, and leaves none.
    ///
    /// # Errors
    /// If the step is negative, or the transformation overflows.
    pub fn rounding(&self, step: f64) -> Result<Rounding> {
        let (distances, width) = match &self.base {
            _ if step == 0.0 || self.repaired.is_some() => return Ok(Rounding::EXACT),
            Base::Stored(stored) => (stored.distances(&self.cx)?, step),
            Base::Kernel { kernel, distances, geometry, .. } => (
                Cow::Borrowed(distances),
                6f64.sqrt() * step * kernel_sensitivity(kernel, *geometry),
            ),
            _ => return Ok(Rounding::EXACT),
        };
        let of_roots = matches!(self.description.kind, InputKind::Distances | InputKind::Graph);
        Rounding::of_bounds(&distances, |squared| {
            let mut bounds = [-0.5 * width, 0.5 * width].map(|error| match of_roots {
                true => (squared.sqrt() + error).max(0.0).powi(2),
                false => (squared + error).max(0.0),
            });
            self.transform.apply(&mut bounds).map(|()| bounds)
        })
    }

    /// Checks the kernel that the distances come from, if they come from one.
    ///
    /// # Errors
    /// If the work is beyond a budget, or the kernel overflows.
    pub fn check_kernel(&self, step: f64) -> Result<Option<KernelVerdicts>> {
        let (cx, n) = (&self.cx, self.description.ids.len());
        let verdicts = |kernel: &Gram, rounding, infinitely_divisible| {
            let positive_definite = check_positive_definite(kernel, rounding, cx)?;
            Ok(Some(KernelVerdicts {
                positive_definite,
                infinitely_divisible,
                dominance: kernel.diagonal_dominance().ok(),
            }))
        };
        match &self.base {
            Base::Kernel { kernel, .. } => {
                let (rounding, positive) = (
                    Rounding::of_kernel(step)?,
                    kernel.values().as_slice().iter().all(|k| *k > 0.0),
                );
                verdicts(
                    kernel,
                    rounding,
                    positive
                        .then(|| check_infinitely_divisible(kernel, rounding, cx))
                        .transpose()?,
                )
            }
            Base::Costs { comparison, .. } if self.base.is_kernel() => {
                // Divisibility is read from the costs, which cannot underflow.
                let mut values = comparison.table(Quantity::Cost, None, 0..n, cx)?;
                let positive = values.as_slice().iter().all(|cost| cost.is_finite());
                let divisible = positive.then(|| {
                    check_conditionally_negative_definite(
                        zero_diagonal_form(values.clone())?,
                        Rounding::EXACT,
                        cx,
                    )
                });
                let own: Vec<f64> = (0..n).map(|i| 0.5 * values[(i, i)]).collect();
                for (k, cost) in values.as_mut_slice().iter_mut().enumerate() {
                    *cost = ((own[k / n] + own[k % n] - *cost) / comparison.temperature()).exp();
                }
                verdicts(&Gram::new(values, cx)?, Rounding::EXACT, divisible.transpose()?)
            }
            _ => Ok(None),
        }
    }
}

/// Roughly how much an error in a kernel value is magnified in its squared distance.
fn kernel_sensitivity(kernel: &Gram, geometry: Geometry) -> f64 {
    let values = kernel.values();
    let inverses: Vec<f64> = match geometry {
        Geometry::Feature => return 1.0,
        Geometry::Normalised => (0..values.rows()).map(|i| values[(i, i)].recip()).collect(),
        _ => values.as_slice().iter().map(|value| 0.5 / value).collect(),
    };
    let largest = largest_magnitude(&inverses);
    largest
        * (inverses.iter().map(|inverse| (inverse / largest).powi(2)).sum::<f64>()
            / inverses.len() as f64)
            .sqrt()
}
