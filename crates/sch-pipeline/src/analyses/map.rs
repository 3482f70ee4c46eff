//! A map of the objects: classical, constrained, or of least stress.

use sch_base::notice::Notice;
use sch_base::text::{Rounded, counted, percent};
use sch_base::vectors::largest_magnitude;
use sch_base::way_out::Setting;
use sch_base::{Context, Matrix, Result, invalid_parameter};
use sch_classify::{Anova, Formula, Permanova};
use sch_core::internal::ZERO_EIGENVALUE;
use sch_core::{Distribution, Weights};
use sch_mds::{Map, Mds, Solver, Stress};

use super::arrows::{Arrows, NamedArrow};
use super::invented_groups;
use super::ordination::{Ordination, StressKind};
use crate::dataset::{Dataset, TOTALS};
use crate::model::{Learned, Model, Reference, Wanted};
use crate::space::{Provenance, Recipe, Space, rounding};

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
    /// The number of permutations that test the constraints.
    pub permutations: usize,
    /// The stress to minimise, in place of classical scaling.
    pub stress: Option<StressKind>,
    /// The variables to regress on the axes.
    pub arrows: Option<Arrows>,
    /// Whether the map is to take new objects.
    pub model: Wanted,
}

/// What a [`MapRequest`] gives.
#[derive(Debug)]
pub struct MapOutcome {
    /// Where the distances came from.
    pub provenance: Provenance,
    /// The map.
    pub map: Ordination,
    /// The test of the constraints.
    pub constrained: Option<Anova>,
    /// Whether each column of the formulas is a covariate or a factor, in words.
    pub kinds: Vec<String>,
    /// For the plot or the arrows of one constrained axis, the first axis of what that leaves.
    pub residual_axis: Option<Map>,
    /// The arrows.
    pub arrows: Vec<NamedArrow>,
    /// If one was wanted, the model, or why there can be none.
    pub model: Option<Result<Model>>,
}

impl MapOutcome {
    /// The coordinates, followed by those on the residual axis if there is one.
    pub fn drawn_coordinates(&self) -> Matrix {
        let own = self.map.coordinates();
        let Some(residual) = &self.residual_axis else { return own.clone() };
        Matrix::from_fn(own.rows(), 2, |i, k| [own, residual.coordinates()][k][(i, 0)])
    }
}

impl MapRequest {
    /// The columns that it needs, besides those of weights and masses.
    pub fn columns(&self) -> Vec<String> {
        let of_arrows = self.arrows.iter().flat_map(Arrows::columns).map(String::as_str);
        self.of_formulas().into_iter().chain(of_arrows).map(str::to_owned).collect()
    }

    /// The columns that its formulas name.
    pub fn of_formulas(&self) -> Vec<&str> {
        self.constrain.iter().chain(&self.condition).flat_map(Formula::columns).collect()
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
            .deep_enough(dataset, None, cx)?
            .complete_in(&self.of_formulas(), cx)?;
        self.add_totals(&mut dataset, cx)?;
        let wanted = if refusal.is_some() { Wanted::No } else { self.model };
        let (reference, cx) = Reference::if_wanted(wanted, &dataset, &self.recipe, cx)?;
        let variables = self
            .arrows
            .as_ref()
            .map(|own| own.variables(&dataset, &self.recipe, &cx))
            .transpose()?;
        let space = Space::new(dataset, &self.recipe, &cx)?;
        let mut outcome =
            self.of_space(&space).map_err(|error| space.description.explain(error))?;
        if let Some(variables) = variables {
            let weights =
                self.weights.as_ref().map(|name| space.description.column(name, Ok)).transpose()?;
            let (coordinates, notices) =
                (outcome.drawn_coordinates(), &mut outcome.provenance.notices);
            outcome.arrows = variables.fit(&coordinates, weights, notices)?;
        }
        outcome.model = match (&outcome.map, reference) {
            (Ordination::Classical(map), Some(own)) => {
                Some(own.and_then(|own| Model::new(own, &space, Learned::Map(map.clone()))))
            }
            _ => refusal.map(Err),
        };
        Ok(outcome)
    }

