//! The accuracy of a classifier, or the error of a regression, against each number that was tuned.

use sch_base::text::Exact;
use sch_pipeline::tuning::{Sweep, SweepPoint};

use super::axis::{Axis, extent};
use super::figure::{BOTTOM_MARGIN, Figure, Grid, LEFT_MARGIN, PADDING, Panel};
use super::style::{INK, Marker};
use super::text::text;

pub(super) const PANEL_WIDTH: f64 = 360.0;
const PANEL_HEIGHT: f64 = 260.0;
pub(super) const PANELS_IN_A_ROW: usize = 2;
/// Values that span more than this factor get a logarithmic axis.
const LOGARITHMIC_RATIO: f64 = 45.0;
/// Errors above this multiple of the least are cut off. A few hopeless ones would flatten the others.
const LARGEST_ERROR_RATIO: f64 = 50.0;
/// The middle of the chosen value's label stays this far inside the panel.
const LABEL_HALF_WIDTH: f64 = 80.0;

/// One of the two scores of a sweep.
struct Curve {
    marker: Marker<'static>,
    name: &'static str,
    score: fn(&SweepPoint) -> f64,
}

/// In the order of drawing, so that the more important one is on top.
fn curves() -> [Curve; 2] {
    [
        Curve {
            marker: Marker::nth(1),
            name: "resubstitution",
            score: |point| point.resubstitution,
        },
        Curve { marker: Marker::nth(0), name: "leave-one-out", score: |point| point.leave_one_out },
    ]
}

/// What the points of a sweep hold.
#[derive(Clone, Copy)]
pub enum Score {
    /// The number that are right, out of `total`. Ridge chooses `by_error`, so its choice need not be at the peak.
    Right {
        total: usize,
        by_error: bool,
    },
    Error,
}

pub fn draw(sweeps: &[Sweep], score: Score) -> Figure {
    let mut figure = Figure::new(
        (LEFT_MARGIN + PANEL_WIDTH + PADDING) * sweeps.len().min(PANELS_IN_A_ROW) as f64,
    );
    add(&mut figure, sweeps, score);
    figure
}

/// Adds a panel for each, below everything drawn so far.
pub(super) fn add(figure: &mut Figure, sweeps: &[Sweep], score: Score) {
    let width = LEFT_MARGIN + PANEL_WIDTH + PADDING;
    let height = 2.0 * PADDING + PANEL_HEIGHT + BOTTOM_MARGIN;
    let start = figure.bottom();
    for (k, sweep) in sweeps.iter().enumerate() {
        let left = LEFT_MARGIN + width * (k % PANELS_IN_A_ROW) as f64;
        let top = start + 2.0 * PADDING + height * (k / PANELS_IN_A_ROW) as f64;
        add_panel(figure, sweep, score, left, top);
    }
    let entries = curves().into_iter().rev().map(|curve| (curve.marker, curve.name.to_owned()));
    figure.legend("", &Vec::from_iter(entries));
}

fn add_panel(figure: &mut Figure, sweep: &Sweep, score: Score, left: f64, top: f64) {
    let right = left + PANEL_WIDTH;
    let bottom = top + PANEL_HEIGHT;
    let (low, high) = extent(sweep.points.iter().map(|point| point.value));
    let is_logarithmic = low > 0.0 && high > LOGARITHMIC_RATIO * low;
    let on_axis = |value: f64| if is_logarithmic { value.log10() } else { value };
    let x = if is_logarithmic {
        Axis::logarithmic(&sweep.title, (low, high), (left, right))
    } else {
        let margin = 0.04 * if high > low { high - low } else { 1.0 };
        Axis::linear(&sweep.title, (low - margin, high + margin), (left, right))
    };
    let scale = ScoreScale::new(sweep, score);
    let panel = Panel { x, y: Axis::linear(scale.title, (scale.low, scale.high), (bottom, top)) };
    figure.frame(&panel, Grid::Full);

    let chosen = panel.x.pixel(on_axis(sweep.chosen));
    figure.line([(chosen, top - 4.0), (chosen, bottom)], INK, 1.0);
    let by_error = matches!(score, Score::Right { by_error: true, .. });
    let reason = if by_error { "least squared error" } else { "chosen" };
    let middle = chosen.clamp(left + LABEL_HALF_WIDTH, right - LABEL_HALF_WIDTH);
    figure.add(text(&format!("{reason}: {}", Exact(sweep.chosen)), (middle, top - 9.0), "middle"));

    for curve in curves() {
        let place =
            |point: &SweepPoint| (on_axis(point.value), scale.factor * (curve.score)(point));
        let points = Vec::from_iter(sweep.points.iter().map(place));
        figure.curve(&panel, &points, curve.marker);
        for point in points.into_iter().filter(|(_, height)| *height <= scale.high) {
            figure.mark(panel.pixel(point), curve.marker);
        }
    }
}

/// The vertical axis of a sweep.
struct ScoreScale {
    title: &'static str,
    low: f64,
    high: f64,
    /// What a score is multiplied by.
    factor: f64,
}

impl ScoreScale {
    fn new(sweep: &Sweep, score: Score) -> Self {
        match score {
            Score::Right { total, .. } => {
                Self { title: "Right (%)", low: -3.0, high: 103.0, factor: 100.0 / total as f64 }
            }
            Score::Error => {
                let (least, most) = extent(sweep.points.iter().map(|point| point.leave_one_out));
                // The axis has a length even if the least error is 0.
                let highest_shown = most.min(LARGEST_ERROR_RATIO * least).max(1e-300);
                Self { title: "RMSE", low: 0.0, high: 1.05 * highest_shown, factor: 1.0 }
            }
        }
    }
}
