//! The costs of moving mass, between the bins of histograms or between the points of sets.

use sch_base::notice::Notice;
use sch_base::resources::brief::anticipate;
use sch_base::resources::budget::{Lease, reserve};
use sch_base::text::percent;
use sch_base::way_out::Setting;
use sch_base::{Matrix, Result, invalid_data, invalid_parameter};
use sch_combinatorial::{Cloud, CloudTransport, Ground, Loss, Transport};

use super::costs::Compared;
use super::descriptor::{Bound, Fitting, Part};
use crate::dataset::{Description, InputKind, Objects, match_names};
use crate::input::{Reading, load};
use crate::spec::{Arguments, Auto, Parameter};

pub(super) const GROUND: Parameter = Parameter {
    takes_file: true,
    ..Parameter::word("ground", &["line", "grid", "squared", "squared-grid", "euclidean"])
};
pub(super) const TOTAL: Parameter = Parameter {
    takes_fractions: true,
    ..Parameter::whole("total", None, Auto::Between(2.0, 32.0))
};
/// `cloud` is `last` for a front end that has put the masses there itself, and must do so for new objects.
pub(super) const MASSES: Parameter = Parameter::word("masses", &["equal", "last", "cloud"]);
/// In the state, this key makes any part of the objects be taken as the whole was.
pub(super) const CLOUDS: &str = "clouds";
/// Until the measure is fitted, the state has here the names of the bins of a ground that came as an array.
pub(super) const BINS: &str = "bins";

/// Whether the objects are sets of points, and not histograms. Arrays of one shape with several columns may
/// be either. They are histograms if the ground is one of bins. With no ground they are refused if
/// `may_flatten` says that they could be histograms.
pub(super) fn are_clouds(
    fitting: &mut Fitting<'_>,
    objects: &Objects,
    may_flatten: &dyn Fn(&[Matrix]) -> bool,
) -> Result<bool> {
    if fitting.about.has_masses {
        fitting.arguments.set_word(MASSES.key, "cloud");
    }
    let given = &fitting.arguments;
    let ground = given.written(GROUND.key).map(|_| given.word(GROUND.key));
    let is_stated = ground == Some(Some("euclidean"))
        || has_masses(given)
        || fitting.state.contains_key(CLOUDS);
    let are_clouds = match objects {
        _ if is_stated => true,
        Objects::Series(all) if all.iter().all(|own| own.shape() == all[0].shape()) => {
            let is_flat = ground.is_none() && all[0].columns() > 1 && may_flatten(all);
            if is_flat && !fitting.is_stored {
                let (rows, columns) = all[0].shape();
                return Err(invalid_parameter!(
                    "each array of {rows} × {columns} numbers may be a histogram or a set of points"
                )
                .or("give ground=grid if it is an image")
                .or("ground=euclidean if its rows are points")
                .or("ground=line if its bins are on a line"));
            }
            matches!(ground, None | Some(Some("squared"))) && all[0].columns() > 1 && !is_flat
        }
        other => matches!(other, Objects::Series(_) | Objects::Sets(_)),
    };
    if are_clouds {
        fitting.state.insert(CLOUDS.to_owned(), Part::Flag);
    }
    Ok(are_clouds)
}

/// Transport between sets of points, which is entropic if there is an `epsilon`.
pub(super) fn clouds(
    fitting: &mut Fitting<'_>,
    objects: Objects,
    epsilon: Option<f64>,
) -> Result<Bound> {
    let given = &fitting.arguments;
    if matches!(objects, Objects::Points(_)) {
        return Err(invalid_parameter!(
            "its rows are histograms, but {} is for sets of points",
            given.spec()
        )
        .or("give ground=line or ground=grid")
        .or(Setting::Group.after("gather the rows into sets with")));
    }
    let ground = match (given.written(GROUND.key), given.word(GROUND.key)) {
        (None, _) | (_, Some("euclidean")) => Ground::euclidean(),
        (_, Some("squared")) => Ground::squared(),
        (Some(name), _) => {
            return Err(invalid_parameter!(
                "it holds sets of points, but ground={name} is for the bins of histograms"
            )
            .or("give ground=euclidean or ground=squared"));
        }
    };
    let transport =
        epsilon.into_iter().try_fold(CloudTransport::new(ground), CloudTransport::with_epsilon)?;
    fitting.remark = Some("between sets of points".to_owned());
    let extract = if has_masses(&fitting.arguments) {
        with_masses
    } else {
        |sets: Objects| Ok(sets.into_sets()?.into_iter().map(Cloud::new).collect())
    };
    let loss = if epsilon.is_some() { Loss::Divergence } else { Loss::Cost };
    Ok(Compared::new(transport, objects, extract)?.differentiable().centred_by(loss).bound())
}

pub(super) fn has_masses(given: &Arguments) -> bool {
    matches!(given.word(MASSES.key), Some("last" | "cloud"))
}

