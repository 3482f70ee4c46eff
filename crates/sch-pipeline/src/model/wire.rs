//! The contents of the model file. Only the latest version is written, and `migration` brings older ones to it.

use std::sync::{Arc, OnceLock};

use sch_base::{Geometry, Matrix, Result, SparseMatrix, invalid_data};
use sch_bernstein::Transform;
use sch_classify::{Classifier, Regressor};
use sch_cluster::Clustering;
use sch_combinatorial::{Phylogeny, Tree, WindowScales};
use sch_core::Repair;
use sch_io::table::first_repeat;
use sch_mds::Map;
use serde::{Deserialize, Serialize};

use super::fitted::{ClassType, Layout, Learned, Model};
use super::reference::{Kept, KeptKernel};
use crate::dataset::{Conventions, Description, Labels, Objects};
use crate::measures::{Measure, Part};
use crate::preparation::Steps;
use crate::space::Recipe;
use crate::spec::{TransformSpec, compose};

pub(super) const FORMAT: &str = "schoenberg-model";
pub(super) const LATEST: u64 = 3;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct File {
    format: String,
    pub version: u64,
    ids: Vec<String>,
    features: Option<Vec<String>>,
    labels: Option<LabelsWire>,
    group: Option<String>,
    set_aside: Vec<String>,
    pub objects: ObjectsWire,
    pub measure: Option<String>,
    scoring: Option<String>,
    ground: Option<Matrix>,
    seed: u64,
    pub geometry: Option<Geometry>,
    repair: Option<(Repair, f64)>,
    pub analysis: AnalysisWire,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    class_type: Option<ClassType>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    layout: Option<Layout>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    windows: Option<Box<WindowScales>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    prepare: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    transform_of_draws: Option<Transform>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tree: Option<Arc<Phylogeny>>,
    /// Whether `sliced` takes the middle point of each bin, and not its mean.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub midpoints: bool,
    #[serde(default, skip_serializing_if = "Conventions::are_default")]
    reading: Conventions,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct LabelsWire {
    column: String,
    values: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "snake_case")]
pub(super) enum ObjectsWire {
    Points(Matrix),
    Series(Vec<Matrix>),
    Sets(Vec<Matrix>),
    Strings(Vec<String>),
    /// Each node in postorder, with its number of children.
    Trees(Vec<Vec<(String, usize)>>),
    Distances,
    Squared,
    Kernel {
        diagonal: f64,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        clips: bool,
    },
    Sparse(SparseMatrix),
    /// A missing value is null, and a category is the position of its level.
    Mixed {
        rows: Vec<Vec<Option<f64>>>,
        levels: Vec<Option<Vec<String>>>,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "snake_case")]
pub(super) enum AnalysisWire {
    Map(Map),
    Classifier {
        classes: Vec<String>,
        fitted: Classifier,
    },
    Regressor {
        target: String,
        fitted: Regressor,
    },
    Clusters(Clustering),
    /// A histogram is a series with one channel.
    Barycentres {
        clusters: Clustering,
        centres: Vec<Matrix>,
    },
}

