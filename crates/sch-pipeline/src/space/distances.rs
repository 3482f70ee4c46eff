//! Objects with their distances.

use sch_base::notice::Notice;
use sch_base::resources::budget::holding;
use sch_base::text::Rounded;
use sch_base::tiles::evaluate::symmetric;
use sch_base::{
    Context, Cross, ErrorKind, Geometry, Guarantee, Matrix, Pairwise, Result, SquaredDistances,
    invalid_parameter,
};
use sch_bernstein::Transform;
use sch_core::internal::admit_repair;
use sch_core::{Repair, Repaired};

use super::base::Base;
use super::draws::mean_over_draws;
use super::recipe::Recipe;
use super::saturation::{require_near_queries, require_neighbours};
use crate::dataset::{Dataset, Description, Objects};
use crate::measures::{Fit, Measure, Negatives};
use crate::preparation::Fitted;
use crate::spec::compose;

/// Where the distances of an outcome came from.
#[derive(Clone, Debug)]
pub struct Provenance {
    /// The objects.
    pub description: Description,
    /// The measure with all that was fitted, unless the distances were given.
    pub measure: Option<Measure>,
    /// The geometry, if one was named, or if the measure has a default of its own.
    pub geometry: Option<Geometry>,
    /// The steps in words, such as `"bray-curtis, then power:0.5"`.
    pub steps: String,
    /// Whether the distances are Euclidean by construction.
    pub guaranteed: bool,
    /// Whether they are not, but would be under a first transformation of `power:0.5`.
    pub has_root_cure: bool,
    /// Every note and warning, from reading to the analysis.
    pub notices: Vec<Notice>,
}

impl Provenance {
    /// That of the mean over a recipe's draws, from that of one draw.
    pub(crate) fn averaged(self, recipe: &Recipe) -> Self {
        let repeats = recipe.steps.repeats().unwrap_or(1);
        Self { steps: format!("{}, averaged over {repeats} draws", self.steps), ..self }
    }
}

pub(crate) struct Space {
    pub description: Description,
    pub measure: Option<Measure>,
    pub base: Base,
    pub repaired: Option<(Repair, Repaired)>,
    /// What is still to be applied.
    pub transform: Transform,
    /// If the distances are a mean over draws, the transformation of each draw.
    pub of_each_draw: Option<Transform>,
    /// The context for an analysis: the one given, less the memory that the objects take.
    pub cx: Context,
    /// As in [`Provenance::geometry`].
    pub geometry: Option<Geometry>,
    prepared: Fitted,
    has_euclidean_root: bool,
    steps: String,
    notices: Vec<Notice>,
}

impl Space {
    /// Fits the measure to the objects, and repairs the distances. A saturated kernel is refused, and so
    /// is a negative squared distance, when it is met.
    pub fn new(dataset: Dataset, recipe: &Recipe, cx: &Context) -> Result<Self> {
        Self::leaving(0.0, dataset, recipe, cx)
    }

    /// The same, with memory for `spare` numbers kept from the measure, for the analysis to use.
    pub fn leaving(spare: f64, dataset: Dataset, recipe: &Recipe, cx: &Context) -> Result<Self> {
        let space = Self::build(spare, dataset, recipe, Negatives::Refused, cx)?;
        space.require_unsaturated().map_err(|error| space.description.explain(error))?;
        Ok(space)
    }

    /// The same, for a caller that needs no distances among these objects. The kernel may be saturated.
    pub fn for_queries(dataset: Dataset, recipe: &Recipe, cx: &Context) -> Result<Self> {
        Self::build(0.0, dataset, recipe, Negatives::Refused, cx)
    }

    /// The distances with any faults, to check them or to apply a model that was fitted on them.
    pub fn with_faults(dataset: Dataset, recipe: &Recipe, cx: &Context) -> Result<Self> {
        Self::build(0.0, dataset, recipe, Negatives::SetToZero, cx)
    }

