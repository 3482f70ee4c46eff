//! The figure of `sch check`: the signed spectrum.

use sch_base::text::counted;
use sch_core::Verdict;

use super::axis::{Axis, extent};
use super::figure::{Figure, Grid, LEFT_MARGIN, PADDING, Panel};
use super::style::{BLUE, GREY, Marker, VERMILION};
use super::text::text;
use crate::report::percent;

const PANEL_WIDTH: f64 = 640.0;
const PANEL_HEIGHT: f64 = 320.0;
/// Beyond twice this many eigenvalues, the middle ones are left out.
const SHOWN_AT_EACH_END: usize = 30;
/// The empty slots that stand for them.
const GAP: usize = 4;
/// The slots that then have ticks.
const TICKS_AROUND_GAP: [usize; 8] = [1, 10, 20, 30, 35, 44, 54, 64];

pub fn draw(verdict: &Verdict) -> Figure {
    let values = verdict.eigenvalues();
    let mut figure = Figure::new(LEFT_MARGIN + PANEL_WIDTH + PADDING);
    let slots = values.len().min(2 * SHOWN_AT_EACH_END + GAP);
    let has_gap = slots < values.len();
    let rank = |slot: usize| rank_in_slot(slot, values.len() - slots);
    let (low, high) = extent(values.iter().copied().chain([0.0]));
    let margin = if high > low { 0.05 * (high - low) } else { 1.0 };
    let mut x = Axis::counting("Rank", slots, (LEFT_MARGIN, LEFT_MARGIN + PANEL_WIDTH));
    if has_gap {
        let marked = TICKS_AROUND_GAP.into_iter();
        x.ticks = marked.filter_map(|slot| Some((slot as f64, rank(slot)?.to_string()))).collect();
    }
    let y = Axis::linear(
        "Eigenvalue of the scalar products",
        (low - margin, high + margin),
        (PADDING + PANEL_HEIGHT, PADDING),
    );
    let panel = Panel { x, y };
    figure.frame(&panel, Grid::Horizontal);
    for (slot, value) in (1..=slots).filter_map(|slot| Some((slot, values[rank(slot)? - 1]))) {
        let colour = if value > verdict.tolerance() {
            BLUE
        } else if value < -verdict.tolerance() {
            VERMILION
        } else {
            GREY
        };
        figure.bar(&panel, (slot as f64, value), colour);
    }
    if has_gap {
        let (x, y) = panel.pixel((SHOWN_AT_EACH_END as f64 + (GAP + 1) as f64 / 2.0, 0.0));
        figure.add(text("…", (x, y - 6.0), "middle"));
    }
    add_legend(&mut figure, verdict);
    figure
}

/// The rank of the eigenvalue in a slot, both from 1, if there are `surplus` more values than slots.
fn rank_in_slot(slot: usize, surplus: usize) -> Option<usize> {
    if surplus == 0 || slot <= SHOWN_AT_EACH_END {
        Some(slot)
    } else if slot > SHOWN_AT_EACH_END + GAP {
        Some(slot + surplus)
    } else {
        None
    }
}

fn add_legend(figure: &mut Figure, verdict: &Verdict) {
    let zeros = verdict.eigenvalues().len() - verdict.rank() - verdict.negative_eigenvalues();
    let negative = format!(
        "{} negative ({} of the spectrum)",
        verdict.negative_eigenvalues(),
        percent(verdict.negative_share())
    );
    let entries = [
        (Marker::nth(0), format!("{} positive", verdict.rank())),
        (Marker::NEUTRAL, counted(zeros, "zero", "zeros")),
        (Marker::nth(4), negative),
    ];
    figure.legend("", &entries);
}
