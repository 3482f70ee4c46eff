//! Training on either kind of target: choosing the measures, tuning each, and keeping the best.

use std::sync::OnceLock;

use sch_base::buffers::Buffers;
use sch_base::notice::Notice;
use sch_base::number::Number;
use sch_base::{Context, ErrorKind, Result, invalid_parameter};
use sch_classify::Validation;
use sch_mds::Solver;

use super::auto::{Suited, suited_measures, suited_plan, with_laplace_kernel};
use super::copies::Copies;
use super::evidence::Evidence;
use super::plan::Plan;
use super::search::{Scored, is_better};
use super::solver::named_landmarks;
use super::supervision::{Fitted, Order, Supervision, Targets, balanced};
use super::sweeps::{Sweep, Tuned, tune};
use super::weighting::Weighting;
use crate::confounders::Hypothesis;
use crate::dataset::{Dataset, Objects, SamplingColumns, Units, design_of_one};
use crate::measures::{Measure, Views};
use crate::model::{AtHand, Learned, Model, Reference, Wanted};
use crate::settings;
use crate::space::{Provenance, Recipe, Space};
use crate::spec::MethodSpec;

/// Among more objects, a choice between two measures moves the score by less than a point.
const MOST_TO_TUNE_TWICE: usize = 300;

/// How to train a classifier or a regression. A number in the recipe or the method may be `auto` or `LOW..HIGH`.
#[derive(Clone, Debug, Default)]
pub struct Training {
    /// The steps to the distances.
    pub recipe: Recipe,
    /// The method. Without one it is ridge, with the measure and the transformation that suit the objects
    /// where the recipe names none.
    pub method: Option<MethodSpec>,
    /// Whether to compare the measures that suit the objects, unless the recipe names one, and keep the best.
    pub auto: bool,
    /// The solver of ridge. If neither it nor the method is named, many objects get landmarks.
    pub solver: Solver,
    /// The column of weights.
    pub weights: Option<String>,
    /// The units that are held out whole. There can be no strata.
    pub sampling: SamplingColumns,
    /// Whether the outcome is to have a model.
    pub wants_model: bool,
}

/// What a fit is to give besides its predictions, as in [`Supervision`].
#[derive(Clone, Copy)]
pub(crate) struct Wishes {
    pub is_calibrated: bool,
    pub is_assessed: bool,
    /// Whether each class is to weigh the same.
    pub is_balanced: bool,
}

/// The best of the fits, and how it was found.
pub(crate) struct Trained {
    pub provenance: Provenance,
    pub transforms: Vec<String>,
    pub method: MethodSpec,
    pub landmarks: Option<usize>,
    pub fitted: Fitted,
    pub evidence: Evidence,
    pub compared: Vec<String>,
    pub sweeps: Vec<Sweep>,
    pub folds: Option<usize>,
    pub model: Option<Model>,
    /// The context, less what the model takes.
    pub cx: Context,
}

/// The outcome of tuning one or more measures.
struct Comparison {
    winner: Tuned,
    /// Those of every fit that could have been kept.
    validations: Vec<Validation>,
    /// The names of the measures.
    compared: Vec<String>,
    notices: Vec<Notice>,
}

impl Training {
    /// Checks the specs as far as is possible without data.
    pub(crate) fn check(&self) -> Result<()> {
        if self.sampling.strata.is_some() {
            return Err(invalid_parameter!("strata limit shuffles, and a prediction makes none")
                .or(settings::STRATA.after("leave out")));
        }
        self.named_plan()?.check()
    }

    fn named_plan(&self) -> Result<Plan> {
        Ok(Plan {
            recipe: self.recipe.clone(),
            method: self.method.unwrap_or(MethodSpec::Ridge(Number::Auto)),
            landmarks: named_landmarks(self.solver)?,
            picks_landmarks: false,
        })
    }

    /// The objects that have a unit, a weight above 0 and enough counts. A matrix keeps those of weight 0,
    /// because new objects come with a column for each.
    pub(crate) fn usable(&self, dataset: Dataset, cx: &Context) -> Result<Dataset> {
        let mut dataset = dataset.complete_in(&self.sampling.names(), cx)?;
        let is_matrix = dataset.objects.are_a_matrix();
        if let Some(name) = self.weights.as_deref().filter(|_| !is_matrix) {
            let weights = dataset.description.column(name, Ok)?;
            let kept = Vec::from_iter((0..weights.len()).filter(|&i| weights[i] != 0.0));
            if (1..weights.len()).contains(&kept.len()) {
                dataset = dataset.select(&kept, cx)?;
            }
        }
        self.recipe.steps.without_shallow_objects(dataset, None, cx)
    }

