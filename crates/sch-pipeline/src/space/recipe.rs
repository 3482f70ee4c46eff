//! The steps from objects to distances.

use sch_base::{Geometry, Result, invalid_parameter};
use sch_core::Repair;
use sch_io::formats::Expected;

use crate::measures::Measure;
use crate::spec::{TransformSpec, compose};

/// A measure, a geometry, a repair and transformations, in the order in which they act.
#[derive(Clone, Debug, Default)]
pub struct Recipe {
    /// How objects are compared, if not in the default way for their kind.
    pub measure: Option<Measure>,
    /// How a kernel becomes distances, if not in the default way.
    pub geometry: Option<Geometry>,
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
        if let Some(Measure { arguments, .. }) = &self.measure {
            arguments
                .open()
                .try_for_each(|(parameter, _)| arguments.optional(parameter.key).map(drop))?;
        }
        compose(&self.transforms).map(drop)
    }

    /// The kind of object that its measure compares.
    pub fn expected(&self) -> Expected {
        self.measure.as_ref().map(Measure::expected).unwrap_or_default()
    }

    /// The files that its specs name.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        let of_measure = self.measure.iter().flat_map(|measure| measure.arguments.files());
        of_measure.chain(self.transforms.iter().flat_map(|spec| &spec.files).map(String::as_str))
    }

    /// Checks that the repair can be applied to other objects.
    pub(crate) fn require_extension(&self) -> Result<()> {
        self.repair.filter(|repair| !repair.extends()).map_or(Ok(()), |repair| {
            Err(invalid_parameter!("the repair {repair} cannot extend to new objects")
                .or("use lingoes, cailliez or power"))
        })
    }
}