impl File {
    /// The scales and covariances of rows are left out, as they follow from the objects.
    pub fn of(model: Model) -> Result<Self> {
        let Model { description, kept, recipe, repair, learned, class_type, layout, .. } = model;
        let part = |key: &str| recipe.measure.as_ref()?.state.get(key).cloned();
        let scoring = if let Some(Part::Text(text)) = part("matrix") { Some(text) } else { None };
        let ground =
            if let Some(Part::Matrix(costs)) = part("ground") { Some(costs) } else { None };
        let windows = if let Some(Part::Windows(own)) = part("windows") { Some(own) } else { None };
        let tree = if let Some(Part::Tree(own)) = part("tree") { Some(own) } else { None };
        Ok(Self {
            format: FORMAT.to_owned(),
            version: LATEST,
            midpoints: part(Part::MIDPOINTS).is_some(),
            windows,
            prepare: recipe.steps.specs(),
            transform_of_draws: recipe
                .steps
                .repeats()
                .map(|_| compose(&recipe.transforms))
                .transpose()?,
            tree,
            ids: description.ids.to_vec(),
            features: description.features,
            labels: description
                .labels
                .map(|own| LabelsWire { column: own.column, values: own.values.to_vec() }),
            reading: description.conventions,
            group: description.group,
            set_aside: description.set_aside,
            objects: match kept {
                Kept::Objects(Objects::Points(points)) if recipe.takes_text() => {
                    let cells = |row: &[f64]| {
                        row.iter().map(|x| Some(*x).filter(|x| !x.is_nan())).collect()
                    };
                    ObjectsWire::Mixed {
                        rows: points.iter_rows().map(cells).collect(),
                        levels: description.levels,
                    }
                }
                Kept::Objects(Objects::Points(points)) => ObjectsWire::Points(points),
                Kept::Objects(Objects::Sparse(table)) => ObjectsWire::Sparse(table),
                Kept::Objects(Objects::Series(series)) => ObjectsWire::Series(series),
                Kept::Objects(Objects::Sets(sets)) => ObjectsWire::Sets(sets),
                Kept::Objects(Objects::Strings(strings)) => ObjectsWire::Strings(strings),
                Kept::Objects(Objects::Trees(trees)) => {
                    let nodes = |tree: &Tree| {
                        tree.postorder()
                            .map(|(label, children)| (label.to_owned(), children))
                            .collect()
                    };
                    ObjectsWire::Trees(trees.iter().map(nodes).collect())
                }
                Kept::Objects(Objects::Distances(_) | Objects::Kernel(_)) => {
                    unreachable!("no matrix is kept")
                }
                Kept::Distances => ObjectsWire::Distances,
                Kept::Squared => ObjectsWire::Squared,
                Kept::Kernel(KeptKernel { diagonal, clips }) => {
                    ObjectsWire::Kernel { diagonal, clips }
                }
            },
            measure: recipe.measure.as_ref().map(Measure::to_string),
            scoring,
            ground,
            seed: recipe.seed,
            geometry: recipe.geometry,
            repair,
            class_type,
            layout,
            analysis: match learned {
                Learned::Map(map) => AnalysisWire::Map(map),
                Learned::Classifier(fitted, classes) => {
                    AnalysisWire::Classifier { classes, fitted }
                }
                Learned::Regressor(fitted, target) => AnalysisWire::Regressor { target, fitted },
                Learned::Clusters(clustering) => AnalysisWire::Clusters(clustering),
                Learned::Barycentres(clusters, Objects::Points(rows)) => {
                    let centres = rows
                        .iter_rows()
                        .map(|row| Matrix::from_fn(row.len(), 1, |k, _| row[k]))
                        .collect();
                    AnalysisWire::Barycentres { clusters, centres }
                }
                Learned::Barycentres(clusters, centres) => {
                    AnalysisWire::Barycentres { clusters, centres: centres.into_series()? }
                }
            },
        })
    }