    /// Tunes and fits. `column` is the name of the targets, and `learned` adds the names that a model keeps.
    pub(crate) fn train(
        &self,
        dataset: Dataset,
        column: &str,
        targets: Targets<'_>,
        Wishes { is_calibrated, is_assessed, is_balanced }: Wishes,
        learned: impl FnOnce(&Fitted) -> Learned,
        cx: &Context,
    ) -> Result<Trained> {
        let wanted = if self.wants_model { Wanted::Required } else { Wanted::No };
        let (reference, cx) = Reference::if_wanted(wanted, &dataset, &self.recipe, cx)?;
        let about = &dataset.description;
        let mut weights = self.weights.as_ref().map(|name| about.column(name, Ok)).transpose()?;
        if let (true, Targets::Classes(groups)) = (is_balanced, targets) {
            weights = Some(balanced(groups, weights));
        }
        let weight = |object: usize| weights.as_ref().map_or(1.0, |all| all[object]);
        let among_equals = |a, b| targets.compare(a, b).then(weight(a).total_cmp(&weight(b)));
        // A choice among measures goes by the scores.
        let is_assessed =
            is_assessed || self.picks_settings() || Weighting::is_needed(&self.recipe, &dataset);
        let sort = |objects: &Objects| objects.sorted_positions(&among_equals, &cx);
        // Without scores the order may never be needed, and the model's copy of the objects can give it later.
        let kept = reference.as_ref().and_then(|kept| kept.as_ref().ok()?.objects());
        let sorted = OnceLock::new();
        if is_assessed || kept.is_none() {
            _ = sorted.set(sort(&dataset.objects).map_err(|error| about.explain(error))?);
        }
        let named_sampling = self.sampling.of(about)?;
        let order = Order { sorted, sort: &|| sort(kept.expect("or else they are sorted")) };
        let mut supervision = Supervision {
            targets,
            weights: weights.as_deref(),
            sampling: &named_sampling,
            order: &order,
            seed: self.recipe.seed,
            is_calibrated,
            is_assessed,
        };
        let copies = match self.sampling.units {
            Units::Unstated => Copies::among(&dataset.objects, supervision, &cx)?,
            _ => None,
        };
        let sampling = copies.as_ref().map_or(&named_sampling, |copies| &copies.sampling);
        supervision.sampling = sampling;

        let mut suited = self.suited(&dataset, supervision, &cx)?;
        let design = design_of_one(column, targets.as_variable())?;
        let hypothesis = Hypothesis { design: &design, condition: None, sampling: &self.sampling };
        let training = self.with_suited_views(&dataset, supervision, &cx)?;
        training.require_even_depths(&hypothesis, &mut suited, &dataset, &cx)?;
        training.require_independence(&hypothesis, &suited, &dataset, supervision, &cx)?;
        let of_rejected = training.validations_of(suited.rejected, &dataset, supervision, &cx)?;
        let comparison = training.compare(&suited, dataset, supervision, &cx)?;
        let evidence = Evidence { validations: comparison.validations, of_rejected };

        let Tuned { best, sweeps, folds, notices: tuning_notices, .. } = comparison.winner;
        let space = &best.distances.space;
        let mut provenance = space.provenance(&best.transform);
        if provenance.measure.as_ref().map(Measure::name) == suited.first {
            provenance.notices.extend(suited.warning);
        }
        provenance.notices.extend(copies.as_ref().map(|copies| copies.note.clone()));
        provenance.notices.extend(tuning_notices);
        provenance.notices.extend(comparison.notices);
        let at_hand = AtHand { units: sampling.units(), stored: best.distances.stored() };
        let model = reference.map(|kept| Model::new(kept?, space, learned(&best.fitted), at_hand));
        let plan = &best.score.plan;
        Ok(Trained {
            transforms: plan.transform_specs(),
            method: plan.method,
            landmarks: plan.landmarks.filter(|count| *count < provenance.description.ids.len()),
            model: model.transpose()?,
            fitted: best.fitted,
            provenance,
            evidence,
            compared: comparison.compared,
            sweeps,
            folds,
            cx,
        })
    }

