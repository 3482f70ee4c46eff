//! A measure with its arguments and, once it is fitted, with its state.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use sch_base::notice::Notice;
use sch_base::spec::Spec;
use sch_base::way_out::Setting;
use sch_base::{Context, Error, Matrix, Result, invalid_data, invalid_parameter};
use sch_io::formats::Expected;

use super::depths::about_totals;
use super::descriptor::{Bound, Compares, Descriptor, Fitting, NewFeature, Part};
use super::grounds::{self, BINS, CLOUDS, MASSES};
use super::names::descriptor_of;
use super::registry::default_for;
use crate::dataset::{Description, Objects};
use crate::preparation::{Fitted, Steps};
use crate::spec::Arguments;

/// How two objects are compared. It parses from, and prints as, a spec. The same value serves fitting,
/// comparing with other objects, models, and the workers of a cluster.
#[derive(Clone, Debug)]
pub struct Measure {
    pub(crate) descriptor: &'static Descriptor,
    pub(crate) arguments: Arguments,
    pub(crate) state: BTreeMap<String, Part>,
    /// Whether it comes from a model or another process, and so reads no file.
    pub(crate) is_stored: bool,
}

/// A measure that has been fitted to some objects, or else a matrix as it was given.
pub(crate) struct Fit {
    pub measure: Option<Measure>,
    pub bound: Bound,
    /// What other objects go through before they are compared with these.
    pub prepared: Fitted,
    /// The measure in words, with what it took from the data.
    pub words: String,
    pub notices: Vec<Notice>,
}

impl Fit {
    /// Prepares the objects first. Without a measure, they get their default.
    pub fn new(
        objects: Objects,
        steps: &Steps,
        measure: Option<&Measure>,
        about: &Description,
        seed: u64,
        cx: &Context,
    ) -> Result<Self> {
        let notes_totals = !steps.settles_totals();
        if steps.is_empty() {
            return Self::of_prepared(objects, measure, about, notes_totals, seed, cx);
        }
        if about.has_masses || measure.is_some_and(Measure::has_masses) {
            let error =
                invalid_parameter!("its points have weights, which {steps} would change too");
            return Err(error.or("prepare the points beforehand"));
        }
        let (prepared, objects) = steps.fit(objects, about, seed, cx)?;
        let fit =
            Self::of_prepared(objects, measure, &prepared.describe(about), notes_totals, seed, cx);
        let fit = fit.map_err(|error| prepared.explain(error))?;
        Ok(Self { prepared, words: format!("{steps}, then {}", fit.words), ..fit })
    }

    fn of_prepared(
        objects: Objects,
        measure: Option<&Measure>,
        about: &Description,
        notes_totals: bool,
        seed: u64,
        cx: &Context,
    ) -> Result<Self> {
        let given = |bound, words: &str| {
            let (prepared, words) = (Fitted::default(), words.to_owned());
            Ok(Self { measure: None, bound, prepared, words, notices: Vec::new() })
        };
        let (measure, objects) = match (measure, objects) {
            (Some(measure), Objects::Distances(_) | Objects::Kernel(_)) => {
                let error = invalid_parameter!(
                    "it gives distances or a kernel already, so {measure} does not apply"
                );
                return Err(
                    error.or(Setting::Input.to("points").after("to compare its rows, give"))
                );
            }
            (None, Objects::Distances(stored)) => {
                return given(Bound::Distances(stored), "as given");
            }
            (None, Objects::Kernel(kernel)) => {
                return given(Bound::Kernel(kernel), "of the kernel");
            }
            (Some(measure), objects) => (measure.clone(), objects),
            (None, objects) => (default_for(&objects).name.parse()?, objects),
        };
        let (spec, Measure { descriptor, arguments, state, is_stored }) =
            (measure.to_string(), measure);
        if let Some(k) =
            about.levels.iter().position(Option::is_some).filter(|_| !descriptor.takes_text)
        {
            let error = invalid_data!("it holds categories, which {spec} cannot compare");
            return Err(error.or(Setting::Measure.to("gower")).at_feature(k));
        }
        if about.has_masses && !descriptor.parameters.iter().any(|own| own.key == MASSES.key) {
            let error = invalid_parameter!("its points have weights, which {spec} does not take");
            return Err(error
                .or(Setting::Measure.to("transport"))
                .or(Setting::Measure.to("sinkhorn")));
        }
        let objects =
            if descriptor.compares == Compares::Rows { objects } else { objects.densified(cx)? };
        let mut fitting = Fitting {
            arguments,
            state,
            is_stored,
            about,
            seed,
            cx,
            remark: None,
            notices: Vec::from_iter(
                about_totals(descriptor, &objects).filter(|_| notes_totals && !is_stored),
            ),
        };
        let bound = (descriptor.fit)(&mut fitting, objects)?;
        let Fitting { arguments, state, remark, notices, .. } = fitting;
        let words = remark.map_or(spec.clone(), |remark| format!("{spec} ({remark})"));
        Ok(Self {
            measure: Some(Measure { descriptor, arguments, state, is_stored }),
            bound,
            prepared: Fitted::default(),
            words,
            notices,
        })
    }
}