    fn build(
        spare: f64,
        dataset: Dataset,
        recipe: &Recipe,
        negatives: Negatives,
        cx: &Context,
    ) -> Result<Self> {
        if recipe.steps.repeats().is_some() {
            return Self::of_draws(&dataset, recipe, negatives, cx);
        }
        let size = dataset.working_size();
        let Dataset { description, objects } = dataset;
        let fit = recipe.fit(objects, &description, &holding(cx, spare));
        fit.and_then(|fit| Self::of_fit(fit, size, &description, recipe, negatives, cx))
            .map_err(|error| description.explain(error))
    }

    /// Refuses a kernel under which most of the objects resemble no other.
    pub fn require_unsaturated(&self) -> Result<()> {
        match &self.base {
            Base::Costs { space, .. } if self.can_saturate() => {
                require_neighbours(&**space, &self.cx)
            }
            _ => Ok(()),
        }
    }

    /// The same for queries, given a row for each with its untransformed squared distances to its neighbours.
    pub fn require_unsaturated_queries(&self, nearest: &Matrix) -> Result<()> {
        let is_normalised = self.geometry.unwrap_or_default() == Geometry::Normalised;
        // A worker sees only a part of the stock, and a query's neighbours may be in another.
        let is_part = self.measure.as_ref().is_some_and(|measure| measure.is_stored);
        if self.can_saturate() && is_normalised && self.repaired.is_none() && !is_part {
            require_near_queries(nearest)?;
        }
        Ok(())
    }

    fn can_saturate(&self) -> bool {
        self.base.costs().is_some_and(|costs| costs.temperature() > 0.0)
            && self.geometry.is_none_or(Geometry::is_euclidean)
    }

    /// The mean of the final squared distances over the draws. It takes no other objects.
    fn of_draws(
        dataset: &Dataset,
        recipe: &Recipe,
        negatives: Negatives,
        cx: &Context,
    ) -> Result<Self> {
        let mut first = None;
        let mut draw = |own: &Recipe, cx: &Context| {
            let space = match negatives {
                Negatives::Refused => Self::new(dataset.clone(), own, cx)?,
                Negatives::SetToZero => Self::with_faults(dataset.clone(), own, cx)?,
            };
            let squared = symmetric(&space.transform.of(space.untransformed()), &space.cx);
            let squared = squared.map_err(|error| space.description.explain(error))?;
            first.get_or_insert_with(|| {
                (space.provenance(&space.transform).averaged(recipe), space.has_euclidean_root)
            });
            Ok((squared, space.measure))
        };
        let mean = mean_over_draws(recipe, dataset.working_size(), &mut draw, cx)?;
        let (
            Provenance { description, measure, steps, guaranteed, mut notices, .. },
            has_euclidean_root,
        ) = first.expect("there is at least one draw");
        notices.retain(|own| !description.notices.contains(own));
        Ok(Self {
            cx: holding(cx, mean.as_slice().len() as f64),
            base: Base::Stored(
                SquaredDistances::trusted(mean, Guarantee::euclidean_if(guaranteed)).into(),
            ),
            measure: measure.map(Measure::without_fit),
            repaired: None,
            transform: Transform::identity(),
            of_each_draw: Some(compose(&recipe.transforms)?),
            geometry: recipe.geometry,
            prepared: Fitted::default(),
            description,
            has_euclidean_root,
            steps,
            notices,
        })
    }

