//! A map of the objects: by classical scaling (principal coordinates), constrained (db-RDA), or of least stress.

mod outcome;

pub use outcome::{FitSummary, MapOutcome, MapSummary};
use sch_base::buffers::Buffers;
use sch_base::notice::Notice;
use sch_base::text::counted;
use sch_base::{Context, Matrix, Result, invalid_parameter};
use sch_classify::{Anova, Design, Formula, Permanova};
use sch_core::{Distribution, Weights};
use sch_mds::{Map, Mds, Solver, Stress};

use super::arrow_tests::ArrowTest;
use super::arrows::{Arrows, NamedArrow, Variables, of_constraints};
use super::dry_run::{Placeholder, dry_run};
use super::invented_groups::{refuse_if_invented, refuse_in_test};
use super::negative_axes::NegativeAxes;
use super::ordination::{Ordination, StressKind};
use super::shuffles::{DEFAULT_PERMUTATIONS, too_few_shuffles};
use crate::confounders::Hypothesis;
use crate::dataset::{Dataset, Description, SamplingColumns, TOTALS, Units, select};
use crate::model::{AtHand, Learned, Model, Reference, Wanted};
use crate::settings;
use crate::space::{Recipe, Space};

/// The most objects for which a map of one constrained axis is drawn with a second one.
const MOST_FOR_RESIDUAL_AXIS: usize = 3000;

/// How to make a map.
#[derive(Clone, Debug)]
pub struct MapRequest {
    /// The steps to the distances.
    pub recipe: Recipe,
    /// The number of axes, or `None` for all.
    pub axes: Option<usize>,
    /// The solver.
    pub solver: Solver,
    /// The tolerance of the iterative solver.
    pub tolerance: Option<f64>,
    /// The column of weights, or [`TOTALS`].
    pub weights: Option<String>,
    /// The column of masses whose barycentre is the origin.
    pub origin: Option<String>,
    /// The number of eigenvalues that a scree plot needs.
    pub scree: Option<usize>,
    /// The terms that the axes are to explain.
    pub constrain: Option<Formula>,
    /// The terms whose effects are taken out first.
    pub condition: Option<Formula>,
    /// The number of permutations that test the constraints and the arrows.
    pub permutations: usize,
    /// The units and the strata of those tests.
    pub sampling: SamplingColumns,
    /// The stress to minimise, in place of classical scaling.
    pub stress: Option<StressKind>,
    /// The variables to regress on the axes.
    pub arrows: Option<Arrows>,
    /// The two axes, from 0, on which the constraints are shown.
    pub drawn_axes: [usize; 2],
    /// Whether the map is to take new objects.
    pub model: Wanted,
}

impl Default for MapRequest {
    /// A classical map of two axes.
    fn default() -> Self {
        Self {
            recipe: Recipe::default(),
            axes: Some(2),
            solver: Solver::Auto,
            tolerance: None,
            weights: None,
            origin: None,
            scree: None,
            constrain: None,
            condition: None,
            permutations: DEFAULT_PERMUTATIONS,
            sampling: SamplingColumns::default(),
            stress: None,
            arrows: None,
            drawn_axes: [0, 1],
            model: Wanted::No,
        }
    }
}

impl MapRequest {
    /// The columns that its arrows show.
    pub fn of_arrows(&self) -> Vec<String> {
        self.arrows.iter().flat_map(Arrows::columns).cloned().collect()
    }

    /// The columns that its formulas, its units and its strata name.
    pub fn of_formulas(&self) -> Vec<&str> {
        let of_terms = self.constrain.iter().chain(&self.condition).flat_map(Formula::columns);
        of_terms.chain(self.sampling.names()).collect()
    }

