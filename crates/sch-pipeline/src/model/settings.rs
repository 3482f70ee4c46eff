//! How a model was fitted, for a front end that makes an object of it again.

use sch_base::text::Exact;
use sch_bernstein::Transform;
use sch_core::{Geometry, Repair};
use sch_io::Expected;

use super::reference::Kept;
use super::{Analysis, Model};
use crate::objects::Objects;
use crate::{InputKind, Reading};

/// What a [`Model`] was fitted on, and with.
#[derive(Debug)]
pub struct Settings<'a> {
    /// What the numbers were.
    pub kind: InputKind,
    /// The kind of the objects.
    pub expected: Expected,
    /// The numbers that a new object needs, if that is fixed.
    pub width: Option<usize>,
    /// The names of the features or times.
    pub features: Option<&'a [String]>,
    /// The geometry, unless it is the default.
    pub geometry: Option<Geometry>,
    /// The repair.
    pub repair: Option<Repair>,
    /// The transformation.
    pub transform: &'a Transform,
    /// The spec of a classifier's method, or of a map's solver.
    pub method: String,
    /// The seed.
    pub seed: u64,
}

impl Model {
    /// What it was fitted on, and with.
    pub fn settings(&self) -> Settings<'_> {
        let (reference, objects) = (&self.reference, Some(self.ids().len()));
        let (kind, width) = match &reference.kept {
            Kept::Objects(Objects::Points(points)) => (InputKind::Points, Some(points.columns())),
            Kept::Objects(_) => (InputKind::Points, None),
            Kept::Distances => (InputKind::Distances, objects),
            Kept::Squared => (InputKind::Squared, objects),
            Kept::Kernel(_) => (InputKind::Kernel, objects),
        };
        let (transform, method) = match &self.analysis {
            Analysis::Map(map) => (map.transform(), map.diagnostics().solver().to_string()),
            Analysis::Classifier(classifier, _) => {
                let method = match (classifier.chosen_trial(), classifier.neighbours()) {
                    (Some(trial), _) => format!("ridge:{}", Exact(trial.penalty())),
                    (_, Some(count)) => format!("knn:{count}"),
                    _ => "centroid".to_owned(),
                };
                (classifier.transform(), method)
            }
        };
        Settings {
            kind,
            expected: self.reading(Reading::default()).expected,
            width,
            features: reference.description.features.as_deref(),
            geometry: reference.geometry,
            repair: self.repair.map(|(repair, _)| repair),
            transform,
            method,
            seed: reference.seed,
        }
    }
}
