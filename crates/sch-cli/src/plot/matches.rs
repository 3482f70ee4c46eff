//! The figure of `sch search`: the matches on their recordings, and the best of them beside the pattern.

use sch_base::Matrix;
use sch_base::text::Rounded;
use sch_pipeline::analyses::search::SearchOutcome;
use svg::node::element::Path;

use super::figure::{Figure, MARGIN, PADDING, Panel, text, text_width};
use super::style::{GREY, INK, Marker, PALETTE, polyline};
use super::traces::{MOST_CHANNELS, axis_around, time_axis, trace};

const WIDTH: f64 = 860.0;
const HEIGHT: f64 = 130.0;
const MOST_RECORDINGS: usize = 6;
/// The matches that are drawn close up, in rows of three.
const MOST_CLOSE_UPS: usize = 6;
const MATCH: &str = PALETTE[4];

pub fn draw(outcome: &SearchOutcome) -> Figure {
    let ((about, recordings), pattern) = (&outcome.recordings, &outcome.pattern.1);
    let mut figure = Figure::new(WIDTH);
    let mut shown = Vec::new();
    for (found, _) in &outcome.matches {
        if !shown.contains(&found.recording()) && shown.len() <= MOST_RECORDINGS {
            shown.push(found.recording());
        }
    }
    for &number in shown.iter().take(MOST_RECORDINGS) {
        let (recording, top) = (&recordings[number], figure.bottom() + PADDING + 14.0);
        let panel = Panel {
            x: time_axis(
                &format!("Time in recording {}", about.ids[number]),
                recording.rows(),
                (MARGIN.0, WIDTH - 2.0 * PADDING),
            ),
            y: axis_around(
                "Value",
                drawn_values(recording, 0..recording.rows()),
                (top + HEIGHT, top),
            ),
        };
        figure.frame(&panel, false);
        lines(&mut figure, &panel, recording, 0..recording.rows(), 0.0, (GREY, 0.8));
        let mut named: Vec<f64> = Vec::new();
        for (rank, (found, _)) in
            outcome.matches.iter().enumerate().filter(|(_, own)| own.0.recording() == number)
        {
            let [from, to] = [found.times().start, found.times().end]
                .map(|time| panel.x.pixel(time as f64 - 0.5));
            let (middle, reach, name) =
                (0.5 * (from + to), (0.5 * (to - from)).max(1.5), (rank + 1).to_string());
            let band = [
                (middle - reach, top),
                (middle + reach, top),
                (middle + reach, top + HEIGHT),
                (middle - reach, top + HEIGHT),
            ];
            figure.add(
                Path::new()
                    .set("d", polyline(band) + "z")
                    .set("fill", MATCH)
                    .set("fill-opacity", 0.2),
            );
            lines(&mut figure, &panel, recording, found.times(), 0.0, (MATCH, 1.4));
            if named.iter().all(|other| (other - middle).abs() > text_width(&name) + 3.0) {
                figure.add(text(&name, (middle, top - 5.0), "middle"));
                named.push(middle);
            }
        }
    }
    for (row, matches) in
        outcome.matches[..outcome.matches.len().min(MOST_CLOSE_UPS)].chunks(3).enumerate()
    {
        let (top, width) = (figure.bottom() + PADDING + 14.0, (WIDTH - 2.0 * PADDING) / 3.0);
        for (k, (found, distance)) in matches.iter().enumerate() {
            let (recording, times, left) =
                (&recordings[found.recording()], found.times(), MARGIN.0 + width * k as f64);
            let values = drawn_values(recording, times.clone())
                .chain(drawn_values(pattern, 0..pattern.rows()));
            let panel = Panel {
                x: time_axis(
                    &format!("Time from {}", times.start),
                    times.len().max(pattern.rows()),
                    (left, left + width - MARGIN.0),
                ),
                y: axis_around("", values, (top + HEIGHT, top)),
            };
            figure.frame(&panel, false);
            lines(&mut figure, &panel, pattern, 0..pattern.rows(), 0.0, (INK, 1.2));
            lines(&mut figure, &panel, recording, times.clone(), times.start as f64, (MATCH, 1.6));
            figure.add(text(
                &format!("Match {}, at distance {}", 3 * row + k + 1, Rounded(*distance)),
                (left, top - 6.0),
                "start",
            ));
        }
    }
    let keys = [(GREY, "recording"), (MATCH, "match"), (INK, "pattern")];
    figure.legend(
        "",
        &keys.map(|(colour, name)| (Marker::NEUTRAL.coloured(colour), name.to_owned())),
    );
    if shown.len() > MOST_RECORDINGS {
        figure
            .caption(&format!("These are the {MOST_RECORDINGS} recordings with the best matches."));
    }
    if pattern.columns() > MOST_CHANNELS {
        figure.caption(&format!(
            "These are the first {MOST_CHANNELS} of {} channels.",
            pattern.columns()
        ));
    }
    figure
}

fn drawn_values(series: &Matrix, times: std::ops::Range<usize>) -> impl Iterator<Item = f64> {
    times.flat_map(|time| series.row(time).iter().take(MOST_CHANNELS).copied())
}

/// Draws some times of each channel, counted from `origin`.
fn lines(
    figure: &mut Figure,
    panel: &Panel,
    series: &Matrix,
    times: std::ops::Range<usize>,
    origin: f64,
    (colour, width): (&str, f64),
) {
    let all_times = Vec::from_iter(times);
    for channel in 0..series.columns().min(MOST_CHANNELS) {
        // A line ends at each gap.
        let stretches = all_times.split(|&time| series[(time, channel)].is_nan());
        for stretch in stretches.filter(|stretch| !stretch.is_empty()) {
            let parts = (1500 * stretch.len()).div_ceil(all_times.len());
            let points = trace(series, channel, stretch[0]..stretch[0] + stretch.len(), parts);
            let pixels =
                points.into_iter().map(|(time, value)| panel.pixel((time - origin, value)));
            figure.trace(pixels, colour, width);
        }
    }
}