    /// Makes the map.
    ///
    /// # Errors
    /// If the recipe or the weights do not apply, or the work is beyond a budget.
    pub fn run(&self, dataset: Dataset, cx: &Context) -> Result<MapOutcome> {
        let refusal = self.require_compatible()?;
        let mut dataset = self
            .recipe
            .steps
            .without_shallow_objects(dataset, None, cx)?
            .complete_in(&self.of_formulas(), cx)?;
        self.add_totals(&mut dataset, cx)?;
        let about = &dataset.description;
        let designs = self.designs(about).map_err(|error| about.explain(error))?;
        if let Some(hypothesis) = designs.hypothesis(&self.sampling) {
            hypothesis.require_even_depths(&dataset, &self.recipe, cx)?;
        }
        let wanted = if refusal.is_some() { Wanted::No } else { self.model };
        let (reference, cx) = Reference::if_wanted(wanted, &dataset, &self.recipe, cx)?;
        let variables = self
            .arrows
            .as_ref()
            .map(|arrows| arrows.variables(&dataset, &self.recipe, &cx))
            .transpose()?;
        let cx = cx.beside(&variables);
        if let Some((_, stress)) = self.least_stress() {
            let distances = Placeholder(dataset.objects.count());
            dry_run(&cx, |cx| stress.fit(&distances, cx))
                .map_err(|error| dataset.description.explain(error))?;
        }
        let space = Space::new(dataset, &self.recipe, &cx)?;
        let mut outcome =
            self.of_space(&space, designs).map_err(|error| space.description.explain(error))?;
        self.add_arrows(&mut outcome, variables, &space)?;
        outcome.model = match (&outcome.map, reference) {
            (Ordination::Classical(map), Some(reference)) => Some(reference.and_then(|kept| {
                Model::new(kept, &space, Learned::Map(map.clone()), AtHand::default())
            })),
            _ => refusal.map(Err),
        };
        Ok(outcome)
    }

    /// Adds the arrows that were asked for, and those of the constraints.
    fn add_arrows(
        &self,
        outcome: &mut MapOutcome,
        variables: Option<Variables>,
        space: &Space,
    ) -> Result<()> {
        if variables.is_none() && self.constrain.is_none() {
            return Ok(());
        }
        let about = &space.description;
        let weights = self.weights.as_ref().map(|name| about.column(name, Ok)).transpose()?;
        let map = outcome.drawn_coordinates();
        if let Some(formula) = &self.constrain {
            outcome.constraints =
                of_constraints(formula, about, (&map, self.drawn_axes), weights.as_deref())?;
        }
        let Some(variables) = variables else { return Ok(()) };
        let notices = &mut outcome.provenance.notices;
        outcome.arrows = variables.fit(&map, weights.as_deref(), notices)?;

        let test = ArrowTest {
            sampling: &self.sampling,
            permutations: self.permutations,
            seed: self.recipe.seed,
        };
        // The map was made to fit its features and its formulas, so a test of those would mean nothing.
        let of_formulas = self.constrain.iter().chain(&self.condition).flat_map(Formula::columns);
        let shapers =
            Vec::from_iter(of_formulas.chain(about.features.iter().flatten().map(String::as_str)));
        for (name, values) in &variables.columns {
            let is_tested = |arrow: &&mut NamedArrow| {
                arrow.name == *name
                    && !shapers.iter().any(|shaper| shaper.eq_ignore_ascii_case(name))
            };
            let Some(arrow) = outcome.arrows.iter_mut().find(is_tested) else { continue };
            let rows = Vec::from_iter((0..values.len()).filter(|&i| !values[i].is_nan()));
            let (plane, _) = variables.plane(&map, None, &rows)?;
            match test.p_or_note(
                (name, select(values, &rows)),
                &plane,
                &about.select(&rows),
                &space.cx,
            )? {
                Ok(p) => arrow.p = Some(p),
                Err(note) => notices.push(note),
            }
        }
        Ok(())
    }

    /// Refuses options that exclude each other. If a model is wanted where possible, returns why there can
    /// be none.
    fn require_compatible(&self) -> Result<Option<sch_base::Error>> {
        let has_sampling = self.sampling.units != Units::Unstated || self.sampling.strata.is_some();
        if has_sampling && self.constrain.is_none() && self.of_arrows().is_empty() {
            return Err(invalid_parameter!(
                "units and strata are for the test of a constrained map, or of arrows"
            )
            .or("give constraints")
            .or("leave them out"));
        }
        let has_masses = self.weights.is_some() || self.origin.is_some();
        let has_solver = self.solver != Solver::Auto || self.tolerance.is_some();
        let has_formulas = self.constrain.is_some() || self.condition.is_some();
        let needs_classical = has_masses || has_solver || has_formulas || self.axes.is_none();
        if self.stress.is_some() && needs_classical {
            let cause = "a map of least stress needs a number of axes, and has no weights, origin, solver, constraints or condition";
            return Err(invalid_parameter!("{cause}")
                .or("leave those out")
                .or("take the classical map"));
        }
        if self.model == Wanted::No {
            return Ok(None);
        }
        let cause = if self.stress.is_some() {
            "a map of least stress has no formula that places new objects"
        } else if self.condition.is_some() {
            "a map with a condition cannot place new objects, as it would need their values of it"
        } else {
            return Ok(None);
        };
        let refusal = invalid_parameter!("{cause}").or("map the old and the new objects together");
        if self.model == Wanted::Required { Err(refusal) } else { Ok(Some(refusal)) }
    }

