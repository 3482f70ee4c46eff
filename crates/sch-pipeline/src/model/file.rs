//! The model file: JSON in gzip, whose checksum catches damage. `docs/models.md` has the format.
//!
//! These types are frozen. A change to the format gets a new version, and types of its own.

use std::collections::HashSet;
use std::io::{self, Write};

use sch_base::invalid_data;
use sch_classify::Classifier;
use sch_combinatorial::Tree;
use sch_core::{Context, Error, ErrorKind, Geometry, Matrix, Repair, Result};
use sch_io::Origin;
use sch_mds::Map;
use serde::{Deserialize, Serialize};

use super::reference::Kept;
use super::{Analysis, ClassType, Model, Reference};
use crate::families::Attachments;
use crate::objects::Objects;
use crate::{Description, InputKind, Labels, Measure};

const FORMAT: &str = "schoenberg-model";
const VERSION: u64 = 1;

#[derive(Deserialize)]
struct Header {
    format: String,
    version: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    format: String,
    version: u64,
    ids: Vec<String>,
    features: Option<Vec<String>>,
    labels: Option<LabelsWire>,
    group: Option<String>,
    set_aside: Vec<String>,
    objects: ObjectsWire,
    measure: Option<String>,
    scoring: Option<String>,
    ground: Option<Matrix>,
    seed: u64,
    geometry: Option<Geometry>,
    repair: Option<(Repair, f64)>,
    analysis: AnalysisWire,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    class_type: Option<ClassType>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct LabelsWire {
    column: String,
    values: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "snake_case")]
enum ObjectsWire {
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
    },
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "snake_case")]
enum AnalysisWire {
    Map(Map),
    Classifier { classes: Vec<String>, fitted: Classifier },
}

impl Model {
    /// Writes the file.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write(self, out: &mut dyn Write) -> io::Result<()> {
        let Self {
            reference: Reference { description, kept, geometry, seed },
            measure,
            repair,
            analysis,
            class_type,
        } = self;
        let Attachments { scoring, ground } = match &measure {
            Some(Measure::Cost(measure)) => measure.attachments.clone(),
            _ => Attachments::default(),
        };
        let file = File {
            format: FORMAT.to_owned(),
            version: VERSION,
            ids: description.ids,
            features: description.features,
            labels: description
                .labels
                .map(|Labels { column, values }| LabelsWire { column, values }),
            group: description.group,
            set_aside: description.set_aside,
            objects: match kept {
                Kept::Objects(Objects::Points(points)) => ObjectsWire::Points(points),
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
                Kept::Kernel(diagonal) => ObjectsWire::Kernel { diagonal },
            },
            measure: measure.as_ref().map(Measure::spec),
            scoring,
            ground,
            seed,
            geometry,
            repair,
            class_type,
            analysis: match analysis {
                Analysis::Map(map) => AnalysisWire::Map(map),
                Analysis::Classifier(fitted, classes) => {
                    AnalysisWire::Classifier { classes, fitted }
                }
            },
        };
        sch_io::write_gzip(out, |out| serde_json::to_writer(out, &file).map_err(io::Error::from))
    }

    /// Reads a file, and checks that its parts fit together. Errors start with `name`.
    ///
    /// # Errors
    /// If it cannot be read, is no model, is damaged, or comes from a later release.
    pub fn read(origin: &Origin, name: &str, cx: &Context) -> Result<Self> {
        let damaged = |cause: &dyn std::fmt::Display| {
            let cause: String = cause.to_string().chars().take(200).collect();
            invalid_data!("the model is damaged ({cause}); copy it again, or fit it anew")
        };
        let text = sch_io::read_text(origin, cx).map_err(|error| match (error.kind(), origin) {
            (ErrorKind::Io, Origin::Path(path))
                if std::fs::File::open(path).is_err() || !path.is_file() =>
            {
                error
            }
            (ErrorKind::Io, _) => damaged(&error),
            _ => error,
        });
        let read = text.and_then(|text| {
            match serde_json::from_str::<Header>(&text) {
                Ok(Header { format, version: VERSION }) if format == FORMAT => {}
                Ok(Header { format, version: version @ VERSION.. }) if format == FORMAT => {
                    return Err(invalid_data!(
                        "the model has format version {version}, but this release reads up to {VERSION}; upgrade it"
                    ));
                }
                Err(cause) if text.contains(FORMAT) => return Err(damaged(&cause)),
                _ => return Err(invalid_data!("this is no model; make one with the --save of mds or classify")),
            }
            let file: File = serde_json::from_str(&text).map_err(|cause| damaged(&cause))?;
            file.into_model(name).map_err(|cause| damaged(&cause))
        });
        read.map_err(|error: Error| error.within(name))
    }
}