/// The last column of each set holds the masses of its points.
fn with_masses(sets: Objects) -> Result<Vec<Cloud>> {
    let split = |(k, set): (usize, &Matrix)| {
        let Some(last) = set.columns().checked_sub(1).filter(|last| *last > 0) else {
            return Err(invalid_data!(
                "it has one column, which cannot hold both the points and their masses"
            )
            .at_object(k));
        };
        let points = Matrix::from_fn(set.rows(), last, |i, axis| set[(i, axis)]);
        Ok(Cloud::new(points).with_masses(set.iter_rows().map(|row| row[last]).collect()))
    };
    sets.into_sets()?.iter().enumerate().map(split).collect()
}

pub(super) fn packed(histograms: Vec<Vec<f64>>) -> Result<Objects> {
    Matrix::from_rows(&histograms).map(Objects::Points)
}

/// The transport that the arguments describe, the objects as histograms, and the memory of the ground costs.
pub(super) fn plans(
    fitting: &mut Fitting<'_>,
    objects: Objects,
) -> Result<(Transport, Objects, Lease)> {
    let (histograms, given) = (objects.into_points()?, fitting.arguments.clone());
    let (bins, side) = (histograms.columns(), histograms.columns().isqrt());
    reserve(
        fitting.cx,
        (bins as f64).powi(2),
        format_args!("the ground costs of {bins} bins"),
        "use fewer bins",
    )?;
    anticipate(fitting.cx, 20.0 * (bins as f64).powi(2))?;
    if let Some(name) = &fitting.about.gap {
        let error = invalid_data!("the bin {name:?} is empty, which would shift the others");
        return Err(error.or("fill it with 0").or(Setting::Drop.to(name)));
    }
    if let (Some(Part::Text(own)), Some(Part::Matrix(ground))) =
        (fitting.state.remove(BINS), fitting.state.get_mut(GROUND.key))
    {
        let own = Vec::from_iter(own.split('\n').map(str::to_owned));
        *ground = in_order(ground.clone(), &own, "the ground", fitting.about)?;
    }
    let transport = match (fitting.file("ground", read_ground)?, given.word("ground")) {
        (Some(Part::Matrix(ground)), _) => Transport::new(ground.clone())?,
        (_, Some("grid" | "squared-grid")) if side * side == bins => Transport::grid(side, side)?,
        (_, Some("grid" | "squared-grid")) => {
            return Err(invalid_data!("{bins} bins are no square image")
                .or("give ground=line")
                .or("a file of distances"));
        }
        _ => Transport::line(bins)?,
    };
    let is_squared = matches!(given.word("ground"), Some("squared" | "squared-grid"));
    let transport = if is_squared { transport.with_squared_ground() } else { transport };
    let transport =
        given.optional("total")?.into_iter().try_fold(transport, Transport::with_total)?;
    let transport = transport.with_temperature(given.optional("temperature")?.unwrap_or(0.0))?;
    let losses = histograms.iter_rows().map(|masses| transport.rounding_loss(masses)).enumerate();
    if let Some((i, loss)) =
        losses.max_by(|a, b| a.1.total_cmp(&b.1)).filter(|(_, loss)| *loss > 0.05)
    {
        let (share, id) = (percent(loss), &fitting.about.ids[i]);
        let warning = Notice::warning(format!(
            "rounding to whole counts moves {share} of the mass of {id:?}"
        ));
        fitting.notices.push(warning.or("raise the total"));
    }
    // The state keeps a ground that was given, for a model.
    let copies = if fitting.state.contains_key(GROUND.key) { 2.0 } else { 1.0 };
    let lease = Lease::new(fitting.cx, copies * (bins as f64).powi(2), 0.0);
    Ok((transport, Objects::Points(histograms), lease))
}

fn read_ground(file: &str, fitting: &Fitting<'_>) -> Result<Part> {
    let reading = Reading { kind: Some(InputKind::Distances), ..Reading::default() };
    let dataset = load(file, &reading, fitting.cx)?;
    let ground =
        dataset.objects.into_distances()?.distances(fitting.cx)?.into_owned().into_distances();
    in_order(ground, &dataset.description.ids, file, fitting.about).map(Part::Matrix)
}

/// Bins go by name if the ground has their names, and else by position.
fn in_order(ground: Matrix, own: &[String], source: &str, about: &Description) -> Result<Matrix> {
    let names = about.features.as_deref().unwrap_or_default();
    let places: Vec<usize> = match_names(own, names)?.into_iter().flatten().collect();
    match (places.len(), names.len()) {
        (0, _) => Ok(ground),
        (found, bins) if found == bins => {
            Ok(Matrix::from_fn(bins, bins, |i, j| ground[(places[i], places[j])]))
        }
        (found, bins) => Err(invalid_data!("{source} names only {found} of the {bins} bins")
            .or("name all of them")
            .or("none")),
    }
}
