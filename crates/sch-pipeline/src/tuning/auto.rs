//! The measures, transformation and method that suit each kind of object.

use sch_base::buffers::Buffers;
use sch_base::notice::Notice;
use sch_base::number::Number;
use sch_base::{Context, Error, ErrorKind, Matrix, Pairwise, Result};
use sch_classify::{Method, Transform};
use sch_core::{GowerSpace, PointSpace, VectorMeasure};
use sch_mds::Solver;

use super::plan::Plan;
use super::ranges::median_squared_distance;
use super::solver::{Limits, named_landmarks, suited_landmarks};
use super::supervision::{Supervision, Targets, renumbered};
use crate::dataset::{Dataset, FEW_CELLS, Objects, select};
use crate::measures::Measure;
use crate::space::Recipe;
use crate::spec::{MethodSpec, TransformSpec};

/// The most rows on which two measures are tried.
const MOST_TRIED_ROWS: usize = 1000;

/// The measures for some objects, by name.
#[derive(Default)]
pub(super) struct Suited {
    /// The one to take, unless that is the default of every analysis.
    pub first: Option<&'static str>,
    /// One that was rejected in its favour, by a trial that used the labels.
    pub rejected: Option<&'static str>,
    /// Those that are worth comparing with it. It may be among them.
    pub others: Vec<&'static str>,
    /// Why the first falls short.
    pub warning: Option<Notice>,
}

/// Fills in the transformation, the method and the landmarks, where the user has named none.
pub(super) fn suited_plan(
    mut recipe: Recipe,
    named: Option<MethodSpec>,
    solver: Solver,
    dataset: &Dataset,
    supervision: Supervision<'_>,
    cx: &Context,
) -> Result<Plan> {
    let mut landmarks = named_landmarks(solver)?;
    // Such a measure is fitted again for each object that is left out, which tuned ridge would multiply by
    // hundreds. With the centroid it is linear discriminant analysis.
    let uses_labels = recipe.measure.as_ref().is_some_and(Measure::uses_labels);
    if uses_labels && named.is_none() && landmarks.is_none() {
        return Ok(Plan {
            recipe,
            method: MethodSpec::Centroid,
            landmarks,
            picks_landmarks: false,
        });
    }
    // If the squared distances have the mean 1, one rate serves all data.
    let has_unit_scale = recipe.count_views(dataset) == 1
        && recipe.measure.as_ref().is_some_and(|measure| measure.descriptor.has_unit_scale);
    let (transform, limits) = if has_unit_scale {
        ("gaussian:0.25", Limits::FOR_ONE_FIT)
    } else {
        ("gaussian:auto", Limits::FOR_TUNING)
    };
    let picks_landmarks = named.is_none() && matches!(solver, Solver::Auto);
    if picks_landmarks {
        landmarks = suited_landmarks(dataset, supervision.targets.columns(), limits, cx);
    }
    let method = named.unwrap_or(MethodSpec::Ridge(Number::Auto));
    // No transformation changes the nearest neighbours, and none can be tuned within draws of `rarefy`.
    let is_tunable =
        recipe.steps.repeats().is_none() && !matches!(method, MethodSpec::Neighbours(_));
    if recipe.transforms.is_empty() && is_tunable {
        recipe.transforms = TransformSpec::parse_all(&[transform.to_owned()], cx)?;
    }
    Ok(Plan { recipe, method, landmarks, picks_landmarks })
}

/// The same plan under Laplace's kernel `exp(−ad)`, which suits a target that changes by steps, as many do in tables.
pub(super) fn with_laplace_kernel(plan: &Plan, cx: &Context) -> Result<Option<Plan>> {
    if plan.recipe.transforms.is_empty() || !matches!(plan.method, MethodSpec::Ridge(_)) {
        return Ok(None);
    }
    let transforms =
        TransformSpec::parse_all(&["power:0.5", "gaussian:auto"].map(String::from), cx)?;
    Ok(Some(Plan { recipe: Recipe { transforms, ..plan.recipe.clone() }, ..plan.clone() }))
}

