//! What classifying and regression share: choosing the plans, tuning each, and keeping the best.

use sch_base::notice::Notice;
use sch_base::number::Number;
use sch_base::resources::budget::holding;
use sch_base::way_out::Setting;
use sch_base::{Context, ErrorKind, Result, invalid_parameter};
use sch_classify::{Estimate, Validation};
use sch_mds::Solver;

use super::auto::{Suited, suited_measures, suited_plan};
use super::copies::Copies;
use super::lesson::{Fitted, Goal, Lesson};
use super::plan::Plan;
use super::search::{Scored, is_better};
use super::solver::named_landmarks;
use super::sweeps::{Sweep, Tuned, tune};
use crate::confounders::Question;
use crate::dataset::{Dataset, Objects, SamplingColumns, Units, design_of_one};
use crate::measures::Measure;
use crate::model::{Learned, Model, Reference, Wanted};
use crate::space::{Provenance, Recipe, Space};
use crate::spec::MethodSpec;

/// Among more objects, a choice between two measures moves the score by less than a point.
const MOST_TO_TUNE_TWICE: usize = 300;

/// The settings that both requests have.
#[derive(Clone, Copy)]
pub(crate) struct Supervised<'a> {
    pub recipe: &'a Recipe,
    pub method: Option<MethodSpec>,
    pub auto: bool,
    pub solver: Solver,
    pub weights: Option<&'a str>,
    pub sampling: &'a SamplingColumns,
    pub is_calibrated: bool,
    pub wants_model: bool,
}

/// The best of the fits, and how it was found.
pub(crate) struct Trained {
    pub provenance: Provenance,
    pub transforms: Vec<String>,
    pub method: MethodSpec,
    pub landmarks: Option<usize>,
    pub fitted: Fitted,
    pub estimate: Option<Estimate>,
    pub compared: Vec<String>,
    pub sweeps: Vec<Sweep>,
    pub model: Option<Model>,
    /// The context, less what the model takes.
    pub cx: Context,
}

/// The outcome of tuning one or more measures.
struct Comparison {
    best: Tuned,
    /// Those of every fit that could have been kept.
    validations: Vec<Validation>,
    /// The names of the measures.
    compared: Vec<String>,
    notices: Vec<Notice>,
}

