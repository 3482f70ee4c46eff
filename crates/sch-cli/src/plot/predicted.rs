//! The figure of `sch regress`: the predicted values against the true ones, above what was tuned.

use sch_base::text::Rounded;
use sch_pipeline::analyses::regress::RegressOutcome;

use super::axis::extent;
use super::figure::{Figure, MARGIN, PADDING, Panel, text};
use super::map::scatter;
use super::style::Marker;
use super::sweep;
use super::traces::axis_around;

pub fn draw(outcome: &RegressOutcome) -> Figure {
    let test = outcome
        .test
        .as_ref()
        .map(|(_, own)| ("Test", own))
        .filter(|(_, own)| own.pairs().next().is_some());
    let all = Vec::from_iter([("Leave-one-out", &outcome.leave_one_out)].into_iter().chain(test));
    let (side, step) = (sweep::PANEL.0, MARGIN.0 + sweep::PANEL.0 + PADDING);
    let mut figure =
        Figure::new(step * all.len().max(outcome.sweeps.len().min(sweep::PANELS_IN_A_ROW)) as f64);
    let (low, high) =
        extent(all.iter().flat_map(|(_, own)| own.pairs()).flat_map(<[f64; 2]>::from));
    for (k, (name, predicted)) in all.into_iter().enumerate() {
        let (left, top) = (MARGIN.0 + step * k as f64, 2.0 * PADDING);
        let panel = Panel {
            x: axis_around(&format!("True {}", outcome.target), [low, high], (left, left + side)),
            y: axis_around(
                &format!("Predicted {}", outcome.target),
                [low, high],
                (top + side, top),
            ),
        };
        figure.frame(&panel, true);
        figure.dashed([(left, top + side), (left + side, top)]);
        scatter(
            &mut figure,
            &Vec::from_iter(predicted.pairs().map(|pair| panel.pixel(pair))),
            &|_| Marker::nth(0),
        );
        let errors = predicted.errors();
        let r2 =
            errors.r2().map_or(String::new(), |own| format!(", R² {own:.3}").replace('-', "−"));
        figure.add(text(
            &format!("{name}: RMSE {}{r2}", Rounded(errors.rmse().unwrap_or(0.0))),
            (left, top - 9.0),
            "start",
        ));
    }
    if !outcome.sweeps.is_empty() {
        sweep::add(&mut figure, &outcome.sweeps, sweep::Score::Error);
    }
    figure
}