impl Measure {
    /// Its name, without the parameters.
    pub fn name(&self) -> &'static str {
        self.descriptor.name
    }

    /// The kind of object that it compares.
    pub fn expected(&self) -> Expected {
        self.descriptor.compares.expected()
    }

    /// Whether columns of text are among its features, and values may be missing.
    pub fn takes_text(&self) -> bool {
        self.descriptor.takes_text
    }

    /// The same with these costs between bins, in place of a file of them. The bins may have names.
    ///
    /// # Errors
    /// If it takes none.
    pub fn with_ground(mut self, costs: Matrix, names: &[String]) -> Result<Self> {
        self.state
            .extend((!names.is_empty()).then(|| (BINS.to_owned(), Part::Text(names.join("\n")))));
        self.with_part("ground", Part::Matrix(costs))
    }

    /// The same with this scoring matrix in the NCBI's format, in place of a file of it.
    ///
    /// # Errors
    /// If it takes none.
    pub fn with_scoring(self, text: String) -> Result<Self> {
        self.with_part("matrix", Part::Text(text))
    }

    fn with_part(mut self, key: &str, part: Part) -> Result<Self> {
        if self.arguments.written(key).is_some_and(|own| own != "array") {
            return Err(
                invalid_parameter!("{self} names its {key} already").or("give it only as an array")
            );
        }
        if !self.arguments.set_word(key, "array") {
            return Err(invalid_parameter!("{} takes no array as its {key}", self.name()));
        }
        self.state.insert(key.to_owned(), part);
        Ok(self)
    }

    /// The costs between bins that it has read or was given.
    pub fn ground(&self) -> Option<&Matrix> {
        match self.state.get("ground") {
            Some(Part::Matrix(costs)) => Some(costs),
            _ => None,
        }
    }

    /// The text of the scoring matrix that it has read or was given.
    pub fn scoring(&self) -> Option<&str> {
        match self.state.get("matrix") {
            Some(Part::Text(text)) => Some(text),
            _ => None,
        }
    }

    /// Whether it is a transport whose ground, if it names one, suits sets of points.
    pub fn takes_clouds(&self) -> bool {
        let has_ground_of_points = self.arguments.written("ground").is_none()
            || matches!(self.arguments.word("ground"), Some("euclidean" | "squared"));
        has_ground_of_points
            && self.descriptor.parameters.iter().any(|parameter| parameter.key == MASSES.key)
    }

    /// Whether it is a transport that was fitted to sets of points.
    pub fn is_on_clouds(&self) -> bool {
        self.state.contains_key(CLOUDS)
    }

    /// Whether the last column of each set holds the masses of its points.
    pub(crate) fn has_masses(&self) -> bool {
        grounds::has_masses(&self.arguments)
    }

    /// Whether it aligns only parts of two strings.
    pub fn is_local(&self) -> bool {
        self.arguments.word("mode") == Some("local")
    }

    /// Whether its bins are the pixels of a square image.
    pub fn is_on_grid(&self) -> bool {
        matches!(self.arguments.word("ground"), Some("grid" | "squared-grid"))
    }

    /// The measure with the files that it has read, but without what it has fitted to some rows.
    pub(crate) fn without_fit(mut self) -> Self {
        self.state.remove(Part::SCALES);
        self
    }

    /// Whether fitting `given` to some objects, which made this, took anything from them.
    pub fn depends_on_objects(&self, given: &Self) -> bool {
        let fits_features = self.descriptor.compares == Compares::Rows
            && self.descriptor.new_feature == NewFeature::Refused;
        fits_features || self.state.contains_key("windows") || self.to_string() != given.to_string()
    }

    /// Whether it is fitted to the labels, and so must be refitted when an object is left out.
    pub(crate) fn uses_labels(&self) -> bool {
        self.arguments.word("covariance") == Some("within")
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
        let unreadable = |cause| {
            invalid_data!("the fitted measure is unreadable ({cause})")
                .or("install one release everywhere")
        };
        let (spec, state): (String, _) = serde_json::from_str(text).map_err(unreadable)?;
        Ok(Self { state, is_stored: true, ..spec.parse()? })
    }
}

impl FromStr for Measure {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let spec = Spec::new(text);
        let descriptor = descriptor_of(&spec)?;
        let arguments = Arguments::parse(&spec, descriptor.name, descriptor.parameters)?;
        Ok(Self { descriptor, arguments, state: BTreeMap::new(), is_stored: false })
    }
}

impl fmt::Display for Measure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.arguments.spec())
    }
}