    pub fn into_model(self, name: &str) -> Result<Model> {
        let (n, width) = (self.ids.len(), self.features.as_ref().map(Vec::len));
        let require = |holds: bool, what: &str| {
            holds.then_some(()).ok_or_else(|| invalid_data!("its {what} do not fit"))
        };
        require(n > 0 && first_repeat(&self.ids).is_none(), "ids")?;
        require(self.labels.as_ref().is_none_or(|labels| labels.values.len() == n), "labels")?;

        let mut levels = Vec::new();
        let kept = match self.objects {
            ObjectsWire::Sparse(table) => Kept::Objects(Objects::Sparse(table)),
            ObjectsWire::Mixed { rows, levels: own } => {
                let values = |row: &Vec<Option<f64>>| {
                    Vec::from_iter(row.iter().map(|x| x.unwrap_or(f64::NAN)))
                };
                levels = own;
                Kept::Objects(Objects::Points(Matrix::from_rows(&Vec::from_iter(
                    rows.iter().map(values),
                ))?))
            }
            ObjectsWire::Points(points) => Kept::Objects(Objects::Points(points)),
            ObjectsWire::Series(series) => Kept::Objects(Objects::Series(series)),
            ObjectsWire::Sets(sets) => Kept::Objects(Objects::Sets(sets)),
            ObjectsWire::Strings(strings) => Kept::Objects(Objects::Strings(strings)),
            ObjectsWire::Trees(trees) => Kept::Objects(Objects::Trees(
                trees.into_iter().map(Tree::from_postorder).collect::<Result<_>>()?,
            )),
            ObjectsWire::Distances => Kept::Distances,
            ObjectsWire::Squared => Kept::Squared,
            ObjectsWire::Kernel { diagonal, clips } => Kept::Kernel(KeptKernel { diagonal, clips }),
        };
        if let Kept::Objects(objects) = &kept {
            let has_width = |matrix: &Matrix| {
                matrix.columns() > 0 && width.is_none_or(|width| width == matrix.columns())
            };
            let shaped = match objects {
                Objects::Points(points) => has_width(points),
                Objects::Sparse(table) => width.is_none_or(|width| width == table.shape().1),
                Objects::Sets(sets) => sets.iter().all(has_width),
                Objects::Series(all) => all.iter().all(|series| series.columns() > 0),
                _ => true,
            };
            require(objects.count() == n && shaped, "objects")?;
        }
        let mut measure: Option<Measure> = self.measure.as_deref().map(str::parse).transpose()?;
        require(measure.is_some() == matches!(kept, Kept::Objects(_)), "measure and objects")?;
        if let Some(measure) = &mut measure {
            let parts = [
                ("matrix", self.scoring.map(Part::Text)),
                ("ground", self.ground.map(Part::Matrix)),
                ("tree", self.tree.map(Part::Tree)),
                ("windows", self.windows.map(Part::Windows)),
                (Part::MIDPOINTS, self.midpoints.then_some(Part::Flag)),
            ];
            measure
                .state
                .extend(parts.into_iter().filter_map(|(key, part)| Some((key.to_owned(), part?))));
            measure.is_stored = true;
        }
        let learned = match self.analysis {
            AnalysisWire::Map(map) => {
                require(map.coordinates().rows() == n, "map and objects")?;
                Learned::Map(map)
            }
            AnalysisWire::Classifier { classes, fitted } => {
                let last = fitted.groups().iter().max();
                require(
                    fitted.groups().len() == n && last.map(|last| last + 1) == Some(classes.len()),
                    "classes and objects",
                )?;
                Learned::Classifier(fitted, classes)
            }
            AnalysisWire::Regressor { target, fitted } => {
                require(fitted.targets().len() == n, "targets and objects")?;
                Learned::Regressor(fitted, target)
            }
            AnalysisWire::Clusters(clustering) => {
                require(clustering.clusters().len() == n, "clusters and objects")?;
                Learned::Clusters(clustering)
            }
            AnalysisWire::Barycentres { clusters, centres } => {
                require(
                    clusters.clusters().len() == n && clusters.count() == centres.len(),
                    "clusters, centres and objects",
                )?;
                Learned::Barycentres(
                    clusters,
                    match &kept {
                        Kept::Objects(Objects::Series(_) | Objects::Sets(_)) => {
                            Objects::Series(centres)
                        }
                        _ => Objects::Points(Objects::Series(centres).into_points()?),
                    },
                )
            }
        };

        let description = Description {
            name: name.to_owned(),
            ids: self.ids.into(),
            features: self.features,
            labels: self.labels.map(|own| Labels::new(&own.column, own.values)),
            conventions: self.reading,
            group: self.group,
            set_aside: self.set_aside,
            levels,
            ..Description::default()
        };
        let steps = Steps::parse_all(&self.prepare)?;
        require(
            steps.repeats().is_some() == self.transform_of_draws.is_some(),
            "steps and transformation",
        )?;
        let transforms =
            self.transform_of_draws.iter().map(TransformSpec::of).collect::<Result<_>>()?;
        let recipe = Recipe {
            steps,
            measure,
            geometry: self.geometry,
            repair: None,
            transforms,
            seed: self.seed,
        };
        Ok(Model {
            description,
            kept,
            recipe,
            repair: self.repair,
            learned,
            class_type: self.class_type,
            layout: self.layout,
            embedded: OnceLock::new(),
        })
    }
}
