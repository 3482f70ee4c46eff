//! A fitted model. It pickles as the command line's model file.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use sch_base::{Context, Error, ErrorKind, Matrix};
use sch_classify::{Accuracy, Errors};
use sch_io::source::Origin;
use sch_io::write::PendingFile;
use sch_pipeline::analyses::ordination::Ordination;
use sch_pipeline::dataset::{InputKind, Labels};
use sch_pipeline::measures::Measure;
use sch_pipeline::model::{self, ClassType, Layout, Learned};

use crate::arrays::{Lent, Returned};
use crate::clusters::Clusters;
use crate::errors::{exception, warnings};
use crate::kept::Asked;
use crate::objects::Given;
use crate::reading::Contents;
use crate::run::{Budget, Warned, run};
use crate::steps::{chosen, kind};

/// The kinds of NumPy's types of label, other than text.
pub const CLASS_TYPES: [(&str, ClassType); 3] =
    [("i", ClassType::Integer), ("f", ClassType::Real), ("b", ClassType::Boolean)];
const LAYOUTS: [(&str, Layout); 2] = [("aeon", Layout::Aeon), ("tslearn", Layout::Tslearn)];
const NAME: &str = "the model";

#[pyclass(frozen, module = "schoenberg._native")]
pub struct Model(Arc<model::Model>);

/// The fields of these three are those of their namesakes in `_native.pyi`.
#[derive(IntoPyObject)]
struct Settings {
    kind: &'static str,
    width: Option<usize>,
    features: Option<Vec<String>>,
    prepare: Vec<String>,
    measure: Option<String>,
    layout: Option<&'static str>,
    geometry: Option<String>,
    repair: Option<String>,
    transformation: String,
    analysis: &'static str,
    method: String,
    solver: String,
    seed: u64,
}

#[derive(IntoPyObject)]
pub struct Axes {
    coordinates: Returned,
    eigenvalues: Returned,
    explained: Returned,
    inertia: f64,
}

#[derive(IntoPyObject)]
struct Classes {
    names: Vec<String>,
    class_type: Option<&'static str>,
    leave_one_out: Option<f64>,
}

impl Axes {
    pub fn of(map: &Ordination, coordinates: Matrix) -> Self {
        Self {
            coordinates: coordinates.into(),
            eigenvalues: map.eigenvalues().as_slice().into(),
            explained: map.explained().as_slice().into(),
            inertia: map.inertia(),
        }
    }
}

impl Model {
    pub fn fitted(mut model: model::Model) -> Self {
        model.description.name = NAME.to_owned();
        Self(Arc::new(model))
    }
}

#[pymethods]
impl Model {
    /// A pickle is trusted, so it is read whatever its size.
    #[new]
    fn new(py: Python<'_>, contents: &[u8]) -> PyResult<Self> {
        Self::read(py, contents, NAME.to_owned(), Budget::unlimited())
    }

    #[staticmethod]
    fn read(py: Python<'_>, contents: &[u8], name: String, budget: Budget) -> PyResult<Self> {
        let origin = Origin::Bytes(contents.to_vec());
        run(py, &budget, move |cx| model::Model::read(&origin, &name, cx).map(Self::fitted))
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyBytes>,)> {
        let model = Arc::clone(&self.0);
        let contents = run(py, &Budget::default(), move |_| {
            let mut contents = Vec::new();
            let written = (*model).clone().write(&mut contents);
            written.map(|()| contents).map_err(|cause| Error::new(ErrorKind::Io, cause.to_string()))
        })?;
        Ok((PyBytes::new(py, &contents),))
    }

    fn save(&self, py: Python<'_>, path: PathBuf, layout: Option<String>) -> PyResult<()> {
        let model = Arc::clone(&self.0);
        run(py, &Budget::default(), move |cx| {
            let mut model = (*model).clone();
            if let Some(name) = layout {
                model.layout = Some(chosen("layout", &name, &LAYOUTS)?);
            }
            let file = PendingFile::write(&path, |out| model.write(out))?;
            cx.checkpoint().and_then(|()| PendingFile::commit_all(vec![file]))
        })
    }

