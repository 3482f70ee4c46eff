//! The figure of `sch search`: the matches on their recordings, and the best of them beside the pattern.

use std::ops::Range;

use sch_base::Matrix;
use sch_base::text::Rounded;
use sch_pipeline::analyses::search::SearchOutcome;

use super::figure::{Figure, Grid, LEFT_MARGIN, PADDING, Panel};
use super::style::{GREY, INK, Marker, VERMILION, polygon};
use super::text::{text, text_width};
use super::traces::{MOST_CHANNELS, axis_around, time_axis, trace};

const WIDTH: f64 = 860.0;
const HEIGHT: f64 = 130.0;
const MOST_RECORDINGS: usize = 6;
/// The matches that are drawn close up.
const MOST_CLOSE_UPS: usize = 6;
const CLOSE_UPS_IN_A_ROW: usize = 3;
/// A longer series is thinned to the extremes of so many parts.
const TRACE_PARTS: usize = 1500;
/// The band of a short match is widened to this on each side, so that it shows.
const LEAST_HALF_WIDTH: f64 = 1.5;
const MATCH: &str = VERMILION;

pub fn draw(outcome: &SearchOutcome) -> Figure {
    let pattern = &outcome.pattern.1;
    let mut figure = Figure::new(WIDTH);
    // The recordings in the order of their best matches. One too many tells that some are left out.
    let mut shown = Vec::new();
    for (found, _) in &outcome.matches {
        if !shown.contains(&found.recording()) && shown.len() <= MOST_RECORDINGS {
            shown.push(found.recording());
        }
    }
    for &number in shown.iter().take(MOST_RECORDINGS) {
        add_recording(&mut figure, outcome, number);
    }
    let mut top = 0.0;
    for rank in 0..outcome.matches.len().min(MOST_CLOSE_UPS) {
        if rank.is_multiple_of(CLOSE_UPS_IN_A_ROW) {
            top = next_top(&figure);
        }
        add_close_up(&mut figure, outcome, rank, top);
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

/// The top of a new row of panels, with room for a line of text above it.
fn next_top(figure: &Figure) -> f64 {
    figure.bottom() + PADDING + 14.0
}

/// A whole recording, with a band over each of its matches, and the match's rank where that has room.
fn add_recording(figure: &mut Figure, outcome: &SearchOutcome, number: usize) {
    let (about, recordings) = &outcome.recordings;
    let recording = &recordings[number];
    let top = next_top(figure);
    let bottom = top + HEIGHT;
    let title = format!("Time in recording {}", about.ids[number]);
    let panel = Panel {
        x: time_axis(&title, recording.rows(), (LEFT_MARGIN, WIDTH - 2.0 * PADDING)),
        y: axis_around("Value", drawn_values(recording, 0..recording.rows()), (bottom, top)),
    };
    figure.frame(&panel, Grid::Horizontal);
    lines(figure, &panel, recording, 0..recording.rows(), 0.0, (GREY, 0.8));

    let mut labelled_at: Vec<f64> = Vec::new();
    for (rank, (found, _)) in outcome.matches.iter().enumerate() {
        if found.recording() != number {
            continue;
        }
        let times = found.times();
        let [from, to] = [times.start, times.end].map(|time| panel.x.pixel(time as f64 - 0.5));
        let middle = 0.5 * (from + to);
        let half_width = (0.5 * (to - from)).max(LEAST_HALF_WIDTH);
        let left = middle - half_width;
        let right = middle + half_width;
        let band = polygon([(left, top), (right, top), (right, bottom), (left, bottom)]);
        figure.add(band.set("fill", MATCH).set("fill-opacity", 0.2));
        lines(figure, &panel, recording, times, 0.0, (MATCH, 1.4));
        let label = (rank + 1).to_string();
        if labelled_at.iter().all(|x| (x - middle).abs() > text_width(&label) + 3.0) {
            figure.add(text(&label, (middle, top - 5.0), "middle"));
            labelled_at.push(middle);
        }
    }
}

/// The match of this rank, over the pattern.
fn add_close_up(figure: &mut Figure, outcome: &SearchOutcome, rank: usize, top: f64) {
    let (_, recordings) = &outcome.recordings;
    let pattern = &outcome.pattern.1;
    let (found, distance) = &outcome.matches[rank];
    let recording = &recordings[found.recording()];
    let times = found.times();
    let width = (WIDTH - 2.0 * PADDING) / CLOSE_UPS_IN_A_ROW as f64;
    let left = LEFT_MARGIN + width * (rank % CLOSE_UPS_IN_A_ROW) as f64;
    let values =
        drawn_values(recording, times.clone()).chain(drawn_values(pattern, 0..pattern.rows()));
    let length = times.len().max(pattern.rows());
    let panel = Panel {
        x: time_axis(
            &format!("Time from {}", times.start),
            length,
            (left, left + width - LEFT_MARGIN),
        ),
        y: axis_around("", values, (top + HEIGHT, top)),
    };
    figure.frame(&panel, Grid::Horizontal);
    lines(figure, &panel, pattern, 0..pattern.rows(), 0.0, (INK, 1.2));
    lines(figure, &panel, recording, times.clone(), times.start as f64, (MATCH, 1.6));
    let title = format!("Match {}, at distance {}", rank + 1, Rounded(*distance));
    figure.add(text(&title, (left, top - 6.0), "start"));
}

fn drawn_values(series: &Matrix, times: Range<usize>) -> impl Iterator<Item = f64> {
    times.flat_map(|time| series.row(time).iter().take(MOST_CHANNELS).copied())
}

/// Draws some times of each channel, counted from `origin`.
fn lines(
    figure: &mut Figure,
    panel: &Panel,
    series: &Matrix,
    times: Range<usize>,
    origin: f64,
    (colour, width): (&str, f64),
) {
    let all_times = Vec::from_iter(times);
    for channel in 0..series.columns().min(MOST_CHANNELS) {
        // A line ends at each gap.
        let stretches = all_times.split(|&time| series[(time, channel)].is_nan());
        for stretch in stretches.filter(|stretch| !stretch.is_empty()) {
            let parts = (TRACE_PARTS * stretch.len()).div_ceil(all_times.len());
            let points = trace(series, channel, stretch[0]..stretch[0] + stretch.len(), parts);
            let pixels =
                points.into_iter().map(|(time, value)| panel.pixel((time - origin, value)));
            figure.trace(pixels, colour, width);
        }
    }
}
