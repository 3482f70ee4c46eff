//! A fitted model. It pickles as the command line's model file.

use std::mem;
use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use sch_base::{Context, Matrix};
use sch_io::source::Origin;
use sch_pipeline::analyses::ordination::Ordination;
use sch_pipeline::dataset::{InputKind, Labels};
use sch_pipeline::model::{self, ClassType, Layout, Learned, Prediction};

use crate::arrays::{Lent, Returned};
use crate::clusters::Clusters;
use crate::errors::{exception, warnings};
use crate::function::{Parts, foreign_of, parts_of};
use crate::kept::Asked;
use crate::measures::{FittedMeasure, fitted_measures};
use crate::objects::Given;
use crate::reading::Contents;
use crate::run::{Budget, Warned, run, run_small};
use crate::steps::{chosen, kind};

/// The kinds of NumPy's types of label, other than text.
pub const CLASS_TYPES: [(&str, ClassType); 3] =
    [("i", ClassType::Integer), ("f", ClassType::Real), ("b", ClassType::Boolean)];
const LAYOUTS: [(&str, Layout); 2] = [("aeon", Layout::Aeon), ("tslearn", Layout::Tslearn)];
/// What messages call a model, which in Python need not come from a file.
const NAME: &str = "the model";

#[pyclass(frozen, module = "schoenberg._native")]
pub struct Model(Arc<model::Model>);

// `Settings`, `Axes` and `Classes` have the fields of their namesakes in `_native.pyi`.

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

    /// The values that `values_of` takes from the prediction, with NaN for any object that was left out.
    fn applied(
        &self,
        py: Python<'_>,
        objects: Given,
        budget: &Budget,
        values_of: fn(&mut Prediction) -> Matrix,
    ) -> Warned<Returned> {
        let model = Arc::clone(&self.0);
        let is_small = self.is_soon_applied_to(&objects);
        let work = move |cx: &Context| {
            let dataset = objects.into_dataset(cx)?;
            let asked = Asked::of(&dataset);
            let mut prediction = model.predict_values(dataset, cx)?;
            let values = asked.rows(values_of(&mut prediction), &prediction.description.ids);
            Ok((values.into(), warnings(&prediction.notices)))
        };
        if is_small { run_small(py, budget, work) } else { run(py, budget, work) }
    }

    /// Whether all that comes before the distances is over sooner than a thread would start.
    fn is_soon_applied_to(&self, new: &Given) -> bool {
        /// The numbers of the new rows.
        const MOST_NEW: usize = 1 << 14;
        /// Those of the fitted rows, which the first prediction reads.
        const MOST_FITTED: usize = 1 << 22;
        let (.., width) = self.0.input();
        let fitted = width.map_or(usize::MAX, |width| width * self.0.description.ids.len());
        let are_few = new.are_rows() && new.size() <= MOST_NEW && fitted <= MOST_FITTED;
        are_few && self.0.recipe.steps.is_empty()
    }

    pub fn shared(&self) -> Arc<model::Model> {
        Arc::clone(&self.0)
    }
}

#[pymethods]
impl Model {
    /// A pickle is trusted, so it is read whatever its size.
    #[new]
    #[pyo3(signature = (contents, foreign = Vec::new()))]
    fn new(py: Python<'_>, contents: &[u8], foreign: Vec<Parts>) -> PyResult<Self> {
        let contents = contents.to_vec();
        let foreign = foreign.into_iter().map(foreign_of).collect();
        run(py, &Budget::unlimited(), move |cx| {
            model::Model::from_snapshot(contents, foreign, NAME, cx).map(Self::fitted)
        })
    }

    #[staticmethod]
    fn read(py: Python<'_>, contents: &[u8], name: String, budget: Budget) -> PyResult<Self> {
        let origin = Origin::Bytes(contents.to_vec());
        run(py, &budget, move |cx| model::Model::read(&origin, &name, cx).map(Self::fitted))
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyBytes>, Vec<Parts>)> {
        let model = Arc::clone(&self.0);
        let contents = run(py, &Budget::default(), move |cx| (*model).clone().into_snapshot(cx))?;
        let foreign = self.0.foreign().into_iter().map(|foreign| parts_of(py, foreign)).collect();
        Ok((PyBytes::new(py, &contents), foreign))
    }

    fn save(&self, py: Python<'_>, path: PathBuf, layout: Option<String>) -> PyResult<()> {
        let model = Arc::clone(&self.0);
        run(py, &Budget::default(), move |cx| {
            let mut model = (*model).clone();
            if let Some(name) = layout {
                model.layout = Some(chosen("layout", &name, &LAYOUTS)?);
            }
            model.save(&path, cx)
        })
    }

    /// The coordinates of new objects, their score for each class, their number or their cluster.
    fn apply(&self, py: Python<'_>, objects: Given, budget: Budget) -> Warned<Returned> {
        self.applied(py, objects, &budget, |prediction| mem::take(&mut prediction.values))
    }