    fn least_stress(&self) -> Option<(StressKind, Stress)> {
        let (kind, axes) = self.stress.zip(self.axes)?;
        let stress =
            if kind == StressKind::Ordinal { Stress::ordinal(axes) } else { Stress::metric(axes) };
        Some((kind, stress.seed(self.recipe.seed)))
    }

    /// Adds the row totals as a column, if the weights or the origin name it and the input has none of that name.
    fn add_totals(&self, dataset: &mut Dataset, cx: &Context) -> Result<()> {
        let is_named =
            [&self.weights, &self.origin].iter().any(|column| column.as_deref() == Some(TOTALS));
        if is_named && !dataset.description.numbers.iter().any(|(name, _)| name == TOTALS) {
            let totals = self.recipe.prepared(dataset, cx)?.objects.totals();
            let fault = || {
                invalid_parameter!("only rows of numbers have totals")
                    .or("name a column of weights")
            };
            dataset.description.numbers.push((TOTALS.to_owned(), totals.ok_or_else(fault)?));
        }
        Ok(())
    }

    fn designs(&self, about: &Description) -> Result<Designs> {
        let mut kinds = Vec::new();
        let mut design_of = |formula: &Formula| {
            let described = about.design(formula)?;
            kinds.extend(described.kinds);
            Ok::<_, sch_base::Error>(described.design)
        };
        let constraints = self.constrain.as_ref().map(&mut design_of).transpose()?;
        let condition = self.condition.as_ref().map(design_of).transpose()?;
        Ok(Designs { constraints, condition, kinds })
    }

    fn test_constraints(&self, hypothesis: &Hypothesis<'_>, space: &Space) -> Result<Anova> {
        let about = &space.description;
        let source = space.transform.of(space.untransformed());
        hypothesis.require_independence(about, &source, self.recipe.seed, &space.cx)?;
        let weights =
            self.weights.as_ref().map(|name| about.column(name, Weights::new)).transpose()?;
        Permanova::new()
            .permutations(self.permutations)
            .seed(self.recipe.seed)
            .sampling(self.sampling.of(about)?)
            .model(&source, hypothesis.design, hypothesis.condition, weights.as_ref(), &space.cx)
    }

    fn of_space(&self, space: &Space, designs: Designs) -> Result<MapOutcome> {
        if self.constrain.is_some() {
            refuse_in_test(&self.recipe)?;
        }
        refuse_if_invented(space)?;
        let cx = &space.cx;
        let hypothesis = designs.hypothesis(&self.sampling);
        let constrained =
            hypothesis.map(|hypothesis| self.test_constraints(&hypothesis, space)).transpose()?;
        let Designs { constraints, condition, kinds } = designs;
        let mut notices = Vec::new();
        if let Some(model) = constrained.as_ref().map(Anova::model) {
            notices.extend(too_few_shuffles(
                &format!("{:?}", model.name()),
                model.distinct_shuffles(),
            ));
        }
        let mut residual_axis = None;
        let mut negative_axes = None;
        let map = if let Some((kind, stress)) = self.least_stress() {
            let map = stress.fit(&space.transform.of(space.untransformed()), cx)?;
            notices.extend(kind.note_if_poor(&map));
            Ordination::Stress(kind, map)
        } else {
            let constraints = constraints.map(|design| design.matrix(cx)).transpose()?;
            let condition = condition.map(|design| design.matrix(cx)).transpose()?;
            let mut mds = self.mds(space, self.axes)?;
            if let Some(columns) = &condition {
                mds = mds.condition(columns.clone());
            }
            if let Some(columns) = &constraints {
                mds = mds.constrain(columns.clone());
            }
            let map = mds.fit(space.untransformed(), cx)?;
            if let Some(constraints) = &constraints
                && map.eigenvalues().len() == 1
            {
                residual_axis = self.residual_axis(space, constraints, condition.as_ref())?;
            }
            notices.extend(self.notice_of_missing_axes(map.eigenvalues().len()));
            notices.extend(note_of_tie(&map));
            negative_axes = NegativeAxes::of(&map, space, self.weights.as_deref())?;
            if let Some(negative) = negative_axes.filter(|_| self.constrain.is_none()) {
                notices.extend(negative.warning(&map, space));
            }
            Ordination::Classical(map)
        };
        let mut provenance = space.provenance(&space.transform);
        provenance.notices.extend(notices);
        Ok(MapOutcome {
            provenance,
            map,
            constrained,
            kinds,
            negative_axes,
            residual_axis,
            arrows: Vec::new(),
            constraints: Vec::new(),
            model: None,
            wants_all_axes: self.axes.is_none(),
            wants_arrows: self.arrows.is_some(),
        })
    }

