//! New objects for a model that was fitted on a matrix.
//!
//! They come as a table with a row for each new object and a column for each fitted one. Its numbers are of
//! the kind that the matrix held: distances, squared distances or kernel values.

use sch_base::notice::Notice;
use sch_base::text::Rounded;
use sch_base::{
    Context, CrossDistances, Geometry, Matrix, Result, invalid_data, invalid_parameter,
};

use super::fitted::Model;
use super::reference::{Kept, KeptKernel};
use crate::dataset::{Dataset, match_names, row_numbers};
use crate::settings;

/// The share by which rounding may lift a kernel value above the diagonal.
const HARMLESS_EXCESS: f64 = 0.01;

/// The squared distances that the table stands for, with any warning about them.
pub(super) fn distances(
    model: &Model,
    new: Dataset,
    cx: &Context,
) -> Result<(CrossDistances, Vec<Notice>)> {
    if new.description.takes_absent_as_zero {
        return Err(invalid_parameter!(
            "the model was fitted on a matrix, which has no features to be absent"
        )
        .or(settings::ABSENT.after("leave out")));
    }
    let table = new.objects.densified(cx)?.into_points()?;
    let names = new.description.features.as_deref();
    let columns = columns_by_id(&model.description.ids, names, table.columns())?;
    let values = Matrix::from_fn(table.rows(), columns.len(), |i, j| table[(i, columns[j])]);

    let mut notices = Vec::new();
    let distances = match model.kept {
        Kept::Kernel(kernel) => {
            require_below_diagonal(kernel, &values)?;
            let geometry = model.recipe.geometry.unwrap_or(Geometry::Feature);
            let (distances, is_clipped) =
                CrossDistances::from_kernel(values, kernel.diagonal, geometry, cx)?;
            if is_clipped {
                notices.push(Notice::warning(
                    "some kernel values are above the fitted diagonal, and count as equal to it",
                ));
            }
            distances
        }
        Kept::Squared => CrossDistances::from_squared(values, cx)?,
        _ => CrossDistances::from_distances(values, cx)?,
    };
    Ok((distances, notices))
}

/// By the Cauchy–Schwarz inequality, no kernel value is above a constant diagonal.
fn require_below_diagonal(kernel: KeptKernel, values: &Matrix) -> Result<()> {
    let limit = kernel.diagonal + HARMLESS_EXCESS * kernel.diagonal.abs();
    match values.as_slice().iter().position(|value| *value > limit) {
        Some(position) if !kernel.clips => Err(invalid_data!(
            "their kernel is {}, above the {} of each fitted object with itself",
            Rounded(values.as_slice()[position]),
            Rounded(kernel.diagonal)
        )
        .or("compute and normalise it as the fitted kernel was")
        .at_pair(position / values.columns(), position % values.columns())),
        _ => Ok(()),
    }
}

/// The column of each fitted object, among `width` columns that may have `names`. They are matched by id or,
/// where either side has none, by position.
fn columns_by_id(ids: &[String], names: Option<&[String]>, width: usize) -> Result<Vec<usize>> {
    let columns = match_names(names.unwrap_or_default(), ids)?;
    let Some(unmatched) = columns.iter().position(Option::is_none) else {
        return Ok(columns.into_iter().flatten().collect());
    };

    let ids_are_row_numbers = *ids == row_numbers(ids.len()) || counts_from_zero(ids);
    let names_are_no_ids =
        names.is_some_and(counts_from_zero) || columns.iter().all(Option::is_none);
    let goes_by_position = names.is_none() || (ids_are_row_numbers && names_are_no_ids);
    if !goes_by_position {
        return Err(invalid_data!("there is no column {:?}", ids[unmatched]).or(
            "a model of a matrix needs a row for each new object, and a column for each fitted one",
        ));
    }
    if width != ids.len() {
        return Err(invalid_data!(
            "it has {width} columns of numbers, but needs one for each of the {} fitted objects",
            ids.len()
        ));
    }
    Ok((0..width).collect())
}

/// Whether the names are 0, 1, 2 and so on, as pandas makes them up.
fn counts_from_zero(names: &[String]) -> bool {
    names.iter().enumerate().all(|(position, name)| *name == position.to_string())
}
