//! The settings of a fit.

use std::fmt::Debug;

use sch_core::Context;
use sch_pipeline::measures::Views;
use sch_pipeline::preparation::Steps;
use sch_pipeline::space::Recipe;
use sch_pipeline::spec::TransformSpec;

use crate::dataset::Dataset;
use crate::error::Result;
use crate::resources::default_context;

/// Settings that can be fitted to a dataset. [`Params`] has it for each model, and for a space.
pub trait Fit {
    /// The model or the space.
    type Fitted;

    /// Fits the objects. The result keeps a copy of them, and the settings can be used again.
    ///
    /// # Errors
    /// If a spec is wrong or does not apply to the objects, the dataset lacks the labels or targets that are
    /// needed, or the work is beyond a budget.
    fn fit(&self, dataset: &Dataset) -> Result<Self::Fitted>;
}

/// What has [`Params`]. No other crate can name this trait.
pub trait HasOptions {
    /// The settings that it has besides those of the distances.
    type Options: Clone + Debug + Default;
}

/// The settings for fitting an `M`, from `M::params()`.
///
/// The objects are [prepared](Params::prepare) and [measured](Params::measure), and their distances are then
/// [repaired](Params::repair) and [transformed](Params::transform), in that order. Each spec is the string that
/// the `sch` command takes, and is checked by [`Fit::fit`]. For a classifier or a regression, a number in a spec
/// may be `auto` or `LOW..HIGH`, and is then tuned by leave-one-out.
///
/// ```
/// use schoenberg::prelude::*;
///
/// let params = Classifier::params().transform("gaussian:auto").method("ridge");
/// let classifier = params.fit(&Dataset::read("example:circles")?)?;
/// assert!(classifier.leave_one_out().share() > Some(0.95));
/// # Ok::<(), schoenberg::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Params<M: HasOptions> {
    steps: Vec<String>,
    measure: Option<String>,
    geometry: Option<String>,
    measures_of_views: Vec<String>,
    repair: Option<String>,
    transforms: Vec<String>,
    seed: u64,
    pub(crate) cx: Context,
    pub(crate) options: M::Options,
}

impl<M: HasOptions> Default for Params<M> {
    fn default() -> Self {
        Self {
            steps: Vec::new(),
            measure: None,
            geometry: None,
            measures_of_views: Vec::new(),
            repair: None,
            transforms: Vec::new(),
            seed: 0,
            cx: default_context(),
            options: M::Options::default(),
        }
    }
}

/// # For every model, and for a space
impl<M: HasOptions> Params<M> {
    /// Adds a step that changes each object first, such as `"total"`, `"sqrt"`, `"z"` or `"rarefy:1000"`.
    pub fn prepare(mut self, step: impl Into<String>) -> Self {
        self.steps.push(step.into());
        self
    }

    /// How two objects are compared, such as `"bray-curtis"` or `"dtw:band=5"`. Each kind of object has a
    /// default.
    pub fn measure(mut self, spec: impl Into<String>) -> Self {
        self.measure = Some(spec.into());
        self
    }

    /// How a kernel becomes distances: `"normalised"`, `"feature"` or `"divergence"`. The scores of local
    /// alignment take `"relative"` or `"absolute"`.
    pub fn geometry(mut self, name: impl Into<String>) -> Self {
        self.geometry = Some(name.into());
        self
    }

    /// Adds the measure of the next view that came from [`Dataset::with_view`], which otherwise gets its default. If
    /// the objects have no further views, this makes one of them under this measure.
    pub fn also(mut self, spec: impl Into<String>) -> Self {
        self.measures_of_views.push(spec.into());
        self
    }

    /// Makes the distances Euclidean by `"lingoes"`, `"cailliez"` or `"power"`. A space also takes `"clip"`,
    /// `"nearest"` and `"metric"`, which do not extend to new objects.
    pub fn repair(mut self, name: impl Into<String>) -> Self {
        self.repair = Some(name.into());
        self
    }

    /// Adds a transformation of the squared distances, such as `"power:0.5"` or `"gaussian:0.1"`.
    pub fn transform(mut self, spec: impl Into<String>) -> Self {
        self.transforms.push(spec.into());
        self
    }

    /// The seed of everything random. The default is 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// The threads, the budgets and the progress callback, for the fit and for all later work of its result.
    /// The default is every core, and half of the machine's memory.
    pub fn context(mut self, cx: Context) -> Self {
        self.cx = cx;
        self
    }

    /// The parsed steps, in which a number may be left for tuning.
    pub(crate) fn tunable_recipe(&self) -> sch_core::Result<Recipe> {
        let of_views = self.measures_of_views.iter().map(|spec| spec.parse().map(Some));
        Ok(Recipe {
            views: Views::under(of_views.collect::<sch_core::Result<_>>()?),
            steps: Steps::parse_all(&self.steps)?,
            measure: self.measure.as_deref().map(str::parse).transpose()?,
            geometry: self.geometry.as_deref().map(str::parse).transpose()?,
            repair: self.repair.as_deref().map(str::parse).transpose()?,
            transforms: TransformSpec::parse_all(&self.transforms, &self.cx)?,
            seed: self.seed,
        })
    }

    /// The parsed steps, for an analysis that tunes nothing.
    pub(crate) fn fixed_recipe(&self) -> sch_core::Result<Recipe> {
        let recipe = self.tunable_recipe()?;
        recipe.require_fixed()?;
        Ok(recipe)
    }
}