/// `dataset` has the prepared objects. Of several views, the measures are for the first.
pub(super) fn suited_measures(
    dataset: &Dataset,
    supervision: Supervision<'_>,
    cx: &Context,
) -> Result<Suited> {
    let cx = &cx.beside(dataset);
    let (first, others): (Option<&'static str>, &[&'static str]) = match &dataset.objects {
        Objects::Distances(_) | Objects::Kernel(_) | Objects::Foreign(_) => (None, &[]),
        Objects::Views(views) => return suited_measures(&views[0], supervision, cx),
        Objects::Points(_) if dataset.description.levels.iter().any(Option::is_some) => {
            (Some("gower"), &[])
        }
        Objects::Points(points) => return for_rows(points, dataset, supervision, cx),
        Objects::Sparse(table) if table.shape().0 * table.shape().1 <= FEW_CELLS => {
            return for_rows(&table.to_dense(cx)?, dataset, supervision, cx);
        }
        Objects::Sparse(table)
            if table.values().iter().all(|x| *x > 0.0) && !table.totals().contains(&0.0) =>
        {
            (Some("hellinger"), &["euclidean", "jaccard"])
        }
        Objects::Sparse(_) => (Some("euclidean"), &["manhattan"]),
        Objects::Series(_) => (Some("windows"), &["gak", "dtw"]),
        Objects::Sets(_) => (Some("sliced"), &["transport"]),
        Objects::Strings(_) => (None, &["levenshtein", "alignment"]),
        Objects::Trees(_) => (Some("tree-edit"), &[]),
    };
    Ok(Suited { first, others: others.to_vec(), ..Suited::default() })
}

fn for_rows(
    points: &Matrix,
    dataset: &Dataset,
    supervision: Supervision<'_>,
    cx: &Context,
) -> Result<Suited> {
    let refusal = PointSpace::new(points.clone(), &VectorMeasure::Standardised, cx).err();
    let refusal = refusal.filter(|error| error.kind() == ErrorKind::InvalidData);
    let (name, measure) = match refusal {
        Some(_) => ("euclidean", VectorMeasure::Euclidean),
        None => ("standardised", VectorMeasure::Standardised),
    };
    let warning = refusal.map(|error| {
        Notice::of_error("the features keep their own units", &dataset.description.explain(error))
    });
    let others = vec!["standardised", "euclidean", "manhattan", "mahalanobis", "learned"];
    let mut suited = Suited { first: Some(name), rejected: None, others, warning };
    if !looks_like_abundances(points) {
        // Gower's measure also frees the features from their units, and takes a constant one.
        if suited.warning.is_some() {
            suited.others = vec!["euclidean", "manhattan", "gower", "learned"];
            if ranges_do_better(points, supervision, cx).unwrap_or(false) {
                suited.first = Some("gower");
                suited.rejected = Some(name);
                suited.warning = None;
            }
            cx.checkpoint()?;
        }
        return Ok(suited);
    }
    suited.others = vec!["hellinger", "standardised", "euclidean", "jaccard", "learned"];
    suited.rejected = Some("hellinger");
    if profiles_do_as_well(points, &measure, supervision, cx)? {
        suited.first = Some("hellinger");
        suited.rejected = Some(name);
        suited.warning = None;
    }
    Ok(suited)
}

