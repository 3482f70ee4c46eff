//! The figure of `sch transform`: `φ` beside its measure `g`.

use sch_bernstein::{SpectralMeasure, Transform};
use sch_core::Result;

use super::axis::{Axis, extent};
use super::figure::{Figure, MARGIN, PADDING, Panel, text};
use super::style::{GREY, Marker};

const PANEL: (f64, f64) = (340.0, 300.0);
const SAMPLES: u32 = 240;

/// Draws named transformations up to the largest of `at`, or else over the range where they bend.
pub fn draw(curves: &[(String, Transform)], at: &[f64]) -> Result<Figure> {
    let second_left = 2.0 * MARGIN.0 + PANEL.0;
    let mut figure = Figure::new(second_left + PANEL.0 + PADDING);
    let frame = |titles: [&str; 2], left: f64, (across, up): (f64, f64)| Panel {
        x: Axis::linear(titles[0], (0.0, across), (left, left + PANEL.0)),
        y: Axis::linear(
            titles[1],
            (0.0, if up > 0.0 { 1.06 * up } else { 1.0 }),
            (PADDING + PANEL.1, PADDING),
        ),
    };
    let mut legend: Vec<(Marker, String)> =
        (0..).map(Marker::nth).zip(curves.iter().map(|(name, _)| name.clone())).collect();

    let reach = Some(extent(at.iter().copied()).1)
        .filter(|reach| *reach > 0.0)
        .unwrap_or_else(|| 4.0 * bend(&curves[0].1));
    let sample = |transform: &Transform| -> Result<Vec<_>> {
        grid(reach).map(|d| Ok((d, transform.value(d)?))).collect()
    };
    let lines: Vec<_> =
        curves.iter().map(|(_, transform)| sample(transform)).collect::<Result<_>>()?;
    let top = extent(lines.iter().flatten().map(|point| point.1)).1;
    let panel = frame(["Squared distance D", "φ(D)"], MARGIN.0, (reach, top));
    figure.frame(&panel, true);
    for (line, (marker, _)) in lines.iter().zip(&legend) {
        figure.curve(&panel, line, *marker);
        figure.mark(panel.pixel(line[line.len() * 19 / 20]), *marker);
    }

    // A composition has no explicit g, so its stages show theirs.
    let mut measures: Vec<(Marker, SpectralMeasure)> = Vec::new();
    for (k, (_, transform)) in curves.iter().enumerate() {
        for (stage, measure) in
            transform.stages().iter().filter_map(|stage| Some((stage, stage.measure()?)))
        {
            if transform.stages().len() > 1 {
                legend.push((Marker::nth(legend.len()), format!("g of {stage:#}")));
            }
            measures.push((
                Marker::nth(if transform.stages().len() > 1 { legend.len() - 1 } else { k }),
                measure,
            ));
        }
    }
    let widest = extent(measures.iter().map(|(_, measure)| spread(measure))).1;
    let widest = if widest > 0.0 { widest } else { 16.0 / reach };
    let density = |measure: &SpectralMeasure| -> Vec<_> {
        grid(widest).skip(1).map(|rate| (rate, measure.density_at(rate))).collect()
    };
    let lines: Vec<_> = measures.iter().map(|(_, measure)| density(measure)).collect();
    // A singularity at 0 must not flatten all the rest.
    let tallest = |from: f64| {
        extent(lines.iter().flatten().filter(|point| point.0 >= from).map(|point| point.1)).1
    };
    let masses = measures.iter().flat_map(|(_, measure)| measure.atoms()).map(|(_, mass)| mass);
    let top = tallest(0.0).min(1.5 * tallest(widest / 50.0)).max(extent(masses).1);
    let panel = frame(["Rate λ", "g(λ); stems are atoms"], second_left, (widest, top));
    figure.frame(&panel, true);
    for (line, (marker, measure)) in lines.iter().zip(&measures) {
        if line.iter().any(|point| point.1 > 0.0) {
            figure.curve(&panel, line, *marker);
        }
        for (rate, mass) in measure.atoms().filter(|(rate, _)| *rate <= widest) {
            figure.curve(&panel, &[(rate, 0.0), (rate, mass)], *marker);
            figure.mark(panel.pixel((rate, mass)), *marker);
        }
    }
    if measures.is_empty() {
        figure.add(
            text("no explicit measure", panel.pixel((widest / 2.0, 0.5)), "middle")
                .set("fill", GREY),
        );
    }
    figure.legend("", &legend);
    Ok(figure)
}

/// Points from 0 to `end`, closer together near 0, where curves are steep.
fn grid(end: f64) -> impl Iterator<Item = f64> {
    (0..=SAMPLES).map(move |k| end * (f64::from(k) / f64::from(SAMPLES)).powi(2))
}

/// The power of two at which `ln φ` bends most against `ln D`, or 1 if it is a pure power.
fn bend(transform: &Transform) -> f64 {
    let ln_value = |power: i32| transform.value(2f64.powi(power)).map_or(f64::NAN, f64::ln);
    let bends = (-100..=100)
        .map(|power| (2.0 * ln_value(power) - ln_value(power - 1) - ln_value(power + 1), power));
    let sharpest = bends.filter(|(bend, _)| *bend > 1e-6).max_by(|a, b| a.0.total_cmp(&b.0));
    sharpest.map_or(1.0, |(_, power)| 2f64.powi(power))
}

/// The `λ` up to which there is something to see, or 0 if the measure has no scale of its own.
fn spread(measure: &SpectralMeasure) -> f64 {
    // The mass for each octave peaks where a density with a scale starts to fall away.
    let masses = (-400..=400)
        .map(|k| (f64::from(k) / 4.0).exp2())
        .map(|rate| (rate, rate * measure.density_at(rate)));
    let masses: Vec<(f64, f64)> = masses.collect();
    let most = extent(masses.iter().map(|(_, mass)| *mass)).1;
    let last = masses
        .iter()
        .rposition(|(_, mass)| *mass > 0.1 * most)
        .filter(|last| last + 1 < masses.len());
    let atoms = measure.atoms().map(|(rate, _)| 1.5 * rate);
    extent(atoms.chain(last.map(|last| 1.3 * masses[last].0))).1
}
