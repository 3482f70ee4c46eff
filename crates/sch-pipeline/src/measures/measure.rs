//! A measure with its arguments and, once it is fitted, with its state.

use std::fmt;
use std::str::FromStr;

use sch_base::spec::Spec;
use sch_base::{Error, Matrix, Result, invalid_data, invalid_parameter};
use sch_io::formats::Expected;

use super::descriptor::{Compares, Descriptor, NewFeature};
use super::state::{FeatureWeights, GAPS_KEY, SCORING_KEY, State, WEIGHTS_KEY};
use super::{clouds, grounds, registry};
use crate::dataset::{Description, Objects};
use crate::spec::Arguments;

/// What a spec has in place of a file's name, if the contents came from memory.
const FROM_MEMORY: &str = "array";

/// How two objects are compared. It parses from, and prints as, a spec. The same value serves
/// fitting, queries, models, and the workers of a cluster.
#[derive(Clone, Debug)]
pub struct Measure {
    pub(crate) descriptor: &'static Descriptor,
    pub(crate) arguments: Arguments,
    pub(crate) state: Box<State>,
    /// Whether it comes from a model or another process, and so reads no file.
    pub(crate) is_stored: bool,
}

impl Measure {
    /// The measure of these objects if none is named.
    pub(super) fn default_for(objects: &Objects) -> Result<Self> {
        registry::default_for(objects).name.parse()
    }

    /// A measure from a model or another process.
    pub(crate) fn stored(spec: &str, state: State) -> Result<Self> {
        Ok(Self { state: Box::new(state), is_stored: true, ..spec.parse()? })
    }

