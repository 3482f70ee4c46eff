//! The figure of `sch regress`: the predicted values against the true ones, above what was tuned.

use sch_base::text::Rounded;
use sch_pipeline::analyses::regress::RegressOutcome;

use super::axis::extent;
use super::figure::{Figure, Grid, LEFT_MARGIN, PADDING, Panel};
use super::scatter::scatter;
use super::style::Marker;
use super::text::{text, with_minus_signs};
use super::traces::axis_around;
use super::{sweep, weights};

pub fn draw(outcome: &RegressOutcome) -> Figure {
    let mut panels = vec![(outcome.name_of_held_out(), &outcome.leave_one_out)];
    if let Some((_, tested)) = &outcome.test
        && tested.pairs().next().is_some()
    {
        panels.push(("Test", tested));
    }
    // The panels are square, and line up with those of the sweeps below.
    let side = sweep::PANEL_WIDTH;
    let step = LEFT_MARGIN + side + PADDING;
    let columns = panels.len().max(outcome.sweeps.len().min(sweep::PANELS_IN_A_ROW));
    let mut figure = Figure::new(step * columns as f64);
    let all_pairs = panels.iter().flat_map(|(_, predicted)| predicted.pairs());
    let (low, high) = extent(all_pairs.flat_map(<[f64; 2]>::from));
    let top = 2.0 * PADDING;
    let bottom = top + side;
    for (k, (name, predicted)) in panels.into_iter().enumerate() {
        let left = LEFT_MARGIN + step * k as f64;
        let right = left + side;
        let panel = Panel {
            x: axis_around(&format!("True {}", outcome.target), [low, high], (left, right)),
            y: axis_around(&format!("Predicted {}", outcome.target), [low, high], (bottom, top)),
        };
        figure.frame(&panel, Grid::Full);
        figure.dashed([(left, bottom), (right, top)]);
        let pixels = Vec::from_iter(predicted.pairs().map(|pair| panel.pixel(pair)));
        scatter(&mut figure, &pixels, |_| Marker::nth(0));
        let errors = predicted.errors();
        let mut title = format!("{name}: RMSE {}", Rounded(errors.rmse().unwrap_or(0.0)));
        if let Some(r2) = errors.r2() {
            title += &with_minus_signs(&format!(", R² {r2:.3}"));
        }
        figure.add(text(&title, (left, top - 9.0), "start"));
    }
    if weights::are_shown(outcome) {
        weights::add(&mut figure, outcome);
    } else if !outcome.sweeps.is_empty() {
        sweep::add(&mut figure, &outcome.sweeps, sweep::Score::Error);
    }
    figure
}