    /// Whether the settings that the user has left out are chosen to suit the objects. A named method takes
    /// them as they are given, unless `auto` is set.
    pub fn picks_settings(&self) -> bool {
        self.auto || self.method.is_none()
    }

    fn suited(
        &self,
        dataset: &Dataset,
        supervision: Supervision<'_>,
        cx: &Context,
    ) -> Result<Suited> {
        // A geometry is for the kernel that is the default.
        let is_measure_given = self.recipe.measure.is_some() || self.recipe.geometry.is_some();
        if is_measure_given || !self.picks_settings() {
            return Ok(Suited::default());
        }
        let mut suited = suited_measures(&*self.recipe.prepared(dataset, cx)?, supervision, cx)?;
        if !(self.auto && supervision.targets.can_be_scored()) {
            suited.others.clear();
        }
        if self.auto || dataset.objects.count() > MOST_TO_TUNE_TWICE {
            suited.rejected = None;
        }
        Ok(suited)
    }

    /// The same, with a measure that suits each further view, unless it has one or none is to be picked.
    fn with_suited_views(
        &self,
        dataset: &Dataset,
        supervision: Supervision<'_>,
        cx: &Context,
    ) -> Result<Self> {
        let mut training = self.clone();
        let measures = &mut training.recipe.views.measures;
        measures.resize(self.recipe.count_views(dataset) - 1, None);
        for (measure, view) in measures.iter_mut().zip(&dataset.views()[1..]) {
            if measure.is_none() && self.picks_settings() {
                *measure =
                    suited_measures(view, supervision, cx)?.first.map(str::parse).transpose()?;
            }
        }
        Ok(training)
    }

    /// The recipe with the measure of this name, if one was picked.
    fn recipe_with(&self, measure: Option<&str>) -> Result<Recipe> {
        let picked = measure.map(str::parse).transpose()?;
        Ok(Recipe {
            measure: picked.or_else(|| self.recipe.measure.clone()),
            ..self.recipe.clone()
        })
    }

    /// Refuses a first measure that would predict from the depth of sequencing, and drops any other that would.
    fn require_even_depths(
        &self,
        hypothesis: &Hypothesis<'_>,
        suited: &mut Suited,
        dataset: &Dataset,
        cx: &Context,
    ) -> Result<()> {
        let check =
            |measure| hypothesis.require_even_depths(dataset, &self.recipe_with(measure)?, cx);
        check(suited.first)?;
        suited.others.retain(|name| check(Some(name)).is_ok());
        cx.checkpoint()
    }

    /// Refuses repeated samples before the tuning starts, and so under a measure that needs none.
    fn require_independence(
        &self,
        hypothesis: &Hypothesis<'_>,
        suited: &Suited,
        dataset: &Dataset,
        supervision: Supervision<'_>,
        cx: &Context,
    ) -> Result<()> {
        if hypothesis.suspects(&dataset.description)?.is_empty() {
            return Ok(());
        }
        let mut recipe = Recipe {
            steps: self.recipe.steps.of_draw(0),
            repair: None,
            transforms: Vec::new(),
            ..self.recipe_with(suited.first)?
        };
        for measure in &mut recipe.views.measures {
            measure.take_if(|measure| measure.needs_targets());
        }
        if recipe.require_fixed().is_err()
            || recipe.measure.as_ref().is_some_and(Measure::needs_targets)
        {
            let stand_in = suited_measures(&*recipe.prepared(dataset, cx)?, supervision, cx)?.first;
            recipe.measure = stand_in.map(str::parse).transpose()?;
            recipe.geometry = None;
        }
        let space = Space::new(dataset.clone(), &recipe, &cx.beside(dataset))?;
        let about = &space.description;
        hypothesis
            .require_independence(about, space.untransformed(), recipe.seed, &space.cx)
            .map_err(|error| about.explain(error))
    }

