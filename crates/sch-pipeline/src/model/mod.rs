//! Fitted maps and classifiers, with all that is needed to apply them to new objects.

mod file;
mod reference;
mod settings;

pub use reference::Reference;
use sch_base::invalid_data;
use sch_classify::Classifier;
use sch_core::{Context, Cross, Matrix, Repair, Result};
use sch_mds::Map;
use serde::{Deserialize, Serialize};
pub use settings::Settings;

use crate::{Dataset, Description, Measure, Reading, Space};

/// A fitted map or classifier.
#[derive(Clone, Debug)]
pub struct Model {
    reference: Reference,
    measure: Option<Measure>,
    repair: Option<(Repair, f64)>,
    analysis: Analysis,
    /// What the names of the classes stand for, if the front end had more than text.
    pub class_type: Option<ClassType>,
}

/// A type of label other than text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ClassType {
    /// Whole numbers.
    Integer,
    /// Numbers with a decimal point.
    Real,
    /// `True` and `False`.
    Boolean,
}

/// What a [`Model`] does with the distances.
#[derive(Clone, Debug)]
pub enum Analysis {
    /// It places objects.
    Map(Map),
    /// It classifies them. The names are those of the groups, by number.
    Classifier(Classifier, Vec<String>),
}

/// What a [`Model`] says of new objects.
#[derive(Debug)]
pub struct Prediction {
    /// The new objects.
    pub description: Description,
    /// A row for each: its coordinates, or its score for each class.
    pub values: Matrix,
    /// For a classifier, the class of each.
    pub classes: Option<Vec<String>>,
    /// What the user should know.
    pub warnings: Vec<String>,
}

impl Model {
    /// Joins the objects with what the space and the analysis have fitted to them.
    pub fn new(reference: Reference, space: &Space, analysis: Analysis) -> Self {
        Self {
            reference,
            measure: space.measure().cloned(),
            repair: space.repair(),
            analysis,
            class_type: None,
        }
    }

    /// The same model, under the name by which errors will know it.
    #[must_use]
    pub fn called(mut self, name: &str) -> Self {
        self.reference.description.name = name.to_owned();
        self
    }

    /// The fitted map or classifier.
    pub fn analysis(&self) -> &Analysis {
        &self.analysis
    }

    /// The measure with all that was fitted, unless the distances were given.
    pub fn measure(&self) -> Option<&Measure> {
        self.measure.as_ref()
    }

    /// The ids of the fitted objects.
    pub fn ids(&self) -> &[String] {
        &self.reference.description.ids
    }

    /// How to read new objects, given the user's own options.
    pub fn reading(&self, options: Reading) -> Reading {
        self.reference.reading(options)
    }

    /// Applies the model. For one that was fitted on a matrix, the new objects are the rows of a table
    /// with a column for each fitted object.
    ///
    /// # Errors
    /// If the new objects are of another kind or shape, the measure is undefined for one, or the work is
    /// beyond a budget.
    pub fn predict(&self, new: Dataset, cx: &Context) -> Result<Prediction> {
        let (description, fitted) = (new.description.clone(), &self.reference.description);
        let analyse = |source: &dyn Cross| match &self.analysis {
            Analysis::Map(map) => map.project(source, cx),
            Analysis::Classifier(classifier, _) => classifier.scores(source, cx),
        };
        let outcome = self.reference.with_distances(new, self.measure.as_ref(), cx, |source| {
            match self.repair {
                Some((repair, parameter)) => {
                    analyse(&repair.extend_with(parameter, source).ok_or_else(|| {
                        invalid_data!("{repair} with {parameter} is no repair of new objects")
                    })?)
                }
                None => analyse(source),
            }
        });
        let (values, warnings) = outcome.map_err(|error| {
            let error = error.with_cross_ids(&description.ids, &fitted.ids);
            description
                .explain(error.with_feature_names(fitted.features.as_deref().unwrap_or_default()))
        })?;
        let classes = match &self.analysis {
            Analysis::Map(_) => None,
            Analysis::Classifier(_, names) => {
                let best = |scores: &[f64]| {
                    (0..scores.len())
                        .fold(0, |best, k| if scores[k] > scores[best] { k } else { best })
                };
                Some(values.iter_rows().map(|scores| names[best(scores)].clone()).collect())
            }
        };
        Ok(Prediction { description, values, classes, warnings })
    }
}
