//! The figure of `sch transform`: `φ` beside its measure `g`.

use sch_bernstein::{SpectralMeasure, Transform};
use sch_core::Result;

use super::axis::{Axis, extent};
use super::figure::{Figure, Grid, LEFT_MARGIN, PADDING, Panel};
use super::style::{GREY, Marker};
use super::text::text;

const PANEL_WIDTH: f64 = 340.0;
const PANEL_HEIGHT: f64 = 300.0;
const SECOND_LEFT: f64 = 2.0 * LEFT_MARGIN + PANEL_WIDTH;
const SAMPLES: u32 = 240;
/// A second difference of `ln φ` below this is the rounding of a pure power.
const LEAST_BEND: f64 = 1e-6;
/// A density is shown until its mass for each octave has fallen to this share of the largest.
const VISIBLE_SHARE: f64 = 0.1;

type Line = Vec<(f64, f64)>;

/// Draws named transformations up to the largest of `at`, or else over the range where they bend.
pub fn draw(curves: &[(String, Transform)], at: &[f64]) -> Result<Figure> {
    let mut figure = Figure::new(SECOND_LEFT + PANEL_WIDTH + PADDING);
    let (_, largest) = extent(at.iter().copied());
    let (_, first) = &curves[0];
    let last_distance = if largest > 0.0 { largest } else { 4.0 * sharpest_bend(first) };
    add_values(&mut figure, curves, last_distance)?;

    let names = curves.iter().map(|(name, _)| name.clone());
    let mut legend = Vec::from_iter((0..).map(Marker::nth).zip(names));
    let mut measures = Vec::new();
    for (k, (_, transform)) in curves.iter().enumerate() {
        // A composition has no explicit g, so its stages show theirs, under markers of their own.
        let is_composition = transform.stages().len() > 1;
        for stage in transform.stages() {
            let Some(measure) = stage.measure() else { continue };
            let marker = Marker::nth(if is_composition { legend.len() } else { k });
            if is_composition {
                legend.push((marker, format!("g of {stage:#}")));
            }
            measures.push((marker, measure));
        }
    }
    add_measures(&mut figure, &measures, last_distance);
    figure.legend("", &legend);
    Ok(figure)
}

/// A panel from the origin to a corner, with a little room above that.
fn panel_up_to((last, highest): (f64, f64), [x_title, y_title]: [&str; 2], left: f64) -> Panel {
    let top = if highest > 0.0 { 1.06 * highest } else { 1.0 };
    Panel {
        x: Axis::linear(x_title, (0.0, last), (left, left + PANEL_WIDTH)),
        y: Axis::linear(y_title, (0.0, top), (PADDING + PANEL_HEIGHT, PADDING)),
    }
}

/// The panel of `φ`.
fn add_values(
    figure: &mut Figure,
    curves: &[(String, Transform)],
    last_distance: f64,
) -> Result<()> {
    let mut lines: Vec<Line> = Vec::new();
    for (_, transform) in curves {
        let points = grid(last_distance).map(|squared| Ok((squared, transform.value(squared)?)));
        lines.push(points.collect::<Result<_>>()?);
    }
    let corner = (last_distance, highest_from(&lines, 0.0));
    let panel = panel_up_to(corner, ["Squared distance D", "φ(D)"], LEFT_MARGIN);
    figure.frame(&panel, Grid::Full);
    for (k, line) in lines.iter().enumerate() {
        let near_the_end = line[line.len() * 19 / 20];
        figure.curve(&panel, line, Marker::nth(k));
        figure.mark(panel.pixel(near_the_end), Marker::nth(k));
    }
    Ok(())
}

/// The panel of `g`: densities as curves, and atoms as stems.
fn add_measures(figure: &mut Figure, measures: &[(Marker, SpectralMeasure)], last_distance: f64) {
    let (_, widest) = extent(measures.iter().map(|(_, measure)| last_visible_rate(measure)));
    // Measures without a scale take theirs from the distances, since λ is about 1/D.
    let last_rate = if widest > 0.0 { widest } else { 16.0 / last_distance };
    let density = |measure: &SpectralMeasure| -> Line {
        grid(last_rate).skip(1).map(|rate| (rate, measure.density_at(rate))).collect()
    };
    let lines = Vec::from_iter(measures.iter().map(|(_, measure)| density(measure)));
    // A singularity at 0 must not flatten all the rest.
    let highest_density =
        highest_from(&lines, 0.0).min(1.5 * highest_from(&lines, last_rate / 50.0));
    let atoms = measures.iter().flat_map(|(_, measure)| measure.atoms());
    let (_, heaviest_atom) = extent(atoms.map(|(_, mass)| mass));
    let corner = (last_rate, highest_density.max(heaviest_atom));
    let panel = panel_up_to(corner, ["Rate λ", "g(λ); stems are atoms"], SECOND_LEFT);
    figure.frame(&panel, Grid::Full);
    for (line, (marker, measure)) in lines.iter().zip(measures) {
        if line.iter().any(|(_, density)| *density > 0.0) {
            figure.curve(&panel, line, *marker);
        }
        for (rate, mass) in measure.atoms().filter(|(rate, _)| *rate <= last_rate) {
            figure.curve(&panel, &[(rate, 0.0), (rate, mass)], *marker);
            figure.mark(panel.pixel((rate, mass)), *marker);
        }
    }
    if measures.is_empty() {
        let middle = panel.pixel((last_rate / 2.0, 0.5));
        figure.add(text("no explicit measure", middle, "middle").set("fill", GREY));
    }
}

/// The greatest height of the lines, from this `x` on.
fn highest_from(lines: &[Line], from: f64) -> f64 {
    let points = lines.iter().flatten().filter(|(x, _)| *x >= from);
    let (_, highest) = extent(points.map(|(_, y)| *y));
    highest
}

/// Points from 0 to `end`, closer together near 0, where curves are steep.
fn grid(end: f64) -> impl Iterator<Item = f64> {
    (0..=SAMPLES).map(move |k| end * (f64::from(k) / f64::from(SAMPLES)).powi(2))
}

/// The power of two at which `ln φ` bends most against `ln D`, or 1 if it is a pure power.
fn sharpest_bend(transform: &Transform) -> f64 {
    let ln_value = |power: i32| transform.value(2f64.powi(power)).map_or(f64::NAN, f64::ln);
    let bends = (-100..=100)
        .map(|power| (2.0 * ln_value(power) - ln_value(power - 1) - ln_value(power + 1), power));
    let sharpest = bends.filter(|(bend, _)| *bend > LEAST_BEND).max_by(|a, b| a.0.total_cmp(&b.0));
    sharpest.map_or(1.0, |(_, power)| 2f64.powi(power))
}

/// The `λ` up to which there is something to see, or 0 if the measure has no scale of its own.
fn last_visible_rate(measure: &SpectralMeasure) -> f64 {
    // The mass for each octave peaks where a density with a scale starts to fall away.
    let rates = Vec::from_iter((-400..=400).map(|quarter| (f64::from(quarter) / 4.0).exp2()));
    let masses = Vec::from_iter(rates.iter().map(|rate| rate * measure.density_at(*rate)));
    let (_, most) = extent(masses.iter().copied());
    let mut ends = Vec::from_iter(measure.atoms().map(|(rate, _)| 1.5 * rate));
    // A mass that is still visible at the last rate is that of a power law, which has no scale.
    if let Some(last) = masses.iter().rposition(|mass| *mass > VISIBLE_SHARE * most)
        && last + 1 < masses.len()
    {
        ends.push(1.3 * rates[last]);
    }
    let (_, last_end) = extent(ends);
    last_end
}
