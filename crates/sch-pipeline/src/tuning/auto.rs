//! The measure, transformation and method that suit each kind of object.

use sch_base::notice::Notice;
use sch_base::number::Number;
use sch_base::resources::budget::holding;
use sch_base::way_out::{Cause, Setting};
use sch_base::{Context, Error, ErrorKind, Geometry, Matrix, Result};
use sch_classify::{Accuracy, Method};
use sch_core::{PointSpace, VectorMeasure};

use super::candidates::room_for_ridge;
use super::lesson::Lesson;
use super::plan::Plan;
use crate::dataset::{Dataset, FEW_CELLS, Objects};
use crate::measures::evenly;
use crate::space::Recipe;
use crate::spec::{MethodSpec, TransformSpec};

/// The most objects for ridge, which takes time n³ for each value of a transformation. Both limits
/// stand for about a minute on two cores.
const MOST_FOR_ONE_RIDGE: usize = 6000;
const MOST_FOR_TUNED_RIDGE: usize = 2000;
/// The most rows on which two measures are tried.
const MOST_TRIED_ROWS: usize = 1000;

/// Fills in what the user has not named, and adds any warning to the dataset's notices.
pub(crate) fn suited_plan(
    mut recipe: Recipe,
    method: Option<MethodSpec>,
    dataset: &mut Dataset,
    lesson: Lesson<'_>,
    cx: &Context,
) -> Result<Plan> {
    // Any other geometry is for the kernel that is the default.
    if recipe.measure.is_none() && recipe.geometry.is_none_or(|own| own == Geometry::Relative) {
        let (name, warning) =
            suited_measure(&*recipe.prepared(dataset, cx)?, &lesson.goal.as_groups(), cx)?;
        recipe.measure = name.map(str::parse).transpose()?;
        recipe.geometry =
            recipe.geometry.or((name == Some("alignment")).then_some(Geometry::Relative));
        dataset.description.notices.extend(warning);
    }
    // The squared distances of `windows` have the mean 1, so one rate serves all data.
    let is_windows = recipe.measure.as_ref().is_some_and(|own| own.descriptor.name == "windows");
    let (transform, most) = match is_windows {
        true => ("gaussian:0.25", MOST_FOR_ONE_RIDGE),
        false => ("gaussian:auto", MOST_FOR_TUNED_RIDGE),
    };
    let method = method.or(lesson.landmarks.map(|_| MethodSpec::Ridge(Number::Auto)));
    let method = method.unwrap_or_else(|| suited_method(dataset, most, cx));
    // No transformation changes the nearest neighbours.
    let is_tunable = recipe.steps.repeats().is_none();
    if recipe.transforms.is_empty() && is_tunable && !matches!(method, MethodSpec::Neighbours(_)) {
        recipe.transforms = TransformSpec::parse_all(&[transform.to_owned()], cx)?;
    }
    Ok(Plan { recipe, method })
}

fn suited_method(dataset: &mut Dataset, most_for_ridge: usize, cx: &Context) -> MethodSpec {
    let n = dataset.objects.count();
    let cause = "the nearest neighbours are used, though ridge is usually more accurate";
    let warning = match room_for_ridge(dataset, cx) {
        _ if n > most_for_ridge => Notice::warning(format!("{cause}: it is slow for {n} objects"))
            .or(Setting::Solver.to("landmark:1000"))
            .or("to wait for it, name the method ridge"),
        Err(error) if error.typed_cause() == Some(Cause::Memory) => Notice::of_error(cause, &error),
        _ => return MethodSpec::Ridge(Number::Auto),
    };
    dataset.description.notices.push(warning);
    MethodSpec::Neighbours(Some(Number::Auto))
}

