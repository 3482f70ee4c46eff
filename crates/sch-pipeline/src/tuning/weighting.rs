//! Learning the weights of features and of views before anything else is tuned, and scoring the fit honestly afterwards.
//!
//! The weights have seen every target, so leave-one-out under them would find a pattern in noise. Each fold is
//! therefore predicted under weights that were learned without it.

use sch_base::buffers::{Buffers, Footprint};
use sch_base::resources::budget::holding;
use sch_base::resources::task::{Task, silent};
use sch_base::{Context, Matrix, Pairwise, Result, SquaredDistances};
use sch_classify::{Fold, Method, Part, Relevance, Relevances, Sampling};
use sch_core::{PointSpace, Sum};

use super::supervision::{Fitted, Supervision, Targets};
use super::sweeps::Tuned;
use crate::dataset::Dataset;
use crate::measures::{FeatureWeights, Measure, equal_weights};
use crate::space::{Recipe, Space, inertia_of};
use crate::spec::compose;

/// Weights that were learned from one object in so many cannot flatter the score of all.
const HARMLESS_SAMPLE: usize = 5;

/// One view, before it has a weight.
enum View {
    /// Rows whose features are to get weights.
    Rows(Matrix),
    Measured {
        space: Box<Space>,
        stored: Option<SquaredDistances>,
        inertia: f64,
    },
}

/// The weights, with all that it takes to apply those of a fold.
pub(super) struct Weighting {
    /// They are dropped if no fold will need them.
    views: Vec<View>,
    learned: Relevances,
}

impl Footprint for Weighting {
    fn footprint(&self) -> f64 {
        self.views.iter().map(View::footprint).sum()
    }
}

impl Weighting {
    /// Whether the recipe lacks any weights.
    pub fn is_needed(recipe: &Recipe, dataset: &Dataset) -> bool {
        let lacks_view_weights = recipe.count_views(dataset) > 1 && recipe.views.weights.is_empty();
        lacks_view_weights || recipe.measures().any(Measure::lacks_weights)
    }

    pub fn learn(
        recipe: &Recipe,
        dataset: &Dataset,
        supervision: Supervision<'_>,
        cx: &Context,
    ) -> Result<Self> {
        let of_first_draw = Recipe { steps: recipe.steps.of_draw(0), ..recipe.clone() };
        let mut cx = cx.beside(dataset);
        let mut views = Vec::new();
        for (recipe, view) in of_first_draw.split(dataset.clone())? {
            let view = View::new(&recipe, view, &cx)?;
            cx = holding(&cx, view.footprint());
            views.push(view);
        }
        let mut relevance = match supervision.targets {
            Targets::Classes(groups) => Relevance::of_classes(groups),
            Targets::Numbers(values) => Relevance::of_targets(values),
        };
        if let Some(weights) = supervision.weights {
            relevance = relevance.sample_weights(weights.to_vec());
        }
        let learned = relevance
            .sampling(supervision.sampling.clone())
            .draw_order(supervision.order.get()?.to_vec())
            .seed(supervision.seed)
            .fit(&Vec::from_iter(views.iter().map(View::as_part)), &cx)
            .map_err(|error| dataset.description.explain(error))?;
        if !learned.is_informative()
            || HARMLESS_SAMPLE * learned.objects_seen() <= dataset.objects.count()
        {
            views.clear();
        }
        Ok(Self { views, learned })
    }

    /// Gives the recipe the weights that it lacks.
    pub fn complete(&self, recipe: &mut Recipe) {
        let shares = self.learned.shares();
        if shares.len() > 1 {
            recipe.views.weights = shares.iter().map(|of_view| of_view.iter().sum()).collect();
        }
        let measures = [&mut recipe.measure].into_iter().chain(&mut recipe.views.measures);
        for (measure, shares) in measures.zip(shares) {
            if let Some(measure) = measure.as_mut().filter(|measure| measure.lacks_weights()) {
                measure.state.feature_weights =
                    Some(FeatureWeights { names: Vec::new(), shares: shares.clone() });
            }
        }
    }

    /// Replaces all that leave-one-out has said of the best fit by what the folds say.
    pub fn reassess(&self, tuned: &mut Tuned, supervision: Supervision<'_>) -> Result<()> {
        if !self.learned.is_informative() {
            tuned.notices.push(equal_weights());
        }
        if self.views.is_empty() {
            return Ok(());
        }
        let best = &mut tuned.best;
        let plan = &best.score.plan;
        let cx = &best.distances.cx;
        // Repeated draws have been transformed already, but the one draw of the folds has not.
        let of_folds = plan.to_method(compose(&plan.recipe.transforms)?)?;
        let held_out = self.held_out(&of_folds, supervision, cx)?;
        let method = supervision.for_all(plan.to_method(best.transform.clone())?)?;
        let source = best.distances.source();
        best.fitted = match supervision.targets {
            Targets::Classes(groups) => {
                Fitted::Classifier(method.fit_with_held_out(source, groups, &held_out, cx)?)
            }
            Targets::Numbers(values) => Fitted::Regressor(method.regress_with_held_out(
                source,
                values,
                held_out.as_slice(),
                cx,
            )?),
        };
        best.score.take_from(&best.fitted, supervision);
        tuned.validations = best.fitted.validation().cloned().into_iter().collect();
        tuned.sweeps.clear();
        tuned.folds = Some(self.learned.folds().len());
        Ok(())
    }