    /// Its name, without the parameters.
    pub fn name(&self) -> &'static str {
        self.descriptor.name
    }

    /// Whether its distances are Euclidean, whatever its parameters and the objects.
    pub(crate) fn is_always_euclidean(&self) -> bool {
        self.descriptor.euclidean == "yes"
    }

    /// The kind of object that it compares.
    pub fn expected(&self) -> Expected {
        self.descriptor.compares.expected()
    }

    /// Whether columns of text are among its features, and values may be missing.
    pub fn takes_text(&self) -> bool {
        self.descriptor.takes_text
    }

    /// Whether it is a transport whose ground, if it names one, suits sets of points.
    pub fn takes_clouds(&self) -> bool {
        self.descriptor.takes_masses && clouds::has_ground_for_points(&self.arguments)
    }

    /// Whether its spec says that the points of the sets have masses.
    pub(super) fn has_masses(&self) -> bool {
        clouds::has_masses(&self.arguments)
    }

    /// Whether it maps only a part of each object.
    pub fn is_local(&self) -> bool {
        (self.descriptor.is_local)(&self.arguments)
    }

    /// Whether its bins are the pixels of a square image.
    pub fn is_on_grid(&self) -> bool {
        grounds::is_on_grid(&self.arguments)
    }

    /// Whether it is fitted to the labels, and so must be refitted when an object is left out.
    pub(crate) fn uses_labels(&self) -> bool {
        (self.descriptor.uses_labels)(&self.arguments)
    }

    /// Whether its weights come from the targets, be they learned yet or not.
    pub(crate) fn learns_weights(&self) -> bool {
        self.descriptor.weighs_features && self.arguments.file(WEIGHTS_KEY).is_none()
    }

    /// Whether it has yet to learn them.
    pub(crate) fn lacks_weights(&self) -> bool {
        self.learns_weights() && self.state.feature_weights.is_none()
    }

    /// Whether it cannot be fitted without labels or a target.
    pub fn needs_targets(&self) -> bool {
        self.uses_labels() || self.lacks_weights()
    }

    /// Whether it is the cost that a search for subsequences minimises.
    pub(crate) fn finds_subsequences(&self) -> bool {
        (self.descriptor.finds_subsequences)(&self.arguments)
    }

    /// Whether fitting will take the number of a parameter from the objects.
    pub(crate) fn estimates_a_parameter(&self) -> bool {
        let mut estimated = self.descriptor.parameters.iter().filter(|each| each.is_estimated);
        estimated.any(|parameter| self.arguments.written(parameter.key).is_none())
    }

    /// Whether it takes something from each feature of rows, such as its spread.
    pub(crate) fn fits_features(&self) -> bool {
        self.descriptor.compares == Compares::Rows
            && self.descriptor.new_feature == NewFeature::Refused
    }

    /// Whether fitting `given` to some objects, which made this, took anything from them.
    pub fn depends_on_objects(&self, given: &Self) -> bool {
        let fits_scales = self.fits_features() || self.state.window_scales.is_some();
        fits_scales || self.to_string() != given.to_string()
    }

    /// The objects in the form in which this fitted measure compares them: sets as their points
    /// alone, and histograms as rows.
    pub(crate) fn as_compared(&self, objects: Objects) -> Result<Objects> {
        if self.has_masses() {
            return clouds::points_alone(objects);
        }
        let compares =
            if self.state.is_on_clouds { Compares::Sets } else { self.descriptor.compares };
        match compares {
            Compares::Sets => objects.into_sets().map(Objects::Sets),
            Compares::Histograms => objects.into_points().map(Objects::Points),
            _ => Ok(objects),
        }
    }

    /// The objects without any masses of their points, which are no part of their scale.
    pub(crate) fn without_masses(&self, objects: Objects, about: &Description) -> Result<Objects> {
        let has_masses = about.has_masses || self.has_masses();
        let are_sets = matches!(objects, Objects::Sets(_) | Objects::Series(_));
        if has_masses && are_sets { clouds::points_alone(objects) } else { Ok(objects) }
    }

    /// The same with these costs between bins, in place of a file of them. The bins may have names.
    ///
    /// # Errors
    /// If it takes none.
    pub fn with_ground(mut self, costs: Matrix, names: &[String]) -> Result<Self> {
        self.take_from_memory(grounds::GROUND.key)?;
        self.state.ground = Some(costs);
        if !names.is_empty() {
            self.state.ground_names = Some(names.to_vec());
        }
        Ok(self)
    }

    /// The same with this scoring matrix in the NCBI's format, in place of a file of it.
    ///
    /// # Errors
    /// If it takes none.
    pub fn with_scoring(mut self, text: String) -> Result<Self> {
        self.take_from_memory(SCORING_KEY)?;
        self.state.scoring = Some(text);
        Ok(self)
    }

    /// The same with these costs of gaps of 1, 2 and more letters, in place of a file of them.
    ///
    /// # Errors
    /// If it takes none.
    pub fn with_gap_costs(mut self, costs: Vec<f64>) -> Result<Self> {
        self.take_from_memory(GAPS_KEY)?;
        self.state.gap_costs = Some(costs);
        Ok(self)
    }

    /// The same with these weights of the features, in place of a file of them.
    ///
    /// # Errors
    /// If it takes none.
    pub fn with_feature_weights(mut self, weights: FeatureWeights) -> Result<Self> {
        self.take_from_memory(WEIGHTS_KEY)?;
        self.state.feature_weights = Some(weights);
        Ok(self)
    }

    /// The weights of the features that it has learned, read or was given.
    pub fn feature_weights(&self) -> Option<&FeatureWeights> {
        self.state.feature_weights.as_ref()
    }

    /// Says in the spec that the contents for the parameter `key` come from no file.
    fn take_from_memory(&mut self, key: &str) -> Result<()> {
        if self.arguments.written(key).is_some_and(|text| text != FROM_MEMORY) {
            let error = invalid_parameter!("{self} names its {key} already");
            return Err(error.or("give it only as an array"));
        }
        let takes_file = self.arguments.set_word(key, FROM_MEMORY);
        if !takes_file {
            return Err(invalid_parameter!("{} takes no array as its {key}", self.name()));
        }
        Ok(())
    }

    /// The costs between bins that it has read or was given.
    pub fn ground(&self) -> Option<&Matrix> {
        self.state.ground.as_ref()
    }

    /// The text of the scoring matrix that it has read or was given.
    pub fn scoring(&self) -> Option<&str> {
        self.state.scoring.as_deref()
    }

    /// The costs of gaps that it has read or was given.
    pub fn gap_costs(&self) -> Option<&[f64]> {
        self.state.gap_costs.as_deref()
    }

    /// The measure with the files that it has read, but without what it has fitted to some rows.
    pub(crate) fn without_fit(mut self) -> Self {
        self.state.forget_features();
        self
    }

    /// Its spec and its state as text. Only the same release reads that, so it has no version.
    ///
    /// # Errors
    /// If the state cannot be written.
    pub fn to_portable(&self) -> Result<String> {
        serde_json::to_string(&(self.to_string(), &self.state))
            .map_err(|cause| invalid_data!("{cause}"))
    }

    /// Reads what [`Measure::to_portable`] wrote.
    ///
    /// # Errors
    /// If another release wrote it in another form.
    pub fn from_portable(text: &str) -> Result<Self> {
        let (spec, state): (String, State) = serde_json::from_str(text).map_err(|cause| {
            invalid_data!("the fitted measure is unreadable ({cause})")
                .or("install one release everywhere")
        })?;
        Self::stored(&spec, state)
    }
}

impl FromStr for Measure {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let spec = Spec::new(text);
        let descriptor = registry::find(&spec)?;
        let arguments = Arguments::parse(&spec, descriptor.name, descriptor.parameters)?;
        Ok(Self { descriptor, arguments, state: Box::default(), is_stored: false })
    }
}

impl fmt::Display for Measure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.arguments.spec())
    }
}