impl Supervised<'_> {
    /// Checks the specs as far as is possible without data.
    pub fn check(&self) -> Result<()> {
        if self.sampling.strata.is_some() {
            return Err(invalid_parameter!("strata limit shuffles, and a prediction makes none")
                .or(Setting::Strata.after("leave out")));
        }
        self.named_plan()?.check()
    }

    fn named_plan(&self) -> Result<Plan> {
        Ok(Plan {
            recipe: self.recipe.clone(),
            method: self.method.unwrap_or(MethodSpec::Ridge(Number::Auto)),
            landmarks: named_landmarks(self.solver)?,
        })
    }

    /// The objects that have a unit, a weight above 0 and enough counts. A matrix keeps those of weight 0,
    /// because new objects come with a column for each.
    pub fn usable(&self, dataset: Dataset, cx: &Context) -> Result<Dataset> {
        let mut dataset = dataset.complete_in(&self.sampling.names(), cx)?;
        let is_matrix = matches!(dataset.objects, Objects::Distances(_) | Objects::Kernel(_));
        if let Some(name) = self.weights.filter(|_| !is_matrix) {
            let weights = dataset.description.column(name, Ok)?;
            let kept = Vec::from_iter((0..weights.len()).filter(|&i| weights[i] != 0.0));
            if (1..weights.len()).contains(&kept.len()) {
                dataset = dataset.select(&kept, cx)?;
            }
        }
        self.recipe.steps.deep_enough(dataset, None, cx)
    }

    /// Tunes and fits. `column` is the name of the goal, and `learned` adds the names that a model keeps.
    pub fn train(
        &self,
        dataset: Dataset,
        column: &str,
        goal: Goal<'_>,
        learned: &dyn Fn(&Fitted) -> Learned,
        cx: &Context,
    ) -> Result<Trained> {
        let wanted = if self.wants_model { Wanted::Required } else { Wanted::No };
        let (reference, cx) = Reference::if_wanted(wanted, &dataset, self.recipe, cx)?;
        let about = &dataset.description;
        let weights = self.weights.map(|name| about.column(name, Ok)).transpose()?;
        let weight = |object: usize| weights.as_ref().map_or(1.0, |all| all[object]);
        let among_equals = |a, b| goal.compare(a, b).then(weight(a).total_cmp(&weight(b)));
        let order = dataset.objects.sorted_positions(&among_equals, &cx);
        let lesson = Lesson {
            goal,
            weights: weights.as_deref(),
            sampling: &self.sampling.of(about)?,
            order: &order.map_err(|error| about.explain(error))?,
            seed: self.recipe.seed,
            is_calibrated: self.is_calibrated,
        };
        let copies = match self.sampling.units {
            Units::Unstated => Copies::among(&dataset.objects, lesson, &cx)?,
            _ => None,
        };
        let sampling = copies.as_ref().map_or(lesson.sampling, |copies| &copies.sampling);
        let lesson = Lesson { sampling, ..lesson };

        let mut suited = self.suited(&dataset, lesson, &cx)?;
        let design = design_of_one(column, goal.as_variable())?;
        let question = Question { design: &design, condition: None, sampling: self.sampling };
        self.require_even_depths(&question, &mut suited, &dataset, &cx)?;
        self.require_independence(&question, &suited, &dataset, lesson, &cx)?;
        let passed_over = self.validations_of(suited.turned_down, &dataset, lesson, &cx)?;
        let Comparison { best, validations, compared, notices } =
            self.compare(&suited, dataset, lesson, &cx)?;
        let mut estimate = Estimate::of(&validations, &cx)?;
        if !passed_over.is_empty() {
            // The choice of the measure may have flattered the score. It cannot make the kept fit better.
            let of_both = Estimate::of(validations.iter().chain(&passed_over), &cx)?;
            estimate =
                estimate.into_iter().chain(of_both).min_by(|a, b| a.value().total_cmp(&b.value()));
        }

        let Tuned { best, sweeps, notices: of_tuning, .. } = best;
        let space = &best.stage.space;
        let mut provenance = space.provenance(&best.transform);
        let is_first = provenance.measure.as_ref().map(Measure::name) == suited.first;
        provenance.notices.extend(suited.warning.filter(|_| is_first));
        provenance.notices.extend(copies.map(|copies| copies.note));
        provenance.notices.extend(of_tuning.into_iter().chain(notices));
        let model = reference.map(|kept| Model::new(kept?, space, learned(&best.fitted)));
        let plan = &best.score.plan;
        Ok(Trained {
            transforms: plan.transform_specs(),
            method: plan.method,
            landmarks: plan.landmarks.filter(|count| *count < provenance.description.ids.len()),
            model: model.transpose()?,
            fitted: best.fitted,
            provenance,
            estimate,
            compared,
            sweeps,
            cx,
        })
    }

    /// A named method takes the other settings as they are given, unless `auto` is set.
    fn fills_in(&self) -> bool {
        self.auto || self.method.is_none()
    }

    fn suited(&self, dataset: &Dataset, lesson: Lesson<'_>, cx: &Context) -> Result<Suited> {
        // A geometry is for the kernel that is the default.
        if !self.fills_in() || self.recipe.measure.is_some() || self.recipe.geometry.is_some() {
            return Ok(Suited::default());
        }
        let mut suited = suited_measures(&*self.recipe.prepared(dataset, cx)?, lesson, cx)?;
        if !(self.auto && lesson.goal.can_be_scored()) {
            suited.others.clear();
        }
        if self.auto || dataset.objects.count() > MOST_TO_TUNE_TWICE {
            suited.turned_down = None;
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
        question: &Question<'_>,
        suited: &mut Suited,
        dataset: &Dataset,
        cx: &Context,
    ) -> Result<()> {
        let check =
            |measure| question.require_even_depths(dataset, &self.recipe_with(measure)?, cx);
        check(suited.first)?;
        suited.others.retain(|name| check(Some(name)).is_ok());
        cx.checkpoint()
    }

    /// Refuses repeated samples before the tuning starts, and so under a measure that needs none.
    fn require_independence(
        &self,
        question: &Question<'_>,
        suited: &Suited,
        dataset: &Dataset,
        lesson: Lesson<'_>,
        cx: &Context,
    ) -> Result<()> {
        if question.suspects(&dataset.description)?.is_empty() {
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
            let stand_in = suited_measures(&*recipe.prepared(dataset, cx)?, lesson, cx)?.first;
            recipe.measure = stand_in.map(str::parse).transpose()?;
            recipe.geometry = None;
        }
        let space = Space::new(dataset.clone(), &recipe, &holding(cx, dataset.working_size()))?;
        let about = &space.description;
        question
            .require_independence(about, space.untransformed(), recipe.seed, &space.cx)
            .map_err(|error| about.explain(error))
    }

    fn tune_with(
        &self,
        measure: Option<&str>,
        dataset: Dataset,
        lesson: Lesson<'_>,
        cx: &Context,
    ) -> Result<Tuned> {
        let mut plan = Plan { recipe: self.recipe_with(measure)?, ..self.named_plan()? };
        if self.fills_in() {
            plan = suited_plan(plan.recipe, self.method, self.solver, &dataset, lesson, cx)?;
        }
        tune(plan, dataset, lesson, cx)
    }

    fn validations_of(
        &self,
        measure: Option<&str>,
        dataset: &Dataset,
        lesson: Lesson<'_>,
        cx: &Context,
    ) -> Result<Vec<Validation>> {
        if measure.is_none() {
            return Ok(Vec::new());
        }
        let tuned =
            self.tune_with(measure, dataset.clone(), lesson, &holding(cx, dataset.working_size()));
        cx.checkpoint()?;
        Ok(tuned.map(|tuned| tuned.validations).unwrap_or_default())
    }

    /// Another measure replaces the first only if it is better, and is passed over if the objects rule it out.
    fn compare(
        &self,
        suited: &Suited,
        dataset: Dataset,
        lesson: Lesson<'_>,
        cx: &Context,
    ) -> Result<Comparison> {
        let spare = (!suited.others.is_empty()).then(|| dataset.clone());
        let cx = &holding(cx, spare.as_ref().map_or(0.0, Dataset::working_size));
        let mut best = self.tune_with(suited.first, dataset, lesson, cx)?;
        let mut validations = std::mem::take(&mut best.validations);
        let mut compared = Vec::new();
        let mut notices = Vec::new();
        let Some(dataset) = spare else {
            return Ok(Comparison { best, validations, compared, notices });
        };

        compared.extend(best.best.stage.space.measure.iter().map(|first| first.name().to_owned()));
        for &name in &suited.others {
            if compared.iter().any(|earlier| earlier == name) {
                continue;
            }
            let beside_best = holding(cx, dataset.working_size() + best.best.stage.stored_size());
            match self.tune_with(Some(name), dataset.clone(), lesson, &beside_best) {
                Ok(mut tuned) => {
                    compared.push(name.to_owned());
                    validations.append(&mut tuned.validations);
                    if is_better(tuned.best.score.loss(), best.best.score.loss()) {
                        best = tuned;
                    }
                }
                Err(error) if error.kind() == ErrorKind::OverBudget => {
                    notices.push(Notice::of_error(&format!("{name} could not be tried"), &error));
                }
                Err(error) if error.kind() == ErrorKind::Cancelled => return Err(error),
                Err(_) => {}
            }
        }
        Ok(Comparison { best, validations, compared, notices })
    }
}

/// Adds the notices of a test that the fit has not given already.
pub(crate) fn add_fresh(provenance: &mut Provenance, notices: Vec<Notice>) {
    for notice in notices {
        if !provenance.notices.contains(&notice) {
            provenance.notices.push(notice);
        }
    }
}
