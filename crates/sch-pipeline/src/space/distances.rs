//! Objects with their distances.

use sch_base::buffers::{Buffers, Footprint};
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
use super::provenance::Provenance;
use super::recipe::Recipe;
use super::saturation::{require_near_queries, require_neighbours};
use crate::dataset::{Dataset, Description, Objects};
use crate::measures::{Fit, Measure, Negatives, Views};
use crate::preparation::Fitted;
use crate::spec::compose;

/// Distances that take more operations than this are stored, if they are needed more than once.
const WORK_WORTH_STORING: f64 = 100.0;

/// Objects with their distances: those of the measure, then a repair, then a transformation.
pub(crate) struct Space {
    pub description: Description,
    /// The fitted measure, unless the distances were given.
    pub measure: Option<Measure>,
    /// The further views, with all that was fitted.
    pub views: Views,
    pub base: Base,
    pub repaired: Option<(Repair, Repaired)>,
    /// The transformation that is still to be applied to [`Space::untransformed`].
    pub transform: Transform,
    /// If the distances are a mean over draws, the transformation of each draw.
    pub of_each_draw: Option<Transform>,
    /// The context for an analysis: the one given, less the memory that the objects take.
    pub cx: Context,
    /// As in [`Provenance::geometry`].
    pub geometry: Option<Geometry>,
    /// What queries go through first.
    prepared: Fitted,
    /// Whether the square roots of the measure's distances are Euclidean by construction.
    has_euclidean_root: bool,
    /// The steps before the transformation, in words.
    steps: String,
    /// What fitting the measure had to say.
    notices: Vec<Notice>,
}

impl Space {
    /// Fits the measure to the objects, and repairs the distances. A saturated kernel is refused, and so
    /// is a negative squared distance, when it is met.
    pub fn new(dataset: Dataset, recipe: &Recipe, cx: &Context) -> Result<Self> {
        Self::with_spare_memory(0.0, dataset, recipe, cx)
    }

    /// The same, with memory for `spare` numbers kept from the measure, for the analysis to use.
    pub fn with_spare_memory(
        spare: f64,
        dataset: Dataset,
        recipe: &Recipe,
        cx: &Context,
    ) -> Result<Self> {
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
        let size = dataset.footprint();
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
        // A worker sees only a part of the reference set, and a query's neighbours may be in another.
        let is_on_worker = self.measure.as_ref().is_some_and(|measure| measure.is_stored);
        let shows_kernel = is_normalised && self.repaired.is_none();
        if self.can_saturate() && shows_kernel && !is_on_worker {
            require_near_queries(nearest)?;
        }
        Ok(())
    }

    fn can_saturate(&self) -> bool {
        self.base.costs().is_some_and(|costs| costs.temperature() > 0.0)
            && self.geometry.is_none_or(Geometry::is_euclidean)
    }

