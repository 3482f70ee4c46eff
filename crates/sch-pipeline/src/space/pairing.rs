//! Bringing new objects and the objects of a reference to the same features.

use std::borrow::Cow;

use sch_base::{Context, Result, invalid_data};
use sch_core::Preparation;

use super::recipe::Recipe;
use crate::dataset::{Dataset, Description, align_features, new_features};
use crate::measures::{Measure, NewFeature};
use crate::settings;

/// Two datasets with the same features, and the recipe for the second.
pub(crate) struct Paired<'a> {
    pub new: Dataset,
    pub reference: Cow<'a, Dataset>,
    pub recipe: Recipe,
}

/// If absent features are 0, the reference gets those that only the new objects have. That must not change
/// its own distances if it `is_fitted`. New objects that cannot be rarefied are left out.
pub(crate) fn pair_up<'a>(
    mut new: Dataset,
    mut reference: Cow<'a, Dataset>,
    recipe: &Recipe,
    is_fitted: bool,
    cx: &Context,
) -> Result<Paired<'a>> {
    let mut recipe = recipe.clone();
    let about = new.description.clone();
    let explain = |error| about.explain(error);
    let added = new_features(&about, &reference.description).map_err(explain)?;
    if about.takes_absent_as_zero && !added.is_empty() {
        if let Some(obstacle) = Obstacle::in_recipe(&recipe, is_fitted) {
            // A feature that is 0 throughout is absent on both sides.
            new = new.without_empty(&added, cx)?;
            obstacle.require_no_new_feature(&new.description, &reference.description)?;
        } else {
            let widened = reference.into_owned().with_zeros_for(&added, cx).map_err(explain)?;
            reference = Cow::Owned(widened);
            recipe.measure = recipe.measure.map(Measure::without_fit);
        }
    }
    let new = align_features(new, &reference.description, cx).map_err(explain)?;
    let new = recipe.steps.without_shallow_objects(new, Some(&reference), cx)?;
    Ok(Paired { new, reference, recipe })
}

/// A step that cannot take a feature that the reference lacks.
struct Obstacle {
    step: &'static str,
    reason: &'static str,
}

impl Obstacle {
    const FITS_FEATURES: &str = "fits something to each feature";
    const COUNTS_FEATURES: &str = "depends on the number of features";

    fn in_recipe(recipe: &Recipe, is_fitted: bool) -> Option<Self> {
        if recipe.steps.has(Preparation::Wisconsin) {
            return Some(Self { step: "wisconsin", reason: Self::FITS_FEATURES });
        }
        if recipe.steps.drop_new_features() {
            return None;
        }
        if recipe.steps.has(Preparation::Z) && is_fitted {
            return Some(Self { step: "z", reason: Self::COUNTS_FEATURES });
        }
        let measure = recipe.measure.as_ref()?.descriptor;
        let reason = match measure.new_feature {
            NewFeature::Refused => Self::FITS_FEATURES,
            NewFeature::Counted if is_fitted => Self::COUNTS_FEATURES,
            NewFeature::Counted | NewFeature::Harmless => return None,
        };
        Some(Self { step: measure.name, reason })
    }

    fn require_no_new_feature(&self, new: &Description, reference: &Description) -> Result<()> {
        let added = new_features(new, reference)?;
        let Some(name) = added.first() else { return Ok(()) };
        let Self { step, reason } = self;
        Err(invalid_data!("{} lacks the feature {name:?}, and {step} {reason}", reference.name)
            .or(settings::DROP.after("leave it out with"))
            .or("fit on both together")
            .within(&new.name))
    }
}
