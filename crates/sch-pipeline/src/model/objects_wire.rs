//! The reference set in the model file.

use std::sync::Arc;

use sch_base::{Matrix, Result, SparseMatrix, invalid_data};
use sch_combinatorial::Tree;
use serde::{Deserialize, Serialize};

use super::reference::{Kept, KeptKernel};
use crate::dataset::{Conventions, Dataset, Description, Foreign, Ids, Objects};

/// For each feature, its levels if it is a category.
type FeatureLevels = Vec<Option<Vec<String>>>;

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
    Views(Vec<ViewWire>),
    /// Objects that a function compares. They go beside the contents, and never into a file.
    Foreign,
}

/// One of several views.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ViewWire {
    name: String,
    features: Option<Vec<String>>,
    set_aside: Vec<String>,
    group: Option<String>,
    reading: Conventions,
    objects: ObjectsWire,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    taxonomy: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    ordered: Vec<String>,
}

impl ViewWire {
    fn of(Dataset { description, objects }: Dataset, takes_text: bool) -> Self {
        Self {
            objects: ObjectsWire::of(Kept::of(objects), description.levels, &[takes_text]),
            name: description.name,
            features: description.features,
            set_aside: description.set_aside,
            group: description.group,
            reading: description.conventions,
            taxonomy: description.taxonomy,
            ordered: description.ordered,
        }
    }

    fn into_dataset(self, ids: &Ids, foreign: &mut Vec<Foreign>) -> Result<Dataset> {
        let Self {
            name,
            features,
            set_aside,
            group,
            reading: conventions,
            objects,
            taxonomy,
            ordered,
        } = self;
        require(!matches!(objects, ObjectsWire::Views(_)), "views")?;
        let (kept, levels) = objects.into_kept(ids, features.as_deref(), foreign)?;
        let Kept::Objects(objects) = kept else {
            return Err(invalid_data!("one of its views is a matrix"));
        };
        let description = Description {
            name,
            ids: ids.clone(),
            features,
            set_aside,
            group,
            conventions,
            levels,
            taxonomy,
            ordered,
            ..Description::default()
        };
        Ok(Dataset { description, objects: Arc::unwrap_or_clone(objects) })
    }
}

impl ObjectsWire {
    /// `takes_text` says for each view whether its measure takes categories and missing values.
    pub fn of(kept: Kept, levels: FeatureLevels, takes_text: &[bool]) -> Self {
        let objects = match kept {
            Kept::Objects(objects) => Arc::unwrap_or_clone(objects),
            Kept::Distances => return Self::Distances,
            Kept::Squared => return Self::Squared,
            Kept::Kernel(KeptKernel { diagonal, clips }) => {
                return Self::Kernel { diagonal, clips };
            }
        };
        match objects {
            Objects::Points(points) if takes_text.contains(&true) => {
                Self::Mixed { rows: points.iter_rows().map(nans_as_nulls).collect(), levels }
            }
            Objects::Points(points) => Self::Points(points),
            Objects::Views(views) => Self::Views(
                views
                    .into_iter()
                    .zip(takes_text)
                    .map(|(view, text)| ViewWire::of(view, *text))
                    .collect(),
            ),
            Objects::Foreign(_) => Self::Foreign,
            Objects::Sparse(table) => Self::Sparse(table),
            Objects::Series(series) => Self::Series(series),
            Objects::Sets(sets) => Self::Sets(sets),
            Objects::Strings(strings) => Self::Strings(strings),
            Objects::Trees(trees) => Self::Trees(trees.iter().map(nodes_in_postorder).collect()),
            Objects::Distances(_) | Objects::Kernel(_) => unreachable!("no matrix is kept"),
        }
    }

    /// Checks that they have these ids and features. It takes what it needs from the start of `foreign`.
    pub fn into_kept(
        self,
        ids: &Ids,
        features: Option<&[String]>,
        foreign: &mut Vec<Foreign>,
    ) -> Result<(Kept, FeatureLevels)> {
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
            Self::Views(views) => {
                require(views.len() > 1, "views")?;
                let views = views.into_iter().map(|view| view.into_dataset(ids, foreign));
                Kept::of(Objects::Views(views.collect::<Result<_>>()?))
            }
            Self::Foreign => {
                require(!foreign.is_empty(), "objects and function")?;
                Kept::of(Objects::Foreign(foreign.remove(0)))
            }
            Self::Distances => Kept::Distances,
            Self::Squared => Kept::Squared,
            Self::Kernel { diagonal, clips } => Kept::Kernel(KeptKernel { diagonal, clips }),
        };
        if let Kept::Objects(objects) = &kept {
            require(
                objects.count() == ids.len() && have_width(objects, features.map(<[String]>::len)),
                "objects",
            )?;
        }
        Ok((kept, feature_levels))
    }
}

/// Refuses a file in which these `parts` do not fit together.
pub(super) fn require(fit_together: bool, parts: &str) -> Result<()> {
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
