//! Models that keep only some of the fitted objects.

use std::sync::OnceLock;

use sch_base::buffers::Buffers;
use sch_base::{Context, Result};

use super::fitted::{Learned, Model};
use super::reference::{Kept, lent};
use crate::dataset::select;
use crate::measures::Measure;
use crate::space::Recipe;

impl Model {
    /// The same with its landmarks alone, if they are all that it needs. A step such as `wisconsin` needs every object.
    pub(crate) fn on_landmarks_alone(self, cx: &Context) -> Result<Self> {
        let small = match &self.learned {
            _ if self.objects().is_none() || self.recipe.steps.depend_on_objects() => None,
            Learned::Classifier(fitted, classes) => {
                let small = fitted
                    .on_landmarks_alone()
                    .map(|small| Learned::Classifier(small, classes.clone()));
                small.zip(fitted.landmarks())
            }
            Learned::Regressor(fitted, target) => {
                let small = fitted
                    .on_landmarks_alone()
                    .map(|small| Learned::Regressor(small, target.clone()));
                small.zip(fitted.landmarks())
            }
            _ => None,
        };
        match small {
            Some((learned, landmarks)) => self.restricted_to(landmarks, learned, cx),
            None => Ok(self),
        }
    }

    /// A model of some of the objects, which are compared as they were among all.
    pub(super) fn restricted_to(
        &self,
        chosen: &[usize],
        learned: Learned,
        cx: &Context,
    ) -> Result<Self> {
        let objects = self.kept.shared().expect("only a model with objects is restricted");
        let mut recipe = self.recipe.clone();
        // A file leaves out what follows from the objects.
        if recipe
            .measure
            .as_ref()
            .is_some_and(|measure| measure.is_stored && measure.fits_features())
        {
            let of_one_draw = Recipe { steps: recipe.steps.of_draw(0), ..recipe.clone() };
            recipe.measure =
                of_one_draw.fit(lent(objects)?, &self.description, &cx.beside(&**objects))?.measure;
        }
        if recipe.steps.depend_on_objects() {
            recipe.measure = recipe.measure.map(Measure::without_fit);
        }
        Ok(Self {
            description: self.description.select(chosen),
            kept: Kept::of(objects.select(chosen, cx)?),
            units: self.units.as_ref().map(|units| select(units, chosen).into()),
            recipe,
            learned,
            repair: self.repair,
            class_type: self.class_type,
            layout: self.layout,
            spacing: OnceLock::new(),
            sample: OnceLock::new(),
            scaling: OnceLock::new(),
            embedded: OnceLock::new(),
            rows: OnceLock::new(),
        })
    }
}
