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
use crate::measures::{Measure, State};
use crate::preparation::Steps;
use crate::space::Recipe;
use crate::spec::{TransformSpec, compose};

pub(super) const FORMAT: &str = "schoenberg-model";
pub(super) const LATEST: u64 = 3;

/// For each feature, its levels if it is a category.
type FeatureLevels = Vec<Option<Vec<String>>>;

/// The keys of the file, in their order. `docs/models.md` describes each.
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
        levels: FeatureLevels,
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
        let transform_of_draws = match recipe.steps.repeats() {
            Some(_) => Some(compose(&recipe.transforms)?),
            None => None,
        };
        let levels = recipe.takes_text().then_some(description.levels);
        let measure = recipe.measure.as_ref().map(Measure::to_string);
        let state = recipe.measure.map(|measure| *measure.state).unwrap_or_default();
        Ok(Self {
            format: FORMAT.to_owned(),
            version: LATEST,
            ids: description.ids.to_vec(),
            features: description.features,
            labels: description.labels.map(LabelsWire::of),
            group: description.group,
            set_aside: description.set_aside,
            objects: ObjectsWire::of(kept, levels),
            measure,
            scoring: state.scoring,
            ground: state.ground,
            seed: recipe.seed,
            geometry: recipe.geometry,
            repair,
            analysis: AnalysisWire::of(learned)?,
            class_type,
            layout,
            windows: state.window_scales,
            prepare: recipe.steps.specs(),
            transform_of_draws,
            tree: state.tree,
            midpoints: state.takes_midpoints,
            reading: description.conventions,
        })
    }

    /// Checks that the parts fit together. The fitted objects go by this `name` in messages.
    pub fn into_model(self, name: &str) -> Result<Model> {
        let count = self.ids.len();
        require(count > 0 && first_repeat(&self.ids).is_none(), "ids")?;
        require(self.labels.as_ref().is_none_or(|labels| labels.values.len() == count), "labels")?;

        let (kept, levels) = self.objects.into_kept()?;
        if let Kept::Objects(objects) = &kept {
            let width = self.features.as_ref().map(Vec::len);
            require(objects.count() == count && have_width(objects, width), "objects")?;
        }

        let state = State {
            scoring: self.scoring,
            ground: self.ground,
            tree: self.tree,
            window_scales: self.windows,
            takes_midpoints: self.midpoints,
            ..State::default()
        };
        let measure = self.measure.map(|spec| Measure::stored(&spec, state)).transpose()?;
        require(measure.is_some() == matches!(kept, Kept::Objects(_)), "measure and objects")?;
        let learned = self.analysis.into_learned(&kept, count)?;

        let steps = Steps::parse_all(&self.prepare)?;
        let has_draws = steps.repeats().is_some();
        require(has_draws == self.transform_of_draws.is_some(), "steps and transformation")?;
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

        let description = Description {
            name: name.to_owned(),
            ids: self.ids.into(),
            features: self.features,
            labels: self.labels.map(|labels| Labels::new(&labels.column, labels.values)),
            conventions: self.reading,
            group: self.group,
            set_aside: self.set_aside,
            levels,
            ..Description::default()
        };
        Ok(Model {
            description,
            kept,
            recipe,
            repair: self.repair,
            learned,
            scaling: OnceLock::new(),
            class_type: self.class_type,
            layout: self.layout,
            embedded: OnceLock::new(),
            rows: OnceLock::new(),
        })
    }
}

impl LabelsWire {
    fn of(labels: Labels) -> Self {
        Self { column: labels.column, values: labels.values.to_vec() }
    }
}

impl ObjectsWire {
    /// There are `levels` if the measure takes categories and missing values.
    fn of(kept: Kept, levels: Option<FeatureLevels>) -> Self {
        let objects = match kept {
            Kept::Objects(objects) => Arc::unwrap_or_clone(objects),
            Kept::Distances => return Self::Distances,
            Kept::Squared => return Self::Squared,
            Kept::Kernel(KeptKernel { diagonal, clips }) => {
                return Self::Kernel { diagonal, clips };
            }
        };
        match objects {
            Objects::Points(points) => match levels {
                Some(levels) => {
                    Self::Mixed { rows: points.iter_rows().map(nans_as_nulls).collect(), levels }
                }
                None => Self::Points(points),
            },
            Objects::Sparse(table) => Self::Sparse(table),
            Objects::Series(series) => Self::Series(series),
            Objects::Sets(sets) => Self::Sets(sets),
            Objects::Strings(strings) => Self::Strings(strings),
            Objects::Trees(trees) => Self::Trees(trees.iter().map(nodes_in_postorder).collect()),
            Objects::Distances(_) | Objects::Kernel(_) => unreachable!("no matrix is kept"),
        }
    }