/// Whether ridge does clearly better on a sample if each feature is divided by its range.
fn ranges_do_better(points: &Matrix, supervision: Supervision<'_>, cx: &Context) -> Result<bool> {
    /// Few enough for ridge to take no time.
    const ROWS: usize = 300;
    /// A lesser gain in the squared error may be chance, and is not worth a measure that is not Euclidean.
    const CLEARLY_LESS: f64 = 0.9;
    let sample = supervision.sample(ROWS)?;
    let rows = Matrix::from_fn(sample.len(), points.columns(), |i, k| points[(sample[i], k)]);
    let by_range = GowerSpace::new(&rows, &vec![false; rows.columns()], cx)?;
    let error_by_range = error_of_ridge(&by_range, &sample, supervision, cx)?;
    let in_units = PointSpace::new(rows, &VectorMeasure::Euclidean, cx)?;
    let error_in_units = error_of_ridge(&in_units, &sample, supervision, cx)?;
    Ok(error_by_range < CLEARLY_LESS * error_in_units)
}

/// The leave-one-out squared error of Gaussian ridge on the `sample`, whose distances are in `space`.
fn error_of_ridge(
    space: &dyn Pairwise,
    sample: &[usize],
    supervision: Supervision<'_>,
    cx: &Context,
) -> Result<f64> {
    let median = median_squared_distance(space, &Vec::from_iter(0..sample.len()), cx)?;
    let ridge = Method::ridge().transform(Transform::gaussian(median.recip())?);
    let ridge = supervision.for_subset(ridge, sample);
    let error = match supervision.targets {
        Targets::Classes(groups) => {
            let (_, classes) = renumbered(groups, sample);
            ridge.fit(space, &classes, cx)?.chosen_trial().map(|trial| trial.error())
        }
        Targets::Numbers(values) => {
            let regressor = ridge.regress(space, &select(values, sample), cx)?;
            regressor.chosen_trial().map(|trial| trial.leave_one_out().powi(2))
        }
    };
    Ok(error.unwrap_or(f64::INFINITY))
}

/// Whether the nearest centroid does as well on the rows' shares as under the `plain` measure. Shares leave out
/// the totals, which may be just what tells the classes apart.
fn profiles_do_as_well(
    points: &Matrix,
    plain: &VectorMeasure,
    supervision: Supervision<'_>,
    cx: &Context,
) -> Result<bool> {
    let sample = supervision.sample(MOST_TRIED_ROWS)?;
    let (_, classes) = renumbered(&supervision.targets.as_groups(), &sample);
    let method = supervision.for_subset(Method::centroid(), &sample);
    let weight_right = |measure: &VectorMeasure| {
        let rows = Matrix::from_rows(&Vec::from_iter(sample.iter().map(|&i| points.row(i))))?;
        let fitted = method.fit(&PointSpace::new(rows, measure, cx)?, &classes, cx)?;
        let right = (0..sample.len()).filter(|&k| fitted.leave_one_out()[k] == classes[k]);
        Ok::<f64, Error>(right.map(|k| supervision.weight(sample[k])).sum())
    };
    // A sample may have a constant feature, or a single class, where the whole has not.
    let of_rows = weight_right(plain).or_else(|_| weight_right(&VectorMeasure::Euclidean));
    let of_profiles = weight_right(&VectorMeasure::Hellinger);
    cx.checkpoint()?;
    Ok(of_profiles.unwrap_or(0.0) >= of_rows.unwrap_or(0.0))
}

/// Counts or shares that are mostly zeros, with no empty row.
fn looks_like_abundances(points: &Matrix) -> bool {
    /// Shares that were rounded have totals within this factor of each other.
    const SPREAD_OF_TOTALS: f64 = 1.02;
    let values = points.as_slice();
    let zeros = values.iter().filter(|value| **value == 0.0).count();
    let is_non_negative = values.iter().all(|value| *value >= 0.0);
    if !is_non_negative || 2 * zeros <= values.len() {
        return false;
    }
    let totals = || points.iter_rows().map(|row| row.iter().sum::<f64>());
    let least_total = totals().fold(f64::INFINITY, f64::min);
    let are_shares = totals().all(|total| total < SPREAD_OF_TOTALS * least_total);
    let are_counts = values.iter().all(|value| value.fract() == 0.0);
    least_total > 0.0 && (are_shares || are_counts)
}
