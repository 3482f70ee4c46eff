//! The contents of the model file. Only the latest version is written, and `migration` brings older ones to it.

use std::sync::{Arc, OnceLock};

use sch_base::{Geometry, Matrix, Result};
use sch_bernstein::Transform;
use sch_classify::{Classifier, Regressor};
use sch_cluster::Clustering;
use sch_combinatorial::{Phylogeny, WindowScales};
use sch_core::Repair;
use sch_core::internal::Scaling;
use sch_io::table::first_repeat;
use sch_mds::Map;
use serde::{Deserialize, Serialize};

use super::fitted::{ClassType, Layout, Learned, Model};
use super::objects_wire::{ObjectsWire, require};
use super::reference::Kept;
use super::spacing::Spacing;
use crate::dataset::{Conventions, Description, Foreign, Ids, Labels, Objects};
use crate::measures::{FeatureWeights, Measure, State, Views};
use crate::preparation::Steps;
use crate::space::Recipe;
use crate::spec::{TransformSpec, compose};

pub(super) const FORMAT: &str = "schoenberg-model";
pub(super) const LATEST: u64 = 3;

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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    gaps: Option<Vec<f64>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    feature_weights: Option<FeatureWeights>,
    /// This and the ranges are there only if the objects that they follow from are not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    scaling: Option<Scaling>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    ranges: Option<Vec<f64>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    views: Option<ViewsWire>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    spacing: Option<Spacing>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    taxonomy: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    ordered: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ViewsWire {
    names: Vec<String>,
    weights: Vec<f64>,
    inertias: Vec<f64>,
    /// The spec and the state of the measure of each view after the first.
    measures: Vec<Option<(String, State)>>,
}

impl ViewsWire {
    fn of(Views { measures, weights, inertias, names }: Views) -> Option<Self> {
        let parts = |measure: Measure| (measure.to_string(), *measure.state);
        let measures = Vec::from_iter(measures.into_iter().map(|measure| measure.map(parts)));
        (!measures.is_empty()).then_some(Self { names, weights, inertias, measures })
    }

    fn into_views(self) -> Result<Views> {
        let Self { names, weights, inertias, measures } = self;
        let count = 1 + measures.len();
        let fits = |numbers: &Vec<f64>| numbers.is_empty() || numbers.len() == count;
        require(names.len() == count && fits(&weights) && fits(&inertias), "views and weights")?;
        let measures = measures
            .into_iter()
            .map(|parts| parts.map(|(spec, state)| stored_measure(&spec, state)).transpose());
        Ok(Views { measures: measures.collect::<Result<_>>()?, weights, inertias, names })
    }
}

fn stored_measure(spec: &str, state: State) -> Result<Measure> {
    require(state.feature_scaling.as_ref().is_none_or(Scaling::is_whole), "scales and features")?;
    Measure::stored(spec, state)
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct LabelsWire {
    column: String,
    values: Vec<String>,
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
    /// The scales and covariances of rows are left out if they follow from the objects.
    pub fn of(model: Model) -> Result<Self> {
        let lacks_objects = model.fitted_objects() > model.description.ids.len();
        let Model {
            description, kept, recipe, repair, learned, class_type, layout, spacing, ..
        } = model;
        let transform_of_draws = match recipe.steps.repeats() {
            Some(_) => Some(compose(&recipe.transforms)?),
            None => None,
        };
        let measures = recipe.views.all_measures(recipe.measure.as_ref());
        let takes_text =
            Vec::from_iter(measures.map(|measure| measure.is_some_and(Measure::takes_text)));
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
            objects: ObjectsWire::of(kept, description.levels, &takes_text),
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
            gaps: state.gap_costs,
            feature_weights: state.feature_weights,
            scaling: state.feature_scaling.filter(|scaling| lacks_objects && scaling.is_fitted()),
            ranges: state.feature_ranges.filter(|_| lacks_objects),
            views: ViewsWire::of(recipe.views),
            spacing: spacing.into_inner(),
            taxonomy: description.taxonomy.filter(|_| recipe.steps.collapse()),
            ordered: description.ordered,
        })
    }

    /// Checks that the parts fit together. The fitted objects go by this `name` in messages.
    pub fn into_model(self, name: &str, mut foreign: Vec<Foreign>) -> Result<Model> {
        let count = self.ids.len();
        require(count > 0 && first_repeat(&self.ids).is_none(), "ids")?;
        require(self.labels.as_ref().is_none_or(|labels| labels.values.len() == count), "labels")?;

        let ids = Ids::from(self.ids);
        let (kept, levels) =
            self.objects.into_kept(&ids, self.features.as_deref(), &mut foreign)?;
        require(self.spacing.as_ref().is_none_or(Spacing::is_sorted), "distances to neighbours")?;
        let views = self.views.map(ViewsWire::into_views).transpose()?.unwrap_or_default();

        let state = State {
            scoring: self.scoring,
            ground: self.ground,
            tree: self.tree,
            window_scales: self.windows,
            takes_midpoints: self.midpoints,
            gap_costs: self.gaps,
            feature_weights: self.feature_weights,
            feature_scaling: self.scaling,
            feature_ranges: self.ranges,
            ..State::default()
        };
        let measure = self.measure.map(|spec| stored_measure(&spec, state)).transpose()?;
        let first_view = match kept.objects() {
            Some(Objects::Views(all)) => {
                require(all.len() == views.names.len(), "views and measures")?;
                Some(&all[0].objects)
            }
            objects => objects,
        };
        let needs_measure = first_view.is_some_and(Objects::can_be_written);
        require(measure.is_some() == needs_measure, "measure and objects")?;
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
            views,
            repair: None,
            transforms,
            seed: self.seed,
        };

        let description = Description {
            name: name.to_owned(),
            ids,
            features: self.features,
            labels: self.labels.map(|labels| Labels::new(&labels.column, labels.values)),
            conventions: self.reading,
            group: self.group,
            set_aside: self.set_aside,
            levels,
            taxonomy: self.taxonomy,
            ordered: self.ordered,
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
            units: None,
            spacing: self.spacing.map_or_else(OnceLock::new, OnceLock::from),
            sample: OnceLock::new(),
        })
    }
}

impl LabelsWire {
    fn of(labels: Labels) -> Self {
        Self { column: labels.column, values: labels.values.to_vec() }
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
                let fits = fitted.groups().len() == count && fitted.group_count() == classes.len();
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
