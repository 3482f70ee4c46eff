//! Objects with their distances.

use sch_base::notice::Notice;
use sch_base::resources::budget::holding;
use sch_base::text::Rounded;
use sch_base::{Context, Cross, Pairwise, Result, SquaredDistances, invalid_parameter};
use sch_bernstein::Transform;
use sch_core::{Repair, Repaired};

use super::base::Base;
use super::recipe::Recipe;
use crate::dataset::{Dataset, Description, Objects};
use crate::measures::{Fit, Measure};
use crate::spec::compose;

/// Where the distances of an outcome came from.
#[derive(Clone, Debug)]
pub struct Provenance {
    /// The objects.
    pub description: Description,
    /// The measure with all that was fitted, unless the distances were given.
    pub measure: Option<Measure>,
    /// The steps in words, such as `"bray-curtis, then power:0.5"`.
    pub steps: String,
    /// Whether the distances are Euclidean by construction.
    pub guaranteed: bool,
    /// Every note and warning, from reading to the analysis.
    pub notices: Vec<Notice>,
}

pub(crate) struct Space {
    pub description: Description,
    pub measure: Option<Measure>,
    pub base: Base,
    pub repaired: Option<(Repair, Repaired)>,
    pub transform: Transform,
    /// The context for an analysis: the one given, less the memory that the objects take.
    pub cx: Context,
    steps: String,
    notices: Vec<Notice>,
}

impl Space {
    /// Fits the measure to the objects, and repairs the distances.
    pub fn new(dataset: Dataset, recipe: &Recipe, cx: &Context) -> Result<Self> {
        Self::leaving(0.0, dataset, recipe, cx)
    }

    /// The same, with memory for `spare` numbers kept from the measure, for the analysis to use.
    pub fn leaving(spare: f64, dataset: Dataset, recipe: &Recipe, cx: &Context) -> Result<Self> {
        let (size, Dataset { description, objects }) = (dataset.working_size(), dataset);
        let rest = &holding(cx, spare);
        let fit = Fit::new(objects, recipe.measure.as_ref(), &description, recipe.seed, rest);
        fit.and_then(|fit| Self::of_fit(fit, size, &description, recipe, cx))
            .map_err(|error| description.explain(error))
    }

    /// The same from a fitted measure, whose objects take so much memory.
    pub fn of_fit(
        fit: Fit,
        size: f64,
        description: &Description,
        recipe: &Recipe,
        cx: &Context,
    ) -> Result<Self> {
        let Fit { measure, bound, words: mut steps, notices } = fit;
        let (base, geometry) = Base::new(bound, recipe.geometry, cx)?;
        if recipe.geometry.is_some() && geometry.is_none() {
            return Err(invalid_parameter!(
                "a geometry is for kernels, but these distances ({steps}) come from none"
            ));
        }
        steps.extend(geometry.map(|geometry| format!(", {geometry}")));
        let (mut cx, mut repaired) = (holding(cx, size), None);
        if let Some(repair) = recipe.repair {
            let distances = SquaredDistances::from_source(base.source(), &cx)?;
            cx = holding(&cx, (description.ids.len() as f64).powi(2));
            let (_, result) = repaired.insert((repair, repair.apply(&distances, &cx)?));
            let parameter =
                result.parameter().map_or(String::new(), |value| format!(" {}", Rounded(value)));
            steps += &format!(
                ", repaired by {repair}{parameter} (distortion {:.1}%)",
                100.0 * result.distortion()
            );
        }
        let (description, transform) = (description.clone(), compose(&recipe.transforms)?);
        Ok(Self { description, measure, base, repaired, transform, cx, steps, notices })
    }

    /// The squared distances before the transformation.
    pub fn untransformed(&self) -> &dyn Pairwise {
        self.repaired.as_ref().map_or(self.base.source(), |(_, repaired)| repaired.distances())
    }

    /// Whether the guarantee still holds with these other objects among them.
    pub fn guarantee_covers(&self, others: &Objects) -> bool {
        match &self.base {
            _ if self.repaired.is_some() => false,
            Base::Costs { costs, .. } => costs.is_positive_definite(Some(others)),
            _ => true,
        }
    }

    /// The final squared distances from other objects to these.
    pub fn query(&self, others: Objects) -> Result<Box<dyn Cross + '_>> {
        let query = self.base.query(others, &self.cx)?;
        Ok(match &self.repaired {
            Some((_, repaired)) => Box::new(self.transform.of(repaired.extend(query)?)),
            None => Box::new(self.transform.of(query)),
        })
    }

    /// The provenance of the distances computed so far, under this transformation.
    pub fn provenance(&self, transform: &Transform) -> Provenance {
        let stages = transform.stages().iter().filter(|stage| **stage != Transform::identity());
        let earlier = self.description.notices.iter().chain(&self.notices).cloned();
        Provenance {
            description: self.description.clone(),
            measure: self.measure.clone(),
            steps: stages
                .fold(self.steps.clone(), |steps, stage| format!("{steps}, then {stage:#}")),
            guaranteed: transform.of(self.untransformed()).guarantee().is_euclidean(),
            notices: earlier.chain(self.base.notices()).collect(),
        }
    }
}