    /// Refuses options that exclude each other. If a model is wanted where possible, returns why there can
    /// be none.
    fn require_compatible(&self) -> Result<Option<sch_base::Error>> {
        let has_masses = self.weights.is_some() || self.origin.is_some();
        let has_solver = self.solver != Solver::Auto || self.tolerance.is_some();
        if self.stress.is_some()
            && (has_masses || has_solver || !self.of_formulas().is_empty() || self.axes.is_none())
        {
            let cause = "a map of least stress needs a number of axes, and has no weights, origin, solver, constraints or condition";
            return Err(invalid_parameter!("{cause}")
                .or("leave those out")
                .or("take the classical map"));
        }
        let cause = match (self.stress, &self.condition) {
            _ if self.model == Wanted::No => return Ok(None),
            (Some(_), _) => "a map of least stress has no formula that places new objects",
            (_, Some(_)) => {
                "a map with a condition cannot place new objects, as it would need their values of it"
            }
            _ => return Ok(None),
        };
        let refusal = invalid_parameter!("{cause}").or("map the old and the new objects together");
        if self.model == Wanted::Required { Err(refusal) } else { Ok(Some(refusal)) }
    }

    fn add_totals(&self, dataset: &mut Dataset, cx: &Context) -> Result<()> {
        let is_named =
            [&self.weights, &self.origin].iter().any(|own| own.as_deref() == Some(TOTALS));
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

    fn of_space(&self, space: &Space) -> Result<MapOutcome> {
        if self.constrain.is_some() {
            invented_groups::refuse_in_test(&self.recipe)?;
        }
        invented_groups::refuse_if_invented(space)?;
        let (about, cx, mut notices, mut kinds) =
            (&space.description, &space.cx, Vec::new(), Vec::new());
        let (mut constrained, mut residual_axis) = (None, None);
        let map = if let Some((kind, axes)) = self.stress.zip(self.axes) {
            let stress = if kind == StressKind::Ordinal {
                Stress::ordinal(axes)
            } else {
                Stress::metric(axes)
            };
            let map = stress
                .seed(self.recipe.seed)
                .fit(&space.transform.of(space.untransformed()), cx)?;
            notices.extend(kind.doubt(&map));
            Ordination::Stress(kind, map)
        } else {
            let mut design = |formula: &Option<Formula>| {
                formula.as_ref().map(|own| about.design(own)).transpose().map(|found| {
                    let found = found?;
                    kinds.extend(found.kinds);
                    notices.extend(found.notices);
                    Some(found.design)
                })
            };
            let (constraints, condition) = (design(&self.constrain)?, design(&self.condition)?);
            if let Some(design) = &constraints {
                let weights = self
                    .weights
                    .as_ref()
                    .map(|name| about.column(name, Weights::new))
                    .transpose()?;
                let test = Permanova::new()
                    .permutations(self.permutations)
                    .seed(self.recipe.seed)
                    .transform(space.transform.clone());
                constrained = Some(test.model(
                    space.untransformed(),
                    design,
                    condition.as_ref(),
                    weights.as_ref(),
                    cx,
                )?);
            }
            let [constraints, condition] =
                [constraints, condition].map(|own| own.map(|design| design.matrix(cx)).transpose());
            let (constraints, condition) = (constraints?, condition?);
            let mds = condition.iter().cloned().fold(self.mds(space, self.axes)?, Mds::condition);
            let map = constraints
                .iter()
                .cloned()
                .fold(mds, Mds::constrain)
                .fit(space.untransformed(), cx)?;
            if let Some(columns) = constraints.filter(|_| {
                map.eigenvalues().len() == 1
                    && (self.scree.is_some() || self.arrows.is_some())
                    && about.ids.len() <= MOST_FOR_RESIDUAL_AXIS
            }) {
                let both = |i: usize| {
                    [columns.row(i), condition.as_ref().map_or(&[], |own| own.row(i))].concat()
                };
                let all = Matrix::from_rows(&Vec::from_iter((0..columns.rows()).map(both)))?;
                // Without it, the objects are drawn on a line.
                let found = self.mds(space, Some(1))?.condition(all).fit(space.untransformed(), cx);
                residual_axis = found.ok().filter(|own| own.eigenvalues().len() == 1);
            }
            notices.extend(self.about_axes(&map).chain(self.not_euclidean(&map, space)?));
            Ordination::Classical(map)
        };
        let mut provenance = space.provenance(&space.transform);
        provenance.notices.extend(notices);
        Ok(MapOutcome {
            provenance,
            map,
            constrained,
            kinds,
            residual_axis,
            arrows: Vec::new(),
            model: None,
        })
    }

    fn mds(&self, space: &Space, axes: Option<usize>) -> Result<Mds> {
        let mut mds = axes.map_or_else(Mds::all_axes, Mds::new).solver(self.solver);
        if let Some(name) = &self.weights {
            mds = mds.weights(space.description.column(name, Weights::new)?);
        }
        if let Some(name) = &self.origin {
            mds = mds.origin(space.description.column(name, Distribution::new)?);
        }
        mds = self
            .scree
            .into_iter()
            .fold(self.tolerance.into_iter().fold(mds, Mds::tolerance), Mds::scree);
        Ok(mds.transform(space.transform.clone()).seed(self.recipe.seed))
    }

    fn about_axes(&self, map: &Map) -> impl Iterator<Item = Notice> {
        let axes = map.eigenvalues().len();
        let fewer = match self.axes {
            _ if axes == 0 && !self.of_formulas().is_empty() => Some(Notice::warning(
                "the terms leave no variation to be mapped, so the map has no axes",
            )),
            Some(asked) if axes < asked && self.constrain.is_some() => Some(Notice::note(format!(
                "the constraints give only {} and not {asked}",
                counted(axes, "axis", "axes")
            ))),
            _ if axes == 0 => Some(Notice::warning(
                "all the objects that have weight coincide, so the map has no axes",
            )),
            Some(asked) if axes < asked => {
                let (positive, has) = (
                    counted(axes, "eigenvalue is", "eigenvalues are"),
                    counted(axes, "axis", "axes"),
                );
                Some(Notice::note(format!(
                    "only {positive} positive, so the map has {has} and not {asked}"
                )))
            }
            _ => None,
        };
        fewer.into_iter().chain(map.diagnostics().tied_at_last_axis().then(|| {
            Notice::note(format!(
                "axis {axes} ties with the next, so another map would be just as good"
            ))
            .or(Setting::Axes.after("ask for more axes with"))
        }))
    }

    /// A warning about negative eigenvalues, unless the rounding of the input explains them.
    fn not_euclidean(&self, map: &Map, space: &Space) -> Result<Option<Notice>> {
        let Some(least) = map.diagnostics().negative_eigenvalue() else { return Ok(None) };
        let (about, n) = (&space.description, space.description.ids.len());
        // The weights scale an eigenvalue of the scalar products by at most the heaviest of them.
        let heaviest = |name: &String| {
            about.column(name, |own| Ok(largest_magnitude(&own) / own.iter().sum::<f64>()))
        };
        let heaviest = self.weights.as_ref().map_or(Ok(1.0 / n as f64), heaviest)?;
        let noise = heaviest * rounding(space, about.precision)?.eigenvalue_allowance(n);
        let zero = noise.max(ZERO_EIGENVALUE * largest_magnitude(map.spectrum()));
        let count = map.spectrum().iter().filter(|value| **value < -zero).count();
        let negative = match map.diagnostics().solver() {
            Solver::Dense => {
                format!("{} negative, down to", counted(count, "eigenvalue is", "eigenvalues are"))
            }
            _ => "there is a negative eigenvalue of about".to_owned(),
        };
        Ok((least < -noise).then(|| {
            let (value, size) = (Rounded(least), percent(-least / map.spectrum()[0]));
            let warning = Notice::warning(format!(
                "the distances are not Euclidean: {negative} {value}, {size} of the first"
            ));
            let cure = Setting::Transform.to("power:0.5").then("first, which provably cures that");
            let has_cure = space.provenance(&space.transform).has_root_cure;
            has_cure.then_some(cure).into_iter().fold(warning, Notice::or).or(if has_cure {
                Setting::Check.after("compare the repairs with")
            } else {
                Setting::Check.after("").then("tells why, and compares the repairs")
            })
        }))
    }
}
