//! Bringing new objects and the objects of a reference to the same features.

use std::borrow::Cow;

use sch_base::way_out::Setting;
use sch_base::{Context, Result, invalid_data};
use sch_core::Preparation;

use super::recipe::Recipe;
use crate::dataset::{Dataset, align_features, new_features};
use crate::measures::{Measure, NewFeature};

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
    let (mut recipe, about) = (recipe.clone(), new.description.clone());
    let explain = |error| about.explain(error);
    let added = new_features(&about, &reference.description).map_err(explain)?;
    if about.takes_absent_as_zero && !added.is_empty() {
        if let Some((step, cause)) = obstacle(&recipe, is_fitted) {
            // A feature that is 0 throughout is absent on both sides.
            new = new.without_empty(&added, cx)?;
            if let Some(name) = new_features(&new.description, &reference.description)?.first() {
                let error = invalid_data!(
                    "{} lacks the feature {name:?}, and {step} {cause}",
                    reference.description.name
                );
                return Err(error
                    .or(Setting::Drop.after("leave it out with"))
                    .or("fit on both together")
                    .within(&about.name));
            }
        } else {
            reference =
                Cow::Owned(reference.into_owned().with_zeros_for(&added, cx).map_err(explain)?);
            recipe.measure = recipe.measure.map(Measure::without_fit);
        }
    }
    let new = align_features(new, &reference.description, cx).map_err(explain)?;
    Ok(Paired { new: recipe.steps.deep_enough(new, Some(&reference), cx)?, reference, recipe })
}

/// The step that cannot take a feature that the reference lacks, and why.
fn obstacle(recipe: &Recipe, is_fitted: bool) -> Option<(&'static str, &'static str)> {
    let (fits, counts) = ("fits something to each feature", "depends on the number of features");
    let of_measure =
        recipe.measure.as_ref().map(|own| (own.descriptor.name, own.descriptor.new_feature));
    match of_measure {
        _ if recipe.steps.has(Preparation::Wisconsin) => Some(("wisconsin", fits)),
        _ if recipe.steps.drop_new_features() => None,
        _ if recipe.steps.has(Preparation::Z) && is_fitted => Some(("z", counts)),
        Some((name, NewFeature::Refused)) => Some((name, fits)),
        Some((name, NewFeature::Counted)) if is_fitted => Some((name, counts)),
        _ => None,
    }
}