fn suited_measure(
    dataset: &Dataset,
    groups: &[usize],
    cx: &Context,
) -> Result<(Option<&'static str>, Option<Notice>)> {
    let of_rows = |points: &Matrix| {
        let (name, refusal) =
            measure_of_rows(points, groups, &holding(cx, dataset.working_size()))?;
        let warning = |error| {
            Notice::of_error(
                "the features keep their own units",
                &dataset.description.explain(error),
            )
        };
        Ok((Some(name), refusal.map(warning)))
    };
    let name = match &dataset.objects {
        Objects::Distances(_) | Objects::Kernel(_) => return Ok((None, None)),
        Objects::Points(_) if dataset.description.levels.iter().any(Option::is_some) => "gower",
        Objects::Points(points) => return of_rows(points),
        Objects::Sparse(table) if table.shape().0 * table.shape().1 <= FEW_CELLS => {
            return of_rows(&table.to_dense(cx)?);
        }
        Objects::Sparse(table)
            if table.values().iter().all(|x| *x > 0.0) && !table.totals().contains(&0.0) =>
        {
            "hellinger"
        }
        Objects::Sparse(_) => "euclidean",
        Objects::Series(_) => "windows",
        Objects::Sets(_) => "sliced",
        Objects::Strings(strings) if look_like_proteins(strings) => "alignment",
        Objects::Strings(_) => "levenshtein",
        Objects::Trees(_) => "tree-edit",
    };
    Ok((Some(name), None))
}

/// Also returns why the features cannot be standardised, if that decides it.
fn measure_of_rows(
    points: &Matrix,
    groups: &[usize],
    cx: &Context,
) -> Result<(&'static str, Option<Error>)> {
    let refusal = PointSpace::new(points.clone(), &VectorMeasure::Standardised, cx).err();
    let refusal = refusal.filter(|error| error.kind() == ErrorKind::InvalidData);
    let (name, measure) = match refusal {
        Some(_) => ("euclidean", VectorMeasure::Euclidean),
        None => ("standardised", VectorMeasure::Standardised),
    };
    if !looks_like_abundances(points) {
        return Ok((name, refusal));
    }
    // Profiles leave out the totals, which may be just what tells the classes apart.
    let sample = evenly(groups.len(), MOST_TRIED_ROWS);
    let mut classes = Vec::from_iter(sample.iter().map(|&i| groups[i]));
    let present = std::collections::BTreeSet::from_iter(classes.iter().copied());
    classes.iter_mut().for_each(|class| *class = present.range(..*class).count());
    let right = |measure: &VectorMeasure| {
        let rows = Matrix::from_rows(&Vec::from_iter(sample.iter().map(|&i| points.row(i))))?;
        let fitted = Method::centroid().fit(&PointSpace::new(rows, measure, cx)?, &classes, cx)?;
        Ok::<_, Error>(Accuracy::of(classes.iter().zip(fitted.leave_one_out())).correct())
    };
    // A sample may have a constant feature, or a single class, where the whole has not.
    let plain = right(&measure).or_else(|_| right(&VectorMeasure::Euclidean)).unwrap_or(0);
    let of_profiles = right(&VectorMeasure::Hellinger).unwrap_or(0);
    cx.checkpoint()?;
    Ok(if of_profiles >= plain { ("hellinger", None) } else { (name, refusal) })
}

/// Counts or shares that are mostly zeros, with no empty row.
fn looks_like_abundances(points: &Matrix) -> bool {
    let (values, total) = (points.as_slice(), |row: &[f64]| row.iter().sum::<f64>());
    let is_share = |row| (total(row) / total(points.row(0)) - 1.0).abs() < 0.01;
    values.iter().all(|value| *value >= 0.0)
        && 2 * values.iter().filter(|value| **value == 0.0).count() > values.len()
        && points.iter_rows().all(|row| total(row) > 0.0)
        && (values.iter().all(|value| value.fract() == 0.0) || points.iter_rows().all(is_share))
}

/// Longer than words, in the letters of BLOSUM62, and not mostly in those of DNA.
fn look_like_proteins(strings: &[String]) -> bool {
    let letters = || strings.iter().flat_map(|text| text.bytes());
    let count = letters().count();
    count >= 30 * strings.len()
        && letters().all(|letter| b"ARNDCQEGHILKMFPSTWYVBZX*".contains(&letter))
        && 2 * letters().filter(|letter| b"ACGTN".contains(letter)).count() < count
}