    /// The coordinates of new objects, their score for each class, their number or their cluster.
    fn apply(&self, py: Python<'_>, objects: Given, budget: Budget) -> Warned<Returned> {
        let model = Arc::clone(&self.0);
        run(py, &budget, move |cx| {
            let dataset = objects.into_dataset(cx)?;
            let (asked, prediction) = (Asked::of(&dataset), model.predict(dataset, cx)?);
            let values = asked.rows(prediction.values, &prediction.description.ids);
            Ok((values.into(), warnings(&prediction.notices)))
        })
    }

    fn ids(&self) -> &[String] {
        &self.0.description.ids
    }

    fn settings(&self) -> PyResult<Settings> {
        let (model, (numbers, objects, width)) = (&self.0, self.0.input());
        let layout = LAYOUTS.iter().find(|(_, layout)| Some(*layout) == model.layout);
        Ok(Settings {
            prepare: model.recipe.steps.specs(),
            layout: layout.map(|(name, _)| *name),
            kind: kind(numbers, objects),
            width,
            features: model.description.features.clone(),
            measure: model.recipe.measure.as_ref().map(ToString::to_string),
            geometry: model.recipe.geometry.map(|geometry| geometry.to_string()),
            repair: model.repair.map(|(repair, _)| repair.to_string()),
            transformation: model.transform().map_err(exception)?.to_string(),
            analysis: match model.learned {
                Learned::Map(_) => "map",
                Learned::Classifier(..) => "classifier",
                Learned::Regressor(..) => "regression",
                Learned::Clusters(_) | Learned::Barycentres(..) => "clustering",
            },
            method: model.learned.method(),
            solver: model
                .learned
                .landmarks()
                .map_or("auto".to_owned(), |count| format!("landmark:{count}")),
            seed: model.recipe.seed,
        })
    }

    /// The costs between bins, and the text of the scoring matrix, that its measure holds.
    fn arrays(&self) -> (Option<Returned>, Option<&str>) {
        let measure = self.0.recipe.measure.as_ref();
        let ground = measure.and_then(Measure::ground).cloned();
        (ground.map(Returned::from), measure.and_then(Measure::scoring))
    }

    fn axes(&self) -> Option<Axes> {
        let Learned::Map(map) = &self.0.learned else { return None };
        Some(Axes::of(&Ordination::Classical(map.clone()), map.coordinates().clone()))
    }

    fn classes(&self) -> Option<Classes> {
        let Learned::Classifier(classifier, names) = &self.0.learned else { return None };
        let class_type = CLASS_TYPES.iter().find(|(_, own)| Some(*own) == self.0.class_type);
        let left_out = classifier.groups().iter().zip(classifier.leave_one_out());
        Some(Classes {
            names: names.clone(),
            class_type: class_type.map(|(name, _)| *name),
            leave_one_out: Accuracy::of(left_out).share(),
        })
    }

    /// Each label as the name of its class, which is empty if it is missing.
    fn as_classes(&self, labels: Vec<String>) -> Option<Vec<String>> {
        let Learned::Classifier(_, names) = &self.0.learned else { return None };
        Some(Labels::new("label", labels).as_classes(names))
    }

    fn probabilities(&self, scores: Lent) -> PyResult<Option<Returned>> {
        let Learned::Classifier(classifier, _) = &self.0.learned else { return Ok(None) };
        Ok(classifier.probabilities(&scores.into_matrix().map_err(exception)?).map(Returned::from))
    }

    /// The root of the mean squared error, and R², by leave-one-out.
    fn errors(&self) -> Option<(f64, f64)> {
        let Learned::Regressor(own, _) = &self.0.learned else { return None };
        let errors =
            Errors::of(own.targets().iter().copied().zip(own.leave_one_out().iter().copied()));
        errors.rmse().zip(errors.r2())
    }

    fn clusters(&self) -> PyResult<Option<Clusters>> {
        let (clustering, centres) = match &self.0.learned {
            Learned::Clusters(clustering) => (clustering, None),
            Learned::Barycentres(clustering, centres) => (clustering, Some(centres.clone())),
            _ => return Ok(None),
        };
        let count = clustering.clusters().len();
        let centres = centres
            .map(|own| Contents::of(own, InputKind::Points, &Context::new()))
            .transpose()
            .map_err(exception)?;
        let mut clusters = Clusters::of(clustering, &Vec::from_iter(0..count), count);
        clusters.centres = centres;
        Ok(Some(clusters))
    }
}
