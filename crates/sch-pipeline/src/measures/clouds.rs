//! Transport between clouds, which are sets of points with masses, and telling those from
//! histograms.
//!
//! Files and models give the masses as the last column of each set. This module alone splits them
//! off, into the field of a [`WeightedSet`].

use sch_base::{Matrix, Result, invalid_data, invalid_parameter};
use sch_combinatorial::{Cloud, CloudTransport, Ground, Loss};

use super::bound::Bound;
use super::compared::Compared;
use super::fitting::Fitting;
use super::grounds::GROUND;
use crate::dataset::Objects;
use crate::settings;
use crate::spec::{Arguments, Parameter};

/// `cloud` is `last` for a front end that has put the masses there itself, and must do so for new
/// objects.
pub(super) const MASSES: Parameter = Parameter::word("masses", &["equal", "last", "cloud"]);

/// Whether the spec says that the points have masses.
pub(super) fn has_masses(given: &Arguments) -> bool {
    matches!(given.word(MASSES.key), Some("last" | "cloud"))
}

/// Whether the spec names no ground, or one that applies to points.
pub(super) fn has_ground_for_points(given: &Arguments) -> bool {
    given.written(GROUND.key).is_none()
        || matches!(given.word(GROUND.key), Some("euclidean" | "squared"))
}

/// Whether the objects are clouds, and not histograms. Arrays of one shape may be either. They are
/// clouds if they have several columns, unless the ground is one of bins.
pub(super) fn are_clouds(fitting: &Fitting<'_>, objects: &Objects) -> bool {
    if are_declared_clouds(fitting) {
        return true;
    }
    match arrays_of_one_shape(objects) {
        Some(arrays) => arrays[0].columns() > 1 && has_ground_for_points(&fitting.arguments),
        None => matches!(objects, Objects::Series(_) | Objects::Sets(_)),
    }
}

/// The objects, if nothing but their shape makes clouds of them.
pub(super) fn undeclared_arrays<'a>(
    fitting: &Fitting<'_>,
    objects: &'a Objects,
) -> Option<&'a [Matrix]> {
    if are_declared_clouds(fitting) || fitting.arguments.written(GROUND.key).is_some() {
        return None;
    }
    arrays_of_one_shape(objects).filter(|arrays| arrays[0].columns() > 1)
}

fn are_declared_clouds(fitting: &Fitting<'_>) -> bool {
    let has_masses = fitting.about.has_masses || has_masses(&fitting.arguments);
    let has_euclidean_ground = fitting.arguments.word(GROUND.key) == Some("euclidean");
    has_masses || has_euclidean_ground || fitting.state.is_on_clouds
}

fn arrays_of_one_shape(objects: &Objects) -> Option<&[Matrix]> {
    let Objects::Series(arrays) = objects else { return None };
    let shape = arrays.first()?.shape();
    arrays.iter().all(|array| array.shape() == shape).then_some(arrays)
}

/// Transport between clouds, which is entropic if there is an `epsilon`.
pub(super) fn fit_clouds(
    fitting: &mut Fitting<'_>,
    objects: Objects,
    epsilon: Option<f64>,
) -> Result<Bound> {
    fitting.state.is_on_clouds = true;
    fitting.remark = Some("between sets of points".to_owned());
    if fitting.about.has_masses {
        fitting.arguments.set_word(MASSES.key, "cloud");
    }
    let given = &fitting.arguments;
    if matches!(objects, Objects::Points(_)) {
        let spec = given.spec();
        return Err(invalid_parameter!(
            "its rows are histograms, but {spec} is for sets of points"
        )
        .or("give ground=line or ground=grid")
        .or(settings::GROUP.after("gather the rows into sets with")));
    }

    let mut transport = CloudTransport::new(ground_of_points(given)?);
    let mut loss = Loss::Cost;
    if let Some(epsilon) = epsilon {
        transport = transport.with_epsilon(epsilon)?;
        loss = Loss::Divergence;
    }
    let extract = if has_masses(given) { weighted_clouds } else { uniform_clouds };
    Ok(Compared::new(transport, objects, extract)?.with_gradients().with_loss(loss).bound())
}

fn ground_of_points(given: &Arguments) -> Result<Ground> {
    match (given.written(GROUND.key), given.word(GROUND.key)) {
        (None, _) | (_, Some("euclidean")) => Ok(Ground::euclidean()),
        (_, Some("squared")) => Ok(Ground::squared()),
        (Some(name), _) => Err(invalid_parameter!(
            "it holds sets of points, but ground={name} is for the bins of histograms"
        )
        .or("give ground=euclidean or ground=squared")),
    }
}

fn uniform_clouds(sets: Objects) -> Result<Vec<Cloud>> {
    Ok(sets.into_sets()?.into_iter().map(Cloud::new).collect())
}

fn weighted_clouds(sets: Objects) -> Result<Vec<Cloud>> {
    let sets = WeightedSet::split_all(sets)?.into_iter();
    Ok(sets.map(|WeightedSet { points, masses }| Cloud::new(points).with_masses(masses)).collect())
}

/// The points of sets whose last column holds the masses.
pub(super) fn points_alone(sets: Objects) -> Result<Objects> {
    let sets = WeightedSet::split_all(sets)?.into_iter();
    Ok(Objects::Sets(sets.map(|set| set.points).collect()))
}

/// A set of points, with the mass of each.
struct WeightedSet {
    points: Matrix,
    masses: Vec<f64>,
}

impl WeightedSet {
    /// From sets whose last column holds the masses.
    fn split_all(sets: Objects) -> Result<Vec<Self>> {
        let split = |(i, set)| Self::split(set).map_err(|error| error.at_object(i));
        sets.into_sets()?.iter().enumerate().map(split).collect()
    }

    fn split(set: &Matrix) -> Result<Self> {
        if set.columns() < 2 {
            return Err(invalid_data!(
                "it has one column, which cannot hold both the points and their masses"
            ));
        }
        let dimensions = set.columns() - 1;
        Ok(Self {
            points: Matrix::from_fn(set.rows(), dimensions, |i, axis| set[(i, axis)]),
            masses: set.iter_rows().map(|row| row[dimensions]).collect(),
        })
    }
}