    /// The same from a fitted measure, whose objects take so much memory.
    pub fn of_fit(
        fit: Fit,
        size: f64,
        description: &Description,
        recipe: &Recipe,
        negatives: Negatives,
        cx: &Context,
    ) -> Result<Self> {
        let Fit { measure, bound, prepared, words: mut steps, notices } = fit;
        // A repair is asked for in order to change such distances.
        let negatives = if recipe.repair.is_some() { Negatives::SetToZero } else { negatives };
        let (base, geometry) =
            Base::new(bound, recipe.geometry, negatives, description.precision, cx)?;
        if recipe.geometry.is_some() && geometry.is_none() {
            return Err(invalid_parameter!(
                "a geometry is for kernels, but these distances ({steps}) come from none"
            ));
        }
        let of_measure = base.costs().map(|costs| costs.default_geometry());
        let picked = of_measure.filter(|geometry| *geometry != Geometry::default());
        steps.extend(geometry.map(|geometry| format!(", {geometry}")));
        let (mut cx, mut repaired) = (holding(cx, size), None);
        if let Some(repair) = recipe.repair {
            let n = description.ids.len();
            let beside_matrix = holding(&cx, (n as f64).powi(2));
            admit_repair(repair, n, base.source().guarantee(), &beside_matrix)?;
            let distances = SquaredDistances::from_source(base.source(), &cx)?;
            cx = beside_matrix;
            let (_, result) = repaired.insert((repair, repair.apply(&distances, &cx)?));
            let parameter =
                result.parameter().map_or(String::new(), |value| format!(" {}", Rounded(value)));
            steps += &format!(
                ", repaired by {repair}{parameter} (distortion {:.1}%)",
                100.0 * result.distortion()
            );
        }
        let (description, transform) = (description.clone(), compose(&recipe.transforms)?);
        let (has_euclidean_root, of_each_draw) =
            (base.source().root_guarantee().is_euclidean(), None);
        Ok(Self {
            description,
            measure,
            geometry: recipe.geometry.or(picked),
            base,
            repaired,
            transform,
            of_each_draw,
            cx,
            prepared,
            has_euclidean_root,
            steps,
            notices,
        })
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
            _ => {
                !matches!(others, Objects::Points(points) if points.as_slice().iter().any(|x| x.is_nan()))
            }
        }
    }

    /// The squared distances from other objects to these, before any repair or transformation.
    pub fn plain_query(&self, others: Objects) -> Result<Box<dyn Cross + '_>> {
        let others = self.prepared.apply(others, &self.cx)?;
        self.base.query(others, &self.cx).map_err(|error| self.prepared.explain(error))
    }

    /// The same after any repair.
    pub fn untransformed_query(&self, others: Objects) -> Result<Box<dyn Cross + '_>> {
        let query = self.plain_query(others)?;
        Ok(match &self.repaired {
            Some((_, repaired)) => Box::new(repaired.extend(query)?),
            None => query,
        })
    }

    /// The final squared distances from other objects to these.
    pub fn query(&self, others: Objects) -> Result<Box<dyn Cross + '_>> {
        Ok(Box::new(self.transform.of(self.untransformed_query(others)?)))
    }

    /// The untransformed matrix if it is wanted, is costly to compute again, and fits the budgets. Also
    /// returns the context that remains.
    pub fn stored_if_costly(&self, is_wanted: bool) -> Result<(Option<SquaredDistances>, Context)> {
        /// Distances that take more operations than this are stored.
        const WORTH_STORING: f64 = 100.0;
        let source = self.untransformed();
        if is_wanted && source.stored().is_none() && source.work_per_entry() > WORTH_STORING {
            match SquaredDistances::from_source(source, &self.cx) {
                Ok(stored) => {
                    return Ok((
                        Some(stored),
                        holding(&self.cx, (source.objects() as f64).powi(2)),
                    ));
                }
                Err(error) if error.kind() == ErrorKind::OverBudget => {}
                Err(error) => return Err(error),
            }
        }
        Ok((None, self.cx.clone()))
    }

    /// The provenance of the distances computed so far, under this transformation.
    pub fn provenance(&self, transform: &Transform) -> Provenance {
        let stages = transform.stages().iter().filter(|stage| **stage != Transform::identity());
        let earlier = self.description.notices.iter().chain(&self.notices).cloned();
        let guaranteed = transform.of(self.untransformed()).guarantee().is_euclidean();
        Provenance {
            description: self.description.clone(),
            measure: self.measure.clone(),
            geometry: self.geometry,
            steps: stages
                .fold(self.steps.clone(), |steps, stage| format!("{steps}, then {stage:#}")),
            guaranteed,
            has_root_cure: !guaranteed && self.has_euclidean_root && transform.keeps_euclidean(),
            notices: earlier.chain(self.base.notices()).collect(),
        }
    }
}