    fn into_kept(self) -> Result<(Kept, FeatureLevels)> {
        let mut feature_levels = Vec::new();
        let kept = match self {
            Self::Points(points) => Kept::of(Objects::Points(points)),
            Self::Sparse(table) => Kept::of(Objects::Sparse(table)),
            Self::Mixed { rows, levels } => {
                feature_levels = levels;
                let rows = Vec::from_iter(rows.into_iter().map(nulls_as_nans));
                Kept::of(Objects::Points(Matrix::from_rows(&rows)?))
            }
            Self::Series(series) => Kept::of(Objects::Series(series)),
            Self::Sets(sets) => Kept::of(Objects::Sets(sets)),
            Self::Strings(strings) => Kept::of(Objects::Strings(strings)),
            Self::Trees(trees) => {
                let trees = trees.into_iter().map(Tree::from_postorder).collect::<Result<_>>()?;
                Kept::of(Objects::Trees(trees))
            }
            Self::Distances => Kept::Distances,
            Self::Squared => Kept::Squared,
            Self::Kernel { diagonal, clips } => Kept::Kernel(KeptKernel { diagonal, clips }),
        };
        Ok((kept, feature_levels))
    }
}

impl AnalysisWire {
    fn of(learned: Learned) -> Result<Self> {
        Ok(match learned {
            Learned::Map(map) => Self::Map(map),
            Learned::Classifier(fitted, classes) => Self::Classifier { classes, fitted },
            Learned::Regressor(fitted, target) => Self::Regressor { target, fitted },
            Learned::Clusters(clustering) => Self::Clusters(clustering),
            Learned::Barycentres(clusters, Objects::Points(histograms)) => {
                let as_series = |masses: &[f64]| Matrix::from_fn(masses.len(), 1, |k, _| masses[k]);
                let centres = histograms.iter_rows().map(as_series).collect();
                Self::Barycentres { clusters, centres }
            }
            Learned::Barycentres(clusters, centres) => {
                Self::Barycentres { clusters, centres: centres.into_series()? }
            }
        })
    }

    /// Checks that it was fitted on `count` objects.
    fn into_learned(self, kept: &Kept, count: usize) -> Result<Learned> {
        match self {
            Self::Map(map) => {
                require(map.coordinates().rows() == count, "map and objects")?;
                Ok(Learned::Map(map))
            }
            Self::Classifier { classes, fitted } => {
                let class_count = fitted.groups().iter().max().map(|last| last + 1);
                let fits = fitted.groups().len() == count && class_count == Some(classes.len());
                require(fits, "classes and objects")?;
                Ok(Learned::Classifier(fitted, classes))
            }
            Self::Regressor { target, fitted } => {
                require(fitted.targets().len() == count, "targets and objects")?;
                Ok(Learned::Regressor(fitted, target))
            }
            Self::Clusters(clustering) => {
                require(clustering.clusters().len() == count, "clusters and objects")?;
                Ok(Learned::Clusters(clustering))
            }
            Self::Barycentres { clusters, centres } => {
                let fits = clusters.clusters().len() == count && clusters.count() == centres.len();
                require(fits, "clusters, centres and objects")?;
                let series = Objects::Series(centres);
                let centres = match kept.objects() {
                    Some(Objects::Series(_) | Objects::Sets(_)) => series,
                    _ => Objects::Points(series.into_points()?),
                };
                Ok(Learned::Barycentres(clusters, centres))
            }
        }
    }
}

/// Refuses a file in which these `parts` do not fit together.
fn require(fit_together: bool, parts: &str) -> Result<()> {
    if fit_together { Ok(()) } else { Err(invalid_data!("its {parts} do not fit")) }
}

/// Whether the objects have columns, and as many as there are names of features, if there are any.
fn have_width(objects: &Objects, width: Option<usize>) -> bool {
    let is_width = |columns: usize| width.is_none_or(|width| width == columns);
    let has_width = |matrix: &Matrix| matrix.columns() > 0 && is_width(matrix.columns());
    match objects {
        Objects::Points(points) => has_width(points),
        Objects::Sparse(table) => is_width(table.shape().1),
        Objects::Sets(sets) => sets.iter().all(has_width),
        // The names of a series are those of its times, and not of its channels.
        Objects::Series(all) => all.iter().all(|series| series.columns() > 0),
        _ => true,
    }
}

fn nodes_in_postorder(tree: &Tree) -> Vec<(String, usize)> {
    tree.postorder().map(|(label, children)| (label.to_owned(), children)).collect()
}

fn nans_as_nulls(row: &[f64]) -> Vec<Option<f64>> {
    row.iter().map(|&value| (!value.is_nan()).then_some(value)).collect()
}

fn nulls_as_nans(row: Vec<Option<f64>>) -> Vec<f64> {
    row.into_iter().map(|value| value.unwrap_or(f64::NAN)).collect()
}
