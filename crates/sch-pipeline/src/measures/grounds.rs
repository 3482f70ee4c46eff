//! The ground costs of moving mass between the bins of histograms.

use sch_base::notice::Notice;
use sch_base::resources::brief::anticipate;
use sch_base::resources::budget::{Lease, reserve};
use sch_base::text::percent;
use sch_base::{Matrix, Result, invalid_data};
use sch_combinatorial::Transport;

use super::fitting::Fitting;
use crate::dataset::{Description, InputKind, Objects, match_names};
use crate::input::{Reading, load};
use crate::settings;
use crate::spec::{Arguments, Auto, Parameter};

/// The ground of a measure that takes histograms alone.
pub(super) const GROUND_OF_BINS: Parameter =
    Parameter::word("ground", &["line", "grid", "squared", "squared-grid"]).or_file();
/// The ground of a measure that takes sets of points too.
pub(super) const GROUND: Parameter =
    Parameter::word("ground", &["line", "grid", "squared", "squared-grid", "euclidean"]).or_file();
/// The sum to which each histogram is rescaled. Tuning tries whole ones, but a spec may give any.
pub(super) const TOTAL: Parameter = Parameter {
    takes_fractions: true,
    ..Parameter::whole("total", None, Auto::Between(2.0, 32.0))
};

/// The operations that it takes to make and check one ground cost.
const WORK_PER_GROUND_COST: f64 = 20.0;
/// Rounding to whole counts gets a warning if it moves more than this share of a histogram.
const MOST_MOVED_BY_ROUNDING: f64 = 0.05;

/// Histograms, with the transport between them that the arguments describe.
pub(super) struct Histograms {
    /// A row of masses for each.
    pub objects: Objects,
    pub transport: Transport,
    /// The memory of the ground costs.
    pub lease: Lease,
}

impl Histograms {
    pub fn fit(fitting: &mut Fitting<'_>, objects: Objects) -> Result<Self> {
        let histograms = objects.into_points()?;
        let bins = histograms.columns();
        let entries = (bins as f64).powi(2);
        let what = format_args!("the ground costs of {bins} bins");
        reserve(fitting.cx, entries, what, "use fewer bins")?;
        anticipate(fitting.cx, WORK_PER_GROUND_COST * entries)?;
        if let Some(name) = &fitting.about.gap {
            let error = invalid_data!("the bin {name:?} is empty, which would shift the others");
            return Err(error.or("fill it with 0").or(settings::DROP.to(name)));
        }

        let mut transport = transport_between(bins, fitting)?;
        if let Some(total) = fitting.arguments.optional(TOTAL.key)? {
            transport = transport.with_total(total)?;
        }
        let temperature = fitting.arguments.optional("temperature")?.unwrap_or(0.0);
        let transport = transport.with_temperature(temperature)?;
        fitting.notices.extend(rounding_warning(&transport, &histograms, fitting.about));

        // The state keeps a ground that was given, for a model.
        let copies = if fitting.state.ground.is_some() { 2.0 } else { 1.0 };
        let lease = Lease::new(fitting.cx, copies * entries, 0.0);
        Ok(Self { objects: Objects::Points(histograms), transport, lease })
    }
}

/// Whether the bins are the pixels of a square image.
pub(super) fn is_on_grid(given: &Arguments) -> bool {
    matches!(given.word(GROUND.key), Some("grid" | "squared-grid"))
}

/// The reverse of [`Objects::into_histograms`].
pub(super) fn pack_histograms(histograms: Vec<Vec<f64>>) -> Result<Objects> {
    Matrix::from_rows(&histograms).map(Objects::Points)
}

/// Plain transport under the ground of the arguments.
fn transport_between(bins: usize, fitting: &mut Fitting<'_>) -> Result<Transport> {
    if let Some(names) = fitting.state.ground_names.take()
        && let Some(ground) = fitting.state.ground.take()
    {
        fitting.state.ground = Some(in_order_of_bins(ground, &names, "the ground", fitting.about)?);
    }
    if let Some(ground) = fitting.file(GROUND.key, |state| &mut state.ground, read_ground)? {
        return Transport::new(ground.clone());
    }
    let given = &fitting.arguments;
    let transport = if is_on_grid(given) { on_grid(bins)? } else { Transport::line(bins)? };
    let is_squared = matches!(given.word(GROUND.key), Some("squared" | "squared-grid"));
    Ok(if is_squared { transport.with_squared_ground() } else { transport })
}

fn on_grid(bins: usize) -> Result<Transport> {
    let side = bins.isqrt();
    if side * side != bins {
        return Err(invalid_data!("{bins} bins are no square image")
            .or("give ground=line")
            .or("a file of distances"));
    }
    Transport::grid(side, side)
}

/// A warning about the histogram that rounding to whole counts changes most, if it changes much.
fn rounding_warning(
    transport: &Transport,
    histograms: &Matrix,
    about: &Description,
) -> Option<Notice> {
    let moved_shares = histograms.iter_rows().map(|masses| transport.rounding_loss(masses));
    let (worst, moved) = moved_shares
        .enumerate()
        .max_by(|(_, a), (_, b)| a.total_cmp(b))
        .filter(|(_, moved)| *moved > MOST_MOVED_BY_ROUNDING)?;
    let share = percent(moved);
    let id = &about.ids[worst];
    let warning = format!("rounding to whole counts moves {share} of the mass of {id:?}");
    Some(Notice::warning(warning).or("raise the total"))
}

fn read_ground(file: &str, fitting: &Fitting<'_>) -> Result<Matrix> {
    let reading = Reading { kind: Some(InputKind::Distances), ..Reading::default() };
    let dataset = load(file, &reading, fitting.cx)?;
    let ground =
        dataset.objects.into_distances()?.distances(fitting.cx)?.into_owned().into_distances();
    in_order_of_bins(ground, &dataset.description.ids, file, fitting.about)
}

/// Bins go by name if the ground has their names, and else by position.
fn in_order_of_bins(
    ground: Matrix,
    ground_names: &[String],
    source: &str,
    about: &Description,
) -> Result<Matrix> {
    let bin_names = about.features.as_deref().unwrap_or_default();
    let places: Vec<usize> = match_names(ground_names, bin_names)?.into_iter().flatten().collect();
    let found = places.len();
    let bins = bin_names.len();
    if found == 0 {
        return Ok(ground);
    }
    if found != bins {
        return Err(invalid_data!("{source} names only {found} of the {bins} bins")
            .or("name all of them")
            .or("none"));
    }
    Ok(Matrix::from_fn(bins, bins, |i, j| ground[(places[i], places[j])]))
}
