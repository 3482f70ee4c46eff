//! What a model keeps of the fitted objects, and the distances from new objects to those.

use std::sync::OnceLock;

use sch_base::notice::Notice;
use sch_base::resources::budget::{holding, reserve};
use sch_base::{Context, Cross, CrossDistances, Geometry, Matrix, Result, invalid_data};

use crate::dataset::{
    Dataset, Description, InputKind, Objects, align_features, match_names, row_numbers,
};
use crate::measures::Embedded;
use crate::space::{Recipe, Space};

/// Whether an analysis is to give a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    /// No.
    No,
    /// Yes, or else the reason why there can be none.
    IfPossible,
    /// Yes, and the analysis is refused at once if there can be none.
    Required,
}

#[derive(Clone, Debug)]
pub(super) enum Kept {
    Objects(Objects),
    /// Of a matrix, only what its numbers were.
    Distances,
    Squared,
    /// A kernel with this diagonal.
    Kernel(f64),
}

/// The part of a model that is set aside before the analysis takes the objects over.
pub(crate) struct Reference {
    pub(super) kept: Kept,
    pub(super) geometry: Option<Geometry>,
    pub(super) seed: u64,
}

impl Reference {
    /// Also returns the context less the memory that the copy of the objects, and saving it, take.
    pub fn if_wanted(
        wanted: Wanted,
        dataset: &Dataset,
        recipe: &Recipe,
        cx: &Context,
    ) -> Result<(Option<Result<Self>>, Context)> {
        let is_matrix = matches!(dataset.objects, Objects::Distances(_) | Objects::Kernel(_));
        let size = if is_matrix || wanted == Wanted::No { 0.0 } else { dataset.working_size() };
        reserve(cx, 2.0 * size, "keeping the objects in a model", "take a sample")?;
        let reference = (wanted != Wanted::No).then(|| {
            recipe.require_extension()?;
            let kept = match &dataset.objects {
                Objects::Distances(_) if dataset.description.kind == InputKind::Squared => {
                    Kept::Squared
                }
                Objects::Distances(_) => Kept::Distances,
                Objects::Kernel(kernel) => Kept::Kernel(
                    kernel
                        .constant_diagonal()
                        .map_err(|error| dataset.description.explain(error))?,
                ),
                objects => Kept::Objects(objects.clone()),
            };
            Ok(Self { kept, geometry: recipe.geometry, seed: recipe.seed })
        });
        match reference {
            Some(Err(refusal)) if wanted == Wanted::Required => Err(refusal),
            reference => Ok((reference, holding(cx, size))),
        }
    }
}

impl Kept {
    /// Applies something to the squared distances from new objects to the fitted ones.
    pub fn with_distances(
        &self,
        fitted: &Description,
        recipe: &Recipe,
        embedded: &OnceLock<Embedded>,
        new: Dataset,
        apply: &dyn Fn(&dyn Cross, &Context) -> Result<Matrix>,
        cx: &Context,
    ) -> Result<(Matrix, Vec<Notice>)> {
        let cx = &holding(cx, new.working_size());
        if let Self::Objects(objects) = self {
            let others = align_features(new, fitted)?;
            if let Some(embedded) = embedded.get() {
                return Ok((apply(&embedded.query(others, cx)?, cx)?, Vec::new()));
            }
            let space = Space::new(
                Dataset { description: fitted.clone(), objects: objects.clone() },
                recipe,
                cx,
            )?;
            if let Some(own) = space.base.embedded() {
                embedded.get_or_init(|| own);
            }
            let values = apply(&space.base.query(others, &space.cx)?, &space.cx)?;
            return Ok((values, space.base.notices().collect()));
        }
        let table = new.objects.into_points()?;
        let columns =
            columns_by_id(&fitted.ids, new.description.features.as_deref(), table.columns())?;
        let values = Matrix::from_fn(table.rows(), columns.len(), |i, j| table[(i, columns[j])]);
        let (distances, is_clipped) = match *self {
            Self::Kernel(diagonal) => CrossDistances::from_kernel(
                values,
                diagonal,
                recipe.geometry.unwrap_or(Geometry::Feature),
                cx,
            )?,
            Self::Squared => (CrossDistances::from_squared(values, cx)?, false),
            _ => (CrossDistances::from_distances(values, cx)?, false),
        };
        let warning = || {
            Notice::warning(
                "some kernel values are above the fitted diagonal, and count as equal to it",
            )
        };
        Ok((apply(&distances, cx)?, Vec::from_iter(is_clipped.then(warning))))
    }
}

/// The column of each fitted object: by id or, where either side has none, by position.
fn columns_by_id(ids: &[String], names: Option<&[String]>, width: usize) -> Result<Vec<usize>> {
    let places = match_names(names.unwrap_or_default(), ids)?;
    let from_zero = |all: &[String]| all.iter().zip(0..).all(|(name, k)| *name == k.to_string());
    let is_unnamed = (*ids == row_numbers(ids.len()) || from_zero(ids))
        && (names.is_some_and(from_zero) || places.iter().all(Option::is_none));
    match places.iter().position(Option::is_none) {
        None => Ok(places.into_iter().flatten().collect()),
        Some(k) if names.is_some() && !is_unnamed => Err(invalid_data!(
            "there is no column {:?}",
            ids[k]
        )
        .or(
            "a model of a matrix needs a row for each new object, and a column for each fitted one",
        )),
        Some(_) if width == ids.len() => Ok((0..width).collect()),
        Some(_) => Err(invalid_data!(
            "it has {width} columns of numbers, but needs one for each of the {} fitted objects",
            ids.len()
        )),
    }
}