    /// The first axis of what the constraints and the condition leave, if a figure or arrows need a second axis.
    /// Without it, the objects are drawn on a line.
    fn residual_axis(
        &self,
        space: &Space,
        constraints: &Matrix,
        condition: Option<&Matrix>,
    ) -> Result<Option<Map>> {
        let is_drawn = self.scree.is_some() || self.arrows.is_some();
        if !is_drawn || space.description.ids.len() > MOST_FOR_RESIDUAL_AXIS {
            return Ok(None);
        }
        let both = |i: usize| {
            [constraints.row(i), condition.map_or(&[], |columns| columns.row(i))].concat()
        };
        let columns = Matrix::from_rows(&Vec::from_iter((0..constraints.rows()).map(both)))?;
        let found =
            self.mds(space, Some(1))?.condition(columns).fit(space.untransformed(), &space.cx);
        Ok(found.ok().filter(|map| map.eigenvalues().len() == 1))
    }

    fn mds(&self, space: &Space, axes: Option<usize>) -> Result<Mds> {
        let mut mds = axes.map_or_else(Mds::all_axes, Mds::new).solver(self.solver);
        if let Some(name) = &self.weights {
            mds = mds.weights(space.description.column(name, Weights::new)?);
        }
        if let Some(name) = &self.origin {
            mds = mds.origin(space.description.column(name, Distribution::new)?);
        }
        if let Some(tolerance) = self.tolerance {
            mds = mds.tolerance(tolerance);
        }
        if let Some(count) = self.scree {
            mds = mds.scree(count);
        }
        Ok(mds.transform(space.transform.clone()).seed(self.recipe.seed))
    }

    /// Says why the map has only so many `axes`, if that is fewer than were asked for.
    fn notice_of_missing_axes(&self, axes: usize) -> Option<Notice> {
        match self.axes {
            _ if axes == 0 && !self.of_formulas().is_empty() => Some(Notice::warning(
                "the terms leave no variation to be mapped, so the map has no axes",
            )),
            // Two groups always give one axis, where the default is two.
            Some(..=2) if self.constrain.is_some() => None,
            Some(asked) if axes < asked && self.constrain.is_some() => Some(Notice::note(format!(
                "the constraints give only {} and not {asked}",
                counted(axes, "axis", "axes")
            ))),
            _ if axes == 0 => Some(Notice::warning(
                "all the objects that have weight coincide, so the map has no axes",
            )),
            Some(asked) if axes < asked => {
                let positive = counted(axes, "eigenvalue is", "eigenvalues are");
                let has = counted(axes, "axis", "axes");
                Some(Notice::note(format!(
                    "only {positive} positive, so the map has {has} and not {asked}"
                )))
            }
            _ => None,
        }
    }
}

fn note_of_tie(map: &Map) -> Option<Notice> {
    if !map.diagnostics().tied_at_last_axis() {
        return None;
    }
    let last = map.eigenvalues().len();
    let note = Notice::note(format!(
        "axis {last} ties with the next, so another map would be just as good"
    ));
    Some(note.or(settings::AXES.after("ask for more axes with")))
}

/// The designs of a map's formulas, with what the user should know of their columns.
struct Designs {
    constraints: Option<Design>,
    condition: Option<Design>,
    kinds: Vec<String>,
}

impl Designs {
    fn hypothesis<'a>(&'a self, sampling: &'a SamplingColumns) -> Option<Hypothesis<'a>> {
        Some(Hypothesis {
            design: self.constraints.as_ref()?,
            condition: self.condition.as_ref(),
            sampling,
        })
    }
}