    /// Each object's scores, or its value, from the fit that has not seen its fold.
    fn held_out(
        &self,
        method: &Method,
        supervision: Supervision<'_>,
        cx: &Context,
    ) -> Result<Matrix> {
        let folds = self.learned.folds();
        let objects = supervision.order.get()?.len();
        let mut held_out = Matrix::zeros(objects, supervision.targets.columns())?;
        let task = Task::start(cx, "holding out", folds.len() as u64)?;
        let cx = &silent(cx);
        for fold in folds {
            // An object of weight 0 is predicted, and changes nothing.
            let mut weights = Vec::from_iter((0..objects).map(|i| supervision.weight(i)));
            fold.objects.iter().for_each(|&object| weights[object] = 0.0);
            let sampling = &Sampling::new();
            let without_fold = Supervision {
                weights: Some(&weights),
                sampling,
                is_calibrated: false,
                ..supervision
            };
            let method = without_fold.for_all(method.clone().unassessed())?;
            let source = &*self.source_of(fold, cx)?;
            let values = match supervision.targets {
                Targets::Classes(groups) => method.fit(source, groups, cx)?.scores(source, cx)?,
                Targets::Numbers(values) => Matrix::from_vec(
                    objects,
                    1,
                    method.regress(source, values, cx)?.predict(source, cx)?,
                )?,
            };
            for &object in &fold.objects {
                held_out.row_mut(object).copy_from_slice(values.row(object));
            }
            task.advance(1)?;
        }
        Ok(held_out)
    }

    /// The distances under the weights of a fold, at the scale of the final ones.
    fn source_of(&self, fold: &Fold, cx: &Context) -> Result<Box<dyn Pairwise + '_>> {
        if let [View::Rows(points)] = &self.views[..] {
            let weights =
                Vec::from_iter(fold.shares[0].iter().map(|share| share * points.columns() as f64));
            return Ok(Box::new(PointSpace::weighted(points.clone(), &weights, cx)?));
        }
        let mut terms: Vec<(f64, Box<dyn Pairwise>)> = Vec::new();
        for (view, shares) in self.views.iter().zip(&fold.shares) {
            terms.push(match view {
                View::Rows(points) => {
                    (1.0, Box::new(PointSpace::weighted(points.clone(), shares, cx)?))
                }
                View::Measured { space, stored, inertia } => {
                    (shares[0] / inertia, Box::new(source(space, stored)))
                }
            });
        }
        Ok(Box::new(Sum::new(terms)?))
    }
}

impl View {
    fn new(recipe: &Recipe, view: Dataset, cx: &Context) -> Result<Self> {
        let about = view.description.clone();
        let explain = |error| about.explain(error);
        if recipe.measure.as_ref().is_some_and(Measure::lacks_weights) {
            let objects = if recipe.steps.is_empty() {
                view.objects
            } else {
                recipe.prepared(&view, cx)?.into_owned().objects
            };
            return objects
                .densified(cx)
                .and_then(|objects| objects.into_points())
                .map(Self::Rows)
                .map_err(explain);
        }
        /// The matrix of more objects is not needed whole, as ridge then takes landmarks.
        const MOST_STORED: usize = 4000;
        let space = Space::new(view, recipe, cx)?;
        let (stored, cx) =
            space.stored_if_costly(about.ids.len() <= MOST_STORED).map_err(explain)?;
        let inertia = inertia_of(source(&space, &stored), &cx).map_err(explain)?;
        Ok(Self::Measured { space: Box::new(space), stored, inertia })
    }

    fn as_part(&self) -> Part<'_> {
        match self {
            Self::Rows(points) => Part::Features(points),
            Self::Measured { space, stored, .. } => Part::Source(source(space, stored)),
        }
    }

    fn footprint(&self) -> f64 {
        match self {
            // A fold makes a working copy.
            Self::Rows(points) => 2.0 * points.footprint(),
            Self::Measured { stored, .. } => {
                stored.as_ref().map_or(0.0, |stored| stored.squared().footprint())
            }
        }
    }
}

fn source<'a>(space: &'a Space, stored: &'a Option<SquaredDistances>) -> &'a dyn Pairwise {
    stored.as_ref().map_or(space.untransformed(), |stored| stored)
}
