//! The accuracy of a classifier, or the error of a regression, against each number that was tuned.

use sch_base::text::Exact;
use sch_pipeline::tuning::{Sweep, SweepPoint};

use super::axis::{Axis, extent};
use super::figure::{Figure, MARGIN, PADDING, Panel, text};
use super::style::{INK, Marker};

pub(super) const PANEL: (f64, f64) = (360.0, 260.0);
pub(super) const PANELS_IN_A_ROW: usize = 2;

type Curve = (Marker, &'static str, fn(&SweepPoint) -> f64);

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
    let mut figure =
        Figure::new((MARGIN.0 + PANEL.0 + PADDING) * sweeps.len().min(PANELS_IN_A_ROW) as f64);
    add(&mut figure, sweeps, score);
    figure
}

/// Adds a panel for each, below everything drawn so far.
pub(super) fn add(figure: &mut Figure, sweeps: &[Sweep], score: Score) {
    let (width, height) = (MARGIN.0 + PANEL.0 + PADDING, 2.0 * PADDING + PANEL.1 + MARGIN.1);
    let (start, by_error) = (figure.bottom(), matches!(score, Score::Right { by_error: true, .. }));
    let curves: [Curve; 2] = [
        (Marker::nth(1), "resubstitution", |point| point.resubstitution),
        (Marker::nth(0), "leave-one-out", |point| point.leave_one_out),
    ];
    for (k, sweep) in sweeps.iter().enumerate() {
        let left = MARGIN.0 + width * (k % PANELS_IN_A_ROW) as f64;
        let top = start + 2.0 * PADDING + height * (k / PANELS_IN_A_ROW) as f64;
        let (low, high) = extent(sweep.points.iter().map(|point| point.value));
        let logarithmic = low > 0.0 && high > 45.0 * low;
        let place = |value: f64| if logarithmic { value.log10() } else { value };
        let margin = 0.04 * if high > low { high - low } else { 1.0 };
        let x = match logarithmic {
            true => Axis::logarithmic(&sweep.title, (low, high), (left, left + PANEL.0)),
            false => {
                Axis::linear(&sweep.title, (low - margin, high + margin), (left, left + PANEL.0))
            }
        };
        // A few hopeless values would flatten all the others.
        let errors = extent(sweep.points.iter().map(|point| point.leave_one_out));
        let (title, values, unit) = match score {
            Score::Right { total, .. } => ("Right (%)", (-3.0, 103.0), 100.0 / total as f64),
            Score::Error => ("RMSE", (0.0, 1.05 * errors.1.min(50.0 * errors.0).max(1e-300)), 1.0),
        };
        let panel = Panel { x, y: Axis::linear(title, values, (top + PANEL.1, top)) };
        figure.frame(&panel, true);

        let chosen = panel.x.pixel(place(sweep.chosen));
        figure.line([(chosen, top - 4.0), (chosen, top + PANEL.1)], INK, 1.0);
        let label = format!(
            "{}: {}",
            if by_error { "least squared error" } else { "chosen" },
            Exact(sweep.chosen)
        );
        figure.add(text(
            &label,
            (chosen.clamp(left + 80.0, left + PANEL.0 - 80.0), top - 9.0),
            "middle",
        ));
        for (marker, _, height) in curves {
            let point = |point: &SweepPoint| (place(point.value), unit * height(point));
            let points: Vec<(f64, f64)> = sweep.points.iter().map(point).collect();
            figure.curve(&panel, &points, marker);
            points
                .iter()
                .filter(|point| point.1 <= values.1)
                .for_each(|point| figure.mark(panel.pixel(*point), marker));
        }
    }
    figure.legend(
        "",
        &Vec::from_iter(curves.iter().rev().map(|(marker, name, _)| (*marker, (*name).to_owned()))),
    );
}
