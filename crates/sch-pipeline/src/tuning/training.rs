//! Training on either kind of target: choosing the measures, tuning each, and keeping the best.

use std::sync::OnceLock;

use sch_base::buffers::Buffers;
use sch_base::notice::Notice;
use sch_base::number::Number;
use sch_base::{Context, ErrorKind, Result, invalid_parameter};
use sch_classify::{Estimate, Validation};
use sch_mds::Solver;

use super::auto::{Suited, suited_measures, suited_plan};
use super::copies::Copies;
use super::plan::Plan;
use super::search::{Scored, is_better};
use super::solver::named_landmarks;
use super::supervision::{Fitted, Order, Supervision, Targets};
use super::sweeps::{Sweep, Tuned, tune};
use crate::confounders::Hypothesis;
use crate::dataset::{Dataset, Objects, SamplingColumns, Units, design_of_one};
use crate::measures::Measure;
use crate::model::{Learned, Model, Reference, Wanted};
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
        let is_matrix = matches!(dataset.objects, Objects::Distances(_) | Objects::Kernel(_));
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
        Wishes { is_calibrated, is_assessed }: Wishes,
        learned: impl FnOnce(&Fitted) -> Learned,
        cx: &Context,
    ) -> Result<Trained> {
        let wanted = if self.wants_model { Wanted::Required } else { Wanted::No };
        let (reference, cx) = Reference::if_wanted(wanted, &dataset, &self.recipe, cx)?;
        let about = &dataset.description;
        let weights = self.weights.as_ref().map(|name| about.column(name, Ok)).transpose()?;
        let weight = |object: usize| weights.as_ref().map_or(1.0, |all| all[object]);
        let among_equals = |a, b| targets.compare(a, b).then(weight(a).total_cmp(&weight(b)));
        // A choice among measures goes by the scores.
        let is_assessed = is_assessed || self.picks_settings();
        let sort = |objects: &Objects| objects.sorted_positions(&among_equals, &cx);
        // Without scores the order may never be needed, and the model's copy of the objects can give it later.
        let kept = reference.as_ref().and_then(|kept| kept.as_ref().ok()?.objects());
        let sorted = OnceLock::new();
        if is_assessed || kept.is_none() {
            _ = sorted.set(sort(&dataset.objects).map_err(|error| about.explain(error))?);
        }
        let order = Order { sorted, sort: &|| sort(kept.expect("or else they are sorted")) };
        let mut supervision = Supervision {
            targets,
            weights: weights.as_deref(),
            sampling: &self.sampling.of(about)?,
            order: &order,
            seed: self.recipe.seed,
            is_calibrated,
            is_assessed,
        };
        let copies = match self.sampling.units {
            Units::Unstated => Copies::among(&dataset.objects, supervision, &cx)?,
            _ => None,
        };
        if let Some(copies) = &copies {
            supervision.sampling = &copies.sampling;
        }

        let mut suited = self.suited(&dataset, supervision, &cx)?;
        let design = design_of_one(column, targets.as_variable())?;
        let hypothesis = Hypothesis { design: &design, condition: None, sampling: &self.sampling };
        self.require_even_depths(&hypothesis, &mut suited, &dataset, &cx)?;
        self.require_independence(&hypothesis, &suited, &dataset, supervision, &cx)?;
        let of_rejected = self.validations_of(suited.rejected, &dataset, supervision, &cx)?;
        let comparison = self.compare(&suited, dataset, supervision, &cx)?;
        let evidence = Evidence { validations: comparison.validations, of_rejected };

        let Tuned { best, sweeps, notices: tuning_notices, .. } = comparison.winner;
        let space = &best.distances.space;
        let mut provenance = space.provenance(&best.transform);
        if provenance.measure.as_ref().map(Measure::name) == suited.first {
            provenance.notices.extend(suited.warning);
        }
        provenance.notices.extend(copies.map(|copies| copies.note));
        provenance.notices.extend(tuning_notices);
        provenance.notices.extend(comparison.notices);
        let model = reference.map(|kept| Model::new(kept?, space, learned(&best.fitted)));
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
        if recipe.require_fixed().is_err()
            || recipe.measure.as_ref().is_some_and(Measure::uses_labels)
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
        tune(plan, dataset, supervision, cx)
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

/// How the fits that were tried predict their folds.
pub(crate) struct Evidence {
    /// Those of every fit that could have been kept.
    validations: Vec<Validation>,
    /// Those under a measure that was rejected beforehand.
    of_rejected: Vec<Validation>,
}

impl Evidence {
    /// The score on new objects. Rejecting a measure by the labels may have flattered it, so it is also estimated
    /// with that measure among the candidates. That cannot make the kept fit better, so the lower one counts.
    pub fn estimate(&self, cx: &Context) -> Result<Option<Estimate>> {
        let estimate = Estimate::of(&self.validations, cx)?;
        if self.of_rejected.is_empty() {
            return Ok(estimate);
        }
        let with_rejected = Estimate::of(self.validations.iter().chain(&self.of_rejected), cx)?;
        let both = estimate.into_iter().chain(with_rejected);
        Ok(both.min_by(|a, b| a.value().total_cmp(&b.value())))
    }
}