    /// A column with the position of each new object's class.
    fn classify(&self, py: Python<'_>, objects: Given, budget: Budget) -> Warned<Returned> {
        self.applied(py, objects, &budget, |prediction| {
            let classes = Vec::from_iter(prediction.best_classes().map(|class| class as f64));
            Matrix::from_vec(classes.len(), 1, classes).expect("it is one column")
        })
    }

    fn ids(&self) -> &[String] {
        &self.0.description.ids
    }

    fn settings(&self) -> PyResult<Settings> {
        let model = &self.0;
        let (numbers, objects, width) = model.input();
        let solver = match model.learned.landmarks() {
            Some(count) => format!("landmark:{count}"),
            None => "auto".to_owned(),
        };
        Ok(Settings {
            prepare: model.recipe.steps.specs(),
            layout: name_of(model.layout, &LAYOUTS),
            kind: kind(numbers, objects),
            width,
            features: model.description.features.clone(),
            measure: model.recipe.measure.as_ref().map(ToString::to_string),
            geometry: model.recipe.geometry.map(|geometry| geometry.to_string()),
            repair: model.repair.map(|(repair, _)| repair.to_string()),
            transformation: model.transform().map_err(exception)?.to_string(),
            analysis: model.learned.name(),
            method: model.learned.method(),
            solver,
            seed: model.recipe.seed,
        })
    }

    fn measures(&self, py: Python<'_>) -> Vec<FittedMeasure> {
        fitted_measures(py, &self.0.recipe, &self.0.description, self.0.objects())
    }

    /// A column with the typicality of each new object.
    fn typicality(&self, py: Python<'_>, objects: Given, budget: Budget) -> Warned<Returned> {
        let model = Arc::clone(&self.0);
        run(py, &budget, move |cx| {
            let dataset = objects.into_dataset(cx)?;
            let asked = Asked::of(&dataset);
            let (values, about) = model.required_typicality(dataset, cx)?;
            let column = asked.rows(Matrix::from_vec(values.len(), 1, values)?, &about.ids);
            Ok((column.into(), warnings(&about.notices)))
        })
    }

    /// How far the intervals of a regression reach on each side.
    fn margin(&self, level: f64) -> PyResult<Option<f64>> {
        let Learned::Regressor(regressor, _) = &self.0.learned else { return Ok(None) };
        regressor.margin(level).map(Some).map_err(exception)
    }

    /// The names of the bins of its measure's ground.
    fn bins(&self) -> PyResult<Option<Vec<String>>> {
        self.0.prepared_features(&Context::new()).map_err(exception)
    }

    fn axes(&self) -> Option<Axes> {
        let Learned::Map(map) = &self.0.learned else { return None };
        let alone = Context::new().with_threads(1);
        let coordinates = sch_core::internal::copy_of(map.coordinates(), &alone).ok()?;
        Some(Axes::of(&Ordination::Classical(map.clone()), coordinates))
    }

    fn classes(&self) -> Option<Classes> {
        let Learned::Classifier(_, names) = &self.0.learned else { return None };
        Some(Classes {
            names: names.clone(),
            class_type: name_of(self.0.class_type, &CLASS_TYPES),
            leave_one_out: self.0.learned.leave_one_out_accuracy()?.share(),
        })
    }

    /// Each label as the name of its class, which is empty if it is missing.
    fn as_classes(&self, labels: Vec<String>) -> Option<Vec<String>> {
        let Learned::Classifier(_, names) = &self.0.learned else { return None };
        Some(Labels::new("label", labels).as_classes(names))
    }

    fn probabilities(&self, scores: Lent) -> PyResult<Option<Returned>> {
        let scores = scores.into_matrix().map_err(exception)?;
        Ok(self.0.learned.probabilities(&scores).map(Returned::from))
    }

    /// The root of the mean squared error, and R², by leave-one-out.
    fn errors(&self) -> Option<(f64, f64)> {
        let errors = self.0.learned.leave_one_out_errors()?;
        errors.rmse().zip(errors.r2())
    }

    fn clusters(&self) -> PyResult<Option<Clusters>> {
        let Some(clustering) = self.0.learned.clustering() else { return Ok(None) };
        let count = clustering.clusters().len();
        let mut clusters = Clusters::of(clustering, &Vec::from_iter(0..count), count);
        if let Learned::Barycentres(_, centres) = &self.0.learned {
            let centres = Contents::of(centres.clone(), InputKind::Points, &Context::new());
            clusters.centres = Some(centres.map_err(exception)?);
        }
        Ok(Some(clusters))
    }
}

/// Python's name for a choice, if one was made.
fn name_of<T: PartialEq>(choice: Option<T>, names: &[(&'static str, T)]) -> Option<&'static str> {
    let choice = choice?;
    names.iter().find(|(_, candidate)| *candidate == choice).map(|(name, _)| *name)
}
