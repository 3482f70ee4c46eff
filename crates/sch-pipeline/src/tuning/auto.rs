//! The measure, transformation and method that suit each kind of object.

use sch_base::notice::Notice;
use sch_base::number::Number;
use sch_base::resources::budget::room;
use sch_base::{Context, ErrorKind, Matrix, Result};
use sch_core::internal::linalg::EIGEN_COPIES;
use sch_core::{PointSpace, VectorMeasure};

use super::plan::Plan;
use crate::dataset::{Dataset, Objects};
use crate::space::Recipe;
use crate::spec::{MethodSpec, TransformSpec};

/// The most objects for ridge, which takes time n³ for each value of a transformation. Both limits
/// stand for about a minute on two cores.
const MOST_FOR_ONE_RIDGE: usize = 6000;
const MOST_FOR_TUNED_RIDGE: usize = 2000;

/// Fills in what the user has not named. `is_weighted` leaves only the centroid.
pub(crate) fn suited_plan(
    mut recipe: Recipe,
    method: Option<MethodSpec>,
    is_weighted: bool,
    dataset: &mut Dataset,
    cx: &Context,
) -> Result<Plan> {
    if recipe.measure.is_none() {
        recipe.measure = suited_measure(dataset, cx).map(str::parse).transpose()?;
    }
    // The squared distances of `windows` have the mean 1, so one rate serves all data.
    let is_windows = recipe.measure.as_ref().is_some_and(|own| own.descriptor.name == "windows");
    let (transform, most) = match is_windows {
        true => ("gaussian:0.25", MOST_FOR_ONE_RIDGE),
        false => ("gaussian:auto", MOST_FOR_TUNED_RIDGE),
    };
    let n = dataset.objects.count();
    // The distances take one more matrix, and embedded objects up to half of the memory.
    let share =
        if matches!(dataset.objects, Objects::Series(_) | Objects::Sets(_)) { 0.5 } else { 1.0 };
    let size = (EIGEN_COPIES + 2.0) * (n as f64).powi(2);
    let method = method.unwrap_or(match n {
        _ if is_weighted => MethodSpec::Centroid,
        _ if n <= most && size <= share * (room(cx) - dataset.working_size()) => {
            MethodSpec::Ridge(Number::Auto)
        }
        _ => MethodSpec::Neighbours(Some(Number::Auto)),
    });
    // No transformation changes the nearest neighbours.
    if recipe.transforms.is_empty() && !matches!(method, MethodSpec::Neighbours(_)) {
        recipe.transforms = TransformSpec::parse_all(&[transform.to_owned()], cx)?;
    }
    Ok(Plan { recipe, method })
}

fn suited_measure(dataset: &mut Dataset, cx: &Context) -> Option<&'static str> {
    Some(match &dataset.objects {
        Objects::Distances(_) | Objects::Kernel(_) => return None,
        Objects::Points(points) if looks_like_abundances(points) => "hellinger",
        Objects::Points(points) => {
            match PointSpace::new(points.clone(), &VectorMeasure::Standardised, cx) {
                Err(error) if error.kind() == ErrorKind::InvalidData => {
                    let error = dataset.description.explain(error);
                    let warning = Notice::of_error("the features keep their own units", &error);
                    dataset.description.notices.push(warning);
                    "euclidean"
                }
                _ => "standardised",
            }
        }
        Objects::Series(_) => "windows",
        Objects::Sets(_) => "sliced",
        Objects::Strings(strings) if look_like_proteins(strings) => "alignment",
        Objects::Strings(_) => "levenshtein",
        Objects::Trees(_) => "tree-edit",
    })
}

/// Mostly zeros and never negative, with no empty row. Standardising would magnify the rare features.
fn looks_like_abundances(points: &Matrix) -> bool {
    let values = points.as_slice();
    values.iter().all(|value| *value >= 0.0)
        && 2 * values.iter().filter(|value| **value == 0.0).count() > values.len()
        && points.iter_rows().all(|row| row.iter().any(|value| *value > 0.0))
}

/// Longer than words, in the letters of BLOSUM62, and not mostly in those of DNA.
fn look_like_proteins(strings: &[String]) -> bool {
    let letters = || strings.iter().flat_map(|text| text.bytes());
    let count = letters().count();
    count >= 30 * strings.len()
        && letters().all(|letter| b"ARNDCQEGHILKMFPSTWYVBZX*".contains(&letter))
        && 2 * letters().filter(|letter| b"ACGTN".contains(letter)).count() < count
}
