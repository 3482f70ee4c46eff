//! Optimal transport between histograms.

use sch_base::notice::Notice;
use sch_base::resources::brief::anticipate;
use sch_base::resources::budget::reserve;
use sch_base::text::percent;
use sch_base::way_out::Setting;
use sch_base::{Matrix, Result, invalid_data};
use sch_combinatorial::Transport;

use crate::dataset::{InputKind, Objects, match_names};
use crate::input::{Reading, load};
use crate::measures::descriptor::{Bound, Compares, Descriptor, Fitting, Part};
use crate::spec::{Auto, Parameter};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "transport",
    compares: Compares::Histograms,
    summary: "the earth mover's distance",
    euclidean: "above temperature 0, if exp(−ground/T) is positive definite",
    parameters: &[GROUND, TOTAL, Parameter::temperature("temperature", "0")],
    fit,
    ..Descriptor::USUAL
};

fn fit(fitting: &mut Fitting<'_>, objects: Objects) -> Result<Bound> {
    let (transport, histograms) = plans(fitting, objects)?;
    Bound::costs(transport, histograms, Objects::into_histograms)
}

pub(super) const GROUND: Parameter =
    Parameter { takes_file: true, ..Parameter::word("ground", &["line", "grid"]) };
pub(super) const TOTAL: Parameter = Parameter {
    takes_fractions: true,
    ..Parameter::whole("total", None, Auto::Between(2.0, 32.0))
};

/// The transport that the arguments describe, and the objects as histograms.
pub(super) fn plans(fitting: &mut Fitting<'_>, objects: Objects) -> Result<(Transport, Objects)> {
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
    let transport = match (fitting.file("ground", read_ground)?, given.word("ground")) {
        (Some(Part::Matrix(ground)), _) => Transport::new(ground.clone())?,
        (_, Some("grid")) if side * side == bins => Transport::grid(side, side)?,
        (_, Some("grid")) => {
            return Err(invalid_data!("{bins} bins are no square image")
                .or("give ground=line")
                .or("a file of distances"));
        }
        _ => Transport::line(bins)?,
    };
    let transport =
        given.optional("total")?.into_iter().try_fold(transport, Transport::with_total)?;
    let transport = transport.with_temperature(given.number("temperature")?)?;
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
    Ok((transport, Objects::Points(histograms)))
}

/// Bins go by name if the file has their names, and else by position.
fn read_ground(file: &str, fitting: &Fitting<'_>) -> Result<Part> {
    let reading = Reading { kind: Some(InputKind::Distances), ..Reading::default() };
    let (dataset, names) =
        (load(file, &reading, fitting.cx)?, fitting.about.features.as_deref().unwrap_or_default());
    let ground =
        dataset.objects.into_distances()?.distances(fitting.cx)?.into_owned().into_distances();
    let places: Vec<usize> =
        match_names(&dataset.description.ids, names)?.into_iter().flatten().collect();
    match (places.len(), names.len()) {
        (0, _) => Ok(Part::Matrix(ground)),
        (found, bins) if found == bins => {
            Ok(Part::Matrix(Matrix::from_fn(bins, bins, |i, j| ground[(places[i], places[j])])))
        }
        (found, bins) => Err(invalid_data!("{file} names only {found} of the {bins} bins")
            .or("name all of them")
            .or("none")),
    }
}
