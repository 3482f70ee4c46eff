//! The steps from objects to distances.

use std::borrow::Cow;

use sch_base::buffers::Footprint;
use sch_base::resources::budget::holding;
use sch_base::{Context, Geometry, Result, invalid_parameter};
use sch_bernstein::Transform;
use sch_core::Repair;
use sch_io::formats::Expected;

use super::views::{FittedView, add_up};
use crate::dataset::{Dataset, Description, Objects};
use crate::measures::{Fit, Measure, Negatives, Views};
use crate::preparation::Steps;
use crate::spec::{TransformSpec, compose};

/// Preparation, a measure, a geometry, a repair and transformations, in the order in which they act.
#[derive(Clone, Debug, Default)]
pub struct Recipe {
    /// What is done to each object first.
    pub steps: Steps,
    /// How objects are compared, if not in the default way for their kind.
    pub measure: Option<Measure>,
    /// How a kernel becomes distances, if not in the default way.
    pub geometry: Option<Geometry>,
    /// The further views, which are added to the first. The three steps above are those of the first alone.
    pub views: Views,
    /// What makes the distances Euclidean.
    pub repair: Option<Repair>,
    /// What is then done to the squared distances.
    pub transforms: Vec<TransformSpec>,
    /// The seed of everything random.
    pub seed: u64,
}

impl Recipe {
    /// Checks, before any data is read, that it can be used without tuning.
    ///
    /// # Errors
    /// If a number is left for tuning, or that of a transformation is out of its range.
    pub fn require_fixed(&self) -> Result<()> {
        for measure in self.measures() {
            measure.arguments.require_fixed()?;
        }
        compose(&self.transforms).map(drop)
    }

    /// The kind of object that its measure compares.
    pub fn expected(&self) -> Expected {
        self.measure.as_ref().map(Measure::expected).unwrap_or_default()
    }

    /// Whether its measure takes columns of text, and missing values.
    pub fn takes_text(&self) -> bool {
        self.measure.as_ref().is_some_and(Measure::takes_text)
    }

    /// Prepares the objects, and fits the measure to them.
    pub(crate) fn fit(&self, objects: Objects, about: &Description, cx: &Context) -> Result<Fit> {
        let shares_objects = !matches!(objects, Objects::Views(_));
        if shares_objects && self.views.measures.is_empty() {
            return Fit::new(objects, &self.steps, self.measure.as_ref(), about, self.seed, cx);
        }
        let cx = &holding(cx, objects.footprint());
        let mut fitted = Vec::new();
        for (recipe, view) in self.split(Dataset { description: about.clone(), objects })? {
            let Dataset { description, objects } = view;
            let fit = recipe
                .fit(objects, &description, cx)
                .map_err(|error| description.explain(error))?;
            fitted.push(FittedView { fit, about: description, geometry: recipe.geometry });
        }
        // A repair is asked for in order to change such distances.
        let negatives =
            if self.repair.is_some() { Negatives::SetToZero } else { Negatives::Refused };
        add_up(fitted, &self.views, shares_objects, negatives, cx)
    }

    /// The measure of each view, where one is named.
    pub(crate) fn measures(&self) -> impl Iterator<Item = &Measure> {
        self.views.all_measures(self.measure.as_ref()).flatten()
    }

    /// Whether any of those gives each feature a weight.
    pub fn weighs_features(&self) -> bool {
        self.measures().any(|measure| measure.descriptor.weighs_features)
    }

    /// The number of views that it makes of these objects.
    pub(crate) fn count_views(&self, dataset: &Dataset) -> usize {
        dataset.views().len().max(1 + self.views.measures.len())
    }

    /// The steps to the distances of the view at this position, by itself.
    pub(crate) fn of_view(&self, position: usize, dataset: &Dataset) -> Self {
        let first =
            Self { views: Views::default(), repair: None, transforms: Vec::new(), ..self.clone() };
        let Some(other) = position.checked_sub(1) else { return first };
        let steps = if dataset.views().len() > 1 {
            self.steps.of_other_views()
        } else {
            self.steps.clone()
        };
        Self {
            steps,
            measure: self.views.measures.get(other).cloned().flatten(),
            geometry: None,
            ..first
        }
    }

    /// Each view with its own recipe, and with the labels of the whole.
    pub(crate) fn split(&self, dataset: Dataset) -> Result<Vec<(Self, Dataset)>> {
        let count = self.count_views(&dataset);
        let recipes = Vec::from_iter((0..count).map(|position| self.of_view(position, &dataset)));
        let labels = dataset.description.labels.clone();
        let mut views = match dataset.objects {
            Objects::Views(views) => views,
            _ => vec![dataset; count],
        };
        if views.len() != count {
            return Err(invalid_parameter!(
                "there are measures for {count} views, but {} views",
                views.len()
            ));
        }
        for view in &mut views {
            view.description.labels.clone_from(&labels);
        }
        Ok(recipes.into_iter().zip(views).collect())
    }

    /// The prepared objects, of the first draw if there are several.
    pub(crate) fn prepared<'a>(
        &self,
        dataset: &'a Dataset,
        cx: &Context,
    ) -> Result<Cow<'a, Dataset>> {
        if self.steps.is_empty() {
            return Ok(Cow::Borrowed(dataset));
        }
        let prepared = self.steps.applied_to(dataset, self.seed, cx);
        prepared.map(Cow::Owned).map_err(|error| dataset.description.explain(error))
    }

    /// Whether the measure is the last step: there is no geometry, repair or transformation.
    pub(crate) fn ends_with_measure(&self) -> bool {
        let is_untransformed =
            compose(&self.transforms).is_ok_and(|transform| transform == Transform::identity());
        is_untransformed && self.geometry.is_none() && self.repair.is_none()
    }

    /// The files that its specs name.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        let of_measure = self.measures().flat_map(|measure| measure.arguments.files());
        of_measure.chain(self.transforms.iter().flat_map(|spec| &spec.files).map(String::as_str))
    }

    /// Checks that the repair can be applied to other objects.
    pub(crate) fn require_extension(&self) -> Result<()> {
        let Some(repair) = self.repair else { return Ok(()) };
        if self.steps.repeats().is_some() {
            let error = invalid_parameter!(
                "the repair {repair} differs in each draw of rarefy, so it cannot extend to new objects"
            );
            return Err(error.or("use the transformation power:0.5").or("one draw"));
        }
        if !repair.extends() {
            return Err(invalid_parameter!("the repair {repair} cannot extend to new objects")
                .or("use lingoes, cailliez or power"));
        }
        Ok(())
    }
}