impl File {
    fn into_model(self, name: &str) -> Result<Model> {
        let (n, width) = (self.ids.len(), self.features.as_ref().map(Vec::len));
        let require = |holds: bool, what: &str| {
            holds.then_some(()).ok_or_else(|| invalid_data!("its {what} do not fit"))
        };
        require(n > 0 && self.ids.iter().collect::<HashSet<_>>().len() == n, "ids")?;
        require(self.labels.as_ref().is_none_or(|labels| labels.values.len() == n), "labels")?;

        let kept = match self.objects {
            ObjectsWire::Points(points) => Kept::Objects(Objects::Points(points)),
            ObjectsWire::Series(series) => Kept::Objects(Objects::Series(series)),
            ObjectsWire::Sets(sets) => Kept::Objects(Objects::Sets(sets)),
            ObjectsWire::Strings(strings) => Kept::Objects(Objects::Strings(strings)),
            ObjectsWire::Trees(trees) => Kept::Objects(Objects::Trees(
                trees.into_iter().map(Tree::from_postorder).collect::<Result<_>>()?,
            )),
            ObjectsWire::Distances => Kept::Distances,
            ObjectsWire::Squared => Kept::Squared,
            ObjectsWire::Kernel { diagonal } => Kept::Kernel(diagonal),
        };
        if let Kept::Objects(objects) = &kept {
            let has_width = |matrix: &Matrix| {
                matrix.columns() > 0 && width.is_none_or(|width| width == matrix.columns())
            };
            let shaped = match objects {
                Objects::Points(points) => has_width(points),
                Objects::Sets(sets) => sets.iter().all(has_width),
                Objects::Series(all) => all.iter().all(|series| series.columns() > 0),
                _ => true,
            };
            require(objects.len() == n && shaped, "objects")?;
        }
        let mut measure: Option<Measure> = self.measure.as_deref().map(str::parse).transpose()?;
        require(measure.is_some() == matches!(kept, Kept::Objects(_)), "measure and objects")?;
        if let Some(Measure::Cost(measure)) = &mut measure {
            measure.attachments = Attachments { scoring: self.scoring, ground: self.ground };
            require(measure.is_self_contained(), "measure and its files")?;
        }
        let analysis = match self.analysis {
            AnalysisWire::Map(map) => {
                require(map.coordinates().rows() == n, "map and objects")?;
                Analysis::Map(map)
            }
            AnalysisWire::Classifier { classes, fitted } => {
                let last = fitted.groups().iter().max();
                require(
                    fitted.groups().len() == n && last.map(|last| last + 1) == Some(classes.len()),
                    "classes and objects",
                )?;
                Analysis::Classifier(fitted, classes)
            }
        };

        let mut description = Description::new(name, "", InputKind::Points, self.ids);
        description.features = self.features;
        description.labels =
            self.labels.map(|LabelsWire { column, values }| Labels { column, values });
        (description.group, description.set_aside) = (self.group, self.set_aside);
        let reference = Reference { description, kept, geometry: self.geometry, seed: self.seed };
        Ok(Model { reference, measure, repair: self.repair, analysis, class_type: self.class_type })
    }
}