    fn tune_with(
        &self,
        measure: Option<&str>,
        dataset: Dataset,
        supervision: Supervision<'_>,
        cx: &Context,
    ) -> Result<Tuned> {
        let mut plan = Plan { recipe: self.recipe_with(measure)?, ..self.named_plan()? };
        if self.picks_settings() {
            plan = suited_plan(plan.recipe, self.method, self.solver, &dataset, supervision, cx)?;
        }
        if !Weighting::is_needed(&plan.recipe, &dataset) {
            return self.tune_kernels(plan, dataset, supervision, cx);
        }
        if plan
            .recipe
            .measure
            .as_ref()
            .is_some_and(|measure| measure.arguments.require_fixed().is_err())
        {
            // The weights need the distances, so the first view's measure is tuned by itself.
            let alone = Plan {
                recipe: Recipe { views: Views::default(), ..plan.recipe.clone() },
                ..plan.clone()
            };
            let tuned = tune(alone, dataset.views()[0].clone(), supervision, &cx.beside(&dataset))?;
            plan.recipe.measure.clone_from(&tuned.best.score.plan.recipe.measure);
        }
        let weighting = Weighting::learn(&plan.recipe, &dataset, supervision, cx)?;
        weighting.complete(&mut plan.recipe);
        let about = dataset.description.clone();
        let mut tuned = self.tune_kernels(plan, dataset, supervision, &cx.beside(&weighting))?;
        weighting.reassess(&mut tuned, supervision).map_err(|error| about.explain(error))?;
        Ok(tuned)
    }

    /// Tunes the plan and, for weighted or standardised rows whose kernel is left open, Laplace's kernel too.
    fn tune_kernels(
        &self,
        plan: Plan,
        dataset: Dataset,
        supervision: Supervision<'_>,
        cx: &Context,
    ) -> Result<Tuned> {
        let tries_both = |measure: &Measure| {
            measure.descriptor.weighs_features || (self.auto && measure.name() == "standardised")
        };
        let is_open = self.recipe.transforms.is_empty() && plan.recipe.measures().any(tries_both);
        let Some(laplace) = with_laplace_kernel(&plan, cx)?.filter(|_| is_open) else {
            return tune(plan, dataset, supervision, cx);
        };
        let mut first = tune(plan, dataset.clone(), supervision, &cx.beside(&dataset))?;
        let second = tune(laplace, dataset, supervision, &cx.beside(&*first.best.distances));
        cx.checkpoint()?;
        // It may be beyond the memory that the first has left.
        let Ok(mut second) = second else { return Ok(first) };
        if is_better(second.best.score.loss(), first.best.score.loss()) {
            std::mem::swap(&mut first, &mut second);
        }
        first.validations.append(&mut second.validations);
        Ok(first)
    }

    fn validations_of(
        &self,
        measure: Option<&str>,
        dataset: &Dataset,
        supervision: Supervision<'_>,
        cx: &Context,
    ) -> Result<Vec<Validation>> {
        if measure.is_none() {
            return Ok(Vec::new());
        }
        let tuned = self.tune_with(measure, dataset.clone(), supervision, &cx.beside(dataset));
        cx.checkpoint()?;
        Ok(tuned.map(|tuned| tuned.validations).unwrap_or_default())
    }

    /// Another measure replaces the first only if it is better, and is passed over if the objects rule it out.
    fn compare(
        &self,
        suited: &Suited,
        dataset: Dataset,
        supervision: Supervision<'_>,
        cx: &Context,
    ) -> Result<Comparison> {
        let copy = (!suited.others.is_empty()).then(|| dataset.clone());
        let cx = &cx.beside(&copy);
        let mut winner = self.tune_with(suited.first, dataset, supervision, cx)?;
        let mut validations = std::mem::take(&mut winner.validations);
        let mut compared = Vec::new();
        let mut notices = Vec::new();
        let Some(dataset) = copy else {
            return Ok(Comparison { winner, validations, compared, notices });
        };

        if let Some(first) = &winner.best.distances.space.measure {
            compared.push(first.name().to_owned());
        }
        for &name in &suited.others {
            if compared.iter().any(|earlier| earlier == name) {
                continue;
            }
            let cx = &cx.beside(&dataset).beside(&*winner.best.distances);
            match self.tune_with(Some(name), dataset.clone(), supervision, cx) {
                Ok(mut tuned) => {
                    compared.push(name.to_owned());
                    validations.append(&mut tuned.validations);
                    if is_better(tuned.best.score.loss(), winner.best.score.loss()) {
                        winner = tuned;
                    }
                }
                Err(error) if error.kind() == ErrorKind::OverBudget => {
                    notices.push(Notice::of_error(&format!("{name} could not be tried"), &error));
                }
                Err(error) if error.kind() == ErrorKind::Cancelled => return Err(error),
                Err(_) => {}
            }
        }
        Ok(Comparison { winner, validations, compared, notices })
    }
}