    /// The mean of the final squared distances over the draws. It takes no queries.
    fn of_draws(
        dataset: &Dataset,
        recipe: &Recipe,
        negatives: Negatives,
        cx: &Context,
    ) -> Result<Self> {
        let mut first_provenance = None;
        let mut has_euclidean_root = false;
        let mut draw = |recipe_of_draw: &Recipe, cx: &Context| {
            let (space, squared) = Self::of_one_draw(dataset, recipe_of_draw, negatives, cx)?;
            if first_provenance.is_none() {
                first_provenance = Some(space.provenance(&space.transform).averaged(recipe));
                has_euclidean_root = space.has_euclidean_root;
            }
            Ok((squared, space.measure))
        };
        let mean = mean_over_draws(recipe, dataset.footprint(), &mut draw, cx)?;
        let Provenance { description, measure, views, steps, guaranteed, mut notices, .. } =
            first_provenance.expect("there is at least one draw");
        // The description keeps those of reading.
        notices.retain(|notice| !description.notices.contains(notice));
        Ok(Self {
            cx: cx.beside(&mean),
            base: Base::Stored(
                SquaredDistances::trusted(mean, Guarantee::euclidean_if(guaranteed)).into(),
            ),
            measure: measure.map(Measure::without_fit),
            views: Views { inertias: Vec::new(), ..views },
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

    /// The space of one draw, and its final squared distances.
    fn of_one_draw(
        dataset: &Dataset,
        recipe: &Recipe,
        negatives: Negatives,
        cx: &Context,
    ) -> Result<(Self, Matrix)> {
        let space = match negatives {
            Negatives::Refused => Self::new(dataset.clone(), recipe, cx)?,
            Negatives::SetToZero => Self::with_faults(dataset.clone(), recipe, cx)?,
        };
        let squared = symmetric(&space.transform.of(space.untransformed()), &space.cx)
            .map_err(|error| space.description.explain(error))?;
        Ok((space, squared))
    }

    /// The space of a fitted measure, whose objects take the memory of `size` numbers.
    pub fn of_fit(
        fit: Fit,
        size: f64,
        description: &Description,
        recipe: &Recipe,
        negatives: Negatives,
        cx: &Context,
    ) -> Result<Self> {
        let Fit { measure, bound, prepared, words: mut steps, notices, views } = fit;
        // A repair is asked for in order to change such distances.
        let negatives = if recipe.repair.is_some() { Negatives::SetToZero } else { negatives };
        let (base, geometry) =
            Base::new(bound, recipe.geometry, negatives, description.precision, cx)?;
        if recipe.geometry.is_some() && geometry.is_none() && views.names.is_empty() {
            return Err(invalid_parameter!(
                "a geometry is for kernels, but these distances ({steps}) come from none"
            ));
        }
        if let Some(geometry) = geometry {
            steps += &format!(", {geometry}");
        }
        let default_of_measure = base.costs().map(|costs| costs.default_geometry());
        let unusual_default = default_of_measure.filter(|default| *default != Geometry::default());

        let mut cx = holding(cx, size);
        let mut repaired = None;
        if let Some(repair) = recipe.repair {
            let n = description.ids.len();
            let beside_matrix = holding(&cx, (n as f64).powi(2));
            admit_repair(repair, n, base.source().guarantee(), &beside_matrix)?;
            let distances = SquaredDistances::from_source(base.source(), &cx)?;
            cx = beside_matrix;
            let result = repair.apply(&distances, &cx)?;
            steps += &repair_in_words(repair, &result);
            repaired = Some((repair, result));
        }
        Ok(Self {
            description: description.clone(),
            measure,
            views,
            geometry: recipe.geometry.or(unusual_default),
            has_euclidean_root: base.source().root_guarantee().is_euclidean(),
            base,
            repaired,
            transform: compose(&recipe.transforms)?,
            of_each_draw: None,
            cx,
            prepared,
            steps,
            notices,
        })
    }

    /// The squared distances before the transformation.
    pub fn untransformed(&self) -> &dyn Pairwise {
        self.repaired.as_ref().map_or(self.base.source(), |(_, repaired)| repaired.distances())
    }

    /// Whether the guarantee still holds with these queries among the objects.
    pub fn guarantee_covers(&self, queries: &Objects) -> bool {
        if self.repaired.is_some() {
            return false;
        }
        match (self.base.costs(), queries) {
            (Some(costs), _) => costs.is_positive_definite(Some(queries)),
            // A missing value leaves out its column for some pairs alone.
            (None, Objects::Points(points)) => points.numbers().find(f64::is_nan).is_none(),
            (None, Objects::Views(views)) => {
                views.iter().all(|view| self.guarantee_covers(&view.objects))
            }
            (None, _) => true,
        }
    }

    /// The squared distances from queries to these objects, before any repair or transformation.
    pub fn plain_query(&self, queries: Objects) -> Result<Box<dyn Cross + '_>> {
        self.plain_query_in(queries, &self.cx)
    }

    fn plain_query_in(&self, queries: Objects, cx: &Context) -> Result<Box<dyn Cross + '_>> {
        let queries = self.prepared.apply(queries, cx)?;
        self.base.query(queries, cx).map_err(|error| self.prepared.explain(error))
    }

    /// The same after any repair.
    pub fn untransformed_query(
        &self,
        queries: Objects,
        cx: &Context,
    ) -> Result<Box<dyn Cross + '_>> {
        let query = self.plain_query_in(queries, cx)?;
        Ok(match &self.repaired {
            Some((_, repaired)) => Box::new(repaired.extend(query)?),
            None => query,
        })
    }

    /// The final squared distances from queries to these objects.
    pub fn query(&self, queries: Objects) -> Result<Box<dyn Cross + '_>> {
        Ok(Box::new(self.transform.of(self.untransformed_query(queries, &self.cx)?)))
    }

    /// The untransformed matrix if it is wanted, is costly to compute again, and fits the budgets. Also
    /// returns the context that remains.
    pub fn stored_if_costly(&self, is_wanted: bool) -> Result<(Option<SquaredDistances>, Context)> {
        let source = self.untransformed();
        let is_costly = source.stored().is_none() && source.work_per_entry() > WORK_WORTH_STORING;
        if is_wanted && is_costly {
            let size = (source.objects() as f64).powi(2);
            match SquaredDistances::from_source(source, &self.cx) {
                Ok(stored) => return Ok((Some(stored), holding(&self.cx, size))),
                Err(error) if error.kind() == ErrorKind::OverBudget => {}
                Err(error) => return Err(error),
            }
        }
        Ok((None, self.cx.clone()))
    }

    /// The provenance of the distances computed so far, under this transformation.
    pub fn provenance(&self, transform: &Transform) -> Provenance {
        let mut steps = self.steps.clone();
        for stage in transform.stages() {
            if *stage != Transform::identity() {
                steps += &format!(", then {stage:#}");
            }
        }
        let earlier_notices = self.description.notices.iter().chain(&self.notices).cloned();
        let guaranteed = transform.of(self.untransformed()).guarantee().is_euclidean();
        let is_guaranteed_after_root = self.has_euclidean_root && transform.keeps_euclidean();
        Provenance {
            description: self.description.clone(),
            measure: self.measure.clone(),
            views: self.views.clone(),
            geometry: self.geometry,
            steps,
            guaranteed,
            root_is_euclidean: !guaranteed && is_guaranteed_after_root,
            notices: earlier_notices.chain(self.base.notices()).collect(),
        }
    }
}

/// What a repair adds to the steps in words.
fn repair_in_words(repair: Repair, result: &Repaired) -> String {
    let parameter =
        result.parameter().map_or(String::new(), |value| format!(" {}", Rounded(value)));
    let percentage = 100.0 * result.distortion();
    format!(", repaired by {repair}{parameter} (distortion {percentage:.1}%)")
}
