//! A measure that is fitted once, and sent to other processes that each compute a block.

use sch_base::{invalid_data, invalid_parameter};
use sch_core::internal::Scaling;
use sch_core::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::base::{choose_measure, point_space};
use crate::families::Attachments;
use crate::{Dataset, Measure, Recipe};

/// Only the release that wrote this reads it, so unlike a model it has no version.
#[derive(Serialize, Deserialize)]
struct Portable {
    spec: String,
    attachments: Attachments,
    scaling: Option<Scaling>,
}

impl Measure {
    /// The recipe's measure as text, with all that it takes from these objects and from files.
    ///
    /// # Errors
    /// If the objects are a matrix, or the measure cannot be fitted to them.
    pub fn fit_portable(dataset: Dataset, recipe: &Recipe, cx: &Context) -> Result<String> {
        let Dataset { description: about, objects } = dataset;
        let fit = || match choose_measure(&objects, recipe)? {
            None => Err(invalid_parameter!("it is a matrix already; give the objects")),
            Some(Self::Cost(measure)) => {
                let measure = measure.resolved(&objects, &about, cx)?.written_out();
                let spec = measure.to_string();
                Ok(Portable { spec, attachments: measure.attachments, scaling: None })
            }
            Some(measure) => {
                let space = point_space(objects.into_points()?, &measure, &about, cx)?;
                let (spec, scaling) = (measure.spec(), Some(space.scaling()));
                Ok(Portable { spec, attachments: Attachments::default(), scaling })
            }
        };
        let portable = fit().map_err(|error| about.explain(error))?;
        serde_json::to_string(&portable).map_err(|cause| invalid_data!("{cause}"))
    }

    /// Reads what [`Measure::fit_portable`] wrote.
    ///
    /// # Errors
    /// If another release wrote it in another form.
    pub fn from_portable(text: &str) -> Result<Self> {
        let Portable { spec, attachments, scaling } =
            serde_json::from_str(text).map_err(|cause| {
                invalid_data!(
                    "the fitted measure is unreadable ({cause}); install one release everywhere"
                )
            })?;
        Ok(match (spec.parse()?, scaling) {
            (Self::Cost(mut measure), _) => {
                measure.attachments = attachments;
                Self::Cost(measure)
            }
            (Self::Vector(measure), Some(scaling)) => Self::Scaled(measure, scaling),
            (other, _) => other,
        })
    }
}
